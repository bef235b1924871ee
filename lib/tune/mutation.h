// Random changes to a plan. The result may break a limit, or be the same plan.
#ifndef TL_TUNE_MUTATION_H
#define TL_TUNE_MUTATION_H

#include "plan/trials.h"
#include "support/random.h"

static inline int tl_draw_below(uint64_t *random, int count) {
  return (int)(tl_next_random(random) % (uint64_t)count);
}

// From 0 up to 1.
static inline double tl_draw_share(uint64_t *random) {
  return (double)(tl_next_random(random) >> 11) * 0x1p-53;
}

void tl_mutate_plan(tl_arena *scratch, const tl_search_terms *terms, uint64_t *random,
                    tl_plan *plan);
// Takes some of the other's decisions.
void tl_cross_plans(const tl_problem *problem, const tl_plan *other, uint64_t *random,
                    tl_plan *plan);
// About how many decisions differ.
double tl_plan_distance(const tl_plan *a, const tl_plan *b);

#endif
