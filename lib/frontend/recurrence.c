#include "frontend/recurrence.h"

#include "support/integer.h"

// A term's key holds its role and its lineage, above the keys of all placeholders.
enum { ROLE_SHIFT = 56, LOOP_SHIFT = 36, STATE_SHIFT = 16, NUMBER_MASK = (1 << 20) - 1 };

tl_role tl_role_of(const tl_node *node) {
  int64_t role = tl_node_is_unknown(node) && node->integer > 0 ? node->integer >> ROLE_SHIFT : 0;
  return role <= TL_ROLE_AFTER ? (tl_role)role : TL_NO_ROLE;
}

tl_lineage tl_lineage_of(const tl_node *node) {
  return (tl_lineage){(int)(node->integer >> LOOP_SHIFT & NUMBER_MASK),
                      (int)(node->integer >> STATE_SHIFT & NUMBER_MASK),
                      (int)(node->integer & ((1 << STATE_SHIFT) - 1))};
}

static const tl_node *term(tl_program *program, tl_role role, tl_lineage lineage, tl_dtype type,
                           const tl_node *const *inputs, int count) {
  int64_t key = (int64_t)role << ROLE_SHIFT | (int64_t)lineage.loop << LOOP_SHIFT |
                (int64_t)lineage.state << STATE_SHIFT | lineage.level;
  return tl_node_unknown(program, key, type, 0, 1, inputs, count);
}

int tl_level_above(tl_arena *arena, const tl_node *const *roots, int count) {
  tl_nodes nodes = tl_nodes_below(arena, roots, count);
  int level = 0;
  TL_EACH (node, nodes)
    if (tl_role_of(*node) == TL_ROLE_AFTER)
      level = (int)tl_max(level, tl_lineage_of(*node).level + 1);
  return level;
}

static int number_of(tl_evaluator *evaluator, const void *subject) {
  const void **known = tl_memo_slot(evaluator, NULL, subject, &evaluator->last_number, TL_SCALAR);
  if (!*known) {
    int *number = TL_NEW(evaluator->arena, int);
    *number = ++evaluator->last_number;
    *known = number;
  }
  return *(const int *)*known;
}

static bool has_key_of(const tl_node *node, const tl_node *unknown) {
  return tl_node_is_unknown(node) && node->integer == unknown->integer;
}

static const tl_node *keep(void *unused, const tl_node *node) {
  (void)unused;
  return node;
}

unsigned tl_mixed_dimensions(tl_program *program, const tl_node *next, const tl_node *old) {
  next = tl_rewrite(program, next, old->axes, keep, NULL);
  tl_nodes nodes = tl_nodes_below(program->arena, &next, 1);
  unsigned mixed = 0;
  TL_EACH (node, nodes)
    for (int d = 0; has_key_of(*node, old) && d < old->input_count; d++)
      mixed |= (unsigned)((*node)->inputs[d] != old->inputs[d]) << d;
  return mixed;
}

typedef struct {
  tl_program *program;
  const tl_node *self, *state;
  bool has_failed;
} binding;

static const tl_node *move_to_lanes(void *context, const tl_node *node) {
  const binding *bound = context;
  for (int d = 1; d < bound->self->input_count && tl_node_reduces(node); d++) {
    const tl_node *lane = bound->self->inputs[d];
    tl_nodes below = tl_nodes_below(bound->program->arena, &node, 1);
    TL_EACH (read, below) {
      const tl_node *at = has_key_of(*read, bound->self) ? (*read)->inputs[d] : lane;
      if (at->kind == TL_NODE_AXIS && at->high == lane->high && at->axes & node->reduced &&
          !(lane->axes & (node->axes | node->reduced)))
        node = tl_move_reduction(bound->program, node, at->axis, lane->axis);
    }
  }
  return node;
}

static const tl_node *replace_self(void *context, const tl_node *node) {
  binding *bound = context;
  if (!has_key_of(node, bound->self))
    return node;
  bound->has_failed |= node != bound->self;
  return bound->state;
}

const tl_node *tl_bind_self(tl_program *program, const tl_node *next, const tl_node *self,
                            const tl_node *state) {
  binding bound = {program, self, state};
  next = tl_rewrite(program, next, state->axes, keep, NULL);
  next = tl_rewrite(program, next, 0, move_to_lanes, &bound);
  next = tl_rewrite(program, next, 0, replace_self, &bound);
  return bound.has_failed ? NULL : next;
}

typedef struct {
  tl_program *program;
  const tl_probed *probed;
  tl_lineage lineage;
} definer;

// A term of `head` and of the positions along the mixed dimensions.
static const tl_node *term_at(const definer *made, tl_role role, const tl_node *head,
                              const tl_node *const *positions) {
  const tl_node *inputs[1 + TL_MAX_RANK] = {head}, *old = made->probed->old;
  int count = 1;
  for (int d = 0; d < old->input_count; d++)
    if (made->probed->mixed >> d & 1)
      inputs[count++] = positions[d];
  return term(made->program, role, made->lineage, old->type, inputs, count);
}

static const tl_node *as_self(void *context, const tl_node *node) {
  const definer *made = context;
  return has_key_of(node, made->probed->old)
             ? term_at(made, TL_ROLE_SELF, made->probed->counter, node->inputs)
             : node;
}

const tl_node *tl_recurrence(tl_evaluator *evaluator, const tl_probed *probed,
                             const tl_node *count) {
  tl_program *program = evaluator->program;
  definer made = {
      program,
      probed,
      {number_of(evaluator, probed->loop.ptr), number_of(evaluator, probed->state.ptr),
       tl_level_above(program->arena, (const tl_node *[]){probed->first, probed->next}, 2)}};
  const tl_node *self = as_self(&made, probed->old);
  const tl_node *next =
      tl_rewrite(program, probed->next, probed->old->axes | probed->counter->axes, as_self, &made);
  if (probed->mixed && !tl_bind_self(program, next, self, self))
    return NULL;
  const tl_node *parts[] = {[TL_SELF] = self, [TL_FIRST] = probed->first, [TL_NEXT] = next};
  const tl_node *definition = tl_node_remake(
      program, term(program, TL_ROLE_DEFINITION, made.lineage, self->type, parts, TL_LENGTH(parts)),
      parts, self->axes);
  const tl_node *element = term_at(&made, TL_ROLE_ELEMENT, definition, probed->positions->at);
  return term(program, count ? TL_ROLE_BEFORE : TL_ROLE_AFTER, made.lineage, self->type,
              (const tl_node *[]){element, count}, count ? 2 : 1);
}

tl_axes tl_axes_of_states(const tl_scope *scope) {
  tl_nodes nodes = tl_scope_nodes(scope, scope->axes);
  tl_axes axes = 0;
  TL_EACH (node, nodes)
    for (int i = 0; tl_role_of(*node) && !(*node)->reduced && i < (*node)->input_count; i++)
      if ((*node)->inputs[i]->kind == TL_NODE_AXIS)
        axes |= (*node)->inputs[i]->axes;
  return axes & scope->axes;
}
