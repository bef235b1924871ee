// Planning: the search for the best plans under the cost model.
#ifndef TL_PLAN_RANKING_H
#define TL_PLAN_RANKING_H

#include "cost/slow_paths.h"
#include "mapping/scalar_code.h"
#include "mapping/spelling.h"

typedef struct {
  const char *spelling;
  double model_us;
  double exposed_us; // of that: the latency for which the bottleneck waits
  const char *bottleneck;
  int64_t dram_bytes, local_peak_bytes;
  int cores_used;
  double matrix_use;       // the share of all cores' peak that useful products take
  double padding_waste;    // the share of the products done that is padding
  double exchange_us;      // the part of the time that exchanges between chips add
  const char *why_it_lost; // NULL for the first
} tl_ranked_plan;

typedef struct tl_ranking {
  const tl_problem *problem;
  double bound_us, plan_ms;
  const char *bound_by; // NULL for scalar code, whose bound is zero
  int64_t plans_tried;
  // After a search of the whole space: the model puts no plan in it below this. Otherwise zero.
  double floor_us;
  bool is_proved_best;
  TL_LIST(tl_ranked_plan) plans; // best first
  tl_slow_paths slow_paths;      // of the best
} tl_ranking;

typedef enum {
  TL_STRATEGY_SEARCH,
  TL_STRATEGY_NAIVE,
  TL_STRATEGY_TT_1D,
  TL_STRATEGY_TT_2D,
  TL_STRATEGY_TTNN,
  TL_STRATEGY_PAPER,
  TL_STRATEGY_EXHAUSTIVE,
  TL_STRATEGY_SCALAR,
  TL_STRATEGY_COUNT
} tl_strategy;
extern const char *const tl_strategy_names[TL_STRATEGY_COUNT];

typedef struct {
  tl_strategy strategy;
  const tl_plan *given; // if not NULL, the only plan to consider
  tl_pins pins;
  int top_count;
  double budget_seconds; // zero for the usual search, whose length does not depend on the clock
  int thread_count;      // zero for the usual number
  bool skips_proof;      // for those who compare many programs
  bool is_brief;         // likewise: few placements are looked into
} tl_plan_request;

bool tl_rank_plans(tl_job *job, const tl_problem *problem, const tl_plan_request *request,
                   tl_ranking *ranking);
void tl_rank_scalar_code(tl_arena *arena, const tl_scalar_plan *plan, tl_ranking *ranking);

#endif
