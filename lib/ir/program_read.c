// A tile program from operations of `df`, which a person may have written.
#include "ir/node_table.h"
#include "support/integer.h"

#include <ctype.h>
#include <inttypes.h>
#include <search.h>
#include <string.h>

#define MAX_POINTS ((int64_t)1 << 48)

typedef struct {
  MlirOperation op;
  const tl_node *node;
} definition;

typedef struct {
  tl_job *job;
  tl_program *program;
  TL_LIST(definition *) definitions;
  void *by_op; // a search tree of them
  MlirOperation op;
  tl_nodes operands; // of `op`
} reader;

#define FAIL(in, ...) TL_FAIL((in)->job, (in)->program->here, __VA_ARGS__)

static int compare_ops(const void *a, const void *b) {
  uintptr_t left = (uintptr_t)((const definition *)a)->op.ptr;
  uintptr_t right = (uintptr_t)((const definition *)b)->op.ptr;
  return (left > right) - (left < right);
}

static const char *string_of(const reader *in, const char *name) {
  const char *text = tl_get_string(in->job->arena, in->op, name);
  return text ? text : "";
}

static int find_storage(const tl_program *program, const char *name) {
  for (int i = 0; i < program->storages.count; i++)
    if (strcmp(program->storages.items[i].name, name) == 0)
      return i;
  return -1;
}

static bool read_expected_contents(reader *in, tl_storage *storage) {
  if (!tl_has_attribute(in->op, "expected"))
    return true;
  if (mlirDenseArrayGetNumElements(tl_attribute(in->op, "expected")) != storage->elements)
    return FAIL(in, "'expected' must list every element of '%s'", storage->name);
  int64_t *expected = TL_NEW_ARRAY(in->job->arena, int64_t, storage->elements);
  tl_get_integers(in->op, "expected", expected, storage->elements);
  storage->expected = expected;
  return true;
}

static bool read_local_home(reader *in, tl_storage *storage) {
  tl_local_home *home = &storage->local;
  int count = tl_get_integers(in->op, "local", (int64_t *)home, TL_HOME_WORDS);
  bool valid = count == TL_HOME_WORDS && home->cut > TL_OFF_CHIP && home->cut < TL_CUT_COUNT &&
               !(home->column_major & ~1) && (storage->rank || home->follows_view) &&
               storage->elements;
  for (int i = 0; i < 2; i++)
    valid = valid && home->cores[i] >= 1 && home->cores[i] <= TL_MOST_HOLDERS &&
            home->shard[i] >= 0 && home->shard[i] <= INT32_MAX;
  return count < 0 || valid || FAIL(in, "'local' is no home that '%s' can have", storage->name);
}

static bool read_storage(reader *in) {
  tl_storage storage = {.name = string_of(in, "sym_name"), .elements = 1};
  if (find_storage(in->program, storage.name) >= 0)
    return FAIL(in, "there is already a tensor called '%s'", storage.name);
  if (!tl_dtype_of(mlirTypeAttrGetValue(tl_attribute(in->op, "element")), &storage.type))
    return FAIL(in, "the elements of '%s' must be integers or floats", storage.name);
  storage.store_as = storage.type;
  storage.sharding = tl_get_string(in->job->arena, in->op, "sharding");
  if (tl_has_attribute(in->op, "store_as") &&
      !tl_dtype_parse(string_of(in, "store_as"), &storage.store_as))
    return FAIL(in, "store_as must name a number format, such as bf16 or bfp8");
  storage.rank = tl_get_integers(in->op, "shape", storage.shape, TL_MAX_RANK);
  for (int i = 0; i < storage.rank && i < TL_MAX_RANK; i++)
    storage.elements = storage.shape[i] < 0 || storage.elements < 0
                           ? -1
                           : tl_multiply(storage.elements, storage.shape[i]);
  if (storage.rank > TL_MAX_RANK || storage.elements < 0 || storage.elements > MAX_POINTS)
    return FAIL(in, "'%s' needs at most %d extents, none negative, and at most 2^48 elements",
                storage.name, TL_MAX_RANK);
  if (!read_local_home(in, &storage))
    return false;
  return read_expected_contents(in, TL_APPEND(in->job->arena, in->program->storages, storage));
}

static bool is_identifier(const char *name) {
  for (const char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '_')
      return false;
  return *name && !isdigit((unsigned char)*name);
}

