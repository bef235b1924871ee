#include "mapping/sharding.h"

#include "machine/routes.h"
#include "mapping/cuts.h"
#include "mapping/scatter.h"
#include "support/integer.h"

#include <math.h>
#include <string.h>

// One storage, while its cuts are chosen.
typedef struct {
  const tl_schedule *schedule;
  const tl_machine *machine;
  int storage;
  bool is_given;                                   // by the launch
  int64_t whole[TL_VIEW_RANK], unit[TL_VIEW_RANK]; // shards are multiples of the second
  tl_reach reach[TL_VIEW_RANK];
  unsigned all, used; // the dimensions that span several chips, and those that the plan spreads on
  unsigned alike;     // those of them along which a result is whole on every chip, or on the first
} subject;

static int chips_along(const tl_machine *machine, unsigned dimensions) {
  int chips = 1;
  for (int d = 0; d < machine->dimension_count; d++)
    chips *= dimensions >> d & 1 ? machine->dimensions[d].size : 1;
  return chips;
}

static unsigned cutting(const subject *s, const int64_t *cuts, int side) {
  unsigned dimensions = 0;
  for (int d = 0; d < s->machine->dimension_count; d++)
    dimensions |= (unsigned)(cuts[d] == side) << d;
  return dimensions & s->all;
}

static double volume(const int64_t *sides) {
  return (double)sides[TL_BATCHES] * (double)sides[TL_ROWS] * (double)sides[TL_COLUMNS];
}

//===--- Rings ---===//

// The links between two chips, given by their coordinates.
static int find_route(const tl_machine *machine, const int *from, const int *to, int *links) {
  const tl_offchip_memory *hbm = &machine->offchip;
  int first = tl_chip_of_core(machine, tl_core_at(machine, from)) * hbm->banks_per_chip;
  int second = tl_chip_of_core(machine, tl_core_at(machine, to)) * hbm->banks_per_chip;
  return tl_route(machine, machine->chip_network, hbm->bank_nodes[first], hbm->bank_nodes[second],
                  links);
}

// A path through several dimensions is a comb, which closes if it has an even number of teeth. One
// along a single dimension closes if that wraps.
tl_ring tl_ring_along(const tl_machine *machine, unsigned dimensions) {
  int last = 31 - __builtin_clz(dimensions), far[TL_MAX_DIMENSIONS] = {0}, links[TL_MAX_EXTENT];
  far[last] = machine->dimensions[last].size - 1;
  int distance = find_route(machine, far, (int[TL_MAX_DIMENSIONS]){0}, links);
  tl_ring ring = {dimensions, chips_along(machine, dimensions),
                  .link_bytes_per_cycle = machine->links[links[0]].bytes_per_cycle,
                  .link_cycles = machine->links[links[0]].latency_cycles};
  int teeth = ring.chips / machine->dimensions[__builtin_ctz(dimensions)].size;
  ring.is_closed = ring.chips > 2 && (teeth > 1 ? teeth % 2 == 0 : distance == 1);
  ring.closing_links = ring.is_closed ? 1 : distance;
  ring.hops = ring.is_closed ? ring.chips / 2 : ring.chips - 1;
  return ring;
}

// Halos pass between shards that adjoin, whose chips lie apart where a line of them ends.
static tl_ring halo_ring(const tl_machine *machine, unsigned dimensions) {
  int last = 31 - __builtin_clz(dimensions), links[TL_MAX_DIMENSIONS * TL_MAX_EXTENT];
  int end[TL_MAX_DIMENSIONS] = {0}, next[TL_MAX_DIMENSIONS] = {0};
  for (int d = 0; d < last; d++)
    end[d] = dimensions >> d & 1 ? machine->dimensions[d].size - 1 : 0;
  next[last] = 1;
  tl_ring ring = tl_ring_along(machine, dimensions);
  ring.hops = 1;
  ring.link_cycles *= find_route(machine, end, next, links);
  return ring;
}

// The loop over `axis` around the first load of the storage; NULL if there is none, or if trips of
// it may be left out.
static const tl_loop *loop_of_load(const tl_loop *loop, int storage, int axis, bool *found) {
  for (const tl_step *step = loop->first; step && !*found; step = step->next) {
    const tl_loop *inner = NULL;
    if (step->kind == TL_STEP_LOOP)
      inner = loop_of_load(step->loop, storage, axis, found);
    else
      *found = step->stream && step->stream->access && step->stream->access->storage == storage;
    if (*found)
      return loop->conditions.count ? NULL : inner ? inner : loop->axis == axis ? loop : NULL;
  }
  return NULL;
}

