// What transfers cost a core that has one thread and a DMA engine.
#ifndef TL_COST_DMA_H
#define TL_COST_DMA_H

#include "mapping/schedule.h"

// For one block. The core starts `transfers` and spends `core_cycles` besides.
typedef struct {
  double transfers, bytes, core_cycles, helper_cycles;
} tl_dma_effort;

// A stream by rows, with so many live rows and columns, of which one address takes so long.
tl_dma_effort tl_effort_of_lines(const tl_schedule *schedule, const tl_stream *stream, double rows,
                                 double columns, double address_cycles);
// The least time between a loop's trips that the latency of its own transfers allows, if a block
// takes `busy_cycles` to move and to use.
double tl_latency_bound_trip(const tl_schedule *schedule, const tl_loop *loop, double busy_cycles);
// Whether a storage that is read by element lies whole in the memory for scalars.
bool tl_is_prefetched(const tl_problem *problem, int storage);

#endif
