// The plans that a search has tried. Each is expanded and costed once.
#ifndef TL_PLAN_TRIALS_H
#define TL_PLAN_TRIALS_H

#include "cost/floor.h"
#include "mapping/spelling.h"
#include "plan/space.h"
#include "support/table.h"

// What one search may choose from, and may spend.
typedef struct {
  const tl_problem *problem;
  tl_floors floors;
  tl_pins pins;
  bool is_paper_space; // one parallel axis a dimension; only order, `share` and `keep` besides
  bool is_brief;
  double deadline_ms; // on tl_now_ms's clock; zero for none
  int thread_count;
} tl_search_terms;

typedef struct {
  tl_plan plan;
  tl_estimate estimate; // infinitely long if the plan breaks a limit
  int64_t local_bytes;
  int core_count;
  int complexity; // how much of the plan is not the default
  uint64_t hash;  // of the plan, once it is recorded
} tl_trial;

typedef struct {
  const tl_trial *trial;
  uint64_t hash;
} tl_trial_slot;

typedef struct {
  int count;
  int32_t sizes[TL_MAX_BLOCK_CHOICES];
} tl_block_choices;

// One thread may use it at a time.
typedef struct tl_trials {
  tl_arena *arena, *scratch;
  const tl_problem *problem;
  const tl_search_terms *terms;
  const struct tl_trials *parent; // whose trials need not be repeated; or NULL
  tl_model *model;
  tl_plan usual;
  TL_LIST(const tl_tiling *) tilings;
  TL_LIST(const tl_trial *) all;
  tl_table blocks; // tl_block_choices, by axis and cores
  tl_trial_slot *table;
  int table_size;
  const tl_trial *best;
  TL_LIST(struct tl_trials *) workers;
  int64_t unrecorded_count; // of plans that were costed and forgotten
} tl_trials;

tl_trials *tl_trials_create(const tl_search_terms *terms);
void tl_trials_destroy(tl_trials *trials);

// The usual blocks of an axis, on the plan's cores.
const tl_block_choices *tl_blocks_of(tl_trials *trials, const tl_plan *plan, int axis);
// Applies the pins, and drops cores and decisions that do nothing.
void tl_normalise_plan(const tl_search_terms *terms, tl_plan *plan);
// Costs a plan as it is, and keeps no record.
tl_trial tl_evaluate_plan(tl_trials *trials, const tl_plan *plan);
// Tries a plan, once it is normalised.
const tl_trial *tl_try_plan(tl_trials *trials, const tl_plan *asked);
// Records another's trial, unless its plan is known. It must outlive `trials`.
void tl_adopt_trial(tl_trials *trials, const tl_trial *trial);

// A total order on plans: the faster, then the one with less traffic, less memory, or simpler.
bool tl_is_better(const tl_trial *a, const tl_trial *b);
void tl_sort_trials(const tl_trial **trials, int count);
bool tl_trial_fits(const tl_trial *trial);
// The best plan that fits of each split of the work, best first; returns how many, up to `wanted`.
int tl_best_splits(const tl_trials *trials, int wanted, const tl_trial **found);
bool tl_same_split(const tl_plan *a, const tl_plan *b);

bool tl_is_out_of_time(const tl_search_terms *terms);

#endif
