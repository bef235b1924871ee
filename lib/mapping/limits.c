#include "mapping/limits.h"
#include "mapping/lines.h"
#include "mapping/local_homes.h"
#include "mapping/nearness.h"

#include "mapping/cuts.h"
#include "mapping/sharding.h"
#include "mapping/swap.h"
#include "mapping/travel_limits.h"
#include "support/integer.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>

// Kernels count along axes in 32 bits, with room for a last ragged wave.
#define LONGEST_AXIS (INT32_MAX / 2)
#define REFUSE(job, ...) ((job) && TL_FAIL(job, __VA_ARGS__))

// Scalar code would only hide that a memory is too small.
#define REFUSE_FOR_SIZE(job, ...) ((job) && ((job)->is_final = true) && TL_FAIL(job, __VA_ARGS__))

int64_t tl_usable_local_bytes(const tl_problem *problem) {
  const tl_local_memory *local = &problem->machine->local;
  return local->size_bytes - local->reserved_bytes - problem->reserved_bytes;
}

static bool is_used(const tl_problem *problem, int storage) {
  return problem->analysis->storages[storage].read || problem->analysis->storages[storage].written;
}

static const char *format_names(tl_arena *arena, const tl_machine *machine) {
  const char *names[TL_DTYPE_COUNT];
  int count = 0;
  for (tl_dtype type = 0; type < TL_DTYPE_COUNT; type++)
    if (machine->stored_as[type] != TL_DTYPE_COUNT)
      names[count++] = tl_dtype_name(type);
  return tl_join_names(arena, names, count);
}

// Tiles lie end to end in a buffer, and each is a transfer of its own.
static bool check_alignment(tl_job *job, const tl_problem *problem, tl_dtype format) {
  int64_t tile = problem->analysis->tile_size, tile_bytes = tl_dtype_bytes(format, tile * tile);
  int64_t alignment = tl_offchip_alignment(problem->machine);
  return tile_bytes % alignment == 0 ||
         TL_FAIL(job, problem->analysis->program->location,
                 "the off-chip alignment of %s, %" PRId64 " B, must divide a %s tile's %" PRId64
                 " B",
                 problem->machine->name, alignment, tl_dtype_name(format), tile_bytes);
}

static bool check_formats(tl_job *job, const tl_problem *problem) {
  const tl_program *program = problem->analysis->program;
  const tl_machine *machine = problem->machine;
  if (!check_alignment(job, problem, TL_BF16))
    return false;
  for (int i = 0; i < program->storages.count; i++) {
    const tl_storage *storage = &program->storages.items[i];
    tl_dtype format = tl_storage_format(problem, i);
    if (format == TL_DTYPE_COUNT)
      return TL_FAIL(job, program->location, "%s has no format for the %s of '%s'; use %s",
                     machine->name, tl_dtype_name(storage->store_as), storage->name,
                     format_names(job->arena, machine));
    if (tl_dtype_is_block(format) && !check_alignment(job, problem, format))
      return false;
    if (format != storage->store_as && is_used(problem, i))
      TL_REMARK(job, program->location, "%s stores %s as %s", machine->name,
                tl_dtype_name(storage->store_as), tl_dtype_name(format));
  }
  return true;
}

bool tl_check_problem(tl_job *job, const tl_problem *problem) {
  const tl_program *program = problem->analysis->program;
  const tl_machine *machine = problem->machine;
  if (tl_usable_local_bytes(problem) <= 0)
    return TL_FAIL(job, program->location,
                   "reserving %" PRId64 " B leaves no local memory; a core of %s has %" PRId64
                   " B to share out",
                   problem->reserved_bytes, machine->name,
                   machine->local.size_bytes - machine->local.reserved_bytes);
  TL_EACH (axis, program->axes)
    if (axis->extent > LONGEST_AXIS)
      return TL_FAIL(job, program->location, "axis '%s' is %" PRId64 " long; at most %d works",
                     axis->name, axis->extent, LONGEST_AXIS);
  // Scalar code would only hide that the launch asks for a format that the machine cannot hold.
  bool has_formats = check_formats(job, problem);
  job->is_final |= !has_formats;
  return has_formats;
}

