// Masks that are bounds on the position, such as a causal one, a ragged edge or a loaded length.
// The vector unit knows where each lane lies, so it needs only the position of a block's first.
// Where each row has a bound of its own, a mover sends a position a row.
#include "ir/node.h"
#include "mapping/expander.h"

#include <stdlib.h>

// Within these, clamping a block's first position changes the sign of none of its lanes, and the
// change over a tile is exact in fp32.
enum { LONGEST_RISE = TL_FARTHEST_POSITION / 8, STEEPEST = 1 << 14 };

static bool is_matrix(const tl_expander *x, const tl_node *node) {
  return __builtin_popcountll(node->axes & x->tiled) > 1;
}

static bool rises_steadily(const tl_expander *x, const tl_node *comparison, int axis,
                           int64_t longest_rise) {
  for (int side = 0; side < 2; side++) {
    tl_sum sum = tl_sum_of(&comparison->inputs[side]);
    for (int i = 0; i < sum.count; i++)
      if (sum.terms[i]->axes & tl_axis_bit(axis) &&
          (sum.terms[i]->kind != TL_NODE_AXIS || llabs(sum.coefficients[i]) > STEEPEST))
        return false;
  }
  return llabs(tl_position_stride(comparison, axis)) * x->schedule->splits[axis].block <=
         longest_rise;
}

int64_t tl_position_stride(const tl_node *comparison, int axis) {
  int64_t stride = 0;
  for (int side = 0; side < 2; side++) {
    tl_sum sum = tl_sum_of(&comparison->inputs[side]);
    for (int i = 0; i < sum.count; i++)
      if (sum.terms[i]->kind == TL_NODE_AXIS && sum.terms[i]->axis == axis)
        stride += side ? -sum.coefficients[i] : sum.coefficients[i];
  }
  return stride;
}

static bool is_logic(const tl_node *truth) {
  return truth->type == TL_I1 &&
         (tl_node_is_map(truth, TL_FN_AND) || tl_node_is_map(truth, TL_FN_OR) ||
          tl_node_is_map(truth, TL_FN_XOR) || tl_node_is_map(truth, TL_FN_NOT));
}

static bool compares_integers(const tl_node *truth) {
  return (tl_node_is_map(truth, TL_FN_LT) || tl_node_is_map(truth, TL_FN_EQ) ||
          tl_node_is_map(truth, TL_FN_NE)) &&
         truth->inputs[0]->type == TL_I64;
}

static bool is_bound(const tl_expander *x, const tl_node *truth) {
  if (!compares_integers(truth))
    return false;
  TL_EACH_AXIS (axis, truth->axes & x->tiled)
    if (!rises_steadily(x, truth, axis, LONGEST_RISE))
      return false;
  return true;
}

// The axis of a matrix of comparisons along which the registers hold the position's change
// exactly, or -1. A position that they round is beyond that change either way.
static int steady_axis(const tl_expander *x, const tl_node *truth) {
  int64_t exact = x->working_format == TL_FP32 ? 1 << 11 : 1 << 8;
  TL_EACH_AXIS (axis, compares_integers(truth) && is_matrix(x, truth) ? truth->axes & x->tiled : 0)
    if (rises_steadily(x, truth, axis, exact))
      return axis;
  return -1;
}

bool tl_is_lane_mask(const tl_expander *x, const tl_node *truth) {
  if (!is_logic(truth))
    return is_bound(x, truth) || steady_axis(x, truth) >= 0;
  bool takes_vectors = is_matrix(x, truth) && x->analysis->values[truth->id].origin != TL_COMPUTED;
  for (int i = 0; i < truth->input_count; i++)
    if (!(takes_vectors && !is_matrix(x, truth->inputs[i])) &&
        !tl_is_lane_mask(x, truth->inputs[i]))
      return false;
  return true;
}

