// Walks the source: its entry, regions, branches and calls. Calls are written out in place.
#include "reference/translate.h"

#include "frontend/signature.h"
#include "support/number.h"

enum { MAX_DEPTH = 64, MAX_OPERATIONS = 50000 };

typedef const tl_ref_slot *const *slots;

static slots arguments_of(tl_ref_writer *w, MlirBlock block) {
  const tl_ref_slot **found =
      TL_NEW_ARRAY(w->arena, const tl_ref_slot *, mlirBlockGetNumArguments(block));
  for (int i = 0; i < mlirBlockGetNumArguments(block); i++)
    found[i] = tl_ref_slot_of(w, mlirBlockGetArgument(block, i));
  return found;
}

// Copies operands all at once: one that is also a target is set aside first.
static void pass_operands(tl_ref_writer *w, int first, int count, slots targets) {
  const tl_ref_slot **sources = TL_NEW_ARRAY(w->arena, const tl_ref_slot *, count);
  for (int i = 0; i < count; i++) {
    sources[i] = tl_ref_operand(w, first + i);
    for (int earlier = 0; earlier < i; earlier++)
      if (sources[i] == targets[earlier]) {
        sources[i] = tl_ref_temporary(w, sources[i]);
        tl_ref_copy(w, sources[i], targets[earlier]);
      }
  }
  for (int i = 0; i < count; i++)
    tl_ref_copy(w, targets[i], sources[i]);
}

// Returns the position of the operand after those that the successor takes.
static int write_jump(tl_ref_writer *w, int successor, int first_operand) {
  MlirBlock block = mlirOperationGetSuccessor(w->op, successor);
  int count = (int)mlirBlockGetNumArguments(block);
  pass_operands(w, first_operand, count, arguments_of(w, block));
  tl_ref_line(w, "cf.br ^b%p", block.ptr);
  return first_operand + count;
}

static void write_branch(tl_ref_writer *w) {
  write_jump(w, 0, 0);
}

static void write_conditional_branch(tl_ref_writer *w) {
  int label = w->names++;
  tl_ref_line(w, "cf.cond_br %s, ^then%d, ^else%d\n^then%d:",
              tl_ref_get(w, tl_ref_operand(w, 0), NULL), label, label, label);
  int next = write_jump(w, 0, 1);
  tl_ref_line(w, "^else%d:", label);
  write_jump(w, 1, next);
}

// Successor 0 is the default.
static void write_switch(tl_ref_writer *w) {
  const tl_ref_slot *flag = tl_ref_operand(w, 0);
  int cases = (int)mlirOperationGetNumSuccessors(w->op) - 1;
  int next = 1 + (int)mlirBlockGetNumArguments(mlirOperationGetSuccessor(w->op, 0));
  int64_t *values = TL_NEW_ARRAY(w->arena, int64_t, cases);
  if (cases)
    tl_ref_read_constant(w, tl_attribute(w->op, "case_values"), flag->type, cases, values);
  for (int i = 0; i < cases; i++) {
    int label = w->names++;
    tl_name value = tl_ref_i64(w, tl_element_integer(flag->type, values, i));
    tl_ref_line(w, "cf.cond_br %s, ^then%d, ^else%d\n^then%d:",
                tl_ref_compare(w, "eq", tl_ref_get_index(w, flag, NULL), value), label, label,
                label);
    next = write_jump(w, i + 1, next);
    tl_ref_line(w, "^else%d:", label);
  }
  write_jump(w, 0, 1);
}

static void write_call(tl_ref_writer *w) {
  MlirOperation callee = tl_find_callee(w->op);
  if (mlirBlockIsNull(tl_op_block(callee, 0))) {
    tl_ref_refuse(w, "the function has no body in this file");
    return;
  }
  int count = (int)mlirOperationGetNumResults(w->op);
  const tl_ref_slot **results = TL_NEW_ARRAY(w->arena, const tl_ref_slot *, count);
  for (int i = 0; i < count; i++)
    results[i] = tl_ref_result(w, i);
  pass_operands(w, 0, tl_ref_operand_count(w), arguments_of(w, tl_op_block(callee, 0)));
  tl_ref_write_region(w, mlirOperationGetRegion(callee, 0), results);
}