static const char *room_advice(tl_arena *arena, const tl_problem *problem) {
  const tl_machine *machine = problem->machine;
  const tl_program *program = problem->analysis->program;
  double bytes = 0;
  for (int i = 0; i < program->storages.count; i++)
    if (is_used(problem, i) && !tl_is_local(problem, i))
      bytes += (double)tl_dtype_bytes(tl_storage_format(problem, i),
                                      program->storages.items[i].elements);
  double chips =
      ceil(bytes / (double)machine->offchip.bank_bytes / machine->offchip.banks_per_chip);
  if (!machine->is_single_threaded)
    return "use smaller ones";
  return chips > machine->chip_count
             ? tl_format(arena, "they need at least %.0f chips", chips)
             : tl_format(arena,
                         "with padding and what each chip gathers, they need more than %d chip%s",
                         machine->chip_count, machine->chip_count > 1 ? "s" : "");
}

int64_t tl_bytes_in_a_bank(const tl_schedule *schedule, int storage) {
  const tl_problem *problem = schedule->problem;
  if (!is_used(problem, storage) || tl_is_local(problem, storage))
    return 0;
  tl_view view = schedule->tiling->views[storage];
  int64_t tile = problem->analysis->tile_size;
  int64_t page_bytes = tl_page_bytes(problem, schedule->tiling, storage);
  int64_t pages = view.tiled ? tl_multiply(view.batches * tl_ceil_divide(view.rows, tile),
                                           tl_ceil_divide(view.columns, tile))
                             : view.rows;
  tl_page_shards near;
  if (tl_find_near_stream(schedule, storage, &near))
    pages = tl_padded_pages(problem->machine, &near);
  if (schedule->shardings)
    pages = (int64_t)fmin(ceil(tl_sharding_bytes(schedule, storage) / (double)page_bytes), 0x1p62);
  return tl_multiply(tl_ceil_divide(pages, problem->machine->offchip.banks_per_chip), page_bytes);
}

bool tl_check_storages(tl_job *job, const tl_schedule *schedule) {
  const tl_problem *problem = schedule->problem;
  const tl_program *program = problem->analysis->program;
  const tl_offchip_memory *offchip = &problem->machine->offchip;
  int64_t bank_bytes = 0;
  for (int i = 0; i < program->storages.count; i++) {
    if (!is_used(problem, i) || tl_is_local(problem, i))
      continue;
    tl_view view = schedule->tiling->views[i];
    tl_dtype format = tl_storage_format(problem, i);
    int64_t cuts[TL_MAX_DIMENSIONS];
    if (!tl_cut_storage(job, problem, view, i, cuts))
      return false;
    if (tl_dtype_is_block(format) && !view.tiled)
      return REFUSE(job, program->location,
                    "'%s' is not accessed in whole tiles, as %s needs; store it as bf16",
                    program->storages.items[i].name, tl_dtype_name(format));
    bank_bytes = tl_add(bank_bytes, tl_bytes_in_a_bank(schedule, i));
  }
  return bank_bytes <= offchip->bank_bytes ||
         REFUSE_FOR_SIZE(
             job, program->location,
             "the tensors take %s of a chip's off-chip memory and %s has %s; %s",
             tl_format_bytes(job->arena, (double)bank_bytes * offchip->banks_per_chip),
             problem->machine->name,
             tl_format_bytes(job->arena, (double)offchip->bank_bytes * offchip->banks_per_chip),
             room_advice(job->arena, problem));
}

// A kernel that shares is also told where each row and column of its cores lies.
static int arguments_to_share(const tl_schedule *schedule) {
  const tl_problem *problem = schedule->problem;
  const tl_program *program = problem->analysis->program;
  int count = 0;
  for (int d = 0; d < problem->machine->dimension_count; d++)
    count += 1 + schedule->cores[d];
  for (int i = 0; i < program->storages.count; i++)
    count += is_used(problem, i);
  TL_EACH (node, program->nodes)
    count += (*node)->kind == TL_NODE_PARAMETER;
  return count;
}

static bool check_multicasts(tl_job *job, const tl_schedule *schedule, tl_location location) {
  const tl_machine *machine = schedule->problem->machine;
  unsigned busy_networks = 0;
  for (int i = 0; i < machine->mover_count; i++) {
    if (!(schedule->multicasting_movers & (1U << i | 1U << tl_swapped_mover(schedule, i))))
      continue;
    int network = machine->movers[i].network;
    if (!machine->networks[network].multicast)
      return REFUSE(job, location,
                    "network %s has no multicast; `relay` by chain, or plan without `share`",
                    machine->networks[network].name);
    if (busy_networks >> network & 1)
      return REFUSE(job, location,
                    "two threads would multicast on %s; send every shared load `via` one thread",
                    machine->networks[network].name);
    busy_networks |= 1U << network;
  }
  int arguments = schedule->sharing_movers || schedule->divided ? arguments_to_share(schedule) : 0;
  return arguments <= machine->local.argument_limit ||
         REFUSE(job, location,
                "the plan needs %d run-time arguments and a core has %d; use fewer cores, or plan "
                "without `share`",
                arguments, machine->local.argument_limit);
}

