#include "mapping/reach.h"

#include "ir/node.h"
#include "support/integer.h"

#include <math.h>
#include <string.h>

typedef struct {
  const tl_schedule *schedule;
  bool stores;
} walk;

// Sets how far each dimension that carries the axis moves a chip on, from `step` up, and returns
// the step beyond them all. Zero if the axis shares a dimension with another, so that the steps are
// uneven.
static int64_t find_steps(const tl_schedule *schedule, int axis, int64_t step, int64_t *steps) {
  const tl_machine *machine = schedule->problem->machine;
  for (int d = 0; d < machine->dimension_count; d++) {
    const tl_spread *spreads = schedule->plan->spreads[d];
    for (int i = 0; machine->dimensions[d].spans_chips && i < TL_MAX_SPREADS; i++) {
      if (!spreads[i].cores || spreads[i].axis != axis)
        continue;
      if (spreads[i].cores != schedule->cores[d])
        return 0;
      steps[d] = step;
      step *= spreads[i].cores;
    }
  }
  return step;
}

static void add_range(tl_reach *reach, double coefficient, double low, double high) {
  reach->low += fmin(coefficient * low, coefficient * high);
  reach->high += fmax(coefficient * low, coefficient * high);
}

// What a reduce-scatter stores of an axis is dealt to the chips of the ring.
static void add_axis(const walk *w, tl_reach *reach, int64_t coefficient, int axis) {
  const tl_schedule *schedule = w->schedule;
  const tl_split *split = &schedule->splits[axis];
  int64_t steps[TL_MAX_DIMENSIONS] = {0}, length = split->extent;
  int64_t span = split->block * split->trips * split->chip_cores;
  bool is_even = find_steps(schedule, axis, span, steps);
  if (w->stores && !schedule->all_reduces && schedule->scattered & tl_axis_bit(axis)) {
    span /= split->interleave;
    is_even &= find_steps(schedule, __builtin_ctz(schedule->divided), span, steps) != 0;
  }
  if (is_even && coefficient > 0) {
    length = tl_min(length, span);
    for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
      reach->steps[d] += tl_multiply(coefficient, steps[d]);
  }
  bool is_first = reach->low == 0 && reach->high == 0;
  reach->axis = is_first && coefficient == 1 ? axis : -1;
  add_range(reach, (double)coefficient, 0, (double)length - 1);
}

static void add_term(const walk *w, tl_reach *reach, int64_t coefficient, const tl_node *atom) {
  if (atom->kind == TL_NODE_AXIS) {
    add_axis(w, reach, coefficient, atom->axis);
    return;
  }
  add_range(reach, (double)coefficient, (double)atom->low, (double)atom->high);
  reach->axis = -1;
}

static tl_reach reach_of_terms(const walk *w, const tl_terms *terms, int64_t unit, int tile_axis) {
  tl_reach reach = {(double)(terms->constant * unit), (double)(terms->constant * unit), .axis = -1};
  TL_EACH (term, terms->terms)
    add_term(w, &reach, term->coefficient * unit, term->atom);
  if (tile_axis >= 0)
    add_axis(w, &reach, 1, tile_axis);
  return reach;
}

// The positions of the flat array, which count as rows only if a chip's step is whole rows.
static tl_reach reach_of_rows(const walk *w, const tl_access *access, int64_t pitch) {
  tl_sum offset = tl_sum_of(&access->offset);
  tl_reach reach = {(double)offset.constant, (double)offset.constant};
  for (int i = 0; i < offset.count; i++)
    add_term(w, &reach, offset.coefficients[i], offset.terms[i]);
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++) {
    if (reach.steps[d] % pitch)
      return (tl_reach){-INFINITY, INFINITY, .axis = -1};
    reach.steps[d] /= pitch;
  }
  reach.low = floor(reach.low / (double)pitch);
  reach.high = floor(reach.high / (double)pitch);
  reach.axis = -1;
  return reach;
}

static void join(tl_reach *all, const tl_reach *one) {
  if (memcmp(all->steps, one->steps, sizeof all->steps) != 0)
    *all = (tl_reach){-INFINITY, INFINITY};
  all->low = fmin(all->low, one->low);
  all->high = fmax(all->high, one->high);
  all->axis = -1;
}

void tl_find_reach(const tl_schedule *schedule, int storage, tl_reach sides[TL_VIEW_RANK]) {
  const tl_analysis *analysis = schedule->problem->analysis;
  tl_view view = schedule->tiling->views[storage];
  bool is_first = true;
  for (int side = 0; side < TL_VIEW_RANK; side++)
    sides[side] = (tl_reach){.axis = -1};
  for (int i = 0; i < analysis->accesses.count; i++) {
    const tl_pattern *pattern = &schedule->tiling->patterns[i];
    if (analysis->accesses.items[i].storage != storage)
      continue;
    walk w = {schedule, !analysis->accesses.items[i].load};
    tl_reach own[TL_VIEW_RANK] = {{.axis = -1}, {.axis = -1}, {.axis = -1}};
    if (view.tiled) {
      own[TL_BATCHES] = reach_of_terms(&w, &pattern->batch, 1, -1);
      own[TL_ROWS] = reach_of_terms(&w, &pattern->row, analysis->tile_size, pattern->row_axis);
      own[TL_COLUMNS] =
          reach_of_terms(&w, &pattern->column, analysis->tile_size, pattern->column_axis);
    } else {
      own[TL_ROWS] = reach_of_rows(&w, &analysis->accesses.items[i], view.columns);
    }
    for (int side = 0; side < TL_VIEW_RANK; side++)
      if (is_first)
        sides[side] = own[side];
      else
        join(&sides[side], &own[side]);
    is_first = false;
  }
}
