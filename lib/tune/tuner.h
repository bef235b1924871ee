// Tuning a store's workloads, and re-checking its entries. docs/tuning.md describes both.
#ifndef TL_TUNE_TUNER_H
#define TL_TUNE_TUNER_H

#include "driver/options.h"
#include "store/entries.h"
#include "tune/workers.h"

#include <stdint.h>

typedef struct {
  const char *store;   // a path
  tl_options hardware; // `hw` and `set`, if they are to replace the workloads' own
  tl_rig rig;
  tl_pools pools;
  int effort;            // the most measurements that one search takes
  double budget_seconds; // zero for no limit
  uint64_t seed;
  FILE *progress;
} tl_tuning;

// What became of one workload.
typedef struct {
  tl_workload workload;
  // The new entry's event; or else "valid", "skipped", "unfinished" or "failed"
  const char *result;
  const char *reason;
  tl_entry entry;           // revision 0 unless one was added
  TL_LIST(double) times_us; // of the search, in order; infinite where a candidate failed
  int resumed_count;        // of those, how many the store had
} tl_outcome;

// Each has its workload, and the calls below fill in the rest.
typedef TL_LIST(tl_outcome) tl_outcomes;

// Whether the entry already answers for such a search.
bool tl_is_tuned(tl_arena *arena, const tl_tuning *tuning, const tl_workload *workload,
                 const tl_entry *entry);

// Workloads are taken in order, a few at a time. One that fails does not stop the others, and is no
// error of the job.
bool tl_tune(tl_job *job, const tl_tuning *tuning, tl_outcomes *outcomes);
bool tl_validate(tl_job *job, const tl_tuning *tuning, tl_outcomes *outcomes);

#endif
