#ifndef TL_REFERENCE_WIDE_SUMS_H
#define TL_REFERENCE_WIDE_SUMS_H

#include "ir/ir.h"

// Makes each linalg.generic on memrefs that adds into narrow floats keep its sums in fp32, and
// round them once. Rounded at every term, a long bf16 sum is further from the truth than any
// chip's, so right kernels would fail the check.
void tl_ref_widen_sums(MlirOperation module);

#endif
