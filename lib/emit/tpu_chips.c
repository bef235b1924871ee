// Between chips, within a kernel: the rings that fill windows, signals, and blocks of VMEM.
#include "emit/slice.h"
#include "emit/tpu.h"

#include <inttypes.h>

static const char *spell_legs(tl_arena *arena, const tl_machine *machine,
                              const tl_storage_info *storage) {
  int64_t steps[3] = {storage->shard_shape[0], storage->shard_shape[1], storage->shard_shape[2]};
  tl_text legs = {arena};
  for (int i = 0; i < storage->ring.leg_count; i++) {
    int d = (int)storage->ring.legs[i], side = tl_tpu_cut_side(storage, d);
    int next[TL_MAX_DIMENSIONS] = {0};
    next[d] = machine->dimensions[d].size > 1;
    tl_text_print(&legs, "%s{%d, %d, %d, %" PRId64 "}", i ? ", " : "", machine->dimensions[d].size,
                  next[d] ? tl_chip_of_core(machine, tl_core_at(machine, next)) : 1, side,
                  steps[side]);
    steps[side] *= machine->dimensions[d].size;
  }
  return legs.data;
}

void tl_tpu_declare_ring(const tl_tpu_thread *thread, tl_code *code, const tl_storage_info *storage,
                         const tl_tpu_storage_names *names) {
  const tl_ring_info *ring = &storage->ring;
  const char *name = names->ring.name;
  int64_t scale = storage->layout == TL_IN_ROWS ? storage->view[2] : 1;
  const char *kind = ring->has_halo
                         ? tl_format(thread->arena, " .halo = {%" PRId64 ", %" PRId64 "},",
                                     ring->halo[0] * scale, ring->halo[1] * scale)
                     : ring->is_closed ? " .is_closed = true,"
                                       : "";
  int argument = tl_find_argument(thread->kernel, TL_ARGUMENT_STORAGE, storage->name);
  const char *shard =
      ring->has_halo ? "" : tl_format(thread->arena, ".shard = tl_shard(%d), ", argument);
  tl_code_line(code,
               "const tl_ring %s = {%s.window = %s, .legs = {%s}, .chips = "
               "%" PRId64 ", .hops = %" PRId64 ", .rounds = %" PRId64 ", .pieces = %" PRId64
               ",%s .slots = %" PRId64 ", .copies = tl_dma_semaphores(\"%s\", %" PRId64
               "), .arrivals = tl_regular_semaphores(\"%s_arrivals\", 1)};",
               name, shard, names->hbm.name,
               spell_legs(thread->arena, thread->executable->machine, storage), ring->chips,
               ring->hops, ring->rounds, ring->pieces, kind, ring->slots, name, 2 * ring->slots + 1,
               name);
}

// Each operation is the helper of its own name.
static bool print_on_ring(tl_tpu_thread *thread, MlirOperation op) {
  const tl_storage_info *storage =
      tl_find_ring(thread->job, thread->executable, thread->kernel, op);
  if (!storage)
    return false;
  tl_tpu_storage_names *names = &thread->storages[storage - thread->executable->storages.items];
  bool has_hop = mlirOperationGetNumOperands(op) > 0;
  tl_tpu_use(&names->hbm);
  thread->has_rings = true;
  tl_code_line(thread->code, "tl_%s(&%s%s%s);", tl_op_name(thread->arena, op) + sizeof "df",
               tl_tpu_use(&names->ring), has_hop ? ", " : "",
               has_hop ? tl_tpu_operand(thread, op, 0).text : "");
  return true;
}

// The logical number of the chip at the operation's coordinates.
static const char *device_of(tl_tpu_thread *thread, MlirOperation op) {
  const tl_machine *machine = thread->executable->machine;
  int count = (int)mlirOperationGetNumOperands(op), stride = 1;
  tl_c_expression device = tl_c_literal(thread->arena, 0);
  for (int i = 0; i < count; i++) {
    tl_c_expression coordinate = tl_tpu_operand(thread, op, i);
    if (coordinate.is_literal)
      coordinate = tl_c_literal(thread->arena, stride * coordinate.literal);
    else if (stride > 1)
      coordinate = tl_c_atom(tl_format(thread->arena, "%d * (%s)", stride, coordinate.text));
    device = tl_c_sum(thread->arena, device, coordinate);
    stride *= machine->dimensions[machine->dimension_count - count + i].size;
  }
  return device.text;
}

static bool print_signal(tl_tpu_thread *thread, MlirOperation op) {
  int index;
  if (!tl_find_chip_semaphore(thread->job, thread->executable, thread->kernel, op, &index))
    return false;
  const char *semaphore =
      index < 0 ? "tl_get_barrier_semaphore()" : tl_tpu_use(&thread->semaphores[index]);
  if (tl_op_is(op, "df.await_chip"))
    tl_code_line(thread->code, "tl_semaphore_wait(%s, 1);", semaphore);
  else
    tl_code_line(thread->code, "tl_semaphore_signal(%s, 1, %s, tl_core_index());", semaphore,
                 device_of(thread, op));
  return true;
}

static const char *semaphore_of(tl_tpu_thread *thread, tl_tpu_block block) {
  tl_c_expression first = tl_c_atom(tl_tpu_use(&thread->buffers[block.buffer->index].semaphores));
  return tl_c_sum(thread->arena, first, block.index).text;
}

static bool print_send(tl_tpu_thread *thread, MlirOperation op) {
  const char *action;
  tl_tpu_block from, into;
  if (!tl_find_send_action(thread->job, thread->executable, op, &action) ||
      !tl_tpu_find_block(thread, op, "buffer", TL_IN_TILES, NULL, &from) ||
      !tl_tpu_find_block(thread, op, "into", TL_IN_TILES, from.buffer->block, &into))
    return false;
  if (action)
    tl_code_line(thread->code, "tl_%s(tl_async_remote_copy(%s, %s, %s, %s, %s));", action, from.ref,
                 into.ref, semaphore_of(thread, from), semaphore_of(thread, into),
                 device_of(thread, op));
  else
    tl_code_line(thread->code, "tl_move(%s, %s);", into.ref, from.ref);
  return true;
}

const tl_tpu_rule tl_tpu_chip_rules[] = {
    {"df.signal_chip", print_signal},
    {"df.await_chip", print_signal},
    {"df.send_block", print_send},
    {"df.greet_neighbours", print_on_ring},
    {"df.await_neighbours", print_on_ring},
    {"df.advance_ring", print_on_ring},
    {NULL},
};
