#include "mapping/cuts.h"

#include "mapping/reach.h"
#include "support/integer.h"
#include "support/text.h"

#include <inttypes.h>
#include <string.h>

static int most_even_cut(const tl_problem *problem, tl_view view) {
  int64_t page = view.tiled ? problem->analysis->tile_size : 1,
          chips = problem->machine->chip_count;
  int64_t pages[TL_VIEW_RANK] = {view.batches, tl_ceil_divide(view.rows, page),
                                 view.tiled ? tl_ceil_divide(view.columns, page) : 1};
  int best = TL_ROWS;
  for (int i = 0; i < TL_VIEW_RANK; i++)
    if ((double)tl_ceil_divide(pages[i], chips) / pages[i] <
        (double)tl_ceil_divide(pages[best], chips) / pages[best])
      best = i;
  return best;
}

// The dimension of the view whose cuts are cuts of the tensor's, or -1.
static int view_dimension(const tl_storage *storage, tl_view view, int dimension) {
  int64_t span = 1;
  for (int i = dimension; i < storage->rank; i++)
    span *= storage->shape[i];
  if (span == storage->elements)
    return view.batches > 1 ? TL_BATCHES : TL_ROWS;
  if (span == view.rows * view.columns)
    return TL_ROWS;
  return view.tiled && span == view.columns ? TL_COLUMNS : -1;
}

static int chip_dimension(const tl_machine *machine, const char *name, size_t length) {
  for (int d = 0; d < machine->dimension_count; d++) {
    const tl_dimension *dimension = &machine->dimensions[d];
    if (dimension->spans_chips && strlen(dimension->name) == length &&
        !strncasecmp(dimension->name, name, length))
      return d;
  }
  return -1;
}

static const char *describe_slice(tl_arena *arena, const tl_machine *machine) {
  tl_text text = {arena};
  for (int d = 0; d < machine->dimension_count; d++)
    if (machine->dimensions[d].spans_chips)
      tl_text_print(&text, "%s%s (%d chips)", text.length ? ", " : "", machine->dimensions[d].name,
                    machine->dimensions[d].size);
  return text.length ? text.data : "none, as it is one chip";
}

bool tl_cut_storage(tl_job *job, const tl_problem *problem, tl_view view, int index,
                    int64_t cuts[TL_MAX_DIMENSIONS]) {
  const tl_machine *machine = problem->machine;
  const tl_storage *storage = &problem->analysis->program->storages.items[index];
  tl_location location = problem->analysis->program->location;
  for (int d = 0; d < machine->dimension_count; d++)
    cuts[d] = !storage->sharding && machine->dimensions[d].spans_chips
                  ? most_even_cut(problem, view)
                  : -1;
  int dimension = 0;
  int64_t shards = 1;
  for (const char *at = storage->sharding; at && *at;) {
    size_t length = strcspn(at, "+,");
    int d = chip_dimension(machine, at, length);
    if (length && (d < 0 || cuts[d] >= 0 || dimension >= storage->rank))
      return job &&
             TL_FAIL(job, location,
                     "'%s' cannot be sharded over '%.*s': each dimension of the slice may cut "
                     "it once, and those of %s are %s",
                     storage->name, (int)length, at, machine->name,
                     describe_slice(job->arena, machine));
    if (length) {
      shards *= machine->dimensions[d].size;
      cuts[d] = view_dimension(storage, view, dimension);
      if (storage->shape[dimension] % shards)
        return job && TL_FAIL(job, location,
                              "dimension %d of '%s' has %" PRId64
                              " elements, which do not divide evenly over %" PRId64 " chips",
                              dimension, storage->name, storage->shape[dimension], shards);
      if (cuts[d] < 0)
        return job && TL_FAIL(job, location,
                              "'%s' is held as %" PRId64 " x %" PRId64 " x %" PRId64
                              ", which cannot be cut along its dimension %d; shard its first",
                              storage->name, view.batches, view.rows, view.columns, dimension);
    }
    at += length;
    dimension += *at == ',';
    shards = *at == ',' ? 1 : shards;
    at += *at != '\0';
  }
  return true;
}

static tl_axes axes_along(const tl_terms *terms, int tile_axis) {
  tl_axes axes = tile_axis < 0 ? 0 : tl_axis_bit(tile_axis);
  TL_EACH (term, terms->terms)
    axes |= term->atom->axes;
  return axes;
}

void tl_axes_across_cuts(const tl_problem *problem, const tl_tiling *tiling, int index,
                         tl_axes across[TL_MAX_DIMENSIONS]) {
  const tl_access *access = &problem->analysis->accesses.items[index];
  const tl_pattern *pattern = &tiling->patterns[index];
  tl_view view = tiling->views[access->storage];
  int64_t cuts[TL_MAX_DIMENSIONS];
  bool is_given = problem->analysis->program->storages.items[access->storage].sharding &&
                  tl_cut_storage(NULL, problem, view, access->storage, cuts);
  const tl_axes sides[TL_VIEW_RANK] = {axes_along(&pattern->batch, -1),
                                       axes_along(&pattern->row, pattern->row_axis),
                                       axes_along(&pattern->column, pattern->column_axis)};
  for (int d = 0; d < problem->machine->dimension_count; d++)
    across[d] = !is_given || cuts[d] < 0 ? ~0U : view.tiled ? sides[cuts[d]] : access->axes;
}
