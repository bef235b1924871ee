// Moves packets along their paths. A packet crosses a link only when the buffer beyond has room,
// so one that is held up holds up those behind it, wherever they are going.
#include "sim/fabric/parts.h"

#include "support/integer.h"

enum {
  SLICE_BYTES = 2048,
  RUN_AHEAD_CYCLES = 2048, // keeps a task's packets within the engine's wheel
  PACKET_LIMIT = 1 << 14   // under way for one task, which then waits for them
};

static tl_packet *new_packet(tl_fabric *fabric) {
  tl_event *spare = fabric->spare_packets;
  if (!spare)
    return TL_NEW(fabric->arena, tl_packet);
  fabric->spare_packets = spare->next;
  return (tl_packet *)spare;
}

//===--- Channels ---===//

static bool has_room(const tl_channel *channel) {
  return channel->held_bytes < channel->capacity_bytes;
}

static void admit(tl_engine *engine, tl_event *event);

static void wake_when_open(tl_engine *engine, tl_channel *channel) {
  if (channel->is_waking || !channel->waiting.first || !has_room(channel))
    return;
  channel->is_waking = true;
  channel->wake.happen = admit;
  tl_schedule(engine, &channel->wake, channel->open_at);
}

static void admit(tl_engine *engine, tl_event *event) {
  tl_channel *channel = (tl_channel *)event;
  if (channel->open_at < (double)(engine->cycle + 1)) {
    tl_packet *packet = tl_dequeue_packet(&channel->waiting);
    tl_cross_step(engine, packet, tl_later(packet->head.time, channel->open_at));
  }
  channel->is_waking = false;
  wake_when_open(engine, channel);
}

// A packet longer than a buffer lies in those of several steps, and leaves the earliest once its
// head is far enough ahead or has arrived. The next packet can follow when the rest has moved up.
static void draw_tail(tl_engine *engine, tl_packet *packet, double time) {
  for (; packet->span > 0; packet->span--, packet->tail = packet->tail->first_child) {
    tl_channel *channel = packet->tail->channel;
    if (!channel)
      continue;
    int64_t bytes = packet->bytes[packet->tail->load];
    int64_t room = packet->span * channel->capacity_bytes, excess = channel->held_bytes - room;
    if (packet->at->first_child && bytes > room + channel->capacity_bytes)
      return;
    bool was_full = !has_room(channel);
    channel->held_bytes -= bytes;
    if (was_full) {
      double moving_cycles = (double)tl_max(excess, 0) * channel->cycles_per_byte;
      channel->open_at = tl_later(channel->open_at, time + moving_cycles);
      wake_when_open(engine, channel);
    }
  }
}

//===--- Steps ---===//

static void arrive(tl_engine *engine, tl_event *event) {
  tl_packet *packet = (tl_packet *)event;
  tl_channel *channel = packet->at->channel;
  if (!channel) {
    tl_cross_step(engine, packet, event->time);
  } else if (!channel->waiting.first && has_room(channel) &&
             channel->open_at < (double)(engine->cycle + 1)) {
    tl_cross_step(engine, packet, tl_later(event->time, channel->open_at));
  } else {
    tl_enqueue_packet(&channel->waiting, packet);
    wake_when_open(engine, channel);
  }
}

static void deliver(tl_engine *engine, tl_packet *packet) {
  double reply_cycles = packet->acknowledged ? packet->at->reply_cycles : 0;
  tl_tally_finish(engine, packet->completed, packet->tail_time + reply_cycles);
  packet->head.next = packet->fabric->spare_packets;
  packet->fabric->spare_packets = &packet->head;
}

static void move_on(tl_engine *engine, tl_packet *packet, double time) {
  const tl_step *next = packet->at->first_child;
  for (const tl_step *branch = next->sibling; branch; branch = branch->sibling) {
    tl_packet *copy = new_packet(packet->fabric);
    *copy = *packet;
    copy->at = branch;
    tl_schedule(engine, &copy->head, time);
  }
  packet->at = next;
  tl_schedule(engine, &packet->head, time);
}

