// The compute thread's part of a schedule: from a value to the steps that make its block.
#include "analysis/scales.h"
#include "analysis/twins.h"
#include "ir/node.h"
#include "mapping/expander.h"
#include "mapping/pairs.h"

#include <math.h>

// Longer formulas are cut, which bounds a kernel's longest stretch of straight code.
enum { LARGEST_FORMULA = 48 };

static tl_made *value_block(tl_expander *x, const tl_node *node, tl_wanted wanted, tl_loop *scope);

static tl_step product_step(tl_expander *x, const tl_node *node, tl_orientation at, tl_loop *scope);

static tl_wanted working_block(const tl_node *node, tl_orientation at) {
  const char *name = node->kind == TL_NODE_CONTRACT ? "product"
                     : node->kind == TL_NODE_MAP    ? tl_function_name(node->function)
                     : node->function == TL_FN_MAX  ? "peak"
                                                    : "sum";
  return (tl_wanted){at, TL_DTYPE_COUNT, name, "tiles"};
}

tl_made *tl_remember(tl_expander *x, tl_made made) {
  tl_made **latest = &x->made[made.node->id];
  made.next = *latest;
  *latest = TL_NEW(x->arena, tl_made);
  **latest = made;
  return *latest;
}

// Prefers a block that lies as wanted to its transpose.
tl_made *tl_recall(const tl_expander *x, const tl_node *node, tl_orientation at,
                   const tl_loop *scope) {
  tl_made *transposed = NULL;
  for (tl_made *made = x->made[node->id]; made; made = made->next) {
    if (made->scope != scope)
      continue;
    if (tl_same_orientation(made->buffer->orientation, at))
      return made;
    if (tl_same_orientation(made->buffer->orientation, tl_flipped(at)))
      transposed = made;
  }
  return transposed;
}

static tl_buffer *map_into_new(tl_expander *x, tl_formula *formula, tl_wanted wanted,
                               tl_location location, tl_loop *scope) {
  return tl_add_map(x, scope, formula, tl_add_buffer(x, scope, wanted), location)->into;
}

static tl_buffer *oriented(tl_expander *x, const tl_made *made, tl_orientation at) {
  tl_buffer *buffer = made->buffer;
  if (tl_same_orientation(buffer->orientation, at))
    return buffer;
  tl_loop *home = made->scope;
  tl_dtype format = tl_dtype_is_block(buffer->format) ? TL_BF16 : buffer->format;
  tl_buffer *turned =
      map_into_new(x, tl_fetch(x, buffer, TL_FETCH_TRANSPOSE),
                   (tl_wanted){at, format, buffer->name, "turned"}, made->node->location, home);
  return tl_remember(x, (tl_made){made->node, home, turned, made->stream})->buffer;
}

tl_formula *tl_fetch_block(tl_expander *x, const tl_made *made, tl_axes axes, tl_orientation at) {
  tl_orientation own = tl_restrict(at, axes);
  if (tl_same_orientation(own, at))
    return tl_fetch(x, made->buffer,
                    tl_same_orientation(made->buffer->orientation, at) ? TL_FETCH_COPY
                                                                       : TL_FETCH_TRANSPOSE);
  bool down = own.row != at.row, across = own.column != at.column;
  return tl_fetch(x, oriented(x, made, own),
                  down && across ? TL_FETCH_ELEMENT
                  : down         ? TL_FETCH_ROW
                                 : TL_FETCH_COLUMN);
}

tl_formula *tl_spill(tl_expander *x, tl_formula *formula, tl_orientation at, tl_location location,
                     tl_loop *scope) {
  tl_wanted wanted = {at, TL_DTYPE_COUNT, "part", "tiles"};
  tl_formula *fetch = tl_fetch(x, map_into_new(x, formula, wanted, location, scope), TL_FETCH_COPY);
  fetch->is_spilled = true;
  return fetch;
}

