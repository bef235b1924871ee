#include "plan/placements.h"

#include "mapping/cuts.h"
#include "mapping/limits.h"
#include "mapping/sharding.h"
#include "plan/space.h"
#include "support/integer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Only this many of the longest axes are spread.
enum { SPREAD_AXES = 4, MOST_PLACEMENTS = 20000, COMBINING_ROUND_CYCLES = 1000 };

typedef struct {
  tl_arena *arena;
  const tl_search_terms *terms;
  const tl_machine *machine;
  tl_axes tiled;
  bool only_filling;
  int axis_count, axes[SPREAD_AXES];
  // Of each of those: its tiles, or else its elements; and the cores that it has so far.
  int64_t units[SPREAD_AXES], cores[SPREAD_AXES];
  double access_bytes[TL_MAX_ACCESSES];
  tl_axes across_cuts[TL_MAX_ACCESSES][TL_MAX_DIMENSIONS];
  double chip_link_bytes_per_cycle; // 0 on a single chip
  tl_plan current;
  tl_placements found;
} enumeration;

// The busiest core's share of what varies with `axes`, at the finest blocks.
static double share_of(const enumeration *e, tl_axes axes) {
  double share = 1;
  for (int i = 0; i < e->axis_count; i++)
    if (axes & tl_axis_bit(e->axes[i]))
      share *= (double)tl_ceil_divide(e->units[i], e->cores[i]) / e->units[i];
  return share;
}

// A round sends the results and adds them, at twice the width at which they are often stored.
static double rough_combining_cycles(const enumeration *e) {
  const tl_analysis *analysis = e->terms->problem->analysis;
  double rounds = 0, bytes = 0;
  for (int i = 0; i < e->axis_count; i++)
    if (analysis->divisible & tl_axis_bit(e->axes[i]))
      rounds = ceil(log2(e->cores[i]));
  for (int i = 0; rounds && i < analysis->accesses.count; i++) {
    const tl_access *access = &analysis->accesses.items[i];
    if (!access->load && !(access->axes & analysis->divisible))
      bytes += 4 * e->access_bytes[i] * share_of(e, access->axes);
  }
  return rounds *
         (COMBINING_ROUND_CYCLES +
          bytes / e->machine->networks[e->machine->movers[0].network].port_bytes_per_cycle);
}

// A chip needs other chips' shards unless each dimension carries an axis that walks across its cut.
static bool leaves_its_shard(const enumeration *e, int access) {
  for (int d = 0; d < e->machine->dimension_count; d++) {
    const tl_spread *spread = e->current.spreads[d];
    tl_axes across = e->across_cuts[access][d];
    if (across != ~0U && !(spread->cores && across & tl_axis_bit(spread->axis)))
      return true;
  }
  return false;
}

// With room for everything, a core takes in what it needs once, and each group reads that once.
// The sum of the times tells apart placements that the longest alone would not.
static double rough_cycles(const enumeration *e) {
  const tl_analysis *analysis = e->terms->problem->analysis;
  const tl_machine *machine = e->machine;
  double cores = 1, own_bytes = 0, offchip_bytes = 0, exchanging = 0;
  for (int i = 0; i < e->axis_count; i++)
    cores *= e->cores[i];
  for (int i = 0; i < analysis->accesses.count; i++) {
    tl_axes axes = analysis->accesses.items[i].axes;
    double bytes = e->access_bytes[i] * share_of(e, axes), groups = cores;
    for (int d = 0; d < machine->dimension_count; d++)
      groups /= tl_plan_sharers(&e->current, d, axes);
    own_bytes += bytes;
    if (e->chip_link_bytes_per_cycle && leaves_its_shard(e, i))
      exchanging += bytes / e->chip_link_bytes_per_cycle;
    offchip_bytes += bytes * groups;
  }
  return share_of(e, ~0U) * machine->core_count * e->terms->floors.bound.matrix_cycles +
         rough_combining_cycles(e) + exchanging +
         own_bytes / machine->networks[machine->movers[0].network].port_bytes_per_cycle +
         offchip_bytes / (machine->offchip.bank_count * machine->offchip.bank_bytes_per_cycle);
}

static void record(enumeration *e) {
  e->found.is_cut_short |= e->found.list.count == MOST_PLACEMENTS;
  if (e->found.is_cut_short)
    return;
  tl_placement *placement =
      TL_APPEND(e->arena, e->found.list, (tl_placement){e->tiled, .rough_cycles = rough_cycles(e)});
  memcpy(placement->spreads, e->current.spreads, sizeof placement->spreads);
}

static void place_from(enumeration *e, int d);

// Divided axes without tiles take even shares, but for a loop that has hardly any to offer.
static bool can_share_out(const enumeration *e, int i, int64_t cores) {
  const tl_analysis *analysis = e->terms->problem->analysis;
  int64_t even = cores;
  while (e->units[i] % even)
    even--;
  tl_axes uneven = analysis->parallel | e->tiled | (4 * even <= cores ? analysis->sequential : 0);
  return uneven & tl_axis_bit(e->axes[i]) || even == cores;
}

