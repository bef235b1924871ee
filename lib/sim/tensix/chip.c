// Builds a part of the chip for each kernel of a step, and runs them together.
#include "sim/tensix/chip.h"

#include "sim/tensix/recorded.h"
#include "sim/tensix/tensix.h"

#include <string.h>

static tl_tensix_thread *enter(const tl_sim_calls *calls, const char *site, tl_sim_role role) {
  const tl_tensix_chip *chip = (const tl_tensix_chip *)calls;
  tl_tensix_thread *thread = (tl_tensix_thread *)chip->engine->running;
  chip->engine->whereabouts->site = site;
  if (role == (thread->computes ? TL_SIM_MOVER : TL_SIM_COMPUTE))
    tl_violation(thread, "makes a call that only %s can make",
                 thread->computes ? "a mover" : "the compute thread");
  return thread;
}

#define CALL(result, name, parameters) .name = tl_tensix_##name,
static const tl_sim_calls calls = {.enter = enter, TL_SIM_CALLS(CALL, , )};

static void run_thread(tl_task *task) {
  tl_tensix_thread *thread = (tl_tensix_thread *)task;
  tl_tensix_chip *chip = thread->chip;
  const tl_compute_state *compute = &thread->compute;
  thread->entry(&chip->calls);
  tl_check_thread_end(thread);
  chip->end_time = tl_later(tl_later(chip->end_time, thread->mover.clock),
                            tl_later(compute->unpack_clock, compute->math_clock));
  chip->end_time = tl_later(chip->end_time, compute->pack_clock);
}

static tl_tile *new_tiles(tl_arena *arena, int count) {
  uintptr_t memory = (uintptr_t)TL_NEW_ARRAY(arena, tl_tile, count + 1);
  return (tl_tile *)((memory + _Alignof(tl_tile) - 1) & -(uintptr_t)_Alignof(tl_tile));
}

static void build_thread(tl_tensix_chip *chip, tl_tensix_core *core, int index,
                         tl_thread_entry *entry) {
  const tl_manifest_thread *declared = &chip->kernel->threads.items[index];
  tl_tensix_thread *thread = &core->threads[index];
  *thread = (tl_tensix_thread){.task.whereabouts = {core->number, declared->name},
                               .chip = chip,
                               .core = core,
                               .name = declared->name,
                               .entry = entry,
                               .computes = declared->mover < 0,
                               .mover.network = declared->network};
  if (thread->computes) {
    thread->compute.written = TL_NEW_ARRAY(chip->arena, bool, chip->register_count);
    thread->compute.registers = new_tiles(chip->arena, chip->with_data ? chip->register_count : 0);
  } else {
    thread->costs = &chip->machine->movers[declared->mover];
  }
  if (!tl_task_start(chip->engine, &thread->task, run_thread))
    tl_trial_stop(chip->trial, "this computer has too little memory for the chip's threads");
}

static tl_queue build_queue(tl_tensix_chip *chip, const tl_manifest_buffer *declared,
                            uint8_t *memory) {
  uint32_t bytes = declared->tiles * declared->tile_bytes;
  if (chip->with_data)
    memset(memory + declared->address, TL_POISON_BYTE, bytes);
  return (tl_queue){declared,
                    declared->address,
                    declared->address + bytes,
                    declared->tiles,
                    declared->tile_bytes,
                    .changed_at = TL_NEW_ARRAY(chip->arena, double, declared->tiles),
                    .has_data = chip->with_data};
}

static void build_core(tl_tensix_chip *chip, int index, uint8_t *memory,
                       tl_thread_entry *const *entries) {
  const tl_manifest_kernel *kernel = chip->kernel;
  tl_tensix_core *core = &chip->cores[index];
  int on_chip[TL_MAX_DIMENSIONS];
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++) {
    core->coordinates[d] = index % kernel->cores[d];
    on_chip[d] = kernel->origin[d] + core->coordinates[d];
    index /= kernel->cores[d];
  }
  core->number = tl_core_at(chip->machine, on_chip);
  core->memory = memory;
  core->queues = TL_NEW_ARRAY(chip->arena, tl_queue, kernel->buffers.count);
  core->semaphores = TL_NEW_ARRAY(chip->arena, tl_core_semaphore, kernel->semaphores.count);
  core->threads = TL_NEW_ARRAY(chip->arena, tl_tensix_thread, kernel->threads.count);
  for (int i = 0; i < kernel->buffers.count; i++)
    core->queues[i] = build_queue(chip, &kernel->buffers.items[i], memory);
  for (int i = 0; i < kernel->threads.count; i++)
    build_thread(chip, core, i, entries[i]);
}

