// Walks the function in order. Each operation is evaluated alone, with its operands as unknowns, or
// as constants where they are: that is how a loop's trips are counted.
#include "frontend/graph/forms.h"
#include "frontend/signature.h"
#include "frontend/stablehlo/operation.h"
#include "support/integer.h"

#include <string.h>

enum { MAX_OPERATIONS = 200000, MAX_CALL_DEPTH = 200, MAX_TRIPS = 4096, FIRST_OTHER_KEY = 1 << 24 };

typedef struct {
  tl_job *job;
  const tl_launch *launch;
  tl_graph *graph;
  tl_arena *scratch;
  tl_table forms, equals;
  tl_table *values; // the tensors of the function being walked
  int operations, depth;
} reader;

typedef struct {
  const reader *in;
  tl_program *program;
  tl_arena *arena;
  MlirOperation op;
  tl_graph_tensors operands;
} cutter;

static const tl_graph_tensor **tensor_of(const reader *in, MlirValue value) {
  return (const tl_graph_tensor **)tl_table_slot(in->values, &value, sizeof value);
}

static const tl_node *constant_of(const tl_graph_tensor *tensor) {
  return tensor->form && tl_node_is_constant(tensor->form->value) ? tensor->form->value : NULL;
}

static const tl_node *element_of(cutter *cut, const tl_graph_tensor *tensor,
                                 const tl_index *index) {
  if (constant_of(tensor))
    return tl_node_remake(cut->program, constant_of(tensor), NULL, 0);
  int key = 0;
  while (key < cut->operands.count && cut->operands.items[key] != tensor)
    key++;
  if (key == cut->operands.count)
    TL_APPEND(cut->arena, cut->operands, tensor);
  if (!tensor->form)
    return tl_placeholder(cut->program, key, tensor->type, index);
  const tl_node *value = tensor->form->value;
  return tl_node_unknown(cut->program, key, value->type, value->low, value->high, index->at,
                         index->rank);
}

// An earlier trip of a loop may have left the operation's own results behind.
static const tl_node *cut_at_operand(void *context, MlirValue value, const tl_index *index) {
  cutter *cut = context;
  const tl_graph_tensor *tensor = *tensor_of(cut->in, value);
  bool is_own = mlirValueIsAOpResult(value) && mlirOperationEqual(tl_defining_op(value), cut->op);
  return tensor && !is_own && tensor->rank == index->rank ? element_of(cut, tensor, index) : NULL;
}

// Of `value`, or if that is null, of a copy of `original`. Its nodes are kept in `arena`.
static bool draft_form(reader *in, tl_arena *arena, MlirValue value,
                       const tl_graph_tensor *original, tl_graph_tensor *tensor, tl_form *form) {
  tl_program *program = tl_program_create(arena, tensor->operation, tensor->location);
  cutter cut = {in, program, in->scratch};
  *form = (tl_form){.program = program, .index = {tensor->rank}};
  tl_frame frame = {.guard = tl_node_truth(program, true)};
  tl_axes taken = 0;
  for (int d = 0; d < tensor->rank; d++)
    form->index.at[d] = tl_new_lane(program, tensor->shape[d], &taken);
  tl_evaluator evaluator = {in->job,
                            in->scratch,
                            program,
                            in->launch,
                            .last_key = FIRST_OTHER_KEY,
                            .cut = cut_at_operand,
                            .cut_context = &cut};
  if (original) {
    form->value = element_of(&cut, original, &form->index);
  } else {
    cut.op = tl_defining_op(value);
    frame.block = mlirOperationIsNull(cut.op) ? mlirBlockArgumentGetOwner(value)
                                              : mlirOperationGetBlock(cut.op);
    form->value = tl_evaluate(&evaluator, &frame, value, &form->index);
  }
  tensor->operands = cut.operands;
  const tl_refusal *refusal = tl_refusal_in(&evaluator, form->value);
  if (refusal) {
    tl_location at = refusal->location;
    at.file = at.file ? tl_format(in->job->arena, "%s", at.file) : NULL;
    return TL_FAIL(in->job, at, "%s", refusal->message);
  }
  return !program->is_too_large ||
         TL_FAIL(in->job, tensor->location, "this operation is too large to analyse; split it up");
}

