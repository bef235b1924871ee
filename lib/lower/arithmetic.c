#include "lower/arithmetic.h"

#include "ir/node.h"

#include <assert.h>
#include <string.h>

static tl_dtype type_of(MlirValue value) {
  tl_dtype type = TL_I32;
  tl_dtype_of(mlirValueGetType(value), &type);
  return type;
}

static MlirValue constant_of(const tl_builder *b, MlirAttribute value) {
  return tl_build_value(b, "arith.constant", TL_ATTRIBUTES(tl_named(b, "value", value)),
                        TL_RESULTS(mlirAttributeGetType(value)));
}

MlirValue tl_constant(const tl_builder *b, tl_dtype type, int64_t value) {
  if (type == TL_FP32)
    return tl_float_constant(b, value);
  return constant_of(b, mlirIntegerAttrGet(tl_type_of(b->context, type), value));
}

MlirValue tl_float_constant(const tl_builder *b, double value) {
  return constant_of(b, mlirFloatAttrDoubleGet(b->context, mlirF32TypeGet(b->context), value));
}

bool tl_is_constant(MlirValue value, int64_t expected) {
  int64_t actual;
  return tl_constant_integer(value, &actual) && actual == expected;
}

// A comparison's predicates are those of arith.cmpi and arith.cmpf.
static const struct {
  const char *integer, *real;
  int integer_predicate, real_predicate;
} operations[TL_FUNCTION_COUNT] = {
    [TL_FN_ADD] = {"arith.addi", "arith.addf"},
    [TL_FN_SUB] = {"arith.subi", "arith.subf"},
    [TL_FN_MUL] = {"arith.muli", "arith.mulf"},
    [TL_FN_DIV] = {"arith.divsi", "arith.divf"},
    [TL_FN_REM] = {"arith.remsi"},
    [TL_FN_MIN] = {"arith.minsi", "arith.minnumf"},
    [TL_FN_MAX] = {"arith.maxsi", "arith.maxnumf"},
    [TL_FN_AND] = {"arith.andi"},
    [TL_FN_OR] = {"arith.ori"},
    [TL_FN_XOR] = {"arith.xori"},
    [TL_FN_SHL] = {"arith.shli"},
    [TL_FN_SHR] = {"arith.shrsi"},
    [TL_FN_EQ] = {"arith.cmpi", "arith.cmpf", 0, 1},
    [TL_FN_NE] = {"arith.cmpi", "arith.cmpf", 1, 13},
    [TL_FN_LT] = {"arith.cmpi", "arith.cmpf", 2, 4},
    [TL_FN_LE] = {"arith.cmpi", "arith.cmpf", 3, 5},
};

static bool compares(tl_function function) {
  return function >= TL_FN_EQ && function <= TL_FN_LE;
}

// Null unless a constant on the right settles the result.
static MlirValue shortcut(const tl_builder *b, tl_function function, MlirValue lhs, MlirValue rhs) {
  bool zero = tl_is_constant(rhs, 0), one = tl_is_constant(rhs, 1);
  if ((zero && (function == TL_FN_ADD || function == TL_FN_SUB || function == TL_FN_OR)) ||
      (one && (function == TL_FN_MUL || function == TL_FN_DIV)) ||
      (one && function == TL_FN_AND && type_of(lhs) == TL_I1))
    return lhs;
  if ((zero && (function == TL_FN_MUL || function == TL_FN_AND)) || (one && function == TL_FN_REM))
    return tl_constant(b, type_of(lhs), 0);
  return (MlirValue){NULL};
}

MlirValue tl_binary(const tl_builder *b, tl_function function, MlirValue lhs, MlirValue rhs) {
  tl_dtype type = type_of(lhs), result = compares(function) ? TL_I1 : type;
  int64_t left, right;
  if (tl_constant_integer(lhs, &left) && tl_constant_integer(rhs, &right))
    return tl_constant(b, result, tl_apply_to_integers(function, left, right));
  MlirValue folded = shortcut(b, function, lhs, rhs);
  if (mlirValueIsNull(folded) && function != TL_FN_SUB && function != TL_FN_DIV &&
      function != TL_FN_REM)
    folded = shortcut(b, function, rhs, lhs);
  if (!mlirValueIsNull(folded))
    return folded;
  bool real = type == TL_FP32;
  const char *name = real ? operations[function].real : operations[function].integer;
  assert(name);
  MlirNamedAttribute predicate = tl_integer(b, "predicate",
                                            real ? operations[function].real_predicate
                                                 : operations[function].integer_predicate);
  return tl_build_value(b, name, TL_OPERANDS(lhs, rhs), TL_RESULTS(tl_type_of(b->context, result)),
                        .attributes = &predicate, .attribute_count = compares(function));
}

MlirValue tl_binary_with(const tl_builder *b, tl_function function, MlirValue lhs, int64_t rhs) {
  return tl_binary(b, function, lhs, tl_constant(b, type_of(lhs), rhs));
}

