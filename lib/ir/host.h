// What a host program's IR needs on its way in.
#ifndef TL_IR_HOST_H
#define TL_IR_HOST_H

#include "ir/ir.h"
#include "support/files.h"

// Once for the process, from any thread.
void tl_register_upstream_passes(void);
// In generic form and with locations, so that a context without its dialects can parse it.
const char *tl_portable_text(tl_arena *arena, MlirOperation op);
// MLIR's reader may crash on damaged bytecode. The caller destroys the operation.
bool tl_parse_bytecode(tl_job *job, MlirContext context, const tl_file *file, MlirOperation *op);

#endif
