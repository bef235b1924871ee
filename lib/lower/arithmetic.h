// Scalar `arith` and `scf`, with constants folded so that kernels stay short.
#ifndef TL_LOWER_ARITHMETIC_H
#define TL_LOWER_ARITHMETIC_H

#include "ir/builder.h"
#include "support/function.h"

MlirValue tl_constant(const tl_builder *b, tl_dtype type, int64_t value);
MlirValue tl_float_constant(const tl_builder *b, double value);
static inline MlirValue tl_int(const tl_builder *b, int64_t value) {
  return tl_constant(b, TL_I32, value);
}
static inline MlirValue tl_truth(const tl_builder *b, bool value) {
  return tl_constant(b, TL_I1, value);
}
bool tl_is_constant(MlirValue value, int64_t expected);

// A two-input function of values of one type, which is i1, i32, i64 or f32.
MlirValue tl_binary(const tl_builder *b, tl_function function, MlirValue lhs, MlirValue rhs);
// The same, with a constant on the right.
MlirValue tl_binary_with(const tl_builder *b, tl_function function, MlirValue lhs, int64_t rhs);
// scale * value + addend.
MlirValue tl_scale_add(const tl_builder *b, MlirValue value, int64_t scale, MlirValue addend);
MlirValue tl_choose(const tl_builder *b, MlirValue condition, MlirValue yes, MlirValue no);
MlirValue tl_convert(const tl_builder *b, MlirValue value, tl_dtype type);
// Names the variable that holds a value, unless it has a name or is a constant.
MlirValue tl_name_value(const tl_builder *b, MlirValue value, const char *name);

// These move the builder into the new region; `tl_end_region` moves it back out.
MlirValue tl_begin_loop(tl_builder *b, MlirValue trips, const char *name);
// `carried` goes in as the first value, and comes out as the current one.
MlirValue tl_begin_carrying_loop(tl_builder *b, MlirValue trips, const char *name,
                                 MlirValue *carried);
MlirOperation tl_begin_if(tl_builder *b, MlirValue condition, const MlirType *result);
void tl_begin_else(tl_builder *b, MlirOperation branch);
void tl_end_region(tl_builder *b, const MlirValue *result);

// Merges repeated arithmetic and drops what nothing uses.
bool tl_tidy_arithmetic(tl_job *job, MlirOperation scope);

#endif