// Applies a function, first putting inputs in buffers for as long as the result would not fit.
static tl_formula *apply_fitting(tl_expander *x, tl_function function, tl_formula **inputs,
                                 tl_orientation at, tl_location location, tl_loop *scope) {
  for (;;) {
    tl_formula *formula = tl_apply(x, function, inputs);
    int largest = 0;
    for (int i = 1; i < formula->input_count; i++)
      if (inputs[i]->size > inputs[largest]->size)
        largest = i;
    bool fits = formula->registers <= x->registers && formula->size <= LARGEST_FORMULA;
    if (fits || inputs[largest]->size == 1)
      return formula;
    inputs[largest] = tl_spill(x, inputs[largest], at, location, scope);
  }
}

// A value is cut short on its way through a buffer, and a maximum always goes that way. Of a mask's
// fill, such as -1e9, that loses so much that exp(value - maximum) would be 0 in a whole row. So
// constants from which 64 or more could be lost are cut from the start.
static double as_if_fetched(const tl_expander *x, double constant) {
  int kept = x->working_format == TL_FP32 ? 10 : 7;
  if (x->machine->is_single_threaded || !isfinite(constant) || fabs(constant) < ldexp(64, kept))
    return constant;
  double unit = ldexp(1, ilogb(constant) - kept);
  return trunc(constant / unit) * unit;
}

// Likewise a value that is compared with one for its whole row, which may be its maximum, goes
// through a buffer too.
static void cut_alike(tl_expander *x, const tl_node *map, tl_formula **inputs, tl_orientation at,
                      tl_loop *scope) {
  bool is_binary = map->input_count == 2;
  bool compares = is_binary && map->function >= TL_FN_EQ && map->function <= TL_FN_LE;
  bool chooses =
      map->function == TL_FN_SELECT || map->function == TL_FN_MIN || map->function == TL_FN_MAX;
  bool lowers = is_binary && map->function == TL_FN_SUB && inputs[1]->kind == TL_FETCH;
  if (x->machine->is_single_threaded || !(compares || chooses || lowers))
    return;
  for (int i = 0; i < map->input_count; i++) {
    const tl_node *input = tl_uncast(map->inputs[i]);
    if (!tl_dtype_is_float(input->type))
      continue;
    if (tl_node_is_constant(input) && isfinite(input->real) &&
        as_if_fetched(x, input->real) != input->real)
      inputs[i] = tl_splat(x, NULL, as_if_fetched(x, input->real));
    else if (compares && inputs[i]->kind != TL_FETCH && inputs[i]->kind != TL_SPLAT &&
             inputs[!i]->kind == TL_FETCH && map->inputs[!i]->axes != map->axes)
      inputs[i] = tl_spill(x, inputs[i], at, map->location, scope);
  }
}

// A select between a value and a constant, by a mask of lanes; NULL for any other.
static tl_formula *inline_mask(tl_expander *x, const tl_node *select, tl_orientation at,
                               tl_loop *scope) {
  const tl_node *truth = select->inputs[0];
  bool kept = tl_node_is_constant(select->inputs[2]);
  const tl_node *value = select->inputs[kept ? 1 : 2], *fill = select->inputs[kept ? 2 : 1];
  if (!tl_node_is_constant(fill) || !tl_dtype_is_float(fill->type) ||
      !tl_is_intersection(x, truth, kept))
    return NULL;
  return tl_mask_lanes(x, tl_formula_of(x, value, at, scope), truth, kept,
                       as_if_fetched(x, fill->real), at, scope);
}

static tl_formula *inline_map(tl_expander *x, const tl_node *node, tl_orientation at,
                              tl_loop *scope) {
  tl_formula *mask = node->function == TL_FN_SELECT ? inline_mask(x, node, at, scope) : NULL;
  if (mask)
    return mask;
  tl_formula *inputs[3];
  for (int i = 0; i < node->input_count; i++)
    inputs[i] = tl_formula_of(x, node->inputs[i], at, scope);
  cut_alike(x, node, inputs, at, scope);
  tl_prepare_pair(x, node, inputs, at, scope);
  tl_formula *formula = apply_fitting(x, node->function, inputs, at, node->location, scope);
  formula->falls = (node->function == TL_FN_EXP || node->function == TL_FN_EXP2) &&
                   x->schedule->problem->precision.approximate && !x->machine->is_single_threaded &&
                   tl_is_never_positive(node->inputs[0]);
  if (!x->machine->vector.cycles[node->function] || formula->registers > x->registers)
    x->schedule->unsupported = node;
  return formula;
}

