// Sines and cosines of positions, as in rotary embeddings. Their error is that of the angle, and so
// grows with it.
#ifndef TL_ANALYSIS_ANGLES_H
#define TL_ANALYSIS_ANGLES_H

#include "ir/node.h"

// A sine or cosine whose angle may go beyond `radians`, or NULL.
const tl_node *tl_find_large_angle(tl_arena *arena, const tl_program *program, double radians);

#endif
