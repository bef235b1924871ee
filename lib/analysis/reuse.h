// Along which axes a load's data is used again.
#ifndef TL_ANALYSIS_REUSE_H
#define TL_ANALYSIS_REUSE_H

#include "analysis/analysis.h"

typedef struct {
  // Parallel axes that the load ignores. Spread over cores, such an axis gives spatial reuse (a
  // multicast); walked in waves, temporal reuse (a block kept in local memory).
  tl_axes parallel;
  // Axes that a core walks around the load, and that it ignores: it is hoisted out of their loops.
  tl_axes sequential;
} tl_reuse;

tl_reuse tl_reuse_of(const tl_analysis *analysis, const tl_node *load);

// Marks the axes and loads of the module's tile program with their kinds and their reuse.
bool tl_annotate_reuse(tl_job *job, MlirOperation module);

#endif
