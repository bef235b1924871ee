// The walk over the source: loops, branches and calls. Whatever passes from one block to another is
// a variable, which is an array in local memory.
#include "frontend/scalar/writer.h"
#include "frontend/signature.h"
#include "support/integer.h"

enum { MAX_DEPTH = 48, MAX_OPERATIONS = 20000 };

static void write_operation(tl_sc_writer *w);

static void bind_arguments(tl_sc_writer *w, MlirBlock block, int first, tl_sc_values values) {
  for (int i = 0; i < values.count; i++)
    tl_sc_binding_of(w, mlirBlockGetArgument(block, first + i))->value = values.items[i];
}

static tl_sc_values argument_variables(tl_sc_writer *w, MlirBlock block, int first) {
  tl_sc_values variables = {0};
  for (int i = first; i < mlirBlockGetNumArguments(block); i++)
    TL_APPEND(w->arena, variables, tl_sc_variable(w, mlirBlockGetArgument(block, i)));
  bind_arguments(w, block, first, variables);
  return variables;
}

static void define_results(tl_sc_writer *w, tl_sc_values values) {
  if (values.count != mlirOperationGetNumResults(w->op))
    tl_sc_refuse(w, "it never returns");
  for (int i = 0; i < values.count && w->job->status == TL_OK; i++)
    tl_sc_define(w, i, values.items[i]);
}

static void move_to(tl_sc_writer *w, MlirOperation op) {
  w->op = op;
  w->b.location = mlirOperationGetLocation(op);
}

static tl_sc_values all_operands(tl_sc_writer *w, int first) {
  return tl_sc_operands(w, first, tl_sc_operand_count(w) - first);
}

// Writes all but the last operation, and stays at that one.
static void write_until_end(tl_sc_writer *w, MlirBlock block) {
  if (++w->depth > MAX_DEPTH)
    tl_sc_refuse(w, "calls are recursive, or regions nest too deep");
  TL_EACH_OP (op, block) {
    move_to(w, op);
    if (w->job->status == TL_OK && !mlirOperationIsNull(mlirOperationGetNextInBlock(op)))
      write_operation(w);
  }
  w->depth--;
}

// Gives the operands of the block's last operation.
static tl_sc_values write_block(tl_sc_writer *w, MlirBlock block) {
  MlirOperation owner = w->op;
  write_until_end(w, block);
  tl_sc_values passed = all_operands(w, 0);
  move_to(w, owner);
  return passed;
}

//===--- Structured control flow ---===//

static MlirValue open_counted(tl_sc_writer *w, const MlirValue bounds[3]) {
  tl_sc_require(w, tl_sc_compare(w, TL_SC_LT, tl_sc_zero(w, TL_I64), bounds[2]),
                "this loop's step must be positive");
  // The printer refuses a step that is known to be wrong, even where it is never reached.
  tl_sc_open_for(w, (MlirValue[]){bounds[0], bounds[1], tl_sc_with(w, "maxsi", bounds[2], 1)}, 0);
  return mlirBlockGetArgument(w->b.block, 0);
}

static void write_for(tl_sc_writer *w) {
  MlirBlock body = tl_op_block(w->op, 0);
  tl_sc_values carried = argument_variables(w, body, 1);
  tl_sc_assign(w, carried, all_operands(w, 3));
  // Counting in 64 bits keeps the last step from overflowing.
  tl_dtype type = tl_sc_operand(w, 0)->type;
  MlirValue bounds[3];
  tl_sc_origins origins = 0;
  for (int i = 0; i < 3; i++) {
    bounds[i] = tl_sc_resize(w, tl_sc_get_at(w, tl_sc_operand(w, i), 0), type, TL_I64,
                             !tl_has_attribute(w->op, "unsignedCmp"));
    origins |= tl_sc_operand(w, i)->origins;
  }
  MlirValue counter = tl_sc_resize(w, open_counted(w, bounds), TL_I64, type, true);
  tl_sc_binding_of(w, mlirBlockGetArgument(body, 0))->value =
      tl_sc_uniform(w, type, 1, counter, origins);
  tl_sc_assign(w, carried, write_block(w, body));
  tl_sc_close(w);
  define_results(w, carried);
}

