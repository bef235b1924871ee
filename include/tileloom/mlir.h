// TileLoom in the caller's own MlirContext. The caller must use the shared libMLIR that TileLoom
// was built with. The rules of tileloom.h hold here too.
#ifndef TILELOOM_MLIR_H
#define TILELOOM_MLIR_H

#include "tileloom.h"

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Dataflow, df);

// Loads the `df` dialect into the context, and registers the passes.
tl_error *tl_mlir_register(MlirContext context);
// Makes the passes of docs/passes.md, and MLIR's own, known to every pass pipeline in the process.
// They report through the diagnostics of the module's context.
void tl_mlir_register_passes(void);

// Copies a module or a function, and leaves it as it is.
tl_error *tl_source_from_mlir(MlirOperation operation, tl_source **source);

#ifdef __cplusplus
}
#endif
#endif
