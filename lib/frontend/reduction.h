// Finding the reductions in the source's updates and combining regions, and building them.
#ifndef TL_FRONTEND_REDUCTION_H
#define TL_FRONTEND_REDUCTION_H

#include "frontend/evaluate.h"

// Whether a node needs an unknown with that key, at any index.
bool tl_needs_key(tl_arena *arena, const tl_node *node, int64_t key);

// If next = combiner(state, x), with x free of the unknown `state`, gives x; otherwise NULL.
// `type` is the source's type for the state.
const tl_node *tl_contribution(tl_program *program, const tl_node *next, const tl_node *state,
                               tl_dtype type, tl_function *combiner);

// `value` where the condition holds and `otherwise` elsewhere. The value's loads happen only where
// it is chosen.
const tl_node *tl_overlay(tl_program *program, const tl_node *condition, const tl_node *value,
                          const tl_node *otherwise);

// Combines `initial` with `term` at each point of the axes. Sums of contractions stay contractions.
const tl_node *tl_accumulate(tl_program *program, tl_function combiner, const tl_node *initial,
                             const tl_node *term, tl_axes axes);
// A contraction of the inputs as they were before any widening.
const tl_node *tl_product_sum(tl_program *program, tl_dtype type, const tl_node *a,
                              const tl_node *b, tl_axes axes);

// The `and` of a predicate's conjuncts that vary with one of the axes, or of the others.
const tl_node *tl_conjuncts_along(tl_program *program, const tl_node *predicate, tl_axes axes,
                                  bool varying);

const tl_node *tl_triton_reduce(const tl_site *site, int unused);
const tl_node *tl_triton_scan(const tl_site *site, int unused);

#endif
