// Fusing a tensor into the kernels that read it means no longer storing it. Chains of elementwise
// operations are fused outright, and everything else where the modelled time falls.
#include "graph/estimate.h"

#include "support/integer.h"

#include <math.h>

enum { LARGEST_KERNEL = 64, MOST_READERS = 4, LARGEST_REGION = 8 };
// A contraction inside another's factor is done again for each block of the other factor's own
// axes. That is not worth a search unless they could be one block.
enum { WIDEST_FAN_OUT = 512 };
#define LEAST_SAVING 0.05

// What a round may fuse. Epilogues come before producers, which would keep them from fusing.
typedef enum { WITHOUT_CONTRACTIONS, EPILOGUES, ANYTHING } round_kind;

typedef struct {
  tl_graph_tensors inputs, readers;
  const tl_graph_tensor *heaviest;
  int size;
} kernel;

typedef struct {
  tl_partition *partition;
  tl_arena *arena, *scratch;
  kernel *kernels;   // by root
  int64_t *fan_outs; // by tensor: the most products that an element goes into, within its readers
} fuser;

static bool has(tl_graph_tensors tensors, const tl_graph_tensor *wanted) {
  TL_EACH (tensor, tensors)
    if (*tensor == wanted)
      return true;
  return false;
}

static void forget_inputs(fuser *f, const tl_graph_tensor *root) {
  TL_EACH (input, f->kernels[root->id].inputs) {
    tl_graph_tensors *readers = &f->kernels[(*input)->id].readers;
    TL_EACH (reader, *readers)
      if (*reader == root)
        *reader = readers->items[--readers->count];
  }
  f->kernels[root->id].inputs.count = 0;
}

static void survey(fuser *f, const tl_graph_tensor *root) {
  tl_arena_reset(f->scratch);
  tl_outline outline = tl_outline_of(f->scratch, f->partition, root);
  kernel *own = &f->kernels[root->id];
  forget_inputs(f, root);
  own->heaviest = outline.heaviest;
  own->size = outline.size;
  TL_EACH (input, outline.inputs) {
    TL_APPEND(f->arena, own->inputs, *input);
    TL_APPEND(f->arena, f->kernels[(*input)->id].readers, root);
  }
}

static bool contracts(const fuser *f, const tl_graph_tensor *root) {
  return f->kernels[root->id].heaviest->form->kind == TL_FORM_CONTRACTION;
}

// A patch's kernel stays a plain copy, which can write whatever layout its readers want.
static bool may_fuse(const fuser *f, const tl_graph_tensor *tensor) {
  TL_EACH (reader, f->kernels[tensor->id].readers)
    if (f->partition->homes[(*reader)->id].is_patched)
      return false;
  return tl_has_kernel(f->partition, tensor) && !f->partition->homes[tensor->id].is_fixed;
}

static double time_of(fuser *f, tl_graph_tensors roots) {
  double total_us = 0;
  TL_EACH (root, roots) {
    tl_arena_reset(f->scratch);
    tl_outline outline = tl_outline_of(f->scratch, f->partition, *root);
    total_us += outline.size > LARGEST_KERNEL
                    ? INFINITY
                    : tl_estimate_kernel(f->partition, &outline)->model_us;
  }
  return total_us;
}

static tl_view view_in(fuser *f, const tl_graph_tensor *root, const tl_storage *storage) {
  tl_outline outline = tl_outline_of(f->scratch, f->partition, root);
  return tl_estimate_kernel(f->partition, &outline)->uses[tl_outline_slot(&outline, storage)].view;
}

static double added_time(fuser *f, const tl_graph_tensor *root, const tl_storage *storage,
                         tl_view view) {
  tl_outline outline = tl_outline_of(f->scratch, f->partition, root);
  tl_agreed_layout *layouts = TL_NEW_ARRAY(f->scratch, tl_agreed_layout, outline.storages.count);
  layouts[tl_outline_slot(&outline, storage)] = (tl_agreed_layout){true, view};
  return tl_estimate_with(f->partition, &outline, layouts)->model_us -
         tl_estimate_kernel(f->partition, &outline)->model_us;
}

