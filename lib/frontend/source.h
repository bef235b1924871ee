// Reading a program's source: MLIR, or Triton IR or StableHLO as their makers print them.
//
// MLIR does not know the `tt` dialect, so its operations are rewritten into generic form and
// parsed as unregistered ones. Operands and attributes are named and ordered as in Triton's own
// generic form, and its enumerations are integers (frontend/ttir.h). An attribute that has its
// default value may be absent. StableHLO is treated alike (frontend/stablehlo/syntax.h).
#ifndef TL_FRONTEND_SOURCE_H
#define TL_FRONTEND_SOURCE_H

#include "ir/ir.h"
#include "support/files.h"

// Gives text that MLIR's parser can take safely, with the same line numbers.
bool tl_source_prepare(tl_job *job, const char *path, const char *text, size_t length,
                       const char **parsable);

// Prepares and parses a file. The caller destroys the module.
bool tl_source_parse(tl_job *job, MlirContext context, const tl_file *file, MlirOperation *module);
// The same, after reading it.
bool tl_source_load(tl_job *job, MlirContext context, const char *path, MlirOperation *module);

bool tl_source_has_tosa(MlirOperation module);
// Turns TOSA into linalg on tensors, with upstream's passes.
bool tl_source_lower_tosa(tl_job *job, MlirOperation module);

#endif
