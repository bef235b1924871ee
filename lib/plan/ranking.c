#include "plan/ranking.h"

#include "mapping/limits.h"
#include "plan/crew.h"
#include "plan/proof.h"
#include "plan/search.h"
#include "plan/vendor.h"
#include "plan/verdict.h"
#include "support/clock.h"

#include <math.h>
#include <string.h>

const char *const tl_strategy_names[TL_STRATEGY_COUNT] = {
    "search", "naive", "tt-1d", "tt-2d", "ttnn", "paper", "exhaustive", "scalar"};

static void add_plan(tl_arena *arena, tl_ranking *ranking, const tl_trials *trials,
                     const tl_trial *trial) {
  const tl_bound *bound = &trials->terms->floors.bound;
  double products = trial->estimate.tile_products;
  const tl_machine *machine = ranking->problem->machine;
  TL_APPEND(arena, ranking->plans,
            (tl_ranked_plan){
                .spelling = tl_spell_plan(arena, ranking->problem, &trial->plan),
                .model_us = tl_cycles_to_us(machine, trial->estimate.cycles),
                .exposed_us = tl_cycles_to_us(machine, trial->estimate.exposed_cycles),
                .exchange_us = tl_cycles_to_us(machine, trial->estimate.exchange_cycles),
                .bottleneck = tl_resource_name(machine, trial->estimate.bottleneck),
                .dram_bytes = llround(trial->estimate.offchip_bytes),
                .local_peak_bytes = trial->local_bytes,
                .cores_used = trial->core_count,
                .matrix_use = products ? bound->matrix_cycles / trial->estimate.cycles : 0,
                .padding_waste =
                    products > bound->tile_products ? 1 - bound->tile_products / products : 0,
                .why_it_lost = trial == trials->best
                                   ? NULL
                                   : tl_explain_loss(arena, machine, trial, trials->best),
            });
}

// A short list shows different splits of the work rather than one split's many small variations.
static void choose_plans(tl_arena *arena, tl_trials *trials, int wanted, tl_ranking *ranking) {
  enum { SHORT_LIST = 100 };
  const tl_trial *splits[SHORT_LIST], **listed = splits;
  if (wanted > SHORT_LIST || tl_best_splits(trials, wanted, splits) < wanted) {
    listed = trials->all.items;
    tl_sort_trials(listed, trials->all.count);
  }
  for (int i = 0; i < wanted && i < trials->all.count && tl_trial_fits(listed[i]); i++)
    add_plan(arena, ranking, trials, listed[i]);
}

static tl_proof run_strategy(tl_trials *trials, const tl_plan_request *request) {
  switch (request->strategy) {
  case TL_STRATEGY_NAIVE: tl_search_naive(trials); break;
  case TL_STRATEGY_TT_1D: tl_search_multicast_1d(trials); break;
  case TL_STRATEGY_TT_2D: tl_search_multicast_2d(trials); break;
  case TL_STRATEGY_TTNN: tl_search_ttnn(trials); break;
  case TL_STRATEGY_EXHAUSTIVE: return tl_try_every_plan(trials);
  default: tl_search(trials); return request->skips_proof ? (tl_proof){0} : tl_prove_best(trials);
  }
  return (tl_proof){0};
}

static tl_search_terms terms_of(const tl_problem *problem, const tl_plan_request *request,
                                double start_ms) {
  tl_search_terms terms = {
      problem,
      tl_floors_of(problem),
      request->pins,
      .is_paper_space = request->strategy == TL_STRATEGY_PAPER,
      .is_brief = request->is_brief,
      .deadline_ms = request->budget_seconds ? start_ms + 1e3 * request->budget_seconds : 0,
      .thread_count = request->thread_count ? request->thread_count : tl_usual_thread_count(),
  };
  if (request->given) {
    terms.pins.values = *request->given;
    tl_apply_pins(&request->pins, &terms.pins.values);
    memset(&terms.pins.mask, 0xff, sizeof terms.pins.mask);
  }
  return terms;
}

static bool report(tl_job *job, tl_trials *trials, const tl_plan_request *request, tl_proof proof,
                   tl_ranking *ranking) {
  const tl_problem *problem = trials->problem;
  const tl_bound *bound = &trials->terms->floors.bound;
  if (!trials->best)
    return TL_FAIL(job, problem->analysis->program->location,
                   "strategy %s needs a product of matrices whose rows and columns can be spread "
                   "over the cores; use search or naive",
                   tl_strategy_names[request->strategy]);
  if (!tl_trial_fits(trials->best))
    return tl_explain_failure(job, trials, request->given);
  const tl_schedule *best;
  if (!tl_expand_checked(job, problem, &trials->best->plan, &best))
    return false;
  if (!request->given)
    tl_remark_on_idle_pins(job, trials);
  *ranking = (tl_ranking){
      .problem = problem,
      .bound_us = tl_cycles_to_us(problem->machine, bound->cycles),
      .bound_by = bound->matrix_cycles > bound->offchip_cycles ? "matrix unit" : "dram",
      .plans_tried = trials->all.count,
      .floor_us = tl_cycles_to_us(problem->machine, proof.floor_cycles),
      .is_proved_best = proof.is_complete,
      .slow_paths = tl_list_slow_paths(job->arena, trials->model, best),
  };
  TL_EACH (worker, trials->workers)
    ranking->plans_tried += (*worker)->unrecorded_count;
  choose_plans(job->arena, trials, request->top_count, ranking);
  return true;
}

bool tl_rank_plans(tl_job *job, const tl_problem *problem, const tl_plan_request *request,
                   tl_ranking *ranking) {
  double start_ms = tl_now_ms();
  tl_search_terms terms = terms_of(problem, request, start_ms);
  tl_trials *trials = tl_trials_create(&terms);
  tl_proof proof = {0};
  if (request->given)
    tl_try_plan(trials, request->given);
  else
    proof = run_strategy(trials, request);
  bool ok = report(job, trials, request, proof, ranking);
  tl_trials_destroy(trials);
  ranking->plan_ms = tl_now_ms() - start_ms;
  return ok;
}
