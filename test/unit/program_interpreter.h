// Runs a tile program as its definition reads: each node becomes a table over its axes.
#ifndef TL_TEST_PROGRAM_INTERPRETER_H
#define TL_TEST_PROGRAM_INTERPRETER_H

#include "ir/node.h"
#include "support/number.h"

typedef union {
  int64_t integer;
  double real;
} number;

typedef struct {
  number value;
  bool is_known;
} entry;

typedef struct {
  const tl_program *program;
  const tl_contents *contents;
  entry **tables; // by node id
  int64_t point[TL_MAX_AXES];
  int64_t faults;
} interpreter;

// The last axis of a set varies slowest.
static bool next_point(interpreter *run, tl_axes axes) {
  TL_EACH_AXIS (axis, axes) {
    if (++run->point[axis] < run->program->axes.items[axis].extent)
      return true;
    run->point[axis] = 0;
  }
  return false;
}

static number run_node(interpreter *run, const tl_node *node);

// Filled on demand, since a state needs values that come after it, at the step before.
static const number *entry_of(interpreter *run, const tl_node *node) {
  int64_t at = 0, step = 1;
  TL_EACH_AXIS (axis, node->axes) {
    at += step * run->point[axis];
    step *= run->program->axes.items[axis].extent;
  }
  if (!run->tables[node->id])
    run->tables[node->id] = TL_NEW_ARRAY(run->program->arena, entry, step);
  entry *found = &run->tables[node->id][at];
  if (!found->is_known)
    *found = (entry){run_node(run, node), true};
  return &found->value;
}

static number apply(tl_function function, tl_dtype type, number a, number b) {
  if (tl_dtype_is_float(type))
    return (number){.real = tl_apply_to_reals(function, a.real, b.real)};
  int64_t result = tl_apply_to_integers(function, a.integer, b.integer);
  return (number){type == TL_I1 ? result & 1 : result};
}

static number convert(number value, tl_dtype from, tl_dtype to) {
  if (tl_dtype_is_float(to))
    return (number){
        .real = tl_round_real(to, tl_dtype_is_float(from) ? value.real : (double)value.integer)};
  if (tl_dtype_is_float(from))
    tl_element_set_real(TL_I64, &value.integer, 0, value.real);
  return value;
}

static number run_map(interpreter *run, const tl_node *node) {
  tl_dtype type = node->inputs[0]->type;
  number a = *entry_of(run, node->inputs[0]);
  if (node->function == TL_FN_SELECT)
    return *entry_of(run, node->inputs[a.integer ? 1 : 2]);
  if (node->function != TL_FN_CAST)
    a = apply(node->function, type, a, *entry_of(run, node->inputs[node->input_count - 1]));
  return convert(a, type, node->type);
}

static number run_reduction(interpreter *run, const tl_node *node) {
  tl_function combiner = node->kind == TL_NODE_CONTRACT ? TL_FN_ADD : node->function;
  number total = {0};
  bool is_first = true;
  int64_t outer[TL_MAX_AXES];
  TL_EACH_AXIS (axis, node->reduced) {
    outer[axis] = run->point[axis];
    run->point[axis] = 0;
  }
  do {
    number term = *entry_of(run, node->inputs[0]);
    if (node->kind == TL_NODE_CONTRACT)
      term = apply(TL_FN_MUL, node->type, term, *entry_of(run, node->inputs[1]));
    total = is_first ? term : apply(combiner, node->type, total, term);
    is_first = false;
  } while (next_point(run, node->reduced));
  TL_EACH_AXIS (axis, node->reduced)
    run->point[axis] = outer[axis];
  return convert(total, node->type, node->type);
}

static bool happens(interpreter *run, int storage, int64_t offset, const tl_node *predicate) {
  bool is_inside = offset >= 0 && offset < run->program->storages.items[storage].elements;
  run->faults += entry_of(run, predicate)->integer && !is_inside;
  return entry_of(run, predicate)->integer && is_inside;
}

static number run_load(interpreter *run, const tl_node *node) {
  int64_t offset = entry_of(run, node->inputs[TL_OFFSET])->integer;
  if (!happens(run, node->storage, offset, node->inputs[TL_PREDICATE]))
    return *entry_of(run, node->inputs[TL_FILL]);
  tl_dtype type = run->program->storages.items[node->storage].type;
  const void *data = run->contents->data[node->storage];
  return tl_dtype_is_float(type) ? (number){.real = tl_element_real(type, data, offset)}
                                 : (number){tl_element_integer(type, data, offset)};
}

static number state_after(interpreter *run, const tl_node *state, int64_t steps) {
  const tl_node *source = state->inputs[0];
  TL_EACH (carry, run->program->carries)
    if (steps && carry->state == state)
      source = carry->next;
  int64_t outer = run->point[state->axis];
  run->point[state->axis] = steps - 1;
  number value = *entry_of(run, source);
  run->point[state->axis] = outer;
  return value;
}

static number run_node(interpreter *run, const tl_node *node) {
  switch (node->kind) {
  case TL_NODE_AXIS: return (number){run->point[node->axis]};
  case TL_NODE_MAP: return run_map(run, node);
  case TL_NODE_LOAD: return run_load(run, node);
  case TL_NODE_REDUCE:
  case TL_NODE_CONTRACT: return run_reduction(run, node);
  case TL_NODE_STATE: return state_after(run, node, run->point[node->axis]);
  case TL_NODE_FINAL:
    return state_after(run, node->inputs[0], run->program->axes.items[node->axis].extent);
  default:
    if (tl_dtype_is_float(node->type))
      return (number){.real = tl_round_real(node->type, node->real)};
    uint64_t sum = node->integer;
    for (int i = 0; i < node->input_count; i++)
      sum += (uint64_t)node->coefficients[i] * entry_of(run, node->inputs[i])->integer;
    return (number){(int64_t)sum};
  }
}

static void run_store(interpreter *run, const tl_store *store) {
  tl_dtype type = run->program->storages.items[store->storage].type;
  void *data = run->contents->data[store->storage];
  do {
    int64_t offset = entry_of(run, store->offset)->integer;
    if (!happens(run, store->storage, offset, store->predicate))
      continue;
    if (tl_dtype_is_float(type))
      tl_element_set_real(type, data, offset, entry_of(run, store->value)->real);
    else
      tl_element_set_integer(type, data, offset, entry_of(run, store->value)->integer);
  } while (next_point(run, store->offset->axes));
}

// Returns how many accesses left their storage, or values their node's range.
static int64_t interpret(const tl_program *program, const tl_contents *contents) {
  interpreter run = {program, contents,
                     TL_NEW_ARRAY(program->arena, entry *, program->nodes.count)};
  TL_EACH (item, program->nodes) {
    const tl_node *node = *item;
    do {
      number value = *entry_of(&run, node);
      run.faults += !tl_dtype_is_float(node->type) &&
                    (value.integer < node->low || value.integer > node->high);
    } while (next_point(&run, node->axes));
  }
  TL_EACH (store, program->stores)
    run_store(&run, store);
  return run.faults;
}

#endif
