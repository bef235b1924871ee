// Some of MLIR's own parsers and verifiers crash on a malformed operation.
#ifndef TL_FRONTEND_SOURCE_TRIAL_H
#define TL_FRONTEND_SOURCE_TRIAL_H

#include "ir/ir.h"

// Fails if parsing the text would crash, which a process of its own finds out. Text with only the
// dialects that Triton and JAX print is spared that cost.
bool tl_source_is_survivable(tl_job *job, MlirContext context, const char *path, const char *text);

#endif
