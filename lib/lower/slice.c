// A kernel's part in a slice: where its chip's blocks and windows are, and the rings that fill
// them.
#include "lower/chip_ring.h"
#include "mapping/sharding.h"
#include "support/integer.h"

// The blocks at the start of a chip's stretch that wait until the others are done.
static int64_t leading_blocks(const tl_thread *t, int axis) {
  for (int i = 0; i < t->program->storages.count; i++) {
    const tl_sharding *sharding = &t->schedule->shardings[i];
    if (sharding->edge_loop && sharding->edge_loop->axis == axis)
      return sharding->leading;
  }
  return 0;
}

MlirValue tl_block_on_slice(tl_thread *t, int axis, MlirValue trip) {
  tl_builder *b = &t->builder;
  const tl_split *split = &t->schedule->splits[axis];
  if (t->schedule->scattered & tl_axis_bit(axis))
    trip = tl_ring_block(t, trip);
  else if (split->interleave > 1)
    trip = tl_scale_add(b, tl_binary_with(b, TL_FN_REM, trip, split->interleave),
                        split->trips / split->interleave,
                        tl_binary_with(b, TL_FN_DIV, trip, split->interleave));
  else if (leading_blocks(t, axis))
    trip = tl_binary_with(b, TL_FN_REM, tl_binary_with(b, TL_FN_ADD, trip, leading_blocks(t, axis)),
                          split->trips);
  MlirValue place = t->places[axis];
  MlirValue first = tl_scale_add(b, tl_binary_with(b, TL_FN_DIV, place, split->chip_cores),
                                 split->trips * split->chip_cores,
                                 tl_binary_with(b, TL_FN_REM, place, split->chip_cores));
  return tl_scale_add(b, trip, split->chip_cores, first);
}

MlirValue tl_place_in_window(tl_thread *t, int storage, int side, MlirValue place) {
  const tl_sharding *sharding = t->schedule->shardings ? &t->schedule->shardings[storage] : NULL;
  if (!sharding || sharding->residence == TL_COPIED)
    return place;
  tl_builder *b = &t->builder;
  const tl_machine *machine = t->schedule->problem->machine;
  tl_view view = t->schedule->tiling->views[storage];
  int64_t scale = view.tiled ? 1 : view.columns;
  int64_t unit = view.tiled && side != TL_BATCHES ? t->schedule->problem->analysis->tile_size : 1;
  int64_t step = sharding->shard[side] * scale / unit;
  unsigned gathered = sharding->residence == TL_GATHERED ? sharding->ring.dimensions : 0;
  tl_dtype type;
  tl_dtype_of(mlirValueGetType(place), &type);
  for (int d = 0; d < machine->dimension_count; d++)
    if (sharding->cuts[d] == side && !(gathered >> d & 1)) {
      place = tl_scale_add(b, tl_convert(b, t->coordinates[d], type), -step, place);
      step *= machine->dimensions[d].size;
    }
  int64_t before = side == sharding->side ? sharding->before * scale / unit : 0;
  return tl_binary_with(b, TL_FN_ADD, place, before);
}

void tl_describe_sharding(const tl_builder *b, const tl_schedule *schedule, int storage,
                          MlirOperation op) {
  const tl_machine *machine = schedule->problem->machine;
  const tl_sharding *sharding = &schedule->shardings[storage];
  tl_set_attribute(op, tl_integers(b, "sharding", sharding->cuts, machine->dimension_count));
  if (sharding->residence != TL_COPIED)
    tl_set_attribute(op, tl_integers(b, "shard", sharding->shard, TL_VIEW_RANK));
  if (!tl_has_ring(sharding))
    return;
  int64_t dimensions[TL_MAX_DIMENSIONS];
  int count = 0;
  for (int d = 0; d < machine->dimension_count; d++)
    if (sharding->ring.dimensions >> d & 1)
      dimensions[count++] = d;
  tl_set_attribute(op, tl_integers(b, "ring", dimensions, count));
  if (sharding->residence == TL_WITH_HALO) {
    tl_set_attribute(op, tl_integers(b, "halo", (int64_t[]){sharding->before, sharding->after}, 2));
    return;
  }
  int64_t turns = sharding->pace ? schedule->splits[sharding->pace->axis].interleave : 0;
  tl_set_attribute(op, tl_integer(b, "rounds", sharding->rounds));
  tl_set_attribute(op, tl_integer(b, "pieces", turns ? turns / sharding->ring.chips : 1));
  if (sharding->ring.is_closed)
    tl_set_attribute(op, tl_flag(b, "closed", true));
}

