// The compute thread's steps, with the queue operations around them.
#include "lower/thread.h"
#include "mapping/live_rows.h"
#include "mapping/parts.h"
#include "mapping/registers.h"

#include <assert.h>

typedef struct {
  const tl_buffer *buffer;
  MlirValue offset;
} input;

typedef struct {
  tl_thread *thread;
  const tl_step *step;
  const tl_loop *scope;
  TL_LIST(input) inputs;
  tl_builder body; // of a map
  uint64_t taken_slots;
} computation;

static bool is_inside(const tl_loop *scope, const tl_loop *loop) {
  while (scope && scope != loop)
    scope = scope->parent;
  return scope;
}

// Waits for the buffer's current block, once a step, and returns the block's offset. A kept buffer
// holds one block for each trip of the loops that its contents vary with.
static MlirValue await_input(computation *c, const tl_buffer *buffer) {
  tl_thread *t = c->thread;
  tl_builder *b = &t->builder;
  TL_EACH (known, c->inputs)
    if (known->buffer == buffer)
      return known->offset;
  MlirValue offset = tl_int(b, 0);
  int64_t stride = tl_block_tiles(buffer);
  if (tl_is_only_thread(t))
    tl_select_current_block(t, buffer);
  bool is_in_front = tl_is_only_thread(t) || is_inside(c->scope, buffer->last_pass);
  for (const tl_loop *loop = buffer->filled_in; loop != buffer->home && !is_in_front;
       loop = loop->parent)
    if (!(buffer->skipped >> loop->depth & 1)) {
      offset = tl_scale_add(b, t->trips[loop->depth], stride, offset);
      stride *= loop->trips;
    }
  tl_queue(t, "df.wait", buffer, tl_binary_with(b, TL_FN_ADD, offset, tl_block_tiles(buffer)));
  TL_APPEND(t->job->arena, c->inputs, (input){buffer, offset});
  return offset;
}

static void await_formula(computation *c, const tl_formula *formula) {
  if (formula->buffer)
    await_input(c, formula->buffer);
  if (formula->uniform)
    tl_scalar(c->thread, formula->uniform);
  for (int i = 0; i < formula->input_count; i++)
    await_formula(c, formula->inputs[i]);
}

static int take_slot(computation *c) {
  int slot = __builtin_ctzll(~c->taken_slots);
  assert(slot < c->step->formula->registers);
  c->taken_slots |= (uint64_t)1 << slot;
  return slot;
}

static MlirNamedAttribute strides_of(computation *c, const char *key, const tl_formula *fetch) {
  const tl_buffer *buffer = fetch->buffer;
  int64_t down = buffer->rows > 1 ? buffer->columns : 0, across = buffer->columns > 1;
  bool turned = fetch->mode == TL_FETCH_TRANSPOSE;
  return tl_integers(&c->body, key, (int64_t[]){turned ? across : down, turned ? down : across}, 2);
}

static MlirNamedAttribute mode_of(computation *c, const tl_formula *fetch) {
  static const char *const modes[] = {"copy", "transpose", "row", "column", "element"};
  return tl_label(&c->body, "mode", modes[fetch->mode]);
}

// Scalars go before the map, whose body holds register operations alone.
static MlirValue before_map(computation *c, MlirValue scalar) {
  MlirOperation map = mlirBlockGetParentOperation(c->body.block);
  mlirOperationRemoveFromParent(map);
  mlirBlockAppendOwnedOperation(c->thread->builder.block, map);
  return scalar;
}

static MlirValue number_of(computation *c, const tl_formula *formula) {
  tl_builder *b = &c->thread->builder;
  return before_map(c, formula->uniform
                           ? tl_convert(b, tl_scalar(c->thread, formula->uniform), TL_FP32)
                           : tl_float_constant(b, formula->constant));
}

// At the block's first element, and negative within the bound. `sent` is a mover's queue, or NULL.
static MlirValue position_of(tl_thread *t, const tl_lane_bound *bound, const tl_buffer *sent) {
  tl_builder *b = &t->builder;
  int axis = bound->strides[0] ? bound->at.row : bound->at.column;
  MlirValue position = sent                ? tl_front_word(t, sent)
                       : bound->comparison ? tl_position_at_block(t, bound->comparison)
                                           : tl_block_start(t, axis, 1);
  position = tl_binary_with(b, TL_FN_SUB, position, bound->limit);
  return bound->is_inverted ? tl_binary(b, TL_FN_SUB, tl_int(b, -1), position) : position;
}

