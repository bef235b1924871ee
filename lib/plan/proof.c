// The tree has a level for the placement, one for each block size and one for each other decision.
// Each placement is a task, which prunes against the plan known at the start and its own finds.
#include "plan/proof.h"

#include "mapping/limits.h"
#include "plan/crew.h"
#include "plan/decisions.h"
#include "plan/placements.h"
#include "plan/space.h"
#include "support/integer.h"

#include <math.h>
#include <string.h>

// Without a deadline, all tasks together get this many steps, if each then has enough to finish.
enum { USUAL_STEPS = 1024, FEWEST_STEPS = 64 };

typedef struct {
  tl_placement placement;
  double floor_cycles;
  bool is_closed;
} subtree;

typedef struct {
  TL_LIST(subtree) subtrees; // the most promising first
  const tl_trial *known;
  bool prunes;
  int64_t steps_each;
} forest;

typedef struct {
  tl_trials *trials;
  tl_arena *arena; // of one split's decisions
  bool prunes, is_stopped;
  int64_t steps_left;
  tl_decisions decisions;
  tl_trial best;
} walk;

static bool may_step(walk *w) {
  w->is_stopped |= w->steps_left-- <= 0 || tl_is_out_of_time(w->trials->terms);
  return !w->is_stopped;
}

static bool is_beaten(const walk *w, double floor_cycles) {
  return w->prunes && floor_cycles > w->best.estimate.cycles;
}

static bool is_too_large(const walk *w, const tl_trial *trial) {
  return trial->local_bytes > tl_usable_local_bytes(w->trials->problem);
}

static tl_trial cost(walk *w, tl_plan plan) {
  tl_normalise_plan(w->trials->terms, &plan);
  tl_trial trial = tl_evaluate_plan(w->trials, &plan);
  w->trials->unrecorded_count++;
  if (tl_is_better(&trial, &w->best))
    w->best = trial;
  return trial;
}

// The decisions from `next` on have their first choices, so the plan needs as little memory as any
// below it. Where an effect's decisions are all made, its quantity is final, and gives a floor.
static bool is_dead_end(walk *w, const tl_plan *plan, int next) {
  const tl_decision *decisions = w->decisions.items;
  if (!w->prunes || !next || decisions[next].effect == decisions[next - 1].effect)
    return false;
  if (!may_step(w))
    return true;
  tl_trial trial = cost(w, *plan);
  if (!tl_trial_fits(&trial))
    return is_too_large(w, &trial);
  const tl_machine *machine = w->trials->problem->machine;
  return is_beaten(w, decisions[next].effect == TL_CHANGES_TIMING
                          ? tl_floor_of_traffic(machine, &trial.estimate)
                          : tl_floor_of_compute(machine, &trial.estimate));
}

static void decide(walk *w, tl_plan plan, int next) {
  if (next == w->decisions.count) {
    if (may_step(w))
      cost(w, plan);
    return;
  }
  if (is_dead_end(w, &plan, next))
    return;
  const tl_decision *decision = &w->decisions.items[next];
  for (int choice = 0; choice < decision->count && !w->is_stopped; choice++) {
    tl_take_choice(decision, choice, &plan);
    decide(w, plan, next + 1);
  }
}

// Then the split is another placement's, once they are dropped.
static bool has_idle_cores(const tl_search_terms *terms, const tl_plan *plan) {
  tl_plan waves = *plan, runs = *plan;
  memset(runs.in_runs, 1, sizeof runs.in_runs);
  tl_normalise_plan(terms, &waves);
  tl_normalise_plan(terms, &runs);
  for (int axis = 0; axis < terms->problem->analysis->program->axes.count; axis++)
    if (tl_max(tl_plan_axis_cores(&waves, axis), tl_plan_axis_cores(&runs, axis)) <
        tl_plan_axis_cores(plan, axis))
      return true;
  return false;
}

