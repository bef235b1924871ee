// Where a core's blocks lie along an axis that tiles span.
#include "lower/thread.h"

static int64_t tile_size(const tl_thread *t) {
  return t->schedule->problem->analysis->tile_size;
}

// The tiles of its run that the core has passed.
static MlirValue passed_tiles(tl_thread *t, int axis) {
  const tl_split *split = &t->schedule->splits[axis];
  MlirValue wave = tl_binary_with(&t->builder, TL_FN_DIV, t->blocks[axis], split->cores);
  return tl_binary_with(&t->builder, TL_FN_MUL, wave, split->block / tile_size(t));
}

MlirValue tl_block_start(tl_thread *t, int axis, int64_t unit) {
  tl_builder *b = &t->builder;
  const tl_split *split = &t->schedule->splits[axis];
  if (!split->run)
    return tl_binary_with(b, TL_FN_MUL, t->blocks[axis], split->block / unit);
  MlirValue tiles =
      tl_scale_add(b, t->places[axis], split->run / tile_size(t), passed_tiles(t, axis));
  return tl_binary_with(b, TL_FN_MUL, tiles, tile_size(t) / unit);
}

static bool ends_short(const tl_thread *t, int axis) {
  return axis >= 0 && t->schedule->splits[axis].run % t->schedule->splits[axis].block;
}

MlirValue tl_block_length_tiles(tl_thread *t, int axis) {
  tl_builder *b = &t->builder;
  if (axis < 0)
    return tl_int(b, 1);
  const tl_split *split = &t->schedule->splits[axis];
  MlirValue whole = tl_int(b, split->block / tile_size(t));
  if (!ends_short(t, axis))
    return whole;
  MlirValue left =
      tl_binary(b, TL_FN_SUB, tl_int(b, split->run / tile_size(t)), passed_tiles(t, axis));
  return tl_name_value(b, tl_binary(b, TL_FN_MIN, left, whole),
                       tl_format(t->job->arena, "%s_tiles", t->program->axes.items[axis].name));
}

bool tl_find_short_block(tl_thread *t, const tl_buffer *buffer, MlirValue lengths[2]) {
  tl_orientation at = buffer->orientation;
  if (tl_is_only_thread(t) || buffer->holds != TL_HOLDS_TILES ||
      !(ends_short(t, at.row) || ends_short(t, at.column)))
    return false;
  lengths[0] = tl_block_length_tiles(t, at.row);
  lengths[1] = tl_block_length_tiles(t, at.column);
  return true;
}
