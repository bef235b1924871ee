// The cost of moving one block on every core at once.
#include "cost/effort.h"
#include "cost/fitted.h"
#include "cost/local_homes.h"
#include "cost/steps.h"
#include "mapping/sharing.h"

#include <math.h>

// What all cores' transfers of one block take of the resources that they share, and what the
// tensor's home adds to each.
typedef struct {
  double offchip_bytes;
  double banks;  // if pages fell evenly on them
  double camped; // as they do fall
  tl_link_load links;
  double latency_cycles, address_factor;
  bool is_interleaved;
} demand;

// A packet that waits fills the buffers of the links behind it, and holds up the packets of other
// cores there, wherever they are bound. Routes have only so many links.
static double links_held(const tl_network *network, double packet_bytes, double cores) {
  static const double MOST = 4;
  if (!network->buffer_bytes || cores <= 1)
    return 0;
  return fmin(fmax(packet_bytes / network->buffer_bytes - 1, 0), MOST) * (cores - 1) / cores;
}

// One block of a stream, on the cores that move it.
typedef struct {
  tl_model *model;
  const tl_schedule *schedule;
  const tl_stream *stream;
  const tl_loop *scope;
  const tl_machine *machine;
  const tl_network *network;
  bool writes;
  tl_effort block;
  double cores;
} movement;

// The transfers in flight for each bank.
static double queue_length(const movement *m) {
  return m->block.transfers * m->cores / m->machine->offchip.banks_per_chip;
}

// `each` is for a byte from every core.
static tl_link_load link_cycles(const movement *m, tl_link_load each, double link_blocking,
                                double bank_cycles) {
  // Each transfer has a flit of header.
  double bytes = m->block.bytes +
                 (m->machine->is_single_threaded ? 0 : m->block.transfers * m->network->flit_bytes);
  double moved = tl_moving_share(m->schedule, m->stream) * bytes;
  double offchip = moved * each.offchip, relay = moved * each.relay;
  double held = links_held(m->network, bytes / fmax(m->block.transfers, 1), m->cores);
  if (m->writes)
    held *= queue_length(m) / (queue_length(m) + TL_WRITES_THAT_BLOCK);
  double blocked = offchip * (1 + held * link_blocking), all = fmax(moved * each.all, blocked);
  if (m->writes)
    all = fmax(all, offchip + held * TL_BANK_BLOCKING * bank_cycles);
  else if (tl_is_multicast(m->stream) && m->stream->reading != TL_READ_PLAINLY)
    all = fmax(all, blocked + TL_MULTICAST_BLOCKING * relay);
  return (tl_link_load){blocked, relay, all};
}

static double relay_cycles_per_byte(const movement *m) {
  return m->stream->group_size == 1
             ? 0
             : tl_link_cycles_per_byte(m->model, m->schedule, m->stream, false).relay;
}

static demand demand_on_banks(const movement *m) {
  const tl_offchip_memory *offchip = &m->machine->offchip;
  double banks = offchip->banks_per_chip;
  for (int d = 0; d < m->machine->dimension_count; d++)
    banks *= m->machine->dimensions[d].spans_chips ? m->schedule->cores[d] : 1;
  double rate = offchip->bank_bytes_per_cycle *
                (m->writes ? offchip->write_efficiency : offchip->read_efficiency);
  double least =
      m->block.transfers * (m->writes ? offchip->write_access_cycles : offchip->read_access_cycles);
  return (demand){m->cores * m->block.bytes, m->cores * fmax(m->block.bytes / rate, least) / banks,
                  .latency_cycles =
                      m->model->round_trip_cycles +
                      (m->writes ? offchip->write_latency_cycles : offchip->latency_cycles),
                  .address_factor = 1};
}

static demand interleaved_demand(const movement *m) {
  demand all = demand_on_banks(m);
  all.is_interleaved = true;
  all.links = link_cycles(m, tl_link_cycles_per_byte(m->model, m->schedule, m->stream, m->writes),
                          TL_LINK_BLOCKING, all.banks);
  if (m->stream->relay != TL_RELAY_RING && !m->machine->is_single_threaded)
    all.camped = all.banks * m->machine->offchip.banks_per_chip /
                 tl_banks_reached(m->schedule, m->stream, m->scope);
  return all;
}

