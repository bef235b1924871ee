// Transfers, fills, single elements, and exchanges between chips.
#include "emit/tpu.h"

#include "support/integer.h"

#include <inttypes.h>
#include <string.h>

static const tl_storage_info *find_storage(tl_tpu_thread *thread, MlirOperation op) {
  const char *name = tl_get_string(thread->arena, op, "storage");
  const tl_storage_info *storage = tl_find_storage_info(thread->executable, name);
  if (!storage)
    (void)TL_FAIL_AT(thread->job, op, "@%s is not a storage; declare it", name);
  return storage;
}

static const tl_storage_info *find_storage_in(tl_tpu_thread *thread, MlirOperation op,
                                              tl_page_layout layout) {
  const tl_storage_info *storage = find_storage(thread, op);
  return storage && tl_check_layout(thread->job, op, storage->name, storage->layout, layout)
             ? storage
             : NULL;
}

static tl_tpu_storage_names *use_storage(tl_tpu_thread *thread, const tl_storage_info *storage) {
  tl_tpu_storage_names *names = &thread->storages[storage - thread->executable->storages.items];
  tl_tpu_use(&names->hbm);
  return names;
}

static tl_tpu_storage_names *use_flat(tl_tpu_thread *thread, const tl_storage_info *storage) {
  tl_tpu_storage_names *names = use_storage(thread, storage);
  tl_tpu_use(&names->flat);
  tl_tpu_use(&thread->staging);
  return names;
}

static const char *operand_text(tl_tpu_thread *thread, MlirOperation op, int index) {
  return tl_tpu_operand(thread, op, index).text;
}

//===--- Transfers ---===//

typedef struct {
  const tl_storage_info *storage;
  tl_tpu_block block;
  const char *semaphore;
  bool starts, waits; // both, without a phase
} transfer;

static bool begin_transfer(tl_tpu_thread *thread, MlirOperation op, tl_page_layout layout,
                           const int64_t *shape, transfer *x) {
  const char *phase = tl_get_string(thread->arena, op, "phase");
  *x = (transfer){find_storage_in(thread, op, layout), .starts = !phase || !strcmp(phase, "start"),
                  .waits = !phase || !strcmp(phase, "wait")};
  if (!x->storage || !tl_tpu_find_block(thread, op, "buffer", layout, shape, &x->block))
    return false;
  const tl_buffer_info *buffer = x->block.buffer;
  if (!x->starts && !x->waits)
    return TL_FAIL_AT(thread->job, op, "unknown phase '%s'; use start or wait", phase);
  if (x->storage->format != buffer->format)
    return TL_FAIL_AT(thread->job, op, "@%s holds %s and @%s holds %s; a transfer cannot convert",
                      x->storage->name, tl_dtype_name(x->storage->format), buffer->name,
                      tl_dtype_name(buffer->format));
  tl_c_expression first = tl_c_atom(tl_tpu_use(&thread->buffers[buffer->index].semaphores));
  x->semaphore = tl_c_sum(thread->arena, first, x->block.index).text;
  return true;
}

static bool equals(tl_c_expression expression, int64_t value) {
  return expression.is_literal && expression.literal == value;
}

static bool print_tiles(tl_tpu_thread *thread, MlirOperation op) {
  tl_arena *arena = thread->arena;
  int64_t shape[2];
  tl_get_integers(op, "block", shape, 2);
  transfer x;
  if (!begin_transfer(thread, op, TL_IN_TILES, shape, &x))
    return false;
  tl_c_expression batch = tl_tpu_operand(thread, op, 0);
  tl_c_expression rows = tl_tpu_operand(thread, op, 3), columns = tl_tpu_operand(thread, op, 4);
  const char *hbm = use_storage(thread, x.storage)->hbm.name, *vmem = x.block.ref;
  if (tl_max(x.storage->view[0], x.storage->window[0]) > 1 || !equals(batch, 0))
    hbm = tl_format(arena, "tl_at(%s, %s)", hbm, batch.text);
  hbm = tl_format(arena, "tl_tiles(%s, %s, %s, %s, %s)", hbm, operand_text(thread, op, 1),
                  rows.text, operand_text(thread, op, 2), columns.text);
  if (!equals(rows, shape[0]) || !equals(columns, shape[1]))
    vmem = tl_format(arena, "tl_tiles(%s, 0, %s, 0, %s)", vmem, rows.text, columns.text);
  bool reads = tl_op_is(op, "df.read_tiles");
  const char *ends =
      tl_format(arena, "%s, %s, %s", reads ? hbm : vmem, reads ? vmem : hbm, x.semaphore);
  if (x.starts && x.waits)
    tl_code_line(thread->code, "tl_sync_copy(%s);", ends);
  else
    tl_code_line(thread->code, "tl_%s(tl_async_copy(%s));", x.starts ? "start" : "wait", ends);
  return true;
}

