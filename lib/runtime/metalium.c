#include "runtime/metalium.h"

#include "runtime/metalium_host.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT_SECONDS = 100 };

typedef struct {
  const char *home;
  const char *simulator_variable, *simulator; // the library; NULL on a card
} stack;

// The host program would find out too, but only after it has been built.
static bool find_device(tl_job *job, const tl_manifest *manifest, stack *found) {
  if (!strcmp(manifest->architecture, "wormhole_b0"))
    found->simulator_variable = "TTSIM_WH";
  else if (!strcmp(manifest->architecture, "blackhole"))
    found->simulator_variable = "TTSIM_BH";
  else
    return TL_FAIL(job, TL_NOWHERE,
                   "Metalium runs only Wormhole and Blackhole chips, and `%s` is neither; use "
                   "--device sim",
                   manifest->hardware);
  found->home = tl_metalium_home(job);
  if (!found->home)
    return false;
  const char *library = getenv(found->simulator_variable);
  if (library && *library) {
    found->simulator = realpath(library, TL_NEW_ARRAY(job->arena, char, PATH_MAX));
    return found->simulator ||
           TL_FAIL_RUN(job, TL_NOWHERE, "%s is %s: %s; it should name the vendor's libttsim.so",
                       found->simulator_variable, library, strerror(errno));
  }
  return getenv("TT_METAL_SIMULATOR") || !access("/dev/tenstorrent", F_OK) ||
         TL_FAIL_RUN(job, TL_NOWHERE,
                     "there is no Tenstorrent card (no /dev/tenstorrent); set %s to the vendor's "
                     "simulator, libttsim.so, or use --device sim",
                     found->simulator_variable);
}

static size_t host_bytes(const tl_manifest_storage *storage) {
  return tl_dtype_bytes(storage->dtype, storage->layout.elements);
}

static void *data_of(const tl_run *run, int storage) {
  return run->contents && run->contents->data ? run->contents->data[storage] : NULL;
}

static bool write_folder(tl_job *job, const tl_run *run, const char *folder) {
  tl_files inputs = {0};
  for (int i = 0; i < run->manifest->storages.count; i++) {
    size_t size_bytes = host_bytes(&run->manifest->storages.items[i]);
    const char *data = size_bytes ? data_of(run, i) : "";
    if (data)
      TL_APPEND(job->arena, inputs,
                (tl_file){tl_format(job->arena, "inputs/%d.bin", i), data, size_bytes});
  }
  return tl_write_files(job, folder, run->files) && tl_write_files(job, folder, &inputs);
}

static bool read_outputs(tl_job *job, const tl_run *run, const char *folder) {
  for (int i = 0; i < run->manifest->storages.count; i++) {
    const tl_manifest_storage *storage = &run->manifest->storages.items[i];
    if (!storage->written || !data_of(run, i))
      continue;
    const char *path = tl_format(job->arena, "%s/outputs/%d.bin", folder, i);
    tl_file file;
    if (access(path, F_OK) || !tl_read_file(job, path, &file) ||
        file.size_bytes != host_bytes(storage))
      return TL_FAIL_RUN(job, TL_NOWHERE, "Metalium's run ended without giving back `%s`",
                         storage->name);
    memcpy(data_of(run, i), file.data, file.size_bytes);
  }
  return true;
}

// Where the host program may keep the firmware, or "". That depends on the chip, which only on
// ttsim is always the same, and on Metalium's many settings.
static const char *firmware_folder(tl_arena *arena, const stack *found, const char *host) {
  for (char **setting = environ; *setting; setting++)
    if (!strncmp(*setting, "TT_METAL_", strlen("TT_METAL_")) &&
        strncmp(*setting, "TT_METAL_HOME=", strlen("TT_METAL_HOME=")) != 0)
      return "";
  return found->simulator ? tl_format(arena, "%s-firmware-%s", host, found->simulator_variable)
                          : "";
}

static bool run_host(tl_job *job, const tl_run *run, const stack *found,
                     const tl_workspace *workspace, tl_run_result *result) {
  const char *host = tl_metalium_host(job, workspace, run->files, found->home);
  if (!host)
    return false;
  // Metalium builds in its cache and empties its log folder without a lock, so each run has its
  // own.
  const char *command[] = {
      "env",
      tl_format(job->arena, "TT_METAL_HOME=%s", found->home),
      tl_format(job->arena, "TT_METAL_CACHE=%s/cache", workspace->folder),
      tl_format(job->arena, "TILELOOM_FIRMWARE=%s", firmware_folder(job->arena, found, host)),
      tl_format(job->arena, "TT_METAL_INSPECTOR_LOG_PATH=%s/inspector", workspace->folder),
      tl_format(job->arena, "TMPDIR=%s", workspace->folder),
      tl_format(job->arena, "%s=%s", found->simulator_variable,
                found->simulator ? found->simulator : ""),
      host,
      ".",
      "--raw",
      "--inputs=inputs",
      run->options.timing_only ? "--timing-only" : "--outputs=outputs",
      NULL};
  double limit =
      run->options.timeout_seconds > 0 ? run->options.timeout_seconds : DEFAULT_TIMEOUT_SECONDS;
  const char *device = found->simulator ? "ttsim" : "the card";
  tl_command_result ended;
  if (!tl_workspace_run(job, workspace, command, limit, &ended))
    return false;
  if (ended.timed_out)
    return TL_FAIL_RUN(job, TL_NOWHERE,
                       "the run on %s did not finish within %g s and was stopped; if it is only "
                       "slow, raise --timeout, and if it hangs, --device sim names the deadlock%s",
                       device, limit, found->simulator ? "" : "; the card may need `tt-smi -r`");
  if (!tl_command_succeeded(&ended))
    return TL_FAIL_RUN(job, TL_NOWHERE, "the run on %s failed: %s", device,
                       tl_command_complaint(job->arena, &ended));
  const char *time = strstr(ended.output, "device_us ");
  if (time && !found->simulator) {
    result->time_us = strtod(time + strlen("device_us "), NULL);
    result->time_source = TL_TIME_MEASURED;
  }
  return true;
}

bool tl_metalium_run(tl_job *job, const tl_run *run, tl_run_result *result) {
  stack found = {0};
  tl_workspace workspace;
  if (!find_device(job, run->manifest, &found) || !tl_workspace_open(job, &workspace))
    return false;
  bool ran = write_folder(job, run, workspace.folder) &&
             run_host(job, run, &found, &workspace, result) &&
             (run->options.timing_only || read_outputs(job, run, workspace.folder));
  tl_workspace_close(&workspace);
  return ran;
}
