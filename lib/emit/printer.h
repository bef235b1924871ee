// Prints a thread's control flow and scalar arithmetic as C, for any target.
#ifndef TL_EMIT_PRINTER_H
#define TL_EMIT_PRINTER_H

#include "emit/values.h"

typedef struct tl_printer tl_printer;

struct tl_printer {
  tl_job *job;
  tl_code code;
  tl_values values;
  bool uses_scalar_helpers; // the code needs tileloom_scalar.h
  bool is_scalar_code;      // it needs tileloom_scalar_code.h, and a `tl_arrays` for any arrays

  void *target;
  // Prints an operation that is neither `scf` nor `arith`.
  bool (*print_operation)(tl_printer *printer, MlirOperation op);
  // Called before a loop or a branch, and wherever its paths meet again, so that a target can
  // track the state of its hardware. May be NULL.
  void (*join_paths)(tl_printer *printer, MlirOperation op);
};

// Prints the body of a `df.thread`, for a kernel on a box of `cores`.
bool tl_print_thread(tl_printer *printer, MlirOperation thread, const int64_t *cores,
                     int dimension_count);
// Prints nothing if the operation is not needed.
bool tl_print_operation(tl_printer *printer, MlirOperation op);

tl_c_expression tl_print_operand(tl_printer *printer, MlirOperation op, int index);
// Declares a constant for the operation's result, named by its `label` or else by `wish`.
void tl_declare_result(tl_printer *printer, MlirOperation op, const char *wish, const char *text);
tl_c_expression tl_float_literal(tl_printer *printer, float value);

// For printer.c, arithmetic.c and scalar_code.c alone.
bool tl_print_block(tl_printer *printer, MlirBlock block);
bool tl_print_scalar_operation(tl_printer *printer, MlirOperation op);
void tl_print_scalar_work(tl_printer *printer, MlirBlock block);
const char *tl_c_type(MlirValue value);
// Fails unless every operand and result has one.
bool tl_check_c_types(tl_job *job, MlirOperation op);
bool tl_arithmetic_expression(tl_printer *printer, MlirOperation op, tl_c_expression *expression);

#define TL_FAIL_AT(owner, op, ...) TL_FAIL(owner, tl_op_location((owner)->arena, op), __VA_ARGS__)

#endif
