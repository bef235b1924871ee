// Which intermediates stay in the cores' local memories, and in what shards. A tensor has one home
// for all its kernels, so each pays for the part that lies on other cores than it would like.
#include "graph/steps.h"

#include "mapping/local_homes.h"

#include <math.h>
#include <string.h>

static bool uses(const tl_sequence_kernel *kernel, const tl_sequence_tensor *leader) {
  for (int slot = 0; slot < kernel->outline.storages.count; slot++)
    if (tl_leader_of(kernel->tensors[slot]) == leader)
      return true;
  return false;
}

static tl_local_shards shards_with(const tl_sequence *sequence, const tl_sequence_tensor *tensor,
                                   tl_local_home home) {
  tl_storage storage = {.local = home};
  return tl_shards_in_view(&storage, tensor->layout.view,
                           sequence->partition.setting->machine->matrix.tile_rows);
}

static void propose_box(tl_arena *arena, const tl_sequence *sequence,
                        const tl_sequence_tensor *tensor, const int cores[2],
                        tl_local_homes *homes) {
  tl_local_cut last = tensor->layout.view.tiled ? TL_BY_BLOCK : TL_BY_HEIGHT;
  for (tl_local_cut cut = TL_BY_HEIGHT; cut <= last; cut++)
    for (int column_major = 0; column_major <= (cut == TL_BY_BLOCK); column_major++) {
      tl_local_home home = {cut, {cores[0], cores[1]}, column_major, .follows_view = true};
      tl_local_shards shards = shards_with(sequence, tensor, home);
      bool is_new = tl_shards_are_valid(&shards);
      TL_EACH (known, *homes) {
        tl_local_shards other = shards_with(sequence, tensor, *known);
        is_new &= memcmp(&shards, &other, sizeof shards) != 0;
      }
      if (is_new)
        TL_APPEND(arena, *homes, home);
    }
}

// The whole grid takes least of each core. The cores of a kernel let it find its blocks at home.
tl_local_homes tl_propose_homes(tl_arena *arena, const tl_sequence *sequence,
                                tl_sequence_tensor *leader) {
  const tl_dimension *grid = sequence->partition.setting->machine->dimensions;
  tl_local_homes homes = {0};
  propose_box(arena, sequence, leader, (int[]){grid[0].size, grid[1].size}, &homes);
  TL_EACH (kernel, sequence->kernels)
    if (uses(*kernel, leader) && (*kernel)->probed.plan)
      propose_box(arena, sequence, leader, (*kernel)->probed.cores, &homes);
  return homes;
}

// The time of the shortest kernel that uses the tensor or a twin; zero if it must stay off chip.
static double time_at_stake(const tl_sequence *sequence, const tl_sequence_tensor *leader) {
  TL_EACH (tensor, sequence->tensors)
    if (tl_leader_of(*tensor) == leader && (*tensor)->role != TL_ROLE_INTERMEDIATE)
      return 0;
  double least_us = INFINITY;
  TL_EACH (item, sequence->kernels) {
    const tl_sequence_kernel *kernel = *item;
    if (uses(kernel, leader))
      least_us = fmin(least_us, kernel->probe ? kernel->launch_count * kernel->probed.model_us : 0);
  }
  return least_us;
}

static void choose_home(tl_arena *arena, tl_sequence *sequence, tl_sequence_tensor *leader) {
  double least_us = tl_time_steps(sequence), at_stake_us = time_at_stake(sequence, leader);
  if (!at_stake_us)
    return;
  least_us -= TL_LEAST_GAIN * at_stake_us;
  tl_local_home best = {TL_OFF_CHIP};
  tl_local_homes homes = tl_propose_homes(arena, sequence, leader);
  TL_EACH (home, homes) {
    leader->local = *home;
    double time_us = tl_time_steps(sequence);
    if (time_us < least_us) {
      least_us = time_us;
      best = *home;
    }
  }
  leader->local = best;
}

void tl_keep_tensors_resident(tl_sequence *sequence) {
  tl_arena *arena = tl_arena_create();
  TL_EACH (tensor, sequence->tensors)
    if ((*tensor)->twin == *tensor && (*tensor)->layout.is_agreed && (*tensor)->storage->elements)
      choose_home(arena, sequence, *tensor);
  tl_arena_destroy(arena);
}
