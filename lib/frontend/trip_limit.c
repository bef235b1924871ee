// A loop whose end is loaded still cannot outlast the tensors that it walks through.
#include "frontend/integers.h"
#include "frontend/loop.h"
#include "frontend/pointer.h"
#include "support/integer.h"

// How many of the first `trips` iterations can make the access. If that is all of them, how many
// could at the same stride. INT64_MAX if the access says nothing.
static int64_t trips_allowed(const tl_loop *loop, MlirOperation op, int64_t trips) {
  tl_evaluator *evaluator = loop->evaluator;
  tl_program *program = evaluator->program;
  tl_loop *trial = TL_NEW(evaluator->arena, tl_loop);
  *trial = *loop;
  trial->most_trips = trips;
  const tl_frame *frame = tl_all_iterations(trial, 0);
  tl_site site = tl_site_of(evaluator, frame, op);
  MlirType type = mlirValueGetType(mlirOperationGetResult(op, 0));
  tl_index first = {tl_rank_of(type)};
  if (first.rank > TL_MAX_RANK || !tl_element_type(type, &site.type))
    return INT64_MAX;
  for (int d = 0; d < first.rank; d++)
    first.at[d] = tl_node_integer(program, 0);
  site.index = &first;
  tl_accesses accesses = tl_accesses_of(&site);
  const tl_access *access = accesses.items;
  if (accesses.count != 1 || access->storage < 0 ||
      tl_node_binary(program, TL_FN_AND, frame->guard, access->predicate) != frame->guard)
    return INT64_MAX;
  int64_t stride = tl_coefficient_of(access->offset, frame->counter);
  if (stride <= 0 || tl_node_add_scaled(program, access->offset, frame->counter, -stride)->axes &
                         frame->counter->axes)
    return INT64_MAX;
  return tl_ceil_divide(program->storages.items[access->storage].elements, stride);
}

int64_t tl_trips_within_tensors(const tl_loop *loop, int64_t most) {
  int64_t least = INT64_MAX;
  TL_EACH_OP (op, tl_op_block(loop->op, 0)) {
    if (loop->levels != 1 || !tl_is_triton_load(op) || !mlirOperationGetNumResults(op))
      continue;
    // Two iterations give the stride; it must then hold for one more than there is room for.
    int64_t guess = trips_allowed(loop, op, 2);
    if (guess > 0 && guess < tl_min(least, most) && trips_allowed(loop, op, guess + 1) == guess)
      least = guess;
  }
  return least;
}
