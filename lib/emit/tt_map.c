// `df.map_tiles`: elementwise work in the accumulator's registers, a group of tiles at a time.
#include "emit/tt.h"

#include "support/integer.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  MlirValue value;     // null until something is put here
  const char *formula; // for the comment
  const char *scale;   // that the exponential which follows applies
} held_value;

typedef struct {
  tl_tt_thread *thread;
  tl_arena *arena;
  int64_t rows, columns, registers, group;
  held_value *slots;
  const char *part; // of each tile, if only that means anything; otherwise NULL
  // The group's first tile: by row and column, or else by its number alone in `column`.
  bool by_rows;
  tl_c_expression row, column;
  tl_c_expression member; // the variable of the open loop over the group; no text if none is open
  const char *shown;      // a bit for each tile of the group that is worked out; NULL if all are
} tile_map;

static void leave_group(tile_map *map) {
  if (map->member.text)
    tl_code_end_loop(map->thread->code, map->member);
  map->member.text = NULL;
}

// Steps share one loop over the group until the engine has to be set up again.
static void enter_group(tile_map *map, MlirOperation op) {
  if (!tl_tt_is_set_up(map->thread, op)) {
    leave_group(map);
    tl_tt_set_up(map->thread, op);
  }
  if (map->member.text)
    return;
  map->member = tl_tt_loop(map->thread, "g", map->group, 1);
  if (map->shown && map->group > 1)
    tl_code_line(map->thread->code, "if (!(%s >> %s & 1)) continue;", map->shown, map->member.text);
}

static const char *register_text(const tile_map *map, int64_t slot) {
  return tl_c_sum(map->arena, map->member, tl_c_literal(map->arena, slot * map->group)).text;
}

// Whether the tile is a multiple of the result's own number.
static bool is_linear(const tile_map *map, const int64_t *strides) {
  return map->rows == 1 || map->columns == 1 || strides[0] == tl_multiply(strides[1], map->columns);
}

static tl_c_expression tile_at(const tile_map *map, const int64_t *strides) {
  tl_arena *arena = map->arena;
  tl_c_expression row = map->row, column = tl_c_sum(arena, map->column, map->member);
  if (!map->by_rows && is_linear(map, strides))
    return tl_c_scale(arena, column, strides[map->columns == 1 ? 0 : 1]);
  if (!map->by_rows) {
    tl_c_expression width = tl_c_literal(arena, map->columns);
    row = tl_c_infix(arena, column, "/", width, TL_PRODUCT);
    column = tl_c_infix(arena, column, "%", width, TL_PRODUCT);
  }
  return tl_c_index(arena, row, strides[0], tl_c_scale(arena, column, strides[1]));
}

static const char *fetched_tile(const tile_map *map, MlirOperation op, int operand,
                                const char *key) {
  int64_t strides[2] = {0};
  if (tl_get_integers(op, key, strides, 2) != 2)
    (void)TL_FAIL_AT(map->thread->job, op, "'%s' needs a row's stride and a column's", key);
  return tl_c_sum(map->arena, tl_tt_operand(map->thread, op, operand), tile_at(map, strides)).text;
}

static held_value *find_slot(tile_map *map, MlirOperation op) {
  int64_t slot = tl_get_integer(op, "slot", 0);
  if (slot < map->registers)
    return &map->slots[slot];
  (void)TL_FAIL_AT(map->thread->job, op, "'slot' must be below the map's %" PRId64 " registers",
                   map->registers);
  return NULL;
}

static bool print_fetch(tile_map *map, MlirOperation op) {
  tl_tt_thread *thread = map->thread;
  const tl_buffer_info *buffer = tl_tt_buffer(thread, op, "buffer", TL_IN_TILES);
  held_value *slot = find_slot(map, op);
  const char *mode = tl_get_string(map->arena, op, "mode"), *part = tl_tt_repeated_part(thread, op);
  const char *call = part ? tl_format(map->arena, "tl_unary_bcast(%s, ", part)
                     : !strcmp(mode, "transpose") ? "tl_transpose_tile("
                     : !strcmp(mode, "copy")      ? "copy_tile("
                                                  : NULL;
  if (!call)
    return TL_FAIL_AT(thread->job, op, "a fetch is copy, transpose, row, column or element");
  if (!buffer || !slot)
    return false;
  enter_group(map, op);
  tl_code_line(thread->code, "%s%s, %s, %s);", call, tl_tt_cb(thread, buffer),
               fetched_tile(map, op, 0, "strides"), register_text(map, slot - map->slots));
  *slot = (held_value){mlirOperationGetResult(op, 0), buffer->name};
  return true;
}

