// What one kernel cannot do is done by several in turn, which hand values on in off-chip memory.
#ifndef TL_MAPPING_STAGES_H
#define TL_MAPPING_STAGES_H

#include "mapping/plan.h"

typedef struct {
  tl_problem problem;
  const char *purpose; // of all but the last: what it does, and why
  tl_location location;
} tl_stage;

// In the order in which they run. Most programs have one. The last has all the storages.
typedef TL_LIST(tl_stage) tl_stages;

// Analyses the program. `setting` is a problem that lacks only its analysis.
bool tl_divide_into_stages(tl_job *job, tl_program *program, const tl_problem *setting,
                           tl_stages *stages);

#endif
