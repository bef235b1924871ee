// Lays routes out as steps over the servers that all paths share.
#include "sim/fabric/parts.h"

#include "support/integer.h"

typedef enum { OUTWARD, INWARD } direction;

// A path while it is laid.
typedef struct {
  tl_fabric *fabric;
  tl_path *path;
  int network;
  tl_traffic_kind kind;
  tl_load_kind load;
} layer;

tl_fabric *tl_fabric_create(tl_arena *arena, const tl_machine *machine, tl_engine *engine) {
  size_t networks = machine->network_count, banks = machine->offchip.bank_count;
  tl_fabric *fabric = TL_NEW(arena, tl_fabric);
  *fabric = (tl_fabric){
      arena,
      machine,
      engine,
      .links = TL_NEW_ARRAY(arena, tl_server, machine->link_count),
      .banks = TL_NEW_ARRAY(arena, tl_server, banks),
      .ports = TL_NEW_ARRAY(arena, tl_server, 2 * networks * machine->node_count),
      .multicasters = TL_NEW_ARRAY(arena, tl_multicaster, networks * machine->core_count),
      .bank_paths =
          TL_NEW_ARRAY(arena, const tl_path *, 2 * networks * banks * machine->core_count),
      .route = TL_NEW_ARRAY(arena, int, machine->link_count),
      .nodes = TL_NEW_ARRAY(arena, int, machine->core_count),
      .step_into = TL_NEW_ARRAY(arena, tl_step *, machine->node_count)};
  // A buffer holds at least what is in flight towards it, or a lone stream would stall.
  for (const tl_link *link = machine->links; link < machine->links + machine->link_count; link++)
    fabric->in_flight_bytes[link->network] =
        tl_max(fabric->in_flight_bytes[link->network],
               (int64_t)(link->bytes_per_cycle * link->latency_cycles));
  return fabric;
}

void tl_fabric_record(tl_fabric *fabric, tl_recorder *recorder) {
  fabric->recorder = recorder;
  for (int link = 0; link < fabric->machine->link_count; link++)
    fabric->links[link].load = tl_link_load(recorder, link);
  for (int bank = 0; bank < fabric->machine->offchip.bank_count; bank++)
    fabric->banks[bank].load = tl_bank_load(recorder, bank);
}

static layer begin_path(tl_fabric *fabric, int network, tl_traffic_kind kind) {
  tl_path *path = TL_NEW(fabric->arena, tl_path);
  path->network = &fabric->machine->networks[network];
  path->leaf_count = 1;
  return (layer){fabric, path, network, kind, TL_ON_WIRE};
}

static tl_step *add_step(const layer *l, tl_step *parent, tl_server *server, double bytes_per_cycle,
                         double latency_cycles) {
  tl_step *added = TL_NEW(l->fabric->arena, tl_step);
  *added = (tl_step){server, NULL, 1 / bytes_per_cycle, latency_cycles, .load = l->load};
  if (parent) {
    added->sibling = parent->first_child;
    parent->first_child = added;
  } else {
    l->path->first = added;
  }
  return added;
}

// A multicast has reserved its way, and a route that has turned too often gets no limit.
static tl_step *limit_buffer(const layer *l, tl_step *step, int channel) {
  if (l->kind == TL_MULTICAST || channel >= TL_RING_CHANNELS || !l->path->network->buffer_bytes)
    return step;
  step->channel = &step->server->channels[l->kind][channel];
  step->channel->capacity_bytes =
      tl_max(l->path->network->buffer_bytes, l->fabric->in_flight_bytes[l->network]);
  if (step->load == TL_IN_BANK) // it also holds what it is working on
    step->channel->capacity_bytes += (int64_t)(step->latency_cycles / step->cycles_per_byte);
  step->channel->cycles_per_byte = step->cycles_per_byte;
  return step;
}

static tl_server *port_of(const layer *l, int node, direction way) {
  return &l->fabric->ports[(l->network * l->fabric->machine->node_count + node) * 2 + way];
}

