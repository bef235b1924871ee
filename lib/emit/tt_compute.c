// The compute thread's products, reductions and changes of layout.
#include "emit/tt.h"

#include "support/integer.h"

#include <inttypes.h>
#include <string.h>

bool tl_tt_check_registers(tl_tt_thread *thread, MlirOperation op, int64_t count) {
  const tl_matrix_unit *unit = &thread->executable->machine->matrix;
  int limit = thread->kernel->wide_accumulator ? unit->wide_registers : unit->narrow_registers;
  return count <= limit ||
         TL_FAIL_AT(thread->job, op, "this needs %" PRId64 " accumulator registers, of %d", count,
                    limit);
}

bool tl_tt_test_shown(tl_tt_thread *thread, MlirOperation op, int operand, tl_c_expression row,
                      tl_c_expression column, tl_c_expression *test) {
  tl_arena *arena = thread->arena;
  int64_t strides[2];
  *test = (tl_c_expression){0};
  if (operand >= mlirOperationGetNumOperands(op))
    return true;
  if (!tl_mask_strides(thread->job, op, strides))
    return false;
  tl_c_expression corner = tl_c_index(arena, row, strides[0] * TL_TT_TILE_SIDE,
                                      tl_c_scale(arena, column, strides[1] * TL_TT_TILE_SIDE));
  int64_t fall = (TL_TT_TILE_SIDE - 1) * (tl_min(strides[0], 0) + tl_min(strides[1], 0));
  *test = tl_c_infix(arena, tl_c_sum(arena, tl_tt_operand(thread, op, operand), corner), "<",
                     tl_c_literal(arena, -fall), TL_COMPARISON);
  return true;
}

void tl_tt_line_if(tl_tt_thread *thread, tl_c_expression test, const char *statement) {
  if (test.text)
    tl_code_line(thread->code, "if (%s) %s", test.text, statement);
  else
    tl_code_line(thread->code, "%s", statement);
}

void tl_tt_hand_to_packer(tl_tt_thread *thread) {
  tl_code_line(thread->code, "tile_regs_commit();");
  tl_code_line(thread->code, "tile_regs_wait();");
}

bool tl_tt_may_accumulate(tl_c_expression accumulate) {
  return !accumulate.is_literal || accumulate.literal;
}

// The packer adds in local memory, so partial sums never pass through the narrower inputs.
bool tl_tt_start_accumulating(tl_tt_thread *thread, MlirOperation op, const tl_buffer_info *into,
                              tl_c_expression accumulate) {
  if (!tl_tt_may_accumulate(accumulate))
    return true;
  if (into->format != TL_BF16 && into->format != TL_FP32)
    return TL_FAIL_AT(thread->job, op, "sums cannot accumulate in %s; give @%s bf16 or fp32",
                      tl_dtype_name(into->format), into->name);
  tl_code_line(thread->code, "pack_reconfig_l1_acc(%s);", accumulate.text);
  return true;
}

void tl_tt_stop_accumulating(tl_tt_thread *thread, tl_c_expression accumulate) {
  if (tl_tt_may_accumulate(accumulate))
    tl_code_line(thread->code, "pack_reconfig_l1_acc(false);");
}

typedef struct {
  const char *lhs, *rhs, *into, *partials;
  tl_c_expression lhs_offset, rhs_offset;
  int64_t m, n, k, sub_rows, sub_columns;
  bool transposes;
} product;

// One call takes neighbouring tiles of the right operand. Those of a transposed operand are not
// neighbours, so it goes a column at a time, and the registers hold the sub-block by columns.
static void multiply_sub_block(tl_tt_thread *thread, const product *p, tl_c_expression i,
                               tl_c_expression j) {
  tl_arena *arena = thread->arena;
  tl_c_expression c = tl_tt_loop(thread, "c", p->transposes ? p->sub_columns : 1, 1);
  tl_c_expression d = tl_tt_loop(thread, "d", p->k, 1);
  tl_c_expression rhs_tile = p->transposes ? tl_c_index(arena, tl_c_sum(arena, j, c), p->k, d)
                                           : tl_c_index(arena, d, p->n, j);
  tl_code_line(
      thread->code, "matmul_block(%s, %s, %s, %s, %s, %s, %" PRId64 ", %" PRId64 ", %" PRId64 ");",
      p->lhs, p->rhs, tl_c_sum(arena, p->lhs_offset, tl_c_index(arena, i, p->k, d)).text,
      tl_c_sum(arena, p->rhs_offset, rhs_tile).text, tl_c_scale(arena, c, p->sub_rows).text,
      p->transposes ? "true" : "false", p->transposes ? 1 : p->sub_columns, p->sub_rows, p->k);
  tl_code_end_loop(thread->code, d);
  tl_code_end_loop(thread->code, c);
}

