#include "lower/page_order.h"

#include "machine/assignment.h"
#include "mapping/nearness.h"

void tl_describe_page_order(const tl_builder *b, const tl_schedule *schedule, int storage,
                            MlirOperation op) {
  const tl_machine *machine = schedule->problem->machine;
  tl_page_shards shards;
  const tl_stream *stream = tl_find_near_stream(schedule, storage, &shards);
  if (!stream)
    return;
  tl_arena *arena = tl_arena_create();
  int *cores = TL_NEW_ARRAY(arena, int, shards.shard_count);
  tl_list_shard_cores(schedule, stream, &shards, cores);
  tl_bank_routes *routes = tl_bank_routes_create(arena, machine);
  tl_bank_assignment chosen = tl_assign_banks(arena, routes, machine->movers[stream->mover].network,
                                              !stream->access->load, cores, shards.shard_count);
  // Pages are dealt to the banks in turn, so a place's bank is its remainder.
  int banks = machine->offchip.bank_count, count = shards.shard_count * chosen.lanes;
  int64_t *places = TL_NEW_ARRAY(arena, int64_t, count), sides[TL_MAX_PAGE_SIDES][3];
  int *taken = TL_NEW_ARRAY(arena, int, banks);
  for (int i = 0; i < count; i++)
    places[i] = taken[chosen.banks[i]]++ * banks + chosen.banks[i];
  for (int i = 0; i < shards.side_count; i++) {
    sides[i][0] = shards.sides[i].size;
    sides[i][1] = shards.sides[i].run;
    sides[i][2] = shards.sides[i].count;
  }
  tl_set_attribute(op, tl_integers(b, "page_sides", *sides, 3 * shards.side_count));
  tl_set_attribute(op, tl_integers(b, "page_places", places, count));
  tl_set_attribute(op, tl_integer(b, "df.page_operations", tl_page_operations(shards.side_count)));
  tl_arena_destroy(arena);
}
