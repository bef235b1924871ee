// The part of its tiles that a block of a vector or a scalar uses.
#ifndef TL_MAPPING_PARTS_H
#define TL_MAPPING_PARTS_H

#include "mapping/schedule.h"

// As the fetch that would repeat it; a copy for a matrix.
static inline tl_fetch_mode tl_part_in_use(const tl_buffer *buffer) {
  tl_orientation at = buffer->orientation;
  if (at.row < 0)
    return at.column < 0 ? TL_FETCH_ELEMENT : TL_FETCH_ROW;
  return at.column < 0 ? TL_FETCH_COLUMN : TL_FETCH_COPY;
}

#endif