// Left out without a bound.
static MlirNamedAttribute slope_of(const tl_builder *b, const tl_lane_bound *bound) {
  if (!bound)
    return tl_flag(b, "strides", false);
  int64_t sign = bound->is_inverted ? -1 : 1;
  return tl_integers(b, "strides", (int64_t[]){sign * bound->strides[0], sign * bound->strides[1]},
                     2);
}

static MlirValue lower_formula(computation *c, const tl_formula *formula, int *slot);

static MlirValue lower_mask(computation *c, const tl_formula *formula, MlirType type, int *slot) {
  MlirValue value = lower_formula(c, formula->inputs[0], slot);
  MlirValue position = before_map(c, position_of(c->thread, &formula->bound, formula->buffer));
  MlirValue fill = number_of(c, formula);
  return tl_build_value(&c->body, "df.mask", TL_OPERANDS(value, position, fill), TL_RESULTS(type),
                        TL_ATTRIBUTES(slope_of(&c->body, &formula->bound)));
}

static MlirValue lower_product(computation *c, const tl_formula *formula, MlirType type, int slot) {
  tl_thread *t = c->thread;
  tl_builder *b = &c->body;
  const tl_buffer *lhs = formula->inputs[0]->buffer, *rhs = formula->inputs[1]->buffer;
  const tl_lane_bound *bound = formula->hidden.bound;
  MlirValue operands[3] = {await_input(c, lhs), await_input(c, rhs)};
  if (bound)
    operands[2] = before_map(c, position_of(t, bound, NULL));
  return tl_build_value(
      b, "df.fetch_product", operands, bound ? 3 : 2, TL_RESULTS(type),
      TL_ATTRIBUTES(tl_buffer_symbol(t, "lhs", lhs), tl_buffer_symbol(t, "rhs", rhs),
                    tl_integer(b, "depth", lhs->columns),
                    tl_integer(b, "width", tl_product_width(c->step, formula)),
                    tl_flag(b, "transpose_rhs", formula->inputs[1]->mode == TL_FETCH_TRANSPOSE),
                    slope_of(b, bound), tl_integer(b, "slot", slot)));
}

// The neediest input goes first, and the result takes the register of the first.
static MlirValue lower_apply(computation *c, const tl_formula *formula, MlirType type, int *slot) {
  MlirValue inputs[3] = {0};
  int slots[3] = {-1, -1, -1};
  for (int done = 0; done < formula->input_count; done++) {
    int next = -1;
    for (int i = 0; i < formula->input_count; i++)
      if (mlirValueIsNull(inputs[i]) &&
          (next < 0 || formula->inputs[i]->registers > formula->inputs[next]->registers))
        next = i;
    assert(next >= 0);
    if (formula->adds_in_place && next)
      slots[next] = slots[0];
    inputs[next] = lower_formula(c, formula->inputs[next], &slots[next]);
  }
  for (int i = 1; i < formula->input_count; i++)
    if (slots[i] >= 0 && slots[i] != slots[0])
      c->taken_slots &= ~((uint64_t)1 << slots[i]);
  *slot = slots[0];
  return tl_build_value(
      &c->body, "df.apply", inputs, formula->input_count, TL_RESULTS(type),
      TL_ATTRIBUTES(tl_label(&c->body, "function", tl_function_name(formula->function)),
                    tl_flag(&c->body, "falls", formula->falls)));
}

