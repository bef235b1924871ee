// The search narrows in rounds. Each keeps the best few plans of the one before, and spends more on
// each of them.
#include "plan/search.h"

#include "mapping/nearness.h"
#include "plan/crew.h"
#include "plan/descent.h"
#include "plan/shortlist.h"
#include "plan/space.h"
#include "support/integer.h"

#include <stdlib.h>
#include <string.h>

enum { PLACEMENTS_PROBED = 48, PLACEMENTS_REFINED = 6, PLACEMENTS_SWEPT = 2, SPLITS_REFINED = 4 };
// More placements are refined, a few at a time, until so many plans have been tried.
enum { REFINING_TRIALS = 2500, FURTHER_PLACEMENTS = 4 };
// A brief search takes a quarter of the placements, and refines no more than this many.
enum { BRIEFLY_PROBED = PLACEMENTS_PROBED / 4, BRIEFLY_REFINED = 2 };

// A plan that takes less than this over its compute has little to gain from faster transfers.
static const double LEAST_WAITING = 1.03;

typedef TL_LIST(tl_candidate) candidates;

// Shares every load as widely as possible, and may deal the shared ones out over the movers.
static void share_everything(const tl_problem *problem, bool may_chain, bool deals, tl_plan *plan) {
  const tl_machine *machine = problem->machine;
  int movers[TL_MAX_MOVERS], mover_count = 0, dealt = 0;
  unsigned networks = 0;
  for (int i = 0; i < machine->mover_count; i++) {
    int network = machine->movers[i].network;
    if (!(networks >> network & 1))
      movers[mover_count++] = i;
    networks |= 1U << network;
  }
  for (int i = 0; mover_count && i < problem->analysis->accesses.count; i++) {
    const tl_access *access = &problem->analysis->accesses.items[i];
    for (int d = 0; access->load && d < machine->dimension_count; d++)
      if (tl_plan_sharers(plan, d, access->axes) > 1)
        plan->routes[i].share |= 1 << d;
    if (deals && plan->routes[i].share && (access->axes & ~problem->analysis->parallel))
      plan->routes[i].mover = movers[dealt++ % mover_count];
    if (may_chain && !machine->networks[machine->movers[plan->routes[i].mover].network].multicast)
      plan->routes[i].relay = TL_RELAY_CHAIN;
  }
}

static void improve_reading(tl_trials *trials, tl_candidate *best) {
  if (trials->terms->is_paper_space)
    return;
  tl_plan plan = best->plan;
  for (int reading = TL_READ_AHEAD; reading < TL_READING_COUNT; reading++) {
    for (int i = 0; i < trials->problem->analysis->accesses.count; i++)
      plan.routes[i].reading = plan.routes[i].share ? reading : TL_READ_PLAINLY;
    tl_consider(trials, &plan, best);
  }
  // One ring seldom pays while the other loads still wait for their chains.
  for (int i = 0; i < trials->problem->analysis->accesses.count; i++) {
    plan.routes[i].reading = TL_READ_PLAINLY;
    if (plan.routes[i].relay == TL_RELAY_CHAIN)
      plan.routes[i].relay = TL_RELAY_RING;
  }
  tl_consider(trials, &plan, best);
}

// A sum that one block holds needs no partial results. Blocks that grow from the smallest would
// fill the memory first.
static void hold_sums_whole(tl_trials *trials, tl_candidate *start) {
  enum { LONGEST_TILES = 16 };
  const tl_analysis *analysis = trials->problem->analysis;
  tl_plan plan = start->plan;
  TL_EACH_AXIS (axis, tl_plan_tile_axes(trials->problem, &plan) & analysis->reduced &
                          ~analysis->widening) {
    int64_t share = tl_ceil_divide(analysis->program->axes.items[axis].extent,
                                   analysis->tile_size * tl_plan_axis_cores(&plan, axis));
    if (share <= LONGEST_TILES)
      plan.block[axis] = (int32_t)share * analysis->tile_size;
  }
  tl_consider(trials, &plan, start);
}

// Near banks need readers that stay the same.
static void bring_banks_near(tl_trials *trials, tl_candidate *best) {
  const tl_analysis *analysis = trials->problem->analysis;
  if (trials->terms->is_paper_space || !tl_trial_fits(best->trial) ||
      best->trial->estimate.cycles < LEAST_WAITING * best->trial->estimate.compute_cycles)
    return;
  tl_candidate all = *best;
  for (int i = 0; i < analysis->accesses.count; i++) {
    if (tl_obstacle_to_nearness(trials->problem, &analysis->accesses.items[i]))
      continue;
    tl_plan plan = all.plan;
    tl_route_choice *route = &plan.routes[i];
    route->is_near = true;
    route->reading = tl_min(route->reading, TL_READ_AHEAD);
    route->relay = tl_min(route->relay, TL_RELAY_CHAIN);
    tl_consider(trials, &plan, &all);
  }
  if (all.trial != best->trial)
    tl_improve_blocks(trials, &all);
  *best = all;
}

