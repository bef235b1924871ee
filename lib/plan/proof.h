// Branch and bound over the whole plan space.
#ifndef TL_PLAN_PROOF_H
#define TL_PLAN_PROOF_H

#include "plan/trials.h"

typedef struct {
  bool is_complete;    // the best trial is the best plan of the space, under the model
  double floor_cycles; // the model puts no plan of the space below this
} tl_proof;

// Looks for a plan that beats the best so far: until the deadline or, with none, for a few trials.
tl_proof tl_prove_best(tl_trials *trials);
// The same walk with no pruning by floors, and no limit but the deadline.
tl_proof tl_try_every_plan(tl_trials *trials);

#endif
