#include "frontend/affine.h"

#include "frontend/integers.h"
#include "frontend/shaped.h"

#include <mlir-c/IntegerSet.h>

static const tl_node *apply(tl_evaluator *evaluator, MlirAffineExpr expression,
                            const tl_node **inputs, intptr_t dimensions) {
  tl_program *program = evaluator->program;
  if (mlirAffineExprIsADim(expression))
    return inputs[mlirAffineDimExprGetPosition(expression)];
  if (mlirAffineExprIsASymbol(expression))
    return inputs[dimensions + mlirAffineSymbolExprGetPosition(expression)];
  if (mlirAffineExprIsAConstant(expression))
    return tl_node_integer(program, mlirAffineConstantExprGetValue(expression));
  if (!tl_descend(evaluator))
    return tl_node_integer(program, 0);
  const tl_node *a = apply(evaluator, mlirAffineBinaryOpExprGetLHS(expression), inputs, dimensions);
  const tl_node *b = apply(evaluator, mlirAffineBinaryOpExprGetRHS(expression), inputs, dimensions);
  tl_ascend(evaluator);
  if (mlirAffineExprIsAAdd(expression) || mlirAffineExprIsAMul(expression))
    return tl_node_binary(program, mlirAffineExprIsAAdd(expression) ? TL_FN_ADD : TL_FN_MUL, a, b);
  if (mlirAffineExprIsACeilDiv(expression))
    return tl_ceil_quotient(program, a, b);
  const tl_node *quotient = tl_floor_quotient(program, a, b);
  if (mlirAffineExprIsAFloorDiv(expression))
    return quotient;
  return tl_node_add_scaled(program, a, tl_node_binary(program, TL_FN_MUL, quotient, b), -1);
}

tl_nodes tl_apply_affine_map(tl_evaluator *evaluator, MlirAffineMap map, const tl_node **inputs) {
  tl_nodes results = {0};
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); i++) {
    const tl_node *result =
        apply(evaluator, mlirAffineMapGetResult(map, i), inputs, mlirAffineMapGetNumDims(map));
    TL_APPEND(evaluator->arena, results, result);
  }
  return results;
}

static const tl_node **scalar_operands(const tl_site *site, int first, intptr_t count) {
  const tl_node **inputs = TL_NEW_ARRAY(site->evaluator->arena, const tl_node *, count);
  for (int i = 0; i < count; i++)
    inputs[i] = tl_typed_operand(site, first + i, TL_SCALAR, TL_I64);
  return inputs;
}

tl_nodes tl_apply_map_attribute(const tl_site *site, const char *attribute, int first) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(tl_attribute(site->op, attribute));
  return tl_apply_affine_map(site->evaluator, map,
                             scalar_operands(site, first, mlirAffineMapGetNumInputs(map)));
}

const tl_node *tl_extremum_of(tl_program *program, tl_function extremum, const tl_node **values,
                              int count) {
  const tl_node *result = count ? values[0] : tl_node_integer(program, 0);
  for (int i = 1; i < count; i++)
    result = tl_node_binary(program, extremum, result, values[i]);
  return result;
}

const tl_node *tl_affine_condition(const tl_site *site) {
  tl_program *program = site->program;
  MlirIntegerSet set = mlirIntegerSetAttrGetValue(tl_attribute(site->op, "condition"));
  const tl_node **inputs = scalar_operands(site, 0, mlirIntegerSetGetNumInputs(set));
  const tl_node *zero = tl_node_integer(program, 0), *condition = tl_node_truth(program, true);
  for (intptr_t i = 0; i < mlirIntegerSetGetNumConstraints(set); i++) {
    const tl_node *value = apply(site->evaluator, mlirIntegerSetGetConstraint(set, i), inputs,
                                 mlirIntegerSetGetNumDims(set));
    tl_function test = mlirIntegerSetIsConstraintEq(set, i) ? TL_FN_EQ : TL_FN_LE;
    condition =
        tl_node_binary(program, TL_FN_AND, condition, tl_node_binary(program, test, zero, value));
  }
  return condition;
}

static const tl_node *map_result(const tl_site *site, int extremum) {
  tl_nodes results = tl_apply_map_attribute(site, "map", 0);
  return tl_extremum_of(site->program, extremum, results.items, results.count);
}

// The basis may leave out its outermost extent, which neither operation needs.
static const tl_node *delinearize(const tl_site *site, int unused) {
  (void)unused;
  tl_program *program = site->program;
  tl_nodes basis = tl_mixed_values(site, "static_basis", 1);
  int skipped = (int)mlirOperationGetNumResults(site->op) - basis.count;
  const tl_node *rest = tl_operand(site, 0);
  for (int i = basis.count + skipped - 1; i > 0; i--) {
    const tl_node *quotient = tl_floor_quotient(program, rest, basis.items[i - skipped]);
    if (i == site->result)
      return tl_node_add_scaled(
          program, rest, tl_node_binary(program, TL_FN_MUL, quotient, basis.items[i - skipped]),
          -1);
    rest = quotient;
  }
  return rest;
}

static const tl_node *linearize(const tl_site *site, int unused) {
  (void)unused;
  int count = tl_segment_start(site->op, 1);
  tl_nodes basis = tl_mixed_values(site, "static_basis", count);
  const tl_node *flat = tl_operand(site, 0);
  for (int i = 1; i < count; i++) {
    flat = tl_node_binary(site->program, TL_FN_MUL, flat, basis.items[i - count + basis.count]);
    flat = tl_node_add_scaled(site->program, flat, tl_operand(site, i), 1);
  }
  return flat;
}

const tl_rule tl_affine_rules[] = {
    {"affine.apply", map_result, TL_FN_MIN}, {"affine.min", map_result, TL_FN_MIN},
    {"affine.max", map_result, TL_FN_MAX},   {"affine.delinearize_index", delinearize},
    {"affine.linearize_index", linearize},   {NULL},
};