static bool read_axis(reader *in, const tl_node **node) {
  tl_axis axis = {string_of(in, "sym_name"), tl_get_integer(in->op, "extent", 0),
                  tl_get_integer(in->op, "source_block", 1)};
  if (in->program->axes.count == TL_MAX_AXES)
    return FAIL(in, "a program has at most %d axes", TL_MAX_AXES);
  if (axis.extent < 2 || axis.extent > MAX_POINTS || axis.source_block > MAX_POINTS)
    return FAIL(in, "an axis has an extent from 2 to 2^48; write a shorter one as the constant 0");
  bool is_unique = true;
  TL_EACH (other, in->program->axes)
    is_unique &= strcmp(other->name, axis.name) != 0;
  if (!is_unique || !is_identifier(axis.name))
    return FAIL(in, "an axis needs a name of its own, made of letters, digits and '_'");
  TL_APPEND(in->job->arena, in->program->axes, axis);
  *node = tl_node_axis(in->program, in->program->axes.count - 1);
  return true;
}

static bool read_constant(reader *in, tl_dtype type, const tl_node **node) {
  MlirAttribute value = tl_attribute(in->op, "value");
  if (!mlirAttributeIsAInteger(value) && !mlirAttributeIsAFloat(value))
    return FAIL(in, "a constant must be a number");
  int64_t integer = tl_get_integer(in->op, "value", 0);
  *node = type == TL_I64  ? tl_node_integer(in->program, integer)
          : type == TL_I1 ? tl_node_truth(in->program, integer)
                          : tl_node_number(in->program, type, tl_get_real(in->op, "value", 0));
  return true;
}

static bool read_linear(reader *in, const tl_node **node) {
  int count = in->operands.count;
  int64_t *coefficients = TL_NEW_ARRAY(in->job->arena, int64_t, count);
  if (tl_get_integers(in->op, "coefficients", coefficients, count) != count)
    return FAIL(in, "df.linear needs one coefficient for each term");
  *node = tl_node_linear(in->program, tl_get_integer(in->op, "constant", 0), in->operands.items,
                         coefficients, count);
  return true;
}

static bool accepts(tl_function function, tl_dtype type) {
  switch (function) {
  case TL_FN_EQ:
  case TL_FN_NE:
  case TL_FN_MIN:
  case TL_FN_MAX:
  case TL_FN_CAST: return true;
  case TL_FN_SELECT: return type == TL_I1;
  case TL_FN_AND:
  case TL_FN_OR:
  case TL_FN_XOR:
  case TL_FN_NOT: return !tl_dtype_is_float(type);
  case TL_FN_SHL:
  case TL_FN_SHR: return type == TL_I64;
  case TL_FN_ADD:
  case TL_FN_SUB:
  case TL_FN_MUL:
  case TL_FN_DIV:
  case TL_FN_REM:
  case TL_FN_LT:
  case TL_FN_LE:
  case TL_FN_NEG:
  case TL_FN_ABS: return type != TL_I1;
  default: return tl_dtype_is_float(type);
  }
}

static bool read_map(reader *in, tl_dtype type, const tl_node **node) {
  const char *name = string_of(in, "function");
  const tl_node **inputs = in->operands.items;
  tl_function function;
  if (!tl_function_parse(name, &function))
    return FAIL(in, "there is no function called '%s'", name);
  int arity = tl_function_arity(function);
  if (!inputs || in->operands.count != arity)
    return FAIL(in, "'%s' takes %d inputs", name, arity);
  if (!accepts(function, inputs[0]->type) ||
      (arity > 1 && inputs[arity - 1]->type != inputs[arity - 2]->type))
    return FAIL(in, "'%s' does not take inputs of these types", name);
  *node = tl_node_map(in->program, function, type, inputs);
  return true;
}

static bool read_access(reader *in, int *storage) {
  *storage = find_storage(in->program, string_of(in, "tensor"));
  if (*storage < 0)
    return FAIL(in, "no df.tensor before this is called '%s'", string_of(in, "tensor"));
  tl_dtype type = tl_node_type(in->program->storages.items[*storage].type);
  if (in->operands.items[TL_FILL]->type != type)
    return FAIL(in, "the elements of '%s' are values of type %s", string_of(in, "tensor"),
                tl_dtype_name(type));
  return true;
}

static bool read_load(reader *in, const tl_node **node) {
  const tl_node **inputs = in->operands.items;
  int storage;
  if (!read_access(in, &storage))
    return false;
  *node =
      tl_node_load(in->program, storage, inputs[TL_OFFSET], inputs[TL_PREDICATE], inputs[TL_FILL]);
  return true;
}

