#include "sweep/sweep.h"

#include "hw/hw.h"
#include "ir/scalar_code.h"
#include "plan/ranking.h"
#include "support/integer.h"
#include "support/text.h"
#include "sweep/cost.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// MLIR's parser and verifier recurse. Pages that are never touched cost nothing.
enum { STACK_BYTES = 512 << 20 };

enum { MOST_LENDERS = 256 };

typedef TL_LIST(const char *) plan_list;

// Threads take the points in turn. The lock guards all of this, the job's arena too.
typedef struct {
  tl_job *job;
  tl_sweep *sweep;
  const plan_list *found; // by workload; NULL in the first round, which searches
  pthread_mutex_t lock;
  int next, done;
} crew;

static tl_request request_for(tl_arena *arena, MlirContext context, const tl_workload *workload,
                              const tl_design *design) {
  tl_request given = {context, workload->program, workload->options};
  tl_request request = tl_request_without(arena, &given, "hw set threads output");
  TL_APPEND(arena, request.options, (tl_option){"hw", design->hardware});
  TL_EACH (setting, design->settings)
    TL_APPEND(arena, request.options, (tl_option){"set", *setting});
  TL_APPEND(arena, request.options, (tl_option){"threads", "1"});
  TL_APPEND(arena, request.options, (tl_option){"top-k", "1"});
  TL_APPEND(arena, request.options, (tl_option){"no-store", ""});
  return request;
}

static bool load_machine(tl_job *job, const tl_design *design, const tl_machine **machine) {
  return tl_machine_load_with(job, design->hardware, design->settings.items, design->settings.count,
                              machine);
}

//===--- Before any planning ---===//

// Gives each point its cost, or the reason that there is no such machine.
static bool describe_point(tl_job *job, tl_sweep *sweep, int index) {
  tl_point *point = &sweep->points[index];
  tl_job *own = tl_job_create();
  tl_design design = tl_design_at(own->arena, &sweep->space, index);
  const tl_machine *machine;
  bool ok = true;
  point->outcomes = TL_NEW_ARRAY(job->arena, tl_outcome, sweep->workloads.count);
  if (!load_machine(own, &design, &machine))
    point->reason = tl_format(job->arena, "%s", tl_job_error(own));
  else if (sweep->cost && !tl_design_cost(own, sweep->cost, &design, machine, &point->cost))
    ok = TL_FAIL_USAGE(job, "%s", tl_job_error(own));
  else if (!isfinite(point->cost))
    point->reason = "the cost is not a finite number";
  point->has_cost = sweep->cost && !point->reason;
  tl_job_destroy(own);
  return ok;
}

// A program that cannot be read at any point is the user's mistake, and no result.
static bool check_workload(tl_job *job, const tl_sweep *sweep, MlirContext context,
                           const tl_workload *workload) {
  tl_job first = {job->arena};
  for (int i = 0; i < sweep->space.points.count; i++) {
    if (sweep->points[i].reason)
      continue;
    tl_job *own = first.status ? tl_job_create() : &first;
    tl_design design = tl_design_at(own->arena, &sweep->space, i);
    tl_request request = request_for(own->arena, context, workload, &design);
    tl_compilation compilation;
    bool is_read = tl_compile(own, &request, "df-raise", &compilation);
    tl_compilation_release(&compilation);
    if (own != &first)
      tl_job_destroy(own);
    if (is_read)
      return true;
  }
  tl_job_adopt(job, &first);
  return !first.status;
}

static bool prepare(tl_job *job, tl_sweep *sweep) {
  const tl_machine *base;
  bool ok = load_machine(job, &sweep->space.base, &base);
  sweep->points = TL_NEW_ARRAY(job->arena, tl_point, sweep->space.points.count);
  for (int i = 0; ok && i < sweep->space.points.count; i++)
    ok = describe_point(job, sweep, i);
  MlirContext context = tl_context_create();
  TL_EACH (workload, sweep->workloads)
    ok = ok && check_workload(job, sweep, context, workload);
  mlirContextDestroy(context);
  return ok;
}

//===--- Planning ---===//

