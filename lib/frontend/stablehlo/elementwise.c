// The operations that work on each element alone.
#include "frontend/formulas.h"
#include "frontend/integers.h"
#include "frontend/stablehlo/rules.h"

#include <math.h>
#include <string.h>

// t + sign * t^3 / 3 + t^5 / 5 + ...: atan or atanh, to fp32's precision for t up to tan(pi / 8).
static value odd_series(tl_program *program, value t, double sign) {
  enum { LAST_POWER = 15 };
  value step = with(program, TL_FN_MUL, square(program, t), sign);
  value sum = tl_node_number(program, t->type, 1.0 / LAST_POWER);
  for (int power = LAST_POWER - 2; power > 0; power -= 2)
    sum = with(program, TL_FN_ADD, tl_node_binary(program, TL_FN_MUL, sum, step), 1.0 / power);
  return tl_node_binary(program, TL_FN_MUL, sum, t);
}

// The angle is brought into the first octant, and halved.
static value angle_of(tl_program *program, value y, value x) {
  value rise = tl_node_unary(program, TL_FN_ABS, y), run = tl_node_unary(program, TL_FN_ABS, x);
  value longer = with(program, TL_FN_MAX, tl_node_binary(program, TL_FN_MAX, rise, run), 0x1p-126);
  value shorter = tl_node_binary(program, TL_FN_MIN, rise, run);
  value slope = tl_node_select(program, with(program, TL_FN_EQ, shorter, INFINITY),
                               tl_node_number(program, x->type, 1),
                               tl_node_binary(program, TL_FN_DIV, shorter, longer));
  value secant = root(program, with(program, TL_FN_ADD, square(program, slope), 1));
  value half = tl_node_binary(program, TL_FN_DIV, slope, with(program, TL_FN_ADD, secant, 1));
  value angle = with(program, TL_FN_MUL, odd_series(program, half, -1), 2);
  angle = tl_node_select(program, tl_node_binary(program, TL_FN_LT, run, rise),
                         from(program, M_PI_2, TL_FN_SUB, angle), angle);
  angle = tl_node_select(program, with(program, TL_FN_LT, x, 0),
                         from(program, M_PI, TL_FN_SUB, angle), angle);
  return negated_where(program, y, angle);
}

static value inverse_tanh(tl_program *program, value x) {
  value ratio = tl_node_binary(program, TL_FN_DIV, with(program, TL_FN_ADD, x, 1),
                               from(program, 1, TL_FN_SUB, x));
  return tl_node_select(program,
                        with(program, TL_FN_LT, tl_node_unary(program, TL_FN_ABS, x), 0.25),
                        odd_series(program, x, 1),
                        with(program, TL_FN_MUL, tl_node_unary(program, TL_FN_LOG, ratio), 0.5));
}

// log(x + sqrt(x^2 + shift)). Where the square could overflow, that is log x + log 2.
static value area(tl_program *program, value x, double shift) {
  value side = root(program, with(program, TL_FN_ADD, square(program, x), shift));
  value is_huge = from(program, 0x1p32, TL_FN_LT, tl_node_unary(program, TL_FN_ABS, x));
  value sum = tl_node_select(program, is_huge, x, tl_node_binary(program, TL_FN_ADD, x, side));
  value logarithm = tl_node_unary(program, TL_FN_LOG, sum);
  return tl_node_select(program, is_huge, with(program, TL_FN_ADD, logarithm, M_LN2), logarithm);
}

static value sign_of(tl_program *program, value x) {
  value below = tl_node_select(program, with(program, TL_FN_LT, x, 0),
                               tl_node_number(program, x->type, -1), x);
  return tl_node_select(program, from(program, 0, TL_FN_LT, x), tl_node_number(program, x->type, 1),
                        below);
}

// Vector units have no remainder. It has the dividend's sign.
static value remainder_of(tl_program *program, value x, value y) {
  value size = tl_node_unary(program, TL_FN_ABS, x), unit = tl_node_unary(program, TL_FN_ABS, y);
  value whole = tl_node_unary(program, TL_FN_FLOOR, tl_node_binary(program, TL_FN_DIV, size, unit));
  value rest =
      tl_node_binary(program, TL_FN_SUB, size, tl_node_binary(program, TL_FN_MUL, whole, unit));
  // An infinite divisor would make a NaN of it.
  return tl_node_select(program, tl_node_binary(program, TL_FN_LT, size, unit), x,
                        negated_where(program, x, rest));
}

