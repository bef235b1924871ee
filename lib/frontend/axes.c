#include "frontend/axes.h"

#include "frontend/integers.h"
#include "frontend/recurrence.h"
#include "frontend/reduction.h"
#include "support/integer.h"

enum { MAX_CHANGES = 64 };

const tl_node *tl_scope_add_axis(tl_scope *scope, int64_t extent, int64_t source_block,
                                 const char *name) {
  if (extent < 2)
    return tl_node_integer(scope->program, 0);
  tl_axes taken = scope->axes;
  for (int i = 0; i < scope->root_count; i++)
    taken |= scope->roots[i]->axes;
  const tl_node *position = tl_node_axis(
      scope->program, tl_take_axis(scope->program, extent, tl_min(source_block, extent), taken));
  tl_node_suggest_name(position, name);
  scope->axes |= position->axes;
  return position;
}

void tl_scope_substitute(tl_scope *scope, const tl_substitution *substitution) {
  for (int i = 0; i < scope->root_count; i++)
    scope->roots[i] = tl_substitute(scope->program, scope->roots[i], substitution);
  TL_EACH_AXIS (axis, scope->axes)
    if (substitution->of[axis])
      scope->axes &= ~tl_axis_bit(axis);
}

tl_nodes tl_scope_nodes(const tl_scope *scope, tl_axes axes) {
  tl_arena *arena = scope->program->arena;
  tl_nodes all = tl_nodes_below(arena, scope->roots, scope->root_count), found = {0};
  // Below a reduction over an axis, that axis is another variable.
  tl_axes *visible = TL_NEW_ARRAY(arena, tl_axes, all.items[all.count - 1]->id + 1);
  for (int i = 0; i < scope->root_count; i++)
    visible[scope->roots[i]->id] = axes;
  for (int i = all.count - 1; i >= 0; i--) {
    const tl_node *node = all.items[i];
    tl_axes here = visible[node->id] & node->axes;
    if (here)
      TL_APPEND(arena, found, node);
    for (int input = 0; input < node->input_count; input++)
      visible[node->inputs[input]->id] |= here;
  }
  return found;
}

// Whether the two occur only as outer * extent(inner) + inner.
static bool occur_together(const tl_scope *scope, const tl_node *outer, const tl_node *inner) {
  tl_axes pair = outer->axes | inner->axes;
  tl_nodes nodes = tl_scope_nodes(scope, pair);
  TL_EACH (item, nodes) {
    const tl_node *node = *item;
    if (node->kind == TL_NODE_AXIS)
      continue;
    if ((node->axes & pair) != pair ||
        tl_coefficient_of(node, outer) !=
            tl_multiply(tl_coefficient_of(node, inner), inner->high + 1))
      return false;
    for (int i = 0; i < node->input_count && node->kind != TL_NODE_LINEAR; i++)
      if (node->inputs[i] == outer || node->inputs[i] == inner)
        return false;
  }
  for (int i = 0; i < scope->root_count; i++)
    if (scope->roots[i] == outer || scope->roots[i] == inner)
      return false;
  return nodes.count > 0;
}

static void merge(tl_scope *scope, const tl_node *outer, const tl_node *inner) {
  tl_program *program = scope->program;
  tl_axis slow = program->axes.items[outer->axis], fast = program->axes.items[inner->axis];
  const char *name = tl_node_add_scaled(program, inner, outer, fast.extent)->name;
  tl_substitution merged = {0};
  merged.of[outer->axis] = tl_node_integer(program, 0);
  merged.of[inner->axis] = tl_scope_add_axis(
      scope, slow.extent * fast.extent,
      fast.source_block * (fast.source_block == fast.extent ? slow.source_block : 1),
      name          ? name
      : inner->name ? inner->name
                    : outer->name);
  tl_scope_substitute(scope, &merged);
}

static bool merge_two_axes(tl_scope *scope) {
  const int64_t max_extent = (int64_t)1 << 48;
  TL_EACH_AXIS (slow, scope->axes) {
    const tl_node *outer = tl_node_axis(scope->program, slow);
    // A tensor's rows stay apart from its columns, even where nothing else tells them apart.
    if (scope->row_length && tl_coefficient_of(scope->roots[0], outer) == scope->row_length)
      continue;
    TL_EACH_AXIS (fast, scope->axes & ~outer->axes) {
      const tl_node *inner = tl_node_axis(scope->program, fast);
      if (tl_multiply(outer->high + 1, inner->high + 1) <= max_extent &&
          occur_together(scope, outer, inner)) {
        merge(scope, outer, inner);
        return true;
      }
    }
  }
  return false;
}

