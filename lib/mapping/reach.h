// The part of a storage that one chip of a slice touches.
#ifndef TL_MAPPING_REACH_H
#define TL_MAPPING_REACH_H

#include "mapping/schedule.h"

enum { TL_BATCHES, TL_ROWS, TL_COLUMNS, TL_VIEW_RANK };

// Along one side of a view, a chip stays in [low, high] + the sum of steps[d] * coordinate[d].
typedef struct {
  double low, high;
  int64_t steps[TL_MAX_DIMENSIONS];
  int axis; // that the position is, with nothing added; otherwise -1
} tl_reach;

// Of all the storage's accesses. A view in rows is only ever cut along its rows.
void tl_find_reach(const tl_schedule *schedule, int storage, tl_reach sides[TL_VIEW_RANK]);

#endif
