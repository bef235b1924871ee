#include "lower/protocol.h"

#include "support/integer.h"

#include <string.h>

typedef struct {
  MlirValue value;
  int cell;
} binding;

typedef struct {
  tl_job *job;
  tl_protocol *protocol;
  tl_protocol_thread *thread;
  TL_LIST(binding) bindings; // of the values in scope that do not depend on data
} reader;

static int add(reader *r, tl_instruction instruction) {
  TL_APPEND(r->job->arena, r->thread->code, instruction);
  return r->thread->code.count - 1;
}

static int bind(reader *r, MlirValue value) {
  return TL_APPEND(r->job->arena, r->bindings, (binding){value, r->thread->cell_count++})->cell;
}

static int cell_of(const reader *r, MlirValue value) {
  for (int i = r->bindings.count - 1; i >= 0; i--)
    if (mlirValueEqual(r->bindings.items[i].value, value))
      return r->bindings.items[i].cell;
  return -1;
}

static bool find_inputs(const reader *r, MlirOperation op, int first, int count, int *cells) {
  for (int i = 0; i < count; i++) {
    cells[i] = cell_of(r, mlirOperationGetOperand(op, first + i));
    if (cells[i] < 0)
      return false;
  }
  return true;
}

static bool need_inputs(reader *r, MlirOperation op, int first, int count, int *cells) {
  return find_inputs(r, op, first, count, cells) ||
         TL_FAIL(r->job, tl_op_location(r->job->arena, op),
                 "the synchronisation of '%s' depends on data, so it cannot be verified",
                 tl_op_name(r->job->arena, op));
}

static bool find_object(reader *r, MlirOperation op, const char *key, int *object) {
  const char *name = tl_get_string(r->job->arena, op, key);
  bool semaphore = !strcmp(key, "semaphore");
  int count = semaphore ? r->protocol->semaphores.count : r->protocol->buffers.count;
  for (*object = 0; *object < count; ++*object)
    if (!strcmp(name, semaphore ? r->protocol->semaphores.items[*object]
                                : r->protocol->buffers.items[*object].name))
      return true;
  return TL_FAIL(r->job, tl_op_location(r->job->arena, op), "the kernel declares no %s '%s'",
                 semaphore ? "semaphore" : "buffer", name);
}

static void read_arithmetic(reader *r, MlirOperation op) {
  static const struct {
    const char *name;
    tl_function function;
  } known[] = {
      {"arith.addi", TL_FN_ADD},  {"arith.subi", TL_FN_SUB},      {"arith.muli", TL_FN_MUL},
      {"arith.divsi", TL_FN_DIV}, {"arith.remsi", TL_FN_REM},     {"arith.minsi", TL_FN_MIN},
      {"arith.maxsi", TL_FN_MAX}, {"arith.andi", TL_FN_AND},      {"arith.ori", TL_FN_OR},
      {"arith.xori", TL_FN_XOR},  {"arith.cmpi", TL_FN_EQ},       {"arith.extsi", TL_FN_CAST},
      {"arith.shli", TL_FN_SHL},  {"arith.select", TL_FN_SELECT}, {"arith.trunci", TL_FN_CAST}};
  MlirValue result = mlirOperationGetResult(op, 0);
  tl_instruction instruction = {TL_DO_CONSTANT};
  bool is_known = tl_constant_integer(result, &instruction.number);
  if (tl_op_is(op, "df.coordinate")) {
    instruction = (tl_instruction){TL_DO_COORDINATE, .number = tl_get_integer(op, "dimension", 0)};
    is_known = instruction.number < r->protocol->machine->dimension_count;
  }
  for (int i = 0; i < TL_LENGTH(known); i++) {
    // The first six predicates of arith.cmpi are eq, ne, slt, sle, sgt and sge.
    int64_t predicate = tl_get_integer(op, "predicate", 0);
    if (!tl_op_is(op, known[i].name) || predicate < 0 || predicate > 5 ||
        (predicate && known[i].function != TL_FN_EQ))
      continue;
    instruction = (tl_instruction){TL_DO_FUNCTION,
                                   known[i].function + (predicate > 3 ? predicate - 2 : predicate)};
    is_known = find_inputs(r, op, 0, mlirOperationGetNumOperands(op), instruction.inputs);
    if (predicate > 3)
      memcpy(instruction.inputs, (int[]){instruction.inputs[1], instruction.inputs[0]},
             2 * sizeof(int));
  }
  if (is_known) {
    instruction.result = bind(r, result);
    add(r, instruction);
  }
}

