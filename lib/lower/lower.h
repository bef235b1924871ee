// From a schedule to the per-core program, and the checks on that program.
#ifndef TL_LOWER_LOWER_H
#define TL_LOWER_LOWER_H

#include "ir/builder.h"
#include "mapping/scalar_code.h"

enum { TL_EXECUTABLE_VERSION = 1 };

// Appends a df.executable to the module, with a kernel for each stage's schedule.
bool tl_lower(tl_job *job, const tl_schedule *const *schedules, int count, MlirOperation module);
bool tl_lower_scalar_code(tl_job *job, const tl_scalar_plan *plan, MlirOperation module);

// What those two share. The first two give a builder inside what they declare.
tl_builder tl_declare_executable(const tl_schedule *const *schedules, int count,
                                 MlirOperation module);
tl_builder tl_declare_kernel(tl_job *job, const tl_builder *b, const tl_schedule *schedule,
                             const char *name, const int64_t *cores);
void tl_add_exchange_kernel(tl_job *job, const tl_builder *executable, const tl_schedule *schedule,
                            const char *stem, bool collects);

// Checks the module's df.executable on its own, knowing nothing of the plan: that buffers fit and
// do not overlap, that queues balance, that no wait is cyclic and that no multicast races.
bool tl_verify_executable(tl_job *job, const tl_machine *machine, MlirOperation module);

#endif
