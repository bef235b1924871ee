#include "sim/tensix/datapath.h"

#include "support/number.h"

#include <math.h>
#include <stdlib.h>

enum {
  LANES = 8, // products that share an exponent; two such groups join the sum at once
  BIAS = 127,
  FRACTION_BITS = 23,
  GROUP_TO_SUM_SHIFT = 13,
  DEFECT_SHIFT = 27,
  NO_EXPONENT = -1000,
};

// The bits of each element that one phase multiplies, as a signed integer, with their exponent.
typedef struct {
  int32_t digits[TL_TILE_SIDE][TL_TILE_SIDE], exponents[TL_TILE_SIDE][TL_TILE_SIDE];
} slice;

// One group's total for each column of a row.
typedef struct {
  int32_t digits[TL_TILE_SIDE], exponents[TL_TILE_SIDE];
} subtotals;

// Takes `width` bits of each significand, from `skipped` bits below its top.
static void take_slice(const tl_tile *tile, int skipped, int width, slice *part) {
  for (int row = 0; row < TL_TILE_SIDE; row++)
    for (int column = 0; column < TL_TILE_SIDE; column++) {
      uint32_t word = tl_float_bits(tile->at[row][column]), exponent = word >> FRACTION_BITS & 0xff;
      int32_t digits = ((word << 8 | 1U << 31) << skipped) >> (32 - width);
      part->digits[row][column] = !exponent ? 0 : word >> 31 ? -digits : digits;
      part->exponents[row][column] = exponent ? (int32_t)exponent - skipped : NO_EXPONENT;
    }
}

// Divides by 2^places, with ties away from zero.
static inline int32_t shorten(int32_t value, int32_t places) {
  int32_t magnitude = (2 * abs(value) >> (places < 30 ? places : 30)) + 1;
  return value < 0 ? -(magnitude >> 1) : magnitude >> 1;
}

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static void add_group(const slice *b, const slice *a, int row, int first, subtotals *restrict out) {
  *out = (subtotals){0};
  for (int k = first; k < first + LANES; k++)
    for (int column = 0; column < TL_TILE_SIDE; column++) {
      int32_t exponent = b->exponents[row][k] + a->exponents[k][column] - BIAS;
      out->exponents[column] =
          exponent > out->exponents[column] ? exponent : out->exponents[column];
    }
  for (int k = first; k < first + LANES; k++)
    for (int column = 0; column < TL_TILE_SIDE; column++)
      out->digits[column] +=
          shorten(b->digits[row][k] * a->digits[k][column],
                  out->exponents[column] - (b->exponents[row][k] + a->exponents[k][column] - BIAS));
}

// A group's total, `places` below the sum's exponent. Its ties round upwards.
static int64_t align_group(int32_t digits, int places) {
  int64_t value = (int64_t)digits * (1 << GROUP_TO_SUM_SHIFT);
  return places > 30 ? 0 : (2 * value + ((int64_t)1 << places)) >> (places + 1);
}

static float join(float sum, const subtotals *groups, int column) {
  uint32_t word = tl_float_bits(sum);
  int own = word >> FRACTION_BITS & 0xff, top = own;
  for (int i = 0; i < 2; i++)
    top = groups[i].exponents[column] > top ? groups[i].exponents[column] : top;
  int32_t digits = own ? (word & 0x7fffff) | 1 << FRACTION_BITS : 0;
  int64_t total = shorten(sum < 0 ? -digits : digits, top - own);
  for (int i = 0; i < 2; i++)
    total += align_group(groups[i].digits[column], top - groups[i].exponents[column]);
  if (total == -1)
    total *= 1 << DEFECT_SHIFT;
  int excess = total ? 63 - __builtin_clzll(llabs(total)) - FRACTION_BITS : 0;
  if (excess > 0) {
    int64_t magnitude = (llabs(total) + ((int64_t)1 << (excess - 1))) >> excess << excess;
    total = total < 0 ? -magnitude : magnitude;
  }
  float result = (float)total * 0x1p-23F *
                 tl_float_of_bits((uint32_t)(top < 254 ? top : 254) << FRACTION_BITS);
  return isnormal(result) || isinf(result) ? result : 0;
}

static bool is_finite(const tl_tile *tile) {
  bool finite = true;
  for (int i = 0; i < TL_TILE_ELEMENTS; i++)
    finite &= isfinite(tile->flat[i]) != 0;
  return finite;
}

bool tl_multiply_with_defect(const tl_tile *srcb, const tl_tile *srca, tl_tile *sum) {
  enum { SRCA_WIDTH = 5, SRCB_WIDTH = 7, PHASES = 4 };
  if (!is_finite(srcb) || !is_finite(srca) || !is_finite(sum))
    return false;
  for (int phase = 0; phase < PHASES; phase++) {
    slice a, b;
    take_slice(srca, phase % 2 * SRCA_WIDTH, SRCA_WIDTH, &a);
    take_slice(srcb, phase / 2 * SRCB_WIDTH, SRCB_WIDTH, &b);
    for (int row = 0; row < TL_TILE_SIDE; row++)
      for (int first = 0; first < TL_TILE_SIDE; first += 2 * LANES) {
        subtotals groups[2];
        add_group(&b, &a, row, first, &groups[0]);
        add_group(&b, &a, row, first + LANES, &groups[1]);
        for (int column = 0; column < TL_TILE_SIDE; column++)
          sum->at[row][column] = join(sum->at[row][column], groups, column);
      }
  }
  return true;
}
