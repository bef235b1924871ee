#include "sim/sim.h"

#include "sim/loader.h"
#include "sim/tensix/tensix.h"
#include "sim/tpu/tpu.h"
#include "support/shared.h"

#include <stdatomic.h>
#include <string.h>

// A family of chips that share a kernel API.
typedef struct {
  const char *target, *header;
  // Returns the cycles from the start of the first thread to the end of the last.
  double (*run_step)(tl_trial *trial, const tl_manifest_kernel *kernels, int count,
                     tl_thread_entry **const *entries);
} family;

static double run_tpu_step(tl_trial *trial, const tl_manifest_kernel *kernels, int count,
                           tl_thread_entry **const *entries) {
  if (count > 1)
    tl_trial_stop(trial, "a TPU runs one kernel at a time, and the manifest has a step of several");
  return tl_tpu_run(trial, kernels, *entries);
}

static const family families[] = {
    {"tenstorrent", "lib/sim/resources/tileloom_sim.h", tl_tensix_run_step},
    {"tpu", "lib/sim/resources/tileloom_tpu_sim.h", run_tpu_step},
};

typedef struct {
  const family *chip;
  const tl_loaded_kernels *kernels;
} simulation;

static void run_kernels(tl_trial *trial, void *argument) {
  const simulation *sim = argument;
  const tl_manifest *manifest = trial->run->manifest;
  for (int first = 0, end = 0; first < manifest->kernels.count; first = end) {
    const tl_manifest_kernel *kernels = &manifest->kernels.items[first];
    while (end < manifest->kernels.count && manifest->kernels.items[end].step == kernels->step)
      end++;
    trial->cycles += trial->run->machine->launch_cycles;
    if (trial->recorder)
      tl_record_step(trial->recorder, kernels, end - first, trial->cycles);
    trial->cycles +=
        sim->chip->run_step(trial, kernels, end - first, &sim->kernels->entries[first]);
    if (trial->recorder)
      tl_record_step_end(trial->recorder, trial->cycles);
  }
}

static void unload(void *kernels) {
  tl_unload_kernels(kernels);
}

// A shared object, or NULL after an error.
static tl_loaded_kernels *load(tl_job *job, const tl_run *run, const char *header) {
  tl_loaded_kernels *kernels = TL_NEW_SHARED(tl_loaded_kernels, unload);
  tl_job own = {tl_shared_arena(kernels)};
  bool ok = tl_load_kernels(&own, run, header, kernels);
  tl_job_adopt(job, &own);
  if (!ok)
    tl_release(kernels);
  return ok ? kernels : NULL;
}

// Compiling the C is most of a short run. Each trial is a process of its own, so none can spoil the
// kernels for the next.
static tl_loaded_kernels *load_once(tl_job *job, const tl_run *run, const char *header) {
  void *_Atomic *place = run->options.loaded_kernels;
  void *earlier = place ? atomic_load(place) : NULL;
  if (earlier)
    return tl_retain(earlier);
  tl_loaded_kernels *kernels = load(job, run, header);
  if (place && atomic_compare_exchange_strong(place, &earlier, kernels))
    tl_retain(kernels);
  return kernels;
}

bool tl_simulate(tl_job *job, const tl_run *run, tl_run_result *result) {
  simulation sim = {0};
  for (int i = 0; i < TL_LENGTH(families); i++)
    if (strcmp(families[i].target, run->machine->target) == 0)
      sim.chip = &families[i];
  if (!sim.chip)
    return TL_FAIL(job, TL_NOWHERE, "there is no simulated chip for the target `%s`",
                   run->machine->target);
  sim.kernels = load_once(job, run, sim.chip->header);
  bool ran = sim.kernels && tl_trial_run(job, run, run_kernels, &sim, result);
  tl_release(sim.kernels);
  return ran;
}
