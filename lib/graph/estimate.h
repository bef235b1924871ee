// What the planner makes of a kernel. Equal kernels are planned once.
#ifndef TL_GRAPH_ESTIMATE_H
#define TL_GRAPH_ESTIMATE_H

#include "graph/compose.h"
#include "mapping/stages.h"

typedef struct {
  tl_view view;
  double bound_us; // to move the elements that the kernel needs of it
} tl_storage_use;

typedef struct {
  double model_us;        // infinite if there is no plan
  double matrix_bound_us; // of the source's contractions
  tl_variant variant;
  tl_storage_use *uses;   // by the outline's storages
  int64_t scratch_bytes;  // of off-chip memory, for its own stages
  int64_t local_bytes;    // of its fullest stage
  TL_LIST(tl_plan) plans; // the best few of its last stage
} tl_kernel_estimate;

// Of the best variant, with every layout free.
const tl_kernel_estimate *tl_estimate_kernel(const tl_partition *partition,
                                             const tl_outline *outline);
// Of that variant or a patch in whole tiles, with a layout for each of the outline's storages.
const tl_kernel_estimate *tl_estimate_with(const tl_partition *partition, const tl_outline *outline,
                                           const tl_agreed_layout *layouts);
// Of a copy of the outline's first storage to its second, both in that view.
const tl_kernel_estimate *tl_estimate_copy(const tl_partition *partition, const tl_outline *outline,
                                           tl_view view);

#endif
