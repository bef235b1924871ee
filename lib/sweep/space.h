// The design points of a sweep: which fields vary, and over what values.
#ifndef TL_SWEEP_SPACE_H
#define TL_SWEEP_SPACE_H

#include "support/job.h"

// Hardware, and the settings that change it.
typedef struct {
  const char *hardware;
  TL_LIST(const char *) settings;
} tl_design;

// One --vary: fields that change in step. The path `hw` is the hardware itself.
typedef struct {
  const char *name; // its paths, as given
  TL_LIST(const char *) paths;
  TL_LIST(const char **) values; // each has a text for every path
} tl_variation;

// A point takes one value of each variation, or with -1 leaves those fields as they are.
typedef struct {
  tl_design base;
  TL_LIST(tl_variation) variations;
  TL_LIST(const int *) points;
} tl_space;

// `text` is PATH[,PATH...]=VALUES, as docs/sweeps.md describes.
bool tl_add_variation(tl_job *job, tl_space *space, const char *text);
// Every combination; or with `alone` the base, then each value by itself.
bool tl_list_points(tl_job *job, tl_space *space, bool alone);

tl_design tl_design_at(tl_arena *arena, const tl_space *space, int point);
// "4", or "4:8" where fields in step differ.
const char *tl_value_text(tl_arena *arena, const tl_variation *variation, int value);
// "x.cores=4 clock=1GHz".
const char *tl_point_text(tl_arena *arena, const tl_space *space, int point);

#endif
