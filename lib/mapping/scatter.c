#include "mapping/scatter.h"

#include "mapping/cuts.h"

static void add_combines(tl_arena *arena, const tl_loop *loop, tl_combines *found) {
  if (loop->combine)
    TL_APPEND(arena, *found, loop->combine);
  for (const tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_LOOP)
      add_combines(arena, step->loop, found);
}

tl_combines tl_list_combines(tl_arena *arena, const tl_schedule *schedule) {
  tl_combines found = {0};
  if (schedule->divided)
    add_combines(arena, &schedule->root, &found);
  return found;
}

unsigned tl_dimensions_of(const tl_schedule *schedule, tl_axes axes) {
  unsigned dimensions = 0;
  for (int d = 0; axes && d < TL_MAX_DIMENSIONS; d++)
    for (int i = 0; i < TL_MAX_SPREADS; i++) {
      tl_spread spread = schedule->plan->spreads[d][i];
      dimensions |= (unsigned)(spread.cores && axes & tl_axis_bit(spread.axis)) << d;
    }
  return dimensions;
}

static bool launch_wants_copies(const tl_schedule *schedule) {
  const tl_analysis *analysis = schedule->problem->analysis;
  unsigned dimensions = tl_dimensions_of(schedule, schedule->divided);
  for (int i = 0; i < analysis->program->storages.count; i++) {
    int64_t cuts[TL_MAX_DIMENSIONS];
    if (!analysis->storages[i].written ||
        !tl_cut_storage(NULL, schedule->problem, schedule->tiling->views[i], i, cuts))
      continue;
    for (int d = 0; d < schedule->problem->machine->dimension_count; d++)
      if (dimensions >> d & 1 && cuts[d] < 0)
        return true;
  }
  return false;
}

static bool is_innermost_wave(const tl_schedule *schedule, const tl_loop *loop) {
  tl_axes parallel = schedule->problem->analysis->parallel;
  for (const tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_LOOP && parallel & tl_axis_bit(step->loop->axis))
      return false;
  return parallel & tl_axis_bit(loop->axis);
}

// In a reduce-scatter, neighbours work on different blocks at once. So they can exchange nothing
// but one partial result a wave.
void tl_place_totals(tl_arena *arena, tl_schedule *schedule) {
  tl_combines combines = tl_list_combines(arena, schedule);
  if (!combines.count)
    return;
  schedule->all_reduces = launch_wants_copies(schedule);
  TL_EACH (combine, combines)
    schedule->all_reduces |= (*combine)->is_broadcast;
  const tl_combine *first = combines.items[0];
  const tl_loop *wave = first->rounds->parent;
  if (schedule->all_reduces || combines.count > 1 || tl_axes_count(schedule->divided) > 1 ||
      !is_innermost_wave(schedule, wave) || wave->trips % first->cores)
    return;
  schedule->scattered = tl_axis_bit(wave->axis);
  schedule->splits[wave->axis].interleave = first->cores;
}
