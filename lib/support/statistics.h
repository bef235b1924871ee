#ifndef TL_SUPPORT_STATISTICS_H
#define TL_SUPPORT_STATISTICS_H

// Sorts the values, and interpolates among them: 0.5 gives the median. Zero if there are none.
double tl_quantile(double *values, int count, double share);

#endif