// Whether a value is needed here alone, and has the shape and the loop of the block being made.
static bool is_private(const tl_expander *x, const tl_node *node, tl_orientation at,
                       tl_loop *scope) {
  const tl_value_facts *facts = &x->analysis->values[node->id];
  return facts->origin == TL_COMPUTED && facts->uses == 1 &&
         tl_same_orientation(tl_restrict(at, node->axes), at) &&
         tl_home_of(scope, node->axes) == scope;
}

static bool is_one_block(const tl_expander *x, int axis) {
  const tl_split *split = &x->schedule->splits[axis];
  return x->tiled & tl_axis_bit(axis) && split->trips == 1 && split->cores == 1;
}

static bool has_same_blocks(const tl_expander *x, tl_twin twin) {
  const tl_split *splits = x->schedule->splits;
  return twin.node && !x->schedule->divided &&
         (twin.own < 0 || (is_one_block(x, twin.own) && is_one_block(x, twin.other) &&
                           splits[twin.own].block == splits[twin.other].block));
}

static int swapped(tl_twin twin, int axis) {
  return axis == twin.own ? twin.other : axis == twin.other ? twin.own : axis;
}

tl_formula *tl_formula_of(tl_expander *x, const tl_node *node, tl_orientation at, tl_loop *scope) {
  node = tl_without_first_values(x, tl_uncast(node));
  if (x->analysis->values[node->id].origin == TL_UNIFORM)
    return tl_splat(x, node, 0);
  if (tl_is_lane_mask(x, node)) {
    tl_formula *truth = tl_truth_of_lanes(x, node, at, scope);
    return truth ? truth : inline_map(x, node, at, scope);
  }
  if (node->kind == TL_NODE_MAP && is_private(x, node, at, scope))
    return inline_map(x, node, at, scope);
  if (node->kind == TL_NODE_CONTRACT && is_private(x, node, at, scope) &&
      tl_may_fuse_product(x, node, at) && !tl_is_held(x, node, scope)) {
    tl_step product = product_step(x, node, at, scope);
    return tl_product_formula(x, &product, at, scope);
  }
  tl_twin twin = x->analysis->twins[node->id];
  if (has_same_blocks(x, twin) &&
      !tl_recall(x, node, tl_restrict(at, node->axes), tl_home_of(scope, node->axes))) {
    node = twin.node;
    at = (tl_orientation){swapped(twin, at.row), swapped(twin, at.column)};
  }
  tl_made *made = value_block(x, node, working_block(node, tl_restrict(at, node->axes)), scope);
  return tl_fetch_block(x, made, node->axes, at);
}

static tl_axes ragged_among(const tl_expander *x, tl_axes axes) {
  TL_EACH_AXIS (axis, axes)
    if (!tl_is_ragged(&x->schedule->splits[axis]))
      axes &= ~tl_axis_bit(axis);
  return axes & x->tiled;
}

// Has the mover fill the spare lanes, unless it already fills some with another value.
static bool claim_fill(tl_stream *stream, tl_axes axes, double fill) {
  if (!stream)
    return false;
  bool masks = stream->pattern && !(stream->access && tl_is_always_true(stream->access->predicate));
  if ((masks || stream->filled_axes) && stream->fill != fill)
    return false;
  if (tl_dtype_is_block(stream->buffer->format) && fill != 0)
    return false;
  stream->filled_axes |= axes;
  stream->fill = fill;
  return true;
}

