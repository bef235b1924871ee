// The simulated Tenstorrent chip: a mesh of Tensix cores that run tileloom_kernel.h.
#ifndef TL_SIM_TENSIX_TENSIX_H
#define TL_SIM_TENSIX_TENSIX_H

#include "sim/trial.h"

// Runs kernels at once, on cores of their own, and returns the cycles until the last one ends.
double tl_tensix_run_step(tl_trial *trial, const tl_manifest_kernel *kernels, int count,
                          tl_thread_entry **const *entries);

#endif