static void write_assertion(tl_ref_writer *w) {
  const tl_ref_slot *condition = tl_ref_operand(w, 0);
  const char *text =
      tl_get_string(w->arena, w->op, tl_op_is(w->op, "cf.assert") ? "msg" : "message");
  char *message = tl_format(w->arena, "an assertion fails: %s", text ? text : "");
  for (char *mark; (mark = strchr(message, '#'));)
    *mark = ' ';
  tl_name index = tl_ref_loop(w, condition->count);
  tl_ref_require(w, tl_ref_get(w, condition, index), message, NULL, NULL);
  tl_ref_end(w);
}

static void write_step_check(tl_ref_writer *w) {
  tl_name step = tl_ref_get_index(w, tl_ref_operand(w, 0), NULL);
  tl_ref_require(w, tl_ref_compare(w, "sgt", step, tl_ref_i64(w, 0)),
                 "this loop's step is #; it must be positive", step, NULL);
}

static void write_turn_count(tl_ref_writer *w) {
  tl_ref_call(w, tl_ref_step, tl_ref_host(w, tl_ref_site_here(w, "")), "(i64) -> ()");
}

static void write_grid_query(tl_ref_writer *w) {
  int64_t axis = tl_get_integer(w->op, "axis", 0);
  const int64_t *values =
      tl_op_is(w->op, "tt.get_program_id") ? w->runtime->program : w->runtime->launch->grid;
  tl_name address =
      tl_ref_value(w, "llvm.inttoptr %s : i64 to !llvm.ptr", tl_ref_host(w, values + axis));
  tl_ref_set(w, tl_ref_result(w, 0), NULL, tl_ref_load(w, TL_I32, address));
}

void tl_ref_read_constant(tl_ref_writer *w, MlirAttribute value, tl_dtype type, int64_t count,
                          void *data) {
  if (mlirAttributeIsNull(value) || !mlirAttributeIsADenseElements(value)) {
    tl_ref_refuse(w, "its elements must be written as dense<...>");
    return;
  }
  int64_t size = tl_dtype_bytes(type, 1), stride = mlirDenseElementsAttrIsSplat(value) ? 0 : size;
  const char *raw = mlirDenseElementsAttrGetRawData(value);
  for (int64_t i = 0; i < count && data; i++)
    if (type == TL_I1) // these are packed in bits
      tl_element_set_integer(type, data, i, mlirDenseElementsAttrGetBoolValue(value, i));
    else
      memcpy((char *)data + i * size, raw + i * stride, size);
}

static void write_constant(tl_ref_writer *w) {
  const tl_ref_slot *result = tl_ref_result(w, 0);
  MlirAttribute value = tl_attribute(w->op, "value");
  uint64_t bits = 0;
  if (w->job->status != TL_OK)
    return;
  if (mlirAttributeIsAFloat(value))
    bits = tl_real_to_bits(result->type, mlirFloatAttrGetValueDouble(value));
  else if (mlirAttributeIsAInteger(value))
    bits = tl_integer_to_bits(result->type, tl_get_integer(w->op, "value", 0));
  else
    tl_ref_read_constant(w, value, result->type, result->count,
                         result->rank ? result->data : &bits);
  if (!result->rank)
    tl_ref_set(w, result, NULL, tl_ref_constant(w, result->type, bits));
}

// A tensor's memory starts as zeros.
static void write_poison(tl_ref_writer *w) {
  const tl_ref_slot *result = tl_ref_result(w, 0);
  for (int field = 0; result->is_view && field < TL_VIEW_FIELDS; field++)
    tl_ref_set_field(w, result, field, tl_ref_i64(w, 0));
  if (!result->is_view && !result->rank)
    tl_ref_set(w, result, NULL, tl_ref_constant(w, result->type, 0));
}

