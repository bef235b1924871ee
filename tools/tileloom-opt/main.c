// Runs the compiler's stages, and MLIR's own passes, one at a time.
#include "driver/hosted.h"
#include "frontend/source.h"
#include "glue.h"

#include <string.h>

static char *prepare_source(const char *path, const char *text, size_t length) {
  tl_job *job = tl_job_create();
  char *parsable = tl_source_prepare(job, path, text, length, &text) ? strdup(text) : NULL;
  tl_job_flush(job, stderr);
  tl_job_destroy(job);
  return parsable;
}

int main(int argc, char **argv) {
  tl_register_passes(false);
  return tl_opt_main(argc, argv, prepare_source);
}
