// Where the tensors that stay on the cores lie. Arguments and results last throughout. Each
// intermediate takes the lowest place after them that is free for its whole life.
#include "graph/steps.h"

#include "mapping/local_homes.h"
#include "support/integer.h"

#include <string.h>

static int64_t bytes_on_a_core(const tl_sequence *sequence, tl_sequence_tensor *tensor) {
  const tl_machine *machine = sequence->partition.setting->machine;
  tl_storage storage = *tensor->storage;
  storage.local = tl_leader_of(tensor)->local;
  tl_local_shards shards =
      tl_shards_in_view(&storage, tensor->layout.view, machine->matrix.tile_rows);
  return tl_held_bytes(&shards, tl_page_bytes_of(machine, tensor));
}

// A tensor lives from the start of the first step that uses it to the end of the last.
static void find_lives(const tl_sequence *sequence) {
  TL_EACH (tensor, sequence->tensors)
    (*tensor)->first = -1;
  for (int i = 0; i < sequence->launches.count; i++) {
    const tl_sequence_launch *launch = &sequence->launches.items[i];
    for (int slot = 0; slot < launch->kernel->outline.storages.count; slot++) {
      tl_sequence_tensor *tensor = launch->tensors[slot];
      tensor->first = tensor->first < 0 ? tl_start_of_step(sequence, i) : tensor->first;
      tensor->last = tl_end_of_step(sequence, i) - 1;
    }
  }
}

static int64_t end_of(const tl_sequence_tensor *tensor) {
  return tl_add(tensor->local_offset, tensor->local_bytes);
}

// `live` is in the order of its places.
static void place(tl_arena *arena, tl_sequence_tensors *live, tl_sequence_tensor *tensor) {
  int at = 0;
  tensor->local_offset = 0;
  while (at < live->count && live->items[at]->local_offset < end_of(tensor))
    tensor->local_offset = end_of(live->items[at++]);
  TL_APPEND(arena, *live, tensor);
  memmove(live->items + at + 1, live->items + at, (live->count - 1 - at) * sizeof *live->items);
  live->items[at] = tensor;
}

static void enter_step(tl_arena *arena, const tl_sequence *sequence, int start,
                       tl_sequence_tensors *live) {
  int kept = 0;
  TL_EACH (tensor, *live)
    if ((*tensor)->last >= start)
      live->items[kept++] = *tensor;
  live->count = kept;
  for (int i = start, end = tl_end_of_step(sequence, start); i < end; i++) {
    const tl_sequence_launch *launch = &sequence->launches.items[i];
    tl_sequence_tensor *result = launch->tensors[launch->kernel->written_slot];
    if (result->role == TL_ROLE_INTERMEDIATE && result->local_bytes && result->first == start)
      place(arena, live, result);
  }
}

void tl_lay_out_local_memory(tl_sequence *sequence) {
  tl_arena *arena = tl_arena_create();
  int64_t lasting_bytes = 0;
  find_lives(sequence);
  TL_EACH (item, sequence->tensors) {
    tl_sequence_tensor *tensor = *item;
    tensor->local_offset = -1;
    tensor->local_bytes = tl_leader_of(tensor)->local.cut ? bytes_on_a_core(sequence, tensor) : 0;
    if (tensor->role != TL_ROLE_INTERMEDIATE)
      lasting_bytes = tl_add(lasting_bytes, tensor->local_bytes);
  }
  TL_EACH (kernel, sequence->kernels)
    (*kernel)->resident_bytes = 0;
  tl_sequence_tensors live = {0};
  for (int i = 0; i < sequence->launches.count; i++) {
    tl_sequence_kernel *kernel = sequence->launches.items[i].kernel;
    if (!sequence->launches.items[i].is_beside)
      enter_step(arena, sequence, i, &live);
    int64_t bytes = tl_add(lasting_bytes, live.count ? end_of(live.items[live.count - 1]) : 0);
    kernel->fullest_launch = bytes > kernel->resident_bytes ? i : kernel->fullest_launch;
    kernel->resident_bytes = tl_max(kernel->resident_bytes, bytes);
  }
  tl_arena_destroy(arena);
}
