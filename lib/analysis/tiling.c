#include "analysis/tiling.h"

#include "support/integer.h"

#include <stdlib.h>

enum {
  CANDIDATE_AXES = 9,
  TILINGS_KEPT = 3,
  SHORTEST_PAGE_ELEMENTS = 16,
  LONGEST_PAGE_ELEMENTS = 32768,
  FLAT_PAGE_ELEMENTS = 1024,
  SHARD_COLUMNS = 32, // an even share of a row is a multiple of this
};

static bool is_matrix_product(const tl_node *node, tl_axes axes) {
  tl_axes lhs = node->inputs[0]->axes & axes, rhs = node->inputs[1]->axes & axes;
  return tl_axes_count(node->reduced & axes) == 1 && (lhs & rhs) == (node->reduced & axes);
}

bool tl_can_tile(const tl_analysis *analysis, tl_axes axes) {
  if (axes & analysis->sequential)
    return false;
  TL_EACH (item, analysis->program->nodes) {
    const tl_node *node = *item;
    if (analysis->values[node->id].origin == TL_UNUSED)
      continue;
    if (tl_axes_count(node->axes & axes) > 2 ||
        (node->kind == TL_NODE_CONTRACT && !is_matrix_product(node, axes)))
      return false;
  }
  TL_EACH (access, analysis->accesses)
    if (tl_axes_count(access->axes & axes) > 2)
      return false;
  return true;
}

// Changes the storage's patterns only if all of them fall on whole tiles of the view.
static bool adopt_view(tl_arena *arena, const tl_analysis *analysis, int storage, tl_view view,
                       tl_pattern *patterns) {
  tl_pattern by_tiles[TL_MAX_ACCESSES];
  const tl_access *accesses = analysis->accesses.items;
  for (int i = 0; i < analysis->accesses.count; i++) {
    by_tiles[i] = patterns[i];
    if (accesses[i].storage == storage &&
        !tl_tile_pattern(arena, analysis, &accesses[i], &patterns[i], view, &by_tiles[i]))
      return false;
  }
  for (int i = 0; i < analysis->accesses.count; i++)
    patterns[i] = by_tiles[i];
  return true;
}

// Pages that start where rows do keep transfers aligned.
static tl_view view_in_rows(const tl_storage *storage, int64_t pitch) {
  int64_t elements = tl_max(storage->elements, 1);
  if (pitch < SHORTEST_PAGE_ELEMENTS || pitch > LONGEST_PAGE_ELEMENTS)
    pitch = FLAT_PAGE_ELEMENTS;
  pitch = tl_min(pitch, elements);
  return (tl_view){false, 1, tl_ceil_divide(elements, pitch), pitch};
}

// The launch has then said what a row is.
static bool has_given_shards(const tl_storage *storage) {
  return storage->local.cut && !storage->local.follows_view;
}

tl_view tl_shared_view(const tl_storage *storage) {
  if (has_given_shards(storage)) {
    int64_t pitch =
        tl_home_width(&storage->local, storage->shape[storage->rank - 1], SHARD_COLUMNS);
    return (tl_view){false, 1, tl_ceil_divide(storage->elements, pitch), pitch};
  }
  return view_in_rows(storage, storage->rank > 1 ? storage->shape[storage->rank - 1] : 0);
}

// In tiles over the tensor's last two dimensions, if shards and accesses all fall on those.
static tl_view view_of_shards(tl_arena *arena, const tl_analysis *analysis, int storage,
                              tl_pattern *patterns) {
  const tl_storage *stored = &analysis->program->storages.items[storage];
  int64_t tile = analysis->tile_size, columns = stored->shape[stored->rank - 1];
  int64_t rows = stored->rank > 1 ? stored->shape[stored->rank - 2] : 1;
  rows = rows % tile ? rows : stored->elements / columns;
  tl_view view = {true, stored->elements / columns / rows, rows, columns};
  bool may_tile = stored->rank > 1 && tl_dtype_is_float(stored->type) &&
                  !analysis->storages[storage].steers &&
                  (stored->local.shard[0] | stored->local.shard[1]) % tile == 0;
  return may_tile && adopt_view(arena, analysis, storage, view, patterns) ? view
                                                                          : tl_shared_view(stored);
}

static tl_view choose_view(tl_arena *arena, const tl_analysis *analysis, int storage,
                           tl_pattern *patterns) {
  const tl_storage *stored = &analysis->program->storages.items[storage];
  if (stored->is_shared)
    return tl_shared_view(stored);
  if (has_given_shards(stored))
    return view_of_shards(arena, analysis, storage, patterns);
  int64_t pitch = 0;
  bool all_adjoin = true;
  for (int i = 0; i < analysis->accesses.count; i++) {
    const tl_access *access = &analysis->accesses.items[i];
    if (access->storage != storage || patterns[i].granularity != TL_BY_ROWS)
      continue;
    tl_view view;
    if (!analysis->storages[storage].steers &&
        tl_propose_tiled_view(arena, analysis, access, &patterns[i], &view) &&
        adopt_view(arena, analysis, storage, view, patterns))
      return view;
    pitch = pitch ? pitch : tl_row_pitch(arena, access, &patterns[i]);
    patterns[i].rows_adjoin = tl_rows_adjoin(analysis, &patterns[i]);
    all_adjoin &= patterns[i].rows_adjoin;
  }
  // A transfer ends with its page, so short rows that move together share one.
  if (all_adjoin && pitch && pitch % analysis->tile_size == 0)
    pitch *= tl_max(FLAT_PAGE_ELEMENTS / pitch, 1);
  return view_in_rows(stored, pitch);
}

