// The functions of the math dialect and of the GPUs' libraries, by way of libm in double precision.
#include "reference/hlo.h"
#include "reference/translate.h"

#include <math.h>
#include <string.h>

static double negate(double x) {
  return -x;
}
static double reciprocal(double x) {
  return 1 / x;
}
static double reciprocal_sqrt(double x) {
  return 1 / sqrt(x);
}
static double reciprocal_cbrt(double x) {
  return 1 / cbrt(x);
}
static double sin_pi(double x) {
  return sin(M_PI * remainder(x, 2));
}
static double cos_pi(double x) {
  return cos(M_PI * remainder(x, 2));
}
static double normal_cdf(double x) {
  return erfc(-x * M_SQRT1_2) / 2;
}
static double saturate(double x) {
  return fmin(fmax(x, 0), 1);
}
static double is_nan(double x) {
  return isnan(x) != 0;
}
static double is_infinite(double x) {
  return isinf(x) != 0;
}
static double is_finite(double x) {
  return isfinite(x) != 0;
}
static double has_sign(double x) {
  return signbit(x) != 0;
}
static double add(double x, double y) {
  return x + y;
}
static double subtract(double x, double y) {
  return x - y;
}
static double multiply(double x, double y) {
  return x * y;
}
static double divide(double x, double y) {
  return x / y;
}
static double reciprocal_hypot(double x, double y) {
  return 1 / hypot(x, y);
}
static double scale(double x, double exponent) {
  return ldexp(x, (int)fmin(fmax(exponent, -9999), 9999));
}
static double length_3d(double x, double y, double z) {
  return hypot(hypot(x, y), z);
}

// Far out, the first terms of the asymptotic series stand in for a product that would overflow.
static double scaled_erfc(double x) {
  return x < 26 ? exp(x * x) * erfc(x) : M_2_SQRTPI / (2 * x) * (1 - 1 / (2 * x * x));
}

// By bisection, since erfc falls throughout.
static double inverse_erfc(double y) {
  if (!(y > 0 && y < 2))
    return y == 0 ? INFINITY : y == 2 ? -INFINITY : NAN;
  double low = -28, high = 28;
  for (int i = 0; i < 64; i++)
    *(erfc((low + high) / 2) > y ? &low : &high) = (low + high) / 2;
  return (low + high) / 2;
}

double tl_ref_inverse_erf(double y) {
  return fabs(y) < 1e-6 ? y / M_2_SQRTPI : inverse_erfc(1 - y);
}

static double inverse_normal_cdf(double y) {
  return -M_SQRT2 * inverse_erfc(2 * y);
}

#define SAME(arity, function) {#function, arity, function}

static const struct {
  const char *name;
  int arity;
  const void *function;
} functions[] = {
    SAME(1, acos),
    SAME(1, acosh),
    SAME(1, asin),
    SAME(1, asinh),
    SAME(1, atan),
    SAME(1, atanh),
    SAME(1, cbrt),
    SAME(1, ceil),
    SAME(1, cos),
    SAME(1, cosh),
    SAME(1, erf),
    SAME(1, erfc),
    SAME(1, exp),
    SAME(1, exp10),
    SAME(1, exp2),
    SAME(1, expm1),
    SAME(1, fabs),
    SAME(1, floor),
    SAME(1, j0),
    SAME(1, j1),
    SAME(1, lgamma),
    SAME(1, log),
    SAME(1, log10),
    SAME(1, log1p),
    SAME(1, log2),
    SAME(1, logb),
    SAME(1, nearbyint),
    SAME(1, rint),
    SAME(1, round),
    SAME(1, saturate),
    SAME(1, sin),
    SAME(1, sinh),
    SAME(1, sqrt),
    SAME(1, tan),
    SAME(1, tanh),
    SAME(1, tgamma),
    SAME(1, trunc),
    SAME(1, y0),
    SAME(1, y1),
    SAME(2, atan2),
    SAME(2, copysign),
    SAME(2, divide),
    SAME(2, fdim),
    SAME(2, fmax),
    SAME(2, fmin),
    SAME(2, fmod),
    SAME(2, hypot),
    SAME(2, pow),
    SAME(2, remainder),
    SAME(3, fma),
    {"abs", 1, fabs},
    {"negf", 1, negate},
    {"roundeven", 1, rint},
    {"precise_sqrt", 1, sqrt},
    {"rsqrt", 1, reciprocal_sqrt},
    {"rcbrt", 1, reciprocal_cbrt},
    {"sinpi", 1, sin_pi},
    {"cospi", 1, cos_pi},
    {"normcdf", 1, normal_cdf},
    {"normcdfinv", 1, inverse_normal_cdf},
    {"erfinv", 1, tl_ref_inverse_erf},
    {"erfcinv", 1, inverse_erfc},
    {"erfcx", 1, scaled_erfc},
    {"isnan", 1, is_nan},
    {"isinf", 1, is_infinite},
    {"isfinite", 1, is_finite},
    {"finite", 1, is_finite},
    {"signbit", 1, has_sign},
    {"ilogb", 1, logb},
    {"llrint", 1, rint},
    {"llround", 1, round},
    {"powi", 2, pow},
    {"fpowi", 2, pow},
    {"ldexp", 2, scale},
    {"scalbn", 2, scale},
    {"rhypot", 2, reciprocal_hypot},
    {"norm3d", 3, length_3d},
    {"fadd_rn", 2, add},
    {"fsub_rn", 2, subtract},
    {"fmul_rn", 2, multiply},
    {"fdiv_rn", 2, divide},
    {"fdivide", 2, divide},
    {"frcp_rn", 1, reciprocal},
    {"fsqrt_rn", 1, sqrt},
    {"frsqrt_rn", 1, reciprocal_sqrt},
    {"fmaf_rn", 3, fma},
    {"fma_rn", 3, fma},
    {"dadd_rn", 2, add},
    {"dsub_rn", 2, subtract},
    {"dmul_rn", 2, multiply},
    {"ddiv_rn", 2, divide},
    {"drcp_rn", 1, reciprocal},
    {"dsqrt_rn", 1, sqrt},
    {"float2int_rn", 1, rint},
    {"float2int_rz", 1, trunc},
    {"float2int_rd", 1, floor},
    {"float2int_ru", 1, ceil},
};

