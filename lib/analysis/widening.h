// Loops whose steps may be longer than the source's, such as that of an online softmax.
#ifndef TL_ANALYSIS_WIDENING_H
#define TL_ANALYSIS_WIDENING_H

#include "analysis/analysis.h"

// Sets `widening` and `step_of`. It needs the combiners.
void tl_find_widening(tl_arena *arena, tl_analysis *analysis);
// How many of the source's steps a block of `axis` takes at once: more than one only if the block
// is that many times the axis's extent, and they divide the loop.
int64_t tl_steps_in_block(const tl_analysis *analysis, int axis, int64_t block);

#endif