MlirValue tl_scale_add(const tl_builder *b, MlirValue value, int64_t scale, MlirValue addend) {
  if (scale < 0 && scale != INT64_MIN)
    return tl_binary(b, TL_FN_SUB, addend, tl_binary_with(b, TL_FN_MUL, value, -scale));
  return tl_binary(b, TL_FN_ADD, addend, tl_binary_with(b, TL_FN_MUL, value, scale));
}

MlirValue tl_choose(const tl_builder *b, MlirValue condition, MlirValue yes, MlirValue no) {
  int64_t known;
  if (tl_constant_integer(condition, &known))
    return known ? yes : no;
  return tl_build_value(b, "arith.select", TL_OPERANDS(condition, yes, no),
                        TL_RESULTS(mlirValueGetType(yes)));
}

MlirValue tl_convert(const tl_builder *b, MlirValue value, tl_dtype type) {
  tl_dtype from = type_of(value);
  int64_t known;
  if (from == type)
    return value;
  if (type == TL_I1)
    return tl_binary_with(b, TL_FN_NE, value, 0);
  if (tl_constant_integer(value, &known))
    return tl_constant(b, type, type == TL_I32 ? (int32_t)known : known);
  if (from == TL_I1) {
    MlirValue one = tl_constant(b, type, 1);
    return tl_choose(b, value, one, tl_constant(b, type, 0));
  }
  const char *name = type == TL_FP32   ? "arith.sitofp"
                     : from == TL_FP32 ? "arith.fptosi"
                     : type == TL_I64  ? "arith.extsi"
                                       : "arith.trunci";
  return tl_build_value(b, name, TL_OPERANDS(value), TL_RESULTS(tl_type_of(b->context, type)));
}

MlirValue tl_name_value(const tl_builder *b, MlirValue value, const char *name) {
  MlirOperation op = tl_defining_op(value);
  if (!mlirOperationIsNull(op) && !tl_op_is(op, "arith.constant") && !tl_has_attribute(op, "label"))
    tl_set_attribute(op, tl_label(b, "label", name));
  return value;
}

MlirValue tl_begin_loop(tl_builder *b, MlirValue trips, const char *name) {
  MlirValue zero = tl_int(b, 0), one = tl_int(b, 1);
  MlirOperation loop = tl_build(b, "scf.for", TL_OPERANDS(zero, trips, one),
                                TL_ATTRIBUTES(tl_label(b, "label", name)), .region_count = 1);
  b->block = tl_op_block(loop, 0);
  return mlirBlockAddArgument(b->block, mlirValueGetType(trips), b->location);
}

MlirValue tl_begin_carrying_loop(tl_builder *b, MlirValue trips, const char *name,
                                 MlirValue *carried) {
  MlirValue zero = tl_int(b, 0), one = tl_int(b, 1);
  MlirType type = mlirValueGetType(*carried);
  MlirOperation loop =
      tl_build(b, "scf.for", TL_OPERANDS(zero, trips, one, *carried), TL_RESULTS(type),
               TL_ATTRIBUTES(tl_label(b, "label", name)), .region_count = 1);
  b->block = tl_op_block(loop, 0);
  MlirValue trip = mlirBlockAddArgument(b->block, mlirValueGetType(trips), b->location);
  *carried = mlirBlockAddArgument(b->block, type, b->location);
  return trip;
}

MlirOperation tl_begin_if(tl_builder *b, MlirValue condition, const MlirType *result) {
  MlirOperation branch = tl_build(b, "scf.if", TL_OPERANDS(condition), .results = result,
                                  .result_count = result != NULL, .region_count = 2);
  MlirBlock otherwise = tl_op_block(branch, 1);
  mlirBlockDetach(otherwise);
  mlirBlockDestroy(otherwise);
  b->block = tl_op_block(branch, 0);
  return branch;
}

void tl_begin_else(tl_builder *b, MlirOperation branch) {
  b->block = mlirBlockCreate(0, NULL, NULL);
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(branch, 1), b->block);
}

void tl_end_region(tl_builder *b, const MlirValue *result) {
  tl_build(b, "scf.yield", .operands = result, .operand_count = result != NULL);
  b->block = mlirOperationGetBlock(mlirBlockGetParentOperation(b->block));
}

static bool is_dead(tl_arena *arena, MlirOperation op) {
  return (!strncmp(tl_op_name(arena, op), "arith.", strlen("arith.")) ||
          tl_op_is(op, "df.coordinate") || tl_op_is(op, "df.load_element")) &&
         mlirOpOperandIsNull(mlirValueGetFirstUse(mlirOperationGetResult(op, 0)));
}

static void drop_dead_values(tl_arena *arena, MlirOperation scope) {
  for (int region = 0; region < mlirOperationGetNumRegions(scope); region++) {
    TL_LIST(MlirOperation) ops = {0};
    TL_EACH_OP (op, tl_op_block(scope, region))
      TL_APPEND(arena, ops, op);
    while (ops.count--) {
      drop_dead_values(arena, ops.items[ops.count]);
      if (is_dead(arena, ops.items[ops.count]))
        mlirOperationDestroy(ops.items[ops.count]);
    }
  }
}

bool tl_tidy_arithmetic(tl_job *job, MlirOperation scope) {
  drop_dead_values(job->arena, scope);
  return tl_run_upstream_passes(job, scope, "cse");
}
