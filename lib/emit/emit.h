// Prints the per-core program as a compiled folder (docs/compiled-folder.md, docs/kernels.md).
#ifndef TL_EMIT_EMIT_H
#define TL_EMIT_EMIT_H

#include "ir/ir.h"
#include "machine/machine.h"
#include "support/files.h"

// Adds the folder's files to `files`. The module has been verified and holds a `df.executable`.
// A NULL `style` is the machine's target. The result does not depend on locations.
bool tl_emit(tl_job *job, MlirOperation module, const tl_machine *machine, const char *style,
             tl_files *files);

#endif
