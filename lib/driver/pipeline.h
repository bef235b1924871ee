// The whole compiler: the passes, in order, on one program.
#ifndef TL_DRIVER_PIPELINE_H
#define TL_DRIVER_PIPELINE_H

#include "driver/passes.h"

// Each pass gets those of the options that it has keys for, and the others are not looked at.
typedef struct {
  MlirContext context;
  const char *program; // a path
  tl_options options;
  const tl_file *source; // if not NULL, the program itself, and `program` only names it
  const char *system;    // if not NULL, a printed df.system, in place of the option `hw`
} tl_request;

// The module's df.system, as a request takes it.
const char *tl_system_text(tl_arena *arena, MlirOperation module);

// The same request with none of the options in `keys`, which spaces separate. It may be added to.
tl_request tl_request_without(tl_arena *arena, const tl_request *request, const char *keys);

// Runs up to and including `last_pass`, or every pass if that is NULL. Whatever the outcome, the
// caller releases the compilation.
bool tl_compile(tl_job *job, const tl_request *request, const char *last_pass,
                tl_compilation *compilation);
// Its two halves: the source and the hardware, then the rest. The second may be given another job
// of the same arena, and more options.
bool tl_begin_compilation(tl_job *job, const tl_request *request, tl_compilation *compilation);
bool tl_finish_compilation(tl_job *job, const tl_request *request, const char *last_pass,
                           tl_compilation *compilation);
// Frees the module. The results stay, in the job's arena.
void tl_compilation_release(tl_compilation *compilation);

#endif
