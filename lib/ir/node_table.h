// The set of a program's nodes. Only the constructors in ir/node*.c and the reader use this.
#ifndef TL_IR_NODE_TABLE_H
#define TL_IR_NODE_TABLE_H

#include "ir/node.h"

// The program's node equal to `node`, which is copied if it is new. Its axes and depth are worked
// out here; an integer whose range is one value becomes a constant.
const tl_node *tl_node_intern(tl_program *program, tl_node node);
// An unsimplified map, with the range that follows from its inputs.
const tl_node *tl_node_intern_map(tl_program *program, tl_function function, tl_dtype type,
                                  const tl_node *const *inputs);
// The simplified form of a map whose first input is an i64.
const tl_node *tl_node_integer_map(tl_program *program, tl_function function,
                                   const tl_node *const *inputs);

// Keeps only the nodes that the stores need, numbered in the order of `preferred` where their
// inputs allow it.
void tl_program_compact(tl_program *program, tl_nodes preferred);

#endif
