#include "emit/values.h"

#include <string.h>

static tl_value_facts **slot_of(const tl_values *values, const void *key) {
  size_t at = (size_t)(((uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
  for (;; at++) {
    tl_value_facts **slot = &values->slots[at & (values->capacity - 1)];
    if (!*slot || (*slot)->key == key)
      return slot;
  }
}

static void grow(tl_values *values) {
  tl_values old = *values;
  values->capacity = old.capacity ? 2 * old.capacity : 256;
  values->slots = TL_NEW_ARRAY(values->arena, tl_value_facts *, values->capacity);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.slots[i])
      *slot_of(values, old.slots[i]->key) = old.slots[i];
}

tl_value_facts *tl_own_facts(tl_values *values, const void *key) {
  if (2 * values->count >= values->capacity)
    grow(values);
  tl_value_facts **slot = slot_of(values, key);
  if (!*slot) {
    *slot = TL_NEW(values->arena, tl_value_facts);
    **slot = (tl_value_facts){key, {INT64_MIN, INT64_MAX}};
    values->count++;
  }
  return *slot;
}

static MlirValue original(tl_values *values, MlirValue value) {
  MlirValue same = tl_own_facts(values, value.ptr)->same_as;
  return mlirValueIsNull(same) ? value : same;
}

tl_value_facts *tl_facts_of(tl_values *values, MlirValue value) {
  return tl_own_facts(values, original(values, value).ptr);
}

bool tl_op_is_needed(tl_values *values, MlirOperation op) {
  return tl_own_facts(values, op.ptr)->uses > 0;
}

int tl_integer_bits(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (mlirTypeIsAIndex(type))
    return 64;
  return mlirTypeIsAInteger(type) ? (int)mlirIntegerTypeGetWidth(type) : 0;
}

bool tl_is_known(tl_values *values, MlirValue value) {
  tl_interval range = tl_facts_of(values, value)->range;
  return range.low == range.high;
}

bool tl_is_decided(tl_values *values, MlirOperation op, MlirBlock *block) {
  bool is_loop = tl_op_is(op, "scf.for");
  if ((!is_loop && !tl_op_is(op, "scf.if")) || mlirOperationGetNumResults(op))
    return false;
  tl_interval first = tl_facts_of(values, mlirOperationGetOperand(op, 0))->range;
  if (!is_loop) {
    *block = tl_op_block(op, first.low ? 0 : 1);
    return first.low == first.high;
  }
  tl_interval limit = tl_facts_of(values, mlirOperationGetOperand(op, 1))->range;
  *block = (MlirBlock){NULL};
  if (first.low >= limit.high)
    return true;
  *block = tl_op_block(op, 0);
  return first.high < limit.low && tl_is_known(values, mlirBlockGetArgument(*block, 0));
}

typedef struct {
  tl_values *values;
  TL_LIST(MlirValue) pending; // used for the first time, and not yet traced
} use_counter;

static void use(use_counter *counter, MlirValue value) {
  value = original(counter->values, value);
  if (!tl_is_known(counter->values, value) && !tl_facts_of(counter->values, value)->uses++)
    TL_APPEND(counter->values->arena, counter->pending, value);
}

static const char *operand_role(MlirOperation op, intptr_t index) {
  static const struct {
    const char *op, *roles[5];
  } table[] = {
      {"df.read_tiles", {"batch", "tile_row", "tile_column", "tile_rows", "tile_columns"}},
      {"df.write_tiles", {"batch", "tile_row", "tile_column", "tile_rows", "tile_columns"}},
      {"df.read_span", {"offset", "position", "count"}},
      {"df.write_span", {"offset", "position", "count"}},
      {"df.fill_span", {"position", "count"}},
      {"df.fill_outside", {"kept_rows", "kept_columns"}},
      {"df.load_element", {"offset"}},
      {"df.store_element", {"offset", "value"}},
      {"df.set_element", {"position", "value"}},
      {"df.multicast", {"group_x", "group_y"}},
      {"df.send", {"peer_x", "peer_y"}},
      {"df.signal", {"peer_x", "peer_y"}},
      {"scf.for", {"first", "limit", "step"}},
  };
  for (int i = 0; i < TL_LENGTH(table); i++)
    if (index < TL_LENGTH(table[i].roles) && tl_op_is(op, table[i].op))
      return table[i].roles[index];
  return NULL;
}

// The operation is printed, and so are those around it.
static void need(use_counter *counter, MlirOperation op) {
  for (; !tl_op_is(op, "df.thread"); op = mlirOperationGetParentOperation(op)) {
    MlirBlock block;
    if (tl_own_facts(counter->values, op.ptr)->uses++)
      return;
    if (tl_is_decided(counter->values, op, &block))
      continue;
    intptr_t count = tl_op_is(op, "scf.for") ? 3 : mlirOperationGetNumOperands(op);
    for (intptr_t i = 0; i < count; i++) {
      tl_value_facts *facts = tl_facts_of(counter->values, mlirOperationGetOperand(op, i));
      facts->role = facts->role ? facts->role : operand_role(op, i);
      use(counter, mlirOperationGetOperand(op, i));
    }
  }
}

static MlirValue yielded(MlirOperation op, int region, intptr_t index) {
  return mlirOperationGetOperand(mlirBlockGetTerminator(tl_op_block(op, region)), index);
}

static void trace(use_counter *counter, MlirValue value) {
  if (mlirValueIsABlockArgument(value)) {
    MlirOperation loop = mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
    intptr_t carried = mlirBlockArgumentGetArgNumber(value) - 1;
    if (tl_op_is(loop, "scf.for") && carried >= 0)
      use(counter, mlirOperationGetResult(loop, carried));
    return;
  }
  MlirOperation op = mlirOpResultGetOwner(value);
  intptr_t index = mlirOpResultGetResultNumber(value);
  need(counter, op);
  if (tl_op_is(op, "scf.for")) {
    use(counter, mlirOperationGetOperand(op, 3 + index));
    use(counter, yielded(op, 0, index));
  } else if (tl_op_is(op, "scf.if")) {
    use(counter, yielded(op, 0, index));
    use(counter, yielded(op, 1, index));
  }
}

static bool only_gives_values(tl_arena *arena, MlirOperation op) {
  static const char *const names[] = {"scf.for",        "scf.if",       "scf.yield",
                                      "df.coordinate",  "df.parameter", "df.load_element",
                                      "df.get_element", "df.get_word",  "df.array",
                                      "df.get_local",   "df.function"};
  const char *name = tl_op_name(arena, op);
  return !strncmp(name, "arith.", strlen("arith.")) ||
         tl_find_name(names, TL_LENGTH(names), name) >= 0;
}

static void need_effects(use_counter *counter, MlirBlock block) {
  TL_EACH_OP (op, block) {
    MlirBlock only;
    bool is_idle = counter->values->is_idle && counter->values->is_idle(op);
    if (!is_idle && !only_gives_values(counter->values->arena, op))
      need(counter, op);
    if (tl_is_decided(counter->values, op, &only))
      need_effects(counter, only);
    else
      for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
        need_effects(counter, tl_op_block(op, region));
  }
}

void tl_count_uses(tl_values *values, MlirBlock block) {
  use_counter counter = {values};
  need_effects(&counter, block);
  while (counter.pending.count)
    trace(&counter, counter.pending.items[--counter.pending.count]);
}
