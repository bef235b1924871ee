// What lets a compiled folder run again without planning. Its compiled-from/ holds the program, the
// launch and the hardware, and an index of the files, the tensors and the plan.
#ifndef TL_DRIVER_FOLDER_H
#define TL_DRIVER_FOLDER_H

#include "driver/pipeline.h"
#include "plan/ranking.h"
#include "runtime/executable.h"

#include <jansson.h>

// The keys that `tileloom compile --json` and the index share. The caller owns the object.
json_t *tl_plan_summary(const tl_ranking *ranking, const tl_ranked_plan *plan);

// Adds compiled-from/ to the files of a compilation that has been through every pass.
bool tl_add_origin(const tl_request *request, tl_compilation *compilation,
                   const tl_ranked_plan *plan);

// Reads the files that a folder's index lists, and any other headers beside the kernels.
bool tl_read_folder(tl_job *job, const char *folder, tl_files *files);
// Checks the index among the files. The caller owns it.
bool tl_read_index(tl_job *job, const tl_files *files, json_t **index);
bool tl_executable_of_index(tl_job *job, const tl_files *files, const json_t *index,
                            tl_executable *executable);
// Fails for a folder whose kernels no device of ours runs.
bool tl_check_runnable(tl_job *job, const json_t *index);

// `request->program` is a folder. Turns the request into one for the folder's program and launch,
// and for its hardware unless the request names some.
bool tl_request_of_folder(tl_job *job, tl_request *request);
// Does that, and gives what tl_execute needs of its compilation, with a ranking of the one plan.
bool tl_reopen_folder(tl_job *job, tl_request *request, tl_compilation *compilation);

#endif
