// Compute on a single-threaded core, whose compiler packs a stretch of straight code into wide
// instructions.
#ifndef TL_COST_STRETCH_H
#define TL_COST_STRETCH_H

#include "mapping/schedule.h"

// The cycles of each unit so far. Start one zeroed.
typedef struct {
  double loads, stores, matrix, vector, lanes;
  const tl_step *last;
} tl_stretch;

// Adds the next compute step of a body, and returns how much longer that makes it. A new stretch
// begins after a loop or a store; loads come before the stretch.
double tl_extend_stretch(const tl_problem *problem, tl_stretch *stretch, const tl_step *step);

#endif
