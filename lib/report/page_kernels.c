// What was planned for each kernel: its plans, its work, and where the chosen plan puts it.
#include "report/page.h"

#include "cost/bound.h"
#include "graph/sequence.h"
#include "ir/scalar_code.h"
#include "mapping/limits.h"
#include "report/ranking.h"
#include "support/json.h"

#include <math.h>
#include <string.h>

enum { ALTERNATIVES = 5 };

// A multiply-add is two operations, and any other function of an element is one.
static double count_operations(const tl_problem *problem) {
  const tl_analysis *analysis = problem->analysis;
  double operations = 2 * tl_bound_of(problem).tile_products * pow(analysis->tile_size, 3);
  TL_EACH (item, analysis->program->nodes) {
    const tl_node *node = *item;
    if ((node->kind == TL_NODE_MAP || node->kind == TL_NODE_REDUCE) && tl_uncast(node) == node &&
        analysis->values[node->id].origin == TL_COMPUTED)
      operations += tl_point_count(analysis->program, node->axes | node->reduced);
  }
  return operations;
}

static json_t *axes_json(const tl_schedule *schedule) {
  const tl_analysis *analysis = schedule->problem->analysis;
  json_t *axes = json_array();
  for (int axis = 0; axis < analysis->program->axes.count; axis++) {
    const tl_split *split = &schedule->splits[axis];
    const char *kind = analysis->reduced & tl_axis_bit(axis)      ? "reduced"
                       : analysis->sequential & tl_axis_bit(axis) ? "sequential"
                                                                  : "parallel";
    json_array_append_new(
        axes, json_pack("{ss ss sI sI sI sI sI sI}", "name",
                        analysis->program->axes.items[axis].name, "kind", kind, "extent",
                        (json_int_t)split->extent, "block", (json_int_t)split->block, "cores",
                        (json_int_t)split->cores, "trips", (json_int_t)split->trips, "run",
                        (json_int_t)split->run, "chip_cores", (json_int_t)split->chip_cores));
  }
  return axes;
}

static json_t *spreads_json(const tl_schedule *schedule) {
  json_t *dimensions = json_array();
  for (int d = 0; d < schedule->problem->machine->dimension_count; d++) {
    const tl_spread *spreads = schedule->plan->spreads[d];
    json_t *list = json_array();
    for (int i = 0; i < TL_MAX_SPREADS && spreads[i].cores; i++)
      json_array_append_new(list, json_pack("[ii]", spreads[i].axis, spreads[i].cores));
    json_array_append_new(dimensions, list);
  }
  return dimensions;
}

static void add_streams(tl_arena *arena, const tl_schedule *schedule, const tl_loop *loop,
                        json_t *streams) {
  const tl_machine *machine = schedule->problem->machine;
  for (const tl_step *step = loop->first; step; step = step->next) {
    const tl_stream *stream = step->stream;
    if (step->kind == TL_STEP_LOOP)
      add_streams(arena, schedule, step->loop, streams);
    if ((step->kind != TL_STEP_LOAD && step->kind != TL_STEP_STORE) || !stream->access)
      continue;
    json_t *axes = json_array();
    TL_EACH_AXIS (axis, stream->axes)
      json_array_append_new(axes, json_integer(axis));
    json_array_append_new(
        streams, json_pack("{so sb so so ss}", "name", tl_json_text(arena, stream->access->name),
                           "stores", step->kind == TL_STEP_STORE, "axes", axes, "group",
                           tl_json_integers(stream->group, machine->dimension_count), "mover",
                           machine->movers[stream->mover].name));
  }
}

static void add_mapping(tl_arena *arena, const tl_problem *problem, const char *spelling,
                        json_t *kernel) {
  tl_job quiet = {arena};
  tl_plan plan;
  const tl_schedule *schedule;
  if (!tl_parse_plan(&quiet, problem, spelling, &plan) ||
      !tl_expand_checked(&quiet, problem, &plan, &schedule))
    return;
  json_t *streams = json_array();
  add_streams(arena, schedule, &schedule->root, streams);
  json_object_update_new(kernel, json_pack("{so so so sf}", "axes", axes_json(schedule), "spreads",
                                           spreads_json(schedule), "streams", streams, "operations",
                                           count_operations(problem)));
}

// Where one plan was given, remembered or asked for, a search finds what else there is.
static const tl_ranking *with_alternatives(tl_arena *arena, const tl_ranking *ranking) {
  tl_job quiet = {arena};
  tl_ranking *searched = TL_NEW(arena, tl_ranking);
  tl_plan_request request = {.top_count = ALTERNATIVES, .skips_proof = true};
  return ranking->plans.count == 1 && tl_rank_plans(&quiet, ranking->problem, &request, searched)
             ? searched
             : ranking;
}

static json_t *kernel_json(tl_arena *arena, const char *name, const tl_ranking *ranking,
                           int chosen) {
  const char *spelling = ranking->plans.items[chosen].spelling;
  bool is_scalar = !strcmp(spelling, TL_SCALAR_PLAN);
  json_t *own = tl_ranking_json(ranking);
  json_t *kernel = tl_ranking_json(is_scalar ? ranking : with_alternatives(arena, ranking));
  json_object_del(kernel, "plan_ms"); // the same input gives the same page
  json_object_set(kernel, "chosen", json_array_get(json_object_get(own, "plans"), chosen));
  json_object_set(kernel, "slow_paths", json_object_get(own, "slow_paths"));
  json_object_set_new(kernel, "name", tl_json_text(arena, name));
  json_object_set_new(kernel, "exchange_us", json_real(ranking->plans.items[chosen].exchange_us));
  json_decref(own);
  if (!is_scalar)
    add_mapping(arena, ranking->problem, spelling, kernel);
  return kernel;
}

json_t *tl_page_kernels(tl_arena *arena, const tl_page_subject *subject) {
  const tl_compilation *planned = subject->planned;
  if (!planned->sequence || !planned->kernel_rankings.count)
    return json_pack("[o]", kernel_json(arena, "", subject->ranking, subject->chosen));
  json_t *kernels = json_array();
  for (int i = 0; i < planned->kernel_rankings.count; i++)
    json_array_append_new(kernels, kernel_json(arena, planned->sequence->kernels.items[i]->name,
                                               planned->kernel_rankings.items[i], 0));
  return kernels;
}
