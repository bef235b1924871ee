// The order of a loop's compute steps.
#ifndef TL_MAPPING_INTERLEAVE_H
#define TL_MAPPING_INTERLEAVE_H

#include "mapping/schedule.h"

// Puts small independent steps between those that would wait for each other, here and in the loops
// inside. Returns whether any has moved, which may take more buffers.
bool tl_interleave_steps(tl_loop *loop);
// Whether a step's result drains under the next compute step of its loop, which does not need it.
bool tl_drains_under_next(const tl_step *step);

#endif
