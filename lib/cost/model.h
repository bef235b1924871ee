// The analytic cost model: units, then loop bodies, then pipelined loops over shared links and
// banks.
#ifndef TL_COST_MODEL_H
#define TL_COST_MODEL_H

#include "mapping/schedule.h"

typedef enum {
  TL_BUSY_COMPUTE,
  TL_BUSY_OFFCHIP,
  TL_BUSY_NETWORK,                                   // one for each network
  TL_BUSY_MOVER = TL_BUSY_NETWORK + TL_MAX_NETWORKS, // one for each mover
  TL_RESOURCE_COUNT = TL_BUSY_MOVER + TL_MAX_MOVERS
} tl_resource_kind;

typedef struct {
  double cycles;
  double offchip_bytes;
  double tile_products; // on all cores, padding included
  tl_resource_kind bottleneck;
  double compute_cycles;  // that the busiest core computes, whatever it waits for
  double exchange_cycles; // that exchanges between chips add
  double exposed_cycles;  // for which the bottleneck waits
} tl_estimate;

// Keeps what estimates for one problem have in common. One thread may use it at a time.
typedef struct tl_model tl_model;

tl_model *tl_model_create(tl_arena *arena, const tl_problem *problem);
tl_estimate tl_estimate_schedule(tl_model *model, const tl_schedule *schedule);
const char *tl_resource_name(const tl_machine *machine, tl_resource_kind resource);

#endif
