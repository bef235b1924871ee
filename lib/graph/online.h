// Sums of exp(x - max x) in one pass over x, with a running maximum.
#ifndef TL_GRAPH_ONLINE_H
#define TL_GRAPH_ONLINE_H

#include "ir/program.h"

// Rewrites a program of one store so that it takes `step` elements at a time, and skips the steps
// that a mask hides. False if no contraction is such a sum; the program is then of no further use.
bool tl_make_softmax_online(tl_program *program, int64_t step);

#endif
