// MLIR's C API starts a JIT that leaves a dump for `perf` on the disk, in every process.
#ifndef TL_DIALECTS_JIT_H
#define TL_DIALECTS_JIT_H

#include <mlir-c/ExecutionEngine.h>

#ifdef __cplusplus
extern "C" {
#endif

// One that writes no file. It is null if it cannot start.
MlirExecutionEngine tl_glue_create_jit(MlirOperation module, int optimisation_level);

#ifdef __cplusplus
}
#endif
#endif
