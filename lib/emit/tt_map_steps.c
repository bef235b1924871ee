// The steps of a map: what brings tiles into the registers, and what works on them there.
#include "emit/tt_map.h"

#include "support/integer.h"

#include <inttypes.h>
#include <string.h>

void tl_map_leave_group(tl_tile_map *map) {
  if (map->member.text)
    tl_code_end_loop(map->thread->code, map->member);
  map->member.text = NULL;
}

void tl_map_enter_group(tl_tile_map *map, MlirOperation op) {
  if (!tl_tt_is_set_up(map->thread, op)) {
    tl_map_leave_group(map);
    tl_tt_set_up(map->thread, op);
  }
  if (map->member.text)
    return;
  map->member = tl_tt_loop(map->thread, "g", map->group, 1);
  if (map->shown && map->group > 1)
    tl_code_line(map->thread->code, "if (!(%s >> %s & 1)) continue;", map->shown, map->member.text);
}

const char *tl_map_register(const tl_tile_map *map, int64_t slot) {
  return tl_c_sum(map->arena, map->member, tl_c_literal(map->arena, slot * map->group)).text;
}

bool tl_map_is_linear(const tl_tile_map *map, const int64_t *strides) {
  return map->rows == 1 || map->columns == 1 || strides[0] == tl_multiply(strides[1], map->columns);
}

tl_c_expression tl_map_tile(const tl_tile_map *map, const int64_t *strides) {
  tl_arena *arena = map->arena;
  tl_c_expression row = map->row, column = tl_c_sum(arena, map->column, map->member);
  if (!map->by_rows && tl_map_is_linear(map, strides))
    return tl_c_scale(arena, column, strides[map->columns == 1 ? 0 : 1]);
  if (!map->by_rows) {
    tl_c_expression width = tl_c_literal(arena, map->columns);
    row = tl_c_infix(arena, column, "/", width, TL_PRODUCT);
    column = tl_c_infix(arena, column, "%", width, TL_PRODUCT);
  }
  return tl_c_index(arena, row, strides[0], tl_c_scale(arena, column, strides[1]));
}

static const char *fetched_tile(const tl_tile_map *map, MlirOperation op, int operand,
                                const char *key) {
  int64_t strides[2] = {0};
  if (tl_get_integers(op, key, strides, 2) != 2)
    (void)TL_FAIL_AT(map->thread->job, op, "'%s' needs a row's stride and a column's", key);
  return tl_c_sum(map->arena, tl_tt_operand(map->thread, op, operand), tl_map_tile(map, strides))
      .text;
}

static tl_held_value *find_slot(tl_tile_map *map, MlirOperation op) {
  int64_t slot = tl_get_integer(op, "slot", 0);
  if (slot < map->registers)
    return &map->slots[slot];
  (void)TL_FAIL_AT(map->thread->job, op, "'slot' must be below the map's %" PRId64 " registers",
                   map->registers);
  return NULL;
}

static bool print_fetch(tl_tile_map *map, MlirOperation op) {
  tl_tt_thread *thread = map->thread;
  const tl_buffer_info *buffer = tl_tt_buffer(thread, op, "buffer", TL_IN_TILES);
  tl_held_value *slot = find_slot(map, op);
  const char *mode = tl_get_string(map->arena, op, "mode"), *part = tl_tt_repeated_part(thread, op);
  const char *call = part ? tl_format(map->arena, "tl_unary_bcast(%s, ", part)
                     : !strcmp(mode, "transpose") ? "tl_transpose_tile("
                     : !strcmp(mode, "copy")      ? "copy_tile("
                                                  : NULL;
  if (!call)
    return TL_FAIL_AT(thread->job, op, "a fetch is copy, transpose, row, column or element");
  if (!buffer || !slot)
    return false;
  tl_map_enter_group(map, op);
  tl_code_line(thread->code, "%s%s, %s, %s);", call, tl_tt_cb(thread, buffer),
               fetched_tile(map, op, 0, "strides"), tl_map_register(map, slot - map->slots));
  *slot = (tl_held_value){mlirOperationGetResult(op, 0), buffer->name};
  return true;
}

