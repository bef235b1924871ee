#include "driver/execution.h"

#include "driver/delivery.h"
#include "frontend/source.h"
#include "hw/hw.h"
#include "reference/oracle.h"
#include "runtime/client.h"
#include "support/shared.h"

#include <string.h>

// The launch's storages, and what the kernels do with each.
typedef struct {
  tl_job *job;
  const tl_launch *launch;
  tl_executable executable;
  tl_contents contents;
  bool *written;
} storages;

static bool prepare_storages(const tl_compilation *compilation, const tl_execution_options *options,
                             storages *all) {
  tl_job *job = compilation->job;
  const tl_launch *launch = &compilation->launch;
  *all = (storages){job, launch, .written = TL_NEW_ARRAY(job->arena, bool, launch->storages.count)};
  bool *steers = TL_NEW_ARRAY(job->arena, bool, launch->storages.count);
  if (!tl_executable_read(job, &compilation->files, &all->executable))
    return false;
  for (int i = 0; i < launch->storages.count; i++) {
    const tl_storage *storage = &launch->storages.items[i];
    if (!tl_executable_add_tensor(job, &all->executable, storage->name, storage->type,
                                  storage->elements))
      return false;
    steers[i] = all->executable.tensors.items[i].steers;
    all->written[i] = all->executable.tensors.items[i].written;
  }
  return tl_contents_make(job, launch, options->inputs, options->run.seed,
                          options->run.timing_only ? steers : NULL, &all->contents);
}

// Whatever is written is donated, so the contents change in place.
static bool run_on_device(const storages *all, const tl_machine *machine,
                          const tl_execution_options *options, tl_run_result *result) {
  tl_job *job = all->job;
  int count = all->launch->storages.count;
  tl_client *client = tl_client_open(options->device, machine, NULL);
  tl_device_buffer **inputs = TL_NEW_ARRAY(job->arena, tl_device_buffer *, count);
  tl_device_buffer **outputs = TL_NEW_ARRAY(job->arena, tl_device_buffer *, count);
  bool *donated = TL_NEW_ARRAY(job->arena, bool, count);
  for (int i = 0; i < count; i++) {
    const tl_storage *storage = &all->launch->storages.items[i];
    if (all->contents.data[i])
      inputs[i] =
          tl_device_buffer_over(client, storage->type, storage->elements, all->contents.data[i]);
    donated[i] = all->written[i] && !options->run.timing_only;
  }
  tl_submission submission = {&all->executable, .inputs = inputs, .donated = donated,
                              .options = options->run, .arena = job->arena};
  tl_event *done = tl_client_submit(job, client, &submission, outputs);
  if (done) {
    tl_event_wait(done);
    tl_job_adopt(job, &done->job);
  }
  bool ok = done && done->result;
  if (ok)
    *result = *done->result;
  for (int i = 0; i < count; i++) {
    tl_release(inputs[i]);
    tl_release(outputs[i]);
  }
  tl_release(done);
  tl_release(client);
  return ok;
}

// The passes have replaced the source, so the oracle parses it again.
static bool run_oracle(const tl_request *request, const tl_file *program, const storages *all,
                       tl_contents *expected) {
  MlirOperation source;
  if (!tl_contents_copy(all->job, all->launch, &all->contents, expected) ||
      !tl_source_parse(all->job, request->context, program, &source))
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
      return TL_FAIL_RUN(all->job, TL_NOWHERE,
                         "'%s' does not match the CPU reference within --tolerance %g: %s%s",
                         comparison->name, tolerance, comparison->summary,
                         precision_advice(&all->executable.manifest));
  return true;
}

bool tl_execute(const tl_request *request, const tl_compilation *compilation,
                const tl_execution_options *options, tl_execution *execution) {
  tl_job *job = compilation->job;
  *execution = (tl_execution){0};
  const tl_machine *machine;
  storages all;
  tl_contents expected = options->expected ? *options->expected : (tl_contents){0};
  bool check = options->check;
  // The oracle goes first: it finds an access outside a tensor at the user's own line.
  if (!tl_hardware_read(job, compilation->module, &machine) ||
      !prepare_storages(compilation, options, &all) ||
      (check && !options->expected && !run_oracle(request, &compilation->source, &all, &expected)))
    return false;
  if (!run_on_device(&all, machine, options, &execution->result))
    return false;
  if (!options->run.one_chip)
    tl_record_run(job, compilation->profile, &execution->result);
  return (!check || compare(&all, &expected, options->tolerance, &execution->comparisons)) &&
         (!options->outputs ||
          tl_contents_write(job, all.launch, &all.contents, all.written, options->outputs));
}

json_t *tl_run_summary(const tl_run_result *result) {
  json_t *object = json_pack("{sI si sf}", "local_peak_bytes", (json_int_t)result->local_peak_bytes,
                             "cores_used", result->cores_used, "sim_ms", result->wall_ms);
  if (result->time_source != TL_TIME_UNKNOWN)
    json_object_set_new(object, result->time_source == TL_TIME_MEASURED ? "device_us" : "sim_us",
                        json_real(result->time_us));
  if (result->dram_bytes >= 0)
    json_object_set_new(object, "dram_bytes", json_integer(result->dram_bytes));
  return object;
}
