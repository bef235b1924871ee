// The strategies. Each leaves the plans that it tried in `trials`.
#ifndef TL_PLAN_SEARCH_H
#define TL_PLAN_SEARCH_H

#include "plan/trials.h"

// Finds a good plan in a few thousand trials.
void tl_search(tl_trials *trials);
// Every core reads its own source-sized blocks from off-chip memory.
void tl_search_naive(tl_trials *trials);

#endif
