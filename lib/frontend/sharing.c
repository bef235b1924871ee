// A reduction may run over any axis of the right extent that it does not otherwise vary with. The
// choice decides whether the data under it is the same node as that data elsewhere.
#include "frontend/axes.h"

typedef struct {
  const tl_scope *store;
  tl_nodes stored; // the nodes that vary with the store's own axes
} chooser;

// Whether a load under the reduction would then be one that the store makes anyway.
static bool would_share(const chooser *choice, const tl_node *reduction, int from, int to) {
  tl_program *program = choice->store->program;
  tl_nodes below = tl_nodes_below(program->arena, &reduction, 1);
  TL_EACH (node, below) {
    if ((*node)->kind != TL_NODE_LOAD || !((*node)->axes & tl_axis_bit(from)))
      continue;
    const tl_node *moved = tl_substitute_axis(program, *node, from, tl_node_axis(program, to));
    TL_EACH (other, choice->stored)
      if (*other == moved)
        return true;
  }
  return false;
}

// Failing that, the first axis of its kind, so that reductions agree among themselves.
static int best_axis(const chooser *choice, const tl_node *reduction, int axis) {
  tl_program *program = choice->store->program;
  tl_axis own = program->axes.items[axis];
  tl_axes taken = (reduction->axes | reduction->reduced) & ~tl_axis_bit(axis);
  TL_EACH_AXIS (other, choice->store->axes & ~taken)
    if (program->axes.items[other].extent == own.extent &&
        would_share(choice, reduction, axis, other))
      return (int)other;
  return tl_take_axis(program, own.extent, own.source_block, taken | choice->store->axes);
}

static const tl_node *choose_axes(void *context, const tl_node *node) {
  const chooser *choice = context;
  TL_EACH_AXIS (axis, tl_node_reduces(node) ? node->reduced : 0) {
    int best = node->reduced & tl_axis_bit(axis) ? best_axis(choice, node, axis) : (int)axis;
    if (best != axis)
      node = tl_move_reduction(choice->store->program, node, axis, best);
  }
  return node;
}

void tl_share_axes(tl_scope *store) {
  chooser choice = {store};
  // Only the loads that no reduction binds an axis of are the store's own.
  tl_nodes candidates = tl_scope_nodes(store, store->axes);
  TL_EACH (node, candidates)
    if ((*node)->kind == TL_NODE_LOAD && !((*node)->axes & ~store->axes))
      TL_APPEND(store->program->arena, choice.stored, *node);
  for (int i = 0; i < store->root_count; i++)
    store->roots[i] = tl_rewrite(store->program, store->roots[i], 0, choose_axes, &choice);
}
