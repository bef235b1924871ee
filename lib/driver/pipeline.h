// The whole compiler: the passes, in order, on one program.
#ifndef TL_DRIVER_PIPELINE_H
#define TL_DRIVER_PIPELINE_H

#include "driver/passes.h"

// Each pass gets those of the options that it has keys for, and the others are not looked at.
typedef struct {
  MlirContext context;
  const char *program; // a path
  tl_options options;
} tl_request;

// Runs up to and including `last_pass`, or every pass if that is NULL. Whatever the outcome, the
// caller releases the compilation.
bool tl_compile(tl_job *job, const tl_request *request, const char *last_pass,
                tl_compilation *compilation);
// Frees the module. The results stay, in the job's arena.
void tl_compilation_release(tl_compilation *compilation);

#endif
