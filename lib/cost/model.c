// Loops as pipelines. Work has two times: `alone`, from empty buffers to the last store, and
// `steady`, between repeats once loads run ahead and stores trail behind. A loop of n trips takes
// alone + (n - 1) * steady.
#include "cost/dma.h"
#include "cost/exchange.h"
#include "cost/fitted.h"
#include "cost/steps.h"
#include "cost/stretch.h"

#include <math.h>

typedef struct {
  double alone, steady, offchip_bytes, tile_products;
  double busy[TL_RESOURCE_COUNT];
  double last_compute;               // one run of the latest compute step
  double first_loads[TL_MAX_MOVERS]; // what each mover must load before compute can start
  unsigned loading_movers;
} work;

typedef struct {
  tl_model *model;
  const tl_schedule *schedule;
} estimator;

static work loop_work(const estimator *e, const tl_loop *loop, uint64_t past_first_trip);

tl_model *tl_model_create(tl_arena *arena, const tl_problem *problem) {
  const tl_machine *machine = problem->machine;
  tl_model *model = TL_NEW(arena, tl_model);
  *model = (tl_model){
      .arena = arena,
      .problem = problem,
      .round_trip_cycles = tl_average_round_trip(machine),
      .scalar_cycles = TL_NEW_ARRAY(arena, double, problem->analysis->program->nodes.count),
      .routes = tl_bank_routes_create(arena, machine),
      .traffic = {arena},
      .near_loads = {arena},
      .assignments = {arena},
      .holder_loads = {arena},
  };
  return model;
}

static tl_resource_kind busiest(const double *busy) {
  int most = 0;
  for (int i = 1; i < TL_RESOURCE_COUNT; i++)
    if (busy[i] > busy[most])
      most = i;
  return most;
}

static void add_busy(double *total, const double *busy, double times) {
  for (int i = 0; i < TL_RESOURCE_COUNT; i++)
    total[i] += times * busy[i];
}

// A loop body's own transfers in one direction, which different movers make at once.
typedef struct {
  double offchip, movers[TL_MAX_MOVERS];
  double own_offchip;       // of the transfers that each core makes for itself
  unsigned waiting_readers; // the movers that read for a group, and only then send
  double sharers;           // the most that one block has, besides its reader
  double unbuffered;        // the longest whose buffer holds a single block
} phase;

// A queue that keeps many blocks takes the next while its earlier ones are in use.
static bool overlaps(const tl_machine *machine, const tl_stream *stream) {
  if (machine->is_single_threaded && tl_is_asynchronous(stream))
    return stream->timing != TL_TIMING_WHOLE;
  return tl_has_spare_block(stream->buffer) ||
         (stream->buffer->blocks > 1 && !machine->is_single_threaded);
}

static void add_transfer(const estimator *e, phase *to, const tl_stream *stream,
                         const tl_step_cost *cost) {
  to->offchip += cost->busy[TL_BUSY_OFFCHIP];
  to->own_offchip += stream->group_size == 1 ? cost->busy[TL_BUSY_OFFCHIP] : 0;
  if (stream->group_size > 1 && stream->reading == TL_READ_PLAINLY)
    to->waiting_readers |= 1U << stream->mover;
  to->sharers = fmax(to->sharers, stream->group_size - 1);
  to->movers[stream->mover] += cost->cycles;
  to->unbuffered = fmax(to->unbuffered, cost->exposed_cycles);
  if (stream->buffer && !overlaps(e->schedule->problem->machine, stream))
    to->unbuffered = fmax(to->unbuffered, to->movers[stream->mover]);
}

static double phase_cycles(const phase *transfers, unsigned movers) {
  double cycles = movers == ~0U ? transfers->offchip : 0;
  for (int i = 0; i < TL_MAX_MOVERS; i++)
    if (movers >> i & 1)
      cycles = fmax(cycles, transfers->movers[i]);
  return cycles;
}

static bool is_skipped(const tl_step *step, uint64_t past_first_trip) {
  const tl_buffer *filled = step->kind == TL_STEP_LOAD     ? step->stream->buffer
                            : step->kind == TL_STEP_TILIZE ? step->into
                                                           : NULL;
  return filled && (filled->skipped & past_first_trip);
}

// A block that is stored in pieces starts to leave once its first piece is made.
static void overlap_pieces(tl_step_cost *cost, double pieces, double making_cycles) {
  double hidden = making_cycles * (1 - 1 / pieces);
  cost->cycles = fmax(cost->cycles - hidden, cost->cycles / pieces);
  cost->busy[TL_BUSY_OFFCHIP] = fmin(cost->busy[TL_BUSY_OFFCHIP], cost->cycles);
}

// A pass that only fills a held buffer runs ahead, under the passes that use the one before.
static bool only_loads(const tl_loop *loop) {
  const tl_step *step = loop->first;
  return step && step == loop->last && step->kind == TL_STEP_LOAD && step->stream->buffer->is_held;
}

