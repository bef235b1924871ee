#include "cost/stretch.h"

#include "cost/steps.h"
#include "mapping/live_rows.h"
#include "mapping/registers.h"
#include "support/integer.h"

#include <math.h>

// The busiest unit sets the pace, and a share of the next one's work finds no free slot.
static double cycles_of(const tl_machine *machine, const tl_stretch *stretch) {
  double units[] = {stretch->loads, stretch->stores, stretch->matrix, stretch->vector,
                    stretch->lanes};
  double busiest = 0, second = 0;
  for (int i = 0; i < TL_LENGTH(units); i++) {
    second = fmax(second, fmin(busiest, units[i]));
    busiest = fmax(busiest, units[i]);
  }
  return busiest + machine->matrix.exposed_share * second;
}

// The share of a step's rows that it makes.
static double live_share(const tl_problem *problem, const tl_step *step) {
  int64_t rows = tl_live_rows(problem, step->into);
  return rows ? (double)rows / problem->analysis->tile_size : 1;
}

static double bytes_of(const tl_buffer *buffer) {
  return (double)tl_block_tiles(buffer) * (double)buffer->tile_bytes;
}

static void load(const tl_machine *machine, tl_stretch *stretch, const tl_buffer *buffer,
                 double share) {
  stretch->loads += share * bytes_of(buffer) / machine->matrix.unpack_bytes_per_cycle;
}

// Returns the tiles of the formula's value, which is repeated to fit only where it is used.
static double add_formula(const tl_problem *problem, tl_stretch *stretch, const tl_formula *formula,
                          double share) {
  const tl_machine *machine = problem->machine;
  if (formula->kind == TL_FETCH) {
    double tiles = share * (double)tl_block_tiles(formula->buffer);
    if (!tl_stays_in_registers(problem, formula->buffer))
      load(machine, stretch, formula->buffer, share);
    if (formula->mode == TL_FETCH_TRANSPOSE)
      stretch->lanes += tiles * machine->matrix.elementwise_cycles;
    return tiles;
  }
  double tiles = 0;
  for (int i = 0; i < formula->input_count; i++)
    tiles = fmax(tiles, add_formula(problem, stretch, formula->inputs[i], share));
  const double *cycles =
      problem->precision.approximate ? machine->vector.approximate_cycles : machine->vector.cycles;
  if (formula->kind == TL_MASK)
    stretch->vector += tiles * (cycles[TL_FN_ADD] + cycles[TL_FN_LT] + cycles[TL_FN_SELECT]);
  else if (formula->input_count)
    stretch->vector += tiles * cycles[formula->function];
  return tiles;
}

// Each tile of the right operand is loaded into the array while the rows of the left stream past
// the one before.
static double product_cycles(const tl_problem *problem, const tl_step *step) {
  const tl_matrix_unit *unit = &problem->machine->matrix;
  bool wide = false;
  for (int i = 0; i < 2; i++)
    wide |= step->inputs[i]->format == TL_FP32 && !tl_rounds_operand(problem, step->inputs[i]);
  double each = unit->product_cycles[problem->precision.fidelity] * (wide ? unit->fp32_passes : 1);
  return tl_tile_products(problem->machine, step) *
         fmax(each * live_share(problem, step),
              unit->weight_load_cycles * (double)step->strips / (double)step->into->rows);
}

// Registers are combined lane by lane, and only what is left is reduced across lanes.
static void add_reduction(const tl_machine *machine, tl_stretch *stretch, const tl_step *step,
                          double share) {
  const tl_buffer *input = step->inputs[0];
  stretch->vector += share * (double)tl_block_tiles(input) * machine->vector.cycles[step->combiner];
  if (input->orientation.column != step->into->orientation.column)
    stretch->lanes += share * (double)step->into->rows * machine->matrix.reduce_cycles;
}

double tl_extend_stretch(const tl_problem *problem, tl_stretch *stretch, const tl_step *step) {
  const tl_machine *machine = problem->machine;
  if (step->kind == TL_STEP_OPEN || step->kind == TL_STEP_CLOSE)
    return 0;
  for (const tl_step *passed = stretch->last; passed && passed != step; passed = passed->next)
    if (tl_ends_stretch(passed))
      *stretch = (tl_stretch){0};
  stretch->last = step;
  double before = cycles_of(machine, stretch), share = live_share(problem, step);
  if (step->kind == TL_STEP_MAP)
    add_formula(problem, stretch, step->formula, share);
  else
    load(machine, stretch, step->inputs[0], share);
  if (step->kind == TL_STEP_MATMUL) {
    for (int64_t strip = 0; strip < step->strips; strip++)
      load(machine, stretch, step->inputs[1], 1);
    // One instruction packs two registers.
    for (int i = 0; i < 2; i++)
      if (tl_rounds_operand(problem, step->inputs[i]))
        stretch->vector += (i ? 1 : share) * (double)tl_block_tiles(step->inputs[i]) *
                           machine->vector.cycles[TL_FN_ADD] / 2;
    // The array fills and drains once a stretch, and each strip is one.
    stretch->matrix += (double)(step->strips - (stretch->matrix > 0)) *
                       (machine->matrix.weight_load_cycles + machine->matrix.fill_cycles);
    stretch->matrix += product_cycles(problem, step);
  } else if (step->kind == TL_STEP_REDUCE) {
    add_reduction(machine, stretch, step, share);
  }
  if (step->accumulates) {
    load(machine, stretch, step->into, share);
    stretch->vector +=
        share * (double)tl_block_tiles(step->into) * machine->vector.cycles[TL_FN_ADD];
  }
  if (!tl_stays_in_registers(problem, step->into))
    stretch->stores += share * bytes_of(step->into) / machine->matrix.pack_bytes_per_cycle;
  return cycles_of(machine, stretch) - before;
}
