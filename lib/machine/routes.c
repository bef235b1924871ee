// Dimension-order routing. The paths from one node form a tree, so a route and a multicast are
// both found by walking back from the destination.
#include "machine/routes.h"

#include <string.h>

// The last hop of a shortest path along one dimension.
typedef struct {
  int16_t previous, family;
} hop;

typedef struct {
  int dimension, extent, stride;
  hop *last_hops; // [from][to]
} leg;

struct tl_routes {
  bool joins_chips;
  int leg_count, family_count;
  leg legs[TL_MAX_DIMENSIONS];
  int *leaving; // [node][family]: a link
};

int tl_node_at(const tl_machine *machine, const int *position) {
  int node = 0;
  for (int d = machine->dimension_count - 1; d >= 0; d--)
    node = node * machine->dimensions[d].extent + position[d];
  return node;
}

static int stride_of(const tl_machine *machine, int dimension) {
  int stride = 1;
  for (int d = 0; d < dimension; d++)
    stride *= machine->dimensions[d].extent;
  return stride;
}

static void make_nodes(tl_arena *arena, tl_machine *machine) {
  machine->node_count = stride_of(machine, machine->dimension_count);
  tl_network_node *nodes = TL_NEW_ARRAY(arena, tl_network_node, machine->node_count);
  for (int node = 0; node < machine->node_count; node++)
    for (int d = 0; d < machine->dimension_count; d++)
      nodes[node].position[d] = node / stride_of(machine, d) % machine->dimensions[d].extent;
  machine->nodes = nodes;
}

// Breadth first, so a tie goes to the earlier family. Returns a position out of reach, or -1.
static int search_from(const tl_topology *topology, leg *leg, int from) {
  hop *last_hops = &leg->last_hops[from * leg->extent];
  bool reached[TL_MAX_EXTENT] = {0};
  int queue[TL_MAX_EXTENT] = {from}, count = 1;
  reached[from] = true;
  for (int i = 0; i < count; i++)
    for (int f = 0; f < topology->family_count; f++) {
      const tl_link_family *family = &topology->families[f];
      int next = family->dimension == leg->dimension ? family->next[queue[i]] : -1;
      if (next < 0 || reached[next])
        continue;
      reached[next] = true;
      last_hops[next] = (hop){queue[i], f};
      queue[count++] = next;
    }
  for (int to = 0; to < leg->extent; to++)
    if (!reached[to])
      return to;
  return -1;
}

static bool add_leg(tl_job *job, const tl_machine *machine, int network,
                    const tl_topology *topology, int dimension, struct tl_routes *routes) {
  for (int i = 0; i < routes->leg_count; i++)
    if (routes->legs[i].dimension == dimension)
      return true;
  const char *name = machine->dimensions[dimension].name;
  int extent = machine->dimensions[dimension].extent;
  leg *added = &routes->legs[routes->leg_count++];
  *added = (leg){dimension, extent, stride_of(machine, dimension),
                 TL_NEW_ARRAY(job->arena, hop, extent * extent)};
  for (int from = 0; from < extent; from++) {
    int missed = search_from(topology, added, from);
    if (missed >= 0)
      return TL_FAIL(job, topology->location,
                     "network '%s' has no route from %s=%d to %s=%d; give it links both ways "
                     "(%s+1 %s-1), or links one way that wrap",
                     machine->networks[network].name, name, from, name, missed, name, name);
  }
  return true;
}

static int chip_of_node(const tl_machine *machine, int node) {
  return node / (machine->node_count / machine->chip_count);
}

// Where the node's chip meets the chip network.
static int gateway_of(const tl_machine *machine, int node) {
  return machine->offchip.bank_nodes[chip_of_node(machine, node) * machine->offchip.banks_per_chip];
}

static bool add_legs(tl_job *job, const tl_machine *machine, int network,
                     const tl_topology *topology, struct tl_routes *routes) {
  for (int f = 0; f < topology->family_count; f++) {
    int dimension = topology->families[f].dimension;
    bool spans_chips = machine->dimensions[dimension].spans_chips;
    if (f && spans_chips != routes->joins_chips)
      return TL_FAIL(job, topology->location,
                     "network '%s' has links both within and between chips; make it two networks",
                     machine->networks[network].name);
    routes->joins_chips = spans_chips;
    if (!add_leg(job, machine, network, topology, dimension, routes))
      return false;
  }
  for (int d = 0; d < machine->dimension_count; d++)
    if (machine->dimensions[d].spans_chips == routes->joins_chips &&
        !add_leg(job, machine, network, topology, d, routes))
      return false;
  return true;
}

