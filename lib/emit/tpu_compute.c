// Compute on whole blocks, each operation as one expression that is stored.
#include "emit/tpu.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_NESTED = 72 };

static bool find_input(tl_tpu_thread *thread, MlirOperation op, const char *key, int offset,
                       const int64_t *shape, tl_tpu_block *block) {
  tl_c_expression first = tl_tpu_operand(thread, op, offset);
  return ((first.is_literal && !first.literal) ||
          TL_FAIL_AT(thread->job, op, "a TPU computes on whole blocks, so offsets must be 0")) &&
         tl_tpu_find_block(thread, op, key, TL_IN_TILES, shape, block);
}

// Of the operation's result; 0 for all.
static int64_t live_rows(MlirOperation op) {
  return tl_get_integer(op, "df.live_rows", 0);
}

// The part of a block whose rows are those of the result.
static const char *live_part(tl_tpu_thread *thread, MlirOperation op, const tl_tpu_block *block) {
  if (!live_rows(op))
    return block->ref;
  if (block->buffer->layout == TL_IN_TILES)
    return tl_format(thread->arena, "tl_top(%s, %" PRId64 ")", block->ref, live_rows(op));
  return tl_format(thread->arena, "tl_ds(%s, 0, %" PRId64 " * %" PRId64 ")", block->ref,
                   live_rows(op), block->buffer->block[1] * TL_TPU_TILE_SIDE);
}

static const char *name_value(tl_tpu_thread *thread, const char *wish, const char *value) {
  const char *name = tl_code_name(thread->code, wish);
  tl_code_line(thread->code, "const tl_value %s = %s;", name, value);
  return name;
}

// NULL if there is no such buffer.
static const char **held_value(tl_tpu_thread *thread, MlirOperation op, const char *key) {
  const tl_buffer_info *buffer =
      tl_find_buffer_info(thread->kernel, tl_get_string(thread->arena, op, key));
  return buffer ? &thread->buffers[buffer->index].value : NULL;
}

// `accumulate` is the operand that says whether to add, if the operation has so many.
static bool print_result(tl_tpu_thread *thread, MlirOperation op, const int64_t *shape,
                         int accumulate, const char *wish, const char *value) {
  tl_code *code = thread->code;
  tl_tpu_block into;
  const char **held = held_value(thread, op, "into");
  if (held && tl_has_attribute(op, "df.value")) {
    *held = name_value(thread, wish, value);
    return true;
  }
  if (!tl_tpu_find_block(thread, op, "into", TL_IN_TILES, shape, &into))
    return false;
  into.ref = live_part(thread, op, &into);
  tl_c_expression adds = accumulate < mlirOperationGetNumOperands(op)
                             ? tl_tpu_operand(thread, op, accumulate)
                             : tl_c_literal(thread->arena, 0);
  if (adds.is_literal) {
    tl_code_line(code, "tl_%s(%s, %s);", adds.literal ? "addupdate" : "store", into.ref, value);
    return true;
  }
  value = name_value(thread, wish, value);
  tl_code_line(code, "if (%s)", adds.text);
  tl_code_line(code, "  tl_addupdate(%s, %s);", into.ref, value);
  tl_code_line(code, "else");
  tl_code_line(code, "  tl_store(%s, %s);", into.ref, value);
  return true;
}

static const char *operand_of(tl_tpu_thread *thread, MlirOperation op, const tl_tpu_block *block) {
  bool rounds = tl_has_attribute(op, "df.narrow") && block->buffer->format == TL_FP32;
  return tl_format(thread->arena, rounds ? "tl_to_bf16(tl_load(%s))" : "tl_load(%s)", block->ref);
}

static bool print_matmul(tl_tpu_thread *thread, MlirOperation op) {
  enum { M, N, K };
  int64_t sides[3];
  tl_get_integers(op, "shape", sides, 3);
  bool transposed = tl_has_attribute(op, "transpose_rhs");
  tl_tpu_block lhs, rhs;
  if (!find_input(thread, op, "lhs", 0, (int64_t[]){sides[M], sides[K]}, &lhs))
    return false;
  lhs.ref = live_part(thread, op, &lhs);
  return find_input(thread, op, "rhs", 1,
                    (int64_t[]){sides[transposed ? N : K], sides[transposed ? K : N]}, &rhs) &&
         print_result(thread, op, sides, 2, "product",
                      tl_format(thread->arena, "tl_dot%s(%s, %s)", transposed ? "_transposed" : "",
                                operand_of(thread, op, &lhs), operand_of(thread, op, &rhs)));
}

