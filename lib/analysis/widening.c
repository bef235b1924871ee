// A loop along `step` reduces an axis of E lanes into its states. If the lanes of step s + 1 are
// those of step s moved on by E, and the states have combiners, then step s may take lanes 0 to c E
// and stand for c steps. What a step costs besides its lanes is then paid c times less often.
#include "analysis/widening.h"

#include "analysis/combiner.h"
#include "analysis/scales.h"
#include "ir/node.h"
#include "support/integer.h"

#include <math.h>

typedef struct {
  tl_arena *arena;
  const tl_analysis *analysis;
  int step, lanes;
  const bool *is_steady; // by node id: a next step moves it just as E more lanes do
} loop;

static int64_t slope_along(const tl_node *node, int axis) {
  tl_sum sum = tl_sum_of(&node);
  for (int i = 0; i < sum.count; i++)
    if (sum.terms[i]->kind == TL_NODE_AXIS && sum.terms[i]->axis == axis)
      return sum.coefficients[i];
  return 0;
}

static bool is_own_axis(const loop *l, const tl_node *node) {
  return node->kind == TL_NODE_AXIS && (node->axis == l->step || node->axis == l->lanes);
}

//===--- Gates: a wide step that starts before the loop's end may run past it ---===//

// Whether `condition` < 0 makes `gate` < 0, by the ranges of the terms in which they differ once
// both have the same slope along the steps.
static bool implies_gate(const loop *l, const tl_node *condition, const tl_node *gate) {
  int64_t slope = slope_along(condition, l->step), gate_slope = slope_along(gate, l->step);
  if (slope <= 0 || gate_slope <= 0 || slope % gate_slope)
    return false;
  double scale = (double)slope / gate_slope;
  tl_sum sums[] = {tl_sum_of(&gate), tl_sum_of(&condition)};
  double excess = scale * sums[0].constant - sums[1].constant;
  for (int side = 0; side < 2; side++)
    for (int i = 0; i < sums[side].count; i++) {
      const tl_node *term = sums[side].terms[i];
      int64_t in_gate = tl_coefficient_of(gate, term);
      double weight = scale * in_gate - tl_coefficient_of(condition, term);
      if (!side || !in_gate)
        excess += weight * (weight > 0 ? term->high : term->low);
    }
  return excess <= 0;
}

static bool is_bound(const tl_node *truth) {
  return tl_node_is_map(truth, TL_FN_LT) && truth->inputs[0]->type == TL_I64;
}

static bool is_false_past(const loop *l, const tl_node *truth, const tl_node *gate) {
  if (tl_node_is_map(truth, TL_FN_AND))
    return is_false_past(l, truth->inputs[0], gate) || is_false_past(l, truth->inputs[1], gate);
  return is_bound(truth) && l->is_steady[truth->id] &&
         implies_gate(l, truth->inputs[0], gate->inputs[0]);
}

// Whether a value is `wanted`, which is zero or minus infinity, in the lanes past the gate.
static bool is_past(const loop *l, const tl_node *node, double wanted, const tl_node *gate) {
  node = tl_uncast(node);
  const tl_node **in = node->inputs;
  bool vanishes = wanted == 0;
  if (node->kind == TL_NODE_LOAD)
    return tl_node_equals(in[TL_FILL], wanted) && is_false_past(l, in[TL_PREDICATE], gate);
  if (node->kind == TL_NODE_REDUCE)
    return is_past(l, in[0], wanted, gate);
  if (vanishes && (node->kind == TL_NODE_CONTRACT || tl_node_is_map(node, TL_FN_MUL)))
    return is_past(l, in[0], 0, gate) || is_past(l, in[1], 0, gate);
  if (node->kind != TL_NODE_MAP)
    return tl_node_equals(node, wanted);
  switch (node->function) {
  case TL_FN_SELECT:
    return is_past(l, in[2], wanted, gate) &&
           (is_false_past(l, in[0], gate) || is_past(l, in[1], wanted, gate));
  case TL_FN_EXP:
  case TL_FN_EXP2: return vanishes && is_past(l, in[0], -INFINITY, gate);
  case TL_FN_SUB: return !vanishes && is_past(l, in[0], wanted, gate);
  case TL_FN_ADD:
    return !vanishes && (is_past(l, in[0], wanted, gate) || is_past(l, in[1], wanted, gate));
  case TL_FN_MUL:
    return (tl_is_positive(in[0]) && is_past(l, in[1], wanted, gate)) ||
           (tl_is_positive(in[1]) && is_past(l, in[0], wanted, gate));
  default: return false;
  }
}

