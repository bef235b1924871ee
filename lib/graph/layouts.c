// Each kernel would lay its tensors out in its own way. Where they differ, the layout that costs
// them least together is chosen: one of their views in tiles, or else rows, which suit every
// access.
#include "graph/sequence.h"

#include <math.h>

typedef struct {
  tl_sequence_kernel *kernel;
  int slot;
} use;
typedef TL_LIST(use) uses;

tl_sequence_tensor *tl_leader_of(tl_sequence_tensor *tensor) {
  while (tensor->twin != tensor)
    tensor = tensor->twin = tensor->twin->twin;
  return tensor;
}

tl_agreed_layout *tl_kernel_layouts(tl_arena *arena, const tl_sequence_kernel *kernel) {
  tl_agreed_layout *layouts = TL_NEW_ARRAY(arena, tl_agreed_layout, kernel->outline.storages.count);
  for (int i = 0; i < kernel->outline.storages.count; i++)
    layouts[i] = tl_leader_of(kernel->tensors[i])->layout;
  return layouts;
}

static double estimate(const tl_sequence *sequence, tl_sequence_kernel *kernel) {
  const tl_partition *partition = &sequence->partition;
  kernel->estimate = tl_estimate_with(partition, &kernel->outline,
                                      tl_kernel_layouts(partition->job->arena, kernel));
  return kernel->launch_count * kernel->estimate->model_us;
}

static uses uses_of(const tl_sequence *sequence, const tl_sequence_tensor *leader) {
  uses found = {0};
  TL_EACH (kernel, sequence->kernels)
    for (int slot = 0; slot < (*kernel)->outline.storages.count; slot++)
      if (tl_leader_of((*kernel)->tensors[slot]) == leader)
        TL_APPEND(sequence->partition.job->arena, found, (use){*kernel, slot});
  return found;
}

static tl_view view_of(use own) {
  return own.kernel->estimate->uses[own.slot].view;
}

// A kernel may have been simplified so far that it has no view of a tensor.
static bool all_have(uses all, tl_view view) {
  TL_EACH (own, all)
    if (view_of(*own).columns && !tl_same_view(view_of(*own), view))
      return false;
  return true;
}

static double try_view(const tl_sequence *sequence, tl_sequence_tensor *leader, uses all,
                       tl_view view) {
  double total_us = 0;
  leader->layout = (tl_agreed_layout){true, view};
  TL_EACH (own, all)
    total_us += estimate(sequence, own->kernel);
  return total_us;
}

// The layouts agreed so far may leave a kernel no tiling. Rows always do.
static void fall_back_to_rows(const tl_sequence *sequence, const tl_sequence_kernel *kernel) {
  for (int slot = 0; slot < kernel->outline.storages.count; slot++) {
    tl_sequence_tensor *leader = tl_leader_of(kernel->tensors[slot]);
    if (!leader->layout.view.tiled || !isinf(kernel->estimate->model_us))
      continue;
    uses all = uses_of(sequence, leader);
    try_view(sequence, leader, all, tl_shared_view(leader->storage));
    TL_EACH (own, all)
      fall_back_to_rows(sequence, own->kernel);
  }
}

static void settle(const tl_sequence *sequence, tl_sequence_tensor *leader, uses all) {
  TL_LIST(tl_view) views = {0};
  TL_EACH (own, all)
    if (view_of(*own).tiled)
      TL_APPEND(sequence->partition.job->arena, views, view_of(*own));
  tl_view best = tl_shared_view(leader->storage);
  double least_us = try_view(sequence, leader, all, best);
  TL_EACH (view, views) {
    double time_us = try_view(sequence, leader, all, *view);
    best = time_us < least_us ? *view : best;
    least_us = fmin(least_us, time_us);
  }
  try_view(sequence, leader, all, best);
  TL_EACH (own, all)
    fall_back_to_rows(sequence, own->kernel);
}

static tl_view common_view(const tl_sequence_tensor *leader, uses all) {
  TL_EACH (own, all)
    if (view_of(*own).tiled)
      return view_of(*own);
  return tl_shared_view(leader->storage);
}

// Settling one tensor can change a kernel's plan, and so its views of others.
static bool settle_conflicts(const tl_sequence *sequence) {
  bool changed = false;
  TL_EACH (item, sequence->tensors) {
    tl_sequence_tensor *tensor = *item;
    uses all =
        tensor->twin == tensor && !tensor->layout.is_agreed ? uses_of(sequence, tensor) : (uses){0};
    if (all.count > 1 && !all_have(all, common_view(tensor, all))) {
      settle(sequence, tensor, all);
      changed = true;
    }
  }
  return changed;
}

void tl_agree_layouts(tl_sequence *sequence) {
  TL_EACH (launch, sequence->launches)
    for (int slot = 0; slot < launch->kernel->outline.storages.count; slot++)
      tl_leader_of(launch->tensors[slot])->twin = tl_leader_of(launch->kernel->tensors[slot]);
  TL_EACH (kernel, sequence->kernels)
    estimate(sequence, *kernel);
  while (settle_conflicts(sequence))
    continue;
  TL_EACH (item, sequence->tensors) {
    tl_sequence_tensor *tensor = *item;
    uses all =
        tensor->twin == tensor && !tensor->layout.is_agreed ? uses_of(sequence, tensor) : (uses){0};
    if (all.count)
      tensor->layout = (tl_agreed_layout){all.count > 1, common_view(tensor, all)};
  }
  TL_EACH (tensor, sequence->tensors)
    (*tensor)->layout = tl_leader_of(*tensor)->layout;
}
