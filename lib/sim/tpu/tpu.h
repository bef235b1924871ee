// The simulated TPU: chips whose cores have one thread each, which starts DMAs.
#ifndef TL_SIM_TPU_TPU_H
#define TL_SIM_TPU_TPU_H

#include "sim/trial.h"

// Kernels come in the manifest's order. Returns the cycles until the last core ends.
double tl_tpu_run(tl_trial *trial, const tl_manifest_kernel *kernel,
                  tl_thread_entry *const *entries);

#endif
