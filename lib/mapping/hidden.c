// A tile that a mask fills whole holds a known number, and so do many that are made from it. Steps
// then leave out the work on those tiles, as above the diagonal of causal attention.
#include "analysis/scales.h"
#include "mapping/expander.h"

#include <math.h>

static bool holds(tl_hidden hidden, double value) {
  return hidden.bound && hidden.value == value;
}

// A bound's position is that of the loop in which the block was made.
static tl_hidden hidden_in(const tl_buffer *buffer, const tl_loop *scope) {
  return buffer->home == scope ? buffer->hidden : (tl_hidden){0};
}

static bool is_positive(const tl_formula *formula) {
  return formula->kind == TL_NUMBER &&
         (formula->uniform ? tl_is_positive(formula->uniform) : formula->constant > 0);
}

static tl_hidden under_mask(const tl_formula *mask, tl_hidden input) {
  const tl_lane_bound *bound = &mask->bound;
  bool goes_on = holds(input, mask->constant);
  bool is_diagonal = bound->strides[0] && bound->strides[1];
  if (bound->comparison && tl_is_known_to_all(bound->comparison) && (is_diagonal || !goes_on))
    return (tl_hidden){bound, mask->constant};
  return goes_on ? input : (tl_hidden){0};
}

static tl_hidden under_function(const tl_formula *formula, const tl_hidden *inputs) {
  tl_function function = formula->function;
  bool is_lowest = holds(inputs[0], -INFINITY);
  if ((function == TL_FN_EXP || function == TL_FN_EXP2) && is_lowest)
    return (tl_hidden){inputs[0].bound, 0};
  if (is_lowest &&
      (function == TL_FN_SUB || (function == TL_FN_MUL && is_positive(formula->inputs[1]))))
    return inputs[0];
  for (int i = 0; i < 2; i++)
    if ((function == TL_FN_MUL && holds(inputs[i], 0)) ||
        (function == TL_FN_ADD && holds(inputs[i], -INFINITY)))
      return inputs[i];
  return (tl_hidden){0};
}

static tl_hidden follow(tl_formula *formula, const tl_loop *scope) {
  tl_hidden inputs[3] = {0};
  for (int i = 0; i < formula->input_count; i++)
    inputs[i] = follow(formula->inputs[i], scope);
  if (formula->kind == TL_FETCH && formula->mode == TL_FETCH_COPY)
    return hidden_in(formula->buffer, scope);
  if (formula->kind == TL_MASK)
    return under_mask(formula, inputs[0]);
  if (formula->kind == TL_APPLY || formula->kind == TL_FETCH_PAIR)
    return under_function(formula, inputs);
  if (formula->kind == TL_PRODUCT && holds(inputs[0], 0))
    formula->hidden = inputs[0];
  return (tl_hidden){0};
}

// A product that was put aside for a map is needed only where that is worked out.
static void hide_products(tl_expander *x, const tl_step *map, const tl_formula *formula,
                          tl_loop *loop) {
  for (int i = 0; i < formula->input_count && formula->kind != TL_PRODUCT; i++)
    hide_products(x, map, formula->inputs[i], loop);
  if (formula->kind != TL_FETCH || !formula->is_spilled)
    return;
  for (tl_step *step = loop->first; step != map; step = step->next)
    if (step->kind == TL_STEP_MATMUL && step->into == formula->buffer)
      tl_hide_product(x, step, map->hidden.bound);
}

void tl_find_hidden_tiles(tl_expander *x, tl_loop *loop) {
  for (tl_step *step = loop->first; step; step = step->next) {
    if (step->kind == TL_STEP_LOOP)
      tl_find_hidden_tiles(x, step->loop);
    if (step->kind == TL_STEP_MAP) {
      tl_hidden hidden = follow(step->formula, loop);
      if (tl_block_tiles(step->into) > 1 && !step->accumulates && !step->into->is_state)
        step->hidden = step->into->hidden = hidden;
      if (step->hidden.bound)
        hide_products(x, step, step->formula, loop);
    }
    if (step->kind == TL_STEP_REDUCE &&
        (step->into->orientation.row >= 0 || step->into->orientation.column >= 0) &&
        holds(hidden_in(step->inputs[0], loop), step->combiner == TL_FN_MAX ? -INFINITY : 0))
      step->hidden = step->inputs[0]->hidden;
  }
}
