// A sequence as a `df.graph`: a module for each kernel, which passes treat as a whole program, and
// the launches of those. These attributes carry the steps:
//   of a program  df.resident_bytes  what other kernels' tensors take of each core meanwhile
//                 df.pins            keep it to its band of the grid
//   of a launch   df.offsets         by tensor: an intermediate's place in local memory, or -1
//                 df.beside          it may run with the launch before it
//                 df.row             once planned: the first row of its cores, if it is not alone;
//                                    row 0 starts a step
#ifndef TL_GRAPH_GRAPH_IR_H
#define TL_GRAPH_GRAPH_IR_H

#include "graph/sequence.h"
#include "support/files.h"

enum { TL_GRAPH_VERSION = 1 };

// A single kernel without constants becomes a plain `df.program` instead.
bool tl_sequence_write(tl_job *job, const tl_sequence *sequence, MlirOperation module);
// The layouts that a program's neighbours expect of its storages; NULL if it has none.
const tl_agreed_layout *tl_read_layouts(tl_arena *arena, MlirOperation program, int storage_count);

// Replaces a `df.graph` whose kernels have been lowered by one `df.executable`.
bool tl_link_graph(tl_job *job, MlirOperation graph);
// Adds NAME.npy for each of the graph's constants.
void tl_add_constant_files(tl_arena *arena, MlirOperation graph, tl_files *files);

#endif
