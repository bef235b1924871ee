// The user's measure of what a design costs, such as its area or its power.
#ifndef TL_SWEEP_COST_H
#define TL_SWEEP_COST_H

#include "machine/machine.h"
#include "sweep/space.h"

// The expression's names are the fields' paths, the machine's figures and the units of size.
// Not for several threads at once.
bool tl_design_cost(tl_job *job, const char *expression, const tl_design *design,
                    const tl_machine *machine, double *cost);

#endif
