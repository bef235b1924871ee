// The placements that the search looks into.
#ifndef TL_PLAN_SHORTLIST_H
#define TL_PLAN_SHORTLIST_H

#include "plan/placements.h"

// The `wanted` most promising and, on a slice, a few more if too few of those work on shards.
tl_placements tl_shortlist_placements(tl_trials *trials, tl_axes tiled, int wanted);

#endif
