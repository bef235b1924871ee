#include "cost/effort.h"

#include "cost/dma.h"
#include "cost/steps.h"
#include "ir/node.h"
#include "support/integer.h"

#include <math.h>

enum { WORD_BYTES = 4, OPERATIONS_PER_ROW = 12 };

// A load costs a round trip unless it follows its neighbour, which came in the same line.
static double scalar_cycles(tl_model *model, const tl_node *node) {
  const tl_machine *machine = model->problem->machine;
  double *cycles = &model->scalar_cycles[node->id];
  if (*cycles)
    return *cycles;
  tl_nodes nodes = tl_nodes_below(model->arena, &node, 1);
  TL_EACH (item, nodes) {
    double trips = tl_point_count(model->problem->analysis->program, (*item)->reduced);
    if (trips > 1)
      *cycles += (trips - 1) * scalar_cycles(model, (*item)->inputs[0]);
    *cycles += tl_max((*item)->input_count, 1) * machine->scalar.operation_cycles;
    if ((*item)->kind != TL_NODE_LOAD)
      continue;
    if (tl_is_prefetched(model->problem, (*item)->storage)) {
      *cycles += machine->scalar.word_cycles;
      continue;
    }
    tl_sum offset = tl_sum_of(&(*item)->inputs[TL_OFFSET]);
    double misses = 1;
    for (int i = 0; i < offset.count; i++)
      if (offset.coefficients[i] == 1 && offset.terms[i]->kind == TL_NODE_AXIS)
        misses = (double)tl_dtype_bytes(tl_storage_format(model->problem, (*item)->storage), 1) /
                 machine->offchip.read_alignment_bytes;
    *cycles += fmin(misses, 1) * (model->round_trip_cycles + machine->offchip.latency_cycles);
  }
  return *cycles;
}

double tl_live_length(const tl_schedule *schedule, int axis, int64_t unit) {
  if (axis < 0)
    return 1;
  const tl_split *split = &schedule->splits[axis];
  return (double)tl_ceil_divide(split->extent, unit) / (double)(split->trips * split->cores);
}

static double word_cycles(const tl_machine *machine, double bytes) {
  return bytes / WORD_BYTES * machine->scalar.word_cycles;
}

double tl_fill_cycles(const tl_schedule *schedule, const tl_stream *stream) {
  if (!stream->buffer)
    return 0;
  double kept = stream->access || stream->value;
  TL_EACH_AXIS (axis, stream->filled_axes)
    kept *= tl_live_length(schedule, axis, 1) / schedule->splits[axis].block;
  double bytes = tl_block_tiles(stream->buffer) * stream->buffer->tile_bytes;
  if (stream->buffer->holds == TL_HOLDS_ROWS && stream->orientation.row < 0)
    bytes /= schedule->problem->analysis->tile_size;
  // A lone thread has the vector unit's stores; a mover writes a word at a time.
  const tl_machine *machine = schedule->problem->machine;
  return machine->is_single_threaded ? (1 - kept) * bytes / machine->matrix.pack_bytes_per_cycle
                                     : word_cycles(machine, (1 - kept) * bytes);
}

static bool rows_are_aligned(const tl_schedule *schedule, const tl_stream *stream) {
  const tl_problem *problem = schedule->problem;
  int64_t page = schedule->tiling->views[stream->access->storage].columns;
  tl_sum offset = tl_sum_of(&stream->access->offset);
  int64_t step = offset.constant % page;
  for (int i = 0; i < offset.count; i++)
    if (offset.terms[i]->axes != tl_axis_bit(stream->orientation.column))
      step = tl_gcd(step, offset.coefficients[i] % page);
  const tl_offchip_memory *offchip = &problem->machine->offchip;
  return tl_dtype_bytes(stream->buffer->format, step) % (stream->access->load
                                                             ? offchip->read_alignment_bytes
                                                             : offchip->write_alignment_bytes) ==
         0;
}

