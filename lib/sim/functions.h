// The elementwise functions of every simulated vector unit, in fp32. Truth is 1 or 0.
#ifndef TL_SIM_FUNCTIONS_H
#define TL_SIM_FUNCTIONS_H

#include "support/function.h"

// Replaces each of `first`. Inputs beyond the function's own must be readable too.
void tl_evaluate_function(tl_function function, float *first, const float *second,
                          const float *third, int count);

#endif
