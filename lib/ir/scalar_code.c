#include "ir/scalar_code.h"

#include "support/integer.h"

#include <string.h>

#define STANDARD(name, inputs) {#name, inputs, 'f', true, 20, 15}
#define ON_BITS(name, inputs) {#name, inputs, 'f', true, 15, 0}
#define DERIVED(name, inputs, floats) {#name, inputs, 'f', false, 20, floats}
#define EXACT(name, inputs, result) {#name, inputs, result, false, 25, 0}

// clang-format off
static const tl_scalar_function functions[] = {
    STANDARD(acos, "f"), STANDARD(acosh, "f"), STANDARD(asin, "f"), STANDARD(asinh, "f"),
    STANDARD(atan, "f"), STANDARD(atan2, "ff"), STANDARD(atanh, "f"), STANDARD(cbrt, "f"),
    STANDARD(cosh, "f"), STANDARD(erf, "f"), STANDARD(erfc, "f"), STANDARD(exp, "f"),
    STANDARD(exp2, "f"), STANDARD(expm1, "f"), STANDARD(fdim, "ff"), STANDARD(fmod, "ff"),
    STANDARD(hypot, "ff"), STANDARD(j0, "f"), STANDARD(j1, "f"), STANDARD(lgamma, "f"),
    STANDARD(log, "f"), STANDARD(log10, "f"), STANDARD(log1p, "f"), STANDARD(log2, "f"),
    STANDARD(pow, "ff"), STANDARD(remainder, "ff"), STANDARD(sinh, "f"), STANDARD(sqrt, "f"),
    STANDARD(tanh, "f"), STANDARD(tgamma, "f"), STANDARD(y0, "f"), STANDARD(y1, "f"),
    ON_BITS(ceil, "f"), ON_BITS(copysign, "ff"), ON_BITS(fabs, "f"), ON_BITS(floor, "f"),
    ON_BITS(logb, "f"), ON_BITS(nextafter, "ff"), ON_BITS(rint, "f"), ON_BITS(round, "f"),
    ON_BITS(trunc, "f"),
    DERIVED(cos, "f", 25), DERIVED(sin, "f", 25), DERIVED(tan, "f", 50), DERIVED(cospi, "f", 30),
    DERIVED(erfcinv, "f", 200), DERIVED(erfcx, "f", 30), DERIVED(erfinv, "f", 200),
    DERIVED(exp10, "f", 15), DERIVED(fma, "fff", 4), DERIVED(ldexp, "ff", 1),
    DERIVED(norm3d, "fff", 30), DERIVED(normcdf, "f", 15), DERIVED(normcdfinv, "f", 200),
    DERIVED(rcbrt, "f", 15), DERIVED(recip, "f", 1), DERIVED(rhypot, "ff", 15),
    DERIVED(rsqrt, "f", 15), DERIVED(saturate, "f", 0), DERIVED(sinpi, "f", 30),
    EXACT(isfinite, "f", 'b'), EXACT(isinf, "f", 'b'), EXACT(isnan, "f", 'b'),
    EXACT(isnormal, "f", 'b'), EXACT(signbit, "f", 'b'), EXACT(narrow, "fii", 'f'),
    EXACT(narrow_toward_zero, "fii", 'f'), EXACT(encode, "fii", 'i'), EXACT(decode, "iii", 'f'),
    EXACT(decode_fp4, "ii", 'f'), EXACT(decode_scale, "i", 'f'), EXACT(to_signed, "fi", 'l'),
    EXACT(to_unsigned, "fi", 'l'), EXACT(count_ones, "li", 'l'), EXACT(first_one, "li", 'l'),
    EXACT(leading_zeros, "li", 'l'), EXACT(reverse_bits, "li", 'l'),
    EXACT(trailing_zeros, "li", 'l'), EXACT(high_product, "ll", 'l'),
    EXACT(high_product_u, "ll", 'l'), EXACT(integer_power, "ll", 'l'),
};
// clang-format on

const tl_scalar_function *tl_find_scalar_function(const char *name) {
  for (int i = 0; name && i < TL_LENGTH(functions); i++)
    if (!strcmp(functions[i].name, name))
      return &functions[i];
  return NULL;
}

tl_dtype tl_scalar_letter_type(char letter) {
  return letter == 'b' ? TL_I1 : letter == 'i' ? TL_I32 : letter == 'l' ? TL_I64 : TL_FP32;
}

MlirOperation tl_find_scalar_code(MlirOperation module) {
  MlirOperation program = tl_find_child(module, "df.program");
  return mlirOperationIsNull(program) ? program : tl_find_child(program, "df.scalar_code");
}

static int64_t end_of(MlirOperation array) {
  return mlirOperationIsNull(array)
             ? 0
             : tl_add(tl_get_integer(array, "start", 0), tl_get_integer(array, "words", 0));
}

static MlirWalkResult keep_last(MlirOperation op, void *data) {
  MlirOperation *last = data;
  if (tl_op_is(op, "df.array") && end_of(op) > end_of(*last))
    *last = op;
  return MlirWalkResultAdvance;
}

MlirOperation tl_last_array(MlirOperation op) {
  MlirOperation last = {NULL};
  mlirOperationWalk(op, keep_last, &last, MlirWalkPreOrder);
  return last;
}

int64_t tl_local_words(MlirOperation op) {
  return end_of(tl_last_array(op));
}

tl_scalar_work tl_scalar_work_of(tl_arena *arena, MlirOperation op) {
  static const char *const on_floats[] = {"arith.addf", "arith.subf",   "arith.mulf",
                                          "arith.divf", "arith.sitofp", "arith.uitofp"};
  const tl_scalar_function *function =
      tl_find_scalar_function(tl_get_string(arena, op, "function"));
  if (function)
    return (tl_scalar_work){function->integer_operations, function->float_operations};
  for (int i = 0; i < TL_LENGTH(on_floats); i++)
    if (tl_op_is(op, on_floats[i]))
      return (tl_scalar_work){0, 1};
  if (tl_op_is(op, "arith.constant") || tl_op_is(op, "df.array"))
    return (tl_scalar_work){0};
  // A 64-bit value takes two registers.
  bool is_long = mlirOperationGetNumResults(op) &&
                 mlirTypeEqual(mlirValueGetType(mlirOperationGetResult(op, 0)),
                               tl_type_of(mlirOperationGetContext(op), TL_I64));
  return (tl_scalar_work){1 + is_long};
}
