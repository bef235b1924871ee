// The search narrows in three rounds: placements, each with blocks found by descent; every block
// shape of the best placements; and every other decision of the best plans so far.
#include "plan/search.h"

#include "plan/space.h"
#include "support/integer.h"

#include <string.h>

enum {
  PLACEMENTS_PROBED = 48,
  PLACEMENTS_SWEPT = 4,
  PLANS_REFINED = 10,
  LARGEST_SWEEP = 1500,
};

// A plan with its cores as placed, before idle ones were dropped, and how it fared.
typedef struct {
  tl_plan plan;
  const tl_trial *trial;
} candidate;

static bool consider(tl_trials *trials, const tl_plan *plan, candidate *best) {
  const tl_trial *trial = tl_try_plan(trials, plan);
  if (best->trial && !tl_is_better(trial, best->trial))
    return false;
  *best = (candidate){*plan, trial};
  return true;
}

static tl_plan first_plan(const tl_problem *problem, tl_axes tiled, const tl_placement *placement) {
  tl_plan plan = tl_smallest_plan(problem, tiled);
  memcpy(plan.spreads, placement->spreads, sizeof plan.spreads);
  return plan;
}

// Shares every load as widely as possible, and deals the shared ones out over the movers.
static void share_everything(const tl_problem *problem, tl_plan *plan) {
  const tl_machine *machine = problem->machine;
  int movers[TL_MAX_MOVERS], mover_count = 0, dealt = 0;
  unsigned networks = 0;
  for (int i = 0; i < machine->mover_count; i++) {
    int network = machine->movers[i].network;
    if (machine->networks[network].multicast && !(networks >> network & 1))
      movers[mover_count++] = i;
    networks |= 1U << network;
  }
  for (int i = 0; mover_count && i < problem->analysis->accesses.count; i++) {
    const tl_access *access = &problem->analysis->accesses.items[i];
    for (int d = 0; access->load && d < machine->dimension_count; d++)
      if (tl_plan_sharers(plan, d, access->axes) > 1)
        plan->routes[i].share |= 1 << d;
    if (plan->routes[i].share && (access->axes & ~problem->analysis->parallel))
      plan->routes[i].mover = movers[dealt++ % mover_count];
  }
}

static bool improve_blocks(tl_trials *trials, candidate *best) {
  bool improved = false;
  TL_EACH_AXIS (axis, tl_plan_tile_axes(trials->problem, &best->plan)) {
    int32_t blocks[TL_MAX_BLOCK_CHOICES];
    tl_plan plan = best->plan;
    int count = tl_list_blocks(trials->problem, axis, tl_plan_axis_cores(&plan, axis), blocks);
    for (int i = 0; i < count; i++) {
      plan.block[axis] = blocks[i];
      improved |= consider(trials, &plan, best);
    }
  }
  return improved;
}

// Makes each parallel axis the innermost in turn, with and without keeping the loads that ignore
// it.
static bool improve_order(tl_trials *trials, candidate *best) {
  const tl_analysis *analysis = trials->problem->analysis;
  int order[TL_MAX_AXES], count = tl_plan_wave_order(trials->problem, &best->plan, order);
  const tl_plan start = best->plan;
  bool improved = false;
  for (int innermost = 0; innermost < count && count > 1; innermost++) {
    tl_plan plan = start;
    int next = 0;
    TL_EACH_AXIS (slot, analysis->parallel) {
      int from = next == count - 1 ? innermost : next + (next >= innermost);
      plan.rank[order[from]] = slot;
      next++;
    }
    improved |= consider(trials, &plan, best);
    for (int i = 0; i < analysis->accesses.count; i++) {
      const tl_access *access = &analysis->accesses.items[i];
      plan.routes[i].keep = access->load && (access->axes & ~analysis->parallel) &&
                            !(access->axes & tl_axis_bit(order[innermost]));
    }
    improved |= consider(trials, &plan, best);
  }
  return improved;
}

// Tries each value of one byte of a plan.
static bool improve_field(tl_trials *trials, candidate *best, const uint8_t *field, int least,
                          int most) {
  tl_plan plan = best->plan;
  uint8_t *own = (uint8_t *)&plan + (field - (const uint8_t *)&best->plan);
  bool improved = false;
  for (int value = least; value <= most; value++) {
    *own = value;
    improved |= consider(trials, &plan, best);
  }
  return improved;
}

static bool improve_routes(tl_trials *trials, candidate *best) {
  const tl_analysis *analysis = trials->problem->analysis;
  const tl_machine *machine = trials->problem->machine;
  bool improved = false;
  for (int i = 0; i < analysis->accesses.count; i++) {
    const tl_access *access = &analysis->accesses.items[i];
    const tl_route_choice *route = &best->plan.routes[i];
    improved |= improve_field(trials, best, &route->mover, 0, machine->mover_count - 1);
    improved |= improve_field(trials, best, &route->depth, 1, 2);
    if (!access->load)
      continue;
    improved |= improve_field(trials, best, &route->share, 0, (1 << machine->dimension_count) - 1);
    improved |= improve_field(trials, best, &route->keep, 0,
                              tl_axes_count(analysis->parallel & ~access->axes));
  }
  return improved;
}

