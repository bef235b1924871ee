// Unpack, math and pack work on successive accumulator loads at once, so the slowest sets the pace
// and one trip through all three is paid at the start.
#include "cost/steps.h"
#include "mapping/interleave.h"
#include "mapping/parts.h"
#include "support/integer.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  double unpack, math, pack;
} stages;

static double unpack_cycles(const tl_matrix_unit *unit, const tl_buffer *buffer) {
  return buffer->tile_bytes / (buffer->format == TL_FP32 ? unit->wide_unpack_bytes_per_cycle
                                                         : unit->unpack_bytes_per_cycle);
}

static double fetch_cycles(const tl_matrix_unit *unit, const tl_buffer *buffer) {
  return unit->fetch_cycles + unpack_cycles(unit, buffer);
}

// The shares of a step's runs that add to earlier sums in the packer, that reload them, and that
// leave them unfinished.
typedef struct {
  double adding, reloading, unfinished;
} sum_shares;

static sum_shares shares_of(const tl_step *step, const tl_loop *scope) {
  double one = step->accumulates ? (double)step->into->home->total_trips / scope->total_trips : 1;
  if (!step->partials)
    return (sum_shares){1 - one};
  return step->always_reloads ? (sum_shares){0, 1 - one, 1 - one}
                              : (sum_shares){1 - 2 * one, one, 1 - one};
}

static double pack_cycles(const tl_matrix_unit *unit, const tl_step *step, sum_shares runs) {
  double sum_bytes = (step->partials ? step->partials : step->into)->tile_bytes;
  double bytes = runs.unfinished * sum_bytes + (1 - runs.unfinished) * step->into->tile_bytes;
  return runs.adding * sum_bytes / unit->accumulate_bytes_per_cycle +
         (bytes - runs.adding * sum_bytes) / unit->pack_bytes_per_cycle;
}

// A tile that the bound crosses takes a select, one beyond it a fill, and the others nothing. The
// shares are those of the position's range.
static double mask_cycles(const tl_problem *problem, const tl_lane_bound *bound) {
  const tl_vector_unit *unit = &problem->machine->vector;
  if (!bound->comparison)
    return unit->cycles[TL_FN_SELECT] / tl_ceil_divide(bound->limit, problem->analysis->tile_size);
  const tl_node *left = bound->comparison->inputs[0], *right = bound->comparison->inputs[1];
  double low = (double)left->low - (double)right->high,
         high = (double)left->high - (double)right->low, range = high - low + 1;
  double span =
      problem->analysis->tile_size * (llabs(bound->strides[0]) + llabs(bound->strides[1]));
  double crossed = fmin(span / range, 1), beyond = (bound->is_inverted ? -low : high + 1) / range;
  return crossed * unit->cycles[TL_FN_SELECT] + (1 - crossed) * beyond * unit->fill_cycles;
}

static bool is_scaled_exponential(const tl_formula *formula) {
  const tl_formula *input = formula->inputs[0];
  return (formula->function == TL_FN_EXP || formula->function == TL_FN_EXP2) &&
         input->kind == TL_APPLY && input->function == TL_FN_MUL &&
         input->inputs[1]->kind == TL_NUMBER;
}

// A tile's first row lies in an eighth of its vectors, and its first column in a quarter.
static double function_cycles(const tl_problem *problem, const tl_formula *formula,
                              tl_fetch_mode part) {
  static const double shares[] = {[TL_FETCH_ROW] = 1 / 8.0, 1 / 4.0, 1 / 32.0};
  const tl_machine *machine = problem->machine;
  bool is_fast = problem->precision.approximate;
  if (formula->adds_in_place)
    return 0;
  double cycles =
      (is_fast ? machine->vector.approximate_cycles : machine->vector.cycles)[formula->function];
  double start = fmin(machine->matrix.reconfigure_cycles, cycles);
  return shares[part] ? start + (cycles - start) * shares[part] : cycles;
}