static tl_effort effort_by_rows(tl_model *model, const tl_schedule *schedule,
                                const tl_stream *stream) {
  const tl_machine *machine = model->problem->machine;
  const tl_access *access = stream->access;
  double rows = tl_live_length(schedule, stream->orientation.row, 1);
  double columns = tl_live_length(schedule, stream->orientation.column, 1);
  double address = scalar_cycles(model, access->offset) + scalar_cycles(model, access->predicate);
  if (machine->is_single_threaded) {
    tl_dma_effort dma = tl_effort_of_lines(schedule, stream, rows, columns, address);
    return (tl_effort){dma.transfers, dma.bytes, dma.core_cycles, dma.helper_cycles};
  }
  if (tl_moves_as_one_span(schedule, stream)) {
    columns *= rows;
    rows = 1;
  }
  // A sliding window reads all its rows on its first trip only, and copies the rest.
  double trips = stream->slides ? stream->buffer->filled_in->trips : 1;
  double copied = fmax(rows - stream->window_step, 0) * (trips - 1) / trips;
  rows -= copied;
  double pages = ceil(columns / schedule->tiling->views[access->storage].columns);
  tl_effort block = {rows * pages, rows * columns * tl_dtype_bytes(stream->buffer->format, 1),
                     rows * (address + OPERATIONS_PER_ROW * machine->scalar.operation_cycles)};
  if (stream->slides)
    block.scalar_cycles +=
        machine->movers[stream->mover].issue_cycles +
        copied * stream->buffer->columns * stream->buffer->tile_bytes /
            model->problem->analysis->tile_size /
            machine->networks[machine->movers[stream->mover].network].port_bytes_per_cycle;
  // A misaligned row passes through scratch memory, one round trip at a time.
  if (!rows_are_aligned(schedule, stream))
    block.scalar_cycles += word_cycles(machine, 2 * block.bytes) +
                           rows * (model->round_trip_cycles + machine->offchip.latency_cycles);
  return block;
}

// A lone thread that stores elements apart from each other waits for each line to come, and to go.
// Outside a block, the shortest stride is taken to be the innermost loop's.
static double line_changing_cycles(const tl_schedule *schedule, const tl_stream *stream) {
  const tl_machine *machine = schedule->problem->machine;
  int inner = stream->orientation.column < 0 ? stream->orientation.row : stream->orientation.column;
  tl_sum offset = tl_sum_of(&stream->access->offset);
  double stride = INFINITY;
  for (int i = 0; i < offset.count; i++)
    if (offset.terms[i]->kind == TL_NODE_AXIS && (inner < 0 || offset.terms[i]->axis == inner))
      stride = fmin(stride, fabs((double)offset.coefficients[i]));
  if (!machine->is_single_threaded || stride <= 1 || isinf(stride))
    return 0;
  tl_dtype format = tl_storage_format(schedule->problem, stream->access->storage);
  double lines = stride * tl_dtype_bytes(format, 1) / machine->offchip.write_alignment_bytes;
  return 2 * machine->offchip.latency_cycles * fmin(lines, 1);
}

tl_effort tl_effort_of(tl_model *model, const tl_schedule *schedule, const tl_step *step) {
  const tl_stream *stream = step->stream;
  const tl_access *access = stream->access;
  int64_t tile = model->problem->analysis->tile_size;
  if (!access && !stream->value)
    return (tl_effort){.scalar_cycles = tl_live_length(schedule, stream->orientation.row, 1) *
                                        OPERATIONS_PER_ROW *
                                        model->problem->machine->scalar.operation_cycles};
  if (access && stream->pattern->granularity == TL_BY_ROWS)
    return effort_by_rows(model, schedule, stream);
  if (access && stream->pattern->granularity == TL_BY_TILES) {
    double tiles = tl_live_length(schedule, stream->orientation.row, tile) *
                   tl_live_length(schedule, stream->orientation.column, tile);
    return (tl_effort){model->problem->machine->is_single_threaded ? 1 : tiles,
                       tiles * stream->buffer->tile_bytes, scalar_cycles(model, access->offset)};
  }
  double elements = tl_live_length(schedule, stream->orientation.row, 1) *
                    tl_live_length(schedule, stream->orientation.column, 1);
  double each = stream->value ? scalar_cycles(model, stream->value) : 0;
  if (access && !access->load)
    each += scalar_cycles(model, access->offset) + scalar_cycles(model, access->predicate) +
            line_changing_cycles(schedule, stream);
  int64_t element_bytes =
      access ? tl_dtype_bytes(tl_storage_format(model->problem, access->storage), 1) : 0;
  return (tl_effort){step->kind == TL_STEP_STORE ? elements : 0, elements * element_bytes,
                     elements * each};
}
