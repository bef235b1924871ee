// MLIR's own inliner crashes on operations that it does not know, such as Triton's.
#include "frontend/inlining.h"

#include "frontend/signature.h"

enum { MAX_INLINED_CALLS = 256 }; // which also ends a recursion

static bool can_inline(MlirOperation call, MlirOperation function) {
  bool passes_memref = false;
  for (int i = 0; i < mlirOperationGetNumOperands(call); i++)
    passes_memref |= mlirTypeIsAMemRef(mlirValueGetType(mlirOperationGetOperand(call, i)));
  if (!passes_memref || !tl_op_is(call, "func.call"))
    return false;
  MlirOperation callee = tl_find_callee(call);
  MlirBlock body = tl_op_block(callee, 0);
  return tl_op_is(callee, "func.func") && !mlirOperationEqual(callee, function) &&
         !mlirBlockIsNull(body) && mlirBlockIsNull(mlirBlockGetNextInRegion(body)) &&
         tl_op_is(mlirBlockGetTerminator(body), "func.return");
}

typedef struct {
  MlirOperation function, call;
} search;

static MlirWalkResult find_call(MlirOperation op, void *context) {
  search *found = context;
  if (!can_inline(op, found->function))
    return MlirWalkResultAdvance;
  found->call = op;
  return MlirWalkResultInterrupt;
}

static void inline_call(MlirOperation call) {
  MlirOperation copy = mlirOperationClone(tl_find_callee(call));
  MlirBlock body = tl_op_block(copy, 0);
  MlirOperation end = mlirBlockGetTerminator(body);
  for (int i = 0; i < mlirOperationGetNumOperands(call); i++)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, i), mlirOperationGetOperand(call, i));
  for (int i = 0; i < mlirOperationGetNumResults(call); i++)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(call, i), mlirOperationGetOperand(end, i));
  while (!mlirOperationEqual(tl_first_op(body), end))
    mlirOperationMoveBefore(tl_first_op(body), call);
  mlirOperationDestroy(copy);
  mlirOperationDestroy(call);
}

void tl_inline_memref_calls(MlirOperation function) {
  for (int i = 0; i < MAX_INLINED_CALLS; i++) {
    search found = {function};
    mlirOperationWalk(function, find_call, &found, MlirWalkPreOrder);
    if (mlirOperationIsNull(found.call))
      return;
    inline_call(found.call);
  }
}