static MlirValue lower_formula(computation *c, const tl_formula *formula, int *slot) {
  tl_thread *t = c->thread;
  tl_builder *b = &c->body;
  MlirType type = mlirTypeParseGet(b->context, mlirStringRefCreateFromCString("!df.register"));
  if (formula->kind == TL_NUMBER)
    return number_of(c, formula);
  if (formula->kind == TL_APPLY)
    return lower_apply(c, formula, type, slot);
  if (formula->kind == TL_MASK)
    return lower_mask(c, formula, type, slot);
  if (*slot < 0)
    *slot = take_slot(c);
  if (formula->kind == TL_PRODUCT)
    return lower_product(c, formula, type, *slot);
  MlirNamedAttribute where = tl_integer(b, "slot", *slot);
  if (formula->kind == TL_SPLAT)
    return tl_build_value(b, "df.splat", TL_OPERANDS(number_of(c, formula)), TL_RESULTS(type),
                          TL_ATTRIBUTES(where));
  if (formula->kind == TL_FETCH)
    return tl_build_value(b, "df.fetch", TL_OPERANDS(await_input(c, formula->buffer)),
                          TL_RESULTS(type),
                          TL_ATTRIBUTES(tl_buffer_symbol(t, "buffer", formula->buffer), where,
                                        strides_of(c, "strides", formula), mode_of(c, formula)));
  const tl_formula *lhs = formula->inputs[0], *rhs = formula->inputs[1];
  return tl_build_value(
      b, "df.fetch_pair", TL_OPERANDS(await_input(c, lhs->buffer), await_input(c, rhs->buffer)),
      TL_RESULTS(type),
      TL_ATTRIBUTES(tl_label(b, "function", tl_function_name(formula->function)),
                    tl_buffer_symbol(t, "lhs", lhs->buffer), strides_of(c, "lhs_strides", lhs),
                    tl_buffer_symbol(t, "rhs", rhs->buffer), strides_of(c, "rhs_strides", rhs),
                    mode_of(c, rhs), where));
}

static const tl_formula *ungated(const tl_formula *formula) {
  while (formula->kind == TL_APPLY && formula->function == TL_FN_SELECT)
    formula = formula->inputs[1];
  return formula;
}

// The state that a map replaces, itself or through a later copy; NULL if there is none.
static const tl_buffer *state_made_by(const tl_step *map) {
  for (const tl_step *step = map; step; step = step->next)
    if (step->kind == TL_STEP_MAP && step->into->is_state &&
        (step == map || ungated(step->formula)->buffer == map->into))
      return step->into;
  return NULL;
}

// Each trip fetches a state through operand registers that cut off its low bits. Over many trips
// that would drag a sum towards zero, unless it is first rounded to the bits that they keep.
static bool needs_rounding(const computation *c) {
  enum { MOST_TRIPS_UNROUNDED = 32 };
  const tl_buffer *state = tl_is_only_thread(c->thread) ? NULL : state_made_by(c->step);
  const tl_formula *next = ungated(c->step->formula);
  return state && state->format == TL_FP32 &&
         c->scope->total_trips > MOST_TRIPS_UNROUNDED * state->home->total_trips &&
         (next->kind == TL_APPLY || next->kind == TL_FETCH_PAIR) && next->function <= TL_FN_DIV;
}

static void lower_map(computation *c, MlirValue accumulate) {
  tl_thread *t = c->thread;
  tl_builder *b = &t->builder;
  const tl_step *step = c->step;
  MlirOperation map = tl_build(b, "df.map_tiles", &accumulate, step->accumulates, .region_count = 1,
                               TL_ATTRIBUTES(tl_buffer_symbol(t, "into", step->into),
                                             tl_shape_of(t, "shape", step->into),
                                             tl_integer(b, "registers", step->formula->registers),
                                             tl_integer(b, "group", step->sub_block[1])));
  static const char *const parts[] = {[TL_FETCH_ROW] = "row", "column", "element"};
  const char *part = parts[tl_part_in_use(step->into)];
  if (part && !tl_is_only_thread(t))
    tl_set_attribute(map, tl_label(b, "mode", part));
  if (needs_rounding(c))
    tl_set_attribute(map, tl_flag(b, "rounded", true));
  if (step->row_sums)
    tl_set_attribute(map, tl_buffer_symbol(t, "row_sums", step->row_sums));
  c->body = tl_builder_in(map, 0);
  const tl_lane_bound *bound = step->hidden.bound;
  if (bound)
    tl_build(&c->body, "df.hide", TL_OPERANDS(before_map(c, position_of(t, bound, NULL))),
             TL_ATTRIBUTES(slope_of(b, bound), tl_real(b, "fill", step->hidden.value)));
  int slot = -1;
  lower_formula(c, step->formula, &slot);
}

