// A thread's values, loops and branches. Pallas traces functions, so each region becomes one.
#include "emit/pallas.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_INLINED = 36 };

static bool print_operation(tl_pallas_kernel *kernel, MlirOperation op);

static tl_c_expression literal(tl_arena *arena, int64_t value, int bits) {
  if (bits == 64)
    return tl_c_atom(tl_format(arena, "tl.Long.of(%" PRId64 ")", value));
  tl_c_expression number = tl_c_literal(arena, value);
  if (bits == 1)
    number.text = value ? "True" : "False";
  return number;
}

tl_c_expression tl_pallas_operand(tl_pallas_kernel *kernel, MlirOperation op, int index) {
  MlirValue value = mlirOperationGetOperand(op, index);
  const tl_value_facts *facts = tl_facts_of(&kernel->values, value);
  if (tl_is_known(&kernel->values, value))
    return literal(kernel->arena, facts->range.low, tl_integer_bits(value));
  if (facts->expression.text)
    return facts->expression;
  (void)TL_FAIL_AT(kernel->job, op, "operand %d is not a scalar that this thread computes", index);
  return tl_c_atom("0");
}

static const char *name_value(tl_pallas_kernel *kernel, MlirOperation op, MlirValue value,
                              const char *wish) {
  const char *label = tl_get_string(kernel->arena, op, "label");
  const char *name = tl_code_name(&kernel->code, label ? label : wish);
  tl_facts_of(&kernel->values, value)->expression = tl_c_atom(name);
  return name;
}

void tl_pallas_assign(tl_pallas_kernel *kernel, MlirOperation op, const char *wish,
                      const char *text) {
  tl_python_line(&kernel->code, "%s = %s",
                 name_value(kernel, op, mlirOperationGetResult(op, 0), wish), text);
}

static void print_arithmetic(tl_pallas_kernel *kernel, MlirOperation op) {
  tl_c_expression expression;
  if (!tl_check_c_types(kernel->job, op) || !tl_pallas_arithmetic(kernel, op, &expression))
    return;
  MlirValue result = mlirOperationGetResult(op, 0);
  tl_value_facts *facts = tl_facts_of(&kernel->values, result);
  bool is_small = tl_op_is(op, "arith.constant") ||
                  (facts->uses == 1 && strlen(expression.text) <= LONGEST_INLINED);
  if (is_small && !tl_has_attribute(op, "label"))
    facts->expression = expression;
  else
    tl_pallas_assign(kernel, op, tl_integer_bits(result) == 1 ? "holds" : "t", expression.text);
}

// Prints the operations before `end`, which may be null. A selection of blocks ends with them.
static bool print_block_until(tl_pallas_kernel *kernel, MlirBlock block, MlirOperation end) {
  int count = kernel->info->buffers.count;
  const char **selected = TL_NEW_ARRAY(kernel->arena, const char *, count);
  for (int i = 0; i < count; i++)
    selected[i] = kernel->buffers[i].selected;
  for (MlirOperation op = tl_first_op(block); op.ptr != end.ptr;
       op = mlirOperationGetNextInBlock(op))
    if (!print_operation(kernel, op))
      return false;
  for (int i = 0; i < count; i++)
    kernel->buffers[i].selected = selected[i];
  return true;
}

static bool is_used(tl_pallas_kernel *kernel, MlirOperation op, int result) {
  return tl_facts_of(&kernel->values, mlirOperationGetResult(op, result))->uses > 0;
}

// The operands of `source`, from `first` on, that stand for the results of `op` that are used.
// Literals get their type, which both sides of a branch must agree on.
static const char *passed_values(tl_pallas_kernel *kernel, MlirOperation op, MlirOperation source,
                                 int first) {
  tl_text list = {kernel->arena};
  for (int i = 0; i < mlirOperationGetNumResults(op); i++) {
    if (!is_used(kernel, op, i))
      continue;
    MlirValue value = mlirOperationGetOperand(source, first + i);
    tl_c_expression passed = tl_pallas_operand(kernel, source, first + i);
    MlirOperation definition = tl_defining_op(value);
    if (passed.is_literal && tl_integer_bits(value) == 32)
      tl_python_item(&list, "tl.i32(%s)", passed.text);
    else if (!tl_integer_bits(value) && definition.ptr && tl_op_is(definition, "arith.constant"))
      tl_python_item(&list, "tl.f32(%s)", passed.text);
    else
      tl_python_item(&list, "%s", passed.text);
  }
  return tl_text_string(&list);
}

// Names the results that are used or, with `inside`, the arguments that carry them round a loop.
static const char *name_results(tl_pallas_kernel *kernel, MlirOperation op, bool inside) {
  tl_text list = {kernel->arena};
  for (int i = 0; i < mlirOperationGetNumResults(op); i++) {
    if (!is_used(kernel, op, i))
      continue;
    MlirValue value =
        inside ? mlirBlockGetArgument(tl_op_block(op, 0), 1 + i) : mlirOperationGetResult(op, i);
    const char *name = tl_code_name(&kernel->code, tl_op_is(op, "scf.for") ? "carried" : "chosen");
    tl_facts_of(&kernel->values, value)->expression = tl_c_atom(name);
    tl_python_item(&list, "%s", name);
  }
  return tl_text_string(&list);
}

