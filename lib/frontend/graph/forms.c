#include "frontend/graph/forms.h"

#include "ir/points.h"
#include "support/integer.h"
#include "support/text.h"

#include <string.h>

static void add_word(tl_text *key, int64_t word) {
  tl_text_append(key, (const char *)&word, sizeof word);
}

static void add_node(tl_text *key, const tl_node *node) {
  const int64_t words[] = {node->id,      node->kind,       node->type,    node->function,
                           node->reduced, node->axis,       node->integer, node->low,
                           node->high,    node->input_count};
  tl_text_append(key, (const char *)words, sizeof words);
  tl_text_append(key, (const char *)&node->real, sizeof node->real);
  if (node->kind == TL_NODE_PARAMETER && node->name)
    tl_text_append(key, node->name, strlen(node->name) + 1);
  for (int i = 0; i < node->input_count; i++) {
    add_word(key, node->inputs[i]->id);
    add_word(key, node->coefficients ? node->coefficients[i] : 0);
  }
}

const tl_form **tl_form_slot(tl_table *forms, const tl_form *draft) {
  tl_arena *arena = draft->program->arena;
  tl_text key = {arena};
  add_word(&key, draft->index.rank);
  for (int d = 0; d < draft->index.rank; d++)
    add_node(&key, draft->index.at[d]);
  tl_nodes nodes = tl_nodes_below(arena, &draft->value, 1);
  TL_EACH (node, nodes)
    add_node(&key, *node);
  return (const tl_form **)tl_table_slot(forms, key.data, key.length);
}

static bool is_float(const tl_node *node) {
  return tl_dtype_is_float(node->type);
}

static bool has_loaded_index(tl_arena *arena, const tl_node *element) {
  for (int d = 0; d < element->input_count; d++)
    if (tl_depends_on_data(arena, element->inputs[d]))
      return true;
  return false;
}

static tl_form_kind kind_of(tl_arena *arena, const tl_node *node) {
  if (node->reduced)
    return node->kind == TL_NODE_CONTRACT ? TL_FORM_CONTRACTION : TL_FORM_REDUCTION;
  if (tl_node_is_unknown(node))
    return is_float(node) && has_loaded_index(arena, node) ? TL_FORM_MOVE : TL_FORM_VIEW;
  if (node->kind != TL_NODE_MAP)
    return TL_FORM_VIEW;
  const tl_node *first = node->inputs[0];
  if (node->function == TL_FN_CAST && is_float(first))
    return node->type >= TL_FP32 && node->type > first->type ? TL_FORM_VIEW : TL_FORM_ELEMENTWISE;
  if (!is_float(node))
    return TL_FORM_VIEW;
  bool is_by_position = node->function == TL_FN_SELECT && first->kind == TL_NODE_MAP &&
                        !is_float(first->inputs[0]) && first->inputs[0]->axes;
  return is_by_position ? TL_FORM_MOVE : TL_FORM_ELEMENTWISE;
}

static bool is_exact(const tl_node *node) {
  if (node->kind != TL_NODE_MAP || !is_float(node->inputs[0]))
    return false;
  const tl_node *a = node->inputs[0], *b = node->inputs[node->input_count - 1];
  return node->type == TL_I64 || ((node->function == TL_FN_EQ || node->function == TL_FN_NE) &&
                                  a != b && !tl_node_is_constant(b));
}

void tl_classify_form(tl_form *form) {
  const tl_program *program = form->program;
  tl_nodes nodes = tl_nodes_below(program->arena, &form->value, 1);
  TL_EACH (item, nodes) {
    const tl_node *node = *item;
    tl_form_kind kind = kind_of(program->arena, node);
    form->kind = kind > form->kind ? kind : form->kind;
    form->is_exact |= is_exact(node) || (node->reduced && node->type == TL_I64);
    int64_t points = 1;
    TL_EACH_AXIS (axis, node->axes | node->reduced)
      points = tl_multiply(points, program->axes.items[axis].extent);
    form->points = tl_max(form->points, points);
  }
}
