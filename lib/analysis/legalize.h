// Rewrites of a tile program into the forms that tile hardware runs.
#ifndef TL_ANALYSIS_LEGALIZE_H
#define TL_ANALYSIS_LEGALIZE_H

#include "ir/program.h"

// Afterwards reductions are sums and maxima of floats, fills are constants, and a divisor that is
// shared along an axis is inverted once. Without `keep_contractions` there are none.
bool tl_legalize(tl_job *job, tl_program *program, bool keep_contractions);

#endif