// Every bank has as many shards, but some have only whole ones.
static demand near_demand(movement *m) {
  tl_page_shards shards;
  tl_shard_pages(m->schedule, m->stream, &shards);
  demand all = demand_on_banks(m);
  const tl_bank_assignment *banks = tl_near_banks_of(m->model, m->schedule, m->stream, &shards);
  double own = banks->cycles_per_byte * shards.padding / tl_moving_share(m->schedule, m->stream);
  double relay = relay_cycles_per_byte(m);
  all.banks *= shards.padding * (1 + TL_NEAR_GAPS * (1 - m->cores / m->machine->core_count));
  double route = m->block.bytes * banks->route_cycles_per_byte;
  all.banks += (m->writes ? TL_NEAR_WRITE_DELAY : TL_NEAR_READ_DELAY) * route;
  if (m->writes)
    all.banks = tl_contended(all.banks, TL_FARTHEST_WRITER * route, 3) *
                (1 + (banks->lanes > 1 ? TL_UNEVEN_WRITERS : 0));
  // The two busiest links are as likely to be one as not.
  tl_link_load each = {own, relay, fmax(own, relay) + fmin(own, relay) / 2};
  all.links = link_cycles(m, each, TL_NEAR_LINK_BLOCKING, 0);
  m->block.scalar_cycles += m->block.transfers * tl_page_operations(shards.side_count) *
                            m->machine->scalar.operation_cycles;
  return all;
}

static demand local_demand(const movement *m) {
  tl_holder_load own = tl_load_on_holders(&m->model->holder_loads, m->schedule, m->stream);
  double relay = relay_cycles_per_byte(m);
  tl_link_load each = {own.cycles_per_byte, relay, fmax(own.cycles_per_byte, relay)};
  return (demand){.links = link_cycles(m, each, TL_LINK_BLOCKING, 0),
                  .latency_cycles = own.round_trip_cycles,
                  .address_factor = TL_SHARD_ADDRESS_FACTOR};
}

static demand demand_of(movement *m) {
  const tl_schedule *schedule = m->schedule;
  const tl_stream *stream = m->stream;
  if (!m->block.bytes)
    return (demand){.address_factor = 1};
  // Cores whose block of an untiled axis is past its end move nothing.
  m->cores = tl_moving_share(schedule, stream) * schedule->core_count / stream->group_size;
  TL_EACH_AXIS (axis, stream->axes & ~schedule->tiling->axes)
    m->cores *= tl_live_length(schedule, axis, 1);
  return tl_is_local(schedule->problem, stream->access->storage) ? local_demand(m)
         : tl_is_near(schedule, stream)                          ? near_demand(m)
                                                                 : interleaved_demand(m);
}

// A lone thread does a mover's work itself, and its engine takes the next request meanwhile.
static void time_dma(const movement *m, demand all, tl_step_cost *cost) {
  const tl_machine *machine = m->machine;
  double own =
      m->block.scalar_cycles + m->block.transfers * machine->movers[m->stream->mover].issue_cycles;
  double fill = tl_fill_cycles(m->schedule, m->stream),
         latency =
             machine->offchip.latency_cycles + machine->movers[m->stream->mover].latency_cycles;
  cost->busy[TL_BUSY_COMPUTE] = own + fill;
  cost->busy[TL_BUSY_MOVER + m->stream->mover] = m->block.helper_cycles;
  own += m->block.helper_cycles;
  if (m->block.bytes)
    own = fmax(own, m->block.bytes / m->network->port_bytes_per_cycle) +
          m->model->round_trip_cycles + latency;
  cost->cycles =
      fmax(own + fill + 2 * machine->scalar.queue_cycles, fmax(all.banks, all.links.all) + latency);
}