// A load under a gate alone may go past it where other programs read the same elements anyway.
static bool may_overrun(const loop *l, const tl_node *load, const tl_node *gate) {
  if (!is_bound(gate) || gate->axes & tl_axis_bit(l->lanes) ||
      gate->axes & load->inputs[TL_OFFSET]->axes & ~tl_axis_bit(l->step) ||
      slope_along(gate->inputs[0], l->step) <= 0)
    return false;
  // The gate lets some program take the last step.
  tl_sum sum = tl_sum_of(&gate->inputs[0]);
  double least = sum.constant;
  for (int i = 0; i < sum.count; i++) {
    const tl_node *term = sum.terms[i];
    if (term->kind != TL_NODE_AXIS)
      return false;
    least += sum.coefficients[i] < 0 || term->axis == l->step
                 ? (double)sum.coefficients[i] * term->high
                 : 0;
  }
  return least < 0;
}

//===--- Lanes ---===//

// Whether a condition is one of those under which the loop along `step` changes a state.
static bool is_gate(const loop *l, const tl_node *condition, int step) {
  TL_EACH (carry, l->analysis->program->carries) {
    const tl_node *gate = carry->state->axis == step ? tl_gate_of(*carry) : NULL;
    tl_nodes gates = gate ? tl_conjuncts(l->arena, gate) : (tl_nodes){0};
    TL_EACH (own, gates)
      if (*own == condition)
        return true;
  }
  return false;
}

static bool is_steady_load(const loop *l, const tl_node *load) {
  tl_nodes conditions = tl_conjuncts(l->arena, load->inputs[TL_PREDICATE]);
  TL_EACH (condition, conditions)
    if (!l->is_steady[(*condition)->id] &&
        !(is_gate(l, *condition, l->step) && may_overrun(l, load, *condition)))
      return false;
  return l->is_steady[load->inputs[TL_OFFSET]->id] && l->is_steady[load->inputs[TL_FILL]->id];
}

static bool has_steady_inputs(const loop *l, const tl_node *node) {
  if (is_own_axis(l, node))
    return false;
  bool is_sum = node->kind == TL_NODE_LINEAR;
  for (int i = 0; i < node->input_count; i++)
    if (!l->is_steady[node->inputs[i]->id] && !(is_sum && is_own_axis(l, node->inputs[i])))
      return false;
  int64_t extent = l->analysis->program->axes.items[l->lanes].extent;
  return !is_sum || slope_along(node, l->step) == tl_multiply(slope_along(node, l->lanes), extent);
}

// States, and the peaks made from them, count as steady: the combiners vouch for their uses.
static bool is_steady(const loop *l, const tl_node *node) {
  if (node->kind == TL_NODE_STATE || node->kind == TL_NODE_FINAL) {
    bool is_own = node->kind == TL_NODE_STATE && node->axis == l->step;
    return !(node->axes & (tl_axis_bit(l->lanes) | (is_own ? 0 : tl_axis_bit(l->step))));
  }
  return node->kind == TL_NODE_LOAD ? is_steady_load(l, node) : has_steady_inputs(l, node);
}

static const tl_node *update_of(tl_carry carry) {
  return tl_uncast(tl_gate_of(carry) ? carry.next->inputs[1] : carry.next);
}

// What a step combines into its state.
static const tl_node *term_of(tl_carry carry, const tl_combiner *combiner) {
  const tl_node *update = update_of(carry), *first = tl_uncast(update->inputs[0]);
  bool is_kept = combiner->decay ? tl_node_is_map(first, TL_FN_MUL) &&
                                       (tl_uncast(first->inputs[0]) == carry.state ||
                                        tl_uncast(first->inputs[1]) == carry.state)
                                 : first == carry.state;
  return tl_uncast(update->inputs[is_kept]);
}

// Whether the term is the state's own kind of reduction over the lanes, which the lanes past the
// state's gate leave alone.
static bool takes_more_lanes(const loop *l, tl_carry carry, const tl_combiner *combiner) {
  const tl_node *term = term_of(carry, combiner), *gate = tl_gate_of(carry);
  tl_function function = term->kind == TL_NODE_CONTRACT ? TL_FN_ADD : term->function;
  if (!(term->reduced & tl_axis_bit(l->lanes)) || function != combiner->function ||
      function == TL_FN_MIN || !l->is_steady[update_of(carry)->id])
    return false;
  tl_nodes gates = gate ? tl_conjuncts(l->arena, gate) : (tl_nodes){0};
  TL_EACH (own, gates)
    if ((*own)->axes & tl_axis_bit(l->step) &&
        !(is_bound(*own) && is_past(l, term, function == TL_FN_ADD ? 0 : -INFINITY, *own)))
      return false;
  return true;
}