// An input of a product or a reduction, whose spare lanes along `reduced` hold the identity. It
// may come back transposed.
static tl_made *reduction_input(tl_expander *x, const tl_node *input, tl_axes reduced,
                                double identity, tl_wanted wanted, tl_loop *scope) {
  const tl_node *node = tl_uncast(input);
  tl_axes ragged = ragged_among(x, reduced);
  if (!ragged)
    return value_block(x, node, wanted, scope);
  if (x->analysis->values[node->id].origin != TL_COMPUTED && !tl_is_lane_mask(x, node)) {
    tl_made *made = value_block(x, node, wanted, scope);
    if (claim_fill(made->stream, ragged, identity))
      return made;
  }
  tl_loop *home = tl_home_of(scope, node->axes);
  tl_formula *formula = tl_formula_of(x, node, wanted.orientation, home);
  formula = tl_mask_past_ends(x, formula, ragged, identity, wanted.orientation);
  wanted.name = "masked";
  tl_made *made = TL_NEW(x->arena, tl_made);
  *made = (tl_made){node, home, map_into_new(x, formula, wanted, node->location, home)};
  return made;
}

static tl_wanted product_input(const tl_expander *x, const tl_node *input, tl_orientation at) {
  tl_wanted wanted = working_block(tl_uncast(input), at);
  if (x->machine->stored_as[input->type] == TL_BF16)
    wanted.format = TL_BF16;
  return wanted;
}

static tl_step product_step(tl_expander *x, const tl_node *node, tl_orientation at,
                            tl_loop *scope) {
  bool swapped = (node->inputs[1]->axes & tl_axis_bit(at.row)) ||
                 (node->inputs[0]->axes & tl_axis_bit(at.column));
  const tl_node *lhs = node->inputs[swapped], *rhs = node->inputs[!swapped];
  int depth = __builtin_ctz(node->reduced & x->tiled);
  tl_orientation lhs_at = {at.row, depth}, rhs_at = {depth, at.column};
  tl_wanted left_block = product_input(x, lhs, lhs_at);
  tl_made *left = reduction_input(x, lhs, node->reduced, 0, left_block, scope);
  tl_made *right = reduction_input(x, rhs, node->reduced, 0, product_input(x, rhs, rhs_at), scope);
  tl_buffer *rows = oriented(x, left, lhs_at);
  rows->narrow_reads += left_block.format == TL_BF16;
  return (tl_step){TL_STEP_MATMUL, node->location, .inputs = {rows, right->buffer},
                   .transposed = !tl_same_orientation(right->buffer->orientation, rhs_at)};
}

static double identity_of(tl_function combiner) {
  return combiner == TL_FN_MAX ? -INFINITY : 0;
}

// One trip's share of a reduction, as a step that lacks its destination. `at` is updated to the
// way that its result lies.
static tl_step partial_step(tl_expander *x, const tl_node *node, tl_orientation *at,
                            tl_loop *scope) {
  if (node->kind == TL_NODE_CONTRACT)
    return product_step(x, node, *at, scope);
  const tl_node *input = node->inputs[0];
  if (tl_is_sum_by_mask(x, node)) {
    tl_node product = *node;
    product.inputs = tl_uncast(input)->inputs;
    return product_step(x, &product, *at, scope);
  }
  if (!(node->reduced & x->tiled))
    return (tl_step){TL_STEP_MAP, node->location, .formula = tl_formula_of(x, input, *at, scope)};
  tl_wanted wanted = working_block(tl_uncast(input), tl_natural_orientation(x, input->axes));
  tl_buffer *block =
      reduction_input(x, input, node->reduced, identity_of(node->function), wanted, scope)->buffer;
  *at = tl_restrict(block->orientation, node->axes);
  return (tl_step){TL_STEP_REDUCE, node->location, .inputs = {block, tl_stream_ones(x)},
                   .combiner = node->function};
}

static tl_step *add_partial(tl_expander *x, tl_step step, tl_buffer *into, tl_loop *scope) {
  if (step.kind == TL_STEP_MAP)
    return tl_add_map(x, scope, step.formula, into, step.location);
  step.into = into;
  if (step.kind == TL_STEP_MATMUL)
    tl_choose_sub_block(x, into, step.sub_block);
  return tl_add_step(x, scope, step);
}

