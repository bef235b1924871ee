// What moving data between the chips of a slice adds to a kernel's time.
#ifndef TL_COST_EXCHANGE_H
#define TL_COST_EXCHANGE_H

#include "mapping/schedule.h"

typedef struct {
  double cycles;      // that the chips' own work does not hide
  double link_cycles; // for which the busiest link works
  double offchip_bytes;
  int kernels; // that are launched only to exchange
} tl_exchange_cost;

// The times are of the kernel with no exchanges: its length, and its use of off-chip memory.
tl_exchange_cost tl_estimate_exchanges(const tl_schedule *schedule, double kernel_cycles,
                                       double offchip_cycles);

#endif
