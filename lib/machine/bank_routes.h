// The routes between cores and their chip's banks, each found once.
#ifndef TL_MACHINE_BANK_ROUTES_H
#define TL_MACHINE_BANK_ROUTES_H

#include "machine/machine.h"
#include "support/arena.h"

typedef struct {
  const int *links;
  int length;
} tl_bank_route;

typedef struct {
  tl_arena *arena;
  const tl_machine *machine;
  const tl_bank_route **known; // by network, direction and core
  int *links;                  // while a route is found
} tl_bank_routes;

tl_bank_routes *tl_bank_routes_create(tl_arena *arena, const tl_machine *machine);
// The way of the data, for each bank.
const tl_bank_route *tl_routes_of_core(tl_bank_routes *routes, int network, bool writes, int core);

#endif
