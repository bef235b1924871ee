// Blocks, calls and control flow. A tensor is freed after its last use.
#include "reference/hlo.h"

#include "support/number.h"

#include <stdlib.h>

enum { MAX_CALL_DEPTH = 200, MAX_TRIPS = 1 << 20 };

// Where a value of the source is kept while it lives.
typedef struct {
  tl_ref_tensor *tensor;
  MlirBlock block;
  int last_use; // the step of that block, or -1 for its end
} slot;

typedef struct {
  tl_hlo_op op;
  slot **operands, **results;
  tl_ref_tensor **tensors; // the operands', then the results'
} instruction;

typedef struct {
  TL_LIST(instruction) instructions; // the last returns
  TL_LIST(slot *) values;            // the arguments first
  int argument_count;
  bool is_running;
} routine;

static void release(tl_ref_tensor **tensor) {
  if (*tensor && !--(*tensor)->users)
    free(*tensor);
  *tensor = NULL;
}

static tl_ref_tensor *share(tl_ref_tensor *tensor) {
  tensor->users++;
  return tensor;
}

static bool allocate(tl_job *job, const tl_hlo_type *type, tl_ref_tensor **tensor) {
  *tensor = calloc(1, sizeof **tensor + tl_hlo_elements(&type->shape) * sizeof(tl_ref_element));
  if (!*tensor)
    return TL_FAIL_RUN(job, TL_NOWHERE, "there is no memory for the CPU reference; drop --check");
  **tensor = (tl_ref_tensor){*type, (tl_ref_element *)(*tensor + 1), 1};
  return true;
}

static slot *slot_of(tl_ref_interpreter *in, MlirValue value) {
  void **found = tl_table_slot(&in->blocks, &value, sizeof value);
  return *found = *found ? *found : TL_NEW(in->job->arena, slot);
}

static slot *define(tl_ref_interpreter *in, routine *made, MlirBlock block, MlirValue value) {
  slot *own = slot_of(in, value);
  own->block = block;
  return *TL_APPEND(in->job->arena, made->values, own);
}

// A value that a region may use lives to the end of its block.
static void note_uses(tl_ref_interpreter *in, MlirOperation op, MlirBlock block, int step) {
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++) {
    slot *used = slot_of(in, mlirOperationGetOperand(op, i));
    if (mlirBlockEqual(used->block, block) && used->last_use >= 0)
      used->last_use = step;
  }
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    TL_EACH_OP (inner, tl_op_block(op, region))
      note_uses(in, inner, block, -1);
}

static routine *decode_block(tl_ref_interpreter *in, MlirBlock block) {
  tl_arena *arena = in->job->arena;
  void **known = tl_table_slot(&in->blocks, &block, sizeof block);
  if (*known)
    return *known;
  routine *made = TL_NEW(arena, routine);
  for (; made->argument_count < mlirBlockGetNumArguments(block); made->argument_count++)
    define(in, made, block, mlirBlockGetArgument(block, made->argument_count));
  TL_EACH_OP (op, block) {
    note_uses(in, op, block, made->instructions.count);
    instruction *next = TL_APPEND(arena, made->instructions, (instruction){0});
    if (!tl_hlo_decode(in->job, op, &next->op))
      return NULL;
    int count = next->op.operand_count + next->op.result_count;
    next->operands = TL_NEW_ARRAY(arena, slot *, count);
    next->results = next->operands + next->op.operand_count;
    next->tensors = TL_NEW_ARRAY(arena, tl_ref_tensor *, count);
    for (int i = 0; i < next->op.operand_count; i++)
      next->operands[i] = slot_of(in, mlirOperationGetOperand(op, i));
    for (int i = 0; i < next->op.result_count; i++)
      next->results[i] = define(in, made, block, mlirOperationGetResult(op, i));
  }
  return *known = made;
}

static bool run_block(tl_ref_interpreter *in, MlirBlock block, tl_ref_tensor **arguments,
                      tl_ref_tensor **results);

