#include "ir/rewrite.h"

#include <stdlib.h>

typedef struct {
  tl_program *program;
  const tl_substitution *substitution; // either this or a rule
  tl_axes replaced, outer;
  tl_rewrite_rule *rule;
  void *context;
  struct done {
    const tl_node *node, *result;
  } *done;
  size_t capacity, count;
} rewriter;

static const tl_node *visit(rewriter *walk, const tl_node *node);

static struct done *entry_of(const rewriter *walk, const tl_node *node) {
  size_t at = (size_t)node->id * 40503 & (walk->capacity - 1);
  while (walk->done[at].node && walk->done[at].node != node)
    at = (at + 1) & (walk->capacity - 1);
  return &walk->done[at];
}

static void grow(rewriter *walk) {
  struct done *old = walk->done;
  size_t old_capacity = walk->capacity;
  walk->capacity = old_capacity ? 2 * old_capacity : 64;
  walk->done = calloc(walk->capacity, sizeof *walk->done);
  if (!walk->done)
    abort();
  for (size_t i = 0; i < old_capacity; i++)
    if (old[i].node)
      *entry_of(walk, old[i].node) = old[i];
  free(old);
}

// Moves those of a reduction's axes that are among `outer` to others, and gives its new axes.
static tl_axes rename_reduced(tl_program *program, const tl_node *node, tl_axes outer,
                              tl_substitution *renaming) {
  tl_axes reduced = node->reduced & ~outer;
  TL_EACH_AXIS (axis, node->reduced & outer) {
    tl_axis old = program->axes.items[axis];
    int twin = tl_take_axis(program, old.extent, old.source_block, outer | reduced | node->axes);
    renaming->of[axis] = tl_node_axis(program, twin);
    tl_node_suggest_name(renaming->of[axis], tl_node_axis(program, axis)->name);
    reduced |= tl_axis_bit(twin);
  }
  return reduced;
}

static tl_axes rewrite_reduction(rewriter *walk, const tl_node *node, const tl_node **inputs) {
  tl_substitution inner = {0};
  tl_axes outer = walk->outer;
  TL_EACH_AXIS (axis, walk->replaced & node->axes) {
    inner.of[axis] = walk->substitution->of[axis];
    outer |= inner.of[axis]->axes;
  }
  tl_axes reduced = rename_reduced(walk->program, node, outer, &inner);
  bool shares_walk = reduced == node->reduced && !(reduced & walk->replaced);
  for (int i = 0; i < node->input_count; i++) {
    inputs[i] =
        shares_walk ? node->inputs[i] : tl_substitute(walk->program, node->inputs[i], &inner);
    if (shares_walk || walk->rule)
      inputs[i] = visit(walk, inputs[i]);
  }
  return reduced;
}

static const tl_node *rebuild(rewriter *walk, const tl_node *node) {
  tl_program *program = walk->program;
  const tl_node **inputs = TL_NEW_ARRAY(program->arena, const tl_node *, node->input_count);
  tl_axes reduced = node->reduced ? rewrite_reduction(walk, node, inputs) : 0;
  bool changed = reduced != node->reduced;
  for (int i = 0; i < node->input_count; i++) {
    if (!node->reduced)
      inputs[i] = visit(walk, node->inputs[i]);
    changed |= inputs[i] != node->inputs[i];
  }
  program->here = node->location;
  const tl_node *result = changed ? tl_node_remake(program, node, inputs, reduced) : node;
  if (walk->rule)
    result = walk->rule(walk->context, result);
  tl_node_suggest_name(result, node->name);
  return result;
}

static const tl_node *visit(rewriter *walk, const tl_node *node) {
  if (walk->program->is_too_large || (!walk->rule && !(node->axes & walk->replaced)))
    return node;
  if (!walk->rule && node->kind == TL_NODE_AXIS)
    return walk->substitution->of[node->axis];
  if (walk->count && entry_of(walk, node)->node)
    return entry_of(walk, node)->result;
  walk->program->work++;
  const tl_node *result = rebuild(walk, node);
  if (2 * ++walk->count > walk->capacity)
    grow(walk);
  *entry_of(walk, node) = (struct done){node, result};
  return result;
}

static const tl_node *run(rewriter walk, const tl_node *node) {
  tl_location here = walk.program->here;
  const tl_node *result = visit(&walk, node);
  walk.program->here = here;
  free(walk.done);
  return result;
}

const tl_node *tl_substitute(tl_program *program, const tl_node *node,
                             const tl_substitution *substitution) {
  tl_axes replaced = 0;
  TL_EACH_AXIS (axis, node->axes)
    if (substitution->of[axis])
      replaced |= tl_axis_bit(axis);
  return run((rewriter){program, substitution, replaced}, node);
}

const tl_node *tl_substitute_axis(tl_program *program, const tl_node *node, int axis,
                                  const tl_node *value) {
  tl_substitution substitution = {0};
  substitution.of[axis] = value;
  return tl_substitute(program, node, &substitution);
}

const tl_node *tl_move_reduction(tl_program *program, const tl_node *reduction, int from, int to) {
  const tl_node *inputs[2], *position = tl_node_axis(program, to);
  tl_node_suggest_name(position, tl_node_axis(program, from)->name);
  for (int i = 0; i < reduction->input_count; i++)
    inputs[i] = tl_substitute_axis(program, reduction->inputs[i], from, position);
  return tl_node_remake(program, reduction, inputs,
                        (reduction->reduced & ~tl_axis_bit(from)) | tl_axis_bit(to));
}

const tl_node *tl_rewrite(tl_program *program, const tl_node *node, tl_axes outer,
                          tl_rewrite_rule *rule, void *context) {
  return run((rewriter){program, .outer = outer, .rule = rule, .context = context}, node);
}

typedef struct {
  tl_program *program;
  const tl_node *subject, *replacement;
} rule_context;

static const tl_node *replace_rule(void *context, const tl_node *node) {
  const rule_context *rule = context;
  return node == rule->subject ? rule->replacement : node;
}

const tl_node *tl_replace(tl_program *program, const tl_node *node, const tl_node *old,
                          const tl_node *replacement) {
  return tl_rewrite(program, node, old->axes | replacement->axes, replace_rule,
                    &(rule_context){program, old, replacement});
}

static const tl_node *assume_rule(void *context, const tl_node *node) {
  const rule_context *rule = context;
  if (node->type != TL_I1 || node->axes & ~rule->subject->axes)
    return node;
  const tl_node *both = tl_node_binary(rule->program, TL_FN_AND, node, rule->subject);
  return both == rule->subject         ? tl_node_truth(rule->program, true)
         : tl_node_equals(both, false) ? both
                                       : node;
}

const tl_node *tl_assume(tl_program *program, const tl_node *node, const tl_node *condition) {
  if (tl_node_is_constant(condition))
    return node;
  return tl_rewrite(program, node, condition->axes, assume_rule,
                    &(rule_context){program, condition});
}

static const tl_node *guard_rule(void *context, const tl_node *node) {
  const rule_context *rule = context;
  if (node->kind != TL_NODE_LOAD)
    return node;
  return tl_node_load(
      rule->program, node->storage, node->inputs[TL_OFFSET],
      tl_node_binary(rule->program, TL_FN_AND, node->inputs[TL_PREDICATE], rule->subject),
      node->inputs[TL_FILL]);
}

const tl_node *tl_guard(tl_program *program, const tl_node *node, const tl_node *condition) {
  if (tl_node_equals(condition, true))
    return node;
  return tl_rewrite(program, node, condition->axes, guard_rule,
                    &(rule_context){program, condition});
}
