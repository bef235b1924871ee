// Setups: a compilation's plans and switches, in the form that the store keeps.
#ifndef TL_DRIVER_SETUP_H
#define TL_DRIVER_SETUP_H

#include "driver/pipeline.h"
#include "store/workloads.h"

// The options of a graph that change its speed and nothing else, separated by spaces.
#define TL_GRAPH_SWITCHES "no-fuse no-resident"

typedef struct {
  const char *name;          // NULL unless it is one of a graph's several
  const tl_problem *problem; // NULL for scalar code
  tl_plan plan;
  int launch_count;
} tl_planned_kernel;

typedef TL_LIST(tl_planned_kernel) tl_planned_kernels;

// `compilation` has been through df-plan.
bool tl_list_planned_kernels(tl_job *job, const tl_compilation *compilation,
                             tl_planned_kernels *kernels);
tl_setup tl_spell_setup(tl_arena *arena, const tl_planned_kernels *kernels, const char *switches);

// The request, with the setup's switches and, if it has one, its plan.
bool tl_request_for_setup(tl_job *job, const tl_request *request, const tl_setup *setup,
                          tl_request *result);

#endif
