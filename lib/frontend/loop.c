// The shapes of MLIR's loops: their bounds, their iterations and where their state comes from.
#include "frontend/loop.h"

#include "frontend/affine.h"
#include "frontend/integers.h"
#include "frontend/reduction.h"
#include "frontend/shaped.h"
#include "support/integer.h"

// A bound that only the width of a loaded integer limits is no bound.
#define MAX_DATA_TRIPS ((int64_t)1 << 20)
#define MAX_TRIPS ((int64_t)1 << 40)

static bool is_sequential(MlirOperation op) {
  return tl_op_is(op, "scf.for") || tl_op_is(op, "affine.for");
}

bool tl_is_loop(MlirOperation op) {
  return is_sequential(op) || tl_op_is(op, "scf.forall") || tl_op_is(op, "scf.parallel") ||
         tl_op_is(op, "affine.parallel");
}

static int state_count(MlirOperation op) {
  return is_sequential(op) || tl_op_is(op, "scf.forall") ? (int)mlirOperationGetNumResults(op) : 0;
}

static int level_count(MlirOperation op) {
  return (int)mlirBlockGetNumArguments(tl_op_block(op, 0)) - state_count(op);
}

// An affine.parallel lists the bounds of all its dimensions in one map, in groups.
static const tl_node *grouped_bound(const tl_site *site, const char *map, const char *groups,
                                    int first_operand, int level, tl_function extremum) {
  tl_nodes bounds = tl_apply_map_attribute(site, map, first_operand);
  MlirAttribute sizes = tl_attribute(site->op, groups);
  int start = 0;
  for (int i = 0; i < level; i++)
    start += mlirDenseElementsAttrGetInt32Value(sizes, i);
  return tl_extremum_of(site->program, extremum, bounds.items + start,
                        mlirDenseElementsAttrGetInt32Value(sizes, level));
}

static void read_affine_bounds(const tl_site *site, tl_loop *loop) {
  tl_program *program = site->program;
  MlirOperation op = site->op;
  if (tl_op_is(op, "affine.for")) {
    tl_nodes lower = tl_apply_map_attribute(site, "lowerBoundMap", 0);
    tl_nodes upper = tl_apply_map_attribute(site, "upperBoundMap", tl_segment_start(op, 1));
    loop->lower = tl_extremum_of(program, TL_FN_MAX, lower.items, lower.count);
    loop->upper = tl_extremum_of(program, TL_FN_MIN, upper.items, upper.count);
    loop->step = tl_node_integer(program, tl_get_integer(op, "step", 1));
    return;
  }
  int lower_inputs =
      (int)mlirAffineMapGetNumInputs(mlirAffineMapAttrGetValue(tl_attribute(op, "lowerBoundsMap")));
  loop->lower =
      grouped_bound(site, "lowerBoundsMap", "lowerBoundsGroups", 0, loop->level, TL_FN_MAX);
  loop->upper = grouped_bound(site, "upperBoundsMap", "upperBoundsGroups", lower_inputs,
                              loop->level, TL_FN_MIN);
  loop->step = tl_node_integer(program, mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(
                                            tl_attribute(op, "steps"), loop->level)));
}

static void read_bounds(const tl_site *site, tl_loop *loop) {
  static const char *const names[] = {"staticLowerBound", "staticUpperBound", "staticStep"};
  const tl_node **parts[] = {&loop->lower, &loop->upper, &loop->step};
  MlirOperation op = site->op;
  if (tl_op_is(op, "affine.for") || tl_op_is(op, "affine.parallel")) {
    read_affine_bounds(site, loop);
    return;
  }
  for (int i = 0; i < TL_LENGTH(parts); i++)
    *parts[i] = tl_op_is(op, "scf.forall")
                    ? tl_mixed_values(site, names[i], tl_segment_start(op, i)).items[loop->level]
                    : tl_typed_operand(site, i * loop->levels + loop->level, TL_SCALAR, TL_I64);
}

