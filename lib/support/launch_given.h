// A launch as its file and flags give it, before it is matched to a program.
#ifndef TL_SUPPORT_LAUNCH_GIVEN_H
#define TL_SUPPORT_LAUNCH_GIVEN_H

#include "support/launch.h"

// A scalar's type is i64 if it is a whole number, else fp64.
typedef struct {
  tl_argument value; // its name is NULL in a list
  const char *base, *sharding;
  tl_dtype store_as;
  tl_local_home local;
  bool has_strides, has_offset;
} tl_given_argument;

typedef struct {
  tl_location location, grid_location;
  bool has_grid;
  int64_t grid[3];
  TL_LIST(tl_given_argument) arguments;
} tl_given_launch;

bool tl_launch_read(tl_job *job, const tl_launch_request *request, tl_given_launch *given);

#endif
