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

// The share of all points that lie in a piece of so many tiles with a lane within a bound. It is
// exact for square pieces of a triangle.
static double shown_share(const tl_problem *problem, const tl_lane_bound *bound, int64_t rows,
                          int64_t columns) {
  const tl_node *left = bound->comparison->inputs[0], *right = bound->comparison->inputs[1];
  double low = (double)left->low - (double)right->high;
  double high = (double)left->high - (double)right->low;
  double span = (double)problem->analysis->tile_size *
                (double)tl_max(rows * llabs(bound->strides[0]), columns * llabs(bound->strides[1]));
  return fmax(fmin(((bound->is_inverted ? high + 1 : -low) + span) / (high - low + 1), 1), 0);
}

// The share of a block's tiles that a step works on. A loop that has idle trips is taken to leave
// out the blocks that are hidden whole.
static double worked_share(const tl_problem *problem, tl_hidden hidden, const tl_buffer *block) {
  if (!hidden.bound)
    return 1;
  double tiles = shown_share(problem, hidden.bound, 1, 1);
  for (const tl_loop *loop = block->home; loop && tiles; loop = loop->parent)
    if (loop->conditions.count)
      return tiles / shown_share(problem, hidden.bound, block->rows, block->columns);
  return tiles;
}

// A tile that the bound crosses takes a select, one beyond it a fill, and the others nothing.
static double mask_cycles(const tl_problem *problem, const tl_lane_bound *bound, bool skips) {
  const tl_vector_unit *unit = &problem->machine->vector;
  if (!bound->comparison)
    return unit->cycles[TL_FN_SELECT] / tl_ceil_divide(bound->limit, problem->analysis->tile_size);
  double shown = shown_share(problem, bound, 1, 1);
  double crossed = fmin(2 * (shown - shown_share(problem, bound, 0, 0)), shown);
  return skips ? (shown ? crossed / shown : 0) * unit->cycles[TL_FN_SELECT]
               : crossed * unit->cycles[TL_FN_SELECT] + (1 - shown) * unit->fill_cycles;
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
  if (formula->falls)
    cycles -= fmin(fmax(machine->vector.cycles[TL_FN_MIN] - machine->vector.cycles[TL_FN_NEG], 0),
                   cycles / 2);
  double start = fmin(machine->matrix.reconfigure_cycles, cycles);
  return shares[part] ? start + (cycles - start) * shares[part] : cycles;
}

// One tile of a map. The unpacker runs only one operation ahead, so where the operation changes,
// math waits for the part of a fetch that no function follows.
typedef struct {
  double unpack, math, waiting;
  int changes;
} tile_work;

static tile_work fetching(double unpack, double math) {
  return (tile_work){unpack, math, fmax(unpack - math, 0), 1};
}

static double fused_depth(const tl_problem *problem, const tl_formula *product) {
  const tl_buffer *lhs = product->inputs[0]->buffer;
  return (double)lhs->columns * worked_share(problem, product->hidden, lhs);
}

static tile_work product_work(const tl_problem *problem, const tl_step *map,
                              const tl_formula *product) {
  const tl_matrix_unit *unit = &problem->machine->matrix;
  double left = unpack_cycles(unit, product->inputs[0]->buffer);
  double right = unpack_cycles(unit, product->inputs[1]->buffer),
         depth = fused_depth(problem, product);
  return fetching(
      depth * (left / (double)tl_product_width(map, product) + right),
      depth * (unit->product_cycles[problem->precision.fidelity] + unit->operand_stall * right));
}

static tile_work work_of(const tl_problem *problem, const tl_step *map, const tl_formula *formula) {
  const tl_machine *machine = problem->machine;
  const tl_matrix_unit *unit = &machine->matrix;
  double own = 0;
  switch (formula->kind) {
  case TL_NUMBER: return (tile_work){0};
  case TL_SPLAT: return (tile_work){.math = machine->vector.fill_cycles};
  case TL_FETCH:
    return fetching(fetch_cycles(unit, formula->buffer),
                    unit->elementwise_cycles +
                        (formula->mode == TL_FETCH_ROW ? machine->vector.fill_cycles : 0));
  case TL_FETCH_PAIR:
    return fetching(fmax(fetch_cycles(unit, formula->inputs[0]->buffer),
                         fetch_cycles(unit, formula->inputs[1]->buffer)),
                    unit->elementwise_cycles *
                        (formula->function == TL_FN_MUL ? problem->precision.fidelity + 1 : 1));
  case TL_PRODUCT: return product_work(problem, map, formula);
  case TL_MASK:
    own = mask_cycles(problem, &formula->bound, map->hidden.bound == &formula->bound);
    break;
  case TL_APPLY:
    own = function_cycles(problem, formula, tl_part_in_use(map->into));
    if (is_scaled_exponential(formula)) {
      if (!problem->precision.approximate)
        own += machine->vector.cycles[TL_FN_MUL] - machine->vector.cycles[TL_FN_NEG];
      formula = formula->inputs[0];
    }
  }
  tile_work all = {.math = own};
  for (int i = 0; i < formula->input_count; i++) {
    tile_work input = work_of(problem, map, formula->inputs[i]);
    all = (tile_work){all.unpack + input.unpack, all.math + input.math, all.waiting + input.waiting,
                      all.changes + input.changes};
  }
  all.waiting = all.changes == 1 ? fmax(all.waiting - own, 0) : all.waiting;
  return all;
}