static void plan_workload(tl_job *job, const tl_execution_options *simulation,
                          const tl_request *request, tl_outcome *outcome) {
  tl_compilation compilation;
  tl_execution execution = {0};
  bool ok = tl_compile(job, request, simulation ? NULL : "df-plan", &compilation) &&
            (!simulation || tl_execute(request, &compilation, simulation, &execution));
  tl_compilation_release(&compilation);
  *outcome = (tl_outcome){0};
  if (!ok)
    return;
  const tl_ranked_plan *best = compilation.ranking->plans.items;
  *outcome = (tl_outcome){best->spelling,
                          best->bottleneck,
                          best->model_us,
                          compilation.ranking->bound_us,
                          execution.result.time_us,
                          !compilation.sequence && strcmp(best->spelling, TL_SCALAR_PLAN) != 0};
}

static tl_request with_plan(tl_arena *arena, const tl_request *request, const char *spelling) {
  tl_request result = tl_request_without(arena, request, "strategy plan pin");
  TL_APPEND(arena, result.options, (tl_option){"plan", spelling});
  return result;
}

// Infinite if the plan does not suit the problem.
static double model_us(const tl_problem *problem, const char *spelling) {
  tl_job *own = tl_job_create();
  tl_plan plan;
  tl_ranking ranking;
  bool suits =
      tl_parse_plan(own, problem, spelling, &plan) &&
      tl_rank_plans(own, problem, &(tl_plan_request){.given = &plan, .top_count = 1}, &ranking);
  double us = suits ? ranking.plans.items->model_us : INFINITY;
  tl_job_destroy(own);
  return us;
}

// A search may miss at one point a plan that it finds at another, and so make a better design look
// worse. A graph keeps its own plans, since its kernels differ from point to point.
static const char *best_of(tl_arena *arena, const tl_request *request, const char *own,
                           const plan_list *others) {
  tl_job quiet = {arena};
  tl_request given = with_plan(arena, request, own);
  tl_compilation compilation;
  const char *best = own;
  if (tl_compile(&quiet, &given, "df-plan", &compilation)) {
    double best_us = model_us(compilation.ranking->problem, own);
    TL_EACH (other, *others) {
      double us = model_us(compilation.ranking->problem, *other);
      best = us < best_us ? *other : best;
      best_us = fmin(best_us, us);
    }
  }
  tl_compilation_release(&compilation);
  return best;
}

static void finish_workload(tl_job *job, const tl_sweep *sweep, const tl_request *request,
                            const plan_list *others, tl_outcome *outcome) {
  const char *best = others->count > 1 && outcome->may_borrow
                         ? best_of(job->arena, request, outcome->plan, others)
                         : outcome->plan;
  tl_request chosen = with_plan(job->arena, request, best);
  if (sweep->simulation || best != outcome->plan)
    plan_workload(job, sweep->simulation, &chosen, outcome);
}

static bool leaves_plan_free(const tl_workload *workload) {
  const char *strategy = tl_option_value(&workload->options, "strategy");
  return !tl_option_value(&workload->options, "pin") && (!strategy || !strcmp(strategy, "search"));
}

// The different plans of a workload, from points that are evenly spread if there are many.
static plan_list plans_found(tl_arena *arena, const tl_sweep *sweep, int w) {
  plan_list found = {0};
  int count = leaves_plan_free(&sweep->workloads.items[w]) ? sweep->space.points.count : 0;
  for (int i = 0; i < count; i += (int)tl_ceil_divide(count, MOST_LENDERS)) {
    const char *plan = sweep->points[i].outcomes[w].plan;
    if (plan && tl_find_name(found.items, found.count, plan) < 0)
      TL_APPEND(arena, found, plan);
  }
  return found;
}

static void keep_outcome(crew *c, tl_point *point, int w, const tl_job *own, tl_outcome outcome) {
  tl_arena *arena = c->job->arena;
  if (own->status == TL_BAD_USAGE)
    (void)TL_FAIL_USAGE(c->job, "%s", tl_job_error(own));
  if (outcome.plan) {
    outcome.plan = tl_format(arena, "%s", outcome.plan);
    outcome.bottleneck = tl_format(arena, "%s", outcome.bottleneck);
  } else {
    point->reason =
        tl_format(arena, "%s%s%s: %s", point->reason ? point->reason : "",
                  point->reason ? " | " : "", c->sweep->workloads.items[w].name, tl_job_error(own));
  }
  point->outcomes[w] = outcome;
}

