// Functions of integers: their ranges, and what the ranges decide.
#include "ir/node_table.h"
#include "support/integer.h"

typedef struct {
  int64_t low, high;
} range;
static const range any_integer = {INT64_MIN, INT64_MAX};

static range product_range(const tl_node *a, const tl_node *b) {
  range result = {INT64_MAX, INT64_MIN};
  for (int corner = 0; corner < 4; corner++) {
    int64_t product;
    if (__builtin_mul_overflow(corner & 1 ? a->low : a->high, corner & 2 ? b->low : b->high,
                               &product))
      return any_integer;
    result = (range){tl_min(result.low, product), tl_max(result.high, product)};
  }
  return result;
}

static int64_t magnitude_of(const tl_node *a) {
  return tl_max(tl_multiply(a->low, -1), a->high);
}

static range quotient_range(const tl_node *a, const tl_node *b) {
  if (b->low > 0)
    return (range){tl_min(a->low / b->low, a->low / b->high),
                   tl_max(a->high / b->low, a->high / b->high)};
  if (b->low == 0)
    return (range){tl_min(a->low, 0), tl_max(a->high, 0)};
  return a->low == INT64_MIN ? any_integer : (range){-magnitude_of(a), magnitude_of(a)};
}

static range remainder_range(const tl_node *a, const tl_node *b) {
  int64_t most = b->low == INT64_MIN ? INT64_MAX : tl_max(magnitude_of(b) - 1, 0);
  return (range){tl_max(tl_min(a->low, 0), -most), tl_min(tl_max(a->high, 0), most)};
}

static range bitwise_range(tl_function function, const tl_node *a, const tl_node *b) {
  if (function == TL_FN_AND && (a->low >= 0 || b->low >= 0))
    return (range){0, tl_min(a->low >= 0 ? a->high : INT64_MAX, b->low >= 0 ? b->high : INT64_MAX)};
  int64_t most = tl_max(tl_max(a->high, ~a->low), tl_max(b->high, ~b->low)), ones = 0;
  while (ones < most)
    ones = 2 * ones + 1;
  return (range){a->low < 0 || b->low < 0 ? ~ones : 0, ones};
}

static range range_of(tl_function function, const tl_node *const *inputs) {
  const tl_node *a = inputs[0], *b = inputs[tl_function_arity(function) > 1];
  switch (function) {
  case TL_FN_MUL: return product_range(a, b);
  case TL_FN_DIV: return quotient_range(a, b);
  case TL_FN_REM: return remainder_range(a, b);
  case TL_FN_MIN: return (range){tl_min(a->low, b->low), tl_min(a->high, b->high)};
  case TL_FN_MAX: return (range){tl_max(a->low, b->low), tl_max(a->high, b->high)};
  case TL_FN_AND:
  case TL_FN_OR:
  case TL_FN_XOR: return bitwise_range(function, a, b);
  case TL_FN_SHR:
    if (tl_node_is_constant(b))
      return (range){tl_apply_to_integers(function, a->low, b->integer),
                     tl_apply_to_integers(function, a->high, b->integer)};
    return (range){tl_min(a->low, 0), tl_max(a->high, 0)};
  case TL_FN_ABS: return a->low == INT64_MIN ? any_integer : (range){0, magnitude_of(a)};
  case TL_FN_SELECT:
    return (range){tl_min(b->low, inputs[2]->low), tl_max(b->high, inputs[2]->high)};
  case TL_FN_CAST: return a->type == TL_I1 ? (range){0, 1} : any_integer;
  default: return any_integer;
  }
}

const tl_node *tl_node_intern_map(tl_program *program, tl_function function, tl_dtype type,
                                  const tl_node *const *inputs) {
  range values = type == TL_I64 ? range_of(function, inputs) : (range){0, type == TL_I1};
  return tl_node_intern(program, (tl_node){.kind = TL_NODE_MAP,
                                           .type = type,
                                           .function = function,
                                           .inputs = (const tl_node **)inputs,
                                           .input_count = tl_function_arity(function),
                                           .low = values.low,
                                           .high = values.high});
}

static const tl_node *plain(tl_program *program, tl_function function, tl_dtype type,
                            const tl_node *a, const tl_node *b) {
  return tl_node_intern_map(program, function, type, (const tl_node *[]){a, b, b});
}

// The terms of `a` that `divisor` divides, divided by it.
static const tl_node *whole_multiples(tl_program *program, const tl_node *a, int64_t divisor) {
  tl_sum sum = tl_sum_of(&a);
  int64_t *quotients = TL_NEW_ARRAY(program->arena, int64_t, sum.count);
  for (int i = 0; i < sum.count; i++)
    quotients[i] = sum.coefficients[i] % divisor ? 0 : sum.coefficients[i] / divisor;
  return tl_node_linear(program, 0, sum.terms, quotients, sum.count);
}

