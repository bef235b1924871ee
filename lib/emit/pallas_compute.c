// Products, reductions and maps, as expressions over whole blocks.
#include "emit/pallas.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_INLINED = 56 };

typedef struct {
  const char *symbol;
  tl_precedence precedence;
  const char *call; // given all the inputs
} function_form;

static const function_form function_forms[TL_FUNCTION_COUNT] = {
    [TL_FN_ADD] = {"+", TL_SUM},
    [TL_FN_SUB] = {"-", TL_SUM},
    [TL_FN_MUL] = {"*", TL_PRODUCT},
    [TL_FN_DIV] = {"/", TL_PRODUCT},
    [TL_FN_EQ] = {"==", TL_COMPARISON},
    [TL_FN_NE] = {"!=", TL_COMPARISON},
    [TL_FN_LT] = {"<", TL_COMPARISON},
    [TL_FN_LE] = {"<=", TL_COMPARISON},
    [TL_FN_XOR] = {"!=", TL_COMPARISON},
    [TL_FN_AND] = {.call = "jnp.minimum"},
    [TL_FN_OR] = {.call = "jnp.maximum"},
    [TL_FN_NOT] = {.call = "tl.is_zero"},
    [TL_FN_SELECT] = {.call = "tl.select"},
    [TL_FN_REM] = {.call = "lax.rem"},
    [TL_FN_MIN] = {.call = "jnp.minimum"},
    [TL_FN_MAX] = {.call = "jnp.maximum"},
    [TL_FN_POW] = {.call = "lax.pow"},
    [TL_FN_NEG] = {.call = "jnp.negative"},
    [TL_FN_ABS] = {.call = "jnp.abs"},
    [TL_FN_FLOOR] = {.call = "jnp.floor"},
    [TL_FN_CEIL] = {.call = "jnp.ceil"},
    [TL_FN_RECIP] = {.call = "jnp.reciprocal"},
    [TL_FN_SQRT] = {.call = "jnp.sqrt"},
    [TL_FN_RSQRT] = {.call = "lax.rsqrt"},
    [TL_FN_EXP] = {.call = "jnp.exp"},
    [TL_FN_EXP2] = {.call = "jnp.exp2"},
    [TL_FN_LOG] = {.call = "jnp.log"},
    [TL_FN_LOG2] = {.call = "jnp.log2"},
    [TL_FN_SIN] = {.call = "jnp.sin"},
    [TL_FN_COS] = {.call = "jnp.cos"},
    [TL_FN_TANH] = {.call = "jnp.tanh"},
    [TL_FN_ERF] = {.call = "lax.erf"},
};

static void check_offset(tl_pallas_kernel *kernel, MlirOperation op, int index) {
  if (strcmp(tl_pallas_operand(kernel, op, index).text, "0") != 0)
    (void)TL_FAIL_AT(kernel->job, op, "an offset must be 0 here; use df.select_block");
}

// A slice of a value or, with ".at", of a reference, to the rows that the operation makes.
static const char *live_part(tl_pallas_kernel *kernel, MlirOperation op, const char *whole,
                             const char *at) {
  int64_t rows = tl_get_integer(op, "df.live_rows", 0);
  return rows ? tl_format(kernel->arena, "%s%s[:%" PRId64 "]", whole, at, rows) : whole;
}

static const char *live_block(tl_pallas_kernel *kernel, MlirOperation op, const char *key,
                              int64_t rows, int64_t columns) {
  return live_part(kernel, op, tl_pallas_block(kernel, op, key, rows, columns), ".at");
}

// A value of the operation's shape.
static const char *splat_of(tl_pallas_kernel *kernel, MlirOperation op, const char *value,
                            int64_t rows, int64_t columns) {
  int64_t live = tl_get_integer(op, "df.live_rows", 0);
  return tl_format(kernel->arena, "tl.splat(%s, %" PRId64 ", %" PRId64 "%s)", value, rows, columns,
                   live ? tl_format(kernel->arena, ", height=%" PRId64, live) : "");
}

// `accumulate` is the index of that operand, if the operation has so many.
static void print_store(tl_pallas_kernel *kernel, MlirOperation op, int64_t rows, int64_t columns,
                        const char *value, int accumulate) {
  tl_pallas_buffer *into = tl_pallas_buffer_of(kernel, op, "into");
  if (into && tl_has_attribute(op, "df.value")) {
    into->value = tl_code_name(&kernel->code, "value");
    tl_python_line(&kernel->code, "%s = %s", into->value,
                   splat_of(kernel, op, value, rows, columns));
    return;
  }
  const char *adds = accumulate < mlirOperationGetNumOperands(op)
                         ? tl_pallas_operand(kernel, op, accumulate).text
                         : "False";
  tl_python_line(&kernel->code, "tl.store(%s, %s%s)", live_block(kernel, op, "into", rows, columns),
                 value,
                 strcmp(adds, "False") ? tl_format(kernel->arena, ", accumulate=%s", adds) : "");
}

