// A HiFi4 product with fp32 sums, to the bit, on a chip whose adder has Wormhole's defect: a total
// of minus one unit in the last place comes out 2^27 times too large. Only exact arithmetic hits
// the same rare elements as the chip, so this slower path serves where the description warns of it.
#ifndef TL_SIM_TENSIX_DATAPATH_H
#define TL_SIM_TENSIX_DATAPATH_H

#include "sim/tensix/tiles.h"

// sum += srcb x srca. Does nothing, and is false, if any element is not finite.
bool tl_multiply_with_defect(const tl_tile *srcb, const tl_tile *srca, tl_tile *sum);

#endif
