#include "driver/pipeline.h"

#include "frontend/source.h"
#include "ir/scalar_code.h"

#include <string.h>

tl_request tl_request_without(tl_arena *arena, const tl_request *request, const char *keys) {
  tl_request result = *request;
  result.options = (tl_options){0};
  TL_EACH (option, request->options)
    if (!tl_is_listed(keys, option->key))
      TL_APPEND(arena, result.options, *option);
  return result;
}

static bool run_pass(const tl_pass *pass, tl_compilation *compilation, const tl_options *options) {
  tl_options own = {0};
  TL_EACH (option, *options)
    if (tl_is_listed(pass->keys, option->key))
      TL_APPEND(compilation->job->arena, own, *option);
  return pass->run(compilation, &own) && tl_verify(compilation->job, compilation->module);
}

// Returns the pass that fails, or NULL.
static const tl_pass *run_passes(const tl_request *request, const char *last_pass,
                                 tl_compilation *compilation) {
  for (const tl_pass *pass = tl_passes; pass->name; pass++) {
    if (!run_pass(pass, compilation, &request->options))
      return pass;
    if (last_pass && !strcmp(pass->name, last_pass))
      break;
  }
  return NULL;
}

static bool load(tl_job *job, const tl_request *request, tl_compilation *compilation) {
  *compilation = (tl_compilation){job};
  return tl_source_load(job, request->context, request->program, &compilation->module);
}

// Whether the tile program has no plan at all, as opposed to none that the user's options allow.
static bool is_beyond_planning(const tl_request *request, const tl_compilation *compilation,
                               const tl_pass *failed) {
  static const char *const restrictions[] = {"plan", "pin", "strategy", "reserve"};
  bool is_free = failed->run == tl_pass_plan;
  for (int i = 0; i < TL_LENGTH(restrictions); i++) {
    const char *value = tl_option_value(&request->options, restrictions[i]);
    is_free &= !value || !strcmp(value, "search");
  }
  return (is_free || failed->run == tl_pass_annotate_reuse) &&
         compilation->job->status == TL_BAD_INPUT && !compilation->job->is_final &&
         mlirOperationIsNull(tl_find_scalar_code(compilation->module));
}

// The source is gone by the time that planning refuses, so this starts again. If scalar code
// cannot be had either, the first error stands.
static bool compile_as_scalar_code(tl_job *job, const tl_request *request, const char *last_pass,
                                   tl_compilation *compilation) {
  tl_request scalar = tl_request_without(job->arena, request, "strategy");
  TL_APPEND(job->arena, scalar.options, (tl_option){"strategy", TL_SCALAR_PLAN});
  const tl_job *refused = compilation->job;
  tl_job trial = {job->arena};
  tl_compilation_release(compilation);
  bool ok = load(&trial, &scalar, compilation) && !run_passes(&scalar, last_pass, compilation);
  if (ok)
    tl_remark_on_scalar_code(job, refused);
  tl_job_adopt(job, ok ? &trial : refused);
  return ok;
}

bool tl_compile(tl_job *job, const tl_request *request, const char *last_pass,
                tl_compilation *compilation) {
  tl_job trial = {job->arena};
  const tl_pass *failed = NULL;
  bool ok =
      load(&trial, request, compilation) && !(failed = run_passes(request, last_pass, compilation));
  if (failed && is_beyond_planning(request, compilation, failed))
    ok = compile_as_scalar_code(job, request, last_pass, compilation);
  else
    tl_job_adopt(job, &trial);
  compilation->job = job;
  return ok;
}

void tl_compilation_release(tl_compilation *compilation) {
  if (!mlirOperationIsNull(compilation->module))
    mlirOperationDestroy(compilation->module);
  compilation->module = (MlirOperation){NULL};
}
