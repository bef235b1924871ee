#include "plan/trials.h"

#include "mapping/limits.h"
#include "plan/space.h"
#include "support/clock.h"
#include "support/integer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

tl_trials *tl_trials_create(const tl_search_terms *terms) {
  tl_arena *arena = tl_arena_create();
  tl_trials *trials = TL_NEW(arena, tl_trials);
  *trials = (tl_trials){arena,
                        tl_arena_create(),
                        terms->problem,
                        terms,
                        .model = tl_model_create(arena, terms->problem),
                        .blocks = {arena},
                        .usual = tl_default_plan(terms->problem)};
  return trials;
}

void tl_trials_destroy(tl_trials *trials) {
  TL_EACH (worker, trials->workers)
    tl_trials_destroy(*worker);
  tl_arena_destroy(trials->scratch);
  tl_arena_destroy(trials->arena);
}

bool tl_is_out_of_time(const tl_search_terms *terms) {
  return terms->deadline_ms && tl_now_ms() > terms->deadline_ms;
}

bool tl_same_split(const tl_plan *a, const tl_plan *b) {
  return !memcmp(a->block, b->block, sizeof a->block) &&
         !memcmp(a->spreads, b->spreads, sizeof a->spreads);
}

bool tl_trial_fits(const tl_trial *trial) {
  return isfinite(trial->estimate.cycles);
}

bool tl_is_better(const tl_trial *a, const tl_trial *b) {
  if (a->estimate.cycles != b->estimate.cycles)
    return a->estimate.cycles < b->estimate.cycles;
  if (a->estimate.offchip_bytes != b->estimate.offchip_bytes)
    return a->estimate.offchip_bytes < b->estimate.offchip_bytes;
  if (a->local_bytes != b->local_bytes)
    return a->local_bytes < b->local_bytes;
  if (a->complexity != b->complexity)
    return a->complexity < b->complexity;
  return memcmp(&a->plan, &b->plan, sizeof a->plan) > 0;
}

static int best_first(const void *left, const void *right) {
  const tl_trial *a = *(const tl_trial *const *)left, *b = *(const tl_trial *const *)right;
  return a == b ? 0 : tl_is_better(a, b) ? -1 : 1;
}

void tl_sort_trials(const tl_trial **trials, int count) {
  if (count)
    qsort((void *)trials, count, sizeof *trials, best_first);
}

int tl_best_splits(const tl_trials *trials, int wanted, const tl_trial **found) {
  int count = 0;
  TL_EACH (item, trials->all) {
    const tl_trial *trial = *item;
    if (!tl_trial_fits(trial) || (count == wanted && !tl_is_better(trial, found[count - 1])))
      continue;
    int place = 0;
    while (place < count && !tl_same_split(&found[place]->plan, &trial->plan))
      place++;
    if (place < count && !tl_is_better(trial, found[place]))
      continue;
    if (place == count)
      place = count < wanted ? count++ : count - 1;
    for (; place && tl_is_better(trial, found[place - 1]); place--)
      found[place] = found[place - 1];
    found[place] = trial;
  }
  return count;
}

// Keeps the waves of each axis, on as few cores as that takes.
static void drop_idle_cores(const tl_analysis *analysis, tl_plan *plan) {
  for (int d = TL_MAX_DIMENSIONS - 1; d >= 0; d--) {
    tl_spread *spreads = plan->spreads[d];
    for (int i = TL_MAX_SPREADS - 1; i >= 0; i--) {
      if (!spreads[i].cores)
        continue;
      int axis = spreads[i].axis;
      int64_t unit =
          plan->in_runs[axis] ? tl_min(analysis->tile_size, plan->block[axis]) : plan->block[axis];
      int64_t blocks = tl_ceil_divide(analysis->program->axes.items[axis].extent, unit);
      int64_t cores = tl_plan_axis_cores(plan, axis);
      spreads[i].cores =
          tl_ceil_divide(blocks, tl_ceil_divide(blocks, cores) * (cores / spreads[i].cores));
    }
  }
  tl_drop_lone_spreads(plan);
}

static void drop_idle_shares(const tl_problem *problem, tl_plan *plan) {
  for (int i = 0; i < problem->analysis->accesses.count; i++) {
    tl_route_choice *route = &plan->routes[i];
    for (int d = 0; route->share >> d; d++)
      if (tl_plan_sharers(plan, d, problem->analysis->accesses.items[i].axes) == 1)
        route->share &= ~(1 << d);
    if (!route->share)
      route->relay = route->reading = 0;
    if (route->relay == TL_RELAY_STAGED && __builtin_popcount(route->share) == 1)
      route->relay = TL_RELAY_MULTICAST;
  }
}

