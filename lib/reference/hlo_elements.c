// StableHLO's operations on single elements. Each rounds or wraps to its result's type.
#include "reference/hlo.h"
#include "support/number.h"

#include <math.h>

static int bits_of(const tl_hlo_type *type) {
  return 8 * (int)tl_dtype_bytes(type->type, 1);
}

static uint64_t low_bits(const tl_hlo_type *type, int64_t value) {
  return (uint64_t)value & UINT64_MAX >> (64 - bits_of(type));
}

static tl_ref_element wrapped(const tl_hlo_type *type, uint64_t value) {
  return (tl_ref_element){.integer = type->is_unsigned
                                         ? (int64_t)low_bits(type, (int64_t)value)
                                         : tl_wrap_integer(type->type, (int64_t)value)};
}

tl_ref_element tl_ref_read_element(const tl_hlo_type *type, const void *data, int64_t position) {
  if (tl_dtype_is_float(type->type))
    return (tl_ref_element){tl_element_real(type->type, data, position)};
  return wrapped(type, tl_element_integer(type->type, data, position));
}

tl_ref_element tl_ref_convert(tl_ref_element element, const tl_hlo_type *from,
                              const tl_hlo_type *to) {
  bool was_float = tl_dtype_is_float(from->type);
  double real = was_float           ? element.real
                : from->is_unsigned ? (double)(uint64_t)element.integer
                                    : (double)element.integer;
  if (tl_dtype_is_float(to->type))
    return (tl_ref_element){tl_round_real(to->type, real)};
  if (!was_float)
    return wrapped(to, element.integer);
  if (to->is_unsigned)
    return wrapped(to, real >= ldexp(1, bits_of(to)) ? UINT64_MAX : real > 0 ? (uint64_t)real : 0);
  return (tl_ref_element){.integer =
                              tl_integer_from_bits(to->type, tl_real_to_bits(to->type, real))};
}

static tl_ref_element with_same_bits(tl_ref_element x, const tl_hlo_type *from,
                                     const tl_hlo_type *to) {
  uint64_t bits = tl_dtype_is_float(from->type) ? tl_real_to_bits(from->type, x.real)
                                                : low_bits(from, x.integer);
  return tl_dtype_is_float(to->type) ? (tl_ref_element){tl_real_from_bits(to->type, bits)}
                                     : wrapped(to, bits);
}

// The slope of the C library's lgamma, over a step that is short beside the way to the next pole.
static double digamma(double x) {
  double step = 1e-5 * (x > 0 ? x : fabs(x - round(x)));
  return (lgamma_r(x + step, &(int){0}) - lgamma_r(x - step, &(int){0})) / (2 * step);
}

#define REAL(name, value)                                                                          \
  static double name##_of(double a, double b) {                                                    \
    (void)b;                                                                                       \
    return value;                                                                                  \
  }
#define ENTRY(name, value) {#name, name##_of},
// clang-format off
#define REAL_FUNCTIONS(X) \
  X(add, a + b) X(subtract, a - b) X(multiply, a * b) X(divide, a / b) X(remainder, fmod(a, b)) \
  X(maximum, isnan(a) || a > b ? a : b) X(minimum, isnan(a) || a < b ? a : b) X(power, pow(a, b)) \
  X(atan2, atan2(a, b)) X(negate, -a) X(abs, fabs(a)) X(sign, a > 0 ? 1 : a < 0 ? -1 : a) \
  X(square, a * a) X(acos, acos(a)) X(acosh, acosh(a)) X(asin, asin(a)) X(asinh, asinh(a)) \
  X(atan, atan(a)) X(atanh, atanh(a)) X(cbrt, cbrt(a)) X(ceil, ceil(a)) X(cosh, cosh(a)) \
  X(cosine, cos(a)) X(erf, erf(a)) X(erfc, erfc(a)) X(exponential, exp(a)) \
  X(exponential_minus_one, expm1(a)) X(floor, floor(a)) X(log, log(a)) X(log_plus_one, log1p(a)) \
  X(logistic, 1 / (1 + exp(-a))) X(reduce_precision, a) X(round_nearest_afz, round(a)) \
  X(round_nearest_even, nearbyint(a)) X(rsqrt, 1 / sqrt(a)) X(sine, sin(a)) X(sinh, sinh(a)) \
  X(sqrt, sqrt(a)) X(tan, tan(a)) X(tanh, tanh(a)) X(is_finite, isfinite(a)) X(is_inf, isinf(a)) \
  X(erf_inv, tl_ref_inverse_erf(a)) X(lgamma, lgamma_r(a, &(int){0})) X(digamma, digamma(a))
// clang-format on
REAL_FUNCTIONS(REAL)

typedef double real_function(double a, double b);

static real_function *find_real_function(const char *name) {
  static const struct {
    const char *name;
    real_function *function;
  } functions[] = {REAL_FUNCTIONS(ENTRY)};
  for (int i = 0; i < TL_LENGTH(functions); i++)
    if (!strcmp(functions[i].name, name))
      return functions[i].function;
  return NULL;
}