// The least multiple of `step` that the position is divided by; its extent if there is none.
static int64_t next_divisor(tl_nodes nodes, const tl_node *position, int64_t step, bool is_exact) {
  int64_t extent = position->high + 1, least = extent;
  TL_EACH (item, nodes) {
    const tl_node *node = *item;
    if ((!tl_node_is_map(node, TL_FN_DIV) && !tl_node_is_map(node, TL_FN_REM)) ||
        node->inputs[0] != position || !tl_node_is_constant(node->inputs[1]))
      continue;
    int64_t divisor = node->inputs[1]->integer;
    if (divisor > step && divisor % step == 0 && (!is_exact || extent % divisor == 0))
      least = tl_min(least, divisor);
  }
  return least;
}

static void name_digit(tl_program *program, const tl_node *position, int64_t step,
                       const tl_node *digit) {
  const tl_node *quotient =
      tl_node_binary(program, TL_FN_DIV, position, tl_node_integer(program, step));
  const tl_node *source =
      tl_node_binary(program, TL_FN_REM, quotient, tl_node_integer(program, digit->high + 1));
  tl_node_suggest_name(digit, source->name ? source->name : position->name);
}

const tl_node *tl_digits_of(tl_scope *scope, tl_nodes nodes, const tl_node *position,
                            bool is_exact) {
  tl_program *program = scope->program;
  tl_axis whole = program->axes.items[position->axis];
  if (next_divisor(nodes, position, 1, is_exact) == whole.extent)
    return NULL;
  const tl_node *sum = tl_node_integer(program, 0);
  for (int64_t step = 1, next; step < whole.extent; step = next) {
    next = next_divisor(nodes, position, step, is_exact);
    const tl_node *digit = tl_scope_add_axis(scope, tl_ceil_divide(next, step),
                                             tl_ceil_divide(whole.source_block, step), NULL);
    name_digit(program, position, step, digit);
    sum = tl_node_add_scaled(program, sum, digit, step);
  }
  return sum;
}

// An axis that is taken apart by division becomes one axis for each digit.
static bool split_an_axis(tl_scope *scope) {
  TL_EACH_AXIS (axis, scope->axes & ~scope->fixed) {
    const tl_node *position = tl_node_axis(scope->program, axis);
    tl_substitution digits = {0};
    digits.of[axis] = tl_digits_of(scope, tl_scope_nodes(scope, position->axes), position, true);
    if (digits.of[axis]) {
      tl_scope_substitute(scope, &digits);
      return true;
    }
  }
  return false;
}

static void normalize(tl_scope *scope) {
  scope->fixed = tl_axes_of_states(scope);
  for (int changes = 0; changes < MAX_CHANGES && !scope->program->is_too_large; changes++)
    if (!merge_two_axes(scope) && !tl_trim_an_axis(scope) && !tl_unswizzle_an_axis(scope) &&
        !split_an_axis(scope) && !tl_drop_a_mask(scope))
      return;
}

static const tl_node *normalize_reduction(void *program, const tl_node *node) {
  if (!tl_node_reduces(node))
    return node;
  tl_scope scope = {program,
                    {node->inputs[0], node->inputs[node->input_count - 1]},
                    node->input_count,
                    node->reduced,
                    node};
  normalize(&scope);
  const tl_node *head = tl_node_remake(program, node, scope.roots, scope.axes);
  return scope.tail ? tl_node_binary(program, node->function, head, scope.tail) : head;
}

static void normalize_reductions(tl_scope *scope) {
  for (int i = 0; i < scope->root_count; i++)
    scope->roots[i] =
        tl_rewrite(scope->program, scope->roots[i], 0, normalize_reduction, scope->program);
}

// The store of a whole tensor has the blocks in which loops wrote it.
static void adopt_tiles(const tl_evaluator *evaluator, tl_scope *scope) {
  tl_substitution tiled = {0};
  TL_EACH_AXIS (axis, scope->axes) {
    tl_axis whole = scope->program->axes.items[axis];
    int64_t tile = evaluator->tile_of[axis];
    if (tile && tile < whole.source_block)
      tiled.of[axis] = tl_scope_add_axis(scope, whole.extent, tile, NULL);
  }
  tl_scope_substitute(scope, &tiled);
}

