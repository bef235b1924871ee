// Which tensors must be stored, and where each would lie.
#include "graph/order.h"
#include "support/integer.h"

#include <string.h>

// Long chains of views are cut, so that no kernel is too deep to analyse.
enum { LONGEST_VIEW_CHAIN = 64 };

static void give_home(tl_partition *partition, const tl_graph_tensor *tensor, int *constants) {
  tl_arena *arena = partition->job->arena;
  tl_home *home = &partition->homes[tensor->id];
  const tl_argument *given = tensor->argument ? tensor->argument : tensor->result;
  if (given) {
    home->storage = &partition->launch->storages.items[given->storage];
    home->offset = given->offset;
    memcpy(home->strides, given->strides, sizeof home->strides);
    return;
  }
  tl_storage *storage = TL_NEW(arena, tl_storage);
  *storage = (tl_storage){tensor->form ? tl_format(arena, "%s_%d", tensor->operation, tensor->id)
                                       : tl_format(arena, "constant_%d", (*constants)++),
                          tensor->type, tensor->type, tensor->elements};
  home->storage = storage;
  tl_lay_out(tensor, TL_ROW_MAJOR, home);
}

bool tl_can_take_donor(const tl_partition *partition, const tl_graph_tensor *result) {
  const tl_argument *donor = result->donor ? result->donor->argument : NULL;
  if (!donor)
    return false;
  const tl_storage *storage = &partition->launch->storages.items[donor->storage];
  int viewers = partition->launch->bases.count;
  TL_EACH (argument, partition->launch->arguments)
    viewers +=
        argument->kind == TL_ARGUMENT_TENSOR &&
        (argument->storage == donor->storage || argument->storage == result->result->storage);
  const tl_storage *own = &partition->launch->storages.items[result->result->storage];
  return viewers == 2 && !memcmp(&storage->local, &own->local, sizeof own->local) &&
         storage->store_as == result->type && storage->type == result->type &&
         storage->elements == result->elements && tl_argument_is_dense(donor) &&
         tl_argument_is_dense(result->result);
}

// Counts the uses of the tensors that the results need.
static int *count_uses(const tl_graph *graph, tl_arena *arena) {
  int *uses = TL_NEW_ARRAY(arena, int, graph->tensors.count);
  for (int id = graph->tensors.count - 1; id >= 0; id--) {
    const tl_graph_tensor *tensor = graph->tensors.items[id];
    uses[id] += tensor->result != NULL;
    TL_EACH (operand, tensor->operands)
      if (*operand && uses[id])
        uses[(*operand)->id]++;
  }
  return uses;
}

static bool reads(const tl_graph_tensor *tensor, const tl_graph_tensor *wanted) {
  TL_EACH (operand, tensor->operands)
    if (*operand == wanted)
      return true;
  return false;
}

// Where nothing else needs the base of a patch, the patch is written over it. A chain of them lies
// in one storage, which is a donated argument's if the chain starts from that.
static void patch_in_place(tl_partition *partition, const tl_graph_tensor *last, const int *uses) {
  tl_home *homes = partition->homes, shared = homes[last->id];
  tl_graph_tensors chain = {0};
  for (const tl_graph_tensor *at = last; at->patch; at = at->patch->base) {
    const tl_graph_tensor *base = at->patch->base;
    bool is_donor = base == last->donor && tl_can_take_donor(partition, last);
    if (uses[base->id] != 1 || !reads(at, base) || !(tl_has_kernel(partition, base) || is_donor))
      break;
    shared.storage = is_donor ? homes[base->id].storage : shared.storage;
    TL_APPEND(partition->job->arena, chain, at);
  }
  shared.is_stored = shared.is_fixed = true;
  TL_EACH (link, chain) {
    shared.is_patched = true;
    homes[(*link)->id] = shared;
    shared.is_patched = false;
    if ((*link)->patch->base->form)
      homes[(*link)->patch->base->id] = shared;
  }
}

// Marks the stored tensors behind the views that an exact operation reads.
static void fix_exact_operands(tl_partition *partition, const int *uses) {
  const tl_graph *graph = partition->graph;
  bool *is_exact = TL_NEW_ARRAY(partition->job->arena, bool, graph->tensors.count);
  for (int id = graph->tensors.count - 1; id >= 0; id--) {
    const tl_graph_tensor *tensor = graph->tensors.items[id];
    tl_home *home = &partition->homes[id];
    home->is_fixed |= is_exact[id] && home->is_stored;
    bool passes_on = tensor->form && (tensor->form->is_exact || (is_exact[id] && !home->is_stored));
    TL_EACH (operand, tensor->operands)
      if (*operand && uses[id] && passes_on)
        is_exact[(*operand)->id] = true;
  }
}

tl_partition tl_partition_unfused(tl_job *job, const tl_graph *graph, const tl_launch *launch,
                                  const tl_problem *setting) {
  tl_arena *arena = job->arena;
  int count = graph->tensors.count, constants = 0;
  tl_partition partition = {
      job, graph, launch, setting, TL_NEW_ARRAY(arena, tl_home, count), TL_NEW(arena, tl_table)};
  partition.estimates->arena = arena;
  int *uses = count_uses(graph, arena), *chain = TL_NEW_ARRAY(arena, int, count);
  for (int id = 0; id < count; id++) {
    const tl_graph_tensor *tensor = graph->tensors.items[id];
    tl_home *home = &partition.homes[id];
    TL_EACH (operand, tensor->operands)
      chain[id] = (int)tl_max(chain[id], *operand ? chain[(*operand)->id] + 1 : 0);
    home->is_fixed = !tensor->form || tensor->result;
    home->is_stored = uses[id] && (home->is_fixed || tensor->form->kind != TL_FORM_VIEW ||
                                   chain[id] > LONGEST_VIEW_CHAIN);
    chain[id] = home->is_stored ? 0 : chain[id];
    if (home->is_stored)
      give_home(&partition, tensor, &constants);
  }
  tl_order_dimensions(&partition);
  for (int id = count - 1; id >= 0; id--)
    if (partition.homes[id].is_stored && !partition.homes[id].is_patched)
      patch_in_place(&partition, graph->tensors.items[id], uses);
  fix_exact_operands(&partition, uses);
  return partition;
}

tl_partition tl_partition_copy(const tl_partition *partition) {
  tl_partition copy = *partition;
  int count = partition->graph->tensors.count;
  copy.homes = TL_NEW_ARRAY(partition->job->arena, tl_home, count);
  memcpy(copy.homes, partition->homes, count * sizeof *copy.homes);
  return copy;
}