// Moves a sub-block between the registers and a buffer, where it is a piece of its own or else lies
// at (i, j) of a block.
static void move_sub_block(tl_tt_thread *thread, const product *p, bool packs, bool is_piece,
                           tl_c_expression i, tl_c_expression j) {
  tl_arena *arena = thread->arena;
  const char *cb = packs ? p->into : p->partials;
  int64_t tiles = p->sub_rows * p->sub_columns;
  if (is_piece)
    tl_code_line(thread->code, "%s(%s, %" PRId64 ");", packs ? "cb_reserve_back" : "cb_wait_front",
                 cb, tiles);
  tl_c_expression r = tl_tt_loop(thread, "r", p->sub_rows, 1);
  tl_c_expression c = tl_tt_loop(thread, "c", p->sub_columns, 1);
  tl_c_expression slot = p->transposes ? tl_c_index(arena, c, p->sub_rows, r)
                                       : tl_c_index(arena, r, p->sub_columns, c);
  tl_c_expression tile =
      is_piece ? tl_c_index(arena, r, p->sub_columns, c)
               : tl_c_index(arena, tl_c_sum(arena, i, r), p->n, tl_c_sum(arena, j, c));
  if (packs)
    tl_code_line(thread->code, "tl_pack_tile(%s, %s, %s);", slot.text, cb, tile.text);
  else
    tl_code_line(thread->code, "copy_tile(%s, %s, %s);", cb, tile.text, slot.text);
  tl_code_end_loop(thread->code, c);
  tl_code_end_loop(thread->code, r);
  if (is_piece)
    tl_code_line(thread->code, "%s(%s, %" PRId64 ");", packs ? "cb_push_back" : "cb_pop_front", cb,
                 tiles);
}

static void reload_sub_block(tl_tt_thread *thread, MlirOperation op, const product *p,
                             tl_c_expression accumulate, tl_c_expression i, tl_c_expression j) {
  if (!accumulate.is_literal) {
    tl_code_line(thread->code, "if (%s) {", accumulate.text);
    tl_code_indent(thread->code);
  }
  tl_code_line(thread->code, "tl_reconfig_data_format(%s, %s);", p->partials, p->lhs);
  tl_code_line(thread->code, "copy_tile_init(%s);", p->partials);
  move_sub_block(thread, p, false, tl_has_attribute(op, "pops_pieces"), i, j);
  thread->settings[TL_TT_INPUT_FORMATS] = thread->settings[TL_TT_OPERATION] = NULL;
  tl_tt_set_up(thread, op);
  if (!accumulate.is_literal)
    tl_code_close(thread->code);
}

static tl_c_expression live_tiles(tl_tt_thread *thread, MlirOperation op, int side, int64_t all) {
  enum { FIRST_LIVE_OPERAND = 3 };
  return FIRST_LIVE_OPERAND + side < mlirOperationGetNumOperands(op)
             ? tl_tt_operand(thread, op, FIRST_LIVE_OPERAND + side)
             : tl_c_literal(thread->arena, all);
}

