// The compute thread's state: formats, inits, the DST registers and the packer, and the time of
// the pipeline that they form.
#include "sim/tensix/chip.h"

#include <string.h>

//===--- Time ---===//

// The operand registers are double-buffered: unpacking may start once the previous operation has,
// and math consumes operands as they come.
void tl_charge_math(tl_tensix_thread *thread, double unpack_cycles, double cycles) {
  tl_compute_state *compute = &thread->compute;
  double start = tl_later(compute->unpack_clock, compute->math_began_at);
  compute->unpack_clock = start + unpack_cycles;
  compute->math_began_at = tl_later(compute->math_clock, start);
  compute->math_clock = tl_later(compute->math_began_at + cycles, compute->unpack_clock);
}

void tl_charge_pack(tl_tensix_thread *thread, double bytes) {
  const tl_matrix_unit *unit = &thread->chip->machine->matrix;
  thread->compute.pack_clock +=
      bytes / (thread->compute.accumulating ? unit->accumulate_bytes_per_cycle
                                            : unit->pack_bytes_per_cycle);
}

static void charge_reconfiguration(tl_tensix_thread *thread) {
  thread->compute.unpack_clock += thread->chip->machine->matrix.reconfigure_cycles;
  thread->compute.math_clock += thread->chip->machine->matrix.reconfigure_cycles;
}

//===--- Formats and inits ---===//

static const char *describe_mode(tl_arena *arena, const tl_sim_mode *mode) {
  static const char *const combiners[] = {"", "add", "sub", "mul", "max"};
  static const char *const parts[] = {"", " of a row", " of a column", " of an element"};
  const char *combiner = combiners[mode->combiner % TL_LENGTH(combiners)];
  const char *part = parts[mode->part % TL_LENGTH(parts)];
  switch (mode->operation) {
  case TL_SIM_MATMUL:
    return tl_format(arena, "matmul (transpose %u, %u columns, %u rows, depth %u)", mode->transpose,
                     mode->columns, mode->rows, mode->depth);
  case TL_SIM_COPY: return "copy";
  case TL_SIM_TRANSPOSE: return "transpose";
  case TL_SIM_BROADCAST: return tl_format(arena, "broadcast%s", part);
  case TL_SIM_BINARY: return tl_format(arena, "%s%s", combiner, part);
  case TL_SIM_REDUCE: return tl_format(arena, "reduce (%s%s)", combiner, part);
  case TL_SIM_TILIZE: return tl_format(arena, "tilize (%u tiles)", mode->columns);
  case TL_SIM_UNTILIZE: return tl_format(arena, "untilize (%u tiles)", mode->columns);
  default: return "nothing";
  }
}

static void check_started(const tl_tensix_thread *thread) {
  if (!thread->compute.started)
    tl_violation(thread, "computes before tl_compute_init");
}

static void check_reconfigurable(const tl_tensix_thread *thread) {
  const tl_sim_mode *mode = &thread->compute.mode;
  check_started(thread);
  if (mode->operation >= TL_SIM_REDUCE)
    tl_violation(thread, "changes operation or format before the uninit of its %s",
                 describe_mode(thread->chip->arena, mode));
}

static tl_dtype format_of(const tl_tensix_thread *thread, uint32_t cb) {
  const tl_manifest_buffer *buffer = tl_queue_of(thread, cb)->declared;
  if (!tl_tile_format_is_known(buffer->format))
    tl_violation(thread, "computes on buffer `%s`, whose format %s the compute unit lacks",
                 buffer->name, tl_dtype_name(buffer->format));
  if (buffer->tile_bytes != tl_dtype_bytes(buffer->format, TL_TILE_ELEMENTS))
    tl_violation(thread, "computes on buffer `%s`, whose pages are not tiles of %s", buffer->name,
                 tl_dtype_name(buffer->format));
  return buffer->format;
}

void tl_tensix_start_compute(tl_tensix_thread *thread, uint32_t srca, uint32_t srcb, uint32_t out) {
  if (thread->compute.started)
    tl_violation(thread, "calls tl_compute_init a second time");
  thread->compute.started = true;
  tl_tensix_set_input_formats(thread, srca, srcb);
  tl_tensix_set_output_format(thread, out);
}

