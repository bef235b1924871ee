// Operations whose every element follows from the same element of each operand.
#include "frontend/scalar/writer.h"
#include "frontend/ttir.h"
#include "support/text.h"

#include <string.h>

enum { FLOAT_COST = 20 }; // in integer operations; enough that a float is never worked out twice

typedef struct {
  tl_sc_writer *w;
  const char *name; // without the dialect
  const MlirValue *x;
  tl_dtype from, to;
  int result;
} lane;

static MlirValue arithmetic(const lane *l) {
  return tl_sc_arithmetic(l->w, l->name, l->to, l->x[0], l->x[1]);
}

static MlirValue divide(const lane *l) {
  return tl_sc_arithmetic(l->w, "divf", l->to, l->x[0], l->x[1]);
}

static MlirValue negate(const lane *l) {
  return tl_sc_unary(l->w, "negf", l->x[0], l->to);
}

static MlirValue choose(const lane *l) {
  return tl_sc_select(l->w, l->x[0], l->x[1], l->x[2]);
}

static MlirValue reinterpret(const lane *l) {
  return tl_sc_reinterpret(l->w, l->x[0], l->from, l->to);
}

// Extending the sign keeps the unsigned order too.
static MlirValue compare(const lane *l) {
  tl_dtype type = l->from == TL_I1 ? TL_I32 : l->from;
  MlirValue a = tl_sc_resize(l->w, l->x[0], l->from, type, true);
  MlirValue b = tl_sc_resize(l->w, l->x[1], l->from, type, true);
  return tl_sc_compare(l->w, (int)tl_get_integer(l->w->op, "predicate", 0), a, b);
}

static MlirValue convert(const lane *l) {
  enum { TO_EVEN = 0, TO_ZERO = 3 }; // arith's numbers
  int64_t mode = tl_get_integer(l->w->op, "roundingmode", TO_EVEN);
  if (mode == TO_ZERO ||
      tl_get_integer(l->w->op, "rounding", TL_TT_ROUND_TO_EVEN) == TL_TT_ROUND_TO_ZERO)
    return tl_sc_round_toward_zero(l->w, l->x[0], l->to);
  if (mode != TO_EVEN)
    tl_sc_refuse(l->w, "floats round only to nearest even or toward zero");
  if (!strcmp(l->name, "extf") && l->to >= TL_FP32)
    return l->x[0];
  return tl_sc_convert(l->w, l->x[0], l->from, l->to, !strstr(l->name, "ui"));
}

static MlirValue clamp(const lane *l) {
  bool drops_nan =
      tl_get_integer(l->w->op, "propagateNan", TL_TT_NAN_PROPAGATED) == TL_TT_NAN_IGNORED;
  MlirValue raised = tl_sc_binary(l->w, drops_nan ? "maxnumf" : "maximumf", l->x[0], l->x[1]);
  return tl_sc_binary(l->w, drops_nan ? "minnumf" : "minimumf", raised, l->x[2]);
}

static MlirValue multiply_extended(const lane *l) {
  tl_sc_writer *w = l->w;
  bool is_signed = !strcmp(l->name, "mulsi_extended");
  if (!l->result && strcmp(l->name, "mulhiui") != 0)
    return tl_sc_arithmetic(w, "muli", l->to, l->x[0], l->x[1]);
  if (l->to == TL_I64)
    return tl_sc_call(w, is_signed ? "high_product" : "high_product_u", l->x);
  MlirValue a = tl_sc_resize(w, l->x[0], l->to, TL_I64, is_signed);
  MlirValue product =
      tl_sc_binary(w, "muli", a, tl_sc_resize(w, l->x[1], l->to, TL_I64, is_signed));
  return tl_sc_resize(w, tl_sc_with(w, "shrui", product, tl_sc_bits(l->to)), TL_I64, l->to, true);
}

static MlirValue add_extended(const lane *l) {
  MlirValue sum = tl_sc_arithmetic(l->w, "addi", l->from, l->x[0], l->x[1]);
  return l->result ? tl_sc_compare(l->w, TL_SC_BELOW, sum, l->x[0]) : sum;
}

static MlirValue add_pointer(const lane *l) {
  tl_sc_writer *w = l->w;
  MlirType type = mlirValueGetType(mlirOperationGetResult(w->op, 0));
  MlirType pointee =
      tl_tt_pointee(mlirTypeIsARankedTensor(type) ? mlirShapedTypeGetElementType(type) : type);
  tl_dtype element = TL_I64;
  if (mlirTypeIsNull(tl_tt_pointee(pointee)) && !tl_dtype_of(pointee, &element))
    tl_sc_refuse(w, tl_format(w->arena, "there is no type %s", tl_type_text(w->arena, pointee)));
  MlirValue offset = tl_sc_resize(w, l->x[1], tl_sc_operand_shape(w, 1).type, TL_I64, true);
  return tl_sc_linear(w, offset, tl_dtype_bytes(element, 1), l->x[0]);
}

