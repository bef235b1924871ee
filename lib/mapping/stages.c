// All stages share one program's nodes. Its stores and carries are those still to be given a stage.
#include "mapping/stages.h"

#include "analysis/in_place.h"
#include "analysis/legalize.h"
#include "analysis/tiling.h"
#include "analysis/twins.h"
#include "ir/rewrite.h"
#include "mapping/limits.h"
#include "mapping/schedule.h"
#include "support/integer.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STAGES = 256 };

typedef struct {
  tl_job *job;
  tl_program *program;
  const tl_problem *setting;
  tl_stages *stages;
  int started;
  const tl_node *being_stored; // by the latest stage to be started
} divider;

static bool add_stages(divider *d, tl_stage last);

static void mark_used_storages(const tl_program *program, bool *used) {
  tl_nodes nodes = tl_nodes_of_stores(program);
  TL_EACH (node, nodes)
    if ((*node)->kind == TL_NODE_LOAD)
      used[(*node)->storage] = true;
  TL_EACH (store, program->stores)
    used[store->storage] = true;
}

// Gives stages to some stores, which see the storages before the program's own stores change them.
// `before` is the program that their values are from.
static bool run_earlier(divider *d, const tl_program *before, const tl_store *stores, int count,
                        const char *purpose) {
  tl_arena *arena = d->job->arena;
  tl_program *program = d->program;
  if (++d->started == MOST_STAGES)
    return TL_FAIL(d->job, stores->location,
                   "the program would take more than %d kernels; split it yourself", MOST_STAGES);
  tl_drop_dead_carries(program);
  bool *later = TL_NEW_ARRAY(arena, bool, program->storages.count);
  bool *earlier = TL_NEW_ARRAY(arena, bool, program->storages.count);
  mark_used_storages(program, later);
  tl_program rest = *program;
  program->stores = (__typeof__(program->stores)){0};
  for (int i = 0; i < count; i++)
    TL_APPEND(arena, program->stores, stores[i]);
  program->carries = before->carries;
  tl_drop_dead_carries(program);
  mark_used_storages(program, earlier);
  for (int i = 0; i < program->storages.count; i++)
    program->storages.items[i].is_shared |= earlier[i] && later[i];
  bool ok = add_stages(d, (tl_stage){.purpose = purpose, .location = stores->location});
  program->stores = rest.stores;
  program->carries = rest.carries;
  return ok;
}

static int add_storage(tl_program *program, const char *stem, tl_storage storage) {
  storage.name = stem;
  for (int i = 0, number = 2; i < program->storages.count; i++)
    if (!strcmp(program->storages.items[i].name, storage.name)) {
      storage.name = tl_format(program->arena, "%s%d", stem, number++);
      i = -1;
    }
  TL_APPEND(program->arena, program->storages, storage);
  return program->storages.count - 1;
}

typedef struct {
  const tl_node *old, *replacement;
} exchange;

static const tl_node *exchange_node(tl_program *program, const tl_node *old, const tl_node *node,
                                    void *context) {
  const exchange *pair = context;
  tl_renaming renaming;
  if (old == pair->old)
    return pair->replacement;
  // The same load along other axes finds its elements in the same place.
  if (old->kind != TL_NODE_LOAD || !tl_are_twins(program, pair->old, old, &renaming))
    return node;
  tl_substitution renamed = {0};
  TL_EACH_AXIS (axis, pair->old->axes)
    renamed.of[axis] = tl_node_axis(program, renaming.of[axis]);
  return tl_substitute(program, pair->replacement, &renamed);
}

static tl_dtype type_to_hold(const tl_node *node) {
  if (node->type != TL_I64)
    return TL_FP32;
  return node->low >= INT32_MIN && node->high <= INT32_MAX ? TL_I32 : TL_I64;
}

