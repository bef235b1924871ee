// Loops, and the state that they carry. A parallel loop is taken as a nest of sequential ones, one
// for each dimension, which is one of the orders that it allows.
#ifndef TL_FRONTEND_LOOP_H
#define TL_FRONTEND_LOOP_H

#include "frontend/evaluate.h"

// A loop this short is unrolled when its state has no closed form.
enum { TL_MAX_UNROLLED = 16 };

typedef struct tl_loop {
  tl_evaluator *evaluator;
  const tl_frame *outside;
  MlirOperation op;
  int level, levels;
  const tl_node *lower, *upper, *step;
  const tl_node *trips; // at least 0
  int64_t most_trips;
  const tl_node *refusal; // not NULL if the loop has no known bound
} tl_loop;

// In a frame that probes it, a piece of state has an unknown value at the start of the iteration.
typedef struct tl_probe {
  MlirValue state;
  int64_t key;
  const struct tl_probe *next; // an outer probe of the same loop, which is waiting for this one
} tl_probe;

bool tl_is_loop(MlirOperation op);
const tl_loop *tl_loop_of(tl_evaluator *evaluator, const tl_frame *outside, MlirOperation op,
                          int level);
// The frame of one iteration, or of all of them along an axis that is not among `taken`.
const tl_frame *tl_iteration(const tl_loop *loop, int64_t counter);
tl_frame *tl_all_iterations(const tl_loop *loop, tl_axes taken);
// The most trips, if under `most`, that keep each iteration's loads inside their tensors; otherwise
// INT64_MAX.
int64_t tl_trips_within_tensors(const tl_loop *loop, int64_t most);
const tl_node *tl_induction_value(const tl_loop *loop, const tl_node *counter);
// Whether the loop gets as far as that iteration.
const tl_node *tl_loop_reaches(const tl_loop *loop, const tl_node *counter);

const tl_node *tl_loop_argument(const tl_site *site, MlirValue argument);
const tl_node *tl_loop_result(const tl_site *site, int unused);

// A piece of state is an argument of the loop's block, or a buffer that the loop writes. These give
// one element of it: before the loop, at the end and the start of an iteration, and after the loop.
const tl_node *tl_state_before(const tl_loop *loop, MlirValue state, const tl_index *index);
const tl_node *tl_state_at_end(const tl_frame *iteration, MlirValue state, const tl_index *index);
const tl_node *tl_state_at_start(const tl_frame *iteration, MlirValue state, const tl_index *index);
const tl_node *tl_state_after(const tl_loop *loop, MlirValue state, const tl_index *index);
// The operand that gives a result of the loop, or an argument of its block, its first value.
MlirValue tl_initial_value(MlirValue carried);

#endif
