// `tileloom args`.
#include "frontend/signature.h"
#include "frontend/source.h"
#include "program_commands.h"

static bool print_launch(const invocation *invocation, MlirOperation module) {
  tl_job *job = invocation->job;
  MlirOperation entry;
  tl_signature signature = {0};
  if (!tl_find_entry(job, module, tl_option_value(&invocation->options, "entry"), &entry) ||
      !tl_signature_of(job, entry, &signature))
    return false;
  fputs(tl_launch_template(job->arena, &signature), stdout);
  return true;
}

bool command_args(const invocation *invocation) {
  MlirContext context = tl_context_create();
  MlirOperation module;
  bool ok = tl_source_load(invocation->job, context, invocation->operand, &module);
  if (ok) {
    ok = print_launch(invocation, module);
    mlirOperationDestroy(module);
  }
  mlirContextDestroy(context);
  return ok;
}
