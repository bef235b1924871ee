// Nodes of the tile program as scalar code, at one element.
#include "ir/node.h"
#include "lower/thread.h"
#include "mapping/reach.h"

#include <string.h>

// Half of what i32 holds: a block that starts past a ragged edge is still worked out.
#define NARROW_LIMIT (INT32_MAX / 2)

static void forget_values(tl_thread *t) {
  memset(t->values, 0, t->program->nodes.count * sizeof *t->values);
}

void tl_move_to(tl_thread *t, int axis, MlirValue position) {
  if (axis >= 0)
    t->positions[axis] = position;
  forget_values(t);
}

static double magnitude(const tl_node *node) {
  return -(double)node->low > (double)node->high ? -(double)node->low : (double)node->high;
}

static tl_dtype scalar_type(const tl_node *node) {
  if (node->type == TL_I1 || tl_dtype_is_float(node->type))
    return node->type == TL_I1 ? TL_I1 : TL_FP32;
  return magnitude(node) <= NARROW_LIMIT ? TL_I32 : TL_I64;
}

static MlirValue input_as(tl_thread *t, const tl_node *node, int input, tl_dtype type) {
  return tl_convert(&t->builder, tl_scalar(t, node->inputs[input]), type);
}

// Programs that run as one take the steps of the last of them. Only such a gate counts programs
// without their lanes.
static int64_t last_program_shift(const tl_thread *t, const tl_node *sum) {
  const tl_analysis *analysis = t->schedule->problem->analysis;
  int64_t shift = 0;
  TL_EACH_AXIS (lanes, analysis->widening & analysis->parallel & ~sum->axes)
    for (int i = 0; i < sum->input_count; i++)
      if (sum->inputs[i]->kind == TL_NODE_AXIS && sum->inputs[i]->axis == analysis->step_of[lanes])
        shift += sum->coefficients[i] * t->schedule->splits[sum->inputs[i]->axis].skipped_steps;
  return shift;
}

static MlirValue linear(tl_thread *t, const tl_node *node) {
  tl_builder *b = &t->builder;
  double largest = node->integer < 0 ? -(double)node->integer : (double)node->integer;
  for (int i = 0; i < node->input_count; i++)
    largest += magnitude(node->inputs[i]) * __builtin_fabs((double)node->coefficients[i]);
  tl_dtype type = largest <= NARROW_LIMIT ? TL_I32 : TL_I64;
  MlirValue sum = tl_constant(b, type, 0);
  for (int i = 0; i < node->input_count; i++)
    sum = tl_scale_add(b, input_as(t, node, i, type), node->coefficients[i], sum);
  return tl_scale_add(b, tl_constant(b, type, 1), node->integer + last_program_shift(t, node), sum);
}

// Floats from 2^23 on are whole already.
static MlirValue round_down(const tl_builder *b, MlirValue value) {
  MlirValue size = tl_binary(b, TL_FN_MAX, value, tl_binary_with(b, TL_FN_MUL, value, -1));
  MlirValue whole = tl_convert(b, tl_convert(b, value, TL_I32), TL_FP32);
  whole = tl_choose(b, tl_binary(b, TL_FN_LT, value, whole), tl_binary_with(b, TL_FN_SUB, whole, 1),
                    whole);
  return tl_choose(b, tl_binary_with(b, TL_FN_LT, size, 1 << 23), whole, value);
}

static MlirValue unary(tl_thread *t, const tl_node *node, MlirValue input, tl_dtype type) {
  tl_builder *b = &t->builder;
  if (node->function == TL_FN_NOT)
    return tl_binary_with(b, TL_FN_XOR, input, type == TL_I1 ? 1 : -1);
  if (node->function == TL_FN_RECIP)
    return tl_binary(b, TL_FN_DIV, tl_constant(b, type, 1), input);
  if (node->function == TL_FN_FLOOR)
    return round_down(b, input);
  MlirValue negated = tl_binary_with(b, TL_FN_MUL, input, -1);
  if (node->function == TL_FN_CEIL)
    return tl_binary_with(b, TL_FN_MUL, round_down(b, negated), -1);
  return node->function == TL_FN_NEG ? negated : tl_binary(b, TL_FN_MAX, input, negated);
}

static MlirValue map(tl_thread *t, const tl_node *node) {
  tl_builder *b = &t->builder;
  if (node->function == TL_FN_CAST)
    return tl_scalar(t, node->inputs[0]);
  // The types are ordered so that the latest holds the others.
  tl_dtype type = scalar_type(node);
  for (int i = 0; i < node->input_count; i++)
    if (scalar_type(node->inputs[i]) > type)
      type = scalar_type(node->inputs[i]);
  if (node->function == TL_FN_SHL || node->function == TL_FN_SHR)
    type = node->inputs[1]->high < 32 ? type : TL_I64;
  MlirValue first = input_as(t, node, 0, node->function == TL_FN_SELECT ? TL_I1 : type);
  if (node->input_count == 1)
    return unary(t, node, first, type);
  MlirValue second = input_as(t, node, 1, type);
  if (node->function == TL_FN_SELECT)
    return tl_choose(b, first, second, input_as(t, node, 2, type));
  // Lanes that a mask rejects may divide by zero, which gives zero.
  const tl_node *divisor = node->inputs[1];
  if ((node->function == TL_FN_DIV || node->function == TL_FN_REM) && type != TL_FP32 &&
      divisor->low <= 0 && divisor->high >= 0) {
    MlirValue by_zero = tl_binary_with(b, TL_FN_EQ, second, 0);
    first = tl_choose(b, by_zero, second, first);
    second = tl_choose(b, by_zero, tl_constant(b, type, 1), second);
  }
  return tl_binary(b, node->function, first, second);
}

