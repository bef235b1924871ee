// Turning the source's axes (program ids, loop counters, lanes) into the computation's own.
#ifndef TL_FRONTEND_AXES_H
#define TL_FRONTEND_AXES_H

#include "frontend/effects.h"

// A store or a reduction: some nodes, and the axes that it runs over. Those axes may be exchanged
// for any others that reach the same points.
typedef struct {
  tl_program *program;
  const tl_node *roots[3];
  int root_count;
  tl_axes axes;
  const tl_node *reduction; // NULL for a store, whose roots are its offset, predicate and value
  int64_t row_length;       // of a store's tensor; 0 if it has no rows
  const tl_node *tail;      // what the points trimmed off a reduction come to, or NULL
  tl_axes fixed;            // those that are not to be exchanged
} tl_scope;

// A position along a new axis of the scope, or 0 if the extent is 1.
const tl_node *tl_scope_add_axis(tl_scope *scope, int64_t extent, int64_t source_block,
                                 const char *name);
void tl_scope_substitute(tl_scope *scope, const tl_substitution *substitution);
// The nodes of the scope that vary with one of the axes.
tl_nodes tl_scope_nodes(const tl_scope *scope, tl_axes axes);

// A position as a sum of new axes of the scope, one for each digit that the nodes take from it by
// dividing by constants; NULL if they take none. Unless `is_exact`, the sum may reach further.
const tl_node *tl_digits_of(tl_scope *scope, tl_nodes nodes, const tl_node *position,
                            bool is_exact);

// Each makes one change if it can, and says whether it did.
bool tl_trim_an_axis(tl_scope *scope);
bool tl_drop_a_mask(tl_scope *scope);
bool tl_unswizzle_an_axis(tl_scope *scope);

// Renames the axes of a store's reductions so that data that is used twice is one node.
void tl_share_axes(tl_scope *store);

// Gives the store and its reductions their final axes. An atomic becomes a plain store.
void tl_normalize_store(const tl_evaluator *evaluator, tl_effect *effect);

// A copy of the program with only the axes that it uses, named and in order. A program with one
// axis is first folded into rows.
tl_program *tl_finish_program(tl_program *draft);

#endif
