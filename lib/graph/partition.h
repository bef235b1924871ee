// A graph divided into kernels. Some of its tensors are *stored* in off-chip memory. Each of those
// that is computed has a kernel, which works out again whatever it needs that is not stored.
#ifndef TL_GRAPH_PARTITION_H
#define TL_GRAPH_PARTITION_H

#include "frontend/graph/graph.h"
#include "mapping/plan.h"
#include "support/table.h"

// Where a tensor is if it is stored.
typedef struct {
  const tl_storage *storage;
  int64_t offset, strides[TL_MAX_RANK];
  bool is_stored;
  bool is_fixed;   // it must be
  bool is_patched; // its kernel only writes its patch, over the base in the same storage
} tl_home;

typedef struct {
  tl_job *job;
  const tl_graph *graph;
  const tl_launch *launch;
  const tl_problem *setting; // lacks only its analysis
  tl_home *homes;            // by tensor
  tl_table *estimates;
} tl_partition;

// Stores every tensor that the results need and that is no view: one kernel for each operation.
tl_partition tl_partition_unfused(tl_job *job, const tl_graph *graph, const tl_launch *launch,
                                  const tl_problem *setting);
tl_partition tl_partition_copy(const tl_partition *partition);
// Stops storing the tensors that the cost model finds not worth it.
void tl_fuse(tl_partition *partition);

static inline bool tl_has_kernel(const tl_partition *partition, const tl_graph_tensor *tensor) {
  return tensor->form && partition->homes[tensor->id].is_stored;
}
// Whether a result could lie where its donor does.
bool tl_can_take_donor(const tl_partition *partition, const tl_graph_tensor *result);

// What a kernel is made of. Kernels with equal keys are one program, on other storages.
typedef struct {
  const tl_graph_tensor *root, *heaviest;
  tl_graph_tensors inputs;              // the stored tensors that it reads
  TL_LIST(const tl_storage *) storages; // theirs, then the root's unless it is among them
  int size;                             // how many operations, but for views
  TL_LIST(int64_t) key;
} tl_outline;

tl_outline tl_outline_of(tl_arena *arena, const tl_partition *partition,
                         const tl_graph_tensor *root);
int tl_outline_slot(const tl_outline *outline, const tl_storage *storage);

#endif