static void print_matmul(tl_pallas_kernel *kernel, MlirOperation op) {
  int64_t shape[3];
  tl_get_integers(op, "shape", shape, 3);
  int64_t m = shape[0], n = shape[1], k = shape[2];
  bool transposes = tl_has_attribute(op, "transpose_rhs");
  check_offset(kernel, op, 0);
  check_offset(kernel, op, 1);
  const char *lhs = live_block(kernel, op, "lhs", m, k);
  const char *rhs = tl_pallas_block(kernel, op, "rhs", transposes ? n : k, transposes ? k : n);
  print_store(kernel, op, m, n,
              tl_format(kernel->arena, "tl.dot(%s, %s%s%s)", lhs, rhs,
                        transposes ? ", transpose_rhs=True" : "",
                        tl_has_attribute(op, "df.narrow") ? ", narrow=True" : ""),
              2);
}

static void print_reduction(tl_pallas_kernel *kernel, MlirOperation op) {
  static const char *const directions[] = {"rows", "columns", "both"};
  static const char *const arguments[] = {"0, keepdims=True", "1, keepdims=True", ""};
  int64_t shape[2];
  tl_get_integers(op, "shape", shape, 2);
  const char *combiner = tl_get_string(kernel->arena, op, "combiner");
  int across = tl_find_name(directions, 3, tl_get_string(kernel->arena, op, "across"));
  bool sums = !strcmp(combiner, "add");
  if (across < 0 || (!sums && strcmp(combiner, "max") != 0)) {
    (void)TL_FAIL_AT(kernel->job, op, "reduce by \"add\" or \"max\", across %s",
                     tl_join_names(kernel->arena, directions, 3));
    return;
  }
  check_offset(kernel, op, 0);
  const char *value = tl_format(kernel->arena, "tl.load(%s).%s(%s)",
                                live_block(kernel, op, "buffer", shape[0], shape[1]),
                                sums ? "sum" : "max", arguments[across]);
  print_store(kernel, op, across == 1 ? shape[0] : 1, across == 0 ? shape[1] : 1, value, 1);
}

// VMEM holds rows and tiles alike.
static void print_relayout(tl_pallas_kernel *kernel, MlirOperation op) {
  int64_t shape[2];
  tl_get_integers(op, "shape", shape, 2);
  tl_python_line(&kernel->code, "tl.copy(%s, %s)",
                 live_block(kernel, op, "buffer", shape[0], shape[1]),
                 live_block(kernel, op, "into", shape[0], shape[1]));
}

// A block of the map's `shape`. Along each side, the buffer's block is as long or one tile.
static tl_c_expression fetched(tl_pallas_kernel *kernel, MlirOperation op, const int64_t *shape,
                               const char *key, const char *strides_key, const char *mode) {
  static const char *const modes[] = {"copy", "transpose", "row", "column", "element"};
  static const char *const loaders[] = {"load", "load", "first_row", "first_column",
                                        "first_element"};
  tl_arena *arena = kernel->arena;
  tl_pallas_buffer *buffer = tl_pallas_buffer_of(kernel, op, key);
  if (buffer && buffer->value) {
    tl_c_expression value = tl_c_atom(buffer->value);
    buffer->value = NULL;
    return value;
  }
  int64_t strides[2] = {0}, repeats[2];
  int how = tl_find_name(modes, TL_LENGTH(modes), mode), turns = how == 1;
  bool is_whole = buffer && how >= 0 && tl_get_integers(op, strides_key, strides, 2) == 2;
  for (int side = 0; side < 2 && is_whole; side++) {
    const tl_buffer_info *strip = tl_strip_of(arena, kernel->strip, op, key, buffer->info);
    const int64_t *block = (strip ? strip : buffer->info)->block;
    int own = side ^ turns;
    int64_t stride = block[own] == 1 ? 0 : own ? 1 : block[1];
    repeats[side] = block[own] == 1 ? shape[side] : 1;
    is_whole =
        block[own] * repeats[side] == shape[side] && (shape[side] == 1 || strides[side] == stride);
  }
  if (!is_whole) {
    (void)TL_FAIL_AT(kernel->job, op, "a fetch must take a whole block, by %s",
                     tl_join_names(arena, modes, TL_LENGTH(modes)));
    return tl_c_atom("");
  }
  const char *text = tl_format(arena, "tl.%s(%s)%s", loaders[how],
                               tl_pallas_block(kernel, op, key, 0, 0), turns ? ".T" : "");
  if (repeats[0] > 1 || repeats[1] > 1)
    text =
        tl_format(arena, "tl.repeat(%s, %" PRId64 ", %" PRId64 ")", text, repeats[0], repeats[1]);
  return tl_c_atom(live_part(kernel, mlirOperationGetParentOperation(op), text, ""));
}

