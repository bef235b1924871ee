#include "plan/descent.h"

#include "mapping/limits.h"
#include "plan/decisions.h"
#include "plan/space.h"
#include "support/integer.h"

#include <string.h>

enum { LARGEST_SWEEP = 250, MOST_MISSES = 3, MOST_RESCALED_AXES = 4, MOST_PAIRED = 8 };

static bool take_if_better(const tl_plan *plan, const tl_trial *trial, tl_candidate *best) {
  if (best->trial && !tl_is_better(trial, best->trial))
    return false;
  *best = (tl_candidate){*plan, trial};
  return true;
}

bool tl_consider(tl_trials *trials, const tl_plan *plan, tl_candidate *best) {
  return take_if_better(plan, tl_try_plan(trials, plan), best);
}

static bool is_hopeless(const tl_trials *trials, const tl_plan *plan, const tl_candidate *best) {
  return best->trial && tl_trial_fits(best->trial) &&
         (tl_is_out_of_time(trials->terms) ||
          tl_floor_of_placement(&trials->terms->floors, plan) > best->trial->estimate.cycles);
}

// Whether small blocks keep compute far above its floor, so that larger ones may be worth waiting
// for.
static bool is_cramped(const tl_trials *trials, const tl_candidate *best) {
  return !best->trial || !tl_trial_fits(best->trial) ||
         (best->trial->estimate.bottleneck == TL_BUSY_COMPUTE &&
          best->trial->estimate.cycles > 2 * trials->terms->floors.bound.cycles);
}

// Brings along the decisions that go with new blocks: runs where waves would be padded, and single
// result blocks where two do not fit, since a result that leaves once a wave seldom needs both.
static bool consider_split(tl_trials *trials, tl_plan plan, tl_candidate *best) {
  tl_apply_pins(&trials->terms->pins, &plan);
  if (is_hopeless(trials, &plan, best))
    return false;
  if (trials->terms->is_paper_space)
    return tl_consider(trials, &plan, best);
  const tl_analysis *analysis = trials->problem->analysis;
  TL_EACH_AXIS (axis, analysis->parallel)
    plan.in_runs[axis] = tl_pads_waves(trials->problem, &plan, axis);
  const tl_trial *trial = tl_try_plan(trials, &plan);
  if (tl_trial_fits(trial))
    return take_if_better(&plan, trial, best);
  bool is_too_large = trial->local_bytes > tl_usable_local_bytes(trials->problem);
  if (!is_too_large)
    memset(plan.in_runs, 0, sizeof plan.in_runs);
  for (int i = 0; is_too_large && i < analysis->accesses.count; i++)
    if (!analysis->accesses.items[i].load)
      plan.routes[i].depth = 1;
  trial = tl_try_plan(trials, &plan);
  if (tl_trial_fits(trial) || !is_too_large || !is_cramped(trials, best))
    return take_if_better(&plan, trial, best);
  for (int i = 0; i < analysis->accesses.count; i++) {
    plan.routes[i].depth = 1;
    plan.routes[i].reading = TL_READ_PLAINLY;
  }
  return tl_consider(trials, &plan, best);
}

// Tries ever larger blocks, or ever smaller, until a few in a row have not helped.
static bool walk_blocks(tl_trials *trials, int axis, int step, tl_candidate *best) {
  tl_plan plan = best->plan;
  const tl_block_choices *blocks = tl_blocks_of(trials, &plan, axis);
  int32_t start = plan.block[axis];
  bool improved = false;
  for (int i = step > 0 ? 0 : blocks->count - 1, misses = 0;
       i >= 0 && i < blocks->count && misses < MOST_MISSES; i += step) {
    plan.block[axis] = blocks->sizes[i];
    if (step > 0 ? plan.block[axis] < start : plan.block[axis] >= start)
      continue;
    bool helps = consider_split(trials, plan, best);
    improved |= helps;
    misses = helps || !tl_trial_fits(best->trial) ? 0 : misses + (plan.block[axis] != start);
  }
  return improved;
}

bool tl_improve_blocks(tl_trials *trials, tl_candidate *best) {
  bool improved = false;
  TL_EACH_AXIS (axis, tl_plan_tile_axes(trials->problem, &best->plan))
    improved |= walk_blocks(trials, axis, 1, best) || walk_blocks(trials, axis, -1, best);
  return improved;
}

// Halves, keeps or doubles each block, in every combination: one often pays only with another.
static bool rescale_blocks(tl_trials *trials, tl_plan plan, tl_axes axes, tl_candidate *best) {
  if (!axes)
    return consider_split(trials, plan, best);
  int axis = __builtin_ctz(axes);
  const tl_block_choices *choices = tl_blocks_of(trials, &plan, axis);
  const int32_t *blocks = choices->sizes;
  int32_t now = plan.block[axis], half = 0, twice = 0;
  for (int i = 0; i < choices->count; i++) {
    if (blocks[i] < now && (!half || 2 * blocks[i] <= now + now / 8))
      half = blocks[i];
    if (blocks[i] > now && (!twice || blocks[i] <= 2 * now))
      twice = blocks[i];
  }
  const int32_t sizes[] = {half, now, twice};
  bool improved = false;
  for (int i = 0; i < TL_LENGTH(sizes); i++) {
    plan.block[axis] = sizes[i];
    improved |= sizes[i] && rescale_blocks(trials, plan, axes & (axes - 1), best);
  }
  return improved;
}