static void sweep_blocks(tl_trials *trials, tl_plan plan, tl_axes axes, int *budget) {
  if (!axes) {
    --*budget;
    if (tl_trial_fits(tl_try_plan(trials, &plan)))
      return;
    // A result that is written once a wave seldom needs a second block.
    for (int i = 0; i < trials->problem->analysis->accesses.count; i++)
      if (!trials->problem->analysis->accesses.items[i].load)
        plan.routes[i].depth = 1;
    tl_try_plan(trials, &plan);
    return;
  }
  int axis = __builtin_ctz(axes);
  int32_t blocks[TL_MAX_BLOCK_CHOICES];
  int count = tl_list_blocks(trials->problem, axis, tl_plan_axis_cores(&plan, axis), blocks);
  while (count-- && *budget > 0) {
    plan.block[axis] = blocks[count];
    sweep_blocks(trials, plan, axes & (axes - 1), budget);
  }
}

static void keep_if_among_best(candidate *kept, int capacity, candidate found) {
  for (int i = 0; i < capacity && found.trial && kept[i].trial != found.trial; i++)
    if (!kept[i].trial || tl_is_better(found.trial, kept[i].trial)) {
      candidate displaced = kept[i];
      kept[i] = found;
      found = displaced;
    }
}

static void probe_placements(tl_trials *trials, tl_axes tiled, candidate *kept) {
  tl_placements placements = tl_list_placements(trials->arena, trials->problem, tiled);
  for (int i = 0; i < placements.count; i++) {
    // The last is the least even, and is always tried: small problems are best on few cores.
    if (i >= PLACEMENTS_PROBED && i + 1 < placements.count)
      continue;
    tl_plan plan = first_plan(trials->problem, tiled, &placements.items[i]);
    tl_apply_pins(&trials->pins, &plan);
    candidate best = {0};
    consider(trials, &plan, &best);
    if (trials->problem->analysis->sequential || !tl_trial_fits(best.trial)) {
      tl_hold_lanes_whole(trials->problem, tiled, &plan);
      consider(trials, &plan, &best);
      plan = best.plan;
    }
    share_everything(trials->problem, &plan);
    if (tl_trial_fits(tl_try_plan(trials, &plan)))
      best = (candidate){plan, tl_try_plan(trials, &plan)};
    if (improve_blocks(trials, &best))
      improve_blocks(trials, &best);
    keep_if_among_best(kept, PLACEMENTS_SWEPT, best);
  }
}

static void refine(tl_trials *trials, const tl_trial *start) {
  candidate best = {start->plan, start};
  for (bool improved = true; improved;) {
    improved = improve_routes(trials, &best);
    improved |= improve_order(trials, &best);
    improved |= improve_blocks(trials, &best);
  }
}

void tl_search(tl_trials *trials) {
  candidate placed[PLACEMENTS_SWEPT] = {0}, shaped[PLANS_REFINED] = {0};
  TL_EACH (tiling, trials->problem->analysis->tilings)
    probe_placements(trials, (*tiling)->axes, placed);
  for (int i = 0; i < PLACEMENTS_SWEPT && placed[i].trial; i++) {
    int budget = LARGEST_SWEEP;
    sweep_blocks(trials, placed[i].plan, tl_plan_tile_axes(trials->problem, &placed[i].plan),
                 &budget);
  }
  TL_EACH (trial, trials->all)
    if (!shaped[PLANS_REFINED - 1].trial || tl_is_better(*trial, shaped[PLANS_REFINED - 1].trial))
      keep_if_among_best(shaped, PLANS_REFINED, (candidate){.trial = *trial});
  for (int i = 0; i < PLANS_REFINED && shaped[i].trial; i++)
    refine(trials, shaped[i].trial);
  for (int i = 0; i < PLACEMENTS_SWEPT && placed[i].trial; i++)
    refine(trials, placed[i].trial);
}

// Halves the largest block; false if all are one tile.
static bool shrink(const tl_problem *problem, tl_plan *plan) {
  int largest = -1, tile = problem->analysis->tile_size;
  for (int axis = 0; axis < TL_MAX_AXES; axis++)
    if (!(problem->analysis->unsplit & tl_axis_bit(axis)) &&
        (largest < 0 || plan->block[axis] > plan->block[largest]))
      largest = axis;
  if (largest < 0 || plan->block[largest] <= tile)
    return false;
  plan->block[largest] = tl_round_up(plan->block[largest] / 2, tile);
  return true;
}

void tl_search_naive(tl_trials *trials) {
  const tl_problem *problem = trials->problem;
  tl_axes tiled = problem->analysis->tilings.items[0]->axes;
  tl_placements placements = tl_list_placements(trials->arena, problem, tiled);
  TL_EACH (placement, placements) {
    tl_plan plan = first_plan(problem, tiled, placement);
    TL_EACH_AXIS (axis, tiled) {
      const tl_axis *source = &problem->analysis->program->axes.items[axis];
      int64_t block = tl_min(tl_min(source->source_block, source->extent), TL_MAX_BLOCK);
      plan.block[axis] = tl_max(plan.block[axis], tl_round_up(block, problem->analysis->tile_size));
    }
    while (!tl_trial_fits(tl_try_plan(trials, &plan)) && shrink(problem, &plan))
      continue;
  }
}
