// Sums of integers, in their normal form.
#include "ir/node_table.h"

typedef struct {
  const tl_node *node;
  int64_t coefficient;
} term;

// Terms in order of id. A coefficient may have become 0.
typedef struct {
  tl_arena *arena;
  int64_t constant;
  TL_LIST(term) terms;
} sum_builder;

static int64_t multiply_add(int64_t a, int64_t b, int64_t c) {
  return (int64_t)((uint64_t)a * (uint64_t)b + (uint64_t)c);
}

tl_sum tl_sum_of(const tl_node *const *node) {
  static const int64_t one = 1;
  const tl_node *value = *node;
  if (value->kind == TL_NODE_LINEAR || value->kind == TL_NODE_CONSTANT)
    return (tl_sum){value->integer, value->input_count, value->inputs, value->coefficients};
  return (tl_sum){0, 1, node, &one};
}

int64_t tl_coefficient_of(const tl_node *node, const tl_node *wanted) {
  tl_sum sum = tl_sum_of(&node);
  for (int i = 0; i < sum.count; i++)
    if (sum.terms[i] == wanted)
      return sum.coefficients[i];
  return 0;
}

static void add_term(sum_builder *sum, const tl_node *node, int64_t coefficient, int64_t scale) {
  int at = 0;
  while (at < sum->terms.count && sum->terms.items[at].node->id < node->id)
    at++;
  if (at == sum->terms.count || sum->terms.items[at].node != node) {
    TL_APPEND(sum->arena, sum->terms, (term){0});
    for (int i = sum->terms.count - 1; i > at; i--)
      sum->terms.items[i] = sum->terms.items[i - 1];
    sum->terms.items[at] = (term){node, 0};
  }
  term *found = &sum->terms.items[at];
  found->coefficient = multiply_add(coefficient, scale, found->coefficient);
}

static void add(sum_builder *sum, const tl_node *node, int64_t scale) {
  tl_sum parts = tl_sum_of(&node);
  sum->constant = multiply_add(parts.constant, scale, sum->constant);
  for (int i = 0; i < parts.count; i++)
    add_term(sum, parts.terms[i], parts.coefficients[i], scale);
}

// Whether each term of scale * node is in the sum, with just that coefficient.
static bool holds(const sum_builder *sum, const tl_node *node, int64_t scale) {
  tl_sum parts = tl_sum_of(&node);
  int matches = 0;
  for (int i = 0; i < parts.count; i++)
    TL_EACH (item, sum->terms)
      matches += item->node == parts.terms[i] &&
                 item->coefficient == multiply_add(parts.coefficients[i], scale, 0);
  return parts.count && matches == parts.count;
}

// Applies x = c * (x / c) + x % c once, in whichever direction removes a quotient.
static bool remove_a_quotient(tl_program *program, sum_builder *sum) {
  TL_EACH (item, sum->terms) {
    const tl_node *quotient = item->node;
    if (!item->coefficient || !tl_node_is_map(quotient, TL_FN_DIV))
      continue;
    const tl_node *dividend = quotient->inputs[0], *divisor = quotient->inputs[1];
    if (!tl_node_is_constant(divisor) || divisor->integer < 2 ||
        item->coefficient % divisor->integer)
      continue;
    int64_t scale = item->coefficient / divisor->integer;
    const tl_node *remainder = tl_node_binary(program, TL_FN_REM, dividend, divisor);
    if (holds(sum, remainder, scale) || holds(sum, dividend, -scale)) {
      item->coefficient = 0;
      add(sum, dividend, scale);
      add(sum, remainder, -scale);
      return true;
    }
  }
  return false;
}

static int64_t divisor_of(const tl_node *node, tl_function function) {
  return tl_node_is_map(node, function) && tl_node_is_constant(node->inputs[1])
             ? node->inputs[1]->integer
             : 0;
}

// Applies n * (x / (n * c)) + x % (n * c) / c = x / c once, which undoes a tiling of tiles.
static bool join_two_quotients(tl_program *program, sum_builder *sum) {
  TL_EACH (item, sum->terms) {
    int64_t small = item->coefficient ? divisor_of(item->node, TL_FN_DIV) : 0;
    const tl_node *rest = small > 0 ? item->node->inputs[0] : NULL;
    int64_t large = rest ? divisor_of(rest, TL_FN_REM) : 0, scale = item->coefficient;
    if (large <= 0 || large % small)
      continue;
    const tl_node *outer = tl_node_map(program, TL_FN_DIV, TL_I64, rest->inputs);
    int64_t outer_scale = multiply_add(scale, large / small, 0);
    if (holds(sum, outer, outer_scale)) {
      const tl_node *joined =
          tl_node_binary(program, TL_FN_DIV, rest->inputs[0], item->node->inputs[1]);
      item->coefficient = 0;
      add(sum, outer, multiply_add(outer_scale, -1, 0));
      add(sum, joined, scale);
      return true;
    }
  }
  return false;
}

static bool widen(int64_t *bound, int64_t value, int64_t coefficient) {
  int64_t product;
  return !__builtin_mul_overflow(value, coefficient, &product) &&
         !__builtin_add_overflow(*bound, product, bound);
}

static const tl_node *finish(tl_program *program, const sum_builder *sum) {
  const tl_node **inputs = TL_NEW_ARRAY(sum->arena, const tl_node *, sum->terms.count);
  int64_t *coefficients = TL_NEW_ARRAY(sum->arena, int64_t, sum->terms.count);
  tl_node node = {.kind = TL_NODE_LINEAR,
                  .type = TL_I64,
                  .integer = sum->constant,
                  .inputs = inputs,
                  .coefficients = coefficients,
                  .low = sum->constant,
                  .high = sum->constant};
  bool bounded = true;
  TL_EACH (item, sum->terms) {
    if (!item->coefficient)
      continue;
    inputs[node.input_count] = item->node;
    coefficients[node.input_count++] = item->coefficient;
    bool rises = item->coefficient > 0;
    bounded = bounded &&
              widen(rises ? &node.low : &node.high, item->node->low, item->coefficient) &&
              widen(rises ? &node.high : &node.low, item->node->high, item->coefficient);
  }
  if (node.input_count == 1 && coefficients[0] == 1 && !node.integer)
    return inputs[0];
  if (!bounded)
    tl_integer_limits(TL_I64, &node.low, &node.high);
  return tl_node_intern(program, node);
}

const tl_node *tl_node_linear(tl_program *program, int64_t constant, const tl_node *const *terms,
                              const int64_t *coefficients, int count) {
  enum { MAX_REWRITES = 16 };
  sum_builder sum = {program->arena, constant};
  for (int i = 0; i < count; i++)
    add(&sum, terms[i], coefficients[i]);
  for (int i = 0; i < MAX_REWRITES; i++)
    if (!remove_a_quotient(program, &sum) && !join_two_quotients(program, &sum))
      break;
  return finish(program, &sum);
}

const tl_node *tl_node_add_scaled(tl_program *program, const tl_node *a, const tl_node *b,
                                  int64_t scale) {
  return tl_node_linear(program, 0, (const tl_node *[]){a, b}, (int64_t[]){1, scale}, 2);
}

const tl_node *tl_node_affine(tl_program *program, const tl_node *a, int64_t scale,
                              int64_t constant) {
  return tl_node_linear(program, constant, &a, &scale, 1);
}
