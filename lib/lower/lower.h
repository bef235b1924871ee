// From a schedule to the per-core program, and the checks on that program.
#ifndef TL_LOWER_LOWER_H
#define TL_LOWER_LOWER_H

#include "mapping/schedule.h"

enum { TL_EXECUTABLE_VERSION = 1 };

// Appends a df.executable to the module, with a kernel for each stage's schedule.
bool tl_lower(tl_job *job, const tl_schedule *const *schedules, int count, MlirOperation module);

// Checks the module's df.executable on its own, knowing nothing of the plan: that buffers fit and
// do not overlap, that queues balance, that no wait is cyclic and that no multicast races.
bool tl_verify_executable(tl_job *job, const tl_machine *machine, MlirOperation module);

#endif
