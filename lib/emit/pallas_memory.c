// Transfers, fills and single elements.
#include "emit/pallas.h"

#include "emit/slice.h"
#include "support/integer.h"

#include <inttypes.h>
#include <string.h>

tl_pallas_buffer *tl_pallas_buffer_of(tl_pallas_kernel *kernel, MlirOperation op, const char *key) {
  const char *name = tl_get_string(kernel->arena, op, key);
  const tl_buffer_info *info = tl_find_buffer_info(kernel->info, name);
  if (info && kernel->buffers[info->index].name)
    return &kernel->buffers[info->index];
  (void)TL_FAIL_AT(kernel->job, op, "@%s is not a buffer of blocks in this kernel", name);
  return NULL;
}

const char *tl_pallas_block(tl_pallas_kernel *kernel, MlirOperation op, const char *key,
                            int64_t rows, int64_t columns) {
  const tl_pallas_buffer *buffer = tl_pallas_buffer_of(kernel, op, key);
  if (!buffer)
    return "";
  const tl_buffer_info *strip = tl_strip_of(kernel->arena, kernel->strip, op, key, buffer->info);
  const int64_t *block = (strip ? strip : buffer->info)->block;
  if (rows && (block[0] != rows || block[1] != columns))
    (void)TL_FAIL_AT(kernel->job, op,
                     "this needs a block of %" PRId64 " x %" PRId64 " tiles, and @%s has %" PRId64
                     " x %" PRId64,
                     rows, columns, buffer->info->name, block[0], block[1]);
  if (!strip)
    return tl_format(kernel->arena, "%s.at[%s]", buffer->name, buffer->selected);
  return tl_format(kernel->arena, "%s.at[%s, tl.tiles((%s) * %" PRId64 ", %" PRId64 ")]",
                   buffer->name, buffer->selected, tl_pallas_operand(kernel, kernel->strip, 0).text,
                   block[0], block[0]);
}

// NULL after an error.
static tl_pallas_storage *storage_of(tl_pallas_kernel *kernel, MlirOperation op) {
  const char *name = tl_get_string(kernel->arena, op, "storage");
  const tl_storage_info *info = tl_find_storage_info(kernel->executable, name);
  if (info)
    return &kernel->storages[info - kernel->executable->storages.items];
  (void)TL_FAIL_AT(kernel->job, op, "there is no storage @%s", name);
  return NULL;
}

static tl_pallas_storage *accessed_storage(tl_pallas_kernel *kernel, MlirOperation op,
                                           tl_page_layout layout, bool writes) {
  tl_pallas_storage *storage = storage_of(kernel, op);
  if (storage && storage->info->layout != layout)
    (void)TL_FAIL_AT(kernel->job, op, "this needs a storage of layout '%s'",
                     tl_page_layout_names[layout]);
  else if (storage && writes && !tl_has_attribute(storage->info->op, "written"))
    (void)TL_FAIL_AT(kernel->job, op, "@%s must be marked 'written'", storage->info->name);
  kernel->rewrites_windows |= writes && layout == TL_IN_ROWS;
  return kernel->job->status == TL_OK ? storage : NULL;
}

static const char *operand(tl_pallas_kernel *kernel, MlirOperation op, int index) {
  return tl_pallas_operand(kernel, op, index).text;
}

// A storage of rows is short enough for its offsets to fit one word.
static const char *offset_of(tl_pallas_kernel *kernel, MlirOperation op) {
  bool is_long = tl_integer_bits(mlirOperationGetOperand(op, 0)) == 64;
  return tl_format(kernel->arena, "%s%s", operand(kernel, op, 0), is_long ? ".low" : "");
}

static bool is_in_phase(MlirOperation op, const char *phase) {
  MlirAttribute given = tl_attribute(op, "phase");
  return given.ptr && mlirAttributeIsAString(given) &&
         mlirStringRefEqual(mlirStringAttrGetValue(given), mlirStringRefCreateFromCString(phase));
}

static bool waits_for_span(MlirOperation op) {
  bool moves_spans = tl_op_is(op, "df.read_span") || tl_op_is(op, "df.write_span") ||
                     tl_has_attribute(op, "pitch");
  return tl_op_is(op, "df.shift_rows") || (moves_spans && is_in_phase(op, "wait"));
}

