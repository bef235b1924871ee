// Loads whose block on one trip holds most of the rows of the next, as the taps of a filter do.
#ifndef TL_MAPPING_WINDOWS_H
#define TL_MAPPING_WINDOWS_H

#include "mapping/schedule.h"

// False only if no plan lets the access slide.
bool tl_may_slide(const tl_program *program, const tl_access *access);
// By how many rows the stream's block moves on with each trip of the loop; 0 unless it moves by
// rows, and keeps some.
int64_t tl_window_step(tl_arena *arena, const tl_schedule *schedule, const tl_stream *stream,
                       const tl_loop *loop);

#endif
