// What `plan`, `compile` and `run` print: text, or with --json one object.
#ifndef TL_TOOLS_RESULTS_H
#define TL_TOOLS_RESULTS_H

#include "cli.h"
#include "plan/ranking.h"
#include "tune/measure.h"

typedef struct {
  const struct tl_ranking *ranking; // the search's, even if a measurement then chose
  tl_measurements measurements;
  tl_compilation compilation;
  tl_execution execution;
} results;

const tl_ranked_plan *chosen_plan(const results *results);

void print_plans(const invocation *invocation, const results *results);
void print_compiled(const invocation *invocation, const results *results);
void print_run(const invocation *invocation, const results *results);

#endif
