// Builds the cores for one kernel, and runs it.
#include "sim/tpu/chip.h"

#include "sim/tpu/tpu.h"
#include "support/text.h"

#include <stdlib.h>

enum { MOST_CORES_NAMED = 8 };

void tl_tpu_violation(const tl_tpu_core *core, const char *format, ...) {
  tl_arena *arena = core->slice->arena;
  va_list arguments;
  va_start(arguments, format);
  const char *what = tl_format_list(arena, format, arguments);
  va_end(arguments);
  tl_trial_stop(
      core->slice->trial,
      tl_format(arena, "%s %s", tl_core_label(arena, core->slice->machine, core->number), what));
}

tl_tpu_core *tl_tpu_find_core(const tl_tpu_core *asker, int32_t chip, int32_t index) {
  TL_EACH (core, asker->slice->cores)
    if ((*core)->chip == chip && (*core)->index == index)
      return *core;
  tl_tpu_violation(asker, "addresses core %d of chip %d, which does not run this kernel", index,
                   chip);
}

void tl_tpu_catch_up(tl_tpu_core *core) {
  tl_tpu_end_stretch(core);
  tl_task_sleep_until(&core->slice->engine, core->clock);
}

//===--- Arguments ---===//

int32_t tl_tpu_axis_index(tl_tpu_core *core, int32_t dimension) {
  const tl_machine *machine = core->slice->machine;
  int coordinates[TL_MAX_DIMENSIONS];
  if (dimension < 0 || dimension >= machine->dimension_count)
    tl_tpu_violation(core, "asks for dimension %d, and %s has %d", dimension, machine->name,
                     machine->dimension_count);
  tl_core_coordinates(machine, core->number, coordinates);
  return coordinates[dimension];
}

int32_t tl_tpu_device_id(tl_tpu_core *core) {
  return core->chip;
}

int32_t tl_tpu_core_index(tl_tpu_core *core) {
  return core->index;
}

int32_t tl_tpu_core_count(tl_tpu_core *core) {
  return core->slice->cores_per_chip;
}

static int argument_index(const tl_tpu_core *core, int32_t argument,
                          tl_manifest_argument_kind kind) {
  const tl_manifest_kernel *kernel = core->slice->kernel;
  if (argument < 0 || argument >= kernel->arguments.count ||
      kernel->arguments.items[argument].kind != kind)
    tl_tpu_violation(core, "takes argument %d as a %s, which it is not in the manifest", argument,
                     kind == TL_PASS_STORAGE ? "storage" : "parameter");
  return kernel->arguments.items[argument].index;
}

float tl_tpu_parameter(tl_tpu_core *core, int32_t argument) {
  const tl_manifest *manifest = core->slice->trial->run->manifest;
  return (float)manifest->parameters.items[argument_index(core, argument, TL_PASS_PARAMETER)].value;
}

tl_ref tl_tpu_storage(tl_tpu_core *core, int32_t argument, bool shard) {
  const tl_manifest *manifest = core->slice->trial->run->manifest;
  int index = argument_index(core, argument, TL_PASS_STORAGE);
  if (shard && !manifest->storages.items[index].shard_origins.count)
    tl_tpu_violation(core, "asks for a shard of `%s`, which has none",
                     manifest->storages.items[index].name);
  return core->bindings.items[index + shard * manifest->storages.count]->array->whole;
}

//===--- Running ---===//

static tl_tpu_core *enter(const tl_tpu_calls *calls, const char *site) {
  const tl_engine *engine = &((const tl_tpu_slice *)calls)->engine;
  if (site)
    engine->whereabouts->site = site;
  return (tl_tpu_core *)engine->running;
}

#define CALL(result, name, parameters) .name = tl_tpu_##name,
static const tl_tpu_calls calls = {.enter = enter, TL_TPU_CALLS(CALL, )};

static void run_core(tl_task *task) {
  tl_tpu_core *core = (tl_tpu_core *)task;
  core->entry(&core->slice->calls);
  tl_tpu_end_stretch(core);
}

static bool is_in_box(const tl_machine *machine, const tl_manifest_kernel *kernel, int number) {
  int coordinates[TL_MAX_DIMENSIONS];
  tl_core_coordinates(machine, number, coordinates);
  for (int d = 0; d < machine->dimension_count; d++)
    if (coordinates[d] >= kernel->cores[d])
      return false;
  return true;
}

