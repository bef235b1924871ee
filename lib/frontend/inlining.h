// Evaluation follows values into a callee, but not a memref's writes, so such calls are inlined.
#ifndef TL_FRONTEND_INLINING_H
#define TL_FRONTEND_INLINING_H

#include "ir/ir.h"

// Replaces the function's calls that pass a memref by their callees' bodies, as far as it can.
void tl_inline_memref_calls(MlirOperation function);

#endif
