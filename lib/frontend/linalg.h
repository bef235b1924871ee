// Linalg's structured operations, named or generic, on tensors or memrefs.
#ifndef TL_FRONTEND_LINALG_H
#define TL_FRONTEND_LINALG_H

#include "frontend/evaluate.h"

bool tl_is_linalg(MlirOperation op);
// The outputs are the last operands.
int tl_linalg_output_count(MlirOperation op);
MlirAffineMap tl_linalg_map(MlirOperation op, int operand);
// The extent of each of the operation's loops; NULL for one that no operand's extent gives.
const tl_node **tl_linalg_extents(const tl_site *site);
// An unknown position along each loop.
const tl_node **tl_linalg_any_point(const tl_site *site);
// The element of an operand that those positions pick.
tl_index tl_linalg_index_at(const tl_site *site, int operand, const tl_node **loops);

// An element of output `site->result`. It takes linalg.softmax too.
const tl_node *tl_linalg_result(const tl_site *site, int unused);
const tl_node *tl_linalg_index(const tl_site *site, int unused);

#endif
