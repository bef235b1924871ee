// `arith` operations as C expressions. An operator is used where the operands' ranges show that it
// is defined and means the same; elsewhere, a function of tileloom_scalar.h.
#include "emit/printer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
  NEVER,
  ALWAYS,
  FITS,            // the result cannot wrap
  DIVIDES,         // the divisor is positive
  DIVIDES_NATURAL, // and the dividend is not negative
  SHIFTS,          // the amount is within the width
  SHIFTS_NATURAL,  // and the operand is not negative
} condition;

typedef struct {
  const char *name, *helper, *symbol;
  tl_precedence precedence;
  condition when;
} binary_form;

static const binary_form binary_forms[] = {
    {"addi", "add", "+", TL_SUM, FITS},
    {"subi", "sub", "-", TL_SUM, FITS},
    {"muli", "mul", "*", TL_PRODUCT, FITS},
    {"divsi", "div", "/", TL_PRODUCT, DIVIDES},
    {"remsi", "rem", "%", TL_PRODUCT, DIVIDES},
    {"divui", "div_u", "/", TL_PRODUCT, DIVIDES_NATURAL},
    {"remui", "rem_u", "%", TL_PRODUCT, DIVIDES_NATURAL},
    {"floordivsi", "floor_div", "/", TL_PRODUCT, DIVIDES_NATURAL},
    {"ceildivsi", "ceil_div"},
    {"ceildivui", "ceil_div_u"},
    {"minsi", "min"},
    {"maxsi", "max"},
    {"minui", "min_u"},
    {"maxui", "max_u"},
    {"andi", NULL, "&", TL_LOOSE, ALWAYS},
    {"ori", NULL, "|", TL_LOOSE, ALWAYS},
    {"xori", NULL, "^", TL_LOOSE, ALWAYS},
    {"shli", "shl", "<<", TL_LOOSE, FITS},
    {"shrsi", "shr", ">>", TL_LOOSE, SHIFTS},
    {"shrui", "shr_u", ">>", TL_LOOSE, SHIFTS_NATURAL},
    {"addf", NULL, "+", TL_SUM, ALWAYS},
    {"subf", NULL, "-", TL_SUM, ALWAYS},
    {"mulf", NULL, "*", TL_PRODUCT, ALWAYS},
    {"divf", NULL, "/", TL_PRODUCT, ALWAYS},
    {"minimumf", "minimum"},
    {"maximumf", "maximum"},
    {"minnumf", "min_number"},
    {"maxnumf", "max_number"},
};

static tl_c_expression helper_call(tl_printer *printer, const char *text) {
  printer->uses_scalar_helpers = true;
  return tl_c_atom(text);
}

static tl_c_expression prefixed(tl_arena *arena, const char *prefix, tl_c_expression operand) {
  bool doubles = prefix[strlen(prefix) - 1] == operand.text[0];
  return (tl_c_expression){
      tl_format(arena, "%s%s", prefix, tl_c_operand(arena, operand, doubles ? TL_ATOM : TL_UNARY)),
      TL_UNARY};
}

tl_c_expression tl_float_literal(tl_printer *printer, float value) {
  if (!isfinite(value))
    return helper_call(printer, isnan(value) ? "TL_NAN"
                                : value < 0  ? "TL_MINUS_INFINITY"
                                             : "TL_INFINITY");
  tl_arena *arena = printer->job->arena;
  int digits = 6;
  const char *text;
  do
    text = tl_format(arena, "%.*g", digits++, value);
  while (strtof(text, NULL) != value);
  return (tl_c_expression){tl_format(arena, "%s%sf", text, strpbrk(text, ".e") ? "" : ".0"),
                           signbit(value) ? TL_UNARY : TL_ATOM};
}

static tl_interval operand_range(tl_printer *printer, MlirOperation op, int index) {
  return tl_facts_of(&printer->values, mlirOperationGetOperand(op, index))->range;
}

static bool holds(tl_printer *printer, MlirOperation op, condition when) {
  MlirValue result = mlirOperationGetResult(op, 0);
  tl_interval a = operand_range(printer, op, 0), b = operand_range(printer, op, 1);
  bool shifts = b.low >= 0 && b.high < tl_integer_bits(result);
  switch (when) {
  case NEVER: return false;
  case ALWAYS: return true;
  case FITS: return !tl_facts_of(&printer->values, result)->may_wrap;
  case DIVIDES: return b.low > 0;
  case DIVIDES_NATURAL: return b.low > 0 && a.low >= 0;
  case SHIFTS: return shifts;
  case SHIFTS_NATURAL: return shifts && a.low >= 0;
  }
  return false;
}

