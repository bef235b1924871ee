// The steps of a schedule that a scalar unit does one element at a time.
#ifndef TL_COST_SLOW_PATHS_H
#define TL_COST_SLOW_PATHS_H

#include "cost/model.h"

typedef struct {
  tl_location location;
  const char *what;
  double model_us; // of all its runs on one core
} tl_slow_path;

typedef TL_LIST(tl_slow_path) tl_slow_paths;

tl_slow_paths tl_list_slow_paths(tl_arena *arena, tl_model *model, const tl_schedule *schedule);

#endif
