#include "analysis/twins.h"

#include "ir/node.h"

// Shared inputs are compared once for each path to them, so large values are given up on.
enum { MOST_COMPARISONS = 256 };

typedef struct {
  const tl_program *program;
  tl_renaming renaming;
  int comparisons;
} matcher;

static bool match(matcher *m, const tl_node *a, const tl_node *b);

static bool match_axes(matcher *m, int a, int b) {
  tl_renaming *r = &m->renaming;
  if (r->from & tl_axis_bit(a))
    return r->of[a] == b;
  if (r->to & tl_axis_bit(b) ||
      m->program->axes.items[a].extent != m->program->axes.items[b].extent)
    return false;
  r->from |= tl_axis_bit(a);
  r->to |= tl_axis_bit(b);
  r->of[a] = (int8_t)b;
  return true;
}

// Inputs that commute are in the order of their ids, which renaming changes. Each takes the first
// that fits; a wrong choice only misses a twin.
static bool match_in_any_order(matcher *m, const tl_node *a, const tl_node *b) {
  uint64_t taken = 0;
  for (int i = 0; i < a->input_count; i++) {
    tl_renaming before = m->renaming;
    int j = 0;
    for (; j < b->input_count; j++, m->renaming = before)
      if (!(taken >> j & 1) && (!a->coefficients || a->coefficients[i] == b->coefficients[j]) &&
          match(m, a->inputs[i], b->inputs[j]))
        break;
    if (j == b->input_count)
      return false;
    taken |= (uint64_t)1 << j;
  }
  return true;
}

static bool match_inputs(matcher *m, const tl_node *a, const tl_node *b) {
  if (a->kind == TL_NODE_LINEAR || tl_node_is_map(a, TL_FN_ADD) || tl_node_is_map(a, TL_FN_MUL))
    return a->input_count < 64 && match_in_any_order(m, a, b);
  for (int i = 0; i < a->input_count; i++)
    if (!match(m, a->inputs[i], b->inputs[i]))
      return false;
  return true;
}

static bool match(matcher *m, const tl_node *a, const tl_node *b) {
  if (!a->axes && !a->input_count)
    return a == b;
  if (++m->comparisons > MOST_COMPARISONS || a->kind != b->kind || a->type != b->type ||
      a->function != b->function || a->integer != b->integer || a->storage != b->storage ||
      a->input_count != b->input_count || a->kind >= TL_NODE_STATE ||
      tl_axes_count(a->reduced) != tl_axes_count(b->reduced))
    return false;
  if (a->kind == TL_NODE_AXIS)
    return match_axes(m, a->axis, b->axis);
  if (!match_inputs(m, a, b))
    return false;
  TL_EACH_AXIS (axis, a->reduced)
    if (!(b->reduced & tl_axis_bit(m->renaming.of[axis])))
      return false;
  return true;
}

bool tl_are_twins(const tl_program *program, const tl_node *node, const tl_node *other,
                  tl_renaming *renaming) {
  matcher m = {program};
  bool are_twins = node->depth == other->depth && match(&m, node, other);
  *renaming = m.renaming;
  return are_twins;
}

static tl_twin twin_among(const tl_analysis *analysis, tl_nodes earlier, const tl_node *node) {
  TL_EACH (candidate, earlier) {
    tl_renaming renaming;
    if (!tl_are_twins(analysis->program, *candidate, node, &renaming) ||
        (renaming.from | renaming.to) & analysis->widening)
      continue;
    tl_twin twin = {*candidate, -1, -1};
    int renamed = 0;
    TL_EACH_AXIS (axis, (*candidate)->axes)
      if (renaming.of[axis] != axis) {
        twin = (tl_twin){*candidate, axis, renaming.of[axis]};
        renamed++;
      }
    if (renamed <= 1)
      return twin;
  }
  return (tl_twin){0};
}

void tl_find_twins(tl_arena *arena, tl_analysis *analysis, tl_value_facts *values) {
  enum { MOST_CANDIDATES = 128 };
  tl_twin *twins = TL_NEW_ARRAY(arena, tl_twin, analysis->program->nodes.count);
  // A tensor that is updated in place must be read where the source reads it.
  bool is_in_place = false;
  for (int i = 0; i < analysis->program->storages.count; i++)
    is_in_place |= analysis->storages[i].read && analysis->storages[i].written;
  tl_nodes earlier = {0};
  TL_EACH (item, analysis->program->nodes) {
    const tl_node *node = *item;
    tl_origin origin = values[node->id].origin;
    if (is_in_place || (origin != TL_STREAMED && (origin != TL_COMPUTED || !node->reduced)))
      continue;
    twins[node->id] = twin_among(analysis, earlier, node);
    if (twins[node->id].node)
      values[twins[node->id].node->id].uses++;
    else if (earlier.count < MOST_CANDIDATES)
      TL_APPEND(arena, earlier, node);
  }
  analysis->twins = twins;
}
