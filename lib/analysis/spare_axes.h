#ifndef TL_ANALYSIS_SPARE_AXES_H
#define TL_ANALYSIS_SPARE_AXES_H

#include "ir/program.h"

// Lanes of equal length share an axis, and one block must hold a state's axis whole if anything is
// reduced along it. So reductions that share no value with the state's lanes move to another axis.
void tl_free_axes_of_states(tl_program *program);

#endif
