#include "tune/mutation.h"

#include "plan/decisions.h"
#include "plan/space.h"
#include "support/integer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_BUFFER = 4 };

typedef struct {
  tl_arena *scratch;
  const tl_search_terms *terms;
  const tl_problem *problem;
  uint64_t *random;
  tl_plan *plan;
} mutation;

static void change_decision(const mutation *m) {
  tl_decisions all = tl_list_decisions(m->scratch, m->terms, m->plan), open = {0};
  TL_EACH (decision, all)
    if (decision->count > 1)
      TL_APPEND(m->scratch, open, *decision);
  if (!open.count)
    return;
  const tl_decision *decision = &open.items[tl_draw_below(m->random, open.count)];
  tl_take_choice(decision, tl_draw_below(m->random, decision->count), m->plan);
}

// To the listed size that is nearest to `wanted`.
static void set_block(const mutation *m, int axis, double wanted) {
  int32_t blocks[TL_MAX_BLOCK_CHOICES];
  int count = tl_list_blocks(m->problem, axis, tl_plan_axis_cores(m->plan, axis), blocks);
  for (int i = 0; i < count; i++)
    if (!i || fabs(log(blocks[i] / wanted)) < fabs(log(m->plan->block[axis] / wanted)))
      m->plan->block[axis] = blocks[i];
  if (m->problem->analysis->parallel & tl_axis_bit(axis))
    m->plan->in_runs[axis] = tl_pads_waves(m->problem, m->plan, axis);
}

// By up to four times, either way.
static void change_block(const mutation *m) {
  tl_axes tiled = tl_plan_tile_axes(m->problem, m->plan);
  int skipped = tiled ? tl_draw_below(m->random, tl_axes_count(tiled)) : 0;
  TL_EACH_AXIS (axis, tiled)
    if (!skipped--)
      set_block(m, axis, m->plan->block[axis] * exp2(4 * tl_draw_share(m->random) - 2));
}

// The core's share keeps about as many blocks as it had.
static void change_cores(const mutation *m) {
  const tl_machine *machine = m->problem->machine;
  int d = tl_draw_below(m->random, machine->dimension_count), used = 0;
  while (used < TL_MAX_SPREADS && m->plan->spreads[d][used].cores)
    used++;
  if (!used)
    return;
  tl_spread *spread = &m->plan->spreads[d][tl_draw_below(m->random, used)];
  int axis = spread->axis, before = spread->cores;
  int room = machine->dimensions[d].size / (tl_plan_dimension_cores(m->plan, d) / before);
  int after = spread->cores = 1 + tl_draw_below(m->random, room);
  m->plan->origin[d] = 0;
  tl_drop_lone_spreads(m->plan);
  if (m->plan->block[axis] > 1)
    set_block(m, axis, (double)m->plan->block[axis] * before / after);
}

// The planner leaves out these three, since the model cannot judge them.
static void deepen_buffer(const mutation *m) {
  int count = m->problem->analysis->accesses.count;
  if (count)
    m->plan->routes[tl_draw_below(m->random, count)].depth =
        2 + tl_draw_below(m->random, DEEPEST_BUFFER - 1);
}

static void swap_movers(const mutation *m) {
  m->plan->swaps_movers = !m->plan->swaps_movers && m->problem->machine->mover_count > 1;
}

static void move_origin(const mutation *m) {
  const tl_machine *machine = m->problem->machine;
  int d = tl_draw_below(m->random, machine->dimension_count);
  int spare = machine->dimensions[d].size - tl_plan_dimension_cores(m->plan, d);
  if (spare > 0 && !machine->is_single_threaded)
    m->plan->origin[d] = tl_draw_below(m->random, tl_min(spare, UINT8_MAX) + 1);
}

// Moving one stream alone would crowd the mover that it joins.
static void trade_movers(const mutation *m) {
  for (int i = 0; i < m->problem->analysis->accesses.count; i++)
    m->plan->routes[i].mover = (m->plan->routes[i].mover + 1) % m->problem->machine->mover_count;
}

void tl_mutate_plan(tl_arena *scratch, const tl_search_terms *terms, uint64_t *random,
                    tl_plan *plan) {
  // Each is listed as often as it should be drawn.
  static void (*const changes[])(const mutation *) = {
      change_decision, change_decision, change_decision, change_decision, change_decision,
      change_decision, change_block,    change_block,    change_block,    change_cores,
      change_cores,    deepen_buffer,   swap_movers,     move_origin,     trade_movers};
  mutation m = {scratch, terms, terms->problem, random, plan};
  do
    changes[tl_draw_below(random, TL_LENGTH(changes))](&m);
  while (tl_draw_below(random, 2));
}

void tl_cross_plans(const tl_problem *problem, const tl_plan *other, uint64_t *random,
                    tl_plan *plan) {
  for (int i = 0; i < problem->analysis->accesses.count; i++)
    if (tl_draw_below(random, 2)) {
      uint8_t share = plan->routes[i].share;
      plan->routes[i] = other->routes[i];
      plan->routes[i].share = share;
    }
  if (tl_draw_below(random, 2))
    plan->swaps_movers = other->swaps_movers;
  if (tl_draw_below(random, 2))
    plan->sums = other->sums;
  bool has_same_cores = !memcmp(plan->spreads, other->spreads, sizeof plan->spreads);
  if (has_same_cores && tl_draw_below(random, 2))
    memcpy(plan->origin, other->origin, sizeof plan->origin);
}

double tl_plan_distance(const tl_plan *a, const tl_plan *b) {
  if (!memcmp(a, b, sizeof *a))
    return 0;
  double distance = 0;
  for (int axis = 0; axis < TL_MAX_AXES; axis++)
    if (a->block[axis] != b->block[axis])
      distance += fmin(0.5 + fabs(log2((double)a->block[axis] / b->block[axis])), 3);
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    distance += memcmp(a->spreads[d], b->spreads[d], sizeof a->spreads[d]) ? 3 : 0;
  int other_bytes = 0;
  for (size_t at = offsetof(tl_plan, rank); at < sizeof *a; at++)
    other_bytes += ((const uint8_t *)a)[at] != ((const uint8_t *)b)[at];
  return distance + other_bytes;
}