bool tl_is_intersection(const tl_expander *x, const tl_node *truth, bool kept) {
  if (!is_logic(truth))
    return is_bound(x, truth) && truth->function != (kept ? TL_FN_NE : TL_FN_EQ);
  if (truth->function == TL_FN_NOT)
    return tl_is_intersection(x, truth->inputs[0], !kept);
  return truth->function == (kept ? TL_FN_AND : TL_FN_OR) &&
         tl_is_intersection(x, truth->inputs[0], kept) &&
         tl_is_intersection(x, truth->inputs[1], kept);
}

static bool needs_a_mover(const tl_expander *x, const tl_node *comparison) {
  if (x->machine->is_single_threaded)
    return false;
  tl_nodes nodes = tl_nodes_below(x->arena, &comparison, 1);
  TL_EACH (node, nodes)
    if ((*node)->kind == TL_NODE_LOAD || (*node)->reduced || tl_dtype_is_float((*node)->type))
      return true;
  return false;
}

static tl_formula *apply_bound(tl_expander *x, tl_formula *formula, tl_lane_bound bound,
                               tl_buffer *position, double fill) {
  tl_formula *mask = TL_NEW(x->arena, tl_formula);
  *mask = (tl_formula){TL_MASK,
                       position,
                       .constant = fill,
                       .bound = bound,
                       .input_count = 1,
                       .inputs = {formula},
                       .registers = formula->registers,
                       .size = formula->size + 1};
  return mask;
}

tl_formula *tl_mask_lanes(tl_expander *x, tl_formula *formula, const tl_node *mask, bool kept,
                          double fill, tl_orientation at, tl_loop *scope) {
  if (is_logic(mask)) {
    for (int i = 0; i < mask->input_count; i++)
      formula = tl_mask_lanes(x, formula, mask->inputs[i], kept != (mask->function == TL_FN_NOT),
                              fill, at, scope);
    return formula;
  }
  tl_lane_bound bound = {
      mask, .at = at,
      .strides = {tl_position_stride(mask, at.row), tl_position_stride(mask, at.column)},
      .is_inverted = !kept};
  tl_buffer *position = NULL;
  if (needs_a_mover(x, mask))
    position =
        tl_stream_mask_part(x, mask, TL_MAKES_POSITION, (tl_orientation){-1, -1}, scope)->buffer;
  if (mask->function == TL_FN_LT)
    return apply_bound(x, formula, bound, position, fill);
  // The sides are equal where the position is not below 0, but is below 1.
  bound.is_inverted = true;
  formula = apply_bound(x, formula, bound, position, fill);
  bound.is_inverted = false;
  bound.limit = 1;
  return apply_bound(x, formula, bound, position, fill);
}

static tl_formula *fetch_part(tl_expander *x, const tl_node *comparison, tl_making makes,
                              tl_axes lanes, tl_orientation at, tl_loop *scope) {
  return tl_fetch_block(x, tl_stream_mask_part(x, comparison, makes, tl_restrict(at, lanes), scope),
                        lanes, at);
}

tl_formula *tl_truth_of_lanes(tl_expander *x, const tl_node *mask, tl_orientation at,
                              tl_loop *scope) {
  for (int kept = 1; kept >= 0; kept--)
    if (tl_is_intersection(x, mask, kept))
      return tl_mask_lanes(x, tl_splat(x, NULL, kept), mask, kept, !kept, at, scope);
  if (is_logic(mask))
    return NULL;
  tl_axes steady = tl_axis_bit(steady_axis(x, mask));
  tl_formula *sides[2];
  sides[0] = fetch_part(x, mask, TL_MAKES_POSITION, mask->axes & x->tiled & ~steady, at, scope);
  sides[1] = fetch_part(x, mask, TL_MAKES_FALL, steady, at, scope);
  return tl_apply(x, mask->function, sides);
}

tl_formula *tl_mask_past_ends(tl_expander *x, tl_formula *formula, tl_axes axes, double fill,
                              tl_orientation at) {
  TL_EACH_AXIS (axis, axes) {
    tl_lane_bound bound = {
        NULL, x->schedule->splits[axis].extent, at, {axis == at.row, axis == at.column}};
    formula = apply_bound(x, formula, bound, NULL, fill);
  }
  return formula;
}
