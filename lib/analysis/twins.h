// Values that are the same function of different axes, such as a vector that a program uses both
// down the rows of a matrix and along its columns.
#ifndef TL_ANALYSIS_TWINS_H
#define TL_ANALYSIS_TWINS_H

#include "analysis/analysis.h"

// Each axis of one value, and the other's in its place.
typedef struct {
  tl_axes from, to;
  int8_t of[TL_MAX_AXES];
} tl_renaming;

// Whether `other` is `node` with some axes renamed to others as long.
bool tl_are_twins(const tl_program *program, const tl_node *node, const tl_node *other,
                  tl_renaming *renaming);

// An earlier value that equals a later one, once its axis `own` is called `other`.
typedef struct tl_twin {
  const tl_node *node; // NULL if there is none
  int own, other;      // -1 if they are equal as they stand
} tl_twin;

// Sets `twins`, for loads and reductions, and counts each twin as a use.
void tl_find_twins(tl_arena *arena, tl_analysis *analysis, tl_value_facts *values);

#endif
