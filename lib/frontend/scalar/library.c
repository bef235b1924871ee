// The functions of the math dialect, of NVIDIA's libdevice and of AMD's ocml.
#include "frontend/scalar/writer.h"
#include "ir/scalar_code.h"

#include <string.h>

static const char *const aliases[][2] = {
    {"abs", "fabs"},          {"roundeven", "rint"},     {"nearbyint", "rint"},
    {"llrint", "rint"},       {"llround", "round"},      {"ilogb", "logb"},
    {"powi", "pow"},          {"fpowi", "pow"},          {"scalbn", "ldexp"},
    {"finite", "isfinite"},   {"precise_sqrt", "sqrt"},  {"fsqrt_rn", "sqrt"},
    {"dsqrt_rn", "sqrt"},     {"frsqrt_rn", "rsqrt"},    {"frcp_rn", "recip"},
    {"drcp_rn", "recip"},     {"fmaf_rn", "fma"},        {"fma_rn", "fma"},
    {"float2int_rn", "rint"}, {"float2int_rz", "trunc"}, {"float2int_rd", "floor"},
    {"float2int_ru", "ceil"},
};

// Those that are one arith operation.
static const char *const operators[][2] = {
    {"fadd_rn", "addf"}, {"fsub_rn", "subf"}, {"fmul_rn", "mulf"}, {"fdiv_rn", "divf"},
    {"dadd_rn", "addf"}, {"dsub_rn", "subf"}, {"dmul_rn", "mulf"}, {"ddiv_rn", "divf"},
    {"divide", "divf"},  {"fdivide", "divf"}, {"fmax", "maxnumf"}, {"fmin", "minnumf"},
};

static const char *look_up(const char *const (*table)[2], int count, const char *name) {
  for (int i = 0; i < count; i++)
    if (!strcmp(table[i][0], name))
      return table[i][1];
  return NULL;
}

static bool is_either(const char *name, const char *a, const char *b, const char *c) {
  return !strcmp(name, a) || !strcmp(name, b) || !strcmp(name, c);
}

static MlirValue call_on_integers(tl_sc_writer *w, const char *name, const tl_sc_value *value,
                                  const MlirValue *x) {
  tl_dtype type = value->inputs[0]->type;
  if (value->input_count == 1 && is_either(name, "absi", "abs", "llabs"))
    return tl_sc_arithmetic(w, "maxsi", type, x[0],
                            tl_sc_arithmetic(w, "subi", type, tl_sc_zero(w, type), x[0]));
  const char *function = is_either(name, "ctlz", "clz", "clzll")            ? "leading_zeros"
                         : is_either(name, "ctpop", "popc", "popcll")       ? "count_ones"
                         : !strcmp(name, "cttz")                            ? "trailing_zeros"
                         : !strcmp(name, "ffs") || !strcmp(name, "ffsll")   ? "first_one"
                         : !strcmp(name, "brev") || !strcmp(name, "brevll") ? "reverse_bits"
                                                                            : NULL;
  MlirValue inputs[] = {tl_sc_resize(w, x[0], type, TL_I64, false),
                        tl_sc_integer(w, TL_I32, tl_sc_bits(type))};
  if (value->input_count == 2 && !strcmp(name, "ipowi")) {
    function = "integer_power";
    for (int i = 0; i < 2; i++)
      inputs[i] = tl_sc_resize(w, x[i], type, TL_I64, true);
  }
  return function ? tl_sc_convert(w, tl_sc_call(w, function, inputs), TL_I64, value->type, true)
                  : (MlirValue){NULL};
}

static MlirValue call_on_floats(tl_sc_writer *w, const char *name, const tl_sc_value *value,
                                const MlirValue *x) {
  const char *alias = look_up(aliases, TL_LENGTH(aliases), name);
  const char *arith = look_up(operators, TL_LENGTH(operators), name);
  if (!strcmp(name, "sincos"))
    alias = value->result ? "cos" : "sin";
  const tl_scalar_function *function = tl_find_scalar_function(alias ? alias : name);
  const char *letters = arith ? "ff" : function ? function->inputs : NULL;
  if (!letters || (int)strlen(letters) != value->input_count ||
      (int)strspn(letters, "f") != value->input_count)
    return (MlirValue){NULL};
  MlirValue *inputs = TL_NEW_ARRAY(w->arena, MlirValue, value->input_count);
  for (int i = 0; i < value->input_count; i++)
    inputs[i] = tl_sc_convert(w, x[i], value->inputs[i]->type, TL_FP32, true);
  if (arith)
    return tl_sc_convert(w, tl_sc_binary(w, arith, inputs[0], inputs[1]), TL_FP32, value->type,
                         true);
  return tl_sc_convert(w, tl_sc_call(w, function->name, inputs),
                       tl_scalar_letter_type(function->result), value->type,
                       function->result == 'f');
}

MlirValue tl_sc_library_call(tl_sc_writer *w, const char *name, const tl_sc_value *value,
                             const MlirValue *inputs) {
  static const char *const prefixes[] = {"__nv_", "__ocml_", "__triton_hip_", "fast_"};
  for (int i = 0; i < TL_LENGTH(prefixes); i++)
    name += strncmp(name, prefixes[i], strlen(prefixes[i])) ? 0 : strlen(prefixes[i]);
  if (strstr(name, "_as_"))
    return tl_sc_reinterpret(w, inputs[0], value->inputs[0]->type, value->type);
  if (!tl_dtype_is_float(value->inputs[0]->type))
    return call_on_integers(w, name, value, inputs);
  // The name may end in its type.
  static const char *const suffixes[] = {"", "f", "d", "_f16", "_f32", "_f64"};
  MlirValue result = {NULL};
  for (int i = 0; i < TL_LENGTH(suffixes) && mlirValueIsNull(result); i++) {
    int length = (int)strlen(name) - (int)strlen(suffixes[i]);
    if (length > 0 && !strcmp(name + length, suffixes[i]))
      result = call_on_floats(w, tl_copy_string(w->arena, name, length), value, inputs);
  }
  return result;
}
