#include "mapping/plan.h"

#include "support/integer.h"

tl_plan tl_default_plan(const tl_problem *problem) {
  const tl_analysis *analysis = problem->analysis;
  tl_plan plan = {0};
  for (int axis = 0; axis < analysis->program->axes.count; axis++) {
    plan.block[axis] = 1;
    plan.rank[axis] = axis;
  }
  for (int i = 0; i < analysis->accesses.count; i++) {
    int mover = analysis->accesses.items[i].load ? 0 : problem->machine->mover_count - 1;
    plan.routes[i] = (tl_route_choice){.depth = 2, .mover = mover};
  }
  return plan;
}

tl_axes tl_plan_tile_axes(const tl_problem *problem, const tl_plan *plan) {
  tl_axes axes = 0;
  for (int axis = 0; axis < problem->analysis->program->axes.count; axis++)
    if (plan->block[axis] > 1)
      axes |= tl_axis_bit(axis);
  return axes;
}

int64_t tl_plan_axis_cores(const tl_plan *plan, int axis) {
  int64_t cores = 1;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    for (int i = 0; i < TL_MAX_SPREADS && plan->spreads[d][i].cores; i++)
      if (plan->spreads[d][i].axis == axis)
        cores = tl_multiply(cores, plan->spreads[d][i].cores);
  return cores;
}

int tl_plan_sharers(const tl_plan *plan, int dimension, tl_axes axes) {
  const tl_spread *spreads = plan->spreads[dimension];
  int64_t cores = 1;
  for (int i = 0; i < TL_MAX_SPREADS && spreads[i].cores; i++) {
    if (axes & tl_axis_bit(spreads[i].axis))
      break;
    cores = tl_min(cores * spreads[i].cores, INT32_MAX);
  }
  return cores;
}

int tl_plan_dimension_cores(const tl_plan *plan, int dimension) {
  return tl_plan_sharers(plan, dimension, 0);
}

int tl_plan_wave_order(const tl_problem *problem, const tl_plan *plan, int *axes) {
  int count = 0;
  TL_EACH_AXIS (axis, problem->analysis->parallel) {
    int place = count++;
    for (; place && plan->rank[axes[place - 1]] > plan->rank[axis]; place--)
      axes[place] = axes[place - 1];
    axes[place] = axis;
  }
  return count;
}

void tl_hold_lanes_whole(const tl_problem *problem, tl_axes tiled, tl_plan *plan) {
  const tl_analysis *analysis = problem->analysis;
  TL_EACH_AXIS (axis, tiled & ~analysis->parallel) {
    const tl_axis *source = &analysis->program->axes.items[axis];
    int64_t block = tl_round_up(source->extent, analysis->tile_size);
    if (source->source_block >= source->extent && block <= TL_MAX_BLOCK)
      plan->block[axis] = block;
  }
}
