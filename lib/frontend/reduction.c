#include "frontend/reduction.h"

#include "frontend/integers.h"

bool tl_needs_key(tl_arena *arena, const tl_node *node, int64_t key) {
  tl_nodes nodes = tl_nodes_below(arena, &node, 1);
  TL_EACH (below, nodes)
    if (tl_node_is_unknown(*below) && (*below)->integer == key)
      return true;
  return false;
}

typedef struct {
  tl_program *program;
  const tl_node *state;
  tl_dtype type;
  tl_function combiner;
  int budget; // nested selects that share their parts would take exponential time
} update;

static const tl_node *contribution(update *step, const tl_node *next);

static bool needs_state(const update *step, const tl_node *node) {
  return tl_needs_key(step->program->arena, node, step->state->integer);
}

static const tl_node *summand_of_integers(update *step, const tl_node *next) {
  tl_sum sum = tl_sum_of(&next);
  for (int i = 0; i < sum.count && step->combiner == TL_FN_ADD; i++) {
    if (sum.coefficients[i] != 1 || !needs_state(step, sum.terms[i]))
      continue;
    const tl_node *rest = tl_node_add_scaled(step->program, next, sum.terms[i], -1);
    const tl_node *inner = needs_state(step, rest) ? NULL : contribution(step, sum.terms[i]);
    return inner ? tl_node_add_scaled(step->program, rest, inner, 1) : NULL;
  }
  return NULL;
}

// select(a < b, a, b) and its like, as the minimum or maximum that they are.
static const tl_node *as_extremum(tl_program *program, const tl_node *choice) {
  const tl_node *a = choice->inputs[1], *b = choice->inputs[2];
  for (int i = 0; i < 4; i++)
    if (choice->inputs[0] ==
        tl_node_binary(program, i & 1 ? TL_FN_LE : TL_FN_LT, i & 2 ? b : a, i & 2 ? a : b))
      return tl_node_binary(program, i & 2 ? TL_FN_MAX : TL_FN_MIN, a, b);
  return NULL;
}

static const tl_node *contribution_of_choice(update *step, const tl_node *next) {
  if (needs_state(step, next->inputs[0])) {
    const tl_node *extremum = as_extremum(step->program, next);
    return extremum ? contribution(step, extremum) : NULL;
  }
  const tl_node *a = contribution(step, next->inputs[1]);
  const tl_node *b = a ? contribution(step, next->inputs[2]) : NULL;
  return b ? tl_node_select(step->program, next->inputs[0], a, b) : NULL;
}

static tl_function combiner_of(const tl_node *node) {
  if (node->type == TL_I1 && (node->function == TL_FN_OR || node->function == TL_FN_AND))
    return node->function == TL_FN_OR ? TL_FN_MAX : TL_FN_MIN;
  return node->function == TL_FN_SUB ? TL_FN_ADD : node->function;
}

static const tl_node *contribution(update *step, const tl_node *next) {
  tl_program *program = step->program;
  if (--step->budget < 0)
    return NULL;
  if (step->combiner == TL_FN_ADD)
    next = tl_unwrap(program, next, step->type);
  if (next == step->state)
    return tl_node_identity(program, step->combiner, next->type);
  if (next->kind == TL_NODE_LINEAR)
    return summand_of_integers(step, next);
  if (tl_node_is_map(next, TL_FN_SELECT))
    return contribution_of_choice(step, next);
  if (next->kind != TL_NODE_MAP || combiner_of(next) != step->combiner)
    return NULL;
  int side = needs_state(step, next->inputs[1]);
  if (side && (next->function == TL_FN_SUB || needs_state(step, next->inputs[0])))
    return NULL;
  const tl_node *inner = contribution(step, next->inputs[side]), *other = next->inputs[!side];
  if (inner && inner == tl_node_identity(program, step->combiner, inner->type) &&
      next->function != TL_FN_SUB)
    return other;
  return inner ? tl_node_binary(program, next->function, inner, other) : NULL;
}

const tl_node *tl_contribution(tl_program *program, const tl_node *next, const tl_node *state,
                               tl_dtype type, tl_function *combiner) {
  enum { BUDGET = 1024 };
  static const tl_function combiners[] = {TL_FN_ADD, TL_FN_MAX, TL_FN_MIN};
  for (int i = type == TL_I1; i < TL_LENGTH(combiners); i++) {
    *combiner = combiners[i];
    const tl_node *found = contribution(&(update){program, state, type, *combiner, BUDGET}, next);
    if (found)
      return found;
  }
  return NULL;
}

const tl_node *tl_overlay(tl_program *program, const tl_node *condition, const tl_node *value,
                          const tl_node *otherwise) {
  if (tl_node_is_constant(condition) || value == otherwise)
    return tl_node_equals(condition, true) ? value : otherwise;
  value = tl_guard(program, tl_assume(program, value, condition), condition);
  return tl_node_select(program, condition, value, otherwise);
}

