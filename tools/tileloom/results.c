#include "results.h"

#include "driver/folder.h"
#include "report/graph.h"
#include "report/ranking.h"
#include "support/text.h"

#include <math.h>

const tl_ranked_plan *chosen_plan(const results *results) {
  int rank = results->measurements.count ? results->measurements.items[0].rank : 0;
  return &results->ranking->plans.items[rank];
}

static const char *time_label(const tl_run_result *result) {
  return result->time_source == TL_TIME_MEASURED ? "on silicon" : "simulated";
}

static void set_time(json_t *object, const tl_run_result *result) {
  if (result->time_source != TL_TIME_UNKNOWN)
    json_object_set_new(object, result->time_source == TL_TIME_MEASURED ? "device_us" : "sim_us",
                        json_real(result->time_us));
}

// JSON has no infinity or NaN.
static json_t *real_or_null(double value) {
  return isfinite(value) ? json_real(value) : json_null();
}

static void print_measurements(const tl_measurements *measurements) {
  if (!measurements->count)
    return;
  printf("The model's best %d, fastest first as run:\n", measurements->count);
  TL_EACH (measurement, *measurements)
    printf("  #%-3d %10.1f us %s, %10.1f us model  %s\n", measurement->rank + 1,
           measurement->result.time_us, time_label(&measurement->result), measurement->model_us,
           measurement->spelling);
  putchar('\n');
}

// The plans that were run come first, in the order of their times.
static json_t *plans_json(const results *results) {
  json_t *object = tl_ranking_json(results->ranking);
  json_t *plans = json_object_get(object, "plans"), *by_model = json_copy(plans);
  for (int i = 0; i < results->measurements.count; i++) {
    const tl_measurement *measurement = &results->measurements.items[i];
    json_array_set(plans, i, json_array_get(by_model, measurement->rank));
    set_time(json_array_get(plans, i), &measurement->result);
  }
  json_decref(by_model);
  tl_add_graph_json(&results->compilation, object);
  return object;
}

void print_plans(const invocation *invocation, const results *results) {
  if (has_flag(invocation, "json")) {
    print_json(plans_json(results));
    return;
  }
  if (results->compilation.kernel_rankings.count)
    tl_print_kernels(invocation->job->arena, &results->compilation, stdout);
  else
    tl_print_ranking(invocation->job->arena, results->ranking, stdout);
  tl_print_memory(invocation->job->arena, &results->compilation, stdout);
  if (results->measurements.count)
    putchar('\n');
  print_measurements(&results->measurements);
}

static json_t *plan_json(const results *results) {
  json_t *object = tl_plan_summary(results->ranking, chosen_plan(results));
  json_object_set_new(object, "plan_ms", json_real(results->ranking->plan_ms));
  json_object_set_new(object, "store_hit", json_boolean(results->compilation.store_hit));
  if (results->measurements.count)
    set_time(object, &results->measurements.items[0].result);
  tl_add_graph_json(&results->compilation, object);
  return object;
}

// A graph's plan has a line for each kernel.
static void print_plan(const results *results) {
  fputs("plan     ", stdout);
  for (const char *at = chosen_plan(results)->spelling; *at; at++)
    printf(*at == ';' ? "%c\n        " : "%c", *at);
  fputs("\ntime     ", stdout);
}

static void print_estimates(const results *results) {
  printf("%.1f us model, %.1f us bound; the model leaves %.1f us of latency exposed\n",
         chosen_plan(results)->model_us, results->ranking->bound_us,
         chosen_plan(results)->exposed_us);
  if (results->compilation.store_hit)
    puts("store    hit: this plan is from the tuning store");
}

void print_compiled(const invocation *invocation, const results *results) {
  const tl_files *files = &results->compilation.files;
  if (has_flag(invocation, "json")) {
    json_t *object = plan_json(results), *names = json_array();
    TL_EACH (file, *files)
      json_array_append_new(names, json_string(file->name));
    json_object_set_new(object, "files", names);
    print_json(object);
    return;
  }
  print_measurements(&results->measurements);
  print_plan(results);
  print_estimates(results);
  TL_EACH (file, *files)
    printf("%-8s %s/%s\n", file == files->items ? "wrote" : "",
           tl_option_value(&invocation->options, "output"), file->name);
}

static json_t *comparisons_json(const tl_comparisons *comparisons) {
  json_t *list = json_array();
  TL_EACH (comparison, *comparisons)
    json_array_append_new(list, json_pack("{ss sb so so sI}", "tensor", comparison->name, "matches",
                                          comparison->matches, "norm_error",
                                          real_or_null(comparison->norm_error), "peak_error",
                                          real_or_null(comparison->peak_error), "exact_mismatches",
                                          (json_int_t)comparison->exact_mismatches));
  return list;
}

static json_t *run_json(const invocation *invocation, const results *results) {
  json_t *object = plan_json(results);
  json_object_update_new(object, tl_run_summary(&results->execution.result));
  if (has_flag(invocation, "check"))
    json_object_set_new(object, "check", comparisons_json(&results->execution.comparisons));
  return object;
}

void print_run(const invocation *invocation, const results *results) {
  if (has_flag(invocation, "json")) {
    print_json(run_json(invocation, results));
    return;
  }
  tl_arena *arena = invocation->job->arena;
  const tl_run_result *result = &results->execution.result;
  const tl_ranked_plan *plan = chosen_plan(results);
  print_measurements(&results->measurements);
  print_plan(results);
  if (result->time_source != TL_TIME_UNKNOWN)
    printf("%.1f us %s, ", result->time_us, time_label(result));
  print_estimates(results);
  bool counted = result->dram_bytes >= 0;
  printf("traffic  %s to and from DRAM (%s)\n",
         tl_format_bytes(arena, counted ? result->dram_bytes : plan->dram_bytes),
         counted ? time_label(result) : "model");
  printf("cores    %d, each with up to %s of buffers\n", result->cores_used,
         tl_format_bytes(arena, result->local_peak_bytes));
  TL_EACH (comparison, results->execution.comparisons)
    printf("check    %s %s: %s\n", comparison->name, comparison->matches ? "ok" : "WRONG",
           comparison->summary);
  if (has_flag(invocation, "check") && !results->execution.comparisons.count)
    puts("check    the program writes no tensor");
}
