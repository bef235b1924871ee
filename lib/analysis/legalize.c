#include "analysis/legalize.h"

#include "ir/node.h"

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
  if (!tl_dtype_is_float(node->type) || divisor->axes == node->axes || !divisor->axes)
    return node;
  return tl_node_binary(program, TL_FN_MUL, node->inputs[0],
                        tl_node_unary(program, TL_FN_RECIP, divisor));
}

// Without rows or columns of its own on either side, a contraction is a sum of products.
static const tl_node *legal_contraction(tl_program *program, const tl_node *node, bool keep) {
  const tl_node *lhs = node->inputs[0], *rhs = node->inputs[1];
  if (keep && lhs->axes != rhs->axes)
    return node;
  const tl_node *product =
      tl_node_binary(program, TL_FN_MUL, tl_node_cast(program, lhs, node->type),
                     tl_node_cast(program, rhs, node->type));
  return tl_node_reduce(program, TL_FN_ADD, product, node->reduced);
}

static const tl_node *legal_node(tl_program *program, const tl_node *node, bool keep_contractions) {
  if (node->kind == TL_NODE_LOAD)
    return legal_load(program, node);
  if (node->kind == TL_NODE_CONTRACT)
    return legal_contraction(program, node, keep_contractions);
  if (tl_node_is_map(node, TL_FN_DIV))
    return legal_division(program, node);
  if (node->kind != TL_NODE_REDUCE || node->function != TL_FN_MIN)
    return node;
  const tl_node *negated = tl_node_unary(program, TL_FN_NEG, node->inputs[0]);
  return tl_node_unary(program, TL_FN_NEG,
                       tl_node_reduce(program, TL_FN_MAX, negated, node->reduced));
}

bool tl_legalize(tl_job *job, tl_program *program, bool keep_contractions) {
  tl_nodes nodes = tl_nodes_of_stores(program);
  const tl_node **legal = TL_NEW_ARRAY(job->arena, const tl_node *, program->nodes.count);
  TL_EACH (item, nodes) {
    const tl_node *node = *item;
    if (node->reduced && !tl_dtype_is_float(node->type))
      return TL_FAIL(job, node->location,
                     "integers cannot be reduced or contracted; convert them to floats first");
    const tl_node **inputs = TL_NEW_ARRAY(job->arena, const tl_node *, node->input_count);
    bool changed = false;
    for (int i = 0; i < node->input_count; i++) {
      inputs[i] = legal[node->inputs[i]->id];
      changed |= inputs[i] != node->inputs[i];
    }
    program->here = node->location;
    legal[node->id] =
        legal_node(program, changed ? tl_node_remake(program, node, inputs, node->reduced) : node,
                   keep_contractions);
  }
  TL_EACH (store, program->stores) {
    store->offset = legal[store->offset->id];
    store->predicate = legal[store->predicate->id];
    store->value = legal[store->value->id];
  }
  TL_EACH (carry, program->carries)
    *carry = (tl_carry){legal[carry->state->id], legal[carry->next->id]};
  return !program->is_too_large ||
         TL_FAIL(job, program->location, "the program is too large; split it into several kernels");
}