// The matrix unit cannot accumulate a maximum, so each trip replaces a running one.
static void keep_running_maximum(tl_expander *x, tl_step step, tl_buffer *state, tl_loop *outer,
                                 tl_loop *inner) {

  tl_add_map(x, outer, tl_splat(x, NULL, -INFINITY), state, step.location);
  tl_formula *inputs[] = {step.formula, tl_fetch(x, state, TL_FETCH_COPY)};
  if (step.kind != TL_STEP_MAP) {
    tl_wanted wanted = {state->orientation, TL_DTYPE_COUNT, state->name, "part"};
    tl_buffer *part = add_partial(x, step, tl_add_buffer(x, inner, wanted), inner)->into;
    inputs[0] = tl_fetch(x, part, TL_FETCH_COPY);
  }
  tl_add_map(x, inner,
             apply_fitting(x, TL_FN_MAX, inputs, state->orientation, step.location, inner), state,
             step.location);
  tl_close_loops(x, inner, outer);
}

// Reloading cuts sums to an operand's precision. Done once, that is lost in a narrow result.
static bool reloads_sums(const tl_expander *x, tl_dtype format) {
  tl_sums sums = x->machine->is_single_threaded ? TL_SUMS_PACKER : x->schedule->plan->sums;
  return sums == TL_SUMS_RELOAD ||
         (sums == TL_SUMS_LAST && format != TL_DTYPE_COUNT && format != TL_FP32);
}

// The last trip packs into the result, which can therefore have any format.
static tl_buffer *reload_sums(tl_expander *x, const tl_node *node, tl_step step, tl_wanted wanted,
                              tl_loop *outer, tl_loop *inner) {
  step.accumulates = true;
  step.partials =
      tl_add_buffer(x, outer, (tl_wanted){wanted.orientation, TL_DTYPE_COUNT, "partial", "sums"});
  step.partials->is_partial = true;
  step.always_reloads = x->schedule->plan->sums == TL_SUMS_RELOAD;
  if (!step.always_reloads)
    tl_add_step(x, outer, (tl_step){TL_STEP_OPEN, node->location, .into = step.partials});
  tl_buffer *into = add_partial(x, step, tl_add_buffer(x, outer, wanted), inner)->into;
  tl_close_loops(x, inner, outer);
  return into;
}

static tl_buffer *reduce_across_cores(tl_expander *x, const tl_node *node, tl_step step,
                                      tl_orientation at, tl_loop *outer, tl_loop *inner) {
  tl_wanted wanted = working_block(node, at);
  if (node->kind == TL_NODE_REDUCE && node->function == TL_FN_MAX) {
    tl_buffer *peak = tl_add_state(x, outer, wanted);
    if (inner == outer)
      add_partial(x, step, peak, outer);
    else
      keep_running_maximum(x, step, peak, outer, inner);
    return tl_combine_reduction(x, node, peak, outer);
  }
  tl_buffer *sum = tl_add_buffer(x, outer, wanted);
  tl_add_step(x, outer, (tl_step){TL_STEP_OPEN, node->location, .into = sum});
  add_partial(x, step, sum, inner)->accumulates = true;
  tl_close_loops(x, inner, outer);
  return tl_combine_reduction(x, node, sum, outer);
}

