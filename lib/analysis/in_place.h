// Storages that a program both reads and writes. Its loads must see the contents at the launch.
#ifndef TL_ANALYSIS_IN_PLACE_H
#define TL_ANALYSIS_IN_PLACE_H

#include "analysis/analysis.h"

// A store that some plan would let overtake a load of the same elements, or NULL. This adds nodes
// to the program, which must be surveyed again before it is planned.
const tl_access *tl_find_overtaking_store(tl_arena *arena, const tl_analysis *analysis);

#endif
