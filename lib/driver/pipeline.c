#include "driver/pipeline.h"

#include "driver/bytecode.h"
#include "driver/delivery.h"
#include "frontend/source.h"
#include "ir/scalar_code.h"
#include "support/input.h"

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

// Runs those after df-load-hardware. Returns the pass that fails, or NULL.
static const tl_pass *run_passes(const tl_request *request, const char *last_pass,
                                 tl_compilation *compilation) {
  for (const tl_pass *pass = tl_passes + 1; pass->name; pass++) {
    if (!run_pass(pass, compilation, &request->options))
      return pass;
    if (last_pass && !strcmp(pass->name, last_pass))
      break;
  }
  return NULL;
}

const char *tl_system_text(tl_arena *arena, MlirOperation module) {
  // Printed apart, it brings its own aliases along.
  MlirOperation system = mlirOperationClone(tl_find_child(module, "df.system"));
  const char *text = tl_op_text(arena, system);
  mlirOperationDestroy(system);
  return text;
}

static bool add_system(tl_job *job, const char *text, MlirOperation module) {
  MlirOperation holder, old;
  if (!tl_parse_module(job, mlirOperationGetContext(module), "<hardware>", text, &holder))
    return false;
  while (!mlirOperationIsNull(old = tl_find_child(module, "df.system")))
    mlirOperationDestroy(old);
  MlirOperation system = tl_find_child(holder, "df.system");
  bool found = !mlirOperationIsNull(system);
  if (found)
    mlirBlockAppendOwnedOperation(tl_op_block(module, 0), mlirOperationClone(system));
  mlirOperationDestroy(holder);
  return found || TL_FAIL(job, TL_NOWHERE, "the saved hardware holds no df.system");
}

bool tl_begin_compilation(tl_job *job, const tl_request *request, tl_compilation *compilation) {
  *compilation = (tl_compilation){job, .source = request->source ? *request->source : (tl_file){0}};
  return (request->source ||
          tl_read_input(job, request->program, TL_INPUT_PROGRAM, &compilation->source)) &&
         tl_bytecode_to_text(job, &compilation->source) &&
         tl_source_parse(job, request->context, &compilation->source, &compilation->module) &&
         (!request->system || add_system(job, request->system, compilation->module)) &&
         run_pass(&tl_passes[0], compilation, &request->options);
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
  tl_compilation first = *compilation;
  scalar.source = &first.source;
  bool ok = tl_begin_compilation(&trial, &scalar, compilation) &&
            !run_passes(&scalar, last_pass, compilation);
  compilation->profile = first.profile;
  compilation->store_hit = first.store_hit;
  if (ok)
    tl_remark_on_scalar_code(job, refused);
  tl_job_adopt(job, ok ? &trial : refused);
  return ok;
}

bool tl_finish_compilation(tl_job *job, const tl_request *request, const char *last_pass,
                           tl_compilation *compilation) {
  tl_job trial = {job->arena};
  compilation->job = &trial;
  const tl_pass *failed = run_passes(request, last_pass, compilation);
  bool ok = !failed;
  if (failed && is_beyond_planning(request, compilation, failed))
    ok = compile_as_scalar_code(job, request, last_pass, compilation);
  else
    tl_job_adopt(job, &trial);
  compilation->job = job;
  return ok;
}

bool tl_compile(tl_job *job, const tl_request *request, const char *last_pass,
                tl_compilation *compilation) {
  if (!last_pass)
    return tl_compile_with_store(job, request, compilation);
  return tl_begin_compilation(job, request, compilation) &&
         tl_finish_compilation(job, request, last_pass, compilation);
}

void tl_compilation_release(tl_compilation *compilation) {
  if (!mlirOperationIsNull(compilation->module))
    mlirOperationDestroy(compilation->module);
  compilation->module = (MlirOperation){NULL};
}
