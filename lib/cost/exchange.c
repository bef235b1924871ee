#include "cost/exchange.h"

#include "mapping/scatter.h"
#include "mapping/sharding.h"

#include <math.h>

static double memory_rate(const tl_machine *machine) {
  return machine->offchip.banks_per_chip * machine->offchip.bank_bytes_per_cycle *
         machine->offchip.write_efficiency;
}

// Each chip pushes straight to each other one, and the link across the middle of a dimension of n
// chips carries n / 4 pushes for each chip.
static void add_copy(const tl_schedule *schedule, int storage, tl_exchange_cost *cost) {
  const tl_machine *machine = schedule->problem->machine;
  tl_storage_facts facts = schedule->problem->analysis->storages[storage];
  double hops = 0, pushes = 0, shards = 1, shard = tl_shard_bytes(schedule, storage);
  unsigned dimensions = 0;
  for (int d = 0; d < machine->dimension_count; d++)
    if (machine->dimensions[d].spans_chips && machine->dimensions[d].size > 1) {
      dimensions |= 1U << d;
      hops += machine->dimensions[d].size - 1;
      pushes = fmax(pushes, machine->dimensions[d].size * machine->chip_count / 4.0);
      shards *= schedule->shardings[storage].cuts[d] < 0 ? 1 : machine->dimensions[d].size;
    }
  tl_ring links = tl_ring_along(machine, dimensions);
  // A gather reads and writes each byte; a collection also reads it again to merge it.
  double touched = shard * (2 * shards + 3 * facts.written * machine->chip_count);
  double sending = pushes * shard * ((shards > 1) + facts.written) / links.link_bytes_per_cycle;
  cost->link_cycles += sending;
  // Each exchange crosses the slice twice to meet. Near chips then push while far ones' bytes
  // travel.
  double crossing = hops * links.link_cycles;
  double pushing = fmax(sending, ((shards > 1) + facts.written) * crossing);
  cost->cycles +=
      fmax(pushing, touched / memory_rate(machine)) + (1 + facts.written) * 2 * crossing;
  cost->offchip_bytes += touched * machine->chip_count;
}

static double hop_bytes(const tl_schedule *schedule, int storage) {
  const tl_sharding *sharding = &schedule->shardings[storage];
  double shard = tl_shard_bytes(schedule, storage);
  if (sharding->residence == TL_GATHERED)
    return shard / (double)sharding->rounds;
  return shard * fmax((double)sharding->before, (double)sharding->after) /
         (double)sharding->shard[sharding->side];
}

// Rings along one dimension share its links. Those that keep no pace are done after one round.
static double hop_cycles(const tl_schedule *schedule, int storage, bool is_first_round) {
  const tl_sharding *own = &schedule->shardings[storage];
  double bytes = 0;
  for (int i = 0; i < schedule->problem->analysis->program->storages.count; i++) {
    const tl_sharding *other = &schedule->shardings[i];
    if (tl_has_ring(other) && other->ring.dimensions & own->ring.dimensions &&
        (is_first_round || other->pace == own->pace))
      bytes += hop_bytes(schedule, i);
  }
  return bytes / own->ring.link_bytes_per_cycle + own->ring.link_cycles +
         2 * schedule->problem->machine->offchip.latency_cycles;
}

// A round's trips are dealt to its hops as evenly as they go, and a hop that takes longer than its
// trips holds the loop up.
static double stall_cycles(const tl_schedule *schedule, int storage, double kernel_cycles) {
  const tl_sharding *sharding = &schedule->shardings[storage];
  if (!sharding->pace)
    return 0;
  int64_t turns = schedule->splits[sharding->pace->axis].interleave, hops = sharding->ring.hops;
  int64_t fewest = turns / hops, with_more = turns % hops;
  double trip = kernel_cycles / (double)sharding->pace->total_trips;
  double late = hop_cycles(schedule, storage, false) - (double)fewest * trip;
  double each =
      (double)(hops - with_more) * fmax(late, 0) + (double)with_more * fmax(late - trip, 0);
  // The loop's very first hop has a trip less, since loads start a block ahead.
  double first_late = with_more ? late - trip : late;
  return (double)(sharding->rounds - 1) * each + fmax(first_late + trip, 0) - fmax(first_late, 0);
}