static tl_c_expression applied(tl_pallas_kernel *kernel, MlirOperation op,
                               const tl_c_expression *inputs, intptr_t count) {
  tl_arena *arena = kernel->arena;
  const char *name = tl_get_string(arena, op, "function");
  tl_function function;
  if (!tl_function_parse(name, &function) || count != tl_function_arity(function) ||
      (!function_forms[function].symbol && !function_forms[function].call)) {
    (void)TL_FAIL_AT(kernel->job, op, "the vector unit has no function '%s' of %d inputs", name,
                     (int)count);
    return tl_c_atom("");
  }
  const function_form *form = &function_forms[function];
  if (form->symbol) {
    tl_c_expression result =
        tl_c_infix(arena, inputs[0], form->symbol, inputs[1], form->precedence);
    bool compares = form->precedence == TL_COMPARISON;
    return compares ? tl_c_atom(tl_format(arena, "tl.truth(%s)", result.text)) : result;
  }
  tl_text list = {arena};
  for (int i = 0; i < count; i++)
    tl_python_item(&list, "%s", inputs[i].text);
  return tl_c_atom(tl_format(arena, "%s(%s)", form->call, list.data));
}

static tl_c_expression map_step(tl_pallas_kernel *kernel, MlirOperation op, const int64_t *shape) {
  const char *mode = tl_get_string(kernel->arena, op, "mode");
  intptr_t count = mlirOperationGetNumOperands(op);
  tl_c_expression inputs[3] = {0};
  for (int i = 0; i < count && i < TL_LENGTH(inputs); i++) {
    inputs[i] = tl_pallas_operand(kernel, op, i);
    if (mode)
      check_offset(kernel, op, i);
  }
  if (tl_op_is(op, "df.apply"))
    return applied(kernel, op, inputs, count);
  int64_t strides[2];
  if (tl_op_is(op, "df.mask") && tl_mask_strides(kernel->job, op, strides))
    return tl_c_atom(tl_format(kernel->arena, "tl.mask(%s, %s, (%" PRId64 ", %" PRId64 "), %s)",
                               inputs[0].text, inputs[1].text, strides[0], strides[1],
                               inputs[2].text));
  if (tl_op_is(op, "df.fetch"))
    return fetched(kernel, op, shape, "buffer", "strides", mode);
  if (tl_op_is(op, "df.splat"))
    return tl_c_atom(
        splat_of(kernel, mlirOperationGetParentOperation(op), inputs[0].text, shape[0], shape[1]));
  if (!tl_op_is(op, "df.fetch_pair")) {
    (void)TL_FAIL_AT(kernel->job, op, "a map holds only fetches, splats and applications");
    return tl_c_atom("");
  }
  inputs[0] = fetched(kernel, op, shape, "lhs", "lhs_strides", "copy");
  inputs[1] = fetched(kernel, op, shape, "rhs", "rhs_strides", mode);
  return applied(kernel, op, inputs, 2);
}

static void print_map(tl_pallas_kernel *kernel, MlirOperation map) {
  int64_t shape[2];
  tl_get_integers(map, "shape", shape, 2);
  tl_c_expression last = {0};
  TL_EACH_OP (op, tl_op_block(map, 0)) {
    last = map_step(kernel, op, shape);
    if (kernel->job->status != TL_OK)
      return;
    tl_value_facts *facts = tl_facts_of(&kernel->values, mlirOperationGetResult(op, 0));
    if (strlen(last.text) > LONGEST_INLINED)
      tl_pallas_assign(kernel, op, "v", last.text);
    else
      facts->expression = last;
    last = facts->expression;
  }
  if (last.text)
    print_store(kernel, map, shape[0], shape[1], last.text, 0);
  else
    (void)TL_FAIL_AT(kernel->job, map, "a map needs a value to store");
}

bool tl_pallas_print_compute(tl_pallas_kernel *kernel, MlirOperation op) {
  if (tl_op_is(op, "df.matmul"))
    print_matmul(kernel, op);
  else if (tl_op_is(op, "df.reduce_tiles"))
    print_reduction(kernel, op);
  else if (tl_op_is(op, "df.map_tiles"))
    print_map(kernel, op);
  else if (tl_op_is(op, "df.tilize") || tl_op_is(op, "df.untilize"))
    print_relayout(kernel, op);
  else
    return false;
  return true;
}