static bool read_store(reader *in) {
  const tl_node **inputs = in->operands.items;
  tl_store store = {0,         inputs[0],         inputs[1],
                    inputs[2], in->program->here, tl_has_attribute(in->op, "adds")};
  if (!read_access(in, &store.storage))
    return false;
  if ((store.value->axes | store.predicate->axes) & ~store.offset->axes)
    return FAIL(in, "a store's offset must vary with every axis that its value or predicate does");
  TL_APPEND(in->job->arena, in->program->stores, store);
  return true;
}

static bool read_reduction(reader *in, int input_count, tl_dtype type, const tl_node **node) {
  const tl_node **inputs = in->operands.items;
  tl_axes reduced = 0;
  for (int i = input_count; i < in->operands.count; i++) {
    if (inputs[i]->kind != TL_NODE_AXIS)
      return FAIL(in, "`over` must list results of df.axis");
    reduced |= inputs[i]->axes;
  }
  tl_function combiner = TL_FN_ADD;
  if (input_count == 1 &&
      (!tl_function_parse(string_of(in, "function"), &combiner) || !tl_is_combiner(combiner)))
    return FAIL(in, "df.fold combines by add, min or max");
  for (int i = 0; i < input_count; i++)
    if (!accepts(combiner, inputs[i]->type) || !accepts(combiner, type) ||
        tl_dtype_is_float(inputs[i]->type) != tl_dtype_is_float(type))
      return FAIL(in, "a sum and its inputs must all be floats or all be i64");
  *node = input_count == 1 ? tl_node_reduce(in->program, combiner, inputs[0], reduced)
                           : tl_node_contract(in->program, type, inputs[0], inputs[1], reduced);
  return true;
}

static bool read_state(reader *in, const tl_node **node) {
  const tl_node **inputs = in->operands.items;
  tl_axes axes = 0;
  for (int i = 1; i < in->operands.count; i++) {
    if (inputs[i]->kind != TL_NODE_AXIS)
      return FAIL(in, "`along` and `over` must list results of df.axis");
    axes |= inputs[i]->axes;
  }
  if (inputs[0]->type == TL_I64 || inputs[0]->axes & inputs[1]->axes)
    return FAIL(in, "a state starts as a float or a truth value that does not vary along its loop");
  *node = tl_node_state(in->program, in->definitions.count, inputs[0], inputs[1]->axis, axes);
  return true;
}

static bool read_final(reader *in, const tl_node **node) {
  if (in->operands.items[0]->kind != TL_NODE_STATE)
    return FAIL(in, "df.final takes the result of a df.state");
  *node = tl_node_final(in->program, in->operands.items[0]);
  return true;
}

static const tl_carry *carry_of(const tl_program *program, const tl_node *state) {
  TL_EACH (carry, program->carries)
    if (carry->state == state)
      return carry;
  return NULL;
}

static bool read_carry(reader *in) {
  tl_carry carry = {in->operands.items[0], in->operands.items[1]};
  if (carry.state->kind != TL_NODE_STATE || carry_of(in->program, carry.state))
    return FAIL(in, "df.carry takes the result of a df.state that has no other");
  if (carry.next->axes & ~carry.state->axes)
    return FAIL(in, "a state's next value may vary only with the state's own axes");
  tl_nodes needed = tl_nodes_below(in->job->arena, in->operands.items, 2);
  TL_EACH (node, needed)
    if ((*node)->kind == TL_NODE_FINAL && (*node)->axis == carry.state->axis)
      return FAIL(in, "a state cannot depend on a final value of its own loop");
  TL_APPEND(in->job->arena, in->program->carries, carry);
  return true;
}

static bool check_carried(const reader *in) {
  TL_EACH (node, in->program->nodes)
    if ((*node)->kind == TL_NODE_STATE && !carry_of(in->program, *node))
      return TL_FAIL(in->job, (*node)->location, "this state needs a df.carry");
  return true;
}

static bool read_node(reader *in, tl_dtype type, const tl_node **node) {
  MlirOperation op = in->op;
  if (tl_op_is(op, "df.argument")) {
    *node = tl_node_parameter(in->program, string_of(in, "sym_name"), type,
                              tl_get_real(op, "value", 0));
    return true;
  }
  return tl_op_is(op, "df.axis")       ? read_axis(in, node)
         : tl_op_is(op, "df.constant") ? read_constant(in, type, node)
         : tl_op_is(op, "df.linear")   ? read_linear(in, node)
         : tl_op_is(op, "df.map")      ? read_map(in, type, node)
         : tl_op_is(op, "df.get")      ? read_load(in, node)
         : tl_op_is(op, "df.fold")     ? read_reduction(in, 1, type, node)
         : tl_op_is(op, "df.state")    ? read_state(in, node)
         : tl_op_is(op, "df.final")    ? read_final(in, node)
         : tl_op_is(op, "df.contract")
             ? read_reduction(in, 2, type, node)
             : FAIL(in, "%s cannot be part of a df.program", tl_op_name(in->job->arena, op));
}

