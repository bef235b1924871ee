// `df.map_tiles`: elementwise work in the accumulator's registers, a group of tiles at a time.
#include "emit/tt_map.h"

#include "support/integer.h"

#include <inttypes.h>

static bool has_only_linear_fetches(const tl_tile_map *map, MlirBlock body) {
  static const char *const keys[] = {"strides", "lhs_strides", "rhs_strides"};
  TL_EACH_OP (step, body)
    for (int i = 0; i < TL_LENGTH(keys); i++) {
      int64_t strides[2];
      if (tl_op_is(step, "df.fetch_product") ||
          (tl_get_integers(step, keys[i], strides, 2) == 2 && !tl_map_is_linear(map, strides)))
        return false;
    }
  return true;
}

static MlirOperation hiding_of(MlirOperation map) {
  MlirOperation first = mlirBlockGetFirstOperation(tl_op_block(map, 0));
  return !mlirOperationIsNull(first) && tl_op_is(first, "df.hide") ? first : (MlirOperation){NULL};
}

static bool begin_shown_tiles(tl_tile_map *map, MlirOperation hiding) {
  tl_tt_thread *thread = map->thread;
  const char *shown = tl_code_name(thread->code, "shown");
  tl_c_expression test;
  tl_code_line(thread->code, "uint32_t %s = 0;", shown);
  tl_map_enter_group(map, hiding);
  if (!tl_tt_test_shown(thread, hiding, 0, tl_map_tile(map, (int64_t[]){1, 0}),
                        tl_map_tile(map, (int64_t[]){0, 1}), &test))
    return false;
  tl_tt_line_if(thread, test, tl_format(map->arena, "%s |= 1 << %s;", shown, map->member.text));
  tl_map_leave_group(map);
  tl_code_line(thread->code, "if (%s) {", shown);
  tl_code_indent(thread->code);
  map->shown = shown;
  return true;
}

// A register that nothing has written is zero already.
static void end_shown_tiles(tl_tile_map *map, MlirOperation hiding, const tl_held_value *result) {
  tl_tt_thread *thread = map->thread;
  const char *shown = map->shown;
  double fill = tl_get_real(hiding, "fill", 0);
  map->shown = NULL;
  tl_code_close(thread->code);
  tl_tt_set_up_regions(thread, mlirOperationGetParentOperation(hiding));
  if (fill == 0)
    return;
  tl_map_enter_group(map, hiding);
  tl_code_line(thread->code, "if (!(%s >> %s & 1)) tl_vector_fill(%s, %s);", shown,
               map->member.text, tl_map_register(map, result - map->slots),
               tl_float_literal(&thread->printer, (float)fill).text);
  tl_map_leave_group(map);
}

// NULL on failure.
static const tl_held_value *print_steps(tl_tile_map *map, MlirOperation op) {
  MlirOperation hiding = hiding_of(op);
  if (!mlirOperationIsNull(hiding) && !begin_shown_tiles(map, hiding))
    return NULL;
  const tl_held_value *result = NULL;
  TL_EACH_OP (step, tl_op_block(op, 0)) {
    if (!tl_map_step_printer(step))
      continue;
    if (!tl_map_step_printer(step)(map, step))
      return NULL;
    result = tl_map_slot_holding(map, mlirOperationGetResult(step, 0));
  }
  if (!result) {
    (void)TL_FAIL_AT(map->thread->job, op, "a map needs a fetch or a splat");
    return NULL;
  }
  if (tl_has_attribute(op, "rounded"))
    tl_map_print_function(map, op, "round_for_products", result, NULL);
  tl_map_leave_group(map);
  if (map->shown)
    end_shown_tiles(map, hiding, result);
  return result;
}

// A row's first tile replaces the sum, and the others are added to it.
static void print_row_sums(tl_tile_map *map, const tl_held_value *result,
                           const tl_buffer_info *into, const tl_buffer_info *sums) {
  tl_code *code = map->thread->code;
  const char *cb = tl_tt_cb(map->thread, sums);
  if (sums->format != into->format)
    tl_code_line(code, "pack_reconfig_data_format(%s);", cb);
  map->member = tl_tt_loop(map->thread, "g", map->group, 1);
  tl_code_line(code, "if (%s == (%s == 0)) pack_reconfig_l1_acc(true);", map->member.text,
               map->column.text);
  tl_code_line(code, "tl_pack_tile(%s, %s, %s);", tl_map_register(map, result - map->slots), cb,
               map->row.text);
  tl_map_leave_group(map);
  tl_code_line(code, "pack_reconfig_l1_acc(false);");
  if (sums->format != into->format)
    tl_code_line(code, "pack_reconfig_data_format(%s);", tl_tt_cb(map->thread, into));
}

// Gives the result's formula, or NULL on failure.
static const char *print_loops(tl_tile_map *map, MlirOperation op, const tl_buffer_info *into,
                               const tl_buffer_info *sums) {
  tl_tt_thread *thread = map->thread;
  map->by_rows =
      map->columns % map->group == 0 && (sums || !has_only_linear_fetches(map, tl_op_block(op, 0)));
  map->row = tl_tt_loop(thread, "i", map->by_rows ? map->rows : 1, 1);
  map->column = tl_tt_loop(thread, map->by_rows ? "j" : "i",
                           map->by_rows ? map->columns : map->rows * map->columns, map->group);
  tl_code_line(thread->code, "tile_regs_acquire();");
  const tl_held_value *result = print_steps(map, op);
  if (!result)
    return NULL;
  tl_tt_hand_to_packer(thread);
  tl_map_enter_group(map, op);
  tl_code_line(thread->code, "tl_pack_tile(%s, %s, %s);", tl_map_register(map, result - map->slots),
               tl_tt_cb(thread, into), tl_map_tile(map, (int64_t[]){map->columns, 1}).text);
  tl_map_leave_group(map);
  if (sums)
    print_row_sums(map, result, into, sums);
  tl_code_line(thread->code, "tile_regs_release();");
  tl_code_end_loop(thread->code, map->column);
  tl_code_end_loop(thread->code, map->row);
  return result->formula;
}

static bool find_row_sums(const tl_tile_map *map, MlirOperation op, const tl_buffer_info **sums) {
  *sums = NULL;
  if (!tl_has_attribute(op, "row_sums"))
    return true;
  *sums = tl_tt_block(map->thread, op, "row_sums", map->rows, 1);
  return *sums &&
         (((*sums)->format == TL_FP32 && map->columns % map->group == 0 &&
           !mlirOperationGetNumOperands(op)) ||
          TL_FAIL_AT(map->thread->job, op,
                     "'row_sums' needs fp32, a group that divides a row, and no 'accumulate'"));
}

static bool print_scalars(tl_tt_thread *thread, MlirOperation op) {
  TL_EACH_OP (step, tl_op_block(op, 0)) {
    if (tl_map_step_printer(step) || mlirOperationEqual(step, hiding_of(op)))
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
  tl_tile_map map = {thread,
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
  map.slots = TL_NEW_ARRAY(map.arena, tl_held_value, map.registers);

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
