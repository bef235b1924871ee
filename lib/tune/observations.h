// Times that were measured on a chip, and what ran. docs/calibration.md describes the file.
#ifndef TL_TUNE_OBSERVATIONS_H
#define TL_TUNE_OBSERVATIONS_H

#include "driver/options.h"

typedef enum { TL_UNSPLIT, TL_FITTED, TL_HELD_OUT } tl_split_side;

typedef struct {
  tl_location location;
  const char *problem; // its rows stay on one side of the split
  const char *group;   // errors are reported by group
  tl_split_side split;
  const char *program, *pattern; // one is NULL
  tl_options options;            // for the passes; beside a pattern, only `set`
  double time_us, time_cycles;   // one is zero
  const char *overhead;          // names a constant that the time includes; may be NULL
} tl_observation;

typedef TL_LIST(tl_observation) tl_observations;

bool tl_observations_read(tl_job *job, const char *path, tl_observations *observations);
// Gives every row a side. Of the problems that have none, `share` are held out, chosen by name.
bool tl_observations_split(tl_job *job, tl_observations *observations, double share);

#endif
