// Reading a program's source: MLIR, or Triton IR as Triton prints it.
//
// MLIR does not know the `tt` dialect, so its operations are rewritten into generic form and
// parsed as unregistered ones. Operands and attributes are named and ordered as in Triton's own
// generic form, and its enumerations are integers (frontend/ttir.h). An attribute that has its
// default value may be absent.
#ifndef TL_FRONTEND_SOURCE_H
#define TL_FRONTEND_SOURCE_H

#include "ir/ir.h"

// Gives text that MLIR's parser can take safely, with the same line numbers.
bool tl_source_prepare(tl_job *job, const char *path, const char *text, size_t length,
                       const char **parsable);

// Reads, prepares and parses a file. The caller destroys the module.
bool tl_source_load(tl_job *job, MlirContext context, const char *path, MlirOperation *module);

#endif
