#include "sim/sim.h"

bool tl_simulate(tl_job *job, const tl_run *run, tl_run_result *result) {
  (void)result;
  return TL_FAIL(job, TL_NOWHERE, "there is no simulated chip for the target `%s`",
                 run->machine->target);
}
