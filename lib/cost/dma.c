#include "cost/dma.h"

#include "ir/node.h"
#include "mapping/lines.h"
#include "support/integer.h"

#include <math.h>

// The elements of the lines that cover one call's rows, and the copies that move them.
typedef struct {
  double covered, copies;
} window;

// A span at a multiple of `alignment` takes up to that much less than a line more, on average.
// Rows that start at different places in their lines need a strided copy for each place.
static window window_of(const tl_schedule *schedule, const tl_stream *stream, double rows,
                        double columns) {
  int64_t line = tl_line_elements(schedule, stream), pitch = stream->pattern->pitch;
  double spare = (double)(line - tl_span_alignment(schedule, stream));
  if (rows <= 1 || (double)pitch < columns + (double)line)
    return (window){fmax(rows - 1, 0) * (double)pitch + columns + spare, 1};
  int64_t places = line / tl_gcd(line, pitch);
  return (window){rows * (columns + spare), fmin(rows, (double)places)};
}

// How far a stream's offset moves from one block to the next; 0 if not by a constant.
static double block_step(const tl_schedule *schedule, const tl_stream *stream) {
  const tl_loop *loop = stream->buffer->filled_in;
  while (loop->parent && loop->trips == 1)
    loop = loop->parent;
  tl_sum offset = tl_sum_of(&stream->access->offset);
  for (int i = 0; loop->parent && i < offset.count; i++)
    if (offset.terms[i]->kind == TL_NODE_AXIS && offset.terms[i]->axis == loop->axis) {
      const tl_split *split = &schedule->splits[loop->axis];
      return (double)offset.coefficients[i] * (double)(split->block * split->cores);
    }
  return 0;
}

static double longest_side(const tl_schedule *schedule, int axis) {
  return axis < 0 ? 1 : (double)tl_min(schedule->splits[axis].block, schedule->splits[axis].extent);
}

// Whether a staged stream writes block after block with no whole line between. Its lines then stay
// in the staging buffer until that is full.
static bool holds_lines(const tl_schedule *schedule, const tl_stream *stream) {
  double rows = longest_side(schedule, stream->orientation.row);
  double reach = longest_side(schedule, stream->orientation.column) +
                 (double)tl_line_elements(schedule, stream);
  double pitch = (double)stream->pattern->pitch, step = block_step(schedule, stream);
  return !stream->access->load && !stream->access->adds &&
         (rows == 1 || (pitch > 0 && pitch < reach)) && step > 0 &&
         step < (rows - 1) * pitch + reach;
}

// The core waits for lines to come and, if it writes, to go back, a staging buffer at a time. One
// of those transfers is counted with the loop's others, unless the lines are held.
static double staging_cycles(const tl_schedule *schedule, const tl_stream *stream, window lines) {
  const tl_offchip_memory *offchip = &schedule->problem->machine->offchip;
  const tl_buffer *staging = schedule->scratch[0];
  double bytes = lines.covered * (double)tl_dtype_bytes(stream->buffer->format, 1);
  double fills = bytes / (double)(tl_block_tiles(staging) * staging->tile_bytes);
  double rate = offchip->banks_per_chip * offchip->bank_bytes_per_cycle * offchip->read_efficiency;
  if (holds_lines(schedule, stream))
    return 2 * (fills * offchip->latency_cycles + bytes / rate);
  double waiting = lines.copies * ceil(fills) * offchip->latency_cycles;
  return stream->access->load ? waiting : 2 * waiting + bytes / rate;
}

tl_dma_effort tl_effort_of_lines(const tl_schedule *schedule, const tl_stream *stream, double rows,
                                 double columns, double address_cycles) {
  const tl_machine *machine = schedule->problem->machine;
  bool is_joined = tl_moves_joined(schedule, stream);
  bool is_strided = tl_moves_strided(schedule, stream);
  double calls = is_joined || is_strided ? 1 : rows;
  window lines =
      window_of(schedule, stream, is_strided ? rows : 1, is_joined ? rows * columns : columns);
  double bytes = calls * lines.covered * (double)tl_dtype_bytes(stream->buffer->format, 1);
  tl_dma_effort effort = {calls * lines.copies, (1 + stream->access->adds) * bytes,
                          calls * address_cycles};
  if (tl_is_helped(machine, stream)) {
    const tl_mover *helper = &machine->movers[stream->mover];
    effort.helper_cycles =
        (effort.core_cycles + effort.transfers * helper->issue_cycles) / helper->workers;
    effort.transfers = 0;
    effort.core_cycles = 2 * machine->scalar.queue_cycles;
  }
  effort.core_cycles += effort.transfers * machine->scalar.queue_cycles;
  tl_line_path path = tl_line_path_of(schedule, stream);
  if (path != TL_LINES_DIRECT)
    effort.core_cycles += fmax(calls, bytes / machine->matrix.pack_bytes_per_cycle);
  if (path == TL_LINES_STAGED)
    effort.core_cycles += calls * staging_cycles(schedule, stream, lines);
  return effort;
}

// A block is on its way, or in use, for as many trips as its stream has blocks. A staged one waits
// behind every transfer that was started ahead, so that none of them is hidden.
double tl_latency_bound_trip(const tl_schedule *schedule, const tl_loop *loop, double busy_cycles) {
  const tl_machine *machine = schedule->problem->machine;
  double trip = 0;
  for (const tl_step *step = loop->first; step; step = step->next) {
    const tl_stream *stream = step->stream;
    if (!stream || !tl_is_asynchronous(stream))
      continue;
    if (tl_moves_by_rows(stream) && tl_line_path_of(schedule, stream) == TL_LINES_STAGED) {
      trip = fmax(trip, holds_lines(schedule, stream) ? 0 : busy_cycles);
      continue;
    }
    double latency =
        machine->offchip.latency_cycles + machine->movers[stream->mover].latency_cycles;
    trip =
        fmax(trip, (latency + busy_cycles) / (double)(1 + tl_blocks_in_flight(schedule, stream)));
  }
  return trip;
}

bool tl_is_prefetched(const tl_problem *problem, int storage) {
  tl_storage_facts facts = problem->analysis->storages[storage];
  int64_t elements = problem->analysis->program->storages.items[storage].elements;
  return facts.steers && !facts.written &&
         tl_dtype_bytes(tl_storage_format(problem, storage), elements) <
             problem->machine->local.scalar_bytes;
}
