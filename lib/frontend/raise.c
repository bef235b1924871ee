#include "frontend/raise.h"

#include "frontend/axes.h"
#include "frontend/inlining.h"
#include "frontend/recurrence.h"
#include "ir/points.h"
#include "support/number.h"

#include <inttypes.h>

enum { MAX_ACCESSES = 4096 }; // they are compared in pairs

static bool fail_too_large(tl_job *job, const tl_program *program) {
  return TL_FAIL(job, program->location,
                 "'%s' is too large to analyse: it has too many axes, accesses or chained "
                 "operations; split it into smaller kernels",
                 program->name);
}

static bool check_size(tl_job *job, const tl_program *program) {
  return !program->is_too_large || fail_too_large(job, program);
}

static bool check_reach(tl_job *job, tl_program *program, const char *kind,
                        const tl_store *access) {
  const tl_storage *storage = &program->storages.items[access->storage];
  int64_t reach;
  if (!tl_find_escape(program, access->offset, access->predicate, storage->elements, &reach))
    return true;
  job->is_final = true;
  return TL_FAIL(job, access->location,
                 "this %s reaches element %" PRId64 " of '%s', which has %" PRId64
                 " elements; check the launch's grid, sizes and strides, or mask the %s",
                 kind, reach, storage->name, storage->elements, kind);
}

static bool check_bounds(tl_job *job, tl_program *program) {
  tl_nodes nodes = tl_nodes_of_stores(program);
  TL_EACH (item, nodes) {
    const tl_node *node = *item;
    if (node->kind == TL_NODE_LOAD &&
        !check_reach(job, program, "load",
                     &(tl_store){node->storage, node->inputs[TL_OFFSET], node->inputs[TL_PREDICATE],
                                 NULL, node->location}))
      return false;
  }
  TL_EACH (store, program->stores)
    if (!check_reach(job, program, "store", store))
      return false;
  return true;
}

static bool check_races(tl_job *job, tl_program *program, const tl_effects *stores) {
  TL_EACH (effect, *stores) {
    const tl_store *store = &effect->store;
    const char *name = program->storages.items[store->storage].name;
    tl_axes varying = effect->is_in_place || store->adds
                          ? effect->domain
                          : store->value->axes | store->predicate->axes;
    if (varying & ~store->offset->axes || !(store->adds || tl_is_one_to_one(program, store)))
      return TL_FAIL(job, store->location,
                     "this store may write one element of '%s' more than once, from different "
                     "programs, lanes or iterations; check the launch's grid and strides",
                     name);
    for (const tl_effect *earlier = stores->items; earlier < effect; earlier++)
      if (earlier->store.storage == store->storage &&
          !tl_are_apart(program, &earlier->store, store, 0))
        return TL_FAIL(job, store->location,
                       "this store may write the same elements of '%s' as line %d; give them masks "
                       "that do not overlap",
                       name, earlier->store.location.line);
  }
  return true;
}

static tl_effects normalize_stores(const tl_evaluator *evaluator, const tl_effects *stores) {
  tl_effects kept = {0};
  TL_EACH (effect, *stores) {
    bool adds = effect->store.adds;
    tl_normalize_store(evaluator, effect);
    effect->store.adds = adds;
    if (tl_node_equals(effect->store.predicate, false))
      continue;
    TL_APPEND(evaluator->arena, kept, *effect);
    TL_APPEND(evaluator->arena, evaluator->program->stores, effect->store);
  }
  return kept;
}

static void note_expected_contents(tl_arena *arena, const tl_launch *launch, tl_program *draft) {
  enum { MOST_ELEMENTS = 4096 };
  tl_tensors tensors = tl_launch_tensors(arena, launch);
  TL_EACH (item, tensors) {
    const tl_argument *tensor = *item;
    tl_storage *storage = &draft->storages.items[tensor->storage];
    if (!tensor->initializer || tensor->initializer->kind != TL_INIT_VALUES ||
        tl_dtype_is_float(tensor->type) || storage->elements > MOST_ELEMENTS ||
        !tl_argument_is_dense(tensor) || tl_argument_elements(tensor) != storage->elements)
      continue;
    int64_t *expected = TL_NEW_ARRAY(arena, int64_t, storage->elements);
    for (int64_t i = 0; i < storage->elements; i++)
      expected[i] = tl_element_integer(tensor->type, tensor->initializer->values, i);
    storage->expected = expected;
  }
}

// Only a core with one thread has a way to add rows at loaded addresses.
static bool is_for_one_thread(MlirOperation entry) {
  MlirOperation system = tl_find_child(mlirOperationGetParentOperation(entry), "df.system");
  return !mlirOperationIsNull(system) && tl_get_integer(system, "single_threaded", 0);
}

bool tl_raise(tl_job *job, MlirOperation entry, const tl_launch *launch, tl_program **program) {
  tl_arena *arena = job->arena;
  const char *name = tl_get_string(arena, entry, "sym_name");
  tl_program *draft =
      tl_program_create(arena, name ? name : "program", tl_op_location(arena, entry));
  TL_EACH (storage, launch->storages)
    TL_APPEND(arena, draft->storages, *storage);
  note_expected_contents(arena, launch, draft);
  tl_evaluator evaluator = {job, arena, draft, launch, .last_key = launch->storages.count};
  evaluator.stores_may_add = is_for_one_thread(entry);
  tl_effects effects = {0};
  tl_inline_memref_calls(entry);
  if (!tl_find_effects(&evaluator, entry, &effects) || !check_size(job, draft))
    return false;
  if (effects.count > MAX_ACCESSES)
    return fail_too_large(job, draft);
  if (!tl_order_effects(&evaluator, &effects))
    return false;
  effects = normalize_stores(&evaluator, &effects);
  if (!check_size(job, draft) || !check_bounds(job, draft) || !check_races(job, draft, &effects))
    return false;
  if (!tl_make_carries(&evaluator) || !check_size(job, draft))
    return false;
  *program = tl_finish_program(draft);
  return check_size(job, draft);
}