// Drops the vendors' prefixes, and the suffix of AMD's that names the type.
static char *bare_name(tl_arena *arena, const char *name) {
  static const char *const prefixes[] = {"__nv_", "__ocml_", "__triton_hip_", "fast_"};
  for (int i = 0; i < TL_LENGTH(prefixes); i++)
    if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
      name += strlen(prefixes[i]);
  char *bare = tl_format(arena, "%s", name), *suffix = strrchr(bare, '_');
  if (suffix && (!strcmp(suffix, "_f16") || !strcmp(suffix, "_f32") || !strcmp(suffix, "_f64")))
    *suffix = '\0';
  return bare;
}

// A last letter of f or d names the type, unless the name is known with it.
static const void *find_function(const char *name, int arity) {
  size_t length = strlen(name);
  for (int cut = 0; cut <= (length && strchr("fd", name[length - 1])); cut++)
    for (int i = 0; i < TL_LENGTH(functions); i++)
      if (functions[i].arity == arity && strlen(functions[i].name) == length - cut &&
          !strncmp(functions[i].name, name, length - cut))
        return functions[i].function;
  return NULL;
}

static tl_name write_bit_function(tl_ref_writer *w, const char *name, tl_name index) {
  static const struct {
    const char *name, *op;
  } operations[] = {{"abs", "math.absi"},   {"llabs", "math.absi"}, {"clz", "math.ctlz"},
                    {"clzll", "math.ctlz"}, {"popc", "math.ctpop"}, {"popcll", "math.ctpop"}};
  const tl_ref_slot *operand = tl_ref_operand(w, 0);
  const char *type = tl_ref_type(operand->type);
  tl_dtype to = tl_ref_result(w, 0)->type;
  if (strstr(name, "_as_"))
    return tl_ref_value(w, "arith.bitcast %s : %s to %s", tl_ref_get(w, operand, index), type,
                        tl_ref_type(to));
  for (int i = 0; i < TL_LENGTH(operations) && !tl_dtype_is_float(operand->type); i++)
    if (!strcmp(operations[i].name, name)) {
      tl_name value =
          tl_ref_value(w, "%s %s : %s", operations[i].op, tl_ref_get(w, operand, index), type);
      return tl_ref_cast(w, value, operand->type, to, true);
    }
  return NULL;
}

tl_name tl_ref_write_function(tl_ref_writer *w, const char *name, tl_name index) {
  name = bare_name(w->arena, name);
  tl_name exact = write_bit_function(w, name, index);
  const void *function = find_function(name, tl_ref_operand_count(w));
  if (exact || !function)
    return exact;
  tl_text arguments = {w->arena}, types = {w->arena};
  for (int i = 0; i < tl_ref_operand_count(w); i++) {
    const tl_ref_slot *operand = tl_ref_operand(w, i);
    tl_text_print(&arguments, "%s%s", i ? ", " : "",
                  tl_ref_cast(w, tl_ref_get(w, operand, index), operand->type, TL_FP64, true));
    tl_text_print(&types, "%sf64", i ? ", " : "");
  }
  tl_name value = tl_ref_call(w, function, tl_text_string(&arguments),
                              tl_format(w->arena, "(%s) -> f64", tl_text_string(&types)));
  tl_dtype to = tl_ref_result(w, 0)->type;
  return tl_ref_cast(w, value, TL_FP64, to, to != TL_I1);
}