static const tl_ref_rule control_rules[] = {{"cf.br", write_branch},
                                            {"cf.cond_br", write_conditional_branch},
                                            {"cf.switch", write_switch},
                                            {"cf.assert", write_assertion},
                                            {"tt.assert", write_assertion},
                                            {"func.call", write_call},
                                            {"tt.call", write_call},
                                            {TL_REF_CHECK_STEP, write_step_check},
                                            {TL_REF_COUNT_TURN, write_turn_count},
                                            {"tt.get_program_id", write_grid_query},
                                            {"tt.get_num_programs", write_grid_query},
                                            {"arith.constant", write_constant},
                                            {"ub.poison", write_poison},
                                            {NULL}};

static void write_operation(tl_ref_writer *w, slots results) {
  static const char *const returns[] = {"tt.return", "func.return", "tt.reduce.return",
                                        "tt.scan.return", "tt.map_elementwise.return"};
  static const char *const without_effect[] = {"gpu.barrier", "llvm.intr.assume", "tt.print",
                                               "memref.dealloc", "memref.prefetch"};
  static const tl_ref_rule *const tables[] = {control_rules, tl_ref_tensor_rules,
                                              tl_ref_pointer_rules, tl_ref_memref_rules};
  const char *name = tl_op_name(w->arena, w->op);
  if (tl_find_name(returns, TL_LENGTH(returns), name) >= 0) {
    pass_operands(w, 0, tl_ref_operand_count(w), results);
    tl_ref_line(w, "scf.yield");
    return;
  }
  for (int i = 0; i < TL_LENGTH(tables); i++)
    for (const tl_ref_rule *rule = tables[i]; rule->name; rule++)
      if (!strcmp(rule->name, name)) {
        rule->write(w);
        return;
      }
  if (tl_find_name(without_effect, TL_LENGTH(without_effect), name) < 0 &&
      !tl_ref_write_elementwise(w))
    tl_ref_refuse(w, "it does not know the operation");
}

void tl_ref_write_region(tl_ref_writer *w, MlirRegion region, slots results) {
  MlirOperation owner = w->op;
  if (++w->depth > MAX_DEPTH)
    tl_ref_refuse(w, "calls are recursive, or nest too deep");
  MlirBlock block = mlirRegionGetFirstBlock(region);
  tl_ref_line(w, "scf.execute_region {\ncf.br ^b%p", block.ptr);
  for (; !mlirBlockIsNull(block); block = mlirBlockGetNextInRegion(block)) {
    tl_ref_line(w, "^b%p:", block.ptr);
    TL_EACH_OP (op, block) {
      w->op = op;
      if (++w->operations > MAX_OPERATIONS)
        tl_ref_refuse(w, "the program has too many operations once its calls are written out");
      if (w->job->status == TL_OK)
        write_operation(w, results);
    }
  }
  tl_ref_end(w);
  w->depth--;
  w->op = owner;
}

static void set_triton_tensor(tl_ref_writer *w, const tl_ref_slot *slot,
                              const tl_argument *tensor) {
  int storage = tensor->kind == TL_ARGUMENT_NULL ? -1 : tensor->storage;
  tl_name pointer =
      tl_ref_i64(w, tl_ref_pointer(storage, tl_dtype_bytes(tensor->type, tensor->offset)));
  if (!slot->is_view) {
    tl_ref_set(w, slot, NULL, pointer);
    return;
  }
  tl_ref_set_field(w, slot, TL_VIEW_BASE, pointer);
  tl_ref_set_field(w, slot, TL_VIEW_PADS_NAN, tl_ref_i64(w, 0));
  for (int d = 0; d < tensor->rank; d++) {
    tl_ref_set_field(w, slot, TL_VIEW_SIZES + d, tl_ref_i64(w, tensor->shape[d]));
    tl_ref_set_field(w, slot, TL_VIEW_STRIDES + d, tl_ref_i64(w, tensor->strides[d]));
  }
}