static tl_tensix_chip *build_chip(tl_arena *arena, tl_trial *trial, tl_engine *engine,
                                  tl_fabric *fabric, const tl_manifest_kernel *kernel) {
  const tl_machine *machine = trial->run->machine;
  const tl_matrix_unit *unit = &machine->matrix;
  tl_tensix_chip *chip = TL_NEW(arena, tl_tensix_chip);
  chip->calls = calls;
  chip->trial = trial;
  chip->arena = arena;
  chip->machine = machine;
  chip->kernel = kernel;
  chip->engine = engine;
  chip->fabric = fabric;
  tl_tensix_record(chip, &calls);
  chip->arithmetic = tl_fastest_tile_arithmetic();
  chip->with_data = trial->with_data;
  chip->delay_state = trial->run->options.seed;
  chip->landing_state = ~trial->run->options.seed;
  chip->register_count = kernel->wide_accumulator ? unit->wide_registers : unit->narrow_registers;
  chip->operands = new_tiles(arena, 2 * (chip->register_count + 1));
  chip->core_count = 1;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    chip->core_count *= kernel->cores[d];
  chip->cores = TL_NEW_ARRAY(arena, tl_tensix_core, chip->core_count);
  chip->queue_of_index = TL_NEW_ARRAY(arena, int, machine->local.buffer_limit);
  for (int i = 0; i < machine->local.buffer_limit; i++)
    chip->queue_of_index[i] = -1;
  for (int i = 0; i < kernel->buffers.count; i++)
    chip->queue_of_index[kernel->buffers.items[i].index] = i;
  return chip;
}

// Local memory is needed only up to the end of the last buffer.
static int64_t used_local_bytes(const tl_manifest_kernel *kernel) {
  int64_t end = 0;
  TL_EACH (buffer, kernel->buffers)
    end = buffer->address + buffer->tiles * buffer->tile_bytes;
  return (end + 63) / 64 * 64;
}

static void build_cores(tl_tensix_chip *chip, tl_thread_entry *const *entries) {
  int64_t local_bytes = used_local_bytes(chip->kernel);
  if (local_bytes > TL_LOCAL_ADDRESS_LIMIT)
    tl_trial_stop(chip->trial,
                  "the simulated Tenstorrent chip addresses 1 GiB of local memory at most");
  uint8_t *memory = tl_trial_memory(chip->trial, chip->core_count * local_bytes);
  for (int i = 0; i < chip->core_count; i++)
    build_core(chip, i, memory + i * local_bytes, entries);
}

double tl_tensix_run_step(tl_trial *trial, const tl_manifest_kernel *kernels, int count,
                          tl_thread_entry **const *entries) {
  const tl_machine *machine = trial->run->machine;
  trial->whereabouts = (tl_whereabouts){0};
  if (machine->matrix.tile_rows != TL_TILE_SIDE || machine->matrix.tile_columns != TL_TILE_SIDE)
    tl_trial_stop(trial, "the simulated Tenstorrent chip has only 32x32 tiles");
  if (machine->chip_count > 1 || machine->is_single_threaded)
    tl_trial_stop(trial, "the simulated Tenstorrent machine is one chip, whose movers are threads");
  tl_arena *arena = tl_arena_create();
  tl_engine *engine = TL_NEW(arena, tl_engine);
  engine->whereabouts = &trial->whereabouts;
  tl_fabric *fabric = tl_fabric_create(arena, machine, engine);
  tl_tensix_chip **parts = TL_NEW_ARRAY(arena, tl_tensix_chip *, count);
  for (int k = 0; k < count; k++) {
    parts[k] = build_chip(arena, trial, engine, fabric, &kernels[k]);
    build_cores(parts[k], entries[k]);
  }
  tl_engine_run(engine);
  double cycles = 0;
  for (int k = 0; k < count; k++) {
    tl_check_kernel_end(parts[k]);
    cycles = tl_later(cycles, parts[k]->end_time);
    tl_trial_release(parts[k]->cores->memory, parts[k]->core_count * used_local_bytes(&kernels[k]));
  }
  tl_arena_destroy(arena);
  return cycles;
}
