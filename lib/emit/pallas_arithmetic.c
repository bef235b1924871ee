// `arith` operations as Python. An i32 is JAX's own and wraps by itself; an i64 is a `tl.Long`.
#include "emit/pallas.h"

#include <string.h>

typedef struct {
  const char *name;
  const char *symbol; // an operator that means the same
  tl_precedence precedence;
  const char *function;
  const char *method;  // of tl.Long
  const char *natural; // for a positive divisor, and a dividend that is not negative
} binary_form;

static const binary_form binary_forms[] = {
    {"addi", "+", TL_SUM, .method = "add"},
    {"subi", "-", TL_SUM, .method = "sub"},
    {"muli", "*", TL_PRODUCT, .method = "mul"},
    {"divsi", .function = "tl.div", "div", "lax.div"},
    {"remsi", .function = "tl.rem", "rem", "lax.rem"},
    {"floordivsi", .function = "tl.floor_div", "floor_div", "lax.div"},
    {"ceildivsi", .function = "tl.ceil_div", "ceil_div"},
    {"minsi", .function = "jnp.minimum", "min"},
    {"maxsi", .function = "jnp.maximum", "max"},
    {"andi", "&", TL_LOOSE, .method = "bit_and"},
    {"ori", "|", TL_LOOSE, .method = "bit_or"},
    {"xori", "^", TL_LOOSE, .method = "bit_xor"},
    {"shli", .function = "tl.shl", "shl"},
    {"shrsi", .function = "tl.shr", "shr"},
    {"shrui", .function = "tl.shr_u"},
    {"addf", "+", TL_SUM},
    {"subf", "-", TL_SUM},
    {"mulf", "*", TL_PRODUCT},
    {"divf", .function = "jnp.divide"},
    {"minimumf", .function = "jnp.minimum"},
    {"maximumf", .function = "jnp.maximum"},
    {"minnumf", .function = "jnp.fmin"},
    {"maxnumf", .function = "jnp.fmax"},
};

typedef struct {
  tl_pallas_kernel *kernel;
  tl_arena *arena;
  MlirOperation op;
  int bits; // of the last operand
  tl_c_expression inputs[3];
} arithmetic;

static tl_c_expression call(const arithmetic *x, const char *function, tl_c_expression input) {
  return tl_c_atom(tl_format(x->arena, "%s(%s)", function, input.text));
}

static tl_c_expression call_on_both(const arithmetic *x, const char *function) {
  return tl_c_atom(
      tl_format(x->arena, "%s(%s, %s)", function, x->inputs[0].text, x->inputs[1].text));
}

static tl_c_expression method(const arithmetic *x, const char *name, int receiver) {
  return tl_c_atom(tl_format(x->arena, "%s.%s(%s)", x->inputs[receiver].text, name,
                             x->inputs[1 - receiver].text));
}

static tl_c_expression negation(const arithmetic *x, tl_c_expression truth) {
  return call(x, "jnp.logical_not", truth);
}

static int64_t least(const arithmetic *x, int index) {
  return tl_facts_of(&x->kernel->values, mlirOperationGetOperand(x->op, index))->range.low;
}

static tl_c_expression binary(const arithmetic *x, const binary_form *form) {
  if (x->bits == 64)
    return form->method ? method(x, form->method, 0) : (tl_c_expression){0};
  if (form->symbol)
    return tl_c_infix(x->arena, x->inputs[0], form->symbol, x->inputs[1], form->precedence);
  bool is_natural = form->natural && least(x, 0) >= 0 && least(x, 1) > 0;
  return call_on_both(x, is_natural ? form->natural : form->function);
}

static tl_c_expression compare_integers(arithmetic *x) {
  enum { EQ, NE, LT, LE, GT, GE, FIRST_UNSIGNED };
  static const char *const symbols[] = {"==", "!=", "<", "<=", ">", ">="};
  int64_t predicate = tl_get_integer(x->op, "predicate", 0);
  bool is_unsigned = predicate >= FIRST_UNSIGNED;
  predicate -= is_unsigned ? FIRST_UNSIGNED - LT : 0;
  if (x->bits == 1 && predicate > NE)
    return (tl_c_expression){0};
  if (x->bits == 64) {
    const char *name = predicate <= NE ? "eq" : is_unsigned ? "lt_u" : "lt";
    tl_c_expression test = method(x, name, predicate == LE || predicate == GT);
    return predicate == NE || predicate == LE || predicate == GE ? negation(x, test) : test;
  }
  for (int i = 0; i < 2 && is_unsigned; i++)
    x->inputs[i] = call(x, "tl.unsigned", x->inputs[i]);
  return tl_c_infix(x->arena, x->inputs[0], symbols[predicate], x->inputs[1], TL_COMPARISON);
}

