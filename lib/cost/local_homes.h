// The cost of moving blocks of a tensor that lies in the cores' local memories.
#ifndef TL_COST_LOCAL_HOMES_H
#define TL_COST_LOCAL_HOMES_H

#include "mapping/local_homes.h"
#include "support/table.h"

// Finding a page's core takes so many times as long as finding its bank.
enum { TL_SHARD_ADDRESS_FACTOR = 3 };

typedef struct {
  double cycles_per_byte;   // of the busiest link or holder, when each core that moves moves one
  double round_trip_cycles; // of a request, on average
} tl_holder_load;

// `known` remembers the answers for one problem.
tl_holder_load tl_load_on_holders(tl_table *known, const tl_schedule *schedule,
                                  const tl_stream *stream);

#endif