// A group's read queues behind those that the cores have in flight for themselves, and its next
// block waits for the member whose stores are slowest.
static void add_group_waits(const estimator *e, const phase *loads, const phase *stores,
                            double *busy) {
  double queue = fmin(loads->own_offchip, TL_QUEUE_ROUND_TRIPS * e->model->round_trip_cycles);
  for (int i = 0; i < TL_MAX_MOVERS; i++)
    if (loads->waiting_readers >> i & 1)
      busy[TL_BUSY_MOVER + i] += TL_QUEUE_AHEAD * queue;
  busy[TL_BUSY_OFFCHIP] +=
      TL_SLOWEST_WRITER * stores->offchip * loads->sharers / e->model->problem->machine->core_count;
}

static double crowding_cycles(const estimator *e, const phase *loads, const phase *stores) {
  if (e->model->problem->machine->is_single_threaded || !loads->own_offchip)
    return 0;
  double queue = loads->own_offchip;
  return TL_READS_CROWD_WRITES * fmin(queue, stores->offchip) * queue /
         (queue + TL_CROWDING_ROUND_TRIPS * e->model->round_trip_cycles);
}

static work body_work(const estimator *e, const tl_loop *loop, uint64_t past_first_trip) {
  work body = {0};
  phase loads = {0}, stores = {0}, deferred = {0};
  double refill = 0, before_combining = 0;
  const tl_combine *combine = NULL; // the body's first
  bool is_innermost = true;
  tl_stretch stretch = {0};
  for (const tl_step *step = loop->first; step; step = step->next) {
    if (is_skipped(step, past_first_trip))
      continue;
    if (step->kind == TL_STEP_LOOP) {
      work inner = loop_work(e, step->loop, past_first_trip);
      if (step->loop->combine && !combine) {
        combine = step->loop->combine;
        before_combining = body.steady;
      }
      body.alone += inner.alone;
      body.steady += only_loads(step->loop) ? 0 : inner.steady;
      body.offchip_bytes += inner.offchip_bytes;
      body.tile_products += inner.tile_products;
      body.loading_movers |= inner.loading_movers;
      add_busy(body.busy, inner.busy, 1);
      body.last_compute = inner.last_compute;
      for (int i = 0; i < TL_MAX_MOVERS; i++)
        body.first_loads[i] = fmax(body.first_loads[i], inner.first_loads[i]);
      is_innermost = false;
      refill = fmax(refill, inner.alone - inner.steady);
    } else if (step->combine) {
      tl_combine_cost cost = tl_combine_step_cost(e->model, step);
      body.alone += cost.cycles + cost.fill_cycles;
      body.steady += cost.cycles;
    } else if (step->stream) {
      tl_step_cost cost = tl_transfer_cost(e->model, e->schedule, step, loop);
      body.offchip_bytes += cost.offchip_bytes;
      add_busy(body.busy, cost.busy, 1);
      overlap_pieces(&cost, tl_pieces_of(step->stream->buffer), body.last_compute);
      add_transfer(e,
                   step->kind == TL_STEP_LOAD                   ? &loads
                   : step->stream->timing == TL_TIMING_DEFERRED ? &deferred
                                                                : &stores,
                   step->stream, &cost);
      body.steady += cost.busy[TL_BUSY_COMPUTE];
      if (step->kind == TL_STEP_LOAD && !e->schedule->problem->machine->is_single_threaded)
        body.loading_movers |= 1U << step->stream->mover;
    } else {
      double live = tl_live_product_share(e->schedule, step);
      body.last_compute = e->schedule->problem->machine->is_single_threaded
                              ? tl_extend_stretch(e->schedule->problem, &stretch, step)
                              : live * tl_compute_cycles(e->schedule->problem, step, loop);
      body.alone += body.last_compute;
      body.steady += body.last_compute;
      body.busy[TL_BUSY_COMPUTE] += body.last_compute;
      body.tile_products += live * tl_tile_products(e->schedule->problem->machine, step);
    }
  }
  double load_cycles = phase_cycles(&loads, ~0U);
  double store_cycles = phase_cycles(&stores, ~0U) + phase_cycles(&deferred, ~0U);
  body.alone += load_cycles + store_cycles;
  if (loop->trips > 1 && !e->schedule->problem->machine->is_single_threaded)
    body.alone += TL_FILL_CROWDING * loads.offchip -
                  (is_innermost ? TL_ENDS_HIDDEN * fmin(load_cycles, store_cycles) : 0);
  // A mover that waits to store cannot load ahead, so its buffers drain and fill again.
  double blocking = phase_cycles(&stores, body.loading_movers);
  double reloading = 0, held_up = 0;
  for (int i = 0; i < TL_MAX_MOVERS; i++) {
    reloading = fmax(reloading, stores.movers[i] ? body.first_loads[i] : 0);
    held_up = fmax(held_up, stores.movers[i] ? loads.movers[i] : 0);
    body.first_loads[i] += loads.movers[i];
  }
  double stall = blocking ? blocking + fmax(held_up, loads.unbuffered) + fmin(refill, reloading)
                          : loads.unbuffered;
  // A lone result block must leave before the last step makes the next.
  const tl_machine *machine = e->schedule->problem->machine;
  double offchip = loads.offchip + stores.offchip;
  if (machine->is_single_threaded && (stall || stores.unbuffered)) {
    // A transfer that is waited for at once queues behind those that were started ahead.
    stall = fmax(stall + stores.unbuffered, offchip);
  } else if (machine->is_single_threaded && offchip) {
    body.steady =
        fmax(body.steady, tl_latency_bound_trip(e->schedule, loop, offchip + body.steady));
  }
  // Compute waits for a combining mover, which first finishes the last wave's stores. A group keeps
  // in step, so those do not slip in between the others' loads.
  if (combine && loop->parent && !machine->is_single_threaded && stores.movers[combine->mover])
    body.steady = fmax(body.steady, body.steady - before_combining + stores.movers[combine->mover] +
                                        body.busy[TL_BUSY_OFFCHIP] - stores.offchip);
  // Nor can it load ahead.
  if (combine && loop->parent && !machine->is_single_threaded)
    stall = fmax(stall, loads.movers[combine->mover]);
  body.steady = fmax(body.steady + stall, stores.unbuffered + body.last_compute);
  add_group_waits(e, &loads, &stores, body.busy);
  body.busy[TL_BUSY_OFFCHIP] += crowding_cycles(e, &loads, &stores);
  double moving = 0;
  for (int i = TL_BUSY_OFFCHIP; i < TL_RESOURCE_COUNT; i++)
    moving = fmax(moving, body.busy[i]);
  // The 8-norm adds 9% where compute and transfers are equal, and 2% at 4 : 5.
  bool is_pipelined = is_innermost && !machine->is_single_threaded;
  body.steady = is_pipelined ? tl_contended(body.steady, moving, 3) : fmax(body.steady, moving);
  body.alone = fmax(body.alone, body.steady);
  return body;
}

