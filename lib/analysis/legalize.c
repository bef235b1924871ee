#include "analysis/legalize.h"

#include "analysis/combiner.h"
#include "analysis/scales.h"
#include "analysis/spare_axes.h"
#include "ir/node.h"

typedef struct {
  bool keep_contractions;
  const bool *is_exact; // by node id: an integer, a mask or an address is made from it
} rules;

static const tl_node *legal_load(tl_program *program, const tl_node *load) {
  const tl_node *predicate = load->inputs[TL_PREDICATE], *fill = load->inputs[TL_FILL];
  if (tl_node_is_constant(fill) || !tl_dtype_is_float(load->type))
    return load;
  const tl_node *zeroed = tl_node_load(program, load->storage, load->inputs[TL_OFFSET], predicate,
                                       tl_node_number(program, load->type, 0));
  return tl_node_select(program, predicate, zeroed, fill);
}

static const tl_node *legal_division(tl_program *program, const tl_node *node) {
  const tl_node *divisor = node->inputs[1];
  // A product of matrices has been rounded many times already.
  bool must_divide = !divisor->axes && node->inputs[0]->kind != TL_NODE_CONTRACT;
  if (!tl_dtype_is_float(node->type) || divisor->axes == node->axes || must_divide)
    return node;
  return tl_node_binary(program, TL_FN_MUL, node->inputs[0],
                        tl_node_unary(program, TL_FN_RECIP, divisor));
}

// Two uniform factors of a matrix product are one.
static const tl_node *legal_scaling(tl_program *program, const tl_node *node) {
  const tl_node *outer, *inner, *scaled, *product;
  if (!tl_split_uniform_factor(node, &outer, &scaled) ||
      !tl_split_uniform_factor(scaled, &inner, &product) || product->kind != TL_NODE_CONTRACT ||
      product->type != node->type)
    return node;
  return tl_node_binary(program, TL_FN_MUL, product,
                        tl_node_binary(program, TL_FN_MUL, tl_node_cast(program, inner, node->type),
                                       tl_node_cast(program, outer, node->type)));
}

// Without rows or columns of its own on either side, a contraction is a sum of products.
static const tl_node *legal_contraction(tl_program *program, const tl_node *node, bool keep) {
  const tl_node *lhs = node->inputs[0], *rhs = node->inputs[1];
  if (keep && lhs->axes != rhs->axes && tl_dtype_is_float(node->type))
    return node;
  const tl_node *product =
      tl_node_binary(program, TL_FN_MUL, tl_node_cast(program, lhs, node->type),
                     tl_node_cast(program, rhs, node->type));
  return tl_node_reduce(program, TL_FN_ADD, product, node->reduced);
}

static const tl_node *without_casts(const tl_node *node) {
  while (tl_node_is_map(node, TL_FN_CAST) && tl_dtype_is_float(node->inputs[0]->type))
    node = node->inputs[0];
  return node;
}

// A sum of products whose factors each have an axis of their own is a matrix product, however the
// source wrote it.
static const tl_node *legal_sum(tl_program *program, const tl_node *sum) {
  const tl_node *product = without_casts(sum->inputs[0]);
  if (!tl_node_is_map(product, TL_FN_MUL))
    return sum;
  const tl_node *lhs = without_casts(product->inputs[0]), *rhs = without_casts(product->inputs[1]);
  if (sum->reduced & ~(lhs->axes & rhs->axes) || !(lhs->axes & ~rhs->axes) ||
      !(rhs->axes & ~lhs->axes) || lhs->type != rhs->type)
    return sum;
  return tl_node_contract(program, sum->type, lhs, rhs, sum->reduced);
}

// A position that equals something is a span of one, which a mover fills without testing each lane.
static const tl_node *legal_equality(tl_program *program, const tl_node *node) {
  const tl_node *a = node->inputs[0], *b = node->inputs[1];
  if (a->type != TL_I64 || !a->axes || !b->axes)
    return node;
  const tl_node *difference = tl_node_add_scaled(program, a, b, -1);
  TL_EACH_AXIS (axis, a->axes ^ b->axes) {
    int64_t stride = tl_coefficient_of(difference, tl_node_axis(program, axis));
    if (stride != 1 && stride != -1)
      continue;
    const tl_node *same =
        tl_node_binary(program, TL_FN_AND, tl_node_binary(program, TL_FN_LE, a, b),
                       tl_node_binary(program, TL_FN_LE, b, a));
    return node->function == TL_FN_EQ ? same : tl_node_unary(program, TL_FN_NOT, same);
  }
  return node;
}

