// Plans a set of workloads anew at each of many designs.
#ifndef TL_SWEEP_SWEEP_H
#define TL_SWEEP_SWEEP_H

#include "driver/execution.h"
#include "sweep/space.h"

#include <jansson.h>

typedef struct {
  const char *name, *program;
  tl_options options; // all but the hardware's
  double weight;      // in a point's time
} tl_workload;

// One workload at one point.
typedef struct {
  const char *plan, *bottleneck; // NULL if it cannot run there
  double model_us, bound_us, simulated_us;
  bool may_borrow; // the plan of another point
} tl_outcome;

typedef struct {
  bool is_feasible, has_cost;
  bool is_best; // on the Pareto front of cost and time; without a cost, the fastest
  double time_us, cost;
  const char *reason; // why it is not feasible, or NULL
  tl_outcome *outcomes;
} tl_point;

typedef struct tl_sweep {
  tl_space space;
  TL_LIST(tl_workload) workloads;
  const char *cost;                       // an expression, or NULL
  const tl_execution_options *simulation; // NULL for the model's times
  int thread_count;
  // Called from one thread at a time, with how many points have been planned, or then simulated.
  void (*progress)(tl_arena *arena, const struct tl_sweep *sweep, int point, int done,
                   bool is_simulated);
  tl_point *points;
} tl_sweep;

// Fails for what is wrong at every point alike, such as a program that cannot be read.
bool tl_run_sweep(tl_job *job, tl_sweep *sweep);

const char *tl_sweep_table(tl_arena *arena, const tl_sweep *sweep);
const char *tl_sweep_csv(tl_arena *arena, const tl_sweep *sweep);
json_t *tl_sweep_json(tl_arena *arena, const tl_sweep *sweep);
const char *tl_sweep_plot(tl_arena *arena, const tl_sweep *sweep); // in SVG

#endif