// A chip writes all of its window, and reads what it copies there and what it sends.
static double ring_offchip_bytes(const tl_schedule *schedule, int storage) {
  const tl_sharding *sharding = &schedule->shardings[storage];
  return 2 * (tl_sharding_bytes(schedule, storage) - tl_shard_bytes(schedule, storage)) *
         tl_has_ring(sharding);
}

static double block_bytes(const tl_buffer *buffer) {
  return (double)(tl_block_tiles(buffer) * buffer->tile_bytes);
}

// A block of every load and store in the loop, or all of those that are kept across `wave`.
static double unsteady_bytes(const tl_loop *loop, const tl_loop *wave) {
  double bytes = 0;
  for (const tl_step *step = loop->first; step; step = step->next) {
    if (step->kind == TL_STEP_LOOP)
      bytes += unsteady_bytes(step->loop, wave);
    if (!step->stream || !tl_is_asynchronous(step->stream))
      continue;
    const tl_buffer *buffer = step->stream->buffer;
    bool is_kept = buffer->skipped >> wave->depth & 1;
    bytes +=
        block_bytes(buffer) * (is_kept ? (double)(buffer->blocks * buffer->home->total_trips) : 1);
  }
  return bytes;
}

// A kernel's first loads and last stores, and what only a first trip loads, lengthen no trip that
// an exchange could hide under.
static double steady_cycles(const tl_schedule *schedule, const tl_loop *wave,
                            double kernel_cycles) {
  const tl_machine *machine = schedule->problem->machine;
  double ends = unsteady_bytes(&schedule->root, wave) * schedule->cores[0] / memory_rate(machine);
  return fmax(kernel_cycles - ends - 2 * machine->offchip.latency_cycles, 0);
}

// What one trip of a chip's cores sends, and the time to add what one core receives.
typedef struct {
  tl_ring links;
  double chips, trips, trip_cycles;
  double partial_cycles, result_cycles, merge_cycles, store_cycles;
} passing;

// A merge loads two blocks and stores one, and the stores set the pace.
static passing passing_of(const tl_schedule *schedule, const tl_combine *combine,
                          double kernel_cycles) {
  const tl_machine *machine = schedule->problem->machine;
  const tl_matrix_unit *unit = &machine->matrix;
  double trips = (double)combine->rounds->parent->total_trips, partials = 0, results = 0;
  TL_EACH (part, combine->parts)
    partials += block_bytes(part->incoming);
  for (int i = 0; i < schedule->problem->analysis->program->storages.count; i++)
    results += schedule->shardings[i].relay ? block_bytes(schedule->shardings[i].relay) : 0;
  tl_ring links = tl_ring_along(machine, tl_dimensions_of(schedule, combine->axes));
  double cores = schedule->cores[0];
  return (passing){links,
                   (double)combine->cores,
                   trips,
                   steady_cycles(schedule, combine->rounds->parent, kernel_cycles) / trips,
                   partials * cores / links.link_bytes_per_cycle,
                   results * cores / links.link_bytes_per_cycle,
                   partials / unit->pack_bytes_per_cycle +
                       unit->exposed_share * 2 * partials / unit->unpack_bytes_per_cycle,
                   results * cores / memory_rate(machine)};
}

// How much longer than its work a step of one way takes, if it keeps a link busy for so long. A
// turn's first step waits for nothing. The room that a send takes is offered again two steps later,
// after a signal there and back.
static double late_cycles(passing p, double ways, double latency, double sending) {
  double work = ways * p.trip_cycles, hops = p.chips - 1;
  double step = sending + latency + p.merge_cycles;
  double reuse =
      sending + p.merge_cycles + 2 * p.links.link_cycles * fmin(p.links.closing_links, hops);
  return fmax(fmax(step - work, 0) * hops / p.chips, reuse / 2 - work);
}

// After the first turn, finished blocks may share the links of partial ones. The last turn's have
// no work to hide under.
static void add_ring(const tl_schedule *schedule, passing p, tl_exchange_cost *cost) {
  double ways = (double)tl_ring_ways(schedule), hops = p.chips - 1;
  double latency = p.links.link_cycles * (hops + fmin(p.links.closing_links, hops)) / p.chips;
  double later = p.partial_cycles + (ways > 1 || !p.links.is_closed ? p.result_cycles : 0);
  double steps = p.trips / ways;
  cost->link_cycles += steps * hops / p.chips * later;
  cost->cycles += p.chips * late_cycles(p, ways, latency, p.partial_cycles) +
                  (steps - p.chips) * late_cycles(p, ways, latency, later);
  if (!schedule->all_reduces)
    return;
  cost->cycles += hops * fmax(p.result_cycles + latency - ways * p.store_cycles, 0);
  // The first way's first finished block meets the second way's last partial one on its link.
  cost->cycles += (ways - 1) * fmax(p.result_cycles - p.trip_cycles, 0);
}