// Has an earlier stage store a value at every point of its axes, and loads it from there instead.
// The axes `contiguous` vary fastest.
static bool store_earlier(divider *d, const tl_node *node, tl_axes contiguous, const char *reason) {
  tl_program *program = d->program;
  program->here = node->location;
  const tl_node *offset = tl_node_integer(program, 0), *always = tl_node_truth(program, true);
  int64_t elements = 1, columns = 1;
  const tl_axes groups[] = {node->axes & ~contiguous, contiguous};
  for (int i = 0; i < TL_LENGTH(groups); i++)
    TL_EACH_AXIS (axis, groups[i]) {
      columns = program->axes.items[axis].extent;
      elements = tl_multiply(elements, columns);
      offset = tl_node_add_scaled(program, tl_node_axis(program, axis), offset, columns);
    }
  if (elements > INT32_MAX)
    return TL_FAIL(d->job, node->location,
                   "this value must be stored (%s) and is too large; use a smaller launch", reason);
  tl_dtype type = type_to_hold(node);
  int storage = add_storage(program, "partial",
                            (tl_storage){.type = type,
                                         .store_as = type,
                                         .elements = elements,
                                         .rank = 2,
                                         .shape = {elements / columns, columns}});
  const tl_node *zero = tl_node_number(program, type, 0);
  const tl_node *loaded = tl_node_load(program, storage, offset, always, zero);
  exchange pair = {node, node->type == TL_I1 ? tl_node_binary(program, TL_FN_NE, loaded, zero)
                                             : tl_node_cast(program, loaded, node->type)};
  tl_store store = {storage, offset, always, tl_node_cast(program, node, tl_node_type(type)),
                    node->location};
  tl_program before = *program;
  d->being_stored = node;
  tl_rewrite_program(program, exchange_node, &pair);
  return run_earlier(d, &before, &store, 1,
                     tl_format(program->arena, "stores this value (%s)", reason));
}

static const tl_node *load_from_copy(tl_program *program, const tl_node *old, const tl_node *node,
                                     void *context) {
  (void)old;
  const int *storages = context;
  if (node->kind != TL_NODE_LOAD || node->storage != storages[0])
    return node;
  return tl_node_load(program, storages[1], node->inputs[TL_OFFSET], node->inputs[TL_PREDICATE],
                      node->inputs[TL_FILL]);
}

static const tl_node *copy_axis(tl_program *program, int64_t extent, tl_axes avoid) {
  if (extent == 1)
    return tl_node_integer(program, 0);
  int axis = tl_take_axis(program, extent, 1, avoid);
  if (!program->axes.items[axis].name)
    program->axes.items[axis].name = tl_format(program->arena, "copied_%d", axis);
  return tl_node_axis(program, axis);
}

// Has an earlier stage copy a storage, and loads from the copy instead.
static bool copy_earlier(divider *d, int storage, tl_location location) {
  tl_program *program = d->program;
  program->here = location;
  tl_storage original = program->storages.items[storage];
  original.local = (tl_local_home){0};
  int storages[] = {
      storage,
      add_storage(program, tl_format(program->arena, "%s_before", original.name), original)};
  int64_t columns = tl_shared_view(&original).columns;
  const tl_node *row = copy_axis(program, tl_ceil_divide(original.elements, columns), 0);
  const tl_node *offset =
      tl_node_add_scaled(program, copy_axis(program, columns, row->axes), row, columns);
  const tl_node *inside =
      tl_node_binary(program, TL_FN_LT, offset, tl_node_integer(program, original.elements));
  tl_store store = {
      storages[1], offset, inside,
      tl_node_load(program, storage, offset, inside, tl_node_number(program, original.type, 0)),
      location};
  tl_rewrite_program(program, load_from_copy, storages);
  return run_earlier(
      d, program, &store, 1,
      tl_format(program->arena, "copies '%s' (it is updated in place)", original.name));
}

// Whether the first blocks that the search tries leave enough buffers, in some tiling.
static bool has_enough_buffers(const tl_problem *problem) {
  const tl_analysis *analysis = problem->analysis;
  int limit = problem->machine->local.buffer_limit;
  tl_arena *arena = tl_arena_create();
  bool enough = false;
  TL_EACH (tiling, analysis->tilings) {
    tl_plan plan = tl_default_plan(problem);
    TL_EACH_AXIS (axis, (*tiling)->axes) {
      int64_t extent = analysis->program->axes.items[axis].extent;
      int64_t least = analysis->unsplit & tl_axis_bit(axis) ? tl_min(extent, TL_MAX_BLOCK) : 1;
      plan.block[axis] = tl_round_up(least, analysis->tile_size);
    }
    enough = enough || tl_expand_plan(arena, problem, *tiling, &plan)->buffer_count <= limit;
    tl_hold_lanes_whole(problem, (*tiling)->axes, &plan);
    const tl_schedule *whole = enough ? NULL : tl_expand_plan(arena, problem, *tiling, &plan);
    enough = enough ||
             (whole->buffer_count <= limit && whole->local_bytes <= tl_usable_local_bytes(problem));
  }
  tl_arena_destroy(arena);
  return enough;
}