static MlirValue load(tl_thread *t, const tl_node *node) {
  tl_builder *b = &t->builder;
  const tl_storage *storage = &t->program->storages.items[node->storage];
  tl_dtype type = tl_dtype_is_float(node->type) ? TL_FP32
                  : storage->type == TL_I64     ? TL_I64
                                                : TL_I32;
  MlirType result = tl_type_of(b->context, type);
  MlirValue offset = tl_scalar_offset(t, node->storage, node->inputs[TL_OFFSET]);
  MlirValue fill = input_as(t, node, TL_FILL, type);
  MlirValue live = tl_scalar(t, node->inputs[TL_PREDICATE]);
  bool masked = !tl_is_constant(live, 1);
  MlirOperation branch = masked ? tl_begin_if(b, live, &result) : (MlirOperation){NULL};
  MlirValue value = tl_build_value(b, "df.load_element", TL_OPERANDS(offset), TL_RESULTS(result),
                                   TL_ATTRIBUTES(tl_symbol(b, "storage", storage->name)));
  if (!masked)
    return value;
  tl_end_region(b, &value);
  tl_begin_else(b, branch);
  tl_end_region(b, &fill);
  return mlirOperationGetResult(branch, 0);
}

static tl_dtype total_type(const tl_node *reduction) {
  return scalar_type(reduction) == TL_I64 ? TL_I64 : TL_I32;
}

// Combines an integer into `total` at each point of `axes`.
static MlirValue fold(tl_thread *t, const tl_node *node, tl_axes axes, MlirValue total) {
  tl_builder *b = &t->builder;
  if (!axes)
    return tl_binary(b, node->function, total, input_as(t, node, 0, total_type(node)));
  int axis = __builtin_ctz(axes);
  const tl_axis *along = &t->program->axes.items[axis];
  MlirValue outer = t->positions[axis];
  tl_move_to(t, axis, tl_begin_carrying_loop(b, tl_int(b, along->extent), along->name, &total));
  MlirOperation loop = mlirBlockGetParentOperation(b->block);
  total = fold(t, node, axes & (axes - 1), total);
  tl_end_region(b, &total);
  tl_move_to(t, axis, outer);
  return mlirOperationGetResult(loop, 0);
}

static MlirValue reduction(tl_thread *t, const tl_node *node) {
  int64_t first = node->function == TL_FN_ADD   ? 0
                  : node->function == TL_FN_MIN ? node->high
                                                : node->low;
  MlirValue total = fold(t, node, node->reduced, tl_constant(&t->builder, total_type(node), first));
  return node->type == TL_I1 ? tl_binary_with(&t->builder, TL_FN_AND, total, 1) : total;
}

static MlirValue work_out(tl_thread *t, const tl_node *node) {
  tl_builder *b = &t->builder;
  switch (node->kind) {
  case TL_NODE_CONSTANT:
    return tl_dtype_is_float(node->type) ? tl_float_constant(b, node->real)
                                         : tl_constant(b, scalar_type(node), node->integer);
  case TL_NODE_PARAMETER:
    return tl_build_value(
        b, "df.parameter", TL_RESULTS(mlirF32TypeGet(b->context)),
        TL_ATTRIBUTES(tl_label(b, "label", node->name), tl_real(b, "value", node->real)));
  case TL_NODE_AXIS:
    return tl_binary_with(b, TL_FN_MUL, t->positions[node->axis],
                          t->schedule->splits[node->axis].skipped_steps + 1);
  case TL_NODE_LINEAR: return linear(t, node);
  case TL_NODE_LOAD: return load(t, node);
  case TL_NODE_REDUCE: return reduction(t, node);
  default: return map(t, node);
  }
}

// What was worked out within a branch or a loop is gone once that has ended.
static bool is_in_scope(const tl_thread *t, MlirValue value) {
  MlirBlock home = mlirValueIsAOpResult(value) ? mlirOperationGetBlock(mlirOpResultGetOwner(value))
                                               : mlirBlockArgumentGetOwner(value);
  MlirBlock block = t->builder.block;
  while (!mlirBlockIsNull(block) && !mlirBlockEqual(block, home)) {
    MlirOperation parent = mlirBlockGetParentOperation(block);
    block = mlirOperationIsNull(parent) ? (MlirBlock){NULL} : mlirOperationGetBlock(parent);
  }
  return !mlirBlockIsNull(block);
}

MlirValue tl_scalar(tl_thread *t, const tl_node *node) {
  if (mlirValueIsNull(t->values[node->id]) || !is_in_scope(t, t->values[node->id]))
    t->values[node->id] = tl_convert(&t->builder, work_out(t, node), scalar_type(node));
  return t->values[node->id];
}

static MlirValue offset_in_whole(tl_thread *t, int storage, const tl_node *offset) {
  MlirValue value = tl_scalar(t, offset);
  tl_view view = t->schedule->tiling->views[storage];
  int64_t end = view.batches * view.rows * view.columns;
  if (magnitude(offset) <= NARROW_LIMIT || magnitude(offset) <= 2.0 * end)
    return value;
  // A span may start before its tensor, where its mask hides those lanes.
  tl_builder *b = &t->builder;
  MlirValue near = tl_binary(b, TL_FN_AND, tl_binary_with(b, TL_FN_LT, value, end),
                             tl_binary(b, TL_FN_LT, tl_constant(b, TL_I64, -TL_MAX_BLOCK), value));
  return tl_choose(b, near, value, tl_constant(b, TL_I64, end));
}

MlirValue tl_scalar_offset(tl_thread *t, int storage, const tl_node *offset) {
  return tl_place_in_window(t, storage, TL_ROWS, offset_in_whole(t, storage, offset));
}
