#include "tune/kriging.h"

#include <math.h>

// The values are logarithms of ratios of times, and a distance of 1 is one decision of a plan.
static const double least_deviation = 0.03, reach = 8, noise_share = 0.01;

static double correlation(double distance) {
  return exp(-distance / reach);
}

// Solves the first `count` rows of `factor` x = vector in place, and returns x's square.
static double solve(const tl_kriging *k, int count, double *vector) {
  double square = 0;
  for (int i = 0; i < count; i++) {
    const double *row = &k->factor[i * k->count];
    for (int j = 0; j < i; j++)
      vector[i] -= row[j] * vector[j];
    vector[i] /= row[i];
    square += vector[i] * vector[i];
  }
  return square;
}

tl_kriging tl_kriging_fit(tl_arena *arena, int count, const double *values,
                          const double *distances) {
  tl_kriging k = {count, .factor = TL_NEW_ARRAY(arena, double, count *count),
                  .weights = TL_NEW_ARRAY(arena, double, count)};
  for (int i = 0; i < count; i++) {
    double *row = &k.factor[i * count];
    for (int j = 0; j < i; j++)
      row[j] = correlation(distances[i * count + j]);
    row[i] = sqrt(fmax(1 - solve(&k, i, row), 0) + noise_share);
    k.mean += values[i] / count;
  }
  for (int i = 0; i < count; i++)
    k.weights[i] = values[i] - k.mean;
  k.deviation = fmax(sqrt(solve(&k, count, k.weights) / fmax(count, 1)), least_deviation);
  return k;
}

tl_guess tl_kriging_guess(const tl_kriging *kriging, double *distances) {
  for (int i = 0; i < kriging->count; i++)
    distances[i] = correlation(distances[i]);
  double explained = solve(kriging, kriging->count, distances);
  tl_guess guess = {kriging->mean, kriging->deviation * sqrt(fmax(1 - explained, 0))};
  for (int i = 0; i < kriging->count; i++)
    guess.value += distances[i] * kriging->weights[i];
  return guess;
}