// The store repeats the result over the rest of its tiles.
static bool print_reduce(tl_tpu_thread *thread, MlirOperation op) {
  static const char *const ways[] = {"rows", "columns", "both"}, *const combiners[] = {"add",
                                                                                       "max"};
  tl_arena *arena = thread->arena;
  int way = tl_find_name(ways, TL_LENGTH(ways), tl_get_string(arena, op, "across"));
  int combiner =
      tl_find_name(combiners, TL_LENGTH(combiners), tl_get_string(arena, op, "combiner"));
  tl_c_expression adds = tl_tpu_operand(thread, op, 1);
  if (way < 0 || combiner < 0 || (combiner && (!adds.is_literal || adds.literal)))
    return TL_FAIL_AT(thread->job, op,
                      "a reduction is add or max across rows, columns or both, and only add may "
                      "accumulate");
  int64_t shape[2];
  tl_get_integers(op, "shape", shape, 2);
  tl_tpu_block block;
  if (!find_input(thread, op, "buffer", 0, shape, &block))
    return false;
  const char *value = tl_format(arena, "tl_load(%s)", live_part(thread, op, &block));
  for (int axis = 0; axis < 2; axis++)
    if (way != !axis) {
      value = tl_format(arena, "tl_reduce_%s(%s, %d)", combiner ? "max" : "sum", value, axis);
      shape[axis] = 1;
    }
  return print_result(thread, op, shape, 1, "sum", value);
}

static bool print_relayout(tl_tpu_thread *thread, MlirOperation op) {
  bool tilizes = tl_op_is(op, "df.tilize");
  int64_t shape[2];
  tl_get_integers(op, "shape", shape, 2);
  tl_tpu_block from, into;
  if (!tl_tpu_find_block(thread, op, "buffer", tilizes ? TL_IN_ROWS : TL_IN_TILES, shape, &from) ||
      !tl_tpu_find_block(thread, op, "into", tilizes ? TL_IN_TILES : TL_IN_ROWS, shape, &into))
    return false;
  if (from.buffer->format != into.buffer->format)
    return TL_FAIL_AT(thread->job, op, "@%s and @%s need the same format", from.buffer->name,
                      into.buffer->name);
  tl_code_line(thread->code, "tl_move(%s, %s);", live_part(thread, op, &into),
               live_part(thread, op, &from));
  return true;
}

//===--- Maps ---===//

// A side of the result follows the block's own tiles, repeats one tile, or repeats one element.
typedef struct {
  int64_t elements, repeats;
} fetched_side;

static bool fetch_sides(tl_tpu_thread *thread, MlirOperation op, const char *strides_key,
                        const char *mode, const int64_t *block, fetched_side sides[2]) {
  int64_t shape[2], strides[2], rows = live_rows(mlirOperationGetParentOperation(op));
  tl_get_integers(mlirOperationGetParentOperation(op), "shape", shape, 2);
  if (tl_get_integers(op, strides_key, strides, 2) != 2)
    return TL_FAIL_AT(thread->job, op, "'%s' needs a row's stride and a column's", strides_key);
  for (int side = 0; side < 2; side++) {
    int own = side ^ !strcmp(mode, "transpose");
    bool is_single = !strcmp(mode, "element") || !strcmp(mode, side ? "column" : "row");
    bool advances = strides[side] && shape[side] > 1;
    if (advances &&
        (is_single || strides[side] != (own ? 1 : block[1]) || shape[side] > block[own]))
      return TL_FAIL_AT(thread->job, op,
                        "along each side, a TPU fetches a block's tiles in order or repeats one");
    sides[own] = is_single  ? (fetched_side){1, 1}
                 : advances ? (fetched_side){shape[side] * TL_TPU_TILE_SIDE, 1}
                            : (fetched_side){TL_TPU_TILE_SIDE, shape[side]};
    if (!side && !is_single && rows)
      sides[own].elements = rows;
  }
  return true;
}

static const char *fetched(tl_tpu_thread *thread, MlirOperation op, const char *key, int offset,
                           const char *strides_key, const char *mode) {
  static const char *const modes[] = {"copy", "transpose", "row", "column", "element"};
  tl_arena *arena = thread->arena;
  const char **held = held_value(thread, op, key), *value = held ? *held : NULL;
  if (value) {
    *held = NULL;
    return value;
  }
  int found = tl_find_name(modes, TL_LENGTH(modes), mode);
  tl_tpu_block block;
  fetched_side sides[2] = {0};
  if (found < 0)
    (void)TL_FAIL_AT(thread->job, op, "a fetch is copy, transpose, row, column or element");
  if (found < 0 || !find_input(thread, op, key, offset, NULL, &block) ||
      !fetch_sides(thread, op, strides_key, modes[found], block.buffer->block, sides))
    return NULL;
  value = block.ref;
  if (sides[0].elements != block.buffer->block[0] * TL_TPU_TILE_SIDE ||
      sides[1].elements != block.buffer->block[1] * TL_TPU_TILE_SIDE)
    value = tl_format(arena, "tl_slice(%s, 0, %" PRId64 ", 0, %" PRId64 ")", value,
                      sides[0].elements, sides[1].elements);
  value = tl_format(arena, "tl_load(%s)", value);
  for (int axis = 0; axis < 2; axis++)
    if (sides[axis].repeats > 1)
      value = tl_format(arena, "tl_repeat(%s, %" PRId64 ", %d)", value, sides[axis].repeats, axis);
  return strcmp(modes[found], "transpose") != 0 ? value
                                                : tl_format(arena, "tl_transpose(%s)", value);
}

