#include "ir/points.h"

#include "ir/rewrite.h"
#include "support/integer.h"

#include <stdlib.h>

enum { FEW_POINTS = 1 << 16, MANY_POINTS = 1 << 24, MAX_CORNER_AXES = 12 };
#define MAX_MARKED_ELEMENTS ((int64_t)1 << 30)

bool tl_depends_on_data(tl_arena *arena, const tl_node *node) {
  tl_nodes nodes = tl_nodes_below(arena, &node, 1);
  TL_EACH (below, nodes)
    if ((*below)->kind == TL_NODE_LOAD || (*below)->kind == TL_NODE_PARAMETER)
      return true;
  return false;
}

bool tl_calculator_make(tl_program *program, const tl_node *value, const tl_node *predicate,
                        tl_calculator *calculator) {
  tl_nodes nodes = tl_nodes_below(program->arena, (const tl_node *[]){value, predicate}, 2);
  TL_EACH (node, nodes)
    if (tl_dtype_is_float((*node)->type) || (*node)->reduced || (*node)->kind == TL_NODE_LOAD ||
        (*node)->kind == TL_NODE_PARAMETER)
      return false;
  *calculator = (tl_calculator){
      nodes, TL_NEW_ARRAY(program->arena, int64_t, tl_max(value->id, predicate->id) + 1), value,
      predicate};
  return true;
}

static int64_t calculate(const tl_node *node, const int64_t *values, const int64_t *point) {
  if (node->kind == TL_NODE_AXIS)
    return point[node->axis];
  if (node->kind != TL_NODE_MAP) {
    uint64_t sum = node->integer;
    for (int i = 0; i < node->input_count; i++)
      sum += (uint64_t)node->coefficients[i] * values[node->inputs[i]->id];
    return (int64_t)sum;
  }
  int64_t a = values[node->inputs[0]->id];
  if (node->function == TL_FN_SELECT)
    return values[node->inputs[a ? 1 : 2]->id];
  if (node->function == TL_FN_CAST)
    return a;
  int64_t result =
      tl_apply_to_integers(node->function, a, values[node->inputs[node->input_count - 1]->id]);
  return node->type == TL_I1 ? result & 1 : result;
}

bool tl_calculate(const tl_calculator *calculator, const int64_t *point, int64_t *value) {
  TL_EACH (node, calculator->nodes)
    calculator->values[(*node)->id] = calculate(*node, calculator->values, point);
  *value = calculator->values[calculator->value->id];
  return calculator->values[calculator->predicate->id];
}

static int64_t count_points(const tl_program *program, tl_axes axes) {
  int64_t count = 1;
  TL_EACH_AXIS (axis, axes)
    count = tl_multiply(count, program->axes.items[axis].extent);
  return count;
}

// Steps to the next point or the next corner; false after the last.
static bool advance(const tl_program *program, tl_axes axes, bool corners_only, int64_t *point) {
  TL_EACH_AXIS (axis, axes) {
    int64_t last = program->axes.items[axis].extent - 1;
    if (point[axis] < last) {
      point[axis] = corners_only ? last : point[axis] + 1;
      return true;
    }
    point[axis] = 0;
  }
  return false;
}

bool tl_find_escape(tl_program *program, const tl_node *value, const tl_node *predicate,
                    int64_t limit, int64_t *escaped) {
  tl_calculator calculator;
  tl_axes axes = value->axes | predicate->axes;
  if (program->is_too_large || (value->low >= 0 && value->high < limit) ||
      tl_axes_count(axes) > MAX_CORNER_AXES ||
      !tl_calculator_make(program, value, predicate, &calculator))
    return false;
  bool corners_only = count_points(program, axes) > FEW_POINTS;
  int64_t point[TL_MAX_AXES] = {0}, least = 0, greatest = -1, found;
  do {
    if (tl_calculate(&calculator, point, &found)) {
      least = tl_min(least, found);
      greatest = tl_max(greatest, found);
    }
  } while (advance(program, axes, corners_only, point));
  *escaped = greatest >= limit ? greatest : least;
  return greatest >= limit || least < 0;
}

// The conjuncts that need no data, which hold wherever the predicate does.
static const tl_node *known_part(tl_program *program, const tl_node *predicate) {
  const tl_node *known = tl_node_truth(program, true);
  tl_nodes conjuncts = tl_conjuncts(program->arena, predicate);
  TL_EACH (conjunct, conjuncts)
    if (!tl_depends_on_data(program->arena, *conjunct))
      known = tl_node_binary(program, TL_FN_AND, known, *conjunct);
  return known;
}

