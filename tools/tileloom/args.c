// `tileloom args`.
#include "driver/bytecode.h"
#include "frontend/signature.h"
#include "frontend/source.h"
#include "program_commands.h"
#include "support/input.h"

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
  tl_file file;
  bool ok = tl_read_input(invocation->job, invocation->operand, TL_INPUT_PROGRAM, &file) &&
            tl_bytecode_to_text(invocation->job, &file) &&
            tl_source_parse(invocation->job, context, &file, &module);
  if (ok) {
    ok = print_launch(invocation, module);
    mlirOperationDestroy(module);
  }
  mlirContextDestroy(context);
  return ok;
}