static bool check_origin(tl_job *job, const tl_schedule *schedule, tl_location location) {
  const tl_machine *machine = schedule->problem->machine;
  for (int d = 0; d < machine->dimension_count; d++) {
    const tl_dimension *dimension = &machine->dimensions[d];
    int origin = schedule->plan->origin[d], excess = origin + schedule->cores[d] - dimension->size;
    if (origin && machine->is_single_threaded)
      return REFUSE(job, location, "kernels of %s start at its first core; plan without `origin`",
                    machine->name);
    if (excess > 0)
      return REFUSE(job, location,
                    "%d cores from %s=%d pass the edge of the grid by %d; origin=%s:%d would fit",
                    schedule->cores[d], dimension->name, origin, excess, dimension->name,
                    origin - excess);
  }
  return true;
}

static bool check_sub_block(tl_job *job, const tl_schedule *schedule, const tl_step *step) {
  const tl_problem *problem = schedule->problem;
  const tl_matrix_unit *unit = &problem->machine->matrix;
  int registers = problem->precision.narrow ? unit->narrow_registers : unit->wide_registers;
  int tile = problem->analysis->tile_size;
  int axes[] = {step->into->orientation.row, step->into->orientation.column};
  int64_t tiles[] = {step->into->rows, step->into->columns};
  for (int i = 0; i < 2; i++) {
    if (axes[i] < 0)
      continue;
    int asked = step->sub_block[i],
        fits = tl_min(asked, tl_max(registers / step->sub_block[!i], 1));
    while (tiles[i] % fits)
      fits--;
    if (fits == asked)
      continue;
    const char *name = problem->analysis->program->axes.items[axes[i]].name;
    if (step->sub_block[0] * step->sub_block[1] <= registers)
      return REFUSE(job, step->location,
                    "a sub-block of %d does not divide the block of %" PRId64
                    " along '%s'; sub=%s:%d would",
                    asked * tile, tiles[i] * tile, name, name, fits * tile);
    return REFUSE(job, step->location,
                  "the sub-block needs %d accumulator registers and a core has %d; try sub=%s:%d",
                  step->sub_block[0] * step->sub_block[1], registers, name,
                  (asked > registers && tiles[i] < asked ? registers : fits) * tile);
  }
  return true;
}

static bool check_steps(tl_job *job, const tl_schedule *schedule, const tl_loop *loop) {
  for (const tl_step *step = loop->first; step; step = step->next)
    if ((step->kind == TL_STEP_LOOP && !check_steps(job, schedule, step->loop)) ||
        (step->kind == TL_STEP_MATMUL && !check_sub_block(job, schedule, step)) ||
        (step->stream && !tl_check_travel(job, schedule, step)))
      return false;
  return true;
}

bool tl_can_combine(const tl_machine *machine, int dimension) {
  return !machine->is_single_threaded || machine->dimensions[dimension].spans_chips;
}

static int64_t nearest_divisor(int64_t number, int64_t most) {
  while (number % most)
    most--;
  return most;
}

// Whether the loads in the loops along an axis are each core's own, and of one trip alone.
static bool has_private_trips(const tl_loop *loop, int axis, bool is_inside) {
  for (const tl_step *step = loop->first; step; step = step->next) {
    const tl_stream *stream = step->kind == TL_STEP_LOAD && is_inside ? step->stream : NULL;
    if (stream && (stream->group_size > 1 || stream->slides || stream->buffer->skipped))
      return false;
    if (step->loop && !has_private_trips(step->loop, axis, is_inside || step->loop->axis == axis))
      return false;
  }
  return true;
}

// The lanes of a tile are masked past the end. A sequential loop's last trip is left out.
static bool may_be_ragged(const tl_schedule *schedule, int axis) {
  const tl_problem *problem = schedule->problem;
  if (schedule->tiling->axes & tl_axis_bit(axis))
    return true;
  return problem->analysis->sequential & tl_axis_bit(axis) &&
         schedule->divided == tl_axis_bit(axis) && !problem->machine->is_single_threaded &&
         !schedule->splits[axis].skipped_steps && has_private_trips(&schedule->root, axis, false);
}

