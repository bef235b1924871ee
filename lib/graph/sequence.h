// A graph as launches of kernels, in steps, on tensors off chip or in the cores' memories.
#ifndef TL_GRAPH_SEQUENCE_H
#define TL_GRAPH_SEQUENCE_H

#include "graph/estimate.h"
#include "mapping/schedule.h"

typedef enum { TL_ROLE_ARGUMENT, TL_ROLE_CONSTANT, TL_ROLE_RESULT, TL_ROLE_INTERMEDIATE } tl_role;

typedef struct tl_sequence_tensor {
  const tl_storage *storage;
  const tl_graph_tensor *first_held;
  tl_role role;
  int first, last; // the launches during which it is needed
  tl_agreed_layout layout;
  int64_t size_bytes; // off chip, or else on each core
  double bound_us;
  struct tl_sequence_tensor *twin;   // leads to the one whose layout it must have
  struct tl_sequence_tensor *buffer; // the first of those that take turns in its memory
  tl_local_home local;               // a leader's counts for its twins
  int64_t local_bytes, local_offset; // on each core; the offset is -1 but for an intermediate
} tl_sequence_tensor;

typedef struct {
  double model_us; // infinite if no plan fits
  int64_t dram_bytes, buffer_bytes;
  int cores[2];
  const tl_plan *plan;
} tl_probed;

typedef struct {
  const char *name;
  tl_outline outline;
  tl_sequence_tensor **tensors; // of its first launch
  const tl_kernel_estimate *estimate;
  int launch_count, written_slot;
  int band;               // if it runs beside others, the rows of cores that it may have; else 0
  const char *pins;       // that keep its search within them
  int64_t resident_bytes; // that tensors take of each core, during `fullest_launch`
  int fullest_launch;
  // Only while steps are arranged.
  struct tl_probe *probe;
  tl_probed probed;
} tl_sequence_kernel;

typedef struct {
  tl_sequence_kernel *kernel;
  tl_sequence_tensor **tensors; // by the kernel's storages
  bool is_beside;               // it runs with the launch before it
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

typedef struct {
  bool fuses; // if the model then finds the sequence faster
  bool keeps_resident;
} tl_graph_choices;

// A result that takes
// its donor's memory gets that storage in the launch.
bool tl_make_sequence(tl_job *job, const tl_graph *graph, tl_launch *launch,
                      const tl_problem *setting, tl_graph_choices choices, tl_sequence *sequence);
// The kernel's tile program, with its tensors' homes; NULL if it is too large.
tl_program *tl_kernel_program(tl_arena *arena, const tl_sequence *sequence,
                              const tl_sequence_kernel *kernel);

// Gives each tensor that several kernels use one layout, and each kernel its estimate.
void tl_agree_layouts(tl_sequence *sequence);
tl_agreed_layout *tl_kernel_layouts(tl_arena *arena, const tl_sequence_kernel *kernel);
tl_sequence_tensor *tl_leader_of(tl_sequence_tensor *tensor);
// Chooses the local homes, the launches that run at once, and the operands to fetch ahead.
void tl_arrange_steps(tl_sequence *sequence, bool keeps_resident);
// Sets each tensor's life and place, and each kernel's `resident_bytes`.
void tl_lay_out_local_memory(tl_sequence *sequence);
int64_t tl_page_bytes_of(const tl_machine *machine, const tl_sequence_tensor *tensor);
// Lets off-chip intermediates whose lives do not meet share buffers, and fills in `memory`.
void tl_assign_buffers(tl_sequence *sequence);
// Adds what the kernels' plans need besides: the padding of near banks, and a slice's windows.
// `schedules` is by kernel, and may have NULLs.
void tl_count_planned_bytes(tl_sequence *sequence, const tl_schedule *const *schedules);
static inline bool tl_fits_off_chip(const tl_sequence *sequence) {
  return sequence->memory.total_bytes <= sequence->memory.capacity_bytes;
}
// Fails with the memory report.
bool tl_check_offchip_room(tl_job *job, const tl_sequence *sequence);
const char *tl_describe_memory(tl_arena *arena, const tl_sequence *sequence);
// Those that are in local memory during a launch, largest first, and their lines of a report.
tl_sequence_tensors tl_resident_tensors(tl_arena *arena, const tl_sequence *sequence, int launch);
const char *tl_list_tensors(tl_arena *arena, tl_sequence_tensors tensors);

#endif
