// The table of operations, their types, and the checks of those that leave shapes alone.
#include "frontend/signature.h"
#include "frontend/stablehlo/decoder.h"
#include "support/text.h"

#include <string.h>

enum { TRUTHS = 1, INTEGERS = 2, FLOATS = 4, ANY_COUNT = -1 };
enum { BITS = TRUTHS | INTEGERS, NUMBERS = INTEGERS | FLOATS, ALL = TRUTHS | NUMBERS };

static bool describe_type(MlirType type, tl_hlo_type *described) {
  if (!mlirTypeIsARankedTensor(type) || mlirShapedTypeGetRank(type) > TL_MAX_RANK ||
      !mlirShapedTypeHasStaticShape(type))
    return false;
  MlirType element = mlirShapedTypeGetElementType(type);
  *described = (tl_hlo_type){.is_unsigned =
                                 mlirTypeIsAInteger(element) && mlirIntegerTypeIsUnsigned(element)};
  bool is_moderate = true;
  for (int d = 0; d < mlirShapedTypeGetRank(type); d++) {
    tl_hlo_append(&described->shape, mlirShapedTypeGetDimSize(type, d));
    is_moderate &= described->shape.at[d] <= TL_MAX_ELEMENTS;
  }
  return tl_dtype_of(element, &described->type) && is_moderate &&
         tl_hlo_elements(&described->shape) <= TL_MAX_ELEMENTS;
}

static bool has_type(MlirValue value, const tl_hlo_type *wanted) {
  tl_hlo_type type;
  return describe_type(mlirValueGetType(value), &type) && tl_hlo_same_type(&type, wanted);
}

bool tl_hlo_region_fits(MlirOperation op, int region, const tl_hlo_type *arguments,
                        int argument_count, const tl_hlo_type *results, int result_count) {
  MlirBlock block = tl_op_block(op, region);
  MlirOperation last = {NULL};
  TL_EACH_OP (inner, block)
    last = inner;
  bool fits = (tl_op_is(last, "stablehlo.return") || tl_op_is(last, "func.return")) &&
              mlirBlockIsNull(mlirBlockGetNextInRegion(block)) &&
              mlirBlockGetNumArguments(block) == argument_count &&
              mlirOperationGetNumOperands(last) == result_count;
  for (int i = 0; fits && i < argument_count; i++)
    fits = has_type(mlirBlockGetArgument(block, i), &arguments[i]);
  for (int i = 0; fits && i < result_count; i++)
    fits = has_type(mlirOperationGetOperand(last, i), &results[i]);
  return fits;
}

static bool keeps_shape(tl_arena *arena, tl_hlo_op *op) {
  (void)arena;
  return tl_hlo_same_list(&op->operands->shape, &op->results->shape);
}

static bool keeps_type(tl_arena *arena, tl_hlo_op *op) {
  (void)arena;
  for (int i = 0; i < op->operand_count; i++)
    if (!tl_hlo_same_type(&op->operands[i], op->results))
      return false;
  return true;
}

static bool is_test(tl_arena *arena, tl_hlo_op *op) {
  return keeps_shape(arena, op) && op->results->type == TL_I1 &&
         tl_hlo_same_type(op->operands, &op->operands[op->operand_count - 1]);
}

static bool decode_compare(tl_arena *arena, tl_hlo_op *op) {
  static const char *const directions[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};
  const char *text = tl_hlo_read_text(arena, op->op, "comparison_direction");
  int found = tl_find_name(directions, TL_LENGTH(directions),
                           strchr(text, ' ') ? strrchr(text, ' ') + 1 : text);
  op->direction = found < 0 ? TL_HLO_EQ : found;
  op->is_total_order = strstr(tl_hlo_read_text(arena, op->op, "compare_type"), "TOTALORDER");
  return found >= 0 && is_test(arena, op);
}

static bool is_like_or_scalar(const tl_hlo_type *operand, tl_dtype type, const tl_hlo_op *op) {
  return operand->type == type &&
         (!operand->shape.count || tl_hlo_same_list(&operand->shape, &op->results->shape));
}

