// A *step* is the launches that run at once, each on a band of the grid's rows. The choice of steps
// and of local homes is greedy: a change stays if the modelled time of the whole falls.
#ifndef TL_GRAPH_STEPS_H
#define TL_GRAPH_STEPS_H

#include "graph/probe.h"

// A change must save this share of the time of a kernel that it touches.
#define TL_LEAST_GAIN 0.03

// steps.c
// The launch after the last of the step that `launch` is in, and the step's first.
int tl_end_of_step(const tl_sequence *sequence, int launch);
int tl_start_of_step(const tl_sequence *sequence, int launch);
// How long the banks take to read so much.
double tl_bank_us(const tl_machine *machine, int64_t bytes);
// Of launches that share the banks; each needs only `model_us` and `dram_bytes`.
double tl_step_us(const tl_machine *machine, const tl_probed *members, int count);
// Lays local memory out for the present homes and steps, and gives the time of them all.
double tl_time_steps(tl_sequence *sequence);

// residence.c
typedef TL_LIST(tl_local_home) tl_local_homes;
// The homes worth trying for a tensor and its twins.
tl_local_homes tl_propose_homes(tl_arena *arena, const tl_sequence *sequence,
                                tl_sequence_tensor *leader);
void tl_keep_tensors_resident(tl_sequence *sequence);

// side_by_side.c
bool tl_may_join_step(const tl_sequence *sequence, int launch);
// Narrows the bands of the kernels of each step until they fit the grid; false if they cannot.
bool tl_fit_bands(tl_sequence *sequence);
void tl_run_side_by_side(tl_sequence *sequence);
// Undoes changes to the lists of a sequence, and to its kernels.
typedef struct {
  tl_sequence sequence;
  tl_sequence_launch *launches;
  tl_sequence_kernel *kernels;
} tl_snapshot;
tl_snapshot tl_take_snapshot(tl_arena *arena, const tl_sequence *sequence);
void tl_restore(tl_sequence *sequence, const tl_snapshot *snapshot);

// prefetch.c: `job` holds the probes.
void tl_prefetch_operands(tl_job *job, tl_sequence *sequence);

#endif
