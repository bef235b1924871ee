#include "tune/rates.h"

#include "plan/ranking.h"

#include <math.h>

enum {
  BANKS,
  FIRST_LINKS,
  OTHER_LINKS,
  LATENCY,
  FIRST_MOVER,
  OTHER_MOVERS,
  PRODUCTS,
  UNPACK,
  PACK,
  VECTOR,
  HANDOFFS,
  LAUNCH
};
_Static_assert(LAUNCH + 1 == TL_RATE_COUNT, "each rate has a name");

static void slow_transfers(tl_arena *arena, const double *times, tl_machine *machine) {
  machine->offchip.bank_bytes_per_cycle /= times[BANKS];
  machine->offchip.latency_cycles *= times[LATENCY];
  machine->offchip.write_latency_cycles *= times[LATENCY];
  tl_link *links = TL_NEW_ARRAY(arena, tl_link, machine->link_count);
  for (int i = 0; i < machine->link_count; i++) {
    links[i] = machine->links[i];
    links[i].bytes_per_cycle /= times[links[i].network ? OTHER_LINKS : FIRST_LINKS];
    links[i].latency_cycles *= times[LATENCY];
  }
  machine->links = links;
  for (int i = 0; i < machine->network_count; i++) {
    machine->networks[i].port_bytes_per_cycle /= times[i ? OTHER_LINKS : FIRST_LINKS];
    machine->networks[i].latency_cycles *= times[LATENCY];
    machine->networks[i].multicast_hop_cycles *= times[LATENCY];
  }
  for (int i = 0; i < machine->mover_count; i++) {
    machine->movers[i].issue_cycles *= times[i ? OTHER_MOVERS : FIRST_MOVER];
    machine->movers[i].address_cycles *= times[i ? OTHER_MOVERS : FIRST_MOVER];
  }
}

static void slow_compute(const double *times, tl_machine *machine) {
  tl_matrix_unit *matrix = &machine->matrix;
  for (int i = 0; i < TL_FIDELITY_COUNT; i++)
    matrix->product_cycles[i] *= times[PRODUCTS];
  matrix->unpack_bytes_per_cycle /= times[UNPACK];
  matrix->wide_unpack_bytes_per_cycle /= times[UNPACK];
  matrix->pack_bytes_per_cycle /= times[PACK];
  matrix->accumulate_bytes_per_cycle /= times[PACK];
  matrix->handoff_cycles *= times[HANDOFFS];
  matrix->reconfigure_cycles *= times[HANDOFFS];
  matrix->fill_cycles *= times[HANDOFFS];
  for (int i = 0; i < TL_FUNCTION_COUNT; i++) {
    machine->vector.cycles[i] *= times[VECTOR];
    machine->vector.approximate_cycles[i] *= times[VECTOR];
  }
  machine->launch_cycles *= times[LAUNCH];
}

static const tl_machine *slowed(tl_arena *arena, const tl_machine *described,
                                const tl_rates *rates) {
  double times[TL_RATE_COUNT];
  for (int i = 0; i < TL_RATE_COUNT; i++)
    times[i] = exp(rates->slowness[i]);
  tl_machine *machine = TL_NEW(arena, tl_machine);
  *machine = *described;
  slow_transfers(arena, times, machine);
  slow_compute(times, machine);
  return machine;
}

tl_rated_model tl_rated_model_create(const tl_planned_kernels *kernels, const tl_floors *floors,
                                     const tl_rates *rates) {
  tl_arena *arena = tl_arena_create();
  tl_rated_model model = {arena, kernels, TL_NEW_ARRAY(arena, tl_trials *, kernels->count)};
  for (int i = 0; i < kernels->count; i++) {
    tl_problem *problem = TL_NEW(arena, tl_problem);
    tl_search_terms *terms = TL_NEW(arena, tl_search_terms);
    *problem = *kernels->items[i].problem;
    problem->machine = slowed(arena, problem->machine, rates);
    *terms = (tl_search_terms){problem, floors[i], .thread_count = 1};
    model.trials[i] = tl_trials_create(terms);
  }
  return model;
}

void tl_rated_model_destroy(tl_rated_model *model) {
  for (int i = 0; i < model->kernels->count; i++)
    tl_trials_destroy(model->trials[i]);
  tl_arena_destroy(model->arena);
}

double tl_rated_us(const tl_rated_model *model, int kernel, const tl_plan *plan) {
  tl_trials *trials = model->trials[kernel];
  return model->kernels->items[kernel].launch_count *
         tl_cycles_to_us(trials->problem->machine, tl_try_plan(trials, plan)->estimate.cycles);
}

int tl_rated_plans(const tl_rated_model *model, int kernel, int wanted, tl_plan *plans) {
  const tl_problem *problem = model->trials[kernel]->problem;
  tl_plan_request request = {.top_count = wanted, .thread_count = 1, .skips_proof = true};
  tl_job job = {model->arena};
  tl_ranking ranking;
  int count = 0;
  if (tl_rank_plans(&job, problem, &request, &ranking))
    TL_EACH (ranked, ranking.plans)
      count += tl_parse_plan(&job, problem, ranked->spelling, &plans[count]);
  return count;
}
