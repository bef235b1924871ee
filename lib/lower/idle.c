// The trips of a sequential loop that change nothing. Compute never works on one. Transfers are
// left out too where every thread and every sharer can agree to; otherwise compute only keeps its
// queues moving.
#include "ir/node.h"
#include "lower/thread.h"

static MlirValue holds_at(tl_thread *t, const tl_node *condition, const MlirValue *blocks) {
  tl_builder *b = &t->builder;
  TL_EACH_AXIS (axis, condition->axes) {
    const tl_split *split = &t->schedule->splits[axis];
    MlirValue position = blocks[axis];
    tl_move_to(t, axis,
               tl_is_ragged(split) ? tl_binary_with(b, TL_FN_MIN, position, split->extent - 1)
                                   : position);
  }
  return tl_scalar(t, condition);
}

// A bound that is linear in the axes holds for some core of a wave if it does at one end.
static MlirValue holds_for_any(tl_thread *t, const tl_node *condition, tl_axes axes) {
  tl_builder *b = &t->builder;
  if (!(condition->axes & axes))
    return holds_at(t, condition, t->blocks);
  if (!tl_node_is_map(condition, TL_FN_LT) || !tl_node_equals(condition->inputs[1], 0))
    return tl_truth(b, true);
  MlirValue blocks[TL_MAX_AXES];
  TL_EACH_AXIS (axis, condition->axes)
    blocks[axis] = t->blocks[axis];
  tl_sum sum = tl_sum_of(&condition->inputs[0]);
  for (int i = 0; i < sum.count; i++) {
    const tl_node *term = sum.terms[i];
    if (!(term->axes & axes))
      continue;
    if (term->kind != TL_NODE_AXIS)
      return tl_truth(b, true);
    int64_t cores = t->schedule->splits[term->axis].cores;
    blocks[term->axis] = tl_scale_add(b, tl_binary_with(b, TL_FN_DIV, blocks[term->axis], cores),
                                      cores, tl_int(b, sum.coefficients[i] < 0 ? cores - 1 : 0));
  }
  return holds_at(t, condition, blocks);
}

static MlirValue all_hold(tl_thread *t, const tl_loop *loop) {
  MlirValue live = tl_truth(&t->builder, true);
  TL_EACH (condition, loop->conditions)
    live = tl_binary(&t->builder, TL_FN_AND, live, holds_at(t, *condition, t->blocks));
  return live;
}

// Whether the core's block lies within those of the axes that are ragged and have no tiles.
static MlirValue is_inside(tl_thread *t, tl_axes axes) {
  tl_builder *b = &t->builder;
  MlirValue inside = tl_truth(b, true);
  TL_EACH_AXIS (axis, axes & ~t->schedule->tiling->axes) {
    const tl_split *split = &t->schedule->splits[axis];
    if (tl_is_ragged(split))
      inside = tl_binary(b, TL_FN_AND, inside,
                         tl_binary_with(b, TL_FN_LT, t->blocks[axis], split->extent));
  }
  return inside;
}

// False only for a trip that every thread of every sharer knows to be idle.
static MlirValue may_be_live(tl_thread *t, const tl_loop *loop) {
  if (loop->fills_kept_buffer || tl_is_only_thread(t))
    return tl_truth(&t->builder, true);
  tl_axes deciding = 0;
  TL_EACH (condition, loop->conditions)
    deciding |= (*condition)->axes;
  MlirValue live = is_inside(t, deciding & ~loop->disputed);
  TL_EACH (condition, loop->conditions)
    if (tl_is_known_to_all(*condition))
      live = tl_binary(&t->builder, TL_FN_AND, live, holds_for_any(t, *condition, loop->disputed));
  return live;
}

static MlirValue pass_flag(tl_thread *t, const tl_loop *loop) {
  if (t->mover == TL_COMPUTE_THREAD) {
    tl_queue_block(t, "df.wait", loop->flags);
    MlirValue live = tl_binary_with(&t->builder, TL_FN_NE, tl_front_word(t, loop->flags), 0);
    tl_queue_block(t, "df.pop", loop->flags);
    return live;
  }
  MlirValue live = all_hold(t, loop);
  if (t->mover == TL_FLAG_MOVER)
    tl_send_word(t, loop->flags, live);
  return live;
}

static void lower_own_trip(tl_thread *t, const tl_loop *loop) {
  tl_builder *b = &t->builder;
  bool skips = tl_skips_transfers(t->schedule, loop), computes = t->mover == TL_COMPUTE_THREAD;
  MlirValue live = loop->flags ? pass_flag(t, loop) : all_hold(t, loop);
  if (skips ? !loop->flags : !computes || t->is_idle) {
    tl_lower_body(t, loop);
    return;
  }
  MlirOperation branch = tl_begin_if(b, live, NULL);
  tl_set_attribute(branch, tl_flag(b, "df.agreed", true));
  tl_lower_body(t, loop);
  tl_end_region(b, NULL);
  if (skips)
    return;
  tl_begin_else(b, branch);
  t->is_idle = true;
  tl_lower_body(t, loop);
  t->is_idle = false;
  tl_end_region(b, NULL);
}

bool tl_begin_unless_always(tl_thread *t, MlirValue condition) {
  if (tl_is_constant(condition, 1))
    return false;
  tl_begin_if(&t->builder, condition, NULL);
  return true;
}

void tl_lower_conditional_trip(tl_thread *t, const tl_loop *loop) {
  bool is_conditional = tl_begin_unless_always(t, may_be_live(t, loop));
  lower_own_trip(t, loop);
  if (is_conditional)
    tl_end_region(&t->builder, NULL);
}

// A kept block serves later trips, and the others only have to change hands.
bool tl_pass_over(tl_thread *t, const tl_step *step) {
  if (!step->into || (step->kind == TL_STEP_TILIZE && step->into->skipped))
    return false;
  if (step->kind == TL_STEP_TILIZE) {
    tl_queue_block(t, "df.wait", step->inputs[0]);
    tl_queue_block(t, "df.pop", step->inputs[0]);
  } else if (step->into->is_moved && !step->accumulates && step->kind != TL_STEP_OPEN) {
    tl_queue_block(t, "df.reserve", step->into);
    tl_queue_block(t, "df.push", step->into);
  }
  return true;
}

bool tl_begin_live_read(tl_thread *t, const tl_stream *stream) {
  if (tl_is_only_thread(t) || !stream->access)
    return false;
  MlirValue live = tl_is_first_along(t, tl_first_core_axes(t->schedule, stream));
  live = tl_binary(&t->builder, TL_FN_AND, live, is_inside(t, stream->axes));
  tl_axes inner = 0;
  for (const tl_loop *loop = stream->buffer->filled_in; loop; loop = loop->parent) {
    TL_EACH (condition, loop->conditions)
      if (!((*condition)->axes & (inner | ~stream->axes)) && !tl_skips_transfers(t->schedule, loop))
        live = tl_binary(&t->builder, TL_FN_AND, live, holds_at(t, *condition, t->blocks));
    inner |= tl_axis_bit(loop->axis);
  }
  return tl_begin_unless_always(t, live);
}
