// Gives cores banks of their own, so that the traffic between them crowds no link.
#ifndef TL_MACHINE_ASSIGNMENT_H
#define TL_MACHINE_ASSIGNMENT_H

#include "machine/bank_routes.h"

// Each core deals its pages to `lanes` banks in turn, which need not differ. Every bank has as many
// lanes as any other.
typedef struct {
  int lanes;
  int *banks;                   // by core, then lane
  double cycles_per_byte;       // of the busiest link, when every core moves one
  double route_cycles_per_byte; // likewise, of all the links of the most crowded route
} tl_bank_assignment;

// The machine is one chip. The order of the cores does not change what each gets.
tl_bank_assignment tl_assign_banks(tl_arena *arena, tl_bank_routes *routes, int network,
                                   bool writes, const int *cores, int core_count);

#endif
