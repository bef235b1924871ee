// Recording what the threads do. Calls are wrapped only in a run that is recorded.
#ifndef TL_SIM_TENSIX_RECORDED_H
#define TL_SIM_TENSIX_RECORDED_H

#include "sim/tensix/chip.h"

// For a chip that has its fabric, and a copy of the plain calls. Does nothing unless the trial has
// a recorder.
void tl_tensix_record(tl_tensix_chip *chip, const tl_sim_calls *plain);

#endif