// Whether anything from `op` to the end of its block may use a selected block.
static bool blocks_are_used_from(MlirOperation op) {
  for (; !mlirOperationIsNull(op); op = mlirOperationGetNextInBlock(op)) {
    if (tl_has_attribute(op, "into") ||
        (tl_has_attribute(op, "buffer") && !tl_op_is(op, "df.select_block") && !waits_for_span(op)))
      return true;
    for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
      if (blocks_are_used_from(tl_first_op(tl_op_block(op, region))))
        return true;
  }
  return false;
}

bool tl_pallas_is_idle(MlirOperation op) {
  return waits_for_span(op) || (tl_op_is(op, "df.select_block") && !blocks_are_used_from(op));
}

// The buffer of a transfer; NULL after an error.
static tl_pallas_buffer *other_end(tl_pallas_kernel *kernel, MlirOperation op,
                                   const tl_pallas_storage *storage) {
  tl_pallas_buffer *buffer = storage ? tl_pallas_buffer_of(kernel, op, "buffer") : NULL;
  if (buffer && buffer->info->format != storage->info->format)
    (void)TL_FAIL_AT(kernel->job, op, "a transfer cannot convert; give @%s the format of @%s",
                     buffer->info->name, storage->info->name);
  else if (buffer && !is_in_phase(op, "start") && !is_in_phase(op, "wait"))
    (void)TL_FAIL_AT(kernel->job, op, "a transfer needs the phase \"start\" or \"wait\"");
  return kernel->job->status == TL_OK ? buffer : NULL;
}

static void print_selection(tl_pallas_kernel *kernel, MlirOperation op) {
  tl_pallas_buffer *buffer = tl_pallas_buffer_of(kernel, op, "buffer");
  if (!buffer)
    return;
  buffer->selected = operand(kernel, op, 0);
  if (!strchr(buffer->selected, ' '))
    return;
  const char *name = tl_code_name(&kernel->code, "slot");
  tl_python_line(&kernel->code, "%s = %s", name, buffer->selected);
  buffer->selected = name;
}

static void print_strip(tl_pallas_kernel *kernel, MlirOperation op) {
  kernel->strip = op;
}

static void print_tiles(tl_pallas_kernel *kernel, MlirOperation op) {
  tl_arena *arena = kernel->arena;
  bool writes = tl_op_is(op, "df.write_tiles");
  const tl_pallas_storage *storage = accessed_storage(kernel, op, TL_IN_TILES, writes);
  tl_pallas_buffer *buffer = other_end(kernel, op, storage);
  if (!buffer)
    return;
  int64_t block[2];
  tl_get_integers(op, "block", block, 2);
  const char *near = tl_pallas_block(kernel, op, "buffer", block[0], block[1]);
  const char *phase = tl_get_string(arena, op, "phase");
  const char *semaphore = tl_format(arena, "%s.at[%s]", buffer->semaphores, buffer->selected);
  const char *batch = operand(kernel, op, 0), *row = operand(kernel, op, 1);
  const char *column = operand(kernel, op, 2);
  tl_c_expression rows = tl_pallas_operand(kernel, op, 3),
                  columns = tl_pallas_operand(kernel, op, 4);
  if ((rows.is_literal && rows.literal <= 0) || (columns.is_literal && columns.literal <= 0))
    return;
  buffer->is_transferred = true;
  if (!rows.is_literal || !columns.is_literal) {
    tl_python_line(&kernel->code, "tl.RaggedCopy(%s, (%s, %s, %s), %s, (%s, %s), %s%s).%s()",
                   storage->name, batch, row, column, near, rows.text, columns.text, semaphore,
                   writes ? ", writes=True" : "", phase);
    return;
  }
  const char *far = tl_format(arena, "%s.at[%s, tl.tiles(%s, %s), tl.tiles(%s, %s)]", storage->name,
                              batch, row, rows.text, column, columns.text);
  if (rows.literal != block[0] || columns.literal != block[1])
    near = tl_format(arena, "%s.at[%s, tl.tiles(0, %s), tl.tiles(0, %s)]", buffer->name,
                     buffer->selected, rows.text, columns.text);
  tl_python_line(&kernel->code, "pltpu.make_async_copy(%s, %s, %s).%s()", writes ? near : far,
                 writes ? far : near, semaphore, phase);
}

