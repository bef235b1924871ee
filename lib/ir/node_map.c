// Elementwise functions: folding, logic, selects, casts and the identities of floats.
#include "ir/node_table.h"
#include "support/integer.h"

#include <math.h>

static bool is_comparison(tl_function function) {
  return function == TL_FN_EQ || function == TL_FN_NE || function == TL_FN_LT ||
         function == TL_FN_LE;
}

static bool commutes(tl_function function) {
  return tl_is_combiner(function) || function == TL_FN_MUL || function == TL_FN_AND ||
         function == TL_FN_OR || function == TL_FN_XOR || function == TL_FN_EQ ||
         function == TL_FN_NE;
}

static void list_conjuncts(tl_arena *arena, const tl_node *predicate, tl_nodes *found) {
  if (tl_node_is_map(predicate, TL_FN_AND)) {
    list_conjuncts(arena, predicate->inputs[0], found);
    list_conjuncts(arena, predicate->inputs[1], found);
  } else if (!tl_node_equals(predicate, true)) {
    TL_APPEND(arena, *found, predicate);
  }
}

tl_nodes tl_conjuncts(tl_arena *arena, const tl_node *predicate) {
  tl_nodes found = {0};
  list_conjuncts(arena, predicate, &found);
  return found;
}

static bool is_bound(const tl_node *node) {
  return tl_node_is_map(node, TL_FN_LT) && node->inputs[0]->type == TL_I64;
}

static const tl_node *negate(tl_program *program, const tl_node *a) {
  if (tl_node_is_constant(a))
    return tl_node_truth(program, !a->integer);
  if (tl_node_is_map(a, TL_FN_NOT))
    return a->inputs[0];
  if (is_bound(a))
    return tl_node_binary(program, TL_FN_LE, a->inputs[1], a->inputs[0]);
  if (tl_node_is_map(a, TL_FN_EQ) || tl_node_is_map(a, TL_FN_NE))
    return tl_node_map(program, a->function == TL_FN_EQ ? TL_FN_NE : TL_FN_EQ, TL_I1, a->inputs);
  return tl_node_intern_map(program, TL_FN_NOT, TL_I1, &a);
}

// Whether a + b is a constant, which `total` gets.
static bool are_opposite(const tl_node *a, const tl_node *b, int64_t *total) {
  tl_sum left = tl_sum_of(&a), right = tl_sum_of(&b);
  if (left.count != right.count)
    return false;
  for (int i = 0; i < left.count; i++)
    if (left.terms[i] != right.terms[i] || tl_add(left.coefficients[i], right.coefficients[i]))
      return false;
  *total = tl_add(left.constant, right.constant);
  return true;
}

// The greatest value of b - a, by the ranges of the terms in which they differ.
static int64_t greatest_excess(const tl_node *b, const tl_node *a) {
  tl_sum sums[] = {tl_sum_of(&b), tl_sum_of(&a)};
  int64_t excess = tl_add(sums[0].constant, tl_multiply(sums[1].constant, -1));
  for (int side = 0; side < 2; side++)
    for (int i = 0; i < sums[side].count; i++) {
      const tl_node *term = sums[side].terms[i];
      int64_t in_b = tl_coefficient_of(b, term);
      int64_t slope = tl_add(in_b, tl_multiply(tl_coefficient_of(a, term), -1));
      if (!side || !in_b)
        excess = tl_add(excess, tl_multiply(slope, slope > 0 ? term->high : term->low));
      if (excess == INT64_MAX || excess == INT64_MIN)
        return INT64_MAX;
    }
  return excess;
}

static bool implies(const tl_node *a, const tl_node *b) {
  return a == b || (is_bound(a) && is_bound(b) && greatest_excess(b->inputs[0], a->inputs[0]) <= 0);
}

static bool contradict(const tl_node *a, const tl_node *b) {
  int64_t total; // two negative integers sum to -2 at most
  if (is_bound(a) && is_bound(b))
    return are_opposite(a->inputs[0], b->inputs[0], &total) && total > -2;
  if ((tl_node_is_map(a, TL_FN_EQ) && tl_node_is_map(b, TL_FN_NE)) ||
      (tl_node_is_map(a, TL_FN_NE) && tl_node_is_map(b, TL_FN_EQ)))
    return a->inputs[0] == b->inputs[0] && a->inputs[1] == b->inputs[1];
  return (tl_node_is_map(a, TL_FN_NOT) && a->inputs[0] == b) ||
         (tl_node_is_map(b, TL_FN_NOT) && b->inputs[0] == a);
}

