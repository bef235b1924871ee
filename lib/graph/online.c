// With m the maximum so far and m' the next, a sum s of exp(x - m) * y goes on as
//   s' = s * exp(m - m') + sum over the step of exp(x - m') * y.
// Factors that do not vary along the sum, such as a softmax's divisor, are applied at its end.
#include "graph/online.h"

#include "analysis/analysis.h"
#include "frontend/evaluate.h"
#include "support/number.h"

#include <float.h>
#include <math.h>

typedef const tl_node *value;

typedef struct {
  tl_program *program;
  value peak, scores; // the maximum, and what it is of
  int along;
  value step, lane;
  value is_live; // whether the mask leaves anything of a step
  value running, next_peak, weights, decay;
  value *made; // by node id
  const bool *needs_peak;
  int contractions;
} rewriter;

static bool is_weight(const rewriter *r, value node) {
  if (!tl_node_is_map(node, TL_FN_EXP))
    return false;
  value difference = tl_uncast(node->inputs[0]);
  return tl_node_is_map(difference, TL_FN_SUB) && tl_uncast(difference->inputs[1]) == r->peak &&
         tl_uncast(difference->inputs[0]) == tl_uncast(r->scores);
}

static value guard_load(void *context, value node) {
  const rewriter *r = context;
  if (node->kind != TL_NODE_LOAD || !(node->axes & r->step->axes))
    return node;
  return tl_node_load(r->program, node->storage, node->inputs[TL_OFFSET],
                      tl_node_binary(r->program, TL_FN_AND, node->inputs[TL_PREDICATE], r->is_live),
                      node->inputs[TL_FILL]);
}

static value stepped(const rewriter *r, value node) {
  value position = tl_node_add_scaled(r->program, r->lane, r->step, r->lane->high + 1);
  return tl_substitute_axis(r->program, node, r->along, position);
}

static value in_step(rewriter *r, value node) {
  return tl_rewrite(r->program, stepped(r, node), r->step->axes | r->is_live->axes, guard_load, r);
}

static value wide(tl_program *program, value node) {
  return tl_node_cast(program, node, TL_FP32);
}

// Scores in fp32 throughout, and scaled by a product: the form whose scale the planner defers.
static value wide_scores(tl_program *program, value node) {
  node = tl_uncast(node);
  if (tl_node_is_map(node, TL_FN_SELECT))
    return tl_node_select(program, node->inputs[0], wide_scores(program, node->inputs[1]),
                          wide_scores(program, node->inputs[2]));
  bool divides = tl_node_is_map(node, TL_FN_DIV);
  if ((!divides && !tl_node_is_map(node, TL_FN_MUL)) || node->inputs[1]->axes)
    return wide(program, node);
  value scale = wide(program, node->inputs[1]);
  return tl_node_binary(program, TL_FN_MUL, wide_scores(program, node->inputs[0]),
                        divides ? tl_node_unary(program, TL_FN_RECIP, scale) : scale);
}

// Whether the first score of every row is a product, and so no fill.
static bool starts_unmasked(const rewriter *r) {
  tl_program *program = r->program;
  value first = tl_substitute_axis(program, r->scores, r->along, tl_node_integer(program, 0));
  first = wide_scores(program, first);
  while (tl_node_is_map(first, TL_FN_MUL) && !first->inputs[1]->axes)
    first = first->inputs[0];
  return first->kind == TL_NODE_CONTRACT;
}

static value rewritten(rewriter *r, value node);

// A term's part within a step; `outside` is multiplied by the rest. NULL unless the term is the
// weight times something that needs no maximum.
static value split_term(rewriter *r, value node, value *outside) {
  tl_program *program = r->program;
  if (is_weight(r, node))
    return tl_node_cast(program, r->weights, node->type);
  if (node->kind != TL_NODE_MAP || !r->needs_peak[node->id])
    return NULL;
  if (node->function == TL_FN_CAST && tl_dtype_is_float(node->type)) {
    value inner = split_term(r, node->inputs[0], outside);
    return inner ? tl_node_cast(program, inner, node->type) : NULL;
  }
  if (node->function == TL_FN_SELECT && tl_node_equals(node->inputs[2], 0) &&
      !r->needs_peak[node->inputs[0]->id]) {
    value inner = split_term(r, node->inputs[1], outside);
    return inner ? tl_node_select(program, in_step(r, node->inputs[0]), inner, node->inputs[2])
                 : NULL;
  }
  if (node->function != TL_FN_MUL && node->function != TL_FN_DIV)
    return NULL;
  value first = node->inputs[0];
  int side = node->function == TL_FN_MUL &&
             !(r->needs_peak[first->id] && first->axes & tl_axis_bit(r->along));
  value inner = split_term(r, node->inputs[side], outside), other = node->inputs[!side];
  if (inner && !(other->axes & tl_axis_bit(r->along))) {
    *outside =
        tl_node_binary(program, node->function, *outside, wide(program, rewritten(r, other)));
    return inner;
  }
  return inner && !r->needs_peak[other->id]
             ? tl_node_binary(program, node->function, inner, in_step(r, other))
             : NULL;
}

