// The `arith` dialect. MLIR has verified these operations, so their operands have the right types.
#include "frontend/evaluate.h"
#include "frontend/formulas.h"
#include "frontend/integers.h"
#include "support/number.h"

enum { MAX_LISTED_ELEMENTS = 256 };
enum { SIGNED, UNSIGNED };

static tl_dtype input_type(const tl_site *site) {
  tl_dtype type = TL_I64;
  tl_element_type(tl_operand_type(site->op, 0), &type);
  return type;
}

// An operand as an i64. Read as signed, a true i1 is -1.
static const tl_node *integer_operand(const tl_site *site, int operand, int signedness) {
  const tl_node *value = tl_operand(site, operand);
  if (signedness == UNSIGNED)
    return tl_as_unsigned(site->program, value, input_type(site));
  return value->type == TL_I1
             ? tl_node_affine(site->program, tl_node_cast(site->program, value, TL_I64), -1, 0)
             : value;
}

static const tl_node *number_of(const tl_site *site, MlirAttribute number) {
  if (mlirAttributeIsAFloat(number))
    return tl_node_number(site->program, site->type, mlirFloatAttrGetValueDouble(number));
  if (mlirAttributeIsABool(number))
    return tl_node_truth(site->program, mlirBoolAttrGetValue(number));
  if (mlirAttributeIsAInteger(number))
    return tl_node_integer(site->program, mlirIntegerAttrGetValueInt(number));
  return tl_refuse(site, "this kind of constant is not supported; pass it as a tensor argument");
}

static const tl_node *listed_element(const tl_site *site, MlirAttribute list, int position) {
  tl_program *program = site->program;
  switch (site->type) {
  case TL_I1: return tl_node_truth(program, mlirDenseElementsAttrGetBoolValue(list, position));
  case TL_I8: return tl_node_integer(program, mlirDenseElementsAttrGetInt8Value(list, position));
  case TL_I16: return tl_node_integer(program, mlirDenseElementsAttrGetInt16Value(list, position));
  case TL_I32: return tl_node_integer(program, mlirDenseElementsAttrGetInt32Value(list, position));
  case TL_I64: return tl_node_integer(program, mlirDenseElementsAttrGetInt64Value(list, position));
  default:
    return tl_node_number(
        program, site->type,
        tl_element_real(site->type, mlirDenseElementsAttrGetRawData(list), position));
  }
}

static const tl_node *constant(const tl_site *site, int unused) {
  (void)unused;
  tl_program *program = site->program;
  MlirAttribute value = tl_attribute(site->op, "value");
  if (!mlirAttributeIsADenseElements(value))
    return number_of(site, value);
  if (mlirDenseElementsAttrIsSplat(value))
    return number_of(site, mlirDenseElementsAttrGetSplatValue(value));
  int64_t count = mlirElementsAttrGetNumElements(value);
  if (count > MAX_LISTED_ELEMENTS)
    return tl_refuse(site, "a constant may list at most %d elements; pass this one as an argument",
                     MAX_LISTED_ELEMENTS);
  const tl_node *position = tl_node_integer(program, 0);
  for (int i = 0; i < site->index->rank; i++)
    position = tl_node_add_scaled(program, site->index->at[i], position,
                                  mlirShapedTypeGetDimSize(mlirAttributeGetType(value), i));
  const tl_node *chosen = tl_node_number(program, site->type, 0);
  for (int i = (int)count - 1; i >= 0; i--) {
    const tl_node *reached =
        tl_node_binary(program, TL_FN_LE, position, tl_node_integer(program, i));
    chosen = tl_node_select(program, reached, listed_element(site, value, i), chosen);
  }
  return chosen;
}

static const tl_node *plain(const tl_site *site, int function) {
  const tl_node *a = tl_operand(site, 0);
  return tl_function_arity(function) == 1
             ? tl_node_unary(site->program, function, a)
             : tl_node_binary(site->program, function, a, tl_operand(site, 1));
}

// Sums and products have the same low bits whether or not their inputs were wrapped.
static const tl_node *ring(const tl_site *site, int function) {
  tl_program *program = site->program;
  const tl_node *a = integer_operand(site, 0, SIGNED), *b = integer_operand(site, 1, SIGNED);
  const tl_node *direct = tl_node_binary(program, function, a, b);
  if (direct->kind == TL_NODE_LINEAR)
    direct = tl_unwrap(program, direct, site->type);
  return tl_wrap(program, direct, site->type);
}

static const tl_node *signed_binary(const tl_site *site, int function) {
  const tl_node *a = integer_operand(site, 0, SIGNED), *b = integer_operand(site, 1, SIGNED);
  const tl_node *result = tl_node_binary(site->program, function, a, b);
  return site->type == TL_I1 ? tl_wrap(site->program, result, TL_I1) : result;
}

