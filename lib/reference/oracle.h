// The CPU reference behind `--check`. It runs the source as written, through upstream MLIR's JIT
// or, for StableHLO, an interpreter, and shares no analysis with the compiler.
#ifndef TL_REFERENCE_ORACLE_H
#define TL_REFERENCE_ORACLE_H

#include "ir/ir.h"
#include "support/launch.h"

// Runs every program of the grid in turn, updating `contents`, which holds every storage. `entry`
// may be NULL. The module is left as it is. An access outside its tensor is a located error.
bool tl_oracle_run(tl_job *job, MlirOperation source_module, const char *entry,
                   const tl_launch *launch, tl_contents *contents);

#endif
