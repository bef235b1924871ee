// The plans that a search has tried. Each is expanded and costed once.
#ifndef TL_PLAN_TRIALS_H
#define TL_PLAN_TRIALS_H

#include "cost/model.h"
#include "mapping/spelling.h"

typedef struct {
  tl_plan plan;
  tl_estimate estimate; // infinitely long if the plan breaks a limit
  int64_t local_bytes;
  int core_count;
  int number; // in order of trial
} tl_trial;

typedef struct {
  tl_arena *arena, *scratch;
  const tl_problem *problem;
  tl_model *model;
  tl_pins pins;
  TL_LIST(const tl_tiling *) tilings;
  TL_LIST(const tl_trial *) all;
  const tl_trial **table;
  int table_size;
  const tl_trial *best;
} tl_trials;

tl_trials *tl_trials_create(const tl_problem *problem, const tl_pins *pins);
void tl_trials_destroy(tl_trials *trials);
// Tries a plan, after applying the pins and dropping cores and decisions that do nothing.
const tl_trial *tl_try_plan(tl_trials *trials, const tl_plan *asked);
// A total order: the faster, then the one with less traffic, less memory, or tried first.
bool tl_is_better(const tl_trial *a, const tl_trial *b);
void tl_sort_trials(const tl_trial **trials, int count);
bool tl_trial_fits(const tl_trial *trial);

#endif