// `tiles` from the offset in operand `operand`, or from the start if that is negative.
static bool touch(reader *r, MlirOperation op, tl_action action, const char *key, int operand,
                  int64_t tiles) {
  tl_instruction instruction = {action, .number = tiles, .op = op};
  if (!find_object(r, op, key, &instruction.object) ||
      (operand >= 0 && !need_inputs(r, op, operand, 1, instruction.inputs)))
    return false;
  add(r, instruction);
  return true;
}

// How far into its buffer a fetch reaches, over the block of its map.
static int64_t reach_of(MlirOperation op, const char *key) {
  int64_t shape[2] = {1, 1}, strides[2] = {0};
  tl_get_integers(mlirOperationGetParentOperation(op), "shape", shape, 2);
  tl_get_integers(op, key, strides, 2);
  return tl_add(
      tl_add(tl_multiply(shape[0] - 1, strides[0]), tl_multiply(shape[1] - 1, strides[1])), 1);
}

static bool read_relayout(reader *r, MlirOperation op, const int64_t *shape) {
  bool ok = true;
  for (int64_t row = 0; ok && row < tl_min(shape[0], 1 << 16); row++)
    ok = touch(r, op, TL_DO_WAIT, "buffer", -1, shape[1]) &&
         touch(r, op, TL_DO_RESERVE, "into", -1, shape[1]) &&
         touch(r, op, TL_DO_PUSH, "into", -1, shape[1]) &&
         touch(r, op, TL_DO_POP, "buffer", -1, shape[1]);
  return ok;
}

// Partial sums that come and go in pieces stay within the product, and no other thread sees them.
static bool read_product_sums(reader *r, MlirOperation op, int64_t results) {
  if (tl_has_attribute(op, "partials") && !tl_has_attribute(op, "pops_pieces") &&
      !touch(r, op, TL_DO_TOUCH_FRONT, "partials", -1, results))
    return false;
  if (!tl_has_attribute(op, "pushes_pieces"))
    return touch(r, op, TL_DO_TOUCH_BACK, "into", -1, results);
  if (tl_has_attribute(op, "partials") &&
      mlirAttributeEqual(tl_attribute(op, "partials"), tl_attribute(op, "into")))
    return true;
  int64_t sides[2] = {1, 1};
  tl_get_integers(op, "sub_block", sides, 2);
  int64_t piece = tl_max(tl_multiply(sides[0], sides[1]), 1);
  bool ok = true;
  for (int64_t i = 0; ok && i < tl_min(results / piece, 1 << 16); i++)
    ok = touch(r, op, TL_DO_RESERVE, "into", -1, piece) &&
         touch(r, op, TL_DO_PUSH, "into", -1, piece);
  return ok;
}

