// The simulated Tenstorrent chip: a mesh of Tensix cores that run tileloom_kernel.h.
#ifndef TL_SIM_TENSIX_TENSIX_H
#define TL_SIM_TENSIX_TENSIX_H

#include "sim/trial.h"

// Runs one kernel to its end, and returns the cycles that it took.
double tl_tensix_run(tl_trial *trial, const tl_manifest_kernel *kernel,
                     tl_thread_entry *const *entries);
// The same for several, on cores of their own, which share the networks and the banks.
double tl_tensix_run_step(tl_trial *trial, const tl_manifest_kernel *kernels, int count,
                          tl_thread_entry **const *entries);

#endif
