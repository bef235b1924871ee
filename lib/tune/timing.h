// Timing compiled kernels on a rig.
#ifndef TL_TUNE_TIMING_H
#define TL_TUNE_TIMING_H

#include "driver/execution.h"
#include "tune/task.h"

typedef struct {
  double mean, error; // the standard error of the mean
} tl_average;

tl_average tl_average_of(const double *values, int count);

// NULL for the device, with an error, if the rig's is unknown.
tl_execution_options tl_rig_options(tl_job *job, const tl_rig *rig);
// The median of as many runs as the noise asks for. `folder` holds the compilation's files.
bool tl_time_kernels(const tl_request *request, const tl_compilation *compilation,
                     const char *folder, const tl_rig *rig, double *time_us);

#endif
