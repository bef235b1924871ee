#include "emit/printer.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_INLINED = 48 };

const char *tl_c_type(MlirValue value) {
  switch (tl_integer_bits(value)) {
  case 1: return "bool";
  case 32: return "int32_t";
  case 64: return "int64_t";
  default: return mlirTypeIsAF32(mlirValueGetType(value)) ? "float" : NULL;
  }
}

static tl_c_expression typed_literal(tl_arena *arena, int64_t value, int bits) {
  tl_c_expression literal = tl_c_literal(arena, value);
  if (bits == 1)
    literal.text = value ? "true" : "false";
  else if (value == (bits == 32 ? INT32_MIN : INT64_MIN))
    literal.text = tl_format(arena, "INT%d_MIN", bits);
  else if (bits == 64)
    literal.text = tl_format(arena, "%" PRId64 "LL", value);
  return literal;
}

tl_c_expression tl_print_operand(tl_printer *printer, MlirOperation op, int index) {
  MlirValue value = mlirOperationGetOperand(op, index);
  const tl_value_facts *facts = tl_facts_of(&printer->values, value);
  if (tl_is_known(&printer->values, value))
    return typed_literal(printer->job->arena, facts->range.low, tl_integer_bits(value));
  if (facts->expression.text)
    return facts->expression;
  (void)TL_FAIL_AT(printer->job, op, "operand %d is not a scalar that this thread computes", index);
  return tl_c_atom("0");
}

static const char *label_of(tl_printer *printer, MlirOperation op, const char *fallback) {
  const char *label = tl_get_string(printer->job->arena, op, "label");
  return label ? label : fallback;
}

void tl_declare_result(tl_printer *printer, MlirOperation op, const char *wish, const char *text) {
  MlirValue result = mlirOperationGetResult(op, 0);
  const char *name = tl_code_name(&printer->code, label_of(printer, op, wish));
  tl_code_line(&printer->code, "const %s %s = %s;", tl_c_type(result), name, text);
  tl_facts_of(&printer->values, result)->expression = tl_c_atom(name);
}

bool tl_check_c_types(tl_job *job, MlirOperation op) {
  intptr_t operands = mlirOperationGetNumOperands(op);
  for (intptr_t i = 0; i < operands + mlirOperationGetNumResults(op); i++) {
    MlirValue value =
        i < operands ? mlirOperationGetOperand(op, i) : mlirOperationGetResult(op, i - operands);
    if (!tl_c_type(value))
      return TL_FAIL_AT(job, op, "a thread cannot compute with %s; use i1, i32, i64 or f32",
                        tl_type_text(job->arena, mlirValueGetType(value)));
  }
  return true;
}

static bool print_arithmetic(tl_printer *printer, MlirOperation op) {
  tl_c_expression expression;
  if (!tl_check_c_types(printer->job, op) || !tl_arithmetic_expression(printer, op, &expression))
    return false;
  MlirValue result = mlirOperationGetResult(op, 0);
  tl_value_facts *facts = tl_facts_of(&printer->values, result);
  bool is_small = tl_op_is(op, "arith.constant") ||
                  (facts->uses == 1 && strlen(expression.text) <= LONGEST_INLINED);
  if (is_small && !label_of(printer, op, NULL))
    facts->expression = expression;
  else
    tl_declare_result(printer, op,
                      facts->role                    ? facts->role
                      : tl_integer_bits(result) == 1 ? "holds"
                                                     : "v",
                      expression.text);
  return true;
}

// The variable of a loop's or a branch's result; NULL if nothing needs it.
static const char *result_variable(tl_printer *printer, MlirOperation op, int index) {
  return tl_facts_of(&printer->values, mlirOperationGetResult(op, index))->expression.text;
}

static void declare_results(tl_printer *printer, MlirOperation op) {
  bool is_loop = tl_op_is(op, "scf.for");
  for (int i = 0; i < mlirOperationGetNumResults(op); i++) {
    MlirValue result = mlirOperationGetResult(op, i);
    tl_value_facts *facts = tl_facts_of(&printer->values, result);
    if (!facts->uses)
      continue;
    const char *name =
        tl_code_name(&printer->code, is_loop ? "carried" : label_of(printer, op, "chosen"));
    facts->expression = tl_c_atom(name);
    if (!is_loop) {
      tl_code_line(&printer->code, "%s %s;", tl_c_type(result), name);
      continue;
    }
    tl_code_line(&printer->code, "%s %s = %s;", tl_c_type(result), name,
                 tl_print_operand(printer, op, 3 + i).text);
    tl_facts_of(&printer->values, mlirBlockGetArgument(tl_op_block(op, 0), 1 + i))->expression =
        facts->expression;
  }
}

static bool mentions_earlier_result(tl_printer *printer, MlirOperation op, int index,
                                    const char *text) {
  for (int i = 0; i < index; i++)
    if (result_variable(printer, op, i) && strstr(text, result_variable(printer, op, i)))
      return true;
  return false;
}

