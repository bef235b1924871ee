// Neighbouring launches that do not depend on each other may run at once. A kernel has one plan, so
// launches are joined wherever the same kernels meet, or nowhere.
#include "graph/steps.h"

#include <math.h>
#include <string.h>

tl_snapshot tl_take_snapshot(tl_arena *arena, const tl_sequence *sequence) {
  tl_snapshot snapshot = {*sequence,
                          TL_NEW_ARRAY(arena, tl_sequence_launch, sequence->launches.count),
                          TL_NEW_ARRAY(arena, tl_sequence_kernel, sequence->kernels.count)};
  memcpy(snapshot.launches, sequence->launches.items,
         sequence->launches.count * sizeof *snapshot.launches);
  for (int i = 0; i < sequence->kernels.count; i++)
    snapshot.kernels[i] = *sequence->kernels.items[i];
  return snapshot;
}

void tl_restore(tl_sequence *sequence, const tl_snapshot *snapshot) {
  *sequence = snapshot->sequence;
  memcpy(sequence->launches.items, snapshot->launches,
         sequence->launches.count * sizeof *snapshot->launches);
  for (int i = 0; i < sequence->kernels.count; i++)
    *sequence->kernels.items[i] = snapshot->kernels[i];
}

static bool uses_result_of(const tl_sequence_launch *user, const tl_sequence_launch *writer) {
  for (int slot = 0; slot < user->kernel->outline.storages.count; slot++)
    if (user->tensors[slot] == writer->tensors[writer->kernel->written_slot])
      return true;
  return false;
}

// Whether it, and those beside it, could run with the step before.
bool tl_may_join_step(const tl_sequence *sequence, int launch) {
  const tl_sequence_launch *launches = sequence->launches.items;
  if (!launch)
    return false;
  int start = tl_start_of_step(sequence, launch - 1), end = tl_end_of_step(sequence, launch);
  for (const tl_sequence_launch *late = &launches[launch]; late < &launches[end]; late++)
    for (const tl_sequence_launch *early = &launches[start]; early < &launches[launch]; early++)
      if (!early->kernel->probe || !late->kernel->probe || uses_result_of(early, late) ||
          uses_result_of(late, early))
        return false;
  return end - start <= sequence->partition.setting->machine->dimensions[1].size;
}

static tl_probed probe_on_band(const tl_sequence_kernel *kernel, int band) {
  tl_sequence_kernel narrower = *kernel;
  narrower.band = band;
  return tl_probe_kernel(&narrower, INT64_MAX);
}

// Takes a row from the kernel that is then fastest, again and again.
static bool fit_step(const tl_sequence *sequence, int start, int end) {
  const tl_sequence_launch *launches = sequence->launches.items;
  int height = sequence->partition.setting->machine->dimensions[1].size;
  for (;;) {
    tl_sequence_kernel *giver = NULL;
    double least_us = INFINITY;
    int rows = 0;
    for (int i = start; i < end; i++) {
      tl_sequence_kernel *kernel = launches[i].kernel;
      kernel->band = kernel->band ? kernel->band : height - 1;
      rows += kernel->band;
      double time_us =
          kernel->band > 1 ? probe_on_band(kernel, kernel->band - 1).model_us : INFINITY;
      giver = time_us < least_us ? kernel : giver;
      least_us = fmin(least_us, time_us);
    }
    if (rows <= height || !giver)
      return rows <= height;
    giver->band--;
  }
}

bool tl_fit_bands(tl_sequence *sequence) {
  for (int start = 0, end; start < sequence->launches.count; start = end) {
    end = tl_end_of_step(sequence, start);
    if (end - start > 1 && !fit_step(sequence, start, end))
      return false;
  }
  return true;
}

static void try_joining(tl_arena *arena, tl_sequence *sequence, const tl_sequence_kernel *early,
                        const tl_sequence_kernel *late) {
  double limit_us = tl_time_steps(sequence);
  tl_snapshot before = tl_take_snapshot(arena, sequence);
  for (int i = 1; i < sequence->launches.count; i++) {
    tl_sequence_launch *launch = &sequence->launches.items[i];
    if (launch[-1].kernel == early && launch->kernel == late && tl_may_join_step(sequence, i)) {
      launch->is_beside = true;
      limit_us -= TL_LEAST_GAIN * (early->probed.model_us + late->probed.model_us);
    }
  }
  if (!tl_fit_bands(sequence) || !(tl_time_steps(sequence) < limit_us))
    tl_restore(sequence, &before);
}

void tl_run_side_by_side(tl_sequence *sequence) {
  tl_arena *arena = tl_arena_create(), *scratch = tl_arena_create();
  tl_table tried = {arena};
  for (int i = 1; i < sequence->launches.count; i++) {
    const tl_sequence_launch *launch = &sequence->launches.items[i];
    const tl_sequence_kernel *pair[] = {launch[-1].kernel, launch->kernel};
    void **was_tried = tl_table_slot(&tried, pair, sizeof pair);
    if (*was_tried || !tl_may_join_step(sequence, i))
      continue;
    *was_tried = &tried;
    try_joining(scratch, sequence, pair[0], pair[1]);
    tl_arena_reset(scratch);
  }
  tl_arena_destroy(scratch);
  tl_arena_destroy(arena);
}