// A core's own resources work through its own live trips, and the shared ones through everyone's.
static work keep_live_trips(const estimator *e, const tl_loop *loop, work all) {
  tl_live_trips live = tl_count_live_trips(e->model, e->schedule, loop);
  double own_share = live.busiest / loop->trips, mean_share = live.mean / loop->trips, own = 0;
  for (int i = 0; i < TL_RESOURCE_COUNT; i++) {
    bool is_own = i == TL_BUSY_COMPUTE || i >= TL_BUSY_MOVER;
    all.busy[i] *= is_own ? own_share : mean_share;
    own = fmax(own, is_own ? all.busy[i] : 0);
  }
  double steady = fmax(own, mean_share * all.steady);
  all.alone += steady - all.steady;
  all.steady = steady;
  all.offchip_bytes *= mean_share;
  all.tile_products *= mean_share;
  return all;
}

static work loop_work(const estimator *e, const tl_loop *loop, uint64_t past_first_trip) {
  work total = body_work(e, loop, past_first_trip);
  work later = loop->first_trip_differs
                   ? body_work(e, loop, past_first_trip | (uint64_t)1 << loop->depth)
                   : total;
  double repeats = loop->trips - 1;
  total.alone += repeats * later.steady;
  total.steady += repeats * later.steady;
  total.offchip_bytes += repeats * later.offchip_bytes;
  total.tile_products += repeats * later.tile_products;
  add_busy(total.busy, later.busy, repeats);
  return loop->conditions.count ? keep_live_trips(e, loop, total) : total;
}

tl_estimate tl_estimate_schedule(tl_model *model, const tl_schedule *schedule) {
  work total = body_work(&(estimator){model, schedule}, &schedule->root, 0);
  const tl_machine *machine = model->problem->machine;
  total.alone += tl_chain_lag_cycles(model, schedule);
  tl_exchange_cost exchange =
      tl_estimate_exchanges(schedule, total.alone, total.busy[TL_BUSY_OFFCHIP]);
  if (machine->chip_count > 1)
    total.busy[TL_BUSY_NETWORK + machine->chip_network] += exchange.link_cycles;
  return (tl_estimate){total.alone + exchange.cycles +
                           (1 + exchange.kernels) * machine->launch_cycles,
                       total.offchip_bytes + exchange.offchip_bytes,
                       total.tile_products * schedule->core_count,
                       busiest(total.busy),
                       total.busy[TL_BUSY_COMPUTE],
                       exchange.cycles,
                       fmax(total.alone + exchange.cycles - total.busy[busiest(total.busy)], 0)};
}

const char *tl_resource_name(const tl_machine *machine, tl_resource_kind resource) {
  if (resource >= TL_BUSY_MOVER)
    return machine->movers[resource - TL_BUSY_MOVER].name;
  if (resource >= TL_BUSY_NETWORK)
    return machine->networks[resource - TL_BUSY_NETWORK].name;
  return resource == TL_BUSY_OFFCHIP ? "dram" : "compute";
}