static bool decode_choice(tl_arena *arena, tl_hlo_op *op) {
  (void)arena;
  bool selects = op->kind == TL_HLO_SELECT;
  return is_like_or_scalar(op->operands, selects ? TL_I1 : op->results->type, op) &&
         tl_hlo_same_type(&op->operands[1], op->results) &&
         is_like_or_scalar(&op->operands[2], op->results->type, op);
}

static bool decode_constant(tl_arena *arena, tl_hlo_op *op) {
  (void)arena;
  MlirAttribute value = tl_attribute(op->op, "value");
  return !mlirAttributeIsNull(value) && mlirAttributeIsAElements(value) &&
         mlirTypeEqual(mlirAttributeGetType(value),
                       mlirValueGetType(mlirOperationGetResult(op->op, 0)));
}

static bool decode_identity(tl_arena *arena, tl_hlo_op *op) {
  (void)arena;
  bool fits = op->operand_count == op->result_count;
  for (int i = 0; fits && i < op->operand_count; i++)
    fits = tl_hlo_same_type(&op->operands[i], &op->results[i]);
  return fits;
}

static bool decode_call(tl_arena *arena, tl_hlo_op *op) {
  (void)arena;
  op->callee = tl_find_callee(op->op);
  return tl_hlo_region_fits(op->callee, 0, op->operands, op->operand_count, op->results,
                            op->result_count);
}

static bool decode_case(tl_arena *arena, tl_hlo_op *op) {
  (void)arena;
  int count = (int)mlirOperationGetNumRegions(op->op);
  bool fits = !op->operands->shape.count && (op->operands->type == TL_I1 ? count == 2 : count > 0);
  for (int i = 0; fits && i < count; i++)
    fits = tl_hlo_region_fits(op->op, i, NULL, 0, op->results, op->result_count);
  return fits;
}

static bool decode_while(tl_arena *arena, tl_hlo_op *op) {
  int count = op->operand_count;
  return decode_identity(arena, op) &&
         tl_hlo_region_fits(op->op, 0, op->operands, count, &(tl_hlo_type){TL_I1}, 1) &&
         tl_hlo_region_fits(op->op, 1, op->operands, count, op->results, count);
}

// Without a count of operands, an operation may also have any number of results.
typedef struct {
  const char *names; // each between spaces
  tl_hlo_kind kind;
  int operand_count, takes; // what its first operand may hold
  tl_hlo_decoder *decode;
} family;

