// Where registers hold a few rows each, a step need not make the rows that only pad its tile.
#ifndef TL_MAPPING_LIVE_ROWS_H
#define TL_MAPPING_LIVE_ROWS_H

#include "mapping/schedule.h"
#include "support/integer.h"

// The leading rows that steps make of a buffer's blocks, or 0 for all. The padding of a reduced
// axis counts, and a register packs two rows of a 16-bit format into each sublane.
static inline int64_t tl_live_rows(const tl_problem *problem, const tl_buffer *buffer) {
  const tl_analysis *analysis = problem->analysis;
  int axis = buffer->orientation.row;
  if (!problem->machine->vector.sublanes || buffer->rows > 1 || axis < 0 ||
      (analysis->reduced | analysis->widening) & tl_axis_bit(axis))
    return 0;
  int64_t rows = tl_round_up(analysis->program->axes.items[axis].extent,
                             2 * problem->machine->vector.sublanes);
  return rows < analysis->tile_size ? rows : 0;
}

#endif