// What it adds that the kernel which writes a tensor and those which read it need one layout.
static double time_to_agree(fuser *f, const tl_graph_tensor *tensor) {
  const tl_storage *storage = f->partition->homes[tensor->id].storage;
  tl_graph_tensors readers = f->kernels[tensor->id].readers;
  tl_view views[] = {view_in(f, tensor, storage), view_in(f, readers.items[0], storage),
                     tl_shared_view(storage)};
  double least_us = INFINITY;
  for (int i = 0; i < TL_LENGTH(views) && least_us > 0; i++) {
    if (!views[i].tiled && i + 1 < TL_LENGTH(views))
      continue;
    double total_us = added_time(f, tensor, storage, views[i]);
    TL_EACH (reader, readers)
      total_us += added_time(f, *reader, storage, views[i]);
    least_us = fmin(least_us, total_us);
  }
  return least_us;
}

static void set_stored(fuser *f, tl_graph_tensors tensors, bool is_stored) {
  TL_EACH (tensor, tensors)
    f->partition->homes[(*tensor)->id].is_stored = is_stored;
}

// The readers of the first of `fused` are all the kernels that then take them in.
static void commit(fuser *f, tl_graph_tensors fused) {
  tl_graph_tensors *readers = &f->kernels[fused.items[0]->id].readers;
  set_stored(f, fused, false);
  while (readers->count)
    survey(f, readers->items[0]);
  TL_EACH (tensor, fused)
    forget_inputs(f, *tensor);
}

static bool fuse_if_faster(fuser *f, tl_graph_tensors fused) {
  tl_graph_tensors readers = f->kernels[fused.items[0]->id].readers;
  set_stored(f, fused, false);
  double together_us = time_of(f, readers);
  set_stored(f, fused, true);
  double apart_us = isinf(together_us) ? 0 : time_of(f, readers) + time_of(f, fused);
  bool is_faster = together_us < apart_us ||
                   (apart_us && together_us < apart_us + time_to_agree(f, fused.items[0]));
  if (is_faster)
    commit(f, fused);
  return is_faster;
}

// By tensor: whether an operation reads its elements several times, or picks among them.
static const bool *find_reread(const fuser *f) {
  const tl_graph *graph = f->partition->graph;
  bool *is_reread = TL_NEW_ARRAY(f->arena, bool, graph->tensors.count);
  for (int id = graph->tensors.count - 1; id >= 0; id--) {
    const tl_graph_tensor *tensor = graph->tensors.items[id];
    bool is_stored = f->partition->homes[id].is_stored;
    TL_EACH (operand, tensor->operands)
      if (*operand)
        is_reread[(*operand)->id] |= is_stored ? tensor->form->kind > TL_FORM_ELEMENTWISE &&
                                                     (tensor->form->kind != TL_FORM_REDUCTION ||
                                                      tensor->form->points > (*operand)->elements)
                                               : is_reread[id];
  }
  return is_reread;
}

static void fuse_elementwise_chains(fuser *f) {
  const tl_graph *graph = f->partition->graph;
  const bool *is_reread = find_reread(f);
  for (int id = graph->tensors.count - 1; id >= 0; id--) {
    const tl_graph_tensor *tensor = graph->tensors.items[id];
    tl_graph_tensors readers = f->kernels[id].readers;
    if (may_fuse(f, tensor) && tensor->form->kind == TL_FORM_ELEMENTWISE && !is_reread[id] &&
        readers.count == 1 && f->kernels[readers.items[0]->id].size < LARGEST_KERNEL / 2 &&
        !contracts(f, readers.items[0]))
      commit(f, (tl_graph_tensors){&tensor, 1});
  }
}

// The tensor and the kernels that serve none but it and `others`, back to the nearest contractions.
// Such a region may be worth fusing where no single step towards it is.
static tl_graph_tensors region_of(const fuser *f, const tl_graph_tensor **members,
                                  tl_graph_tensors others) {
  tl_graph_tensors region = {members, 1};
  for (int i = 0; i < region.count; i++)
    TL_EACH (input, f->kernels[members[i]->id].inputs) {
      bool joins = region.count < LARGEST_REGION && !contracts(f, members[i]) &&
                   may_fuse(f, *input) && !has(region, *input) &&
                   !(contracts(f, *input) && f->fan_outs[members[0]->id] > WIDEST_FAN_OUT);
      TL_EACH (reader, f->kernels[(*input)->id].readers)
        joins &= has(region, *reader) || has(others, *reader);
      if (joins)
        members[region.count++] = *input;
    }
  return region;
}

static bool are_elementwise(const fuser *f, tl_graph_tensors roots) {
  TL_EACH (root, roots)
    if (f->kernels[(*root)->id].heaviest->form->kind != TL_FORM_ELEMENTWISE)
      return false;
  return true;
}

