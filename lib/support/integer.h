// Size arithmetic. Sums and products saturate, so an overflow fails every later limit.
#ifndef TL_SUPPORT_INTEGER_H
#define TL_SUPPORT_INTEGER_H

#include <stdint.h>

static inline int64_t tl_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}
static inline int64_t tl_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static inline int64_t tl_add(int64_t a, int64_t b) {
  int64_t sum;
  return !__builtin_add_overflow(a, b, &sum) ? sum : a < 0 ? INT64_MIN : INT64_MAX;
}

static inline int64_t tl_multiply(int64_t a, int64_t b) {
  int64_t product;
  if (__builtin_mul_overflow(a, b, &product))
    return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
  return product;
}

// The divisor is positive.
static inline int64_t tl_floor_divide(int64_t a, int64_t b) {
  return a / b - (a % b < 0);
}
static inline int64_t tl_ceil_divide(int64_t a, int64_t b) {
  return a / b + (a % b > 0);
}
static inline int64_t tl_round_up(int64_t a, int64_t b) {
  return tl_multiply(tl_ceil_divide(a, b), b);
}

static inline int64_t tl_gcd(int64_t a, int64_t b) {
  while (b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a < 0 ? -a : a;
}

#endif
