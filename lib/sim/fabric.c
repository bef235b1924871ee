#include "sim/fabric.h"

#include "support/integer.h"

// A bank, port or link on a path. Steps form a tree.
typedef struct step {
  double *free_at; // shared by every path that crosses it
  double cycles_per_byte, latency_cycles;
  bool is_bank;
  struct step *first_child, *sibling;
} step;

// Requests and acknowledgements are one flit on channels of their own: they take the links'
// latency, and do not queue behind data.
struct tl_path {
  step *first;
  const tl_network *network;
  int leaf_count;
  int64_t bank_granule_bytes;
  double lead_cycles, reply_cycles;
};

// Packets cut through: the head moves on as soon as it is served, and the tail follows.
typedef struct packet {
  tl_event head;
  tl_fabric *fabric;
  const step *at;
  double tail_time, wire_bytes, bank_bytes, reply_cycles;
  tl_tally *departed, *completed;
} packet;

struct tl_fabric {
  tl_arena *arena;
  const tl_machine *machine;
  tl_engine *engine;
  double *links_free_at, *banks_free_at, *ports_free_at;
  const tl_path **bank_paths;
  int *route, *nodes;
  step **step_into; // by node, while a tree is built
  tl_event *spare_packets;
};

typedef enum { OUTWARD, INWARD } direction;

tl_fabric *tl_fabric_create(tl_arena *arena, const tl_machine *machine, tl_engine *engine) {
  size_t lanes = 2 * (size_t)machine->network_count, banks = machine->offchip.bank_count;
  tl_fabric *fabric = TL_NEW(arena, tl_fabric);
  *fabric = (tl_fabric){
      arena,
      machine,
      engine,
      .links_free_at = TL_NEW_ARRAY(arena, double, machine->link_count),
      .banks_free_at = TL_NEW_ARRAY(arena, double, banks),
      .ports_free_at = TL_NEW_ARRAY(arena, double, lanes * machine->node_count),
      .bank_paths = TL_NEW_ARRAY(arena, const tl_path *, lanes * banks * machine->core_count),
      .route = TL_NEW_ARRAY(arena, int, machine->link_count),
      .nodes = TL_NEW_ARRAY(arena, int, machine->core_count),
      .step_into = TL_NEW_ARRAY(arena, step *, machine->node_count)};
  return fabric;
}

//===--- Paths ---===//

static step *add_step(tl_fabric *fabric, step *parent, double *free_at, double bytes_per_cycle,
                      double latency_cycles) {
  step *added = TL_NEW(fabric->arena, step);
  *added = (step){free_at, 1 / bytes_per_cycle, latency_cycles};
  if (parent) {
    added->sibling = parent->first_child;
    parent->first_child = added;
  }
  return added;
}

static step *add_port(tl_fabric *fabric, step *parent, int network, int node, direction way) {
  const tl_machine *machine = fabric->machine;
  double *free_at = &fabric->ports_free_at[(network * machine->node_count + node) * 2 + way];
  return add_step(fabric, parent, free_at, machine->networks[network].port_bytes_per_cycle, 0);
}

static step *add_bank(tl_fabric *fabric, step *parent, int bank, double efficiency) {
  const tl_offchip_memory *memory = &fabric->machine->offchip;
  step *added = add_step(fabric, parent, &fabric->banks_free_at[bank],
                         memory->bank_bytes_per_cycle * efficiency, memory->latency_cycles);
  added->is_bank = true;
  return added;
}

static double flight_cycles(tl_fabric *fabric, int network, int from_node, int to_node) {
  const tl_machine *machine = fabric->machine;
  double cycles = 0;
  int count = tl_route(machine, network, from_node, to_node, fabric->route);
  for (int i = 0; i < count; i++)
    cycles += machine->links[fabric->route[i]].latency_cycles;
  return cycles;
}

// Lays the steps from one node's port into the ports of others, and returns the last port.
static step *lay_path(tl_fabric *fabric, tl_path *path, int network, int from_node,
                      const int *to_nodes, int count) {
  const tl_machine *machine = fabric->machine;
  int link_count =
      count == 1 ? tl_route(machine, network, from_node, to_nodes[0], fabric->route)
                 : tl_multicast_tree(machine, network, from_node, to_nodes, count, fabric->route);
  step *source = add_port(fabric, path->first, network, from_node, OUTWARD), *port = NULL;
  path->first = path->first ? path->first : source;
  path->network = &machine->networks[network];
  path->leaf_count = count;
  path->lead_cycles = path->network->latency_cycles;
  fabric->step_into[from_node] = source;
  for (int i = 0; i < link_count; i++) {
    const tl_link *link = &machine->links[fabric->route[i]];
    fabric->step_into[link->to_node] = add_step(fabric, fabric->step_into[link->from_node],
                                                &fabric->links_free_at[fabric->route[i]],
                                                link->bytes_per_cycle, link->latency_cycles);
  }
  for (int i = 0; i < count; i++) {
    port = add_port(fabric, fabric->step_into[to_nodes[i]], network, to_nodes[i], INWARD);
    path->reply_cycles =
        tl_later(path->reply_cycles, flight_cycles(fabric, network, to_nodes[i], from_node));
  }
  return port;
}