// The result has the wanted orientation and format only where that costs no extra step.
static tl_buffer *reduce(tl_expander *x, const tl_node *node, tl_wanted wanted, tl_loop *outer) {
  tl_loop *inner = tl_open_loops(x, outer, node->reduced);
  tl_orientation at = wanted.orientation;
  tl_step step = partial_step(x, node, &at, inner);
  if (node->reduced & x->schedule->divided)
    return reduce_across_cores(x, node, step, at, outer, inner);
  if (step.kind == TL_STEP_MATMUL && inner != outer && reloads_sums(x, wanted.format))
    return reload_sums(x, node, step, wanted, outer, inner);
  bool sums = node->kind == TL_NODE_CONTRACT || node->function == TL_FN_ADD;
  if (!tl_same_orientation(at, wanted.orientation) ||
      (inner != outer && (!sums || wanted.format != x->working_format)))
    wanted = working_block(node, at);
  tl_buffer *into =
      inner == outer || sums ? tl_add_buffer(x, outer, wanted) : tl_add_state(x, outer, wanted);
  if (inner == outer) {
    add_partial(x, step, into, outer);
  } else if (sums) {
    tl_add_step(x, outer, (tl_step){TL_STEP_OPEN, node->location, .into = into});
    add_partial(x, step, into, inner)->accumulates = true;
    tl_close_loops(x, inner, outer);
    tl_add_step(x, outer, (tl_step){TL_STEP_CLOSE, node->location, .into = into});
  } else {
    keep_running_maximum(x, step, into, outer, inner);
  }
  return into;
}

static tl_made make_block(tl_expander *x, const tl_node *node, tl_wanted wanted, tl_loop *scope) {
  const tl_value_facts *facts = &x->analysis->values[node->id];
  tl_orientation at = wanted.orientation;
  if (tl_is_lane_mask(x, node)) {
    wanted.format = TL_BF16;
    tl_formula *truth = tl_formula_of(x, node, at, scope);
    return (tl_made){node, scope, map_into_new(x, truth, wanted, node->location, scope)};
  }
  if (facts->origin != TL_COMPUTED)
    return tl_stream_value(x, node, at, scope);
  if (facts->uses > 1)
    wanted.format = TL_DTYPE_COUNT;
  return (tl_made){node, scope,
                   node->kind == TL_NODE_MAP ? map_into_new(x, inline_map(x, node, at, scope),
                                                            wanted, node->location, scope)
                                             : reduce(x, node, wanted, scope)};
}

// A value that several passes need gets a pass of its own before them.
static tl_made held_block(tl_expander *x, const tl_node *node, tl_wanted wanted, tl_loop *scope) {
  tl_made *held = tl_recall(x, node, wanted.orientation, scope->parent);
  if (!held) {
    tl_loop *pass = tl_open_loops(x, scope->parent, tl_axis_bit(scope->axis));
    tl_made made = make_block(x, node, wanted, pass);
    tl_hold_blocks(x, made.buffer, pass);
    held = tl_remember(x, (tl_made){node, scope->parent, made.buffer, made.stream});
  }
  return (tl_made){node, scope, held->buffer, held->stream};
}

// The node's block, made once in its home loop. It may come back transposed, or in another format.
static tl_made *value_block(tl_expander *x, const tl_node *node, tl_wanted wanted, tl_loop *scope) {
  if (node->kind == TL_NODE_STATE || node->kind == TL_NODE_FINAL)
    return tl_carried_block(x, node, wanted.orientation, scope);
  scope = tl_home_of(scope, node->axes);
  tl_made *made = tl_recall(x, node, wanted.orientation, scope);
  if (made)
    return made;
  return tl_remember(x, tl_is_held(x, node, scope) ? held_block(x, node, wanted, scope)
                                                   : make_block(x, node, wanted, scope));
}

tl_buffer *tl_produce(tl_expander *x, const tl_node *node, tl_wanted wanted, tl_axes zeroed,
                      tl_loop *scope) {
  tl_orientation at = wanted.orientation;
  tl_location location = node->location;
  node = tl_uncast(node);
  zeroed = ragged_among(x, zeroed);
  tl_formula *formula;
  if (node->reduced && !zeroed && is_private(x, node, at, scope)) {
    tl_made made = {node, scope, reduce(x, node, wanted, scope)};
    if (made.buffer->suffix == wanted.suffix && made.buffer->name == wanted.name)
      return made.buffer;
    formula = tl_fetch_block(x, &made, node->axes, at);
  } else {
    formula = tl_mask_past_ends(x, tl_formula_of(x, node, at, scope), zeroed, 0, at);
  }
  return map_into_new(x, formula, wanted, location, scope);
}