// Keeps only the operands that the form has come to need; the others become NULL.
static void keep_operands(reader *in, tl_graph_tensor *tensor) {
  tl_graph_tensors all = tensor->operands;
  tensor->operands.items = TL_NEW_ARRAY(in->job->arena, const tl_graph_tensor *, all.count);
  tensor->operands.capacity = all.count;
  tl_nodes nodes = tl_nodes_below(in->scratch, &tensor->form->value, 1);
  TL_EACH (node, nodes)
    if (tl_node_is_unknown(*node))
      tensor->operands.items[(*node)->integer] = all.items[(*node)->integer];
}

static bool give_form(reader *in, MlirValue value, const tl_graph_tensor *original,
                      tl_graph_tensor *tensor) {
  tl_form draft;
  tl_arena_reset(in->scratch);
  if (!draft_form(in, in->scratch, value, original, tensor, &draft))
    return false;
  const tl_form **known = tl_form_slot(&in->forms, &draft);
  if (!*known) {
    tl_form *form = TL_NEW(in->job->arena, tl_form);
    draft_form(in, in->job->arena, value, original, tensor, form);
    tl_classify_form(form);
    form->id = (int)in->forms.count;
    *known = form;
  }
  tensor->form = *known;
  keep_operands(in, tensor);
  return true;
}

static tl_graph_tensor *add_tensor(reader *in, tl_graph_tensor tensor) {
  tl_graph_tensor *added = TL_NEW(in->job->arena, tl_graph_tensor);
  *added = tensor;
  added->id = in->graph->tensors.count;
  TL_APPEND(in->job->arena, in->graph->tensors, added);
  return added;
}

// The operand that the tensor is just a copy of, or NULL.
static const tl_graph_tensor *copied_operand(const tl_graph_tensor *tensor) {
  const tl_form *form = tensor->form;
  if (!form || !tl_node_is_unknown(form->value) || form->value->input_count != tensor->rank)
    return NULL;
  const tl_graph_tensor *operand = tensor->operands.items[form->value->integer];
  for (int d = 0; d < tensor->rank; d++)
    if (form->value->inputs[d] != form->index.at[d] || operand->shape[d] != tensor->shape[d])
      return NULL;
  return operand->type == tensor->type ? operand : NULL;
}

// Equal operations on equal operands are one tensor.
static const tl_graph_tensor *add_once(reader *in, tl_graph_tensor tensor) {
  if (copied_operand(&tensor))
    return copied_operand(&tensor);
  TL_LIST(uintptr_t) key = {0};
  TL_APPEND(in->scratch, key,
            tensor.form ? (uintptr_t)tensor.form : (uintptr_t)tensor.constant.ptr);
  TL_APPEND(in->scratch, key, 2 * tensor.type + !tensor.elements);
  TL_EACH (operand, tensor.operands)
    TL_APPEND(in->scratch, key, (uintptr_t)*operand);
  void **known = tl_table_slot(&in->equals, key.items, key.count * sizeof *key.items);
  return *known = *known ? *known : add_tensor(in, tensor);
}

static bool describe(reader *in, MlirValue value, MlirOperation op, tl_graph_tensor *tensor) {
  tl_arena *arena = in->job->arena;
  MlirType type = mlirValueGetType(value);
  const char *name = tl_op_name(arena, op);
  *tensor = (tl_graph_tensor){.rank = tl_rank_of(type),
                              .elements = 1,
                              .location = tl_op_location(arena, op),
                              .operation = strchr(name, '.') ? strrchr(name, '.') + 1 : name};
  for (int d = 0; d < tensor->rank && tensor->rank <= TL_MAX_RANK; d++) {
    tensor->shape[d] = mlirShapedTypeGetDimSize(type, d);
    tensor->elements = tl_multiply(tensor->elements, tensor->shape[d]);
  }
  return (tl_element_type(type, &tensor->type) && tensor->rank <= TL_MAX_RANK &&
          tensor->elements >= 0 && tensor->elements <= TL_MAX_ELEMENTS) ||
         TL_FAIL(in->job, tensor->location, "values of type %s are not supported",
                 tl_type_text(arena, type));
}

// A few integers are better worked out than loaded.
static MlirAttribute stored_constant(MlirOperation op, const tl_graph_tensor *tensor) {
  enum { FEW = 8 };
  MlirAttribute value = tl_attribute(op, "value");
  if (strcmp(tensor->operation, "constant") != 0 || mlirAttributeIsNull(value) ||
      !mlirAttributeIsADenseElements(value) || mlirDenseElementsAttrIsSplat(value) ||
      !tensor->elements)
    return mlirAttributeGetNull();
  MlirType element = mlirShapedTypeGetElementType(mlirAttributeGetType(value));
  bool is_few =
      mlirTypeIsAInteger(element) && mlirIntegerTypeIsSignless(element) && tensor->elements <= FEW;
  return is_few ? mlirAttributeGetNull() : value;
}

