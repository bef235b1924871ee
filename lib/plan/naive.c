#include "plan/placements.h"
#include "plan/search.h"
#include "support/integer.h"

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

static bool divides(const tl_problem *problem, const tl_plan *plan) {
  TL_EACH_AXIS (axis, problem->analysis->divisible)
    if (tl_plan_axis_cores(plan, axis) > 1)
      return true;
  return false;
}

void tl_search_naive(tl_trials *trials) {
  const tl_problem *problem = trials->problem;
  tl_axes tiled = problem->analysis->tilings.items[0]->axes;
  tl_placements placements = tl_list_placements(trials->arena, trials->terms, tiled, true);
  TL_EACH (placement, placements.list) {
    tl_plan plan = tl_placed_plan(problem, placement);
    if (divides(problem, &plan) && placements.list.count > 1)
      continue;
    TL_EACH_AXIS (axis, tiled) {
      const tl_axis *source = &problem->analysis->program->axes.items[axis];
      int64_t block = tl_min(tl_min(source->source_block, source->extent), TL_MAX_BLOCK);
      plan.block[axis] = tl_max(plan.block[axis], tl_round_up(block, problem->analysis->tile_size));
    }
    while (!tl_trial_fits(tl_try_plan(trials, &plan)) && shrink(problem, &plan))
      continue;
  }
}