static tl_step *add_port(const layer *l, tl_step *parent, int node, direction way) {
  const tl_network *network = l->path->network;
  double efficiency =
      way == OUTWARD && !(parent && parent->load == TL_IN_BANK) ? network->send_efficiency : 1;
  return add_step(l, parent, port_of(l, node, way), network->port_bytes_per_cycle * efficiency, 0);
}

static tl_step *add_link(const layer *l, tl_step *parent, int index) {
  const tl_link *link = &l->fabric->machine->links[index];
  return add_step(l, parent, &l->fabric->links[index], link->bytes_per_cycle, link->latency_cycles);
}

static tl_step *add_bank(const layer *l, tl_step *parent, int bank) {
  const tl_offchip_memory *memory = &l->fabric->machine->offchip;
  bool writes = l->kind == TL_REQUEST;
  double efficiency = writes ? memory->write_efficiency : memory->read_efficiency;
  tl_step *added =
      add_step(l, parent, &l->fabric->banks[bank], memory->bank_bytes_per_cycle * efficiency,
               writes ? memory->write_latency_cycles : memory->latency_cycles);
  added->load = TL_IN_BANK;
  added->least_cycles = writes ? memory->write_access_cycles : memory->read_access_cycles;
  l->path->bank_granule_bytes =
      writes ? memory->write_alignment_bytes : memory->read_alignment_bytes;
  // Each network has its own way into a bank, and they take turns.
  return limit_buffer(l, added, l->network % TL_RING_CHANNELS);
}

// Leaves the route in the fabric, and returns how many links it has.
static int find_route(const layer *l, int from_node, int to_node) {
  return tl_route(l->fabric->machine, l->network, from_node, to_node, l->fabric->route);
}

static double flight_cycles(const layer *l, int link_count) {
  double cycles = 0;
  for (int i = 0; i < link_count; i++)
    cycles += l->fabric->machine->links[l->fabric->route[i]].latency_cycles;
  return cycles;
}

static int dimension_of(const tl_machine *machine, const tl_link *link) {
  int d = 0;
  while (machine->nodes[link->from_node].position[d] == machine->nodes[link->to_node].position[d])
    d++;
  return d;
}

// Lays the steps from one node's port into another's, and returns that port. Within a dimension a
// packet changes channel when it rises after it has fallen, so no channels wait in a circle.
static tl_step *lay_route(const layer *l, tl_step *parent, int from_node, int to_node) {
  const tl_machine *machine = l->fabric->machine;
  tl_step *step = limit_buffer(l, add_port(l, parent, from_node, OUTWARD), 0);
  const tl_link *last = NULL;
  for (int i = 0, turns = 0, count = find_route(l, from_node, to_node); i < count; i++) {
    const tl_link *link = &machine->links[l->fabric->route[i]];
    if (!last || dimension_of(machine, last) != dimension_of(machine, link))
      turns = 0;
    else if (last->to_node < last->from_node && link->to_node > link->from_node)
      turns++;
    step = limit_buffer(l, add_link(l, step, l->fabric->route[i]), turns);
    last = link;
  }
  step = limit_buffer(l, add_port(l, step, to_node, INWARD), 0);
  l->path->reply_cycles = step->reply_cycles = flight_cycles(l, find_route(l, to_node, from_node));
  return step;
}

// Lays a read's request, after which the layer is ready for the answer.
static tl_step *lay_request(layer *l, int from_node, int to_node) {
  l->load = TL_HEADER_ONLY;
  tl_step *port = lay_route(l, NULL, from_node, to_node);
  l->kind = TL_ANSWER;
  l->load = TL_ON_WIRE;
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
  int near = machine->core_nodes[core], far = machine->offchip.bank_nodes[bank];
  layer l = begin_path(fabric, network, TL_REQUEST);
  tl_step *asked = lay_request(&l, near, far);
  lay_route(&l, add_bank(&l, asked, bank), far, near);
  return *known = l.path;
}