static void write_parallel(tl_sc_writer *w) {
  MlirBlock body = tl_op_block(w->op, 0);
  int count = (int)mlirBlockGetNumArguments(body);
  if (mlirOperationGetNumResults(w->op))
    tl_sc_refuse(w, "write a reduction as an scf.for");
  for (int d = 0; d < count; d++) {
    MlirValue bounds[3];
    for (int i = 0; i < 3; i++)
      bounds[i] = tl_sc_get_at(w, tl_sc_operand(w, i * count + d), 0);
    tl_sc_binding_of(w, mlirBlockGetArgument(body, d))->value =
        tl_sc_uniform(w, TL_I64, 1, open_counted(w, bounds), 0);
  }
  write_block(w, body);
  while (count--)
    tl_sc_close(w);
}

static void write_if(tl_sc_writer *w) {
  tl_sc_values results = {0};
  for (int i = 0; i < mlirOperationGetNumResults(w->op); i++)
    TL_APPEND(w->arena, results, tl_sc_variable(w, mlirOperationGetResult(w->op, i)));
  tl_sc_open_if(w, tl_sc_get_at(w, tl_sc_operand(w, 0), 0));
  tl_sc_assign(w, results, write_block(w, tl_op_block(w->op, 0)));
  tl_sc_open_else(w);
  if (!mlirBlockIsNull(tl_op_block(w->op, 1)))
    tl_sc_assign(w, results, write_block(w, tl_op_block(w->op, 1)));
  tl_sc_close(w);
  define_results(w, results);
}

static void write_while(tl_sc_writer *w) {
  MlirBlock test = tl_op_block(w->op, 0), body = tl_op_block(w->op, 1);
  tl_sc_values carried = argument_variables(w, test, 0), results = argument_variables(w, body, 0);
  tl_sc_assign(w, carried, all_operands(w, 0));
  tl_sc_open_while(w);
  tl_sc_values passed = write_block(w, test);
  MlirValue continues = tl_sc_get_at(w, passed.items[0], 0);
  tl_sc_assign(w, results, (tl_sc_values){passed.items + 1, passed.count - 1});
  tl_sc_continue_if(w, continues);
  tl_sc_assign(w, carried, write_block(w, body));
  tl_sc_close(w);
  define_results(w, results);
}

//===--- Regions of several blocks: a loop that runs whichever block is next ---===//

typedef struct {
  MlirBlock block;
  tl_sc_values arguments;
  tl_sc_values exports; // for the results that other blocks use
} source_block;

typedef struct {
  TL_LIST(source_block) blocks;
  tl_sc_value *next; // the number of a block; 0, which is the entry's, once the region has returned
  tl_sc_values results;
} dispatcher;

static bool is_used_outside(MlirValue value, MlirBlock home) {
  for (MlirOpOperand use = mlirValueGetFirstUse(value); !mlirOpOperandIsNull(use);
       use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    while (!mlirOperationIsNull(user) && !mlirBlockEqual(mlirOperationGetBlock(user), home))
      user = mlirOperationGetParentOperation(user);
    if (mlirOperationIsNull(user))
      return true;
  }
  return false;
}

static void bind_exports(tl_sc_writer *w, const source_block *block) {
  TL_EACH (variable, block->exports)
    tl_sc_binding_of(w, (*variable)->source)->value = *variable;
}

// The entry runs before the loop, so its values need no variables.
static void declare_block(tl_sc_writer *w, dispatcher *d, MlirBlock block) {
  source_block declared = {block};
  if (d->blocks.count)
    declared.arguments = argument_variables(w, block, 0);
  TL_EACH_OP (op, block) {
    for (int i = 0; d->blocks.count && i < mlirOperationGetNumResults(op); i++)
      if (is_used_outside(mlirOperationGetResult(op, i), block))
        TL_APPEND(w->arena, declared.exports, tl_sc_variable(w, mlirOperationGetResult(op, i)));
    if (mlirOperationIsNull(mlirOperationGetNextInBlock(op)) && !mlirOperationGetNumSuccessors(op))
      for (int i = d->results.count; i < mlirOperationGetNumOperands(op); i++)
        TL_APPEND(w->arena, d->results, tl_sc_variable(w, mlirOperationGetOperand(op, i)));
  }
  bind_exports(w, TL_APPEND(w->arena, d->blocks, declared));
}

