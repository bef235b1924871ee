// A choice of the axes that tiles span, and the layouts and access patterns that follow from it.
#ifndef TL_ANALYSIS_TILING_H
#define TL_ANALYSIS_TILING_H

#include "analysis/pattern.h"

typedef struct tl_tiling {
  tl_axes axes;
  const tl_pattern *patterns; // by access
  const tl_view *views;       // by storage
  // Where nothing else decides, the axis with more of this is a block's columns.
  double contiguous_elements[TL_MAX_AXES];
  tl_axes row_axes; // the rows of some computed block, so that a vector along one is a column
} tl_tiling;

// No value may span more than two tile axes, and a contraction must be a product of matrices.
bool tl_can_tile(const tl_analysis *analysis, tl_axes axes);
tl_tiling *tl_make_tiling(tl_arena *arena, const tl_analysis *analysis, tl_axes axes);
// The layout of a storage that several kernels use.
tl_view tl_shared_view(const tl_storage *storage);
// Fills `analysis->tilings`, which stays empty only if contractions conflict.
void tl_choose_tilings(tl_arena *arena, tl_analysis *analysis);

#endif
