// Checks on the extents of tensors and memrefs, which MLIR cannot make before it has the launch.
#include "frontend/affine.h"
#include "frontend/effects.h"
#include "frontend/linalg.h"
#include "frontend/shaped.h"
#include "ir/points.h"

#include <inttypes.h>

static bool check_position(const tl_site *site, const tl_node *position, const tl_node *matters,
                           const tl_node *extent, int dimension) {
  tl_program *program = site->program;
  int64_t reach;
  if (!tl_node_is_constant(extent) ||
      !tl_find_escape(program, position,
                      tl_node_binary(program, TL_FN_AND, site->frame->guard, matters),
                      extent->integer, &reach))
    return true;
  site->evaluator->job->is_final = true;
  return TL_FAIL(site->evaluator->job, program->here,
                 "this %s reaches index %" PRId64 " of dimension %d, whose extent is %" PRId64
                 "; check the launch's shapes, or shorten the last tile with affine.min",
                 tl_op_name(program->arena, site->op), reach, dimension, extent->integer);
}

static bool check_slice(const tl_site *site) {
  tl_program *program = site->program;
  tl_slice slice = tl_slice_of(site);
  tl_index whole = tl_shape_of(site, slice.whole);
  for (int d = 0; d < whole.rank; d++) {
    const tl_node *steps = tl_node_affine(program, slice.sizes.at[d], 1, -1);
    const tl_node *last =
        tl_node_add_scaled(program, slice.offsets.at[d],
                           tl_node_binary(program, TL_FN_MUL, steps, slice.strides.at[d]), 1);
    const tl_node *has_elements =
        tl_node_binary(program, TL_FN_LE, tl_node_integer(program, 0), steps);
    if (!check_position(site, last, has_elements, whole.at[d], d) ||
        !check_position(site, slice.offsets.at[d], has_elements, whole.at[d], d))
      return false;
  }
  return true;
}

static bool check_element(const tl_site *site, int shaped) {
  tl_index index = tl_element_index(site, shaped);
  tl_index shape = tl_shape_of(site, mlirOperationGetOperand(site->op, shaped));
  for (int d = 0; d < index.rank; d++)
    if (!check_position(site, index.at[d], site->frame->guard, shape.at[d], d))
      return false;
  return true;
}

static bool check_equal(const tl_site *site, const tl_node *extent, const tl_node *expected,
                        int operand, int dimension) {
  const tl_node *excess = tl_node_add_scaled(site->program, extent, expected, -1);
  int64_t difference;
  if (!tl_find_escape(site->program, excess, site->frame->guard, 1, &difference))
    return true;
  site->evaluator->job->is_final = true;
  return TL_FAIL(site->evaluator->job, site->program->here,
                 "dimension %d of operand %d of this %s is %" PRIu64 " %s than the other operands "
                 "need; check the launch's shapes",
                 dimension, operand, tl_op_name(site->program->arena, site->op),
                 difference < 0 ? -(uint64_t)difference : (uint64_t)difference,
                 difference < 0 ? "shorter" : "longer");
}

static bool check_structured(const tl_site *site) {
  const tl_node **extents = tl_linalg_extents(site);
  for (int operand = 0; operand < mlirOperationGetNumOperands(site->op); operand++) {
    tl_index shape = tl_shape_of(site, mlirOperationGetOperand(site->op, operand));
    for (int d = 0; d < shape.rank; d++) {
      MlirAffineExpr loop = mlirAffineMapGetResult(tl_linalg_map(site->op, operand), d);
      if (mlirAffineExprIsADim(loop) &&
          !check_equal(site, shape.at[d], extents[mlirAffineDimExprGetPosition(loop)], operand, d))
        return false;
    }
  }
  return true;
}

static bool check_same_shapes(const tl_site *site) {
  tl_index first = tl_shape_of(site, mlirOperationGetOperand(site->op, 0));
  tl_index second = tl_shape_of(site, mlirOperationGetOperand(site->op, 1));
  for (int d = 0; d < first.rank && d < second.rank; d++)
    if (!check_equal(site, second.at[d], first.at[d], 1, d))
      return false;
  return true;
}

static bool has_usable_ranks(MlirOperation op) {
  for (int i = tl_op_is(op, "memref.reinterpret_cast"); i < mlirOperationGetNumOperands(op); i++)
    if (tl_rank_of(tl_operand_type(op, i)) > TL_MAX_RANK)
      return false;
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    if (tl_rank_of(mlirValueGetType(mlirOperationGetResult(op, i))) > TL_MAX_RANK)
      return false;
  return true;
}

bool tl_check_extents(const tl_site *site) {
  MlirOperation op = site->op;
  if (!has_usable_ranks(op))
    return TL_FAIL(site->evaluator->job, site->program->here,
                   "the tensors and memrefs of %s need a known rank of at most %d",
                   tl_op_name(site->program->arena, op), TL_MAX_RANK);
  if (tl_is_slice(op))
    return check_slice(site);
  if (tl_op_is(op, "memref.load") || tl_op_is(op, "affine.load") || tl_op_is(op, "tensor.extract"))
    return check_element(site, 0);
  if (tl_op_is(op, "memref.store") || tl_op_is(op, "affine.store") || tl_op_is(op, "tensor.insert"))
    return check_element(site, 1);
  if (tl_op_is(op, "memref.copy") || tl_op_is(op, "linalg.softmax"))
    return check_same_shapes(site);
  return !tl_is_linalg(op) || (check_structured(site) && tl_check_in_place(site));
}
