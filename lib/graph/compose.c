#include "graph/compose.h"

#include "frontend/axes.h"
#include "frontend/integers.h"
#include "graph/flatten.h"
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
  bool may_shift, has_shifted;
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

static bool starts_on_a_tile(const composer *c, const tl_node *node, tl_axes columns) {
  int64_t tile = c->partition->setting->machine->matrix.tile_columns;
  return node->kind == TL_NODE_LOAD && !(node->inputs[TL_PREDICATE]->axes & columns) &&
         tl_sum_of(&node->inputs[TL_OFFSET]).constant % tile == 0;
}

// A short row that is read from within a tile is read whole instead, and moved along by a product
// with a matrix of zeros and ones.
static const tl_node *shifted(composer *c, const tl_graph_tensor *tensor, const tl_index *index,
                              const tl_node *plain) {
  tl_program *program = c->program;
  int64_t tile = c->partition->setting->machine->matrix.tile_columns;
  int last = tensor->rank - 1;
  if (plain->kind != TL_NODE_LOAD || !tl_dtype_is_float(plain->type) || last < 1 ||
      tl_axes_count(index->at[last]->axes) != 1 || tensor->shape[last] > 2 * tile ||
      starts_on_a_tile(c, plain, index->at[last]->axes))
    return plain;
  tl_index row = *index;
  tl_axes taken = tl_index_axes(index);
  const tl_node *column = row.at[last] = tl_new_lane(program, tensor->shape[last], &taken);
  c->may_shift = false;
  const tl_node *whole = element(c, tensor, &row);
  c->may_shift = true;
  if (!starts_on_a_tile(c, whole, column->axes) || whole->axes & index->at[last]->axes ||
      tl_coefficient_of(whole->inputs[TL_OFFSET], column) != 1)
    return plain;
  c->has_shifted = true;
  const tl_node *mover = tl_node_cast(
      program, tl_node_binary(program, TL_FN_EQ, column, index->at[last]), whole->type);
  return tl_node_cast(program, tl_node_contract(program, TL_FP32, whole, mover, column->axes),
                      whole->type);
}

