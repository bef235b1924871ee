// Tensors whose pages lie in banks near the cores that move them.
#ifndef TL_MAPPING_NEARNESS_H
#define TL_MAPPING_NEARNESS_H

#include "mapping/schedule.h"

enum { TL_MAX_PAGE_SIDES = 6 };

// `run` neighbouring pages go to each of the `count` places of `axis` in turn.
typedef struct {
  int64_t size, run, count;
  int axis;
} tl_page_side;

// A stream's tensor as a box of pages, the fastest side first. Each core moves one shard of it.
typedef struct {
  int side_count;
  tl_page_side sides[TL_MAX_PAGE_SIDES];
  int shard_count;
  double padding; // the pages of the largest shard, over those of the average one
} tl_page_shards;

static inline bool tl_is_near(const tl_schedule *schedule, const tl_stream *stream) {
  return stream->access &&
         schedule->plan->routes[stream->access - schedule->problem->analysis->accesses.items]
             .is_near;
}

// To find one page. A division by a constant is a shift, or else a multiplication and a shift.
static inline int tl_page_operations(int side_count) {
  return 10 + 12 * side_count;
}

// Why no plan can put an access's pages near; or NULL.
const char *tl_obstacle_to_nearness(const tl_problem *problem, const tl_access *access);
// Likewise for this plan. Without an obstacle it fills `shards`.
const char *tl_shard_pages(const tl_schedule *schedule, const tl_stream *stream,
                           tl_page_shards *shards);
// The stream that moves a storage, with its shards, if that lies near; or NULL.
const tl_stream *tl_find_near_stream(const tl_schedule *schedule, int storage,
                                     tl_page_shards *shards);
int64_t tl_padded_pages(const tl_machine *machine, const tl_page_shards *shards);
// The core that moves each shard.
void tl_list_shard_cores(const tl_schedule *schedule, const tl_stream *stream,
                         const tl_page_shards *shards, int *cores);

#endif
