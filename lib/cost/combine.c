// Handing partial results on. Each hop is a signal, the data and another signal; the rounds of a
// tree are a loop that the model counts like any other.
#include "cost/steps.h"

enum { QUEUE_OPERATIONS_PER_HOP = 6 };

static double sending_cycles(const tl_machine *machine, const tl_combine *combine) {
  const tl_mover *mover = &machine->movers[combine->mover];
  double cycles = 0;
  TL_EACH (part, combine->parts)
    cycles += mover->issue_cycles + (double)tl_block_tiles(part->incoming) *
                                        part->incoming->tile_bytes /
                                        machine->networks[mover->network].port_bytes_per_cycle;
  return cycles + QUEUE_OPERATIONS_PER_HOP * machine->scalar.queue_cycles;
}

static double merging_cycles(const tl_problem *problem, const tl_combine *combine) {
  double cycles = 0;
  for (const tl_step *step = combine->rounds->first; step; step = step->next)
    cycles += step->combine ? 0 : tl_compute_cycles(problem, step, combine->rounds);
  return cycles;
}

tl_combine_cost tl_combine_step_cost(const tl_model *model, const tl_step *step) {
  const tl_combine *combine = step->combine;
  const tl_machine *machine = model->problem->machine;
  // Between chips, this is part of the exchanges' cost.
  if (machine->is_single_threaded)
    return (tl_combine_cost){step->kind == TL_STEP_SEND ? sending_cycles(machine, combine) : 0};
  double sending = sending_cycles(machine, combine), hop = sending + model->round_trip_cycles;
  if (step->kind == TL_STEP_RECEIVE)
    return (tl_combine_cost){hop};
  // The first core's copy to itself crosses no link.
  tl_combine_cost cost = {
      sending + machine->networks[machine->movers[combine->mover].network].latency_cycles};
  // A chain has one round, which each member takes after the one behind it.
  if (combine->is_chain)
    cost.fill_cycles = (combine->cores - 2) * (hop + merging_cycles(model->problem, combine));
  if (combine->is_broadcast)
    cost =
        (tl_combine_cost){cost.cycles + cost.fill_cycles +
                          hop * (combine->is_chain ? combine->cores - 1 : combine->rounds->trips)};
  return cost;
}

double tl_moving_share(const tl_schedule *schedule, const tl_stream *stream) {
  double share = 1;
  TL_EACH_AXIS (axis, tl_first_core_axes(schedule, stream))
    share /= schedule->splits[axis].cores;
  return share;
}
