// What every stage knows of scalar code: its functions, and how much work its operations are.
#ifndef TL_IR_SCALAR_CODE_H
#define TL_IR_SCALAR_CODE_H

#include "ir/ir.h"

// The strategy that asks for scalar code, and the spelling of its one plan.
#define TL_SCALAR_PLAN "scalar"

// A function of df.function. Types are letters: b is i1, i is i32, l is i64 and f is f32.
typedef struct {
  const char *name, *inputs;
  char result;
  bool is_standard;                         // the C library has it
  int integer_operations, float_operations; // estimates of a call's work
} tl_scalar_function;

// NULL if there is none.
const tl_scalar_function *tl_find_scalar_function(const char *name);
tl_dtype tl_scalar_letter_type(char letter);

// The module's df.scalar_code; null if its program is a tile program, or it has none.
MlirOperation tl_find_scalar_code(MlirOperation module);
// The df.array within `op` that ends last; null if there is none.
MlirOperation tl_last_array(MlirOperation op);
// Where that array ends.
int64_t tl_local_words(MlirOperation op);

typedef struct {
  int64_t integers, floats;
} tl_scalar_work;

// The arithmetic of one operation, without that of its regions.
tl_scalar_work tl_scalar_work_of(tl_arena *arena, MlirOperation op);

#endif
