#include "driver/passes.h"
#include "frontend/raise.h"
#include "frontend/scalar/scalar.h"
#include "frontend/signature.h"
#include "frontend/source.h"
#include "frontend/stablehlo/operation.h"
#include "ir/builder.h"
#include "ir/scalar_code.h"
#include "support/text.h"

void tl_remove_functions(MlirOperation module) {
  for (MlirOperation op = tl_first_op(tl_op_block(module, 0)), next; !mlirOperationIsNull(op);
       op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (tl_op_is(op, "tt.func") || tl_op_is(op, "func.func") || tl_op_is(op, "builtin.module"))
      mlirOperationDestroy(op);
  }
}

bool tl_asks_for_scalar_code(const tl_options *options) {
  const char *plan = tl_option_value(options, "plan");
  const char *asked = plan ? plan : tl_option_value(options, "strategy");
  return asked && tl_find_name((const char *[]){TL_SCALAR_PLAN}, 1, asked) == 0;
}

tl_location tl_remark_on_scalar_code(tl_job *job, const tl_job *refused) {
  tl_location location = TL_NOWHERE;
  TL_EACH (diagnostic, refused->diagnostics)
    if (diagnostic->severity == TL_ERROR)
      location = diagnostic->location;
  TL_REMARK(job, location,
            "the whole kernel runs as scalar code, which is slow, because in a tile program %s",
            tl_job_error(refused));
  return location;
}

static bool raise_or_fall_back(tl_compilation *compilation, MlirOperation entry) {
  tl_job *job = compilation->job, trial = {job->arena};
  tl_program *program;
  bool is_raised = tl_raise(&trial, entry, &compilation->launch, &program);
  if (is_raised || trial.is_final) {
    tl_job_adopt(job, &trial);
    if (is_raised)
      tl_program_write(program, compilation->module);
    return is_raised;
  }
  tl_job scalar = {job->arena};
  bool is_scalar =
      tl_raise_to_scalar_code(&scalar, entry, &compilation->launch, compilation->module);
  // Upstream passes rewrite tile loops first, so the earlier error is nearer to the user's text.
  tl_job_adopt(job, is_scalar || tl_op_is(entry, "tt.func") ? &scalar : &trial);
  if (!is_scalar)
    return false;
  tl_builder b = {mlirOperationGetContext(entry)};
  tl_builder_locate(&b, tl_remark_on_scalar_code(job, &trial));
  mlirOperationSetLocation(tl_find_scalar_code(compilation->module), b.location);
  return true;
}

bool tl_bind_entry(tl_compilation *compilation, const tl_options *options, MlirOperation entry) {
  tl_job *job = compilation->job;
  tl_launch_request request = {tl_option_value(options, "launch"),
                               tl_option_value(options, "grid")};
  request.arguments.count = tl_option_values(job->arena, options, "arg", &request.arguments.items);
  return tl_launch_for_entry(job, entry, &request, &compilation->launch);
}

bool tl_pass_raise(tl_compilation *compilation, const tl_options *options) {
  tl_job *job = compilation->job;
  MlirOperation entry;
  if (tl_holds_graph(compilation) ||
      tl_has_attribute(tl_find_child(compilation->module, "df.program"), "df.layouts"))
    return true;
  if (!tl_find_entry(job, compilation->module, tl_option_value(options, "entry"), &entry))
    return false;
  if (tl_has_hlo(entry))
    return TL_FAIL(job, tl_op_location(job->arena, entry), "StableHLO needs --df-fuse instead");
  if (!tl_source_lower_tosa(job, compilation->module) ||
      !tl_bind_entry(compilation, options, entry) ||
      !(tl_asks_for_scalar_code(options)
            ? tl_raise_to_scalar_code(job, entry, &compilation->launch, compilation->module)
            : raise_or_fall_back(compilation, entry)))
    return false;
  tl_remove_functions(compilation->module);
  return true;
}
