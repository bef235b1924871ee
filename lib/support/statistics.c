#include "support/statistics.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

double tl_quantile(double *values, int count, double share) {
  if (count == 0)
    return 0;
  qsort(values, count, sizeof *values, by_value);
  double place = share * (count - 1), below = values[(int)floor(place)];
  return below + (values[(int)ceil(place)] - below) * (place - floor(place));
}
