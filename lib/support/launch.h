// A launch: the grid and the arguments that a program runs with.
#ifndef TL_SUPPORT_LAUNCH_H
#define TL_SUPPORT_LAUNCH_H

#include "support/dtype.h"
#include "support/job.h"

#include <stdint.h>

enum { TL_MAX_RANK = 8 };

typedef enum { TL_ARGUMENT_SCALAR, TL_ARGUMENT_TENSOR, TL_ARGUMENT_NULL } tl_argument_kind;

// A flat array of elements, which one tensor or several view.
typedef struct {
  const char *name; // of the tensor that owns it
  tl_dtype type;
  tl_dtype store_as; // `type`, unless the launch asks for another format on the device
  int64_t elements;
  int rank; // the owner's shape if that covers the storage densely, else [elements]
  int64_t shape[TL_MAX_RANK];
} tl_storage;

typedef struct {
  const char *name;
  tl_argument_kind kind;
  tl_dtype type;
  tl_location location;
  int64_t integer; // a scalar's value, by its type
  double real;
  int storage; // a tensor's; offset and strides are in elements
  int rank;
  int64_t offset, shape[TL_MAX_RANK], strides[TL_MAX_RANK];
  const struct tl_initializer *initializer;
} tl_argument;

// A launch matched to a program: one argument for each of the entry's, in its order, then one for
// each tensor that the entry returns.
typedef struct {
  int64_t grid[3];
  TL_LIST(tl_argument) arguments;
  TL_LIST(tl_storage) storages;
} tl_launch;

// The contents of a launch's storages: `data[i]` holds storage i in its own type, or is NULL in a
// run that only takes time.
typedef struct {
  void **data;
} tl_contents;

#endif