static bool run_loop(const tl_ref_task *step) {
  tl_ref_interpreter *in = step->interpreter;
  MlirOperation loop = step->op->op;
  int count = step->op->result_count;
  tl_ref_tensor **next = TL_NEW_ARRAY(in->job->arena, tl_ref_tensor *, count), *goes_on = NULL;
  for (int i = 0; i < count; i++)
    step->results[i] = share(step->operands[i]);
  for (int trip = 0; trip < MAX_TRIPS; trip++) {
    if (!run_block(in, tl_op_block(loop, 0), step->results, &goes_on))
      return false;
    bool is_done = !goes_on || !goes_on->elements->integer;
    release(&goes_on);
    if (is_done || !run_block(in, tl_op_block(loop, 1), step->results, next))
      return is_done;
    for (int i = 0; i < count; i++) {
      release(&step->results[i]);
      step->results[i] = next[i];
    }
  }
  return TL_FAIL_RUN(in->job, tl_op_location(in->job->arena, loop),
                     "this loop has not ended after %d trips", MAX_TRIPS);
}

static bool run_step(const tl_ref_task *step) {
  const tl_hlo_op *op = step->op;
  tl_ref_interpreter *in = step->interpreter;
  if (op->kind == TL_HLO_WHILE)
    return run_loop(step);
  if (op->kind == TL_HLO_CALL)
    return run_block(in, tl_op_block(op->callee, 0), step->operands, step->results);
  if (op->kind == TL_HLO_CASE) {
    int64_t index = step->operands[0]->elements->integer;
    int64_t last = mlirOperationGetNumRegions(op->op) - 1;
    index = op->operands->type == TL_I1 ? !index : index < 0 || index > last ? last : index;
    return run_block(in, tl_op_block(op->op, (int)index), step->operands, step->results);
  }
  for (int i = 0; i < op->result_count; i++)
    if (op->kind == TL_HLO_IDENTITY)
      step->results[i] = share(step->operands[i]);
    else if (!allocate(in->job, &op->results[i], &step->results[i]))
      return false;
  if (op->kind <= TL_HLO_CONVERT)
    tl_ref_map_elements(step);
  return op->kind <= TL_HLO_CONVERT || op->kind == TL_HLO_IDENTITY || tl_ref_make_tensors(step);
}

static bool run_instructions(tl_ref_interpreter *in, const routine *code, MlirBlock block,
                             tl_ref_tensor **results) {
  TL_EACH (next, code->instructions) {
    const tl_hlo_op *op = &next->op;
    tl_ref_task step = {in, op, next->tensors, next->tensors + op->operand_count};
    for (int i = 0; i < op->operand_count; i++) {
      step.operands[i] = next->operands[i]->tensor;
      if (!step.operands[i])
        return TL_FAIL(in->job, tl_op_location(in->job->arena, op->op),
                       "a value must be defined before it is used");
    }
    if (op->kind == TL_HLO_RETURN) {
      for (int i = 0; i < op->operand_count; i++)
        results[i] = share(step.operands[i]);
      return true;
    }
    bool ok = run_step(&step);
    for (int i = 0; i < op->result_count; i++) {
      next->results[i]->tensor = step.results[i];
      step.results[i] = NULL;
    }
    for (int i = 0; i < op->operand_count; i++)
      if (mlirBlockEqual(next->operands[i]->block, block) &&
          next->operands[i]->last_use == next - code->instructions.items)
        release(&next->operands[i]->tensor);
    if (!ok)
      return false;
  }
  return TL_FAIL(in->job, tl_op_location(in->job->arena, mlirBlockGetParentOperation(block)),
                 "this must end in a return");
}

static bool run_block(tl_ref_interpreter *in, MlirBlock block, tl_ref_tensor **arguments,
                      tl_ref_tensor **results) {
  routine *code = decode_block(in, block);
  if (!code)
    return false;
  if (code->is_running || in->depth == MAX_CALL_DEPTH)
    return TL_FAIL(in->job, tl_op_location(in->job->arena, mlirBlockGetParentOperation(block)),
                   "calls may not be recursive, or nest more than %d deep", MAX_CALL_DEPTH);
  for (int i = 0; i < code->argument_count; i++)
    code->values.items[i]->tensor = share(arguments[i]);
  code->is_running = true;
  in->depth++;
  bool ok = run_instructions(in, code, block, results);
  in->depth--;
  code->is_running = false;
  TL_EACH (value, code->values)
    release(&(*value)->tensor);
  return ok;
}

