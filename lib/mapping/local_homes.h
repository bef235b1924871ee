// The storages of a schedule that lie in the cores' local memories.
#ifndef TL_MAPPING_LOCAL_HOMES_H
#define TL_MAPPING_LOCAL_HOMES_H

#include "mapping/schedule.h"

// All zero for a storage that is off chip.
tl_local_shards tl_shards_in_view(const tl_storage *storage, tl_view view, int tile_size);
tl_local_shards tl_shards_of(const tl_schedule *schedule, int storage);
// What they all take of each core, whether or not the schedule uses them.
int64_t tl_resident_bytes(const tl_schedule *schedule);
// Whether the machine can hold them as they ask. `job` may be NULL.
bool tl_check_local_homes(tl_job *job, const tl_schedule *schedule);

static inline bool tl_is_local(const tl_problem *problem, int storage) {
  return problem->analysis->program->storages.items[storage].local.cut != TL_OFF_CHIP;
}

#endif
