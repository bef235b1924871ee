// Movers that trade their work on part of the cores, so that a stream uses both networks.
#ifndef TL_MAPPING_SWAP_H
#define TL_MAPPING_SWAP_H

#include "mapping/schedule.h"

// The mover that does this one's work on the cores that swap. Scratch memory belongs to a thread,
// so a mover with any keeps its work. So do movers of one network, which must not both multicast.
static inline int tl_swapped_mover(const tl_schedule *schedule, int mover) {
  const tl_machine *machine = schedule->problem->machine;
  int last = machine->mover_count - 1;
  if (!schedule->plan->swaps_movers ||
      machine->movers[0].network == machine->movers[last].network || schedule->scratch[0] ||
      schedule->scratch[last])
    return mover;
  return mover == 0 ? last : mover == last ? 0 : mover;
}

// A core swaps if it is at least this far along every dimension: past the middle of the first, and
// clear of the first row, whose cores may be senders.
static inline int tl_first_swapping(const tl_schedule *schedule, int dimension) {
  return dimension == 0 ? schedule->cores[0] / 2 + 1 : schedule->cores[dimension] > 1;
}

#endif
