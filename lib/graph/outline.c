#include "graph/partition.h"

typedef struct {
  tl_arena *arena;
  const tl_partition *partition;
  tl_outline outline;
  tl_table seen;
} outliner;

int tl_outline_slot(const tl_outline *outline, const tl_storage *storage) {
  int slot = 0;
  while (slot < outline->storages.count && outline->storages.items[slot] != storage)
    slot++;
  return slot;
}

static void add_word(outliner *out, int64_t word) {
  TL_APPEND(out->arena, out->outline.key, word);
}

static void add_home(outliner *out, const tl_graph_tensor *tensor) {
  const tl_home *home = &out->partition->homes[tensor->id];
  const tl_storage *storage = home->storage;
  int slot = tl_outline_slot(&out->outline, storage);
  if (slot == out->outline.storages.count)
    TL_APPEND(out->arena, out->outline.storages, storage);
  const int64_t words[] = {
      slot,          storage->type, storage->store_as, (intptr_t)storage->sharding,
      storage->rank, tensor->rank,  home->offset};
  for (int i = 0; i < TL_LENGTH(words); i++)
    add_word(out, words[i]);
  for (int i = 0; i < TL_HOME_WORDS; i++)
    add_word(out, ((const int64_t *)&storage->local)[i]);
  for (int d = 0; d < storage->rank; d++)
    add_word(out, storage->shape[d]);
  for (int d = 0; d < tensor->rank; d++) {
    add_word(out, tensor->shape[d]);
    add_word(out, home->strides[d]);
  }
}

static void add_operand(outliner *out, const tl_graph_tensor *tensor);

static void add_operation(outliner *out, const tl_graph_tensor *tensor) {
  add_word(out, tensor->form->id);
  add_word(out, tensor->operands.count);
  TL_EACH (operand, tensor->operands)
    add_operand(out, *operand);
  const tl_form *heaviest = out->outline.heaviest->form;
  if (tensor->form->kind > heaviest->kind)
    out->outline.heaviest = tensor;
  out->outline.size += tensor->form->kind != TL_FORM_VIEW;
}

// A tensor that has been seen is named by the place where it starts in the key.
static void add_operand(outliner *out, const tl_graph_tensor *tensor) {
  enum { ABSENT = -1, STORED = -2, COMPUTED = -3 };
  void **seen = tensor ? tl_table_slot(&out->seen, &tensor->id, sizeof tensor->id) : NULL;
  if (!seen || *seen) {
    add_word(out, seen ? *(int *)*seen : ABSENT);
    return;
  }
  *seen = TL_NEW(out->arena, int);
  *(int *)*seen = out->outline.key.count;
  bool is_stored = out->partition->homes[tensor->id].is_stored;
  add_word(out, is_stored ? STORED : COMPUTED);
  if (!is_stored) {
    add_operation(out, tensor);
    return;
  }
  TL_APPEND(out->arena, out->outline.inputs, tensor);
  add_home(out, tensor);
}

tl_outline tl_outline_of(tl_arena *arena, const tl_partition *partition,
                         const tl_graph_tensor *root) {
  outliner out = {arena, partition, {root, root}, {arena}};
  bool is_patched = partition->homes[root->id].is_patched;
  add_word(&out, is_patched);
  if (is_patched) {
    for (int d = 0; d < root->rank; d++) {
      add_word(&out, root->patch->update->shape[d]);
      if (root->patch->update->shape[d] < root->shape[d])
        add_operand(&out, root->patch->starts[d]);
    }
    add_operand(&out, root->patch->update);
    add_operand(&out, root->patch->base);
  } else {
    add_operation(&out, root);
  }
  add_home(&out, root);
  return out.outline;
}