static MlirOperation lower_matmul(computation *c, MlirValue accumulate, const tl_buffer *into) {
  tl_thread *t = c->thread;
  tl_builder *b = &t->builder;
  const tl_step *step = c->step;
  const tl_buffer *lhs = step->inputs[0], *rhs = step->inputs[1];
  int64_t shape[] = {step->into->rows, step->into->columns, lhs->columns};
  int64_t sub_block[] = {step->sub_block[0], step->sub_block[1]};
  MlirValue operands[5] = {await_input(c, lhs), await_input(c, rhs), accumulate};
  bool is_short = tl_find_short_block(t, step->into, &operands[3]);
  return tl_build(b, "df.matmul", operands, is_short ? 5 : 3,
                  TL_ATTRIBUTES(tl_buffer_symbol(t, "lhs", lhs), tl_buffer_symbol(t, "rhs", rhs),
                                tl_buffer_symbol(t, "into", into),
                                tl_integers(b, "shape", shape, 3),
                                tl_integers(b, "sub_block", sub_block, 2),
                                tl_flag(b, "transpose_rhs", step->transposed),
                                tl_flag(b, "df.narrow",
                                        tl_rounds_operand(t->schedule->problem, lhs) ||
                                            tl_rounds_operand(t->schedule->problem, rhs))));
}

static void lower_reloading_matmul(computation *c, MlirValue accumulate, const tl_buffer *into) {
  tl_builder *b = &c->thread->builder;
  MlirOperation product = lower_matmul(c, accumulate, into);
  tl_set_attribute(product, tl_buffer_symbol(c->thread, "partials", c->step->partials));
  if (c->step->always_reloads)
    tl_set_attribute(product, tl_flag(b, "pops_pieces", true));
  if (into->is_partial || into->piece[0])
    tl_set_attribute(product, tl_flag(b, "pushes_pieces", true));
}

static void lower_last_trip(computation *c) {
  tl_thread *t = c->thread;
  const tl_buffer *into = c->step->into, *partials = c->step->partials;
  if (!c->step->always_reloads) {
    tl_queue_block(t, "df.push", partials);
    tl_queue_block(t, "df.wait", partials);
  }
  if (!into->piece[0])
    tl_queue_block(t, "df.reserve", into);
  lower_reloading_matmul(c, tl_truth(&t->builder, true), into);
  if (!into->piece[0])
    tl_queue_block(t, "df.push", into);
  if (!c->step->always_reloads)
    tl_queue_block(t, "df.pop", partials);
}

static void lower_matmul_with_partials(computation *c, MlirValue accumulate, const tl_loop *scope) {
  tl_thread *t = c->thread;
  tl_builder *b = &t->builder;
  MlirValue is_last = tl_truth(b, true);
  for (; scope != c->step->into->home; scope = scope->parent)
    is_last = tl_binary(b, TL_FN_AND, is_last,
                        tl_binary_with(b, TL_FN_EQ, t->trips[scope->depth], scope->trips - 1));
  MlirOperation branch = tl_begin_if(b, is_last, NULL);
  lower_last_trip(c);
  tl_end_region(b, NULL);
  tl_begin_else(b, branch);
  if (c->step->always_reloads)
    lower_reloading_matmul(c, accumulate, c->step->partials);
  else
    lower_matmul(c, accumulate, c->step->partials);
  tl_end_region(b, NULL);
}

static void lower_reduce(computation *c, MlirValue accumulate) {
  tl_thread *t = c->thread;
  tl_builder *b = &t->builder;
  const tl_step *step = c->step;
  const tl_buffer *block = step->inputs[0];
  bool rows = block->orientation.row != step->into->orientation.row;
  bool columns = block->orientation.column != step->into->orientation.column;
  const tl_lane_bound *bound = step->hidden.bound;
  MlirValue operands[3] = {await_input(c, block), accumulate};
  if (bound)
    operands[2] = position_of(t, bound, NULL);
  tl_build(b, "df.reduce_tiles", operands, bound ? 3 : 2,
           TL_ATTRIBUTES(
               slope_of(b, bound), tl_label(b, "combiner", tl_function_name(step->combiner)),
               tl_buffer_symbol(t, "buffer", block), tl_buffer_symbol(t, "ones", step->inputs[1]),
               tl_buffer_symbol(t, "into", step->into), tl_shape_of(t, "shape", block),
               tl_label(b, "across",
                        !rows     ? "columns"
                        : columns ? "both"
                                  : "rows")));
}

