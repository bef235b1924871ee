// A placement's rough time does not know whether its tensors would be copied whole to every chip.
// On a large slice most are, and that costs far more than anything that the rough time counts.
#include "plan/shortlist.h"

#include "mapping/sharding.h"
#include "support/integer.h"

enum { FEWEST_IN_SHARDS = 12 };

// Tensors that every plan copies do not count.
static bool works_on_shards(const tl_trials *trials, tl_arena *scratch, const tl_tiling *tiling,
                            const tl_placement *placement) {
  const tl_analysis *analysis = trials->problem->analysis;
  tl_plan plan = tl_placed_plan(trials->problem, placement);
  tl_normalise_plan(trials->terms, &plan);
  tl_arena_reset(scratch);
  const tl_schedule *schedule = tl_expand_plan(scratch, trials->problem, tiling, &plan);
  TL_EACH (access, analysis->accesses) {
    const tl_storage *storage = &analysis->program->storages.items[access->storage];
    if (!storage->is_shared && !storage->is_handed_on &&
        !analysis->storages[access->storage].steers && schedule->shardings &&
        schedule->shardings[access->storage].residence == TL_COPIED)
      return false;
  }
  return true;
}

tl_placements tl_shortlist_placements(tl_trials *trials, tl_axes tiled, int wanted) {
  tl_placements all = tl_list_placements(trials->arena, trials->terms, tiled, true);
  int kept = (int)tl_min(all.list.count, wanted);
  if (trials->problem->machine->chip_count > 1 && kept < all.list.count) {
    const tl_tiling *tiling = tl_make_tiling(trials->arena, trials->problem->analysis, tiled);
    tl_arena *scratch = tl_arena_create();
    for (int i = 0, found = 0; i < all.list.count && found < FEWEST_IN_SHARDS; i++) {
      if (!works_on_shards(trials, scratch, tiling, &all.list.items[i]))
        continue;
      found++;
      if (i >= wanted)
        all.list.items[kept++] = all.list.items[i];
    }
    tl_arena_destroy(scratch);
  }
  all.list.count = kept;
  return all;
}