// Cores that wait for no reader pick banks as if at random, so some idle while others have queues:
// with n transfers in flight among b banks, each is busy for n / (n + b - 1) of the time.
static double streaming_cycles(const movement *m, demand all) {
  if (!all.is_interleaved)
    return all.banks + TL_NEAR_LINK_IDLING * all.links.offchip;
  double busy = all.banks * (1 + (m->writes ? TL_WRITE_IDLING : 0));
  if (m->stream->group_size > 1)
    return busy;
  double in_flight = fmax(m->block.transfers * m->cores, 1);
  busy *= 1 + TL_UNFILLED_CHANCE * (m->machine->offchip.banks_per_chip - 1) / in_flight;
  return busy + TL_UNFILLED_CAMPING * fmax(all.camped - busy, 0);
}

// How long a block waits for the resources that all cores share.
static double queued_cycles(const movement *m, demand all) {
  const tl_stream *stream = m->stream;
  double queued = fmax(all.links.offchip, all.banks);
  if (stream->group_size == 1)
    return fmax(queued, all.camped);
  if (stream->relay == TL_RELAY_CHAIN)
    queued += (all.links.all - all.links.offchip) * TL_CHAIN_BLOCKING;
  // The cores of a ring read a whole round's blocks at once.
  if (stream->relay == TL_RELAY_RING)
    queued *= stream->group_size;
  // A sender's neighbours wait with it; other cores fill the banks while one is between blocks.
  return queued + all.latency_cycles;
}

// All cores start at once, so each waits for the shared resources to serve them all.
static void time_mover(const movement *m, demand all, tl_step_cost *cost) {
  const tl_stream *stream = m->stream;
  const tl_mover *mover = &m->machine->movers[stream->mover];
  double issue =
      m->block.transfers * (mover->issue_cycles + all.address_factor * mover->address_cycles);
  double own = m->block.scalar_cycles + issue, queued = 0;
  if (m->block.bytes) {
    double port = m->network->port_bytes_per_cycle * (m->writes ? m->network->send_efficiency : 1);
    bool goes_on = stream->timing == TL_TIMING_JOINED || stream->timing == TL_TIMING_LATE;
    double waiting = all.latency_cycles * (goes_on     ? 0
                                           : m->writes ? tl_pieces_of(stream->buffer)
                                                       : 1);
    own = fmax(own, m->block.bytes / port) + waiting;
    queued = queued_cycles(m, all);
    cost->busy[TL_BUSY_OFFCHIP] = all.banks ? streaming_cycles(m, all) : 0;
  }
  own += tl_fill_cycles(m->schedule, stream);
  // Queues run dry at times unless the cores could ask for much more than they get.
  double alone = tl_contended(own, queued, stream->group_size > 1 ? 3 : 1) +
                 2 * m->machine->scalar.queue_cycles;
  tl_relay_cost relay = tl_relay_cycles(m->model, m->schedule, stream,
                                        issue + m->block.scalar_cycles, alone, all.links.relay);
  cost->busy[TL_BUSY_MOVER + stream->mover] = fmax(relay.period_cycles, all.camped);
  // One block's writes end before they have backed up into the links.
  cost->cycles = fmax(fmax(alone, all.camped) + relay.added_cycles, m->writes ? 0 : all.links.all);
  if (stream->reading != TL_READ_PLAINLY)
    cost->cycles *= 1 + TL_READ_AHEAD_SPREAD;
  if (m->writes && all.is_interleaved)
    cost->cycles *= 1 + TL_WRITE_SPREAD;
  // So long a read drains the buffer.
  cost->exposed_cycles = stream->relay == TL_RELAY_RING ? alone / stream->group_size : 0;
}

tl_step_cost tl_transfer_cost(tl_model *model, const tl_schedule *schedule, const tl_step *step,
                              const tl_loop *scope) {
  const tl_machine *machine = model->problem->machine;
  int network = machine->movers[step->stream->mover].network;
  movement m = {model,
                schedule,
                step->stream,
                scope,
                machine,
                &machine->networks[network],
                step->kind == TL_STEP_STORE,
                tl_effort_of(model, schedule, step)};
  demand all = demand_of(&m);
  tl_step_cost cost = {.offchip_bytes = all.offchip_bytes};
  cost.busy[TL_BUSY_OFFCHIP] = all.banks;
  cost.busy[TL_BUSY_NETWORK + network] = all.links.all;
  (machine->is_single_threaded ? time_dma : time_mover)(&m, all, &cost);
  return cost;
}
