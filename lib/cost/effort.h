// What one core's mover does for a block, on average over ragged edges.
#ifndef TL_COST_EFFORT_H
#define TL_COST_EFFORT_H

#include "cost/model.h"

typedef struct {
  double transfers, bytes, scalar_cycles, helper_cycles;
} tl_effort;

tl_effort tl_effort_of(tl_model *model, const tl_schedule *schedule, const tl_step *step);
// To set the lanes that no element covers.
double tl_fill_cycles(const tl_schedule *schedule, const tl_stream *stream);
// The live part of a block along an axis, in units of `unit` elements.
double tl_live_length(const tl_schedule *schedule, int axis, int64_t unit);

#endif