// Returns how many operands the successor takes, from `first` on.
static int jump(tl_sc_writer *w, const dispatcher *d, int successor, int first) {
  int number = 0;
  while (
      !mlirBlockEqual(d->blocks.items[number].block, mlirOperationGetSuccessor(w->op, successor)))
    number++;
  tl_sc_values arguments = d->blocks.items[number].arguments;
  tl_sc_assign(w, arguments, tl_sc_operands(w, first, arguments.count));
  tl_sc_set_at(w, d->next, 0, tl_sc_integer(w, TL_I32, number));
  return arguments.count;
}

// Successor 0 is the default.
static void write_switch(tl_sc_writer *w, const dispatcher *d) {
  const tl_sc_value *flag = tl_sc_operand(w, 0);
  MlirValue value = tl_sc_get_at(w, flag, 0);
  int count = (int)mlirOperationGetNumSuccessors(w->op) - 1;
  int first = 1 + (int)mlirBlockGetNumArguments(mlirOperationGetSuccessor(w->op, 0));
  for (int i = 0; i < count; i++) {
    MlirValue wanted = tl_sc_listed_element(w, tl_attribute(w->op, "case_values"), flag->type, i);
    tl_sc_open_if(w, tl_sc_compare(w, TL_SC_EQ, value, wanted));
    first += jump(w, d, 1 + i, first);
    tl_sc_open_else(w);
  }
  jump(w, d, 0, 1);
  while (count--)
    tl_sc_close(w);
}

static void write_end(tl_sc_writer *w, const dispatcher *d) {
  if (tl_op_is(w->op, "cf.br")) {
    jump(w, d, 0, 0);
  } else if (tl_op_is(w->op, "cf.cond_br")) {
    tl_sc_open_if(w, tl_sc_get_at(w, tl_sc_operand(w, 0), 0));
    int taken = jump(w, d, 0, 1);
    tl_sc_open_else(w);
    jump(w, d, 1, 1 + taken);
    tl_sc_close(w);
  } else if (tl_op_is(w->op, "cf.switch")) {
    write_switch(w, d);
  } else if (mlirOperationGetNumSuccessors(w->op)) {
    tl_sc_refuse(w, "only the branches of cf are known");
  } else {
    tl_sc_assign(w, d->results, all_operands(w, 0));
    tl_sc_set_at(w, d->next, 0, tl_sc_zero(w, TL_I32));
  }
}

static void write_dispatched(tl_sc_writer *w, const dispatcher *d, const source_block *block) {
  write_until_end(w, block->block);
  tl_sc_values exported = {0};
  TL_EACH (variable, block->exports)
    TL_APPEND(w->arena, exported, tl_sc_binding_of(w, (*variable)->source)->value);
  tl_sc_assign(w, block->exports, exported);
  bind_exports(w, block);
  if (w->job->status == TL_OK)
    write_end(w, d);
}

tl_sc_values tl_sc_write_region(tl_sc_writer *w, MlirRegion region, tl_sc_values arguments) {
  MlirBlock entry = mlirRegionGetFirstBlock(region);
  bind_arguments(w, entry, 0, arguments);
  if (mlirBlockIsNull(mlirBlockGetNextInRegion(entry)))
    return write_block(w, entry);
  MlirOperation owner = w->op;
  dispatcher d = {.next = tl_sc_scratch_array(w, TL_I32, 1, "next_block")};
  declare_block(w, &d, entry);
  for (MlirBlock block = entry; !mlirBlockIsNull(block = mlirBlockGetNextInRegion(block));)
    declare_block(w, &d, block);
  write_dispatched(w, &d, d.blocks.items);
  tl_sc_open_while(w);
  tl_sc_continue_if(w, tl_sc_compare_with(w, TL_SC_NE, tl_sc_get_at(w, d.next, 0), 0));
  for (int i = 1; i < d.blocks.count; i++) {
    tl_sc_open_if(w, tl_sc_compare_with(w, TL_SC_EQ, tl_sc_get_at(w, d.next, 0), i));
    write_dispatched(w, &d, &d.blocks.items[i]);
    tl_sc_close(w);
  }
  tl_sc_close(w);
  move_to(w, owner);
  return d.results;
}

