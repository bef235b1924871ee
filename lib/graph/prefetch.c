// An operand that lies off chip may be copied into local memory by a kernel of its own, on spare
// rows of cores, during the step before the one that needs it.
#include "graph/steps.h"

#include "support/text.h"

#include <math.h>
#include <string.h>

typedef struct {
  tl_job *job;
  tl_arena *scratch;
  tl_sequence *sequence;
  tl_sequence_kernel *reader;
  int slot;
} operand;

static bool can_copy(const operand *o) {
  const tl_sequence_tensor *tensor = tl_leader_of(o->reader->tensors[o->slot]);
  tl_view view = tensor->layout.view;
  return o->reader->probe && o->slot != o->reader->written_slot && !tensor->local.cut &&
         view.tiled && view.batches * view.rows * view.columns == tensor->storage->elements;
}

// The home that suits the reader best, and what it saves a launch.
static double best_home(const operand *o, tl_local_home *best) {
  tl_sequence_tensor *leader = tl_leader_of(o->reader->tensors[o->slot]);
  tl_local_homes homes = tl_propose_homes(o->scratch, o->sequence, leader);
  double before_us = o->reader->probed.model_us, least_us = before_us;
  TL_EACH (home, homes) {
    leader->local = *home;
    double time_us = tl_probe_kernel(o->reader, INT64_MAX).model_us;
    *best = time_us < least_us ? *home : *best;
    least_us = fmin(least_us, time_us);
  }
  leader->local = (tl_local_home){TL_OFF_CHIP};
  return before_us - least_us;
}

static tl_sequence_tensor *add_copy(const operand *o, const tl_sequence_tensor *source,
                                    tl_sequence_tensor *leader, tl_local_home home) {
  tl_arena *arena = o->sequence->partition.job->arena;
  tl_storage *storage = TL_NEW(arena, tl_storage);
  *storage = *source->storage;
  storage->name = tl_format(arena, "%s_fetched_%d", storage->name, o->sequence->tensors.count);
  storage->expected = NULL;
  tl_sequence_tensor *copy = TL_NEW(arena, tl_sequence_tensor);
  *copy = (tl_sequence_tensor){storage,
                               source->first_held,
                               TL_ROLE_INTERMEDIATE,
                               .layout = {true, source->layout.view},
                               .twin = leader ? leader : copy,
                               .buffer = copy,
                               .local = home};
  TL_APPEND(arena, o->sequence->tensors, copy);
  return copy;
}

static tl_sequence_tensor **copy_of_slots(tl_arena *arena, tl_sequence_tensor *const *tensors,
                                          int count) {
  return memcpy(TL_NEW_ARRAY(arena, tl_sequence_tensor *, count), tensors, count * sizeof *tensors);
}

// Gives each launch of the reader a copy of its own, and puts the copier's launch before its step.
static void insert_copies(const operand *o, tl_sequence_kernel *copier, tl_local_home home) {
  tl_sequence *sequence = o->sequence;
  tl_arena *arena = sequence->partition.job->arena;
  __typeof__(sequence->launches) all = {0};
  tl_sequence_tensor *leader = NULL;
  for (int start = 0, end; start < sequence->launches.count; start = end) {
    end = tl_end_of_step(sequence, start);
    for (int i = start; i < end; i++) {
      tl_sequence_launch *launch = &sequence->launches.items[i];
      if (launch->kernel != o->reader)
        continue;
      tl_sequence_tensor *pair[] = {launch->tensors[o->slot], NULL};
      pair[1] = add_copy(o, pair[0], leader, home);
      launch->tensors = copy_of_slots(arena, launch->tensors, o->reader->outline.storages.count);
      launch->tensors[o->slot] = pair[1];
      TL_APPEND(arena, all, (tl_sequence_launch){copier, copy_of_slots(arena, pair, 2)});
      if (!leader) {
        leader = pair[1];
        o->reader->tensors = launch->tensors;
        copier->tensors = all.items[all.count - 1].tensors;
      }
    }
    for (int i = start; i < end; i++)
      TL_APPEND(arena, all, sequence->launches.items[i]);
  }
  sequence->launches = all;
}

static bool add_copier(const operand *o, tl_local_home home) {
  tl_sequence *sequence = o->sequence;
  tl_arena *arena = sequence->partition.job->arena;
  const tl_sequence_tensor *source = o->reader->tensors[o->slot];
  tl_sequence_kernel *copier = TL_NEW(arena, tl_sequence_kernel);
  *copier = (tl_sequence_kernel){tl_format(arena, "prefetch%d", sequence->kernels.count + 1),
                                 {o->reader->outline.root, o->reader->outline.heaviest},
                                 .launch_count = o->reader->launch_count,
                                 .written_slot = 1};
  TL_APPEND(arena, sequence->kernels, copier);
  insert_copies(o, copier, home);
  for (int slot = 0; slot < 2; slot++)
    TL_APPEND(arena, copier->outline.storages, copier->tensors[slot]->storage);
  copier->estimate = tl_estimate_copy(&sequence->partition, &copier->outline, source->layout.view);
  tl_make_probe(o->job, sequence, copier);
  for (int i = 0; i < sequence->launches.count; i++)
    if (sequence->launches.items[i].kernel == copier)
      sequence->launches.items[i].is_beside = tl_may_join_step(sequence, i);
  return copier->probe;
}

// What the copies add at the least, where the steps before leave the banks too little time.
static double unhidden_us(const operand *o) {
  const tl_sequence *sequence = o->sequence;
  const tl_machine *machine = sequence->partition.setting->machine;
  const tl_storage *storage = o->reader->tensors[o->slot]->storage;
  double copy_us = tl_bank_us(machine, tl_dtype_bytes(storage->store_as, storage->elements));
  double total_us = 0;
  for (int i = 0; i < sequence->launches.count; i++) {
    if (sequence->launches.items[i].kernel != o->reader)
      continue;
    int start = tl_start_of_step(sequence, i);
    tl_probed before = start ? sequence->launches.items[start - 1].kernel->probed : (tl_probed){0};
    total_us += fmax(copy_us - (before.model_us - tl_bank_us(machine, before.dram_bytes)), 0);
  }
  return total_us;
}

static void try_prefetch(const operand *o) {
  tl_sequence *sequence = o->sequence;
  double before_us = tl_time_steps(sequence), launches = o->reader->launch_count;
  double least_gain_us = TL_LEAST_GAIN * launches * o->reader->probed.model_us;
  tl_local_home home = {TL_OFF_CHIP};
  if (!(launches * best_home(o, &home) - unhidden_us(o) > least_gain_us))
    return;
  tl_sequence_tensor *source = tl_leader_of(o->reader->tensors[o->slot]);
  bool was_agreed = source->layout.is_agreed;
  tl_snapshot before = tl_take_snapshot(o->scratch, sequence);
  source->layout.is_agreed = true;
  if (add_copier(o, home) && tl_fit_bands(sequence) &&
      tl_time_steps(sequence) < before_us - least_gain_us)
    return;
  source->layout.is_agreed = was_agreed;
  tl_restore(sequence, &before);
}

void tl_prefetch_operands(tl_job *job, tl_sequence *sequence) {
  operand o = {job, tl_arena_create(), sequence};
  for (int k = 0, count = sequence->kernels.count; k < count; k++) {
    o.reader = sequence->kernels.items[k];
    for (o.slot = 0; o.slot < o.reader->outline.storages.count; o.slot++) {
      if (can_copy(&o))
        try_prefetch(&o);
      tl_arena_reset(o.scratch);
    }
  }
  tl_arena_destroy(o.scratch);
}
