// A mover's operations on off-chip and local memory.
#include "emit/tt.h"

#include "emit/tt_page_order.h"
#include "support/integer.h"
#include "support/number.h"

#include <inttypes.h>
#include <string.h>

// A scratch buffer is staging space, then a line for each storage, which `load_element` keeps.
enum { SMALLEST_LINE_BYTES = 64 };

static const tl_storage_info *find_storage(tl_tt_thread *thread, MlirOperation op,
                                           tl_page_layout layout) {
  const char *name = tl_get_string(thread->arena, op, "storage");
  const tl_storage_info *storage = tl_find_storage_info(thread->executable, name);
  if (storage && storage->layout == layout)
    return storage;
  (void)TL_FAIL_AT(thread->job, op, "@%s must be a storage with the layout \"%s\"", name,
                   tl_page_layout_names[layout]);
  return NULL;
}

static const char *storage_name(tl_tt_thread *thread, const tl_storage_info *storage) {
  thread->uses_spans |= storage->layout == TL_IN_ROWS;
  return tl_tt_argument(thread, TL_ARGUMENT_STORAGE, storage->name);
}

static bool check_same_format(tl_tt_thread *thread, MlirOperation op,
                              const tl_storage_info *storage, const tl_buffer_info *buffer) {
  return storage->format == buffer->format ||
         TL_FAIL_AT(thread->job, op, "a transfer cannot convert: give @%s the format %s of @%s",
                    buffer->name, tl_dtype_name(storage->format), storage->name);
}

static bool check_element_format(tl_tt_thread *thread, MlirOperation op, tl_dtype format) {
  return !tl_dtype_is_float(format) || format == TL_BF16 || format == TL_FP32 ||
         TL_FAIL_AT(thread->job, op, "a mover cannot handle elements of %s; use bf16 or fp32",
                    tl_dtype_name(format));
}

static tl_c_expression end_of(tl_tt_thread *thread, const tl_buffer_info *buffer, bool front) {
  return tl_c_atom(tl_format(thread->arena, "%s(%s)", front ? "get_read_ptr" : "get_write_ptr",
                             tl_tt_cb(thread, buffer)));
}

// The address of the position that an operand gives in a rows buffer.
static const char *element_address(tl_tt_thread *thread, const tl_buffer_info *buffer, bool front,
                                   MlirOperation op, int operand) {
  tl_c_expression offset = tl_c_scale(thread->arena, tl_tt_operand(thread, op, operand),
                                      tl_dtype_bytes(buffer->format, 1));
  return tl_c_sum(thread->arena, end_of(thread, buffer, front), offset).text;
}

// How many rows storages the thread uses among the first `count` arguments.
static int count_rows_storages(const tl_tt_thread *thread, int count) {
  int found = 0;
  for (int i = 0; i < count; i++) {
    const tl_argument_info *argument = &thread->kernel->arguments.items[i];
    found += thread->arguments[i].is_used && argument->what == TL_ARGUMENT_STORAGE &&
             tl_find_storage_info(thread->executable, argument->name)->layout == TL_IN_ROWS;
  }
  return found;
}

bool tl_tt_declare_scratch(tl_tt_thread *thread, tl_code *code) {
  const tl_offchip_memory *offchip = &thread->executable->machine->offchip;
  MlirOperation op = thread->info->op;
  if (!tl_has_attribute(op, "scratch"))
    return TL_FAIL_AT(thread->job, op, "a thread that moves spans or elements needs a 'scratch'");
  const tl_buffer_info *scratch = tl_tt_buffer(thread, op, "scratch", TL_IN_SCRATCH);
  if (!scratch)
    return false;
  int64_t alignment = tl_max(offchip->read_alignment_bytes, offchip->write_alignment_bytes);
  int64_t line_bytes = tl_max(alignment, SMALLEST_LINE_BYTES);
  int64_t staging_lines = scratch->tiles * scratch->tile_bytes / line_bytes -
                          count_rows_storages(thread, thread->kernel->arguments.count);
  if (staging_lines < 2)
    return TL_FAIL_AT(thread->job, op, "@%s is too small; give it another tile", scratch->name);
  tl_code_line(code,
               "const tl_scratch scratch = {.address = %s, .staging_bytes = %" PRId64
               ", .line_bytes = %" PRId64 ", .read_alignment = %" PRId64
               ", .write_alignment = %" PRId64 "};",
               end_of(thread, scratch, false).text, staging_lines * line_bytes, line_bytes,
               offchip->read_alignment_bytes, offchip->write_alignment_bytes);
  return true;
}

