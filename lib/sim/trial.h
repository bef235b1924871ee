// One simulation, in a process of its own. Kernels are native code, which may divide by zero or
// never end; here that is an error like any other, and whatever was allocated goes with the
// process.
#ifndef TL_SIM_TRIAL_H
#define TL_SIM_TRIAL_H

#include "runtime/device.h"
#include "sim/engine.h"
#include "sim/recorder.h"

// The entry of a compiled thread. It takes the table of calls that its chip's header declares.
typedef void tl_thread_entry(const void *calls);

// A storage's pages, `pitch_bytes` apart. `bytes` is NULL where a run needs no contents.
typedef struct {
  const tl_manifest_storage *storage;
  int64_t pages, pitch_bytes;
  uint8_t *bytes;
} tl_paged_storage;

// Lives in memory that both processes see.
typedef struct {
  const tl_run *run;
  tl_arena *arena;
  tl_paged_storage *storages;
  bool with_data; // otherwise only what steers is moved
  void *kept;     // by the chip, from one kernel to the next

  tl_recorder *recorder;   // NULL unless the run is recorded
  const void *plain_calls; // of a chip that wraps its calls to record them

  double cycles;
  int64_t dram_bytes;

  tl_whereabouts whereabouts; // its strings are older than the process
  enum { TL_TRIAL_RUNNING, TL_TRIAL_FINISHED, TL_TRIAL_STOPPED } state;
  char message[2048];
} tl_trial;

// Calls `body` in a new process, and reports how it failed if it did.
bool tl_trial_run(tl_job *job, const tl_run *run, void (*body)(tl_trial *trial, void *argument),
                  void *argument, tl_run_result *result);

// Ends the trial with an error at the current site.
_Noreturn void tl_trial_stop(tl_trial *trial, const char *message);
// Zeroed memory that takes no room until it is touched. Stops the trial if there is none.
uint8_t *tl_trial_memory(tl_trial *trial, int64_t bytes);
void tl_trial_release(uint8_t *memory, int64_t bytes);

// "core (1, 0)".
const char *tl_core_label(tl_arena *arena, const tl_machine *machine, int core);

// What no kernel has written. It is a NaN in every float format.
enum { TL_POISON_BYTE = 0xff };

#endif