// How many times something over `axes` happens, in tiles along `tiled`.
static double count_tiles(const tl_analysis *analysis, tl_axes axes, tl_axes tiled) {
  double count = 1;
  TL_EACH_AXIS (axis, axes) {
    int64_t extent = analysis->program->axes.items[axis].extent;
    count *= tiled & tl_axis_bit(axis) ? tl_ceil_divide(extent, analysis->tile_size) : extent;
  }
  return count;
}

// Sums across columns are the more exact, so a reduced axis wins a tie.
static void orient_axes(const tl_analysis *analysis, tl_tiling *tiling) {
  TL_EACH_AXIS (axis, analysis->reduced)
    tiling->contiguous_elements[axis] += 0.5;
  TL_EACH (item, analysis->program->nodes) {
    tl_axes pair = (*item)->axes & tiling->axes;
    if (analysis->values[(*item)->id].origin != TL_COMPUTED || tl_axes_count(pair) != 2)
      continue;
    int first = __builtin_ctz(pair), second = __builtin_ctz(pair & (pair - 1));
    bool flipped = tiling->contiguous_elements[first] > tiling->contiguous_elements[second];
    tiling->row_axes |= tl_axis_bit(flipped ? second : first);
  }
}

tl_tiling *tl_make_tiling(tl_arena *arena, const tl_analysis *analysis, tl_axes axes) {
  const tl_program *program = analysis->program;
  tl_tiling *tiling = TL_NEW(arena, tl_tiling);
  tl_pattern *patterns = TL_NEW_ARRAY(arena, tl_pattern, analysis->accesses.count);
  tl_view *views = TL_NEW_ARRAY(arena, tl_view, program->storages.count);
  *tiling = (tl_tiling){axes, patterns, views};
  for (int i = 0; i < analysis->accesses.count; i++) {
    const tl_access *access = &analysis->accesses.items[i];
    patterns[i] = tl_row_pattern(arena, access, axes);
    if (!tl_dtype_is_float(program->storages.items[access->storage].type))
      patterns[i].granularity = TL_BY_ELEMENTS;
    if (patterns[i].column_axis >= 0 && patterns[i].row_axis >= 0)
      tiling->contiguous_elements[patterns[i].column_axis] +=
          count_tiles(analysis, access->axes, 0);
  }
  for (int storage = 0; storage < program->storages.count; storage++)
    views[storage] = choose_view(arena, analysis, storage, patterns);
  orient_axes(analysis, tiling);
  return tiling;
}

typedef struct {
  tl_axes axes;
  double effort;
} scored_tiling;

// Tile operations plus transfers. It only shortlists; the cost model decides.
static double effort_of(tl_arena *arena, const tl_analysis *analysis, tl_axes axes) {
  const tl_tiling *tiling = tl_make_tiling(arena, analysis, axes);
  double effort = 0;
  for (int i = 0; i < analysis->accesses.count; i++) {
    const tl_pattern *pattern = &tiling->patterns[i];
    tl_axes at_once = pattern->granularity == TL_BY_TILES || pattern->rows_adjoin ? axes
                      : pattern->granularity == TL_BY_ROWS ? tl_axis_bit(pattern->column_axis)
                                                           : 0;
    effort += count_tiles(analysis, analysis->accesses.items[i].axes, at_once);
  }
  TL_EACH (item, analysis->program->nodes) {
    tl_origin origin = analysis->values[(*item)->id].origin;
    if (origin != TL_UNUSED)
      effort += count_tiles(analysis, (*item)->axes | (*item)->reduced,
                            origin == TL_GENERATED ? 0 : axes);
  }
  return effort;
}

static int by_effort(const void *left, const void *right) {
  const scored_tiling *a = left, *b = right;
  if (a->effort != b->effort)
    return a->effort < b->effort ? -1 : 1;
  return a->axes < b->axes ? 1 : -1;
}

// The longest axes, and the longest summed axis of each contraction.
static tl_axes candidate_axes(const tl_analysis *analysis) {
  const tl_program *program = analysis->program;
  tl_axes used = analysis->reduced, chosen = 0;
  TL_EACH (access, analysis->accesses)
    used |= access->axes;
  for (int i = 0; i < program->nodes.count + CANDIDATE_AXES; i++) {
    tl_axes among = used & ~chosen & ~analysis->sequential;
    if (i < program->nodes.count) {
      const tl_node *node = program->nodes.items[i];
      bool is_product = node->kind == TL_NODE_CONTRACT && analysis->values[i].origin != TL_UNUSED;
      among = is_product && !(node->reduced & chosen) ? node->reduced & ~analysis->sequential : 0;
    }
    int longest = -1;
    TL_EACH_AXIS (axis, among)
      if (longest < 0 || program->axes.items[axis].extent > program->axes.items[longest].extent)
        longest = axis;
    if (tl_axes_count(chosen) < CANDIDATE_AXES)
      chosen |= tl_axis_bit(longest);
  }
  return chosen;
}

void tl_choose_tilings(tl_arena *arena, tl_analysis *analysis) {
  tl_arena *scratch = tl_arena_create();
  TL_LIST(scored_tiling) scored = {0};
  tl_axes candidates = candidate_axes(analysis), axes = 0;
  do {
    if (tl_can_tile(analysis, axes))
      TL_APPEND(arena, scored, (scored_tiling){axes, effort_of(scratch, analysis, axes)});
    tl_arena_reset(scratch);
    axes = (axes - candidates) & candidates; // the next subset
  } while (axes);
  tl_arena_destroy(scratch);
  if (scored.count)
    qsort(scored.items, scored.count, sizeof *scored.items, by_effort);
  for (int i = 0; i < scored.count && i < TILINGS_KEPT; i++)
    if (scored.items[i].effort <= 3 * scored.items[0].effort)
      TL_APPEND(arena, analysis->tilings, tl_make_tiling(arena, analysis, scored.items[i].axes));
}