const tl_path *tl_path_to_bank(tl_fabric *fabric, int network, int core, int bank) {
  const tl_path **known = bank_path(fabric, network, core, bank, OUTWARD);
  if (*known)
    return *known;
  const tl_machine *machine = fabric->machine;
  layer l = begin_path(fabric, network, TL_REQUEST);
  tl_step *port = lay_route(&l, NULL, machine->core_nodes[core], machine->offchip.bank_nodes[bank]);
  add_bank(&l, port, bank)->reply_cycles = port->reply_cycles;
  return *known = l.path;
}

const tl_path *tl_path_from_core(tl_fabric *fabric, int network, int source, int core) {
  int near = fabric->machine->core_nodes[core], far = fabric->machine->core_nodes[source];
  layer l = begin_path(fabric, network, TL_REQUEST);
  tl_step *asked = lay_request(&l, near, far);
  lay_route(&l, asked, far, near);
  return l.path;
}

const tl_path *tl_path_to_core(tl_fabric *fabric, int network, int core, int target) {
  layer l = begin_path(fabric, network, TL_REQUEST);
  lay_route(&l, NULL, fabric->machine->core_nodes[core], fabric->machine->core_nodes[target]);
  return l.path;
}

static void add_reply_load(const layer *l, tl_server *server, double bytes_per_cycle) {
  double cycles = (double)l->path->network->flit_bytes / bytes_per_cycle;
  TL_EACH (load, l->path->reply_loads)
    if (load->server == server) {
      load->cycles += cycles;
      return;
    }
  TL_APPEND(l->fabric->arena, l->path->reply_loads, (tl_reply_load){server, cycles});
}

static void add_receiver(const layer *l, int from_node, int node) {
  tl_fabric *fabric = l->fabric;
  tl_path *path = l->path;
  const tl_network *network = path->network;
  tl_step *port = add_port(l, fabric->step_into[node], node, INWARD);
  path->reserve_cycles = tl_later(path->reserve_cycles, network->multicast_setup_cycles +
                                                            network->multicast_hop_cycles *
                                                                find_route(l, from_node, node));
  int count = find_route(l, node, from_node);
  port->reply_cycles = flight_cycles(l, count);
  path->reply_cycles = tl_later(path->reply_cycles, port->reply_cycles);
  add_reply_load(l, port_of(l, from_node, INWARD), network->port_bytes_per_cycle);
  for (int i = 0; i < count; i++)
    add_reply_load(l, &fabric->links[fabric->route[i]],
                   fabric->machine->links[fabric->route[i]].bytes_per_cycle);
}

const tl_path *tl_multicast_path(tl_fabric *fabric, int network, int core, const int *targets,
                                 int count) {
  const tl_machine *machine = fabric->machine;
  layer l = begin_path(fabric, network, TL_MULTICAST);
  int from_node = machine->core_nodes[core];
  for (int i = 0; i < count; i++)
    fabric->nodes[i] = machine->core_nodes[targets[i]];
  l.path->leaf_count = count;
  l.path->multicaster = &fabric->multicasters[core * machine->network_count + network];
  fabric->step_into[from_node] = add_port(&l, NULL, from_node, OUTWARD);
  int links = tl_multicast_tree(machine, network, from_node, fabric->nodes, count, fabric->route);
  for (int i = 0; i < links; i++) {
    const tl_link *link = &machine->links[fabric->route[i]];
    tl_step *step = add_link(&l, fabric->step_into[link->from_node], fabric->route[i]);
    fabric->step_into[link->to_node] = step;
    TL_APPEND(fabric->arena, l.path->tree, step->server);
  }
  for (int i = 0; i < count; i++)
    add_receiver(&l, from_node, fabric->nodes[i]);
  return l.path;
}

double tl_path_reply_cycles(const tl_path *path) {
  return path->reply_cycles;
}
