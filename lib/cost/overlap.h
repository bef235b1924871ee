// Which overlaps of a mover's transfers are worth having.
#ifndef TL_COST_OVERLAP_H
#define TL_COST_OVERLAP_H

#include "cost/model.h"

// Joins or paces reads, and makes stores late, where that pays. Returns the new estimate.
tl_estimate tl_overlap_movers(tl_model *model, const tl_schedule *schedule);

#endif
