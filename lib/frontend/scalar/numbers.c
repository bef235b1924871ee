// Arithmetic in each of the source's number types, out of the four that scalar code has.
#include "frontend/scalar/writer.h"

#include <string.h>

static tl_dtype held_as(tl_dtype type) {
  return type == TL_I8 || type == TL_I16 ? TL_I32 : type;
}

// From an i32 or an i64 whose low bits are the value.
static MlirValue wrap(tl_sc_writer *w, MlirValue value, tl_dtype type) {
  if (type == TL_I1)
    return tl_sc_compare_with(w, TL_SC_NE, tl_sc_with(w, "andi", value, 1), 0);
  int spare = 32 - tl_sc_bits(type);
  return spare > 0 ? tl_sc_with(w, "shrsi", tl_sc_with(w, "shli", value, spare), spare) : value;
}

MlirValue tl_sc_resize(tl_sc_writer *w, MlirValue value, tl_dtype from, tl_dtype to,
                       bool is_signed) {
  if (from == to)
    return value;
  if (to < from)
    return wrap(w, from == TL_I64 ? tl_sc_unary(w, "trunci", value, TL_I32) : value, to);
  if (!is_signed && held_as(from) != from)
    value = tl_sc_with(w, "andi", value, ((int64_t)1 << tl_sc_bits(from)) - 1);
  return held_as(from) == held_as(to) ? value
                                      : tl_sc_unary(w, is_signed ? "extsi" : "extui", value, to);
}

//===--- Floats ---===//

static bool is_narrow_float(tl_dtype type) {
  return tl_dtype_is_float(type) && type < TL_FP32;
}

static MlirValue call_for_format(tl_sc_writer *w, const char *function, MlirValue value,
                                 tl_dtype type) {
  int exponent_bits = type == TL_FP8_E4M3 ? 4 : type == TL_BF16 ? 8 : 5;
  return tl_sc_call(w, function,
                    (MlirValue[]){value, tl_sc_integer(w, TL_I32, exponent_bits),
                                  tl_sc_integer(w, TL_I32, tl_sc_bits(type) - 1 - exponent_bits)});
}

MlirValue tl_sc_round(tl_sc_writer *w, MlirValue value, tl_dtype type) {
  return is_narrow_float(type) && !w->skips_rounding ? call_for_format(w, "narrow", value, type)
                                                     : value;
}

MlirValue tl_sc_round_toward_zero(tl_sc_writer *w, MlirValue value, tl_dtype type) {
  return is_narrow_float(type) ? call_for_format(w, "narrow_toward_zero", value, type) : value;
}

MlirValue tl_sc_convert(tl_sc_writer *w, MlirValue value, tl_dtype from, tl_dtype to,
                        bool is_signed) {
  if (!tl_dtype_is_float(from) && !tl_dtype_is_float(to))
    return tl_sc_resize(w, value, from, to, is_signed);
  if (!tl_dtype_is_float(to)) {
    MlirValue inputs[] = {value, tl_sc_integer(w, TL_I32, tl_sc_bits(to))};
    return tl_sc_resize(w, tl_sc_call(w, is_signed ? "to_signed" : "to_unsigned", inputs), TL_I64,
                        to, true);
  }
  if (!tl_dtype_is_float(from))
    value = tl_sc_unary(w, is_signed ? "sitofp" : "uitofp",
                        tl_sc_resize(w, value, from, from < TL_I32 ? TL_I32 : from, is_signed), to);
  return from == to ? value : tl_sc_round(w, value, to);
}

tl_dtype tl_sc_bits_type(tl_dtype type) {
  int64_t bytes = tl_dtype_bytes(type, 1);
  return bytes == 1 ? TL_I8 : bytes == 2 ? TL_I16 : bytes == 4 ? TL_I32 : TL_I64;
}

MlirValue tl_sc_reinterpret(tl_sc_writer *w, MlirValue value, tl_dtype from, tl_dtype to) {
  if (from == to)
    return value;
  if (from == TL_FP64 || to == TL_FP64)
    tl_sc_refuse(w, "fp64 is computed as fp32, so its bits cannot be used");
  else if (tl_sc_bits_type(from) != tl_sc_bits_type(to))
    tl_sc_refuse(w, "the two types differ in size");
  tl_dtype bits = tl_sc_bits_type(from);
  if (is_narrow_float(from))
    value = wrap(w, call_for_format(w, "encode", value, from), bits);
  else if (tl_dtype_is_float(from))
    value = tl_sc_unary(w, "bitcast", value, TL_I32);
  else
    value = tl_sc_resize(w, value, from, bits, false);
  if (is_narrow_float(to))
    return call_for_format(w, "decode", value, to);
  return tl_dtype_is_float(to) ? tl_sc_unary(w, "bitcast", value, to)
         : to == TL_I1         ? tl_sc_compare_with(w, TL_SC_NE, value, 0)
                               : value;
}

//===--- Two operands ---===//

// An amount beyond the width shifts everything out.
static MlirValue shift(tl_sc_writer *w, const char *name, int bits, MlirValue a, MlirValue b) {
  MlirValue shifted = tl_sc_binary(w, name, a, tl_sc_with(w, "minui", b, bits - 1));
  if (!strcmp(name, "shrsi"))
    return shifted;
  return tl_sc_select(w, tl_sc_compare_with(w, TL_SC_BELOW, b, bits), shifted,
                      tl_sc_zero(w, bits == 64 ? TL_I64 : TL_I32));
}

MlirValue tl_sc_arithmetic(tl_sc_writer *w, const char *name, tl_dtype type, MlirValue a,
                           MlirValue b) {
  if (!strcmp(name, "remf"))
    return tl_sc_call(w, "fmod", (MlirValue[]){a, b});
  if (tl_dtype_is_float(type)) {
    MlirValue result = tl_sc_binary(w, name, a, b);
    return strstr(name, "min") || strstr(name, "max") ? result : tl_sc_round(w, result, type);
  }
  if (!strcmp(name, "andi") || strstr(name, "ori"))
    return tl_sc_binary(w, name, a, b);
  tl_dtype wide = type == TL_I64 ? TL_I64 : TL_I32;
  bool is_signed = strcmp(name + strlen(name) - 2, "ui") != 0;
  a = tl_sc_resize(w, a, type, wide, is_signed);
  b = tl_sc_resize(w, b, type, wide, is_signed);
  // Where arith leaves the result undefined, a divisor of zero counts as one.
  if (strstr(name, "div"))
    b = tl_sc_select(w, tl_sc_compare_with(w, TL_SC_EQ, b, 0), tl_sc_integer(w, wide, 1), b);
  bool shifts = !strncmp(name, "sh", 2);
  return wrap(w, shifts ? shift(w, name, tl_sc_bits(type), a, b) : tl_sc_binary(w, name, a, b),
              type);
}
