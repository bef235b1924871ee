// Elements of every scalar type, and their conversion. Block formats are not accepted.
//
// A float that is narrowed rounds to nearest even. Past its range fp8e4m3, which has no infinity,
// saturates. A float that becomes an integer is truncated and saturates, and NaN gives 0. An
// integer that is narrowed wraps. An i1 is 0 or 1, and any other value than zero makes it 1.
#ifndef TL_SUPPORT_NUMBER_H
#define TL_SUPPORT_NUMBER_H

#include "support/dtype.h"

#include <string.h>

// An element's bits are the low ones of the word.
uint64_t tl_real_to_bits(tl_dtype type, double value);
double tl_real_from_bits(tl_dtype type, uint64_t bits);
uint64_t tl_integer_to_bits(tl_dtype type, int64_t value);
int64_t tl_integer_from_bits(tl_dtype type, uint64_t bits);

// The value after it has been stored in that type.
double tl_round_real(tl_dtype type, double value);
int64_t tl_wrap_integer(tl_dtype type, int64_t value);
// Whether the type has enough bits for the value, read as signed or as unsigned.
bool tl_integer_fits(tl_dtype type, int64_t value);

// Element `index` of an array of that type, which need not be aligned.
double tl_element_real(tl_dtype type, const void *data, int64_t index);
int64_t tl_element_integer(tl_dtype type, const void *data, int64_t index);
void tl_element_set_real(tl_dtype type, void *data, int64_t index, double value);
void tl_element_set_integer(tl_dtype type, void *data, int64_t index, int64_t value);

// The arrays do not overlap. Between equal types the bits are kept.
void tl_convert_elements(tl_dtype to_type, void *to, tl_dtype from_type, const void *from,
                         int64_t count);

// These have no branches, so that loops over them vectorise.

static inline uint32_t tl_float_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float tl_float_of_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline float tl_bf16_to_float(uint16_t bits) {
  return tl_float_of_bits((uint32_t)bits << 16);
}

static inline uint16_t tl_float_to_bf16(float value) {
  uint32_t bits = tl_float_bits(value);
  uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
  return (value != value ? bits | 0x400000 : rounded) >> 16;
}

static inline float tl_fp16_to_float(uint16_t bits) {
  uint32_t magnitude = bits & 0x7fff;
  uint32_t rebiased = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
  uint32_t subnormal = tl_float_bits((float)(int32_t)magnitude * 0x1p-24F);
  return tl_float_of_bits((magnitude < 0x400 ? subnormal : rebiased) | (bits & 0x8000U) << 16);
}

static inline uint16_t tl_float_to_fp16(float value) {
  uint32_t bits = tl_float_bits(value), magnitude = bits & 0x7fffffff;
  uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // The last bit of a float near 0.5 is worth 2^-24, so the addition does the rounding.
  uint32_t subnormal = tl_float_bits(tl_float_of_bits(magnitude) + 0.5F) - tl_float_bits(0.5F);
  uint32_t finite = magnitude < 113U << 23 ? subnormal : normal;
  uint32_t too_large = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
  return (magnitude < 143U << 23 ? finite : too_large) | (bits >> 16 & 0x8000);
}

#endif