static const tl_patch *patch_of(const reader *in, MlirOperation op) {
  if (!tl_op_is(op, "stablehlo.dynamic_update_slice"))
    return NULL;
  tl_patch *patch = TL_NEW(in->job->arena, tl_patch);
  patch->base = *tensor_of(in, mlirOperationGetOperand(op, 0));
  patch->update = *tensor_of(in, mlirOperationGetOperand(op, 1));
  for (int d = 0; d < patch->base->rank; d++) {
    MlirValue start = mlirOperationGetOperand(op, 2 + d);
    patch->starts[d] = *tensor_of(in, start);
    if (mlirIntegerTypeIsUnsigned(mlirShapedTypeGetElementType(mlirValueGetType(start))))
      return NULL;
  }
  return patch->update->elements ? patch : NULL;
}

static bool define_results(reader *in, MlirOperation op) {
  for (int i = 0; i < mlirOperationGetNumResults(op); i++) {
    MlirValue value = mlirOperationGetResult(op, i);
    tl_graph_tensor tensor;
    if (mlirOpOperandIsNull(mlirValueGetFirstUse(value)))
      continue;
    if (!describe(in, value, op, &tensor))
      return false;
    tensor.constant = stored_constant(op, &tensor);
    tensor.patch = patch_of(in, op);
    if (mlirAttributeIsNull(tensor.constant) && !give_form(in, value, NULL, &tensor))
      return false;
    *tensor_of(in, value) = add_once(in, tensor);
  }
  return true;
}

static bool operands_of(const reader *in, MlirOperation op, tl_graph_tensors *operands) {
  *operands = (tl_graph_tensors){0};
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++) {
    const tl_graph_tensor *operand = *tensor_of(in, mlirOperationGetOperand(op, i));
    if (!operand)
      return TL_FAIL(in->job, tl_op_location(in->job->arena, op),
                     "a value must be defined before it is used");
    TL_APPEND(in->job->arena, *operands, operand);
  }
  return true;
}

static bool walk_block(reader *in, MlirBlock block, tl_graph_tensors arguments,
                       tl_graph_tensors *results);

static bool walk_call(reader *in, MlirOperation op, tl_graph_tensors *values) {
  if (in->depth == MAX_CALL_DEPTH)
    return TL_FAIL(in->job, tl_op_location(in->job->arena, op),
                   "calls may not be recursive, or nest more than %d deep", MAX_CALL_DEPTH);
  tl_table *outer = in->values, own = {in->job->arena};
  in->values = &own;
  in->depth++;
  bool ok = walk_block(in, tl_op_block(tl_find_callee(op), 0), *values, values);
  in->depth--;
  in->values = outer;
  return ok;
}

static bool walk_loop(reader *in, MlirOperation op, tl_graph_tensors *values) {
  tl_location location = tl_op_location(in->job->arena, op);
  for (int trip = 0; trip <= MAX_TRIPS; trip++) {
    tl_graph_tensors condition;
    if (!walk_block(in, tl_op_block(op, 0), *values, &condition))
      return false;
    const tl_node *goes_on = condition.count ? constant_of(condition.items[0]) : NULL;
    if (!goes_on)
      return TL_FAIL(in->job, location,
                     "a loop whose trip count depends on data is not supported; use lax.scan, or "
                     "lax.fori_loop with constant bounds");
    if (!goes_on->integer)
      return true;
    if (!walk_block(in, tl_op_block(op, 1), *values, values))
      return false;
  }
  return TL_FAIL(in->job, location, "loops are unrolled, and may have at most %d trips", MAX_TRIPS);
}

// The branches' values are tensors of the graph, among which the operation then chooses.
static bool walk_branches(reader *in, MlirOperation op) {
  tl_graph_tensors unused;
  for (int i = 0; i < mlirOperationGetNumRegions(op); i++)
    if (!walk_block(in, tl_op_block(op, i), (tl_graph_tensors){0}, &unused))
      return false;
  return define_results(in, op);
}