double tl_cross_step(tl_engine *engine, tl_packet *packet, double time) {
  const tl_step *here = packet->at;
  double start = tl_later(time, here->server->free_at);
  int32_t bytes = packet->bytes[here->load];
  double end = start + tl_later(bytes * here->cycles_per_byte, here->least_cycles);
  here->server->free_at = end;
  packet->tail_time = tl_later(packet->tail_time, end) + here->latency_cycles;
  draw_tail(engine, packet, start);
  packet->tail = packet->span++ ? packet->tail : here;
  if (here->channel) {
    here->channel->open_at = end;
    here->channel->held_bytes += here->first_child ? bytes : 0;
  }
  if (packet->departed) {
    tl_tally_finish(engine, packet->departed, packet->tail_time);
    packet->departed = NULL;
  }
  if (here->first_child)
    move_on(engine, packet, start + here->latency_cycles);
  else
    deliver(engine, packet);
  // Last, so that no registers are saved for it. A delivered packet is spare, but still whole.
  tl_record_use(packet->fabric, here->server, start);
  return end;
}

//===--- Transfers ---===//

static void send_slice(tl_fabric *fabric, const tl_transfer *transfer, int64_t bytes,
                       bool has_header, double start) {
  const tl_path *path = transfer->path;
  int64_t flit_bytes = path->network->flit_bytes;
  tl_packet *packet = new_packet(fabric);
  *packet = (tl_packet){
      .head = {.time = start, .happen = arrive},
      .fabric = fabric,
      .path = path,
      .at = path->first,
      .bytes = {[TL_HEADER_ONLY] = (int32_t)flit_bytes,
                [TL_ON_WIRE] = (int32_t)(tl_round_up(bytes, flit_bytes) + has_header * flit_bytes),
                [TL_IN_BANK] = (int32_t)tl_round_up(bytes, tl_max(path->bank_granule_bytes, 1))},
      .acknowledged = transfer->acknowledged,
      .linked = transfer->linked,
      .departed = transfer->departed,
      .completed = transfer->completed};
  transfer->completed->pending += path->leaf_count;
  if (transfer->departed)
    transfer->departed->pending++;
  if (path->multicaster)
    tl_queue_multicast(packet);
  else
    tl_schedule(fabric->engine, &packet->head, start);
}

// The channels of a link take turns flit by flit, so a core's long packet to another does not get
// the better of the pages that share its links. It travels in slices of a page's size.
static void send_packet(tl_fabric *fabric, const tl_transfer *transfer, int64_t bytes,
                        double start) {
  const tl_path *path = transfer->path;
  bool is_sliced =
      !path->multicaster && !path->bank_granule_bytes && path->first->load == TL_ON_WIRE;
  int64_t slice = is_sliced ? SLICE_BYTES : bytes;
  for (int64_t left = bytes; left > 0; left -= slice)
    send_slice(fabric, transfer, tl_min(left, slice), left == bytes, start);
}

void tl_fabric_issue(tl_fabric *fabric, double *clock, double issue_cycles,
                     const tl_transfer *transfer) {
  tl_engine *engine = fabric->engine;
  int64_t packet_bytes = transfer->path->network->packet_bytes;
  *clock += issue_cycles;
  double start = tl_later(*clock + transfer->delay_cycles, (double)engine->cycle) +
                 transfer->path->network->latency_cycles;
  for (int64_t left = transfer->bytes; left > 0; left -= packet_bytes)
    send_packet(fabric, transfer, tl_min(left, packet_bytes), start);
  if (!transfer->completed->waiter && transfer->completed->pending > PACKET_LIMIT)
    *clock = tl_later(*clock, tl_tally_await(engine, transfer->completed));
  if (*clock > (double)(engine->cycle + RUN_AHEAD_CYCLES))
    tl_task_sleep_until(engine, *clock);
}
