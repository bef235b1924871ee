#include "random_plan.h"

#include "cost/model.h"
#include "mapping/limits.h"
#include "plan/space.h"
#include "support/integer.h"
#include "tune/mutation.h"

#include <math.h>

enum { PLACEMENT_DRAWS = 12, LARGEST_BLOCK_TILES = 8 };
// A placement is drawn again if it is more work than this, and than twice the given plan.
enum { CHEAP_CYCLES = 2000000, CHEAP_TPU_CYCLES = 50000 };

typedef struct {
  const tl_problem *problem;
  const tl_analysis *analysis;
  uint64_t *random;
  tl_arena *scratch;
  const tl_tiling *tiling; // of the draft
  tl_plan legal, draft;
} drawing;

static int below(const drawing *d, int64_t count) {
  return tl_draw_below(d->random, (int)count);
}

static bool chance(const drawing *d, double probability) {
  return tl_draw_share(d->random) < probability;
}

static int any_axis(const drawing *d, tl_axes axes) {
  int skipped = below(d, tl_axes_count(axes));
  TL_EACH_AXIS (axis, axes)
    if (!skipped--)
      return axis;
  return -1;
}

static int64_t extent_of(const drawing *d, int axis) {
  return d->analysis->program->axes.items[axis].extent;
}

// Keeps the draft if it is legal, and otherwise goes back to the last that was.
static bool settle(drawing *d) {
  tl_arena_reset(d->scratch);
  bool holds =
      tl_check_schedule(NULL, tl_expand_plan(d->scratch, d->problem, d->tiling, &d->draft));
  if (holds)
    d->legal = d->draft;
  d->draft = d->legal;
  return holds;
}

//===--- Blocks and cores ---===//

static bool has_agreed_layouts(const tl_program *program) {
  TL_EACH (storage, program->storages)
    if (storage->is_handed_on)
      return true;
  return false;
}

// Now and then, axes that the search would not consider, unless other kernels rely on the layouts.
static const tl_tiling *draw_tiling(const drawing *d, tl_arena *arena) {
  tl_axes axes = 0;
  for (int axis = 0; axis < d->analysis->program->axes.count; axis++)
    axes |= chance(d, 0.6) ? tl_axis_bit(axis) : 0;
  if (!chance(d, 0.25) || !tl_can_tile(d->analysis, axes) ||
      has_agreed_layouts(d->analysis->program))
    axes =
        d->analysis->tilings.items[chance(d, 0.6) ? 0 : below(d, d->analysis->tilings.count)]->axes;
  return tl_make_tiling(arena, d->analysis, axes);
}

static int32_t draw_block(const drawing *d, int axis) {
  int32_t listed[TL_MAX_BLOCK_CHOICES];
  int tile = d->analysis->tile_size, count = tl_list_blocks(d->problem, axis, 1, listed);
  if (count && (chance(d, 0.5) || d->analysis->unsplit & tl_axis_bit(axis)))
    return listed[below(d, 1 + below(d, count))];
  int64_t most = tl_min(tl_ceil_divide(extent_of(d, axis), tile) + 1, LARGEST_BLOCK_TILES);
  return tile * (1 + below(d, 1 + below(d, most)));
}

// Mostly no more cores than there are blocks left, so that they all have work.
static void add_spread(drawing *d, int dimension, int place) {
  const tl_machine *machine = d->problem->machine;
  bool divides = tl_can_combine(machine, dimension) && chance(d, 0.45);
  tl_axes axes = d->analysis->parallel | (divides ? d->analysis->divisible : 0), busy = 0;
  TL_EACH_AXIS (axis, axes)
    busy |= tl_wave_count(d->problem, &d->draft, axis) > 1 ? tl_axis_bit(axis) : 0;
  axes = busy && chance(d, 0.85) ? busy : axes;
  int64_t room =
      machine->dimensions[dimension].size / tl_plan_dimension_cores(&d->draft, dimension);
  if (!axes || room < 2)
    return;
  int axis = any_axis(d, axes);
  if (chance(d, 0.8))
    room = tl_min(room, tl_max(tl_wave_count(d->problem, &d->draft, axis), 2));
  d->draft.spreads[dimension][place] = (tl_spread){axis, 2 + below(d, room - 1)};
}

static void draw_placement(drawing *d) {
  const tl_machine *machine = d->problem->machine;
  d->draft = tl_default_plan(d->problem);
  TL_EACH_AXIS (axis, d->tiling->axes)
    d->draft.block[axis] = draw_block(d, axis);
  int first = below(d, machine->dimension_count);
  for (int i = 0; i < machine->dimension_count; i++) {
    int dimension = (first + i) % machine->dimension_count, place = 0;
    for (int draw = 0; place < TL_MAX_SPREADS && chance(d, draw ? 0.4 : 0.9); draw++) {
      add_spread(d, dimension, place);
      place += d->draft.spreads[dimension][place].cores > 0;
    }
  }
}