// The functions that neither the tile program nor `math` has.
static value composed(tl_program *program, const char *name, value x, value y) {
  value special = tl_hlo_special_function(program, name, x);
  if (special)
    return special;
  if (!strcmp(name, "logistic"))
    return tl_node_unary(
        program, TL_FN_RECIP,
        with(program, TL_FN_ADD,
             tl_node_unary(program, TL_FN_EXP, tl_node_unary(program, TL_FN_NEG, x)), 1));
  if (!strcmp(name, "remainder"))
    return remainder_of(program, x, y);
  if (!strcmp(name, "atan2"))
    return angle_of(program, x, y);
  if (!strcmp(name, "atan"))
    return angle_of(program, x, tl_node_number(program, x->type, 1));
  if (!strcmp(name, "atanh"))
    return inverse_tanh(program, x);
  if (!strcmp(name, "acosh"))
    return tl_node_select(program, with(program, TL_FN_LT, x, 1),
                          tl_node_number(program, x->type, NAN), area(program, x, -1));
  if (!strcmp(name, "asinh")) {
    value size = tl_node_unary(program, TL_FN_ABS, x);
    return tl_node_select(program, with(program, TL_FN_LT, size, 0x1p-7), x,
                          negated_where(program, x, area(program, size, 1)));
  }
  if (!strcmp(name, "reduce_precision"))
    return x;
  value other = root(program, from(program, 1, TL_FN_SUB, square(program, x)));
  return strcmp(name, "asin") != 0 ? angle_of(program, other, x) : angle_of(program, x, other);
}

static const tl_rule *math_rule(tl_arena *arena, const char *name) {
  static const char *const renamed[][2] = {{"cosine", "cos"},
                                           {"sine", "sin"},
                                           {"exponential", "exp"},
                                           {"exponential_minus_one", "expm1"},
                                           {"log_plus_one", "log1p"},
                                           {"power", "powf"},
                                           {"round_nearest_afz", "round"},
                                           {"round_nearest_even", "roundeven"},
                                           {"is_finite", "isfinite"},
                                           {"is_inf", "isinf"}};
  for (int i = 0; i < TL_LENGTH(renamed); i++)
    name = strcmp(name, renamed[i][0]) != 0 ? name : renamed[i][1];
  return tl_rule_named(tl_math_rules, tl_format(arena, "math.%s", name));
}

static value integer_power(const tl_site *site, value base, value exponent) {
  tl_program *program = site->program;
  if (!tl_node_is_constant(exponent) || exponent->integer < 0)
    return tl_refuse(site, "a power of integers needs a constant exponent, of at least 0");
  value power = tl_node_integer(program, 1);
  for (int64_t rest = exponent->integer; rest; rest /= 2, base = square(program, base))
    power = rest % 2 ? tl_node_binary(program, TL_FN_MUL, power, base) : power;
  return power;
}

// A count beyond the width shifts every bit out.
static value shifted(const tl_site *site, const char *name) {
  tl_program *program = site->program;
  int64_t bits = 8 * tl_dtype_bytes(site->type, 1);
  bool keeps_sign = !strcmp(name, "shift_right_arithmetic"), is_left = !strcmp(name, "shift_left");
  value x = tl_operand(site, 0), count = tl_operand(site, 1), zero = tl_node_integer(program, 0);
  value is_short = tl_is_within(program, count, zero, tl_node_integer(program, bits));
  count = tl_node_select(program, is_short, count, tl_node_integer(program, bits - 1));
  x = keeps_sign || is_left ? x : tl_as_unsigned(program, x, site->type);
  if (!keeps_sign && !is_left && x->low < 0)
    return tl_refuse(site, "a logical shift of 64 bits whose top one may be set is not supported");
  x = tl_node_binary(program, is_left ? TL_FN_SHL : TL_FN_SHR, x, count);
  return keeps_sign ? x : tl_node_select(program, is_short, x, zero);
}

static bool find_function(const char *name, tl_dtype type, tl_function *function) {
  static const struct {
    const char *name;
    tl_function on_numbers, on_truths;
  } functions[] = {{"add", TL_FN_ADD, TL_FN_OR},
                   {"multiply", TL_FN_MUL, TL_FN_AND},
                   {"maximum", TL_FN_MAX, TL_FN_OR},
                   {"minimum", TL_FN_MIN, TL_FN_AND},
                   {"and", TL_FN_AND, TL_FN_AND},
                   {"or", TL_FN_OR, TL_FN_OR},
                   {"xor", TL_FN_XOR, TL_FN_XOR},
                   {"not", TL_FN_NOT, TL_FN_NOT},
                   {"subtract", TL_FN_SUB},
                   {"divide", TL_FN_DIV},
                   {"remainder", TL_FN_REM},
                   {"negate", TL_FN_NEG},
                   {"abs", TL_FN_ABS},
                   {"square", TL_FN_MUL}};
  for (int i = 0; i < TL_LENGTH(functions); i++)
    if (!strcmp(name, functions[i].name)) {
      *function = type == TL_I1 ? functions[i].on_truths : functions[i].on_numbers;
      return *function != TL_FN_REM || !tl_dtype_is_float(type);
    }
  return false;
}