// One group, but for packing the result.
static stages map_load(const tl_problem *problem, const tl_step *map) {
  const tl_matrix_unit *unit = &problem->machine->matrix;
  tile_work tile = work_of(problem, map, map->formula);
  double group = map->sub_block[1], share = worked_share(problem, map->hidden, map->into);
  stages load = {share * group * tile.unpack, share * group * tile.math};
  if (tile.changes > 1)
    load.math += share * (group * tile.waiting + 2 * tile.changes * unit->reconfigure_cycles);
  if (map->hidden.value != 0)
    load.math += (1 - share) * group * problem->machine->vector.fill_cycles;
  if (map->row_sums)
    load.pack = group * (double)map->row_sums->tile_bytes / unit->accumulate_bytes_per_cycle +
                4 * unit->reconfigure_cycles;
  // Hidden tiles come in runs, in which the packer sets the pace.
  if (map->hidden.bound)
    load.math +=
        (1 - share) * (load.pack + (map->hidden.value != 0 ? 0
                                                           : group * (double)map->into->tile_bytes /
                                                                 unit->pack_bytes_per_cycle));
  return load;
}

static double pipelined(const tl_matrix_unit *unit, stages load, double loads,
                        double awaited_share) {
  double slowest = fmax(load.math, fmax(load.unpack, load.pack));
  double tail = (slowest > load.pack ? load.pack : 0) + unit->handoff_cycles;
  return loads * slowest + awaited_share * tail + unit->reconfigure_cycles;
}

static int64_t count_fused_depth(const tl_formula *formula) {
  int64_t depth = formula->kind == TL_PRODUCT ? formula->inputs[0]->buffer->columns : 0;
  for (int i = 0; i < formula->input_count; i++)
    depth += count_fused_depth(formula->inputs[i]);
  return depth;
}

double tl_tile_products(const tl_machine *machine, const tl_step *step) {
  int64_t side = machine->matrix.array_tiles;
  int64_t depth = step->kind == TL_STEP_MATMUL ? step->inputs[0]->columns
                  : step->formula              ? count_fused_depth(step->formula)
                                               : 0;
  return (double)step->into->rows * tl_round_up(step->into->columns, side) *
         tl_round_up(depth, side);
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

// One tile of the result. A sum across columns is a product with the tile of ones.
static stages reduction_load(const tl_problem *problem, const tl_step *step) {
  const tl_matrix_unit *unit = &problem->machine->matrix;
  const tl_buffer *block = step->inputs[0];
  double terms = (double)tl_block_tiles(block) / (double)tl_block_tiles(step->into) *
                 worked_share(problem, step->hidden, block);
  bool multiplies = step->combiner == TL_FN_ADD && step->into->orientation.column < 0;
  return (stages){terms * fetch_cycles(unit, block),
                  terms * fmax(multiplies ? unit->product_cycles[problem->precision.fidelity] : 0,
                               unit->reduce_cycles)};
}

double tl_compute_cycles(const tl_problem *problem, const tl_step *step, const tl_loop *scope) {
  const tl_matrix_unit *unit = &problem->machine->matrix;
  const tl_buffer *first = step->inputs[0];
  double results = tl_block_tiles(step->into);
  sum_shares runs = shares_of(step, scope);
  double together = step->sub_block[0] * step->sub_block[1];
  stages load = {0};
  switch (step->kind) {
  case TL_STEP_MATMUL: load = product_load(problem, step, runs); break;
  case TL_STEP_MAP: load = map_load(problem, step); break;
  case TL_STEP_REDUCE:
    together = 1;
    load = reduction_load(problem, step);
    break;
  case TL_STEP_TILIZE:
  case TL_STEP_UNTILIZE:
    together = 1;
    load = (stages){fetch_cycles(unit, first), unit->elementwise_cycles};
    break;
  default: return problem->machine->scalar.queue_cycles;
  }
  load.pack += together * pack_cycles(unit, step, runs);
  // No step waits for an unfinished sum, but for the reload of a lone sub-block.
  bool hides_sums = !(step->always_reloads && results == together);
  double awaited = hides_sums ? 1 - fmax(runs.adding, runs.unfinished) : 1;
  return pipelined(unit, load, results / together, tl_drains_under_next(step) ? 0 : awaited);
}
