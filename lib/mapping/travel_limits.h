// Whether a load can travel in the way that its plan says.
#ifndef TL_MAPPING_TRAVEL_LIMITS_H
#define TL_MAPPING_TRAVEL_LIMITS_H

#include "mapping/schedule.h"

// `job`, unless NULL, gets an error that says what would work.
bool tl_check_travel(tl_job *job, const tl_schedule *schedule, const tl_step *step);

#endif
