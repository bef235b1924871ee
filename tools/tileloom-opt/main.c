// Runs the compiler's stages, and MLIR's own passes, one at a time.
#include "driver/passes.h"
#include "frontend/source.h"
#include "glue.h"

#include <string.h>

static bool describe_pass(int index, const char **name, const char **summary) {
  *name = tl_passes[index].name;
  *summary = tl_passes[index].summary;
  return *name != NULL;
}

static bool run_pass(int index, MlirOperation module, const char *text) {
  const tl_pass *pass = &tl_passes[index];
  tl_compilation compilation = {tl_job_create(), module};
  tl_options options = {0};
  tl_keep_value_names(compilation.job->arena, module);
  bool ok = tl_options_parse(compilation.job, text, pass->keys, &options) &&
            pass->run(&compilation, &options);
  tl_job_flush(compilation.job, stderr);
  tl_job_destroy(compilation.job);
  return ok;
}

static char *prepare_source(const char *path, const char *text, size_t length) {
  tl_job *job = tl_job_create();
  char *parsable = tl_source_prepare(job, path, text, length, &text) ? strdup(text) : NULL;
  tl_job_flush(job, stderr);
  tl_job_destroy(job);
  return parsable;
}

int main(int argc, char **argv) {
  static const tl_opt_hooks hooks = {describe_pass, run_pass, prepare_source};
  return tl_opt_main(argc, argv, &hooks);
}