// A gather can keep pace with a loop whose trips walk the shards from end to end.
static void find_pace(const subject *s, tl_sharding *sharding, int side) {
  int axis = s->reach[side].axis, chips = sharding->ring.chips;
  if (axis < 0 || s->schedule->problem->analysis->sequential & tl_axis_bit(axis) ||
      s->schedule->scattered & tl_axis_bit(axis))
    return;
  const tl_split *split = &s->schedule->splits[axis];
  int64_t shard = split->trips / chips * split->block * split->cores;
  if (split->cores != split->chip_cores || split->trips % chips || split->trips == chips ||
      (s->is_given ? shard != sharding->shard[side] : shard * chips < s->whole[side]))
    return;
  sharding->pace = loop_of_load(&s->schedule->root, s->storage, axis, &(bool){false});
  if (!sharding->pace)
    return;
  sharding->side = side;
  sharding->shard[side] = shard;
  sharding->window[side] = shard * chips;
}

// Gathers that keep pace with one axis take their shards in turn, as the longest ring needs.
static void interleave_axes(tl_schedule *schedule, tl_sharding *shardings, int count) {
  for (tl_sharding *one = shardings; one < shardings + count; one++)
    if (one->pace) {
      tl_split *split = &schedule->splits[one->pace->axis];
      split->interleave = tl_max(split->interleave, one->ring.chips);
    }
  for (tl_sharding *one = shardings; one < shardings + count; one++) {
    const tl_split *split = one->pace ? &schedule->splits[one->pace->axis] : NULL;
    if (split && split->interleave % one->ring.chips == 0)
      one->rounds = split->trips / split->interleave;
    else
      one->pace = NULL;
  }
}

// The blocks of the axis that the halo's dimensions carry walk the shard in even steps.
static void find_edges(const tl_schedule *schedule, int storage, tl_sharding *sharding) {
  TL_EACH_AXIS (axis, schedule->problem->analysis->parallel) {
    const tl_split *split = &schedule->splits[axis];
    int64_t step = sharding->shard[sharding->side] / split->trips;
    unsigned dimensions = tl_dimensions_of(schedule, tl_axis_bit(axis));
    if ((dimensions & sharding->ring.dimensions) != sharding->ring.dimensions || !step ||
        split->interleave > 1 || split->extent < split->block * split->trips * split->chip_cores ||
        split->cores != split->chip_cores * sharding->ring.chips)
      continue;
    sharding->edge_loop = loop_of_load(&schedule->root, storage, axis, &(bool){false});
    sharding->leading = tl_ceil_divide(sharding->before, step);
    sharding->interior = split->trips - sharding->leading - tl_ceil_divide(sharding->after, step);
  }
}

// Halos that one loop needs must agree on its order.
static void hide_halos(const tl_schedule *schedule, tl_sharding *shardings, int count) {
  for (int i = 0; i < count; i++)
    if (shardings[i].residence == TL_WITH_HALO)
      find_edges(schedule, i, &shardings[i]);
  for (tl_sharding *one = shardings; one < shardings + count; one++)
    for (const tl_sharding *other = shardings; one->edge_loop && other < shardings + count; other++)
      if (other->edge_loop == one->edge_loop) {
        int64_t end = tl_min(one->leading + one->interior, other->leading + other->interior);
        one->leading = tl_max(one->leading, other->leading);
        one->interior = end - one->leading;
      }
  for (tl_sharding *one = shardings; one < shardings + count; one++)
    one->edge_loop = one->interior > 1 ? one->edge_loop : NULL;
}

//===--- Cuts ---===//

// The length of shards that move along the side in step with the chips' reach; 0 if there is none.
static int64_t following_shard(const subject *s, int side, unsigned dimensions) {
  int64_t shard = s->reach[side].steps[__builtin_ctz(dimensions)], step = shard;
  for (int d = 0; d < s->machine->dimension_count; d++) {
    bool cuts = dimensions >> d & 1;
    if (s->reach[side].steps[d] != (cuts ? step : 0))
      return 0;
    step = tl_multiply(step, cuts ? s->machine->dimensions[d].size : 1);
  }
  return shard % s->unit[side] || step < s->whole[side] || shard > s->whole[side] ? 0 : shard;
}