static const tl_node *unsigned_less(tl_program *program, const tl_node *a, const tl_node *b) {
  const tl_node *zero = tl_node_integer(program, 0);
  const tl_node *a_is_high = tl_node_binary(program, TL_FN_LT, a, zero);
  const tl_node *signs_differ =
      tl_node_binary(program, TL_FN_XOR, a_is_high, tl_node_binary(program, TL_FN_LT, b, zero));
  return tl_node_binary(program, TL_FN_XOR, signs_differ, tl_node_binary(program, TL_FN_LT, a, b));
}

static const tl_node *refuse_unsigned(const tl_site *site) {
  return tl_refuse(site,
                   "%s of a 64-bit value that may have its top bit set is not supported; use "
                   "the signed operation",
                   tl_op_name(site->evaluator->arena, site->op));
}

static const tl_node *unsigned_binary(const tl_site *site, int function) {
  tl_program *program = site->program;
  const tl_node *a = integer_operand(site, 0, UNSIGNED), *b = integer_operand(site, 1, UNSIGNED);
  if (a->low >= 0 && b->low >= 0)
    return tl_wrap(program, tl_node_binary(program, function, a, b), site->type);
  if (function == TL_FN_MIN || function == TL_FN_MAX)
    return function == TL_FN_MIN ? tl_node_select(program, unsigned_less(program, a, b), a, b)
                                 : tl_node_select(program, unsigned_less(program, a, b), b, a);
  if (function != TL_FN_SHR || !tl_node_is_constant(b) || b->integer < 1 || b->integer > 63)
    return refuse_unsigned(site);
  return tl_node_binary(program, TL_FN_AND, tl_node_binary(program, function, a, b),
                        tl_node_integer(program, (int64_t)(UINT64_MAX >> b->integer)));
}

static const tl_node *ceil_quotient(const tl_site *site, int signedness) {
  const tl_node *a = integer_operand(site, 0, signedness),
                *b = integer_operand(site, 1, signedness);
  if (signedness == UNSIGNED && (a->low < 0 || b->low < 0))
    return refuse_unsigned(site);
  return tl_wrap(site->program, tl_ceil_quotient(site->program, a, b), site->type);
}

static const tl_node *floor_quotient(const tl_site *site, int signedness) {
  const tl_node *a = integer_operand(site, 0, signedness),
                *b = integer_operand(site, 1, signedness);
  return tl_wrap(site->program, tl_floor_quotient(site->program, a, b), site->type);
}

static const tl_node *compare_integers(const tl_site *site, int unused) {
  (void)unused;
  enum { EQ, NE, SLT, SLE, SGT, SGE, ULT, ULE, UGT, UGE };
  tl_program *program = site->program;
  int64_t predicate = tl_get_integer(site->op, "predicate", EQ);
  if (predicate <= NE)
    return plain(site, predicate == EQ ? TL_FN_EQ : TL_FN_NE);
  int signedness = predicate >= ULT ? UNSIGNED : SIGNED;
  int64_t order = signedness == UNSIGNED ? predicate - ULT + SLT : predicate;
  bool swaps = order == SLE || order == SGT, negates = order == SLE || order == SGE;
  const tl_node *a = integer_operand(site, swaps, signedness);
  const tl_node *b = integer_operand(site, !swaps, signedness);
  if (signedness == SIGNED)
    return negates ? tl_node_binary(program, TL_FN_LE, b, a)
                   : tl_node_binary(program, TL_FN_LT, a, b);
  const tl_node *less = unsigned_less(program, a, b);
  return negates ? tl_node_unary(program, TL_FN_NOT, less) : less;
}

static const tl_node *compare_ordered(tl_program *program, int64_t predicate, const tl_node *a,
                                      const tl_node *b) {
  enum { NEVER, OEQ, OGT, OGE, OLT, OLE, ONE, ORD, ALWAYS = 15 };
  switch (predicate) {
  case NEVER:
  case ALWAYS: return tl_node_truth(program, predicate == ALWAYS);
  case OEQ: return tl_node_binary(program, TL_FN_EQ, a, b);
  case OGT: return tl_node_binary(program, TL_FN_LT, b, a);
  case OGE: return tl_node_binary(program, TL_FN_LE, b, a);
  case OLT: return tl_node_binary(program, TL_FN_LT, a, b);
  case OLE: return tl_node_binary(program, TL_FN_LE, a, b);
  case ONE:
  case ORD: {
    const tl_node *greater = tl_node_binary(program, TL_FN_LT, b, a);
    return tl_node_binary(program, TL_FN_OR, greater,
                          tl_node_binary(program, predicate == ONE ? TL_FN_LT : TL_FN_LE, a, b));
  }
  default: {
    // ueq, ugt, uge, ult, ule, une and uno are the opposites of these.
    static const int opposites[] = {ONE, OLE, OLT, OGE, OGT, OEQ, ORD};
    return tl_node_unary(program, TL_FN_NOT,
                         compare_ordered(program, opposites[predicate - ORD - 1], a, b));
  }
  }
}

