// Scalar arithmetic that C's operators do not give: integers wrap, nothing traps, and floats are
// compared by their bits, since kernels may be compiled with -ffast-math.
#ifndef TILELOOM_SCALAR_H
#define TILELOOM_SCALAR_H

#include <stdbool.h>
#include <stdint.h>

// Division by zero gives zero, and a shift's amount is taken modulo the width.
// clang-format off
#define TL_INTEGER_FUNCTIONS(N, S, U)                                                              \
  static inline S tl_add##N(U a, U b) { return (S)(a + b); }                                       \
  static inline S tl_sub##N(U a, U b) { return (S)(a - b); }                                       \
  static inline S tl_mul##N(U a, U b) { return (S)(a * b); }                                       \
  static inline S tl_div##N(S a, S b) { return b == -1 ? tl_sub##N(0, a) : b ? a / b : 0; }        \
  static inline S tl_rem##N(S a, S b) { return b && b != -1 ? a % b : 0; }                         \
  static inline S tl_div_u##N(U a, U b) { return (S)(b ? a / b : 0); }                             \
  static inline S tl_rem_u##N(U a, U b) { return (S)(b ? a % b : 0); }                             \
  static inline S tl_floor_div##N(S a, S b) {                                                      \
    return tl_div##N(a, b) - (tl_rem##N(a, b) && (a < 0) != (b < 0));                              \
  }                                                                                                \
  static inline S tl_ceil_div##N(S a, S b) {                                                       \
    return tl_div##N(a, b) + (tl_rem##N(a, b) && (a < 0) == (b < 0));                              \
  }                                                                                                \
  static inline S tl_ceil_div_u##N(U a, U b) { return (S)(a && b ? (a - 1) / b + 1 : 0); }         \
  static inline S tl_min##N(S a, S b) { return a < b ? a : b; }                                    \
  static inline S tl_max##N(S a, S b) { return a > b ? a : b; }                                    \
  static inline S tl_min_u##N(U a, U b) { return (S)(a < b ? a : b); }                             \
  static inline S tl_max_u##N(U a, U b) { return (S)(a > b ? a : b); }                             \
  static inline S tl_shl##N(U a, U b) { return (S)(a << b % N); }                                  \
  static inline S tl_shr##N(S a, U b) { return a >> b % N; }                                       \
  static inline S tl_shr_u##N(U a, U b) { return (S)(a >> b % N); }
TL_INTEGER_FUNCTIONS(32, int32_t, uint32_t)
TL_INTEGER_FUNCTIONS(64, int64_t, uint64_t)
// clang-format on

static inline uint32_t tl_fp32_bits(float value) {
  uint32_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float tl_fp32_of_bits(uint32_t bits) {
  float value;
  __asm__("" : "+r"(bits)); // or -ffast-math might assume the value finite
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

#define TL_INFINITY tl_fp32_of_bits(0x7f800000)
#define TL_MINUS_INFINITY tl_fp32_of_bits(0xff800000)
#define TL_NAN tl_fp32_of_bits(0x7fc00000)

static inline bool tl_is_nan(float value) {
  return (tl_fp32_bits(value) & 0x7fffffff) > 0x7f800000;
}

// An integer that is ordered as the float is.
static inline int32_t tl_rank(float value) {
  int32_t magnitude = (int32_t)(tl_fp32_bits(value) & 0x7fffffff);
  return tl_fp32_bits(value) >> 31 ? -magnitude : magnitude;
}

enum { TL_LESS = 1, TL_EQUAL = 2, TL_GREATER = 4, TL_UNORDERED = 8 };

// Whether `a` stands to `b` in one of the `relations`.
static inline bool tl_relates(float a, float b, int relations) {
  return relations & (tl_is_nan(a) || tl_is_nan(b) ? TL_UNORDERED
                      : tl_rank(a) < tl_rank(b)    ? TL_LESS
                      : tl_rank(a) > tl_rank(b)    ? TL_GREATER
                                                   : TL_EQUAL);
}

// The first two pass a NaN on, and the other two ignore it.
static inline float tl_minimum(float a, float b) {
  return tl_is_nan(a) || tl_relates(a, b, TL_LESS) ? a : b;
}
static inline float tl_maximum(float a, float b) {
  return tl_is_nan(a) || tl_relates(a, b, TL_GREATER) ? a : b;
}
static inline float tl_min_number(float a, float b) {
  return tl_is_nan(b) || tl_relates(a, b, TL_LESS) ? a : b;
}
static inline float tl_max_number(float a, float b) {
  return tl_is_nan(b) || tl_relates(a, b, TL_GREATER) ? a : b;
}

#endif
