// The ways to lay axes along the dimensions of the machine.
#ifndef TL_PLAN_PLACEMENTS_H
#define TL_PLAN_PLACEMENTS_H

#include "plan/trials.h"

typedef struct {
  tl_axes tiled;
  tl_spread spreads[TL_MAX_DIMENSIONS][TL_MAX_SPREADS];
  double rough_cycles; // a guess at its best plan's time
} tl_placement;

typedef struct {
  TL_LIST(tl_placement) list; // the most promising first
  bool is_cut_short;          // there were too many
} tl_placements;

// Those that fill each dimension that they use, as far as their axes reach; or else all.
tl_placements tl_list_placements(tl_arena *arena, const tl_search_terms *terms, tl_axes tiled,
                                 bool only_filling);
// The smallest blocks, on the placement's cores.
tl_plan tl_placed_plan(const tl_problem *problem, const tl_placement *placement);

#endif
