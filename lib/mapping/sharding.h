// Where each storage lies on a slice, and how a chip comes by the parts of it that it lacks.
#ifndef TL_MAPPING_SHARDING_H
#define TL_MAPPING_SHARDING_H

#include "mapping/reach.h"

typedef enum {
  TL_IN_SHARD,  // each chip works on its own shard
  TL_WITH_HALO, // and on the edges of its two neighbours'
  TL_GATHERED,  // or on the shards of a ring of chips
  TL_COPIED,    // or on a copy of the whole, which kernels of their own gather and collect
} tl_residence;

// The chips along some dimensions, in the order of a path through them all. Each hop passes a shard
// on in both directions.
typedef struct {
  unsigned dimensions;
  int chips, hops;
  bool is_closed;
  int closing_links; // between the path's last chip and its first
  double link_bytes_per_cycle, link_cycles;
} tl_ring;

// Sizes count the elements of the view.
typedef struct tl_sharding {
  tl_residence residence;
  int64_t cuts[TL_MAX_DIMENSIONS];                   // the side that each dimension cuts, or -1
  int64_t shard[TL_VIEW_RANK], window[TL_VIEW_RANK]; // the second is what the chip works on
  tl_ring ring;
  int side;              // that has the halo, or that the rounds cut
  int64_t before, after; // the halo
  // A gather goes a round ahead of this loop's first pass, bringing a piece of every shard each
  // time. Without a loop there is one round, before all else.
  const tl_loop *pace;
  int64_t rounds;
  // A halo travels under this loop's first pass, which skips the `leading` blocks and takes the
  // `interior` ones, that need no halo, before the rest. Without a loop it travels before all else.
  const tl_loop *edge_loop;
  int64_t leading, interior;
  const tl_buffer *relay; // where a result's finished blocks arrive, in an all-reduce
} tl_sharding;

tl_ring tl_ring_along(const tl_machine *machine, unsigned dimensions);
// Sets the schedule's `shardings`, and the `interleave` of the axes that pace a gather.
void tl_shard_storages(tl_arena *arena, tl_schedule *schedule);
// What the storage takes of each chip's off-chip memory.
double tl_sharding_bytes(const tl_schedule *schedule, int storage);
double tl_shard_bytes(const tl_schedule *schedule, int storage);

// The trip of the `edge_loop` that waits for the halo. Loads may run ahead by the rest.
static inline int64_t tl_halo_trip(const tl_sharding *sharding) {
  return sharding->interior - sharding->interior / 2;
}

static inline bool tl_has_ring(const tl_sharding *sharding) {
  return sharding->residence == TL_WITH_HALO || sharding->residence == TL_GATHERED;
}

#endif