static bool read_compute(reader *r, MlirOperation op) {
  int64_t shape[3] = {1, 1, 1};
  tl_get_integers(op, "shape", shape, 3);
  int64_t results = tl_multiply(shape[0], shape[1]);
  if (tl_op_is(op, "df.tilize") || tl_op_is(op, "df.untilize"))
    return read_relayout(r, op, shape);
  if (tl_op_is(op, "df.matmul"))
    return touch(r, op, TL_DO_TOUCH_FRONT, "lhs", 0, tl_multiply(shape[0], shape[2])) &&
           touch(r, op, TL_DO_TOUCH_FRONT, "rhs", 1, tl_multiply(shape[2], shape[1])) &&
           read_product_sums(r, op, results);
  if (tl_op_is(op, "df.reduce_tiles"))
    return touch(r, op, TL_DO_TOUCH_FRONT, "buffer", 0, results) &&
           touch(r, op, TL_DO_TOUCH_FRONT, "ones", -1, 1) &&
           touch(r, op, TL_DO_TOUCH_BACK, "into", -1, 1);
  if (tl_op_is(op, "df.fetch"))
    return touch(r, op, TL_DO_TOUCH_FRONT, "buffer", 0, reach_of(op, "strides"));
  if (tl_op_is(op, "df.fetch_pair"))
    return touch(r, op, TL_DO_TOUCH_FRONT, "lhs", 0, reach_of(op, "lhs_strides")) &&
           touch(r, op, TL_DO_TOUCH_FRONT, "rhs", 1, reach_of(op, "rhs_strides"));
  if (tl_op_is(op, "df.fetch_product")) {
    int64_t depth = tl_get_integer(op, "depth", 1);
    tl_get_integers(mlirOperationGetParentOperation(op), "shape", shape, 2);
    return touch(r, op, TL_DO_TOUCH_FRONT, "lhs", 0, tl_multiply(shape[0], depth)) &&
           touch(r, op, TL_DO_TOUCH_FRONT, "rhs", 1, tl_multiply(depth, shape[1]));
  }
  if (!tl_op_is(op, "df.map_tiles"))
    return true;
  if (tl_has_attribute(op, "row_sums") && !touch(r, op, TL_DO_TOUCH_BACK, "row_sums", -1, shape[0]))
    return false;
  TL_EACH_OP (inner, tl_op_block(op, 0))
    if (!read_compute(r, inner))
      return false;
  return touch(r, op, TL_DO_TOUCH_BACK, "into", -1, results);
}

static const struct {
  const char *name;
  tl_action action;
} simple_ops[] = {
    {"df.reserve", TL_DO_RESERVE},
    {"df.push", TL_DO_PUSH},
    {"df.wait", TL_DO_WAIT},
    {"df.pop", TL_DO_POP},
    {"df.read_tiles", TL_DO_START_READ},
    {"df.read_span", TL_DO_START_READ},
    {"df.write_tiles", TL_DO_START_WRITE},
    {"df.write_span", TL_DO_START_WRITE},
    {"df.read_rows", TL_DO_START_READ},
    {"df.write_rows", TL_DO_START_WRITE},
    {"df.fill_outside", TL_DO_TOUCH_BACK},
    {"df.fill_span", TL_DO_TOUCH_BACK},
    {"df.set_element", TL_DO_TOUCH_BACK},
    {"df.set_word", TL_DO_TOUCH_BACK},
    {"df.get_element", TL_DO_TOUCH_FRONT},
    {"df.select_block", TL_DO_SELECT_BLOCK},
    {"df.await_reads", TL_DO_AWAIT_READS},
    {"df.await_writes", TL_DO_AWAIT_WRITES},
    {"df.await_departures", TL_DO_AWAIT_WRITES},
    {"df.multicast", TL_DO_MULTICAST},
    {"df.shift", TL_DO_SHIFT},
    {"df.forward", TL_DO_FORWARD},
    {"df.send", TL_DO_SEND},
    {"df.signal_group", TL_DO_SIGNAL_GROUP},
    {"df.signal", TL_DO_SIGNAL},
    {"df.semaphore_wait", TL_DO_SEMAPHORE_WAIT},
    {"df.semaphore_set", TL_DO_SEMAPHORE_SET},
};

static bool touch_source(reader *r, MlirOperation op) {
  bool passes_on = mlirAttributeEqual(tl_attribute(op, "buffer"), tl_attribute(op, "into"));
  return touch(r, op, passes_on ? TL_DO_TOUCH_BACK : TL_DO_TOUCH_FRONT, "buffer", -1,
               tl_get_integer(op, "tiles", 0));
}

