// Arithmetic on whole tiles, rounded as the chip rounds. The same source is compiled for several
// instruction sets, which give the same bits.
#ifndef TL_SIM_TENSIX_TILES_H
#define TL_SIM_TENSIX_TILES_H

#include "runtime/resources/tileloom_layout.h"
#include "support/dtype.h"

// Row-major. A NaN in here has no low mantissa bits, so that rounding cannot carry out of it.
typedef union {
  _Alignas(64) float at[TL_TILE_SIDE][TL_TILE_SIDE];
  float flat[TL_TILE_ELEMENTS];
} tl_tile;

typedef struct {
  const char *name;
  // From four faces, keeping the leading bits of each mantissa and flushing subnormals.
  void (*unpack)(const uint8_t *bytes, tl_dtype format, int mantissa_bits, tl_tile *tile);
  void (*pack)(const tl_tile *tile, tl_dtype format, bool accumulate, uint8_t *bytes);
  // Leaves the leading bits in `high`, and moves the rest to `low`.
  void (*split)(tl_tile *high, int mantissa_bits, tl_tile *low);
  // sum += a x b, in fp32 or else in bf16.
  void (*multiply)(const tl_tile *a, const tl_tile *b, bool wide, tl_tile *sum);
} tl_tile_arithmetic;

enum { TL_TILE_ARITHMETIC_LIMIT = 3 };

// Lists those that this processor can run, the portable one first, and returns how many.
int tl_list_tile_arithmetic(const tl_tile_arithmetic *list[TL_TILE_ARITHMETIC_LIMIT]);
const tl_tile_arithmetic *tl_fastest_tile_arithmetic(void);

bool tl_tile_format_is_known(tl_dtype format);
// To nearest, with ties away from zero.
void tl_round_tile(tl_tile *tile, int mantissa_bits);

// Where a group, which is one row of a face, starts in its tile.
static inline int tl_group_row(int group) {
  return group / TL_TILE_SIDE * TL_FACE_SIDE + group % TL_FACE_SIDE;
}
static inline int tl_group_column(int group) {
  return group / TL_FACE_SIDE % 2 * TL_FACE_SIDE;
}

#endif
