// The `math` dialect and Triton's library calls, in terms of the tile program's functions.
#include "frontend/evaluate.h"
#include "frontend/formulas.h"
#include "frontend/integers.h"

#include <math.h>
#include <string.h>

// Functions that are composed of others continue the numbering of tl_function.
enum {
  FMA = TL_FUNCTION_COUNT,
  CLAMP,
  COPY_SIGN,
  TRUNCATE,
  ROUND,
  ROUND_EVEN,
  LOG10,
  EXP10,
  LOG1P,
  EXPM1,
  TAN,
  SINH,
  COSH,
  CBRT,
  ERFC,
  IS_NAN,
  IS_INFINITE,
  IS_FINITE
};

static value with_sign_of(tl_program *program, value magnitude, value sign) {
  // The reciprocal tells -0 from 0.
  value is_negative = with(program, TL_FN_LT, sign, 0);
  value was_zero = with(program, TL_FN_LT, tl_node_unary(program, TL_FN_RECIP, sign), 0);
  is_negative = tl_node_binary(program, TL_FN_OR, is_negative, was_zero);
  return tl_node_select(program, is_negative, tl_node_unary(program, TL_FN_NEG, magnitude),
                        magnitude);
}

static value rounded(tl_program *program, int function, value x) {
  value size = tl_node_unary(program, TL_FN_ABS, x);
  value whole = tl_node_unary(program, TL_FN_FLOOR, size);
  if (function == TRUNCATE)
    return with_sign_of(program, whole, x);
  value fraction = tl_node_binary(program, TL_FN_SUB, size, whole);
  value stays = with(program, TL_FN_LT, fraction, 0.5);
  if (function == ROUND_EVEN) {
    value half = with(program, TL_FN_MUL, whole, 0.5);
    value is_even =
        tl_node_binary(program, TL_FN_EQ, half, tl_node_unary(program, TL_FN_FLOOR, half));
    value is_tie = with(program, TL_FN_EQ, fraction, 0.5);
    stays = tl_node_binary(program, TL_FN_OR, stays,
                           tl_node_binary(program, TL_FN_AND, is_tie, is_even));
  }
  return with_sign_of(program,
                      tl_node_select(program, stays, whole, with(program, TL_FN_ADD, whole, 1)), x);
}

// No machine holds eight-bit floats, and their rounding is too coarse to leave out. Exact products
// with powers of two make the last digit that is kept a unit.
static value rounded_to_fp8(tl_program *program, value x, tl_dtype type) {
  bool is_e4m3 = type == TL_FP8_E4M3;
  int digits = is_e4m3 ? 3 : 2, least_exponent = is_e4m3 ? -6 : -14;
  value unit = tl_node_number(program, TL_FP32, ldexp(1, least_exponent - digits));
  value size = with(program, TL_FN_MUL, tl_node_unary(program, TL_FN_ABS, x), 1 / unit->real);
  for (int step = is_e4m3 ? 8 : 16; step; step /= 2) {
    value is_small = with(program, TL_FN_LT, size, ldexp(1, digits + step));
    size = tl_node_select(program, is_small, size, with(program, TL_FN_MUL, size, ldexp(1, -step)));
    unit = tl_node_select(program, is_small, unit, with(program, TL_FN_MUL, unit, ldexp(1, step)));
  }
  value whole = tl_node_unary(program, TL_FN_FLOOR, with(program, TL_FN_ADD, size, 0.5));
  value even = with(program, TL_FN_MUL,
                    tl_node_unary(program, TL_FN_FLOOR, with(program, TL_FN_MUL, whole, 0.5)), 2);
  value is_tie = with(program, TL_FN_EQ, tl_node_binary(program, TL_FN_SUB, whole, size), 0.5);
  size = tl_node_binary(program, TL_FN_MUL, tl_node_select(program, is_tie, even, whole), unit);
  size = tl_node_select(program, from(program, is_e4m3 ? 448 : 57344, TL_FN_LT, size),
                        tl_node_number(program, TL_FP32, is_e4m3 ? NAN : INFINITY), size);
  return negated_where(program, x, size);
}

value tl_convert_number(tl_program *program, value x, tl_dtype type) {
  if ((type == TL_FP8_E4M3 || type == TL_FP8_E5M2) && x->type != type)
    x = rounded_to_fp8(program, tl_node_cast(program, x, TL_FP32), type);
  return tl_node_cast(program, x, type);
}

