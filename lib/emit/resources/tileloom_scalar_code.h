// What scalar code calls, on either kind of chip.
//   tl_work(integers, floats)   tells a simulator how many operations follow; nothing on a chip
//   tl_stop(message)            a simulator reports it; a chip only ends the thread
#ifndef TILELOOM_SCALAR_CODE_H
#define TILELOOM_SCALAR_CODE_H

#include "tileloom_scalar.h"

#ifndef TL_SIM_ENTRY
#define tl_work(integers, floats)
#ifdef TILELOOM_TPU_H
#define tl_stop(message) (void)0
#else
#define tl_stop(message) noc_async_write_barrier()
// Metalium's -ffast-math would reorder sums, and assume that there is no NaN.
#pragma GCC optimize("no-fast-math", "no-math-errno")
// The C library's own would take half of a mover's 2 KiB for data.
extern "C" __attribute__((used)) int *__errno(void) {
  static int ignored;
  return &ignored;
}
#endif
#endif

// A function of the C library, on floats. tcc, which a simulator may use, has few builtins.
#ifdef __TINYC__
#include <math.h>
#define TL_LIBM(name) name##f
static inline int __builtin_popcountll(uint64_t x) {
  return x ? 1 + __builtin_popcountll(x & (x - 1)) : 0;
}
#define __builtin_ctzll(x) __builtin_popcountll(~(uint64_t)(x) & ((uint64_t)(x) - 1))
#define __builtin_ffsll(x) ((x) ? __builtin_ctzll(x) + 1 : 0)
static inline int __builtin_clzll(uint64_t x) {
  return x ? __builtin_clzll(x >> 1) - 1 : 64;
}
#else
#define TL_LIBM(name) __builtin_##name##f
#endif

// A mover has little room for code.
#define TL_ONCE static __attribute__((noinline, unused))

//===--- Arrays ---===//

#ifdef TILELOOM_TPU_H
typedef tl_ref tl_memory;
#define tl_local_int(memory, array, index) ((int32_t)tl_get_integer(memory, (array) + (index)))
#define tl_set_local_int(memory, array, index, value)                                              \
  tl_set_integer(memory, (array) + (index), value)
#else
typedef uint32_t tl_memory;
#define tl_local_int(memory, array, index)                                                         \
  ((int32_t)tl_l1_load((memory) + 4 * ((array) + (index)), 4))
#define tl_set_local_int(memory, array, index, value)                                              \
  tl_l1_store((memory) + 4 * ((array) + (index)), value, 4)
#endif

#define tl_local_float(memory, array, index) tl_fp32_of_bits(tl_local_int(memory, array, index))
#define tl_set_local_float(memory, array, index, value)                                            \
  tl_set_local_int(memory, array, index, (int32_t)tl_fp32_bits(value))

static inline int64_t tl_local_long(tl_memory memory, int32_t array, int32_t index) {
  uint64_t high = (uint32_t)tl_local_int(memory, array, 2 * index + 1);
  return (int64_t)(high << 32 | (uint32_t)tl_local_int(memory, array, 2 * index));
}

static inline void tl_set_local_long(tl_memory memory, int32_t array, int32_t index,
                                     int64_t value) {
  tl_set_local_int(memory, array, 2 * index, (int32_t)value);
  tl_set_local_int(memory, array, 2 * index + 1, (int32_t)(value >> 32));
}

//===--- Floats of `e` bits of exponent and `m` of mantissa. With e = 4 there is no infinity
//---===//

static inline uint32_t tl_magnitude(float x) {
  return tl_fp32_bits(x) & 0x7fffffff;
}