static bool print_matmul(tl_tt_thread *thread, MlirOperation op) {
  int64_t shape[3], sub_block[2];
  tl_get_integers(op, "shape", shape, 3);
  tl_get_integers(op, "sub_block", sub_block, 2);
  const tl_buffer_info *lhs = tl_tt_block(thread, op, "lhs", shape[0], shape[2]);
  const tl_buffer_info *rhs = tl_tt_block(thread, op, "rhs", shape[2], shape[1]);
  const tl_buffer_info *into = tl_tt_block(thread, op, "into", shape[0], shape[1]);
  bool reloads = tl_has_attribute(op, "partials");
  const tl_buffer_info *partials =
      reloads ? tl_tt_block(thread, op, "partials", shape[0], shape[1]) : NULL;
  if (!lhs || !rhs || !into || (reloads && !partials) ||
      !tl_tt_check_registers(thread, op, tl_multiply(sub_block[0], sub_block[1])))
    return false;
  if (shape[0] % sub_block[0] || shape[1] % sub_block[1])
    return TL_FAIL_AT(thread->job, op,
                      "'sub_block' must divide the result's %" PRId64 " x %" PRId64, shape[0],
                      shape[1]);
  product p = {.lhs = tl_tt_cb(thread, lhs),
               .rhs = tl_tt_cb(thread, rhs),
               .into = tl_tt_cb(thread, into),
               .partials = partials ? tl_tt_cb(thread, partials) : NULL,
               .lhs_offset = tl_tt_operand(thread, op, 0),
               .rhs_offset = tl_tt_operand(thread, op, 1),
               .m = shape[0],
               .n = shape[1],
               .k = shape[2],
               .sub_rows = sub_block[0],
               .sub_columns = sub_block[1],
               .transposes = tl_has_attribute(op, "transpose_rhs")};
  tl_c_expression accumulate = tl_tt_operand(thread, op, 2);

  tl_code_comment(thread->code,
                  "%s %s= %s (%" PRId64 " x %" PRId64 " tiles) times %s%s (%" PRId64 " x %" PRId64
                  ")",
                  into->name, tl_tt_may_accumulate(accumulate) ? "+" : "", lhs->name, p.m, p.k,
                  rhs->name, p.transposes ? " transposed" : "", p.k, p.n);
  tl_tt_set_up(thread, op);
  if (!reloads && !tl_tt_start_accumulating(thread, op, into, accumulate))
    return false;
  tl_c_expression i = tl_code_loop(thread->code, "i", live_tiles(thread, op, 0, p.m), p.sub_rows);
  tl_c_expression j =
      tl_code_loop(thread->code, "j", live_tiles(thread, op, 1, p.n), p.sub_columns);
  tl_code_line(thread->code, "tile_regs_acquire();");
  if (reloads && tl_tt_may_accumulate(accumulate))
    reload_sub_block(thread, op, &p, accumulate, i, j);
  multiply_sub_block(thread, &p, i, j);
  tl_tt_hand_to_packer(thread);
  move_sub_block(thread, &p, true, tl_has_attribute(op, "pushes_pieces"), i, j);
  tl_code_line(thread->code, "tile_regs_release();");
  tl_code_end_loop(thread->code, j);
  tl_code_end_loop(thread->code, i);
  if (!reloads)
    tl_tt_stop_accumulating(thread, accumulate);
  return true;
}

typedef struct {
  const char *input, *ones, *into;
  const char *combiner, *part; // NULL for a reduction by product
  int64_t results, terms;      // tiles of the result, and of the input for each
  int64_t result_stride, term_stride;
} reduction;

static bool print_reduction_loops(tl_tt_thread *thread, MlirOperation op, const reduction *r) {
  tl_arena *arena = thread->arena;
  tl_c_expression offset = tl_tt_operand(thread, op, 0), test;
  tl_c_expression i = tl_tt_loop(thread, "i", r->results, 1);
  tl_code_line(thread->code, "tile_regs_acquire();");
  tl_c_expression j = tl_tt_loop(thread, "j", r->terms, 1);
  tl_c_expression tile = tl_c_sum(
      arena, offset, tl_c_index(arena, i, r->result_stride, tl_c_scale(arena, j, r->term_stride)));
  bool by_rows = !strcmp(r->part, "TL_COLUMN");
  if (!tl_tt_test_shown(thread, op, 2, by_rows ? i : j, by_rows ? j : i, &test))
    return false;
  // A maximum needs at least one tile.
  if (test.text)
    test.text = j.is_literal || !r->result_stride
                    ? NULL
                    : tl_format(arena, "%s == 0 || %s", j.text, test.text);
  tl_tt_line_if(thread, test,
                r->combiner ? tl_format(arena, "tl_reduce_tile(%s, %s, %s, %s, %s, 0);",
                                        r->combiner, r->part, r->input, r->ones, tile.text)
                            : tl_format(arena, "matmul_block(%s, %s, %s, 0, 0, false, 1, 1, 1);",
                                        r->input, r->ones, tile.text));
  tl_code_end_loop(thread->code, j);
  tl_tt_hand_to_packer(thread);
  tl_code_line(thread->code, "tl_pack_tile(0, %s, %s);", r->into, i.text);
  tl_code_line(thread->code, "tile_regs_release();");
  tl_code_end_loop(thread->code, i);
  return true;
}

