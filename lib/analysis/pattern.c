#include "analysis/pattern.h"

#include "ir/node.h"
#include "support/integer.h"

#include <assert.h>

static tl_terms terms_of(tl_arena *arena, const tl_node *node) {
  tl_sum sum = tl_sum_of(&node);
  tl_terms terms = {sum.constant};
  for (int i = 0; i < sum.count; i++)
    TL_APPEND(arena, terms.terms, (tl_term){sum.coefficients[i], sum.terms[i]});
  return terms;
}

static bool is_axis(const tl_node *node, int axis) {
  return node->kind == TL_NODE_AXIS && node->axis == axis;
}

// How far a value moves for each step along an axis; 0 unless that is constant.
static int64_t stride_along(const tl_node *node, int axis) {
  if (node->kind != TL_NODE_LINEAR)
    return is_axis(node, axis);
  int64_t stride = 0;
  for (int i = 0; i < node->input_count; i++) {
    if (is_axis(node->inputs[i], axis))
      stride = node->coefficients[i];
    else if (node->inputs[i]->axes & tl_axis_bit(axis))
      return 0;
  }
  return stride;
}

static bool is_below_zero(const tl_node *condition) {
  return tl_node_is_map(condition, TL_FN_LT) && condition->inputs[1]->type == TL_I64 &&
         tl_node_equals(condition->inputs[1], 0);
}

// False if the condition varies along the axis other than as a bound.
static bool limit_along(const tl_node *condition, int axis, tl_limit *limit) {
  *limit = (tl_limit){condition, -1};
  if (!(condition->axes & tl_axis_bit(axis)))
    return true;
  int64_t stride = is_below_zero(condition) ? stride_along(condition->inputs[0], axis) : 0;
  *limit = (tl_limit){condition, axis, stride > 0};
  return stride == 1 || stride == -1;
}

static bool add_limits(tl_arena *arena, const tl_node *predicate, tl_pattern *pattern) {
  if (tl_is_always_true(predicate))
    return true;
  if (tl_node_is_map(predicate, TL_FN_AND))
    return add_limits(arena, predicate->inputs[0], pattern) &&
           add_limits(arena, predicate->inputs[1], pattern);
  tl_limit limit;
  if (!limit_along(predicate, pattern->column_axis, &limit))
    return false;
  TL_APPEND(arena, pattern->limits, limit);
  return true;
}

static void find_pitch(tl_arena *arena, const tl_access *access, tl_pattern *by_rows) {
  TL_EACH (given, by_rows->limits) {
    tl_limit limit;
    if (!limit_along(given->condition, by_rows->row_axis, &limit) ||
        (given->axis >= 0 && limit.axis >= 0))
      return;
    if (given->axis < 0)
      TL_APPEND(arena, by_rows->row_limits, limit);
  }
  by_rows->pitch = tl_max(stride_along(access->offset, by_rows->row_axis), 0);
}

tl_pattern tl_row_pattern(tl_arena *arena, const tl_access *access, tl_axes tiled) {
  tl_axes axes = access->axes & tiled;
  tl_pattern pattern = {.row_axis = -1, .column_axis = -1};
  TL_EACH_AXIS (axis, axes)
    if (stride_along(access->offset, axis) == 1)
      pattern.column_axis = axis;
  TL_EACH_AXIS (axis, axes & ~tl_axis_bit(pattern.column_axis))
    pattern.row_axis = axis;
  bool contiguous = pattern.column_axis >= 0 || !axes;
  pattern.granularity =
      contiguous && add_limits(arena, access->predicate, &pattern) ? TL_BY_ROWS : TL_BY_ELEMENTS;
  if (pattern.granularity == TL_BY_ROWS && pattern.row_axis >= 0)
    find_pitch(arena, access, &pattern);
  return pattern;
}

bool tl_rows_adjoin(const tl_analysis *analysis, const tl_pattern *by_rows) {
  return by_rows->pitch && by_rows->row_limits.count == by_rows->limits.count &&
         by_rows->pitch == analysis->program->axes.items[by_rows->column_axis].extent;
}

