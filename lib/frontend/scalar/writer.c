// Building the operations of scalar code.
#include "frontend/scalar/writer.h"

#include "ir/scalar_code.h"
#include "support/number.h"

void tl_sc_refuse(tl_sc_writer *w, const char *reason) {
  (void)TL_FAIL(w->job, tl_op_location(w->arena, w->op), "%s cannot run, even as scalar code: %s",
                tl_op_name(w->arena, w->op), reason);
}

MlirType tl_sc_type(const tl_sc_writer *w, tl_dtype type) {
  bool is_short = type == TL_I8 || type == TL_I16;
  return tl_type_of(w->b.context, tl_dtype_is_float(type) ? TL_FP32 : is_short ? TL_I32 : type);
}

int tl_sc_bits(tl_dtype type) {
  return type == TL_I1 ? 1 : 8 * (int)tl_dtype_bytes(type, 1);
}

static MlirValue constant(tl_sc_writer *w, MlirAttribute value) {
  return tl_build_value(&w->b, "arith.constant", TL_ATTRIBUTES(tl_named(&w->b, "value", value)),
                        TL_RESULTS(mlirAttributeGetType(value)));
}

MlirValue tl_sc_integer(tl_sc_writer *w, tl_dtype type, int64_t value) {
  type = tl_dtype_is_float(type) ? TL_I32 : type; // only after a refusal
  return constant(w, mlirIntegerAttrGet(tl_sc_type(w, type), tl_wrap_integer(type, value)));
}

MlirValue tl_sc_real(tl_sc_writer *w, double value) {
  return constant(w, mlirFloatAttrDoubleGet(w->b.context, tl_sc_type(w, TL_FP32), value));
}

MlirValue tl_sc_zero(tl_sc_writer *w, tl_dtype type) {
  return tl_dtype_is_float(type) ? tl_sc_real(w, 0) : tl_sc_integer(w, type, 0);
}

static MlirValue integer_like(tl_sc_writer *w, MlirValue like, int64_t value) {
  tl_dtype type = TL_I32;
  tl_dtype_of(mlirValueGetType(like), &type);
  return tl_sc_integer(w, type, value);
}

MlirValue tl_sc_binary(tl_sc_writer *w, const char *name, MlirValue a, MlirValue b) {
  return tl_build_value(&w->b, tl_format(w->arena, "arith.%s", name), TL_OPERANDS(a, b),
                        TL_RESULTS(mlirValueGetType(a)));
}

MlirValue tl_sc_with(tl_sc_writer *w, const char *name, MlirValue a, int64_t b) {
  return tl_sc_binary(w, name, a, integer_like(w, a, b));
}

MlirValue tl_sc_unary(tl_sc_writer *w, const char *name, MlirValue a, tl_dtype to) {
  return tl_build_value(&w->b, tl_format(w->arena, "arith.%s", name), TL_OPERANDS(a),
                        TL_RESULTS(tl_sc_type(w, to)));
}

MlirValue tl_sc_compare(tl_sc_writer *w, int predicate, MlirValue a, MlirValue b) {
  return tl_build_value(&w->b, mlirTypeIsAF32(mlirValueGetType(a)) ? "arith.cmpf" : "arith.cmpi",
                        TL_OPERANDS(a, b), TL_ATTRIBUTES(tl_integer(&w->b, "predicate", predicate)),
                        TL_RESULTS(tl_sc_type(w, TL_I1)));
}

MlirValue tl_sc_compare_with(tl_sc_writer *w, int predicate, MlirValue a, int64_t b) {
  return tl_sc_compare(w, predicate, a, integer_like(w, a, b));
}

MlirValue tl_sc_select(tl_sc_writer *w, MlirValue condition, MlirValue a, MlirValue b) {
  return tl_build_value(&w->b, "arith.select", TL_OPERANDS(condition, a, b),
                        TL_RESULTS(mlirValueGetType(a)));
}

