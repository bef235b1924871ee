// The modelled time of scalar code. It is rough: masks are taken to hold, neighbouring accesses to
// be near each other, and a loop that data decides to make a few trips.
#ifndef TL_COST_SCALAR_CODE_H
#define TL_COST_SCALAR_CODE_H

#include "mapping/scalar_code.h"

typedef struct {
  double cycles, offchip_bytes;
} tl_scalar_estimate;

tl_scalar_estimate tl_estimate_scalar_code(tl_arena *arena, const tl_scalar_plan *plan);

#endif