static bool check_divided_axes(tl_job *job, const tl_schedule *schedule, tl_location location) {
  const tl_machine *machine = schedule->problem->machine;
  TL_EACH_AXIS (axis, schedule->divided) {
    const char *name = schedule->problem->analysis->program->axes.items[axis].name;
    const tl_split *split = &schedule->splits[axis];
    if (machine->is_single_threaded && split->chip_cores > 1)
      return REFUSE(job, location,
                    "the cores of a chip of %s cannot combine partial results; spread axis '%s' "
                    "over chips only",
                    machine->name, name);
    if (tl_is_ragged(split) && !may_be_ragged(schedule, axis))
      return REFUSE(job, location,
                    "%" PRId64 " cores do not divide the %" PRId64
                    " steps of axis '%s'; use %" PRId64,
                    split->cores, split->extent / split->block, name,
                    nearest_divisor(split->extent / split->block, split->cores));
  }
  return true;
}

static bool check_zigzags(tl_job *job, const tl_schedule *schedule, tl_location location) {
  const tl_problem *problem = schedule->problem;
  TL_EACH_AXIS (axis, problem->analysis->parallel)
    if (schedule->splits[axis].zigzags && problem->machine->chip_count > 1)
      return REFUSE(job, location,
                    "each chip of %s takes one stretch of an axis; use deal=%s:waves",
                    problem->machine->name, problem->analysis->program->axes.items[axis].name);
  return true;
}

bool tl_check_schedule(tl_job *job, const tl_schedule *schedule) {
  const tl_problem *problem = schedule->problem;
  const tl_machine *machine = problem->machine;
  tl_location location = problem->analysis->program->location;
  if (!tl_check_local_homes(job, schedule) || !check_divided_axes(job, schedule, location))
    return false;
  if (!check_zigzags(job, schedule, location))
    return false;
  if (schedule->unsupported)
    return REFUSE(job, schedule->unsupported->location, "the vector unit of %s cannot do '%s'",
                  machine->name, tl_function_name(schedule->unsupported->function));
  if (schedule->split_state)
    return REFUSE(
        job, schedule->split_state->location,
        "this carried value must lie in one block; give the axes [%s] blocks as long as they are",
        tl_axes_names(job->arena, problem->analysis->program,
                      schedule->split_state->axes & problem->analysis->reduced));
  if (schedule->is_too_deep)
    return REFUSE(job, location, "loops would nest more than %d deep; split the kernel",
                  TL_MAX_LOOP_DEPTH);
  if (schedule->is_too_long)
    return REFUSE(job, location, "a core would take more than 2^31 steps; use larger blocks");
  if (schedule->local_bytes > tl_usable_local_bytes(problem))
    return REFUSE_FOR_SIZE(job, location,
                           "the buffers need %" PRId64
                           " B of local memory and a core of %s has %" PRId64
                           " B free; they would fit with %" PRId64 " B more",
                           schedule->local_bytes, machine->name, tl_usable_local_bytes(problem),
                           schedule->local_bytes - tl_usable_local_bytes(problem));
  if (schedule->buffer_count > machine->local.buffer_limit)
    return REFUSE(
        job, location,
        "the plan needs %d buffers and a core has %d; keep fewer loads, or split the kernel",
        schedule->buffer_count, machine->local.buffer_limit);
  if (schedule->semaphore_count > machine->local.semaphore_limit)
    return REFUSE(job, location,
                  "the plan needs %d semaphores and a core has %d; share fewer loads",
                  schedule->semaphore_count, machine->local.semaphore_limit);
  return tl_check_helpers(job, schedule, &schedule->root) &&
         check_origin(job, schedule, location) && check_steps(job, schedule, &schedule->root) &&
         check_multicasts(job, schedule, location) && tl_check_storages(job, schedule);
}

bool tl_expand_checked(tl_job *job, const tl_problem *problem, const tl_plan *plan,
                       const tl_schedule **schedule) {
  const tl_analysis *analysis = problem->analysis;
  tl_axes axes = tl_plan_tile_axes(problem, plan);
  if (!tl_can_tile(analysis, axes))
    return TL_FAIL(
        job, analysis->program->location,
        "tiles cannot span the axes [%s]; give blocks larger than 1 to [%s] and no others",
        tl_axes_names(job->arena, analysis->program, axes),
        tl_axes_names(job->arena, analysis->program, analysis->tilings.items[0]->axes));
  TL_EACH_AXIS (axis, analysis->parallel | analysis->divisible)
    if (tl_multiply(plan->block[axis], tl_plan_axis_cores(plan, axis)) > LONGEST_AXIS)
      return TL_FAIL(job, analysis->program->location,
                     "the blocks of axis '%s' are far longer than the axis; use smaller ones",
                     analysis->program->axes.items[axis].name);
  *schedule = tl_expand_plan(job->arena, problem, tl_make_tiling(job->arena, analysis, axes), plan);
  return tl_check_schedule(job, *schedule);
}
