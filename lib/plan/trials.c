#include "plan/trials.h"

#include "mapping/limits.h"
#include "support/integer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

tl_trials *tl_trials_create(const tl_problem *problem, const tl_pins *pins) {
  tl_arena *arena = tl_arena_create();
  tl_trials *trials = TL_NEW(arena, tl_trials);
  *trials = (tl_trials){arena, tl_arena_create(), problem, tl_model_create(arena, problem), *pins};
  return trials;
}

void tl_trials_destroy(tl_trials *trials) {
  tl_arena_destroy(trials->scratch);
  tl_arena_destroy(trials->arena);
}

bool tl_trial_fits(const tl_trial *trial) {
  return isfinite(trial->estimate.cycles);
}

bool tl_is_better(const tl_trial *a, const tl_trial *b) {
  if (a->estimate.cycles != b->estimate.cycles)
    return a->estimate.cycles < b->estimate.cycles;
  if (a->estimate.offchip_bytes != b->estimate.offchip_bytes)
    return a->estimate.offchip_bytes < b->estimate.offchip_bytes;
  return a->local_bytes != b->local_bytes ? a->local_bytes < b->local_bytes : a->number < b->number;
}

static int best_first(const void *left, const void *right) {
  const tl_trial *a = *(const tl_trial *const *)left, *b = *(const tl_trial *const *)right;
  return a == b ? 0 : tl_is_better(a, b) ? -1 : 1;
}

void tl_sort_trials(const tl_trial **trials, int count) {
  if (count)
    qsort((void *)trials, count, sizeof *trials, best_first);
}

// Keeps the waves of each axis, on as few cores as that takes.
static void drop_idle_cores(const tl_program *program, tl_plan *plan) {
  for (int d = TL_MAX_DIMENSIONS - 1; d >= 0; d--) {
    tl_spread *spreads = plan->spreads[d];
    for (int i = TL_MAX_SPREADS - 1; i >= 0; i--) {
      if (!spreads[i].cores)
        continue;
      int axis = spreads[i].axis;
      int64_t blocks = tl_ceil_divide(program->axes.items[axis].extent, plan->block[axis]);
      int64_t cores = tl_plan_axis_cores(plan, axis);
      spreads[i].cores =
          tl_ceil_divide(blocks, tl_ceil_divide(blocks, cores) * (cores / spreads[i].cores));
      if (spreads[i].cores == 1) {
        memmove(&spreads[i], &spreads[i + 1], (TL_MAX_SPREADS - 1 - i) * sizeof *spreads);
        spreads[TL_MAX_SPREADS - 1] = (tl_spread){0};
      }
    }
  }
}

static void drop_idle_shares(const tl_problem *problem, tl_plan *plan) {
  for (int i = 0; i < problem->analysis->accesses.count; i++)
    for (int d = 0; plan->routes[i].share >> d; d++)
      if (tl_plan_sharers(plan, d, problem->analysis->accesses.items[i].axes) == 1)
        plan->routes[i].share &= ~(1 << d);
}

static const tl_trial **slot_of(const tl_trials *trials, const tl_plan *plan) {
  uint64_t hash = 0;
  for (size_t at = 0; at + sizeof hash <= sizeof *plan; at += sizeof hash) {
    uint64_t word;
    memcpy(&word, (const char *)plan + at, sizeof word);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15 + (hash >> 31);
  }
  for (hash >>= 32;; hash++) {
    const tl_trial **slot = &trials->table[hash & (trials->table_size - 1)];
    if (!*slot || !memcmp(&(*slot)->plan, plan, sizeof *plan))
      return slot;
  }
}

static void make_room(tl_trials *trials) {
  if (2 * trials->all.count < trials->table_size)
    return;
  trials->table_size = trials->table_size ? 4 * trials->table_size : 1024;
  trials->table = TL_NEW_ARRAY(trials->arena, const tl_trial *, trials->table_size);
  TL_EACH (trial, trials->all)
    *slot_of(trials, &(*trial)->plan) = *trial;
}

static const tl_tiling *tiling_of(tl_trials *trials, const tl_plan *plan) {
  const tl_analysis *analysis = trials->problem->analysis;
  tl_axes axes = tl_plan_tile_axes(trials->problem, plan);
  TL_EACH (tiling, trials->tilings)
    if ((*tiling)->axes == axes)
      return *tiling;
  if (!tl_can_tile(analysis, axes))
    return NULL;
  return *TL_APPEND(trials->arena, trials->tilings, tl_make_tiling(trials->arena, analysis, axes));
}

static void evaluate(tl_trials *trials, tl_trial *trial) {
  const tl_tiling *tiling = tiling_of(trials, &trial->plan);
  trial->estimate.cycles = INFINITY;
  trial->local_bytes = INT64_MAX;
  if (!tiling)
    return;
  const tl_schedule *schedule =
      tl_expand_plan(trials->scratch, trials->problem, tiling, &trial->plan);
  trial->local_bytes = schedule->local_bytes;
  trial->core_count = schedule->core_count;
  if (tl_check_schedule(NULL, schedule))
    trial->estimate = tl_estimate_schedule(trials->model, schedule);
  tl_arena_reset(trials->scratch);
}

const tl_trial *tl_try_plan(tl_trials *trials, const tl_plan *asked) {
  tl_plan plan = *asked;
  tl_apply_pins(&trials->pins, &plan);
  if (!trials->pins.mask.spreads[0][0].cores)
    drop_idle_cores(trials->problem->analysis->program, &plan);
  drop_idle_shares(trials->problem, &plan);
  make_room(trials);
  const tl_trial **slot = slot_of(trials, &plan);
  if (*slot)
    return *slot;
  tl_trial *trial = TL_NEW(trials->arena, tl_trial);
  trial->plan = plan;
  trial->number = trials->all.count;
  evaluate(trials, trial);
  TL_APPEND(trials->arena, trials->all, trial);
  if (!trials->best || tl_is_better(trial, trials->best))
    trials->best = trial;
  return *slot = trial;
}
