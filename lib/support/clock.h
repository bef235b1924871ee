// Time on the host, for deadlines and for reporting how long work took.
#ifndef TL_SUPPORT_CLOCK_H
#define TL_SUPPORT_CLOCK_H

#include <time.h>

// Since some fixed moment; it never runs backwards.
static inline double tl_now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

#endif