// Spells `0 - x`, `x * -1` and `x + -2` as a person would.
static tl_c_expression with_operator(tl_arena *arena, tl_c_expression a, const binary_form *form,
                                     tl_c_expression b) {
  if (!strcmp(form->name, "subi") && a.is_literal && a.literal == 0)
    return prefixed(arena, "-", b);
  if (!strcmp(form->name, "muli") && b.is_literal && b.literal == -1)
    return prefixed(arena, "-", a);
  if (!strcmp(form->name, "addi") && b.is_literal && b.text[0] == '-')
    return tl_c_infix(arena, a, "-", tl_c_atom(b.text + 1), TL_SUM);
  return tl_c_infix(arena, a, form->symbol, b, form->precedence);
}

static tl_c_expression binary(tl_printer *printer, MlirOperation op, const binary_form *form) {
  tl_arena *arena = printer->job->arena;
  tl_c_expression a = tl_print_operand(printer, op, 0), b = tl_print_operand(printer, op, 1);
  int bits = tl_integer_bits(mlirOperationGetResult(op, 0));
  if (holds(printer, op, form->when))
    return with_operator(arena, a, form, b);
  return helper_call(printer, tl_format(arena, "tl_%s%s(%s, %s)", form->helper,
                                        bits ? tl_format(arena, "%d", bits) : "", a.text, b.text));
}

static tl_c_expression logic(tl_printer *printer, MlirOperation op) {
  tl_arena *arena = printer->job->arena;
  tl_c_expression a = tl_print_operand(printer, op, 0), b = tl_print_operand(printer, op, 1);
  if (tl_op_is(op, "arith.andi"))
    return tl_c_infix(arena, a, "&&", b, TL_CONJUNCTION);
  if (tl_op_is(op, "arith.ori"))
    return tl_c_infix(arena, a, "||", b, TL_LOOSE);
  if (!b.is_literal)
    return tl_c_infix(arena, a, "!=", b, TL_COMPARISON);
  // Compilers warn of `!a == b`, so a negation counts as loose as a comparison.
  return (tl_c_expression){prefixed(arena, "!", a).text, TL_COMPARISON};
}

static tl_c_expression as_unsigned(tl_printer *printer, MlirOperation op, int index) {
  int bits = tl_integer_bits(mlirOperationGetOperand(op, index));
  return prefixed(printer->job->arena, bits == 64 ? "(uint64_t)" : "(uint32_t)",
                  tl_print_operand(printer, op, index));
}

static tl_c_expression compare_integers(tl_printer *printer, MlirOperation op) {
  enum { FIRST_UNSIGNED = 6 };
  static const char *const symbols[] = {"==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="};
  int64_t predicate = tl_get_integer(op, "predicate", 0);
  bool casts = predicate >= FIRST_UNSIGNED &&
               (operand_range(printer, op, 0).low < 0 || operand_range(printer, op, 1).low < 0);
  tl_c_expression a = casts ? as_unsigned(printer, op, 0) : tl_print_operand(printer, op, 0);
  tl_c_expression b = casts ? as_unsigned(printer, op, 1) : tl_print_operand(printer, op, 1);
  return tl_c_infix(printer->job->arena, a, symbols[predicate], b, TL_COMPARISON);
}

// Metalium compiles with -ffast-math, under which C's own comparisons mishandle NaN.
static tl_c_expression compare_floats(tl_printer *printer, MlirOperation op) {
  enum { FIRST_UNORDERED = 8, UNORDERED = 14, ANYTHING = 15 };
  static const char *const relations[] = {
      "0",       "TL_EQUAL",           "TL_GREATER",           "TL_GREATER | TL_EQUAL",
      "TL_LESS", "TL_LESS | TL_EQUAL", "TL_LESS | TL_GREATER", "TL_LESS | TL_EQUAL | TL_GREATER"};
  tl_arena *arena = printer->job->arena;
  int64_t predicate = tl_get_integer(op, "predicate", 0);
  int ordered = predicate < FIRST_UNORDERED ? predicate
                : predicate == UNORDERED    ? 0
                : predicate == ANYTHING     ? FIRST_UNORDERED - 1
                                            : predicate - FIRST_UNORDERED + 1;
  return helper_call(printer, tl_format(arena, "tl_relates(%s, %s, %s%s)",
                                        tl_print_operand(printer, op, 0).text,
                                        tl_print_operand(printer, op, 1).text, relations[ordered],
                                        predicate < FIRST_UNORDERED ? "" : " | TL_UNORDERED"));
}

