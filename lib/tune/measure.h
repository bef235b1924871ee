// Choosing among the model's best plans by running them.
#ifndef TL_TUNE_MEASURE_H
#define TL_TUNE_MEASURE_H

#include "driver/execution.h"

typedef struct {
  int rank; // in the model's ranking, from 0
  const char *spelling;
  double model_us;
  tl_run_result result;
} tl_measurement;

typedef TL_LIST(tl_measurement) tl_measurements;

// Times the first `count` plans of a ranking made for `request`, and lists them fastest first.
bool tl_measure_plans(tl_job *job, const tl_request *request, const struct tl_ranking *ranking,
                      int count, const tl_execution_options *options,
                      tl_measurements *measurements);

// The request, with one plan in place of the search.
tl_request tl_request_for_plan(tl_arena *arena, const tl_request *request, const char *spelling);

#endif
