// Shortening an axis whose last points do nothing, which makes the masks on it always true.
#include "frontend/axes.h"
#include "frontend/reduction.h"
#include "ir/points.h"
#include "support/integer.h"

#include <math.h>

#define TAIL_KEY INT64_MAX

// Padding swallows what it meets: 0 * x is 0 and -inf - x is -inf. These fail only for an x that is
// not finite, which is better kept out of a result.
static const tl_node *absorb(void *program, const tl_node *node) {
  bool is_product = node->kind == TL_NODE_CONTRACT || tl_node_is_map(node, TL_FN_MUL);
  bool is_sum = tl_node_is_map(node, TL_FN_ADD) || tl_node_is_map(node, TL_FN_SUB);
  if (!tl_dtype_is_float(node->type) ||
      (!is_product && !is_sum && !tl_node_is_map(node, TL_FN_DIV)))
    return node;
  for (int i = 0; i < 2; i++) {
    const tl_node *input = node->inputs[i];
    if (tl_node_equals(input, 0) && (is_product || (!is_sum && i == 0)))
      return tl_node_number(program, node->type, 0);
    if (is_sum && tl_node_is_constant(input) && isinf(input->real))
      return i && node->function == TL_FN_SUB ? tl_node_unary(program, TL_FN_NEG, input) : input;
  }
  return node;
}

static const tl_node *beyond(const tl_scope *scope, int root, int axis, int64_t end) {
  tl_program *program = scope->program;
  // One point more than the axis has keeps a tail of one point from becoming a constant.
  int64_t last = tl_max(program->axes.items[axis].extent - 1, end + 1);
  const tl_node *tail = tl_node_unknown(program, TAIL_KEY, TL_I64, end, last, NULL, 0);
  return tl_rewrite(program, tl_substitute_axis(program, scope->roots[root], axis, tail), 0, absorb,
                    program);
}

static bool is_zero(const tl_node *node) {
  return tl_node_equals(node, 0);
}

// If so, a tail that is the same at every point has been added to the scope's.
static bool can_end_at(tl_scope *scope, int axis, int64_t end) {
  tl_program *program = scope->program;
  const tl_node *reduction = scope->reduction;
  if (!reduction)
    return is_zero(beyond(scope, 1, axis, end));
  const tl_node *tail = beyond(scope, 0, axis, end);
  if (reduction->kind == TL_NODE_CONTRACT)
    return is_zero(tail) || is_zero(beyond(scope, 1, axis, end));
  if (tail == tl_node_identity(program, reduction->function, tail->type))
    return true;
  if (scope->axes != tl_axis_bit(axis) || tl_needs_key(program->arena, tail, TAIL_KEY))
    return false;
  if (reduction->function == TL_FN_ADD)
    tail = tl_node_binary(
        program, TL_FN_MUL, tail,
        tl_node_number(program, tail->type, (double)(program->axes.items[axis].extent - end)));
  scope->tail =
      scope->tail ? tl_node_binary(program, reduction->function, scope->tail, tail) : tail;
  return true;
}

// The position from which a comparison is decided, or the extent.
static int64_t edge_of(tl_program *program, const tl_node *node, const tl_node *position) {
  int64_t extent = position->high + 1;
  if (!tl_node_is_map(node, TL_FN_LT) || node->inputs[0]->type != TL_I64)
    return extent;
  int64_t slope = tl_coefficient_of(node->inputs[0], position);
  if (!slope || node->inputs[0]->low == INT64_MIN)
    return extent;
  const tl_node *rest = tl_node_add_scaled(program, node->inputs[0], position, -slope);
  return slope > 0 ? tl_ceil_divide(tl_multiply(rest->low, -1), slope)
                   : tl_add(tl_floor_divide(rest->high, -slope), 1);
}

static bool trim(tl_scope *scope, int axis) {
  tl_program *program = scope->program;
  const tl_node *position = tl_node_axis(program, axis);
  tl_axis whole = program->axes.items[axis];
  tl_nodes nodes = tl_scope_nodes(scope, position->axes);
  for (int64_t tried = 0, end;; tried = end) {
    end = whole.extent;
    TL_EACH (node, nodes) {
      int64_t edge = edge_of(program, *node, position);
      end = edge > tried ? tl_min(end, edge) : end;
    }
    if (end == whole.extent)
      return false;
    if (can_end_at(scope, axis, end)) {
      tl_substitution shorter = {0};
      shorter.of[axis] = tl_scope_add_axis(scope, end, whole.source_block, position->name);
      // An axis of that length may have had another use, and pins must not follow its old name.
      if (position->name && shorter.of[axis]->kind == TL_NODE_AXIS && !program->stores.count)
        ((tl_node *)shorter.of[axis])->name = position->name;
      tl_scope_substitute(scope, &shorter);
      return true;
    }
  }
}

// A store that only one program or one iteration makes.
static bool pin_an_axis(tl_scope *scope) {
  tl_nodes conjuncts = tl_conjuncts(scope->program->arena, scope->roots[1]);
  TL_EACH (item, conjuncts) {
    const tl_node *test = *item;
    if (!tl_node_is_map(test, TL_FN_EQ) || test->inputs[0]->kind != TL_NODE_AXIS ||
        !tl_node_is_constant(test->inputs[1]))
      continue;
    tl_substitution pinned = {0};
    pinned.of[test->inputs[0]->axis] = test->inputs[1];
    tl_scope_substitute(scope, &pinned);
    return true;
  }
  return false;
}

bool tl_trim_an_axis(tl_scope *scope) {
  TL_EACH_AXIS (axis, scope->axes & ~scope->fixed)
    if (trim(scope, axis))
      return true;
  return !scope->reduction && pin_an_axis(scope);
}

// Algebra misses some masks of divisions and remainders, such as those of a last, partial wave.
static bool holds_at_every_point(tl_program *program, const tl_node *test) {
  enum { MOST_POINTS = 1 << 16 };
  tl_calculator calculator;
  if (!tl_node_is_map(test, TL_FN_LT) || tl_axes_count(test->axes) != 1 ||
      !tl_calculator_make(program, test, test, &calculator))
    return false;
  bool divides = false;
  TL_EACH (node, calculator.nodes) {
    if ((*node)->kind == TL_NODE_STATE)
      return false;
    divides |= tl_node_is_map(*node, TL_FN_DIV) || tl_node_is_map(*node, TL_FN_REM);
  }
  int axis = __builtin_ctz(test->axes);
  int64_t point[TL_MAX_AXES] = {0}, extent = program->axes.items[axis].extent, unused;
  if (!divides || extent > MOST_POINTS)
    return false;
  while (point[axis] < extent && tl_calculate(&calculator, point, &unused))
    point[axis]++;
  return point[axis] == extent;
}

bool tl_drop_a_mask(tl_scope *scope) {
  tl_program *program = scope->program;
  tl_nodes nodes = tl_scope_nodes(scope, scope->axes);
  TL_EACH (test, nodes) {
    if (!holds_at_every_point(program, *test))
      continue;
    for (int i = 0; i < scope->root_count; i++)
      scope->roots[i] = tl_replace(program, scope->roots[i], *test, tl_node_truth(program, true));
    return true;
  }
  return false;
}