static value new_state(const rewriter *r, double first, tl_axes axes) {
  tl_program *program = r->program;
  return tl_node_state(program, program->nodes.count, tl_node_number(program, TL_FP32, first),
                       r->step->axis, axes | r->is_live->axes);
}

static value carried(const rewriter *r, value state, value next) {
  tl_program *program = r->program;
  TL_APPEND(program->arena, program->carries,
            (tl_carry){state, tl_node_select(program, r->is_live, next, state)});
  return tl_node_final(program, state);
}

// NULL unless the node is a sum of weights.
static value running_sum(rewriter *r, value sum) {
  tl_program *program = r->program;
  if (sum->reduced != tl_axis_bit(r->along) || sum->type != TL_FP32 ||
      (sum->kind == TL_NODE_REDUCE && sum->function != TL_FN_ADD))
    return NULL;
  int side = !r->needs_peak[sum->inputs[0]->id];
  value outside = tl_node_number(program, TL_FP32, 1), inputs[2];
  if (sum->input_count == 2 && r->needs_peak[sum->inputs[!side]->id])
    return NULL;
  inputs[side] = split_term(r, sum->inputs[side], &outside);
  if (!inputs[side])
    return NULL;
  if (sum->input_count == 2)
    inputs[!side] = in_step(r, sum->inputs[!side]);
  r->contractions += sum->input_count == 2;
  program->here = sum->location;
  value part = tl_node_remake(program, sum, inputs, r->lane->axes);
  value state = new_state(r, 0, part->axes | r->decay->axes);
  value next =
      tl_node_binary(program, TL_FN_ADD, part, tl_node_binary(program, TL_FN_MUL, state, r->decay));
  value total = carried(r, state, next);
  bool divides = tl_node_is_map(outside, TL_FN_DIV) && tl_node_equals(outside->inputs[0], 1);
  return divides ? tl_node_binary(program, TL_FN_DIV, total, outside->inputs[1])
                 : tl_node_binary(program, TL_FN_MUL, total, outside);
}

static value rewritten(rewriter *r, value node) {
  if (!r->needs_peak[node->id] || r->made[node->id])
    return r->made[node->id] ? r->made[node->id] : node;
  value result = running_sum(r, node);
  if (!result) {
    value *inputs = TL_NEW_ARRAY(r->program->arena, value, node->input_count);
    for (int i = 0; i < node->input_count; i++)
      inputs[i] = rewritten(r, node->inputs[i]);
    r->program->here = node->location;
    result = tl_node_remake(r->program, node, inputs, node->reduced);
  }
  return r->made[node->id] = result;
}

// The condition outside which the scores are so low that they count for nothing; or NULL. A finite
// fill would count in a row that is all fill, so then the first score must always be there.
static value find_mask(const rewriter *r, value scores) {
  const double negligible = -1e30;
  tl_program *program = r->program;
  scores = tl_uncast(scores);
  if (tl_node_is_map(scores, TL_FN_ADD)) {
    value mask = find_mask(r, scores->inputs[0]);
    return mask ? mask : find_mask(r, scores->inputs[1]);
  }
  for (int side = 1; side <= 2 && tl_node_is_map(scores, TL_FN_SELECT); side++) {
    value fill = scores->inputs[side], mask = scores->inputs[0];
    if (!tl_node_is_constant(fill) || !(fill->real <= negligible))
      continue;
    mask = side == 1 ? tl_node_unary(program, TL_FN_NOT, mask) : mask;
    if (isinf(fill->real) ||
        tl_node_equals(tl_substitute_axis(program, mask, r->along, tl_node_integer(program, 0)),
                       true))
      return mask;
  }
  return NULL;
}

