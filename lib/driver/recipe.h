// From a request to a recipe that needs none of the user's files, and back.
#ifndef TL_DRIVER_RECIPE_H
#define TL_DRIVER_RECIPE_H

#include "driver/pipeline.h"
#include "store/workloads.h"

// The compilation has begun, and has its module still.
bool tl_make_recipe(tl_job *job, const tl_request *request, const tl_compilation *compilation,
                    tl_recipe *recipe);
// Puts the workload in the store, in place of any earlier recipe for it.
bool tl_keep_workload(tl_database *store, const tl_request *request,
                      const tl_compilation *compilation, const tl_workload *workload);

// Writes the program and the launch to `folder`. The request has no context yet, and uses no store.
bool tl_follow_recipe(tl_job *job, const tl_recipe *recipe, const char *folder,
                      tl_request *request);

#endif