// Whether the next operation applies a function to just these values.
static bool is_followed_by(tl_tile_map *map, MlirOperation op, const char *function,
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
static tl_held_value start_product(tl_tile_map *map, MlirOperation op, const tl_held_value *slot,
                                   const char *formula) {
  MlirValue result = mlirOperationGetResult(op, 0);
  if (mlirValueIsNull(slot->value))
    return (tl_held_value){result, formula};
  if (is_followed_by(map, op, "add", (MlirValue[]){slot->value, result}, 2))
    return (tl_held_value){mlirOperationGetResult(mlirOperationGetNextInBlock(op), 0),
                           tl_format(map->arena, "add(%s, %s)", slot->formula, formula)};
  tl_map_enter_group(map, op);
  tl_code_line(map->thread->code, "tl_vector_fill(%s, 0.0f);",
               tl_map_register(map, slot - map->slots));
  return (tl_held_value){result, formula};
}

static bool print_fetch_product(tl_tile_map *map, MlirOperation op) {
  tl_tt_thread *thread = map->thread;
  tl_arena *arena = map->arena;
  int64_t depth = tl_get_integer(op, "depth", 1), width = tl_get_integer(op, "width", 1);
  bool transposes = tl_has_attribute(op, "transpose_rhs");
  const tl_buffer_info *lhs = tl_tt_block(thread, op, "lhs", map->rows, depth);
  const tl_buffer_info *rhs = tl_tt_block(thread, op, "rhs", depth, map->columns);
  tl_held_value *slot = find_slot(map, op);
  if (!lhs || !rhs || !slot)
    return false;
  if (map->group % width || map->columns % width || (width > 1 && (transposes || map->shown)))
    return TL_FAIL_AT(
        thread->job, op,
        "'width' must divide the group and a row, and be 1 with a transpose or hidden tiles");
  *slot = start_product(map, op, slot, tl_format(arena, "matmul(%s, %s)", lhs->name, rhs->name));
  if (width == 1) {
    tl_map_enter_group(map, op);
  } else {
    tl_map_leave_group(map);
    tl_tt_set_up(thread, op);
    map->member = tl_tt_loop(thread, "g", map->group, width);
  }
  tl_c_expression d = tl_tt_loop(thread, "d", depth, 1), test;
  tl_c_expression row = tl_map_tile(map, (int64_t[]){1, 0}),
                  column = tl_map_tile(map, (int64_t[]){0, 1});
  tl_c_expression lhs_tile = tl_c_index(arena, row, depth, d);
  tl_c_expression rhs_tile =
      transposes ? tl_c_index(arena, column, depth, d) : tl_c_index(arena, d, map->columns, column);
  if (!tl_tt_test_shown(thread, op, 2, row, d, &test))
    return false;
  tl_tt_line_if(thread, test,
                tl_format(arena,
                          "matmul_block(%s, %s, %s, %s, %s, %s, %" PRId64 ", 1, %" PRId64 ");",
                          tl_tt_cb(thread, lhs), tl_tt_cb(thread, rhs),
                          tl_c_sum(arena, tl_tt_operand(thread, op, 0), lhs_tile).text,
                          tl_c_sum(arena, tl_tt_operand(thread, op, 1), rhs_tile).text,
                          tl_map_register(map, slot - map->slots), transposes ? "true" : "false",
                          width, depth));
  tl_code_end_loop(thread->code, d);
  if (width > 1)
    tl_map_leave_group(map);
  return true;
}

static bool print_fetch_pair(tl_tile_map *map, MlirOperation op) {
  tl_tt_thread *thread = map->thread;
  const tl_buffer_info *lhs = tl_tt_buffer(thread, op, "lhs", TL_IN_TILES);
  const tl_buffer_info *rhs = tl_tt_buffer(thread, op, "rhs", TL_IN_TILES);
  tl_held_value *slot = find_slot(map, op);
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
                     : (tl_held_value){mlirOperationGetResult(op, 0), formula};
  tl_map_enter_group(map, op);
  const char *target = tl_map_register(map, slot - map->slots);
  const char *call =
      part ? tl_format(map->arena, "tl_tiles_bcast(%s, %s, ", tl_tt_constant(thread, name), part)
           : tl_format(map->arena, "%s_tiles(", name);
  tl_code_line(thread->code, "%s%s, %s, %s, %s, %s);", call, tl_tt_cb(thread, lhs),
               tl_tt_cb(thread, rhs), fetched_tile(map, op, 0, "lhs_strides"),
               fetched_tile(map, op, 1, "rhs_strides"), target);
  return true;
}

static bool print_splat(tl_tile_map *map, MlirOperation op) {
  tl_held_value *slot = find_slot(map, op);
  if (!slot)
    return false;
  tl_map_enter_group(map, op);
  const char *value = tl_tt_operand(map->thread, op, 0).text;
  tl_code_line(map->thread->code, "tl_vector_fill(%s, %s);",
               tl_map_register(map, slot - map->slots), value);
  *slot = (tl_held_value){mlirOperationGetResult(op, 0), value};
  return true;
}

tl_held_value *tl_map_slot_holding(tl_tile_map *map, MlirValue value) {
  for (int64_t slot = 0; slot < map->registers; slot++)
    if (mlirValueEqual(map->slots[slot].value, value))
      return &map->slots[slot];
  return NULL;
}

static bool check_function(tl_tile_map *map, MlirOperation op, tl_function *function) {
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

static const char *vector_call(const tl_tile_map *map, const char *name, const char *arguments) {
  return map->part ? tl_format(map->arena, "tl_vector_on(%s, tl_vector_%s(%s));", map->part, name,
                               arguments)
                   : tl_format(map->arena, "tl_vector_%s(%s);", name, arguments);
}

// Metalium needs constants where a call names several registers, so the group is unrolled.
static void print_combination(tl_tile_map *map, const char *name, tl_held_value *const *inputs,
                              int count) {
  tl_map_leave_group(map);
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

void tl_map_print_function(tl_tile_map *map, MlirOperation op, const char *name,
                           const tl_held_value *input, const char *scalar) {
  const char *number = scalar ? scalar : input->scale, *form = scalar ? "scalar" : "scaled";
  if (tl_has_attribute(op, "falls")) {
    number = number ? number : "1.0f";
    form = "falling";
  }
  tl_map_enter_group(map, op);
  const char *arguments = tl_map_register(map, input - map->slots);
  if (number) {
    name = tl_format(map->arena, "%s_%s", name, form);
    arguments = tl_format(map->arena, "%s, %s", arguments, number);
  }
  tl_code_line(map->thread->code, "%s", vector_call(map, name, arguments));
}

static bool print_apply(tl_tile_map *map, MlirOperation op) {
  enum { MOST_INPUTS = 3, LONGEST_FORMULA = 400 };
  tl_function function;
  if (tl_map_slot_holding(map,
                          mlirOperationGetResult(op, 0))) // the product before it has made the sum
    return true;
  if (!check_function(map, op, &function))
    return false;
  const char *name = tl_function_name(function), *scalar = NULL;
  int count = tl_function_arity(function);
  if (function <= TL_FN_DIV && mlirTypeIsAF32(mlirValueGetType(mlirOperationGetOperand(op, 1))))
    scalar = tl_tt_operand(map->thread, op, --count).text;
  tl_held_value *inputs[MOST_INPUTS];
  tl_text formula = {map->arena};
  int i = 0;
  do {
    inputs[i] = tl_map_slot_holding(map, mlirOperationGetOperand(op, i));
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
    tl_map_print_function(map, op, name, inputs[0], scalar);
  if (scalar)
    tl_text_print(&formula, ", %s", scalar);
  *inputs[0] = (tl_held_value){result,
                               tl_format(map->arena, "%s(%s)", name,
                                         formula.length > LONGEST_FORMULA ? "..." : formula.data),
                               defers ? scalar : NULL};
  return true;
}

static bool print_mask(tl_tile_map *map, MlirOperation op) {
  tl_tt_thread *thread = map->thread;
  tl_held_value *input = tl_map_slot_holding(map, mlirOperationGetOperand(op, 0));
  int64_t strides[2];
  if (!input)
    return TL_FAIL_AT(thread->job, op, "the input is not in a register, or is no longer");
  if (!tl_mask_strides(thread->job, op, strides))
    return false;
  tl_map_enter_group(map, op);
  tl_c_expression position = tl_c_sum(
      map->arena, tl_tt_operand(thread, op, 1),
      tl_map_tile(map, (int64_t[]){strides[0] * TL_TT_TILE_SIDE, strides[1] * TL_TT_TILE_SIDE}));
  const char *fill = tl_tt_operand(thread, op, 2).text;
  tl_code_line(thread->code, "tl_vector_mask(%s, %s, %" PRId64 ", %" PRId64 ", %s);",
               tl_map_register(map, input - map->slots), position.text, strides[0], strides[1],
               fill);
  *input = (tl_held_value){mlirOperationGetResult(op, 0),
                           tl_format(map->arena, "mask(%s, %s)", input->formula, fill)};
  return true;
}

tl_map_printer *tl_map_step_printer(MlirOperation op) {
  return tl_op_is(op, "df.fetch")           ? print_fetch
         : tl_op_is(op, "df.fetch_pair")    ? print_fetch_pair
         : tl_op_is(op, "df.fetch_product") ? print_fetch_product
         : tl_op_is(op, "df.splat")         ? print_splat
         : tl_op_is(op, "df.apply")         ? print_apply
         : tl_op_is(op, "df.mask")          ? print_mask
                                            : NULL;
}
