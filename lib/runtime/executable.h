// Compiled kernels that are ready to run.
#ifndef TL_RUNTIME_EXECUTABLE_H
#define TL_RUNTIME_EXECUTABLE_H

#include "runtime/manifest.h"

// A storage of the launch, for which the caller has a buffer. The manifest's other storages are
// the compiler's own.
typedef struct {
  const char *name;
  tl_dtype dtype;
  int64_t elements;
  int storage; // in the manifest; -1 if no kernel uses it
  bool read, written, steers;
} tl_executable_tensor;

typedef struct tl_executable {
  tl_files files;
  tl_manifest manifest;
  TL_LIST(tl_executable_tensor) tensors;
} tl_executable;

// Reads the manifest into the job's arena, where the files must also live. There are no tensors
// yet.
bool tl_executable_read(tl_job *job, const tl_files *files, tl_executable *executable);
bool tl_executable_add_tensor(tl_job *job, tl_executable *executable, const char *name,
                              tl_dtype dtype, int64_t elements);

// The executable's files, with other values for some of its parameters.
bool tl_files_with_parameters(tl_job *job, const tl_executable *executable,
                              const tl_manifest_parameter *parameters, int count, tl_files *files);

#endif
