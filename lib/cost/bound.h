// The time that no plan can beat. It depends on program, launch, precision and machine alone.
#ifndef TL_COST_BOUND_H
#define TL_COST_BOUND_H

#include "mapping/plan.h"

typedef struct {
  double matrix_cycles;  // the contractions, without padding, at every core's peak
  double offchip_cycles; // the bytes that are needed, at the banks' peak
  double tile_products;  // that the contractions come to, without padding
  double cycles;         // the longer
} tl_bound;

tl_bound tl_bound_of(const tl_problem *problem);

#endif
