// Rebuilding nodes with some of their parts replaced, and simplified again.
#ifndef TL_IR_REWRITE_H
#define TL_IR_REWRITE_H

#include "ir/node.h"

// What each axis becomes; NULL leaves it.
typedef struct {
  const tl_node *of[TL_MAX_AXES];
} tl_substitution;

// Replaces axes where they are free. A reduction that would capture an axis of a replacement is
// given another.
const tl_node *tl_substitute(tl_program *program, const tl_node *node,
                             const tl_substitution *substitution);
const tl_node *tl_substitute_axis(tl_program *program, const tl_node *node, int axis,
                                  const tl_node *value);
// The same reduction over `to`, which it does not use, in place of `from`.
const tl_node *tl_move_reduction(tl_program *program, const tl_node *reduction, int from, int to);

// Gives what replaces a node whose inputs have been rewritten: the node itself to keep it.
typedef const tl_node *tl_rewrite_rule(void *context, const tl_node *node);

// Applies the rule to every node, inputs first. No reduction that the rule sees is over one of
// `outer`, so those axes mean there what they mean at the root.
const tl_node *tl_rewrite(tl_program *program, const tl_node *node, tl_axes outer,
                          tl_rewrite_rule *rule, void *context);
const tl_node *tl_replace(tl_program *program, const tl_node *node, const tl_node *old,
                          const tl_node *replacement);
// A value that equals `node` where the condition holds, and no longer tests it.
const tl_node *tl_assume(tl_program *program, const tl_node *node, const tl_node *condition);
// A value that equals `node` where the condition holds, and loads nothing elsewhere.
const tl_node *tl_guard(tl_program *program, const tl_node *node, const tl_node *condition);

#endif