static bool is_less(const tl_hlo_type *type, tl_ref_element a, tl_ref_element b) {
  return tl_dtype_is_float(type->type) ? a.real < b.real
         : type->is_unsigned           ? (uint64_t)a.integer < (uint64_t)b.integer
                                       : a.integer < b.integer;
}

static uint64_t integer_power(uint64_t base, int64_t exponent) {
  uint64_t power = exponent >= 0 || base == 1 || base == UINT64_MAX;
  for (uint64_t rest = exponent; rest; rest /= 2, base *= base)
    power *= rest % 2 ? base : 1;
  return power;
}

// Division by zero is not specified. Here its quotient and remainder are 0.
static uint64_t divided(const tl_hlo_type *type, int64_t a, int64_t b, bool wants_remainder) {
  if (!b)
    return 0;
  uint64_t quotient = type->is_unsigned ? (uint64_t)a / (uint64_t)b
                      : b == -1         ? -(uint64_t)a
                                        : (uint64_t)(a / b);
  return wants_remainder ? (uint64_t)a - quotient * (uint64_t)b : quotient;
}

static uint64_t on_integers(const tl_hlo_op *op, tl_ref_element x, tl_ref_element y) {
  const tl_hlo_type *type = op->results;
  uint64_t a = x.integer, b = y.integer, width = bits_of(type);
  const struct {
    const char *name;
    uint64_t value;
  } results[] = {
      {"add", a + b},
      {"and", a & b},
      {"or", a | b},
      {"xor", a ^ b},
      {"not", type->type == TL_I1 ? !a : ~a},
      {"subtract", a - b},
      {"multiply", a * b},
      {"square", a * a},
      {"negate", -a},
      {"abs", is_less(type, x, (tl_ref_element){0}) ? -a : a},
      {"sign", is_less(type, x, (tl_ref_element){0}) ? UINT64_MAX : a != 0},
      {"maximum", is_less(type, x, y) ? b : a},
      {"minimum", is_less(type, x, y) ? a : b},
      {"divide", divided(type, x.integer, y.integer, false)},
      {"remainder", divided(type, x.integer, y.integer, true)},
      {"shift_left", b < width ? a << b : 0},
      {"shift_right_logical", b < width ? low_bits(type, x.integer) >> b : 0},
      {"shift_right_arithmetic", tl_wrap_integer(type->type, x.integer) >> (b < width ? b : 63)}};
  for (int i = 0; i < TL_LENGTH(results); i++)
    if (!strcmp(results[i].name, op->name))
      return results[i].value;
  return integer_power(a, y.integer);
}

// -NaN < -infinity < -0 < 0 < infinity < NaN.
static tl_ref_element place_in_total_order(tl_ref_element x) {
  return (tl_ref_element){.integer = x.integer < 0 ? x.integer ^ INT64_MAX : x.integer};
}

static bool compare(const tl_hlo_op *op, tl_ref_element a, tl_ref_element b) {
  static const tl_hlo_type place = {TL_I64};
  const tl_hlo_type *type = op->operands;
  if (op->is_total_order && tl_dtype_is_float(type->type)) {
    a = place_in_total_order(a);
    b = place_in_total_order(b);
    type = &place;
  }
  bool equal = tl_dtype_is_float(type->type) ? a.real == b.real : a.integer == b.integer;
  bool below = is_less(type, a, b), above = is_less(type, b, a);
  return (bool[]){equal, !equal, below, below || equal, above, above || equal}[op->direction];
}

static tl_ref_element map_one(const tl_hlo_op *op, real_function *function,
                              const tl_ref_element *x) {
  static const tl_hlo_type wide = {TL_FP64};
  switch (op->kind) {
  case TL_HLO_COMPARE: return (tl_ref_element){.integer = compare(op, x[0], x[1])};
  case TL_HLO_SELECT: return x[0].integer ? x[1] : x[2];
  case TL_HLO_BITCAST: return with_same_bits(x[0], op->operands, op->results);
  case TL_HLO_CONVERT: return tl_ref_convert(x[0], op->operands, op->results);
  case TL_HLO_CLAMP: {
    tl_ref_element raised = is_less(op->results, x[1], x[0]) ? x[0] : x[1];
    return is_less(op->results, x[2], raised) ? x[2] : raised;
  }
  default:
    return function ? tl_ref_convert((tl_ref_element){function(x[0].real, x[1].real)}, &wide,
                                     op->results)
                    : wrapped(op->results, on_integers(op, x[0], x[1]));
  }
}

void tl_ref_map_elements(const tl_ref_task *step) {
  const tl_hlo_op *op = step->op;
  bool is_real = op->kind == TL_HLO_ELEMENTWISE && tl_dtype_is_float(op->operands->type);
  real_function *function = is_real ? find_real_function(op->name) : NULL;
  for (int64_t i = 0, count = tl_hlo_elements(&op->results->shape); i < count; i++) {
    tl_ref_element inputs[3] = {0};
    for (int j = 0; j < op->operand_count; j++)
      inputs[j] = step->operands[j]->elements[op->operands[j].shape.count ? i : 0];
    step->results[0]->elements[i] = map_one(op, function, inputs);
  }
}
