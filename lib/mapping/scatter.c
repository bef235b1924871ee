#include "mapping/scatter.h"

#include "mapping/cuts.h"
#include "support/integer.h"

static void add_combines(tl_arena *arena, const tl_loop *loop, tl_combines *found) {
  if (loop->combine)
    TL_APPEND(arena, *found, loop->combine);
  for (const tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_LOOP)
      add_combines(arena, step->loop, found);
}

tl_combines tl_list_combines(tl_arena *arena, const tl_schedule *schedule) {
  tl_combines found = {0};
  if (schedule->divided)
    add_combines(arena, &schedule->root, &found);
  return found;
}

unsigned tl_dimensions_of(const tl_schedule *schedule, tl_axes axes) {
  unsigned dimensions = 0;
  for (int d = 0; axes && d < TL_MAX_DIMENSIONS; d++)
    for (int i = 0; i < TL_MAX_SPREADS; i++) {
      tl_spread spread = schedule->plan->spreads[d][i];
      dimensions |= (unsigned)(spread.cores && axes & tl_axis_bit(spread.axis)) << d;
    }
  return dimensions;
}

static bool launch_wants_copies(const tl_schedule *schedule) {
  const tl_analysis *analysis = schedule->problem->analysis;
  unsigned dimensions = tl_dimensions_of(schedule, schedule->divided);
  for (int i = 0; i < analysis->program->storages.count; i++) {
    int64_t cuts[TL_MAX_DIMENSIONS];
    if (!analysis->storages[i].written ||
        !tl_cut_storage(NULL, schedule->problem, schedule->tiling->views[i], i, cuts))
      continue;
    for (int d = 0; d < schedule->problem->machine->dimension_count; d++)
      if (dimensions >> d & 1 && cuts[d] < 0)
        return true;
  }
  return false;
}

static bool is_innermost_wave(const tl_schedule *schedule, const tl_loop *loop) {
  tl_axes parallel = schedule->problem->analysis->parallel;
  for (const tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_LOOP && parallel & tl_axis_bit(step->loop->axis))
      return false;
  return parallel & tl_axis_bit(loop->axis);
}

// On an open line, the hop that closes the ring already takes the other way's links.
int64_t tl_ring_ways(const tl_schedule *schedule) {
  const tl_split *split = &schedule->splits[__builtin_ctz(schedule->scattered)];
  tl_ring ring =
      tl_ring_along(schedule->problem->machine, tl_dimensions_of(schedule, schedule->divided));
  bool has_both = ring.is_closed && ring.chips == split->interleave;
  return has_both && split->trips % (2 * split->interleave) == 0 ? 2 : 1;
}

// Each result must leave as one block of tiles a trip.
static bool can_relay(const tl_schedule *schedule, const tl_combine *combine) {
  const tl_analysis *analysis = schedule->problem->analysis;
  int stores = 0, results = 0, relayed = 0;
  TL_EACH (access, analysis->accesses)
    stores += !access->load;
  for (int i = 0; i < analysis->program->storages.count; i++)
    results += analysis->storages[i].written;
  for (const tl_step *step = combine->rounds->parent->first; step; step = step->next)
    relayed += step->kind == TL_STEP_STORE && step->stream->pattern->granularity == TL_BY_TILES &&
               tl_first_core_axes(schedule, step->stream) == schedule->divided;
  return !combine->is_broadcast && stores == results && relayed == stores;
}

static void add_relay(tl_arena *arena, const tl_stream *store, int ways, tl_sharding *sharding) {
  tl_buffer *out = store->buffer, *relay = TL_NEW(arena, tl_buffer);
  *relay = *out;
  relay->suffix = "relay";
  relay->depth = 2 * ways;
  relay->is_moved = true;
  out->depth = (int)tl_max(out->depth, ways + 1);
  out->next = relay;
  sharding->relay = relay;
}

// A block is on its way for a step of its own way, and may arrive a step before it is taken up.
static void deepen_buffers(tl_arena *arena, const tl_schedule *schedule, const tl_combine *combine,
                           tl_sharding *shardings) {
  int ways = (int)tl_ring_ways(schedule);
  TL_EACH (part, combine->parts) {
    part->outgoing->depth = ways + 1;
    part->incoming->depth = 2 * ways;
  }
  for (const tl_step *step = combine->rounds->parent->first; step; step = step->next)
    if (schedule->all_reduces && step->kind == TL_STEP_STORE)
      add_relay(arena, step->stream, ways, &shardings[step->stream->access->storage]);
}

// In a reduce-scatter, neighbours work on different blocks at once. So they can exchange nothing
// but one partial result a wave.
void tl_place_totals(tl_arena *arena, tl_schedule *schedule, tl_sharding *shardings) {
  tl_combines combines = tl_list_combines(arena, schedule);
  if (!combines.count)
    return;
  schedule->all_reduces = launch_wants_copies(schedule);
  TL_EACH (combine, combines)
    schedule->all_reduces |= (*combine)->is_broadcast;
  const tl_combine *first = combines.items[0];
  const tl_loop *wave = first->rounds->parent;
  if (combines.count > 1 || tl_axes_count(schedule->divided) > 1 ||
      !is_innermost_wave(schedule, wave) || wave->trips % first->cores ||
      (schedule->all_reduces && !can_relay(schedule, first)))
    return;
  schedule->scattered = tl_axis_bit(wave->axis);
  schedule->splits[wave->axis].interleave = first->cores;
  deepen_buffers(arena, schedule, first, shardings);
}