static const struct {
  const char *names; // each between spaces
  MlirValue (*compute)(const lane *l);
} rules[] = {
    {" addf subf mulf divf remf maximumf minimumf maxnumf minnumf addi subi muli divsi divui remsi "
     "remui ceildivsi ceildivui floordivsi andi ori xori shli shrsi shrui maxsi maxui minsi minui ",
     arithmetic},
    {" extf truncf extsi extui trunci sitofp uitofp fptosi fptoui index_cast index_castui "
     "fp_to_fp ",
     convert},
    {" bitcast int_to_ptr ptr_to_int ", reinterpret},
    {" cmpi cmpf ", compare},
    {" mulhiui mului_extended mulsi_extended ", multiply_extended},
    {" addui_extended ", add_extended},
    {" precise_divf ", divide},
    {" negf ", negate},
    {" select ", choose},
    {" clampf ", clamp},
    {" addptr ", add_pointer},
};

static MlirValue compute_lane(const lane *l, const tl_sc_value *value) {
  tl_sc_writer *w = l->w;
  const char *spaced = tl_format(w->arena, " %s ", l->name);
  for (int i = 0; i < TL_LENGTH(rules); i++)
    if (strstr(rules[i].names, spaced))
      return rules[i].compute(l);
  const char *symbol = tl_get_string(w->arena, w->op, "symbol");
  MlirValue result = tl_sc_library_call(w, symbol ? symbol : l->name, value, l->x);
  if (!mlirValueIsNull(result))
    return result;
  tl_sc_refuse(w, tl_format(w->arena, "there is no function '%s' of these operands",
                            symbol ? symbol : l->name));
  return tl_sc_zero(w, l->to);
}

MlirValue tl_sc_compute(tl_sc_writer *w, const tl_sc_value *value, const MlirValue *inputs) {
  MlirOperation user = w->op;
  w->op = value->op;
  lane l = {w,           strchr(tl_op_name(w->arena, w->op), '.') + 1,
            inputs,      value->inputs[0]->type,
            value->type, value->result};
  MlirValue element = compute_lane(&l, value);
  w->op = user;
  return element;
}

static bool is_elementwise(const char *name) {
  static const char *const triton[] = {
      "tt.addptr",     "tt.bitcast", "tt.clampf",       "tt.extern_elementwise", "tt.fp_to_fp",
      "tt.int_to_ptr", "tt.mulhiui", "tt.precise_divf", "tt.precise_sqrt",       "tt.ptr_to_int"};
  return !strncmp(name, "arith.", strlen("arith.")) || !strncmp(name, "math.", strlen("math.")) ||
         tl_find_name(triton, TL_LENGTH(triton), name) >= 0;
}

static void write_result(tl_sc_writer *w, tl_sc_values inputs, int result) {
  tl_sc_shape shape = tl_sc_result_shape(w, result);
  tl_sc_value *value =
      tl_sc_new(w, (tl_sc_value){TL_SC_COMPUTED, shape.type, shape.count,
                                 .origins = tl_sc_operand_origins(w), .op = w->op, .result = result,
                                 .input_count = inputs.count, .inputs = inputs.items,
                                 .cost = tl_dtype_is_float(shape.type) ? FLOAT_COST : 1});
  bool is_uniform = true;
  TL_EACH (input, inputs) {
    is_uniform &= (*input)->kind == TL_SC_UNIFORM;
    value->cost += (*input)->cost;
    if ((*input)->local)
      tl_sc_refuse(w, "a temporary memref cannot be chosen");
  }
  if (is_uniform)
    value = tl_sc_uniform(w, shape.type, shape.count, tl_sc_get_at(w, value, 0), value->origins);
  tl_sc_define(w, result, value);
}

bool tl_sc_write_elementwise(tl_sc_writer *w) {
  if (!is_elementwise(tl_op_name(w->arena, w->op)) || !tl_sc_operand_count(w))
    return false;
  tl_sc_values inputs = tl_sc_operands(w, 0, tl_sc_operand_count(w));
  // A select may choose between whole tensors by one condition.
  TL_EACH (input, inputs)
    if ((*input)->count == 1)
      *input = tl_sc_uniform(w, (*input)->type, 1, tl_sc_get_at(w, *input, 0), (*input)->origins);
  for (int i = 0; i < mlirOperationGetNumResults(w->op); i++)
    write_result(w, inputs, i);
  return true;
}
