// Two axes that only padding keeps apart, such as an image's rows and columns, as one.
#ifndef TL_GRAPH_FLATTEN_H
#define TL_GRAPH_FLATTEN_H

#include "ir/program.h"

// False if the program has no such axes, or if the inner one fills a tile anyway.
bool tl_flatten_padded_axes(tl_program *program, int tile_size);

#endif