static const char *open_tensor(tl_tt_thread *thread, const tl_storage_info *storage, int argument) {
  const tl_local_shards *shards = &storage->local;
  if (!shards->cut)
    return tl_format(thread->arena, "tl_dram(tl_arg(%d), %" PRId64 ")", argument,
                     storage->page_bytes);
  return tl_format(
      thread->arena,
      "tl_sharded(tl_arg(%d), %" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 ", %s, %" PRId64
      ", %d, %d)",
      argument, storage->page_bytes, shards->pages[1], shards->shard[0], shards->shard[1],
      shards->column_major ? "TL_ALONG_Y" : "TL_ALONG_X", shards->cores[shards->column_major],
      tl_find_argument(thread->kernel, TL_ARGUMENT_NETWORK_POSITION, tl_holder_names[0]),
      tl_find_argument(thread->kernel, TL_ARGUMENT_NETWORK_POSITION, tl_holder_names[1]));
}

bool tl_tt_declare_storage(tl_tt_thread *thread, tl_code *code, int argument) {
  const tl_storage_info *storage =
      tl_find_storage_info(thread->executable, thread->kernel->arguments.items[argument].name);
  const char *name = thread->arguments[argument].name;
  const char *tensor = open_tensor(thread, storage, argument);
  if (storage->layout == TL_IN_TILES) {
    tl_code_line(code, "const tl_tensor %s = %s;", name, tensor);
    return tl_tt_declare_page_order(thread, code, storage, name);
  }
  if (tl_multiply(tl_multiply(storage->view[0], storage->view[1]), storage->view[2]) > UINT32_MAX)
    return TL_FAIL_AT(thread->job, storage->op, "@%s has too many elements for 32-bit offsets",
                      storage->name);
  tl_code_line(code, "tl_rows %s = tl_open_rows(%s, %" PRId64 ", %" PRId64 ", %s, scratch, %d);",
               name, tensor, storage->view[2], tl_dtype_bytes(storage->format, 1),
               tl_has_attribute(storage->op, "written") ? "TL_WRITTEN" : "TL_READ_ONLY",
               count_rows_storages(thread, argument));
  return true;
}

// The address of the block after the one at the back, which may be at the buffer's start again.
static tl_c_expression declare_next_block(tl_tt_thread *thread, const tl_buffer_info *buffer,
                                          int64_t tiles) {
  const char *name = tl_code_name(thread->code, "next_block");
  tl_code_line(thread->code, "const uint32_t %s = tl_address_ahead(%s, %" PRId64 ");", name,
               tl_tt_cb(thread, buffer), tiles);
  return tl_c_atom(name);
}

static bool print_tiles(tl_tt_thread *thread, MlirOperation op) {
  enum { BATCH, ROW, COLUMN, ROWS, COLUMNS };
  tl_arena *arena = thread->arena;
  int64_t block[2];
  tl_get_integers(op, "block", block, 2);
  const tl_storage_info *storage = find_storage(thread, op, TL_IN_TILES);
  const tl_buffer_info *buffer = tl_tt_block(thread, op, "buffer", block[0], block[1]);
  if (!storage || !buffer || !check_same_format(thread, op, storage, buffer))
    return false;

  bool writes = tl_op_is(op, "df.write_tiles");
  tl_c_expression start = !writes && tl_has_attribute(op, "ahead")
                              ? declare_next_block(thread, buffer, block[0] * block[1])
                              : end_of(thread, buffer, writes);
  tl_c_expression r = tl_code_loop(thread->code, "r", tl_tt_operand(thread, op, ROWS), 1);
  tl_c_expression c = tl_code_loop(thread->code, "c", tl_tt_operand(thread, op, COLUMNS), 1);
  tl_c_expression row = tl_c_index(arena, tl_tt_operand(thread, op, BATCH),
                                   tl_ceil_divide(storage->view[1], TL_TT_TILE_SIDE),
                                   tl_c_sum(arena, tl_tt_operand(thread, op, ROW), r));
  tl_c_expression page = tl_c_index(arena, row, tl_ceil_divide(storage->view[2], TL_TT_TILE_SIDE),
                                    tl_c_sum(arena, tl_tt_operand(thread, op, COLUMN), c));
  page = tl_tt_place_of_page(thread, storage, storage_name(thread, storage), page);
  const char *remote =
      tl_format(arena, "tl_page_address(%s, %s, 0)", storage_name(thread, storage), page.text);
  const char *local =
      tl_c_sum(arena, start,
               tl_c_scale(arena, tl_c_index(arena, r, block[1], c), buffer->tile_bytes))
          .text;
  tl_code_line(thread->code, "noc_async_%s(%s, %s, %" PRId64 ");", writes ? "write" : "read",
               writes ? local : remote, writes ? remote : local, buffer->tile_bytes);
  int64_t burst = tl_get_integer(op, "df.burst_tiles", 0);
  if (burst > 0 && !writes)
    tl_code_line(thread->code, "if ((%s) %% %" PRId64 " == %" PRId64 ") noc_async_read_barrier();",
                 tl_c_index(arena, r, block[1], c).text, burst, burst - 1);
  tl_code_end_loop(thread->code, c);
  tl_code_end_loop(thread->code, r);
  thread->has_written |= writes;
  return true;
}

