// A Gaussian process: guesses a value, and how far off the guess may be, from those known nearby.
#ifndef TL_TUNE_KRIGING_H
#define TL_TUNE_KRIGING_H

#include "support/arena.h"

typedef struct {
  int count;
  double mean, deviation;
  double *factor;  // the lower Cholesky factor of the known points' correlations
  double *weights; // their values less the mean, solved by that factor
} tl_kriging;

typedef struct {
  double value, deviation;
} tl_guess;

// `distances` is count × count, of which only the lower triangle is read.
tl_kriging tl_kriging_fit(tl_arena *arena, int count, const double *values,
                          const double *distances);
// `distances` are to each known point, and are overwritten.
tl_guess tl_kriging_guess(const tl_kriging *kriging, double *distances);

#endif