const tl_node *tl_hlo_elementwise(const tl_site *site, const tl_hlo_op *op) {
  tl_program *program = site->program;
  tl_dtype type = op->operands->type;
  value x = tl_hlo_number(site, op, 0, site->index);
  value y = tl_hlo_number(site, op, op->operand_count - 1, site->index);
  tl_function function;
  if (find_function(op->name, type, &function)) {
    // Sums have the same low bits whether or not their terms were wrapped.
    bool is_sum = function == TL_FN_ADD || function == TL_FN_SUB;
    value result = is_sum
                       ? tl_node_binary(program, function, tl_operand(site, 0), tl_operand(site, 1))
                       : tl_node_binary(program, function, x, y);
    return tl_wrap(program, is_sum ? tl_unwrap(program, result, type) : result, type);
  }
  if (!strcmp(op->name, "sign"))
    return sign_of(program, x);
  if (!tl_dtype_is_float(type))
    return tl_wrap(
        program,
        strcmp(op->name, "power") != 0 ? shifted(site, op->name) : integer_power(site, x, y), type);
  const tl_rule *rule = math_rule(program->arena, op->name);
  if (rule)
    return rule->evaluate(site, rule->variant);
  tl_dtype wide = type == TL_FP64 ? type : TL_FP32;
  x = composed(program, op->name, tl_node_cast(program, x, wide), tl_node_cast(program, y, wide));
  return tl_node_cast(program, x, type);
}

// In a total order, a NaN is above every number.
static value is_less(tl_program *program, const tl_hlo_op *op, value a, value b) {
  value less = tl_node_binary(program, TL_FN_LT, a, b);
  if (!op->is_total_order)
    return less;
  value only_b_is_nan = tl_node_binary(program, TL_FN_AND, tl_node_binary(program, TL_FN_EQ, a, a),
                                       tl_node_binary(program, TL_FN_NE, b, b));
  return tl_node_binary(program, TL_FN_OR, less, only_b_is_nan);
}

const tl_node *tl_hlo_compare(const tl_site *site, const tl_hlo_op *op) {
  tl_program *program = site->program;
  bool swaps = op->direction >= TL_HLO_GT;
  value a = tl_hlo_number(site, op, swaps, site->index);
  value b = tl_hlo_number(site, op, !swaps, site->index);
  if (op->direction <= TL_HLO_NE)
    return tl_node_binary(program, op->direction == TL_HLO_EQ ? TL_FN_EQ : TL_FN_NE, a, b);
  if (a->type == TL_I1) {
    a = tl_node_cast(program, a, TL_I64);
    b = tl_node_cast(program, b, TL_I64);
  }
  if (op->direction == TL_HLO_LT || op->direction == TL_HLO_GT)
    return is_less(program, op, a, b);
  return op->is_total_order ? tl_node_unary(program, TL_FN_NOT, is_less(program, op, b, a))
                            : tl_node_binary(program, TL_FN_LE, a, b);
}

const tl_node *tl_hlo_batch_norm(const tl_site *site, const tl_hlo_op *op) {
  enum { INPUT, SCALE, OFFSET, MEAN, VARIANCE, COUNT };
  tl_program *program = site->program;
  tl_index feature = {1, {site->index->at[op->dimensions.at[0]]}};
  value x[COUNT];
  for (int i = 0; i < COUNT; i++)
    x[i] = tl_node_cast(program, tl_operand_at(site, i, i == INPUT ? site->index : &feature),
                        site->type == TL_FP64 ? TL_FP64 : TL_FP32);
  value gain = tl_node_binary(
      program, TL_FN_MUL, x[SCALE],
      tl_node_unary(program, TL_FN_RSQRT, with(program, TL_FN_ADD, x[VARIANCE], op->epsilon)));
  value scaled = tl_node_binary(program, TL_FN_MUL,
                                tl_node_binary(program, TL_FN_SUB, x[INPUT], x[MEAN]), gain);
  return tl_node_cast(program, tl_node_binary(program, TL_FN_ADD, scaled, x[OFFSET]), site->type);
}

const tl_node *tl_hlo_clamp(const tl_site *site, const tl_hlo_op *op) {
  tl_program *program = site->program;
  value x = tl_hlo_number(site, op, 1, site->index);
  x = tl_node_binary(program, TL_FN_MAX, x, tl_hlo_number(site, op, 0, site->index));
  x = tl_node_binary(program, TL_FN_MIN, x, tl_hlo_number(site, op, 2, site->index));
  return tl_wrap(program, x, site->type);
}

// A float that an integer type cannot hold saturates.
const tl_node *tl_hlo_converted(const tl_site *site, const tl_hlo_op *op, int operand,
                                const tl_index *index, tl_dtype type) {
  tl_program *program = site->program;
  value x = tl_hlo_number(site, op, operand, index);
  value converted = tl_convert_number(program, x, type);
  if (tl_dtype_is_float(x->type) && converted->type == TL_I64 && type != TL_I64) {
    int64_t low, high;
    tl_integer_limits(type, &low, &high);
    int64_t shift = op->results->is_unsigned ? -low : 0;
    converted =
        tl_node_binary(program, TL_FN_MAX, converted, tl_node_integer(program, low + shift));
    converted =
        tl_node_binary(program, TL_FN_MIN, converted, tl_node_integer(program, high + shift));
  }
  return tl_wrap(program, converted, type);
}

const tl_node *tl_hlo_convert(const tl_site *site, const tl_hlo_op *op) {
  return tl_hlo_converted(site, op, 0, site->index, site->type);
}