static const family families[] = {
    {" add multiply maximum minimum ", TL_HLO_ELEMENTWISE, 2, ALL, keeps_type},
    {" subtract divide remainder power ", TL_HLO_ELEMENTWISE, 2, NUMBERS, keeps_type},
    {" and or xor ", TL_HLO_ELEMENTWISE, 2, BITS, keeps_type},
    {" shift_left shift_right_arithmetic shift_right_logical ", TL_HLO_ELEMENTWISE, 2, INTEGERS,
     keeps_type},
    {" atan2 ", TL_HLO_ELEMENTWISE, 2, FLOATS, keeps_type},
    {" not ", TL_HLO_ELEMENTWISE, 1, BITS, keeps_type},
    {" negate abs sign square ", TL_HLO_ELEMENTWISE, 1, NUMBERS, keeps_type},
    {" acos acosh asin asinh atan atanh cbrt ceil cosh cosine digamma erf erf_inv erfc exponential "
     "lgamma "
     "exponential_minus_one floor log log_plus_one logistic reduce_precision round_nearest_afz "
     "round_nearest_even rsqrt sine sinh sqrt tan tanh ",
     TL_HLO_ELEMENTWISE, 1, FLOATS, keeps_type},
    {" is_finite is_inf ", TL_HLO_ELEMENTWISE, 1, FLOATS, is_test},
    {" compare ", TL_HLO_COMPARE, 2, ALL, decode_compare},
    {" select ", TL_HLO_SELECT, 3, ALL, decode_choice},
    {" clamp ", TL_HLO_CLAMP, 3, NUMBERS, decode_choice},
    {" bitcast_convert ", TL_HLO_BITCAST, 1, ALL, keeps_shape},
    {" convert ", TL_HLO_CONVERT, 1, ALL, keeps_shape},
    {" constant ", TL_HLO_CONSTANT, 0, ALL, decode_constant},
    {" iota ", TL_HLO_IOTA, 0, ALL, tl_hlo_decode_iota},
    {" batch_norm_inference ", TL_HLO_BATCH_NORM, 5, FLOATS, tl_hlo_decode_batch_norm},
    {" broadcast_in_dim broadcast transpose ", TL_HLO_BROADCAST, 1, ALL, tl_hlo_decode_broadcast},
    {" reshape ", TL_HLO_RESHAPE, 1, ALL, tl_hlo_decode_reshape},
    {" slice reverse ", TL_HLO_SLICE, 1, ALL, tl_hlo_decode_slice},
    {" dynamic_slice ", TL_HLO_DYNAMIC_SLICE, ANY_COUNT, ALL, tl_hlo_decode_dynamic_slice},
    {" dynamic_update_slice ", TL_HLO_UPDATE_SLICE, ANY_COUNT, ALL, tl_hlo_decode_update_slice},
    {" concatenate ", TL_HLO_CONCATENATE, ANY_COUNT, ALL, tl_hlo_decode_concatenate},
    {" pad ", TL_HLO_PAD, 2, ALL, tl_hlo_decode_pad},
    {" gather ", TL_HLO_GATHER, 2, ALL, tl_hlo_decode_gather},
    {" scatter ", TL_HLO_SCATTER, 3, ALL, tl_hlo_decode_scatter},
    {" dot dot_general ", TL_HLO_DOT, 2, ALL, tl_hlo_decode_dot},
    {" convolution ", TL_HLO_CONVOLUTION, 2, ALL, tl_hlo_decode_convolution},
    {" reduce ", TL_HLO_REDUCE, ANY_COUNT, ALL, tl_hlo_decode_reduce},
    {" reduce_window ", TL_HLO_REDUCE_WINDOW, ANY_COUNT, ALL, tl_hlo_decode_reduce_window},
    {" sort ", TL_HLO_SORT, ANY_COUNT, ALL, tl_hlo_decode_sort},
    {" top_k ", TL_HLO_TOP_K, ANY_COUNT, NUMBERS, tl_hlo_decode_top_k},
    {" optimization_barrier sharding_constraint reshard custom_call ", TL_HLO_IDENTITY, ANY_COUNT,
     ALL, decode_identity},
    {" call composite ", TL_HLO_CALL, ANY_COUNT, ALL, decode_call},
    {" case if ", TL_HLO_CASE, ANY_COUNT, BITS, decode_case},
    {" while ", TL_HLO_WHILE, ANY_COUNT, ALL, decode_while},
    {" return ", TL_HLO_RETURN, ANY_COUNT, ALL, NULL},
};

static const char *without_dialect(const char *name) {
  return strchr(name, '.') ? strchr(name, '.') + 1 : name;
}

static const family *family_of(tl_arena *arena, const char *name) {
  const char *spaced = tl_format(arena, " %s ", without_dialect(name));
  for (int i = 0; i < TL_LENGTH(families) && !strchr(name, ' '); i++)
    if (strstr(families[i].names, spaced))
      return &families[i];
  return NULL;
}

static bool starts_with(MlirStringRef name, const char *prefix) {
  return name.length > strlen(prefix) && !memcmp(name.data, prefix, strlen(prefix));
}

bool tl_is_hlo(MlirOperation op) {
  MlirStringRef name = mlirIdentifierStr(mlirOperationGetName(op));
  return starts_with(name, "stablehlo.") || starts_with(name, "chlo.") ||
         (starts_with(name, "sdy.") && !tl_op_is(op, "sdy.mesh"));
}

