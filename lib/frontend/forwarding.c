#include "frontend/forwarding.h"

#include "frontend/integers.h"

// The stored value is in terms of the axes of this frame and these lanes.
typedef struct forward {
  const tl_frame *frame;
  tl_index lanes;
  const tl_node *value;
  const struct forward *next; // for another execution of the same load
} forward;

static const void **forwards_of(const tl_site *site) {
  return tl_memo_slot(site->evaluator, NULL, site->op.ptr, NULL, TL_SCALAR);
}

// Not NULL once a value has been made from what the load would see without a source.
static const void **was_evaluated(const tl_site *site) {
  return tl_memo_slot(site->evaluator, NULL, site->op.ptr, site->op.ptr, TL_SCALAR);
}

void tl_find_source(const tl_site *site, tl_effects *earlier, tl_effect *load) {
  tl_program *program = site->program;
  const tl_store *read = &load->store;
  int last = earlier->count - 1;
  while (last >= 0 &&
         (earlier->items[last].is_load || earlier->items[last].store.storage != read->storage ||
          earlier->items[last].store.offset != read->offset))
    last--;
  if (last < 0 || read->storage < 0 || *was_evaluated(site))
    return;
  const tl_store *written = &earlier->items[last].store;
  if (earlier->items[last].is_atomic || program->storages.items[read->storage].type != site->type ||
      (written->value->axes | written->predicate->axes) & ~written->offset->axes ||
      tl_depends_on_data(program->arena, read->offset) ||
      tl_node_binary(program, TL_FN_AND, read->predicate, written->predicate) != read->predicate)
    return;
  forward *found = TL_NEW(program->arena, forward);
  *found = (forward){site->frame, *site->index, written->value, *forwards_of(site)};
  *forwards_of(site) = found;
  load->has_source = true;
  load->source = last;
}

// Whether `frame` is among the executions that `general` stands for; if so, says which.
static bool is_instance(const tl_frame *general, const tl_frame *frame, tl_substitution *which) {
  for (; general && frame; general = general->parent, frame = frame->parent) {
    if (!mlirBlockEqual(general->block, frame->block) ||
        !mlirOperationEqual(general->passer, frame->passer))
      return false;
    if (general->counter && general->counter->kind == TL_NODE_AXIS)
      which->of[general->counter->axis] = frame->counter;
    else if (general->counter != frame->counter)
      return false;
  }
  return !general && !frame;
}

const tl_node *tl_forwarded_value(const tl_site *site) {
  const forward *known = *forwards_of(site);
  if (!known) {
    *was_evaluated(site) = site->op.ptr;
    return NULL;
  }
  for (; known; known = known->next) {
    tl_substitution which = {0};
    if (!is_instance(known->frame, site->frame, &which))
      continue;
    for (int d = 0; d < known->lanes.rank; d++)
      if (known->lanes.at[d]->kind == TL_NODE_AXIS)
        which.of[known->lanes.at[d]->axis] = site->index->at[d];
    return tl_substitute(site->program, known->value, &which);
  }
  return tl_refuse(site,
                   "this load sees an earlier store only some of the times that it runs; keep "
                   "the value in a variable, or store to another tensor");
}
