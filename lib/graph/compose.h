// The tile program of one kernel: the forms of its operations, put into one another.
#ifndef TL_GRAPH_COMPOSE_H
#define TL_GRAPH_COMPOSE_H

#include "graph/partition.h"

// Ways to write one kernel, among which the cost model chooses.
typedef struct {
  bool in_pieces;          // a store for each part of a concatenation
  bool in_whole_tiles;     // a patch of one row rewrites the tiles around it
  bool picks_rows;         // and reads whole tiles of the update too
  bool shifts_by_products; // the matrix unit moves columns within a tile
  bool flattens;           // the lines under a padded window lie end to end
  int64_t online_step;     // if not 0, a softmax is summed in steps of so many
  tl_view copied; // if it has columns, the kernel only copies its first storage to its second
} tl_variant;

// NULL if the variant does not apply, or the program would be too large.
tl_program *tl_compose(tl_arena *arena, const tl_partition *partition, const tl_outline *outline,
                       tl_variant variant);
// The root's element at `index`, which gets an axis for each dimension.
const tl_node *tl_compose_element(tl_arena *arena, const tl_partition *partition,
                                  const tl_outline *outline, tl_index *index);

#endif