// A condition without the axes `lanes` that holds wherever the mask does for one of their points.
static value holds_somewhere(tl_program *program, value mask, tl_axes lanes) {
  value result = tl_node_truth(program, true);
  tl_nodes conjuncts = tl_conjuncts(program->arena, mask);
  TL_EACH (test, conjuncts) {
    if (!tl_node_is_map(*test, TL_FN_LT) || (*test)->inputs[0]->type != TL_I64)
      continue;
    value least = (*test)->inputs[0];
    TL_EACH_AXIS (axis, lanes) {
      value position = tl_node_axis(program, axis);
      int64_t slope = tl_coefficient_of(least, position);
      least = tl_node_affine(program, tl_node_add_scaled(program, least, position, -slope), 1,
                             slope < 0 ? slope * position->high : 0);
    }
    if (!(least->axes & lanes))
      result = tl_node_binary(program, TL_FN_AND, result,
                              tl_node_binary(program, TL_FN_LT, least, (*test)->inputs[1]));
  }
  return result;
}

static bool find_peak(rewriter *r, value root, int64_t step) {
  tl_nodes nodes = tl_nodes_below(r->program->arena, &root, 1);
  TL_EACH (item, nodes) {
    value peak = *item;
    if (peak->kind != TL_NODE_REDUCE || peak->function != TL_FN_MAX || peak->reduced & root->axes ||
        tl_axes_count(peak->reduced) != 1 || !tl_dtype_is_float(peak->type) ||
        peak->type == TL_FP64)
      continue;
    *r = (rewriter){r->program, peak, peak->inputs[0], __builtin_ctz(peak->reduced)};
    int64_t extent = r->program->axes.items[r->along].extent;
    TL_EACH (other, nodes)
      if (is_weight(r, *other) && extent > step && extent % step == 0)
        return true;
  }
  return false;
}

static value new_axis(tl_program *program, int64_t extent, int64_t block, const char *name) {
  value position = tl_node_axis(program, tl_take_axis(program, extent, block, ~(tl_axes)0));
  tl_node_suggest_name(position, name);
  return position;
}

// Cuts the rows that the mask varies with into blocks, each of which has steps of its own to skip.
// Returns the axes within a block.
static tl_axes cut_rows(const rewriter *r, tl_store *store, int64_t step) {
  tl_program *program = r->program;
  value mask = find_mask(r, r->scores);
  tl_axes within = 0;
  TL_EACH_AXIS (axis, mask ? mask->axes & store->offset->axes : 0) {
    int64_t extent = program->axes.items[axis].extent;
    if (within || extent <= step || extent % step) {
      within |= tl_axis_bit(axis);
      continue;
    }
    value block = new_axis(program, extent / step, 1, "block");
    value row = new_axis(program, step, step, "row");
    value position = tl_node_add_scaled(program, row, block, step);
    store->offset = tl_substitute_axis(program, store->offset, axis, position);
    store->value = tl_substitute_axis(program, store->value, axis, position);
    within = row->axes;
  }
  return within;
}

// First steps that are all masked must leave the maximum finite, or their weights would be NaN.
static void start_steps(rewriter *r, int64_t step, tl_axes rows) {
  tl_program *program = r->program;
  program->here = r->peak->location;
  r->step = new_axis(program, program->axes.items[r->along].extent / step, 1, "step");
  r->lane = new_axis(program, step, step, "lane");
  value mask = find_mask(r, r->scores);
  r->is_live = mask ? holds_somewhere(program, stepped(r, mask), rows | r->lane->axes)
                    : tl_node_truth(program, true);
  value scores = in_step(r, wide_scores(program, r->scores));
  double lowest = r->peak->type == TL_FP32 ? -FLT_MAX : tl_bf16_to_float(0xff7f);
  r->running = new_state(r, starts_unmasked(r) ? -INFINITY : lowest, r->peak->axes);
  r->next_peak = tl_node_binary(program, TL_FN_MAX, r->running,
                                tl_node_reduce(program, TL_FN_MAX, scores, r->lane->axes));
  r->weights =
      tl_node_unary(program, TL_FN_EXP, tl_node_binary(program, TL_FN_SUB, scores, r->next_peak));
  r->decay = tl_node_unary(program, TL_FN_EXP,
                           tl_node_binary(program, TL_FN_SUB, r->running, r->next_peak));
}

bool tl_make_softmax_online(tl_program *program, int64_t step) {
  tl_store *store = program->stores.items;
  rewriter r = {program};
  if (program->stores.count != 1 || !find_peak(&r, store->value, step))
    return false;
  tl_axes rows = cut_rows(&r, store, step);
  if (!find_peak(&r, store->value, step) || r.peak->axes & ~store->offset->axes)
    return false;
  r.needs_peak = tl_dependents_of(program->arena, program, r.peak);
  r.made = TL_NEW_ARRAY(program->arena, value, program->nodes.count);
  start_steps(&r, step, rows);
  r.made[r.peak->id] = tl_node_cast(program, carried(&r, r.running, r.next_peak), r.peak->type);
  store->value = rewritten(&r, store->value);
  return r.contractions && !program->is_too_large;
}