bool tl_span_pattern(tl_arena *arena, const tl_node *truth, int row_axis, int column_axis,
                     tl_pattern *pattern) {
  *pattern = (tl_pattern){TL_BY_ROWS, row_axis, column_axis};
  return add_limits(arena, truth, pattern);
}

int64_t tl_row_pitch(tl_arena *arena, const tl_access *access, const tl_pattern *by_rows) {
  int64_t stride = by_rows->row_axis < 0 ? 0 : stride_along(access->offset, by_rows->row_axis);
  if (stride)
    return tl_max(stride, -stride);
  tl_terms offset = terms_of(arena, access->offset);
  TL_EACH (term, offset.terms)
    if (!is_axis(term->atom, by_rows->column_axis))
      stride = tl_gcd(stride, term->coefficient);
  return stride;
}

bool tl_propose_tiled_view(tl_arena *arena, const tl_analysis *analysis, const tl_access *access,
                           const tl_pattern *by_rows, tl_view *view) {
  if (by_rows->granularity != TL_BY_ROWS || by_rows->row_axis < 0)
    return false;
  int64_t columns = stride_along(access->offset, by_rows->row_axis);
  int64_t elements = analysis->program->storages.items[access->storage].elements;
  if (columns <= 0 || !elements)
    return false;
  // Steps of a number of rows that tiles do not divide must be steps between batches.
  int64_t rows = 0;
  tl_terms offset = terms_of(arena, access->offset);
  TL_APPEND(arena, offset.terms, (tl_term){offset.constant - offset.constant % columns});
  TL_EACH (term, offset.terms) {
    int64_t step = term->coefficient / columns;
    bool along_rows = term->atom && is_axis(term->atom, by_rows->row_axis);
    if (!along_rows && term->coefficient % columns == 0 && step % analysis->tile_size)
      rows = tl_gcd(rows, step);
  }
  int64_t all_rows = tl_ceil_divide(elements, columns);
  rows = rows ? rows : all_rows;
  *view = (tl_view){true, tl_ceil_divide(all_rows, rows), rows, columns};
  return true;
}

// Whether a condition says no more than that the offset is inside the storage.
static bool guards_the_end(tl_arena *arena, const tl_analysis *analysis, const tl_access *access,
                           const tl_node *condition) {
  if (!is_below_zero(condition))
    return false;
  tl_terms guard = terms_of(arena, condition->inputs[0]), offset = terms_of(arena, access->offset);
  int64_t elements = analysis->program->storages.items[access->storage].elements;
  bool same = guard.terms.count == offset.terms.count &&
              guard.constant == tl_add(offset.constant, -elements);
  for (int i = 0; same && i < guard.terms.count; i++)
    same = guard.terms.items[i].atom == offset.terms.items[i].atom &&
           guard.terms.items[i].coefficient == offset.terms.items[i].coefficient;
  return same;
}

static bool implies(const tl_node *predicate, const tl_node *condition) {
  if (tl_node_is_map(predicate, TL_FN_AND))
    return implies(predicate->inputs[0], condition) || implies(predicate->inputs[1], condition);
  return predicate == condition;
}

static bool only_matters_where(const tl_analysis *analysis, const tl_node *condition) {
  TL_EACH (store, analysis->program->stores)
    if (!implies(store->predicate, condition))
      return false;
  return !(condition->axes & (analysis->reduced | analysis->sequential));
}

static bool add_tile_limits(tl_arena *arena, const tl_analysis *analysis, const tl_access *access,
                            const tl_pattern *by_rows, tl_pattern *pattern, bool *end_is_guarded) {
  tl_axes rows = tl_axis_bit(pattern->row_axis), columns = tl_axis_bit(pattern->column_axis);
  TL_EACH (given, by_rows->limits) {
    const tl_node *condition = given->condition;
    if ((condition->axes & rows) && (condition->axes & columns)) {
      // Lanes past the end of the storage fall in its padding.
      if (!guards_the_end(arena, analysis, access, condition) ||
          (access->load && !only_matters_where(analysis, condition)))
        return false;
      *end_is_guarded = true;
      continue;
    }
    tl_limit limit = *given;
    if (limit.axis < 0 && !limit_along(condition, pattern->row_axis, &limit))
      return false;
    if (limit.axis >= 0 && (!limit.upper || !access->load))
      return false;
    TL_APPEND(arena, pattern->limits, limit);
  }
  return true;
}

