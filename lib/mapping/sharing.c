#include "mapping/sharing.h"

#include <stdlib.h>

tl_relay_stages tl_stages_of(const tl_stream *stream) {
  tl_relay_stages stages = {0};
  for (int d = TL_MAX_DIMENSIONS - 1; d >= 0; d--) {
    if (stream->group[d] == 1)
      continue;
    stages.count += !stages.count || stream->relay != TL_RELAY_MULTICAST;
    stages.dimensions[stages.count - 1] |= 1U << d;
  }
  return stages;
}

unsigned tl_sender_dimensions(const tl_schedule *schedule, const tl_stream *stream, int dimension) {
  unsigned others = 0;
  for (int d = 0; d < schedule->problem->machine->dimension_count; d++)
    if (stream->group[d] == 1 && schedule->cores[d] > 1)
      others |= 1U << d;
  return schedule->plan->first_core_sends || stream->group[dimension] == 1 ? 0 : others;
}

int tl_reader_place(const tl_schedule *schedule, const tl_stream *stream, const int *coordinates,
                    int dimension) {
  if (stream->group[dimension] == 1)
    return 0;
  unsigned summed = tl_sender_dimensions(schedule, stream, dimension);
  int place = stream->reading == TL_READ_IN_TURNS ? stream->group[dimension] / 2 : 0;
  for (int other = 0; summed >> other; other++)
    place += summed >> other & 1 ? coordinates[other] : 0;
  return place % stream->group[dimension];
}

int tl_chain_step(const tl_machine *machine, int mover, int dimension) {
  int next[TL_MAX_DIMENSIONS] = {0}, network = machine->movers[mover].network;
  next[dimension] = 1;
  int first = machine->core_nodes[0], second = machine->core_nodes[tl_core_at(machine, next)];
  int *links = malloc((machine->link_count + 1) * sizeof *links);
  bool backwards = links && tl_route(machine, network, second, first, links) <
                                tl_route(machine, network, first, second, links);
  free(links);
  return backwards ? -1 : 1;
}
