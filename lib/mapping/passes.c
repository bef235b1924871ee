// A reduced axis of several blocks is walked once for each reduction along it, and once more for
// the stores. What several of these passes need is better held than loaded or worked out again.
#include "ir/node.h"
#include "mapping/expander.h"

enum { SEVERAL = -1 };

bool tl_is_costly_function(const tl_expander *x, tl_function function) {
  const double *cycles = x->machine->vector.cycles;
  return cycles[function] > 2 * cycles[TL_FN_SELECT];
}

static bool is_costly(const tl_expander *x, const tl_node *node) {
  return node->kind == TL_NODE_CONTRACT ||
         (node->kind == TL_NODE_MAP && tl_is_costly_function(x, node->function));
}

static bool is_worth_holding(const tl_expander *x, const tl_node *node) {
  tl_value_facts facts = x->analysis->values[node->id];
  if (facts.origin == TL_STREAMED)
    return x->holding >= TL_HOLD_LOADS && !x->schedule->plan->routes[facts.access].keep;
  // A sum over several trips or cores needs its buffer to itself.
  TL_EACH_AXIS (axis, node->reduced)
    if (x->schedule->splits[axis].trips > 1 || x->schedule->splits[axis].cores > 1)
      return false;
  return x->holding == TL_HOLD_ALL && facts.origin == TL_COMPUTED && is_costly(x, node);
}

static void need_in(int *passes, const tl_node *node, int pass) {
  int *own = &passes[tl_uncast(node)->id];
  *own = !*own || *own == pass ? pass : SEVERAL;
}

// By node id. A pass is numbered after the reduction, the held value or the store that it serves.
static const bool *find_held(const tl_expander *x, int axis) {
  const tl_program *program = x->analysis->program;
  int count = program->nodes.count, *passes = TL_NEW_ARRAY(x->arena, int, count);
  bool *is_held = TL_NEW_ARRAY(x->arena, bool, count);
  TL_EACH (store, program->stores)
    need_in(passes, store->value, count + 1 + (int)(store - program->stores.items));
  for (int id = count - 1; id >= 0; id--) {
    const tl_node *node = program->nodes.items[id];
    bool is_along = node->axes & tl_axis_bit(axis), reduces = node->reduced & tl_axis_bit(axis);
    is_held[id] = is_along && passes[id] == SEVERAL && is_worth_holding(x, node);
    int pass = reduces || is_held[id] ? id + 1 : is_along ? passes[id] : 0;
    for (int i = 0; pass && x->analysis->values[id].origin == TL_COMPUTED && i < node->input_count;
         i++)
      need_in(passes, node->inputs[i], pass);
  }
  return is_held;
}

bool tl_is_held(tl_expander *x, const tl_node *node, const tl_loop *pass) {
  tl_axes along = tl_axis_bit(pass->axis) & x->analysis->reduced & ~x->analysis->sequential;
  if (x->holding == TL_HOLD_NOTHING || !along || tl_open_axes(pass->parent) & along)
    return false;
  if (!x->is_held[pass->axis])
    x->is_held[pass->axis] = find_held(x, pass->axis);
  if (!x->is_held[pass->axis][node->id])
    return false;
  if (x->held < TL_HOLD_ALL)
    x->held = x->analysis->values[node->id].origin == TL_STREAMED ? TL_HOLD_LOADS : TL_HOLD_ALL;
  return true;
}

void tl_hold_blocks(tl_expander *x, tl_buffer *buffer, tl_loop *pass) {
  buffer->home = pass->parent;
  buffer->blocks = pass->trips;
  buffer->is_held = true;
  if (!buffer->home->parent)
    buffer->depth = 1;
  tl_close_loops(x, pass, pass->parent);
}