// Gives some of the `room` places that a dimension has left to each axis but `taken`, in turn.
static void spread(enumeration *e, int d, int slot, int room, int taken) {
  bool is_last = slot || e->terms->is_paper_space;
  for (int i = 0; i < e->axis_count; i++) {
    if (e->terms->problem->analysis->divisible & tl_axis_bit(e->axes[i]) &&
        !tl_can_combine(e->machine, d))
      continue;
    int64_t before = e->cores[i];
    int most = i == taken ? 0 : tl_min(room, tl_ceil_divide(e->units[i], before));
    while (most > 1 && !can_share_out(e, i, before * most))
      most--;
    for (int count = most; count > 1 && !e->found.is_cut_short; count--) {
      int left = room / count;
      if (!can_share_out(e, i, before * count))
        continue;
      if (e->only_filling && count < most && (is_last || count != room / left))
        continue;
      e->current.spreads[d][slot] = (tl_spread){e->axes[i], count};
      e->cores[i] = before * count;
      if (!e->only_filling || count == most)
        place_from(e, d + 1);
      if (!is_last)
        spread(e, d, slot + 1, left, i);
    }
    e->cores[i] = before;
  }
  e->current.spreads[d][slot] = (tl_spread){0};
}

// A dimension carries one axis, two, or none.
static void place_from(enumeration *e, int d) {
  if (d == e->machine->dimension_count) {
    record(e);
    return;
  }
  spread(e, d, 0, e->machine->dimensions[d].size - e->terms->pins.values.origin[d], -1);
  place_from(e, d + 1);
}

static int most_promising_first(const void *left, const void *right) {
  const tl_placement *a = left, *b = right;
  if (a->rough_cycles != b->rough_cycles)
    return a->rough_cycles < b->rough_cycles ? -1 : 1;
  return memcmp(b->spreads, a->spreads, sizeof a->spreads);
}

static void choose_axes(enumeration *e, tl_axes left) {
  const tl_analysis *analysis = e->terms->problem->analysis;
  for (; left && e->axis_count < SPREAD_AXES; e->axis_count++) {
    int i = e->axis_count;
    TL_EACH_AXIS (axis, left) {
      int64_t units = tl_ceil_divide(analysis->program->axes.items[axis].extent,
                                     e->tiled & tl_axis_bit(axis) ? analysis->tile_size : 1);
      if (units > e->units[i]) {
        e->units[i] = units;
        e->axes[i] = axis;
      }
    }
    // One divided axis is enough.
    left &= ~(analysis->divisible & tl_axis_bit(e->axes[i]) ? analysis->divisible
                                                            : tl_axis_bit(e->axes[i]));
    e->cores[i] = 1;
  }
}

static double bytes_of(const tl_problem *problem, const tl_access *access) {
  double bytes = tl_dtype_bytes(tl_storage_format(problem, access->storage), 1024) / 1024.0;
  return bytes * tl_point_count(problem->analysis->program, access->axes);
}

static void find_cuts(enumeration *e) {
  const tl_problem *problem = e->terms->problem;
  const tl_tiling *tiling = tl_make_tiling(e->arena, problem->analysis, e->tiled);
  for (int i = 0; i < problem->analysis->accesses.count; i++)
    tl_axes_across_cuts(problem, tiling, i, e->across_cuts[i]);
  for (int d = 0; d < e->machine->dimension_count; d++)
    if (e->machine->dimensions[d].spans_chips && e->machine->dimensions[d].size > 1)
      e->chip_link_bytes_per_cycle = tl_ring_along(e->machine, 1U << d).link_bytes_per_cycle;
}

tl_placements tl_list_placements(tl_arena *arena, const tl_search_terms *terms, tl_axes tiled,
                                 bool only_filling) {
  const tl_analysis *analysis = terms->problem->analysis;
  enumeration e = {arena, terms, terms->problem->machine, tiled, only_filling};
  for (int i = 0; i < analysis->accesses.count; i++)
    e.access_bytes[i] = bytes_of(terms->problem, &analysis->accesses.items[i]);
  if (terms->pins.mask.spreads[0][0].cores) {
    e.current = terms->pins.values;
    record(&e);
    return e.found;
  }
  if (e.machine->chip_count > 1)
    find_cuts(&e);
  bool divides =
      !terms->is_paper_space && tl_can_combine(e.machine, e.machine->dimension_count - 1);
  choose_axes(&e, analysis->parallel | (divides ? analysis->divisible : 0));
  place_from(&e, 0);
  qsort(e.found.list.items, e.found.list.count, sizeof(tl_placement), most_promising_first);
  return e.found;
}

tl_plan tl_placed_plan(const tl_problem *problem, const tl_placement *placement) {
  tl_plan plan = tl_smallest_plan(problem, placement->tiled);
  memcpy(plan.spreads, placement->spreads, sizeof plan.spreads);
  return plan;
}