static void print_span(tl_pallas_kernel *kernel, MlirOperation op) {
  bool writes = tl_op_is(op, "df.write_span") || tl_op_is(op, "df.write_rows");
  const tl_pallas_storage *storage = accessed_storage(kernel, op, TL_IN_ROWS, writes);
  const tl_pallas_buffer *buffer = other_end(kernel, op, storage);
  if (!buffer)
    return;
  kernel->longest_span = tl_max(kernel->longest_span, buffer->info->block[1] * TL_PALLAS_TILE_SIDE);
  const char *rows = tl_has_attribute(op, "pitch") ? operand(kernel, op, 3) : "1";
  const char *more = strcmp(rows, "1") ? tl_format(kernel->arena, ", rows=%s, pitch=%" PRId64, rows,
                                                   tl_get_integer(op, "pitch", 0))
                                       : "";
  tl_python_line(&kernel->code, "%s.%s_span(%s, %s, %s, %s%s)", storage->name,
                 tl_has_attribute(op, "df.adds") ? "add"
                 : writes                        ? "write"
                                                 : "read",
                 offset_of(kernel, op), tl_pallas_block(kernel, op, "buffer", 0, 0),
                 operand(kernel, op, 1), operand(kernel, op, 2), more);
}

static void print_hand_over(tl_pallas_kernel *kernel, MlirOperation op) {
  if (tl_get_integer(op, "mover", 0))
    TL_REMARK(kernel->job, tl_op_location(kernel->arena, op),
              "in Pallas form the TensorCore moves these rows itself, and not a SparseCore");
}

static void print_fill(tl_pallas_kernel *kernel, MlirOperation op) {
  tl_python_line(&kernel->code, "tl.fill_%s(%s, %s, %s, %s)",
                 tl_op_is(op, "df.fill_span") ? "span" : "outside",
                 tl_pallas_block(kernel, op, "buffer", 0, 0), operand(kernel, op, 0),
                 operand(kernel, op, 1),
                 tl_python_float(kernel->arena, (float)tl_get_real(op, "value", 0)));
}

static bool check_element(tl_pallas_kernel *kernel, MlirOperation op,
                          const tl_pallas_storage *storage, MlirValue value) {
  tl_dtype format = storage->info->format;
  int bits = tl_dtype_is_float(format) ? 0 : format == TL_I64 ? 64 : 32;
  return tl_integer_bits(value) == bits ||
         TL_FAIL_AT(kernel->job, op, "an element of @%s is an %s", storage->info->name,
                    bits ? tl_format(kernel->arena, "i%d", bits) : "f32");
}

static void print_load(tl_pallas_kernel *kernel, MlirOperation op) {
  tl_pallas_storage *storage = accessed_storage(kernel, op, TL_IN_ROWS, false);
  if (!storage || !check_element(kernel, op, storage, mlirOperationGetResult(op, 0)))
    return;
  storage->is_loaded_by_element = true;
  tl_pallas_assign(
      kernel, op, "loaded",
      tl_format(kernel->arena, "%s.load_element(%s)", storage->name, offset_of(kernel, op)));
}

static void print_store(tl_pallas_kernel *kernel, MlirOperation op) {
  const tl_pallas_storage *storage = accessed_storage(kernel, op, TL_IN_ROWS, true);
  MlirValue value = mlirOperationGetOperand(op, 1);
  // What `df.get_element` gives is an f32 even when the buffer holds integers.
  if (storage && ((!tl_integer_bits(value) && storage->info->format != TL_I64) ||
                  check_element(kernel, op, storage, value)))
    tl_python_line(&kernel->code, "%s.store_element(%s, %s)", storage->name, offset_of(kernel, op),
                   operand(kernel, op, 1));
}

static void print_get(tl_pallas_kernel *kernel, MlirOperation op) {
  tl_pallas_assign(kernel, op, "element",
                   tl_format(kernel->arena, "tl.get_element(%s, %s)",
                             tl_pallas_block(kernel, op, "buffer", 0, 0), operand(kernel, op, 0)));
}

static void print_set(tl_pallas_kernel *kernel, MlirOperation op) {
  tl_python_line(&kernel->code, "tl.set_element(%s, %s, %s)",
                 tl_pallas_block(kernel, op, "buffer", 0, 0), operand(kernel, op, 0),
                 operand(kernel, op, 1));
}

static void print_exchange(tl_pallas_kernel *kernel, MlirOperation op) {
  tl_pallas_storage *storage = storage_of(kernel, op);
  if (!storage)
    return;
  if (storage->is_gathered || storage->is_collected)
    (void)TL_FAIL_AT(kernel->job, op, "a kernel may exchange @%s only once", storage->info->name);
  bool gathers = tl_op_is(op, "df.all_gather");
  *(gathers ? &storage->is_gathered : &storage->is_collected) = true;
  tl_python_line(&kernel->code, "%s.%s()", storage->name, gathers ? "all_gather" : "collect");
}

