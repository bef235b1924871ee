// Cores that are switched off. Kernels run on boxes of cores, so each costs a whole row or column.
#ifndef TL_HW_DISABLED_H
#define TL_HW_DISABLED_H

#include "hw/placement.h"
#include "machine/routes.h"

// Where the cores of one dimension are.
typedef struct {
  int count;
  int64_t positions[TL_MAX_EXTENT];
} tl_core_line;

// Takes out the positions that cover the `disabled` field's cores and leave the most others.
bool tl_drop_disabled_cores(tl_job *job, const tl_part *hardware, const tl_node_grid *grid,
                            tl_core_line *lines);

#endif
