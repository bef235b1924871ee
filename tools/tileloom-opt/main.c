// Runs the compiler's stages, and MLIR's own passes, one at a time.
#include "../common/faults.h"
#include "driver/bytecode.h"
#include "driver/hosted.h"
#include "frontend/source.h"
#include "glue.h"
#include "support/input.h"

#include <string.h>

static bool read_source(tl_job *job, const char *path, const char *name, const char **text) {
  tl_file file;
  if (!tl_read_input(job, path, TL_INPUT_PROGRAM, &file))
    return false;
  file.name = name;
  return tl_bytecode_to_text(job, &file) &&
         tl_source_prepare(job, name, file.data, file.size_bytes, text);
}

static char *load_source(const char *path, const char *name) {
  tl_job *job = tl_job_create();
  const char *text;
  char *parsable = read_source(job, path, name, &text) ? strdup(text) : NULL;
  tl_job_flush(job, stderr);
  tl_job_destroy(job);
  return parsable;
}

int main(int argc, char **argv) {
  report_faults();
  tl_register_passes(false);
  return tl_opt_main(argc, argv, load_source);
}
