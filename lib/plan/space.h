// Sizes of blocks, and the waves and cores that they fill.
#ifndef TL_PLAN_SPACE_H
#define TL_PLAN_SPACE_H

#include "mapping/plan.h"

enum { TL_MAX_BLOCK_CHOICES = 24 };

// One core, with the smallest blocks along the `tiled` axes.
tl_plan tl_smallest_plan(const tl_problem *problem, tl_axes tiled);
// Promising blocks for a tile axis that is spread over `cores`, smallest first; returns how many.
int tl_list_blocks(const tl_problem *problem, int axis, int64_t cores,
                   int32_t blocks[TL_MAX_BLOCK_CHOICES]);
// A core's whole share, and a tile more, which may make better sub-blocks.
int64_t tl_largest_block(const tl_problem *problem, int axis, int64_t cores);
int64_t tl_wave_count(const tl_problem *problem, const tl_plan *plan, int axis);
// Whether the blocks do not divide a core's even share, so that waves of them would be padded.
bool tl_pads_waves(const tl_problem *problem, const tl_plan *plan, int axis);
// Closes up the spreads over one core.
void tl_drop_lone_spreads(tl_plan *plan);

#endif