// Near 0 the direct formula cancels, and x + bend * x^2 + twist * x^3 takes over.
static value near_zero(tl_program *program, value x, value direct, double bend, double twist) {
  value series = with(program, TL_FN_ADD, with(program, TL_FN_MUL, x, twist), bend);
  series = with(program, TL_FN_ADD, tl_node_binary(program, TL_FN_MUL, series, x), 1);
  series = tl_node_binary(program, TL_FN_MUL, series, x);
  double reach = x->type == TL_FP64 ? 1e-4 : 0x1p-6;
  return tl_node_select(program,
                        with(program, TL_FN_LT, tl_node_unary(program, TL_FN_ABS, x), reach),
                        series, direct);
}

static value hyperbolic(tl_program *program, tl_function combiner, value x) {
  value up = tl_node_unary(program, TL_FN_EXP, x);
  value down = tl_node_unary(program, TL_FN_EXP, tl_node_unary(program, TL_FN_NEG, x));
  return with(program, TL_FN_MUL, tl_node_binary(program, combiner, up, down), 0.5);
}

static value composed(tl_program *program, int function, const value *inputs) {
  value x = inputs[0];
  switch (function) {
  case FMA:
    return tl_node_binary(program, TL_FN_ADD, tl_node_binary(program, TL_FN_MUL, x, inputs[1]),
                          inputs[2]);
  case CLAMP:
    return tl_node_binary(program, TL_FN_MIN, tl_node_binary(program, TL_FN_MAX, x, inputs[1]),
                          inputs[2]);
  case COPY_SIGN: return with_sign_of(program, tl_node_unary(program, TL_FN_ABS, x), inputs[1]);
  case LOG10: return with(program, TL_FN_MUL, tl_node_unary(program, TL_FN_LOG, x), 1 / log(10));
  case EXP10: return tl_node_unary(program, TL_FN_EXP, with(program, TL_FN_MUL, x, log(10)));
  case LOG1P:
    return near_zero(program, x, tl_node_unary(program, TL_FN_LOG, with(program, TL_FN_ADD, x, 1)),
                     -0.5, 1.0 / 3);
  case EXPM1:
    return near_zero(program, x, with(program, TL_FN_SUB, tl_node_unary(program, TL_FN_EXP, x), 1),
                     0.5, 1.0 / 6);
  case TAN: {
    value sine = tl_node_unary(program, TL_FN_SIN, x);
    return tl_node_binary(program, TL_FN_DIV, sine, tl_node_unary(program, TL_FN_COS, x));
  }
  case SINH: return near_zero(program, x, hyperbolic(program, TL_FN_SUB, x), 0, 1.0 / 6);
  case COSH: return hyperbolic(program, TL_FN_ADD, x);
  case CBRT:
    return with_sign_of(program,
                        with(program, TL_FN_POW, tl_node_unary(program, TL_FN_ABS, x), 1.0 / 3), x);
  case ERFC:
    return with(program, TL_FN_ADD,
                tl_node_unary(program, TL_FN_NEG, tl_node_unary(program, TL_FN_ERF, x)), 1);
  case IS_NAN: return tl_node_binary(program, TL_FN_NE, x, x);
  case IS_INFINITE: return with(program, TL_FN_EQ, tl_node_unary(program, TL_FN_ABS, x), INFINITY);
  case IS_FINITE: return with(program, TL_FN_LT, tl_node_unary(program, TL_FN_ABS, x), INFINITY);
  default: return rounded(program, function, x);
  }
}

static int arity_of(int function) {
  if (function < TL_FUNCTION_COUNT)
    return tl_function_arity(function);
  return function == FMA || function == CLAMP ? 3 : function == COPY_SIGN ? 2 : 1;
}

static value real_function(const tl_site *site, int function) {
  tl_program *program = site->program;
  value inputs[3] = {tl_operand(site, 0)};
  tl_dtype type = inputs[0]->type;
  if (!tl_dtype_is_float(type) || mlirOperationGetNumOperands(site->op) != arity_of(function))
    return tl_refuse_malformed(site);
  // A composed function rounds once, at its end.
  if (function >= TL_FUNCTION_COUNT && function != CLAMP && type != TL_FP64)
    type = TL_FP32;
  for (int i = 0; i < TL_LENGTH(inputs); i++)
    inputs[i] = tl_node_cast(program, tl_operand(site, i < arity_of(function) ? i : 0), type);
  return tl_node_cast(program,
                      function < TL_FUNCTION_COUNT ? tl_node_map(program, function, type, inputs)
                                                   : composed(program, function, inputs),
                      site->type);
}