static MlirNamedAttribute storage_symbol(tl_thread *t, int storage) {
  return tl_symbol(&t->builder, "storage", t->program->storages.items[storage].name);
}

static void advance(tl_thread *t, int storage, MlirValue when, MlirValue hop) {
  bool is_conditional = tl_begin_unless_always(t, when);
  tl_build(&t->builder, "df.advance_ring", TL_OPERANDS(hop),
           TL_ATTRIBUTES(storage_symbol(t, storage)));
  if (is_conditional)
    tl_end_region(&t->builder, NULL);
}

// The hops that end before the kernel's own work starts.
static int opening_hops(const tl_sharding *sharding) {
  return sharding->edge_loop ? 0 : sharding->ring.hops;
}

void tl_lower_slice_start(tl_thread *t) {
  tl_builder *b = &t->builder;
  const tl_sharding *shardings = t->schedule->shardings;
  int count = shardings ? t->program->storages.count : 0, most_hops = -1;
  for (int waits = 0; waits < 2; waits++) {
    tl_lower_chains(t, &t->schedule->root, waits ? TL_AWAIT_GREETINGS : TL_GREET);
    for (int i = 0; i < count; i++)
      if (tl_has_ring(&shardings[i])) {
        tl_build(b, waits ? "df.await_neighbours" : "df.greet_neighbours",
                 TL_ATTRIBUTES(storage_symbol(t, i)));
        most_hops = (int)tl_max(most_hops, opening_hops(&shardings[i]));
      }
  }
  tl_lower_chains(t, &t->schedule->root, TL_OFFER_ROOM);
  if (most_hops < 0)
    return;
  MlirValue hop = tl_begin_loop(b, tl_int(b, most_hops + 1), "hop");
  for (int i = 0; i < count; i++) {
    int hops = opening_hops(&shardings[i]);
    if (tl_has_ring(&shardings[i]))
      advance(t, i,
              hops == most_hops ? tl_truth(b, true) : tl_binary_with(b, TL_FN_LT, hop, hops + 1),
              hop);
  }
  tl_end_region(b, NULL);
}

static MlirValue on_first_pass(tl_thread *t, const tl_loop *loop, MlirValue when) {
  tl_builder *b = &t->builder;
  for (const tl_loop *outer = loop->parent; outer->parent; outer = outer->parent)
    when = tl_binary(b, TL_FN_AND, when, tl_binary_with(b, TL_FN_EQ, t->trips[outer->depth], 0));
  return when;
}

// A round's hops are spread evenly over the trips that use the round before. The last one ends a
// trip early, since loads start a block ahead.
void tl_lower_next_hops(tl_thread *t, const tl_loop *loop) {
  tl_builder *b = &t->builder;
  for (int i = 0; t->schedule->shardings && i < t->program->storages.count; i++) {
    const tl_sharding *sharding = &t->schedule->shardings[i];
    MlirValue trip = t->trips[loop->depth];
    if (sharding->edge_loop == loop)
      advance(t, i,
              on_first_pass(t, loop, tl_binary_with(b, TL_FN_EQ, trip, tl_halo_trip(sharding))),
              tl_int(b, 1));
    if (sharding->pace != loop)
      continue;
    int64_t turns = t->schedule->splits[loop->axis].interleave, hops = sharding->ring.hops;
    MlirValue due = tl_scale_add(b, trip, hops, tl_int(b, (turns + 1) * hops));
    MlirValue when = tl_binary(
        b, TL_FN_AND, tl_binary_with(b, TL_FN_LT, tl_binary_with(b, TL_FN_REM, due, turns), hops),
        tl_binary_with(b, TL_FN_LT, trip, loop->trips - turns));
    advance(t, i, on_first_pass(t, loop, when), tl_binary_with(b, TL_FN_DIV, due, turns));
  }
}
