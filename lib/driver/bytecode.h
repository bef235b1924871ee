// MLIR bytecode, turned into the text that the front ends check and read.
#ifndef TL_DRIVER_BYTECODE_H
#define TL_DRIVER_BYTECODE_H

#include "support/files.h"

// Leaves a file that is no bytecode as it is.
bool tl_bytecode_to_text(tl_job *job, tl_file *file);

#endif
