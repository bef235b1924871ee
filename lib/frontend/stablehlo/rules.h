// One element of a result of a StableHLO operation, as a node.
//
// Where a result does not depend on an operand's element, as in padding, the operand may be asked
// for one outside its shape. So these rules serve graphs alone, whose loads are guarded.
#ifndef TL_FRONTEND_STABLEHLO_RULES_H
#define TL_FRONTEND_STABLEHLO_RULES_H

#include "frontend/evaluate.h"
#include "frontend/stablehlo/operation.h"

const tl_node *tl_hlo_result(const tl_site *site, int unused);

typedef const tl_node *tl_hlo_rule(const tl_site *site, const tl_hlo_op *op);
tl_hlo_rule tl_hlo_elementwise, tl_hlo_compare, tl_hlo_clamp, tl_hlo_bitcast, tl_hlo_convert,
    tl_hlo_batch_norm, tl_hlo_dot, tl_hlo_convolution, tl_hlo_reduce, tl_hlo_scatter, tl_hlo_sort;

// An operand's element; an unsigned one is not negative.
const tl_node *tl_hlo_number(const tl_site *site, const tl_hlo_op *op, int operand,
                             const tl_index *index);
const tl_node *tl_hlo_converted(const tl_site *site, const tl_hlo_op *op, int operand,
                                const tl_index *index, tl_dtype type);
// Narrows `inside` to where 0 <= position < extent.
void tl_hlo_bound(tl_program *program, const tl_node *position, int64_t extent,
                  const tl_node **inside);
// The input's position under a position of its padded and spread form.
const tl_node *tl_hlo_unpadded(tl_program *program, const tl_hlo_window *window, int64_t extent,
                               const tl_node *position, const tl_node **inside);
// The start that the indices give along a dimension of the operand, or 0. `at` indexes them, but
// for its components.
const tl_node *tl_hlo_start(const tl_site *site, const tl_hlo_op *op, tl_index at, int dimension);

// special.c: `erf_inv`, `lgamma` or `digamma`; NULL for another name.
const tl_node *tl_hlo_special_function(tl_program *program, const char *name, const tl_node *x);

#endif