// Conjuncts nest to the left, in order of id, without those that another implies.
static const tl_node *conjoin(tl_program *program, const tl_node *a, const tl_node *b) {
  tl_nodes all = tl_conjuncts(program->arena, a);
  list_conjuncts(program->arena, b, &all);
  for (int i = 0; i < all.count; i++)
    for (int j = 0; j < all.count && all.items[i]; j++) {
      if (i == j || !all.items[j])
        continue;
      if (tl_node_equals(all.items[i], false) || contradict(all.items[i], all.items[j]))
        return tl_node_truth(program, false);
      if (implies(all.items[j], all.items[i]))
        all.items[i] = NULL;
    }
  const tl_node *result = NULL;
  for (;;) {
    const tl_node **first = NULL;
    TL_EACH (item, all)
      if (*item && (!first || (*item)->id < (*first)->id))
        first = item;
    if (!first)
      return result ? result : tl_node_truth(program, true);
    result =
        result ? tl_node_intern_map(program, TL_FN_AND, TL_I1, (const tl_node *[]){result, *first})
               : *first;
    *first = NULL;
  }
}

static const tl_node *conjoin_all(tl_program *program, tl_nodes conjuncts) {
  const tl_node *all = tl_node_truth(program, true);
  TL_EACH (conjunct, conjuncts)
    all = *conjunct ? conjoin(program, all, *conjunct) : all;
  return all;
}

// What both sides need is taken out, so that the two sides of a conditional come to its guard.
static const tl_node *disjoin(tl_program *program, const tl_node *a, const tl_node *b) {
  tl_nodes left = tl_conjuncts(program->arena, a), right = tl_conjuncts(program->arena, b);
  const tl_node *common = tl_node_truth(program, true);
  TL_EACH (one, left)
    TL_EACH (other, right)
      if (*one && *one == *other) {
        common = conjoin(program, common, *one);
        *one = *other = NULL;
      }
  a = conjoin_all(program, left);
  b = conjoin_all(program, right);
  if (tl_node_equals(a, true) || tl_node_equals(b, true) || a == negate(program, b) ||
      b == negate(program, a))
    return common;
  const tl_node *inputs[] = {a->id < b->id ? a : b, a->id < b->id ? b : a};
  return conjoin(program, common, tl_node_intern_map(program, TL_FN_OR, TL_I1, inputs));
}

static const tl_node *logic(tl_program *program, tl_function function, const tl_node *a,
                            const tl_node *b) {
  switch (function) {
  case TL_FN_NOT: return negate(program, a);
  case TL_FN_MIN:
  case TL_FN_AND: return conjoin(program, a, b);
  case TL_FN_EQ: return negate(program, logic(program, TL_FN_XOR, a, b));
  case TL_FN_MAX:
  case TL_FN_OR:
    if (tl_node_is_constant(b) || a == b)
      return tl_node_equals(b, true) ? b : a;
    return disjoin(program, a, b);
  default:
    if (tl_node_is_constant(b))
      return b->integer ? negate(program, a) : a;
    return tl_node_intern_map(program, TL_FN_XOR, TL_I1, (const tl_node *[]){a, b});
  }
}

static const tl_node *choose(tl_program *program, const tl_node *condition, const tl_node *a,
                             const tl_node *b) {
  if (tl_node_is_constant(condition) || a == b)
    return tl_node_equals(condition, true) ? a : b;
  if (tl_node_is_map(condition, TL_FN_NOT))
    return choose(program, condition->inputs[0], b, a);
  if (a->type == TL_I1)
    return tl_node_binary(program, TL_FN_OR, conjoin(program, condition, a),
                          conjoin(program, negate(program, condition), b));
  if (tl_node_is_map(b, TL_FN_SELECT) && b->inputs[0] == condition)
    return choose(program, condition, a, b->inputs[2]);
  if (tl_node_is_map(b, TL_FN_SELECT) && b->inputs[0] == negate(program, condition))
    return choose(program, condition, a, b->inputs[1]);
  if (tl_node_is_map(a, TL_FN_SELECT) && a->inputs[0] == condition)
    return choose(program, condition, a->inputs[1], b);
  if (tl_node_is_map(a, TL_FN_SELECT) && a->inputs[2] == b)
    return choose(program, conjoin(program, condition, a->inputs[0]), a->inputs[1], b);
  if (a->kind == TL_NODE_LOAD && a->inputs[TL_FILL] == b &&
      conjoin(program, condition, a->inputs[TL_PREDICATE]) == a->inputs[TL_PREDICATE])
    return a;
  return tl_node_intern_map(program, TL_FN_SELECT, a->type, (const tl_node *[]){condition, a, b});
}

