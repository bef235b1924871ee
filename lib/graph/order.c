// A tensor lies as the tensor that it is made from does. A product lies as it is transposed next,
// but with the columns of one of its factors as its own.
#include "graph/order.h"

#include "graph/compose.h"

#include <stdlib.h>

enum { LONG_ROW = 32 };

// How a load moves along each dimension of the tensor being made.
typedef struct {
  int64_t along[TL_MAX_RANK];
} strides;
typedef TL_LIST(strides) loads;

void tl_lay_out(const tl_graph_tensor *tensor, tl_order order, tl_home *home) {
  tl_storage *storage = (tl_storage *)home->storage;
  int64_t stride = 1;
  for (int i = tensor->rank - 1; i >= 0; stride *= tensor->shape[order.at[i--]])
    home->strides[order.at[i]] = stride;
  storage->rank = 0;
  for (int i = 0; i < tensor->rank; i++)
    if (tensor->shape[order.at[i]] > 1 || !tensor->form)
      storage->shape[storage->rank++] = tensor->shape[order.at[i]];
}

static loads loads_of(tl_arena *arena, const tl_partition *partition, const tl_outline *outline) {
  tl_index index;
  const tl_node *value = tl_compose_element(arena, partition, outline, &index);
  tl_nodes nodes = tl_nodes_below(arena, &value, 1);
  loads found = {0};
  TL_EACH (node, nodes) {
    if ((*node)->kind != TL_NODE_LOAD || tl_axes_count((*node)->axes) < 2)
      continue;
    strides *own = TL_APPEND(arena, found, (strides){0});
    for (int d = 0; d < index.rank; d++)
      own->along[d] = llabs(tl_coefficient_of((*node)->inputs[TL_OFFSET], index.at[d]));
  }
  return found;
}

static void move_last(tl_order *order, int rank, int dimension) {
  for (int i = 0; i + 1 < rank; i++)
    if (order->at[i] == dimension) {
      order->at[i] = order->at[i + 1];
      order->at[i + 1] = dimension;
    }
}

// False unless the load moves along every dimension.
static bool follow_load(const tl_graph_tensor *tensor, const strides *load, tl_order *order) {
  tl_order sorted = *order;
  for (int i = 0; i < tensor->rank; i++) {
    int d = order->at[i], place = i;
    if (tensor->shape[d] > 1 && !load->along[d])
      return false;
    for (; place && load->along[sorted.at[place - 1]] < load->along[d]; place--)
      sorted.at[place] = sorted.at[place - 1];
    sorted.at[place] = d;
  }
  *order = sorted;
  return true;
}

static bool is_batch(loads all, int dimension) {
  TL_EACH (load, all)
    if (!load->along[dimension])
      return false;
  return true;
}

// Moves the dimension last, after those that continue it in the load.
static void move_run_last(const tl_graph_tensor *tensor, loads all, const strides *load,
                          int dimension, tl_order *order) {
  for (int d = 0; d < tensor->rank; d++)
    if (load->along[d] == load->along[dimension] * tensor->shape[dimension] && !is_batch(all, d))
      move_run_last(tensor, all, load, d, order);
  move_last(order, tensor->rank, dimension);
}

// Whether the dimensions that `moved` has last, as far as one load goes, are neighbours in `order`.
static bool keeps_neighbours(const tl_graph_tensor *tensor, const strides *load, int last,
                             const tl_order *order, const tl_order *moved) {
  for (int i = tensor->rank - 1; i > 0; i--, last--) {
    int inner = moved->at[i], outer = moved->at[i - 1];
    if (load->along[outer] != load->along[inner] * tensor->shape[inner])
      break;
    if (!last || order->at[last - 1] != outer)
      return false;
  }
  return true;
}

// Columns that are made of dimensions which the readers keep apart are the last resort.
static void choose_columns(const tl_graph_tensor *tensor, loads all, tl_order *order) {
  for (int takes_any = 0; takes_any <= 1; takes_any++)
    for (int i = tensor->rank - 1; i >= 0; i--)
      TL_EACH (load, all) {
        if (load->along[order->at[i]] != 1 || is_batch(all, order->at[i]))
          continue;
        tl_order moved = *order;
        move_run_last(tensor, all, load, order->at[i], &moved);
        if (takes_any || keeps_neighbours(tensor, load, i, order, &moved)) {
          *order = moved;
          return;
        }
      }
  for (int i = tensor->rank - 1; i >= 0; i--)
    if (tensor->shape[order->at[i]] >= LONG_ROW && !is_batch(all, order->at[i])) {
      move_last(order, tensor->rank, order->at[i]);
      return;
    }
}

static void choose_order(const tl_graph_tensor *tensor, loads all, tl_order *order) {
  if (tensor->form->kind == TL_FORM_CONTRACTION) {
    choose_columns(tensor, all, order);
    return;
  }
  TL_EACH (load, all)
    if (follow_load(tensor, load, order))
      return;
}

// If the tensor is a transpose, notes its order as that of its operand.
static void note_transpose(const tl_graph_tensor *tensor, tl_order *orders) {
  const tl_node *element = tensor->form ? tensor->form->value : NULL;
  if (!element || !tl_node_is_unknown(element) || element->input_count != tensor->rank)
    return;
  tl_order order = TL_ROW_MAJOR;
  for (int i = 0; i < tensor->rank; i++) {
    int found = 0;
    for (int d = 0; d < tensor->rank; d++)
      found += element->inputs[d] == tensor->form->index.at[i];
    if (!found)
      return;
    for (int d = 0; d < tensor->rank; d++)
      if (element->inputs[d] == tensor->form->index.at[i])
        move_last(&order, tensor->rank, d);
  }
  orders[tensor->operands.items[element->integer]->id] = order;
}

void tl_order_dimensions(tl_partition *partition) {
  const tl_graph *graph = partition->graph;
  tl_arena *arena = tl_arena_create(), *scratch = tl_arena_create();
  tl_table known = {arena};
  tl_order *orders = TL_NEW_ARRAY(arena, tl_order, graph->tensors.count);
  TL_EACH (tensor, graph->tensors) {
    orders[(*tensor)->id] = TL_ROW_MAJOR;
    note_transpose(*tensor, orders);
  }
  TL_EACH (item, graph->tensors) {
    const tl_graph_tensor *tensor = *item;
    if (!tl_has_kernel(partition, tensor) || tensor->result || tensor->patch)
      continue;
    tl_arena_reset(scratch);
    tl_outline outline = tl_outline_of(scratch, partition, tensor);
    for (int i = 0; i < tensor->rank; i++)
      TL_APPEND(scratch, outline.key, orders[tensor->id].at[i]);
    void **order = tl_table_slot(&known, outline.key.items, outline.key.count * sizeof(int64_t));
    if (!*order)
      choose_order(tensor, loads_of(scratch, partition, &outline), *order = &orders[tensor->id]);
    tl_lay_out(tensor, *(tl_order *)*order, &partition->homes[tensor->id]);
  }
  tl_arena_destroy(scratch);
  tl_arena_destroy(arena);
}
