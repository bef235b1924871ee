// Storages that a program both reads and writes. Its loads must see the contents at the launch.
#ifndef TL_ANALYSIS_IN_PLACE_H
#define TL_ANALYSIS_IN_PLACE_H

#include "analysis/analysis.h"

// A load that some plan would let a store to the same elements overtake, or NULL. This adds nodes
// to the program, which must be surveyed again before it is planned.
const tl_node *tl_find_overtaken_load(tl_arena *arena, const tl_analysis *analysis);

#endif
