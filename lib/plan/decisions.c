#include "plan/decisions.h"

#include "analysis/combiner.h"
#include "mapping/nearness.h"
#include "mapping/windows.h"
#include "plan/space.h"
#include "support/integer.h"

#include <string.h>

enum { MOST_CHOICES = 24, MOST_ORDERED_AXES = 4, DEEPEST_BUFFER = 2, LONGEST_CHAIN = 4 };

typedef struct {
  tl_arena *arena;
  const tl_search_terms *terms;
  const tl_analysis *analysis;
  const tl_machine *machine;
  tl_plan plan;      // each choice is made here, and then offered
  tl_axes wave_axes; // the parallel axes that take more than one wave
  tl_decisions found;
} lister;

#define OPEN(l, effect, field) open_decision(l, effect, &(l)->plan.field, sizeof(l)->plan.field)

static void open_decision(lister *l, tl_effect effect, const void *field, size_t size) {
  size_t offset = (const uint8_t *)field - (const uint8_t *)&l->plan;
  TL_APPEND(
      l->arena, l->found,
      (tl_decision){effect, offset, size, 0, tl_arena_allocate(l->arena, MOST_CHOICES, size)});
}

// Adds the open decision's field, as it is now, unless the pins make it a choice already there.
static void offer(lister *l) {
  tl_decision *decision = &l->found.items[l->found.count - 1];
  if (decision->count == MOST_CHOICES)
    return;
  const uint8_t *asked = (const uint8_t *)&l->plan + decision->offset;
  const uint8_t *mask = (const uint8_t *)&l->terms->pins.mask + decision->offset;
  const uint8_t *pinned = (const uint8_t *)&l->terms->pins.values + decision->offset;
  uint8_t *choice = decision->choices + decision->count * decision->size;
  for (size_t i = 0; i < decision->size; i++)
    choice[i] = mask[i] ? pinned[i] : asked[i];
  for (const uint8_t *other = decision->choices; other < choice; other += decision->size)
    if (!memcmp(other, choice, decision->size))
      return;
  decision->count++;
}

static void offer_range(lister *l, tl_effect effect, uint8_t *field, int least, int most) {
  open_decision(l, effect, field, 1);
  for (int value = least; value <= most; value++) {
    *field = value;
    offer(l);
  }
}

// Deals the ranks in `ranks` to the axes in `axes`, in every way.
static void offer_orders(lister *l, tl_axes axes, tl_axes ranks) {
  if (!axes)
    offer(l);
  TL_EACH_AXIS (rank, ranks) {
    l->plan.rank[__builtin_ctz(axes)] = rank;
    offer_orders(l, axes & (axes - 1), ranks & ~tl_axis_bit(rank));
  }
}

static void list_orders(lister *l) {
  tl_axes innermost = l->wave_axes;
  while (tl_axes_count(innermost) > MOST_ORDERED_AXES)
    innermost &= innermost - 1;
  for (int axis = 0; axis < l->analysis->program->axes.count; axis++)
    l->plan.rank[axis] = axis;
  OPEN(l, TL_CHANGES_COMPUTE, rank);
  offer_orders(l, innermost, innermost);
}

static void list_deals(lister *l) {
  TL_EACH_AXIS (axis, l->analysis->parallel)
    offer_range(l, TL_CHANGES_COMPUTE, &l->plan.in_runs[axis], 0,
                tl_pads_waves(l->terms->problem, &l->plan, axis));
}

// Only the axes that decide a loop's length have uneven blocks.
static void list_zigzags(lister *l) {
  tl_axes uneven = 0;
  TL_EACH (carry, l->analysis->program->carries)
    uneven |= tl_gate_of(*carry) ? tl_gate_of(*carry)->axes : 0;
  TL_EACH_AXIS (axis, uneven & l->wave_axes)
    offer_range(l, TL_CHANGES_COMPUTE, &l->plan.zigzags[axis], 0,
                tl_plan_axis_cores(&l->plan, axis) > 1);
}

// A smaller grid may lie at either end of a dimension or in its middle, nearer to some banks.
static void list_origins(lister *l) {
  for (int d = 0; d < l->machine->dimension_count; d++) {
    int spare = l->machine->dimensions[d].size - tl_plan_dimension_cores(&l->plan, d);
    OPEN(l, TL_CHANGES_TIMING, origin[d]);
    for (int halves = 0; halves <= (l->machine->is_single_threaded ? 0 : 2); halves++) {
      l->plan.origin[d] = tl_min(spare, UINT8_MAX) * halves / 2;
      offer(l);
    }
  }
}

// Reloading on every trip would cost precision, which is the user's to give up.
static void list_sums(lister *l) {
  bool may_reload = l->terms->floors.bound.tile_products > 0 && !l->machine->is_single_threaded;
  OPEN(l, TL_CHANGES_COMPUTE, sums);
  l->plan.sums = TL_SUMS_PACKER;
  offer(l);
  l->plan.sums = may_reload ? TL_SUMS_LAST : TL_SUMS_PACKER;
  offer(l);
}

