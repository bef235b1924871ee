// The trips of a sequential loop that lie past its own end. Their results are dropped in any case,
// so leaving work out only saves time.
#include "ir/node.h"
#include "lower/thread.h"

static MlirValue holds(tl_thread *t, const tl_node *condition) {
  TL_EACH_AXIS (axis, condition->axes) {
    const tl_split *split = &t->schedule->splits[axis];
    tl_move_to(t, axis,
               tl_is_ragged(split)
                   ? tl_binary_with(&t->builder, TL_FN_MIN, t->blocks[axis], split->extent - 1)
                   : t->blocks[axis]);
  }
  return tl_scalar(t, condition);
}

// Only movers read off-chip memory, and the verifier follows only integers.
static bool is_known_to_all(tl_arena *arena, const tl_node *condition) {
  tl_nodes nodes = tl_nodes_below(arena, &condition, 1);
  TL_EACH (node, nodes)
    if ((*node)->kind == TL_NODE_LOAD || (*node)->reduced || tl_dtype_is_float((*node)->type) ||
        ((*node)->kind == TL_NODE_MAP && !tl_node_is_map(*node, TL_FN_LT) &&
         !tl_node_is_map(*node, TL_FN_DIV) && !tl_node_is_map(*node, TL_FN_REM)))
      return false;
  return true;
}

// Cores that share a load must agree on the trips, and a kept buffer needs a block from each.
static bool may_skip(const tl_loop *loop, tl_axes deciding) {
  for (const tl_step *step = loop->first; step; step = step->next) {
    const tl_stream *stream = step->kind == TL_STEP_LOAD ? step->stream : NULL;
    if (step->kind == TL_STEP_LOOP && !may_skip(step->loop, deciding))
      return false;
    if (stream && (stream->buffer->skipped || (stream->group_size > 1 && deciding & ~stream->axes)))
      return false;
  }
  return true;
}

static bool skips_trips(const tl_thread *t, const tl_loop *loop, const tl_node *condition) {
  return is_known_to_all(t->job->arena, condition) &&
         may_skip(loop, condition->axes &
                            (t->schedule->problem->analysis->parallel | t->schedule->divided));
}

bool tl_begin_unless_always(tl_thread *t, MlirValue condition) {
  if (tl_is_constant(condition, 1))
    return false;
  tl_begin_if(&t->builder, condition, NULL);
  return true;
}

bool tl_begin_live_trip(tl_thread *t, const tl_loop *loop) {
  if (loop->combine)
    return tl_begin_unless_always(t, tl_has_child(t, loop));
  if (tl_is_only_thread(t) || !loop->conditions.count)
    return false;
  MlirValue live = tl_truth(&t->builder, true);
  TL_EACH (condition, loop->conditions)
    if (skips_trips(t, loop, *condition))
      live = tl_binary(&t->builder, TL_FN_AND, live, holds(t, *condition));
  return tl_begin_unless_always(t, live);
}

bool tl_begin_live_read(tl_thread *t, const tl_stream *stream) {
  if (tl_is_only_thread(t) || !stream->access)
    return false;
  MlirValue live = tl_is_first_along(t, tl_first_core_axes(t->schedule, stream));
  tl_axes inner = 0;
  for (const tl_loop *loop = stream->buffer->filled_in; loop; loop = loop->parent) {
    TL_EACH (condition, loop->conditions)
      if (!((*condition)->axes & (inner | ~stream->axes)) && !skips_trips(t, loop, *condition))
        live = tl_binary(&t->builder, TL_FN_AND, live, holds(t, *condition));
    inner |= tl_axis_bit(loop->axis);
  }
  return tl_begin_unless_always(t, live);
}
