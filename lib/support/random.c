// Box and Muller's method, on the two halves of a word. The C library's logarithm and cosine would
// take longer than simulating a matmul on the result, so these are series that vectorise.
#include "support/random.h"

#include "support/number.h"

#include <math.h>

#pragma STDC FP_CONTRACT OFF

// With x = m 2^e and m within a factor of sqrt 2 of 1, ln m = 2 atanh((m - 1) / (m + 1)).
static inline float logarithm(float x) {
  int32_t exponent = (int32_t)(tl_float_bits(x) - tl_float_bits((float)M_SQRT1_2)) >> 23;
  float m = tl_float_of_bits(tl_float_bits(x) - ((uint32_t)exponent << 23));
  float s = (m - 1) / (m + 1), z = s * s;
  return (float)exponent * (float)M_LN2 +
         s * (2 + z * (2 / 3.F + z * (2 / 5.F + z * (2 / 7.F + z * (2 / 9.F)))));
}

// Of an angle in 2^-32 turns. cos a = sin(pi/2 - |a|), whose argument is within a quarter turn.
static inline float cosine(uint32_t angle) {
  float x = (float)M_PI_2 - fabsf((float)(int32_t)angle) * (float)(2 * M_PI * 0x1p-32), z = x * x;
  float tail = 1 / 120.F - z * (1 / 5040.F - z * (1 / 362880.F - z * (1 / 39916800.F)));
  return x * (1 - z * (1 / 6.F - z * tail));
}

#ifdef __x86_64__
__attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#endif
static void draw(uint64_t *state, float *normals) {
  uint64_t own = *state;
  for (int i = 0; i < TL_NORMAL_BATCH; i++) {
    uint64_t word = tl_next_random(&own);
    float uniform = ((float)(uint32_t)(word >> 32) + 1) * 0x1p-32F;
    normals[i] = __builtin_elementwise_sqrt(-2 * logarithm(uniform)) * cosine((uint32_t)word);
  }
  *state = own;
}

void tl_draw_normals(uint64_t *state, float normals[TL_NORMAL_BATCH]) {
  draw(state, normals);
}
