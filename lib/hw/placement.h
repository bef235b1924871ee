// Where cores, banks and links go: the lists and rules of a description.
#ifndef TL_HW_PLACEMENT_H
#define TL_HW_PLACEMENT_H

#include "hw/description.h"

typedef struct {
  int dimension_count;
  const char *names[TL_MAX_DIMENSIONS];
  int extents[TL_MAX_DIMENSIONS];
} tl_node_grid;

typedef struct {
  int dimension, distance;
} tl_link_step;

typedef TL_LIST(tl_link_step) tl_link_steps;

// Writes a position for each core, from a list such as `1-4 6-9`.
bool tl_place_cores(tl_job *job, const tl_part *dimension, int core_count, int64_t *positions);
// One position, such as `5,last`. A `*` gives a negative coordinate.
bool tl_parse_place(const char *text, const tl_node_grid *grid, int *place);
// Writes a coordinate for each dimension of each bank, from a list such as `0,11 5,1` or
// `0,* last,*`.
bool tl_place_banks(tl_job *job, const tl_part *memory, const tl_node_grid *grid, int bank_count,
                    int64_t *positions);
// From a list such as `x+1 y-1`.
bool tl_parse_links(tl_job *job, const tl_part *network, const tl_node_grid *grid,
                    tl_link_steps *steps);

#endif
