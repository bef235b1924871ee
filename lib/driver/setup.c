#include "driver/setup.h"

#include "graph/sequence.h"
#include "ir/scalar_code.h"
#include "plan/ranking.h"
#include "support/text.h"

#include <string.h>

static bool add_kernel(tl_job *job, const tl_ranking *ranking, const char *name, int launch_count,
                       tl_planned_kernels *kernels) {
  const char *spelling = ranking->plans.items->spelling;
  tl_planned_kernel *kernel =
      TL_APPEND(job->arena, *kernels, (tl_planned_kernel){name, .launch_count = launch_count});
  if (!strcmp(spelling, TL_SCALAR_PLAN))
    return true;
  kernel->problem = ranking->problem;
  return tl_parse_plan(job, kernel->problem, spelling, &kernel->plan);
}

bool tl_list_planned_kernels(tl_job *job, const tl_compilation *compilation,
                             tl_planned_kernels *kernels) {
  if (!compilation->kernel_rankings.count)
    return add_kernel(job, compilation->ranking, NULL, 1, kernels);
  for (int i = 0; i < compilation->kernel_rankings.count; i++) {
    const tl_sequence_kernel *kernel = compilation->sequence->kernels.items[i];
    if (!add_kernel(job, compilation->kernel_rankings.items[i], kernel->name, kernel->launch_count,
                    kernels))
      return false;
  }
  return true;
}

static void *copy_of(tl_arena *arena, const void *items, int count, size_t item_bytes) {
  void *copy = tl_arena_allocate(arena, count, item_bytes);
  return count ? memcpy(copy, items, count * item_bytes) : copy;
}

static const char *spell_by_position(tl_arena *arena, const tl_planned_kernel *kernel) {
  tl_problem problem = *kernel->problem;
  tl_analysis analysis = *problem.analysis;
  tl_program program = *analysis.program;
  problem.analysis = &analysis;
  analysis.program = &program;
  program.axes.items = copy_of(arena, program.axes.items, program.axes.count, sizeof(tl_axis));
  analysis.accesses.items =
      copy_of(arena, analysis.accesses.items, analysis.accesses.count, sizeof(tl_access));
  for (int i = 0; i < program.axes.count; i++)
    program.axes.items[i].name = tl_format(arena, "#%d", i);
  for (int i = 0; i < analysis.accesses.count; i++)
    analysis.accesses.items[i].name = tl_format(arena, "#%d", i);
  return tl_spell_plan(arena, &problem, &kernel->plan);
}

tl_setup tl_spell_setup(tl_arena *arena, const tl_planned_kernels *kernels, const char *switches) {
  tl_text plan = {arena}, positions = {arena};
  for (int i = 0; i < kernels->count; i++) {
    const tl_planned_kernel *kernel = &kernels->items[i];
    if (kernel->name) {
      tl_text_print(&plan, "%s%s: ", i ? "; " : "", kernel->name);
      tl_text_print(&positions, "%s#%d: ", i ? "; " : "", i);
    }
    const tl_problem *problem = kernel->problem;
    tl_text_print(&plan, "%s",
                  problem ? tl_spell_plan(arena, problem, &kernel->plan) : TL_SCALAR_PLAN);
    tl_text_print(&positions, "%s", problem ? spell_by_position(arena, kernel) : TL_SCALAR_PLAN);
  }
  return (tl_setup){tl_text_string(&plan), tl_text_string(&positions), switches};
}

bool tl_request_for_setup(tl_job *job, const tl_request *request, const tl_setup *setup,
                          tl_request *result) {
  *result = tl_request_without(job->arena, request, "strategy plan pin");
  if (*setup->positions)
    TL_APPEND(job->arena, result->options, (tl_option){"plan", setup->positions});
  return tl_options_parse(job, setup->switches, TL_GRAPH_SWITCHES, &result->options);
}
