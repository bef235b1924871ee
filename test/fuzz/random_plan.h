// Random legal plans, over every decision.
#ifndef TL_TEST_RANDOM_PLAN_H
#define TL_TEST_RANDOM_PLAN_H

#include "mapping/plan.h"

// Replaces a legal plan by another. A draw that breaks a limit of the machine is left out.
void redraw_plan(const tl_problem *problem, uint64_t *random, tl_plan *plan);

#endif