// The results change all at once, so one that depends on an earlier one is set aside first.
static void assign_results(tl_printer *printer, MlirOperation op, MlirOperation yield) {
  int count = (int)mlirOperationGetNumResults(op);
  const char **texts = TL_NEW_ARRAY(printer->job->arena, const char *, count);
  for (int i = 0; i < count; i++) {
    if (!result_variable(printer, op, i))
      continue;
    texts[i] = tl_print_operand(printer, yield, i).text;
    if (mentions_earlier_result(printer, op, i, texts[i])) {
      const char *name = tl_code_name(&printer->code, "next");
      tl_code_line(&printer->code, "const %s %s = %s;", tl_c_type(mlirOperationGetResult(op, i)),
                   name, texts[i]);
      texts[i] = name;
    }
  }
  for (int i = 0; i < count; i++)
    if (texts[i] && strcmp(texts[i], result_variable(printer, op, i)) != 0)
      tl_code_line(&printer->code, "%s = %s;", result_variable(printer, op, i), texts[i]);
}

static void join_paths(tl_printer *printer, MlirOperation op) {
  if (printer->join_paths)
    printer->join_paths(printer, op);
}

// Follows a line that ends in an opening brace.
static bool print_region(tl_printer *printer, MlirOperation op, int region) {
  MlirBlock block = tl_op_block(op, region);
  tl_code_indent(&printer->code);
  if (!tl_print_block(printer, block))
    return false;
  assign_results(printer, op, mlirBlockGetTerminator(block));
  join_paths(printer, op);
  tl_code_outdent(&printer->code);
  return true;
}

static bool print_loop(tl_printer *printer, MlirOperation op) {
  tl_arena *arena = printer->job->arena;
  MlirValue variable = mlirBlockGetArgument(tl_op_block(op, 0), 0);
  tl_c_expression step = tl_print_operand(printer, op, 2);
  if (tl_has_attribute(op, "unsignedCmp") || tl_integer_bits(variable) == 1 ||
      (step.is_literal && step.literal <= 0))
    return TL_FAIL_AT(printer->job, op, "a loop must count upward, in signed i32 or i64");
  printer->code.depth++; // the variable belongs to the loop's own scope
  const char *name = tl_code_name(&printer->code, label_of(printer, op, "i"));
  printer->code.depth--;
  tl_facts_of(&printer->values, variable)->expression = tl_c_atom(name);
  tl_code_line(&printer->code, "for (%s %s = %s; %s < %s; %s%s) {", tl_c_type(variable), name,
               tl_print_operand(printer, op, 0).text, name,
               tl_c_operand(arena, tl_print_operand(printer, op, 1), TL_SUM), name,
               step.is_literal && step.literal == 1 ? "++" : tl_format(arena, " += %s", step.text));
  return print_region(printer, op, 0);
}

static bool prints_anything(tl_printer *printer, MlirOperation op, int region) {
  TL_EACH_OP (child, tl_op_block(op, region))
    if (tl_op_is_needed(&printer->values, child))
      return true;
  return mlirOperationGetNumResults(op) > 0;
}

static bool print_branch(tl_printer *printer, MlirOperation op) {
  tl_c_expression condition = tl_print_operand(printer, op, 0);
  if (!prints_anything(printer, op, 0)) {
    tl_code_line(&printer->code, "if (!%s) {",
                 tl_c_operand(printer->job->arena, condition, TL_UNARY));
    return print_region(printer, op, 1);
  }
  tl_code_line(&printer->code, "if (%s) {", condition.text);
  if (!print_region(printer, op, 0))
    return false;
  if (!prints_anything(printer, op, 1))
    return true;
  tl_code_line(&printer->code, "} else {");
  return print_region(printer, op, 1);
}

static bool print_control(tl_printer *printer, MlirOperation op) {
  MlirBlock only;
  if (!tl_check_c_types(printer->job, op))
    return false;
  if (tl_is_decided(&printer->values, op, &only))
    return tl_print_block(printer, only);
  join_paths(printer, op);
  declare_results(printer, op);
  if (!(tl_op_is(op, "scf.for") ? print_loop(printer, op) : print_branch(printer, op)))
    return false;
  tl_code_line(&printer->code, "}");
  return true;
}

bool tl_print_operation(tl_printer *printer, MlirOperation op) {
  if (!tl_op_is_needed(&printer->values, op))
    return true;
  bool printed;
  if (tl_op_is(op, "scf.for") || tl_op_is(op, "scf.if"))
    printed = print_control(printer, op);
  else if (!strncmp(tl_op_name(printer->job->arena, op), "arith.", strlen("arith.")))
    printed = print_arithmetic(printer, op);
  else if (printer->is_scalar_code)
    printed = tl_print_scalar_operation(printer, op);
  else
    printed = printer->print_operation(printer, op);
  return printed && printer->job->status == TL_OK;
}

bool tl_print_block(tl_printer *printer, MlirBlock block) {
  if (printer->is_scalar_code)
    tl_print_scalar_work(printer, block);
  TL_EACH_OP (op, block)
    if (!tl_print_operation(printer, op))
      return false;
  return true;
}

bool tl_print_thread(tl_printer *printer, MlirOperation thread, const int64_t *cores,
                     int dimension_count) {
  MlirBlock body = tl_op_block(thread, 0);
  printer->is_scalar_code = tl_has_attribute(thread, "scalar_code");
  printer->values = (tl_values){printer->job->arena};
  tl_find_ranges(&printer->values, body, cores, dimension_count);
  tl_count_uses(&printer->values, body);
  return tl_print_block(printer, body);
}
