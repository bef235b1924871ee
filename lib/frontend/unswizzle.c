// Recovering a grid from a program id that was flattened and shuffled. Each expression of the id is
// tabulated. If the tables' digits number the programs one to one, and every expression is linear
// in those digits, the digits are the axes.
#include "frontend/axes.h"
#include "ir/points.h"
#include "support/integer.h"

#include <stdlib.h>

enum { MAX_PROGRAMS = 1 << 18, MAX_EXPRESSIONS = 32, MAX_DIGITS = 6 };

typedef struct {
  const tl_node *node;
  int64_t *values; // for each program
  int64_t origin, slopes[MAX_DIGITS];
} expression;

typedef struct {
  int64_t *values; // for each program, in [0, extent)
  int64_t extent;
  const tl_node *position;
} digit;

typedef struct {
  tl_program *program;
  int axis;
  int64_t count; // of programs
  TL_LIST(expression) expressions;
  TL_LIST(digit) candidates, digits;
  bool is_solved;
} puzzle;

static bool is_expression(const puzzle *grid, const tl_node *node) {
  tl_calculator unused;
  return node->type == TL_I64 && node->axes == tl_axis_bit(grid->axis) &&
         tl_calculator_make(grid->program, node, node, &unused);
}

// Notes an expression, or once the puzzle is solved gives it in terms of the digits.
static const tl_node *visit_expression(puzzle *grid, const tl_node *node) {
  expression *known = NULL;
  TL_EACH (other, grid->expressions)
    known = other->node == node ? other : known;
  if (!grid->is_solved && !known)
    TL_APPEND(grid->program->arena, grid->expressions, (expression){node});
  if (!grid->is_solved || !known)
    return node;
  const tl_node *positions[MAX_DIGITS];
  for (int i = 0; i < grid->digits.count; i++)
    positions[i] = grid->digits.items[i].position;
  return tl_node_linear(grid->program, known->origin, positions, known->slopes, grid->digits.count);
}

// The largest expressions of the id are the inputs of other nodes, and the id's part of other sums.
static const tl_node *visit_user(void *context, const tl_node *node) {
  puzzle *grid = context;
  tl_program *program = grid->program;
  if (!(node->axes & tl_axis_bit(grid->axis)) || is_expression(grid, node))
    return node;
  if (node->kind == TL_NODE_LINEAR) {
    const tl_node *part = tl_node_integer(program, 0);
    for (int i = 0; i < node->input_count; i++)
      if (is_expression(grid, node->inputs[i]))
        part = tl_node_add_scaled(program, part, node->inputs[i], node->coefficients[i]);
    if (tl_node_is_constant(part))
      return node;
    return tl_node_add_scaled(program, tl_node_add_scaled(program, node, part, -1),
                              visit_expression(grid, part), 1);
  }
  const tl_node **inputs = TL_NEW_ARRAY(program->arena, const tl_node *, node->input_count);
  for (int i = 0; i < node->input_count; i++)
    inputs[i] = is_expression(grid, node->inputs[i]) ? visit_expression(grid, node->inputs[i])
                                                     : node->inputs[i];
  return tl_node_remake(program, node, inputs, node->reduced);
}

static const tl_node *visit_root(puzzle *grid, const tl_node *root, tl_axes outer) {
  return is_expression(grid, root) ? visit_expression(grid, root)
                                   : tl_rewrite(grid->program, root, outer, visit_user, grid);
}

static int by_value(const void *a, const void *b) {
  int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
  return (left > right) - (left < right);
}

// Takes the values' lowest digit off, as a candidate: the run of evenly spaced values that starts
// at the least one. False when none is left.
static bool take_digit(puzzle *grid, int64_t *values) {
  int64_t *sorted = TL_NEW_ARRAY(grid->program->arena, int64_t, grid->count);
  for (int64_t i = 0; i < grid->count; i++)
    sorted[i] = values[i];
  qsort(sorted, grid->count, sizeof *sorted, by_value);
  int64_t least = sorted[0], step = 0, extent = 1, period = 0;
  for (int64_t i = 1; i < grid->count && !period; i++) {
    int64_t distance = sorted[i] - least;
    step = step ? step : distance;
    if (sorted[i] != sorted[i - 1] && distance == extent * step)
      extent++;
    else if (sorted[i] != sorted[i - 1])
      period = distance;
  }
  if (!step)
    return false;
  for (int64_t i = 0; i < grid->count; i++) {
    int64_t within = period ? (values[i] - least) % period : values[i] - least;
    if (within % step || within / step >= extent)
      return false;
    sorted[i] = within / step;
    values[i] -= within;
  }
  TL_APPEND(grid->program->arena, grid->candidates, (digit){sorted, extent});
  return true;
}

