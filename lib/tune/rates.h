// The cost model for a chip whose parts are slower or faster than its description says.
#ifndef TL_TUNE_RATES_H
#define TL_TUNE_RATES_H

#include "driver/setup.h"
#include "plan/trials.h"

enum { TL_RATE_COUNT = 12 };

// For each group of the machine's fields, the logarithm of how many times longer it takes.
typedef struct {
  double slowness[TL_RATE_COUNT];
} tl_rates;

typedef struct {
  tl_arena *arena;
  const tl_planned_kernels *kernels;
  tl_trials **trials; // by kernel
} tl_rated_model;

// `floors` has one for each kernel, from the description as it is.
tl_rated_model tl_rated_model_create(const tl_planned_kernels *kernels, const tl_floors *floors,
                                     const tl_rates *rates);
void tl_rated_model_destroy(tl_rated_model *model);

// Of all the kernel's launches; infinite if the plan breaks a limit.
double tl_rated_us(const tl_rated_model *model, int kernel, const tl_plan *plan);
// The planner's best plans for the kernel on that chip, each another split; returns how many.
int tl_rated_plans(const tl_rated_model *model, int kernel, int wanted, tl_plan *plans);

#endif
