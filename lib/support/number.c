#include "support/number.h"

#include <assert.h>
#include <math.h>

typedef struct {
  int exponent_bits, fraction_bits;
  bool has_infinity; // without it, only the code of all ones is not finite
} small_float;

static const small_float small_floats[] = {
    [TL_FP8_E4M3] = {4, 3, false},
    [TL_FP8_E5M2] = {5, 2, true},
    [TL_FP16] = {5, 10, true},
    [TL_BF16] = {8, 7, true},
};

static int least_exponent(small_float format) {
  return 2 - (1 << (format.exponent_bits - 1));
}

static uint64_t sign_bit(small_float format) {
  return (uint64_t)1 << (format.exponent_bits + format.fraction_bits);
}

// The code after that of the largest finite value.
static uint64_t first_special(small_float format) {
  return sign_bit(format) - (format.has_infinity ? (uint64_t)1 << format.fraction_bits : 1);
}

static uint64_t encode_small(small_float format, double value) {
  uint64_t sign = signbit(value) ? sign_bit(format) : 0, special = first_special(format);
  uint64_t largest = special - !format.has_infinity;
  if (isnan(value))
    return sign | special | (uint64_t)1 << (format.fraction_bits - 1);
  if (isinf(value))
    return sign | largest;
  int least = least_exponent(format), exponent = value == 0 ? least : ilogb(value);
  if (exponent < least)
    exponent = least;
  // The significand's leading one, and any carry from rounding, add to the exponent field.
  uint64_t significand = (uint64_t)nearbyint(ldexp(fabs(value), format.fraction_bits - exponent));
  uint64_t code = ((uint64_t)(exponent - least) << format.fraction_bits) + significand;
  return sign | (code < largest ? code : largest);
}

static double decode_small(small_float format, uint64_t bits) {
  uint64_t code = bits & (sign_bit(format) - 1), one = (uint64_t)1 << format.fraction_bits;
  int field = (int)(code >> format.fraction_bits);
  double magnitude;
  if (code >= first_special(format))
    magnitude = format.has_infinity && code == first_special(format) ? INFINITY : NAN;
  else
    magnitude = ldexp((double)(field ? one + code % one : code),
                      least_exponent(format) + (field ? field - 1 : 0) - format.fraction_bits);
  return bits & sign_bit(format) ? -magnitude : magnitude;
}

static int element_bytes(tl_dtype type) {
  static const int bytes[] = {[TL_I1] = 1,   [TL_I8] = 1,       [TL_I16] = 2,     [TL_I32] = 4,
                              [TL_I64] = 8,  [TL_FP16] = 2,     [TL_BF16] = 2,    [TL_FP32] = 4,
                              [TL_FP64] = 8, [TL_FP8_E4M3] = 1, [TL_FP8_E5M2] = 1};
  assert(!tl_dtype_is_block(type));
  return bytes[type];
}

static int64_t truncate_saturating(tl_dtype type, double value) {
  if (type == TL_I1)
    return value != 0;
  int64_t greatest = INT64_MAX >> (64 - 8 * element_bytes(type));
  if (isnan(value))
    return 0;
  if (value >= (double)greatest)
    return greatest;
  return value <= (double)(-greatest - 1) ? -greatest - 1 : (int64_t)value;
}

// Rounds to odd, so that a second rounding to fewer bits gives what one rounding would.
static double widen_for_rounding(int64_t value) {
  const int64_t exact = (int64_t)1 << 53, dropped = 0x7ff;
  if ((value > exact || value < -exact) && (value & dropped))
    value = (value & ~dropped) | (dropped + 1);
  return (double)value;
}

uint64_t tl_real_to_bits(tl_dtype type, double value) {
  assert(!tl_dtype_is_block(type));
  if (!tl_dtype_is_float(type))
    return tl_integer_to_bits(type, truncate_saturating(type, value));
  if (type == TL_FP64) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
  }
  float single = (float)value;
  if (type == TL_FP32)
    return tl_float_bits(single);
  if (single == value && (type == TL_FP16 || type == TL_BF16))
    return type == TL_FP16 ? tl_float_to_fp16(single) : tl_float_to_bf16(single);
  return encode_small(small_floats[type], value);
}

double tl_real_from_bits(tl_dtype type, uint64_t bits) {
  double value;
  switch (type) {
  case TL_FP8_E4M3:
  case TL_FP8_E5M2: return decode_small(small_floats[type], bits);
  case TL_FP16: return tl_fp16_to_float(bits);
  case TL_BF16: return tl_bf16_to_float(bits);
  case TL_FP32: return tl_float_of_bits(bits);
  case TL_FP64: memcpy(&value, &bits, sizeof value); return value;
  default: return (double)tl_integer_from_bits(type, bits);
  }
}