static tl_c_expression choice(tl_printer *printer, MlirOperation op) {
  tl_arena *arena = printer->job->arena;
  const char *parts[3];
  for (int i = 0; i < 3; i++)
    parts[i] = tl_c_operand(arena, tl_print_operand(printer, op, i), TL_CONJUNCTION);
  return (tl_c_expression){tl_format(arena, "%s ? %s : %s", parts[0], parts[1], parts[2]),
                           TL_LOOSE};
}

static tl_c_expression cast(tl_printer *printer, MlirOperation op, const char *name) {
  tl_arena *arena = printer->job->arena;
  MlirValue result = mlirOperationGetResult(op, 0);
  int from = tl_integer_bits(mlirOperationGetOperand(op, 0)), to = tl_integer_bits(result);
  bool is_unsigned = strstr(name, "ui") != NULL;
  tl_c_expression input = tl_print_operand(printer, op, 0);
  if (!strcmp(name, "bitcast") && from != to)
    return helper_call(
        printer,
        tl_format(arena, to ? "(int32_t)tl_fp32_bits(%s)" : "tl_fp32_of_bits(%s)", input.text));
  if (to == 1 && from > 1)
    input = tl_c_infix(arena, input, "&", tl_c_literal(arena, 1), TL_LOOSE);
  else if (from == 1 && !is_unsigned)
    input = prefixed(arena, "-", prefixed(arena, "(int32_t)", input));
  else if (from && is_unsigned && operand_range(printer, op, 0).low < 0)
    input = as_unsigned(printer, op, 0);
  else if (!from && is_unsigned)
    input = prefixed(arena, to == 64 ? "(uint64_t)" : "(uint32_t)", input);
  return prefixed(arena, tl_format(arena, "(%s)", tl_c_type(result)), input);
}

bool tl_arithmetic_expression(tl_printer *printer, MlirOperation op, tl_c_expression *expression) {
  static const char *const casts[] = {"extsi",  "extui",  "trunci", "index_cast", "index_castui",
                                      "sitofp", "uitofp", "fptosi", "fptoui",     "bitcast"};
  static const char *const connectives[] = {"andi", "ori", "xori"};
  const char *name = tl_op_name(printer->job->arena, op) + strlen("arith.");
  bool on_truths =
      mlirOperationGetNumOperands(op) == 2 && tl_integer_bits(mlirOperationGetOperand(op, 0)) == 1;
  const binary_form *form = NULL;
  for (int i = 0; i < TL_LENGTH(binary_forms) && !on_truths; i++)
    if (!strcmp(name, binary_forms[i].name))
      form = &binary_forms[i];

  if (form)
    *expression = binary(printer, op, form);
  else if (tl_find_name(connectives, TL_LENGTH(connectives), name) >= 0)
    *expression = logic(printer, op);
  else if (tl_find_name(casts, TL_LENGTH(casts), name) >= 0)
    *expression = cast(printer, op, name);
  else if (!strcmp(name, "cmpi") && (!on_truths || tl_get_integer(op, "predicate", 0) < 2))
    *expression = compare_integers(printer, op);
  else if (!strcmp(name, "cmpf"))
    *expression = compare_floats(printer, op);
  else if (!strcmp(name, "select"))
    *expression = choice(printer, op);
  else if (!strcmp(name, "negf"))
    *expression = prefixed(printer->job->arena, "-", tl_print_operand(printer, op, 0));
  else if (!strcmp(name, "constant"))
    *expression = tl_float_literal(printer, (float)tl_get_real(op, "value", 0));
  else
    return TL_FAIL_AT(printer->job, op, "a thread cannot run 'arith.%s'%s", name,
                      on_truths ? " on i1; extend to i32 first" : "");
  return true;
}