// A long web of elementwise operations with several readers would take a search for each.
static bool try_web(fuser *f, const tl_graph_tensor *tensor) {
  const tl_graph_tensor *members[LARGEST_REGION] = {tensor};
  tl_graph_tensors readers = f->kernels[tensor->id].readers, web = region_of(f, members, readers);
  return web.count == LARGEST_REGION && readers.count <= MOST_READERS && are_elementwise(f, web) &&
         are_elementwise(f, readers) && fuse_if_faster(f, web);
}

static bool try_tensor(fuser *f, const tl_graph_tensor *tensor, round_kind round) {
  tl_graph_tensors readers = f->kernels[tensor->id].readers;
  bool is_heavy = contracts(f, tensor), feeds_contraction = false;
  TL_EACH (reader, readers)
    feeds_contraction |= contracts(f, *reader);
  if (readers.count > (is_heavy ? 1 : MOST_READERS) ||
      (is_heavy && (round < EPILOGUES || f->fan_outs[tensor->id] > WIDEST_FAN_OUT)) ||
      (feeds_contraction && round < ANYTHING))
    return false;
  // Fusing saves no more than the tensor's own kernel, and each search takes time.
  if (feeds_contraction && f->fan_outs[tensor->id] > WIDEST_FAN_OUT &&
      time_of(f, (tl_graph_tensors){&tensor, 1}) < LEAST_SAVING * time_of(f, readers))
    return false;
  const tl_graph_tensor *members[LARGEST_REGION] = {tensor};
  tl_graph_tensors region = region_of(f, members, (tl_graph_tensors){0});
  return (round == ANYTHING && readers.count == 1 && region.count > 1 &&
          fuse_if_faster(f, region)) ||
         fuse_if_faster(f, (tl_graph_tensors){members, 1});
}

// The parts of a concatenation may be worth fusing only together, as they then share their loads.
static bool try_parts(fuser *f, const tl_graph_tensor *whole) {
  const tl_graph_tensor *members[LARGEST_REGION];
  tl_graph_tensors parts = {members};
  TL_EACH (input, f->kernels[whole->id].inputs)
    if (parts.count < LARGEST_REGION && may_fuse(f, *input) && !contracts(f, *input) &&
        f->kernels[(*input)->id].readers.count == 1)
      members[parts.count++] = *input;
  return f->kernels[whole->id].heaviest->form->kind == TL_FORM_MOVE && parts.count > 1 &&
         fuse_if_faster(f, parts);
}

static void pass_on_fan_out(fuser *f, const tl_graph_tensor *tensor) {
  int64_t inherited = f->partition->homes[tensor->id].is_stored ? 0 : f->fan_outs[tensor->id];
  TL_EACH (item, tensor->operands) {
    const tl_graph_tensor *operand = *item;
    if (!operand)
      continue;
    int64_t own = tensor->form->kind == TL_FORM_CONTRACTION
                      ? tensor->form->points / tl_max(operand->elements, 1)
                      : 0;
    f->fan_outs[operand->id] = tl_max(f->fan_outs[operand->id], tl_max(own, inherited));
  }
}

static bool run_round(fuser *f, round_kind round) {
  const tl_graph *graph = f->partition->graph;
  bool changed = false;
  f->fan_outs = TL_NEW_ARRAY(f->arena, int64_t, graph->tensors.count);
  for (int id = graph->tensors.count - 1; id >= 0; id--) {
    const tl_graph_tensor *tensor = graph->tensors.items[id];
    if (tl_has_kernel(f->partition, tensor))
      changed |= try_parts(f, tensor);
    if (may_fuse(f, tensor))
      changed |= try_web(f, tensor) || try_tensor(f, tensor, round);
    pass_on_fan_out(f, tensor);
  }
  return changed;
}

void tl_fuse(tl_partition *partition) {
  fuser f = {partition, tl_arena_create(), tl_arena_create()};
  f.kernels = TL_NEW_ARRAY(f.arena, kernel, partition->graph->tensors.count);
  TL_EACH (tensor, partition->graph->tensors)
    if (tl_has_kernel(partition, *tensor))
      survey(&f, *tensor);
  fuse_elementwise_chains(&f);
  for (round_kind round = WITHOUT_CONTRACTIONS; round <= ANYTHING;)
    round += !run_round(&f, round);
  tl_arena_destroy(f.scratch);
  tl_arena_destroy(f.arena);
}