void tl_tensix_set_input_formats(tl_tensix_thread *thread, uint32_t srca, uint32_t srcb) {
  check_reconfigurable(thread);
  thread->compute.srca = format_of(thread, srca);
  thread->compute.srcb = format_of(thread, srcb);
  // The operand registers must drain before their format changes.
  thread->compute.unpack_clock = tl_later(thread->compute.unpack_clock, thread->compute.math_clock);
  charge_reconfiguration(thread);
}

void tl_tensix_set_output_format(tl_tensix_thread *thread, uint32_t out) {
  check_reconfigurable(thread);
  thread->compute.out = format_of(thread, out);
  thread->compute.pack_clock += thread->chip->machine->matrix.reconfigure_cycles;
}

void tl_tensix_set_accumulation(tl_tensix_thread *thread, uint32_t on) {
  check_started(thread);
  thread->compute.accumulating = on;
  thread->compute.pack_clock += thread->chip->machine->matrix.reconfigure_cycles;
}

void tl_tensix_init(tl_tensix_thread *thread, const tl_sim_mode *mode) {
  check_reconfigurable(thread);
  thread->compute.mode = *mode;
  charge_reconfiguration(thread);
}

void tl_tensix_uninit(tl_tensix_thread *thread, uint32_t operation) {
  tl_sim_mode *mode = &thread->compute.mode;
  if (mode->operation != operation)
    tl_violation(thread, "calls an uninit that does not match its last init, which was for %s",
                 describe_mode(thread->chip->arena, mode));
  *mode = (tl_sim_mode){TL_SIM_NO_MODE};
  charge_reconfiguration(thread);
}

void tl_check_mode(const tl_tensix_thread *thread, const tl_sim_mode *mode, const tl_queue *input) {
  tl_arena *arena = thread->chip->arena;
  if (memcmp(mode, &thread->compute.mode, sizeof *mode) != 0)
    tl_violation(thread, "does %s on buffer `%s` without its init; the last init was for %s",
                 describe_mode(arena, mode), input->declared->name,
                 describe_mode(arena, &thread->compute.mode));
}

//===--- Registers ---===//

static const char *const step_names[] = {"tile_regs_acquire", "tile_regs_commit", "tile_regs_wait",
                                         "tile_regs_release"};

// DST has two halves: math fills one while the packer drains the other.
void tl_tensix_advance_registers(tl_tensix_thread *thread, uint32_t step) {
  tl_compute_state *compute = &thread->compute;
  check_started(thread);
  if (step != compute->phase)
    tl_violation(thread, "calls %s where the DST registers need %s", step_names[step % 4],
                 step_names[compute->phase]);
  compute->phase = (step + 1) % 4;
  if (compute->phase == TL_ACQUIRED) {
    compute->math_clock = tl_later(compute->math_clock, compute->half_free_at[compute->half]);
    if (thread->chip->with_data)
      memset(compute->written, 0, thread->chip->register_count * sizeof(bool));
  } else if (compute->phase == TL_PACKING) {
    compute->pack_clock = tl_later(compute->pack_clock, compute->math_clock);
  } else if (compute->phase == TL_RELEASED) {
    compute->half_free_at[compute->half] = compute->pack_clock;
    compute->half ^= 1;
  }
}

static void check_capacity(const tl_tensix_thread *thread, uint32_t dst, uint32_t count,
                           const char *action, const char *subject) {
  const tl_tensix_chip *chip = thread->chip;
  if ((uint64_t)dst + count > (uint64_t)chip->register_count)
    tl_violation(thread, "DST overflow: %s `%s` in register %llu, and DST holds %d tiles of %s",
                 action, subject, (unsigned long long)dst + count - 1, chip->register_count,
                 chip->kernel->wide_accumulator ? "fp32" : "16 bits");
}

void tl_check_registers(const tl_tensix_thread *thread, uint32_t dst, uint32_t count,
                        const char *action, const char *subject) {
  if (thread->compute.phase != TL_ACQUIRED)
    tl_violation(thread, "%s `%s` outside tile_regs_acquire and tile_regs_commit", action, subject);
  check_capacity(thread, dst, count, action, subject);
}

