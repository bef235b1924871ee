// Makes a recording from within a trial's process, in memory of a fixed size that its parent sees.
// Times given here are cycles from the start of the step under way.
#ifndef TL_SIM_RECORDER_H
#define TL_SIM_RECORDER_H

#include "runtime/manifest.h"
#include "sim/recording.h"

typedef struct tl_recorder tl_recorder;

// NULL if there is no memory for it.
tl_recorder *tl_recorder_create(tl_arena *arena, const tl_machine *machine, int launch_count);
void tl_recorder_copy(const tl_recorder *recorder, tl_arena *arena, tl_recording *recording);
void tl_recorder_destroy(tl_recorder *recorder);

// Kernels that run at once. Both times are from the start of the run.
void tl_record_step(tl_recorder *recorder, const tl_manifest_kernel *kernels, int count,
                    double start);
void tl_record_step_end(tl_recorder *recorder, double end);

typedef struct {
  const char *track;
  tl_activity_kind kind;
  const char *verb, *subject; // "wait for" and "a"; there need be no subject
} tl_doing;

// Fills the core's track up to `end`, from `start` or from as far as it is filled, if that is
// later.
void tl_record(tl_recorder *recorder, int core, tl_doing doing, double start, double end);
double tl_recorded_until(tl_recorder *recorder, int core, const char *track);

tl_load *tl_link_load(tl_recorder *recorder, int link);
tl_load *tl_bank_load(tl_recorder *recorder, int bank);
void tl_record_load(tl_recorder *recorder, tl_load *load, double start, double end);

#endif
