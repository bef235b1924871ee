// The order in which an intermediate's dimensions lie in memory is the compiler's to choose.
#ifndef TL_GRAPH_ORDER_H
#define TL_GRAPH_ORDER_H

#include "graph/partition.h"

// Dimensions, slowest first.
typedef struct {
  int at[TL_MAX_RANK];
} tl_order;
#define TL_ROW_MAJOR ((tl_order){{0, 1, 2, 3, 4, 5, 6, 7}})

// Sets the home's strides, and its storage's shape.
void tl_lay_out(const tl_graph_tensor *tensor, tl_order order, tl_home *home);
// Of an unfused partition, so that the orders do not depend on what is fused later.
void tl_order_dimensions(tl_partition *partition);

#endif
