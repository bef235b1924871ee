#include "ir/node_table.h"

#include "support/integer.h"
#include "support/number.h"

#include <stdlib.h>
#include <string.h>

// The depth bounds every recursion over nodes.
enum { MAX_NODES = 1 << 20, MAX_DEPTH = 2000, MAX_WORK = 1 << 23, FIRST_CAPACITY = 256 };

struct tl_node_table {
  const tl_node **slots;
  size_t capacity;
};

tl_program *tl_program_create(tl_arena *arena, const char *name, tl_location location) {
  tl_program *program = TL_NEW(arena, tl_program);
  *program = (tl_program){.arena = arena, .name = name, .location = location, .here = location};
  program->table = TL_NEW(arena, struct tl_node_table);
  return program;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
  return hash ^ hash >> 29;
}

static uint64_t real_bits(const tl_node *node) {
  return tl_real_to_bits(TL_FP64, node->real);
}

static uint64_t hash_of(const tl_node *node) {
  uint64_t hash = mix(mix(node->kind * 64 + node->function, node->integer), real_bits(node));
  hash = mix(mix(hash, node->axis + node->storage), node->reduced + node->low);
  for (int i = 0; i < node->input_count; i++)
    hash = mix(mix(hash, node->inputs[i]->id), node->coefficients ? node->coefficients[i] : 0);
  return hash;
}

static bool same_node(const tl_node *a, const tl_node *b) {
  if (a->kind != b->kind || a->type != b->type || a->function != b->function ||
      a->input_count != b->input_count || a->reduced != b->reduced || a->axis != b->axis ||
      a->storage != b->storage || a->integer != b->integer || real_bits(a) != real_bits(b) ||
      a->low != b->low || a->high != b->high)
    return false;
  for (int i = 0; i < a->input_count; i++)
    if (a->inputs[i] != b->inputs[i] ||
        (a->coefficients && a->coefficients[i] != b->coefficients[i]))
      return false;
  if (a->kind != TL_NODE_PARAMETER)
    return true;
  return a->name && b->name ? strcmp(a->name, b->name) == 0 : a->name == b->name;
}

static const tl_node **slot_of(const struct tl_node_table *table, const tl_node *node) {
  size_t at = hash_of(node) & (table->capacity - 1);
  while (table->slots[at] && !same_node(table->slots[at], node))
    at = (at + 1) & (table->capacity - 1);
  return &table->slots[at];
}

static void rehash(tl_program *program, size_t capacity) {
  struct tl_node_table *table = program->table;
  *table =
      (struct tl_node_table){TL_NEW_ARRAY(program->arena, const tl_node *, capacity), capacity};
  TL_EACH (node, program->nodes)
    *slot_of(table, *node) = *node;
}

static void *copy_of(tl_arena *arena, const void *items, int count, size_t item_bytes) {
  return items && count
             ? memcpy(tl_arena_allocate(arena, count, item_bytes), items, count * item_bytes)
             : NULL;
}

const tl_node *tl_node_intern(tl_program *program, tl_node node) {
  if (!tl_dtype_is_float(node.type) && node.low == node.high)
    node = (tl_node){.type = node.type, .integer = node.low, .low = node.low, .high = node.low};
  node.axes = node.kind == TL_NODE_AXIS ? tl_axis_bit(node.axis) : 0;
  node.depth = 0;
  for (int i = 0; i < node.input_count; i++) {
    node.axes |= node.inputs[i]->axes & ~node.reduced;
    node.depth = tl_max(node.depth, node.inputs[i]->depth + 1);
  }
  if (node.kind == TL_NODE_FINAL)
    node.axes &= ~tl_axis_bit(node.axis);
  if (node.depth > MAX_DEPTH || program->nodes.count > MAX_NODES || ++program->work > MAX_WORK) {
    program->is_too_large = true;
    node = (tl_node){.type = node.type};
  }
  if (2 * (size_t)program->nodes.count >= program->table->capacity)
    rehash(program, tl_max(FIRST_CAPACITY, 2 * program->table->capacity));
  const tl_node **slot = slot_of(program->table, &node);
  if (*slot)
    return *slot;
  node.id = program->nodes.count;
  node.location = program->here;
  node.inputs = copy_of(program->arena, node.inputs, node.input_count, sizeof *node.inputs);
  node.coefficients = copy_of(program->arena, node.coefficients, node.input_count, sizeof(int64_t));
  const tl_node *made = copy_of(program->arena, &node, 1, sizeof node);
  TL_APPEND(program->arena, program->nodes, made);
  return *slot = made;
}

