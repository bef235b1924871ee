// Parts of a search, on threads.
#ifndef TL_PLAN_CREW_H
#define TL_PLAN_CREW_H

#include "plan/trials.h"

// Its outcome must follow from `context` and `index` alone, and not from what else `own` has tried:
// then a search gives the same answer on any number of threads.
typedef void tl_search_task(tl_trials *own, void *context, int index);

// Runs tasks 0 to `count - 1`, and adds all that they tried to `trials`.
void tl_run_tasks(tl_trials *trials, int count, tl_search_task *task, void *context);
int tl_usual_thread_count(void);

#endif
