#include "driver/pipeline.h"

#include "frontend/source.h"

#include <string.h>

static bool run_pass(const tl_pass *pass, tl_compilation *compilation, const tl_options *options) {
  tl_options own = {0};
  TL_EACH (option, *options)
    if (tl_is_listed(pass->keys, option->key))
      TL_APPEND(compilation->job->arena, own, *option);
  return pass->run(compilation, &own) && tl_verify(compilation->job, compilation->module);
}

bool tl_compile(tl_job *job, const tl_request *request, const char *last_pass,
                tl_compilation *compilation) {
  *compilation = (tl_compilation){job};
  if (!tl_source_load(job, request->context, request->program, &compilation->module))
    return false;
  for (const tl_pass *pass = tl_passes; pass->name; pass++) {
    if (!run_pass(pass, compilation, &request->options))
      return false;
    if (last_pass && !strcmp(pass->name, last_pass))
      break;
  }
  return true;
}

void tl_compilation_release(tl_compilation *compilation) {
  if (!mlirOperationIsNull(compilation->module))
    mlirOperationDestroy(compilation->module);
  compilation->module = (MlirOperation){NULL};
}