static bool print_span(tl_tt_thread *thread, MlirOperation op) {
  const tl_storage_info *storage = find_storage(thread, op, TL_IN_ROWS);
  const tl_buffer_info *buffer = tl_tt_buffer(thread, op, "buffer", TL_IN_ROWS);
  if (!storage || !buffer || !check_same_format(thread, op, storage, buffer) ||
      !check_element_format(thread, op, storage->format))
    return false;
  bool writes = tl_op_is(op, "df.write_span");
  tl_code_line(thread->code, "tl_%s_span(&%s, %s, %s, %s);", writes ? "write" : "read",
               storage_name(thread, storage), tl_tt_operand(thread, op, 0).text,
               element_address(thread, buffer, writes, op, 1), tl_tt_operand(thread, op, 2).text);
  thread->has_written |= writes;
  return true;
}

static bool print_await_reads(tl_tt_thread *thread, MlirOperation op) {
  (void)op;
  tl_code_line(thread->code, "noc_async_read_barrier();");
  return true;
}

static bool contains_signal(MlirOperation op) {
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    TL_EACH_OP (child, tl_op_block(op, region))
      if (contains_signal(child))
        return true;
  return tl_op_is(op, "df.signal");
}

static bool print_await_writes(tl_tt_thread *thread, MlirOperation op) {
  (void)op;
  tl_code_line(thread->code, "noc_async_write_barrier();");
  if (contains_signal(thread->info->op))
    tl_code_line(thread->code, "noc_async_atomic_barrier();");
  if (thread->code->depth == 1)
    thread->has_written = thread->has_signalled = false;
  return true;
}

static bool print_await_departures(tl_tt_thread *thread, MlirOperation op) {
  (void)op;
  tl_code_line(thread->code, "noc_async_writes_flushed();");
  return true;
}

// A word that holds the fill value in each of its elements.
static const char *fill_word(tl_tt_thread *thread, MlirOperation op, tl_dtype format) {
  double value = tl_get_real(op, "value", 0);
  if (value == 0)
    return "0";
  if (format != TL_BF16 && format != TL_FP32) {
    (void)TL_FAIL_AT(thread->job, op, "only bf16 and fp32 can be filled with anything but 0");
    return NULL;
  }
  uint32_t bits = (uint32_t)tl_real_to_bits(format, value);
  uint32_t word = format == TL_BF16 ? bits << 16 | bits : bits;
  return tl_format(thread->arena, "0x%08" PRIx32 " /* %g */", word, value);
}

static bool print_fill_outside(tl_tt_thread *thread, MlirOperation op) {
  int64_t block[2];
  tl_get_integers(op, "block", block, 2);
  const tl_buffer_info *buffer = tl_tt_block(thread, op, "buffer", block[0], block[1]);
  const char *word = buffer ? fill_word(thread, op, buffer->format) : NULL;
  if (!word)
    return false;
  tl_dtype format = buffer->format;
  if (format != TL_BF16 && format != TL_FP32 && !tl_dtype_is_block(format))
    return TL_FAIL_AT(thread->job, op, "tiles hold bf16, fp32, bfp8 or bfp4");
  thread->uses_memory_helpers = true;
  tl_code_line(thread->code, "tl_fill_outside(%s, %s_TILES, %" PRId64 ", %" PRId64 ", %s, %s, %s);",
               end_of(thread, buffer, false).text, tl_tt_constant(thread, tl_dtype_name(format)),
               block[0], block[1], tl_tt_operand(thread, op, 0).text,
               tl_tt_operand(thread, op, 1).text, word);
  return true;
}

// Whether the thread awaits its reads after an operation, before it does more than fill rows.
static bool is_awaited(tl_tt_thread *thread, MlirOperation op) {
  for (MlirOperation next = mlirOperationGetNextInBlock(op); !mlirOperationIsNull(next);
       next = mlirOperationGetNextInBlock(next)) {
    if (tl_op_is(next, "df.await_reads"))
      return true;
    if (!tl_op_is(next, "df.fill_span") && !tl_op_is(next, "scf.yield") &&
        strncmp(tl_op_name(thread->arena, next), "arith.", strlen("arith.")) != 0)
      return false;
  }
  MlirOperation parent = mlirOperationGetParentOperation(op);
  return tl_op_is(parent, "scf.for") && is_awaited(thread, parent);
}

