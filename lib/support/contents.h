// The data of a launch's tensors: reading or making it up, saving it, and comparing two results.
//
// A `const bool *` holds a flag for each storage; NULL stands for all of them.
#ifndef TL_SUPPORT_CONTENTS_H
#define TL_SUPPORT_CONTENTS_H

#include "support/launch.h"

// Reads `inputs`/NAME.npy for each tensor. Where `inputs` is NULL or lacks the file, the tensor is
// made up from its `init` and the seed. Storages that are not wanted get NULL. The job owns the
// memory.
bool tl_contents_make(tl_job *job, const tl_launch *launch, const char *inputs, uint64_t seed,
                      const bool *wanted, tl_contents *contents);
bool tl_contents_copy(tl_job *job, const tl_launch *launch, const tl_contents *from,
                      tl_contents *copy);

// Writes `folder`/NAME.npy for each tensor that views a written storage.
bool tl_contents_write(tl_job *job, const tl_launch *launch, const tl_contents *contents,
                       const bool *written, const char *folder);

typedef struct {
  const char *name; // of the tensor
  bool matches;
  double norm_error;        // |got - expected| / |expected|, over the finite elements
  double peak_error;        // the worst element's error, over the largest expected magnitude
  int64_t exact_mismatches; // integers and non-finite values that differ
  const char *summary;      // for people; names the worst element if the tensor does not match
} tl_comparison;

typedef TL_LIST(tl_comparison) tl_comparisons;

// Compares each tensor that views a chosen storage, and returns whether all match. A tensor matches
// if its norm error is within `tolerance`, its peak error within twice that, and it has no exact
// mismatch. Nothing is reported to the job.
bool tl_contents_compare(tl_arena *arena, const tl_launch *launch, const tl_contents *got,
                         const tl_contents *expected, const bool *chosen, double tolerance,
                         tl_comparisons *comparisons);

#endif
