// A loop whose end is loaded still cannot outlast the tensors that it walks through.
#include "frontend/integers.h"
#include "frontend/loop.h"
#include "frontend/pointer.h"
#include "support/integer.h"

// The same number as 32-bit arithmetic gives it, if it fits.
static const tl_node *narrowed(tl_program *program, const tl_node *value) {
  return tl_wrap(program, tl_unwrap(program, value, TL_I32), TL_I32);
}

static bool is_less_than(tl_program *program, const tl_node *test, const tl_node *a,
                         const tl_node *b) {
  return test == tl_node_binary(program, TL_FN_LT, a, b);
}

// Whether the test follows from least <= value < limit.
static bool follows(tl_program *program, const tl_node *test, int64_t least, const tl_node *value,
                    const tl_node *limit, int depth) {
  if (is_less_than(program, test, value, limit))
    return true;
  bool fits = least >= INT32_MIN && limit->high <= INT32_MAX;
  if (fits && is_less_than(program, test, narrowed(program, value), limit))
    return true;
  if (fits && least >= 0 &&
      is_less_than(program, test, tl_node_integer(program, 0),
                   narrowed(program, tl_node_add_scaled(program, limit, value, -1))))
    return true;
  if (!depth)
    return false;
  if (tl_node_is_map(limit, TL_FN_MIN))
    return follows(program, test, least, value, limit->inputs[0], depth - 1) ||
           follows(program, test, least, value, limit->inputs[1], depth - 1);
  if (least < 0 || !tl_node_is_map(limit, TL_FN_DIV))
    return false;
  // 0 <= value < (n + block - 1) / block gives 0 <= value * block < n.
  const tl_node *dividend = limit->inputs[0], *block = limit->inputs[1];
  if (!tl_node_is_constant(block) || block->integer < 1)
    return false;
  const tl_node *n = tl_node_affine(program, dividend, 1, 1 - block->integer);
  return follows(program, test, 0, tl_node_affine(program, value, block->integer, 0),
                 dividend->high <= INT32_MAX ? narrowed(program, n) : n, depth - 1);
}

// Whether a mask is true in every iteration that the loop reaches.
static bool always_holds(const tl_frame *frame, const tl_node *mask) {
  enum { LIMIT_DEPTH = 3 };
  const tl_loop *loop = frame->loop;
  tl_program *program = loop->evaluator->program;
  const tl_node *value = tl_induction_value(loop, frame->counter);
  tl_nodes tests = tl_conjuncts(program->arena, mask);
  TL_EACH (test, tests)
    if (tl_node_binary(program, TL_FN_AND, frame->guard, *test) != frame->guard &&
        !follows(program, *test, loop->lower->low, value, loop->upper, LIMIT_DEPTH))
      return false;
  return true;
}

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
  if (accesses.count != 1 || access->storage < 0 || !always_holds(frame, access->predicate))
    return INT64_MAX;
  int64_t stride = tl_coefficient_of(access->offset, frame->counter);
  if (!stride || stride == INT64_MIN ||
      tl_node_add_scaled(program, access->offset, frame->counter, -stride)->axes &
          frame->counter->axes)
    return INT64_MAX;
  return tl_ceil_divide(program->storages.items[access->storage].elements, tl_max(stride, -stride));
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
