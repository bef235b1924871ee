// The frame of a schedule: splits, loops, steps and buffers.
#include "analysis/widening.h"
#include "mapping/expander.h"
#include "mapping/interleave.h"
#include "mapping/limits.h"
#include "mapping/sharding.h"
#include "mapping/timing.h"
#include "support/integer.h"

enum { STRIPS_IN_MEMORY = 8 };

tl_dtype tl_storage_format(const tl_problem *problem, int storage) {
  return problem->machine->stored_as[problem->analysis->program->storages.items[storage].store_as];
}

int64_t tl_offchip_alignment(const tl_machine *machine) {
  return tl_max(machine->offchip.read_alignment_bytes, machine->offchip.write_alignment_bytes);
}

int64_t tl_page_bytes(const tl_problem *problem, const tl_tiling *tiling, int storage) {
  int64_t tile = problem->analysis->tile_size;
  tl_view view = tiling->views[storage];
  return tl_round_up(
      tl_dtype_bytes(tl_storage_format(problem, storage), view.tiled ? tile * tile : view.columns),
      tl_offchip_alignment(problem->machine));
}

tl_axes tl_first_core_axes(const tl_schedule *schedule, const tl_stream *stream) {
  if (!stream->access || stream->group_size > 1)
    return 0;
  const tl_node *load = stream->access->load;
  const tl_axes *needed_along = schedule->problem->analysis->needed_along;
  return schedule->divided & ~stream->axes & ~(load ? needed_along[load->id] : 0);
}

// Where the target's compiler works on whole blocks, each live value may take a block of memory.
static int64_t temporary_tiles(const tl_step *step) {
  if (step->kind == TL_STEP_REDUCE && step->inputs[0])
    return tl_block_tiles(step->inputs[0]);
  return tl_block_tiles(step->into) / step->strips * (step->formula ? step->formula->registers : 1);
}

static bool goes_by_rows(const tl_formula *formula) {
  bool all = formula->kind != TL_MASK && formula->mode != TL_FETCH_TRANSPOSE;
  for (int i = 0; i < formula->input_count; i++)
    all &= goes_by_rows(formula->inputs[i]);
  return all;
}

// So a result that takes much of the memory is made in strips.
static int64_t count_strips(const tl_expander *x, const tl_step *step) {
  int64_t tile = x->analysis->tile_size, rows = step->into ? step->into->rows : 1;
  int64_t most =
      x->machine->local.size_bytes / STRIPS_IN_MEMORY / tl_dtype_bytes(TL_FP32, tile * tile);
  if (!x->machine->matrix.spills || !step->into ||
      !(step->kind == TL_STEP_MATMUL || (step->formula && goes_by_rows(step->formula))))
    return 1;
  int64_t strips = tl_min(tl_ceil_divide(tl_block_tiles(step->into), tl_max(most, 1)), rows);
  while (rows % strips)
    strips++;
  return strips;
}

tl_step *tl_add_step(tl_expander *x, tl_loop *scope, tl_step step) {
  tl_step *added = TL_NEW(x->arena, tl_step);
  step.strips = count_strips(x, &step);
  *added = step;
  if (step.into && step.kind != TL_STEP_OPEN && step.kind != TL_STEP_CLOSE)
    x->schedule->temporary_tiles = tl_max(x->schedule->temporary_tiles, temporary_tiles(&step));
  *(scope->last ? &scope->last->next : &scope->first) = added;
  return scope->last = added;
}

tl_buffer *tl_add_buffer(tl_expander *x, const tl_loop *scope, tl_wanted wanted) {
  const tl_split *splits = x->schedule->splits;
  int64_t tile = x->analysis->tile_size;
  tl_orientation at = wanted.orientation;
  tl_buffer *buffer = TL_NEW(x->arena, tl_buffer);
  *buffer = (tl_buffer){
      .name = wanted.name,
      .suffix = wanted.suffix,
      .format = wanted.format == TL_DTYPE_COUNT ? x->working_format : wanted.format,
      .orientation = at,
      .rows = at.row < 0 ? 1 : splits[at.row].block / tile,
      .columns = at.column < 0 ? 1 : splits[at.column].block / tile,
      .depth = 1,
      .home = scope,
      .filled_in = scope,
      .blocks = 1,
  };
  *x->buffers_end = buffer;
  x->buffers_end = &buffer->next;
  return buffer;
}

