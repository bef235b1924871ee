#include "tune/measure.h"

#include "plan/ranking.h"

#include <stdlib.h>

tl_request tl_request_for_plan(tl_arena *arena, const tl_request *request, const char *spelling) {
  tl_request result = tl_request_without(arena, request, "strategy plan pin top-k");
  TL_APPEND(arena, result.options, (tl_option){"plan", spelling});
  return result;
}

static bool measure(tl_job *job, const tl_request *request, const tl_execution_options *options,
                    tl_measurement *measurement) {
  tl_request unsaved = tl_request_without(job->arena, request, "output emit");
  tl_request trial = tl_request_for_plan(job->arena, &unsaved, measurement->spelling);
  TL_APPEND(job->arena, trial.options, (tl_option){"no-store", ""});
  tl_execution_options timing = {options->device, options->run, options->inputs};
  timing.run.timing_only = true;
  tl_compilation compilation;
  tl_execution execution = {0};
  bool ok = tl_compile(job, &trial, NULL, &compilation) &&
            tl_execute(&trial, &compilation, &timing, &execution);
  tl_compilation_release(&compilation);
  measurement->result = execution.result;
  if (ok && execution.result.time_source == TL_TIME_UNKNOWN)
    return TL_FAIL(job, TL_NOWHERE,
                   "device '%s' reports no time here, so it cannot choose a plan; use --device sim",
                   options->device->name);
  return ok;
}

static int by_time(const void *left, const void *right) {
  const tl_measurement *a = left, *b = right;
  if (a->result.time_us != b->result.time_us)
    return a->result.time_us < b->result.time_us ? -1 : 1;
  return a->rank - b->rank;
}

bool tl_measure_plans(tl_job *job, const tl_request *request, const struct tl_ranking *ranking,
                      int count, const tl_execution_options *options,
                      tl_measurements *measurements) {
  for (int i = 0; i < count && i < ranking->plans.count; i++) {
    tl_measurement measurement = {i, ranking->plans.items[i].spelling,
                                  ranking->plans.items[i].model_us};
    if (!measure(job, request, options, &measurement))
      return false;
    TL_APPEND(job->arena, *measurements, measurement);
  }
  if (measurements->count)
    qsort(measurements->items, measurements->count, sizeof(tl_measurement), by_time);
  return true;
}