static const tl_node *compare_floats(const tl_site *site, int unused) {
  (void)unused;
  const tl_node *a = tl_operand(site, 0);
  return compare_ordered(site->program, tl_get_integer(site->op, "predicate", 0), a,
                         tl_operand(site, 1));
}

static const tl_node *choose(const tl_site *site, int unused) {
  (void)unused;
  const tl_node *condition = tl_operand(site, 0);
  if (tl_node_is_constant(condition))
    return tl_operand(site, condition->integer ? 1 : 2);
  const tl_node *first = tl_operand(site, 1);
  return tl_node_select(site->program, condition, first, tl_operand(site, 2));
}

static const tl_node *resize(const tl_site *site, int signedness) {
  return tl_wrap(site->program, integer_operand(site, 0, signedness), site->type);
}

static const tl_node *to_float(const tl_site *site, int signedness) {
  const tl_node *value = integer_operand(site, 0, signedness);
  if (signedness == UNSIGNED && value->low < 0)
    return refuse_unsigned(site);
  if (tl_node_is_map(value, TL_FN_CAST) && value->inputs[0]->type == TL_I1)
    value = value->inputs[0];
  return tl_convert_number(site->program, value, site->type);
}

// A float that the result cannot hold has no defined conversion, so only unsigned results wrap.
static const tl_node *to_integer(const tl_site *site, int signedness) {
  const tl_node *value = tl_node_cast(site->program, tl_operand(site, 0), TL_I64);
  return signedness == UNSIGNED || site->type == TL_I1 ? tl_wrap(site->program, value, site->type)
                                                       : value;
}

static const tl_node *convert_float(const tl_site *site, int unused) {
  (void)unused;
  if (tl_get_integer(site->op, "roundingmode", 0))
    return tl_refuse(site, "floats can only be rounded to nearest even");
  return tl_convert_number(site->program, tl_operand(site, 0), site->type);
}

static const tl_node *same_bits(const tl_site *site, int unused) {
  (void)unused;
  if (input_type(site) != site->type)
    return tl_refuse(site,
                     "arith.bitcast between number types is not supported; convert the value");
  return tl_operand(site, 0);
}

static const tl_node *anything(const tl_site *site, int unused) {
  (void)unused;
  return tl_node_number(site->program, site->type, 0);
}

const tl_rule tl_arith_rules[] = {
    {"arith.constant", constant},
    {"arith.addi", ring, TL_FN_ADD},
    {"arith.subi", ring, TL_FN_SUB},
    {"arith.muli", ring, TL_FN_MUL},
    {"arith.shli", ring, TL_FN_SHL},
    {"arith.divsi", signed_binary, TL_FN_DIV},
    {"arith.remsi", signed_binary, TL_FN_REM},
    {"arith.minsi", signed_binary, TL_FN_MIN},
    {"arith.maxsi", signed_binary, TL_FN_MAX},
    {"arith.shrsi", signed_binary, TL_FN_SHR},
    {"arith.divui", unsigned_binary, TL_FN_DIV},
    {"arith.remui", unsigned_binary, TL_FN_REM},
    {"arith.minui", unsigned_binary, TL_FN_MIN},
    {"arith.maxui", unsigned_binary, TL_FN_MAX},
    {"arith.shrui", unsigned_binary, TL_FN_SHR},
    {"arith.ceildivsi", ceil_quotient, SIGNED},
    {"arith.ceildivui", ceil_quotient, UNSIGNED},
    {"arith.floordivsi", floor_quotient, SIGNED},
    {"arith.andi", plain, TL_FN_AND},
    {"arith.ori", plain, TL_FN_OR},
    {"arith.xori", plain, TL_FN_XOR},
    {"arith.addf", plain, TL_FN_ADD},
    {"arith.subf", plain, TL_FN_SUB},
    {"arith.mulf", plain, TL_FN_MUL},
    {"arith.divf", plain, TL_FN_DIV},
    {"arith.remf", plain, TL_FN_REM},
    {"arith.negf", plain, TL_FN_NEG},
    {"arith.minnumf", plain, TL_FN_MIN},
    {"arith.maxnumf", plain, TL_FN_MAX},
    {"arith.minimumf", plain, TL_FN_MIN},
    {"arith.maximumf", plain, TL_FN_MAX},
    {"arith.cmpi", compare_integers},
    {"arith.cmpf", compare_floats},
    {"arith.select", choose},
    {"arith.extsi", resize, SIGNED},
    {"arith.trunci", resize, SIGNED},
    {"arith.index_cast", resize, SIGNED},
    {"arith.extui", resize, UNSIGNED},
    {"arith.index_castui", resize, UNSIGNED},
    {"arith.sitofp", to_float, SIGNED},
    {"arith.uitofp", to_float, UNSIGNED},
    {"arith.fptosi", to_integer, SIGNED},
    {"arith.fptoui", to_integer, UNSIGNED},
    {"arith.extf", convert_float},
    {"arith.truncf", convert_float},
    {"arith.bitcast", same_bits},
    {"ub.poison", anything},
    {NULL},
};
