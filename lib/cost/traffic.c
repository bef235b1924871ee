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

// The traffic of one group, in the coordinates of the kernel.
typedef struct {
  const tl_schedule *schedule;
  const tl_stream *stream;
  int network, *nodes, *links;
  int *sends, *routes; // by link: how many cross it, to other cores and to or from banks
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
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    if (s->stream->group[d] > 1 && coordinates[d] % s->stream->group[d] !=
                                       tl_reader_place(s->schedule, s->stream, coordinates, d))
      apart |= 1U << d;
  return apart;
}

static void add_send(const spreading *s, const int *sender, int receivers) {
  const tl_machine *machine = s->schedule->problem->machine;
  int count =
      tl_multicast_tree(machine, s->network, machine->core_nodes[core_number(s->schedule, sender)],
                        s->nodes, receivers, s->links);
  for (int i = 0; i < count; i++)
    s->sends[s->links[i]]++;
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
  bool swaps = schedule->plan->swaps_movers;
  for (int d = 0; swaps && d < TL_MAX_DIMENSIONS; d++)
    swaps &= at[d] >= tl_first_swapping(schedule, d);
  int mover = swaps ? tl_swapped_mover(schedule, stream->mover) : stream->mover;
  return schedule->problem->machine->movers[mover].network;
}

static void add_core(tl_model *model, const spreading *s, const int *at, bool writes) {
  unsigned apart = apart_from_reader(s, at);
  if (!apart) {
    const tl_bank_route *ways =
        tl_routes_of_core(model->routes, s->network, writes, core_number(s->schedule, at));
    for (int bank = 0; bank < model->problem->machine->offchip.banks_per_chip; bank++)
      for (int i = 0; i < ways[bank].length; i++)
        s->routes[ways[bank].links[i]]++;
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
  int links = machine->link_count;
  int *room = calloc(3 * links + stream->group_size, sizeof *room);
  if (!room)
    abort();
  spreading s = {schedule,
                 stream,
                 .sends = room,
                 .routes = room + links,
                 .links = room + 2 * links,
                 .nodes = room + 3 * links};
  // The chips of a slice are all alike.
  int cores = 1, at[TL_MAX_DIMENSIONS] = {0};
  for (int d = 0; d < machine->dimension_count && !machine->dimensions[d].spans_chips; d++)
    cores *= schedule->cores[d];
  for (int core = 0; core < cores; core++) {
    s.network = network_at(schedule, stream, at);
    add_core(model, &s, at, writes);
    for (int d = 0; d < TL_MAX_DIMENSIONS && ++at[d] == schedule->cores[d]; d++)
      at[d] = 0;
  }
  tl_link_load most = {0};
  for (int link = 0; link < links; link++) {
    if (!s.sends[link] && !s.routes[link])
      continue;
    double cycles = 1 / machine->links[link].bytes_per_cycle, relay = s.sends[link] * cycles;
    double offchip = s.routes[link] * cycles / machine->offchip.banks_per_chip;
    most = (tl_link_load){fmax(most.offchip, offchip), fmax(most.relay, relay),
                          fmax(most.all, offchip + relay)};
  }
  free(room);
  return most;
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
  tl_link_load **known = (tl_link_load **)tl_table_slot(&model->traffic, &key, sizeof key);
  if (!*known)
    *(*known = TL_NEW(model->arena, tl_link_load)) = busiest_link(model, schedule, stream, writes);
  return **known;
}

// Many plans have the same readers, and only which cores they are matters.
static const tl_bank_assignment *assignment_of(tl_model *model, const tl_schedule *schedule,
                                               const tl_stream *stream,
                                               const tl_page_shards *shards) {
  const tl_machine *machine = model->problem->machine;
  int *cores = calloc(shards->shard_count, sizeof *cores);
  uint8_t *key = calloc(machine->core_count + 1, 1);
  if (!cores || !key)
    abort();
  int network = machine->movers[stream->mover].network;
  tl_list_shard_cores(schedule, stream, shards, cores);
  for (int i = 0; i < shards->shard_count; i++)
    key[cores[i]] = 1;
  key[machine->core_count] = network * 2 + !stream->access->load;
  tl_bank_assignment **known =
      (tl_bank_assignment **)tl_table_slot(&model->assignments, key, machine->core_count + 1);
  if (!*known)
    *(*known = TL_NEW(model->arena, tl_bank_assignment)) = tl_assign_banks(
        model->arena, model->routes, network, !stream->access->load, cores, shards->shard_count);
  free(cores);
  free(key);
  return *known;
}

const tl_bank_assignment *tl_near_banks_of(tl_model *model, const tl_schedule *schedule,
                                           const tl_stream *stream, const tl_page_shards *shards) {
  struct {
    tl_spread spreads[TL_MAX_DIMENSIONS][TL_MAX_SPREADS];
    uint8_t origin[TL_MAX_DIMENSIONS];
    int axes, mover, first_core_sends, writes;
  } key = {.axes = (int)stream->axes,
           stream->mover,
           schedule->plan->first_core_sends,
           !stream->access->load};
  memcpy(key.spreads, schedule->plan->spreads, sizeof key.spreads);
  memcpy(key.origin, schedule->plan->origin, sizeof key.origin);
  const tl_bank_assignment **known =
      (const tl_bank_assignment **)tl_table_slot(&model->near_loads, &key, sizeof key);
  if (!*known)
    *known = assignment_of(model, schedule, stream, shards);
  return *known;
}
