// The time that transfers take. A transfer is cut into packets, and each packet queues, in order
// of arrival, at every bank, port and link on its way. No data moves here.
#ifndef TL_SIM_FABRIC_H
#define TL_SIM_FABRIC_H

#include "machine/machine.h"
#include "sim/engine.h"
#include "support/arena.h"

typedef struct tl_fabric tl_fabric;
typedef struct tl_path tl_path;

tl_fabric *tl_fabric_create(tl_arena *arena, const tl_machine *machine, tl_engine *engine);

// Between a core and a bank. Paths are remembered, so asking is cheap.
const tl_path *tl_path_from_bank(tl_fabric *fabric, int network, int bank, int core);
const tl_path *tl_path_to_bank(tl_fabric *fabric, int network, int core, int bank);
// To one core or, as a tree, to several. Each call makes a new path.
const tl_path *tl_path_to_cores(tl_fabric *fabric, int network, int core, const int *cores,
                                int count);
// How long after its arrival the sender learns of it.
double tl_path_reply_cycles(const tl_path *path);

typedef struct {
  const tl_path *path;
  int64_t bytes;
  double start;
  tl_tally *departed;  // may be NULL: the source has been read
  tl_tally *completed; // every destination has it...
  bool acknowledged;   // ...and, if so asked, has told the sender
} tl_transfer;

void tl_fabric_send(tl_fabric *fabric, const tl_transfer *transfer);

#endif