static const tl_node *legal_node(tl_program *program, const tl_node *old, const tl_node *node,
                                 void *context) {
  const rules *chosen = context;
  if (node->kind == TL_NODE_LOAD)
    return legal_load(program, node);
  if (tl_node_is_map(node, TL_FN_EQ) || tl_node_is_map(node, TL_FN_NE))
    return legal_equality(program, node);
  if (node->kind == TL_NODE_CONTRACT)
    return legal_contraction(program, node, chosen->keep_contractions);
  if (tl_node_is_map(node, TL_FN_DIV) && !chosen->is_exact[old->id])
    node = legal_division(program, node);
  if (tl_node_is_map(node, TL_FN_MUL) && !chosen->is_exact[old->id])
    return legal_scaling(program, node);
  if (node->kind != TL_NODE_REDUCE || !tl_dtype_is_float(node->type))
    return node;
  if (node->function == TL_FN_ADD && chosen->keep_contractions && !chosen->is_exact[old->id])
    return legal_sum(program, node);
  if (node->function != TL_FN_MIN)
    return node;
  const tl_node *negated = tl_node_unary(program, TL_FN_NEG, node->inputs[0]);
  return tl_node_unary(program, TL_FN_NEG,
                       tl_node_reduce(program, TL_FN_MAX, negated, node->reduced));
}

void tl_rewrite_program(tl_program *program, tl_program_rule *rule, void *context) {
  tl_arena *arena = program->arena;
  tl_nodes nodes = tl_nodes_of_stores(program);
  const tl_node **made = TL_NEW_ARRAY(arena, const tl_node *, program->nodes.count);
  TL_EACH (item, nodes) {
    const tl_node *node = *item;
    const tl_node **inputs = TL_NEW_ARRAY(arena, const tl_node *, node->input_count);
    bool changed = false;
    for (int i = 0; i < node->input_count; i++) {
      inputs[i] = made[node->inputs[i]->id];
      changed |= inputs[i] != node->inputs[i];
    }
    program->here = node->location;
    made[node->id] =
        rule(program, node, changed ? tl_node_remake(program, node, inputs, node->reduced) : node,
             context);
  }
  tl_program old = *program;
  program->stores = (__typeof__(old.stores)){0};
  program->carries = (__typeof__(old.carries)){0};
  TL_EACH (store, old.stores)
    TL_APPEND(arena, program->stores,
              (tl_store){store->storage, made[store->offset->id], made[store->predicate->id],
                         made[store->value->id], store->location, store->adds});
  TL_EACH (carry, old.carries)
    TL_APPEND(arena, program->carries, (tl_carry){made[carry->state->id], made[carry->next->id]});
}

static const bool *find_exact_nodes(const tl_program *program) {
  bool *is_exact = TL_NEW_ARRAY(program->arena, bool, program->nodes.count);
  TL_EACH (store, program->stores)
    is_exact[store->predicate->id] = true;
  tl_nodes nodes = tl_nodes_of_stores(program);
  while (nodes.count--) {
    const tl_node *node = nodes.items[nodes.count];
    for (int i = 0; i < node->input_count; i++)
      is_exact[node->inputs[i]->id] |= is_exact[node->id] || node->type == TL_I64 ||
                                       (node->kind == TL_NODE_LOAD && i == TL_PREDICATE);
  }
  return is_exact;
}

bool tl_legalize(tl_job *job, tl_program *program, bool keep_contractions) {
  tl_rewrite_program(program, legal_node, &(rules){keep_contractions, find_exact_nodes(program)});
  tl_defer_scales(program);
  tl_free_axes_of_states(program);
  return !program->is_too_large ||
         TL_FAIL(job, program->location, "the program is too large; split it into several kernels");
}