static void probe(tl_trials *trials, void *context, int index) {
  tl_candidate *best = (tl_candidate *)context + index;
  if (index && tl_is_out_of_time(trials->terms))
    return;
  tl_plan plan = best->plan;
  tl_apply_pins(&trials->terms->pins, &plan);
  tl_consider(trials, &plan, best);
  if (trials->problem->analysis->sequential || !tl_trial_fits(best->trial)) {
    tl_hold_lanes_whole(trials->problem, tl_plan_tile_axes(trials->problem, &plan), &plan);
    tl_consider(trials, &plan, best);
    plan = best->plan;
  }
  // A mover that also stores on every step would hold up the loads that it is dealt.
  tl_candidate shared = {0};
  for (int deals = !trials->problem->analysis->sequential; deals <= 1; deals++) {
    tl_plan tried = plan;
    share_everything(trials->problem, !trials->terms->is_paper_space, deals, &tried);
    tl_consider(trials, &tried, &shared);
  }
  if (tl_trial_fits(shared.trial))
    *best = shared;
  // Other ways to read take more memory, so they are also tried before blocks grow to fill it.
  tl_candidate early = *best;
  hold_sums_whole(trials, &early);
  improve_reading(trials, &early);
  tl_improve_blocks(trials, &early);
  tl_improve_blocks(trials, best);
  improve_reading(trials, best);
  tl_consider(trials, &early.plan, best);
  tl_improve_blocks(trials, best);
  bring_banks_near(trials, best);
}

static void refine(tl_trials *trials, void *context, int index) {
  tl_refine_plan(trials, (tl_candidate *)context + index);
}

static void sweep(tl_trials *trials, void *context, int index) {
  tl_sweep_blocks(trials, (tl_candidate *)context + index);
}

static int best_first(const void *left, const void *right) {
  const tl_candidate *a = left, *b = right;
  if (!a->trial || !b->trial)
    return !a->trial - !b->trial;
  if (tl_is_better(a->trial, b->trial))
    return -1;
  return tl_is_better(b->trial, a->trial) ? 1 : memcmp(&a->plan, &b->plan, sizeof a->plan);
}

// Plans that take the very same time are mirror images, as a rule, and would stay so.
static bool are_twins(const tl_trial *a, const tl_trial *b) {
  return tl_same_split(&a->plan, &b->plan) ||
         (tl_trial_fits(a) && a->estimate.cycles == b->estimate.cycles);
}

// Keeps no twins.
static void keep_best(candidates *field, int wanted) {
  if (field->count)
    qsort(field->items, field->count, sizeof *field->items, best_first);
  int kept = 0;
  for (int i = 0; i < field->count && kept < wanted && field->items[i].trial; i++) {
    int twin = 0;
    while (twin < kept && !are_twins(field->items[twin].trial, field->items[i].trial))
      twin++;
    if (twin == kept)
      field->items[kept++] = field->items[i];
  }
  field->count = kept;
}

static void run_round(tl_trials *trials, tl_search_task *task, candidates *field, int wanted) {
  tl_run_tasks(trials, field->count, task, field->items);
  keep_best(field, wanted);
}

static void refine_placements(tl_trials *trials, candidates *field) {
  // A baseline must not lose for want of effort.
  int most = trials->terms->is_paper_space ? INT32_MAX : REFINING_TRIALS, done = 0;
  while (done < field->count && (!done || trials->all.count < most)) {
    int count = tl_min(done ? FURTHER_PLACEMENTS : PLACEMENTS_REFINED, field->count - done);
    tl_run_tasks(trials, count, refine, field->items + done);
    done += count;
  }
  keep_best(field, PLACEMENTS_SWEPT);
}

// A pinned block may ask for a tile axis in place of one that the tiling has.
static tl_axes follow_pins(const tl_search_terms *terms, tl_axes tiled) {
  tl_axes asked = tl_plan_tile_axes(terms->problem, &terms->pins.values);
  if (!tl_can_tile(terms->problem->analysis, tiled | asked))
    TL_EACH_AXIS (axis, tiled & ~asked)
      if (tl_can_tile(terms->problem->analysis, (tiled | asked) & ~tl_axis_bit(axis)))
        return (tiled | asked) & ~tl_axis_bit(axis);
  return tiled;
}

void tl_search(tl_trials *trials) {
  const tl_problem *problem = trials->problem;
  bool is_brief = trials->terms->is_brief;
  candidates field = {0};
  TL_EACH (tiling, problem->analysis->tilings) {
    tl_axes tiled = follow_pins(trials->terms, (*tiling)->axes);
    tl_placements placements =
        tl_shortlist_placements(trials, tiled, is_brief ? BRIEFLY_PROBED : PLACEMENTS_PROBED);
    for (int i = 0; i < placements.list.count; i++)
      TL_APPEND(trials->arena, field,
                (tl_candidate){tl_placed_plan(problem, &placements.list.items[i])});
    // Small problems are best on one core.
    TL_APPEND(trials->arena, field, (tl_candidate){tl_smallest_plan(problem, tiled)});
  }
  run_round(trials, probe, &field, is_brief ? BRIEFLY_REFINED : PLACEMENTS_PROBED);
  refine_placements(trials, &field);
  run_round(trials, sweep, &field, PLACEMENTS_SWEPT);
  const tl_trial *splits[SPLITS_REFINED];
  int count = tl_best_splits(trials, is_brief ? BRIEFLY_REFINED : SPLITS_REFINED, splits);
  for (int i = 0; i < count; i++)
    TL_APPEND(trials->arena, field, (tl_candidate){splits[i]->plan, splits[i]});
  run_round(trials, refine, &field, 1);
}
