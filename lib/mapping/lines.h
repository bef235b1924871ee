// How a core with one thread moves rows, when its DMAs take only whole lines of memory.
#ifndef TL_MAPPING_LINES_H
#define TL_MAPPING_LINES_H

#include "mapping/schedule.h"

static inline bool tl_moves_by_rows(const tl_stream *stream) {
  return stream->access && stream->pattern->granularity == TL_BY_ROWS;
}

static inline bool tl_is_helped(const tl_machine *machine, const tl_stream *stream) {
  return stream->mover >= machine->mover_count;
}

// Whether a block by rows is one span. A DMA takes no notice of pages, so that may be so in any
// view.
bool tl_moves_joined(const tl_schedule *schedule, const tl_stream *stream);
// Whether one strided copy takes all the rows of a block.
bool tl_moves_strided(const tl_schedule *schedule, const tl_stream *stream);
int64_t tl_line_elements(const tl_schedule *schedule, const tl_stream *stream);
// The most elements, up to a line, at whose multiples every span starts and ends.
int64_t tl_span_alignment(const tl_schedule *schedule, const tl_stream *stream);

typedef enum {
  TL_LINES_DIRECT, // spans are whole lines
  TL_LINES_LANDED, // the lines around them arrive in the background, and are then shifted
  TL_LINES_STAGED, // the core waits for those lines, since the kernel writes the storage
} tl_line_path;
tl_line_path tl_line_path_of(const tl_schedule *schedule, const tl_stream *stream);

// How many blocks before its use a load starts, or after it a store is waited for.
int64_t tl_blocks_in_flight(const tl_schedule *schedule, const tl_stream *stream);

// Fails, with a message if there is a job, where a mover is given what it cannot move.
bool tl_check_helpers(tl_job *job, const tl_schedule *schedule, const tl_loop *loop);

#endif
