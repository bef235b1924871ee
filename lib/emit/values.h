// What a printer knows of a thread's scalars: their ranges, and which of them are needed.
#ifndef TL_EMIT_VALUES_H
#define TL_EMIT_VALUES_H

#include "emit/code.h"
#include "ir/ir.h"

// Both ends are included. Truth values are 0 and 1.
typedef struct {
  int64_t low, high;
} tl_interval;

typedef struct {
  const void *key;
  tl_interval range;
  bool may_wrap;              // the exact result may not fit the type
  MlirValue same_as;          // null, or the operand that the operation merely passes on
  int uses;                   // by code that is printed; for an operation, whether it is printed
  const char *role;           // what an operation takes it as, such as "count"; may be NULL
  tl_c_expression expression; // once it has been printed
} tl_value_facts;

typedef struct {
  tl_arena *arena;
  tl_value_facts **slots;
  size_t count, capacity;
  bool (*is_idle)(MlirOperation op); // whether the target prints nothing for it; may be NULL
} tl_values;

// The facts of the value itself, or of the one that it is the same as.
tl_value_facts *tl_facts_of(tl_values *values, MlirValue value);
bool tl_op_is_needed(tl_values *values, MlirOperation op);
// The width of an integer or index; 0 for any other type.
int tl_integer_bits(MlirValue value);
bool tl_is_known(tl_values *values, MlirValue value);

// `cores` bounds the coordinates.
void tl_find_ranges(tl_values *values, MlirBlock block, const int64_t *cores, int dimension_count);
// Follows `tl_find_ranges`.
void tl_count_uses(tl_values *values, MlirBlock block);

// An `scf` operation without results may be decided already. Returns whether it is, and then gives
// the block that runs once in its place, which is null if none does.
bool tl_is_decided(tl_values *values, MlirOperation op, MlirBlock *block);

// For values.c and ranges.c alone: a value's or an operation's own facts.
tl_value_facts *tl_own_facts(tl_values *values, const void *key);

#endif
