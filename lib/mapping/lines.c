#include "mapping/lines.h"

#include "ir/node.h"
#include "mapping/sharding.h"
#include "support/integer.h"

bool tl_moves_joined(const tl_schedule *schedule, const tl_stream *stream) {
  const tl_problem *problem = schedule->problem;
  if (!problem->machine->is_single_threaded)
    return tl_moves_as_one_span(schedule, stream);
  if (!tl_moves_by_rows(stream) || !tl_rows_adjoin(problem->analysis, stream->pattern))
    return false;
  const tl_split *columns = &schedule->splits[stream->orientation.column];
  return columns->block == stream->pattern->pitch && columns->cores == 1;
}

bool tl_moves_strided(const tl_schedule *schedule, const tl_stream *stream) {
  const tl_machine *machine = schedule->problem->machine;
  return machine->is_single_threaded && tl_moves_by_rows(stream) && stream->pattern->pitch &&
         !stream->access->adds && !tl_moves_joined(schedule, stream);
}

int64_t tl_line_elements(const tl_schedule *schedule, const tl_stream *stream) {
  const tl_machine *machine = schedule->problem->machine;
  int64_t bytes =
      tl_max(tl_offchip_alignment(machine), tl_dtype_bytes(TL_FP32, machine->vector.lanes));
  return tl_max(bytes / tl_dtype_bytes(stream->buffer->format, 1), 1);
}

// What divides a sum wherever the axes of `along` are zero.
static int64_t divisor_of(const tl_node *node, tl_axes along, int64_t divisor) {
  tl_sum sum = tl_sum_of(&node);
  divisor = tl_gcd(divisor, sum.constant % divisor);
  for (int i = 0; i < sum.count; i++)
    if (sum.terms[i]->kind != TL_NODE_AXIS || !(sum.terms[i]->axes & along))
      divisor = tl_gcd(divisor, sum.coefficients[i] % divisor);
  return divisor;
}

// A span ends with its block, with its axis or at a limit. Joined rows count as one side.
int64_t tl_span_alignment(const tl_schedule *schedule, const tl_stream *stream) {
  const tl_pattern *pattern = stream->pattern;
  bool is_joined = tl_moves_joined(schedule, stream);
  int axis = is_joined ? pattern->row_axis : pattern->column_axis;
  if (axis < 0)
    return 1;
  int64_t scale = is_joined ? pattern->pitch : 1;
  const tl_split *split = &schedule->splits[axis];
  int64_t line = tl_line_elements(schedule, stream);
  int64_t ends = tl_gcd(tl_gcd(line, split->extent), tl_gcd(split->block, split->run));
  const tl_limit *limits = is_joined ? pattern->row_limits.items : pattern->limits.items;
  for (int i = 0; i < (is_joined ? pattern->row_limits.count : pattern->limits.count); i++)
    if (limits[i].axis == axis)
      ends =
          limits[i].upper ? divisor_of(limits[i].condition->inputs[0], tl_axis_bit(axis), ends) : 1;
  return divisor_of(stream->access->offset, tl_axis_bit(axis) | tl_axis_bit(pattern->column_axis),
                    tl_gcd(line, ends * scale));
}

tl_line_path tl_line_path_of(const tl_schedule *schedule, const tl_stream *stream) {
  if (stream->access->adds && !tl_is_helped(schedule->problem->machine, stream))
    return TL_LINES_STAGED;
  if (tl_span_alignment(schedule, stream) == tl_line_elements(schedule, stream))
    return TL_LINES_DIRECT;
  return schedule->problem->analysis->storages[stream->access->storage].written ? TL_LINES_STAGED
                                                                                : TL_LINES_LANDED;
}

// A gather's ring keeps only one block ahead of its loads, and a halo so many trips.
int64_t tl_blocks_in_flight(const tl_schedule *schedule, const tl_stream *stream) {
  int64_t spare = tl_max(stream->buffer->depth - 1, 1);
  if (!schedule->shardings)
    return spare;
  const tl_sharding *sharding = &schedule->shardings[stream->access->storage];
  if (sharding->edge_loop)
    return tl_min(spare, sharding->interior - tl_halo_trip(sharding));
  return sharding->pace ? 1 : spare;
}

// Rows at addresses that are loaded, or else that no stride describes.
static bool is_irregular(const tl_stream *stream) {
  tl_sum offset = tl_sum_of(&stream->access->offset);
  bool found = false;
  for (int i = 0; i < offset.count; i++)
    found |= offset.terms[i]->kind != TL_NODE_AXIS;
  return found && !stream->pattern->pitch;
}

static const char *fault_for_helpers(const tl_schedule *schedule, const tl_stream *stream) {
  if (!tl_moves_by_rows(stream) || !is_irregular(stream))
    return "is no gather or scatter of rows";
  return tl_line_path_of(schedule, stream) == TL_LINES_STAGED ? "is written in parts of lines"
                                                              : NULL;
}

static bool check_helper(tl_job *job, const tl_schedule *schedule, const tl_step *step) {
  const tl_stream *stream = step->stream;
  const tl_mover *movers = schedule->problem->machine->movers;
  const char *fault = fault_for_helpers(schedule, stream);
  return !fault ||
         (job && TL_FAIL(job, step->location, "'%s' %s, so '%s' cannot take it; use via=%s:%s",
                         stream->access->name, fault, movers[stream->mover].name,
                         stream->access->name, movers[0].name));
}

static bool check_additions(tl_job *job, const tl_schedule *schedule) {
  const tl_analysis *analysis = schedule->problem->analysis;
  const tl_machine *machine = schedule->problem->machine;
  for (int i = 0; i < analysis->accesses.count; i++) {
    const tl_access *access = &analysis->accesses.items[i];
    if (access->adds && !machine->is_single_threaded)
      return job &&
             TL_FAIL(job, access->location,
                     "the stores of %s cannot add; raise the source again for it", machine->name);
  }
  return true;
}

bool tl_check_helpers(tl_job *job, const tl_schedule *schedule, const tl_loop *loop) {
  const tl_machine *machine = schedule->problem->machine;
  if (!loop->parent && !check_additions(job, schedule))
    return false;
  for (const tl_step *step = loop->first; machine->helper_count && step; step = step->next)
    if (step->kind == TL_STEP_LOOP ? !tl_check_helpers(job, schedule, step->loop)
                                   : step->stream && tl_is_helped(machine, step->stream) &&
                                         !check_helper(job, schedule, step))
      return false;
  return true;
}
