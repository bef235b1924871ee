#include "graph/compose.h"

#include "frontend/axes.h"
#include "frontend/integers.h"
#include "graph/online.h"
#include "ir/points.h"
#include "support/integer.h"

#include <string.h>

enum { MAX_DEPTH = 2000, MOST_PIECES = 8 };

typedef struct {
  const tl_partition *partition;
  const tl_outline *outline;
  tl_program *program;
  tl_table elements;
  int depth;
} composer;

// A form being copied: what its axes stand for, and the copies of its nodes.
typedef struct {
  const tl_graph_tensor *tensor;
  tl_substitution axes;
  const tl_node **copies;
} instance;

static const tl_node *element(composer *c, const tl_graph_tensor *tensor, const tl_index *index);
static const tl_node *copy(composer *c, instance *form, const tl_node *node);

static const tl_node *offset_of(const composer *c, const tl_graph_tensor *tensor,
                                const tl_index *index) {
  const tl_home *home = &c->partition->homes[tensor->id];
  return tl_node_linear(c->program, home->offset, index->at, home->strides, index->rank);
}

static int slot_of(const composer *c, const tl_graph_tensor *tensor) {
  return tl_outline_slot(c->outline, c->partition->homes[tensor->id].storage);
}

// Padding asks for elements outside a tensor, and throws them away.
static const tl_node *load(const composer *c, const tl_graph_tensor *tensor,
                           const tl_index *index) {
  tl_program *program = c->program;
  const tl_node *inside = tl_node_truth(program, true), *zero = tl_node_integer(program, 0);
  for (int d = 0; d < index->rank; d++)
    inside = tl_node_binary(
        program, TL_FN_AND, inside,
        tl_is_within(program, index->at[d], zero, tl_node_integer(program, tensor->shape[d])));
  return tl_node_load(program, slot_of(c, tensor), offset_of(c, tensor, index), inside,
                      tl_node_number(program, tensor->type, 0));
}

// A load that is padded by a constant is a load with that fill.
static const tl_node *choose(tl_program *program, const tl_node *condition, const tl_node *chosen,
                             const tl_node *other) {
  if (chosen->kind != TL_NODE_LOAD || !tl_node_is_constant(other) ||
      tl_node_equals(chosen->inputs[TL_PREDICATE], true) || condition->axes & ~chosen->axes ||
      tl_depends_on_data(program->arena, condition))
    return tl_node_select(program, condition, chosen, other);
  const tl_node *both = tl_node_binary(program, TL_FN_AND, condition, chosen->inputs[TL_PREDICATE]);
  return both == condition || chosen->inputs[TL_FILL] == other
             ? tl_node_load(program, chosen->storage, chosen->inputs[TL_OFFSET], both, other)
             : tl_node_select(program, condition, chosen, other);
}

static instance start_instance(const composer *c, const tl_graph_tensor *tensor) {
  return (instance){tensor, .copies = TL_NEW_ARRAY(c->program->arena, const tl_node *,
                                                   tensor->form->value->id + 1)};
}

static const tl_node *copy_reduction(composer *c, const instance *outer, const tl_node *node) {
  instance inner = start_instance(c, outer->tensor);
  tl_axes taken = 0, reduced = 0;
  TL_EACH_AXIS (axis, node->axes)
    taken |= (inner.axes.of[axis] = outer->axes.of[axis])->axes;
  TL_EACH_AXIS (axis, node->reduced) {
    int64_t extent = outer->tensor->form->program->axes.items[axis].extent;
    reduced |= (inner.axes.of[axis] = tl_new_lane(c->program, extent, &taken))->axes;
  }
  const tl_node *inputs[] = {copy(c, &inner, node->inputs[0]),
                             copy(c, &inner, node->inputs[node->input_count - 1])};
  c->program->here = outer->tensor->location;
  return tl_node_remake(c->program, node, inputs, reduced);
}

