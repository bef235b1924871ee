#include "frontend/integers.h"

#include "support/integer.h"

static int64_t mask_of(tl_dtype type) {
  int64_t low, high;
  tl_integer_limits(type, &low, &high);
  return high - low;
}

const tl_node *tl_as_unsigned(tl_program *program, const tl_node *value, tl_dtype type) {
  if (type == TL_I1 || type == TL_I64)
    return tl_node_cast(program, value, TL_I64);
  return tl_node_binary(program, TL_FN_AND, value, tl_node_integer(program, mask_of(type)));
}

const tl_node *tl_wrap(tl_program *program, const tl_node *value, tl_dtype type) {
  if (value->type != TL_I64)
    return value;
  if (type == TL_I1)
    return tl_node_cast(
        program, tl_node_binary(program, TL_FN_AND, value, tl_node_integer(program, 1)), TL_I1);
  int64_t low, high;
  tl_integer_limits(type, &low, &high);
  if (value->low >= low && value->high <= high)
    return value;
  const tl_node *raised = tl_as_unsigned(program, tl_node_affine(program, value, 1, -low), type);
  return tl_node_affine(program, raised, 1, low);
}

// Whether the term keeps the low bits of a sum of values no wider than `type`.
static bool is_wrap(const tl_node *term, tl_dtype type) {
  int64_t mask = mask_of(type);
  if (!(tl_node_is_map(term, TL_FN_AND) && tl_node_equals(term->inputs[1], (double)mask)) &&
      !(tl_node_is_map(term, TL_FN_REM) && tl_node_equals(term->inputs[1], (double)mask + 1)))
    return false;
  tl_sum sum = tl_sum_of(&term->inputs[0]);
  for (int i = 0; i < sum.count; i++)
    if (sum.terms[i]->low < -mask || sum.terms[i]->high > mask)
      return false;
  return true;
}

const tl_node *tl_unwrap(tl_program *program, const tl_node *value, tl_dtype type) {
  if (value->type != TL_I64 || type == TL_I64)
    return value;
  tl_sum sum = tl_sum_of(&value);
  const tl_node **terms = TL_NEW_ARRAY(program->arena, const tl_node *, sum.count);
  for (int i = 0; i < sum.count; i++)
    terms[i] = is_wrap(sum.terms[i], type) ? sum.terms[i]->inputs[0] : sum.terms[i];
  return tl_node_linear(program, sum.constant, terms, sum.coefficients, sum.count);
}

const tl_node *tl_floor_quotient(tl_program *program, const tl_node *a, const tl_node *b) {
  if (a->low >= 0 && b->low >= 0)
    return tl_node_binary(program, TL_FN_DIV, a, b);
  // Adding a multiple of the divisor leaves no negative dividend, and one plain division.
  if (tl_node_is_constant(b) && b->integer > 0 && b->integer < INT32_MAX &&
      a->low > INT64_MIN / 4 && a->high < INT64_MAX / 4) {
    int64_t shift = tl_ceil_divide(-a->low, b->integer);
    const tl_node *raised = tl_node_affine(program, a, 1, shift * b->integer);
    return tl_node_affine(program, tl_node_binary(program, TL_FN_DIV, raised, b), 1, -shift);
  }
  const tl_node *zero = tl_node_integer(program, 0);
  const tl_node *rest = tl_node_binary(program, TL_FN_REM, a, b);
  const tl_node *rounded_up = tl_node_select(program, tl_node_binary(program, TL_FN_LT, b, zero),
                                             tl_node_binary(program, TL_FN_LT, zero, rest),
                                             tl_node_binary(program, TL_FN_LT, rest, zero));
  return tl_node_add_scaled(program, tl_node_binary(program, TL_FN_DIV, a, b),
                            tl_node_cast(program, rounded_up, TL_I64), -1);
}

const tl_node *tl_ceil_quotient(tl_program *program, const tl_node *a, const tl_node *b) {
  if (b->low > 0)
    return tl_floor_quotient(
        program, tl_node_linear(program, -1, (const tl_node *[]){a, b}, (int64_t[]){1, 1}, 2), b);
  return tl_node_affine(program, tl_floor_quotient(program, tl_node_affine(program, a, -1, 0), b),
                        -1, 0);
}

const tl_node *tl_is_within(tl_program *program, const tl_node *value, const tl_node *low,
                            const tl_node *high) {
  const tl_node *above = tl_node_binary(program, TL_FN_LE, low, value);
  return tl_node_binary(program, TL_FN_AND, above, tl_node_binary(program, TL_FN_LT, value, high));
}