// a / divisor, if that needs no division; otherwise NULL. A division that would remain is left
// whole, because pid * BLOCK + lane is worth more in one piece.
static const tl_node *exact_quotient(tl_program *program, const tl_node *a, int64_t divisor) {
  if (a->low / divisor == a->high / divisor)
    return tl_node_integer(program, a->low / divisor);
  if (a->kind != TL_NODE_LINEAR || a->low == INT64_MIN)
    return NULL;
  const tl_node *whole = whole_multiples(program, a, divisor);
  const tl_node *rest = tl_node_add_scaled(program, a, whole, -divisor);
  int64_t carry = tl_floor_divide(rest->low, divisor);
  bool divides = tl_node_is_constant(rest) && rest->integer % divisor == 0;
  if (!divides && (a->low < 0 || carry != tl_floor_divide(rest->high, divisor)))
    return NULL;
  return tl_node_affine(program, whole, 1, carry);
}

static int64_t constant_divisor(const tl_node *a, tl_function function) {
  return tl_node_is_map(a, function) && tl_node_is_constant(a->inputs[1])
             ? tl_max(a->inputs[1]->integer, 0)
             : 0;
}

static const tl_node *divide(tl_program *program, tl_function function, const tl_node *a,
                             const tl_node *b) {
  bool wants_quotient = function == TL_FN_DIV;
  if (a->low >= 0 && a->high < b->low)
    return wants_quotient ? tl_node_integer(program, 0) : a;
  if (!tl_node_is_constant(b) || b->integer <= 0)
    return plain(program, function, TL_I64, a, b);
  int64_t divisor = b->integer, inner = constant_divisor(a, function), both;
  const tl_node *quotient = divisor == 1 ? a : exact_quotient(program, a, divisor);
  if (quotient)
    return wants_quotient ? quotient : tl_node_add_scaled(program, a, quotient, -divisor);
  int64_t whole = a->kind == TL_NODE_LINEAR ? a->integer / divisor : 0;
  if (whole > 0 && a->low >= whole * divisor)
    return tl_node_affine(
        program, divide(program, function, tl_node_affine(program, a, 1, -whole * divisor), b), 1,
        wants_quotient ? whole : 0);
  if (inner && wants_quotient && !__builtin_mul_overflow(inner, divisor, &both))
    return divide(program, function, a->inputs[0], tl_node_integer(program, both));
  if (inner && !wants_quotient && inner % divisor == 0)
    return divide(program, function, a->inputs[0], b);
  return plain(program, function, TL_I64, a, b);
}

// x + max(a, b) < 0 and x - min(a, b) < 0 are each two simpler bounds. With the signs reversed
// either bound will do, which is simpler only if ranges decide one. NULL for other values.
static const tl_node *split_bound(tl_program *program, const tl_node *value) {
  enum { MAX_SPLIT_DEPTH = 12 }; // each level of nesting doubles the bounds
  tl_sum sum = tl_sum_of(&value);
  int extrema = 0;
  for (int i = 0; i < sum.count; i++)
    extrema += tl_node_is_map(sum.terms[i], TL_FN_MIN) || tl_node_is_map(sum.terms[i], TL_FN_MAX);
  for (int i = 0; i < sum.count && extrema <= 2 && value->depth <= MAX_SPLIT_DEPTH; i++) {
    const tl_node *term = sum.terms[i], *bounds[2];
    int64_t scale = sum.coefficients[i];
    bool needs_both = tl_node_is_map(term, scale > 0 ? TL_FN_MAX : TL_FN_MIN);
    if (!(needs_both || tl_node_is_map(term, scale > 0 ? TL_FN_MIN : TL_FN_MAX)) ||
        scale == INT64_MIN)
      continue;
    const tl_node *rest = tl_node_add_scaled(program, value, term, -scale);
    for (int side = 0; side < 2; side++)
      bounds[side] = tl_node_binary(program, TL_FN_LT,
                                    tl_node_add_scaled(program, rest, term->inputs[side], scale),
                                    tl_node_integer(program, 0));
    if (needs_both || tl_node_is_constant(bounds[0]) || tl_node_is_constant(bounds[1]))
      return tl_node_binary(program, needs_both ? TL_FN_AND : TL_FN_OR, bounds[0], bounds[1]);
  }
  return NULL;
}

// x / c < n is x < c * n, and x / c > n is x >= c * (n + 1). NULL for other values.
static const tl_node *without_division(tl_program *program, const tl_node *value) {
  tl_sum sum = tl_sum_of(&value);
  int64_t divisor = sum.count == 1 ? constant_divisor(sum.terms[0], TL_FN_DIV) : 0;
  if (!divisor || sum.terms[0]->inputs[0]->low < 0)
    return NULL;
  // The comparison is undecided, so c * n is within the range of x.
  const tl_node *dividend = sum.terms[0]->inputs[0];
  if (sum.coefficients[0] == 1)
    return tl_node_affine(program, dividend, 1, divisor * sum.constant);
  return sum.coefficients[0] == -1
             ? tl_node_affine(program, dividend, -1, divisor * (sum.constant + 1) - 1)
             : NULL;
}

