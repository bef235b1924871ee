// The values that the search tries for each decision.
#ifndef TL_PLAN_SPACE_H
#define TL_PLAN_SPACE_H

#include "mapping/plan.h"

enum { TL_MAX_BLOCK_CHOICES = 24 };

// Which axes lie along which dimensions of the machine.
typedef struct {
  tl_spread spreads[TL_MAX_DIMENSIONS][TL_MAX_SPREADS];
  double share_of_work; // that the busiest core gets, at the finest blocks
  int spread_count;
} tl_placement;

typedef TL_LIST(tl_placement) tl_placements;

// One core, with the smallest blocks along the `tiled` axes.
tl_plan tl_smallest_plan(const tl_problem *problem, tl_axes tiled);
// The most even first.
tl_placements tl_list_placements(tl_arena *arena, const tl_problem *problem, tl_axes tiled);
// Block sizes for a tile axis that is spread over `cores`, smallest first; returns how many.
int tl_list_blocks(const tl_problem *problem, int axis, int64_t cores,
                   int32_t blocks[TL_MAX_BLOCK_CHOICES]);

#endif
