// The last touches to a tile program: rows for a flat one, and the order and names of its axes.
#include "frontend/axes.h"
#include "support/integer.h"
#include "support/text.h"

#include <ctype.h>
#include <string.h>

enum { FLAT_ROW_LENGTH = 128 };

typedef struct {
  tl_program *program;
  const tl_node *exists;
} flat_guard;

static const tl_node *guard_load(void *context, const tl_node *node) {
  const flat_guard *guard = context;
  if (node->kind != TL_NODE_LOAD || !node->axes)
    return node;
  return tl_node_load(
      guard->program, node->storage, node->inputs[TL_OFFSET],
      tl_node_binary(guard->program, TL_FN_AND, node->inputs[TL_PREDICATE], guard->exists),
      node->inputs[TL_FILL]);
}

// Tiles have two dimensions, so an elementwise program along one axis is given a second.
static void fold_into_rows(tl_program *program) {
  tl_nodes nodes = tl_nodes_of_stores(program);
  tl_axes used = 0, reduced = 0;
  TL_EACH (node, nodes) {
    used |= (*node)->axes;
    reduced |= (*node)->reduced;
  }
  if (reduced || program->carries.count || tl_axes_count(used) != 1)
    return;
  int axis = __builtin_ctz(used);
  tl_axis flat = program->axes.items[axis];
  if (flat.extent <= FLAT_ROW_LENGTH)
    return;
  tl_scope scope = {program, .axes = used};
  const tl_node *row = tl_scope_add_axis(&scope, tl_ceil_divide(flat.extent, FLAT_ROW_LENGTH),
                                         tl_ceil_divide(flat.source_block, FLAT_ROW_LENGTH), NULL);
  const tl_node *column = tl_scope_add_axis(&scope, FLAT_ROW_LENGTH, flat.source_block, NULL);
  ((tl_node *)row)->name = "row";
  ((tl_node *)column)->name = "column";
  const tl_node *position = tl_node_add_scaled(program, column, row, FLAT_ROW_LENGTH);
  flat_guard guard = {
      program, tl_node_binary(program, TL_FN_LT, position, tl_node_integer(program, flat.extent))};
  TL_EACH (store, program->stores) {
    const tl_node **parts[] = {&store->offset, &store->predicate, &store->value};
    for (int i = 0; i < TL_LENGTH(parts); i++)
      *parts[i] = tl_rewrite(program, tl_substitute_axis(program, *parts[i], axis, position), 0,
                             guard_load, &guard);
    if (store->offset->axes)
      store->predicate = tl_node_binary(program, TL_FN_AND, store->predicate, guard.exists);
  }
}

static bool is_free_name(const tl_program *program, const char *name) {
  static const char *const reserved[] = {
      "_",     "auto",   "bool",   "case",   "char",   "const", "default", "do",       "double",
      "enum",  "extern", "float",  "goto",   "inline", "int",   "long",    "new",      "register",
      "short", "signed", "static", "struct", "switch", "this",  "union",   "unsigned", "void"};
  if (!name || !*name || isdigit((unsigned char)*name) ||
      tl_find_name(reserved, TL_LENGTH(reserved), name) >= 0)
    return false;
  for (const char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '_')
      return false;
  TL_EACH (axis, program->axes)
    if (axis->name && strcmp(axis->name, name) == 0)
      return false;
  return true;
}

static const char *spare_name(const tl_program *program, bool is_stored) {
  const char *letters = is_stored ? "ijpq" : "kl";
  for (int i = 0;; i++) {
    const char *name = (size_t)i < strlen(letters)
                           ? tl_format(program->arena, "%c", letters[i])
                           : tl_format(program->arena, "%c%d", letters[0], i);
    if (is_free_name(program, name))
      return name;
  }
}

typedef struct {
  tl_program *draft, *copy;
  tl_nodes nodes;
  tl_axes placed;
  int places[TL_MAX_AXES];
} copier;

static void place_axis(copier *out, int axis) {
  tl_axis placed = out->draft->axes.items[axis];
  const char *name = tl_node_axis(out->draft, axis)->name;
  placed.name = is_free_name(out->copy, name) ? name : NULL;
  // An index that was computed inside a statement has the name of the data that it assigns.
  TL_EACH (node, out->nodes)
    if (placed.name && (*node)->name && tl_dtype_is_float((*node)->type) &&
        strcmp((*node)->name, placed.name) == 0)
      placed.name = NULL;
  out->places[axis] = out->copy->axes.count;
  out->placed |= tl_axis_bit(axis);
  TL_APPEND(out->copy->arena, out->copy->axes, placed);
}

// The stores' axes come first, slowest first.
static void place_axes(copier *out) {
  TL_EACH (store, out->draft->stores)
    while (store->offset->axes & ~out->placed) {
      int slowest = -1;
      int64_t longest = INT64_MIN;
      TL_EACH_AXIS (axis, store->offset->axes & ~out->placed) {
        int64_t step = tl_coefficient_of(store->offset, tl_node_axis(out->draft, axis));
        step = step ? step : INT64_MAX;
        slowest = step >= longest ? (int)axis : slowest;
        longest = tl_max(longest, step);
      }
      place_axis(out, slowest);
    }
  int stored = out->copy->axes.count;
  TL_EACH (node, out->nodes)
    TL_EACH_AXIS (axis, (*node)->axes & ~out->placed)
      place_axis(out, axis);
  for (int i = 0; i < out->copy->axes.count; i++)
    if (!out->copy->axes.items[i].name)
      out->copy->axes.items[i].name = spare_name(out->copy, i < stored);
}

static const tl_node *copy_node(const copier *out, const tl_node *node, const tl_node **copies) {
  if (node->kind == TL_NODE_AXIS)
    return tl_node_axis(out->copy, out->places[node->axis]);
  const tl_node **inputs = TL_NEW_ARRAY(out->copy->arena, const tl_node *, node->input_count);
  for (int i = 0; i < node->input_count; i++)
    inputs[i] = copies[node->inputs[i]->id];
  tl_axes reduced = 0;
  TL_EACH_AXIS (axis, node->reduced)
    reduced |= tl_axis_bit(out->places[axis]);
  out->copy->here = node->location;
  const tl_node *copy = tl_node_remake(out->copy, node, inputs, reduced);
  tl_node_suggest_name(copy, node->name);
  return copy;
}

tl_program *tl_finish_program(tl_program *draft) {
  tl_drop_dead_carries(draft);
  fold_into_rows(draft);
  copier out = {draft, tl_program_create(draft->arena, draft->name, draft->location)};
  out.copy->storages = draft->storages;
  out.nodes = tl_nodes_of_stores(draft);
  place_axes(&out);
  for (int axis = 0; axis < out.copy->axes.count; axis++)
    tl_node_axis(out.copy, axis);
  const tl_node **copies = TL_NEW_ARRAY(draft->arena, const tl_node *, draft->nodes.count);
  TL_EACH (node, out.nodes)
    copies[(*node)->id] = copy_node(&out, *node, copies);
  TL_EACH (store, draft->stores)
    TL_APPEND(draft->arena, out.copy->stores,
              (tl_store){store->storage, copies[store->offset->id], copies[store->predicate->id],
                         copies[store->value->id], store->location, store->adds});
  TL_EACH (carry, draft->carries)
    TL_APPEND(draft->arena, out.copy->carries,
              (tl_carry){copies[carry->state->id], copies[carry->next->id]});
  return out.copy;
}