static const tl_node *element(composer *c, const tl_graph_tensor *tensor, const tl_index *index) {
  int key[1 + TL_MAX_RANK] = {tensor->id};
  for (int d = 0; d < index->rank; d++)
    key[1 + d] = index->at[d]->id;
  const tl_node **known = (const tl_node **)tl_table_slot(&c->elements, key, sizeof key);
  if (*known)
    return *known;
  *known = c->partition->homes[tensor->id].is_stored ? load(c, tensor, index)
                                                     : compute(c, tensor, index);
  return *known = c->may_shift ? shifted(c, tensor, index, *known) : *known;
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

static const tl_node *patch_start(composer *c, int dimension) {
  const tl_graph_tensor *root = c->outline->root;
  int64_t last = root->shape[dimension] - root->patch->update->shape[dimension];
  const tl_node *zero = tl_node_integer(c->program, 0);
  const tl_node *start = last ? element(c, root->patch->starts[dimension], TL_SCALAR) : zero;
  return tl_node_binary(c->program, TL_FN_MIN, tl_node_binary(c->program, TL_FN_MAX, start, zero),
                        tl_node_integer(c->program, last));
}

// The dimension along which a patch is one row of a tile; -1 if there is none.
static int row_dimension(const tl_graph_tensor *root, int64_t tile) {
  int d = root->rank - 1;
  while (d >= 0 && root->patch->update->shape[d] == root->shape[d])
    d--;
  return d >= 0 && d + 1 < root->rank && root->patch->update->shape[d] == 1 &&
                 root->shape[d] % tile == 0 && tl_dtype_is_float(root->type)
             ? d
             : -1;
}

// An element of the update, picked from among all the rows of its longest other dimension.
static const tl_node *picked_row(composer *c, const tl_graph_tensor *update, tl_index index,
                                 tl_axes taken) {
  tl_program *program = c->program;
  int along = 0;
  for (int d = 1; d + 1 < update->rank; d++)
    along = update->shape[d] > update->shape[along] ? d : along;
  const tl_node *wanted = index.at[along];
  const tl_node *row = index.at[along] = tl_new_lane(program, update->shape[along], &taken);
  const tl_node *term =
      tl_node_select(program, tl_node_binary(program, TL_FN_EQ, row, wanted),
                     element(c, update, &index), tl_node_number(program, update->type, 0));
  return tl_node_reduce(program, TL_FN_ADD, term, row->axes);
}

// In whole tiles, the other rows are read and written back, so that the tensor can lie in tiles.
static bool store_patch(composer *c, tl_variant variant) {
  tl_program *program = c->program;
  const tl_graph_tensor *root = c->outline->root, *update = root->patch->update;
  int64_t tile = c->partition->setting->machine->matrix.tile_rows;
  tl_index within = new_index(program, update->rank, update->shape), index = within;
  for (int d = 0; d < index.rank; d++)
    index.at[d] = tl_node_add_scaled(program, index.at[d], patch_start(c, d), 1);
  tl_axes domain = tl_index_axes(&within);
  const tl_node *value = element(c, update, &within);
  int along = variant.in_whole_tiles ? row_dimension(root, tile) : -1;
  if (along >= 0) {
    const tl_node *start = index.at[along], *row = tl_new_lane(program, tile, &domain);
    const tl_node *first =
        tl_node_binary(program, TL_FN_DIV, start, tl_node_integer(program, tile));
    index.at[along] = tl_node_add_scaled(program, row, first, tile);
    value = variant.picks_rows ? picked_row(c, update, within, domain) : value;
    value = tl_node_select(program, tl_node_binary(program, TL_FN_EQ, index.at[along], start),
                           value, load(c, root, &index));
  }
  add_store(c, &index, domain, value);
  return along >= 0 || !variant.in_whole_tiles;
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
  tl_nodes nodes = tl_scope_nodes(&(tl_scope){c->program, {value}, 1}, tl_index_axes(whole));
  int along = -1;
  for (int d = 0; d < whole->rank; d++)
    along = next_cut(nodes, whole->at[d], 0) < root->shape[d] ? d : along;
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

static bool store_copy(composer *c, tl_view view) {
  tl_program *program = c->program;
  tl_index index = new_index(program, 3, (int64_t[]){view.batches, view.rows, view.columns});
  const int64_t strides[] = {view.rows * view.columns, view.columns, 1};
  const tl_node *offset = tl_node_linear(program, 0, index.at, strides, index.rank);
  const tl_node *always = tl_node_truth(program, true);
  const tl_node *zero = tl_node_number(program, program->storages.items->type, 0);
  TL_APPEND(program->arena, program->stores,
            (tl_store){1, offset, always, tl_node_load(program, 0, offset, always, zero),
                       program->location});
  return true;
}

static bool add_stores(composer *c, tl_variant variant) {
  const tl_graph_tensor *root = c->outline->root;
  if (variant.copied.columns)
    return store_copy(c, variant.copied);
  if (c->partition->homes[root->id].is_patched)
    return !variant.in_pieces && store_patch(c, variant);
  if (variant.in_whole_tiles)
    return false;
  tl_index index = new_index(c->program, root->rank, root->shape);
  const tl_node *value = compute(c, root, &index);
  if (!variant.in_pieces)
    add_store(c, &index, tl_index_axes(&index), value);
  return !variant.in_pieces || store_pieces(c, &index, value);
}

tl_program *tl_compose(tl_arena *arena, const tl_partition *partition, const tl_outline *outline,
                       tl_variant variant) {
  composer c = start_composer(arena, partition, outline);
  const tl_problem *setting = partition->setting;
  c.may_shift = variant.shifts_by_products &&
                setting->precision.fidelity >= setting->machine->matrix.safe_wide_fidelity;
  if (!add_stores(&c, variant) || variant.shifts_by_products != c.has_shifted ||
      c.program->is_too_large ||
      (variant.flattens &&
       !tl_flatten_padded_axes(c.program, setting->machine->matrix.tile_rows)) ||
      (variant.online_step && !tl_make_softmax_online(c.program, variant.online_step)))
    return NULL;
  tl_program *program = tl_finish_program(c.program);
  return c.program->is_too_large ? NULL : program;
}
