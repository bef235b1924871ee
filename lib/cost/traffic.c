// Contention on links. Pages are dealt over all banks, so a core's traffic is an equal share of the
// route to or from each; the busiest link sets the time.
#include "cost/steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int cores[TL_MAX_DIMENSIONS], group[TL_MAX_DIMENSIONS];
  int network, writes, first_core_sends;
} traffic_key;

struct tl_traffic {
  traffic_key key;
  double cycles_per_byte;
  struct tl_traffic *next;
};

static const int *banks_of(const tl_machine *machine, int core) {
  return machine->offchip.bank_nodes +
         tl_chip_of_core(machine, core) * machine->offchip.banks_per_chip;
}

double tl_average_round_trip(const tl_machine *machine) {
  const tl_offchip_memory *offchip = &machine->offchip;
  int network = machine->movers[0].network;
  int *links = calloc(2 * machine->link_count + 1, sizeof *links);
  int node = machine->core_nodes[machine->core_count / 2];
  const int *banks = banks_of(machine, machine->core_count / 2);
  double cycles = 0;
  for (int bank = 0; links && bank < offchip->banks_per_chip; bank++) {
    int count = tl_route(machine, network, node, banks[bank], links);
    count += tl_route(machine, network, banks[bank], node, links + count);
    for (int i = 0; i < count; i++)
      cycles += machine->links[links[i]].latency_cycles / offchip->banks_per_chip;
  }
  free(links);
  return cycles + machine->networks[network].latency_cycles;
}

// By link: the cycles that it spends on one byte of a core's traffic.
static const float *bank_paths(tl_model *model, int network, bool writes, int core) {
  const tl_machine *machine = model->problem->machine;
  float **paths = &model->bank_paths[(network * 2 + writes) * machine->core_count + core];
  if (*paths)
    return *paths;
  *paths = TL_NEW_ARRAY(model->arena, float, machine->link_count);
  int *links = calloc(machine->link_count + 1, sizeof *links);
  for (int bank = 0; links && bank < machine->offchip.banks_per_chip; bank++) {
    int ends[] = {banks_of(machine, core)[bank], machine->core_nodes[core]};
    int count = tl_route(machine, network, ends[writes], ends[!writes], links);
    for (int i = 0; i < count; i++)
      (*paths)[links[i]] +=
          1 / (machine->links[links[i]].bytes_per_cycle * machine->offchip.banks_per_chip);
  }
  free(links);
  return *paths;
}

static bool serves(const tl_schedule *schedule, const tl_stream *stream, const int *coordinates) {
  int dimensions = schedule->problem->machine->dimension_count;
  for (int d = 0; d < dimensions; d++) {
    int place = 0;
    for (int other = 0; other < dimensions; other++)
      if (tl_sender_dimensions(schedule, stream, d) >> other & 1)
        place += coordinates[other];
    if (coordinates[d] >= schedule->cores[d] ||
        coordinates[d] % stream->group[d] != place % stream->group[d])
      return false;
  }
  return true;
}

static void add_multicast(const tl_machine *machine, const tl_stream *stream, int sender,
                          float *load) {
  int *nodes = calloc(stream->group_size + machine->link_count, sizeof *nodes), receivers = 0;
  if (!nodes)
    return;
  for (int member = 0; member < stream->group_size; member++) {
    int coordinates[TL_MAX_DIMENSIONS];
    tl_core_coordinates(machine, sender, coordinates);
    for (int d = 0, rest = member; d < machine->dimension_count; rest /= stream->group[d++])
      coordinates[d] += rest % stream->group[d] - coordinates[d] % stream->group[d];
    if (tl_core_at(machine, coordinates) != sender)
      nodes[receivers++] = machine->core_nodes[tl_core_at(machine, coordinates)];
  }
  int *links = nodes + receivers;
  int count = tl_multicast_tree(machine, machine->movers[stream->mover].network,
                                machine->core_nodes[sender], nodes, receivers, links);
  for (int i = 0; i < count; i++)
    load[links[i]] += 1 / machine->links[links[i]].bytes_per_cycle;
  free(nodes);
}

static double busiest_link(tl_model *model, const tl_schedule *schedule, const tl_stream *stream,
                           bool writes) {
  const tl_machine *machine = model->problem->machine;
  float *load = calloc(machine->link_count + 1, sizeof *load), busiest = 0;
  for (int core = 0; load && core < machine->core_count; core++) {
    int coordinates[TL_MAX_DIMENSIONS];
    tl_core_coordinates(machine, core, coordinates);
    if (!serves(schedule, stream, coordinates))
      continue;
    const float *paths = bank_paths(model, machine->movers[stream->mover].network, writes, core);
    for (int link = 0; link < machine->link_count; link++)
      load[link] += paths[link];
    if (stream->group_size > 1)
      add_multicast(machine, stream, core, load);
  }
  for (int link = 0; load && link < machine->link_count; link++)
    busiest = fmaxf(busiest, load[link]);
  free(load);
  return busiest;
}

double tl_link_cycles_per_byte(tl_model *model, const tl_schedule *schedule,
                               const tl_stream *stream, bool writes) {
  traffic_key key = {.network = model->problem->machine->movers[stream->mover].network,
                     .writes = writes,
                     .first_core_sends = schedule->plan->first_core_sends};
  memcpy(key.cores, schedule->cores, sizeof key.cores);
  memcpy(key.group, stream->group, sizeof key.group);
  struct tl_traffic **link = &model->traffic;
  while (*link && memcmp(&(*link)->key, &key, sizeof key) != 0)
    link = &(*link)->next;
  struct tl_traffic *found = *link;
  if (found) {
    *link = found->next;
  } else {
    found = TL_NEW(model->arena, struct tl_traffic);
    *found = (struct tl_traffic){key, busiest_link(model, schedule, stream, writes)};
  }
  // A search asks about the same few patterns many times running.
  found->next = model->traffic;
  model->traffic = found;
  return found->cycles_per_byte;
}