// In several lanes, since each step waits for the one before.
static uint64_t hash_of(const tl_plan *plan) {
  enum { LANES = 4 };
  uint64_t lanes[LANES] = {0}, words[LANES], hash = 0;
  for (size_t at = 0; at + sizeof words <= sizeof *plan; at += sizeof words) {
    memcpy(words, (const char *)plan + at, sizeof words);
    for (int i = 0; i < LANES; i++)
      lanes[i] = (lanes[i] ^ words[i]) * 0x9e3779b97f4a7c15 + (lanes[i] >> 31);
  }
  for (int i = 0; i < LANES; i++)
    hash = (hash ^ lanes[i]) * 0x9e3779b97f4a7c15 + (hash >> 31);
  return hash >> 32;
}

static tl_trial_slot *slot_of(const tl_trials *trials, const tl_plan *plan, uint64_t hash) {
  for (uint64_t at = hash;; at++) {
    tl_trial_slot *slot = &trials->table[at & (trials->table_size - 1)];
    if (!slot->trial || (slot->hash == hash && !memcmp(&slot->trial->plan, plan, sizeof *plan)))
      return slot;
  }
}

static void make_room(tl_trials *trials) {
  if (2 * trials->all.count < trials->table_size)
    return;
  const tl_trial_slot *old = trials->table, *end = old ? old + trials->table_size : NULL;
  trials->table_size = trials->table_size ? 4 * trials->table_size : 4096;
  trials->table = TL_NEW_ARRAY(trials->arena, tl_trial_slot, trials->table_size);
  for (; old < end; old++)
    if (old->trial)
      *slot_of(trials, &old->trial->plan, old->hash) = *old;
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

static int count_differences(const tl_plan *a, const tl_plan *b) {
  uint16_t count = 0; // narrow, so that the loop is done in wide steps
  for (size_t i = 0; i < sizeof *a; i++)
    count += ((const uint8_t *)a)[i] != ((const uint8_t *)b)[i];
  return count;
}

tl_trial tl_evaluate_plan(tl_trials *trials, const tl_plan *plan) {
  tl_trial trial = {
      *plan, {INFINITY}, INT64_MAX, .complexity = count_differences(plan, &trials->usual)};
  const tl_tiling *tiling = tiling_of(trials, plan);
  if (!tiling)
    return trial;
  const tl_schedule *schedule = tl_expand_plan(trials->scratch, trials->problem, tiling, plan);
  trial.local_bytes = schedule->local_bytes;
  trial.core_count = schedule->core_count;
  if (tl_check_schedule(NULL, schedule))
    trial.estimate = tl_estimate_schedule(trials->model, schedule);
  tl_arena_reset(trials->scratch);
  return trial;
}

void tl_normalise_plan(const tl_search_terms *terms, tl_plan *plan) {
  tl_apply_pins(&terms->pins, plan);
  if (!terms->pins.mask.spreads[0][0].cores)
    drop_idle_cores(terms->problem->analysis, plan);
  drop_idle_shares(terms->problem, plan);
}

static const tl_trial *record(tl_trials *trials, tl_trial_slot *slot, const tl_trial *trial) {
  TL_APPEND(trials->arena, trials->all, trial);
  if (!trials->best || tl_is_better(trial, trials->best))
    trials->best = trial;
  *slot = (tl_trial_slot){trial, trial->hash};
  return trial;
}

const tl_block_choices *tl_blocks_of(tl_trials *trials, const tl_plan *plan, int axis) {
  int64_t key[] = {axis, tl_plan_axis_cores(plan, axis)};
  tl_block_choices **known = (tl_block_choices **)tl_table_slot(&trials->blocks, key, sizeof key);
  if (!*known) {
    *known = TL_NEW(trials->arena, tl_block_choices);
    (*known)->count = tl_list_blocks(trials->problem, axis, key[1], (*known)->sizes);
  }
  return *known;
}

const tl_trial *tl_try_plan(tl_trials *trials, const tl_plan *asked) {
  tl_plan plan = *asked;
  tl_normalise_plan(trials->terms, &plan);
  make_room(trials);
  uint64_t hash = hash_of(&plan);
  tl_trial_slot *slot = slot_of(trials, &plan, hash);
  const tl_trial *known = slot->trial;
  if (!known && trials->parent && trials->parent->table)
    known = slot_of(trials->parent, &plan, hash)->trial;
  if (known)
    return known;
  tl_trial *trial = TL_NEW(trials->arena, tl_trial);
  *trial = tl_evaluate_plan(trials, &plan);
  trial->hash = hash;
  return record(trials, slot, trial);
}

void tl_adopt_trial(tl_trials *trials, const tl_trial *trial) {
  make_room(trials);
  tl_trial_slot *slot = slot_of(trials, &trial->plan, trial->hash);
  if (!slot->trial)
    record(trials, slot, trial);
}