// False if a chip needs more of the side than its shard and, where allowed, a halo.
static bool own_side(const subject *s, tl_sharding *sharding, int side, unsigned dimensions,
                     bool may_have_halo) {
  int64_t shard = following_shard(s, side, dimensions);
  double before = fmax(-s->reach[side].low, 0);
  double after = fmax(s->reach[side].high + 1 - (double)shard, 0);
  if (!shard || (s->is_given && shard != sharding->shard[side]) ||
      fmax(before, after) > (may_have_halo ? (double)shard : 0))
    return false;
  sharding->shard[side] = sharding->window[side] = shard;
  if (before + after == 0)
    return true;
  sharding->residence = TL_WITH_HALO;
  sharding->side = side;
  sharding->before = tl_round_up((int64_t)before, s->unit[side]);
  sharding->after = tl_round_up((int64_t)after, s->unit[side]);
  sharding->window[side] += sharding->before + sharding->after;
  sharding->ring = halo_ring(s->machine, dimensions);
  return true;
}

static tl_sharding settle(const subject *s, const int64_t *cuts, bool may_have_halo) {
  tl_sharding sharding = {TL_IN_SHARD, .rounds = 1};
  memcpy(sharding.cuts, cuts, sizeof sharding.cuts);
  unsigned gathered = 0;
  for (int side = 0; side < TL_VIEW_RANK; side++) {
    unsigned dimensions = cutting(s, cuts, side);
    int chips = chips_along(s->machine, dimensions);
    sharding.shard[side] = sharding.window[side] =
        dimensions ? tl_round_up(tl_ceil_divide(s->whole[side], chips), s->unit[side])
                   : s->whole[side];
    if (!dimensions || own_side(s, &sharding, side, dimensions,
                                may_have_halo && sharding.residence == TL_IN_SHARD))
      continue;
    gathered |= dimensions;
    sharding.window[side] *= chips;
  }
  if (!gathered)
    return sharding;
  if (sharding.residence == TL_WITH_HALO)
    return settle(s, cuts, false);
  sharding.residence = TL_GATHERED;
  sharding.ring = tl_ring_along(s->machine, gathered);
  for (int side = 0; side < TL_VIEW_RANK; side++)
    if (cutting(s, cuts, side) == gathered)
      find_pace(s, &sharding, side);
  return sharding;
}

// A dimension cuts the side that moves with it. Those that none moves with cut the side that
// leaves the least to wait for.
static tl_sharding choose_cuts(const subject *s, bool is_tiled) {
  tl_sharding best = {0};
  double least = INFINITY;
  for (int spare = is_tiled ? 0 : TL_ROWS; spare < (is_tiled ? TL_VIEW_RANK : TL_ROWS + 1);
       spare++) {
    int64_t cuts[TL_MAX_DIMENSIONS];
    for (int d = 0; d < TL_MAX_DIMENSIONS; d++) {
      cuts[d] = (s->used & ~s->alike) >> d & 1 ? spare : -1;
      for (int side = 0; side < TL_VIEW_RANK; side++)
        cuts[d] = s->reach[side].steps[d] ? side : cuts[d];
    }
    tl_sharding tried = settle(s, cuts, true);
    double awaited = volume(tried.window) / (tried.pace ? (double)tried.pace->trips : 1);
    if (awaited < least) {
      least = awaited;
      best = tried;
    }
  }
  return best;
}

//===--- Storages ---===//

// Scalar code addresses the whole tensor.
static bool is_read_by_element(const tl_schedule *schedule, int storage) {
  const tl_analysis *analysis = schedule->problem->analysis;
  bool found = analysis->storages[storage].steers;
  for (int i = 0; i < analysis->accesses.count; i++)
    found |= analysis->accesses.items[i].storage == storage && analysis->accesses.items[i].load &&
             schedule->tiling->patterns[i].granularity == TL_BY_ELEMENTS;
  return found;
}

static bool can_work_on(const subject *s, const tl_sharding *sharding) {
  const tl_schedule *schedule = s->schedule;
  unsigned cut = s->all & ~cutting(s, sharding->cuts, -1);
  for (int d = 0; d < s->machine->dimension_count; d++)
    if (cut >> d & 1 && schedule->cores[d] != s->machine->dimensions[d].size)
      return false;
  if (sharding->shard[TL_ROWS] > s->whole[TL_ROWS] ||
      (cut && is_read_by_element(schedule, s->storage)))
    return false;
  // Chips that hold the same shard of a result would each write only their own part of it.
  unsigned writers = (s->is_given ? s->all : s->used) & ~s->alike;
  return !schedule->problem->analysis->storages[s->storage].written ||
         (sharding->residence == TL_IN_SHARD && cut == writers);
}

