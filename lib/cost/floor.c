#include "cost/floor.h"

#include "support/integer.h"

#include <math.h>

// Rounding must not lift a floor above a time that equals it.
static double below(const tl_machine *machine, double cycles) {
  return (machine->launch_cycles + cycles) * (1 - 1e-9);
}

// At best, whole tiles are dealt out evenly.
static double largest_share(const tl_analysis *analysis, const tl_plan *plan, int axis) {
  int64_t extent = analysis->program->axes.items[axis].extent;
  int64_t unit = plan->block[axis] > 1 ? analysis->tile_size : 1;
  return (double)tl_ceil_divide(extent, unit * tl_plan_axis_cores(plan, axis)) * unit / extent;
}

tl_floors tl_floors_of(const tl_problem *problem) {
  tl_floors floors = {problem, tl_bound_of(problem), ~0U};
  TL_EACH (node, problem->analysis->program->nodes)
    if ((*node)->kind == TL_NODE_CONTRACT)
      floors.product_axes &= (*node)->axes | (*node)->reduced;
  return floors;
}

double tl_floor_of_placement(const tl_floors *floors, const tl_plan *plan) {
  const tl_problem *problem = floors->problem;
  const tl_bound *bound = &floors->bound;
  const tl_analysis *analysis = problem->analysis;
  double share = 1;
  for (int axis = 0; axis < analysis->program->axes.count; axis++)
    // Where trips may be skipped, or products differ, only an even share is certain.
    share *= analysis->sequential || !(floors->product_axes & tl_axis_bit(axis))
                 ? 1.0 / tl_plan_axis_cores(plan, axis)
                 : largest_share(analysis, plan, axis);
  const tl_machine *machine = problem->machine;
  return below(machine,
               fmax(bound->matrix_cycles * machine->core_count * share, bound->offchip_cycles));
}

double tl_floor_of_compute(const tl_machine *machine, const tl_estimate *estimate) {
  return below(machine, estimate->compute_cycles);
}

double tl_floor_of_traffic(const tl_machine *machine, const tl_estimate *estimate) {
  double peak = machine->offchip.bank_count * machine->offchip.bank_bytes_per_cycle;
  return below(machine, fmax(estimate->compute_cycles, estimate->offchip_bytes / peak));
}
