#include "runtime/device.h"

#include "runtime/metalium.h"
#include "sim/sim.h"
#include "support/clock.h"
#include "support/suggest.h"
#include "support/text.h"

static const tl_device devices[] = {
    {"sim", "TileLoom's own simulator", tl_simulate},
    {"metalium", "a Tenstorrent card, or the vendor's simulator", tl_metalium_run},
};

const tl_device *tl_device_find(tl_job *job, const char *name) {
  const char *names[TL_LENGTH(devices)];
  for (int i = 0; i < TL_LENGTH(devices); i++)
    names[i] = devices[i].name;
  int found = tl_find_name(names, TL_LENGTH(names), name);
  if (found >= 0)
    return &devices[found];
  (void)TL_FAIL_USAGE(job, "there is no device `%s`; %s", name,
                      tl_suggest(job->arena, names, TL_LENGTH(names), name));
  return NULL;
}

static bool has_contents(tl_job *job, const tl_run *run) {
  for (int i = 0; i < run->manifest->storages.count; i++) {
    const tl_manifest_storage *storage = &run->manifest->storages.items[i];
    bool used = storage->read || storage->written;
    bool needed = storage->steers || (used && !run->options.timing_only);
    bool given = run->contents && run->contents->data && run->contents->data[i];
    if (needed && !given && storage->layout.elements > 0)
      return TL_FAIL(job, TL_NOWHERE, "this run needs the contents of `%s`", storage->name);
  }
  return true;
}

bool tl_device_run(tl_job *job, const tl_device *device, const tl_files *files,
                   const tl_machine *machine, tl_contents *contents, const tl_run_options *options,
                   tl_run_result *result) {
  double start_ms = tl_now_ms();
  tl_manifest manifest;
  tl_run run = {files, &manifest, machine, contents, *options};
  if (!tl_manifest_read(job, files, &manifest) || !tl_manifest_fits(job, &manifest, machine) ||
      !has_contents(job, &run))
    return false;
  *result = (tl_run_result){.dram_bytes = -1,
                            .local_peak_bytes = tl_manifest_local_bytes(&manifest),
                            .cores_used = tl_manifest_cores(&manifest)};
  bool ran = device->run(job, &run, result);
  result->wall_ms = tl_now_ms() - start_ms;
  return ran;
}
