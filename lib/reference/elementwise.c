// Operations that work lane by lane. Where arith leaves a result undefined, one is chosen that
// raises no signal: a divisor of 0 counts as 1, wide shifts shift everything out, casts saturate.
#include "frontend/ttir.h"
#include "reference/translate.h"
#include "support/number.h"

#define IS_AMONG(name, ...)                                                                        \
  (tl_find_name((const char *const[]){__VA_ARGS__}, TL_LENGTH(((const char *[]){__VA_ARGS__})),    \
                name) >= 0)

static tl_dtype computed_in(tl_dtype type) {
  return type == TL_FP64 ? TL_FP64 : TL_FP32;
}

static tl_name choose(tl_ref_writer *w, tl_dtype type, tl_name condition, tl_name a, tl_name b) {
  return tl_ref_value(w, "arith.select %s, %s, %s : %s", condition, a, b, tl_ref_type(type));
}

static tl_name equals(tl_ref_writer *w, tl_dtype type, tl_name value, uint64_t bits) {
  return tl_ref_value(w, "arith.cmpi eq, %s, %s : %s", value, tl_ref_constant(w, type, bits),
                      tl_ref_type(type));
}

static tl_name safe_divisor(tl_ref_writer *w, tl_dtype type, bool is_signed, tl_name a, tl_name b) {
  uint64_t sign = (uint64_t)1 << (tl_ref_bits(type) - 1);
  tl_name one = tl_ref_constant(w, type, 1);
  b = choose(w, type, equals(w, type, b, 0), one, b);
  if (!is_signed)
    return b;
  tl_name is_least = equals(w, type, a, sign);
  return choose(w, type, tl_ref_both(w, is_least, equals(w, type, b, 2 * sign - 1)), one, b);
}

static tl_name shift(tl_ref_writer *w, const char *op, tl_dtype type, tl_name a, tl_name b) {
  const char *spelled = tl_ref_type(type);
  tl_name most = tl_ref_constant(w, type, tl_ref_bits(type) - 1);
  tl_name amount = tl_ref_value(w, "arith.minui %s, %s : %s", b, most, spelled);
  tl_name shifted = tl_ref_value(w, "arith.%s %s, %s : %s", op, a, amount, spelled);
  if (!strcmp(op, "shrsi"))
    return shifted;
  tl_name fits = tl_ref_value(w, "arith.cmpi ule, %s, %s : %s", b, most, spelled);
  return choose(w, type, fits, shifted, tl_ref_constant(w, type, 0));
}

tl_name tl_ref_combine(tl_ref_writer *w, const char *op, tl_dtype type, tl_name a, tl_name b) {
  if (tl_ref_is_narrow(type)) {
    a = tl_ref_widen(w, a, type, TL_FP32);
    b = tl_ref_widen(w, b, type, TL_FP32);
    return tl_ref_narrow(w, tl_ref_combine(w, op, TL_FP32, a, b), TL_FP32, type);
  }
  if (IS_AMONG(op, "shli", "shrsi", "shrui"))
    return shift(w, op, type, a, b);
  if (!tl_dtype_is_float(type) && (strstr(op, "div") || strstr(op, "rem")))
    b = safe_divisor(w, type, strstr(op, "si") != NULL, a, b);
  return tl_ref_value(w, "arith.%s %s, %s : %s", op, a, b, tl_ref_type(type));
}

tl_name tl_ref_cast(tl_ref_writer *w, tl_name value, tl_dtype from, tl_dtype to, bool is_signed) {
  char sign = is_signed ? 's' : 'u';
  if (from == to)
    return value;
  if (!tl_dtype_is_float(from) && !tl_dtype_is_float(to))
    return tl_ref_resize(w, value, from, to, is_signed);
  if (!tl_dtype_is_float(from)) {
    tl_dtype wide = to == TL_FP32 ? TL_FP32 : TL_FP64;
    value = tl_ref_value(w, "arith.%citofp %s : %s to %s", sign, value, tl_ref_type(from),
                         tl_ref_type(wide));
    return tl_ref_narrow(w, value, wide, to);
  }
  tl_dtype wide = computed_in(from);
  value = tl_ref_widen(w, value, from, wide);
  if (tl_dtype_is_float(to))
    return tl_ref_narrow(w, value, wide, to);
  return tl_ref_value(w, "llvm.call_intrinsic \"llvm.fpto%ci.sat\"(%s) : (%s) -> %s", sign, value,
                      tl_ref_type(wide), tl_ref_type(to));
}