static unsigned sharing_dimensions(const lister *l, int access) {
  unsigned dimensions = 0;
  for (int d = 0; d < l->machine->dimension_count; d++)
    if (tl_plan_sharers(&l->plan, d, l->analysis->accesses.items[access].axes) > 1)
      dimensions |= 1U << d;
  return l->analysis->accesses.items[access].load ? dimensions : 0;
}

// A kept load is tilized once, so `keep` changes the compute.
static void list_keeps(lister *l) {
  for (int i = 0; i < l->analysis->accesses.count; i++) {
    const tl_access *access = &l->analysis->accesses.items[i];
    if (access->load)
      offer_range(l, TL_CHANGES_COMPUTE, &l->plan.routes[i].keep, 0,
                  tl_axes_count(l->wave_axes & ~access->axes));
  }
}

static void list_shares(lister *l) {
  for (int i = 0; i < l->analysis->accesses.count; i++) {
    unsigned possible = sharing_dimensions(l, i);
    if (possible)
      OPEN(l, TL_CHANGES_TRAFFIC, routes[i].share);
    for (unsigned share = 0; possible && share <= possible; share++) {
      l->plan.routes[i].share = share & possible;
      offer(l);
    }
  }
}

static void list_windows(lister *l) {
  for (int i = 0; i < l->analysis->accesses.count; i++)
    if (tl_may_slide(l->analysis->program, &l->analysis->accesses.items[i]) &&
        !l->machine->is_single_threaded)
      offer_range(l, TL_CHANGES_TRAFFIC, &l->plan.routes[i].slides, 0, 1);
}

static void list_routes(lister *l) {
  bool any_shared = false;
  for (int i = 0; i < l->analysis->accesses.count; i++) {
    tl_route_choice *route = &l->plan.routes[i];
    offer_range(l, TL_CHANGES_TIMING, &route->mover, 0,
                l->machine->mover_count + l->machine->helper_count - 1);
    // A lone thread keeps all but one of a buffer's blocks in flight.
    int deepest = l->machine->is_single_threaded ? TL_MAX_DEPTH : DEEPEST_BUFFER;
    open_decision(l, TL_CHANGES_TIMING, &route->depth, 1);
    for (int depth = 1; depth <= deepest; depth *= 2) {
      route->depth = depth;
      offer(l);
    }
    if (!tl_obstacle_to_nearness(l->terms->problem, &l->analysis->accesses.items[i]))
      offer_range(l, TL_CHANGES_TIMING, &route->is_near, 0, 1);
    if (!sharing_dimensions(l, i))
      continue;
    any_shared = true;
    offer_range(l, TL_CHANGES_TIMING, &route->relay, 0, TL_RELAY_COUNT - 1);
    offer_range(l, TL_CHANGES_TIMING, &route->reading, 0, TL_READING_COUNT - 1);
  }
  OPEN(l, TL_CHANGES_TIMING, first_core_sends);
  for (l->plan.first_core_sends = 0; l->plan.first_core_sends <= any_shared;
       l->plan.first_core_sends++)
    offer(l);
}

// A chain of two is a tree. Each hop rounds, so only a pin asks for a long one.
static void list_combines(lister *l) {
  int64_t cores = 1;
  TL_EACH_AXIS (axis, l->analysis->divisible)
    cores *= tl_plan_axis_cores(&l->plan, axis);
  OPEN(l, TL_CHANGES_COMPUTE, combines_by_chain);
  for (l->plan.combines_by_chain = 0;
       l->plan.combines_by_chain <= (cores > 2 && cores <= LONGEST_CHAIN);
       l->plan.combines_by_chain++)
    offer(l);
}

tl_decisions tl_list_decisions(tl_arena *arena, const tl_search_terms *terms, const tl_plan *plan) {
  lister l = {arena, terms, terms->problem->analysis, terms->problem->machine, *plan};
  TL_EACH_AXIS (axis, l.analysis->parallel)
    if (tl_wave_count(terms->problem, plan, axis) > 1)
      l.wave_axes |= tl_axis_bit(axis);
  list_orders(&l);
  list_keeps(&l);
  list_combines(&l);
  if (!terms->is_paper_space) {
    list_deals(&l);
    list_sums(&l);
    list_zigzags(&l);
  }
  list_shares(&l);
  if (!terms->is_paper_space) {
    list_windows(&l);
    list_routes(&l);
    list_origins(&l);
  }
  return l.found;
}

void tl_take_choice(const tl_decision *decision, int choice, tl_plan *plan) {
  memcpy((uint8_t *)plan + decision->offset, decision->choices + choice * decision->size,
         decision->size);
}