// The block's side of a span or of rows.
static const char *near_end(tl_tpu_thread *thread, MlirOperation op, const transfer *x) {
  const char *position = operand_text(thread, op, 1), *count = operand_text(thread, op, 2);
  if (!tl_has_attribute(op, "pitch"))
    return tl_format(thread->arena, "tl_ds(%s, %s, %s)", x->block.ref, position, count);
  return tl_format(thread->arena, "tl_rows(%s, %s, %s, %" PRId64 ", %s)", x->block.ref, position,
                   operand_text(thread, op, 3), x->block.buffer->block[1] * TL_TPU_TILE_SIDE,
                   count);
}

// The arguments that every helper for spans or for rows takes.
static const char *both_ends(tl_tpu_thread *thread, MlirOperation op, const transfer *x) {
  const char *pitch = tl_has_attribute(op, "pitch") ? tl_format(thread->arena, "%" PRId64 ", ",
                                                                tl_get_integer(op, "pitch", 0))
                                                    : "";
  return tl_format(thread->arena, "%s, %s%s", operand_text(thread, op, 0), pitch,
                   near_end(thread, op, x));
}

static void print_phases(tl_tpu_thread *thread, const transfer *x, const char *call) {
  if (x->starts)
    tl_code_line(thread->code, "tl_start_%s, %s);", call, x->semaphore);
  if (x->waits)
    tl_code_line(thread->code, "tl_wait_%s, %s);", call, x->semaphore);
}

static void print_staged(tl_tpu_thread *thread, MlirOperation op, const transfer *x) {
  bool reads = tl_op_is(op, "df.read_span") || tl_op_is(op, "df.read_rows");
  tl_tpu_storage_names *names = use_flat(thread, x->storage);
  names->has_spans = true;
  names->is_written |= !reads;
  tl_tpu_use(&thread->buffers[tl_tpu_scratch(thread->kernel)->index].array);
  if (tl_has_attribute(op, "df.adds")) {
    if (x->starts)
      tl_code_line(thread->code, "tl_add_span(&%s, %s);", names->flat.name,
                   both_ends(thread, op, x));
    return;
  }
  print_phases(thread, x,
               tl_format(thread->arena, "%s%s(&%s, %s", reads ? "read" : "write",
                         tl_has_attribute(op, "pitch") ? "_rows" : "", names->flat.name,
                         both_ends(thread, op, x)));
}

static void print_landed(tl_tpu_thread *thread, MlirOperation op, const transfer *x,
                         const tl_buffer_info *landing) {
  const char *lines = tl_tpu_use(&thread->buffers[landing->index].array);
  if (tl_tpu_block_count(landing) > 1)
    lines = tl_format(thread->arena, "tl_at(%s, %s)", lines, x->block.index.text);
  const char *arguments =
      tl_format(thread->arena, "%s, %s, %s", use_storage(thread, x->storage)->hbm.name,
                both_ends(thread, op, x), lines);
  thread->fetches_lines = true;
  if (tl_op_is(op, "df.shift_rows"))
    tl_code_line(thread->code, "tl_shift_rows(%s);", arguments);
  else
    print_phases(thread, x, tl_format(thread->arena, "fetch(%s", arguments));
}

// A helper's spans are whole lines.
static void print_helped_sum(tl_tpu_thread *thread, MlirOperation op, const transfer *x) {
  const char *copy =
      tl_format(thread->arena, "tl_async_add(%s, tl_ds(%s, %s, %s), %s)", near_end(thread, op, x),
                use_storage(thread, x->storage)->hbm.name, operand_text(thread, op, 0),
                operand_text(thread, op, 2), x->semaphore);
  if (x->starts)
    tl_code_line(thread->code, "tl_start(%s);", copy);
  if (x->waits)
    tl_code_line(thread->code, "tl_wait(%s);", copy);
}