static tl_loop *open_loop(tl_expander *x, tl_loop *scope, int axis) {
  // A state needs its loop, even for a core's only step.
  if (x->schedule->splits[axis].trips == 1 && !(x->analysis->sequential & tl_axis_bit(axis)))
    return scope;
  if (scope->depth + 1 == TL_MAX_LOOP_DEPTH) {
    x->schedule->is_too_deep = true;
    return scope;
  }
  tl_loop *loop = TL_NEW(x->arena, tl_loop);
  int64_t trips = x->schedule->splits[axis].trips;
  *loop = (tl_loop){axis, scope->depth + 1, trips, tl_multiply(trips, scope->total_trips), scope};
  x->schedule->is_too_long |= loop->total_trips > INT32_MAX;
  return loop;
}

tl_loop *tl_open_loops(tl_expander *x, tl_loop *scope, tl_axes axes) {
  TL_EACH_AXIS (axis, axes & ~x->tiled)
    scope = open_loop(x, scope, axis);
  TL_EACH_AXIS (axis, axes & x->tiled)
    scope = open_loop(x, scope, axis);
  return scope;
}

// A loop joins its parent only now, after whatever was hoisted out of it.
void tl_close_loops(tl_expander *x, tl_loop *inner, const tl_loop *outer) {
  for (; inner != outer; inner = inner->parent)
    tl_add_step(x, inner->parent, (tl_step){TL_STEP_LOOP, .loop = inner});
}

tl_axes tl_open_axes(const tl_loop *scope) {
  tl_axes axes = 0;
  for (; scope->parent; scope = scope->parent)
    axes |= tl_axis_bit(scope->axis);
  return axes;
}

tl_loop *tl_home_of(tl_loop *scope, tl_axes axes) {
  while (scope->parent && !(axes & tl_axis_bit(scope->axis)))
    scope = scope->parent;
  return scope;
}

tl_orientation tl_restrict(tl_orientation orientation, tl_axes axes) {
  return (tl_orientation){axes & tl_axis_bit(orientation.row) ? orientation.row : -1,
                          axes & tl_axis_bit(orientation.column) ? orientation.column : -1};
}

tl_orientation tl_natural_orientation(const tl_expander *x, tl_axes axes) {
  const double *contiguous = x->schedule->tiling->contiguous_elements;
  tl_orientation at = {-1, -1};
  TL_EACH_AXIS (axis, axes & x->tiled)
    at = (tl_orientation){at.column, axis};
  bool flipped = at.row >= 0 ? contiguous[at.row] > contiguous[at.column]
                             : x->schedule->tiling->row_axes & tl_axis_bit(at.column);
  return flipped ? tl_flipped(at) : at;
}

static int64_t cores_in_chip(const tl_machine *machine, const tl_plan *plan, int axis) {
  int64_t cores = 1;
  for (int d = 0; d < machine->dimension_count && !machine->dimensions[d].spans_chips; d++)
    for (int i = 0; i < TL_MAX_SPREADS && plan->spreads[d][i].cores; i++)
      cores *= plan->spreads[d][i].axis == axis ? plan->spreads[d][i].cores : 1;
  return cores;
}

// A wide block of lanes stands for several steps of their loop.
static void widen_steps(tl_schedule *schedule) {
  const tl_analysis *analysis = schedule->problem->analysis;
  TL_EACH_AXIS (axis, analysis->widening) {
    tl_split *lanes = &schedule->splits[axis], *loop = &schedule->splits[analysis->step_of[axis]];
    int64_t steps = lanes->cores > 1 ? 1 : tl_steps_in_block(analysis, axis, lanes->block);
    if (steps == 1)
      continue;
    lanes->extent *= steps;
    lanes->run = 0;
    loop->extent /= steps;
    loop->trips = tl_ceil_divide(loop->extent, loop->cores);
    loop->skipped_steps = steps - 1;
  }
}

