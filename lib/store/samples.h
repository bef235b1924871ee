// The times that searches have measured, for a search to resume from and a description to fit to.
#ifndef TL_STORE_SAMPLES_H
#define TL_STORE_SAMPLES_H

#include "store/workloads.h"

typedef struct {
  const char *device;
  tl_setup setup; // without its plan's names
  double time_us;
} tl_sample;

typedef TL_LIST(tl_sample) tl_samples;

bool tl_store_add_sample(tl_database *store, const tl_workload *workload, const tl_sample *sample);
// The time is zero unless this compiler has measured the same.
bool tl_store_find_sample(tl_database *store, const tl_workload *workload, tl_sample *sample);
// Those of this compiler, and the mean of each plan's profiled runs; fastest first.
bool tl_store_list_samples(tl_database *store, const tl_workload *workload, tl_samples *samples);

#endif