bool tl_ref_apply_region(const tl_ref_task *step, const tl_ref_element *arguments,
                         tl_ref_element *results) {
  enum { MOST_ARGUMENTS = 32 };
  const tl_hlo_op *op = step->op;
  bool sorts = op->kind == TL_HLO_SORT;
  int count = 2 * op->result_count;
  if (count > MOST_ARGUMENTS)
    return TL_FAIL(step->interpreter->job, tl_op_location(step->interpreter->job->arena, op->op),
                   "the CPU reference combines at most %d values at once", MOST_ARGUMENTS / 2);
  tl_ref_element copies[MOST_ARGUMENTS];
  tl_ref_tensor scalars[MOST_ARGUMENTS], *given[MOST_ARGUMENTS], *returned[MOST_ARGUMENTS];
  for (int i = 0; i < count; i++) {
    const tl_hlo_type *type = &op->results[sorts ? i / 2 : i % op->result_count];
    copies[i] = arguments[i];
    scalars[i].type.type = type->type;
    scalars[i].type.is_unsigned = type->is_unsigned;
    scalars[i].type.shape.count = 0;
    scalars[i].elements = &copies[i];
    scalars[i].users = 1;
    given[i] = &scalars[i];
    returned[i] = NULL;
  }
  if (!run_block(step->interpreter, tl_op_block(op->op, 0), given, returned))
    return false;
  for (int i = 0; i < count && returned[i]; i++) {
    results[i] = *returned[i]->elements;
    release(&returned[i]);
  }
  return true;
}

static bool load_argument(tl_job *job, const tl_argument *argument, const tl_contents *contents,
                          tl_ref_tensor **tensor) {
  tl_hlo_type type = {argument->type, argument->is_unsigned, {argument->rank}};
  memcpy(type.shape.at, argument->shape, sizeof argument->shape);
  if (argument->kind != TL_ARGUMENT_TENSOR)
    return TL_FAIL(job, argument->location, "'%s' must be a tensor", argument->name);
  if (!allocate(job, &type, tensor))
    return false;
  for (int64_t i = 0, count = tl_argument_elements(argument); i < count; i++)
    (*tensor)->elements[i] = tl_ref_read_element(&type, contents->data[argument->storage],
                                                 tl_argument_position(argument, i));
  return true;
}

static void store_result(const tl_argument *result, const tl_ref_tensor *tensor,
                         tl_contents *contents) {
  void *data = contents->data[result->storage];
  for (int64_t i = 0, count = tl_argument_elements(result); i < count; i++)
    if (tl_dtype_is_float(result->type))
      tl_element_set_real(result->type, data, tl_argument_position(result, i),
                          tensor->elements[i].real);
    else
      tl_element_set_integer(result->type, data, tl_argument_position(result, i),
                             tensor->elements[i].integer);
}

bool tl_ref_interpret_hlo(tl_job *job, MlirOperation entry, const tl_launch *launch,
                          tl_contents *contents) {
  tl_ref_interpreter in = {job, {job->arena}};
  MlirBlock body = tl_op_block(entry, 0);
  int count = (int)mlirBlockGetNumArguments(body);
  tl_ref_tensor **tensors = TL_NEW_ARRAY(job->arena, tl_ref_tensor *, launch->arguments.count);
  bool ok = true;
  for (int i = 0; ok && i < count; i++)
    ok = load_argument(job, &launch->arguments.items[i], contents, &tensors[i]);
  ok = ok && run_block(&in, body, tensors, tensors + count);
  for (int i = 0; i < launch->arguments.count; i++) {
    if (ok && i >= count)
      store_result(&launch->arguments.items[i], tensors[i], contents);
    release(&tensors[i]);
  }
  return ok;
}