// Whether any loop of the sum is past its first trip.
static MlirValue has_begun(tl_thread *t, const tl_step *step, const tl_loop *scope) {
  tl_builder *b = &t->builder;
  MlirValue begun = tl_truth(b, step->accumulates && scope->combine);
  for (; step->accumulates && scope != step->into->home; scope = scope->parent)
    begun = tl_binary(b, TL_FN_OR, begun, tl_binary_with(b, TL_FN_NE, t->trips[scope->depth], 0));
  return begun;
}

// On the operation that was made last.
static void mark(tl_thread *t, MlirNamedAttribute attribute) {
  MlirOperation last = {0};
  TL_EACH_OP (op, t->builder.block)
    last = tl_has_attribute(op, "into") ? op : last;
  tl_set_attribute(last, attribute);
}

static void lower_block_operation(tl_thread *t, const tl_step *step, const tl_loop *scope) {
  computation c = {t, step, scope};
  tl_move_to(t, -1, t->blocks[0]);
  assert(step->kind == TL_STEP_MAP ? !!step->formula : step->inputs[0] && step->inputs[1]);
  if (step->formula)
    await_formula(&c, step->formula);
  for (int i = 0; i < 2 && step->inputs[i]; i++)
    await_input(&c, step->inputs[i]);
  bool replaces = step->into->is_state && scope != step->into->home;
  if (replaces)
    await_input(&c, step->into);
  if (!step->accumulates)
    tl_queue_block(t, "df.reserve", step->into);
  if (step->row_sums)
    tl_queue_block(t, "df.reserve", step->row_sums);
  MlirValue accumulate = has_begun(t, step, scope);
  if (step->kind == TL_STEP_MATMUL && step->partials)
    lower_matmul_with_partials(&c, accumulate, scope);
  else if (step->kind == TL_STEP_MATMUL)
    lower_matmul(&c, accumulate, step->into);
  else if (step->kind == TL_STEP_REDUCE)
    lower_reduce(&c, accumulate);
  else
    lower_map(&c, accumulate);
  if (tl_stays_in_registers(t->schedule->problem, step->into))
    mark(t, tl_flag(&t->builder, "df.value", true));
  if (!step->accumulates)
    tl_queue_block(t, "df.push", step->into);
  if (step->row_sums)
    tl_queue_block(t, "df.push", step->row_sums);
  if (replaces)
    tl_queue_block(t, "df.pop", step->into);
}

void tl_lower_compute(tl_thread *t, const tl_step *step, const tl_loop *scope) {
  if (tl_is_only_thread(t) && step->kind != TL_STEP_OPEN && step->kind != TL_STEP_CLOSE)
    tl_select_current_block(t, step->into);
  if (tl_is_only_thread(t) && step->kind == TL_STEP_TILIZE)
    tl_select_current_block(t, step->inputs[0]);
  if (step->kind == TL_STEP_OPEN || step->kind == TL_STEP_CLOSE)
    tl_queue_block(t, step->kind == TL_STEP_OPEN ? "df.reserve" : "df.push", step->into);
  else if (step->kind == TL_STEP_TILIZE || step->kind == TL_STEP_UNTILIZE)
    tl_build(&t->builder, step->kind == TL_STEP_TILIZE ? "df.tilize" : "df.untilize",
             TL_ATTRIBUTES(tl_buffer_symbol(t, "buffer", step->inputs[0]),
                           tl_buffer_symbol(t, "into", step->into),
                           tl_shape_of(t, "shape", step->into)));
  else
    lower_block_operation(t, step, scope);
  int64_t rows = tl_live_rows(t->schedule->problem, step->into);
  if (rows && step->kind != TL_STEP_OPEN && step->kind != TL_STEP_CLOSE)
    mark(t, tl_integer(&t->builder, "df.live_rows", rows));
}
