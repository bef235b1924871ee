// Contention on links. Pages are dealt over all banks, so a core's traffic is an equal share of the
// route to or from each; the busiest link sets the time.
#include "cost/steps.h"
#include "mapping/sharing.h"
#include "mapping/swap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int cores[TL_MAX_DIMENSIONS], group[TL_MAX_DIMENSIONS];
  int network, swapped_mover, writes, first_core_sends, relay, takes_turns;
  uint8_t origin[TL_MAX_DIMENSIONS];
} traffic_key;

struct tl_traffic {
  traffic_key key;
  tl_link_load cycles_per_byte;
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

// The traffic of one group, in the coordinates of the kernel.
typedef struct {
  const tl_schedule *schedule;
  const tl_stream *stream;
  int network, *nodes, *links;
  float *load, *offchip_load;
} spreading;

static int core_number(const tl_schedule *schedule, const int *coordinates) {
  int on_chip[TL_MAX_DIMENSIONS];
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    on_chip[d] = coordinates[d] + schedule->plan->origin[d];
  return tl_core_at(schedule->problem->machine, on_chip);
}

// A bit for each dimension along which a core is apart from the reader of its group.
static unsigned apart_from_reader(const spreading *s, const int *coordinates) {
  unsigned apart = 0;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++) {
    unsigned summed = tl_sender_dimensions(s->schedule, s->stream, d);
    int place = s->stream->reading == TL_READ_IN_TURNS ? s->stream->group[d] / 2 : 0;
    for (int other = 0; summed >> other; other++)
      place += summed >> other & 1 ? coordinates[other] : 0;
    apart |= (unsigned)(coordinates[d] % s->stream->group[d] != place % s->stream->group[d]) << d;
  }
  return apart;
}

static void add_send(const spreading *s, const int *sender, int receivers) {
  const tl_machine *machine = s->schedule->problem->machine;
  int count =
      tl_multicast_tree(machine, s->network, machine->core_nodes[core_number(s->schedule, sender)],
                        s->nodes, receivers, s->links);
  for (int i = 0; i < count; i++)
    s->load[s->links[i]] += 1 / machine->links[s->links[i]].bytes_per_cycle;
}

static void add_multicast(const spreading *s, const int *sender, unsigned dimensions) {
  int members = 1;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    members *= dimensions >> d & 1 ? s->stream->group[d] : 1;
  for (int member = 0; member < members; member++) {
    int at[TL_MAX_DIMENSIONS];
    for (int d = 0, rest = member; d < TL_MAX_DIMENSIONS; d++) {
      int extent = dimensions >> d & 1 ? s->stream->group[d] : 1;
      at[d] = sender[d] - sender[d] % extent + rest % extent;
      rest /= extent;
    }
    s->nodes[member] = s->schedule->problem->machine->core_nodes[core_number(s->schedule, at)];
  }
  add_send(s, sender, members);
}

// From the core that is at the head of a chain along one dimension.
static void add_chain(const spreading *s, const int *head, int d) {
  const tl_machine *machine = s->schedule->problem->machine;
  int extent = s->stream->group[d], step = tl_chain_step(machine, s->stream->mover, d) + extent;
  int from[TL_MAX_DIMENSIONS], to[TL_MAX_DIMENSIONS];
  memcpy(to, head, sizeof to);
  for (int hop = 1; hop < extent; hop++) {
    memcpy(from, to, sizeof from);
    to[d] += (to[d] + step) % extent - to[d] % extent;
    s->nodes[0] = machine->core_nodes[core_number(s->schedule, to)];
    add_send(s, from, 1);
  }
}

static int network_at(const tl_schedule *schedule, const tl_stream *stream, const int *at) {
  bool swaps = true;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    swaps &= at[d] >= tl_first_swapping(schedule, d);
  int mover = swaps ? tl_swapped_mover(schedule, stream->mover) : stream->mover;
  return schedule->problem->machine->movers[mover].network;
}

static void add_core(tl_model *model, const spreading *s, const int *at, bool writes) {
  unsigned apart = apart_from_reader(s, at);
  if (!apart) {
    const float *paths = bank_paths(model, s->network, writes, core_number(s->schedule, at));
    for (int link = 0; link < model->problem->machine->link_count; link++)
      s->offchip_load[link] += paths[link];
  }
  tl_relay_stages stages = tl_stages_of(s->stream);
  for (int stage = stages.count - 1; stage >= 0 && !(apart & stages.dimensions[stage]); stage--)
    if (!tl_is_multicast(s->stream))
      add_chain(s, at, __builtin_ctz(stages.dimensions[stage]));
    else
      add_multicast(s, at, stages.dimensions[stage]);
}

// Where readers take turns, the middle turn stands for all: only the first of a group can
// reach the rest without going round its ring. A ring is taken as a chain.
static tl_link_load busiest_link(tl_model *model, const tl_schedule *schedule,
                                 const tl_stream *stream, bool writes) {
  const tl_machine *machine = model->problem->machine;
  int *nodes = calloc(stream->group_size + machine->link_count, sizeof *nodes);
  float *load = calloc(2 * machine->link_count + 1, sizeof *load), offchip = 0, relay = 0, all = 0;
  // The chips of a slice are all alike.
  int cores = 1;
  for (int d = 0; d < machine->dimension_count && !machine->dimensions[d].spans_chips; d++)
    cores *= schedule->cores[d];
  for (int core = 0; nodes && load && core < cores; core++) {
    int at[TL_MAX_DIMENSIONS];
    for (int d = 0, rest = core; d < TL_MAX_DIMENSIONS; rest /= schedule->cores[d++])
      at[d] = rest % schedule->cores[d];
    spreading s = {schedule,
                   stream,
                   network_at(schedule, stream, at),
                   nodes,
                   nodes + stream->group_size,
                   load,
                   load + machine->link_count};
    add_core(model, &s, at, writes);
  }
  for (int link = 0; load && link < machine->link_count; link++) {
    offchip = fmaxf(offchip, load[machine->link_count + link]);
    relay = fmaxf(relay, load[link]);
    all = fmaxf(all, load[link] + load[machine->link_count + link]);
  }
  free(nodes);
  free(load);
  return (tl_link_load){offchip, relay, all};
}

tl_link_load tl_link_cycles_per_byte(tl_model *model, const tl_schedule *schedule,
                                     const tl_stream *stream, bool writes) {
  traffic_key key = {.network = model->problem->machine->movers[stream->mover].network,
                     .swapped_mover = tl_swapped_mover(schedule, stream->mover),
                     .writes = writes,
                     .first_core_sends = schedule->plan->first_core_sends,
                     .relay = stream->relay,
                     .takes_turns = stream->reading == TL_READ_IN_TURNS};
  memcpy(key.origin, schedule->plan->origin, sizeof key.origin);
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