// The loads and reductions that a value needs: what takes buffers.
static int weight_of(const tl_analysis *analysis, const tl_node *value) {
  tl_arena *arena = tl_arena_create();
  tl_nodes nodes = tl_nodes_below(arena, &value, 1);
  int weight = 0;
  TL_EACH (node, nodes) {
    tl_value_facts facts = analysis->values[(*node)->id];
    weight += facts.origin > TL_UNIFORM &&
              (facts.origin != TL_COMPUTED || facts.uses > 1 || (*node)->kind != TL_NODE_MAP);
  }
  tl_arena_destroy(arena);
  return weight;
}

// The computed value that is nearest to half of the one store's work, or NULL.
static const tl_node *find_middle(const tl_analysis *analysis) {
  const tl_store *store = analysis->program->stores.items;
  int total = weight_of(analysis, store->value), least = INT32_MAX;
  const tl_node *middle = NULL;
  TL_EACH (item, analysis->program->nodes) {
    const tl_node *node = *item;
    if (analysis->values[node->id].origin != TL_COMPUTED || node->axes & analysis->sequential)
      continue;
    int weight = weight_of(analysis, node);
    // A value inside a reduction is large to store.
    int distance = abs(2 * weight - total) + (node->axes & ~store->offset->axes ? total / 2 : 0);
    if (weight > 1 && weight < total && distance < least) {
      least = distance;
      middle = node;
    }
  }
  return middle;
}

// Moves half of the stores to an earlier stage, where the others must not see them.
static bool store_half_earlier(divider *d, const tl_analysis *analysis) {
  tl_program *program = d->program;
  const tl_store *stores = program->stores.items;
  int half = program->stores.count / 2;
  for (int i = 0; i < half; i++)
    if (analysis->storages[stores[i].storage].read)
      return copy_earlier(d, stores[i].storage, stores[i].location);
  tl_program before = *program;
  program->stores.items += half;
  program->stores.capacity = program->stores.count -= half;
  return run_earlier(d, &before, stores, half,
                     "does this store (one kernel would need too many buffers)");
}

// A load that a sequential loop would gather across rows of a tensor that are worth transposing.
static const tl_access *find_strided_load(const tl_analysis *analysis) {
  enum { SHORTEST_ROW = 4 };
  const tl_tiling *tiling = analysis->tilings.items[0];
  for (int i = 0; i < analysis->accesses.count; i++) {
    const tl_access *access = &analysis->accesses.items[i];
    if (!access->load || !(access->axes & analysis->sequential) ||
        tl_axes_count(access->axes & tiling->axes) != 1 ||
        tiling->patterns[i].granularity != TL_BY_ELEMENTS)
      continue;
    tl_sum sum = tl_sum_of(&access->offset);
    for (int term = 0; term < sum.count; term++)
      if (sum.terms[term]->kind == TL_NODE_AXIS && sum.coefficients[term] == 1 &&
          !(sum.terms[term]->axes & tiling->axes) && sum.terms[term]->high + 1 >= SHORTEST_ROW)
        return access;
  }
  return NULL;
}

// A load of a few elements, such as one from each row, is not worth a copy of them all.
static bool load_earlier(divider *d, const tl_node *load) {
  enum { SMALL_PART = 4 };
  int64_t points = SMALL_PART;
  TL_EACH_AXIS (axis, load->axes)
    points = tl_multiply(points, d->program->axes.items[axis].extent);
  return points <= d->program->storages.items[load->storage].elements
             ? store_earlier(d, load, 0, "its tensor is updated in place")
             : copy_earlier(d, load->storage, load->location);
}