static bool read_simple(reader *r, MlirOperation op, tl_action action) {
  int64_t block[2] = {1, 1};
  tl_get_integers(op, "block", block, 2);
  if (action <= TL_DO_POP || action == TL_DO_SELECT_BLOCK)
    return touch(r, op, action, "buffer", 0, 0);
  const char *phase = tl_get_string(r->job->arena, op, "phase");
  if (phase && !strcmp(phase, "wait"))
    action = action == TL_DO_START_READ ? TL_DO_FINISH_READ : TL_DO_FINISH_WRITE;
  if (action == TL_DO_START_READ && tl_has_attribute(op, "ahead"))
    action = TL_DO_READ_AHEAD;
  if (action <= TL_DO_FINISH_WRITE)
    return touch(r, op, action, "buffer", -1, tl_multiply(block[0], block[1]));
  tl_instruction instruction = {action, .op = op, .extent = {1, 1, 1, 1},
                                .number =
                                    tl_get_integer(op, "tiles", tl_get_integer(op, "value", 0))};
  if (action == TL_DO_SEND &&
      !(touch_source(r, op) && find_object(r, op, "into", &instruction.object)))
    return false;
  if (action >= TL_DO_MULTICAST && action != TL_DO_SEND &&
      !find_object(r, op, action <= TL_DO_FORWARD ? "buffer" : "semaphore", &instruction.object))
    return false;
  if (action >= TL_DO_MULTICAST && action <= TL_DO_SIGNAL) {
    int dimensions = r->protocol->machine->dimension_count;
    int lengths = tl_has_attribute(op, "block") ? 2 : action == TL_DO_SHIFT;
    if (mlirOperationGetNumOperands(op) != dimensions + lengths || r->thread->network < 0)
      return TL_FAIL(r->job, tl_op_location(r->job->arena, op),
                     "only a mover reaches another core, and by %d coordinates", dimensions);
    tl_get_integers(op, "extent", instruction.extent, dimensions);
    if (!need_inputs(r, op, 0, dimensions, instruction.inputs))
      return false;
  }
  add(r, instruction);
  return true;
}

static bool read_block(reader *r, MlirBlock block);

static bool synchronises(const reader *r, int from) {
  for (int i = from; i < r->thread->code.count; i++) {
    tl_action action = r->thread->code.items[i].action;
    if ((action >= TL_DO_RESERVE && action <= TL_DO_POP) || action == TL_DO_SELECT_BLOCK ||
        action >= TL_DO_MULTICAST)
      return true;
  }
  return false;
}

// Every thread takes such a branch the same way, whatever the data. Here they take both by turns.
static int alternate(reader *r) {
  int cell = r->thread->cell_count++;
  add(r, (tl_instruction){TL_DO_FUNCTION, TL_FN_EQ, cell, {cell, 0}});
  return cell;
}

// A loop or branch that only moves data is read as if each of its regions ran once.
static bool read_control(reader *r, MlirOperation op) {
  tl_protocol_thread *thread = r->thread;
  int start = thread->code.count, inputs[3] = {0};
  bool loops = tl_op_is(op, "scf.for"), known = find_inputs(r, op, 0, loops ? 3 : 1, inputs);
  bool is_agreed = !loops && !known && tl_has_attribute(op, "df.agreed");
  int test = known ? inputs[0] : is_agreed ? alternate(r) : 0, counter = 0;
  if (loops && known) {
    counter = bind(r, mlirBlockGetArgument(tl_op_block(op, 0), 0));
    test = thread->cell_count++;
    add(r, (tl_instruction){TL_DO_FUNCTION, TL_FN_CAST, counter, {inputs[0]}});
    add(r, (tl_instruction){TL_DO_FUNCTION, TL_FN_LT, test, {counter, inputs[1]}});
  }
  int branch = add(r, (tl_instruction){TL_DO_JUMP_UNLESS, .inputs = {test}});
  if (!read_block(r, tl_op_block(op, 0)))
    return false;
  if (loops && known)
    add(r, (tl_instruction){TL_DO_FUNCTION, TL_FN_ADD, counter, {counter, inputs[2]}});
  int jump = add(r, (tl_instruction){TL_DO_JUMP, .object = branch - 1});
  if (!read_block(r, tl_op_block(op, 1)))
    return false;
  tl_instruction *code = thread->code.items;
  if (synchronises(r, start)) {
    code[branch].object = jump + 1;
    code[jump].object = loops ? branch - 1 : thread->code.count;
    return is_agreed || need_inputs(r, op, 0, loops ? 3 : 1, inputs);
  }
  code[branch].object = branch + 1;
  code[jump].object = jump + 1;
  return true;
}

