// Which of the axes that are not parallel can still be divided among cores.
#ifndef TL_ANALYSIS_DIVISION_H
#define TL_ANALYSIS_DIVISION_H

#include "analysis/analysis.h"

// Sets `divisible`, `needed_along` and `combiners`.
void tl_find_divisible_axes(tl_arena *arena, tl_analysis *analysis);

#endif