static void print_on_ring(tl_pallas_kernel *kernel, MlirOperation op) {
  if (!tl_find_ring(kernel->job, kernel->executable, kernel->info, op))
    return;
  tl_pallas_storage *storage = storage_of(kernel, op);
  if (!storage)
    return;
  if (!storage->ring)
    storage->ring = tl_code_name(&kernel->code, tl_format(kernel->arena, "%s_ring", storage->name));
  if (tl_op_is(op, "df.advance_ring"))
    tl_python_line(&kernel->code, "%s.advance(%s)", storage->ring, operand(kernel, op, 0));
  else
    tl_python_line(&kernel->code, "%s.%s()", storage->ring,
                   tl_op_is(op, "df.greet_neighbours") ? "greet" : "await_greetings");
}

static const char *chip_of(tl_pallas_kernel *kernel, MlirOperation op) {
  tl_text list = {kernel->arena};
  int count = (int)mlirOperationGetNumOperands(op);
  for (int i = 0; i < count; i++)
    tl_python_item(&list, "%s", operand(kernel, op, i));
  kernel->reaches_chips = true;
  return tl_format(kernel->arena, "**tl.on_chip(%s)", list.data);
}

static void print_signal(tl_pallas_kernel *kernel, MlirOperation op) {
  int index;
  if (!tl_find_chip_semaphore(kernel->job, kernel->executable, kernel->info, op, &index))
    return;
  const char *semaphore = index < 0 ? "pltpu.get_barrier_semaphore()" : kernel->semaphores[index];
  if (tl_op_is(op, "df.await_chip"))
    tl_python_line(&kernel->code, "pl.semaphore_wait(%s, 1)", semaphore);
  else
    tl_python_line(&kernel->code, "pl.semaphore_signal(%s, 1, %s)", semaphore, chip_of(kernel, op));
}

static void print_send(tl_pallas_kernel *kernel, MlirOperation op) {
  const char *action;
  tl_pallas_buffer *from = tl_pallas_buffer_of(kernel, op, "buffer");
  tl_pallas_buffer *into = tl_pallas_buffer_of(kernel, op, "into");
  if (!from || !into || !tl_find_send_action(kernel->job, kernel->executable, op, &action))
    return;
  const char *source = tl_pallas_block(kernel, op, "buffer", 0, 0);
  const char *target =
      tl_pallas_block(kernel, op, "into", from->info->block[0], from->info->block[1]);
  if (!action) {
    tl_python_line(&kernel->code, "tl.copy(%s, %s)", source, target);
    return;
  }
  from->is_transferred = into->is_transferred = true;
  tl_python_line(&kernel->code,
                 "pltpu.make_async_remote_copy(%s, %s, %s.at[%s], %s.at[%s], %s).%s()", source,
                 target, from->semaphores, from->selected, into->semaphores, into->selected,
                 chip_of(kernel, op), action);
}

bool tl_pallas_print_memory(tl_pallas_kernel *kernel, MlirOperation op) {
  static const struct {
    const char *name;
    void (*print)(tl_pallas_kernel *, MlirOperation);
  } printers[] = {
      {"df.select_block", print_selection},   {"df.select_strip", print_strip},
      {"df.read_tiles", print_tiles},         {"df.write_tiles", print_tiles},
      {"df.read_span", print_span},           {"df.write_span", print_span},
      {"df.read_rows", print_span},           {"df.write_rows", print_span},
      {"df.hand_over", print_hand_over},      {"df.fill_outside", print_fill},
      {"df.fill_span", print_fill},           {"df.load_element", print_load},
      {"df.store_element", print_store},      {"df.get_element", print_get},
      {"df.set_element", print_set},          {"df.all_gather", print_exchange},
      {"df.collect", print_exchange},         {"df.greet_neighbours", print_on_ring},
      {"df.await_neighbours", print_on_ring}, {"df.advance_ring", print_on_ring},
      {"df.signal_chip", print_signal},       {"df.await_chip", print_signal},
      {"df.send_block", print_send},
  };
  for (int i = 0; i < TL_LENGTH(printers); i++)
    if (tl_op_is(op, printers[i].name)) {
      printers[i].print(kernel, op);
      return true;
    }
  return false;
}