//===--- The rest ---===//

static void write_call(tl_sc_writer *w) {
  MlirOperation callee = tl_find_callee(w->op);
  if (mlirOperationIsNull(callee) || mlirBlockIsNull(tl_op_block(callee, 0)))
    tl_sc_refuse(w, "the function has no body in this file");
  else
    define_results(w, tl_sc_write_region(w, mlirOperationGetRegion(callee, 0), all_operands(w, 0)));
}

tl_sc_value *tl_sc_program_id(tl_sc_writer *w, int64_t axis) {
  int64_t faster = 1;
  for (int d = 0; d < axis; d++)
    faster *= tl_max(w->launch->grid[d], 1);
  MlirValue id = tl_sc_digit_of(w, w->program, faster, tl_max(w->launch->grid[axis], 1));
  return tl_sc_uniform(w, TL_I32, 1, id, TL_SC_FROM_GRID);
}

static void write_grid_query(tl_sc_writer *w) {
  int64_t axis = tl_get_integer(w->op, "axis", 0);
  tl_sc_define(
      w, 0,
      tl_op_is(w->op, "tt.get_program_id")
          ? tl_sc_program_id(w, axis)
          : tl_sc_uniform(w, TL_I32, 1, tl_sc_integer(w, TL_I32, w->launch->grid[axis]), 0));
}

static void write_assertion(tl_sc_writer *w) {
  const char *text =
      tl_get_string(w->arena, w->op, tl_op_is(w->op, "cf.assert") ? "msg" : "message");
  const tl_sc_value *condition = tl_sc_operand(w, 0);
  MlirValue index = tl_sc_open_loop(w, condition->count);
  tl_sc_require(w, tl_sc_get(w, condition, index),
                tl_format(w->arena, "an assertion fails: %s", text ? text : ""));
  tl_sc_close(w);
}

static void write_nothing(tl_sc_writer *w) {
  (void)w;
}

static void write_print(tl_sc_writer *w) {
  TL_REMARK(w->job, tl_op_location(w->arena, w->op), "this prints nothing on the device");
}

static const tl_sc_rule control_rules[] = {
    {"scf.for", write_for},
    {"scf.parallel", write_parallel},
    {"scf.if", write_if},
    {"scf.while", write_while},
    {"tt.call", write_call},
    {"func.call", write_call},
    {"tt.get_program_id", write_grid_query},
    {"tt.get_num_programs", write_grid_query},
    {"tt.assert", write_assertion},
    {"cf.assert", write_assertion},
    {"tt.print", write_print},
    {"gpu.barrier", write_nothing}, // a program is one thread
    {"llvm.intr.assume", write_nothing},
    {"memref.dealloc", write_nothing},
    {NULL},
};

static void write_operation(tl_sc_writer *w) {
  static const tl_sc_rule *const tables[] = {control_rules, tl_sc_tensor_rules, tl_sc_memory_rules,
                                             tl_sc_memref_rules};
  if (++w->operations > MAX_OPERATIONS)
    tl_sc_refuse(w, "the program is too long once its calls are written out; split it");
  for (int i = 0; i < TL_LENGTH(tables); i++)
    for (const tl_sc_rule *rule = tables[i]; rule->name; rule++)
      if (tl_op_is(w->op, rule->name)) {
        rule->write(w);
        return;
      }
  if (!tl_sc_write_elementwise(w))
    tl_sc_refuse(w, "docs/programs.md lists the operations that can");
}
