// The cuts of a storage over the chips of a slice that hold whatever the plan.
#ifndef TL_MAPPING_CUTS_H
#define TL_MAPPING_CUTS_H

#include "analysis/tiling.h"
#include "mapping/plan.h"

// Gives, for each dimension of the machine, the dimension of the view that it cuts, or -1. Without
// a sharding in the launch, all chips cut the view where that is most even. False if the launch's
// does not suit the slice or the view; `job`, unless NULL, gets the error.
bool tl_cut_storage(tl_job *job, const tl_problem *problem, tl_view view, int storage,
                    int64_t cuts[TL_MAX_DIMENSIONS]);
// For each dimension that the launch has cut an access's storage along, the axes that walk across
// that cut. For the others, all axes.
void tl_axes_across_cuts(const tl_problem *problem, const tl_tiling *tiling, int index,
                         tl_axes across[TL_MAX_DIMENSIONS]);

#endif
