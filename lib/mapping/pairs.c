// The matrix unit adds, subtracts or multiplies two tiles as it fetches them, in a fraction of the
// vector unit's time. But it takes the first as it lies, and cannot transpose the second.
#include "mapping/pairs.h"

// Below this, a step more costs more than it saves.
enum { FEWEST_TILES = 4 };

static bool is_fetch(const tl_formula *formula, tl_fetch_mode mode) {
  return formula->kind == TL_FETCH && formula->mode == mode;
}

static bool may_come_second(const tl_formula *formula) {
  return formula->kind == TL_FETCH && formula->mode != TL_FETCH_TRANSPOSE;
}

static bool make_a_pair(const tl_formula *a, const tl_formula *b) {
  return (is_fetch(a, TL_FETCH_COPY) && may_come_second(b)) ||
         (is_fetch(b, TL_FETCH_COPY) && may_come_second(a));
}

// a * (b * c) becomes c * (a * b) if a and b make a pair.
static void regroup_factors(tl_expander *x, tl_formula **inputs) {
  for (int outer = 0; outer < 2; outer++) {
    const tl_formula *product = inputs[!outer];
    for (int inner = 0; inner < 2 && product->kind == TL_APPLY && product->function == TL_FN_MUL;
         inner++)
      if (make_a_pair(inputs[outer], product->inputs[inner]) &&
          product->inputs[!inner]->kind != TL_NUMBER) {
        inputs[outer] =
            tl_apply(x, TL_FN_MUL, (tl_formula *[]){inputs[outer], product->inputs[inner]});
        inputs[!outer] = product->inputs[!inner];
        return;
      }
  }
}

// A repeated row or column needs only one row or column of tiles.
static tl_formula *lay_out(tl_expander *x, tl_formula *fetch, tl_orientation at,
                           tl_location location, tl_loop *scope) {
  if (fetch->mode == TL_FETCH_ROW || fetch->mode == TL_FETCH_ELEMENT)
    at.row = -1;
  if (fetch->mode == TL_FETCH_COLUMN || fetch->mode == TL_FETCH_ELEMENT)
    at.column = -1;
  x->held = TL_HOLD_ALL;
  const tl_buffer *from = fetch->buffer;
  tl_wanted wanted = {at, tl_dtype_is_block(from->format) ? TL_BF16 : from->format, from->name,
                      fetch->mode == TL_FETCH_TRANSPOSE ? "turned" : "spread"};
  tl_buffer *into = tl_add_buffer(x, scope, wanted);
  tl_add_map(x, scope, fetch, into, location);
  return tl_fetch(x, into, TL_FETCH_COPY);
}

static int64_t tiles_along(const tl_expander *x, int axis) {
  return axis < 0 ? 1 : x->schedule->splits[axis].block / x->analysis->tile_size;
}

// A result that is in the registers leaves them only if it then makes a pair. A product always does
// so, where the matrix unit cannot add it in place.
static bool is_better_fetched(const tl_expander *x, const tl_node *map, const tl_formula *input,
                              const tl_formula *other, bool is_worthwhile) {
  if (input->kind == TL_FETCH || input->kind == TL_SPLAT || other->kind == TL_SPLAT ||
      (map->function == TL_FN_ADD && (tl_is_made_by_adding(input) || tl_is_made_by_adding(other))))
    return false;
  if (input->kind == TL_PRODUCT)
    return map->function == TL_FN_MUL || other->kind == TL_FETCH || other->kind == TL_PRODUCT;
  // Each pass cuts low bits, which a state would lose on every trip.
  return is_worthwhile && may_come_second(other) && !(map->axes & x->analysis->sequential);
}

void tl_prepare_pair(tl_expander *x, const tl_node *map, tl_formula **inputs, tl_orientation at,
                     tl_loop *scope) {
  tl_function function = map->function;
  if (x->machine->is_single_threaded ||
      (function != TL_FN_ADD && function != TL_FN_SUB && function != TL_FN_MUL))
    return;
  bool is_worthwhile = x->holding == TL_HOLD_ALL && at.row >= 0 && at.column >= 0 &&
                       tiles_along(x, at.row) * tiles_along(x, at.column) >= FEWEST_TILES;
  if (function == TL_FN_MUL)
    regroup_factors(x, inputs);
  for (int i = 0; i < 2; i++)
    if (is_better_fetched(x, map, inputs[i], inputs[!i], is_worthwhile)) {
      x->held = inputs[i]->kind == TL_PRODUCT ? x->held : TL_HOLD_ALL;
      inputs[i] = tl_spill(x, inputs[i], at, map->location, scope);
    }
  int first = function != TL_FN_SUB && is_fetch(inputs[1], TL_FETCH_TRANSPOSE);
  if (is_worthwhile && inputs[first]->kind == TL_FETCH && !is_fetch(inputs[first], TL_FETCH_COPY) &&
      may_come_second(inputs[!first]) &&
      (function == TL_FN_SUB || !make_a_pair(inputs[0], inputs[1])))
    inputs[first] = lay_out(x, inputs[first], at, map->location, scope);
}
