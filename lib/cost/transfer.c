// The cost of moving one block on every core at once.
#include "cost/dma.h"
#include "cost/steps.h"
#include "ir/node.h"
#include "mapping/sharing.h"
#include "support/integer.h"

#include <math.h>

enum { WORD_BYTES = 4, OPERATIONS_PER_ROW = 12 };

// What one core's mover does for a block, on average over ragged edges.
typedef struct {
  double transfers, bytes, scalar_cycles, helper_cycles;
} effort;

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

// The live part of a block along an axis, in units of `unit` elements.
static double live_length(const tl_schedule *schedule, int axis, int64_t unit) {
  if (axis < 0)
    return 1;
  const tl_split *split = &schedule->splits[axis];
  return (double)tl_ceil_divide(split->extent, unit) / (double)(split->trips * split->cores);
}

static double word_cycles(const tl_machine *machine, double bytes) {
  return bytes / WORD_BYTES * machine->scalar.word_cycles;
}

static double fill_cycles(const tl_schedule *schedule, const tl_stream *stream) {
  if (!stream->buffer)
    return 0;
  double kept = stream->access || stream->value;
  TL_EACH_AXIS (axis, stream->filled_axes)
    kept *= live_length(schedule, axis, 1) / schedule->splits[axis].block;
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

static effort effort_by_rows(tl_model *model, const tl_schedule *schedule,
                             const tl_stream *stream) {
  const tl_machine *machine = model->problem->machine;
  const tl_access *access = stream->access;
  double rows = live_length(schedule, stream->orientation.row, 1);
  double columns = live_length(schedule, stream->orientation.column, 1);
  double address = scalar_cycles(model, access->offset) + scalar_cycles(model, access->predicate);
  if (machine->is_single_threaded) {
    tl_dma_effort dma = tl_effort_of_lines(schedule, stream, rows, columns, address);
    return (effort){dma.transfers, dma.bytes, dma.core_cycles, dma.helper_cycles};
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
  effort block = {rows * pages, rows * columns * tl_dtype_bytes(stream->buffer->format, 1),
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

static effort effort_of(tl_model *model, const tl_schedule *schedule, const tl_step *step) {
  const tl_stream *stream = step->stream;
  const tl_access *access = stream->access;
  int64_t tile = model->problem->analysis->tile_size;
  if (!access && !stream->value)
    return (effort){.scalar_cycles = live_length(schedule, stream->orientation.row, 1) *
                                     OPERATIONS_PER_ROW *
                                     model->problem->machine->scalar.operation_cycles};
  if (access && stream->pattern->granularity == TL_BY_ROWS)
    return effort_by_rows(model, schedule, stream);
  if (access && stream->pattern->granularity == TL_BY_TILES) {
    double tiles = live_length(schedule, stream->orientation.row, tile) *
                   live_length(schedule, stream->orientation.column, tile);
    return (effort){model->problem->machine->is_single_threaded ? 1 : tiles,
                    tiles * stream->buffer->tile_bytes, scalar_cycles(model, access->offset)};
  }
  double elements = live_length(schedule, stream->orientation.row, 1) *
                    live_length(schedule, stream->orientation.column, 1);
  double each = stream->value ? scalar_cycles(model, stream->value) : 0;
  if (access && !access->load)
    each += scalar_cycles(model, access->offset) + scalar_cycles(model, access->predicate);
  int64_t element_bytes =
      access ? tl_dtype_bytes(tl_storage_format(model->problem, access->storage), 1) : 0;
  return (effort){step->kind == TL_STEP_STORE ? elements : 0, elements * element_bytes,
                  elements * each};
}

// What all cores' transfers of one block take of the resources that they share.
typedef struct {
  double offchip_bytes;
  double banks; // if pages fell evenly on them
  tl_link_load links;
} demand;

// Fitted to the simulator. For each link that a waiting packet holds, the busiest link idles a
// share of the time. A bank takes writes in more slowly than links bring them, so a lasting stream
// of them also holds the links for a share of the banks' time. A multicast delays the reads that it
// overlaps by more than its own time.
static const double LINK_BLOCKING = 0.117, BANK_BLOCKING = 0.42, MULTICAST_BLOCKING = 1.64;

// A packet that waits fills the buffers of the links behind it, and holds up the packets of other
// cores there, wherever they are bound. Routes have only so many links.
static double links_held(const tl_network *network, double packet_bytes, double cores) {
  static const double MOST = 4;
  if (!network->buffer_bytes || cores <= 1)
    return 0;
  return fmin(fmax(packet_bytes / network->buffer_bytes - 1, 0), MOST) * (cores - 1) / cores;
}

static tl_link_load link_cycles(tl_model *model, const tl_schedule *schedule, const tl_step *step,
                                effort block, double cores, double bank_cycles) {
  const tl_machine *machine = model->problem->machine;
  const tl_stream *stream = step->stream;
  const tl_network *network = &machine->networks[machine->movers[stream->mover].network];
  bool writes = step->kind == TL_STEP_STORE;
  // Each transfer has a flit of header.
  double bytes =
      block.bytes + (machine->is_single_threaded ? 0 : block.transfers * network->flit_bytes);
  double moved = tl_moving_share(schedule, stream) * bytes;
  tl_link_load each = tl_link_cycles_per_byte(model, schedule, stream, writes);
  double offchip = moved * each.offchip, relay = moved * each.relay;
  double held = links_held(network, bytes / fmax(block.transfers, 1), cores);
  double blocked = offchip * (1 + held * LINK_BLOCKING), all = fmax(moved * each.all, blocked);
  if (writes)
    all = fmax(all, offchip + held * BANK_BLOCKING * bank_cycles);
  else if (tl_is_multicast(stream) && stream->reading != TL_READ_PLAINLY)
    all = fmax(all, blocked + MULTICAST_BLOCKING * relay);
  return (tl_link_load){blocked, relay, all};
}

static demand demand_of(tl_model *model, const tl_schedule *schedule, const tl_step *step,
                        effort block) {
  const tl_machine *machine = model->problem->machine;
  const tl_offchip_memory *offchip = &machine->offchip;
  const tl_stream *stream = step->stream;
  bool writes = step->kind == TL_STEP_STORE;
  if (!block.bytes)
    return (demand){0};
  // Cores whose block of an untiled axis is past its end move nothing.
  double active = tl_moving_share(schedule, stream) * schedule->core_count / stream->group_size;
  TL_EACH_AXIS (axis, stream->axes & ~schedule->tiling->axes)
    active *= live_length(schedule, axis, 1);
  double banks = offchip->banks_per_chip;
  for (int d = 0; d < machine->dimension_count; d++)
    banks *= machine->dimensions[d].spans_chips ? schedule->cores[d] : 1;
  double rate = offchip->bank_bytes_per_cycle *
                (writes ? offchip->write_efficiency : offchip->read_efficiency);
  double least =
      block.transfers * (writes ? offchip->write_access_cycles : offchip->read_access_cycles);
  double bank_cycles = active * fmax(block.bytes / rate, least) / banks;
  return (demand){active * block.bytes, bank_cycles,
                  link_cycles(model, schedule, step, block, active, bank_cycles)};
}

// A lone thread does a mover's work itself, and its engine takes the next request meanwhile.
static void time_dma(const tl_model *model, const tl_schedule *schedule, const tl_stream *stream,
                     effort block, demand all, tl_step_cost *cost) {
  const tl_machine *machine = model->problem->machine;
  const tl_mover *mover = &machine->movers[stream->mover];
  double own = block.scalar_cycles + block.transfers * mover->issue_cycles;
  double fill = fill_cycles(schedule, stream),
         latency = machine->offchip.latency_cycles + mover->latency_cycles;
  cost->busy[TL_BUSY_COMPUTE] = own + fill;
  cost->busy[TL_BUSY_MOVER + stream->mover] = block.helper_cycles;
  own += block.helper_cycles;
  if (block.bytes)
    own = fmax(own, block.bytes / machine->networks[mover->network].port_bytes_per_cycle) +
          model->round_trip_cycles + latency;
  cost->cycles =
      fmax(own + fill + 2 * machine->scalar.queue_cycles, fmax(all.banks, all.links.all) + latency);
}

// Cores that no reduction paces pick banks as if at random, so some idle while others have queues:
// with n transfers in flight among b banks, each is busy for n / (n + b - 1) of the time. They also
// idle while a core waits at its barrier, for the half of that time that no other stream fills.
static double streaming_cycles(const tl_machine *machine, effort block, demand all, double camped,
                               double waiting) {
  double in_flight = fmax(block.transfers * all.offchip_bytes / block.bytes, 1);
  return fmax(camped, all.banks * (1 + (machine->offchip.banks_per_chip - 1) / in_flight)) +
         waiting / 2;
}

// All cores start at once, so each waits for the shared resources to serve them all.
static void time_mover(const tl_model *model, const tl_schedule *schedule, const tl_step *step,
                       const tl_loop *scope, effort block, demand all, tl_step_cost *cost) {
  const tl_machine *machine = model->problem->machine;
  const tl_offchip_memory *offchip = &machine->offchip;
  const tl_stream *stream = step->stream;
  const tl_mover *mover = &machine->movers[stream->mover];
  const tl_network *network = &machine->networks[mover->network];
  bool writes = step->kind == TL_STEP_STORE;
  double issue = block.transfers * (mover->issue_cycles + mover->address_cycles);
  double own = block.scalar_cycles + issue, queued = 0, camped = 0;
  if (block.bytes) {
    double port = network->port_bytes_per_cycle * (writes ? network->send_efficiency : 1);
    bool goes_on = stream->timing == TL_TIMING_JOINED || stream->timing == TL_TIMING_LATE;
    double barriers = goes_on ? 0 : writes ? tl_pieces_of(stream->buffer) : 1;
    double latency = model->round_trip_cycles +
                     (writes ? offchip->write_latency_cycles : offchip->latency_cycles);
    own = fmax(own, block.bytes / port) + barriers * latency;
    if (stream->relay != TL_RELAY_RING)
      camped = all.banks * offchip->banks_per_chip / tl_banks_reached(schedule, stream, scope);
    queued = fmax(all.links.offchip, all.banks);
    // A chain's hops send earlier blocks for half of the time that its head reads.
    if (stream->relay == TL_RELAY_CHAIN)
      queued += (all.links.all - all.links.offchip) / 2;
    else if (stream->group_size == 1)
      queued = fmax(queued, camped);
    // The cores of a ring read a whole round's blocks at once.
    if (stream->relay == TL_RELAY_RING)
      queued = stream->group_size * fmax(all.links.offchip, all.banks);
    if (stream->group_size == 1 && !model->problem->analysis->reduced)
      cost->busy[TL_BUSY_OFFCHIP] =
          streaming_cycles(machine, block, all, camped, barriers * latency);
    // A sender's neighbours wait with it; other cores fill the banks while one is between blocks.
    queued += stream->group_size > 1 ? latency : 0;
  }
  own += fill_cycles(schedule, stream);
  // Queues run dry at times unless the cores could ask for much more than they get: a 4-norm.
  double alone =
      (stream->group_size > 1 ? fmax(own, queued) : sqrt(hypot(own * own, queued * queued))) +
      2 * machine->scalar.queue_cycles;
  tl_relay_cost relay = tl_relay_cycles(model, schedule, stream, issue, alone, all.links.relay);
  cost->busy[TL_BUSY_MOVER + stream->mover] = fmax(relay.period_cycles, camped);
  // One block's writes end before they have backed up into the links.
  cost->cycles = fmax(fmax(alone, camped) + relay.added_cycles, writes ? 0 : all.links.all);
  // So long a read drains the buffer.
  cost->exposed_cycles = stream->relay == TL_RELAY_RING ? alone / stream->group_size : 0;
}

tl_step_cost tl_transfer_cost(tl_model *model, const tl_schedule *schedule, const tl_step *step,
                              const tl_loop *scope) {
  const tl_machine *machine = model->problem->machine;
  effort block = effort_of(model, schedule, step);
  demand all = demand_of(model, schedule, step, block);
  tl_step_cost cost = {.offchip_bytes = all.offchip_bytes};
  cost.busy[TL_BUSY_OFFCHIP] = all.banks;
  cost.busy[TL_BUSY_NETWORK + machine->movers[step->stream->mover].network] = all.links.all;
  if (machine->is_single_threaded)
    time_dma(model, schedule, step->stream, block, all, &cost);
  else
    time_mover(model, schedule, step, scope, block, all, &cost);
  return cost;
}