static const tl_path **bank_path(tl_fabric *fabric, int network, int core, int bank,
                                 direction way) {
  const tl_machine *machine = fabric->machine;
  size_t lane = ((size_t)core * machine->network_count + network) * 2 + way;
  return &fabric->bank_paths[lane * machine->offchip.bank_count + bank];
}

const tl_path *tl_path_from_bank(tl_fabric *fabric, int network, int bank, int core) {
  const tl_path **known = bank_path(fabric, network, core, bank, INWARD);
  if (*known)
    return *known;
  const tl_machine *machine = fabric->machine;
  tl_path *path = TL_NEW(fabric->arena, tl_path);
  path->first = add_bank(fabric, NULL, bank, machine->offchip.read_efficiency);
  lay_path(fabric, path, network, machine->offchip.bank_nodes[bank], &machine->core_nodes[core], 1);
  path->bank_granule_bytes = machine->offchip.read_alignment_bytes;
  // The request goes the way that a reply would.
  path->lead_cycles += path->reply_cycles;
  return *known = path;
}

const tl_path *tl_path_to_bank(tl_fabric *fabric, int network, int core, int bank) {
  const tl_path **known = bank_path(fabric, network, core, bank, OUTWARD);
  if (*known)
    return *known;
  const tl_machine *machine = fabric->machine;
  tl_path *path = TL_NEW(fabric->arena, tl_path);
  step *port = lay_path(fabric, path, network, machine->core_nodes[core],
                        &machine->offchip.bank_nodes[bank], 1);
  add_bank(fabric, port, bank, machine->offchip.write_efficiency);
  path->bank_granule_bytes = machine->offchip.write_alignment_bytes;
  return *known = path;
}

const tl_path *tl_path_to_cores(tl_fabric *fabric, int network, int core, const int *cores,
                                int count) {
  const int *core_nodes = fabric->machine->core_nodes;
  tl_path *path = TL_NEW(fabric->arena, tl_path);
  for (int i = 0; i < count; i++)
    fabric->nodes[i] = core_nodes[cores[i]];
  lay_path(fabric, path, network, core_nodes[core], fabric->nodes, count);
  return path;
}

double tl_path_reply_cycles(const tl_path *path) {
  return path->reply_cycles;
}

//===--- Packets ---===//

static packet *new_packet(tl_fabric *fabric) {
  tl_event *spare = fabric->spare_packets;
  if (!spare)
    return TL_NEW(fabric->arena, packet);
  fabric->spare_packets = spare->next;
  return (packet *)spare;
}

static void cross_step(tl_engine *engine, tl_event *event) {
  packet *moving = (packet *)event;
  const step *here = moving->at;
  double start = tl_later(event->time, *here->free_at);
  double bytes = here->is_bank ? moving->bank_bytes : moving->wire_bytes;
  *here->free_at = start + bytes * here->cycles_per_byte;
  moving->tail_time = tl_later(moving->tail_time, *here->free_at) + here->latency_cycles;
  if (moving->departed) {
    tl_tally_finish(engine, moving->departed, moving->tail_time);
    moving->departed = NULL;
  }
  if (!here->first_child) {
    tl_tally_finish(engine, moving->completed, moving->tail_time + moving->reply_cycles);
    event->next = moving->fabric->spare_packets;
    moving->fabric->spare_packets = event;
    return;
  }
  for (const step *branch = here->first_child->sibling; branch; branch = branch->sibling) {
    packet *copy = new_packet(moving->fabric);
    *copy = *moving;
    copy->at = branch;
    tl_schedule(engine, &copy->head, start + here->latency_cycles);
  }
  moving->at = here->first_child;
  tl_schedule(engine, event, start + here->latency_cycles);
}

void tl_fabric_send(tl_fabric *fabric, const tl_transfer *transfer) {
  const tl_path *path = transfer->path;
  int64_t flit_bytes = path->network->flit_bytes;
  double start = tl_later(transfer->start, (double)fabric->engine->cycle) + path->lead_cycles;
  for (int64_t left = transfer->bytes; left > 0; left -= path->network->packet_bytes) {
    int64_t bytes = tl_min(left, path->network->packet_bytes);
    packet *sent = new_packet(fabric);
    *sent =
        (packet){.head.happen = cross_step,
                 .fabric = fabric,
                 .at = path->first,
                 .wire_bytes = (double)(tl_round_up(bytes, flit_bytes) + flit_bytes), // a header
                 .bank_bytes = (double)tl_round_up(bytes, tl_max(path->bank_granule_bytes, 1)),
                 .reply_cycles = transfer->acknowledged ? path->reply_cycles : 0,
                 .departed = transfer->departed,
                 .completed = transfer->completed};
    transfer->completed->pending += path->leaf_count;
    if (transfer->departed)
      transfer->departed->pending++;
    tl_schedule(fabric->engine, &sent->head, start);
  }
}