static bool read_op(reader *in, MlirOperation op) {
  tl_arena *arena = in->job->arena;
  in->op = op;
  in->program->here = tl_op_location(arena, op);
  // Room for three, which the operations with a fixed number of operands read at most.
  in->operands = (tl_nodes){TL_NEW_ARRAY(arena, const tl_node *, 3), 0, 3};
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++) {
    definition key = {tl_defining_op(mlirOperationGetOperand(op, i))};
    definition **found = tfind(&key, &in->by_op, compare_ops);
    if (!found)
      return FAIL(in, "a value must be defined before it is used");
    TL_APPEND(arena, in->operands, (*found)->node);
  }
  if (tl_op_is(op, "df.tensor"))
    return read_storage(in);
  if (tl_op_is(op, "df.scalar_code"))
    return true;
  if (tl_op_is(op, "df.put"))
    return read_store(in);
  if (tl_op_is(op, "df.carry"))
    return read_carry(in);
  tl_dtype type = TL_I64;
  if (mlirOperationGetNumResults(op) &&
      !tl_dtype_of(mlirValueGetType(mlirOperationGetResult(op, 0)), &type))
    return FAIL(in, "a value must be an i1, an i64, or a float of 8, 16, 32 or 64 bits");
  const tl_node *node = NULL;
  if (!read_node(in, type, &node))
    return false;
  if (node->type != type)
    return FAIL(in, "this result has type %s", tl_dtype_name(node->type));
  tl_node_suggest_name(node, tl_get_string(arena, op, "label"));
  definition *made = TL_NEW(arena, definition);
  *made = (definition){op, node};
  TL_APPEND(arena, in->definitions, made);
  return tsearch(made, &in->by_op, compare_ops) != NULL;
}

static bool read_body(reader *in, MlirOperation program) {
  bool ok = true;
  TL_EACH_OP (op, tl_op_block(program, 0))
    ok = ok && read_op(in, op);
  TL_EACH (made, in->definitions)
    tdelete(*made, &in->by_op, compare_ops);
  return ok && (!in->program->is_too_large || FAIL(in, "the program is too large; split it up"));
}

// Numbers the nodes as their operations are ordered. A node that simplification made has the
// operation of the next one.
static MlirOperation *order_nodes(const reader *in, MlirOperation whole) {
  tl_program *program = in->program;
  tl_nodes order = {0};
  TL_EACH (made, in->definitions)
    TL_APPEND(program->arena, order, (*made)->node);
  tl_program_compact(program, order);
  MlirOperation *ops = TL_NEW_ARRAY(program->arena, MlirOperation, program->nodes.count);
  TL_EACH (made, in->definitions) {
    int id = (*made)->node->id;
    if (id < program->nodes.count && program->nodes.items[id] == (*made)->node && !ops[id].ptr)
      ops[id] = (*made)->op;
  }
  for (int id = program->nodes.count - 1; id >= 0; id--)
    if (!ops[id].ptr)
      ops[id] = id + 1 < program->nodes.count ? ops[id + 1] : whole;
  return ops;
}

bool tl_program_read(tl_job *job, MlirOperation module, tl_program **program,
                     MlirOperation **node_ops) {
  MlirOperation op = tl_find_child(module, "df.program");
  if (mlirOperationIsNull(op))
    return TL_FAIL(job, tl_op_location(job->arena, module),
                   "the module has no df.program; run --df-raise first");
  tl_location location = tl_op_location(job->arena, op);
  int64_t version = tl_get_integer(op, "version", 0);
  if (version != TL_PROGRAM_VERSION)
    return TL_FAIL(job, location,
                   "this df.program has version %" PRId64
                   ", not %d; raise it again from its source",
                   version, TL_PROGRAM_VERSION);
  reader in = {job,
               tl_program_create(job->arena, tl_get_string(job->arena, op, "sym_name"), location)};
  if (!read_body(&in, op) || !check_carried(&in))
    return false;
  MlirOperation *ops = order_nodes(&in, op);
  if (node_ops)
    *node_ops = ops;
  *program = in.program;
  return true;
}
