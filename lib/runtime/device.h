// Devices: what can run a compiled folder.
#ifndef TL_RUNTIME_DEVICE_H
#define TL_RUNTIME_DEVICE_H

#include "runtime/manifest.h"

typedef struct {
  bool timing_only;   // no tensor is needed or changed, but for those that steer
  bool random_timing; // transfers land at times drawn from `seed`, not as late as they may
  uint64_t seed;
  double timeout_seconds; // of wall time; zero asks for the device's own
  bool one_chip;          // of a slice, with no data; whatever other chips do for it takes no time
  struct tl_recording *recording; // if not NULL, the simulator fills it
  // If not NULL, where the simulator keeps these files' compiled C for their later runs. It is a
  // shared object, which the caller releases.
  void *_Atomic *loaded_kernels;
} tl_run_options;

typedef enum {
  TL_TIME_UNKNOWN, // the device checks function only
  TL_TIME_SIMULATED,
  TL_TIME_MEASURED
} tl_time_source;

typedef struct {
  double time_us;
  tl_time_source time_source;
  int64_t dram_bytes; // read and written; -1 if the device cannot count them
  int64_t local_peak_bytes;
  int cores_used;
  double wall_ms;
} tl_run_result;

// One run, as a device sees it. The manifest fits the machine, and the contents needed are there.
typedef struct {
  const tl_files *files;
  const tl_manifest *manifest;
  const tl_machine *machine;
  tl_contents *contents;
  tl_run_options options;
} tl_run;

typedef struct {
  const char *name, *summary;
  // Sets the time, its source and `dram_bytes`, and updates the storages that are written.
  bool (*run)(tl_job *job, const tl_run *run, tl_run_result *result);
} tl_device;

// NULL, with a usage error that lists the devices, if there is none of that name.
const tl_device *tl_device_find(tl_job *job, const char *name);

// Runs every kernel of a compiled folder in order. `contents` has the manifest's storages in its
// order, flat and in the program's own types; those that are written are updated in place.
bool tl_device_run(tl_job *job, const tl_device *device, const tl_files *files,
                   const tl_machine *machine, tl_contents *contents, const tl_run_options *options,
                   tl_run_result *result);

#endif
