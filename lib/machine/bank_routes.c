#include "machine/bank_routes.h"

#include <string.h>

tl_bank_routes *tl_bank_routes_create(tl_arena *arena, const tl_machine *machine) {
  size_t count = (size_t)2 * machine->network_count * machine->core_count;
  tl_bank_routes *routes = TL_NEW(arena, tl_bank_routes);
  *routes = (tl_bank_routes){arena, machine, TL_NEW_ARRAY(arena, const tl_bank_route *, count),
                             TL_NEW_ARRAY(arena, int, machine->link_count + 1)};
  return routes;
}

const tl_bank_route *tl_routes_of_core(tl_bank_routes *routes, int network, bool writes, int core) {
  const tl_machine *machine = routes->machine;
  const tl_bank_route **known = &routes->known[(network * 2 + writes) * machine->core_count + core];
  if (*known)
    return *known;
  int count = machine->offchip.banks_per_chip;
  const int *banks = machine->offchip.bank_nodes + tl_chip_of_core(machine, core) * count;
  tl_bank_route *found = TL_NEW_ARRAY(routes->arena, tl_bank_route, count);
  for (int bank = 0; bank < count; bank++) {
    int ends[] = {banks[bank], machine->core_nodes[core]};
    int length = tl_route(machine, network, ends[writes], ends[!writes], routes->links);
    int *links = TL_NEW_ARRAY(routes->arena, int, length + 1);
    found[bank] = (tl_bank_route){memcpy(links, routes->links, length * sizeof *links), length};
  }
  return *known = found;
}