// The first block is merged at every chip in turn. Later ones travel while the next is made, once
// the parent has said that it has room. An all-reduce waits for every hop down and up.
static void add_chain(const tl_schedule *schedule, passing p, tl_exchange_cost *cost) {
  double hop = p.partial_cycles + p.links.link_cycles, hops = p.chips - 1;
  double down = hops * hop + (hops - 1) * p.merge_cycles;
  double late = hop + p.links.link_cycles + p.merge_cycles - p.trip_cycles;
  cost->link_cycles += p.trips * p.partial_cycles;
  cost->cycles +=
      schedule->all_reduces ? p.trips * (down + hops * hop) : down + (p.trips - 1) * fmax(late, 0);
}

static void add_combines(const tl_schedule *schedule, const tl_loop *loop, double kernel_cycles,
                         tl_exchange_cost *cost) {
  for (const tl_step *step = loop->first; step; step = step->next) {
    if (step->kind == TL_STEP_LOOP)
      add_combines(schedule, step->loop, kernel_cycles, cost);
    if (step->kind != TL_STEP_SEND)
      continue;
    passing p = passing_of(schedule, step->combine, kernel_cycles);
    cost->cycles += p.links.link_cycles; // the greeting
    (schedule->scattered ? add_ring : add_chain)(schedule, p, cost);
  }
}

// The part of a ring's first round that the trips before a halo's hide.
static double hidden_cycles(const tl_sharding *sharding, double kernel_cycles) {
  return sharding->edge_loop ? kernel_cycles * (double)tl_halo_trip(sharding) /
                                   (double)sharding->edge_loop->total_trips
                             : 0;
}

tl_exchange_cost tl_estimate_exchanges(const tl_schedule *schedule, double kernel_cycles,
                                       double offchip_cycles) {
  const tl_machine *machine = schedule->problem->machine;
  const tl_analysis *analysis = schedule->problem->analysis;
  tl_exchange_cost cost = {0};
  double first_round = 0, stall = 0, early_bytes = 0, ring_bytes = 0, busiest_ring = 0;
  double first_pass = 0; // the share of the kernel in which paced gathers share the memory
  bool gathers = false, collects = false;
  for (int i = 0; schedule->shardings && i < analysis->program->storages.count; i++) {
    const tl_sharding *sharding = &schedule->shardings[i];
    if (sharding->residence == TL_COPIED &&
        (analysis->storages[i].read || analysis->storages[i].written)) {
      add_copy(schedule, i, &cost);
      gathers = true;
      collects |= analysis->storages[i].written;
    } else if (tl_has_ring(sharding)) {
      double round = sharding->ring.hops * hop_cycles(schedule, i, true);
      first_round = fmax(first_round, fmax(round - hidden_cycles(sharding, kernel_cycles), 0) +
                                          sharding->ring.link_cycles);
      stall = fmax(stall, stall_cycles(schedule, i, kernel_cycles));
      busiest_ring = fmax(busiest_ring, round * (double)sharding->rounds);
      early_bytes += ring_offchip_bytes(schedule, i) / (double)sharding->rounds;
      ring_bytes += ring_offchip_bytes(schedule, i);
      if (sharding->pace)
        first_pass =
            fmax(first_pass, (double)sharding->pace->trips / (double)sharding->pace->total_trips);
    }
  }
  double rate = memory_rate(machine);
  double crowding =
      (ring_bytes - early_bytes) / rate - first_pass * (kernel_cycles - offchip_cycles);
  cost.cycles += fmax(first_round, early_bytes / rate) + fmax(stall, crowding);
  cost.kernels = gathers + collects;
  if (schedule->shardings && schedule->divided)
    add_combines(schedule, &schedule->root, kernel_cycles + fmax(stall, crowding), &cost);
  cost.link_cycles += busiest_ring;
  cost.offchip_bytes += ring_bytes * schedule->core_count / schedule->cores[0];
  return cost;
}