uint64_t tl_integer_to_bits(tl_dtype type, int64_t value) {
  if (tl_dtype_is_float(type))
    return tl_real_to_bits(type, type == TL_FP64 ? (double)value : widen_for_rounding(value));
  if (type == TL_I1)
    return value != 0;
  return (uint64_t)value & UINT64_MAX >> (64 - 8 * element_bytes(type));
}

int64_t tl_integer_from_bits(tl_dtype type, uint64_t bits) {
  if (tl_dtype_is_float(type))
    return truncate_saturating(TL_I64, tl_real_from_bits(type, bits));
  if (type == TL_I1)
    return (uint8_t)bits != 0;
  int unused = 64 - 8 * element_bytes(type);
  return (int64_t)(bits << unused) >> unused;
}

double tl_round_real(tl_dtype type, double value) {
  return tl_real_from_bits(type, tl_real_to_bits(type, value));
}

int64_t tl_wrap_integer(tl_dtype type, int64_t value) {
  return tl_integer_from_bits(type, tl_integer_to_bits(type, value));
}

bool tl_integer_fits(tl_dtype type, int64_t value) {
  if (tl_dtype_is_float(type))
    return isfinite(tl_round_real(type, (double)value));
  return tl_wrap_integer(type, value) == value ||
         (value > 0 && tl_integer_to_bits(type, value) == (uint64_t)value);
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are copied as low bytes");

static uint64_t load_bits(tl_dtype type, const char *data, int64_t index) {
  uint64_t bits = 0;
  switch (element_bytes(type)) {
  case 1: memcpy(&bits, data + index, 1); break;
  case 2: memcpy(&bits, data + 2 * index, 2); break;
  case 4: memcpy(&bits, data + 4 * index, 4); break;
  default: memcpy(&bits, data + 8 * index, 8);
  }
  return bits;
}

static void store_bits(tl_dtype type, char *data, int64_t index, uint64_t bits) {
  switch (element_bytes(type)) {
  case 1: memcpy(data + index, &bits, 1); break;
  case 2: memcpy(data + 2 * index, &bits, 2); break;
  case 4: memcpy(data + 4 * index, &bits, 4); break;
  default: memcpy(data + 8 * index, &bits, 8);
  }
}

double tl_element_real(tl_dtype type, const void *data, int64_t index) {
  return tl_real_from_bits(type, load_bits(type, data, index));
}

int64_t tl_element_integer(tl_dtype type, const void *data, int64_t index) {
  return tl_integer_from_bits(type, load_bits(type, data, index));
}

void tl_element_set_real(tl_dtype type, void *data, int64_t index, double value) {
  store_bits(type, data, index, tl_real_to_bits(type, value));
}

void tl_element_set_integer(tl_dtype type, void *data, int64_t index, int64_t value) {
  store_bits(type, data, index, tl_integer_to_bits(type, value));
}

// Bulk conversion goes through whole batches of fixed length, which every compiler vectorises.
enum { BATCH = 256 };
typedef union {
  float singles[BATCH];
  uint16_t halves[BATCH];
} batch;

static bool has_batch_form(tl_dtype type) {
  return type == TL_FP16 || type == TL_BF16 || type == TL_FP32;
}

static void convert_batch(tl_dtype to_type, void *to, tl_dtype from_type, const void *from) {
  batch narrow, wide;
  memcpy(from_type == TL_FP32 ? &wide : &narrow, from, (size_t)BATCH * element_bytes(from_type));
  if (from_type == TL_FP16)
    for (int i = 0; i < BATCH; i++)
      wide.singles[i] = tl_fp16_to_float(narrow.halves[i]);
  if (from_type == TL_BF16)
    for (int i = 0; i < BATCH; i++)
      wide.singles[i] = tl_bf16_to_float(narrow.halves[i]);
  if (to_type == TL_FP16)
    for (int i = 0; i < BATCH; i++)
      narrow.halves[i] = tl_float_to_fp16(wide.singles[i]);
  if (to_type == TL_BF16)
    for (int i = 0; i < BATCH; i++)
      narrow.halves[i] = tl_float_to_bf16(wide.singles[i]);
  memcpy(to, to_type == TL_FP32 ? &wide : &narrow, (size_t)BATCH * element_bytes(to_type));
}

void tl_convert_elements(tl_dtype to_type, void *to, tl_dtype from_type, const void *from,
                         int64_t count) {
  if (to_type == from_type && count) {
    memcpy(to, from, count * element_bytes(to_type));
    return;
  }
  int64_t i = 0;
  if (has_batch_form(to_type) && has_batch_form(from_type))
    for (; i + BATCH <= count; i += BATCH)
      convert_batch(to_type, (char *)to + i * element_bytes(to_type), from_type,
                    (const char *)from + i * element_bytes(from_type));
  for (; i < count; i++)
    if (tl_dtype_is_float(from_type))
      tl_element_set_real(to_type, to, i, tl_element_real(from_type, from, i));
    else
      tl_element_set_integer(to_type, to, i, tl_element_integer(from_type, from, i));
}
