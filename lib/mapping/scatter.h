// Which chips end up with the totals of an axis that is divided among them.
#ifndef TL_MAPPING_SCATTER_H
#define TL_MAPPING_SCATTER_H

#include "mapping/sharding.h"

typedef TL_LIST(const tl_combine *) tl_combines;

tl_combines tl_list_combines(tl_arena *arena, const tl_schedule *schedule);
// The dimensions that carry some of these axes, a bit for each.
unsigned tl_dimensions_of(const tl_schedule *schedule, tl_axes axes);
// Sets `all_reduces`, or `scattered` with that axis's `interleave`, or neither: then the first chip
// of each group has them. With both, finished blocks go round the ring, and each storage that is
// written gets a `relay`. Buffers must not yet be allocated.
void tl_place_totals(tl_arena *arena, tl_schedule *schedule, tl_sharding *shardings);
// Of a schedule that is `scattered`: whether its trips take one way round the ring, or two in turn.
int64_t tl_ring_ways(const tl_schedule *schedule);

#endif