// Whether the next operation applies a function to just these values.
static bool is_followed_by(tile_map *map, MlirOperation op, const char *function,
                           const MlirValue *inputs, int count) {
  MlirOperation next = mlirOperationGetNextInBlock(op);
  bool matches = !mlirOperationIsNull(next) && tl_op_is(next, "df.apply") &&
                 mlirOperationGetNumOperands(next) == count &&
                 !strcmp(tl_get_string(map->arena, next, "function"), function);
  for (int i = 0; matches && i < count; i++)
    matches = mlirValueEqual(mlirOperationGetOperand(next, i), inputs[i]);
  return matches;
}

// A product adds to what its register holds. Gives what the slot holds afterwards.
static held_value start_product(tile_map *map, MlirOperation op, const held_value *slot,
                                const char *formula) {
  MlirValue result = mlirOperationGetResult(op, 0);
  if (mlirValueIsNull(slot->value))
    return (held_value){result, formula};
  if (is_followed_by(map, op, "add", (MlirValue[]){slot->value, result}, 2))
    return (held_value){mlirOperationGetResult(mlirOperationGetNextInBlock(op), 0),
                        tl_format(map->arena, "add(%s, %s)", slot->formula, formula)};
  enter_group(map, op);
  tl_code_line(map->thread->code, "tl_vector_fill(%s, 0.0f);", register_text(map, slot - map->slots));
  return (held_value){result, formula};
}

static bool print_fetch_product(tile_map *map, MlirOperation op) {
  tl_tt_thread *thread = map->thread;
  tl_arena *arena = map->arena;
  int64_t depth = tl_get_integer(op, "depth", 1), width = tl_get_integer(op, "width", 1);
  bool transposes = tl_has_attribute(op, "transpose_rhs");
  const tl_buffer_info *lhs = tl_tt_block(thread, op, "lhs", map->rows, depth);
  const tl_buffer_info *rhs = tl_tt_block(thread, op, "rhs", depth, map->columns);
  held_value *slot = find_slot(map, op);
  if (!lhs || !rhs || !slot)
    return false;
  if (map->group % width || map->columns % width || (width > 1 && (transposes || map->shown)))
    return TL_FAIL_AT(thread->job, op,
                      "'width' must divide the group and a row, and be 1 with a transpose or hidden tiles");
  *slot = start_product(map, op, slot, tl_format(arena, "matmul(%s, %s)", lhs->name, rhs->name));
  if (width == 1) {
    enter_group(map, op);
  } else {
    leave_group(map);
    tl_tt_set_up(thread, op);
    map->member = tl_tt_loop(thread, "g", map->group, width);
  }
  tl_c_expression d = tl_tt_loop(thread, "d", depth, 1), test;
  tl_c_expression row = tile_at(map, (int64_t[]){1, 0}), column = tile_at(map, (int64_t[]){0, 1});
  tl_c_expression lhs_tile = tl_c_index(arena, row, depth, d);
  tl_c_expression rhs_tile = transposes ? tl_c_index(arena, column, depth, d)
                                        : tl_c_index(arena, d, map->columns, column);
  if (!tl_tt_test_shown(thread, op, 2, row, d, &test))
    return false;
  tl_tt_line_if(thread, test,
                tl_format(arena, "matmul_block(%s, %s, %s, %s, %s, %s, %" PRId64 ", 1, %" PRId64 ");",
                          tl_tt_cb(thread, lhs), tl_tt_cb(thread, rhs),
                          tl_c_sum(arena, tl_tt_operand(thread, op, 0), lhs_tile).text,
                          tl_c_sum(arena, tl_tt_operand(thread, op, 1), rhs_tile).text,
                          register_text(map, slot - map->slots), transposes ? "true" : "false", width, depth));
  tl_code_end_loop(thread->code, d);
  if (width > 1)
    leave_group(map);
  return true;
}