static bool tabulate(puzzle *grid, expression *item) {
  tl_calculator calculator;
  if (item->node->low < INT64_MIN / 8 || item->node->high > INT64_MAX / 8 ||
      !tl_calculator_make(grid->program, item->node, item->node, &calculator))
    return false;
  int64_t point[TL_MAX_AXES] = {0},
          *rest = TL_NEW_ARRAY(grid->program->arena, int64_t, grid->count);
  item->values = TL_NEW_ARRAY(grid->program->arena, int64_t, grid->count);
  for (int64_t i = 0; i < grid->count; i++) {
    point[grid->axis] = i;
    tl_calculate(&calculator, point, &item->values[i]);
    rest[i] = item->values[i];
  }
  for (int i = 0; i < MAX_DIGITS && take_digit(grid, rest); i++) {
  }
  return true;
}

// Whether the digit takes each of its values together with each number that the chosen ones make.
static bool is_independent(const puzzle *grid, const int64_t *numbers, int64_t range,
                           const digit *next) {
  if (grid->count % (range * next->extent))
    return false;
  bool *seen = TL_NEW_ARRAY(grid->program->arena, bool, range * next->extent);
  int64_t distinct = 0;
  for (int64_t i = 0; i < grid->count; i++) {
    bool *pair = &seen[numbers[i] + range * next->values[i]];
    distinct += !*pair;
    *pair = true;
  }
  return distinct == range * next->extent;
}

// Chooses digits, shortest first, and gives the program of each number; NULL if they are too few.
static const int64_t *choose_digits(puzzle *grid) {
  int64_t *numbers = TL_NEW_ARRAY(grid->program->arena, int64_t, grid->count), range = 1;
  while (range < grid->count) {
    const digit *best = NULL;
    TL_EACH (candidate, grid->candidates)
      if ((!best || candidate->extent < best->extent) &&
          is_independent(grid, numbers, range, candidate))
        best = candidate;
    if (!best || grid->digits.count == MAX_DIGITS)
      return NULL;
    for (int64_t i = 0; i < grid->count; i++)
      numbers[i] += range * best->values[i];
    range *= best->extent;
    TL_APPEND(grid->program->arena, grid->digits, *best);
  }
  int64_t *programs = TL_NEW_ARRAY(grid->program->arena, int64_t, grid->count);
  for (int64_t i = 0; i < grid->count; i++)
    programs[numbers[i]] = i;
  return programs;
}

static bool fit(const puzzle *grid, const int64_t *programs, expression *item) {
  item->origin = item->values[programs[0]];
  for (int64_t d = 0, place = 1; d < grid->digits.count; place *= grid->digits.items[d++].extent)
    item->slopes[d] = item->values[programs[place]] - item->origin;
  for (int64_t i = 0; i < grid->count; i++) {
    int64_t value = item->origin;
    for (int d = 0; d < grid->digits.count; d++)
      value = tl_add(value, tl_multiply(item->slopes[d], grid->digits.items[d].values[i]));
    if (value != item->values[i])
      return false;
  }
  return true;
}

static bool solve(puzzle *grid) {
  bool is_plain = true;
  TL_EACH (item, grid->expressions)
    is_plain &= item->node->depth <= (item->node->kind == TL_NODE_LINEAR);
  if (is_plain || grid->expressions.count > MAX_EXPRESSIONS)
    return false;
  TL_EACH (item, grid->expressions)
    if (!tabulate(grid, item))
      return false;
  const int64_t *programs = choose_digits(grid);
  TL_EACH (item, grid->expressions)
    if (!programs || !fit(grid, programs, item))
      return false;
  return true;
}

static bool unswizzle(tl_scope *scope, int axis) {
  puzzle grid = {scope->program, axis, scope->program->axes.items[axis].extent};
  for (int i = 0; i < scope->root_count; i++)
    visit_root(&grid, scope->roots[i], tl_axis_bit(axis));
  if (!solve(&grid))
    return false;
  grid.is_solved = true;
  tl_scope solved = *scope;
  TL_EACH (item, grid.digits)
    item->position = tl_scope_add_axis(&solved, item->extent, 1, NULL);
  tl_axes outer = (solved.axes & ~scope->axes) | tl_axis_bit(axis);
  for (int i = 0; i < scope->root_count; i++) {
    solved.roots[i] = visit_root(&grid, scope->roots[i], outer);
    if (solved.roots[i]->axes & tl_axis_bit(axis))
      return false;
  }
  solved.axes &= ~tl_axis_bit(axis);
  *scope = solved;
  return true;
}

bool tl_unswizzle_an_axis(tl_scope *scope) {
  TL_EACH_AXIS (axis, scope->axes & ~scope->fixed) {
    tl_axis id = scope->program->axes.items[axis];
    if (id.source_block == 1 && id.extent <= MAX_PROGRAMS && unswizzle(scope, axis))
      return true;
  }
  return false;
}
