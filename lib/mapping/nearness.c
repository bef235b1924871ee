#include "mapping/nearness.h"

#include "mapping/local_homes.h"
#include "mapping/sharing.h"
#include "support/integer.h"

// The table of a mover's places lies in its own few kilobytes of memory.
enum { MOST_PLACES_A_MOVER = 1600 };

const char *tl_obstacle_to_nearness(const tl_problem *problem, const tl_access *access) {
  const tl_analysis *analysis = problem->analysis;
  if (problem->machine->is_single_threaded || problem->machine->offchip.bank_count == 1)
    return "this machine's banks are all alike to a core";
  const tl_storage *storage = &analysis->program->storages.items[access->storage];
  if (storage->is_handed_on || storage->is_shared)
    return "several kernels use it";
  if (tl_is_local(problem, access->storage))
    return "it lies in local memory";
  TL_EACH (other, analysis->accesses)
    if (other != access && other->storage == access->storage)
      return "the program has several accesses to it";
  return NULL;
}

typedef struct {
  int axis;
  int64_t stride; // in pages
} comb;

typedef struct {
  int count;
  comb items[TL_MAX_AXES];
} combs;

// Keeps them in order of stride.
static void add_comb(combs *all, int axis, int64_t stride) {
  int at = all->count++;
  for (; at && all->items[at - 1].stride > stride; at--)
    all->items[at] = all->items[at - 1];
  all->items[at] = (comb){axis, stride};
}

static bool add_terms(combs *all, const tl_terms *side, int64_t pitch) {
  TL_EACH (term, side->terms) {
    if (term->atom->kind != TL_NODE_AXIS || term->coefficient < 1 || all->count == TL_MAX_AXES)
      return false;
    add_comb(all, term->atom->axis, tl_multiply(term->coefficient, pitch));
  }
  return true;
}

// Neighbouring sides that no core divides are one.
static bool add_side(tl_page_shards *shards, int64_t size, int64_t run, int64_t count, int axis) {
  int last = shards->side_count - 1;
  if (count == 1 && last >= 0 && shards->sides[last].count == 1) {
    shards->sides[last].size *= size;
    return true;
  }
  if (shards->side_count == TL_MAX_PAGE_SIDES)
    return false;
  shards->sides[shards->side_count++] = (tl_page_side){size, count == 1 ? 1 : run, count, axis};
  shards->shard_count *= count;
  return true;
}

static bool find_sides(const tl_schedule *schedule, const tl_stream *stream,
                       tl_page_shards *shards) {
  const tl_pattern *pattern = stream->pattern;
  tl_view view = schedule->tiling->views[stream->access->storage];
  int64_t tile = schedule->problem->analysis->tile_size;
  int64_t across = tl_ceil_divide(view.columns, tile);
  int64_t matrix = across * tl_ceil_divide(view.rows, tile);
  combs all = {0};
  add_comb(&all, pattern->column_axis, 1);
  add_comb(&all, pattern->row_axis, across);
  if (!add_terms(&all, &pattern->column, 1) || !add_terms(&all, &pattern->row, across) ||
      !add_terms(&all, &pattern->batch, matrix))
    return false;
  *shards = (tl_page_shards){.shard_count = 1, .padding = 1};
  for (int i = 0; i < all.count; i++) {
    comb own = all.items[i];
    const tl_split *split = &schedule->splits[own.axis];
    bool is_last = i + 1 == all.count;
    int64_t next = is_last ? matrix * view.batches : all.items[i + 1].stride;
    int64_t unit = schedule->tiling->axes & tl_axis_bit(own.axis) ? tile : 1;
    int64_t run = tl_ceil_divide(split->run ? split->run : split->block, unit);
    int64_t size = tl_ceil_divide(next, own.stride);
    int64_t live = tl_ceil_divide(split->extent, unit);
    if ((!is_last && next % own.stride) || (split->cores > 1 && (split->zigzags || live > size)) ||
        !add_side(shards, size, run, split->cores, own.axis))
      return false;
    shards->padding *= split->cores > 1 ? (double)tl_round_up(live, run * split->cores) / live : 1;
  }
  return true;
}

static int64_t lanes_of(const tl_machine *machine, const tl_page_shards *shards) {
  return machine->offchip.bank_count / tl_gcd(machine->offchip.bank_count, shards->shard_count);
}

