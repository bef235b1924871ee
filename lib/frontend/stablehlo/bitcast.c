// The bits of a number as another type of its width. A tile program has only arithmetic, so floats
// are taken apart and put together by that.
#include "frontend/formulas.h"
#include "frontend/integers.h"
#include "frontend/stablehlo/rules.h"

#include <math.h>

typedef struct {
  int width, fraction_bits;
  int64_t bias, top; // `top` is the exponent field of infinities
} float_format;

static float_format format_of(tl_dtype type) {
  int width = 8 * (int)tl_dtype_bytes(type, 1);
  int fraction_bits = type == TL_FP32 ? 23 : type == TL_FP16 ? 10 : 7;
  int64_t top = (INT64_C(1) << (width - 1 - fraction_bits)) - 1;
  return (float_format){width, fraction_bits, top / 2, top};
}

static value field(tl_program *program, value bits, int first, int64_t mask) {
  return with(program, TL_FN_AND, with(program, TL_FN_SHR, bits, first), (double)mask);
}

static value float_of_bits(tl_program *program, value bits, float_format format) {
  int64_t one = INT64_C(1) << format.fraction_bits;
  value exponent = field(program, bits, format.fraction_bits, format.top);
  value fraction = field(program, bits, 0, one - 1);
  value digits = tl_node_add_scaled(program, fraction, with(program, TL_FN_MIN, exponent, 1), one);
  value power = tl_node_affine(program, with(program, TL_FN_MAX, exponent, 1), 1, -format.bias);
  value size = tl_node_binary(
      program, TL_FN_MUL,
      with(program, TL_FN_MUL, tl_node_cast(program, digits, TL_FP32), 1 / (double)one),
      tl_node_unary(program, TL_FN_EXP2, tl_node_cast(program, power, TL_FP32)));
  value special = tl_node_select(program, with(program, TL_FN_EQ, fraction, 0),
                                 tl_node_number(program, TL_FP32, INFINITY),
                                 tl_node_number(program, TL_FP32, NAN));
  size =
      tl_node_select(program, with(program, TL_FN_EQ, exponent, (double)format.top), special, size);
  return tl_node_select(program,
                        with(program, TL_FN_EQ, field(program, bits, format.width - 1, 1), 0), size,
                        tl_node_unary(program, TL_FN_NEG, size));
}

// Exact products with powers of two bring the size to [1, 2), or as near as the format can.
static value bits_of_size(tl_program *program, value size, float_format format) {
  value exponent = tl_node_integer(program, format.bias - 1); // the leading digit adds the rest
  for (int step = (int)(format.bias + 1) / 2; step; step /= 2) {
    value is_large = from(program, ldexp(1, step), TL_FN_LE, size);
    value is_small =
        tl_node_binary(program, TL_FN_AND, with(program, TL_FN_LT, size, ldexp(1, 1 - step)),
                       from(program, step, TL_FN_LE, exponent));
    value raised =
        tl_node_select(program, is_small, with(program, TL_FN_MUL, size, ldexp(1, step)), size);
    size =
        tl_node_select(program, is_large, with(program, TL_FN_MUL, size, ldexp(1, -step)), raised);
    exponent = tl_node_add_scaled(program, exponent, tl_node_cast(program, is_large, TL_I64), step);
    exponent =
        tl_node_add_scaled(program, exponent, tl_node_cast(program, is_small, TL_I64), -step);
  }
  int64_t one = INT64_C(1) << format.fraction_bits;
  value digits = tl_node_cast(program, with(program, TL_FN_MUL, size, (double)one), TL_I32);
  return tl_node_add_scaled(program, digits, exponent, one);
}

// The reciprocal tells -0 from 0. Every NaN becomes the usual one.
static value bits_of_float(tl_program *program, value x, float_format format) {
  int64_t infinity = format.top << format.fraction_bits;
  value size = tl_node_unary(program, TL_FN_ABS, x);
  value special = tl_node_select(
      program, tl_node_binary(program, TL_FN_EQ, x, x), tl_node_integer(program, infinity),
      tl_node_integer(program, infinity | 1 << (format.fraction_bits - 1)));
  value bits = tl_node_select(program, with(program, TL_FN_LT, size, INFINITY),
                              bits_of_size(program, size, format), special);
  value is_negative =
      tl_node_binary(program, TL_FN_OR, with(program, TL_FN_LT, x, 0),
                     with(program, TL_FN_LT, tl_node_unary(program, TL_FN_RECIP, x), 0));
  return tl_node_add_scaled(program, bits, tl_node_cast(program, is_negative, TL_I64),
                            -(INT64_C(1) << (format.width - 1)));
}

const tl_node *tl_hlo_bitcast(const tl_site *site, const tl_hlo_op *op) {
  tl_program *program = site->program;
  tl_dtype given = op->operands->type, wanted = site->type;
  value x = tl_operand(site, 0);
  if (given == wanted)
    return x;
  if (tl_dtype_is_float(given))
    x = bits_of_float(program, tl_node_cast(program, x, TL_FP32), format_of(given));
  return tl_dtype_is_float(wanted)
             ? tl_node_cast(program, float_of_bits(program, x, format_of(wanted)), wanted)
             : x;
}