static bool print_reduce(tl_tt_thread *thread, MlirOperation op) {
  const char *combiner = tl_get_string(thread->arena, op, "combiner");
  const char *across = tl_get_string(thread->arena, op, "across");
  tl_c_expression accumulate = tl_tt_operand(thread, op, 1);
  bool adds = !strcmp(combiner, "add");
  if (!adds && (strcmp(combiner, "max") != 0 || tl_tt_may_accumulate(accumulate)))
    return TL_FAIL_AT(thread->job, op, "a reduction is \"add\", or \"max\" without accumulating");
  int64_t shape[2];
  tl_get_integers(op, "shape", shape, 2);
  reduction r;
  if (!strcmp(across, "columns"))
    r = (reduction){.part = "TL_COLUMN", shape[0], shape[1], shape[1], 1};
  else if (!strcmp(across, "rows"))
    r = (reduction){.part = "TL_ROW", shape[1], shape[0], 1, shape[1]};
  else if (!strcmp(across, "both"))
    r = (reduction){.part = "TL_ELEMENT", 1, tl_multiply(shape[0], shape[1]), 0, 1};
  else
    return TL_FAIL_AT(thread->job, op, "a reduction is across \"columns\", \"rows\" or \"both\"");
  const tl_buffer_info *input = tl_tt_block(thread, op, "buffer", shape[0], shape[1]);
  const tl_buffer_info *ones = tl_tt_block(thread, op, "ones", 1, 1);
  const tl_buffer_info *into = tl_tt_block(thread, op, "into", r.results, 1);
  if (!input || !ones || !into)
    return false;
  r.input = tl_tt_cb(thread, input);
  r.ones = tl_tt_cb(thread, ones);
  r.into = tl_tt_cb(thread, into);
  r.combiner = tl_tt_reduces_by_product(thread, op) ? NULL : tl_tt_constant(thread, combiner);

  tl_code_comment(thread->code, "%s %s= the %s of %s across %s", into->name,
                  tl_tt_may_accumulate(accumulate) ? "+" : "", adds ? "sum" : "maximum",
                  input->name, strcmp(across, "both") ? across : "rows and columns");
  tl_tt_set_up(thread, op);
  if (r.combiner)
    tl_code_line(thread->code, "tl_reduce_init(%s, %s, %s, %s, %s);", r.combiner, r.part, r.input,
                 r.ones, r.into);
  if (!tl_tt_start_accumulating(thread, op, into, accumulate) ||
      !print_reduction_loops(thread, op, &r))
    return false;
  tl_tt_stop_accumulating(thread, accumulate);
  if (r.combiner)
    tl_code_line(thread->code, "tl_reduce_uninit(%s, %s);", r.part, r.into);
  return true;
}

static bool print_relayout(tl_tt_thread *thread, MlirOperation op) {
  bool tilizes = tl_op_is(op, "df.tilize");
  int64_t shape[2];
  tl_get_integers(op, "shape", shape, 2);
  const tl_buffer_info *from =
      tl_tt_buffer(thread, op, "buffer", tilizes ? TL_IN_ROWS : TL_IN_TILES);
  const tl_buffer_info *to = tl_tt_buffer(thread, op, "into", tilizes ? TL_IN_TILES : TL_IN_ROWS);
  if (!from || !to)
    return false;
  if (from->format != to->format || (to->format != TL_BF16 && to->format != TL_FP32))
    return TL_FAIL_AT(thread->job, op, "@%s and @%s must both be bf16, or both fp32", from->name,
                      to->name);
  const char *verb = tilizes ? "tilize" : "untilize";
  const char *in = tl_tt_cb(thread, from), *out = tl_tt_cb(thread, to);
  const char *width = tl_c_literal(thread->arena, shape[1]).text;

  tl_code_gap(thread->code);
  tl_code_comment(thread->code, "%s = %s as %s", to->name, from->name, tilizes ? "tiles" : "rows");
  tl_tt_set_up(thread, op);
  tl_code_line(thread->code, "tl_%s_init(%s, %s, %s);", verb, in, width, out);
  tl_c_expression row = tl_tt_loop(thread, "i", shape[0], 1);
  tl_code_line(thread->code, "cb_wait_front(%s, %s);", in, width);
  tl_code_line(thread->code, "cb_reserve_back(%s, %s);", out, width);
  tl_code_line(thread->code, "tl_%s_block(%s, %s, %s);", verb, in, width, out);
  tl_code_line(thread->code, "cb_push_back(%s, %s);", out, width);
  tl_code_line(thread->code, "cb_pop_front(%s, %s);", in, width);
  tl_code_end_loop(thread->code, row);
  tl_code_line(thread->code, "tl_%s_uninit(%s, %s);", verb, in, out);
  thread->step_end = thread->code->text.length;
  return true;
}

const tl_tt_rule tl_tt_compute_rules[] = {
    {"df.matmul", print_matmul},       {"df.reduce_tiles", print_reduce},
    {"df.tilize", print_relayout},     {"df.untilize", print_relayout},
    {"df.map_tiles", tl_tt_print_map}, {NULL},
};
