#include "plan/space.h"

#include "analysis/widening.h"
#include "support/integer.h"

enum { LARGEST_PARTIAL_BLOCK_TILES = 64, WIDEST_STEP_TILES = 32 };

// Appends the blocks that take several steps of a loop at once.
static int add_wide_blocks(const tl_analysis *analysis, int axis, int32_t *blocks, int count) {
  int64_t tile = analysis->tile_size;
  for (int64_t block = tile; block <= WIDEST_STEP_TILES * tile && count < TL_MAX_BLOCK_CHOICES;
       block += tile)
    if (tl_steps_in_block(analysis, axis, block) > 1 && (!count || block > blocks[count - 1]))
      blocks[count++] = block;
  return count;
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
    if (best <= 2 || 4 * tl_round_up(share, best) <= 5 * share)
      blocks[count++] = best * tile;
    from = to;
  }
  if ((share + 1) * tile <= TL_MAX_BLOCK) {
    blocks[count++] = share * tile;
    if (share % 2 && share > 4)
      blocks[count++] = (share + 1) * tile;
  }
  return cores == 1 ? add_wide_blocks(problem->analysis, axis, blocks, count) : count;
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

int64_t tl_largest_block(const tl_problem *problem, int axis, int64_t cores) {
  int64_t tile = problem->analysis->tile_size;
  int64_t share = tl_ceil_divide(problem->analysis->program->axes.items[axis].extent, tile * cores);
  int32_t wide[TL_MAX_BLOCK_CHOICES];
  int count = cores == 1 ? add_wide_blocks(problem->analysis, axis, wide, 0) : 0;
  return tl_max(tl_min((share + 1) * tile, TL_MAX_BLOCK), count ? wide[count - 1] : 0);
}

int64_t tl_wave_count(const tl_problem *problem, const tl_plan *plan, int axis) {
  return tl_ceil_divide(problem->analysis->program->axes.items[axis].extent,
                        tl_multiply(plan->block[axis], tl_plan_axis_cores(plan, axis)));
}

bool tl_pads_waves(const tl_problem *problem, const tl_plan *plan, int axis) {
  int64_t tile = problem->analysis->tile_size, cores = tl_plan_axis_cores(plan, axis);
  int64_t share = tl_ceil_divide(problem->analysis->program->axes.items[axis].extent, tile * cores);
  return plan->block[axis] > 1 &&
         tl_steps_in_block(problem->analysis, axis, plan->block[axis]) == 1 &&
         share * tile % plan->block[axis];
}

void tl_drop_lone_spreads(tl_plan *plan) {
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++) {
    int kept = 0;
    for (int i = 0; i < TL_MAX_SPREADS; i++) {
      tl_spread spread = plan->spreads[d][i];
      plan->spreads[d][i] = (tl_spread){0};
      if (spread.cores > 1)
        plan->spreads[d][kept++] = spread;
    }
  }
}
