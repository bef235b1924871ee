// Which functions are graphs.
#include "frontend/graph/graph.h"
#include "frontend/linalg.h"
#include "frontend/signature.h"
#include "frontend/stablehlo/operation.h"

#include <mlir-c/AffineMap.h>

typedef struct {
  int reductions;
  bool has_listed_constant, has_other;
} survey;

static bool is_dynamic(MlirType type) {
  return mlirTypeIsAShaped(type) && !mlirShapedTypeHasStaticShape(type);
}

static void note_value(survey *found, MlirValue value) {
  MlirType type = mlirValueGetType(value);
  found->has_other |= is_dynamic(type) || (mlirTypeIsAShaped(type) && !mlirTypeIsATensor(type));
}

static bool reduces(MlirOperation op) {
  if (!tl_is_linalg(op))
    return tl_op_is(op, "linalg.softmax");
  MlirAffineMap output = tl_linalg_map(op, (int)mlirOperationGetNumOperands(op) - 1);
  return mlirAffineMapGetNumResults(output) < mlirAffineMapGetNumInputs(output);
}

static void survey_function(survey *found, MlirOperation function, int depth) {
  enum { MAX_CALL_DEPTH = 8 };
  MlirBlock body = tl_op_block(function, 0);
  found->has_other |= mlirBlockIsNull(body) || depth == MAX_CALL_DEPTH ||
                      !mlirBlockIsNull(mlirBlockGetNextInRegion(body));
  for (int i = 0; !found->has_other && i < mlirBlockGetNumArguments(body); i++)
    note_value(found, mlirBlockGetArgument(body, i));
  TL_EACH_OP (op, body) {
    if (found->has_other)
      return;
    for (int i = 0; i < mlirOperationGetNumResults(op); i++)
      note_value(found, mlirOperationGetResult(op, i));
    MlirAttribute value = tl_attribute(op, "value");
    found->has_listed_constant |= !mlirAttributeIsNull(value) &&
                                  mlirAttributeIsADenseFPElements(value) &&
                                  !mlirDenseElementsAttrIsSplat(value);
    found->reductions += reduces(op);
    found->has_other |= mlirOperationGetNumRegions(op) && !tl_is_linalg(op) &&
                        !tl_op_is(op, "tensor.pad") && !tl_op_is(op, "tensor.generate");
    if (tl_op_is(op, "func.call"))
      survey_function(found, tl_find_callee(op), depth + 1);
  }
}

bool tl_is_graph(MlirOperation entry, bool is_wanted) {
  if (!tl_op_is(entry, "func.func"))
    return false;
  if (tl_has_hlo(entry))
    return true;
  survey found = {0};
  survey_function(&found, entry, 0);
  MlirOperation end = tl_find_child(entry, "func.return");
  found.has_other |= mlirOperationIsNull(end);
  for (int i = 0; !found.has_other && i < mlirOperationGetNumOperands(end); i++)
    found.has_other = !mlirTypeIsATensor(tl_operand_type(end, i));
  return !found.has_other && mlirOperationGetNumOperands(end) &&
         (is_wanted || found.reductions > 1 || found.has_listed_constant);
}

bool tl_check_static_shapes(tl_job *job, MlirOperation entry) {
  MlirType type = mlirTypeAttrGetValue(tl_attribute(entry, "function_type"));
  int inputs = (int)mlirFunctionTypeGetNumInputs(type);
  for (int i = 0; i < inputs + mlirFunctionTypeGetNumResults(type); i++) {
    MlirType own = i < inputs ? mlirFunctionTypeGetInput(type, i)
                              : mlirFunctionTypeGetResult(type, i - inputs);
    if (is_dynamic(own))
      return TL_FAIL(job, tl_op_location(job->arena, entry),
                     "%s %d has a dynamic dimension, in %s; export the function with static shapes",
                     i < inputs ? "parameter" : "result", i < inputs ? i : i - inputs,
                     tl_type_text(job->arena, own));
  }
  return true;
}