static int near_tensors_of(const tl_schedule *schedule, int mover) {
  int count = 0;
  for (int i = 0; i < schedule->problem->analysis->accesses.count; i++)
    count += schedule->plan->routes[i].is_near && schedule->plan->routes[i].mover == mover;
  return count;
}

const char *tl_shard_pages(const tl_schedule *schedule, const tl_stream *stream,
                           tl_page_shards *shards) {
  const char *obstacle = tl_obstacle_to_nearness(schedule->problem, stream->access);
  if (obstacle)
    return obstacle;
  if (stream->pattern->granularity != TL_BY_TILES)
    return "it does not move in tiles";
  if (schedule->plan->swaps_movers)
    return "its movers swap";
  if (stream->relay == TL_RELAY_RING || stream->reading == TL_READ_IN_TURNS)
    return "its readers take turns";
  tl_axes movers_differ = stream->axes | tl_first_core_axes(schedule, stream);
  int64_t users = 1;
  for (int axis = 0; axis < schedule->problem->analysis->program->axes.count; axis++)
    users *= movers_differ & tl_axis_bit(axis) ? 1 : schedule->splits[axis].cores;
  if (users > stream->group_size)
    return "several cores read each of its blocks";
  const tl_pattern *pattern = stream->pattern;
  if (pattern->batch.constant || pattern->row.constant || pattern->column.constant)
    return "its access does not start at its first element";
  if (!find_sides(schedule, stream, shards))
    return "the cores' shares of it are not regular";
  int64_t places = shards->shard_count * lanes_of(schedule->problem->machine, shards);
  if (places * near_tensors_of(schedule, stream->mover) > MOST_PLACES_A_MOVER)
    return "its mover has no room for the table of its pages";
  if (tl_padded_pages(schedule->problem->machine, shards) > INT32_MAX)
    return "it has too many pages";
  return NULL;
}

static const tl_stream *find_stream(const tl_loop *loop, int storage) {
  for (const tl_step *step = loop->first; step; step = step->next) {
    const tl_stream *stream =
        step->kind == TL_STEP_LOOP ? find_stream(step->loop, storage) : step->stream;
    if (stream && stream->access && stream->access->storage == storage)
      return stream;
  }
  return NULL;
}

const tl_stream *tl_find_near_stream(const tl_schedule *schedule, int storage,
                                     tl_page_shards *shards) {
  const tl_stream *stream = schedule->plan ? find_stream(&schedule->root, storage) : NULL;
  return stream && tl_is_near(schedule, stream) && !tl_shard_pages(schedule, stream, shards)
             ? stream
             : NULL;
}

int64_t tl_padded_pages(const tl_machine *machine, const tl_page_shards *shards) {
  int64_t positions = 1;
  for (const tl_page_side *side = shards->sides; side < shards->sides + shards->side_count; side++)
    positions =
        tl_multiply(positions, tl_ceil_divide(side->size, side->run * side->count) * side->run);
  return tl_multiply(tl_round_up(positions, lanes_of(machine, shards)), shards->shard_count);
}

// The first of the cores that need a shard, in the kernel's coordinates.
static void locate_shard(const tl_schedule *schedule, const tl_page_shards *shards, int shard,
                         int *at) {
  int places[TL_MAX_AXES] = {0};
  for (int i = 0; i < shards->side_count; shard /= (int)shards->sides[i++].count)
    places[shards->sides[i].axis] += shard % (int)shards->sides[i].count;
  for (int d = 0; d < schedule->problem->machine->dimension_count; d++) {
    const tl_spread *spreads = schedule->plan->spreads[d];
    for (int i = 0, faster = 1; i < TL_MAX_SPREADS && spreads[i].cores; i++) {
      at[d] += places[spreads[i].axis] % spreads[i].cores * faster;
      places[spreads[i].axis] /= spreads[i].cores;
      faster *= spreads[i].cores;
    }
  }
}

void tl_list_shard_cores(const tl_schedule *schedule, const tl_stream *stream,
                         const tl_page_shards *shards, int *cores) {
  for (int shard = 0; shard < shards->shard_count; shard++) {
    int first[TL_MAX_DIMENSIONS] = {0}, mover[TL_MAX_DIMENSIONS];
    locate_shard(schedule, shards, shard, first);
    for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
      mover[d] = schedule->plan->origin[d] + first[d] + tl_reader_place(schedule, stream, first, d);
    cores[shard] = tl_core_at(schedule->problem->machine, mover);
  }
}