static const tl_node *cast(tl_program *program, const tl_node *a, tl_dtype type) {
  if (a->type == type)
    return a;
  if (type == TL_I1)
    return tl_node_binary(program, TL_FN_NE, a, tl_node_number(program, a->type, 0));
  if (tl_node_is_constant(a))
    return tl_node_number(program, type, tl_dtype_is_float(a->type) ? a->real : (double)a->integer);
  // Widening a float loses nothing, so a second cast may start from the first one's input.
  const tl_node *source = tl_node_is_map(a, TL_FN_CAST) ? a->inputs[0] : NULL;
  if (source && tl_dtype_is_float(source->type) && a->type >= TL_FP32 && a->type > source->type)
    return cast(program, source, type);
  return tl_node_intern_map(program, TL_FN_CAST, type, &a);
}

// Whether f(x, b) = x, but for the sign of a zero and for a NaN that min and max would drop.
static bool is_neutral(tl_function function, const tl_node *b) {
  switch (function) {
  case TL_FN_ADD:
  case TL_FN_SUB: return tl_node_equals(b, 0);
  case TL_FN_MUL:
  case TL_FN_DIV:
  case TL_FN_POW: return tl_node_equals(b, 1);
  case TL_FN_MIN: return tl_node_equals(b, INFINITY);
  case TL_FN_MAX: return tl_node_equals(b, -INFINITY);
  default: return false;
  }
}

static const tl_node *real_map(tl_program *program, tl_function function, tl_dtype type,
                               const tl_node *a, const tl_node *b) {
  if (is_neutral(function, b) || (a == b && (function == TL_FN_MIN || function == TL_FN_MAX)))
    return a;
  if (function == TL_FN_NEG && tl_node_is_map(a, TL_FN_NEG))
    return a->inputs[0];
  if (function == TL_FN_SUB && tl_node_equals(a, 0))
    return tl_node_unary(program, TL_FN_NEG, b);
  if (function == TL_FN_POW && tl_node_equals(b, 2))
    return tl_node_binary(program, TL_FN_MUL, a, a);
  return tl_node_intern_map(program, function, type, (const tl_node *[]){a, b});
}

static const tl_node *fold(tl_program *program, tl_function function, tl_dtype type,
                           const tl_node *a, const tl_node *b) {
  if (tl_dtype_is_float(a->type))
    return tl_node_number(program, type, tl_apply_to_reals(function, a->real, b->real));
  int64_t value = tl_apply_to_integers(function, a->integer, b->integer);
  return type == TL_I1 ? tl_node_truth(program, value & 1) : tl_node_integer(program, value);
}

const tl_node *tl_node_map(tl_program *program, tl_function function, tl_dtype type,
                           const tl_node *const *inputs) {
  if (function == TL_FN_SELECT)
    return choose(program, inputs[0], inputs[1], inputs[2]);
  if (function == TL_FN_CAST)
    return cast(program, inputs[0], tl_node_type(type));
  const tl_node *a = inputs[0], *b = inputs[tl_function_arity(function) > 1];
  type = is_comparison(function) ? TL_I1 : a->type;
  if (tl_node_is_constant(a) && tl_node_is_constant(b))
    return fold(program, function, type, a, b);
  // Constants go last, and other inputs in order of id.
  if (commutes(function) && !tl_node_is_constant(b) && (tl_node_is_constant(a) || a->id > b->id)) {
    b = a;
    a = inputs[1];
  }
  if (a->type == TL_I1)
    return logic(program, function, a, b);
  if (a->type == TL_I64)
    return tl_node_integer_map(program, function, (const tl_node *[]){a, b});
  return real_map(program, function, type, a, b);
}

const tl_node *tl_node_unary(tl_program *program, tl_function function, const tl_node *a) {
  return tl_node_map(program, function, a->type, (const tl_node *[]){a, a, a});
}

const tl_node *tl_node_binary(tl_program *program, tl_function function, const tl_node *a,
                              const tl_node *b) {
  return tl_node_map(program, function, a->type, (const tl_node *[]){a, b, b});
}

const tl_node *tl_node_select(tl_program *program, const tl_node *condition, const tl_node *a,
                              const tl_node *b) {
  return choose(program, condition, a, b);
}

const tl_node *tl_node_cast(tl_program *program, const tl_node *a, tl_dtype type) {
  return cast(program, a, tl_node_type(type));
}