static bool print_fetch_pair(tile_map *map, MlirOperation op) {
  tl_tt_thread *thread = map->thread;
  const tl_buffer_info *lhs = tl_tt_buffer(thread, op, "lhs", TL_IN_TILES);
  const tl_buffer_info *rhs = tl_tt_buffer(thread, op, "rhs", TL_IN_TILES);
  held_value *slot = find_slot(map, op);
  const char *name = tl_get_string(map->arena, op, "function");
  const char *part = tl_tt_repeated_part(thread, op);
  bool multiplies = !strcmp(name, "mul");
  if ((!multiplies && strcmp(name, "add") != 0 && strcmp(name, "sub") != 0) ||
      (!part && strcmp(tl_get_string(map->arena, op, "mode"), "copy") != 0))
    return TL_FAIL_AT(thread->job, op,
                      "a pair is add, sub or mul of a copy, row, column or element");
  if (!lhs || !rhs || !slot)
    return false;
  const char *formula = tl_format(map->arena, "%s(%s, %s)", name, lhs->name, rhs->name);
  *slot = multiplies ? start_product(map, op, slot, formula)
                     : (held_value){mlirOperationGetResult(op, 0), formula};
  enter_group(map, op);
  const char *target = register_text(map, slot - map->slots);
  const char *call =
      part ? tl_format(map->arena, "tl_tiles_bcast(%s, %s, ", tl_tt_constant(thread, name), part)
           : tl_format(map->arena, "%s_tiles(", name);
  tl_code_line(thread->code, "%s%s, %s, %s, %s, %s);", call, tl_tt_cb(thread, lhs),
               tl_tt_cb(thread, rhs), fetched_tile(map, op, 0, "lhs_strides"),
               fetched_tile(map, op, 1, "rhs_strides"), target);
  return true;
}

static bool print_splat(tile_map *map, MlirOperation op) {
  held_value *slot = find_slot(map, op);
  if (!slot)
    return false;
  enter_group(map, op);
  const char *value = tl_tt_operand(map->thread, op, 0).text;
  tl_code_line(map->thread->code, "tl_vector_fill(%s, %s);", register_text(map, slot - map->slots),
               value);
  *slot = (held_value){mlirOperationGetResult(op, 0), value};
  return true;
}

static held_value *slot_holding(tile_map *map, MlirValue value) {
  for (int64_t slot = 0; slot < map->registers; slot++)
    if (mlirValueEqual(map->slots[slot].value, value))
      return &map->slots[slot];
  return NULL;
}

static bool check_function(tile_map *map, MlirOperation op, tl_function *function) {
  const char *name = tl_get_string(map->arena, op, "function");
  if (!tl_function_parse(name, function) || *function == TL_FN_REM || *function == TL_FN_SHL ||
      *function == TL_FN_SHR || *function == TL_FN_CAST)
    return TL_FAIL_AT(map->thread->job, op, "the vector unit has no function '%s'", name);
  if (tl_has_attribute(op, "falls") && *function != TL_FN_EXP && *function != TL_FN_EXP2)
    return TL_FAIL_AT(map->thread->job, op, "only an exponential falls");
  return mlirOperationGetNumOperands(op) == tl_function_arity(*function) ||
         TL_FAIL_AT(map->thread->job, op, "'%s' takes %d inputs", name,
                    tl_function_arity(*function));
}

static const char *vector_call(const tile_map *map, const char *name, const char *arguments) {
  return map->part ? tl_format(map->arena, "tl_vector_on(%s, tl_vector_%s(%s));", map->part, name, arguments)
                   : tl_format(map->arena, "tl_vector_%s(%s);", name, arguments);
}

// Metalium needs constants where a call names several registers, so the group is unrolled.
static void print_combination(tile_map *map, const char *name, held_value *const *inputs,
                              int count) {
  leave_group(map);
  for (int64_t member = 0; member < map->group; member++) {
    tl_text registers = {map->arena};
    for (int i = 0; i < count; i++)
      tl_text_print(&registers, "%s%" PRId64, i ? ", " : "",
                    member + (inputs[i] - map->slots) * map->group);
    tl_c_expression test = {0};
    if (map->shown && map->group > 1)
      test.text = tl_format(map->arena, "%s & %d", map->shown, 1 << member);
    tl_tt_line_if(map->thread, test, vector_call(map, name, registers.data));
  }
}

