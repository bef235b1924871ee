// Running a compiled program on a device: its inputs, the check against the oracle, its outputs.
#ifndef TL_DRIVER_EXECUTION_H
#define TL_DRIVER_EXECUTION_H

#include "driver/pipeline.h"
#include "runtime/device.h"
#include "support/contents.h"

#include <jansson.h>

typedef struct {
  const tl_device *device;
  tl_run_options run;
  const char *inputs, *outputs; // folders, or NULL
  bool check;
  double tolerance;
  const tl_contents *expected; // for `check`, if the oracle has already run on these inputs
} tl_execution_options;

typedef struct {
  tl_run_result result;
  tl_comparisons comparisons; // also after a failed check
} tl_execution;

// `compilation` has been through every pass for `request`. Outputs are written only if all is well.
bool tl_execute(const tl_request *request, const tl_compilation *compilation,
                const tl_execution_options *options, tl_execution *execution);

// The keys that a run adds to `tileloom run --json`. The caller owns the object.
json_t *tl_run_summary(const tl_run_result *result);

#endif
