// A step `S = S op x`, where x depends on no state, combines by `op`. So does a rescaled sum,
//   M' = max(M, x),  S' = S * E(M - M') + T,  with E an exponential,
// if T is E(-M') times something that depends on no state: for S / E(-M) is then a plain sum.
#include "analysis/combiner.h"

#include "ir/node.h"

typedef struct {
  const tl_program *program;
  const bool *is_stateful; // by node id: it depends on a state of the loop
  const tl_node *new_peak, *decay;
} prover;

const tl_node *tl_gate_of(tl_carry carry) {
  bool is_gated = tl_node_is_map(carry.next, TL_FN_SELECT) && carry.next->inputs[2] == carry.state;
  return is_gated ? carry.next->inputs[0] : NULL;
}

static const tl_node *update_of(tl_carry carry) {
  return tl_uncast(tl_gate_of(carry) ? carry.next->inputs[1] : carry.next);
}

static const tl_node *operand(const tl_node *node, int index) {
  return tl_uncast(node->inputs[index]);
}

bool tl_split_uniform_factor(const tl_node *node, const tl_node **factor, const tl_node **rest) {
  if (!tl_node_is_map(node, TL_FN_MUL))
    return false;
  *factor = operand(node, !!node->inputs[0]->axes);
  *rest = operand(node, !node->inputs[0]->axes);
  return !(*factor)->axes;
}

static const bool *find_stateful(tl_arena *arena, const tl_program *program, int axis) {
  bool *is_stateful = TL_NEW_ARRAY(arena, bool, program->nodes.count);
  for (int round = 0; round <= program->carries.count; round++) {
    TL_EACH (carry, program->carries)
      is_stateful[carry->state->id] |= carry->state->axis == axis || is_stateful[carry->next->id];
    TL_EACH (node, program->nodes)
      for (int i = 0; i < (*node)->input_count; i++)
        is_stateful[(*node)->id] |= is_stateful[(*node)->inputs[i]->id];
  }
  return is_stateful;
}

static bool is_free(const prover *p, const tl_node *node) {
  return !p->is_stateful[node->id];
}

// The x of a node E(x - new peak), if E is that of the decay.
static const tl_node *exponent_of(const prover *p, const tl_node *node) {
  if (!tl_node_is_map(node, p->decay->function))
    return NULL;
  const tl_node *own = operand(node, 0), *model = operand(p->decay, 0), *factor, *wanted, *rest;
  while (tl_split_uniform_factor(model, &wanted, &rest)) {
    model = rest;
    if (!tl_split_uniform_factor(own, &factor, &own) || factor != wanted || !is_free(p, factor))
      return NULL;
  }
  return tl_node_is_map(own, TL_FN_SUB) && operand(own, 1) == p->new_peak ? operand(own, 0) : NULL;
}

// Whether a value is E(-new peak) times something that depends on no state.
static bool is_scaled(const prover *p, const tl_node *node) {
  node = tl_uncast(node);
  if (is_free(p, node))
    return tl_node_equals(node, 0);
  const tl_node *exponent = exponent_of(p, node), **inputs = node->inputs;
  if (exponent)
    return is_free(p, exponent);
  if (node->reduced & p->new_peak->axes)
    return false;
  if (node->kind == TL_NODE_CONTRACT || tl_node_is_map(node, TL_FN_MUL))
    return is_free(p, inputs[0]) ? is_scaled(p, inputs[1])
                                 : is_free(p, inputs[1]) && is_scaled(p, inputs[0]);
  if (node->kind == TL_NODE_REDUCE)
    return node->function == TL_FN_ADD && is_scaled(p, inputs[0]);
  if (node->kind != TL_NODE_MAP)
    return false;
  switch (node->function) {
  case TL_FN_NEG: return is_scaled(p, inputs[0]);
  case TL_FN_DIV: return is_free(p, inputs[1]) && is_scaled(p, inputs[0]);
  case TL_FN_ADD:
  case TL_FN_SUB: return is_scaled(p, inputs[0]) && is_scaled(p, inputs[1]);
  case TL_FN_SELECT:
    return is_free(p, inputs[0]) && is_scaled(p, inputs[1]) && is_scaled(p, inputs[2]);
  default: return false;
  }
}

static tl_combiner plain_combiner(const prover *p, tl_carry carry) {
  const tl_node *update = update_of(carry);
  if (update->kind == TL_NODE_MAP &&
      (tl_is_combiner(update->function) || update->function == TL_FN_MUL))
    for (int i = 0; i < 2; i++)
      if (operand(update, i) == carry.state && is_free(p, update->inputs[!i]))
        return (tl_combiner){true, update->function};
  return (tl_combiner){0};
}

// Tries `kept` as the term S * E(M - M') of a rescaled sum, and `added` as its T.
static tl_combiner rescaled_sum(prover p, tl_carry carry, const tl_node *kept,
                                const tl_node *added) {
  if (!tl_node_is_map(kept, TL_FN_MUL))
    return (tl_combiner){0};
  bool is_first = operand(kept, 0) == carry.state;
  p.decay = operand(kept, is_first);
  if (operand(kept, !is_first) != carry.state ||
      !(tl_node_is_map(p.decay, TL_FN_EXP) || tl_node_is_map(p.decay, TL_FN_EXP2)))
    return (tl_combiner){0};
  TL_EACH (peak, p.program->carries) {
    tl_combiner own = plain_combiner(&p, *peak);
    p.new_peak = update_of(*peak);
    if (own.is_known && own.function == TL_FN_MAX && peak->state->axis == carry.state->axis &&
        tl_gate_of(*peak) == tl_gate_of(carry) && exponent_of(&p, p.decay) == peak->state &&
        is_scaled(&p, added))
      return (tl_combiner){true, TL_FN_ADD, peak->state, p.decay};
  }
  return (tl_combiner){0};
}

static tl_combiner combiner_of(const prover *p, tl_carry carry) {
  const tl_node *gate = tl_gate_of(carry), *update = update_of(carry);
  if ((gate && !is_free(p, gate)) || !is_free(p, carry.state->inputs[0]))
    return (tl_combiner){0};
  tl_combiner found = plain_combiner(p, carry);
  for (int i = 0; i < 2 && !found.is_known && tl_node_is_map(update, TL_FN_ADD); i++)
    found = rescaled_sum(*p, carry, operand(update, i), operand(update, !i));
  return found;
}

// A reduction or a store along the axis would see the states of single steps.
static tl_axes observed_axes(const tl_analysis *analysis) {
  tl_axes axes = analysis->reduced;
  TL_EACH (store, analysis->program->stores)
    axes |= store->offset->axes;
  return axes;
}

tl_axes tl_find_combiners(tl_arena *arena, tl_analysis *analysis) {
  const tl_program *program = analysis->program;
  tl_combiner *combiners = TL_NEW_ARRAY(arena, tl_combiner, program->carries.count);
  tl_axes axes = analysis->sequential & ~observed_axes(analysis);
  TL_EACH_AXIS (axis, analysis->sequential) {
    prover p = {program, find_stateful(arena, program, axis)};
    for (int i = 0; i < program->carries.count; i++) {
      tl_carry carry = program->carries.items[i];
      if (carry.state->axis != axis || analysis->values[carry.state->id].origin == TL_UNUSED)
        continue;
      combiners[i] = combiner_of(&p, carry);
      if (!combiners[i].is_known)
        axes &= ~tl_axis_bit(axis);
    }
  }
  analysis->combiners = combiners;
  return axes;
}
