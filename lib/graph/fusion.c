// Fusing a tensor into the kernels that read it means no longer storing it. Chains of elementwise
// operations are fused outright, and everything else where the modelled time falls.
#include "graph/estimate.h"

#include <math.h>

enum { LARGEST_KERNEL = 64, MOST_READERS = 4, LARGEST_REGION = 8 };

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
  kernel *kernels; // by root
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

static bool may_fuse(const fuser *f, const tl_graph_tensor *tensor) {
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

static void set_stored(fuser *f, tl_graph_tensors tensors, bool is_stored) {
  TL_EACH (tensor, tensors)
    f->partition->homes[(*tensor)->id].is_stored = is_stored;
}

// The first of `fused` is read by the kernels that remain, and the others only within `fused`.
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
  bool is_faster = together_us < time_of(f, readers) + time_of(f, fused);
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

// The tensor and the kernels that serve it alone, back to the nearest contractions. Such a region
// may be worth fusing where no single step towards it is.
static tl_graph_tensors region_of(const fuser *f, const tl_graph_tensor **members) {
  tl_graph_tensors region = {members, 1};
  for (int i = 0; i < region.count; i++)
    TL_EACH (input, f->kernels[members[i]->id].inputs) {
      bool joins = region.count < LARGEST_REGION && !contracts(f, members[i]) &&
                   may_fuse(f, *input) && !has(region, *input);
      TL_EACH (reader, f->kernels[(*input)->id].readers)
        joins &= has(region, *reader);
      if (joins)
        members[region.count++] = *input;
    }
  return region;
}

static bool try_tensor(fuser *f, const tl_graph_tensor *tensor, round_kind round) {
  tl_graph_tensors readers = f->kernels[tensor->id].readers;
  bool is_heavy = contracts(f, tensor), feeds_contraction = false;
  TL_EACH (reader, readers)
    feeds_contraction |= contracts(f, *reader);
  if (readers.count > (is_heavy ? 1 : MOST_READERS) || (is_heavy && round < EPILOGUES) ||
      (feeds_contraction && round < ANYTHING))
    return false;
  const tl_graph_tensor *members[LARGEST_REGION] = {tensor};
  tl_graph_tensors region = region_of(f, members);
  return (round == ANYTHING && readers.count == 1 && region.count > 1 &&
          fuse_if_faster(f, region)) ||
         fuse_if_faster(f, (tl_graph_tensors){members, 1});
}

static bool run_round(fuser *f, round_kind round) {
  const tl_graph *graph = f->partition->graph;
  bool changed = false;
  for (int id = graph->tensors.count - 1; id >= 0; id--)
    if (may_fuse(f, graph->tensors.items[id]))
      changed |= try_tensor(f, graph->tensors.items[id], round);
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
