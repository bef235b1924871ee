// A positive factor passes through maxima, differences and masks of minus infinity. The sign of a
// factor that is given at run time goes into an operand of the product, which holds it exactly.
#include "analysis/scales.h"

#include "analysis/analysis.h"
#include "analysis/legalize.h"
#include "ir/node.h"

#include <float.h>
#include <math.h>

typedef enum {
  PLAIN,
  RAW,      // the product, or a mask or a maximum of it, before the source scales it
  DEFERRED, // held without the factor
} stage;

typedef struct {
  tl_program *program;
  const tl_node *product, *factor;
  stage *stages;        // by node id
  const tl_node **made; // likewise
} deferral;

bool tl_is_positive(const tl_node *uniform) {
  uniform = tl_uncast(uniform);
  if (tl_node_is_map(uniform, TL_FN_MAX))
    return tl_is_positive(uniform->inputs[1]);
  return tl_node_is_constant(uniform) && uniform->real > 0;
}

static bool is_maximum_with(const tl_node *peak, const tl_node *value) {
  peak = tl_uncast(peak);
  bool is_maximum =
      (peak->kind == TL_NODE_MAP || peak->kind == TL_NODE_REDUCE) && peak->function == TL_FN_MAX;
  for (int i = 0; is_maximum && i < peak->input_count; i++)
    if (is_maximum_with(peak->inputs[i], value))
      return true;
  return peak == value;
}

bool tl_is_never_positive(const tl_node *value) {
  value = tl_uncast(value);
  for (int i = 0; i < 2 && tl_node_is_map(value, TL_FN_MUL); i++)
    if (tl_is_positive(value->inputs[i]))
      return tl_is_never_positive(value->inputs[!i]);
  return tl_node_is_map(value, TL_FN_SUB) &&
         is_maximum_with(value->inputs[1], tl_uncast(value->inputs[0]));
}

static bool is_exponential(const tl_node *node) {
  return tl_node_is_map(node, TL_FN_EXP) || tl_node_is_map(node, TL_FN_EXP2);
}

// Whether scaling all the float inputs by a positive number scales the result by it.
static bool passes_factor(const tl_node *node) {
  return tl_node_is_map(node, TL_FN_SELECT) || tl_node_is_map(node, TL_FN_SUB) ||
         (node->function == TL_FN_MAX &&
          (node->kind == TL_NODE_MAP || node->kind == TL_NODE_REDUCE));
}

// The stage that all of a node's float inputs share; minus infinity suits any.
static stage common_stage(const deferral *d, const tl_node *node) {
  int common = -1;
  for (int i = tl_node_is_map(node, TL_FN_SELECT); i < node->input_count; i++) {
    if (tl_node_equals(node->inputs[i], -INFINITY))
      continue;
    int own = d->stages[node->inputs[i]->id];
    common = common < 0 || common == own ? own : PLAIN;
  }
  return common < 0 ? PLAIN : common;
}

// The input that a node scales by the factor, or NULL.
static const tl_node *scaled_input(const deferral *d, const tl_node *node) {
  for (int i = 0; i < 2 && tl_node_is_map(node, TL_FN_MUL); i++)
    if (node->inputs[i] == d->factor && d->stages[node->inputs[!i]->id] == RAW)
      return node->inputs[!i];
  return NULL;
}

static bool is_peak(const tl_node *node) {
  return node->kind == TL_NODE_STATE && tl_node_equals(node->inputs[0], -INFINITY);
}

static stage stage_of(const deferral *d, const tl_node *node) {
  if (node == d->product)
    return RAW;
  if (scaled_input(d, node))
    return DEFERRED;
  stage common = passes_factor(node) ? common_stage(d, node) : PLAIN;
  return common == RAW && tl_node_is_map(node, TL_FN_SUB) ? PLAIN : common;
}

// Every running maximum is first taken to hold deferred values, until its update shows otherwise.
static void find_stages(deferral *d, tl_nodes nodes) {
  TL_EACH (node, nodes)
    d->stages[(*node)->id] = is_peak(*node) ? DEFERRED : PLAIN;
  for (bool changed = true; changed;) {
    TL_EACH (node, nodes)
      if (!is_peak(*node))
        d->stages[(*node)->id] = stage_of(d, *node);
    changed = false;
    TL_EACH (carry, d->program->carries)
      if (d->stages[carry->state->id] == DEFERRED && d->stages[carry->next->id] != DEFERRED) {
        d->stages[carry->state->id] = PLAIN;
        changed = true;
      }
  }
}

static double value_at_launch(const tl_node *uniform) {
  uniform = tl_uncast(uniform);
  if (uniform->kind != TL_NODE_MAP)
    return uniform->real;
  if (uniform->function == TL_FN_SELECT || !tl_dtype_is_float(uniform->inputs[0]->type))
    return NAN;
  return tl_apply_to_reals(uniform->function, value_at_launch(uniform->inputs[0]),
                           value_at_launch(uniform->inputs[uniform->input_count - 1]));
}