static void try_workload(crew *c, MlirContext context, int index, int w) {
  const tl_sweep *sweep = c->sweep;
  tl_outcome outcome = sweep->points[index].outcomes[w];
  if (c->found && !outcome.plan)
    return;
  tl_job *own = tl_job_create();
  tl_design design = tl_design_at(own->arena, &sweep->space, index);
  tl_request request = request_for(own->arena, context, &sweep->workloads.items[w], &design);
  if (c->found)
    finish_workload(own, sweep, &request, &c->found[w], &outcome);
  else
    plan_workload(own, NULL, &request, &outcome);
  pthread_mutex_lock(&c->lock);
  keep_outcome(c, &sweep->points[index], w, own, outcome);
  pthread_mutex_unlock(&c->lock);
  tl_job_destroy(own);
}

static void try_point(crew *c, MlirContext context, int index) {
  const tl_sweep *sweep = c->sweep;
  tl_point *point = &sweep->points[index];
  bool has_machine = c->found || !point->reason;
  point->time_us = 0;
  for (int w = 0; has_machine && w < sweep->workloads.count; w++) {
    try_workload(c, context, index, w);
    const tl_outcome *outcome = &point->outcomes[w];
    point->time_us += sweep->workloads.items[w].weight *
                      (c->found && sweep->simulation ? outcome->simulated_us : outcome->model_us);
  }
  point->is_feasible = !point->reason;
}

static void *work(void *argument) {
  crew *c = argument;
  tl_sweep *sweep = c->sweep;
  MlirContext context = tl_context_create();
  pthread_mutex_lock(&c->lock);
  while (c->next < sweep->space.points.count && !c->job->status) {
    int index = c->next++;
    pthread_mutex_unlock(&c->lock);
    try_point(c, context, index);
    pthread_mutex_lock(&c->lock);
    if (!c->job->status && (!c->found || sweep->simulation))
      sweep->progress(c->job->arena, sweep, index, ++c->done, c->found);
  }
  pthread_mutex_unlock(&c->lock);
  mlirContextDestroy(context);
  return NULL;
}

static void try_points(tl_job *job, tl_sweep *sweep, const plan_list *found) {
  crew c = {job, sweep, found, PTHREAD_MUTEX_INITIALIZER};
  int wanted = (int)tl_min(sweep->thread_count, sweep->space.points.count) - 1, started = 0;
  pthread_t *threads = TL_NEW_ARRAY(job->arena, pthread_t, wanted);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  while (started < wanted && !pthread_create(&threads[started], &attributes, work, &c))
    started++;
  pthread_attr_destroy(&attributes);
  work(&c);
  while (started > 0)
    pthread_join(threads[--started], NULL);
}

//===--- The front ---===//

static int by_cost_then_time(const void *left, const void *right) {
  const tl_point *a = *(tl_point *const *)left, *b = *(tl_point *const *)right;
  if (a->cost != b->cost)
    return a->cost < b->cost ? -1 : 1;
  if (a->time_us != b->time_us)
    return a->time_us < b->time_us ? -1 : 1;
  return a < b ? -1 : a > b;
}

// A point is on it if it is faster than all that cost no more. Of equals, the first is.
static void mark_front(tl_arena *arena, tl_sweep *sweep) {
  TL_LIST(tl_point *) feasible = {0};
  for (int i = 0; i < sweep->space.points.count; i++)
    if (sweep->points[i].is_feasible)
      TL_APPEND(arena, feasible, &sweep->points[i]);
  if (feasible.count)
    qsort((void *)feasible.items, feasible.count, sizeof(tl_point *), by_cost_then_time);
  double fastest_us = INFINITY;
  TL_EACH (point, feasible) {
    (*point)->is_best = (*point)->time_us < fastest_us;
    fastest_us = fmin(fastest_us, (*point)->time_us);
  }
}

bool tl_run_sweep(tl_job *job, tl_sweep *sweep) {
  if (!prepare(job, sweep))
    return false;
  try_points(job, sweep, NULL);
  plan_list *found = TL_NEW_ARRAY(job->arena, plan_list, sweep->workloads.count);
  for (int w = 0; w < sweep->workloads.count; w++)
    found[w] = plans_found(job->arena, sweep, w);
  try_points(job, sweep, found);
  mark_front(job->arena, sweep);
  return !job->status;
}
