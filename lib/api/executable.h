// What a tl_executable handle holds.
#ifndef TL_API_EXECUTABLE_H
#define TL_API_EXECUTABLE_H

#include "api/call.h"
#include "driver/passes.h"
#include "runtime/executable.h"

typedef struct {
  tl_executable executable; // first, since the public type stands for the whole
  json_t *index, *description;
  tl_file archive; // the files lie within it
  const struct tl_profile *profile;
  const void *profile_owner;
  void *_Atomic loaded_kernels;
} tl_held_executable;

// `memory` is the shared object in whose arena the compilation is. NULL after an error.
tl_executable *tl_hand_out_compiled(const tl_compilation *compilation, const void *memory);

#endif
