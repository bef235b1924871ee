// Times as straight lines in the parameters. Simulating is dear, so the optimiser works on these.
#ifndef TL_TUNE_SURROGATE_H
#define TL_TUNE_SURROGATE_H

#include "support/arena.h"

#include <stdbool.h>

// Times are shares of what was measured, so 1 is exact.
typedef struct {
  int row_count, parameter_count;
  double *weights, *times; // by row; rows that are not fitted weigh nothing
  double **slopes;         // by parameter, then by row
  // Each parameter's ratio to its first value counts as a row of this weight, if that is not 0.
  double drift_weight;
  double *drifts, *drift_slopes; // by parameter
} tl_surrogate;

// About the mean relative error, so that a few wild rows cannot drag the rest along.
double tl_surrogate_loss(const tl_surrogate *surrogate, const double *times);
// What the parameters' drifts add to it after these steps.
double tl_surrogate_drift_loss(const tl_surrogate *surrogate, const double *steps);
// Finds the steps within the bounds that give the least loss, and returns that loss.
double tl_surrogate_minimize(const tl_surrogate *surrogate, const double *lowest,
                             const double *highest, double *steps);
// The first parameter whose effect is none, or is that of earlier ones; -1 if there is no such.
// `likest` becomes the earlier one that is most like it, or -1 if it has no effect.
int tl_surrogate_find_unfixed(tl_arena *arena, const tl_surrogate *surrogate, int *likest);

#endif