// max(min(a, b) - c, 0) is bounded by each of a - c and b - c, which its range alone does not show.
static int64_t widest_span(tl_program *program, const tl_node *upper, const tl_node *lower,
                           int depth) {
  int64_t span = tl_node_add_scaled(program, upper, lower, -1)->high;
  for (int i = 0; i < 2 && depth; i++) {
    if (tl_node_is_map(upper, TL_FN_MIN))
      span = tl_min(span, widest_span(program, upper->inputs[i], lower, depth - 1));
    if (tl_node_is_map(lower, TL_FN_MAX))
      span = tl_min(span, widest_span(program, upper, lower->inputs[i], depth - 1));
  }
  return span;
}

static void count_trips(const tl_site *site, tl_loop *loop) {
  enum { BOUND_DEPTH = 3 };
  tl_program *program = site->program;
  const tl_node *span = tl_node_add_scaled(program, loop->upper, loop->lower, -1);
  loop->trips = tl_node_binary(program, TL_FN_MAX, tl_ceil_quotient(program, span, loop->step),
                               tl_node_integer(program, 0));
  int64_t widest = widest_span(program, loop->upper, loop->lower, BOUND_DEPTH);
  loop->most_trips = tl_max(tl_ceil_divide(widest, tl_max(loop->step->low, 1)), 0);
  bool is_loaded = tl_depends_on_data(site->evaluator->arena, span);
  if (tl_refusal_in(site->evaluator, loop->trips))
    loop->refusal = loop->trips;
  else if (loop->step->low < 1)
    loop->refusal = tl_refuse(site, "a loop's step must be known to be positive");
  else if (tl_has_attribute(site->op, "unsignedCmp") &&
           (loop->lower->low < 0 || loop->upper->low < 0))
    loop->refusal = tl_refuse(site, "an unsigned loop's bounds must be known to be below 2^31");
  else if (is_loaded && widest > MAX_DATA_TRIPS)
    loop->most_trips = tl_trips_within_tensors(loop, MAX_DATA_TRIPS);
  if (!loop->refusal && loop->most_trips > MAX_TRIPS)
    loop->refusal =
        tl_refuse(site, "this loop's trip count has no known limit; take the minimum of "
                        "its end and a value that the launch gives");
}

const tl_loop *tl_loop_of(tl_evaluator *evaluator, const tl_frame *outside, MlirOperation op,
                          int level) {
  const void **known = tl_memo_slot(evaluator, outside, op.ptr, NULL, TL_SCALAR);
  if (*known)
    return *known;
  tl_site site = tl_site_of(evaluator, outside, op);
  tl_loop *loop = TL_NEW(evaluator->arena, tl_loop);
  *loop = (tl_loop){evaluator, outside, op, level, level_count(op)};
  if (loop->levels) {
    read_bounds(&site, loop);
  } else {
    loop->lower = tl_node_integer(site.program, 0);
    loop->upper = loop->step = tl_node_integer(site.program, 1);
  }
  count_trips(&site, loop);
  return *known = loop;
}

const tl_node *tl_induction_value(const tl_loop *loop, const tl_node *counter) {
  tl_program *program = loop->evaluator->program;
  return tl_node_add_scaled(program, loop->lower,
                            tl_node_binary(program, TL_FN_MUL, counter, loop->step), 1);
}

const tl_node *tl_loop_reaches(const tl_loop *loop, const tl_node *counter) {
  return tl_node_binary(loop->evaluator->program, TL_FN_LT, tl_induction_value(loop, counter),
                        loop->upper);
}

static tl_frame *frame_at(const tl_loop *loop, const tl_node *counter) {
  bool is_innermost = loop->level + 1 >= loop->levels;
  tl_frame *frame = tl_frame_inside(loop->evaluator, loop->outside,
                                    is_innermost ? tl_op_block(loop->op, 0) : (MlirBlock){NULL});
  frame->guard = tl_node_binary(loop->evaluator->program, TL_FN_AND, frame->guard,
                                tl_loop_reaches(loop, counter));
  frame->axes |= counter->axes;
  frame->loop = loop;
  frame->counter = counter;
  return frame;
}

