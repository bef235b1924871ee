// Random numbers that are the same on every host.
#ifndef TL_SUPPORT_RANDOM_H
#define TL_SUPPORT_RANDOM_H

#include <stdint.h>

enum { TL_NORMAL_BATCH = 1024 };

// SplitMix64.
static inline uint64_t tl_next_random(uint64_t *state) {
  uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
  mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
  return mixed ^ mixed >> 31;
}

// Normally distributed, each from one random word.
void tl_draw_normals(uint64_t *state, float normals[TL_NORMAL_BATCH]);

#endif
