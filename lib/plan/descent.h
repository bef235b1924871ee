// Improving a plan by small changes.
#ifndef TL_PLAN_DESCENT_H
#define TL_PLAN_DESCENT_H

#include "plan/trials.h"

// A plan with its cores as placed, before idle ones were dropped, and how it fared.
typedef struct {
  tl_plan plan;
  const tl_trial *trial;
} tl_candidate;

// Each returns whether it replaced `best`.
bool tl_consider(tl_trials *trials, const tl_plan *plan, tl_candidate *best);
bool tl_improve_blocks(tl_trials *trials, tl_candidate *best);
// Tries the combinations of block sizes, the largest first.
void tl_sweep_blocks(tl_trials *trials, tl_candidate *best);
// Changes one decision at a time until none helps.
void tl_refine_plan(tl_trials *trials, tl_candidate *best);

#endif