static tl_name reinterpret(tl_ref_writer *w, tl_name value, const char *from, tl_dtype to) {
  return tl_ref_value(w, "arith.bitcast %s : %s to %s", value, from, tl_ref_type(to));
}

static tl_name round_toward_zero(tl_ref_writer *w, tl_name value, tl_dtype from, tl_dtype to) {
  value = tl_ref_widen(w, value, from, TL_FP64);
  tl_name bits =
      tl_ref_call(w, tl_ref_round_toward_zero,
                  tl_format(w->arena, "%s, %s", tl_ref_i64(w, to), value), "(i64, f64) -> i64");
  tl_dtype holder = to == TL_FP32 ? TL_I32 : to == TL_FP64 ? TL_I64 : to;
  return reinterpret(w, tl_ref_resize(w, bits, TL_I64, holder, false), tl_ref_type(holder), to);
}

static tl_name write_conversion(tl_ref_writer *w, const char *op, tl_name value, tl_dtype from,
                                tl_dtype to) {
  enum { ARITH_TO_EVEN = 0, ARITH_TO_ZERO = 3 };
  int64_t mode = tl_get_integer(w->op, "roundingmode", ARITH_TO_EVEN);
  if (mode != ARITH_TO_EVEN && mode != ARITH_TO_ZERO)
    tl_ref_refuse(w, "it rounds only to nearest even or toward zero");
  if (mode == ARITH_TO_ZERO ||
      tl_get_integer(w->op, "rounding", TL_TT_ROUND_TO_EVEN) == TL_TT_ROUND_TO_ZERO)
    return round_toward_zero(w, value, from, to);
  return tl_ref_cast(w, value, from, to, !strstr(op, "ui"));
}

static tl_name write_comparison(tl_ref_writer *w, const char *op, tl_dtype type, tl_name a,
                                tl_name b) {
  if (tl_ref_is_narrow(type)) {
    a = tl_ref_widen(w, a, type, TL_FP32);
    return write_comparison(w, op, TL_FP32, a, tl_ref_widen(w, b, type, TL_FP32));
  }
  return tl_ref_value(w, "\"arith.%s\"(%s, %s) <{predicate = %d}> : (%s, %s) -> i1", op, a, b,
                      (int)tl_get_integer(w->op, "predicate", 0), tl_ref_type(type),
                      tl_ref_type(type));
}

static tl_name write_clamp(tl_ref_writer *w, tl_dtype type, const tl_name *x) {
  bool keeps_nan = tl_get_integer(w->op, "propagateNan", TL_TT_NAN_PROPAGATED) != TL_TT_NAN_IGNORED;
  tl_name raised = tl_ref_combine(w, keeps_nan ? "maximumf" : "maxnumf", type, x[0], x[1]);
  return tl_ref_combine(w, keeps_nan ? "minimumf" : "minnumf", type, raised, x[2]);
}

// Gives the name of a pair, whose members are #0 and #1.
static tl_name write_extended(tl_ref_writer *w, const char *op, tl_dtype type, const tl_name *x) {
  tl_name pair = tl_format(w->arena, "%%v%d", w->names++);
  tl_ref_line(w, "%s:2 = arith.%s %s, %s : %s%s", pair, op, x[0], x[1], tl_ref_type(type),
              *op == 'a' ? ", i1" : "");
  return pair;
}