static void add_core(tl_tpu_slice *slice, int number, tl_thread_entry *entry) {
  const tl_tpu_hbm *hbm = slice->hbm;
  tl_tpu_core *core = TL_NEW(slice->arena, tl_tpu_core);
  *core = (tl_tpu_core){.task.whereabouts = {number, slice->kernel->threads.items[0].name},
                        .slice = slice,
                        .entry = entry,
                        .number = number,
                        .chip = tl_chip_of_core(slice->machine, number)};
  slice->cores_per_chip += core->chip == 0;
  core->index = slice->cores.count % slice->cores_per_chip;
  core->used_bytes[TL_HBM] = hbm->used_bytes;
  core->used_bytes[TL_VMEM] = slice->machine->local.reserved_bytes;
  TL_EACH (buffer, slice->kernel->buffers)
    if (buffer->layout == TL_MANIFEST_TEMPORARIES)
      core->used_bytes[TL_VMEM] += buffer->tiles * buffer->tile_bytes;
  for (int i = 0; i < hbm->arrays_per_chip; i++)
    tl_tpu_bind(core, &hbm->arrays[core->chip * hbm->arrays_per_chip + i]);
  tl_tpu_semaphores(core, "barrier", 1, false);
  TL_APPEND(slice->arena, slice->cores, core);
  if (!tl_task_start(&slice->engine, &core->task, run_core))
    tl_trial_stop(slice->trial, "this computer has too little memory for the chip's threads");
}

static void check_for_deadlock(tl_tpu_slice *slice) {
  tl_text waits = {slice->arena};
  int count = 0;
  TL_EACH (item, slice->cores) {
    const tl_tpu_core *core = *item;
    if (core->task.finished || count++ >= MOST_CORES_NAMED)
      continue;
    if (count == 1)
      slice->trial->whereabouts = core->task.whereabouts;
    tl_text_print(&waits, "\n  %s waits %s %s",
                  tl_core_label(slice->arena, slice->machine, core->number),
                  core->awaited->counts_bytes ? "for a copy that no chip starts, on" : "on",
                  tl_tpu_semaphore_label(core, core->awaited));
  }
  if (count)
    tl_trial_stop(slice->trial, tl_format(slice->arena, "deadlock:%s", waits.data));
}

static double finish_cores(tl_tpu_slice *slice) {
  double end = 0;
  check_for_deadlock(slice);
  TL_EACH (item, slice->cores) {
    tl_tpu_core *core = *item;
    slice->trial->whereabouts = core->task.whereabouts;
    tl_tpu_check_semaphores(core);
    end = tl_later(end, core->clock);
    for (int i = slice->hbm->arrays_per_chip; i < core->bindings.count; i++)
      tl_tpu_release_array(core->bindings.items[i]->array);
    TL_EACH (value, core->values)
      free((*value)->data);
  }
  return end;
}

static void check_machine(tl_trial *trial, const tl_manifest_kernel *kernel) {
  const tl_machine *machine = trial->run->machine;
  if (machine->matrix.tile_rows != TL_LANES || machine->matrix.tile_columns != TL_LANES ||
      machine->vector.sublanes != TL_SUBLANES || machine->vector.lanes != TL_LANES ||
      !machine->is_single_threaded || !machine->mover_count)
    tl_trial_stop(trial, "the simulated TPU needs 128x128 tiles, 8x128 registers and a DMA engine");
  TL_EACH (storage, trial->run->manifest->storages)
    if (!storage->layout.in_lanes)
      tl_trial_stop(trial, "every storage of a TPU needs a `tiling` of [8, 128] in the manifest");
  if (kernel->threads.count > 1)
    tl_trial_stop(trial, "a TPU core has one thread, and the manifest asks for more");
}

double tl_tpu_run(tl_trial *trial, const tl_manifest_kernel *kernel,
                  tl_thread_entry *const *entries) {
  const tl_machine *machine = trial->run->machine;
  const tl_manifest *manifest = trial->run->manifest;
  trial->whereabouts = (tl_whereabouts){0};
  check_machine(trial, kernel);
  if (!trial->kept)
    trial->kept = tl_tpu_place_storages(trial);

  tl_arena *arena = tl_arena_create();
  tl_tpu_slice *slice = TL_NEW(arena, tl_tpu_slice);
  slice->calls = calls;
  slice->engine.whereabouts = &trial->whereabouts;
  slice->trial = trial;
  slice->arena = arena;
  slice->machine = machine;
  slice->kernel = kernel;
  slice->hbm = trial->kept;
  slice->hbm_free_at = TL_NEW_ARRAY(arena, double, machine->chip_count);
  slice->links_free_at = TL_NEW_ARRAY(arena, double, machine->link_count);
  slice->random_state = trial->run->options.seed;
  for (int number = 0; kernel->threads.count && number < machine->core_count; number++)
    if (is_in_box(machine, kernel, number) &&
        !(trial->run->options.one_chip && tl_chip_of_core(machine, number)))
      add_core(slice, number, entries[0]);
  tl_engine_run(&slice->engine);
  double cycles = finish_cores(slice);
  tl_arena_destroy(arena);
  if (kernel == &manifest->kernels.items[manifest->kernels.count - 1])
    tl_tpu_take_results(trial, trial->kept);
  return cycles;
}