TL_ONCE int32_t tl_encode(float x, int32_t e, int32_t m, bool toward_zero) {
  uint32_t sign = tl_fp32_bits(x) >> 31 << (e + m), infinity = ((1u << e) - 1) << m;
  uint32_t largest = e == 4 ? 0x7e : infinity - 1, magnitude = tl_magnitude(x);
  if (magnitude >= 0x7f800000)
    return sign | (e == 4 ? largest + tl_is_nan(x) : infinity | tl_is_nan(x) << (m - 1));
  int32_t exponent = tl_max32(magnitude >> 23, 1) - 127 + (1 << (e - 1)) - 1;
  uint32_t mantissa = (magnitude & 0x7fffff) | (magnitude >> 23 ? 0x800000 : 0);
  int32_t dropped = tl_min32(23 - m + tl_max32(1 - exponent, 0), 30);
  if (!toward_zero)
    mantissa += (1u << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
  // The mantissa's leading one adds to the exponent.
  uint32_t bits = (tl_max32(exponent - 1, 0) << m) + (mantissa >> dropped);
  return sign | (bits <= largest ? bits : toward_zero || e == 4 ? largest : infinity);
}

TL_ONCE float tl_scalar_decode(int32_t bits, int32_t e, int32_t m) {
  uint32_t sign = (uint32_t)(bits >> (e + m)) << 31, mantissa = (bits & ((1 << m) - 1)) << (23 - m);
  int32_t exponent = bits >> m & ((1 << e) - 1);
  if (e == 4 ? (bits & 0x7f) == 0x7f : exponent == (1 << e) - 1)
    return tl_fp32_of_bits(sign | 0x7f800000 | mantissa);
  if (!exponent && (e == 8 || !mantissa))
    return tl_fp32_of_bits(sign | mantissa);
  if (!exponent)
    for (exponent = 1; !(mantissa >> 23); exponent--)
      mantissa <<= 1;
  return tl_fp32_of_bits(sign | (exponent + 128 - (1 << (e - 1))) << 23 | (mantissa & 0x7fffff));
}

#define tl_scalar_encode(x, e, m) tl_encode(x, e, m, false)
#define tl_scalar_narrow(x, e, m) tl_scalar_decode(tl_encode(x, e, m, false), e, m)
#define tl_scalar_narrow_toward_zero(x, e, m) tl_scalar_decode(tl_encode(x, e, m, true), e, m)

// A byte's low or high e2m1.
static inline float tl_scalar_decode_fp4(int32_t byte, int32_t half) {
  uint32_t bits = byte >> 4 * half & 15, magnitude = bits & 7;
  return tl_fp32_of_bits(bits >> 3 << 31 |
                         (magnitude > 1 ? (252 + magnitude) << 22 : magnitude * 0x3f000000));
}

static inline float tl_scalar_decode_scale(int32_t e8m0) {
  uint32_t bits = e8m0 & 255;
  return tl_fp32_of_bits(bits << 23 | (bits == 0 || bits == 255 ? 0x400000 : 0));
}

//===--- Integers of `bits` bits. Conversions saturate, and a NaN gives zero ---===//

TL_ONCE uint64_t tl_whole_magnitude(float x, uint64_t most) {
  int32_t exponent = (int32_t)(tl_magnitude(x) >> 23) - 127;
  uint64_t top = (uint64_t)(tl_fp32_bits(x) | 0x800000) << 40;
  if (exponent < 0 || tl_is_nan(x))
    return 0;
  return exponent > 63 || top >> (63 - exponent) > most ? most : top >> (63 - exponent);
}

static inline int64_t tl_scalar_to_signed(float x, int32_t bits) {
  uint64_t limit = (uint64_t)1 << (bits - 1);
  return tl_fp32_bits(x) >> 31 ? -tl_whole_magnitude(x, limit) : tl_whole_magnitude(x, limit - 1);
}

static inline int64_t tl_scalar_to_unsigned(float x, int32_t bits) {
  return tl_fp32_bits(x) >> 31 ? 0 : tl_whole_magnitude(x, UINT64_MAX >> (64 - bits));
}

#define tl_scalar_count_ones(x, bits) __builtin_popcountll(x)
#define tl_scalar_first_one(x, bits) __builtin_ffsll(x)

static inline int64_t tl_scalar_leading_zeros(uint64_t x, int32_t bits) {
  return x ? __builtin_clzll(x) - (64 - bits) : bits;
}

static inline int64_t tl_scalar_trailing_zeros(uint64_t x, int32_t bits) {
  return x ? __builtin_ctzll(x) : bits;
}

TL_ONCE int64_t tl_scalar_reverse_bits(uint64_t x, int32_t bits) {
  uint64_t reversed = 0;
  for (; bits--; x >>= 1)
    reversed = reversed << 1 | (x & 1);
  return reversed;
}

TL_ONCE int64_t tl_scalar_high_product_u(uint64_t a, uint64_t b) {
  uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
  uint64_t middle = a1 * b0 + (a0 * b0 >> 32);
  return a1 * b1 + (middle >> 32) + ((a0 * b1 + (uint32_t)middle) >> 32);
}

static inline int64_t tl_scalar_high_product(int64_t a, int64_t b) {
  return (uint64_t)tl_scalar_high_product_u(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0);
}

TL_ONCE int64_t tl_scalar_integer_power(int64_t base, int64_t exponent) {
  uint64_t power = exponent >= 0 || base == 1 || base == -1, square = base;
  for (uint64_t rest = exponent; rest; rest >>= 1, square *= square)
    power *= rest & 1 ? square : 1;
  return power;
}

//===--- Functions that the C library lacks ---===//

#define TL_PI 3.14159265f
#define TL_ROOT_2 1.41421356f
#define TL_ROOT_PI 1.77245385f

#define tl_scalar_isnan(x) tl_is_nan(x)
#define tl_scalar_isinf(x) (tl_magnitude(x) == 0x7f800000)
#define tl_scalar_isfinite(x) (tl_magnitude(x) < 0x7f800000)
#define tl_scalar_isnormal(x) (tl_magnitude(x) - 0x800000 < 0x7f000000)
#define tl_scalar_signbit(x) (tl_fp32_bits(x) >> 31)
#define tl_scalar_saturate(x) tl_min_number(tl_max_number(x, 0), 1)
#define tl_scalar_recip(x) (1 / (x))
#define tl_scalar_rsqrt(x) (1 / TL_LIBM(sqrt)(x))
#define tl_scalar_rcbrt(x) (1 / TL_LIBM(cbrt)(x))
#define tl_scalar_rhypot(x, y) (1 / TL_LIBM(hypot)(x, y))
#define tl_scalar_norm3d(x, y, z) TL_LIBM(hypot)(TL_LIBM(hypot)(x, y), z)
#define tl_scalar_exp10(x) TL_LIBM(pow)(10, x)
#define tl_scalar_ldexp(x, n) TL_LIBM(scalbn)(x, (int)tl_scalar_to_signed(n, 16))
#define tl_scalar_fma(x, y, z) ((float)((double)(x) * (double)(y) + (double)(z)))
#define tl_scalar_sinpi(x) tl_scalar_sin(TL_PI *TL_LIBM(remainder)(x, 2))
#define tl_scalar_cospi(x) tl_scalar_cos(TL_PI *TL_LIBM(remainder)(x, 2))
#define tl_scalar_normcdf(x) (TL_LIBM(erfc)((x) / -TL_ROOT_2) / 2)
#define tl_scalar_normcdfinv(p) (-TL_ROOT_2 * tl_scalar_erfcinv(2 * (p)))

// The sine of x + quarters * pi / 2. The C library's has a table that takes the other half.
TL_ONCE float tl_shifted_sine(float x, uint32_t quarters) {
  static const uint32_t two_over_pi[] = {0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                         0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
  uint32_t magnitude = tl_magnitude(x);
  if (magnitude >= 0x7f800000)
    return TL_NAN;
  if (magnitude >= 0x3f400000) {
    // Quarter turns modulo 4, with 62 bits of fraction, from the 96 bits of 2 / pi that matter.
    uint32_t first = (magnitude >> 23) - 120, window[3];
    for (uint32_t i = 0, at = first / 32; i < 3; i++, at++)
      window[i] = ((uint64_t)two_over_pi[at] << 32 | two_over_pi[at + 1]) >> (32 - first % 32);
    uint64_t mantissa = (magnitude & 0x7fffff) | 0x800000;
    uint64_t turns =
        (mantissa * window[0] << 32) + mantissa * window[1] + (mantissa * window[2] >> 32);
    turns = tl_fp32_bits(x) >> 31 ? -turns : turns;
    quarters += (turns + ((uint64_t)1 << 61)) >> 62;
    x = (float)(int64_t)(turns << 2) * (TL_PI * 0x1p-65f);
  }
  // Taylor's series, of the cosine for an odd quarter.
  float sum = 1;
  for (int32_t n = 11 - quarters % 2; n > 1; n -= 2)
    sum = 1 - sum * x * x / (float)(n * (n - 1));
  sum = quarters % 2 ? sum : x * sum;
  return quarters & 2 ? -sum : sum;
}

#define tl_scalar_sin(x) tl_shifted_sine(x, 0)
#define tl_scalar_cos(x) tl_shifted_sine(x, 1)
#define tl_scalar_tan(x) (tl_scalar_sin(x) / tl_scalar_cos(x))

// Beyond 8 the product loses its precision, and the asymptotic series has enough.
TL_ONCE float tl_scalar_erfcx(float x) {
  float u = 0.5f / (x * x);
  return tl_relates(x, 8, TL_GREATER) ? (1 - u * (1 - 3 * u * (1 - 5 * u))) / (x * TL_ROOT_PI)
                                      : TL_LIBM(exp)(x * x) * TL_LIBM(erfc)(x);
}

// Newton's method on log erfc, which is concave, from a start that is never too low.
TL_ONCE float tl_scalar_erfcinv(float y) {
  bool is_mirrored = tl_relates(y, 1, TL_GREATER);
  float tail = is_mirrored ? 2 - y : y, x = TL_INFINITY;
  if (tl_relates(tail, 0, TL_LESS | TL_UNORDERED))
    return TL_NAN;
  if (tl_magnitude(tail)) {
    float wanted = TL_LIBM(log)(tail);
    x = TL_LIBM(sqrt)(-wanted);
    for (int step = 0; step < 5; step++) {
      float scaled = tl_scalar_erfcx(x);
      x += (TL_LIBM(log)(scaled) - x * x - wanted) * scaled * (TL_ROOT_PI / 2);
    }
  }
  return is_mirrored ? -x : x;
}

// Near zero, 1 - y would round the argument away.
TL_ONCE float tl_scalar_erfinv(float y) {
  float x = y * (TL_ROOT_PI / 2);
  if (tl_relates(TL_LIBM(fabs)(y), 0.5f, TL_GREATER | TL_UNORDERED))
    return TL_LIBM(copysign)(tl_scalar_erfcinv(1 - TL_LIBM(fabs)(y)), y);
  for (int step = 0; step < 3; step++)
    x -= (TL_LIBM(erf)(x) - y) * TL_LIBM(exp)(x * x) * (TL_ROOT_PI / 2);
  return x;
}

#endif