// Sets one lane of the first result. arith, math and tt agree on the names that they share.
static tl_name write_lane(tl_ref_writer *w, const char *op, tl_name index) {
  tl_dtype from = tl_ref_operand(w, 0)->type, to = tl_ref_result(w, 0)->type;
  tl_name x[3] = {0};
  for (int i = 0; i < tl_ref_operand_count(w) && i < TL_LENGTH(x); i++)
    x[i] = tl_ref_get(w, tl_ref_operand(w, i), index);
  if (IS_AMONG(op, "addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf", "maxnumf",
               "minnumf", "addi", "subi", "muli", "divsi", "divui", "remsi", "remui", "ceildivsi",
               "ceildivui", "floordivsi", "andi", "ori", "xori", "shli", "shrsi", "shrui", "maxsi",
               "maxui", "minsi", "minui", "precise_divf"))
    return tl_ref_combine(w, *op == 'p' ? "divf" : op, to, x[0], x[1]);
  if (IS_AMONG(op, "extf", "truncf", "extsi", "extui", "trunci", "sitofp", "uitofp", "fptosi",
               "fptoui", "index_cast", "index_castui", "fp_to_fp"))
    return write_conversion(w, op, x[0], from, to);
  if (IS_AMONG(op, "bitcast", "int_to_ptr", "ptr_to_int"))
    return reinterpret(w, x[0], tl_ref_type(from), to);
  if (IS_AMONG(op, "cmpi", "cmpf"))
    return write_comparison(w, op, from, x[0], x[1]);
  if (IS_AMONG(op, "absi", "ctlz", "cttz", "ctpop"))
    return tl_ref_value(w, "math.%s %s : %s", op, x[0], tl_ref_type(to));
  if (IS_AMONG(op, "addui_extended", "mulsi_extended", "mului_extended")) {
    tl_name pair = write_extended(w, op, to, x);
    tl_ref_set(w, tl_ref_result(w, 1), index, tl_format(w->arena, "%s#1", pair));
    return tl_format(w->arena, "%s#0", pair);
  }
  if (!strcmp(op, "mulhiui"))
    return tl_format(w->arena, "%s#1", write_extended(w, "mului_extended", to, x));
  if (!strcmp(op, "select"))
    return choose(w, to, x[0], x[1], x[2]);
  return !strcmp(op, "clampf") ? write_clamp(w, to, x) : tl_ref_write_function(w, op, index);
}

static void write_view_choice(tl_ref_writer *w) {
  tl_ref_if(w, tl_ref_get(w, tl_ref_operand(w, 0), NULL));
  tl_ref_copy(w, tl_ref_result(w, 0), tl_ref_operand(w, 1));
  tl_ref_line(w, "} else {");
  tl_ref_copy(w, tl_ref_result(w, 0), tl_ref_operand(w, 2));
  tl_ref_end(w);
}

bool tl_ref_write_elementwise(tl_ref_writer *w) {
  const char *name = tl_op_name(w->arena, w->op);
  bool external = !strcmp(name, "tt.extern_elementwise");
  if (!external && strncmp(name, "arith.", strlen("arith.")) != 0 &&
      strncmp(name, "math.", strlen("math.")) != 0 &&
      !IS_AMONG(name, "tt.bitcast", "tt.int_to_ptr", "tt.ptr_to_int", "tt.fp_to_fp", "tt.clampf",
                "tt.precise_sqrt", "tt.precise_divf", "tt.mulhiui"))
    return false;
  if (!tl_ref_operand_count(w) || !mlirOperationGetNumResults(w->op))
    return false;
  const tl_ref_slot *result = tl_ref_result(w, 0);
  if (result->is_view && !strcmp(name, "arith.select")) {
    write_view_choice(w);
    return true;
  }
  if (result->is_view)
    return false;
  const char *symbol = external ? tl_get_string(w->arena, w->op, "symbol") : NULL;
  tl_name index = result->rank ? tl_ref_loop(w, result->count) : NULL;
  tl_name lane = symbol ? tl_ref_write_function(w, symbol, index)
                        : write_lane(w, strchr(name, '.') + 1, index);
  if (lane)
    tl_ref_set(w, result, index, lane);
  else if (symbol)
    tl_ref_refuse(w, tl_format(w->arena, "it does not know the function %s", symbol));
  if (index)
    tl_ref_end(w);
  return lane != NULL;
}