static void split_axes(tl_schedule *schedule) {
  const tl_program *program = schedule->problem->analysis->program;
  for (int axis = 0; axis < program->axes.count; axis++) {
    tl_split *split = &schedule->splits[axis];
    *split = (tl_split){program->axes.items[axis].extent, schedule->plan->block[axis],
                        tl_plan_axis_cores(schedule->plan, axis)};
    split->trips = tl_ceil_divide(split->extent, split->block * split->cores);
    int64_t tile = schedule->problem->analysis->tile_size;
    split->chip_cores = cores_in_chip(schedule->problem->machine, schedule->plan, axis);
    if (schedule->plan->in_runs[axis] && split->block > 1 &&
        schedule->problem->machine->chip_count == 1)
      split->run = tl_ceil_divide(split->extent, tile * split->cores) * tile;
    split->zigzags = schedule->plan->zigzags[axis] && !schedule->plan->in_runs[axis];
    if (split->cores > 1)
      schedule->divided |= tl_axis_bit(axis) & ~schedule->problem->analysis->parallel;
  }
  widen_steps(schedule);
  schedule->core_count = 1;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++) {
    schedule->cores[d] = tl_plan_dimension_cores(schedule->plan, d);
    schedule->core_count *= schedule->cores[d];
  }
}

// `holding` goes in as the most that may be held, and comes out as the most that is.
static tl_schedule *expand(tl_arena *arena, const tl_problem *problem, const tl_tiling *tiling,
                           const tl_plan *plan, tl_holding_level *holding) {
  const tl_matrix_unit *matrix = &problem->machine->matrix;
  bool narrow = problem->precision.narrow;
  tl_schedule *schedule = TL_NEW(arena, tl_schedule);
  schedule->problem = problem;
  schedule->plan = plan;
  schedule->tiling = tiling;
  schedule->root = (tl_loop){.axis = -1, .trips = 1, .total_trips = 1};
  split_axes(schedule);
  tl_expander x = {arena,
                   schedule,
                   problem->analysis,
                   problem->machine,
                   tiling->axes,
                   narrow ? TL_BF16 : TL_FP32,
                   narrow ? matrix->narrow_registers : matrix->wide_registers,
                   .buffers_end = &schedule->buffers,
                   .holding = *holding};
  x.made = TL_NEW_ARRAY(arena, tl_made *, x.analysis->program->nodes.count);

  int order[TL_MAX_AXES], wave_axes = tl_plan_wave_order(problem, plan, order);
  tl_loop *wave = &schedule->root;
  for (int i = 0; i < wave_axes; i++)
    wave = open_loop(&x, wave, order[i]);
  for (int i = 0; i < x.analysis->accesses.count; i++)
    tl_expand_store(&x, i, wave);
  tl_close_loops(&x, wave, &schedule->root);
  if (!problem->machine->is_single_threaded) {
    tl_sum_rows_in_packer(&x, &schedule->root);
    tl_find_hidden_tiles(&x, &schedule->root);
  }
  if (x.holding == TL_HOLD_ALL && tl_interleave_steps(&schedule->root))
    x.held = TL_HOLD_ALL;

  if (matrix->spills && schedule->temporary_tiles) {
    tl_buffer *room =
        tl_add_buffer(&x, &schedule->root, (tl_wanted){{-1, -1}, TL_FP32, "temporaries"});
    room->holds = TL_HOLDS_TEMPORARIES;
    room->columns = schedule->temporary_tiles;
  }

  tl_shard_storages(arena, schedule);
  tl_allocate_buffers(arena, schedule);
  if (!problem->is_unscheduled)
    tl_choose_timings(schedule);
  *holding = x.held;
  return schedule;
}

// Passes share as much as fits. A lone thread's buffers have no queues to hold it in.
tl_schedule *tl_expand_plan(tl_arena *arena, const tl_problem *problem, const tl_tiling *tiling,
                            const tl_plan *plan) {
  const tl_machine *machine = problem->machine;
  for (tl_holding_level holding = machine->is_single_threaded ? TL_HOLD_NOTHING : TL_HOLD_ALL;;
       holding--) {
    tl_schedule *schedule = expand(arena, problem, tiling, plan, &holding);
    if (holding == TL_HOLD_NOTHING || (schedule->local_bytes <= tl_usable_local_bytes(problem) &&
                                       schedule->buffer_count <= machine->local.buffer_limit))
      return schedule;
  }
}