static bool has_used_results(tl_pallas_kernel *kernel, MlirOperation op) {
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    if (is_used(kernel, op, i))
      return true;
  return false;
}

// `start` is the length that the code had when the function's body began.
static void end_function(tl_pallas_kernel *kernel, size_t start) {
  if (kernel->code.text.length == start)
    tl_python_line(&kernel->code, "pass");
  tl_code_outdent(&kernel->code);
  tl_python_gap(&kernel->code);
}

static bool print_function_body(tl_pallas_kernel *kernel, MlirOperation op, int region) {
  size_t start = kernel->code.text.length;
  MlirBlock block = tl_op_block(op, region);
  if (!print_block_until(kernel, block, (MlirOperation){NULL}))
    return false;
  if (has_used_results(kernel, op))
    tl_python_line(&kernel->code, "return %s",
                   passed_values(kernel, op, mlirBlockGetTerminator(block), 0));
  end_function(kernel, start);
  return true;
}

// Prints `def NAME(VARIABLE...):`, and enters it.
static void begin_loop_function(tl_pallas_kernel *kernel, MlirOperation loop, const char *name) {
  kernel->code.depth++; // the variable belongs to the function's own scope
  const char *variable =
      name_value(kernel, loop, mlirBlockGetArgument(tl_op_block(loop, 0), 0), "i");
  kernel->code.depth--;
  tl_python_line(&kernel->code, "def %s(%s%s):", name, variable,
                 has_used_results(kernel, loop) ? ", carry" : "");
  tl_code_indent(&kernel->code);
}

static bool only_computes(tl_pallas_kernel *kernel, MlirOperation op) {
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    TL_EACH_OP (child, tl_op_block(op, region))
      if (!only_computes(kernel, child))
        return false;
  return strncmp(tl_op_name(kernel->arena, op), "df.", strlen("df.")) != 0 ||
         tl_op_is(op, "df.load_element") || tl_op_is(op, "df.parameter");
}

// If all that a loop does is to set consecutive elements, gives the first one's position and the
// operation. Those are gathered in registers, since VMEM takes no single element.
static const char *find_run(tl_pallas_kernel *kernel, MlirOperation loop, MlirOperation *setter) {
  MlirBlock body = tl_op_block(loop, 0);
  *setter = (MlirOperation){NULL};
  TL_EACH_OP (op, body) {
    if (!setter->ptr && tl_op_is(op, "df.set_element"))
      *setter = op;
    else if (!only_computes(kernel, op))
      return NULL;
  }
  if (!setter->ptr || has_used_results(kernel, loop) ||
      strcmp(tl_pallas_operand(kernel, loop, 0).text, "0") != 0 ||
      strcmp(tl_pallas_operand(kernel, loop, 2).text, "1") != 0)
    return NULL;
  const tl_value_facts *variable = tl_facts_of(&kernel->values, mlirBlockGetArgument(body, 0));
  MlirValue position = mlirOperationGetOperand(*setter, 0);
  if (tl_facts_of(&kernel->values, position) == variable)
    return "0";
  MlirOperation sum = tl_defining_op(position);
  for (int i = 0; i < 2 && sum.ptr && tl_op_is(sum, "arith.addi"); i++) {
    MlirValue base = mlirOperationGetOperand(sum, 1 - i);
    bool is_at_hand =
        tl_is_known(&kernel->values, base) || tl_facts_of(&kernel->values, base)->expression.text;
    if (is_at_hand && tl_facts_of(&kernel->values, mlirOperationGetOperand(sum, i)) == variable)
      return tl_pallas_operand(kernel, sum, 1 - i).text;
  }
  return NULL;
}

static bool print_run(tl_pallas_kernel *kernel, MlirOperation loop, MlirOperation setter,
                      const char *position) {
  tl_python_line(&kernel->code, "@tl.set_elements(%s, %s, %s)",
                 tl_pallas_block(kernel, setter, "buffer", 0, 0), position,
                 tl_pallas_operand(kernel, loop, 1).text);
  begin_loop_function(kernel, loop, "_");
  if (!print_block_until(kernel, tl_op_block(loop, 0), setter))
    return false;
  tl_python_line(&kernel->code, "return %s", tl_pallas_operand(kernel, setter, 1).text);
  end_function(kernel, 0);
  return true;
}

