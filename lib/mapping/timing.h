// Hiding latency: when each transfer of a schedule starts, and when it is waited for.
#ifndef TL_MAPPING_TIMING_H
#define TL_MAPPING_TIMING_H

#include "mapping/schedule.h"

// Changes one timing to another, wherever dependences and buffers allow.
void tl_retime(const tl_schedule *schedule, tl_timing from, tl_timing to);
// Overlaps transfers with compute, which always pays. The search counts on it.
void tl_choose_timings(const tl_schedule *schedule);
// "a:joined b:whole c:late": one item for each load and store, in the order of the steps.
const char *tl_spell_timings(tl_arena *arena, const tl_schedule *schedule);
// Without a spelling, every transfer is whole.
bool tl_set_timings(tl_job *job, const tl_schedule *schedule, const char *spelling);

// How many tiles of a paced load are in flight at once.
int64_t tl_burst_tiles(const tl_schedule *schedule, const tl_stream *stream);
// The loop in whose trips a deferred store of `scope` drains.
const tl_loop *tl_draining_loop(const tl_loop *scope, const tl_step *store);

#endif
