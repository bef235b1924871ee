// Unpack, math and pack work on successive accumulator loads at once, so the slowest sets the pace
// and one trip through all three is paid at the start.
#include "cost/steps.h"
#include "support/integer.h"

#include <math.h>

typedef struct {
  double unpack, math, pack;
} stages;

static double unpack_cycles(const tl_matrix_unit *unit, const tl_buffer *buffer) {
  return buffer->tile_bytes / unit->unpack_bytes_per_cycle;
}

static double pack_cycles(const tl_matrix_unit *unit, const tl_buffer *buffer) {
  return buffer->tile_bytes / unit->pack_bytes_per_cycle;
}

// Adds one tile's work, and counts the changes of operation.
static void add_formula(const tl_problem *problem, const tl_formula *formula, stages *tile,
                        int *changes) {
  const tl_machine *machine = problem->machine;
  *changes += formula->kind != TL_NUMBER;
  switch (formula->kind) {
  case TL_NUMBER: return;
  case TL_SPLAT: tile->math += machine->vector.fill_cycles; return;
  case TL_FETCH:
    tile->unpack += unpack_cycles(&machine->matrix, formula->buffer);
    tile->math += machine->matrix.elementwise_cycles;
    return;
  case TL_FETCH_PAIR:
    tile->unpack += fmax(unpack_cycles(&machine->matrix, formula->inputs[0]->buffer),
                         unpack_cycles(&machine->matrix, formula->inputs[1]->buffer));
    tile->math += machine->matrix.elementwise_cycles;
    return;
  case TL_APPLY:
    tile->math += (problem->precision.approximate ? machine->vector.approximate_cycles
                                                  : machine->vector.cycles)[formula->function];
    for (int i = 0; i < formula->input_count; i++)
      add_formula(problem, formula->inputs[i], tile, changes);
  }
}

static double pipelined(const tl_matrix_unit *unit, stages load, double loads) {
  double slowest = fmax(load.math, fmax(load.unpack, load.pack));
  return loads * slowest + (slowest > load.pack ? load.pack : 0) + unit->handoff_cycles +
         unit->reconfigure_cycles;
}

double tl_tile_products(const tl_machine *machine, const tl_step *step) {
  int64_t side = machine->matrix.array_tiles;
  return (double)step->into->rows * tl_round_up(step->into->columns, side) *
         tl_round_up(step->inputs[0]->columns, side);
}

// Each tile of the right operand is loaded into the array while the rows of the left stream past
// the one before.
static double product_cycles(const tl_problem *problem, const tl_step *step) {
  const tl_matrix_unit *unit = &problem->machine->matrix;
  bool wide = step->inputs[0]->format == TL_FP32 || step->inputs[1]->format == TL_FP32;
  double each = fmax(unit->product_cycles[problem->precision.fidelity],
                     unit->weight_load_cycles / step->into->rows);
  return tl_tile_products(problem->machine, step) * each * (wide ? unit->fp32_passes : 1) +
         unit->weight_load_cycles + unit->fill_cycles;
}

double tl_compute_cycles(const tl_problem *problem, const tl_step *step) {
  const tl_matrix_unit *unit = &problem->machine->matrix;
  const tl_buffer *first = step->inputs[0];
  double results = tl_block_tiles(step->into), pack = pack_cycles(unit, step->into);
  double height = step->sub_block[0], width = step->sub_block[1], together = height * width;
  stages load = {0};
  int changes = 0;
  switch (step->kind) {
  case TL_STEP_MATMUL:
    load.unpack = first->columns * (height * unpack_cycles(unit, first) +
                                    width * unpack_cycles(unit, step->inputs[1]));
    load.math = product_cycles(problem, step) * together / results;
    break;
  case TL_STEP_MAP:
    add_formula(problem, step->formula, &load, &changes);
    load.unpack *= together;
    load.math = load.math * together + (changes > 1 ? changes * unit->reconfigure_cycles : 0);
    break;
  case TL_STEP_REDUCE:
    together = 1;
    load.unpack = tl_block_tiles(first) / results * unpack_cycles(unit, first);
    // A sum across columns is a product with the tile of ones.
    load.math = tl_block_tiles(first) / results *
                (step->combiner == TL_FN_ADD && step->into->orientation.column < 0
                     ? fmax(unit->product_cycles[problem->precision.fidelity], unit->reduce_cycles)
                     : unit->reduce_cycles);
    break;
  case TL_STEP_TILIZE:
  case TL_STEP_UNTILIZE:
    together = 1;
    load = (stages){unpack_cycles(unit, first), unit->elementwise_cycles};
    break;
  default: return problem->machine->scalar.queue_cycles;
  }
  load.pack = together * pack;
  return pipelined(unit, load, results / together);
}