static int by_id(const void *a, const void *b) {
  return (*(const tl_node *const *)a)->id - (*(const tl_node *const *)b)->id;
}

static void gather(tl_arena *arena, const tl_node *node, uint8_t *seen, tl_nodes *found) {
  if (seen[node->id / 8] >> node->id % 8 & 1)
    return;
  seen[node->id / 8] |= 1 << node->id % 8;
  for (int i = 0; i < node->input_count; i++)
    gather(arena, node->inputs[i], seen, found);
  TL_APPEND(arena, *found, node);
}

// Each node comes after its inputs, and otherwise in the order of the roots.
static tl_nodes in_order_of_need(tl_arena *arena, const tl_node *const *roots, int count) {
  int last = 0;
  for (int i = 0; i < count; i++)
    last = tl_max(last, roots[i]->id);
  uint8_t *seen = calloc(last / 8 + 1, 1);
  if (!seen)
    abort();
  tl_nodes found = {0};
  for (int i = 0; i < count; i++)
    gather(arena, roots[i], seen, &found);
  free(seen);
  return found;
}

tl_nodes tl_nodes_below(tl_arena *arena, const tl_node *const *roots, int count) {
  tl_nodes found = in_order_of_need(arena, roots, count);
  if (found.count)
    qsort(found.items, found.count, sizeof *found.items, by_id);
  return found;
}

static void sort_terms(tl_node *node) {
  int64_t *coefficients = (int64_t *)node->coefficients;
  for (int i = 1; i < node->input_count; i++)
    for (int j = i; j && node->inputs[j - 1]->id > node->inputs[j]->id; j--) {
      const tl_node *term = node->inputs[j];
      int64_t coefficient = coefficients[j];
      node->inputs[j] = node->inputs[j - 1];
      coefficients[j] = coefficients[j - 1];
      node->inputs[j - 1] = term;
      coefficients[j - 1] = coefficient;
    }
}

void tl_drop_dead_carries(tl_program *program) {
  __typeof__(program->carries) all = program->carries;
  program->carries = (__typeof__(all)){0};
  bool *is_needed = TL_NEW_ARRAY(program->arena, bool, program->nodes.count + 1);
  for (int known = -1; known != program->carries.count && all.count;) {
    known = program->carries.count;
    tl_nodes nodes = tl_nodes_of_stores(program);
    TL_EACH (node, nodes)
      is_needed[(*node)->id] = true;
    program->carries.count = 0;
    TL_EACH (carry, all)
      if (is_needed[carry->state->id])
        TL_APPEND(program->arena, program->carries, *carry);
  }
}

void tl_program_compact(tl_program *program, tl_nodes preferred) {
  tl_arena *arena = program->arena;
  tl_drop_dead_carries(program);
  tl_nodes needed = tl_nodes_of_stores(program), roots = {0};
  bool *is_needed = TL_NEW_ARRAY(arena, bool, program->nodes.count + 1);
  TL_EACH (node, needed)
    is_needed[(*node)->id] = true;
  TL_EACH (node, preferred)
    if (is_needed[(*node)->id])
      TL_APPEND(arena, roots, *node);
  TL_EACH (node, needed)
    TL_APPEND(arena, roots, *node);
  tl_nodes kept = in_order_of_need(arena, roots.items, roots.count);
  program->nodes.count = kept.count;
  for (int id = 0; id < kept.count; id++) {
    tl_node *node = (tl_node *)kept.items[id];
    node->id = id;
    program->nodes.items[id] = node;
    if (node->kind == TL_NODE_LINEAR)
      sort_terms(node);
  }
  rehash(program, program->table->capacity ? program->table->capacity : FIRST_CAPACITY);
}

tl_nodes tl_nodes_of_stores(const tl_program *program) {
  tl_nodes roots = {0};
  TL_EACH (store, program->stores) {
    TL_APPEND(program->arena, roots, store->offset);
    TL_APPEND(program->arena, roots, store->predicate);
    TL_APPEND(program->arena, roots, store->value);
  }
  TL_EACH (carry, program->carries) {
    TL_APPEND(program->arena, roots, carry->state);
    TL_APPEND(program->arena, roots, carry->next);
  }
  return tl_nodes_below(program->arena, roots.items, roots.count);
}