// A loop that one block holds whole needs no state, which may pay for smaller blocks elsewhere.
static bool widen_fully(tl_trials *trials, tl_candidate *best) {
  tl_axes tiled = tl_plan_tile_axes(trials->problem, &best->plan);
  TL_EACH_AXIS (axis, tiled & trials->problem->analysis->widening) {
    tl_plan plan = best->plan;
    const tl_block_choices *widths = tl_blocks_of(trials, &plan, axis);
    plan.block[axis] = widths->sizes[widths->count - 1];
    TL_EACH_AXIS (other, tiled & trials->problem->analysis->parallel) {
      tl_plan shrunk = plan;
      const tl_block_choices *blocks = tl_blocks_of(trials, &plan, other);
      for (int i = blocks->count - 1; i >= 0; i--) {
        shrunk.block[other] = blocks->sizes[i];
        if (shrunk.block[other] < plan.block[other] && consider_split(trials, shrunk, best))
          return true;
      }
    }
  }
  return false;
}

static void sweep(tl_trials *trials, tl_plan plan, tl_axes axes, int *left, tl_candidate *best) {
  if (!axes) {
    --*left;
    consider_split(trials, plan, best);
    return;
  }
  int axis = __builtin_ctz(axes);
  const tl_block_choices *blocks = tl_blocks_of(trials, &plan, axis);
  for (int i = blocks->count - 1; i >= 0 && *left > 0; i--) {
    plan.block[axis] = blocks->sizes[i];
    sweep(trials, plan, axes & (axes - 1), left, best);
  }
}

void tl_sweep_blocks(tl_trials *trials, tl_candidate *best) {
  int left = LARGEST_SWEEP;
  sweep(trials, best->plan, tl_plan_tile_axes(trials->problem, &best->plan), &left, best);
}

// A core that had its share in one block keeps it so.
static bool consider_cores(tl_trials *trials, int d, int slot, int cores, tl_candidate *best) {
  const tl_analysis *analysis = trials->problem->analysis;
  tl_plan plan = best->plan;
  tl_spread *spreads = plan.spreads[d];
  int axis = spreads[slot].axis;
  int64_t extent = analysis->program->axes.items[axis].extent;
  bool is_whole = plan.block[axis] > 1 &&
                  tl_multiply(plan.block[axis], tl_plan_axis_cores(&plan, axis)) >= extent;
  spreads[slot].cores = cores;
  tl_drop_lone_spreads(&plan);
  int64_t share = tl_ceil_divide(extent, tl_plan_axis_cores(&plan, axis));
  if (is_whole && share < TL_MAX_BLOCK / 2)
    plan.block[axis] = tl_round_up(share, analysis->tile_size);
  return consider_split(trials, plan, best);
}

// Fewer cores may divide the work better, or crowd the banks less.
static bool improve_cores(tl_trials *trials, tl_candidate *best) {
  for (int d = 0; d < trials->problem->machine->dimension_count; d++)
    for (int slot = 0; slot < TL_MAX_SPREADS && best->plan.spreads[d][slot].cores; slot++) {
      int cores = best->plan.spreads[d][slot].cores;
      if (consider_cores(trials, d, slot, cores - 1, best) ||
          (cores > 3 && consider_cores(trials, d, slot, cores / 2, best)))
        return true;
    }
  return false;
}

// An order pays through the loads that can then be kept.
static bool consider_keeping(tl_trials *trials, tl_plan plan, tl_candidate *best) {
  const tl_analysis *analysis = trials->problem->analysis;
  int order[TL_MAX_AXES], count = tl_plan_wave_order(trials->problem, &plan, order);
  while (count && tl_wave_count(trials->problem, &plan, order[count - 1]) == 1)
    count--;
  for (int i = 0; count && i < analysis->accesses.count; i++) {
    const tl_access *access = &analysis->accesses.items[i];
    plan.routes[i].keep = access->load && (access->axes & ~analysis->parallel) &&
                          !(access->axes & tl_axis_bit(order[count - 1]));
  }
  return consider_split(trials, plan, best);
}

static bool improve_decisions(tl_trials *trials, tl_candidate *best) {
  bool improved = false;
  tl_decisions decisions = tl_list_decisions(trials->arena, trials->terms, &best->plan);
  TL_EACH (decision, decisions) {
    tl_plan plan = best->plan;
    for (int choice = 0; choice < decision->count; choice++) {
      tl_take_choice(decision, choice, &plan);
      improved |= tl_consider(trials, &plan, best);
      if (decision->offset == offsetof(tl_plan, rank))
        improved |= consider_keeping(trials, plan, best);
    }
  }
  return improved;
}

// Moving one stream alone would crowd the mover that it joins.
static bool trade_movers(tl_trials *trials, tl_candidate *best) {
  const tl_analysis *analysis = trials->problem->analysis;
  int movers = trials->problem->machine->mover_count;
  for (int i = 0; i < analysis->accesses.count && analysis->accesses.count <= MOST_PAIRED; i++)
    for (int j = 0; j < i; j++) {
      tl_plan plan = best->plan;
      plan.routes[i].mover = (plan.routes[i].mover + 1) % movers;
      plan.routes[j].mover = (plan.routes[j].mover + 1) % movers;
      if (tl_consider(trials, &plan, best))
        return true;
    }
  return false;
}

void tl_refine_plan(tl_trials *trials, tl_candidate *best) {
  for (bool improved = true; improved && !tl_is_out_of_time(trials->terms);) {
    improved = improve_decisions(trials, best);
    improved |= tl_improve_blocks(trials, best);
    tl_axes tiled = tl_plan_tile_axes(trials->problem, &best->plan);
    improved = improved ||
               (tl_axes_count(tiled) <= MOST_RESCALED_AXES &&
                rescale_blocks(trials, best->plan, tiled, best)) ||
               widen_fully(trials, best) || improve_cores(trials, best) ||
               (!trials->terms->is_paper_space && trade_movers(trials, best));
  }
}
