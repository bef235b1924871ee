// From the closed terms of recurrences to the tile program's states, carries and sequential axes.
#include "frontend/recurrence.h"

typedef struct {
  tl_evaluator *evaluator;
  tl_program *program;
  tl_axes sequential;
  tl_lineage loop_along[TL_MAX_AXES]; // `state` is unused
  const tl_node *misplaced;           // an element that is needed on other axes than its own
} opener;

static const tl_node *opened(opener *open, const tl_node *node);

// A source block of 0 keeps every other use off the axis. Loop 0 shares it with nothing.
static const tl_node *sequential_axis(opener *open, tl_lineage lineage, int64_t extent) {
  tl_program *program = open->program;
  TL_EACH_AXIS (axis, lineage.loop ? open->sequential : 0)
    if (open->loop_along[axis].loop == lineage.loop &&
        open->loop_along[axis].level == lineage.level && program->axes.items[axis].extent == extent)
      return tl_node_axis(program, axis);
  int axis = tl_take_axis(program, extent, 0, open->sequential);
  open->sequential |= tl_axis_bit(axis);
  open->loop_along[axis] = lineage;
  tl_node_suggest_name(tl_node_axis(program, axis), "step");
  return tl_node_axis(program, axis);
}

// Puts the counter on `step` and the lanes on the element's positions, if those are whole axes.
static bool place_lanes(const tl_node *element, const tl_node *step, tl_substitution *placed) {
  const tl_node *definition = element->inputs[0], *self = definition->inputs[TL_SELF];
  tl_axes taken = definition->axes | step->axes;
  placed->of[self->inputs[0]->axis] = step;
  for (int d = 1; d < self->input_count; d++) {
    const tl_node *position = element->inputs[d];
    if (position->kind != TL_NODE_AXIS || position->axes & taken ||
        position->high != self->inputs[d]->high)
      return false;
    taken |= position->axes;
    placed->of[self->inputs[d]->axis] = position;
  }
  return true;
}

static const tl_node *misplace(opener *open, const tl_node *element) {
  open->misplaced = element;
  return tl_node_number(open->program, element->type, 0);
}

// A select without a name only keeps the state past the loop's end.
static const char *name_of(const tl_node *next) {
  return !next->name && tl_node_is_map(next, TL_FN_SELECT) ? next->inputs[1]->name : next->name;
}

// The state along `step` of a term's element. It stops after `count` steps, unless that is NULL.
static const tl_node *state_of(opener *open, const tl_node *term, const tl_node *step,
                               const tl_node *count) {
  tl_program *program = open->program;
  const tl_node *element = term->inputs[0], **parts = element->inputs[0]->inputs;
  const void **known = tl_memo_slot(open->evaluator, NULL, element, step, TL_SCALAR);
  tl_substitution placed = {0};
  if (*known)
    return *known;
  if (!place_lanes(element, step, &placed))
    return misplace(open, element);
  const tl_node *first = opened(open, tl_substitute(program, parts[TL_FIRST], &placed));
  program->here = element->location;
  const tl_node *state = tl_node_state(program, ++open->evaluator->last_key, first, step->axis,
                                       element->axes | (count ? count->axes : 0));
  tl_node_suggest_name(state, name_of(parts[TL_NEXT]));
  const tl_node *next = tl_bind_self(program, tl_substitute(program, parts[TL_NEXT], &placed),
                                     tl_substitute(program, parts[TL_SELF], &placed), state);
  if (!next)
    return misplace(open, element);
  next = opened(open, next);
  if (count)
    next = tl_node_select(program, tl_node_binary(program, TL_FN_LT, step, count), next, state);
  TL_APPEND(program->arena, program->carries, (tl_carry){state, next});
  return *known = state;
}

static bool runs_along(const opener *open, const tl_node *term, const tl_node *count) {
  return count->kind == TL_NODE_AXIS && count->axes & open->sequential &&
         open->loop_along[count->axis].loop == tl_lineage_of(term).loop &&
         open->loop_along[count->axis].level >= tl_lineage_of(term).level;
}

