// Integers that compute needs, such as the position of a mask. Only movers read off-chip memory,
// so one works out those that depend on loaded data, and passes them on through a queue.
#include "lower/thread.h"

void tl_send_word(tl_thread *t, const tl_buffer *buffer, MlirValue word) {
  tl_builder *b = &t->builder;
  tl_queue_block(t, "df.reserve", buffer);
  tl_build(b, "df.set_word", TL_OPERANDS(tl_convert(b, word, TL_I32)),
           TL_ATTRIBUTES(tl_buffer_symbol(t, "buffer", buffer)));
  tl_queue_block(t, "df.push", buffer);
}

MlirValue tl_front_word(tl_thread *t, const tl_buffer *buffer) {
  tl_builder *b = &t->builder;
  return tl_build_value(b, "df.get_word", TL_ATTRIBUTES(tl_buffer_symbol(t, "buffer", buffer)),
                        TL_RESULTS(tl_type_of(b->context, TL_I32)));
}

static bool is_within(const tl_node *integer, int64_t most) {
  return integer->low >= -most && integer->high <= most;
}

// Moves to the block's start along `axes`.
static MlirValue position_from(tl_thread *t, const tl_node *comparison, tl_axes axes) {
  tl_builder *b = &t->builder;
  TL_EACH_AXIS (axis, axes) {
    const tl_split *split = &t->schedule->splits[axis];
    MlirValue start = tl_block_start(t, axis, 1);
    // A core that is past the end must not load from there.
    if (tl_is_ragged(split) && !(t->schedule->tiling->axes & tl_axis_bit(axis)))
      start = tl_binary_with(b, TL_FN_MIN, start, split->extent - 1);
    tl_move_to(t, axis, start);
  }
  const tl_node *left = comparison->inputs[0], *right = comparison->inputs[1];
  bool is_near =
      is_within(left, TL_FARTHEST_POSITION / 2) && is_within(right, TL_FARTHEST_POSITION / 2);
  tl_dtype type = is_near ? TL_I32 : TL_I64;
  MlirValue position = tl_convert(b, tl_scalar(t, left), type);
  position = tl_binary(b, TL_FN_SUB, position, tl_convert(b, tl_scalar(t, right), type));
  if (is_near)
    return position;
  position = tl_binary_with(b, TL_FN_MAX, position, -TL_FARTHEST_POSITION);
  return tl_convert(b, tl_binary_with(b, TL_FN_MIN, position, TL_FARTHEST_POSITION), TL_I32);
}

MlirValue tl_position_at_block(tl_thread *t, const tl_node *comparison) {
  return position_from(t, comparison, comparison->axes);
}

MlirValue tl_made_element(tl_thread *t, const tl_stream *stream) {
  if (stream->makes == TL_MAKES_VALUE)
    return tl_scalar(t, stream->value);
  int axis = stream->orientation.row < 0 ? stream->orientation.column : stream->orientation.row;
  if (stream->makes == TL_MAKES_POSITION)
    return position_from(t, stream->value, stream->axes & ~tl_axis_bit(axis));
  MlirValue back =
      tl_binary(&t->builder, TL_FN_SUB, tl_block_start(t, axis, 1), t->positions[axis]);
  return tl_binary_with(&t->builder, TL_FN_MUL, back, tl_position_stride(stream->value, axis));
}
