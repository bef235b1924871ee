// What happened in one simulated run, for traces and reports. Times are cycles from its start.
#ifndef TL_SIM_RECORDING_H
#define TL_SIM_RECORDING_H

#include "machine/machine.h"

enum { TL_MAX_TRACKS = 8, TL_LOAD_PERIODS = 512, TL_LABEL_BYTES = 96 };

typedef enum {
  TL_MATRIX_WORK,
  TL_VECTOR_WORK,
  TL_TRANSFER_WORK,
  TL_OTHER_WORK,
  TL_WAITING,
  TL_ACTIVITY_KINDS
} tl_activity_kind;
extern const char *const tl_activity_kind_names[TL_ACTIVITY_KINDS];

// Something that one track of the cores does in one launch, such as "wait for `a`".
typedef struct {
  char name[TL_LABEL_BYTES];
  tl_activity_kind kind;
  int launch, track;
  double cycles; // over all cores
} tl_activity;

// Where a track has too many spans, short neighbours are merged. Such a span is named after its
// longest activity, and still knows how long each kind took.
typedef struct {
  double start, end;
  int activity;
  float own_cycles, kind_cycles[TL_ACTIVITY_KINDS];
} tl_span;

// A thread or a unit of one core. Its spans are in order, and do not overlap.
typedef struct {
  tl_span *spans;
  int count;
} tl_track;

// The time that a link or a bank was busy.
typedef struct {
  double cycles;
  float *period_cycles; // for each of TL_LOAD_PERIODS; NULL if it was never busy
} tl_load;

// One kernel of the manifest. Those that run at once have the same times.
typedef struct {
  char name[TL_LABEL_BYTES];
  double launched, start, end; // its threads start after the time that a launch takes
} tl_recorded_launch;

typedef struct tl_recording {
  const tl_machine *machine; // NULL until a run has been recorded
  double cycles, period_cycles;
  int launch_count, activity_count, track_count;
  tl_recorded_launch *launches;
  tl_activity *activities;
  char track_names[TL_MAX_TRACKS][TL_LABEL_BYTES];
  tl_track (*tracks)[TL_MAX_TRACKS]; // by core
  tl_load *links, *banks;
} tl_recording;

// How many periods the run reaches into.
int tl_recorded_periods(const tl_recording *recording);
// The share of a period, as far as the run lasted, for which something was busy.
double tl_load_share(const tl_recording *recording, const tl_load *load, int period);

#endif
