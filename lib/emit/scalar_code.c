// The operations that only scalar code has, as calls of tileloom_scalar_code.h.
#include "ir/scalar_code.h"

#include "emit/printer.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char *operand(tl_printer *printer, MlirOperation op, int index) {
  return tl_print_operand(printer, op, index).text;
}

static bool print_array(tl_printer *printer, MlirOperation op) {
  tl_declare_result(printer, op, "array",
                    tl_format(printer->job->arena, "%" PRId64, tl_get_integer(op, "start", 0)));
  return true;
}

static const char *element_kind(MlirValue element) {
  int bits = tl_integer_bits(element);
  return bits == 64 ? "long" : bits ? "int" : "float";
}

static bool print_get(tl_printer *printer, MlirOperation op) {
  tl_declare_result(printer, op, "element",
                    tl_format(printer->job->arena, "tl_local_%s(tl_arrays, %s, %s)",
                              element_kind(mlirOperationGetResult(op, 0)), operand(printer, op, 0),
                              operand(printer, op, 1)));
  return true;
}

static bool print_set(tl_printer *printer, MlirOperation op) {
  tl_code_line(&printer->code, "tl_set_local_%s(tl_arrays, %s, %s, %s);",
               element_kind(mlirOperationGetOperand(op, 2)), operand(printer, op, 0),
               operand(printer, op, 1), operand(printer, op, 2));
  return true;
}

static bool print_function(tl_printer *printer, MlirOperation op) {
  tl_arena *arena = printer->job->arena;
  const char *name = tl_get_string(arena, op, "function");
  const tl_scalar_function *function = tl_find_scalar_function(name);
  int count = (int)mlirOperationGetNumOperands(op);
  if (!function || (int)strlen(function->inputs) != count)
    return TL_FAIL_AT(printer->job, op, "there is no function '%s' of %d operands", name, count);
  tl_text call = {arena};
  tl_text_print(&call, function->is_standard ? "TL_LIBM(%s)(" : "tl_scalar_%s(", name);
  for (int i = 0; i < count; i++)
    tl_text_print(&call, "%s%s", operand(printer, op, i), i + 1 < count ? ", " : ")");
  tl_declare_result(printer, op, "v", call.data);
  return true;
}

static bool print_require(tl_printer *printer, MlirOperation op) {
  tl_arena *arena = printer->job->arena;
  tl_c_expression condition = tl_print_operand(printer, op, 0);
  if (condition.is_literal && condition.literal)
    return true;
  tl_location at = tl_op_location(arena, op);
  char *message = tl_format(arena, "%s:%d:%d: %s", at.file ? at.file : "-", at.line, at.column,
                            tl_get_string(arena, op, "message"));
  for (char *letter = message; *letter; letter++)
    if (!isprint((unsigned char)*letter) || strchr("\"\\?", *letter))
      *letter = '_';
  tl_code_line(&printer->code, "if (!%s)", tl_c_operand(arena, condition, TL_UNARY));
  // Not a line of code, which might be broken within the string.
  tl_text_print(&printer->code.text, "%*s  return tl_stop(\"%s\");\n", 2 * printer->code.depth, "",
                message);
  return true;
}

static bool print_while(tl_printer *printer, MlirOperation op) {
  MlirBlock test = tl_op_block(op, 0);
  if (mlirOperationGetNumOperands(op) || mlirOperationGetNumResults(op))
    return TL_FAIL_AT(printer->job, op, "a thread's scf.while carries nothing; use a df.array");
  tl_code_line(&printer->code, "for (;;) {");
  tl_code_indent(&printer->code);
  if (!tl_print_block(printer, test) || !tl_print_block(printer, tl_op_block(op, 1)))
    return false;
  tl_code_close(&printer->code);
  return true;
}

static bool print_condition(tl_printer *printer, MlirOperation op) {
  tl_code_line(&printer->code, "if (!%s)",
               tl_c_operand(printer->job->arena, tl_print_operand(printer, op, 0), TL_UNARY));
  tl_code_line(&printer->code, "  break;");
  return true;
}

bool tl_print_scalar_operation(tl_printer *printer, MlirOperation op) {
  static const struct {
    const char *name;
    bool (*print)(tl_printer *printer, MlirOperation op);
  } rules[] = {{"df.array", print_array},         {"df.get_local", print_get},
               {"df.set_local", print_set},       {"df.function", print_function},
               {"df.require", print_require},     {"scf.while", print_while},
               {"scf.condition", print_condition}};
  for (int i = 0; i < TL_LENGTH(rules); i++)
    if (tl_op_is(op, rules[i].name))
      return rules[i].print(printer, op);
  return printer->print_operation(printer, op);
}

void tl_print_scalar_work(tl_printer *printer, MlirBlock block) {
  tl_scalar_work total = {0};
  TL_EACH_OP (op, block)
    if (tl_op_is_needed(&printer->values, op)) {
      tl_scalar_work work = tl_scalar_work_of(printer->job->arena, op);
      total.integers += work.integers;
      total.floats += work.floats;
    }
  if (total.integers + total.floats > 1)
    tl_code_line(&printer->code, "tl_work(%" PRId64 ", %" PRId64 ");", total.integers,
                 total.floats);
}