// Adds one tile's work, and counts the changes of operation.
static void add_formula(const tl_problem *problem, const tl_formula *formula, tl_fetch_mode part,
                        stages *tile, int *changes) {
  const tl_machine *machine = problem->machine;
  *changes += formula->kind == TL_FETCH || formula->kind == TL_FETCH_PAIR;
  switch (formula->kind) {
  case TL_NUMBER: return;
  case TL_SPLAT: tile->math += machine->vector.fill_cycles; return;
  case TL_FETCH:
    tile->unpack += fetch_cycles(&machine->matrix, formula->buffer);
    tile->math += machine->matrix.elementwise_cycles;
    return;
  case TL_FETCH_PAIR:
    tile->unpack += fmax(fetch_cycles(&machine->matrix, formula->inputs[0]->buffer),
                         fetch_cycles(&machine->matrix, formula->inputs[1]->buffer));
    tile->math += machine->matrix.elementwise_cycles *
                  (formula->function == TL_FN_MUL ? problem->precision.fidelity + 1 : 1);
    return;
  case TL_MASK:
    tile->math += mask_cycles(problem, &formula->bound);
    add_formula(problem, formula->inputs[0], part, tile, changes);
    return;
  case TL_APPLY:
    tile->math += function_cycles(problem, formula, part);
    if (is_scaled_exponential(formula)) {
      if (!problem->precision.approximate)
        tile->math += machine->vector.cycles[TL_FN_MUL] - machine->vector.cycles[TL_FN_NEG];
      formula = formula->inputs[0];
    }
    for (int i = 0; i < formula->input_count; i++)
      add_formula(problem, formula->inputs[i], part, tile, changes);
  }
}

static double pipelined(const tl_matrix_unit *unit, stages load, double loads,
                        double awaited_share) {
  double slowest = fmax(load.math, fmax(load.unpack, load.pack));
  double tail = (slowest > load.pack ? load.pack : 0) + unit->handoff_cycles;
  return loads * slowest + awaited_share * tail + unit->reconfigure_cycles;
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

// One sub-block. A transposed operand goes a column at a time, which reads the other again.
static stages product_load(const tl_problem *problem, const tl_step *step, sum_shares runs) {
  const tl_matrix_unit *unit = &problem->machine->matrix;
  double left = unpack_cycles(unit, step->inputs[0]), right = unpack_cycles(unit, step->inputs[1]);
  double height = step->sub_block[0], width = step->sub_block[1], depth = step->inputs[0]->columns;
  double together = step->transposed ? 1 : width;
  stages load = {depth * width * (height * left / together + right),
                 height * width *
                     (product_cycles(problem, step) / tl_block_tiles(step->into) +
                      depth * unit->operand_stall * (together >= height ? right : left))};
  // A reload sets format and operation twice, and no product runs meanwhile.
  if (step->partials)
    load.math = fmax(load.math, load.unpack) +
                runs.reloading * (4 * unit->reconfigure_cycles +
                                  height * width * fetch_cycles(unit, step->partials));
  return load;
}

double tl_compute_cycles(const tl_problem *problem, const tl_step *step, const tl_loop *scope) {
  const tl_matrix_unit *unit = &problem->machine->matrix;
  const tl_buffer *first = step->inputs[0];
  double results = tl_block_tiles(step->into);
  sum_shares runs = shares_of(step, scope);
  double together = step->sub_block[0] * step->sub_block[1];
  stages load = {0};
  int changes = 0;
  switch (step->kind) {
  case TL_STEP_MATMUL: load = product_load(problem, step, runs); break;
  case TL_STEP_MAP:
    add_formula(problem, step->formula, tl_part_in_use(step->into), &load, &changes);
    load.unpack *= together;
    load.math = load.math * together + (changes > 1 ? 2 * changes * unit->reconfigure_cycles : 0);
    break;
  case TL_STEP_REDUCE:
    together = 1;
    load.unpack = tl_block_tiles(first) / results * fetch_cycles(unit, first);
    // A sum across columns is a product with the tile of ones.
    load.math = tl_block_tiles(first) / results *
                (step->combiner == TL_FN_ADD && step->into->orientation.column < 0
                     ? fmax(unit->product_cycles[problem->precision.fidelity], unit->reduce_cycles)
                     : unit->reduce_cycles);
    break;
  case TL_STEP_TILIZE:
  case TL_STEP_UNTILIZE:
    together = 1;
    load = (stages){fetch_cycles(unit, first), unit->elementwise_cycles};
    break;
  default: return problem->machine->scalar.queue_cycles;
  }
  load.pack = together * pack_cycles(unit, step, runs);
  // No step waits for an unfinished sum, but for the reload of a lone sub-block.
  bool hides_sums = !(step->always_reloads && results == together);
  double awaited = hides_sums ? 1 - fmax(runs.adding, runs.unfinished) : 1;
  return pipelined(unit, load, results / together, tl_drains_under_next(step) ? 0 : awaited);
}