static void print_function(tile_map *map, MlirOperation op, const char *name,
                           const held_value *input, const char *scalar) {
  const char *number = scalar ? scalar : input->scale, *form = scalar ? "scalar" : "scaled";
  if (tl_has_attribute(op, "falls")) {
    number = number ? number : "1.0f";
    form = "falling";
  }
  enter_group(map, op);
  const char *arguments = register_text(map, input - map->slots);
  if (number) {
    name = tl_format(map->arena, "%s_%s", name, form);
    arguments = tl_format(map->arena, "%s, %s", arguments, number);
  }
  tl_code_line(map->thread->code, "%s", vector_call(map, name, arguments));
}

static bool print_apply(tile_map *map, MlirOperation op) {
  enum { MOST_INPUTS = 3, LONGEST_FORMULA = 400 };
  tl_function function;
  if (slot_holding(map, mlirOperationGetResult(op, 0))) // the product before it has made the sum
    return true;
  if (!check_function(map, op, &function))
    return false;
  const char *name = tl_function_name(function), *scalar = NULL;
  int count = tl_function_arity(function);
  if (function <= TL_FN_DIV && mlirTypeIsAF32(mlirValueGetType(mlirOperationGetOperand(op, 1))))
    scalar = tl_tt_operand(map->thread, op, --count).text;
  held_value *inputs[MOST_INPUTS];
  tl_text formula = {map->arena};
  int i = 0;
  do {
    inputs[i] = slot_holding(map, mlirOperationGetOperand(op, i));
    if (!inputs[i])
      return TL_FAIL_AT(map->thread->job, op, "input %d is not in a register, or is no longer", i);
    tl_text_print(&formula, "%s%s", i ? ", " : "", inputs[i]->formula);
  } while (++i < count);

  MlirValue result = mlirOperationGetResult(op, 0);
  bool defers =
      scalar && function == TL_FN_MUL &&
      (is_followed_by(map, op, "exp", &result, 1) || is_followed_by(map, op, "exp2", &result, 1));
  if (count > 1)
    print_combination(map, name, inputs, count);
  else if (!defers)
    print_function(map, op, name, inputs[0], scalar);
  if (scalar)
    tl_text_print(&formula, ", %s", scalar);
  *inputs[0] = (held_value){result,
                            tl_format(map->arena, "%s(%s)", name,
                                      formula.length > LONGEST_FORMULA ? "..." : formula.data),
                            defers ? scalar : NULL};
  return true;
}

static bool print_mask(tile_map *map, MlirOperation op) {
  tl_tt_thread *thread = map->thread;
  held_value *input = slot_holding(map, mlirOperationGetOperand(op, 0));
  int64_t strides[2];
  if (!input)
    return TL_FAIL_AT(thread->job, op, "the input is not in a register, or is no longer");
  if (!tl_mask_strides(thread->job, op, strides))
    return false;
  enter_group(map, op);
  tl_c_expression position = tl_c_sum(
      map->arena, tl_tt_operand(thread, op, 1),
      tile_at(map, (int64_t[]){strides[0] * TL_TT_TILE_SIDE, strides[1] * TL_TT_TILE_SIDE}));
  const char *fill = tl_tt_operand(thread, op, 2).text;
  tl_code_line(thread->code, "tl_vector_mask(%s, %s, %" PRId64 ", %" PRId64 ", %s);",
               register_text(map, input - map->slots), position.text, strides[0], strides[1], fill);
  *input = (held_value){mlirOperationGetResult(op, 0),
                        tl_format(map->arena, "mask(%s, %s)", input->formula, fill)};
  return true;
}

static bool (*step_printer(MlirOperation op))(tile_map *, MlirOperation) {
  return tl_op_is(op, "df.fetch")        ? print_fetch
         : tl_op_is(op, "df.fetch_pair") ? print_fetch_pair
         : tl_op_is(op, "df.fetch_product") ? print_fetch_product
         : tl_op_is(op, "df.splat")      ? print_splat
         : tl_op_is(op, "df.apply")      ? print_apply
         : tl_op_is(op, "df.mask")       ? print_mask
                                         : NULL;
}