// Modelled cycles of all cores together, which is roughly what simulating the plan costs.
static double work_of(const drawing *d, const tl_plan *plan) {
  const tl_schedule *schedule = tl_expand_plan(d->scratch, d->problem, d->tiling, plan);
  double work = tl_estimate_schedule(tl_model_create(d->scratch, d->problem), schedule).cycles;
  for (int i = 0; i < d->problem->machine->dimension_count; i++)
    work *= schedule->cores[i];
  return work;
}

// A plan that only shallow buffers let fit is still a plan.
static bool place(drawing *d, double most_work) {
  draw_placement(d);
  tl_plan before = d->legal, shallow = d->draft;
  for (int i = 0; i < d->analysis->accesses.count; i++)
    shallow.routes[i].depth = 1;
  if (!settle(d)) {
    d->draft = shallow;
    if (!settle(d))
      return false;
  }
  if (work_of(d, &d->legal) <= most_work)
    return true;
  d->draft = d->legal = before;
  return false;
}

//===--- The other decisions ---===//

// Tries a value of one field, with some probability.
#define VARY(d, probability, field, value)                                                         \
  (chance(d, probability) && ((d)->draft.field = (value), settle(d)))

static void vary_axes(drawing *d) {
  TL_EACH_AXIS (axis, d->analysis->parallel) {
    VARY(d, 0.5, rank[axis], below(d, d->analysis->program->axes.count));
    bool is_in_runs = d->tiling->axes & tl_axis_bit(axis) && VARY(d, 0.25, in_runs[axis], 1);
    if (!is_in_runs)
      VARY(d, 0.25, zigzags[axis], 1);
  }
  TL_EACH_AXIS (axis, d->tiling->axes)
    VARY(d, 0.15, sub_block[axis], 1 + below(d, 3));
}

static void vary_whole(drawing *d) {
  const tl_machine *machine = d->problem->machine;
  for (int i = 0; i < machine->dimension_count; i++)
    VARY(d, 0.4, origin[i],
         below(d, machine->dimensions[i].size - tl_plan_dimension_cores(&d->legal, i) + 1));
  VARY(d, 0.3, first_core_sends, 1);
  VARY(d, 0.4, combines_by_chain, 1);
  VARY(d, 0.4, sums, below(d, TL_SUMS_COUNT));
  VARY(d, 0.25, swaps_movers, 1);
}

// Only along dimensions where that makes a group, so that a spelled `share` is a real one.
static void vary_sharing(drawing *d, int load) {
  int share = 0;
  for (int i = 0; i < d->problem->machine->dimension_count; i++)
    if (tl_plan_sharers(&d->legal, i, d->analysis->accesses.items[load].axes) > 1)
      share |= chance(d, 0.85) << i;
  for (int attempt = 0; share && attempt < 3 && !d->legal.routes[load].share; attempt++) {
    d->draft.routes[load].share = share;
    VARY(d, 1, routes[load].relay, chance(d, 0.2) ? TL_RELAY_MULTICAST : below(d, TL_RELAY_COUNT));
  }
  if (d->legal.routes[load].share)
    VARY(d, 0.6, routes[load].reading, below(d, TL_READING_COUNT));
}

static void vary_route(drawing *d, int access) {
  const tl_machine *machine = d->problem->machine;
  VARY(d, 0.4, routes[access].mover, below(d, machine->mover_count + machine->helper_count));
  VARY(d, 0.5, routes[access].depth, 1 + below(d, chance(d, 0.8) ? 3 : TL_MAX_DEPTH));
  if (d->analysis->accesses.items[access].load) {
    VARY(d, 0.3, routes[access].keep, 1 + below(d, 2));
    vary_sharing(d, access);
    VARY(d, 0.6, routes[access].slides, 1);
  }
  VARY(d, 0.3, routes[access].is_near, 1);
}

void redraw_plan(const tl_problem *problem, uint64_t *random, tl_plan *plan) {
  tl_arena *tilings = tl_arena_create();
  drawing d = {problem, problem->analysis, random, tl_arena_create(), .legal = *plan};
  const tl_tiling *given = d.tiling =
      tl_make_tiling(tilings, d.analysis, tl_plan_tile_axes(problem, plan));
  double cheap = problem->machine->is_single_threaded ? CHEAP_TPU_CYCLES : CHEAP_CYCLES;
  double most_work = fmax(cheap, 2 * work_of(&d, plan));
  bool is_placed = false;
  for (int i = 0; !is_placed && i < PLACEMENT_DRAWS; i++) {
    d.tiling = draw_tiling(&d, tilings);
    is_placed = place(&d, most_work);
  }
  if (!is_placed)
    d.tiling = given;
  vary_axes(&d);
  vary_whole(&d);
  for (int i = 0; i < d.analysis->accesses.count; i++)
    vary_route(&d, i);
  *plan = d.legal;
  tl_arena_destroy(d.scratch);
  tl_arena_destroy(tilings);
}
