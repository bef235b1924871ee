#include "analysis/analysis.h"

#include "analysis/legalize.h"
#include "analysis/tiling.h"
#include "support/text.h"

typedef struct {
  tl_job *job;
  tl_analysis *analysis;
  tl_value_facts *values;
  tl_storage_facts *storages;
  bool *scalar_seen; // by node id
} survey;

const tl_node *tl_uncast(const tl_node *node) {
  while (node->kind == TL_NODE_MAP && node->function == TL_FN_CAST && tl_dtype_is_float(node->type))
    node = node->inputs[0];
  return node;
}

bool tl_is_always_true(const tl_node *predicate) {
  return predicate->kind == TL_NODE_CONSTANT && predicate->integer;
}

const char *tl_axes_names(tl_arena *arena, const tl_program *program, tl_axes axes) {
  tl_text text = {arena};
  TL_EACH_AXIS (axis, axes)
    tl_text_print(&text, "%s%s", text.length ? "," : "", program->axes.items[axis].name);
  return tl_text_string(&text);
}

const bool *tl_dependents_of(tl_arena *arena, const tl_program *program, const tl_node *value) {
  bool *depends = TL_NEW_ARRAY(arena, bool, program->nodes.count);
  depends[value->id] = true;
  for (int id = value->id + 1; id < program->nodes.count; id++) {
    const tl_node *node = program->nodes.items[id];
    for (int i = 0; i < node->input_count; i++)
      depends[id] |= depends[node->inputs[i]->id];
  }
  return depends;
}

static bool is_scalar_operation(const tl_node *node) {
  if (node->kind != TL_NODE_MAP)
    return node->kind < TL_NODE_REDUCE;
  if (node->function == TL_FN_REM)
    return !tl_dtype_is_float(node->type);
  return node->function != TL_FN_POW && node->function <= TL_FN_ABS;
}

static bool is_float_load(const tl_node *node) {
  return node->kind == TL_NODE_LOAD && tl_dtype_is_float(node->type);
}

static bool is_load(const tl_node *node) {
  return node->kind == TL_NODE_LOAD;
}

static bool needs_a_unit(const tl_node *node) {
  return !is_scalar_operation(node);
}

static const tl_node *search(const tl_node *node, bool (*wanted)(const tl_node *), bool *seen) {
  if (seen[node->id])
    return NULL;
  seen[node->id] = true;
  const tl_node *found = wanted(node) ? node : NULL;
  for (int i = 0; !found && i < node->input_count; i++)
    found = search(node->inputs[i], wanted, seen);
  return found;
}

// The first node under `node`, itself included, that is wanted.
static const tl_node *find_under(const tl_node *node, bool (*wanted)(const tl_node *)) {
  tl_arena *arena = tl_arena_create();
  const tl_node *found = search(node, wanted, TL_NEW_ARRAY(arena, bool, node->id + 1));
  tl_arena_destroy(arena);
  return found;
}

bool tl_is_scalar_code(const tl_node *node) {
  return !find_under(node, needs_a_unit);
}

static void mark_scalar_loads(survey *s, const tl_node *node) {
  if (s->scalar_seen[node->id])
    return;
  s->scalar_seen[node->id] = true;
  if (node->kind == TL_NODE_LOAD)
    s->storages[node->storage].read = s->storages[node->storage].steers = true;
  for (int i = 0; i < node->input_count; i++)
    mark_scalar_loads(s, node->inputs[i]);
}

static bool use_as_scalar(survey *s, const tl_node *node, const char *role) {
  const tl_node *obstacle = find_under(node, needs_a_unit);
  if (obstacle && obstacle->kind >= TL_NODE_STATE)
    return TL_FAIL(s->job, obstacle->location, "%s cannot depend on a float that a loop carries",
                   role);
  if (obstacle)
    return TL_FAIL(s->job, obstacle->location,
                   "%s cannot depend on %s '%s'; store the result and use it in a second kernel",
                   role, obstacle->kind == TL_NODE_MAP ? "the function" : "a reduction by",
                   obstacle->kind == TL_NODE_CONTRACT ? "add"
                                                      : tl_function_name(obstacle->function));
  mark_scalar_loads(s, node);
  return true;
}

static bool add_access(survey *s, tl_access access) {
  if (s->analysis->accesses.count == TL_MAX_ACCESSES)
    return TL_FAIL(s->job, access.location,
                   "the program has more than %d distinct loads and stores; split it in two",
                   TL_MAX_ACCESSES);
  access.axes = access.offset->axes | access.predicate->axes;
  TL_APPEND(s->job->arena, s->analysis->accesses, access);
  return use_as_scalar(s, access.offset, "an address") &&
         use_as_scalar(s, access.predicate, "a mask");
}

