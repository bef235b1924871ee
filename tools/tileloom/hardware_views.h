// --trace and --report, on `plan`, `compile` and `run`.
#ifndef TL_TOOLS_HARDWARE_VIEWS_H
#define TL_TOOLS_HARDWARE_VIEWS_H

#include "results.h"

// For `run`: has the run recorded, if a view is asked for.
void prepare_views(const invocation *invocation, tl_execution_options *options);
// Where no run has been recorded, this simulates the chosen plan without data.
bool write_views(const invocation *invocation, const tl_request *request,
                 const tl_execution_options *options, const results *results);

#endif
