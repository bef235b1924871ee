// Tenstorrent's hand-written matmul dataflows, as points of the plan space.
#ifndef TL_PLAN_VENDOR_H
#define TL_PLAN_VENDOR_H

#include "plan/trials.h"

// Each is for the program's largest product of matrices, and tries nothing if there is none.
// One side of the result lies over all cores, and one core multicasts the other operand.
void tl_search_multicast_1d(tl_trials *trials);
// The result lies over the grid, and its first row and column multicast the operands.
void tl_search_multicast_2d(tl_trials *trials);
// One of those, with the blocks that TTNN gives it when the user gives none.
void tl_search_ttnn(tl_trials *trials);

#endif
