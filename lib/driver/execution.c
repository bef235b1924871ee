#include "driver/execution.h"

#include "frontend/source.h"
#include "hw/hw.h"
#include "reference/oracle.h"
#include "support/npy.h"
#include "support/number.h"

#include <string.h>

// The launch's storages, and what the kernels do with each.
typedef struct {
  tl_job *job;
  const tl_launch *launch;
  tl_manifest manifest;
  tl_contents contents;
  bool *steers, *written;
} storages;

static int find_storage(const tl_launch *launch, const char *name) {
  for (int i = 0; i < launch->storages.count; i++)
    if (!strcmp(launch->storages.items[i].name, name))
      return i;
  return -1;
}

static bool prepare_storages(const tl_compilation *compilation, const tl_execution_options *options,
                             storages *all) {
  tl_job *job = compilation->job;
  const tl_launch *launch = &compilation->launch;
  *all = (storages){job, launch, .steers = TL_NEW_ARRAY(job->arena, bool, launch->storages.count),
                    .written = TL_NEW_ARRAY(job->arena, bool, launch->storages.count)};
  if (!tl_manifest_read(job, &compilation->files, &all->manifest))
    return false;
  TL_EACH (storage, all->manifest.storages) {
    int index = find_storage(launch, storage->name);
    if (index >= 0) {
      all->steers[index] = storage->steers;
      all->written[index] = storage->written;
    }
  }
  return tl_contents_make(job, launch, options->inputs, options->run.seed,
                          options->run.timing_only ? all->steers : NULL, &all->contents);
}

// A graph's constant has a file in the compiled folder.
static void *own_contents(tl_job *job, const tl_files *files, const tl_manifest_storage *storage) {
  int64_t count = storage->layout.elements;
  void *data = tl_arena_allocate(job->arena, count, tl_dtype_bytes(storage->dtype, 1));
  const tl_file *file = tl_files_find(files, tl_format(job->arena, "%s.npy", storage->name));
  tl_array array;
  if (file && tl_npy_parse(job, file, &array))
    tl_convert_elements(storage->dtype, data, array.type, array.data, count);
  return data;
}

// In the manifest's order. A storage that the launch lacks is the compiler's own.
static tl_contents device_contents(const storages *all, const tl_files *files, bool timing_only) {
  tl_arena *arena = all->job->arena;
  tl_contents contents = {TL_NEW_ARRAY(arena, void *, all->manifest.storages.count)};
  for (int i = 0; i < all->manifest.storages.count; i++) {
    const tl_manifest_storage *storage = &all->manifest.storages.items[i];
    int index = find_storage(all->launch, storage->name);
    if (index >= 0)
      contents.data[i] = all->contents.data[index];
    else if (!timing_only || storage->steers)
      contents.data[i] = own_contents(all->job, files, storage);
  }
  return contents;
}

// The passes have replaced the source, so the oracle reads it again.
static bool run_oracle(const tl_request *request, const storages *all, tl_contents *expected) {
  MlirOperation source;
  if (!tl_contents_copy(all->job, all->launch, &all->contents, expected) ||
      !tl_source_load(all->job, request->context, request->program, &source))
    return false;
  bool ok = tl_oracle_run(all->job, source, tl_option_value(&request->options, "entry"),
                          all->launch, expected);
  mlirOperationDestroy(source);
  return ok;
}

// The default tolerance is for the default precision.
static const char *precision_advice(const tl_manifest *manifest) {
  bool lowered = false;
  TL_EACH (storage, manifest->storages)
    lowered |= tl_dtype_is_block(storage->format);
  TL_EACH (kernel, manifest->kernels)
    lowered |= kernel->fidelity <= TL_HIFI2 || kernel->approximate || !kernel->wide_accumulator;
  return lowered ? "; the precision that was asked for may need a larger tolerance" : "";
}

// Whatever differs is compared too, so that a store which the compiler lost cannot pass.
static bool compare(const storages *all, const tl_contents *expected, double tolerance,
                    tl_comparisons *comparisons) {
  bool *chosen = TL_NEW_ARRAY(all->job->arena, bool, all->launch->storages.count);
  for (int i = 0; i < all->launch->storages.count; i++) {
    const tl_storage *storage = &all->launch->storages.items[i];
    size_t size_bytes = tl_dtype_bytes(storage->type, storage->elements);
    chosen[i] = all->written[i] ||
                (size_bytes && memcmp(all->contents.data[i], expected->data[i], size_bytes) != 0);
  }
  tl_contents_compare(all->job->arena, all->launch, &all->contents, expected, chosen, tolerance,
                      comparisons);
  TL_EACH (comparison, *comparisons)
    if (!comparison->matches)
      return TL_FAIL_RUN(
          all->job, TL_NOWHERE, "'%s' does not match the CPU reference within --tolerance %g: %s%s",
          comparison->name, tolerance, comparison->summary, precision_advice(&all->manifest));
  return true;
}

bool tl_execute(const tl_request *request, const tl_compilation *compilation,
                const tl_execution_options *options, tl_execution *execution) {
  tl_job *job = compilation->job;
  *execution = (tl_execution){0};
  const tl_machine *machine;
  storages all;
  tl_contents expected = {0};
  bool check = options->check;
  // The oracle goes first: it finds an access outside a tensor at the user's own line.
  if (!tl_hardware_read(job, compilation->module, &machine) ||
      !prepare_storages(compilation, options, &all) ||
      (check && !run_oracle(request, &all, &expected)))
    return false;
  tl_contents contents = device_contents(&all, &compilation->files, options->run.timing_only);
  return tl_device_run(job, options->device, &compilation->files, machine, &contents, &options->run,
                       &execution->result) &&
         (!check || compare(&all, &expected, options->tolerance, &execution->comparisons)) &&
         (!options->outputs ||
          tl_contents_write(job, all.launch, &all.contents, all.written, options->outputs));
}