// Only the terms may reduce the lanes, and nothing else may see them.
static bool is_widening(loop *l, tl_nodes nodes) {
  const tl_program *program = l->analysis->program;
  bool *steady = TL_NEW_ARRAY(l->arena, bool, program->nodes.count);
  bool *is_term = TL_NEW_ARRAY(l->arena, bool, program->nodes.count);
  l->is_steady = steady;
  TL_EACH (node, nodes)
    steady[(*node)->id] = is_steady(l, *node);
  for (int i = 0; i < program->carries.count; i++) {
    tl_carry carry = program->carries.items[i];
    const tl_combiner *combiner = &l->analysis->combiners[i];
    if (carry.state->axis != l->step || l->analysis->values[carry.state->id].origin == TL_UNUSED)
      continue;
    if (!combiner->is_known || !takes_more_lanes(l, carry, combiner))
      return false;
    const tl_node *term = term_of(carry, combiner);
    is_term[term->id] = l->analysis->values[term->id].uses == 1;
  }
  TL_EACH (node, nodes)
    if ((*node)->reduced & tl_axis_bit(l->step) ||
        ((*node)->reduced & tl_axis_bit(l->lanes) && !is_term[(*node)->id]))
      return false;
  TL_EACH (store, program->stores)
    if (store->offset->axes & (tl_axis_bit(l->lanes) | tl_axis_bit(l->step)))
      return false;
  return true;
}

//===--- Programs that differ only in where such a loop ends ---===//

// A gate that a wide step may overrun, that opens further for later programs, and that lets every
// program take a first step. Several programs can then take the steps of the last.
static bool is_shared_gate(const loop *l, const tl_node *node, int step) {
  if (!is_bound(node) || slope_along(node->inputs[0], l->step) >= 0 ||
      node->axes != (tl_axis_bit(l->step) | tl_axis_bit(step)) || !is_gate(l, node, step))
    return false;
  tl_sum sum = tl_sum_of(&node->inputs[0]);
  return sum.count == 2 && slope_along(node->inputs[0], step) > 0 && sum.constant < 0;
}

// Here `l->step` counts programs, which hold the lanes; `step` is the axis of the loop.
static bool is_widening_programs(loop *l, tl_nodes nodes, int step) {
  const tl_program *program = l->analysis->program;
  tl_axes both = tl_axis_bit(l->step) | tl_axis_bit(l->lanes);
  bool *steady = TL_NEW_ARRAY(l->arena, bool, program->nodes.count), are_all_steady = true;
  l->is_steady = steady;
  TL_EACH (item, nodes) {
    const tl_node *node = *item;
    if (node->kind == TL_NODE_STATE)
      steady[node->id] = steady[node->inputs[0]->id] && (node->axes & both) == both;
    else
      steady[node->id] = is_shared_gate(l, node, step) || has_steady_inputs(l, node);
  }
  TL_EACH (carry, program->carries)
    are_all_steady &= steady[carry->next->id];
  TL_EACH (store, program->stores)
    are_all_steady &=
        steady[store->offset->id] && steady[store->predicate->id] && steady[store->value->id];
  return are_all_steady;
}

static void widen_programs(tl_arena *arena, tl_analysis *analysis, tl_nodes nodes, int step) {
  TL_EACH_AXIS (programs, analysis->parallel)
    TL_EACH_AXIS (lanes, analysis->parallel & ~tl_axis_bit(programs))
      if (!(analysis->widening & analysis->parallel) &&
          is_widening_programs(&(loop){arena, analysis, programs, lanes}, nodes, step)) {
        analysis->widening |= tl_axis_bit(lanes);
        analysis->step_of[lanes] = programs;
      }
}

void tl_find_widening(tl_arena *arena, tl_analysis *analysis) {
  if (!analysis->sequential)
    return;
  tl_nodes nodes = tl_nodes_of_stores(analysis->program);
  TL_EACH_AXIS (step, analysis->sequential)
    TL_EACH_AXIS (lanes, analysis->reduced & ~analysis->unsplit & ~analysis->widening)
      if (is_widening(&(loop){arena, analysis, step, lanes}, nodes)) {
        analysis->widening |= tl_axis_bit(lanes);
        analysis->step_of[lanes] = step;
        widen_programs(arena, analysis, nodes, step);
        break;
      }
}

int64_t tl_steps_in_block(const tl_analysis *analysis, int axis, int64_t block) {
  const tl_axis *axes = analysis->program->axes.items;
  if (!(analysis->widening & tl_axis_bit(axis)) || block % axes[axis].extent)
    return 1;
  int64_t steps = block / axes[axis].extent;
  return axes[analysis->step_of[axis]].extent % steps ? 1 : steps;
}