// Leaves `problem` without an analysis if it has moved some work to an earlier stage.
static bool analyse_or_divide(divider *d, tl_problem *problem) {
  tl_job *job = d->job;
  tl_program *program = d->program;
  const tl_analysis *analysis;
  if (!tl_survey(job, program, &analysis))
    return false;
  if (analysis->obstacle && analysis->obstacle == d->being_stored)
    return TL_FAIL(job, analysis->obstacle->location,
                   "an integer, a mask or an address in a loop cannot depend on a float that the "
                   "loop carries; use a select on the floats instead");
  if (analysis->obstacle)
    return store_earlier(d, analysis->obstacle, 0, "an integer, a mask or an address needs it");
  const tl_node *overtaken = tl_find_overtaken_load(job->arena, analysis);
  if (overtaken)
    return load_earlier(d, overtaken);
  bool fits = analysis->accesses.count <= TL_MAX_ACCESSES;
  if (fits ? !tl_analyse(job, program, d->setting->machine->matrix.tile_rows, &analysis)
           : !tl_survey(job, program, &analysis))
    return false;
  const tl_access *strided = fits ? find_strided_load(analysis) : NULL;
  if (strided)
    return store_earlier(d, strided->load, strided->axes & analysis->tilings.items[0]->axes,
                         "a loop would read it one element at a time");
  tl_problem whole = *problem;
  whole.analysis = analysis;
  if (!fits || !has_enough_buffers(&whole)) {
    if (program->stores.count > 1)
      return store_half_earlier(d, analysis);
    const tl_node *middle = program->stores.count ? find_middle(analysis) : NULL;
    if (middle)
      return store_earlier(d, middle, 0, "one kernel would need too many buffers");
  }
  *problem = whole;
  return fits || TL_FAIL(job, program->location,
                         "a loop here has more than %d distinct loads and stores; split it in two",
                         TL_MAX_ACCESSES);
}

static bool add_stages(divider *d, tl_stage last) {
  last.problem = *d->setting;
  while (!last.problem.analysis)
    if (!analyse_or_divide(d, &last.problem))
      return false;
  // Later stages add nodes and storages, which this one's facts do not cover.
  tl_analysis *analysis = TL_NEW(d->job->arena, tl_analysis);
  *analysis = *last.problem.analysis;
  analysis->program = TL_NEW(d->job->arena, tl_program);
  *analysis->program = *d->program;
  last.problem.analysis = analysis;
  TL_APPEND(d->job->arena, *d->stages, last);
  return true;
}

static bool divide_into_stages(tl_job *job, tl_program *program, const tl_problem *setting,
                               tl_stages *stages) {
  *stages = (tl_stages){0};
  return add_stages(&(divider){job, program, setting, stages}, (tl_stage){0});
}

bool tl_same_view(tl_view a, tl_view b) {
  return a.tiled == b.tiled && a.batches == b.batches && a.rows == b.rows && a.columns == b.columns;
}

static bool gives_layouts(const tl_analysis *analysis, const tl_tiling *tiling,
                          const tl_agreed_layout *layouts, int count) {
  for (int i = 0; i < count; i++)
    if (layouts[i].is_agreed && (analysis->storages[i].read || analysis->storages[i].written) &&
        !tl_same_view(tiling->views[i], layouts[i].view))
      return false;
  return true;
}

bool tl_divide_with_layouts(tl_job *job, tl_program *program, const tl_problem *setting,
                            const tl_agreed_layout *layouts, tl_stages *stages) {
  int count = layouts ? program->storages.count : 0;
  for (int i = 0; i < count; i++) {
    program->storages.items[i].is_shared |= layouts[i].is_agreed && !layouts[i].view.tiled;
    program->storages.items[i].is_handed_on |= layouts[i].is_agreed;
  }
  if (!divide_into_stages(job, program, setting, stages))
    return false;
  TL_EACH (stage, *stages) {
    tl_analysis *analysis = (tl_analysis *)stage->problem.analysis;
    int kept = 0;
    TL_EACH (tiling, analysis->tilings)
      if (gives_layouts(analysis, *tiling, layouts, count))
        analysis->tilings.items[kept++] = *tiling;
    analysis->tilings.count = kept;
    if (!kept)
      return TL_FAIL(job, program->location, "no tiling of '%s' gives the layouts in df.layouts",
                     program->name);
  }
  return true;
}
