// The lowest level of the model: what one run of one step costs.
#ifndef TL_COST_STEPS_H
#define TL_COST_STEPS_H

#include "cost/model.h"
#include "machine/assignment.h"
#include "mapping/nearness.h"
#include "support/table.h"

struct tl_model {
  tl_arena *arena;
  const tl_problem *problem;
  double round_trip_cycles;          // of a request to an average bank
  double *scalar_cycles;             // by node id, once known
  struct tl_trip_table *trip_tables; // of the conditional loops seen so far
  tl_bank_routes *routes;
  tl_table traffic, near_loads, assignments, holder_loads; // of the patterns seen so far
};

typedef struct {
  double busy[TL_RESOURCE_COUNT];
  double cycles; // from start to end, with the machine to itself
  double offchip_bytes;
  double exposed_cycles; // of a trip, for which compute waits however deep the buffer
} tl_step_cost;

// compute.c
double tl_compute_cycles(const tl_problem *problem, const tl_step *step, const tl_loop *scope);
// The tile products that a step keeps the matrix unit for, padding included.
double tl_tile_products(const tl_machine *machine, const tl_step *step);
// transfer.c
tl_step_cost tl_transfer_cost(tl_model *model, const tl_schedule *schedule, const tl_step *step,
                              const tl_loop *scope);
// banks.c: how many of a chip's banks a stream keeps busy at one time.
double tl_banks_reached(const tl_schedule *schedule, const tl_stream *stream, const tl_loop *scope);
// sharing.c: the time that passing a block on adds to its read, and the time between blocks.
// `link_cycles` is what the sends of all groups take of the busiest link.
typedef struct {
  double added_cycles, period_cycles;
} tl_relay_cost;
tl_relay_cost tl_relay_cycles(const tl_model *model, const tl_schedule *schedule,
                              const tl_stream *stream, double issue_cycles, double read_cycles,
                              double link_cycles);
// How far the end of a chain runs behind its start, which a kernel pays once.
double tl_chain_lag_cycles(const tl_model *model, const tl_schedule *schedule);
// The share of a product's sub-blocks that short blocks leave to be done.
double tl_live_product_share(const tl_schedule *schedule, const tl_step *step);
// live.c
// The live trips in one run of a conditional loop, on average over the waves.
typedef struct {
  double busiest, mean; // of the cores
} tl_live_trips;
tl_live_trips tl_count_live_trips(tl_model *model, const tl_schedule *schedule,
                                  const tl_loop *loop);
// combine.c
typedef struct {
  double cycles;      // for which compute waits, on the busiest core
  double fill_cycles; // more, that later waves hide
} tl_combine_cost;
tl_combine_cost tl_combine_step_cost(const tl_model *model, const tl_step *step);
// The share of the cores that move a stream's data.
double tl_moving_share(const tl_schedule *schedule, const tl_stream *stream);
// traffic.c
double tl_average_round_trip(const tl_machine *machine);
// The time on the busiest link when each core that serves the stream moves one byte: to or from the
// banks, on to other cores, and both.
typedef struct {
  double offchip, relay, all;
} tl_link_load;
tl_link_load tl_link_cycles_per_byte(tl_model *model, const tl_schedule *schedule,
                                     const tl_stream *stream, bool writes);
// Of a stream whose pages lie near. The order of its cores is not kept.
const tl_bank_assignment *tl_near_banks_of(tl_model *model, const tl_schedule *schedule,
                                           const tl_stream *stream, const tl_page_shards *shards);

#endif
