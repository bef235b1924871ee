// A group that spans several dimensions is walked as a comb: from its first chip, to and fro along
// the lines of its first dimension but for their first chips, and back home through those.
#include "lower/chip_ring.h"
#include "mapping/scatter.h"

typedef struct {
  tl_builder *b;
  int64_t chips, width, height; // of the group, and of its first two dimensions; 0 for no comb
} comb;

static comb comb_of(tl_thread *t, tl_axes axes) {
  int64_t sides[TL_MAX_DIMENSIONS * TL_MAX_SPREADS], chips = 1;
  int count = 0;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    for (int i = 0; i < TL_MAX_SPREADS; i++) {
      tl_spread spread = t->schedule->plan->spreads[d][i];
      if (spread.cores > 1 && axes & tl_axis_bit(spread.axis))
        chips *= sides[count++] = spread.cores;
    }
  if (count < 2 || tl_axes_count(axes) > 1 || chips / sides[0] % 2)
    return (comb){&t->builder, chips};
  return (comb){&t->builder, chips, sides[0], sides[1]};
}

// `at` of `length`, counted from the other end on odd passes.
static MlirValue turned(tl_builder *b, MlirValue pass, MlirValue at, int64_t length) {
  MlirValue is_even = tl_binary_with(b, TL_FN_EQ, tl_binary_with(b, TL_FN_REM, pass, 2), 0);
  return length == 1
             ? at
             : tl_choose(b, is_even, at, tl_binary(b, TL_FN_SUB, tl_int(b, length - 1), at));
}

// The lines of a third dimension's planes are taken to and fro as well. This is its own inverse.
static MlirValue line_in_turn(const comb *c, MlirValue line) {
  if (c->width * c->height == c->chips)
    return line;
  MlirValue plane = tl_binary_with(c->b, TL_FN_DIV, line, c->height);
  return tl_scale_add(
      c->b, plane, c->height,
      turned(c->b, plane, tl_binary_with(c->b, TL_FN_REM, line, c->height), c->height));
}

static MlirValue from_the_end(const comb *c, MlirValue count) {
  return tl_binary_with(c->b, TL_FN_REM, tl_binary(c->b, TL_FN_SUB, tl_int(c->b, c->chips), count),
                        c->chips);
}

MlirValue tl_position_of_place(tl_thread *t, tl_axes axes, MlirValue place) {
  comb c = comb_of(t, axes);
  if (!c.width)
    return place;
  MlirValue at = tl_binary_with(c.b, TL_FN_REM, place, c.width);
  MlirValue line = line_in_turn(&c, tl_binary_with(c.b, TL_FN_DIV, place, c.width));
  MlirValue along = turned(c.b, line, tl_binary_with(c.b, TL_FN_SUB, at, 1), c.width - 1);
  MlirValue out = tl_scale_add(c.b, line, c.width - 1, tl_binary_with(c.b, TL_FN_ADD, along, 1));
  return tl_choose(c.b, tl_binary_with(c.b, TL_FN_EQ, at, 0), from_the_end(&c, line), out);
}

MlirValue tl_place_at_position(tl_thread *t, tl_axes axes, MlirValue position) {
  comb c = comb_of(t, axes);
  if (!c.width)
    return position;
  MlirValue home = from_the_end(&c, position);
  MlirValue is_home = tl_binary_with(c.b, TL_FN_LT, home, c.chips / c.width);
  MlirValue out = tl_binary_with(c.b, TL_FN_MAX, tl_binary_with(c.b, TL_FN_SUB, position, 1), 0);
  MlirValue line = tl_binary_with(c.b, TL_FN_DIV, out, c.width - 1);
  MlirValue along =
      turned(c.b, line, tl_binary_with(c.b, TL_FN_REM, out, c.width - 1), c.width - 1);
  return tl_scale_add(
      c.b, line_in_turn(&c, tl_choose(c.b, is_home, home, line)), c.width,
      tl_choose(c.b, is_home, tl_int(c.b, 0), tl_binary_with(c.b, TL_FN_ADD, along, 1)));
}

static MlirValue own_position(tl_thread *t) {
  tl_axes axes = t->schedule->divided;
  return tl_name_value(&t->builder, tl_position_of_place(t, axes, tl_place_in_group(t, axes)),
                       "position");
}

// `count` steps along a ring of `chips` or, if `turn` is of the second way, against it.
static MlirValue directed(tl_thread *t, MlirValue turn, MlirValue count, int64_t chips) {
  tl_builder *b = &t->builder;
  if (tl_ring_ways(t->schedule) == 1)
    return count;
  return tl_choose(b, tl_binary_with(b, TL_FN_EQ, tl_binary_with(b, TL_FN_REM, turn, 2), 0), count,
                   tl_binary(b, TL_FN_SUB, tl_int(b, 2 * chips), count));
}

// A chip begins each turn of a ring with the next chip's block, and ends it with its own.
MlirValue tl_ring_block(tl_thread *t, MlirValue trip) {
  tl_builder *b = &t->builder;
  const tl_split *split = &t->schedule->splits[__builtin_ctz(t->schedule->scattered)];
  int64_t chips = split->interleave, ways = tl_ring_ways(t->schedule);
  MlirValue step = tl_binary_with(b, TL_FN_DIV, trip, ways);
  MlirValue ahead = tl_binary_with(b, TL_FN_ADD, tl_binary_with(b, TL_FN_REM, step, chips), 1);
  MlirValue position = tl_binary(b, TL_FN_ADD, own_position(t), directed(t, trip, ahead, chips));
  MlirValue owner =
      tl_place_at_position(t, t->schedule->divided, tl_binary_with(b, TL_FN_REM, position, chips));
  MlirValue within = tl_scale_add(b, tl_binary_with(b, TL_FN_DIV, step, chips), ways,
                                  tl_binary_with(b, TL_FN_REM, trip, ways));
  return tl_scale_add(b, tl_name_value(b, owner, "owner"), split->trips / chips, within);
}

MlirValue tl_ring_member(tl_thread *t) {
  tl_builder *b = &t->builder;
  int axis = __builtin_ctz(t->schedule->scattered);
  const tl_split *split = &t->schedule->splits[axis];
  int64_t chips = split->interleave;
  MlirValue block = tl_binary_with(b, TL_FN_DIV, t->blocks[axis], split->chip_cores);
  MlirValue owner = tl_binary_with(
      b, TL_FN_REM, tl_binary_with(b, TL_FN_DIV, block, split->trips / chips), chips);
  MlirValue ahead = tl_binary(b, TL_FN_SUB, tl_binary_with(b, TL_FN_ADD, own_position(t), chips),
                              tl_position_of_place(t, t->schedule->divided, owner));
  return tl_name_value(b, tl_binary_with(b, TL_FN_REM, directed(t, block, ahead, chips), chips),
                       "member");
}