static const tl_node *copy_plain(composer *c, instance *form, const tl_node *node) {
  tl_program *program = c->program;
  const tl_node **inputs = TL_NEW_ARRAY(program->arena, const tl_node *, node->input_count);
  bool selects = tl_node_is_map(node, TL_FN_SELECT);
  for (int i = 0; i < node->input_count; i++) {
    inputs[i] = copy(c, form, node->inputs[i]);
    if (selects && tl_node_is_constant(inputs[0]))
      return copy(c, form, node->inputs[inputs[0]->integer ? 1 : 2]);
  }
  program->here = form->tensor->location;
  if (!tl_node_is_unknown(node))
    return selects ? choose(program, inputs[0], inputs[1], inputs[2])
                   : tl_node_remake(program, node, inputs, 0);
  tl_index index = {node->input_count};
  memcpy(index.at, inputs, index.rank * sizeof *inputs);
  return element(c, form->tensor->operands.items[node->integer], &index);
}

static const tl_node *copy(composer *c, instance *form, const tl_node *node) {
  if (node->kind == TL_NODE_AXIS)
    return form->axes.of[node->axis];
  c->program->is_too_large |= c->depth == MAX_DEPTH;
  if (c->program->is_too_large)
    return tl_node_number(c->program, node->type, 0);
  c->depth++;
  if (!form->copies[node->id])
    form->copies[node->id] =
        node->reduced ? copy_reduction(c, form, node) : copy_plain(c, form, node);
  c->depth--;
  return form->copies[node->id];
}

static const tl_node *compute(composer *c, const tl_graph_tensor *tensor, const tl_index *index) {
  instance form = start_instance(c, tensor);
  for (int d = 0; d < index->rank; d++)
    if (tensor->form->index.at[d]->axes)
      form.axes.of[tensor->form->index.at[d]->axis] = index->at[d];
  return copy(c, &form, tensor->form->value);
}

static const tl_node *element(composer *c, const tl_graph_tensor *tensor, const tl_index *index) {
  int key[1 + TL_MAX_RANK] = {tensor->id};
  for (int d = 0; d < index->rank; d++)
    key[1 + d] = index->at[d]->id;
  const tl_node **known = (const tl_node **)tl_table_slot(&c->elements, key, sizeof key);
  if (!*known)
    *known = c->partition->homes[tensor->id].is_stored ? load(c, tensor, index)
                                                       : compute(c, tensor, index);
  return *known;
}

static composer start_composer(tl_arena *arena, const tl_partition *partition,
                               const tl_outline *outline) {
  tl_program *program =
      tl_program_create(arena, partition->graph->name, outline->heaviest->location);
  TL_EACH (storage, outline->storages)
    TL_APPEND(arena, program->storages, **storage);
  return (composer){partition, outline, program, {arena}};
}

static tl_index new_index(tl_program *program, int rank, const int64_t *shape) {
  tl_index index = {rank};
  tl_axes taken = 0;
  for (int d = 0; d < rank; d++)
    index.at[d] = tl_new_lane(program, shape[d], &taken);
  return index;
}

const tl_node *tl_compose_element(tl_arena *arena, const tl_partition *partition,
                                  const tl_outline *outline, tl_index *index) {
  composer c = start_composer(arena, partition, outline);
  *index = new_index(c.program, outline->root->rank, outline->root->shape);
  return compute(&c, outline->root, index);
}

// A tensor's rows stay apart from its columns, except where a contraction tells them apart anyway.
static void add_store(composer *c, const tl_index *index, tl_axes domain, const tl_node *value) {
  tl_program *program = c->program;
  const tl_graph_tensor *root = c->outline->root;
  tl_effect effect = {{slot_of(c, root), offset_of(c, root, index), tl_node_truth(program, true),
                       value, root->location},
                      domain};
  tl_storage *storage = &program->storages.items[effect.store.storage], whole = *storage;
  storage->rank = c->outline->heaviest->form->kind == TL_FORM_CONTRACTION ? 0 : storage->rank;
  tl_normalize_store(&(tl_evaluator){.program = program}, &effect);
  *storage = whole;
  TL_APPEND(program->arena, program->stores, effect.store);
}

