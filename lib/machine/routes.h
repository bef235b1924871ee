// Making a machine's nodes, links and routes from a grid and its families of links.
#ifndef TL_MACHINE_ROUTES_H
#define TL_MACHINE_ROUTES_H

#include "machine/machine.h"
#include "support/job.h"

enum { TL_MAX_EXTENT = 256, TL_MAX_NODES = 32768, TL_MAX_LINK_FAMILIES = 16 };

// The links that leave every node in one direction.
typedef struct {
  int dimension;
  int next[TL_MAX_EXTENT]; // the position reached from each position, or -1
  double bytes_per_cycle, latency_cycles;
} tl_link_family;

// Routes cross the dimensions in the order in which the families first name them.
typedef struct {
  tl_location location;
  int family_count;
  tl_link_family families[TL_MAX_LINK_FAMILIES];
} tl_topology;

// Nodes are numbered with the first dimension fastest.
int tl_node_at(const tl_machine *machine, const int *position);

// Sets the nodes, links, routes and chip network of a machine that has all else, from one topology
// for each network. Fails unless each reaches every node of a chip, or is the one that joins all
// chips. That one meets a chip at its first bank.
bool tl_machine_connect(tl_job *job, tl_machine *machine, const tl_topology *topologies);

#endif