static value integer_magnitude(const tl_site *site, int unused) {
  (void)unused;
  value x = tl_node_cast(site->program, tl_operand(site, 0), TL_I64);
  return tl_wrap(site->program, tl_node_unary(site->program, TL_FN_ABS, x), site->type);
}

// The libraries' names are C's, with a vendor's prefix and a suffix for the type.
static int library_function(const char *symbol) {
  static const char *const prefixes[] = {"__nv_fast_", "__nv_", "__ocml_"};
  static const char *const suffixes[] = {"", "f", "d", "f_rn", "_f16", "_f32", "_f64"};
  static const struct {
    const char *name;
    int function;
  } renamed[] = {{"fabs", TL_FN_ABS},   {"pow", TL_FN_POW},        {"powi", TL_FN_POW},
                 {"fmod", TL_FN_REM},   {"fmin", TL_FN_MIN},       {"fmax", TL_FN_MAX},
                 {"rint", ROUND_EVEN},  {"nearbyint", ROUND_EVEN}, {"exp10", EXP10},
                 {"finite", IS_FINITE}, {"fdivide", TL_FN_DIV}};
  for (int i = 0; i < TL_LENGTH(prefixes); i++)
    if (strncmp(symbol, prefixes[i], strlen(prefixes[i])) == 0)
      symbol += strlen(prefixes[i]);
  for (int i = 0; i < TL_LENGTH(suffixes); i++) {
    if (strlen(symbol) <= strlen(suffixes[i]))
      continue;
    size_t length = strlen(symbol) - strlen(suffixes[i]);
    if (strcmp(symbol + length, suffixes[i]) != 0)
      continue;
    for (int j = 0; j < TL_LENGTH(renamed); j++)
      if (strlen(renamed[j].name) == length && strncmp(renamed[j].name, symbol, length) == 0)
        return renamed[j].function;
    for (const tl_rule *rule = tl_math_rules; rule->name; rule++) {
      const char *name = strchr(rule->name, '.') + 1;
      if (rule->evaluate == real_function && strlen(name) == length &&
          strncmp(name, symbol, length) == 0)
        return rule->variant;
    }
  }
  return -1;
}

static value library_call(const tl_site *site, int unused) {
  (void)unused;
  const char *symbol = tl_get_string(site->evaluator->arena, site->op, "symbol");
  int function = symbol ? library_function(symbol) : -1;
  if (function < 0)
    return tl_refuse(site,
                     "the library function '%s' is not supported; docs/programs.md lists "
                     "those that are",
                     symbol ? symbol : "");
  return real_function(site, function);
}

const tl_rule tl_math_rules[] = {
    {"math.absf", real_function, TL_FN_ABS},
    {"math.absi", integer_magnitude},
    {"math.cbrt", real_function, CBRT},
    {"math.ceil", real_function, TL_FN_CEIL},
    {"math.clampf", real_function, CLAMP},
    {"math.copysign", real_function, COPY_SIGN},
    {"math.cos", real_function, TL_FN_COS},
    {"math.cosh", real_function, COSH},
    {"math.erf", real_function, TL_FN_ERF},
    {"math.erfc", real_function, ERFC},
    {"math.exp", real_function, TL_FN_EXP},
    {"math.exp2", real_function, TL_FN_EXP2},
    {"math.expm1", real_function, EXPM1},
    {"math.floor", real_function, TL_FN_FLOOR},
    {"math.fma", real_function, FMA},
    {"math.fpowi", real_function, TL_FN_POW},
    {"math.isfinite", real_function, IS_FINITE},
    {"math.isinf", real_function, IS_INFINITE},
    {"math.isnan", real_function, IS_NAN},
    {"math.log", real_function, TL_FN_LOG},
    {"math.log10", real_function, LOG10},
    {"math.log1p", real_function, LOG1P},
    {"math.log2", real_function, TL_FN_LOG2},
    {"math.powf", real_function, TL_FN_POW},
    {"math.round", real_function, ROUND},
    {"math.roundeven", real_function, ROUND_EVEN},
    {"math.rsqrt", real_function, TL_FN_RSQRT},
    {"math.sin", real_function, TL_FN_SIN},
    {"math.sinh", real_function, SINH},
    {"math.sqrt", real_function, TL_FN_SQRT},
    {"math.tan", real_function, TAN},
    {"math.tanh", real_function, TL_FN_TANH},
    {"math.trunc", real_function, TRUNCATE},
    {"tt.clampf", real_function, CLAMP},
    {"tt.precise_divf", real_function, TL_FN_DIV},
    {"tt.precise_sqrt", real_function, TL_FN_SQRT},
    {"tt.extern_elementwise", library_call},
    {NULL},
};
