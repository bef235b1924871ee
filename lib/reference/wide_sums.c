#include "reference/wide_sums.h"

#include "ir/builder.h"
#include "support/launch.h"

#include <mlir-c/Dialect/Linalg.h>

static MlirNamedAttribute segments(const tl_builder *b, int32_t first, int32_t second) {
  return tl_named(b, "operandSegmentSizes",
                  mlirDenseI32ArrayGet(b->context, 2, (int32_t[]){first, second}));
}

static MlirValue place_before(MlirOperation op, MlirOperation before) {
  mlirOperationMoveBefore(op, before);
  return mlirOperationGetResult(op, 0);
}

static MlirValue allocate_wide(const tl_builder *b, MlirValue like, MlirOperation before) {
  MlirType type = mlirValueGetType(like), index = mlirIndexTypeGet(b->context);
  int rank = (int)mlirShapedTypeGetRank(type), dynamic = 0;
  int64_t shape[TL_MAX_RANK];
  MlirValue sizes[TL_MAX_RANK];
  for (int d = 0; d < rank; d++) {
    shape[d] = mlirShapedTypeGetDimSize(type, d);
    if (!mlirShapedTypeIsDynamicDim(type, d))
      continue;
    MlirNamedAttribute value = tl_named(b, "value", mlirIntegerAttrGet(index, d));
    MlirValue which = place_before(
        tl_build(b, "arith.constant", TL_ATTRIBUTES(value), TL_RESULTS(index)), before);
    sizes[dynamic++] = place_before(
        tl_build(b, "memref.dim", TL_OPERANDS(like, which), TL_RESULTS(index)), before);
  }
  MlirType wide =
      mlirMemRefTypeContiguousGet(mlirF32TypeGet(b->context), rank, shape, mlirAttributeGetNull());
  return place_before(tl_build(b, "memref.alloc", sizes, dynamic,
                               TL_ATTRIBUTES(segments(b, dynamic, 0)), TL_RESULTS(wide)),
                      before);
}

// linalg.copy converts between the element types.
static MlirOperation convert(const tl_builder *b, MlirValue from, MlirValue to) {
  MlirOperation copy = tl_build(b, "linalg.copy", TL_OPERANDS(from, to),
                                TL_ATTRIBUTES(segments(b, 1, 1)), .region_count = 1);
  MlirBlock empty = tl_op_block(copy, 0);
  mlirBlockDetach(empty);
  mlirBlockDestroy(empty);
  mlirLinalgFillBuiltinNamedOpRegion(copy);
  return copy;
}

static bool has_one_use(MlirValue value) {
  MlirOpOperand use = mlirValueGetFirstUse(value);
  return !mlirOpOperandIsNull(use) && mlirOpOperandIsNull(mlirOpOperandGetNextUse(use));
}

// The addition, if `total` only has a term added to it that is then yielded as `yielded`.
static MlirOperation addition_to(MlirValue total, MlirValue yielded) {
  MlirOperation add = tl_defining_op(yielded);
  bool adds = has_one_use(total) && has_one_use(yielded) && !mlirOperationIsNull(add) &&
              mlirOperationEqual(add, mlirOpOperandGetOwner(mlirValueGetFirstUse(total))) &&
              tl_op_is(add, "arith.addf");
  return adds ? add : (MlirOperation){NULL};
}

static void widen_output(MlirOperation op, int operand, MlirValue yielded) {
  MlirValue output = mlirOperationGetOperand(op, operand);
  MlirValue total = mlirBlockGetArgument(tl_op_block(op, 0), operand);
  MlirOperation add = addition_to(total, yielded);
  tl_dtype type;
  if (mlirOperationIsNull(add) || !tl_dtype_of(mlirValueGetType(total), &type) || type >= TL_FP32 ||
      !mlirTypeIsAMemRef(mlirValueGetType(output)) ||
      mlirShapedTypeGetRank(mlirValueGetType(output)) > TL_MAX_RANK)
    return;
  tl_builder b = {mlirOperationGetContext(op), mlirOperationGetBlock(op),
                  mlirOperationGetLocation(op)};
  MlirValue sums = allocate_wide(&b, output, op);
  mlirOperationMoveBefore(convert(&b, output, sums), op);
  mlirOperationMoveAfter(convert(&b, sums, output), op);
  mlirOperationSetOperand(op, operand, sums);

  MlirType fp32 = mlirF32TypeGet(b.context);
  int side = mlirValueEqual(mlirOperationGetOperand(add, 0), total);
  MlirValue term = mlirOperationGetOperand(add, side);
  mlirOperationSetOperand(
      add, side,
      place_before(tl_build(&b, "arith.extf", TL_OPERANDS(term), TL_RESULTS(fp32)), add));
  mlirValueSetType(total, fp32);
  mlirValueSetType(yielded, fp32);
}

static MlirWalkResult widen_outputs(MlirOperation op, void *data) {
  (void)data;
  if (!tl_op_is(op, "linalg.generic"))
    return MlirWalkResultAdvance;
  MlirOperation yield = mlirBlockGetTerminator(tl_op_block(op, 0));
  int outputs = (int)mlirOperationGetNumOperands(yield);
  for (int i = 0; i < outputs; i++)
    widen_output(op, (int)mlirOperationGetNumOperands(op) - outputs + i,
                 mlirOperationGetOperand(yield, i));
  return MlirWalkResultAdvance;
}

void tl_ref_widen_sums(MlirOperation module) {
  mlirOperationWalk(module, widen_outputs, NULL, MlirWalkPostOrder);
}