static unsigned alike_dimensions(const tl_schedule *schedule, int storage) {
  const tl_analysis *analysis = schedule->problem->analysis;
  tl_axes ignored = analysis->storages[storage].written ? schedule->divided : 0;
  TL_EACH (access, analysis->accesses)
    ignored &= access->storage == storage ? ~access->axes : ~0U;
  return schedule->scattered && !schedule->all_reduces
             ? 0
             : tl_dimensions_of(schedule, ignored) &
                   ~tl_dimensions_of(schedule, ignored ? ~ignored : 0);
}

// A shard of rows must start on a line of the flat array.
static subject describe(const tl_schedule *schedule, int storage) {
  const tl_problem *problem = schedule->problem;
  const tl_machine *machine = problem->machine;
  tl_view view = schedule->tiling->views[storage];
  int64_t tile = view.tiled ? problem->analysis->tile_size : 1;
  subject s = {schedule,
               machine,
               storage,
               problem->analysis->program->storages.items[storage].sharding != NULL,
               {view.batches, tl_round_up(view.rows, tile), tl_round_up(view.columns, tile)},
               {1, tile, tile}};
  int64_t line =
      tl_max(tl_offchip_alignment(machine), tl_dtype_bytes(TL_FP32, machine->vector.lanes));
  if (!view.tiled)
    s.unit[TL_ROWS] =
        line / tl_gcd(line, tl_dtype_bytes(tl_storage_format(problem, storage), view.columns));
  for (int d = 0; d < machine->dimension_count; d++)
    if (machine->dimensions[d].spans_chips && machine->dimensions[d].size > 1) {
      s.all |= 1U << d;
      s.used |= (unsigned)(schedule->cores[d] > 1) << d;
    }
  s.alike = alike_dimensions(schedule, storage);
  tl_find_reach(schedule, storage, s.reach);
  return s;
}

static tl_sharding shard_storage(const tl_schedule *schedule, int storage) {
  const tl_analysis *analysis = schedule->problem->analysis;
  tl_view view = schedule->tiling->views[storage];
  tl_sharding copied = {TL_COPIED};
  if (!tl_cut_storage(NULL, schedule->problem, view, storage, copied.cuts) ||
      !(analysis->storages[storage].read || analysis->storages[storage].written))
    return copied;
  subject s = describe(schedule, storage);
  for (int side = 0; side < TL_VIEW_RANK; side++) {
    int chips = chips_along(s.machine, cutting(&s, copied.cuts, side));
    copied.shard[side] = tl_ceil_divide(s.whole[side], chips);
    copied.window[side] = s.whole[side];
  }
  const tl_storage *stored = &analysis->program->storages.items[storage];
  if (stored->is_shared || stored->is_handed_on)
    return copied;
  tl_sharding sharding = s.is_given ? settle(&s, copied.cuts, true) : choose_cuts(&s, view.tiled);
  return can_work_on(&s, &sharding) ? sharding : copied;
}

void tl_shard_storages(tl_arena *arena, tl_schedule *schedule) {
  if (schedule->problem->machine->chip_count == 1)
    return;
  int count = schedule->problem->analysis->program->storages.count;
  tl_sharding *shardings = TL_NEW_ARRAY(arena, tl_sharding, count);
  tl_place_totals(arena, schedule, shardings);
  for (int i = 0; i < count; i++) {
    const tl_buffer *relay = shardings[i].relay;
    shardings[i] = shard_storage(schedule, i);
    shardings[i].relay = relay;
  }
  interleave_axes(schedule, shardings, count);
  hide_halos(schedule, shardings, count);
  schedule->shardings = shardings;
}

double tl_shard_bytes(const tl_schedule *schedule, int storage) {
  return volume(schedule->shardings[storage].shard) *
         (double)tl_dtype_bytes(tl_storage_format(schedule->problem, storage), 1);
}

// A shard lies within its halo. A copied result is collected into room for every chip's version of
// the shard.
double tl_sharding_bytes(const tl_schedule *schedule, int storage) {
  const tl_sharding *sharding = &schedule->shardings[storage];
  double shards = sharding->residence != TL_WITH_HALO;
  if (sharding->residence != TL_IN_SHARD)
    shards += volume(sharding->window) / volume(sharding->shard);
  if (sharding->residence == TL_COPIED && schedule->problem->analysis->storages[storage].written)
    shards += schedule->problem->machine->chip_count;
  return shards * tl_shard_bytes(schedule, storage);
}