static bool find_chip_network(tl_job *job, tl_machine *machine, const tl_topology *topologies) {
  int found = -1;
  for (int n = 0; n < machine->network_count; n++) {
    if (machine->routes[n].joins_chips && found >= 0)
      return TL_FAIL(job, topologies[n].location, "only one network may join the chips");
    found = machine->routes[n].joins_chips ? n : found;
  }
  if (found < 0 && machine->chip_count > 1)
    return TL_FAIL(
        job, topologies[0].location,
        "no network joins the chips; add one with links along the dimensions that span them");
  for (int i = 0; i < machine->mover_count; i++)
    if (machine->movers[i].network == found)
      return TL_FAIL(job, topologies[found].location,
                     "'%s' joins chips, so it cannot carry '%s' to the banks; give that mover a "
                     "network within the chip",
                     machine->networks[found].name, machine->movers[i].name);
  machine->chip_network = machine->chip_count > 1 ? found : -1;
  return true;
}

static void add_links(tl_machine *machine, tl_link *links, int network, const tl_topology *topology,
                      int *leaving) {
  for (int node = 0; node < machine->node_count; node++)
    for (int f = 0; f < topology->family_count; f++) {
      const tl_link_family *family = &topology->families[f];
      int from = machine->nodes[node].position[family->dimension], to = family->next[from];
      if (to < 0 || to == from ||
          (machine->routes[network].joins_chips && node != gateway_of(machine, node)))
        continue;
      leaving[node * topology->family_count + f] = machine->link_count;
      links[machine->link_count++] =
          (tl_link){network, node, node + (to - from) * stride_of(machine, family->dimension),
                    family->bytes_per_cycle, family->latency_cycles};
    }
}

bool tl_machine_connect(tl_job *job, tl_machine *machine, const tl_topology *topologies) {
  make_nodes(job->arena, machine);
  int family_count = 0;
  for (int n = 0; n < machine->network_count; n++)
    family_count += topologies[n].family_count;
  tl_link *links = TL_NEW_ARRAY(job->arena, tl_link, machine->node_count * family_count);
  struct tl_routes *routes = TL_NEW_ARRAY(job->arena, struct tl_routes, machine->network_count);
  machine->links = links;
  machine->routes = routes;
  for (int n = 0; n < machine->network_count; n++) {
    const tl_topology *topology = &topologies[n];
    if (!add_legs(job, machine, n, topology, &routes[n]))
      return false;
    routes[n].family_count = topology->family_count;
    routes[n].leaving = TL_NEW_ARRAY(job->arena, int, machine->node_count * topology->family_count);
    add_links(machine, links, n, topology, routes[n].leaving);
  }
  return find_chip_network(job, machine, topologies);
}

// Writes the route's links in order of travel. With `in_tree`, it leaves out those before the last
// node marked there, and marks the others.
static int trace(const tl_machine *machine, int network, int from_node, int node, bool *in_tree,
                 int *links) {
  const struct tl_routes *routes = &machine->routes[network];
  int count = 0;
  for (int i = routes->leg_count - 1; i >= 0; i--) {
    const leg *leg = &routes->legs[i];
    int from = machine->nodes[from_node].position[leg->dimension];
    int at = machine->nodes[node].position[leg->dimension];
    const hop *last_hops = &leg->last_hops[from * leg->extent];
    while (at != from && !(in_tree && in_tree[node])) {
      if (in_tree)
        in_tree[node] = true;
      hop last = last_hops[at];
      node += (last.previous - at) * leg->stride;
      at = last.previous;
      links[count++] = routes->leaving[node * routes->family_count + last.family];
    }
  }
  for (int i = 0; i < count / 2; i++) {
    int link = links[i];
    links[i] = links[count - 1 - i];
    links[count - 1 - i] = link;
  }
  return count;
}

static int trace_across_chips(const tl_machine *machine, int network, int from_node, int to_node,
                              bool *in_tree, int *links) {
  int inner = machine->routes[network].joins_chips ? machine->movers[0].network : network;
  if (machine->chip_count == 1 ||
      chip_of_node(machine, from_node) == chip_of_node(machine, to_node))
    return trace(machine, inner, from_node, to_node, in_tree, links);
  int leaving = gateway_of(machine, from_node), entering = gateway_of(machine, to_node);
  int count = trace(machine, inner, from_node, leaving, in_tree, links);
  count += trace(machine, machine->chip_network, leaving, entering, in_tree, links + count);
  return count + trace(machine, inner, entering, to_node, in_tree, links + count);
}

int tl_route(const tl_machine *machine, int network, int from_node, int to_node, int *links) {
  return trace_across_chips(machine, network, from_node, to_node, NULL, links);
}

int tl_multicast_tree(const tl_machine *machine, int network, int from_node, const int *to_nodes,
                      int to_count, int *links) {
  bool in_tree[TL_MAX_NODES];
  memset(in_tree, 0, machine->node_count);
  int count = 0;
  for (int i = 0; i < to_count; i++)
    count += trace_across_chips(machine, network, from_node, to_nodes[i], in_tree, links + count);
  return count;
}
