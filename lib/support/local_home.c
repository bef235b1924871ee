#include "support/local_home.h"

#include "support/integer.h"

const char *const tl_local_cut_names[] = {"height", "width", "block"};
const char *const tl_orientation_names[] = {"row_major", "column_major"};

int64_t tl_home_ways(const tl_local_home *home, int side) {
  if (home->cut == TL_BY_BLOCK)
    return home->cores[side == home->column_major];
  return side == (home->cut == TL_BY_WIDTH) ? home->cores[0] * home->cores[1] : 1;
}

int64_t tl_home_width(const tl_local_home *home, int64_t columns, int tile_size) {
  int64_t even = tl_round_up(tl_ceil_divide(columns, tl_home_ways(home, 1)), tile_size);
  return tl_min(home->shard[1] ? home->shard[1] : even, columns);
}

static int64_t shards_along(const tl_local_shards *shards, int side) {
  return tl_ceil_divide(shards->pages[side], shards->shard[side]);
}

bool tl_shards_are_valid(const tl_local_shards *shards) {
  tl_local_home home = {shards->cut, {shards->cores[0], shards->cores[1]}, shards->column_major};
  bool valid = home.cut > TL_OFF_CHIP && home.cut < TL_CUT_COUNT && !(home.column_major & ~1);
  for (int i = 0; i < 2; i++)
    valid = valid && home.cores[i] >= 1 && home.cores[i] <= TL_MOST_HOLDERS &&
            shards->pages[i] >= 1 && shards->pages[i] <= INT32_MAX && shards->shard[i] >= 1 &&
            shards->shard[i] <= INT32_MAX;
  for (int side = 0; side < 2 && valid; side++)
    valid = home.cut == TL_BY_BLOCK ? shards_along(shards, side) == tl_home_ways(&home, side)
                                    : shards_along(shards, side) <= tl_home_ways(&home, side);
  return valid;
}

void tl_holder_of(const tl_local_shards *shards, int64_t page, int coordinates[2]) {
  int64_t shard = page / shards->pages[1] / shards->shard[0] * shards_along(shards, 1) +
                  page % shards->pages[1] / shards->shard[1];
  int fast = (int)shards->column_major;
  coordinates[fast] = (int)(shard % shards->cores[fast]);
  coordinates[!fast] = (int)(shard / shards->cores[fast]);
}

int64_t tl_held_bytes(const tl_local_shards *shards, int64_t page_bytes) {
  return tl_multiply(tl_multiply(shards->shard[0], shards->shard[1]), page_bytes);
}