static bool read_while(reader *r, MlirOperation op) {
  int start = r->thread->code.count;
  return read_block(r, tl_op_block(op, 0)) && read_block(r, tl_op_block(op, 1)) &&
         (!synchronises(r, start) ||
          TL_FAIL(r->job, tl_op_location(r->job->arena, op),
                  "synchronisation in an scf.while cannot be verified; use scf.for"));
}

static bool read_op(reader *r, MlirOperation op) {
  if (tl_op_is(op, "scf.for") || tl_op_is(op, "scf.if"))
    return read_control(r, op);
  if (tl_op_is(op, "scf.while"))
    return read_while(r, op);
  for (int i = 0; i < TL_LENGTH(simple_ops); i++)
    if (tl_op_is(op, simple_ops[i].name))
      return read_simple(r, op, simple_ops[i].action);
  if (tl_op_is(op, "df.get_word"))
    return touch(r, op, TL_DO_TOUCH_FRONT, "buffer", -1, 1);
  if (mlirOperationGetNumResults(op) == 1)
    read_arithmetic(r, op);
  return read_compute(r, op);
}

static bool read_block(reader *r, MlirBlock block) {
  int outer_bindings = r->bindings.count;
  TL_EACH_OP (op, block)
    if (!read_op(r, op))
      return false;
  r->bindings.count = outer_bindings;
  return true;
}

static bool read_thread(tl_job *job, tl_protocol *protocol, MlirOperation op) {
  int64_t mover = tl_get_integer(op, "mover", -1);
  if (mover >= protocol->machine->mover_count)
    return TL_FAIL(job, tl_op_location(job->arena, op), "a core of %s has only %d movers",
                   protocol->machine->name, protocol->machine->mover_count);
  tl_protocol_thread thread = {tl_get_string(job->arena, op, "sym_name"),
                               mover < 0 ? -1 : protocol->machine->movers[mover].network, 1};
  reader r = {job, protocol, TL_APPEND(job->arena, protocol->threads, thread)};
  return read_block(&r, tl_op_block(op, 0));
}

bool tl_read_protocol(tl_job *job, const tl_machine *machine, MlirOperation kernel,
                      tl_protocol *protocol) {
  *protocol = (tl_protocol){machine, {1, 1, 1, 1}};
  bool fits = tl_get_integers(kernel, "cores", protocol->cores, TL_MAX_DIMENSIONS) ==
              machine->dimension_count;
  for (int d = 0; fits && d < machine->dimension_count; d++)
    fits = protocol->cores[d] >= 1 && protocol->cores[d] <= machine->dimensions[d].size;
  if (!fits)
    return TL_FAIL(job, tl_op_location(job->arena, kernel),
                   "the kernel's cores do not lie within the grid of %s", machine->name);
  TL_EACH_OP (op, tl_op_block(kernel, 0)) {
    const char *name = tl_get_string(job->arena, op, "sym_name");
    int64_t tiles = tl_get_integer(op, "tiles", 0), block[2] = {tl_max(tiles, 1), 1};
    tl_get_integers(op, "block", block, 2);
    if (tl_op_is(op, "df.buffer"))
      TL_APPEND(job->arena, protocol->buffers,
                (tl_protocol_buffer){name, tiles, tl_get_integer(op, "address", 0),
                                     tl_multiply(tiles, tl_get_integer(op, "tile_bytes", 0)),
                                     tl_min(tiles / tl_multiply(block[0], block[1]), 1 << 20), op});
    else if (tl_op_is(op, "df.semaphore"))
      TL_APPEND(job->arena, protocol->semaphores, name);
  }
  TL_EACH_OP (op, tl_op_block(kernel, 0))
    if (tl_op_is(op, "df.thread") && !read_thread(job, protocol, op))
      return false;
  return true;
}
