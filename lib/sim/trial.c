#include "sim/trial.h"

#include "support/process.h"
#include "support/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT_SECONDS = 600 };

static void *map(int64_t bytes, int sharing) {
  void *memory = mmap(NULL, bytes ? bytes : 1, PROT_READ | PROT_WRITE,
                      sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

// For memory that will be touched all over, where page faults would take much of the run.
static void *map_densely(int64_t bytes, int sharing) {
  void *memory = map(bytes, sharing);
  if (memory)
    madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void tl_trial_release(uint8_t *memory, int64_t bytes) {
  if (memory)
    munmap(memory, bytes ? bytes : 1);
}

uint8_t *tl_trial_memory(tl_trial *trial, int64_t bytes) {
  uint8_t *memory = trial->with_data ? map_densely(bytes, MAP_PRIVATE) : map(bytes, MAP_PRIVATE);
  if (!memory)
    tl_trial_stop(trial, "this computer has too little memory for the simulated chip");
  return memory;
}

void tl_trial_stop(tl_trial *trial, const char *message) {
  snprintf(trial->message, sizeof trial->message, "%s", message);
  trial->state = TL_TRIAL_STOPPED;
  _exit(0);
}

const char *tl_core_label(tl_arena *arena, const tl_machine *machine, int core) {
  int coordinates[TL_MAX_DIMENSIONS];
  tl_text label = {arena};
  tl_core_coordinates(machine, core, coordinates);
  for (int d = 0; d < machine->dimension_count; d++)
    tl_text_print(&label, "%s%d", d ? ", " : "core (", coordinates[d]);
  tl_text_print(&label, ")");
  return tl_text_string(&label);
}

//===--- Storages ---===//

static tl_layout padded_layout(const tl_paged_storage *paged) {
  tl_layout layout = paged->storage->layout;
  layout.page_bytes = paged->pitch_bytes;
  return layout;
}

static bool is_result(const tl_run *run, const tl_manifest_storage *storage) {
  return storage->written && !run->options.timing_only;
}

// Results are in shared memory, which has to exist before the process does.
static bool map_storages(tl_job *job, tl_trial *trial) {
  const tl_run *run = trial->run;
  trial->storages = TL_NEW_ARRAY(job->arena, tl_paged_storage, run->manifest->storages.count);
  for (int i = 0; i < run->manifest->storages.count; i++) {
    const tl_manifest_storage *storage = &run->manifest->storages.items[i];
    tl_paged_storage *paged = &trial->storages[i];
    *paged = (tl_paged_storage){storage, tl_layout_pages(&storage->layout),
                                tl_storage_page_pitch(storage, run->machine)};
    // What steers a later kernel has to be computed, even if only time is asked for.
    trial->with_data |= storage->steers && storage->written;
    if (!storage->steers && (run->options.timing_only || !(storage->read || storage->written)))
      continue;
    int64_t bytes = paged->pages * paged->pitch_bytes;
    paged->bytes = map_densely(bytes, is_result(run, storage) ? MAP_SHARED : MAP_PRIVATE);
    if (!paged->bytes)
      return TL_FAIL_RUN(job, TL_NOWHERE, "there is no memory for `%s`; try --timing-only",
                         storage->name);
  }
  return true;
}

static void upload_storages(tl_trial *trial) {
  for (int i = 0; i < trial->run->manifest->storages.count; i++) {
    tl_paged_storage *paged = &trial->storages[i];
    tl_layout layout = padded_layout(paged);
    if (paged->bytes && layout.elements > 0)
      tl_layout_to_device(&layout, trial->run->contents->data[i], paged->bytes, TL_POISON_BYTE);
  }
}

static void finish_storages(tl_trial *trial, bool download) {
  for (int i = 0; i < trial->run->manifest->storages.count; i++) {
    tl_paged_storage *paged = &trial->storages[i];
    if (!paged->bytes)
      continue;
    tl_layout layout = padded_layout(paged);
    if (download && is_result(trial->run, paged->storage) && layout.elements > 0)
      tl_layout_from_device(&layout, paged->bytes, trial->run->contents->data[i]);
    tl_trial_release(paged->bytes, paged->pages * paged->pitch_bytes);
  }
}

//===--- Running ---===//

static tl_location parse_site(tl_arena *arena, const char *site) {
  const char *colon = site ? strrchr(site, ':') : NULL, *slash = site ? strrchr(site, '/') : NULL;
  if (!colon)
    return TL_NOWHERE;
  const char *name = slash ? slash + 1 : site;
  return (tl_location){tl_copy_string(arena, name, colon - name), (int)strtol(colon + 1, NULL, 10)};
}

static const char *cause_of_death(tl_arena *arena, int signal_number, double timeout_seconds) {
  switch (signal_number) {
  case SIGALRM:
    return tl_format(arena, "was still running after %g s, which is the time-out", timeout_seconds);
  case SIGFPE: return "divided an integer by zero, or overflowed a division";
  case SIGKILL: return "was killed, perhaps for lack of memory; try --timing-only";
  default: return tl_format(arena, "crashed (%s)", strsignal(signal_number));
  }
}

static bool report(tl_job *job, const tl_trial *trial, int signal_number, double timeout_seconds) {
  const tl_whereabouts *at = &trial->whereabouts;
  tl_location location = parse_site(job->arena, at->site);
  if (trial->state == TL_TRIAL_FINISHED)
    return true;
  if (trial->state == TL_TRIAL_STOPPED)
    return TL_FAIL_RUN(job, location, "%s", trial->message);
  const char *cause = cause_of_death(job->arena, signal_number, timeout_seconds);
  if (!at->thread)
    return TL_FAIL_RUN(job, location, "the simulation %s", cause);
  return TL_FAIL_RUN(job, location, "%s, thread `%s`: %s",
                     tl_core_label(job->arena, trial->run->machine, at->core), at->thread, cause);
}

static bool run_apart(tl_job *job, tl_trial *trial, void (*body)(tl_trial *, void *),
                      void *argument) {
  double timeout_seconds = trial->run->options.timeout_seconds;
  timeout_seconds = timeout_seconds > 0 ? timeout_seconds : DEFAULT_TIMEOUT_SECONDS;
  pid_t child = tl_fork_with_deadline(timeout_seconds);
  if (child < 0)
    return TL_FAIL_RUN(job, TL_NOWHERE, "cannot start the simulation: %s", strerror(errno));
  if (child == 0) {
    upload_storages(trial);
    body(trial, argument);
    trial->state = TL_TRIAL_FINISHED;
    _exit(0);
  }
  int status = tl_await_process(child);
  return report(job, trial, WIFSIGNALED(status) ? WTERMSIG(status) : 0, timeout_seconds);
}

static bool prepare_recorder(tl_job *job, tl_trial *trial) {
  const tl_run *run = trial->run;
  if (!run->options.recording)
    return true;
  trial->recorder = tl_recorder_create(job->arena, run->machine, run->manifest->kernels.count);
  return trial->recorder || TL_FAIL_RUN(job, TL_NOWHERE, "there is no memory to record the run");
}

bool tl_trial_run(tl_job *job, const tl_run *run, void (*body)(tl_trial *trial, void *argument),
                  void *argument, tl_run_result *result) {
  tl_trial *trial = map(sizeof *trial, MAP_SHARED);
  if (!trial)
    return TL_FAIL_RUN(job, TL_NOWHERE, "there is no memory for a simulation");
  *trial = (tl_trial){run, job->arena, .with_data = !run->options.timing_only};
  bool ran = map_storages(job, trial) && prepare_recorder(job, trial) &&
             run_apart(job, trial, body, argument);
  finish_storages(trial, ran);
  if (ran && trial->recorder)
    tl_recorder_copy(trial->recorder, job->arena, run->options.recording);
  tl_recorder_destroy(trial->recorder);
  result->time_us = tl_cycles_to_us(run->machine, trial->cycles);
  result->time_source = TL_TIME_SIMULATED;
  result->dram_bytes = trial->dram_bytes;
  munmap(trial, sizeof *trial);
  return ran;
}
