// Turns a compiled folder's C into functions that this process can call.
#ifndef TL_SIM_LOADER_H
#define TL_SIM_LOADER_H

#include "sim/trial.h"

typedef struct {
  void *library;
  tl_thread_entry ***entries; // by kernel and thread
} tl_loaded_kernels;

// Uses $CC, cc or clang-22. `header` is the resource that kernels get as "tileloom_sim.h"; its
// TL_KERNEL defines the function that the macro TL_SIM_ENTRY names.
bool tl_load_kernels(tl_job *job, const tl_run *run, const char *header, tl_loaded_kernels *loaded);
void tl_unload_kernels(tl_loaded_kernels *loaded);

#endif
