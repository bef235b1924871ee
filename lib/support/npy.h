// NumPy's array files, of versions 1 to 3.
#ifndef TL_SUPPORT_NPY_H
#define TL_SUPPORT_NPY_H

#include "support/files.h"
#include "support/launch.h"

// Elements are in row-major order and the host's byte order.
typedef struct {
  tl_dtype type;
  bool is_unsigned;
  // NumPy saves the types that it lacks, such as bfloat16, as bytes without a meaning. `type` is
  // then the integer of that size.
  bool is_raw;
  int rank;
  int64_t shape[TL_MAX_RANK];
  const void *data;
} tl_array;

// The array may point into the file.
bool tl_npy_parse(tl_job *job, const tl_file *file, tl_array *array);
// What goes before the elements. The type is one that NumPy has: not bf16 or fp8.
tl_file tl_npy_header(tl_arena *arena, const tl_array *array);

#endif
