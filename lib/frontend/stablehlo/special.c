// CHLO's special functions, in terms of the tile program's.
#include "frontend/formulas.h"
#include "frontend/stablehlo/rules.h"

#include <math.h>
#include <string.h>

static value minus(tl_program *program, value a, value b) {
  return tl_node_binary(program, TL_FN_SUB, a, b);
}

static value times(tl_program *program, value a, value b) {
  return tl_node_binary(program, TL_FN_MUL, a, b);
}

static value logarithm(tl_program *program, value x) {
  return tl_node_unary(program, TL_FN_LOG, x);
}

// Winitzki's closed form is right to 0.2%. A step of Newton's mends that, but for the tails, where
// erf is too flat.
static value inverse_erf(tl_program *program, value y) {
  const double a = 0.147;
  value size = tl_node_unary(program, TL_FN_ABS, y);
  value rest = logarithm(program, times(program, from(program, 1, TL_FN_SUB, size),
                                        with(program, TL_FN_ADD, size, 1)));
  value t = with(program, TL_FN_ADD, with(program, TL_FN_MUL, rest, 0.5), 2 / (M_PI * a));
  value lift = with(program, TL_FN_MUL, tl_node_unary(program, TL_FN_ABS, rest), 1 / a);
  value side = root(program, tl_node_binary(program, TL_FN_ADD, square(program, t), lift));
  value squared =
      tl_node_binary(program, TL_FN_DIV, lift, tl_node_binary(program, TL_FN_ADD, side, t));
  value guess = root(program, squared);
  value step =
      times(program, minus(program, tl_node_unary(program, TL_FN_ERF, guess), size),
            with(program, TL_FN_MUL, tl_node_unary(program, TL_FN_EXP, squared), 1 / M_2_SQRTPI));
  value tail = tl_node_select(program, with(program, TL_FN_EQ, size, 1),
                              tl_node_number(program, y->type, INFINITY), guess);
  return negated_where(program, y,
                       tl_node_select(program, with(program, TL_FN_LT, size, 0.999),
                                      minus(program, guess, step), tail));
}

// Stirling's series is good from 4 on, so arguments are moved so far up.
enum { SHIFT = 4 };

// c[0] + c[1] / z^2 + c[2] / z^4.
static value even_series(tl_program *program, value inverse, const double c[3]) {
  value step = square(program, inverse);
  value sum = with(program, TL_FN_ADD, with(program, TL_FN_MUL, step, c[2]), c[1]);
  return with(program, TL_FN_ADD, times(program, sum, step), c[0]);
}

static value positive_log_gamma(tl_program *program, value x) {
  value z = with(program, TL_FN_ADD, x, SHIFT), inverse = tl_node_unary(program, TL_FN_RECIP, z);
  value sum = times(program, with(program, TL_FN_SUB, z, 0.5),
                    with(program, TL_FN_SUB, logarithm(program, z), 1));
  value series = even_series(program, inverse, (double[]){-1.0 / 12, 1.0 / 360, -1.0 / 1260});
  sum = with(program, TL_FN_ADD, minus(program, sum, times(program, series, inverse)),
             (log(2 * M_PI) - 1) / 2);
  for (int i = 0; i < SHIFT; i++)
    sum = minus(program, sum, logarithm(program, with(program, TL_FN_ADD, x, i)));
  return sum;
}

static value positive_digamma(tl_program *program, value x) {
  value z = with(program, TL_FN_ADD, x, SHIFT), inverse = tl_node_unary(program, TL_FN_RECIP, z);
  value series = even_series(program, inverse, (double[]){1.0 / 12, -1.0 / 120, 1.0 / 252});
  value sum = minus(
      program, logarithm(program, z),
      times(program, with(program, TL_FN_ADD, times(program, series, inverse), 0.5), inverse));
  for (int i = 0; i < SHIFT; i++)
    sum = minus(program, sum, tl_node_unary(program, TL_FN_RECIP, with(program, TL_FN_ADD, x, i)));
  return sum;
}

// Below zero, by reflection in 1/2.
static value gamma_function(tl_program *program, value x, bool is_derivative) {
  value is_negative = with(program, TL_FN_LT, x, 0);
  value mirrored = tl_node_select(program, is_negative, from(program, 1, TL_FN_SUB, x), x);
  value direct = (is_derivative ? positive_digamma : positive_log_gamma)(program, mirrored);
  value angle =
      with(program, TL_FN_MUL, minus(program, x, tl_node_unary(program, TL_FN_FLOOR, x)), M_PI);
  value ratio = from(program, M_PI, TL_FN_DIV,
                     tl_node_unary(program, TL_FN_ABS, tl_node_unary(program, TL_FN_SIN, angle)));
  value reflected =
      is_derivative
          ? minus(program, direct, times(program, ratio, tl_node_unary(program, TL_FN_COS, angle)))
          : minus(program, logarithm(program, ratio), direct);
  return tl_node_select(program, is_negative, reflected, direct);
}

value tl_hlo_special_function(tl_program *program, const char *name, value x) {
  if (!strcmp(name, "erf_inv"))
    return inverse_erf(program, x);
  bool is_derivative = !strcmp(name, "digamma");
  return is_derivative || !strcmp(name, "lgamma") ? gamma_function(program, x, is_derivative)
                                                  : NULL;
}
