// Formulas, and how they and products use the accumulator's registers.
#include "mapping/expander.h"
#include "support/integer.h"

static tl_formula *add_formula(tl_expander *x, tl_formula formula) {
  tl_formula *added = TL_NEW(x->arena, tl_formula);
  *added = formula;
  return added;
}

tl_formula *tl_fetch(tl_expander *x, tl_buffer *buffer, tl_fetch_mode mode) {
  return add_formula(x, (tl_formula){TL_FETCH, buffer, mode, .registers = 1, .size = 1});
}

tl_formula *tl_splat(tl_expander *x, const tl_node *uniform, double constant) {
  return add_formula(x, (tl_formula){TL_SPLAT, .uniform = uniform, .constant = constant,
                                     .registers = 1, .size = 1});
}

static bool is_plain_fetch(const tl_formula *formula) {
  return formula->kind == TL_FETCH && formula->mode == TL_FETCH_COPY;
}

// Inputs are evaluated neediest first, and each finished one holds a register.
static int registers_needed(const tl_formula *formula) {
  int needed = 1;
  for (int i = 0; i < formula->input_count; i++) {
    int mine = formula->inputs[i]->registers, held = 0;
    for (int j = 0; j < formula->input_count; j++) {
      int other = formula->inputs[j]->registers;
      held += other > mine || (other == mine && j < i);
    }
    if (mine)
      needed = tl_max(needed, held + mine);
  }
  return needed;
}

// The matrix unit adds a product to what its register holds, which spares the vector unit a sum.
static bool add_in_place(const tl_expander *x, tl_formula *sum) {
  tl_formula *product = sum->inputs[tl_is_made_by_adding(sum->inputs[1])];
  tl_formula *addend = sum->inputs[!tl_is_made_by_adding(sum->inputs[1])];
  if (x->machine->is_single_threaded || !tl_is_made_by_adding(product) || addend->kind == TL_SPLAT)
    return false;
  sum->inputs[0] = addend;
  sum->inputs[1] = product;
  sum->registers = addend->registers;
  return sum->adds_in_place = true;
}

tl_formula *tl_apply(tl_expander *x, tl_function function, tl_formula **inputs) {
  tl_formula *formula = add_formula(x, (tl_formula){TL_APPLY, .function = function, .size = 1});
  tl_formula **own = formula->inputs;
  formula->input_count = tl_function_arity(function);
  for (int i = 0; i < formula->input_count; i++) {
    own[i] = inputs[i];
    formula->size += inputs[i]->size;
  }
  if (formula->input_count != 2) {
    formula->registers = registers_needed(formula);
    return formula;
  }
  if (function == TL_FN_ADD && add_in_place(x, formula))
    return formula;
  bool commutes = function == TL_FN_ADD || function == TL_FN_MUL;
  if (commutes &&
      (own[0]->kind == TL_SPLAT || (own[0]->kind == TL_FETCH && is_plain_fetch(own[1])))) {
    own[0] = inputs[1];
    own[1] = inputs[0];
  }
  bool on_matrix_unit = commutes || function == TL_FN_SUB;
  if ((on_matrix_unit || function == TL_FN_DIV) && own[1]->kind == TL_SPLAT) {
    own[1]->kind = TL_NUMBER;
    own[1]->registers = 0;
  }
  if (on_matrix_unit && is_plain_fetch(own[0]) && own[1]->kind == TL_FETCH &&
      own[1]->mode != TL_FETCH_TRANSPOSE)
    formula->kind = TL_FETCH_PAIR;
  formula->registers = formula->kind == TL_FETCH_PAIR ? 1 : registers_needed(formula);
  return formula;
}

static int count_fetches(const tl_formula *formula, const tl_buffer *buffer) {
  int count = formula->buffer == buffer;
  for (int i = 0; i < formula->input_count; i++)
    count += count_fetches(formula->inputs[i], buffer);
  return count;
}

int tl_count_reads(const tl_step *step, const tl_buffer *buffer) {
  return (step->inputs[0] == buffer) + (step->inputs[1] == buffer) +
         (step->formula ? count_fetches(step->formula, buffer) : 0);
}

static int count_setups(const tl_formula *formula) {
  if (formula->kind == TL_FETCH || formula->kind == TL_FETCH_PAIR || formula->kind == TL_PRODUCT)
    return 1;
  int count = 0;
  for (int i = 0; i < formula->input_count; i++)
    count += count_setups(formula->inputs[i]);
  return count;
}

tl_step *tl_add_map(tl_expander *x, tl_loop *scope, tl_formula *formula, tl_buffer *into,
                    tl_location location) {
  if (formula->kind == TL_PRODUCT && !into->is_state)
    return tl_add_lone_product(x, scope, formula, into, location);
  int group = tl_max(x->registers / formula->registers, 1);
  // Two groups let the packer overlap the rest, unless each would set the engine up again.
  if (!x->machine->is_single_threaded && count_setups(formula) <= 1)
    group = tl_min(group, tl_max(tl_block_tiles(into) / 2, 1));
  while (tl_block_tiles(into) % group)
    group--;
  return tl_add_step(
      x, scope,
      (tl_step){TL_STEP_MAP, location, .into = into, .formula = formula, .sub_block = {1, group}});
}

static bool suits(const tl_expander *x, int axis, int64_t block_tiles, int tiles) {
  int chosen = axis < 0 ? 0 : x->schedule->plan->sub_block[axis];
  return chosen ? tiles == chosen : block_tiles % tiles == 0;
}

// An h x w sub-block unpacks h + w tiles for h * w products.
void tl_choose_sub_block(const tl_expander *x, const tl_buffer *into, int sub_block[2]) {
  tl_orientation at = into->orientation;
  const uint8_t *chosen = x->schedule->plan->sub_block;
  sub_block[0] = at.row < 0 ? 1 : tl_max(chosen[at.row], 1);
  sub_block[1] = at.column < 0 ? 1 : tl_max(chosen[at.column], 1);
  for (int h = 1; h <= x->registers; h++)
    for (int w = 1; h * w <= x->registers; w++)
      if (suits(x, at.row, into->rows, h) && suits(x, at.column, into->columns, w) &&
          (h + w) * sub_block[0] * sub_block[1] < (sub_block[0] + sub_block[1]) * h * w) {
        sub_block[0] = h;
        sub_block[1] = w;
      }
}
