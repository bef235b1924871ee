// The time that transfers take. A transfer is cut into packets, and each packet queues at every
// bank, port and link on its way. No data moves here.
#ifndef TL_SIM_FABRIC_H
#define TL_SIM_FABRIC_H

#include "machine/machine.h"
#include "sim/engine.h"
#include "sim/recorder.h"
#include "support/arena.h"

typedef struct tl_fabric tl_fabric;
typedef struct tl_path tl_path;

tl_fabric *tl_fabric_create(tl_arena *arena, const tl_machine *machine, tl_engine *engine);
// From now on, the time that links and banks are busy goes to the recorder.
void tl_fabric_record(tl_fabric *fabric, tl_recorder *recorder);

// Between a core and a bank. Paths are remembered, so asking is cheap.
const tl_path *tl_path_from_bank(tl_fabric *fabric, int network, int bank, int core);
const tl_path *tl_path_to_bank(tl_fabric *fabric, int network, int core, int bank);
// Between cores, where `core` starts the transfer. Each call makes a new path.
const tl_path *tl_path_from_core(tl_fabric *fabric, int network, int source, int core);
const tl_path *tl_path_to_core(tl_fabric *fabric, int network, int core, int target);
const tl_path *tl_multicast_path(tl_fabric *fabric, int network, int core, const int *targets,
                                 int count);
// How long after its arrival the sender learns of it.
double tl_path_reply_cycles(const tl_path *path);

typedef struct {
  const tl_path *path;
  int64_t bytes;
  double delay_cycles; // between its issue and its start
  tl_tally *departed;  // may be NULL: the source has been read
  tl_tally *completed; // every destination has it...
  bool acknowledged;   // ...and, if so asked, has told the sender
  bool linked;         // a multicast that keeps its tree for the next one
} tl_transfer;

// For the running task, whose time is `clock`: spends `issue_cycles`, and starts the transfer.
void tl_fabric_issue(tl_fabric *fabric, double *clock, double issue_cycles,
                     const tl_transfer *transfer);

#endif
