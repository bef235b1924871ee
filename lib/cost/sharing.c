// What it costs to pass a block on from the core that read it. A thread is held while its block
// leaves, so a read overlaps a send only if it was started before.
#include "mapping/sharing.h"
#include "cost/fitted.h"
#include "cost/steps.h"
#include "support/integer.h"

#include <math.h>

// The share of a block along an axis that lies within the core's run, on average, when that is
// worked on in steps of `unit` elements.
static double filled_share(const tl_schedule *schedule, int axis, int64_t unit) {
  const tl_split *split = axis < 0 ? NULL : &schedule->splits[axis];
  return split && split->run
             ? (double)tl_round_up(split->run, unit) / (double)(split->block * split->trips)
             : 1;
}

// One handshake and one block through a port.
static double send_cycles(const tl_model *model, const tl_schedule *schedule,
                          const tl_stream *stream) {
  const tl_machine *machine = model->problem->machine;
  double bytes = (double)tl_block_tiles(stream->buffer) * stream->buffer->tile_bytes;
  if (stream->buffer->holds == TL_HOLDS_TILES)
    bytes *= filled_share(schedule, stream->orientation.row, 1) *
             filled_share(schedule, stream->orientation.column, 1);
  const tl_network *network = &machine->networks[machine->movers[stream->mover].network];
  double reserve = 0;
  for (int d = 0; d < machine->dimension_count && tl_is_multicast(stream); d++)
    reserve += (stream->group[d] - 1) * network->multicast_hop_cycles *
               machine->dimensions[d].extent / machine->dimensions[d].size;
  return model->round_trip_cycles + (reserve ? reserve + network->multicast_setup_cycles : 0) +
         bytes / (network->port_bytes_per_cycle * network->send_efficiency);
}

static int chain_hops(const tl_stream *stream) {
  int hops = 0;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    hops += stream->group[d] - 1;
  return hops;
}

tl_relay_cost tl_relay_cycles(const tl_model *model, const tl_schedule *schedule,
                              const tl_stream *stream, double issue_cycles, double read_cycles,
                              double link_cycles) {
  if (stream->group_size == 1)
    return (tl_relay_cost){0, read_cycles};
  double send = send_cycles(model, schedule, stream), sends = tl_stages_of(stream).count * send;
  // One trip of a round reads, and the others each shift a block.
  if (stream->relay == TL_RELAY_RING)
    return (tl_relay_cost){0, (read_cycles + (stream->group_size - 1) * send) / stream->group_size};
  // Groups whose trees share a link take turns.
  const tl_machine *machine = model->problem->machine;
  if (tl_is_multicast(stream))
    sends =
        TL_RECEIVER_CYCLES * stream->group_size +
        fmax(sends, link_cycles /
                        machine->networks[machine->movers[stream->mover].network].send_efficiency);
  double plain = read_cycles + sends, period = plain;
  // A link in the middle of a chain receives a block and then sends it.
  if (stream->relay == TL_RELAY_CHAIN && chain_hops(stream) > 1)
    period = plain = fmax(plain, send + sends);
  if (stream->reading == TL_READ_AHEAD)
    period = tl_contended(read_cycles, issue_cycles + sends, 2);
  // A block's read and send may take two trips between them.
  if (stream->reading == TL_READ_IN_TURNS)
    period = fmax(sends, plain / 2 + TL_TURN_ROUND_TRIPS * model->round_trip_cycles);
  // The first trip of a loop has nothing to overlap.
  return (tl_relay_cost){sends, period + (plain - period) / stream->buffer->filled_in->trips};
}

static double longest_lag(const tl_model *model, const tl_schedule *schedule, const tl_loop *loop) {
  double lag = 0;
  for (const tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_LOOP)
      lag = fmax(lag, longest_lag(model, schedule, step->loop));
    else if (step->stream && step->stream->relay == TL_RELAY_CHAIN)
      lag = fmax(lag, (chain_hops(step->stream) - 1) * send_cycles(model, schedule, step->stream));
  return lag;
}

double tl_chain_lag_cycles(const tl_model *model, const tl_schedule *schedule) {
  return longest_lag(model, schedule, &schedule->root);
}

double tl_live_product_share(const tl_schedule *schedule, const tl_step *step) {
  if (step->kind != TL_STEP_MATMUL || schedule->problem->machine->is_single_threaded)
    return 1;
  int64_t tile = schedule->problem->analysis->tile_size;
  return filled_share(schedule, step->into->orientation.row, step->sub_block[0] * tile) *
         filled_share(schedule, step->into->orientation.column, step->sub_block[1] * tile);
}
