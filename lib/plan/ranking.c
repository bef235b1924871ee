#include "plan/ranking.h"

#include "cost/bound.h"
#include "mapping/limits.h"
#include "plan/search.h"
#include "plan/vendor.h"

#include <math.h>
#include <string.h>
#include <time.h>

const char *const tl_strategy_names[TL_STRATEGY_COUNT] = {"search", "naive", "tt-1d",
                                                          "tt-2d",  "ttnn",  "scalar"};

static void (*const searches[TL_STRATEGY_SCALAR])(tl_trials *) = {
    tl_search, tl_search_naive, tl_search_multicast_1d, tl_search_multicast_2d, tl_search_ttnn};

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void add_plan(tl_arena *arena, tl_ranking *ranking, const tl_bound *bound,
                     const tl_trial *trial) {
  double products = trial->estimate.tile_products;
  const tl_machine *machine = ranking->problem->machine;
  TL_APPEND(arena, ranking->plans,
            (tl_ranked_plan){
                .spelling = tl_spell_plan(arena, ranking->problem, &trial->plan),
                .model_us = tl_cycles_to_us(machine, trial->estimate.cycles),
                .bottleneck = tl_resource_name(machine, trial->estimate.bottleneck),
                .dram_bytes = llround(trial->estimate.offchip_bytes),
                .local_peak_bytes = trial->local_bytes,
                .cores_used = trial->core_count,
                .matrix_use = products ? bound->matrix_cycles / trial->estimate.cycles : 0,
                .padding_waste =
                    products > bound->tile_products ? 1 - bound->tile_products / products : 0,
            });
}

static bool same_split(const tl_trial *a, const tl_trial *b) {
  return !memcmp(a->plan.block, b->plan.block, sizeof a->plan.block) &&
         !memcmp(a->plan.spreads, b->plan.spreads, sizeof a->plan.spreads);
}

// A short list shows different splits of the work rather than one split's many small variations.
static void choose_plans(tl_arena *arena, tl_trials *trials, int wanted, const tl_bound *bound,
                         tl_ranking *ranking) {
  enum { SHORT_LIST = 100 };
  const tl_trial **all = trials->all.items, *distinct[SHORT_LIST];
  int fitting = 0, found = 0;
  for (int i = 0; i < trials->all.count; i++)
    if (tl_trial_fits(all[i]))
      all[fitting++] = all[i];
  tl_sort_trials(all, fitting);
  for (int i = 0; wanted <= SHORT_LIST && found < wanted && i < fitting; i++) {
    int twin = 0;
    while (twin < found && !same_split(distinct[twin], all[i]))
      twin++;
    if (twin == found)
      distinct[found++] = all[i];
  }
  for (int i = 0; i < wanted && i < fitting; i++)
    add_plan(arena, ranking, bound, found == wanted ? distinct[i] : all[i]);
}

// Names the limit that the smallest plan still breaks.
static bool explain_failure(tl_job *job, const tl_trials *trials) {
  const tl_schedule *schedule;
  tl_expand_checked(job, trials->problem, &trials->best->plan, &schedule);
  TL_EACH (diagnostic, job->diagnostics)
    if (diagnostic->severity == TL_ERROR)
      diagnostic->message = tl_format(
          job->arena, "no plan fits; with the smallest (%s), %s",
          tl_spell_plan(job->arena, trials->problem, &trials->best->plan), diagnostic->message);
  return false;
}

bool tl_rank_plans(tl_job *job, const tl_problem *problem, const tl_plan_request *request,
                   tl_ranking *ranking) {
  double start_ms = now_ms();
  tl_pins pins = request->pins;
  if (request->given) {
    const tl_schedule *schedule;
    pins.values = *request->given;
    tl_apply_pins(&request->pins, &pins.values);
    memset(&pins.mask, 0xff, sizeof pins.mask);
    if (!tl_expand_checked(job, problem, &pins.values, &schedule))
      return false;
  }
  tl_trials *trials = tl_trials_create(problem, &pins);
  if (request->given)
    tl_try_plan(trials, request->given);
  else
    searches[request->strategy](trials);
  if (!trials->best) {
    tl_trials_destroy(trials);
    return TL_FAIL(job, problem->analysis->program->location,
                   "strategy %s needs a product of matrices whose rows and columns can be spread "
                   "over the cores; use search or naive",
                   tl_strategy_names[request->strategy]);
  }

  tl_bound bound = tl_bound_of(problem);
  *ranking = (tl_ranking){
      .problem = problem,
      .bound_us = tl_cycles_to_us(problem->machine, bound.cycles),
      .bound_by = bound.matrix_cycles > bound.offchip_cycles ? "matrix unit" : "dram",
      .plans_tried = trials->all.count,
  };
  bool ok = tl_trial_fits(trials->best) || explain_failure(job, trials);
  const tl_schedule *best;
  if (ok && tl_expand_checked(job, problem, &trials->best->plan, &best)) {
    ranking->slow_paths = tl_list_slow_paths(job->arena, trials->model, best);
    choose_plans(job->arena, trials, request->top_count, &bound, ranking);
  }
  tl_trials_destroy(trials);
  ranking->plan_ms = now_ms() - start_ms;
  return ok;
}