static bool print_loop(tl_pallas_kernel *kernel, MlirOperation op) {
  tl_code *code = &kernel->code;
  tl_c_expression step = tl_pallas_operand(kernel, op, 2);
  if (tl_has_attribute(op, "unsignedCmp") || (step.is_literal && step.literal <= 0) ||
      tl_integer_bits(mlirOperationGetOperand(op, 0)) != 32)
    return TL_FAIL_AT(kernel->job, op, "a Pallas loop must count upward, in signed i32");
  MlirOperation setter;
  const char *position = find_run(kernel, op, &setter);
  if (position)
    return print_run(kernel, op, setter, position);
  const char *range =
      tl_format(kernel->arena, "%s, %s%s", tl_pallas_operand(kernel, op, 0).text,
                tl_pallas_operand(kernel, op, 1).text,
                step.literal == 1 ? "" : tl_format(kernel->arena, ", step=%s", step.text));
  if (!has_used_results(kernel, op)) {
    tl_python_line(code, "@pl.loop(%s)", range);
    begin_loop_function(kernel, op, "_");
    return print_function_body(kernel, op, 0);
  }
  const char *last = tl_code_name(code, "last");
  tl_python_line(code, "@pl.loop(%s, init_carry=(%s))", range, passed_values(kernel, op, op, 3));
  begin_loop_function(kernel, op, last);
  tl_python_line(code, "%s = carry", name_results(kernel, op, true));
  if (!print_function_body(kernel, op, 0))
    return false;
  tl_python_line(code, "%s = %s", name_results(kernel, op, false), last);
  return true;
}

static bool does_anything(tl_pallas_kernel *kernel, MlirOperation op, int region) {
  TL_EACH_OP (child, tl_op_block(op, region))
    if (tl_op_is_needed(&kernel->values, child))
      return true;
  return false;
}

static bool print_branch(tl_pallas_kernel *kernel, MlirOperation op) {
  tl_code *code = &kernel->code;
  const char *condition = tl_pallas_operand(kernel, op, 0).text, *names[] = {"_", "_"};
  bool gives_values = has_used_results(kernel, op);
  for (int region = 0; region < 2; region++) {
    if (gives_values)
      names[region] = tl_code_name(code, region ? "otherwise" : "then");
    else if (does_anything(kernel, op, region))
      tl_python_line(code, region ? "@pl.when(jnp.logical_not(%s))" : "@pl.when(%s)", condition);
    else
      continue;
    tl_python_line(code, "def %s():", names[region]);
    tl_code_indent(code);
    if (!print_function_body(kernel, op, region))
      return false;
  }
  if (gives_values)
    tl_python_line(code, "%s = lax.cond(%s, %s, %s)", name_results(kernel, op, false), condition,
                   names[0], names[1]);
  return true;
}

static bool print_control(tl_pallas_kernel *kernel, MlirOperation op) {
  MlirBlock only;
  if (!tl_check_c_types(kernel->job, op))
    return false;
  if (tl_is_decided(&kernel->values, op, &only))
    return print_block_until(kernel, only, (MlirOperation){NULL});
  tl_python_gap(&kernel->code);
  return tl_op_is(op, "scf.for") ? print_loop(kernel, op) : print_branch(kernel, op);
}

static void print_coordinate(tl_pallas_kernel *kernel, MlirOperation op) {
  const tl_machine *machine = kernel->executable->machine;
  int64_t dimension = tl_get_integer(op, "dimension", 0);
  if (dimension >= machine->dimension_count) {
    (void)TL_FAIL_AT(kernel->job, op, "'%s' has only %d dimensions", machine->name,
                     machine->dimension_count);
    return;
  }
  const char *name = machine->dimensions[dimension].name;
  tl_pallas_assign(kernel, op, name,
                   tl_format(kernel->arena, "position[%s]", tl_python_string(kernel->arena, name)));
}

static void print_parameter(tl_pallas_kernel *kernel, MlirOperation op) {
  const char *label = tl_get_string(kernel->arena, op, "label");
  for (int i = 0; i < kernel->executable->parameters.count; i++)
    if (!strcmp(kernel->executable->parameters.items[i].name, label))
      tl_pallas_assign(kernel, op, label, tl_format(kernel->arena, "parameters[%d]", i));
}

static bool print_operation(tl_pallas_kernel *kernel, MlirOperation op) {
  const char *name = tl_op_name(kernel->arena, op);
  if (!tl_op_is_needed(&kernel->values, op))
    return true;
  if (tl_op_is(op, "scf.for") || tl_op_is(op, "scf.if"))
    (void)print_control(kernel, op);
  else if (!strncmp(name, "arith.", strlen("arith.")))
    print_arithmetic(kernel, op);
  else if (tl_op_is(op, "df.coordinate"))
    print_coordinate(kernel, op);
  else if (tl_op_is(op, "df.parameter"))
    print_parameter(kernel, op);
  else if (!tl_pallas_print_memory(kernel, op) && !tl_pallas_print_compute(kernel, op))
    return TL_FAIL_AT(kernel->job, op, "a Pallas kernel cannot run '%s'; lower for a TPU", name);
  return kernel->job->status == TL_OK;
}

bool tl_pallas_print_body(tl_pallas_kernel *kernel, MlirOperation thread) {
  MlirBlock body = tl_op_block(thread, 0);
  kernel->values = (tl_values){kernel->arena, .is_idle = tl_pallas_is_idle};
  tl_find_ranges(&kernel->values, body, kernel->info->cores,
                 kernel->executable->machine->dimension_count);
  tl_count_uses(&kernel->values, body);
  if (!print_block_until(kernel, body, (MlirOperation){NULL}))
    return false;
  end_function(kernel, 0);
  return true;
}