static bool print_spans(tl_tpu_thread *thread, MlirOperation op) {
  transfer x;
  if (!begin_transfer(thread, op, TL_IN_ROWS, NULL, &x))
    return false;
  const tl_buffer_info *landing = tl_tpu_landing(thread->arena, thread->kernel, x.block.buffer);
  bool shifts = tl_op_is(op, "df.shift_rows");
  if (landing && (shifts || tl_op_is(op, "df.read_rows")))
    print_landed(thread, op, &x, landing);
  else if (thread->is_handed_over && tl_has_attribute(op, "df.adds"))
    print_helped_sum(thread, op, &x);
  else if (!shifts)
    print_staged(thread, op, &x);
  return true;
}

static bool print_hand_over(tl_tpu_thread *thread, MlirOperation op) {
  const tl_machine *machine = thread->executable->machine;
  int64_t mover = tl_get_integer(op, "mover", 0);
  if (mover > machine->helper_count)
    return TL_FAIL_AT(thread->job, op, "'%s' has only %d movers", machine->name,
                      1 + machine->helper_count);
  thread->is_handed_over = mover > 0;
  tl_code_line(thread->code, "tl_hand_over(%" PRId64 "); // %s", mover,
               machine->movers[mover].name);
  return true;
}

//===--- Fills and single elements ---===//

static const char *fill_value(tl_tpu_thread *thread, MlirOperation op) {
  return tl_float_literal(&thread->printer, (float)tl_get_real(op, "value", 0)).text;
}

static bool print_fill_outside(tl_tpu_thread *thread, MlirOperation op) {
  int64_t shape[2];
  tl_get_integers(op, "block", shape, 2);
  tl_tpu_block block;
  if (!tl_tpu_find_block(thread, op, "buffer", TL_IN_TILES, shape, &block))
    return false;
  tl_c_expression rows = tl_tpu_operand(thread, op, 0), columns = tl_tpu_operand(thread, op, 1);
  if (equals(rows, 0) || equals(columns, 0))
    tl_code_line(thread->code, "tl_store(%s, tl_splat(%s));", block.ref, fill_value(thread, op));
  else
    tl_code_line(thread->code, "tl_fill_outside(%s, %s, %s, %s);", block.ref, rows.text,
                 columns.text, fill_value(thread, op));
  return true;
}

static bool print_fill_span(tl_tpu_thread *thread, MlirOperation op) {
  tl_tpu_block block;
  if (!tl_tpu_find_block(thread, op, "buffer", TL_IN_ROWS, NULL, &block))
    return false;
  tl_code_line(thread->code, "tl_store(tl_ds(%s, %s, %s), tl_splat(%s));", block.ref,
               operand_text(thread, op, 0), operand_text(thread, op, 1), fill_value(thread, op));
  return true;
}

static bool print_block_element(tl_tpu_thread *thread, MlirOperation op) {
  tl_tpu_block block;
  if (!tl_tpu_find_block(thread, op, "buffer", TL_IN_ROWS, NULL, &block))
    return false;
  const char *position = operand_text(thread, op, 0);
  if (tl_op_is(op, "df.get_element"))
    tl_declare_result(&thread->printer, op, "element",
                      tl_format(thread->arena, "tl_get_real(%s, %s)", block.ref, position));
  else
    tl_code_line(thread->code, "tl_set_real(%s, %s, %s);", block.ref, position,
                 operand_text(thread, op, 1));
  return true;
}

// Tables that steer go to SMEM whole, while that leaves room for every storage's windows.
static bool is_prefetched(tl_tpu_thread *thread, const tl_storage_info *storage) {
  tl_tpu_storage_names *names = use_storage(thread, storage);
  int64_t shape[3];
  tl_tpu_padded_shape(storage, shape);
  int64_t bytes = tl_dtype_bytes(storage->format, shape[2]);
  int64_t room = thread->executable->machine->local.scalar_bytes - thread->smem_bytes -
                 (int64_t)thread->executable->storages.count * TL_TPU_PAGE_BYTES;
  if (!names->smem.is_used && tl_has_attribute(storage->op, "steers") &&
      !tl_has_attribute(storage->op, "written") && bytes <= room) {
    tl_tpu_use(&names->smem);
    thread->smem_bytes += bytes;
  }
  return names->smem.is_used;
}

static const char *kind_of(MlirValue element) {
  return tl_integer_bits(element) ? "integer" : "real";
}