const tl_node *tl_conjuncts_along(tl_program *program, const tl_node *predicate, tl_axes axes,
                                  bool varying) {
  const tl_node *result = tl_node_truth(program, true);
  tl_nodes conjuncts = tl_conjuncts(program->arena, predicate);
  TL_EACH (conjunct, conjuncts)
    if ((bool)((*conjunct)->axes & axes) == varying)
      result = tl_node_binary(program, TL_FN_AND, result, *conjunct);
  return result;
}

// A contraction that is zero where the condition fails, because its inputs are.
static const tl_node *masked_contraction(tl_program *program, const tl_node *condition,
                                         const tl_node *sum) {
  if (sum->kind != TL_NODE_CONTRACT || condition->axes & sum->reduced)
    return NULL;
  const tl_node *inputs[] = {sum->inputs[0], sum->inputs[1]};
  tl_nodes conjuncts = tl_conjuncts(program->arena, condition);
  TL_EACH (conjunct, conjuncts) {
    bool is_placed = false;
    for (int i = 0; i < 2; i++)
      if (!((*conjunct)->axes & ~sum->inputs[i]->axes)) {
        inputs[i] = tl_node_select(program, *conjunct, inputs[i],
                                   tl_node_number(program, inputs[i]->type, 0));
        is_placed = true;
      }
    if (!is_placed)
      return NULL;
  }
  return tl_node_contract(program, sum->type, inputs[0], inputs[1], sum->reduced);
}

// Whether a reduction's input is already the identity where the condition fails.
static bool is_masked_inside(tl_program *program, tl_function combiner, const tl_node *condition,
                             const tl_node *total) {
  if (total->kind != TL_NODE_REDUCE || total->function != combiner ||
      condition->axes & total->reduced)
    return false;
  const tl_node *input = tl_node_select(program, condition, total->inputs[0],
                                        tl_node_identity(program, combiner, total->type));
  return input == total->inputs[0];
}

static bool is_contraction(const tl_node *node) {
  return node->kind == TL_NODE_CONTRACT ||
         (tl_node_is_map(node, TL_FN_NEG) && node->inputs[0]->kind == TL_NODE_CONTRACT);
}

static const tl_node *combine_over(tl_program *program, tl_function combiner, const tl_node *term,
                                   tl_axes axes) {
  if (combiner != TL_FN_ADD || term->kind != TL_NODE_MAP)
    return tl_node_reduce(program, combiner, term, axes);
  const tl_node *a = term->inputs[0], *b = term->inputs[term->input_count > 1];
  if (term->function == TL_FN_NEG)
    return tl_node_unary(program, TL_FN_NEG, combine_over(program, combiner, a, axes));
  if (combiner_of(term) == TL_FN_ADD && (is_contraction(a) || is_contraction(b))) {
    a = combine_over(program, combiner, a, axes);
    return tl_node_binary(program, term->function, a, combine_over(program, combiner, b, axes));
  }
  if (term->function == TL_FN_MUL && (is_contraction(a) || is_contraction(b))) {
    const tl_node *scale = is_contraction(a) ? b : a, *sum = is_contraction(a) ? a : b;
    if (!(scale->axes & axes))
      return tl_node_binary(program, TL_FN_MUL, scale, combine_over(program, combiner, sum, axes));
  }
  const tl_node *masked = term->function == TL_FN_SELECT && tl_node_equals(term->inputs[2], 0)
                              ? masked_contraction(program, a, b)
                              : NULL;
  return tl_node_reduce(program, combiner, masked ? masked : term, axes);
}

const tl_node *tl_accumulate(tl_program *program, tl_function combiner, const tl_node *initial,
                             const tl_node *term, tl_axes axes) {
  const tl_node *identity = tl_node_identity(program, combiner, term->type);
  const tl_node *applies = tl_node_truth(program, true);
  if (tl_node_is_map(term, TL_FN_SELECT) && term->inputs[2] == identity) {
    applies = tl_conjuncts_along(program, term->inputs[0], axes, false);
    term = tl_node_select(program, tl_conjuncts_along(program, term->inputs[0], axes, true),
                          term->inputs[1], identity);
  }
  if (tl_node_is_map(term, TL_FN_SELECT) && term->inputs[2] == identity &&
      is_masked_inside(program, combiner, term->inputs[0], term->inputs[1]))
    term = term->inputs[1];
  const tl_node *total = combine_over(program, combiner, term, axes);
  return tl_overlay(program, applies, tl_node_binary(program, combiner, initial, total), initial);
}

static const tl_node *before_widening(const tl_node *a) {
  bool widens = tl_node_is_map(a, TL_FN_CAST) && tl_dtype_is_float(a->inputs[0]->type) &&
                a->type >= TL_FP32 && a->type > a->inputs[0]->type;
  return widens ? a->inputs[0] : a;
}

const tl_node *tl_product_sum(tl_program *program, tl_dtype type, const tl_node *a,
                              const tl_node *b, tl_axes axes) {
  if (before_widening(a)->type == before_widening(b)->type)
    return tl_node_contract(program, type, before_widening(a), before_widening(b), axes);
  return tl_node_contract(program, type, a, b, axes);
}
