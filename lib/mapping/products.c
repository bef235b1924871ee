// A product that one trip finishes is made in the registers of the map that uses it, which spares
// its result a pass through local memory.
#include "analysis/twins.h"
#include "mapping/expander.h"
#include "support/integer.h"

#include <math.h>

static bool is_plainly_blocked(const tl_expander *x, int axis) {
  return axis < 0 || (!x->schedule->plan->sub_block[axis] &&
                      x->schedule->splits[axis].run % x->schedule->splits[axis].block == 0);
}

bool tl_may_fuse_product(const tl_expander *x, const tl_node *product, tl_orientation at) {
  TL_EACH_AXIS (axis, product->reduced)
    if (x->schedule->splits[axis].trips > 1 || x->schedule->splits[axis].cores > 1)
      return false;
  return !x->machine->is_single_threaded && !x->analysis->twins[product->id].node &&
         is_plainly_blocked(x, at.row) && is_plainly_blocked(x, at.column);
}

// An infinity in the vector then spoils every sum, and not only those that take it in.
bool tl_is_sum_by_mask(const tl_expander *x, const tl_node *sum) {
  const tl_node *select = tl_uncast(sum->inputs[0]);
  tl_precision precision = x->schedule->problem->precision;
  if (!precision.approximate || precision.fidelity == TL_LOFI || x->machine->is_single_threaded ||
      sum->function != TL_FN_ADD || !tl_node_is_map(select, TL_FN_SELECT) ||
      !tl_node_equals(select->inputs[2], 0))
    return false;
  const tl_node *mask = select->inputs[0], *vector = select->inputs[1];
  return tl_axes_count(mask->axes) == 2 && !(mask->axes & ~x->tiled) &&
         tl_axes_count(sum->reduced) == 1 && (vector->axes & x->tiled) == sum->reduced &&
         sum->reduced & mask->axes && tl_is_lane_mask(x, mask);
}

static double unpack_cycles(const tl_expander *x, tl_dtype format) {
  const tl_matrix_unit *unit = &x->machine->matrix;
  return (double)tl_dtype_bytes(format, unit->tile_rows * unit->tile_columns) /
         (format == TL_FP32 ? unit->wide_unpack_bytes_per_cycle : unit->unpack_bytes_per_cycle);
}

// A map takes a row of tiles at a time, so it unpacks more for each product than a 2 x 2 sub-block.
static bool is_worth_fusing(const tl_expander *x, const tl_step *product, bool by_tiles) {
  const tl_matrix_unit *unit = &x->machine->matrix;
  const tl_buffer *lhs = product->inputs[0], *rhs = product->inputs[1];
  double left = unpack_cycles(x, lhs->format), right = unpack_cycles(x, rhs->format);
  double math =
      unit->product_cycles[x->schedule->problem->precision.fidelity] + unit->operand_stall * right;
  double width = by_tiles || product->transposed ? 1 : (double)tl_gcd(rhs->columns, x->registers);
  double fused = fmax(math, left / width + right);
  double alone = fmax(math, (product->transposed ? left : left / 2) + right / 2);
  return (fused - alone) * (double)lhs->columns <=
         unit->fetch_cycles + unpack_cycles(x, x->working_format);
}

static tl_formula *as_formula(tl_expander *x, const tl_step *product) {
  tl_formula *formula = TL_NEW(x->arena, tl_formula);
  *formula =
      (tl_formula){TL_PRODUCT, .input_count = 2,
                   .inputs = {tl_fetch(x, product->inputs[0], TL_FETCH_COPY),
                              tl_fetch(x, product->inputs[1],
                                       product->transposed ? TL_FETCH_TRANSPOSE : TL_FETCH_COPY)},
                   .registers = 1, .size = 3};
  return formula;
}

tl_formula *tl_product_formula(tl_expander *x, const tl_step *product, tl_orientation at,
                               tl_loop *scope) {
  tl_formula *formula = as_formula(x, product);
  return is_worth_fusing(x, product, false) ? formula
                                            : tl_spill(x, formula, at, product->location, scope);
}

void tl_hide_product(tl_expander *x, tl_step *product, const tl_lane_bound *bound) {
  if (!is_worth_fusing(x, product, true))
    return;
  *product = (tl_step){TL_STEP_MAP,
                       product->location,
                       .into = product->into,
                       .strips = 1,
                       .sub_block = {1, product->sub_block[0] * product->sub_block[1]},
                       .formula = as_formula(x, product),
                       .hidden = {bound},
                       .next = product->next};
}

int64_t tl_product_width(const tl_step *map, const tl_formula *product) {
  bool goes_by_tiles = map->hidden.bound || product->inputs[1]->mode == TL_FETCH_TRANSPOSE;
  return goes_by_tiles ? 1 : tl_gcd(map->sub_block[1], map->into->columns);
}

tl_step *tl_add_lone_product(tl_expander *x, tl_loop *scope, const tl_formula *product,
                             tl_buffer *into, tl_location location) {
  tl_step step = {TL_STEP_MATMUL, location, .into = into,
                  .inputs = {product->inputs[0]->buffer, product->inputs[1]->buffer},
                  .transposed = product->inputs[1]->mode == TL_FETCH_TRANSPOSE};
  tl_choose_sub_block(x, into, step.sub_block);
  return tl_add_step(x, scope, step);
}
