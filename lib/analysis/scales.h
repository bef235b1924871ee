// Moves the scale of a softmax's scores into its exponential, where it costs next to nothing.
#ifndef TL_ANALYSIS_SCALES_H
#define TL_ANALYSIS_SCALES_H

#include "ir/program.h"

// exp(u * (a . b) - peak) becomes exp(|u| * ((sign(u) * a) . b - peak)), with the peak unscaled.
void tl_defer_scales(tl_program *program);
// Whether a uniform value is above zero whatever the parameters are.
bool tl_is_positive(const tl_node *uniform);
// Whether it is a value less a maximum that it takes part in, or a positive multiple of that.
bool tl_is_never_positive(const tl_node *value);

#endif