static bool has_only_linear_fetches(const tile_map *map, MlirBlock body) {
  static const char *const keys[] = {"strides", "lhs_strides", "rhs_strides"};
  TL_EACH_OP (step, body)
    for (int i = 0; i < TL_LENGTH(keys); i++) {
      int64_t strides[2];
      if (tl_op_is(step, "df.fetch_product") || (tl_get_integers(step, keys[i], strides, 2) == 2 && !is_linear(map, strides)))
        return false;
    }
  return true;
}

static MlirOperation hiding_of(MlirOperation map) {
  MlirOperation first = mlirBlockGetFirstOperation(tl_op_block(map, 0));
  return !mlirOperationIsNull(first) && tl_op_is(first, "df.hide") ? first : (MlirOperation){NULL};
}

static bool begin_shown_tiles(tile_map *map, MlirOperation hiding) {
  tl_tt_thread *thread = map->thread;
  const char *shown = tl_code_name(thread->code, "shown");
  tl_c_expression test;
  tl_code_line(thread->code, "uint32_t %s = 0;", shown);
  enter_group(map, hiding);
  if (!tl_tt_test_shown(thread, hiding, 0, tile_at(map, (int64_t[]){1, 0}),
                        tile_at(map, (int64_t[]){0, 1}), &test))
    return false;
  tl_tt_line_if(thread, test, tl_format(map->arena, "%s |= 1 << %s;", shown, map->member.text));
  leave_group(map);
  tl_code_line(thread->code, "if (%s) {", shown);
  tl_code_indent(thread->code);
  map->shown = shown;
  return true;
}

// A register that nothing has written is zero already.
static void end_shown_tiles(tile_map *map, MlirOperation hiding, const held_value *result) {
  tl_tt_thread *thread = map->thread;
  const char *shown = map->shown;
  double fill = tl_get_real(hiding, "fill", 0);
  map->shown = NULL;
  tl_code_close(thread->code);
  tl_tt_set_up_regions(thread, mlirOperationGetParentOperation(hiding));
  if (fill == 0)
    return;
  enter_group(map, hiding);
  tl_code_line(thread->code, "if (!(%s >> %s & 1)) tl_vector_fill(%s, %s);", shown, map->member.text,
               register_text(map, result - map->slots), tl_float_literal(&thread->printer, (float)fill).text);
  leave_group(map);
}

// NULL on failure.
static const held_value *print_steps(tile_map *map, MlirOperation op) {
  MlirOperation hiding = hiding_of(op);
  if (!mlirOperationIsNull(hiding) && !begin_shown_tiles(map, hiding))
    return NULL;
  const held_value *result = NULL;
  TL_EACH_OP (step, tl_op_block(op, 0)) {
    if (!step_printer(step))
      continue;
    if (!step_printer(step)(map, step))
      return NULL;
    result = slot_holding(map, mlirOperationGetResult(step, 0));
  }
  if (!result) {
    (void)TL_FAIL_AT(map->thread->job, op, "a map needs a fetch or a splat");
    return NULL;
  }
  if (tl_has_attribute(op, "rounded"))
    print_function(map, op, "round_for_products", result, NULL);
  leave_group(map);
  if (map->shown)
    end_shown_tiles(map, hiding, result);
  return result;
}

// A row's first tile replaces the sum, and the others are added to it.
static void print_row_sums(tile_map *map, const held_value *result, const tl_buffer_info *into,
                           const tl_buffer_info *sums) {
  tl_code *code = map->thread->code;
  const char *cb = tl_tt_cb(map->thread, sums);
  if (sums->format != into->format)
    tl_code_line(code, "pack_reconfig_data_format(%s);", cb);
  map->member = tl_tt_loop(map->thread, "g", map->group, 1);
  tl_code_line(code, "if (%s == (%s == 0)) pack_reconfig_l1_acc(true);", map->member.text, map->column.text);
  tl_code_line(code, "tl_pack_tile(%s, %s, %s);", register_text(map, result - map->slots), cb, map->row.text);
  leave_group(map);
  tl_code_line(code, "pack_reconfig_l1_acc(false);");
  if (sums->format != into->format)
    tl_code_line(code, "pack_reconfig_data_format(%s);", tl_tt_cb(map->thread, into));
}

