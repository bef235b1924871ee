#ifndef TL_ANALYSIS_VISIBILITY_H
#define TL_ANALYSIS_VISIBILITY_H

#include "analysis/analysis.h"

// The share of a contraction's products that no mask of its operands or of its result hides.
double tl_visible_share(tl_arena *arena, const tl_analysis *analysis, const tl_node *contraction);

#endif
