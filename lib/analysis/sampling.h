// Where a predicate is expected to hold. The contents that a launch lists guide cost and balance,
// and never correctness.
#ifndef TL_ANALYSIS_SAMPLING_H
#define TL_ANALYSIS_SAMPLING_H

#include "ir/node.h"

typedef struct {
  const tl_program *program;
  const tl_node *predicate;
  tl_nodes nodes;
  int64_t *values; // by node id
} tl_sampler;

// False if the predicate needs a float, a reduction, or contents that the launch does not list.
bool tl_sampler_make(tl_arena *arena, const tl_program *program, const tl_node *predicate,
                     tl_sampler *sampler);
// `point` has a position for each axis.
bool tl_holds_at(const tl_sampler *sampler, const int64_t *point);
// The share of all points at which it holds, from an evenly spread sample.
double tl_live_share(const tl_sampler *sampler);

#endif