static void visit_split(walk *w, tl_plan plan) {
  if (has_idle_cores(w->trials->terms, &plan))
    return;
  tl_arena_reset(w->arena);
  w->decisions = tl_list_decisions(w->arena, w->trials->terms, &plan);
  TL_EACH (decision, w->decisions)
    tl_take_choice(decision, 0, &plan);
  decide(w, plan, 0);
}

static void choose_blocks(walk *w, tl_plan plan, tl_axes open) {
  const tl_search_terms *terms = w->trials->terms;
  const tl_analysis *analysis = terms->problem->analysis;
  if (!may_step(w))
    return;
  if (!open) {
    visit_split(w, plan);
    return;
  }
  int axis = __builtin_ctz(open);
  int64_t largest = terms->pins.mask.block[axis]
                        ? plan.block[axis]
                        : tl_largest_block(terms->problem, axis, tl_plan_axis_cores(&plan, axis));
  for (; plan.block[axis] <= largest && !w->is_stopped; plan.block[axis] += analysis->tile_size)
    choose_blocks(w, plan, open & (open - 1));
}

static void walk_subtree(tl_trials *own, void *context, int index) {
  forest *f = context;
  subtree *tree = &f->subtrees.items[index];
  walk w = {own, tl_arena_create(), f->prunes, .steps_left = f->steps_each, .best = *f->known};
  tl_plan plan = tl_placed_plan(own->problem, &tree->placement);
  tl_apply_pins(&own->terms->pins, &plan);
  choose_blocks(&w, plan, tree->placement.tiled);
  tl_try_plan(own, &w.best.plan);
  tree->is_closed = !w.is_stopped;
  tl_arena_destroy(w.arena);
}

// Returns whether every placement was listed.
static bool plant(tl_trials *trials, forest *f) {
  const tl_search_terms *terms = trials->terms;
  bool is_whole = true;
  TL_EACH (tiling, trials->problem->analysis->tilings) {
    tl_placements placements = tl_list_placements(trials->arena, terms, (*tiling)->axes, false);
    is_whole &= !placements.is_cut_short;
    tl_plan plan = tl_smallest_plan(trials->problem, (*tiling)->axes);
    TL_EACH (placement, placements.list) {
      memcpy(plan.spreads, placement->spreads, sizeof plan.spreads);
      double floor_cycles = tl_floor_of_placement(&terms->floors, &plan);
      if (!f->prunes || floor_cycles <= f->known->estimate.cycles)
        TL_APPEND(trials->arena, f->subtrees, (subtree){*placement, floor_cycles});
    }
  }
  return is_whole;
}

static tl_proof walk_forest(tl_trials *trials, bool prunes) {
  const tl_search_terms *terms = trials->terms;
  forest f = {.known = trials->best, .prunes = prunes, .steps_each = INT64_MAX};
  bool is_whole = plant(trials, &f);
  if (prunes && !terms->deadline_ms)
    f.steps_each = USUAL_STEPS / tl_max(f.subtrees.count, 1);
  if (f.steps_each >= FEWEST_STEPS)
    tl_run_tasks(trials, f.subtrees.count, walk_subtree, &f);
  tl_proof proof = {is_whole,
                    is_whole ? trials->best->estimate.cycles : terms->floors.bound.cycles};
  TL_EACH (tree, f.subtrees)
    if (!tree->is_closed && tree->floor_cycles <= trials->best->estimate.cycles)
      proof = (tl_proof){false, fmin(proof.floor_cycles, tree->floor_cycles)};
  return proof;
}

tl_proof tl_prove_best(tl_trials *trials) {
  return walk_forest(trials, true);
}

tl_proof tl_try_every_plan(tl_trials *trials) {
  tl_plan first =
      tl_smallest_plan(trials->problem, trials->problem->analysis->tilings.items[0]->axes);
  tl_try_plan(trials, &first);
  return walk_forest(trials, false);
}
