#include "mapping/local_homes.h"

#include "mapping/limits.h"
#include "support/integer.h"
#include "support/text.h"

#include <inttypes.h>

// Scalar code would do no better.
#define REFUSE(job, ...) ((job) && ((job)->is_final = true) && TL_FAIL(job, __VA_ARGS__))

static int64_t columns_of(const tl_storage *storage, tl_view view) {
  return view.tiled || storage->local.follows_view ? view.columns
                                                   : storage->shape[storage->rank - 1];
}

// A page that is no tile is a shard's part of a row.
tl_local_shards tl_shards_in_view(const tl_storage *storage, tl_view view, int tile_size) {
  const tl_local_home *home = &storage->local;
  if (home->cut == TL_OFF_CHIP)
    return (tl_local_shards){0};
  tl_local_shards shards = {home->cut, {home->cores[0], home->cores[1]}, home->column_major};
  int64_t page[] = {view.tiled ? tile_size : 1, view.tiled ? tile_size : view.columns};
  int64_t columns = columns_of(storage, view);
  shards.pages[1] = tl_ceil_divide(columns, page[1]);
  shards.pages[0] = view.tiled ? view.batches * tl_ceil_divide(view.rows, tile_size)
                               : tl_ceil_divide(view.rows, shards.pages[1]);
  shards.shard[0] = home->shard[0] ? tl_ceil_divide(home->shard[0], page[0])
                                   : tl_ceil_divide(shards.pages[0], tl_home_ways(home, 0));
  shards.shard[1] = tl_ceil_divide(tl_home_width(home, columns, tile_size), page[1]);
  for (int side = 0; side < 2 && home->cut == TL_BY_BLOCK; side++) {
    int64_t *cores = &shards.cores[side == home->column_major];
    *cores = tl_min(*cores, tl_ceil_divide(shards.pages[side], shards.shard[side]));
  }
  return shards;
}

tl_local_shards tl_shards_of(const tl_schedule *schedule, int storage) {
  const tl_analysis *analysis = schedule->problem->analysis;
  return tl_shards_in_view(&analysis->program->storages.items[storage],
                           schedule->tiling->views[storage], analysis->tile_size);
}

int64_t tl_resident_bytes(const tl_schedule *schedule) {
  const tl_problem *problem = schedule->problem;
  int64_t bytes = 0;
  for (int i = 0; i < problem->analysis->program->storages.count; i++) {
    if (!tl_is_local(problem, i))
      continue;
    tl_local_shards shards = tl_shards_of(schedule, i);
    bytes = tl_add(bytes, tl_held_bytes(&shards, tl_page_bytes(problem, schedule->tiling, i)));
  }
  return bytes;
}

static bool check_cores(tl_job *job, const tl_problem *problem, const tl_storage *storage) {
  const tl_machine *machine = problem->machine;
  tl_location location = problem->analysis->program->location;
  if (machine->is_single_threaded || machine->chip_count > 1)
    return REFUSE(job, location,
                  "the cores of %s cannot hold '%s' between kernels; leave out 'local'",
                  machine->name, storage->name);
  const int64_t *cores = storage->local.cores;
  int across = machine->dimensions[0].size;
  int down = machine->dimension_count > 1 ? machine->dimensions[1].size : 1;
  return (cores[0] <= across && cores[1] <= down) ||
         REFUSE(job, location,
                "'%s' is sharded over %" PRId64 " x %" PRId64 " cores, and %s has %d x %d",
                storage->name, cores[0], cores[1], machine->name, across, down);
}

static bool check_shards(tl_job *job, const tl_schedule *schedule, int index) {
  const tl_program *program = schedule->problem->analysis->program;
  const tl_storage *storage = &program->storages.items[index];
  tl_view view = schedule->tiling->views[index];
  tl_local_shards shards = tl_shards_of(schedule, index);
  if (columns_of(storage, view) % view.columns)
    return REFUSE(job, program->location,
                  "'%s' is held in rows, so the %" PRId64
                  " columns of a shard must divide its %" PRId64
                  "; give another 'shard', or cut it by height",
                  storage->name, view.columns, columns_of(storage, view));
  return tl_shards_are_valid(&shards) ||
         REFUSE(job, program->location,
                "'%s' is %" PRId64 " x %" PRId64 " %s, which shards of %" PRId64 " x %" PRId64
                " do not cover by %s on %" PRId64 " x %" PRId64
                " cores; give larger ones, or no 'shard'",
                storage->name, shards.pages[0], shards.pages[1], view.tiled ? "tiles" : "pages",
                shards.shard[0], shards.shard[1], tl_local_cut_names[shards.cut - 1],
                storage->local.cores[0], storage->local.cores[1]);
}

bool tl_check_local_homes(tl_job *job, const tl_schedule *schedule) {
  const tl_problem *problem = schedule->problem;
  const tl_program *program = problem->analysis->program;
  for (int i = 0; i < program->storages.count; i++)
    if (tl_is_local(problem, i) &&
        !(check_cores(job, problem, &program->storages.items[i]) && check_shards(job, schedule, i)))
      return false;
  int64_t bytes = tl_resident_bytes(schedule), room = tl_usable_local_bytes(problem);
  return bytes < room ||
         REFUSE(job, program->location,
                "the shards of the local tensors take %s of each core, and one of %s has %s free; "
                "use more cores, or leave a tensor off chip",
                tl_format_bytes(job->arena, (double)bytes), problem->machine->name,
                tl_format_bytes(job->arena, (double)room));
}
