// Whether a problem, and then a plan for it, stays within what the machine has.
#ifndef TL_MAPPING_LIMITS_H
#define TL_MAPPING_LIMITS_H

#include "mapping/schedule.h"

// What no plan can mend: formats that the machine lacks, and reservations that leave no memory.
bool tl_check_problem(tl_job *job, const tl_problem *problem);

// False if the schedule breaks a limit. `job`, unless NULL, gets an error that names it.
bool tl_check_schedule(tl_job *job, const tl_schedule *schedule);

// Expands a plan that a user gave, with every check.
bool tl_expand_checked(tl_job *job, const tl_problem *problem, const tl_plan *plan,
                       const tl_schedule **schedule);

// The bytes of local memory that buffers may take.
int64_t tl_usable_local_bytes(const tl_problem *problem);
// The part of that which concerns off-chip memory; it reads only the problem and the views.
bool tl_check_storages(tl_job *job, const tl_schedule *schedule);
// What a storage takes of each bank, with its padding and a chip's room for others' shards.
int64_t tl_bytes_in_a_bank(const tl_schedule *schedule, int storage);
// Whether the cores along a dimension can combine the partial results of a divided axis.
bool tl_can_combine(const tl_machine *machine, int dimension);

#endif