static MlirWalkResult find_hlo(MlirOperation op, void *found) {
  *(bool *)found |= tl_is_hlo(op);
  return *(bool *)found ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

bool tl_has_hlo(MlirOperation function) {
  bool found = false;
  mlirOperationWalk(mlirOperationGetParentOperation(function), find_hlo, &found, MlirWalkPreOrder);
  return found;
}

static bool fail_unsupported(tl_job *job, const char *name, tl_location location) {
  return TL_FAIL(job, location, "%s is not supported; docs/graphs.md lists the operations that are",
                 name);
}

bool tl_hlo_check_name(tl_job *job, const char *name, tl_location location) {
  return family_of(job->arena, name) || fail_unsupported(job, name, location);
}

// A wish for a sharding changes no value.
bool tl_hlo_check_target(tl_job *job, const char *target, tl_location location) {
  return !strcmp(target, "Sharding") ||
         fail_unsupported(job, tl_format(job->arena, "stablehlo.custom_call @%s", target),
                          location);
}

static bool read_type(tl_job *job, MlirOperation op, MlirValue value, tl_hlo_type *described) {
  MlirType type = mlirValueGetType(value);
  if (describe_type(type, described))
    return true;
  const char *name = tl_op_name(job->arena, op), *text = tl_type_text(job->arena, type);
  if (mlirTypeIsATensor(type) && !mlirShapedTypeHasStaticShape(type))
    return TL_FAIL(job, tl_op_location(job->arena, op),
                   "%s has a dynamic dimension, in %s; export the function with static shapes",
                   name, text);
  return TL_FAIL(job, tl_op_location(job->arena, op),
                 "%s on %s is not supported; use tensors of i1, of integers of 8 to 64 bits or of "
                 "floats, with at most %d dimensions and 2^40 elements",
                 name, text, TL_MAX_RANK);
}

static bool has_operands(const family *kind, const tl_hlo_op *op) {
  if (kind->operand_count != ANY_COUNT &&
      (op->operand_count != kind->operand_count || op->result_count != 1))
    return false;
  if (!op->operand_count || !op->result_count)
    return kind->kind >= TL_HLO_IDENTITY ? op->operand_count || kind->kind != TL_HLO_CASE
                                         : !kind->operand_count;
  tl_dtype first = op->operands->type;
  return kind->takes & (first == TL_I1 ? TRUTHS : tl_dtype_is_float(first) ? FLOATS : INTEGERS);
}

static bool has_plain_bits(tl_dtype type) {
  return tl_dtype_is_float(type) ? type == TL_FP32 || type == TL_BF16 || type == TL_FP16
                                 : type != TL_I1;
}

static bool can_bitcast(tl_dtype from, tl_dtype to) {
  return tl_dtype_bytes(from, 1) == tl_dtype_bytes(to, 1) && has_plain_bits(from) &&
         has_plain_bits(to);
}

bool tl_hlo_decode(tl_job *job, MlirOperation op, tl_hlo_op *decoded) {
  tl_arena *arena = job->arena;
  const char *name = tl_op_name(arena, op);
  const family *kind = family_of(arena, name);
  if (!kind || !(tl_is_hlo(op) || tl_op_is(op, "func.call") || tl_op_is(op, "func.return")))
    return fail_unsupported(job, name, tl_op_location(arena, op));
  if (tl_op_is(op, "stablehlo.custom_call") &&
      !tl_hlo_check_target(job, tl_hlo_read_text(arena, op, "call_target_name"),
                           tl_op_location(arena, op)))
    return false;
  *decoded = (tl_hlo_op){op, without_dialect(name), kind->kind,
                         (int)mlirOperationGetNumOperands(op), (int)mlirOperationGetNumResults(op)};
  decoded->operands = TL_NEW_ARRAY(arena, tl_hlo_type, decoded->operand_count);
  decoded->results = TL_NEW_ARRAY(arena, tl_hlo_type, decoded->result_count);
  for (int i = 0; i < decoded->operand_count; i++)
    if (!read_type(job, op, mlirOperationGetOperand(op, i), &decoded->operands[i]))
      return false;
  for (int i = 0; i < decoded->result_count; i++)
    if (!read_type(job, op, mlirOperationGetResult(op, i), &decoded->results[i]))
      return false;
  if (kind->kind == TL_HLO_BITCAST && has_operands(kind, decoded) &&
      !can_bitcast(decoded->operands->type, decoded->results->type))
    return TL_FAIL(job, tl_op_location(arena, op),
                   "%s is supported between integers, fp32, bf16 and fp16 of one width", name);
  bool fits = kind->decode ? has_operands(kind, decoded) && kind->decode(arena, decoded)
                           : !decoded->result_count;
  return fits ||
         TL_FAIL(job, tl_op_location(arena, op),
                 "the operands, attributes and results of this %s do not fit together", name);
}