// Goes through the access's elements, which it marks if asked; false if it meets a marked one, or
// if there are too many to try.
static bool meets_no_mark(tl_program *program, const tl_store *access, bool tests, bool sets,
                          uint8_t *marks) {
  tl_calculator calculator;
  const tl_node *predicate = known_part(program, access->predicate);
  tl_axes axes = access->offset->axes | access->predicate->axes;
  if (count_points(program, axes) > MANY_POINTS ||
      !tl_calculator_make(program, access->offset, predicate, &calculator))
    return false;
  int64_t point[TL_MAX_AXES] = {0}, elements = program->storages.items[access->storage].elements,
          at;
  do {
    if (!tl_calculate(&calculator, point, &at) || at < 0 || at >= elements)
      continue;
    if (tests && marks[at / 8] >> at % 8 & 1)
      return false;
    marks[at / 8] |= sets << at % 8;
  } while (advance(program, axes, false, point));
  return true;
}

// `second` is NULL to compare the first access with itself.
static bool differ_by_trial(tl_program *program, const tl_store *first, const tl_store *second) {
  int64_t elements = program->storages.items[first->storage].elements;
  uint8_t *marks = elements <= MAX_MARKED_ELEMENTS ? calloc(elements / 8 + 1, 1) : NULL;
  bool differ = marks && meets_no_mark(program, first, !second, true, marks) &&
                (!second || meets_no_mark(program, second, true, false, marks));
  free(marks);
  return differ;
}

static int64_t magnitude(int64_t value) {
  return value < 0 ? tl_multiply(value, -1) : value;
}

// Whether each axis steps further than all the axes with smaller steps reach together.
static bool has_nested_steps(tl_program *program, const tl_node *offset) {
  tl_sum sum = tl_sum_of(&offset);
  for (int i = 0; i < sum.count; i++) {
    if (sum.terms[i]->kind != TL_NODE_AXIS) {
      if (!tl_depends_on_data(program->arena, sum.terms[i]))
        return false;
      continue;
    }
    int64_t step = magnitude(sum.coefficients[i]), reach = 0;
    for (int j = 0; j < sum.count; j++)
      if (j != i && sum.terms[j]->kind == TL_NODE_AXIS && magnitude(sum.coefficients[j]) <= step)
        reach = tl_add(reach, tl_multiply(magnitude(sum.coefficients[j]), sum.terms[j]->high));
    if (reach >= step)
      return false;
  }
  return true;
}

bool tl_is_one_to_one(tl_program *program, const tl_store *access) {
  return has_nested_steps(program, access->offset) || differ_by_trial(program, access, NULL);
}

// A loaded start that is the same at every point only moves the whole access.
static bool has_loaded_steps(tl_arena *arena, const tl_node *offset) {
  tl_sum sum = tl_sum_of(&offset);
  for (int i = 0; i < sum.count; i++)
    if (sum.terms[i]->axes && tl_depends_on_data(arena, sum.terms[i]))
      return true;
  return false;
}

bool tl_meet_point_for_point(tl_program *program, const tl_store *a, const tl_store *b) {
  if (a->offset != b->offset || has_loaded_steps(program->arena, a->offset) ||
      (a->predicate->axes | b->predicate->axes) & ~a->offset->axes)
    return false;
  tl_store either = *a;
  either.predicate = tl_node_binary(program, TL_FN_OR, known_part(program, a->predicate),
                                    known_part(program, b->predicate));
  return tl_is_one_to_one(program, &either);
}

// Whether a difference cannot be 0, because of what is left of it without the multiples of one of
// its coefficients.
static bool is_never_zero(tl_program *program, const tl_node *difference) {
  tl_sum sum = tl_sum_of(&difference);
  int64_t *kept = TL_NEW_ARRAY(program->arena, int64_t, sum.count);
  for (int i = 0; i < sum.count; i++) {
    int64_t modulus = magnitude(sum.coefficients[i]);
    for (int j = 0; j < sum.count; j++)
      kept[j] = sum.coefficients[j] % modulus ? sum.coefficients[j] : 0;
    const tl_node *rest = tl_node_linear(program, sum.constant, sum.terms, kept, sum.count);
    if (rest->low % modulus &&
        tl_floor_divide(rest->low, modulus) == tl_floor_divide(rest->high, modulus))
      return true;
  }
  return difference->low > 0 || difference->high < 0;
}

bool tl_are_apart(tl_program *program, const tl_store *a, const tl_store *b, tl_axes shared) {
  tl_substitution elsewhere = {0};
  TL_EACH_AXIS (axis, (b->offset->axes | b->predicate->axes) & ~shared)
    elsewhere.of[axis] = tl_node_unknown(program, INT64_MAX - axis, TL_I64, 0,
                                         program->axes.items[axis].extent - 1, NULL, 0);
  const tl_node *both = tl_node_binary(program, TL_FN_AND, a->predicate,
                                       tl_substitute(program, b->predicate, &elsewhere));
  const tl_node *difference =
      tl_node_add_scaled(program, a->offset, tl_substitute(program, b->offset, &elsewhere), -1);
  return tl_node_equals(both, false) || is_never_zero(program, difference) ||
         differ_by_trial(program, a, b);
}