// No use may see the product unscaled, and only exponentials may need all of it scaled.
static bool is_worthwhile(const deferral *d, tl_nodes nodes) {
  // A source that scales after it masks or takes a maximum counts on a positive factor itself.
  TL_EACH (node, nodes)
    if (d->stages[(*node)->id] == RAW && *node != d->product && !(value_at_launch(d->factor) > 0))
      return false;
  bool saves = false;
  TL_EACH (item, nodes)
    for (int i = 0; i < (*item)->input_count && d->stages[(*item)->id] == PLAIN; i++) {
      const tl_node *input = (*item)->inputs[i];
      bool is_whole = d->stages[input->id] == DEFERRED && !(d->product->axes & ~input->axes);
      if (d->stages[input->id] == RAW || (is_whole && !is_exponential(*item)))
        return false;
      saves |= is_whole && !scaled_input(d, input);
    }
  TL_EACH (store, d->program->stores)
    saves &= d->stages[store->value->id] == PLAIN;
  TL_EACH (carry, d->program->carries)
    saves &= d->stages[carry->state->id] == d->stages[carry->next->id];
  return saves;
}

// Not zero, which would turn minus infinity into a NaN.
static const tl_node *size_of(tl_program *program, const tl_node *factor) {
  return tl_node_binary(program, TL_FN_MAX, tl_node_unary(program, TL_FN_ABS, factor),
                        tl_node_number(program, factor->type, FLT_MIN));
}

static const tl_node *sign_of(tl_program *program, const tl_node *factor, tl_dtype type) {
  const tl_node *zero = tl_node_number(program, factor->type, 0);
  const tl_node *otherwise =
      tl_node_select(program, tl_node_binary(program, TL_FN_LT, factor, zero),
                     tl_node_number(program, type, -1), tl_node_number(program, type, 0));
  return tl_node_select(program, tl_node_binary(program, TL_FN_LT, zero, factor),
                        tl_node_number(program, type, 1), otherwise);
}

// The sign goes to an operand that no loop with a state changes, if there is one.
static int steady_operand(const deferral *d) {
  TL_EACH (carry, d->program->carries)
    if (d->product->inputs[0]->axes & tl_axis_bit(carry->state->axis))
      return 1;
  return 0;
}

static const tl_node *defer(tl_program *program, const tl_node *old, const tl_node *node,
                            void *context) {
  const deferral *d = context;
  const tl_node *size = size_of(program, d->factor), *scaled = scaled_input(d, old);
  const tl_node **inputs = TL_NEW_ARRAY(program->arena, const tl_node *, old->input_count);
  bool is_plain = d->stages[old->id] == PLAIN, is_final = old->kind == TL_NODE_FINAL;
  for (int i = 0; i < old->input_count; i++) {
    inputs[i] = d->made[old->inputs[i]->id];
    if (is_plain && !is_final && d->stages[old->inputs[i]->id] == DEFERRED)
      inputs[i] = tl_node_binary(program, TL_FN_MUL, size, inputs[i]);
  }
  if (old == d->product) {
    const tl_node **operand = &inputs[steady_operand(d)];
    *operand =
        tl_node_binary(program, TL_FN_MUL, *operand, sign_of(program, d->factor, (*operand)->type));
  }
  if (scaled)
    node = d->made[scaled->id];
  else if (old->input_count)
    node = tl_node_remake(program, old, inputs, old->reduced);
  if (is_final && d->stages[old->inputs[0]->id] == DEFERRED)
    node = tl_node_binary(program, TL_FN_MUL, size, node);
  tl_node_suggest_name(node, old->name);
  return d->made[old->id] = node;
}

// The product under any masks of minus infinity; NULL if the value is no such thing.
static const tl_node *product_under(const tl_node *node) {
  while (tl_node_is_map(node, TL_FN_SELECT) && tl_node_equals(node->inputs[2], -INFINITY))
    node = node->inputs[1];
  return node->kind == TL_NODE_CONTRACT && node->type == TL_FP32 ? node : NULL;
}

static bool is_known_at_launch(tl_arena *arena, const tl_node *factor) {
  tl_nodes nodes = tl_nodes_below(arena, &factor, 1);
  TL_EACH (node, nodes)
    if ((*node)->kind == TL_NODE_LOAD || (*node)->axes)
      return false;
  return tl_is_scalar_code(factor);
}

static bool defer_one_scale(tl_program *program) {
  tl_arena *arena = program->arena;
  tl_nodes nodes = tl_nodes_of_stores(program);
  TL_EACH (item, nodes) {
    if (!tl_node_is_map(*item, TL_FN_MUL))
      continue;
    bool is_second = (*item)->inputs[0]->axes;
    deferral d = {program, product_under((*item)->inputs[!is_second]), (*item)->inputs[is_second]};
    if (!d.product || !is_known_at_launch(arena, d.factor))
      continue;
    d.stages = TL_NEW_ARRAY(arena, stage, program->nodes.count);
    find_stages(&d, nodes);
    if (!is_worthwhile(&d, nodes))
      continue;
    d.made = TL_NEW_ARRAY(arena, const tl_node *, program->nodes.count);
    tl_rewrite_program(program, defer, &d);
    return true;
  }
  return false;
}

void tl_defer_scales(tl_program *program) {
  while (!program->is_too_large && defer_one_scale(program))
    continue;
}
