// The last resort: a program as scalar code, one element at a time and in the source's order.
#ifndef TL_FRONTEND_SCALAR_SCALAR_H
#define TL_FRONTEND_SCALAR_SCALAR_H

#include "ir/ir.h"
#include "support/launch.h"

// Appends to the module a df.program of the launch's tensors and one df.scalar_code.
bool tl_raise_to_scalar_code(tl_job *job, MlirOperation entry, const tl_launch *launch,
                             MlirOperation module);

#endif