static bool print_fill_span(tl_tt_thread *thread, MlirOperation op) {
  const tl_buffer_info *buffer = tl_tt_buffer(thread, op, "buffer", TL_IN_ROWS);
  const char *word = buffer ? fill_word(thread, op, buffer->format) : NULL;
  if (!word || !check_element_format(thread, op, buffer->format))
    return false;
  thread->uses_memory_helpers = true;
  tl_code_line(thread->code, "tl_%sfill_span(%s, %" PRId64 ", %s, %s);",
               is_awaited(thread, op) ? "start_" : "",
               element_address(thread, buffer, false, op, 0), tl_dtype_bytes(buffer->format, 1),
               tl_tt_operand(thread, op, 1).text, word);
  return true;
}

// Names the accessor, "get" or "set", for an element that is held as `format` and used as `value`.
static const char *accessor(tl_tt_thread *thread, MlirOperation op, const char *verb,
                            tl_dtype format, MlirValue value) {
  if (!check_element_format(thread, op, format))
    return NULL;
  if (tl_dtype_is_float(format) == (tl_integer_bits(value) != 0)) {
    (void)TL_FAIL_AT(thread->job, op, "an element of %s is %s here", tl_dtype_name(format),
                     tl_dtype_is_float(format) ? "an f32" : "an i32 or an i64");
    return NULL;
  }
  thread->uses_memory_helpers = true;
  return tl_format(thread->arena, "tl_%s_%s", verb, tl_dtype_name(format));
}

static bool print_load_element(tl_tt_thread *thread, MlirOperation op) {
  const tl_storage_info *storage = find_storage(thread, op, TL_IN_ROWS);
  const char *get =
      storage ? accessor(thread, op, "get", storage->format, mlirOperationGetResult(op, 0)) : NULL;
  if (get)
    tl_declare_result(&thread->printer, op, tl_format(thread->arena, "%s_element", storage->name),
                      tl_format(thread->arena, "%s(tl_fetch_element(&%s, %s))", get,
                                storage_name(thread, storage), tl_tt_operand(thread, op, 0).text));
  return get;
}

static bool print_store_element(tl_tt_thread *thread, MlirOperation op) {
  const tl_storage_info *storage = find_storage(thread, op, TL_IN_ROWS);
  const char *set =
      storage ? accessor(thread, op, "set", storage->format, mlirOperationGetOperand(op, 1)) : NULL;
  if (!set)
    return false;
  const char *name = storage_name(thread, storage), *offset = tl_tt_operand(thread, op, 0).text;
  tl_code_line(thread->code, "%s(tl_stage_element(&%s, %s), %s);", set, name, offset,
               tl_tt_operand(thread, op, 1).text);
  tl_code_line(thread->code, "tl_send_element(&%s, %s);", name, offset);
  thread->has_written = true;
  return true;
}

static bool print_get_element(tl_tt_thread *thread, MlirOperation op) {
  const tl_buffer_info *buffer = tl_tt_buffer(thread, op, "buffer", TL_IN_ROWS);
  const char *get =
      buffer ? accessor(thread, op, "get", buffer->format, mlirOperationGetResult(op, 0)) : NULL;
  if (get)
    tl_declare_result(
        &thread->printer, op, tl_format(thread->arena, "%s_element", buffer->name),
        tl_format(thread->arena, "%s(%s)", get, element_address(thread, buffer, true, op, 0)));
  return get;
}

static bool print_set_element(tl_tt_thread *thread, MlirOperation op) {
  const tl_buffer_info *buffer = tl_tt_buffer(thread, op, "buffer", TL_IN_ROWS);
  const char *set =
      buffer ? accessor(thread, op, "set", buffer->format, mlirOperationGetOperand(op, 1)) : NULL;
  if (set)
    tl_code_line(thread->code, "%s(%s, %s);", set, element_address(thread, buffer, false, op, 0),
                 tl_tt_operand(thread, op, 1).text);
  return set;
}

const tl_tt_rule tl_tt_memory_rules[] = {
    {"df.read_tiles", print_tiles},
    {"df.write_tiles", print_tiles},
    {"df.read_span", print_span},
    {"df.write_span", print_span},
    {"df.await_reads", print_await_reads},
    {"df.await_writes", print_await_writes},
    {"df.await_departures", print_await_departures},
    {"df.fill_outside", print_fill_outside},
    {"df.fill_span", print_fill_span},
    {"df.load_element", print_load_element},
    {"df.store_element", print_store_element},
    {"df.get_element", print_get_element},
    {"df.set_element", print_set_element},
    {NULL},
};
