// Masks that are bounds on the position, such as a causal one or a ragged edge. The vector unit
// knows where each lane lies, so these need no buffer and no mover.
#include "ir/node.h"
#include "mapping/expander.h"

#include <math.h>
#include <stdlib.h>

// Within these a position fits 32 bits, and its change over a tile is exact in fp32.
enum { FARTHEST = 1 << 28, STEEPEST = 1 << 15 };

// Only movers read off-chip memory.
static bool needs_only_position(tl_arena *arena, const tl_node *value) {
  tl_nodes nodes = tl_nodes_below(arena, &value, 1);
  TL_EACH (node, nodes)
    if ((*node)->kind == TL_NODE_LOAD || (*node)->reduced || tl_dtype_is_float((*node)->type))
      return false;
  return true;
}

static bool find_strides(const tl_expander *x, tl_lane_bound *bound) {
  tl_sum sum = tl_sum_of(&bound->position);
  for (int i = 0; i < sum.count; i++) {
    const tl_node *term = sum.terms[i];
    if (!(term->axes & x->tiled))
      continue;
    if (term->kind != TL_NODE_AXIS || llabs(sum.coefficients[i]) > STEEPEST)
      return false;
    const tl_split *split = &x->schedule->splits[term->axis];
    if (fabs((double)sum.coefficients[i] * split->block * split->cores * split->trips) > FARTHEST)
      return false;
    bound->strides[term->axis == bound->at.column] = sum.coefficients[i];
  }
  return true;
}

static bool find_bound(const tl_expander *x, const tl_node *condition, tl_lane_bound *bound) {
  if (!tl_node_is_map(condition, TL_FN_LT) || condition->inputs[0]->type != TL_I64 ||
      !tl_node_equals(condition->inputs[1], 0))
    return false;
  const tl_node *position = bound->position = condition->inputs[0];
  return position->low > -FARTHEST && position->high < FARTHEST && find_strides(x, bound) &&
         needs_only_position(x->arena, position);
}

static tl_formula *apply_bound(tl_expander *x, tl_formula *formula, tl_lane_bound bound,
                               double fill) {
  tl_formula *mask = TL_NEW(x->arena, tl_formula);
  *mask = (tl_formula){TL_MASK,
                       .constant = fill,
                       .bound = bound,
                       .input_count = 1,
                       .inputs = {formula},
                       .registers = formula->registers,
                       .size = formula->size + 1};
  return mask;
}

bool tl_is_lane_mask(const tl_expander *x, const tl_node *truth) {
  if (tl_node_is_map(truth, TL_FN_AND))
    return truth->type == TL_I1 && tl_is_lane_mask(x, truth->inputs[0]) &&
           tl_is_lane_mask(x, truth->inputs[1]);
  return find_bound(x, truth, &(tl_lane_bound){0});
}

tl_formula *tl_mask_lanes(tl_expander *x, tl_formula *formula, const tl_node *truth, bool kept,
                          double fill, tl_orientation at) {
  if (tl_node_is_map(truth, TL_FN_AND))
    return tl_mask_lanes(x, tl_mask_lanes(x, formula, truth->inputs[0], kept, fill, at),
                         truth->inputs[1], kept, fill, at);
  tl_lane_bound bound = {.at = at, .is_inverted = !kept};
  find_bound(x, truth, &bound);
  return apply_bound(x, formula, bound, fill);
}

tl_formula *tl_mask_past_ends(tl_expander *x, tl_formula *formula, tl_axes axes, double fill,
                              tl_orientation at) {
  TL_EACH_AXIS (axis, axes) {
    tl_lane_bound bound = {
        NULL, x->schedule->splits[axis].extent, at, {axis == at.row, axis == at.column}};
    formula = apply_bound(x, formula, bound, fill);
  }
  return formula;
}