static void store_patch(composer *c) {
  tl_program *program = c->program;
  const tl_graph_tensor *root = c->outline->root, *update = root->patch->update;
  tl_index within = new_index(program, update->rank, update->shape), index = within;
  for (int d = 0; d < index.rank; d++) {
    if (update->shape[d] == root->shape[d])
      continue;
    const tl_node *start =
        tl_node_binary(program, TL_FN_MAX, element(c, root->patch->starts[d], TL_SCALAR),
                       tl_node_integer(program, 0));
    start = tl_node_binary(program, TL_FN_MIN, start,
                           tl_node_integer(program, root->shape[d] - update->shape[d]));
    index.at[d] = tl_node_add_scaled(program, index.at[d], start, 1);
  }
  add_store(c, &index, tl_index_axes(&within), element(c, update, &within));
}

// The first position after `start` where a choice between floats changes along that axis alone.
static int64_t next_cut(tl_nodes nodes, const tl_node *position, int64_t start) {
  int64_t next = position->high + 1;
  TL_EACH (node, nodes) {
    const tl_node *test = tl_node_is_map(*node, TL_FN_SELECT) ? (*node)->inputs[0] : NULL;
    if (!test || test->axes != position->axes || !tl_node_is_map(test, TL_FN_LT))
      continue;
    tl_sum sum = tl_sum_of(&test->inputs[0]);
    int64_t slope = sum.count == 1 ? tl_coefficient_of(test->inputs[0], position) : 0;
    int64_t cut = slope == 1 ? -sum.constant : slope == -1 ? sum.constant + 1 : 0;
    next = cut > start ? tl_min(next, cut) : next;
  }
  return next;
}

static bool store_pieces(composer *c, const tl_index *whole, const tl_node *value) {
  const tl_graph_tensor *root = c->outline->root;
  tl_nodes nodes = tl_nodes_below(c->program->arena, &value, 1);
  int along = root->rank - 1;
  while (along >= 0 && next_cut(nodes, whole->at[along], 0) == root->shape[along])
    along--;
  for (int64_t start = 0, end; along >= 0 && start < root->shape[along]; start = end) {
    int64_t shape[TL_MAX_RANK];
    memcpy(shape, root->shape, sizeof shape);
    end = next_cut(nodes, whole->at[along], start);
    shape[along] = end - start;
    tl_index index = new_index(c->program, root->rank, shape);
    index.at[along] = tl_node_affine(c->program, index.at[along], 1, start);
    add_store(c, &index, tl_index_axes(&index), compute(c, root, &index));
    if (c->program->stores.count > MOST_PIECES)
      return false;
  }
  return along >= 0;
}

static bool add_stores(composer *c, bool in_pieces) {
  const tl_graph_tensor *root = c->outline->root;
  if (c->partition->homes[root->id].is_patched) {
    store_patch(c);
    return !in_pieces;
  }
  tl_index index = new_index(c->program, root->rank, root->shape);
  const tl_node *value = compute(c, root, &index);
  if (!in_pieces)
    add_store(c, &index, tl_index_axes(&index), value);
  return !in_pieces || store_pieces(c, &index, value);
}

tl_program *tl_compose(tl_arena *arena, const tl_partition *partition, const tl_outline *outline,
                       tl_variant variant) {
  composer c = start_composer(arena, partition, outline);
  if (!add_stores(&c, variant.in_pieces) || c.program->is_too_large ||
      (variant.online_step && !tl_make_softmax_online(c.program, variant.online_step)))
    return NULL;
  tl_program *program = tl_finish_program(c.program);
  return c.program->is_too_large ? NULL : program;
}
