#include "analysis/angles.h"

#include <math.h>

// A rough size, from those of the inputs by node id. A float of unknown size counts as 1, as
// does a fractional part.
static double size_of(const tl_node *node, const double *sizes) {
  if (!tl_dtype_is_float(node->type))
    return fmax(fabs((double)node->low), fabs((double)node->high));
  if (node->kind == TL_NODE_CONSTANT || node->kind == TL_NODE_PARAMETER)
    return fabs(node->real);
  if (node->kind != TL_NODE_MAP)
    return 1;
  double first = sizes[node->inputs[0]->id], last = sizes[node->inputs[node->input_count - 1]->id];
  switch (node->function) {
  case TL_FN_CAST:
  case TL_FN_NEG:
  case TL_FN_ABS: return first;
  case TL_FN_ADD: return first + last;
  case TL_FN_SUB: return tl_node_is_map(node->inputs[1], TL_FN_FLOOR) ? 1 : first + last;
  case TL_FN_MUL: return first * last;
  case TL_FN_DIV: return first / fmax(last, 1);
  case TL_FN_SELECT: return fmax(sizes[node->inputs[1]->id], last);
  default: return 1;
  }
}

const tl_node *tl_find_large_angle(tl_arena *arena, const tl_program *program, double radians) {
  double *sizes = TL_NEW_ARRAY(arena, double, program->nodes.count);
  tl_nodes nodes = tl_nodes_of_stores(program);
  TL_EACH (item, nodes) {
    const tl_node *node = *item;
    if ((tl_node_is_map(node, TL_FN_SIN) || tl_node_is_map(node, TL_FN_COS)) &&
        sizes[node->inputs[0]->id] > radians)
      return node;
    sizes[node->id] = size_of(node, sizes);
  }
  return NULL;
}
