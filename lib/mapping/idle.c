// The trips of a sequential loop that change nothing, and who can leave them out.
#include "mapping/expander.h"

enum { FLAGS_AHEAD = 3 };

static bool is_conjunct(const tl_node *condition, const tl_node *predicate) {
  if (!tl_node_is_map(predicate, TL_FN_AND))
    return predicate == condition;
  return is_conjunct(condition, predicate->inputs[0]) ||
         is_conjunct(condition, predicate->inputs[1]);
}

void tl_find_conditions(tl_expander *x, tl_nodes gates, tl_loop *loop) {
  // A core that combines results within a trip cannot sit it out.
  if (!gates.count || !gates.items[0] || x->schedule->is_too_deep ||
      x->schedule->divided & ~tl_axis_bit(loop->axis))
    return;
  tl_nodes candidates = tl_conjuncts(x->arena, gates.items[0]);
  TL_EACH (condition, candidates) {
    bool is_common = !((*condition)->axes & x->tiled) &&
                     x->analysis->values[gates.items[0]->id].origin == TL_GENERATED;
    TL_EACH (gate, gates)
      is_common = is_common && *gate && is_conjunct(*condition, *gate);
    if (is_common)
      TL_APPEND(x->arena, loop->conditions, *condition);
  }
}

bool tl_holds_on_live_trips(const tl_loop *loop, const tl_node *gate) {
  if (tl_node_is_map(gate, TL_FN_AND))
    return tl_holds_on_live_trips(loop, gate->inputs[0]) &&
           tl_holds_on_live_trips(loop, gate->inputs[1]);
  TL_EACH (condition, loop->conditions)
    if (*condition == gate)
      return true;
  return false;
}

bool tl_is_known_to_all(const tl_node *node) {
  if (node->kind == TL_NODE_LOAD || node->reduced || tl_dtype_is_float(node->type) ||
      (node->kind == TL_NODE_MAP && node->function != TL_FN_LT && node->function != TL_FN_DIV &&
       node->function != TL_FN_REM))
    return false;
  for (int i = 0; i < node->input_count; i++)
    if (!tl_is_known_to_all(node->inputs[i]))
      return false;
  return true;
}

static void survey_loads(const tl_loop *body, tl_axes deciding, tl_loop *loop) {
  for (const tl_step *step = body->first; step; step = step->next) {
    if (step->kind == TL_STEP_LOOP)
      survey_loads(step->loop, deciding, loop);
    if (step->kind != TL_STEP_LOAD)
      continue;
    loop->fills_kept_buffer |= step->stream->buffer->skipped;
    if (step->stream->group_size > 1)
      loop->disputed |= deciding & ~step->stream->axes;
  }
}

void tl_plan_idle_trips(tl_expander *x, tl_loop *loop) {
  tl_axes deciding = 0;
  bool is_known = true;
  TL_EACH (condition, loop->conditions) {
    TL_EACH_AXIS (axis, (*condition)->axes)
      deciding |= x->schedule->splits[axis].cores > 1 ? tl_axis_bit(axis) : 0;
    is_known &= tl_is_known_to_all(*condition);
  }
  if (loop->conditions.count)
    survey_loads(loop, deciding, loop);
  if (is_known || x->machine->is_single_threaded)
    return;
  tl_need_scratch(x, TL_FLAG_MOVER);
  loop->flags = tl_add_buffer(x, loop, (tl_wanted){{-1, -1}, TL_I32, "live", "flags"});
  loop->flags->holds = TL_HOLDS_ROWS;
  loop->flags->depth = FLAGS_AHEAD;
}