static const char *input_of(tl_tpu_thread *thread, MlirOperation op, int index) {
  const char *text = tl_tpu_operand(thread, op, index).text;
  return tl_c_type(mlirOperationGetOperand(op, index))
             ? tl_format(thread->arena, "tl_splat(%s)", text)
             : text;
}

static const char *applied(tl_tpu_thread *thread, MlirOperation op, const char *const *inputs,
                           int count) {
  const char *name = tl_get_string(thread->arena, op, "function");
  tl_function function;
  if (!tl_function_parse(name, &function) || function == TL_FN_SHL || function == TL_FN_SHR ||
      function == TL_FN_CAST || count != tl_function_arity(function)) {
    (void)TL_FAIL_AT(thread->job, op, "the vector unit has no function '%s' of %d inputs", name,
                     count);
    return NULL;
  }
  tl_text call = {thread->arena};
  tl_text_print(&call, "tl_%s(", tl_function_name(function));
  for (int i = 0; i < count; i++) {
    if (!inputs[i])
      return NULL;
    tl_text_print(&call, "%s%s", inputs[i], i + 1 < count ? ", " : ")");
  }
  return call.data;
}

static const char *masked(tl_tpu_thread *thread, MlirOperation op) {
  int64_t shape[2], strides[2], rows = live_rows(mlirOperationGetParentOperation(op));
  tl_get_integers(mlirOperationGetParentOperation(op), "shape", shape, 2);
  rows = rows ? rows : shape[0] * TL_TPU_TILE_SIDE;
  if (!tl_mask_strides(thread->job, op, strides))
    return NULL;
  return tl_format(thread->arena,
                   "tl_select(tl_below_line(%" PRId64 ", %" PRId64 ", %s, %" PRId64 ", %" PRId64
                   "), %s, %s)",
                   strides[0] ? rows : 1, strides[1] ? shape[1] * TL_TPU_TILE_SIDE : 1,
                   tl_tpu_operand(thread, op, 1).text, strides[0], strides[1],
                   input_of(thread, op, 0), input_of(thread, op, 2));
}

// NULL on failure.
static const char *step_value(tl_tpu_thread *thread, MlirOperation op) {
  const char *mode = tl_get_string(thread->arena, op, "mode");
  if (tl_op_is(op, "df.fetch"))
    return fetched(thread, op, "buffer", 0, "strides", mode);
  if (tl_op_is(op, "df.splat"))
    return input_of(thread, op, 0);
  if (tl_op_is(op, "df.mask"))
    return masked(thread, op);
  if (tl_op_is(op, "df.fetch_pair"))
    return applied(thread, op,
                   (const char *[]){fetched(thread, op, "lhs", 0, "lhs_strides", "copy"),
                                    fetched(thread, op, "rhs", 1, "rhs_strides", mode)},
                   2);
  int count = (int)mlirOperationGetNumOperands(op);
  const char **inputs = TL_NEW_ARRAY(thread->arena, const char *, count);
  for (int i = 0; i < count; i++)
    inputs[i] = input_of(thread, op, i);
  return applied(thread, op, inputs, count);
}

static bool is_step(MlirOperation op) {
  return tl_op_is(op, "df.fetch") || tl_op_is(op, "df.fetch_pair") || tl_op_is(op, "df.splat") ||
         tl_op_is(op, "df.apply") || tl_op_is(op, "df.mask");
}

static bool print_map(tl_tpu_thread *thread, MlirOperation op) {
  const char *value = NULL;
  TL_EACH_OP (step, tl_op_block(op, 0)) {
    if (!mlirOperationGetNumResults(step))
      return TL_FAIL_AT(thread->job, step, "a map holds only its steps and scalar arithmetic");
    if (!is_step(step)) {
      if (!tl_print_operation(&thread->printer, step))
        return false;
      continue;
    }
    tl_value_facts *facts = tl_facts_of(&thread->printer.values, mlirOperationGetResult(step, 0));
    if (facts->uses > 1)
      return TL_FAIL_AT(thread->job, step, "a value in a map is used once; fetch it again");
    value = step_value(thread, step);
    if (!value)
      return false;
    if (facts->uses && strlen(value) > LONGEST_NESTED)
      value = name_value(thread, "part", value);
    facts->expression = tl_c_atom(value);
  }
  if (!value)
    return TL_FAIL_AT(thread->job, op, "a map needs a fetch or a splat");
  int64_t shape[2];
  tl_get_integers(op, "shape", shape, 2);
  return print_result(thread, op, shape, 0, "term", value);
}

const tl_tpu_rule tl_tpu_compute_rules[] = {
    {"df.matmul", print_matmul},   {"df.reduce_tiles", print_reduce},
    {"df.tilize", print_relayout}, {"df.untilize", print_relayout},
    {"df.map_tiles", print_map},   {NULL},
};
