// The ranking of scalar code, which has one plan.
#include "cost/scalar_code.h"

#include "ir/scalar_code.h"
#include "plan/ranking.h"

#include <math.h>

void tl_rank_scalar_code(tl_arena *arena, const tl_scalar_plan *plan, tl_ranking *ranking) {
  const tl_problem *problem = plan->schedule.problem;
  tl_scalar_estimate estimate = tl_estimate_scalar_code(arena, plan);
  double model_us = tl_cycles_to_us(problem->machine, estimate.cycles);
  *ranking = (tl_ranking){problem, .plans_tried = 1};
  TL_APPEND(arena, ranking->plans,
            (tl_ranked_plan){TL_SCALAR_PLAN, model_us, .bottleneck = "scalar",
                             (int64_t)fmin(estimate.offchip_bytes, 1e18), plan->local_bytes,
                             plan->core_count});
  TL_APPEND(arena, ranking->slow_paths,
            (tl_slow_path){.location = tl_op_location(arena, plan->code),
                           .what = "the whole kernel runs as scalar code",
                           .model_us = model_us});
}