// A count that is not the step of the loop's own axis takes a run of the loop to itself.
static const tl_node *open_term(opener *open, const tl_node *term) {
  const tl_node *count = term->input_count > 1 ? opened(open, term->inputs[1]) : NULL;
  if (count && runs_along(open, term, count))
    return state_of(open, term, count, NULL);
  const tl_node *counter = term->inputs[0]->inputs[0]->inputs[TL_SELF]->inputs[0];
  tl_lineage lineage = tl_lineage_of(term);
  const tl_node *step = sequential_axis(open, count ? (tl_lineage){0} : lineage, counter->high + 1);
  open->loop_along[step->axis] = lineage;
  const tl_node *state = state_of(open, term, step, count);
  if (count)
    open->loop_along[step->axis].loop = 0;
  return state->kind == TL_NODE_STATE ? tl_node_final(open->program, state) : state;
}

static const tl_node *open_inputs(opener *open, const tl_node *node) {
  const tl_node **inputs = TL_NEW_ARRAY(open->program->arena, const tl_node *, node->input_count);
  for (int i = 0; i < node->input_count; i++)
    inputs[i] = opened(open, node->inputs[i]);
  open->program->here = node->location;
  return tl_node_remake(open->program, node, inputs, node->reduced);
}

static const tl_node *opened(opener *open, const tl_node *node) {
  const void **known = tl_memo_slot(open->evaluator, NULL, node, open, TL_SCALAR);
  if (*known)
    return *known;
  if (!node->input_count || node->kind == TL_NODE_STATE || !tl_descend(open->evaluator))
    return node;
  const tl_node *result =
      tl_role_of(node) >= TL_ROLE_BEFORE ? open_term(open, node) : open_inputs(open, node);
  tl_node_suggest_name(result, node->name);
  tl_ascend(open->evaluator);
  return *known = result;
}

// An axis of the store that counts a state's iterations becomes that loop's.
static void open_store(opener *open, tl_store *store) {
  tl_program *program = open->program;
  tl_scope scope = {program, {store->offset, store->predicate, store->value}, 3};
  tl_substitution steps = {0};
  tl_axes used = 0;
  int level = tl_level_above(program->arena, scope.roots, scope.root_count);
  TL_EACH_AXIS (axis, store->offset->axes) {
    const tl_node *counter = tl_node_axis(program, axis);
    tl_nodes nodes = tl_scope_nodes(&scope, counter->axes);
    TL_EACH (node, nodes) {
      if (tl_role_of(*node) != TL_ROLE_BEFORE || (*node)->inputs[1] != counter ||
          (*node)->inputs[0]->axes & counter->axes || steps.of[axis])
        continue;
      const tl_node *step = sequential_axis(open, (tl_lineage){tl_lineage_of(*node).loop, 0, level},
                                            counter->high + 1);
      steps.of[axis] = step->axes & used ? NULL : step;
      used |= step->axes;
    }
  }
  const tl_node **parts[] = {&store->offset, &store->predicate, &store->value};
  for (int i = 0; i < TL_LENGTH(parts); i++)
    *parts[i] = opened(open, tl_substitute(program, *parts[i], &steps));
}

bool tl_make_carries(tl_evaluator *evaluator) {
  tl_program *program = evaluator->program;
  opener open = {evaluator, program};
  if (!evaluator->last_number)
    return true;
  tl_align_recurrences(evaluator);
  TL_EACH (store, program->stores)
    open_store(&open, store);
  TL_EACH_AXIS (axis, open.sequential)
    program->axes.items[axis].source_block = 1;
  return !open.misplaced ||
         TL_FAIL(evaluator->job, open.misplaced->location,
                 "the elements of a value that this loop carries depend on each other, so it can "
                 "only be used whole and in its own order");
}