static bool walk_op(reader *in, MlirOperation op, tl_graph_tensors operands) {
  tl_hlo_op decoded = {.kind = tl_op_is(op, "func.call") ? TL_HLO_CALL : TL_HLO_ELEMENTWISE};
  if (++in->operations > MAX_OPERATIONS)
    return TL_FAIL(in->job, tl_op_location(in->job->arena, op),
                   "with its calls and loops written out, the function has more than %d operations",
                   MAX_OPERATIONS);
  if (tl_is_hlo(op) && !tl_hlo_decode(in->job, op, &decoded))
    return false;
  if (decoded.kind == TL_HLO_CASE)
    return walk_branches(in, op);
  if (decoded.kind != TL_HLO_CALL && decoded.kind != TL_HLO_WHILE)
    return define_results(in, op);
  if (!(decoded.kind == TL_HLO_CALL ? walk_call(in, op, &operands) : walk_loop(in, op, &operands)))
    return false;
  for (int i = 0; i < operands.count; i++)
    *tensor_of(in, mlirOperationGetResult(op, i)) = operands.items[i];
  return true;
}

static bool walk_block(reader *in, MlirBlock block, tl_graph_tensors arguments,
                       tl_graph_tensors *results) {
  if (mlirBlockIsNull(block))
    return TL_FAIL(in->job, in->graph->location, "a function that is called has no body");
  for (int i = 0; i < arguments.count; i++)
    *tensor_of(in, mlirBlockGetArgument(block, i)) = arguments.items[i];
  TL_EACH_OP (op, block) {
    if (!operands_of(in, op, results))
      return false;
    if (mlirOperationIsNull(mlirOperationGetNextInBlock(op)) &&
        (tl_op_is(op, "func.return") ||
         (tl_op_is(op, "stablehlo.return") &&
          !tl_op_is(mlirBlockGetParentOperation(block), "func.func"))))
      return true;
    if (!walk_op(in, op, *results))
      return false;
  }
  return TL_FAIL(in->job, tl_op_location(in->job->arena, mlirBlockGetParentOperation(block)),
                 "a function must be one block that ends in func.return");
}

static bool add_arguments(reader *in, MlirOperation entry, tl_graph_tensors *arguments) {
  MlirBlock body = tl_op_block(entry, 0);
  for (int i = 0; i < mlirBlockGetNumArguments(body); i++) {
    const tl_argument *argument = &in->launch->arguments.items[i];
    MlirValue value = mlirBlockGetArgument(body, i);
    tl_graph_tensor tensor;
    if (!describe(in, value, entry, &tensor))
      return false;
    if (argument->kind == TL_ARGUMENT_TENSOR)
      tensor.argument = argument;
    else if (!give_form(in, value, NULL, &tensor))
      return false;
    TL_APPEND(in->job->arena, *arguments, add_tensor(in, tensor));
  }
  return true;
}

// A result needs a tensor of its own, which some kernel writes.
static bool add_result(reader *in, const tl_argument *result, const tl_graph_tensor **returned) {
  tl_graph_tensor *tensor = (tl_graph_tensor *)*returned;
  if (!tensor->form || tensor->result) {
    tl_graph_tensor copy = *tensor;
    copy.argument = NULL;
    copy.constant = mlirAttributeGetNull();
    copy.patch = NULL;
    copy.operation = "copy";
    if (!give_form(in, (MlirValue){NULL}, tensor, &copy))
      return false;
    *returned = tensor = add_tensor(in, copy);
  }
  tensor->result = result;
  return true;
}

static void note_donors(MlirOperation entry, tl_graph_tensors arguments, tl_graph_tensors results) {
  for (int i = 0; i < arguments.count; i++) {
    MlirAttribute output = tl_parameter_attribute(entry, i, "tf.aliasing_output");
    if (mlirAttributeIsNull(output) || !mlirAttributeIsAInteger(output))
      continue;
    int64_t number = mlirIntegerAttrGetValueInt(output);
    if (number >= 0 && number < results.count && arguments.items[i]->argument)
      ((tl_graph_tensor *)results.items[number])->donor = arguments.items[i];
  }
}

bool tl_graph_read(tl_job *job, MlirOperation entry, const tl_launch *launch, tl_graph *graph) {
  tl_arena *arena = job->arena;
  *graph = (tl_graph){tl_get_string(arena, entry, "sym_name"), tl_op_location(arena, entry)};
  reader in = {job, launch, graph, tl_arena_create(), {arena}, {arena}, &(tl_table){arena}};
  tl_graph_tensors arguments = {0}, results = {0};
  bool ok = add_arguments(&in, entry, &arguments) &&
            walk_block(&in, tl_op_block(entry, 0), arguments, &results);
  for (int i = 0; ok && i < results.count; i++)
    ok = add_result(&in, &launch->arguments.items[arguments.count + i], &results.items[i]);
  if (ok)
    note_donors(entry, arguments, results);
  tl_arena_destroy(in.scratch);
  return ok;
}
