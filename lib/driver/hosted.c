#include "driver/hosted.h"

#include "driver/passes.h"
#include "frontend/signature.h"
#include "glue.h"
#include "ir/builder.h"
#include "ir/host.h"
#include "support/own_thread.h"

#include <string.h>

typedef struct {
  tl_job *job;
  const tl_pass *pass;
  MlirOperation module;
  const char *options;
  bool ok;
} pass_run;

static bool is_ours(tl_arena *arena, MlirOperation op) {
  return !strncmp(tl_op_name(arena, op), "df.", strlen("df."));
}

static int count_programs(tl_arena *arena, MlirOperation module) {
  int count = 0;
  TL_EACH_OP (op, tl_op_block(module, 0))
    count += is_ours(arena, op) && !tl_op_is(op, "df.system");
  return count;
}

// Destroys the module's `df` operations, or with a destination moves them there.
static void take_ours(tl_arena *arena, MlirOperation module, MlirBlock destination) {
  for (MlirOperation op = tl_first_op(tl_op_block(module, 0)), next; !mlirOperationIsNull(op);
       op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (!is_ours(arena, op))
      continue;
    mlirOperationRemoveFromParent(op);
    if (mlirBlockIsNull(destination))
      mlirOperationDestroy(op);
    else
      mlirBlockAppendOwnedOperation(destination, op);
  }
}

typedef struct {
  MlirOperation entry, call;
} call_search;

static MlirWalkResult find_call(MlirOperation op, void *data) {
  call_search *search = data;
  if ((tl_op_is(op, "func.call") || tl_op_is(op, "tt.call")) &&
      mlirOperationEqual(tl_find_callee(op), search->entry))
    search->call = op;
  return MlirWalkResultAdvance;
}

static bool can_replace(tl_job *job, MlirOperation module, MlirOperation entry) {
  call_search search = {entry};
  mlirOperationWalk(module, find_call, &search, MlirWalkPreOrder);
  if (count_programs(job->arena, module))
    return TL_FAIL(job, tl_op_location(job->arena, entry),
                   "the module holds a tile program already, and can hold only one");
  return mlirOperationIsNull(search.call) ||
         TL_FAIL(
             job, tl_op_location(job->arena, search.call),
             "this calls the entry, which the pass replaces; run it on a copy without the call");
}

// These passes rewrite and drop whatever functions they like, so they work on a copy. Only the
// program that they make comes back, in place of the entry.
static bool run_on_entry(const pass_run *run, const tl_options *options) {
  tl_job *job = run->job;
  tl_compilation copy = {job, mlirOperationClone(run->module)};
  MlirOperation entry;
  bool ok = run->pass->run(&copy, options);
  if (ok && count_programs(job->arena, copy.module) > count_programs(job->arena, run->module)) {
    ok = tl_find_entry(job, run->module, tl_option_value(options, "entry"), &entry) &&
         can_replace(job, run->module, entry);
    if (ok) {
      mlirOperationDestroy(entry);
      take_ours(job->arena, run->module, (MlirBlock){NULL});
      take_ours(job->arena, copy.module, tl_op_block(run->module, 0));
    }
  }
  mlirOperationDestroy(copy.module);
  return ok;
}

// Plans name their axes after the entry's values, also if the module is printed between passes.
static void keep_names(tl_arena *arena, MlirOperation module) {
  MlirOperation entry;
  if (!count_programs(arena, module) && tl_find_entry(&(tl_job){arena}, module, NULL, &entry))
    tl_keep_value_names(arena, entry);
}

static void run_pass(void *data) {
  pass_run *run = data;
  tl_options options = {0};
  keep_names(run->job->arena, run->module);
  run->ok = tl_options_parse(run->job, run->options, run->pass->keys, &options) &&
            (tl_is_listed(run->pass->keys, "entry")
                 ? run_on_entry(run, &options)
                 : run->pass->run(&(tl_compilation){run->job, run->module}, &options));
}

static void report_to_context(const tl_job *job, MlirOperation module) {
  TL_EACH (diagnostic, job->diagnostics) {
    tl_builder b = {mlirOperationGetContext(module)};
    tl_builder_locate(&b, diagnostic->location);
    tl_glue_diagnose(b.location,
                     diagnostic->severity == TL_ERROR     ? MlirDiagnosticError
                     : diagnostic->severity == TL_WARNING ? MlirDiagnosticWarning
                                                          : MlirDiagnosticRemark,
                     diagnostic->message);
  }
}

static bool run_and_report(int index, MlirOperation module, const char *options,
                           bool reports_to_context) {
  pass_run run = {tl_job_create(), &tl_passes[index], module, options};
  tl_on_own_thread(run_pass, &run, false);
  if (reports_to_context)
    report_to_context(run.job, module);
  else
    tl_job_flush(run.job, stderr);
  tl_job_destroy(run.job);
  return run.ok;
}

static bool run_for_context(int index, MlirOperation module, const char *options) {
  return run_and_report(index, module, options, true);
}

static bool run_for_terminal(int index, MlirOperation module, const char *options) {
  return run_and_report(index, module, options, false);
}

void tl_register_passes(bool reports_to_context) {
  tl_register_upstream_passes();
  for (int i = 0; tl_passes[i].name; i++)
    tl_glue_register_pass(i, tl_passes[i].name, tl_passes[i].summary,
                          reports_to_context ? run_for_context : run_for_terminal);
}