// Gives the result's formula, or NULL on failure.
static const char *print_loops(tile_map *map, MlirOperation op, const tl_buffer_info *into,
                               const tl_buffer_info *sums) {
  tl_tt_thread *thread = map->thread;
  map->by_rows = map->columns % map->group == 0 && (sums || !has_only_linear_fetches(map, tl_op_block(op, 0)));
  map->row = tl_tt_loop(thread, "i", map->by_rows ? map->rows : 1, 1);
  map->column = tl_tt_loop(thread, map->by_rows ? "j" : "i",
                           map->by_rows ? map->columns : map->rows * map->columns, map->group);
  tl_code_line(thread->code, "tile_regs_acquire();");
  const held_value *result = print_steps(map, op);
  if (!result)
    return NULL;
  tl_tt_hand_to_packer(thread);
  enter_group(map, op);
  tl_code_line(thread->code, "tl_pack_tile(%s, %s, %s);", register_text(map, result - map->slots),
               tl_tt_cb(thread, into), tile_at(map, (int64_t[]){map->columns, 1}).text);
  leave_group(map);
  if (sums)
    print_row_sums(map, result, into, sums);
  tl_code_line(thread->code, "tile_regs_release();");
  tl_code_end_loop(thread->code, map->column);
  tl_code_end_loop(thread->code, map->row);
  return result->formula;
}

static bool find_row_sums(const tile_map *map, MlirOperation op, const tl_buffer_info **sums) {
  *sums = NULL;
  if (!tl_has_attribute(op, "row_sums"))
    return true;
  *sums = tl_tt_block(map->thread, op, "row_sums", map->rows, 1);
  return *sums && (((*sums)->format == TL_FP32 && map->columns % map->group == 0 && !mlirOperationGetNumOperands(op)) ||
         TL_FAIL_AT(map->thread->job, op, "'row_sums' needs fp32, a group that divides a row, and no 'accumulate'"));
}

static bool print_scalars(tl_tt_thread *thread, MlirOperation op) {
  TL_EACH_OP (step, tl_op_block(op, 0)) {
    if (step_printer(step) || mlirOperationEqual(step, hiding_of(op)))
      continue;
    if (!mlirOperationGetNumResults(step))
      return TL_FAIL_AT(thread->job, step, "a map holds only its steps and scalar arithmetic");
    if (!tl_print_operation(&thread->printer, step))
      return false;
  }
  return true;
}

bool tl_tt_print_map(tl_tt_thread *thread, MlirOperation op) {
  int64_t shape[2];
  tl_get_integers(op, "shape", shape, 2);
  tile_map map = {thread,
                  thread->arena,
                  shape[0],
                  shape[1],
                  tl_get_integer(op, "registers", 1),
                  tl_get_integer(op, "group", 1)};
  const tl_buffer_info *into = tl_tt_block(thread, op, "into", map.rows, map.columns), *sums;
  if (!into || !tl_tt_check_registers(thread, op, tl_multiply(map.registers, map.group)) ||
      !find_row_sums(&map, op, &sums) || !print_scalars(thread, op))
    return false;
  if (map.rows * map.columns % map.group)
    return TL_FAIL_AT(thread->job, op, "'group' must divide the block's %" PRId64 " tiles",
                      map.rows * map.columns);
  map.part = tl_has_attribute(op, "mode") ? tl_tt_repeated_part(thread, op) : NULL;
  map.slots = TL_NEW_ARRAY(map.arena, held_value, map.registers);

  // The comment comes first, but its formula is known only afterwards.
  tl_text before = thread->code->text;
  thread->code->text = (tl_text){map.arena};
  tl_tt_set_up_regions(thread, op);
  tl_c_expression accumulate =
      mlirOperationGetNumOperands(op) ? tl_tt_operand(thread, op, 0) : tl_c_literal(map.arena, 0);
  if (!tl_tt_start_accumulating(thread, op, into, accumulate))
    return false;
  const char *formula = print_loops(&map, op, into, sums);
  tl_tt_stop_accumulating(thread, accumulate);
  tl_text loops = thread->code->text;
  thread->code->text = before;
  if (!formula)
    return false;
  tl_code_comment(thread->code, "%s %s= %s", into->name,
                  tl_tt_may_accumulate(accumulate) ? "+" : "", formula);
  tl_text_append(&thread->code->text, loops.data, loops.length);
  return true;
}
