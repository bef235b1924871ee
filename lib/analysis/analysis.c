#include "analysis/analysis.h"

#include "analysis/division.h"
#include "analysis/legalize.h"
#include "analysis/tiling.h"
#include "analysis/twins.h"
#include "analysis/widening.h"
#include "ir/node.h"
#include "support/integer.h"
#include "support/text.h"

typedef struct {
  tl_job *job;
  tl_analysis *analysis;
  tl_value_facts *values;
  tl_storage_facts *storages;
  bool *scalar_seen; // by node id
  tl_nodes scalar_roots;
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
    return node->kind < TL_NODE_REDUCE ||
           (node->kind == TL_NODE_REDUCE && !tl_dtype_is_float(node->type));
  if (node->function == TL_FN_REM)
    return !tl_dtype_is_float(node->type);
  return node->function != TL_FN_POW && node->function <= TL_FN_RECIP;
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

static bool compares_floats(const tl_node *node) {
  return node->type == TL_I1 && node->kind == TL_NODE_MAP &&
         tl_dtype_is_float(node->inputs[0]->type);
}

// Both sides of a comparison must be rounded alike, or a maximum would not equal its element.
static bool is_obstacle(const tl_node *node) {
  return compares_floats(node) ? !tl_is_scalar_code(node) : needs_a_unit(node);
}

static void visit_scalar(survey *s, const tl_node *node, tl_axes axes) {
  if (s->scalar_seen[node->id])
    return;
  s->scalar_seen[node->id] = true;
  bool is_repeated = node->reduced && axes & ~node->axes && !s->analysis->program->carries.count;
  if (!s->analysis->obstacle && (is_repeated || is_obstacle(node)))
    s->analysis->obstacle = node;
  if (node->kind == TL_NODE_LOAD)
    s->storages[node->storage].read = s->storages[node->storage].steers = true;
  for (int i = 0; i < node->input_count; i++)
    visit_scalar(s, node->inputs[i], axes | node->reduced);
}

// Scalar code works `node` out at each point of `axes`.
static void use_as_scalar(survey *s, const tl_node *node, tl_axes axes) {
  TL_APPEND(s->job->arena, s->scalar_roots, node);
  visit_scalar(s, node, axes);
}

// A float that is both compared and used by scalar code, as in rounding it, must be made once: the
// two units would round it differently, and so decide on one number and act on another. This is
// the first such value under the comparison, or else the comparison.
static const tl_node *shared_with_scalar_code(const survey *s, const tl_node *comparison) {
  const tl_program *program = s->analysis->program;
  bool *is_used = TL_NEW_ARRAY(s->job->arena, bool, program->nodes.count);
  TL_EACH (root, s->scalar_roots)
    is_used[(*root)->id] = true;
  for (int id = program->nodes.count - 1; id >= 0; id--) {
    const tl_node *node = program->nodes.items[id];
    if (is_used[id] && !is_obstacle(node))
      for (int i = 0; i < node->input_count; i++)
        is_used[node->inputs[i]->id] = true;
  }
  tl_nodes below = tl_nodes_below(s->job->arena, &comparison, 1);
  TL_EACH (item, below) {
    const tl_node *node = *item;
    if (is_used[node->id] && node->kind == TL_NODE_MAP && tl_dtype_is_float(node->type) &&
        node->axes == comparison->axes && !tl_is_scalar_code(node))
      return node;
  }
  return comparison;
}

static void add_access(survey *s, tl_access access) {
  access.axes = access.offset->axes | access.predicate->axes;
  TL_APPEND(s->job->arena, s->analysis->accesses, access);
  use_as_scalar(s, access.offset, access.axes);
  use_as_scalar(s, access.predicate, access.axes);
}

// The vector unit holds integers as floats, so it never compares or reduces them.
static bool is_vector_truth(const tl_node *node) {
  if (node->type != TL_I1 || is_load(node) || node->reduced ||
      (node->kind == TL_NODE_MAP && node->inputs[0]->type == TL_I64))
    return false;
  return find_under(node, is_float_load) || !tl_is_scalar_code(node);
}

static tl_origin origin_of(const tl_node *node) {
  if (is_float_load(node))
    return TL_STREAMED;
  if (!node->axes && tl_is_scalar_code(node) && !find_under(node, is_load))
    return TL_UNIFORM;
  return tl_dtype_is_float(node->type) || is_vector_truth(node) ? TL_COMPUTED : TL_GENERATED;
}

static void use_as_vector(survey *s, const tl_node *node) {
  node = tl_uncast(node);
  tl_value_facts *facts = &s->values[node->id];
  if (facts->uses++)
    return;
  facts->origin = origin_of(node);
  if (facts->origin == TL_STREAMED) {
    facts->access = s->analysis->accesses.count;
    s->storages[node->storage].read = true;
    add_access(s, (tl_access){.storage = node->storage,
                              .offset = node->inputs[TL_OFFSET],
                              .predicate = node->inputs[TL_PREDICATE],
                              .load = node,
                              .location = node->location});
    return;
  }
  if (facts->origin != TL_COMPUTED) {
    use_as_scalar(s, node, node->axes);
    return;
  }
  s->analysis->reduced |= node->reduced;
  TL_EACH (carry, s->analysis->program->carries)
    if (carry->state == node) {
      s->analysis->sequential |= tl_axis_bit(node->axis);
      s->analysis->unsplit |= node->axes;
      use_as_vector(s, node->inputs[0]);
      use_as_vector(s, carry->next);
      return;
    }
  for (int i = 0; i < node->input_count; i++)
    use_as_vector(s, node->inputs[i]);
}

static void name_accesses(tl_arena *arena, tl_analysis *analysis) {
  int *seen = TL_NEW_ARRAY(arena, int, analysis->program->storages.count);
  TL_EACH (access, analysis->accesses) {
    const char *name = analysis->program->storages.items[access->storage].name;
    access->name =
        seen[access->storage]++ ? tl_format(arena, "%s.%d", name, seen[access->storage]) : name;
  }
}

// Two points of a store may have one address unless they differ along an axis that only moves
// within a step of the rest of it, as a row's columns do.
static tl_axes meeting_axes(const survey *s, const tl_store *store) {
  const tl_program *program = s->analysis->program;
  tl_sum sum = tl_sum_of(&store->offset);
  for (int i = 0; i < sum.count; i++) {
    tl_axes others = 0;
    int64_t step = 0;
    for (int j = 0; j < sum.count; j++)
      if (j != i) {
        others |= sum.terms[j]->axes;
        step = tl_gcd(step, sum.coefficients[j]);
      }
    const tl_node *term = sum.terms[i];
    if (term->kind == TL_NODE_AXIS && sum.coefficients[i] == 1 && !(term->axes & others) &&
        program->axes.items[term->axis].extent <= step)
      return others;
  }
  return store->offset->axes;
}

// Stores in place come last, after the other uses of what they overwrite.
static void add_stores(survey *s) {
  tl_analysis *analysis = s->analysis;
  const tl_program *program = analysis->program;
  bool *is_in_place = TL_NEW_ARRAY(s->job->arena, bool, program->stores.count);
  for (int i = 0; i < program->stores.count; i++)
    is_in_place[i] = s->storages[program->stores.items[i].storage].read;
  for (int turn = 0; turn < 2; turn++)
    TL_EACH (store, program->stores) {
      if (is_in_place[store - program->stores.items] != turn)
        continue;
      s->storages[store->storage].written = true;
      analysis->parallel &= store->offset->axes & ~(store->adds ? meeting_axes(s, store) : 0);
      s->storages[store->storage].read |= store->adds;
      add_access(s, (tl_access){.storage = store->storage,
                                .offset = store->offset,
                                .predicate = store->predicate,
                                .value = store->value,
                                .location = store->location,
                                .adds = store->adds});
    }
}

static void survey_program(tl_job *job, tl_analysis *analysis) {
  const tl_program *program = analysis->program;
  survey s = {job, analysis, TL_NEW_ARRAY(job->arena, tl_value_facts, program->nodes.count),
              TL_NEW_ARRAY(job->arena, tl_storage_facts, program->storages.count),
              TL_NEW_ARRAY(job->arena, bool, program->nodes.count)};
  analysis->values = s.values;
  analysis->storages = s.storages;
  TL_EACH (store, program->stores) {
    if (tl_dtype_is_float(program->storages.items[store->storage].type))
      use_as_vector(&s, store->value);
    else
      use_as_scalar(&s, store->value, store->offset->axes);
  }
  analysis->unsplit &= analysis->reduced;
  analysis->parallel = program->stores.count ? ~(analysis->reduced | analysis->sequential) : 0;
  add_stores(&s);
  if (analysis->obstacle && compares_floats(analysis->obstacle))
    analysis->obstacle = shared_with_scalar_code(&s, analysis->obstacle);
  name_accesses(job->arena, analysis);
  tl_find_divisible_axes(job->arena, analysis);
  tl_find_widening(job->arena, analysis);
  tl_find_twins(job->arena, analysis, s.values);
}

bool tl_survey(tl_job *job, tl_program *program, const tl_analysis **result) {
  tl_analysis *analysis = TL_NEW(job->arena, tl_analysis);
  *result = analysis;
  analysis->program = program;
  if (!tl_legalize(job, program, true))
    return false;
  survey_program(job, analysis);
  return true;
}

bool tl_analyse(tl_job *job, tl_program *program, int tile_size, const tl_analysis **result) {
  tl_analysis *analysis = TL_NEW(job->arena, tl_analysis);
  *result = analysis;
  // If no choice of tile axes suits every contraction, they run as products and sums instead.
  for (int attempt = 0; !analysis->tilings.count; attempt++) {
    *analysis = (tl_analysis){.program = program, .tile_size = tile_size};
    if (!tl_legalize(job, program, attempt == 0))
      return false;
    survey_program(job, analysis);
    tl_choose_tilings(job->arena, analysis);
  }
  return true;
}

double tl_point_count(const tl_program *program, tl_axes axes) {
  double points = 1;
  TL_EACH_AXIS (axis, axes)
    points *= program->axes.items[axis].extent;
  return points;
}
