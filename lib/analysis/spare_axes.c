#include "analysis/spare_axes.h"

#include "analysis/legalize.h"
#include "ir/rewrite.h"
#include "support/text.h"

// How a value that varies along the axis is used.
enum { AS_LANES = 1, IN_REDUCTION = 2 };

static bool is_only_borrowed(const tl_program *program, tl_nodes nodes, int axis) {
  uint8_t *uses = TL_NEW_ARRAY(program->arena, uint8_t, program->nodes.count);
  TL_EACH (store, program->stores)
    uses[store->value->id] = AS_LANES;
  TL_EACH (carry, program->carries)
    uses[carry->next->id] = AS_LANES;
  while (nodes.count--) {
    const tl_node *node = nodes.items[nodes.count];
    int use = node->axes & tl_axis_bit(axis) ? uses[node->id] : 0;
    if (use & IN_REDUCTION && tl_dtype_is_float(node->type) &&
        (use & AS_LANES || node->kind == TL_NODE_STATE))
      return false;
    for (int i = 0; i < node->input_count; i++)
      uses[node->inputs[i]->id] |= node->reduced & tl_axis_bit(axis) ? IN_REDUCTION : use;
  }
  return true;
}

// The axes of all that the reductions along an axis use, or are used by.
static tl_axes axes_around(const tl_program *program, tl_nodes nodes, int axis) {
  bool *follows = TL_NEW_ARRAY(program->arena, bool, program->nodes.count);
  tl_nodes reductions = {0};
  tl_axes axes = 0;
  TL_EACH (item, nodes) {
    const tl_node *node = *item;
    follows[node->id] = node->reduced & tl_axis_bit(axis);
    if (follows[node->id])
      TL_APPEND(program->arena, reductions, node);
    for (int i = 0; i < node->input_count; i++)
      follows[node->id] |= follows[node->inputs[i]->id];
    axes |= follows[node->id] ? node->axes | node->reduced : 0;
  }
  tl_nodes below = tl_nodes_below(program->arena, reductions.items, reductions.count);
  TL_EACH (node, below)
    axes |= (*node)->axes;
  return axes;
}

static const tl_node *move_reduction(tl_program *program, const tl_node *old, const tl_node *node,
                                     void *context) {
  const int *from_to = context;
  return old->reduced & node->reduced & tl_axis_bit(from_to[0])
             ? tl_move_reduction(program, node, from_to[0], from_to[1])
             : node;
}

void tl_free_axes_of_states(tl_program *program) {
  tl_axes carried = 0, stored = 0, reduced = 0;
  TL_EACH (carry, program->carries)
    carried |= carry->state->axes & ~tl_axis_bit(carry->state->axis);
  TL_EACH (store, program->stores)
    stored |= store->offset->axes;
  TL_EACH_AXIS (axis, carried) {
    tl_nodes nodes = tl_nodes_of_stores(program);
    TL_EACH (node, nodes)
      reduced |= (*node)->reduced;
    if (!(reduced & tl_axis_bit(axis)) || program->axes.count == TL_MAX_AXES ||
        !is_only_borrowed(program, nodes, axis))
      continue;
    tl_axis from = program->axes.items[axis];
    int to = tl_take_axis(program, from.extent, from.source_block,
                          ~reduced | carried | stored | axes_around(program, nodes, axis));
    if (!program->axes.items[to].name)
      program->axes.items[to].name = tl_format(program->arena, "%s_reduced", from.name);
    tl_rewrite_program(program, move_reduction, (int[]){axis, to});
  }
}
