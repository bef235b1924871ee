// Sequential loops. Each carried value has a buffer that every trip replaces.
#include "analysis/combiner.h"
#include "ir/node.h"
#include "mapping/expander.h"

#include <math.h>

static tl_axes carried_axes(const tl_program *program, int axis) {
  tl_axes axes = 0;
  TL_EACH (carry, program->carries)
    if (carry->state->axis == axis)
      axes |= carry->state->axes;
  return axes & ~tl_axis_bit(axis);
}

tl_buffer *tl_add_state(tl_expander *x, tl_loop *scope, tl_wanted wanted) {
  tl_buffer *state = tl_add_buffer(x, scope, wanted);
  state->is_state = true;
  // A queue holds the new value beside the old; a lone thread overwrites it.
  state->depth = x->machine->is_single_threaded ? 1 : 2;
  return state;
}

// Whether it is a state that has this first value, in a loop of one trip, or a zero made from one.
static bool stays_at(const tl_expander *x, const tl_node *node, double value) {
  node = tl_uncast(node);
  if (tl_node_is_map(node, TL_FN_MUL) && value == 0)
    return stays_at(x, node->inputs[0], 0) || stays_at(x, node->inputs[1], 0);
  if (node->kind != TL_NODE_STATE)
    return false;
  const tl_split *split = &x->schedule->splits[node->axis];
  return split->trips == 1 && split->cores == 1 && tl_node_equals(node->inputs[0], value);
}

const tl_node *tl_without_first_values(const tl_expander *x, const tl_node *node) {
  bool adds = tl_node_is_map(node, TL_FN_ADD);
  if (!(node->axes & x->analysis->sequential) || !(adds || tl_node_is_map(node, TL_FN_MAX)))
    return node;
  for (int i = 0; i < 2; i++)
    if (node->inputs[!i]->axes == node->axes && stays_at(x, node->inputs[i], adds ? 0 : -INFINITY))
      return tl_uncast(node->inputs[!i]);
  return node;
}

static bool reads_earlier_state(const tl_formula *formula, tl_buffer *const *states, int count) {
  for (int i = 0; i < count; i++)
    if (states[i] && formula->buffer == states[i])
      return true;
  for (int i = 0; i < formula->input_count; i++)
    if (reads_earlier_state(formula->inputs[i], states, count))
      return true;
  return false;
}

// Every next value is of the old states, so one that reads a state replaced before it is set aside.
static void replace_states(tl_expander *x, tl_buffer *const *states, tl_loop *loop) {
  const tl_carry *carries = x->analysis->program->carries.items;
  int count = x->analysis->program->carries.count;
  tl_formula **next = TL_NEW_ARRAY(x->arena, tl_formula *, count);
  for (int i = 0; i < count; i++) {
    if (!states[i])
      continue;
    const tl_node *gate = tl_gate_of(carries[i]), *value = carries[i].next;
    if (gate && tl_holds_on_live_trips(loop, gate))
      value = value->inputs[1];
    next[i] = tl_formula_of(x, value, states[i]->orientation, loop);
    if (reads_earlier_state(next[i], states, i))
      next[i] = tl_spill(x, next[i], states[i]->orientation, carries[i].next->location, loop);
  }
  for (int i = 0; i < count; i++)
    if (states[i])
      tl_add_map(x, loop, next[i], states[i], carries[i].next->location);
}

// Whether one block holds all of a state that the scope does not walk.
static bool fits_scope(const tl_expander *x, const tl_node *state, const tl_loop *scope) {
  TL_EACH_AXIS (axis, state->axes & ~tl_axis_bit(state->axis) & ~tl_open_axes(scope))
    if (x->schedule->splits[axis].trips > 1)
      return false;
  return true;
}

// Runs the loop along `axis`, with the stores that are still to do and vary with all of
// `store_axes`, if any are given.
static void run_loop(tl_expander *x, int axis, tl_axes store_axes, tl_loop *scope) {
  const tl_analysis *analysis = x->analysis;
  tl_loop *loop = tl_open_loops(x, scope, tl_axis_bit(axis));
  bool is_divided = x->schedule->divided & tl_axis_bit(axis);
  tl_nodes gates = {0};
  tl_buffer **states = TL_NEW_ARRAY(x->arena, tl_buffer *, analysis->program->carries.count);
  for (int i = 0; i < analysis->program->carries.count; i++) {
    const tl_node *state = analysis->program->carries.items[i].state;
    if (state->axis != axis || analysis->values[state->id].origin == TL_UNUSED ||
        !fits_scope(x, state, scope))
      continue;
    tl_orientation at = tl_natural_orientation(x, state->axes);
    tl_formula *initial = tl_formula_of(x, state->inputs[0], at, scope);
    states[i] = tl_add_state(
        x, scope, (tl_wanted){at, TL_DTYPE_COUNT, state->name ? state->name : "carried", "state"});
    tl_step *start = tl_add_map(x, scope, initial, states[i], state->location);
    if (is_divided)
      tl_start_shares(x, i, start, scope);
    tl_remember(x, (tl_made){state, loop, states[i]});
    tl_remember(x, (tl_made){state, scope, states[i]});
    TL_APPEND(x->arena, gates, tl_gate_of(analysis->program->carries.items[i]));
  }
  for (int i = 0; store_axes && i < analysis->accesses.count; i++)
    if (analysis->accesses.items[i].value && !(store_axes & ~analysis->accesses.items[i].axes)) {
      tl_expand_store(x, i, loop);
      TL_APPEND(x->arena, gates, analysis->accesses.items[i].predicate);
    }
  tl_find_conditions(x, gates, loop);
  replace_states(x, states, loop);
  tl_plan_idle_trips(x, loop);
  tl_close_loops(x, loop, scope);
  if (is_divided && gates.count)
    tl_combine_states(x, axis, states, scope);
}

tl_made *tl_carried_block(tl_expander *x, const tl_node *node, tl_orientation hint,
                          tl_loop *scope) {
  const tl_node *state = node->kind == TL_NODE_FINAL ? node->inputs[0] : node;
  tl_axes axes = state == node ? node->axes : carried_axes(x->analysis->program, state->axis);
  tl_loop *home = tl_home_of(scope, axes);
  if (state != node && !tl_recall(x, state, hint, home))
    run_loop(x, state->axis, 0, home);
  tl_made *made = tl_recall(x, state, hint, home);
  if (made)
    return made;
  // The plan walks an axis of the state inside its loop. The expansion ends, and is then refused.
  x->schedule->split_state = state;
  tl_buffer *stand_in = tl_add_buffer(x, home, (tl_wanted){hint, TL_DTYPE_COUNT, "carried"});
  return tl_remember(x, (tl_made){state, home, stand_in});
}

bool tl_expand_store_in_loop(tl_expander *x, const tl_access *store, tl_loop *scope) {
  tl_axes closed = store->axes & ~x->analysis->parallel & ~tl_open_axes(scope);
  tl_axes sequential = x->schedule->is_too_deep ? 0 : closed & x->analysis->sequential;
  TL_EACH_AXIS (axis, sequential) {
    tl_axes around = carried_axes(x->analysis->program, axis) & closed;
    if (around & sequential)
      continue;
    tl_loop *inner = tl_open_loops(x, scope, around);
    run_loop(x, axis, tl_open_axes(inner) | tl_axis_bit(axis), inner);
    tl_close_loops(x, inner, scope);
    return true;
  }
  return false;
}