static const tl_node *guard_moved_load(void *context, const tl_node *node) {
  const tl_scope *moved = context;
  if (node->kind != TL_NODE_LOAD || !(node->axes & moved->axes))
    return node;
  return tl_node_load(
      moved->program, node->storage, node->inputs[TL_OFFSET],
      tl_node_binary(moved->program, TL_FN_AND, node->inputs[TL_PREDICATE], moved->roots[0]),
      node->inputs[TL_FILL]);
}

// Exchanges `inner` for an axis that runs over inner + shift * outer.
static void skew(tl_scope *scope, const tl_node *outer, const tl_node *inner, int64_t shift) {
  tl_program *program = scope->program;
  tl_axis window = program->axes.items[inner->axis];
  const tl_node *whole = tl_scope_add_axis(scope, window.extent + shift * outer->high,
                                           window.source_block, inner->name);
  tl_substitution skewed = {0};
  skewed.of[inner->axis] = tl_node_add_scaled(program, whole, outer, -shift);
  tl_scope_substitute(scope, &skewed);
  const tl_node *inside = tl_is_within(program, skewed.of[inner->axis], tl_node_integer(program, 0),
                                       tl_node_integer(program, window.extent));
  for (int i = 1; i < scope->root_count; i++)
    scope->roots[i] = tl_rewrite(program, scope->roots[i], inside->axes, guard_moved_load,
                                 &(tl_scope){program, {inside}, 1, whole->axes});
  scope->roots[1] = tl_node_binary(program, TL_FN_AND, scope->roots[1], inside);
}

// Where the windows of an atomic overlap, the axis that moves the window leaves the address.
static bool skew_a_window(tl_scope *scope) {
  tl_axes free = scope->axes & ~scope->fixed;
  TL_EACH_AXIS (slow, free)
    TL_EACH_AXIS (fast, free & ~tl_axis_bit(slow)) {
      const tl_node *outer = tl_node_axis(scope->program, slow);
      const tl_node *inner = tl_node_axis(scope->program, fast);
      int64_t move = tl_coefficient_of(scope->roots[0], outer);
      int64_t step = tl_coefficient_of(scope->roots[0], inner);
      if (step <= 0 || move < step || move % step || move / step > inner->high ||
          (move == step && outer->high > inner->high) ||
          tl_multiply(move / step, outer->high) > INT32_MAX)
        continue;
      skew(scope, outer, inner, move / step);
      return true;
    }
  return false;
}

// The points that share an address become a reduction.
static void gather_atomic(tl_scope *scope, const tl_effect *effect) {
  tl_program *program = scope->program;
  const tl_node *offset = scope->roots[0], *predicate = scope->roots[1], *value = scope->roots[2];
  tl_axes overlap = scope->axes & ~offset->axes;
  const tl_node *term =
      tl_node_select(program, tl_conjuncts_along(program, predicate, overlap, true), value,
                     tl_node_identity(program, effect->combiner, value->type));
  predicate = tl_conjuncts_along(program, predicate, overlap, false);
  const tl_node *old = tl_node_load(program, effect->store.storage, offset, predicate,
                                    tl_node_number(program, value->type, 0));
  scope->roots[1] = predicate;
  scope->roots[2] = tl_wrap(program, tl_accumulate(program, effect->combiner, old, term, overlap),
                            program->storages.items[effect->store.storage].type);
  scope->axes &= ~overlap;
}

void tl_normalize_store(const tl_evaluator *evaluator, tl_effect *effect) {
  tl_program *program = evaluator->program;
  tl_store *store = &effect->store;
  const tl_storage *storage = &program->storages.items[store->storage];
  tl_scope scope = {program,
                    {store->offset, store->predicate, store->value},
                    3,
                    effect->domain,
                    .row_length = storage->rank > 1 ? storage->shape[storage->rank - 1] : 0};
  program->here = store->location;
  adopt_tiles(evaluator, &scope);
  normalize(&scope);
  for (int i = 0; effect->is_atomic && i < TL_MAX_AXES && skew_a_window(&scope); i++)
    normalize(&scope);
  if (effect->is_atomic)
    gather_atomic(&scope, effect);
  // Trimming an outer reduction can bring the masks of an inner one within reach.
  normalize_reductions(&scope);
  normalize_reductions(&scope);
  normalize(&scope);
  tl_share_axes(&scope);
  *store =
      (tl_store){store->storage, scope.roots[0], scope.roots[1], scope.roots[2], store->location};
  effect->domain = scope.axes;
}