static tl_origin origin_of(const tl_node *node) {
  if (is_float_load(node))
    return TL_STREAMED;
  if (!node->axes && tl_is_scalar_code(node) && !find_under(node, is_load))
    return TL_UNIFORM;
  if (tl_dtype_is_float(node->type))
    return TL_COMPUTED;
  return node->type == TL_I1 && !is_load(node) &&
                 (find_under(node, is_float_load) || !tl_is_scalar_code(node))
             ? TL_COMPUTED
             : TL_GENERATED;
}

static bool use_as_vector(survey *s, const tl_node *node) {
  node = tl_uncast(node);
  tl_value_facts *facts = &s->values[node->id];
  if (facts->uses++)
    return true;
  facts->origin = origin_of(node);
  if (facts->origin == TL_STREAMED) {
    facts->access = s->analysis->accesses.count;
    s->storages[node->storage].read = true;
    return add_access(s, (tl_access){.storage = node->storage,
                                     .offset = node->inputs[TL_OFFSET],
                                     .predicate = node->inputs[TL_PREDICATE],
                                     .load = node,
                                     .location = node->location});
  }
  if (facts->origin != TL_COMPUTED)
    return use_as_scalar(s, node, "an integer");
  s->analysis->reduced |= node->reduced;
  TL_EACH (carry, s->analysis->program->carries)
    if (carry->state == node) {
      s->analysis->sequential |= tl_axis_bit(node->axis);
      s->analysis->unsplit |= node->axes;
      return use_as_vector(s, node->inputs[0]) && use_as_vector(s, carry->next);
    }
  for (int i = 0; i < node->input_count; i++)
    if (!use_as_vector(s, node->inputs[i]))
      return false;
  return true;
}

static void name_accesses(tl_arena *arena, tl_analysis *analysis) {
  int *seen = TL_NEW_ARRAY(arena, int, analysis->program->storages.count);
  TL_EACH (access, analysis->accesses) {
    const char *name = analysis->program->storages.items[access->storage].name;
    access->name =
        seen[access->storage]++ ? tl_format(arena, "%s.%d", name, seen[access->storage]) : name;
  }
}

// Loads must see the launch's contents. That holds in place when each element is stored once, by
// the core that has just read it, and from what it read.
static bool check_in_place(survey *s, const tl_access *store) {
  const tl_analysis *analysis = s->analysis;
  bool safe = !s->storages[store->storage].steers;
  TL_EACH (other, analysis->accesses) {
    if (other == store || other->storage != store->storage)
      continue;
    safe = safe && other->load && other->offset == store->offset &&
           tl_dependents_of(s->job->arena, analysis->program, other->load)[store->value->id];
  }
  safe = safe && (store == &analysis->accesses.items[analysis->accesses.count - 1] ||
                  !(store->axes & ~analysis->parallel));
  return safe || TL_FAIL(s->job, store->location,
                         "'%s' is updated in place other than element for element; give the "
                         "result a tensor of its own",
                         analysis->program->storages.items[store->storage].name);
}

static bool survey_program(tl_job *job, tl_analysis *analysis) {
  const tl_program *program = analysis->program;
  survey s = {job, analysis, TL_NEW_ARRAY(job->arena, tl_value_facts, program->nodes.count),
              TL_NEW_ARRAY(job->arena, tl_storage_facts, program->storages.count),
              TL_NEW_ARRAY(job->arena, bool, program->nodes.count)};
  analysis->values = s.values;
  analysis->storages = s.storages;
  TL_EACH (store, program->stores) {
    bool floats = tl_dtype_is_float(program->storages.items[store->storage].type);
    if (floats ? !use_as_vector(&s, store->value) : !use_as_scalar(&s, store->value, "an integer"))
      return false;
  }
  analysis->unsplit &= analysis->reduced;
  analysis->parallel = program->stores.count ? ~(analysis->reduced | analysis->sequential) : 0;
  TL_EACH (store, program->stores) {
    s.storages[store->storage].written = true;
    analysis->parallel &= store->offset->axes;
    if (!add_access(&s, (tl_access){.storage = store->storage,
                                    .offset = store->offset,
                                    .predicate = store->predicate,
                                    .value = store->value,
                                    .location = store->location}))
      return false;
  }
  name_accesses(job->arena, analysis);
  TL_EACH (access, analysis->accesses)
    if (access->value && s.storages[access->storage].read && !check_in_place(&s, access))
      return false;
  return true;
}

bool tl_analyse(tl_job *job, tl_program *program, int tile_size, const tl_analysis **result) {
  tl_analysis *analysis = TL_NEW(job->arena, tl_analysis);
  *result = analysis;
  // If no choice of tile axes suits every contraction, they run as products and sums instead.
  for (int attempt = 0; !analysis->tilings.count; attempt++) {
    *analysis = (tl_analysis){.program = program, .tile_size = tile_size};
    if (!tl_legalize(job, program, attempt == 0) || !survey_program(job, analysis))
      return false;
    tl_choose_tilings(job->arena, analysis);
  }
  return true;
}