const tl_frame *tl_iteration(const tl_loop *loop, int64_t counter) {
  tl_index which = {1, {tl_node_integer(loop->evaluator->program, counter)}};
  const void **known = tl_memo_slot(loop->evaluator, loop->outside, loop, NULL, &which);
  if (!*known)
    *known = frame_at(loop, which.at[0]);
  return *known;
}

tl_frame *tl_all_iterations(const tl_loop *loop, tl_axes taken) {
  tl_program *program = loop->evaluator->program;
  return frame_at(loop, tl_node_axis(program, tl_take_axis(program, loop->most_trips, 1,
                                                           taken | loop->outside->axes)));
}

const tl_node *tl_loop_argument(const tl_site *site, MlirValue argument) {
  const tl_frame *frame = site->frame;
  if (site->result >= frame->loop->levels)
    return tl_state_at_start(frame, argument, site->index);
  while (frame->loop->level != site->result)
    frame = frame->parent;
  return tl_induction_value(frame->loop, frame->counter);
}

const tl_node *tl_loop_result(const tl_site *site, int unused) {
  (void)unused;
  const tl_loop *loop = tl_loop_of(site->evaluator, site->frame, site->op, 0);
  MlirValue state = mlirBlockGetArgument(tl_op_block(site->op, 0), loop->levels + site->result);
  return tl_state_after(loop, state, site->index);
}

// The initial values are the last operands, as the state is the last of the block's arguments.
MlirValue tl_initial_value(MlirValue carried) {
  MlirOperation op = tl_defining_op(carried);
  intptr_t from_end;
  if (mlirOperationIsNull(op)) {
    MlirBlock block = mlirBlockArgumentGetOwner(carried);
    op = mlirBlockGetParentOperation(block);
    from_end = mlirBlockGetNumArguments(block) - mlirBlockArgumentGetArgNumber(carried);
  } else {
    from_end = mlirOperationGetNumResults(op) - mlirOpResultGetResultNumber(carried);
  }
  return mlirOperationGetOperand(op, mlirOperationGetNumOperands(op) - from_end);
}

const tl_node *tl_state_before(const tl_loop *loop, MlirValue state, const tl_index *index) {
  if (loop->level)
    return tl_state_at_start(loop->outside, state, index);
  if (mlirTypeIsAMemRef(mlirValueGetType(state)))
    return tl_buffer_element(loop->evaluator, loop->outside, loop->op, state, index);
  return tl_evaluate(loop->evaluator, loop->outside, tl_initial_value(state), index);
}

static const tl_node *shared_output(const tl_frame *iteration, MlirValue state,
                                    const tl_index *index) {
  const tl_node *value = tl_state_at_start(iteration, state, index);
  TL_EACH_OP (op, tl_op_block(mlirBlockGetTerminator(iteration->block), 0)) {
    tl_site site = tl_site_of(iteration->loop->evaluator, iteration, op);
    site.index = index;
    site.type = value->type;
    if (!tl_op_is(op, "tensor.parallel_insert_slice"))
      return tl_refuse_malformed(&site);
    if (mlirValueEqual(mlirOperationGetOperand(op, 1), state))
      value = tl_inserted_over(&site, value);
  }
  return value;
}

const tl_node *tl_state_at_end(const tl_frame *iteration, MlirValue state, const tl_index *index) {
  const tl_loop *loop = iteration->loop;
  if (mlirBlockIsNull(iteration->block))
    return tl_state_after(tl_loop_of(loop->evaluator, iteration, loop->op, loop->level + 1), state,
                          index);
  if (mlirTypeIsAMemRef(mlirValueGetType(state)))
    return tl_buffer_element(loop->evaluator, iteration, (MlirOperation){NULL}, state, index);
  if (!is_sequential(loop->op))
    return shared_output(iteration, state, index);
  MlirValue next = mlirOperationGetOperand(mlirBlockGetTerminator(iteration->block),
                                           mlirBlockArgumentGetArgNumber(state) - 1);
  return tl_evaluate(loop->evaluator, iteration, next, index);
}