MlirValue tl_sc_linear(tl_sc_writer *w, MlirValue a, int64_t scale, MlirValue b) {
  int64_t known;
  MlirValue scaled = scale == 1 ? a : tl_sc_with(w, "muli", a, scale);
  return tl_constant_integer(b, &known) && !known ? scaled : tl_sc_binary(w, "addi", scaled, b);
}

MlirValue tl_sc_digit_of(tl_sc_writer *w, MlirValue index, int64_t divisor, int64_t extent) {
  return tl_sc_with(w, "remui", divisor == 1 ? index : tl_sc_with(w, "divui", index, divisor),
                    extent);
}

MlirValue tl_sc_call(tl_sc_writer *w, const char *function, const MlirValue *inputs) {
  const tl_scalar_function *known = tl_find_scalar_function(function);
  return tl_build_value(&w->b, "df.function", .operands = inputs,
                        .operand_count = (int)strlen(known->inputs),
                        TL_ATTRIBUTES(tl_label(&w->b, "function", function)),
                        TL_RESULTS(tl_sc_type(w, tl_scalar_letter_type(known->result))));
}

void tl_sc_require(tl_sc_writer *w, MlirValue condition, const char *message) {
  tl_build(&w->b, "df.require", TL_OPERANDS(condition),
           TL_ATTRIBUTES(tl_label(&w->b, "message", message)));
}

MlirOperation tl_sc_open_for(tl_sc_writer *w, const MlirValue *operands, int carried_count) {
  MlirType *types = TL_NEW_ARRAY(w->arena, MlirType, 1 + carried_count);
  for (int i = 0; i <= carried_count; i++)
    types[i] = mlirValueGetType(operands[2 + i]);
  MlirOperation loop =
      tl_build(&w->b, "scf.for", .operands = operands, .operand_count = 3 + carried_count,
               .results = types + 1, .result_count = carried_count, .region_count = 1);
  w->b.block = tl_op_block(loop, 0);
  for (int i = 0; i <= carried_count; i++)
    mlirBlockAddArgument(w->b.block, types[i], w->b.location);
  return loop;
}

MlirValue tl_sc_open_loop(tl_sc_writer *w, int64_t count) {
  MlirValue bounds[] = {tl_sc_integer(w, TL_I32, 0), tl_sc_integer(w, TL_I32, count),
                        tl_sc_integer(w, TL_I32, 1)};
  tl_sc_open_for(w, bounds, 0);
  return mlirBlockGetArgument(w->b.block, 0);
}

void tl_sc_open_if(tl_sc_writer *w, MlirValue condition) {
  w->b.block = tl_op_block(tl_build(&w->b, "scf.if", TL_OPERANDS(condition), .region_count = 2), 0);
}

static void enter_second_region(tl_sc_writer *w) {
  w->b.block = tl_op_block(mlirBlockGetParentOperation(w->b.block), 1);
}

void tl_sc_open_else(tl_sc_writer *w) {
  tl_build(&w->b, "scf.yield");
  enter_second_region(w);
}

void tl_sc_open_while(tl_sc_writer *w) {
  w->b.block = tl_op_block(tl_build(&w->b, "scf.while", .region_count = 2), 0);
}

void tl_sc_continue_if(tl_sc_writer *w, MlirValue condition) {
  tl_build(&w->b, "scf.condition", TL_OPERANDS(condition));
  enter_second_region(w);
}

void tl_sc_close_with(tl_sc_writer *w, const MlirValue *yielded, int count) {
  MlirOperation owner = mlirBlockGetParentOperation(w->b.block);
  if (tl_op_is(owner, "scf.if") && mlirBlockEqual(w->b.block, tl_op_block(owner, 0)))
    tl_sc_open_else(w);
  tl_build(&w->b, "scf.yield", .operands = yielded, .operand_count = count);
  w->b.block = mlirOperationGetBlock(owner);
}

void tl_sc_close(tl_sc_writer *w) {
  tl_sc_close_with(w, NULL, 0);
}
