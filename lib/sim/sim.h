// The simulator, as a device. docs/simulator.md says what it models and checks.
#ifndef TL_SIM_SIM_H
#define TL_SIM_SIM_H

#include "runtime/device.h"

bool tl_simulate(tl_job *job, const tl_run *run, tl_run_result *result);

#endif
