// A storage in a file: NumPy's, where bf16 and fp8 are float32, or if `raw` the bare array.
#ifndef TILELOOM_TENSOR_FILE_H
#define TILELOOM_TENSOR_FILE_H

#include "metalium.h"

// `values` is the flat array, in the program's own type. Both print why they fail.
bool tl_host_load_tensor(const char *path, bool raw, const tl_host_storage *storage, void *values);
bool tl_host_save_tensor(const char *path, bool raw, const tl_host_storage *storage,
                         const void *values);

#endif
