// Elementwise work that the matrix unit can take from the vector unit.
#ifndef TL_MAPPING_PAIRS_H
#define TL_MAPPING_PAIRS_H

#include "mapping/expander.h"

// Changes the inputs of a map so that the matrix unit does more of it, where that pays.
void tl_prepare_pair(tl_expander *x, const tl_node *map, tl_formula **inputs, tl_orientation at,
                     tl_loop *scope);

#endif