static void set_argument(tl_ref_writer *w, const tl_ref_slot *slot, MlirType source_type,
                         const tl_argument *argument) {
  if (argument->kind == TL_ARGUMENT_PROGRAM_ID) {
    tl_name address = tl_ref_value(w, "llvm.inttoptr %s : i64 to !llvm.ptr",
                                   tl_ref_host(w, w->runtime->program + argument->integer));
    tl_ref_set(w, slot, NULL, tl_ref_load(w, TL_I32, address));
  } else if (argument->kind == TL_ARGUMENT_SCALAR) {
    uint64_t bits = tl_dtype_is_float(slot->type)
                        ? tl_real_to_bits(slot->type, argument->real)
                        : tl_integer_to_bits(slot->type, argument->integer);
    tl_ref_set(w, slot, NULL, tl_ref_constant(w, slot->type, bits));
  } else if (mlirTypeIsAOpaque(source_type)) {
    set_triton_tensor(w, slot, argument);
  } else {
    tl_ref_view_tensor(w, slot, argument,
                       mlirTypeIsAMemRef(source_type) &&
                           mlirAttributeIsAStridedLayout(mlirMemRefTypeGetLayout(source_type)));
    // A tensor is a value, though bufferization may update it in place.
    if (mlirTypeIsARankedTensor(source_type))
      tl_ref_make_private(w, slot);
  }
}

static const tl_ref_slot *result_slot(tl_ref_writer *w, MlirType type, const tl_argument *tensor) {
  return tl_ref_temporary(w, &(tl_ref_slot){.type = tensor->type,
                                            .is_view = mlirTypeIsAShaped(type),
                                            .rank = tensor->rank,
                                            .count = 1});
}

static void deliver_result(tl_ref_writer *w, const tl_ref_slot *result, const tl_argument *tensor) {
  tl_ref_slot like = *result;
  like.is_view = true;
  const tl_ref_slot *home = tl_ref_temporary(w, &like);
  tl_ref_view_tensor(w, home, tensor, false);
  if (result->is_view)
    tl_ref_copy_elements(w, home, result);
  else
    tl_ref_store(
        w, tensor->type,
        tl_ref_value(w, "llvm.inttoptr %s : i64 to !llvm.ptr", tl_ref_field(w, home, TL_VIEW_BASE)),
        tl_ref_get(w, result, NULL));
}

bool tl_ref_translate(tl_ref_runtime *runtime, MlirOperation entry, MlirOperation source_entry,
                      const char **text) {
  tl_arena *arena = runtime->arena;
  tl_ref_writer w = {runtime->job, arena, runtime, {arena}, {arena}, .op = entry};
  const tl_argument *arguments = runtime->launch->arguments.items;
  MlirBlock source_body = tl_op_block(source_entry, 0);
  MlirType type = mlirTypeAttrGetValue(tl_attribute(entry, "function_type"));
  int count = (int)mlirBlockGetNumArguments(source_body);
  int result_count = runtime->launch->arguments.count - count;
  slots parameters = arguments_of(&w, tl_op_block(entry, 0));
  for (int i = 0; i < count; i++)
    set_argument(&w, parameters[i], mlirValueGetType(mlirBlockGetArgument(source_body, i)),
                 &arguments[i]);
  const tl_ref_slot **results = TL_NEW_ARRAY(arena, const tl_ref_slot *, result_count);
  for (int i = 0; i < result_count; i++)
    results[i] = result_slot(&w, mlirFunctionTypeGetResult(type, i), &arguments[count + i]);
  tl_ref_write_region(&w, mlirOperationGetRegion(entry, 0), results);
  for (int i = 0; i < result_count; i++)
    deliver_result(&w, results[i], &arguments[count + i]);
  *text = tl_ref_finish(&w);
  return runtime->job->status == TL_OK;
}