// Turns a sum from elements into tiles, and checks that the axis then stays inside `size`.
static bool align_to_tiles(const tl_analysis *analysis, const tl_access *access, int axis,
                           int64_t size, bool check_reach, tl_terms *sum) {
  int64_t tile = analysis->tile_size, extent = analysis->program->axes.items[axis].extent;
  int64_t reach = tl_add(sum->constant, extent);
  if (sum->constant % tile)
    return false;
  sum->constant /= tile;
  TL_EACH (term, sum->terms) {
    if (term->coefficient % tile || (check_reach && (term->coefficient < 0 || term->atom->low < 0)))
      return false;
    reach = tl_add(reach, tl_multiply(term->coefficient, term->atom->high));
    term->coefficient /= tile;
  }
  // A store writes whole tiles, so the spare lanes of its last one must be padding.
  if (!access->load && extent % tile && (sum->terms.count || reach != size))
    return false;
  return !check_reach || reach <= size;
}

// A block that takes several steps must find them further along the same side of one matrix.
static bool may_widen(const tl_analysis *analysis, int axis, const tl_terms *side) {
  bool has_step = !(analysis->widening & tl_axis_bit(axis));
  TL_EACH (term, side->terms)
    has_step |= is_axis(term->atom, analysis->step_of[axis]);
  return has_step;
}

bool tl_tile_pattern(tl_arena *arena, const tl_analysis *analysis, const tl_access *access,
                     const tl_pattern *by_rows, tl_view view, tl_pattern *by_tiles) {
  int row_axis = by_rows->row_axis, column_axis = by_rows->column_axis;
  tl_pattern pattern = {TL_BY_TILES, row_axis, column_axis};
  tl_terms offset = terms_of(arena, access->offset);
  bool end_is_guarded = false;
  if (by_rows->granularity != TL_BY_ROWS || row_axis < 0 || offset.constant < 0 || access->adds ||
      stride_along(access->offset, row_axis) != view.columns ||
      !add_tile_limits(arena, analysis, access, by_rows, &pattern, &end_is_guarded))
    return false;

  int64_t batch_elements = tl_multiply(view.rows, view.columns);
  assert(view.columns > 0 && batch_elements > 0);
  pattern.batch.constant = offset.constant / batch_elements;
  pattern.row.constant = offset.constant % batch_elements / view.columns;
  pattern.column.constant = offset.constant % view.columns;
  TL_EACH (term, offset.terms) {
    int64_t step = term->coefficient;
    if (is_axis(term->atom, row_axis) || is_axis(term->atom, column_axis))
      continue;
    if (view.batches > 1 && step % batch_elements == 0)
      TL_APPEND(arena, pattern.batch.terms, (tl_term){step / batch_elements, term->atom});
    else if (step % view.columns == 0)
      TL_APPEND(arena, pattern.row.terms, (tl_term){step / view.columns, term->atom});
    else
      TL_APPEND(arena, pattern.column.terms, *term);
  }
  // With one batch, a row outside the view is outside the storage, which no live lane is.
  bool check_rows = view.batches > 1 || end_is_guarded;
  if (!may_widen(analysis, row_axis, &pattern.row) ||
      !may_widen(analysis, column_axis, &pattern.column) ||
      !align_to_tiles(analysis, access, row_axis, view.rows, check_rows, &pattern.row) ||
      !align_to_tiles(analysis, access, column_axis, view.columns, true, &pattern.column))
    return false;
  *by_tiles = pattern;
  return true;
}