static bool print_load_element(tl_tpu_thread *thread, MlirOperation op) {
  const tl_storage_info *storage = find_storage_in(thread, op, TL_IN_ROWS);
  if (!storage)
    return false;
  tl_tpu_storage_names *names = use_storage(thread, storage);
  const char *place = operand_text(thread, op, 0);
  if (is_prefetched(thread, storage)) {
    place = tl_format(thread->arena, "%s, %s", names->smem.name, place);
  } else {
    use_flat(thread, storage)->loads_elements = true;
    place = tl_format(thread->arena, "%s.window, tl_fetch_element(&%s, %s)", names->flat.name,
                      names->flat.name, place);
  }
  MlirValue result = mlirOperationGetResult(op, 0);
  tl_declare_result(&thread->printer, op, storage->name,
                    tl_format(thread->arena, "%stl_get_%s(%s)",
                              tl_integer_bits(result) == 32 ? "(int32_t)" : "", kind_of(result),
                              place));
  return true;
}

static bool print_store_element(tl_tpu_thread *thread, MlirOperation op) {
  const tl_storage_info *storage = find_storage_in(thread, op, TL_IN_ROWS);
  if (!storage)
    return false;
  tl_tpu_storage_names *names = use_flat(thread, storage);
  names->stores_elements = names->is_written = true;
  tl_code_line(thread->code, "tl_set_%s(%s.run, tl_stage_element(&%s, %s), %s);",
               kind_of(mlirOperationGetOperand(op, 1)), names->flat.name, names->flat.name,
               operand_text(thread, op, 0), operand_text(thread, op, 1));
  return true;
}

//===--- Between chips ---===//

static bool check_exchange(tl_tpu_thread *thread, MlirOperation op) {
  const tl_machine *machine = thread->executable->machine;
  bool is_one_a_chip = machine->chip_count > 1;
  for (int d = 0; d < machine->dimension_count; d++)
    is_one_a_chip &= thread->kernel->cores[d] ==
                     (machine->dimensions[d].spans_chips ? machine->dimensions[d].size : 1);
  return (is_one_a_chip && tl_op_is(mlirOperationGetParentOperation(op), "df.thread")) ||
         TL_FAIL_AT(
             thread->job, op,
             "an exchange needs one core of every chip of a slice, outside any loop or branch");
}

// Each exchange has semaphores and an inbox of its own, which exist before the chips meet for it.
static bool print_exchange(tl_tpu_thread *thread, MlirOperation op) {
  const tl_storage_info *storage = find_storage(thread, op);
  if (!storage || !check_exchange(thread, op))
    return false;
  if (storage->has_shard)
    return TL_FAIL_AT(thread->job, op, "@%s has a 'shard', and so no working copy", storage->name);
  tl_code *code = thread->code;
  int chips = storage->shards.count;
  const char *tensor = tl_tpu_use(&use_storage(thread, storage)->sharded);
  const char *semaphores = tl_code_name(code, tl_format(thread->arena, "%s_sem", storage->name));
  thread->exchanges = true;
  tl_code_gap(code);
  tl_code_line(code, "const tl_semaphore %s = tl_dma_semaphores(\"%s\", 2);", semaphores,
               semaphores);
  if (tl_op_is(op, "df.all_gather")) {
    tl_code_line(code, "tl_all_gather(%s, %s);", tensor, semaphores);
    return true;
  }
  const char *inbox = tl_code_name(code, tl_format(thread->arena, "%s_inbox", storage->name));
  tl_code_line(code, "const tl_ref %s = tl_hbm_like(\"%s\", %s.shard, %d);", inbox, inbox, tensor,
               chips);
  tl_code_line(code, "tl_collect(%s, %s, %s, %s);", tensor, inbox,
               tl_tpu_use(&thread->buffers[tl_tpu_scratch(thread->kernel)->index].array),
               semaphores);
  return true;
}

const tl_tpu_rule tl_tpu_memory_rules[] = {
    {"df.read_tiles", print_tiles},
    {"df.write_tiles", print_tiles},
    {"df.read_span", print_spans},
    {"df.write_span", print_spans},
    {"df.read_rows", print_spans},
    {"df.write_rows", print_spans},
    {"df.shift_rows", print_spans},
    {"df.hand_over", print_hand_over},
    {"df.fill_outside", print_fill_outside},
    {"df.fill_span", print_fill_span},
    {"df.get_element", print_block_element},
    {"df.set_element", print_block_element},
    {"df.load_element", print_load_element},
    {"df.store_element", print_store_element},
    {"df.all_gather", print_exchange},
    {"df.collect", print_exchange},
    {NULL},
};