static const tl_node *is_negative(tl_program *program, const tl_node *value) {
  if (value->high < 0 || value->low >= 0)
    return tl_node_truth(program, value->high < 0);
  tl_sum sum = tl_sum_of(&value);
  int64_t common = 0;
  for (int i = 0; i < sum.count && value->low != INT64_MIN; i++)
    common = tl_gcd(common, sum.coefficients[i] == INT64_MIN ? 1 : sum.coefficients[i]);
  if (common > 1)
    value = tl_node_affine(program, whole_multiples(program, value, common), 1,
                           tl_floor_divide(sum.constant, common));
  const tl_node *undivided = value->low == INT64_MIN ? NULL : without_division(program, value);
  if (undivided)
    return is_negative(program, undivided);
  const tl_node *split = split_bound(program, value);
  return split ? split : plain(program, TL_FN_LT, TL_I1, value, tl_node_integer(program, 0));
}

// a - b + slack < 0.
static const tl_node *is_below(tl_program *program, const tl_node *a, const tl_node *b,
                               int64_t slack) {
  if (a->high < b->low || a->low > b->high)
    return tl_node_truth(program, a->high < b->low);
  return is_negative(
      program, tl_node_linear(program, slack, (const tl_node *[]){a, b}, (int64_t[]){1, -1}, 2));
}

static const tl_node *compare_equal(tl_program *program, tl_function function, const tl_node *a,
                                    const tl_node *b) {
  const tl_node *difference = tl_node_add_scaled(program, a, b, -1);
  bool differ = a->high < b->low || a->low > b->high || difference->low > 0 || difference->high < 0;
  if (differ || tl_node_is_constant(difference))
    return tl_node_truth(program, differ == (function == TL_FN_NE));
  if (tl_node_is_map(a, TL_FN_CAST) && a->inputs[0]->type == TL_I1 && tl_node_is_constant(b))
    return (function == TL_FN_EQ) == b->integer ? a->inputs[0]
                                                : tl_node_unary(program, TL_FN_NOT, a->inputs[0]);
  return plain(program, function, TL_I1, a, b);
}

static const tl_node *extremum(tl_program *program, tl_function function, const tl_node *a,
                               const tl_node *b) {
  const tl_node *difference = tl_node_add_scaled(program, a, b, -1);
  if (a->high <= b->low || difference->high <= 0)
    return function == TL_FN_MIN ? a : b;
  if (b->high <= a->low || difference->low >= 0)
    return function == TL_FN_MIN ? b : a;
  return plain(program, function, TL_I64, a, b);
}

// Bit operations with a constant, as arithmetic; NULL where they are none.
static const tl_node *as_arithmetic(tl_program *program, tl_function function, const tl_node *a,
                                    int64_t b) {
  bool is_shift = b >= 0 && b < 63, is_mask = b >= 0 && b < INT64_MAX && !(b & (b + 1));
  if (function == TL_FN_AND ? b == -1 : b == 0)
    return a;
  if (function == TL_FN_XOR && b == -1)
    return tl_node_affine(program, a, -1, -1);
  if (function == TL_FN_SHL && is_shift)
    return tl_node_affine(program, a, (int64_t)1 << b, 0);
  if (function == TL_FN_SHR && is_shift && a->low >= 0)
    return divide(program, TL_FN_DIV, a, tl_node_integer(program, (int64_t)1 << b));
  if (function == TL_FN_AND && is_mask && a->low >= 0)
    return divide(program, TL_FN_REM, a, tl_node_integer(program, b + 1));
  return NULL;
}

const tl_node *tl_node_integer_map(tl_program *program, tl_function function,
                                   const tl_node *const *inputs) {
  const tl_node *a = inputs[0], *b = inputs[tl_function_arity(function) > 1], *simpler = NULL;
  switch (function) {
  case TL_FN_ADD: return tl_node_add_scaled(program, a, b, 1);
  case TL_FN_SUB: return tl_node_add_scaled(program, a, b, -1);
  case TL_FN_NEG: return tl_node_affine(program, a, -1, 0);
  case TL_FN_NOT: return tl_node_affine(program, a, -1, -1);
  case TL_FN_DIV:
  case TL_FN_REM: return divide(program, function, a, b);
  case TL_FN_LT: return is_below(program, a, b, 0);
  case TL_FN_LE: return is_below(program, a, b, -1);
  case TL_FN_EQ:
  case TL_FN_NE: return compare_equal(program, function, a, b);
  case TL_FN_MIN:
  case TL_FN_MAX: return extremum(program, function, a, b);
  case TL_FN_ABS: simpler = a->low >= 0 ? a : NULL; break;
  case TL_FN_MUL:
    simpler = tl_node_is_constant(b) ? tl_node_affine(program, a, b->integer, 0) : NULL;
    break;
  default:
    simpler = tl_node_is_constant(b) ? as_arithmetic(program, function, a, b->integer) : NULL;
  }
  return simpler ? simpler : plain(program, function, TL_I64, a, b);
}