// Each unordered predicate is the negation of an ordered one.
static tl_c_expression compare_floats(const arithmetic *x) {
  enum { NEVER, UNEQUAL = 6, ORDERED, UEQ, UGT, UGE, ULT, ULE, UNE, UNORDERED, ALWAYS };
  static const char *const symbols[] = {NULL, "==", ">", ">=", "<", "<="};
  int64_t predicate = tl_get_integer(x->op, "predicate", 0);
  bool negates = predicate >= UEQ;
  if (negates)
    predicate = predicate == UNORDERED ? ORDERED
                : predicate == ALWAYS  ? NEVER
                                       : UNORDERED - predicate;
  tl_c_expression a = x->inputs[0], b = x->inputs[1], test = tl_c_atom("False");
  if (predicate == ORDERED)
    test = call_on_both(x, "tl.ordered");
  else if (predicate == UNEQUAL)
    test = tl_c_infix(x->arena, tl_c_infix(x->arena, a, "<", b, TL_COMPARISON), "|",
                      tl_c_infix(x->arena, a, ">", b, TL_COMPARISON), TL_LOOSE);
  else if (predicate != NEVER)
    test = tl_c_infix(x->arena, a, symbols[predicate], b, TL_COMPARISON);
  return negates ? negation(x, test) : test;
}

static tl_c_expression cast(const arithmetic *x, const char *name) {
  int from = x->bits, to = tl_integer_bits(mlirOperationGetResult(x->op, 0));
  bool is_unsigned = strstr(name, "ui") != NULL;
  tl_c_expression value = x->inputs[0];
  if (from == to)
    return value;
  if (!from)
    return call(x, to == 64 ? "tl.Long.of_float" : "tl.i32", value);
  if (from == 1) {
    value = call(x, "tl.i32", value);
    if (!is_unsigned)
      value = (tl_c_expression){tl_format(x->arena, "-%s", value.text), TL_UNARY};
  } else if (from == 64) {
    value = tl_c_atom(tl_format(x->arena, "%s.%s", value.text, to ? "low" : "to_float()"));
  }
  if (to == 1)
    return tl_c_infix(x->arena,
                      tl_c_infix(x->arena, value, "&", tl_c_literal(x->arena, 1), TL_LOOSE),
                      "!=", tl_c_literal(x->arena, 0), TL_COMPARISON);
  if (to == 64)
    return call(x, is_unsigned ? "tl.Long.of_unsigned" : "tl.Long.of", value);
  if (to || from == 64)
    return value;
  if (is_unsigned && from == 32)
    return tl_c_atom(tl_format(x->arena, "tl.Long.of_unsigned(%s).to_float()", value.text));
  return call(x, "tl.f32", value);
}

// Has no text if the operation has no form.
static tl_c_expression expression_of(arithmetic *x, const char *name) {
  static const char *const casts[] = {"extsi",        "extui",  "trunci", "index_cast",
                                      "index_castui", "sitofp", "uitofp", "fptosi"};
  for (int i = 0; i < TL_LENGTH(binary_forms); i++)
    if (!strcmp(name, binary_forms[i].name) &&
        (x->bits != 1 || (binary_forms[i].symbol && binary_forms[i].precedence == TL_LOOSE)))
      return binary(x, &binary_forms[i]);
  if (tl_find_name(casts, TL_LENGTH(casts), name) >= 0)
    return cast(x, name);
  if (!strcmp(name, "cmpi"))
    return compare_integers(x);
  if (!strcmp(name, "cmpf"))
    return compare_floats(x);
  if (!strcmp(name, "select"))
    return tl_c_atom(tl_format(x->arena, "%s.where(%s, %s, %s)", x->bits == 64 ? "tl.Long" : "jnp",
                               x->inputs[0].text, x->inputs[1].text, x->inputs[2].text));
  if (!strcmp(name, "negf"))
    return call(x, "jnp.negative", x->inputs[0]);
  if (strcmp(name, "constant") != 0)
    return (tl_c_expression){0};
  const char *number = tl_python_float(x->arena, (float)tl_get_real(x->op, "value", 0));
  return (tl_c_expression){number, number[0] == '-' ? TL_UNARY : TL_ATOM};
}

bool tl_pallas_arithmetic(tl_pallas_kernel *kernel, MlirOperation op, tl_c_expression *expression) {
  arithmetic x = {kernel, kernel->arena, op};
  const char *name = tl_op_name(x.arena, op);
  for (int i = 0; i < mlirOperationGetNumOperands(op) && i < TL_LENGTH(x.inputs); i++) {
    x.inputs[i] = tl_pallas_operand(kernel, op, i);
    x.bits = tl_integer_bits(mlirOperationGetOperand(op, i));
  }
  *expression = expression_of(&x, name + strlen("arith."));
  return expression->text ||
         TL_FAIL_AT(kernel->job, op, "Pallas kernels have no '%s'%s", name,
                    x.bits ? tl_format(x.arena, " on i%d; use signed i32", x.bits) : "");
}