void tl_begin_operation(tl_tensix_thread *thread, const tl_sim_mode *mode, const tl_queue *input,
                        uint32_t dst, uint32_t count) {
  tl_check_mode(thread, mode, input);
  tl_check_registers(thread, dst, count, "computes on buffer", input->declared->name);
}

tl_tile *tl_register(tl_tensix_thread *thread, uint32_t dst) {
  tl_compute_state *compute = &thread->compute;
  if (!compute->written[dst])
    memset(&compute->registers[dst], 0, sizeof(tl_tile));
  compute->written[dst] = true;
  return &compute->registers[dst];
}

//===--- Tiles in and out ---===//

static uint8_t *held_tiles(const tl_tensix_thread *thread, const tl_queue *queue,
                           const tl_queue_end *end, tl_dtype in_force, uint64_t first,
                           uint64_t count) {
  bool packs = end == &queue->back;
  const char *action = packs ? "packs" : "unpacks";
  const tl_manifest_buffer *buffer = queue->declared;
  uint32_t held = end->thread == thread ? end->held : 0;
  if (buffer->format != in_force)
    tl_violation(thread, "%s buffer `%s`, which holds %s, as %s; call %s first", action,
                 buffer->name, tl_dtype_name(buffer->format), tl_dtype_name(in_force),
                 packs ? "pack_reconfig_data_format" : "tl_reconfig_data_format");
  if (first + count > held)
    tl_violation(thread, "%s tile %llu of buffer `%s` after it has %s %u", action,
                 (unsigned long long)(first + count - 1), buffer->name,
                 packs ? "reserved" : "waited for", held);
  if (end->position + first + count > queue->tiles)
    tl_violation(thread, "%s a block of buffer `%s` that wraps past its %u tiles", action,
                 buffer->name, queue->tiles);
  return thread->core->memory + queue->address + (end->position + first) * queue->tile_bytes;
}

const uint8_t *tl_input_tiles(const tl_tensix_thread *thread, const tl_queue *queue,
                              tl_dtype in_force, uint64_t first, uint64_t count) {
  return held_tiles(thread, queue, &queue->front, in_force, first, count);
}

uint8_t *tl_output_tiles(const tl_tensix_thread *thread, const tl_queue *queue, uint32_t first,
                         uint32_t count) {
  return held_tiles(thread, queue, &queue->back, thread->compute.out, first, count);
}

// While a reduction is set up, the packer masks all but its result.
static const tl_tile *mask_reduction(const tl_tile *tile, tl_sim_part part, tl_tile *masked) {
  int rows = part == TL_COLUMN ? TL_TILE_SIDE : 1, columns = part == TL_ROW ? TL_TILE_SIDE : 1;
  memset(masked, 0, sizeof *masked);
  for (int row = 0; row < rows; row++)
    memcpy(masked->at[row], tile->at[row], columns * sizeof(float));
  return masked;
}

void tl_tensix_pack(tl_tensix_thread *thread, uint32_t dst, uint32_t cb, uint32_t tile) {
  const tl_tensix_chip *chip = thread->chip;
  const tl_compute_state *compute = &thread->compute;
  const tl_queue *queue = tl_queue_of(thread, cb);
  const char *name = queue->declared->name;
  if (compute->phase != TL_PACKING)
    tl_violation(thread, "packs buffer `%s` outside tile_regs_wait and tile_regs_release", name);
  check_capacity(thread, dst, 1, "packs buffer", name);
  uint8_t *bytes = tl_output_tiles(thread, queue, tile, 1);
  if (compute->accumulating && tl_dtype_is_block(compute->out))
    tl_violation(thread, "accumulates into buffer `%s`, which the packer cannot do in %s", name,
                 tl_dtype_name(compute->out));
  tl_charge_pack(thread, queue->tile_bytes);
  if (!chip->with_data)
    return;
  const tl_tile *result = tl_register(thread, dst);
  if (compute->mode.operation == TL_SIM_REDUCE)
    result = mask_reduction(result, compute->mode.part, chip->operands);
  chip->arithmetic->pack(result, compute->out, compute->accumulating, bytes);
}
