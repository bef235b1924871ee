// A graph as launches of kernels, one after another, on buffers in off-chip memory.
#ifndef TL_GRAPH_SEQUENCE_H
#define TL_GRAPH_SEQUENCE_H

#include "graph/estimate.h"

typedef enum { TL_ROLE_ARGUMENT, TL_ROLE_CONSTANT, TL_ROLE_RESULT, TL_ROLE_INTERMEDIATE } tl_role;

typedef struct tl_sequence_tensor {
  const tl_storage *storage;
  const tl_graph_tensor *first_held;
  tl_role role;
  int first, last; // the launches that use it
  tl_agreed_layout layout;
  int64_t size_bytes;
  double bound_us;
  struct tl_sequence_tensor *twin;   // leads to the one whose layout it must have
  struct tl_sequence_tensor *buffer; // the first of those that take turns in its memory
} tl_sequence_tensor;

typedef struct {
  const char *name;
  tl_outline outline;
  tl_sequence_tensor **tensors; // of its first launch
  const tl_kernel_estimate *estimate;
  int launch_count;
} tl_sequence_kernel;

typedef struct {
  tl_sequence_kernel *kernel;
  tl_sequence_tensor **tensors; // by the kernel's storages
} tl_sequence_launch;

typedef TL_LIST(tl_sequence_tensor *) tl_sequence_tensors;

// Of off-chip memory, over all chips.
typedef struct {
  int64_t role_bytes[TL_ROLE_INTERMEDIATE + 1]; // of the buffers
  int64_t total_bytes, capacity_bytes, peak_bytes;
  int peak_launch;
  tl_sequence_tensors live; // at the peak, largest first
} tl_memory_use;

typedef struct tl_sequence {
  tl_partition partition;
  tl_sequence_tensors tensors;
  TL_LIST(tl_sequence_kernel *) kernels;
  TL_LIST(tl_sequence_launch) launches;
  double model_us, bound_us, plan_ms;
  const char *bound_by;
  tl_memory_use memory;
} tl_sequence;

// With `fuses`, the faster by the model of the fused and the unfused sequence. A result that takes
// its donor's memory gets that storage in the launch.
bool tl_make_sequence(tl_job *job, const tl_graph *graph, tl_launch *launch,
                      const tl_problem *setting, bool fuses, tl_sequence *sequence);

// Gives each tensor that several kernels use one layout, and each kernel its estimate.
void tl_agree_layouts(tl_sequence *sequence);
tl_agreed_layout *tl_kernel_layouts(tl_arena *arena, const tl_sequence_kernel *kernel);
// Lets intermediates whose lives do not meet share buffers, and fills in `memory`.
void tl_assign_buffers(tl_sequence *sequence);
const char *tl_describe_memory(tl_arena *arena, const tl_sequence *sequence);

#endif
