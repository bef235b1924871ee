#include "plan/space.h"

#include "support/integer.h"

#include <stdlib.h>
#include <string.h>

// Of the parallel axes, only this many of the longest are spread.
enum { SPREAD_AXES = 4, MOST_PLACEMENTS = 20000, LARGEST_PARTIAL_BLOCK_TILES = 64 };

typedef struct {
  tl_arena *arena;
  const tl_machine *machine;
  int axis_count, axes[SPREAD_AXES];
  int64_t units[SPREAD_AXES]; // the tiles, or else the elements, of each
  tl_placement current;
  tl_placements found;
} enumeration;

static void record(enumeration *e, const int64_t *cores) {
  e->current.share_of_work = 1;
  for (int i = 0; i < e->axis_count; i++)
    e->current.share_of_work *= (double)tl_ceil_divide(e->units[i], cores[i]) / e->units[i];
  if (e->found.count < MOST_PLACEMENTS)
    TL_APPEND(e->arena, e->found, e->current);
}

static void place_from(enumeration *e, int d, int64_t *cores);

// Gives the dimension's next `count` places to an axis, and `room` are then left.
static void spread(enumeration *e, int d, int slot, int i, int count, int room, int64_t *cores) {
  int64_t before = cores[i];
  count = tl_min(count, tl_ceil_divide(e->units[i], before));
  if (count < 2)
    return;
  e->current.spreads[d][slot] = (tl_spread){e->axes[i], count};
  e->current.spread_count++;
  cores[i] *= count;
  if (room == 1)
    place_from(e, d + 1, cores);
  for (int other = 0; room > 1 && other < e->axis_count; other++)
    if (other != i)
      spread(e, d, slot + 1, other, room, 1, cores);
  cores[i] = before;
  e->current.spread_count--;
  e->current.spreads[d][slot] = (tl_spread){0};
}

// A dimension carries one axis, two, or none.
static void place_from(enumeration *e, int d, int64_t *cores) {
  if (d == e->machine->dimension_count) {
    record(e, cores);
    return;
  }
  int size = e->machine->dimensions[d].size;
  for (int i = 0; i < e->axis_count; i++)
    for (int count = size; count > 1; count--)
      if (count == size / (size / count))
        spread(e, d, 0, i, count, size / count, cores);
  place_from(e, d + 1, cores);
}

static int most_even_first(const void *left, const void *right) {
  const tl_placement *a = left, *b = right;
  if (a->share_of_work != b->share_of_work)
    return a->share_of_work < b->share_of_work ? -1 : 1;
  if (a->spread_count != b->spread_count)
    return a->spread_count - b->spread_count;
  return memcmp(b->spreads, a->spreads, sizeof a->spreads);
}

tl_placements tl_list_placements(tl_arena *arena, const tl_problem *problem, tl_axes tiled) {
  const tl_analysis *analysis = problem->analysis;
  enumeration e = {arena, problem->machine};
  int64_t cores[SPREAD_AXES];
  for (tl_axes left = analysis->parallel; left && e.axis_count < SPREAD_AXES; e.axis_count++) {
    int i = e.axis_count;
    TL_EACH_AXIS (axis, left) {
      int64_t units = tl_ceil_divide(analysis->program->axes.items[axis].extent,
                                     tiled & tl_axis_bit(axis) ? analysis->tile_size : 1);
      if (units > e.units[i]) {
        e.units[i] = units;
        e.axes[i] = axis;
      }
    }
    left &= ~tl_axis_bit(e.axes[i]);
    cores[i] = 1;
  }
  place_from(&e, 0, cores);
  qsort(e.found.items, e.found.count, sizeof *e.found.items, most_even_first);
  return e.found;
}

int tl_list_blocks(const tl_problem *problem, int axis, int64_t cores,
                   int32_t blocks[TL_MAX_BLOCK_CHOICES]) {
  int64_t tile = problem->analysis->tile_size;
  int64_t share = tl_ceil_divide(problem->analysis->program->axes.items[axis].extent, tile * cores);
  int count = 0;
  // Between one size and the next, the block that pads least; even sizes make better sub-blocks.
  bool may_split = !(problem->analysis->unsplit & tl_axis_bit(axis));
  for (int64_t from = 1; may_split && from < share && from <= LARGEST_PARTIAL_BLOCK_TILES;) {
    int64_t to = tl_min(from + 1 + from / 4, share), best = from;
    for (int64_t size = from + 1; size < to; size++)
      if (tl_round_up(share, size) + size % 2 < tl_round_up(share, best) + best % 2)
        best = size;
    if (best <= 2 || 8 * tl_round_up(share, best) <= 9 * share)
      blocks[count++] = best * tile;
    from = to;
  }
  if ((share + 1) * tile <= TL_MAX_BLOCK) {
    blocks[count++] = share * tile;
    if (share % 2 && share > 4)
      blocks[count++] = (share + 1) * tile;
  }
  return count;
}

tl_plan tl_smallest_plan(const tl_problem *problem, tl_axes tiled) {
  tl_plan plan = tl_default_plan(problem);
  TL_EACH_AXIS (axis, tiled) {
    int32_t blocks[TL_MAX_BLOCK_CHOICES] = {problem->analysis->tile_size};
    tl_list_blocks(problem, axis, 1, blocks);
    plan.block[axis] = blocks[0];
  }
  return plan;
}
