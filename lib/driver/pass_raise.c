#include "driver/passes.h"
#include "frontend/raise.h"
#include "frontend/signature.h"

// The entry's callees are part of the program by now, and other functions are not compiled.
static void remove_functions(MlirOperation module) {
  for (MlirOperation op = tl_first_op(tl_op_block(module, 0)), next; !mlirOperationIsNull(op);
       op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (tl_op_is(op, "tt.func") || tl_op_is(op, "func.func") || tl_op_is(op, "builtin.module"))
      mlirOperationDestroy(op);
  }
}

bool tl_pass_raise(tl_compilation *compilation, const tl_options *options) {
  tl_job *job = compilation->job;
  tl_launch_request request = {tl_option_value(options, "launch"),
                               tl_option_value(options, "grid")};
  request.arguments.count = tl_option_values(job->arena, options, "arg", &request.arguments.items);
  MlirOperation entry;
  tl_program *program;
  if (!tl_find_entry(job, compilation->module, tl_option_value(options, "entry"), &entry) ||
      !tl_launch_for_entry(job, entry, &request, &compilation->launch) ||
      !tl_raise(job, entry, &compilation->launch, &program))
    return false;
  remove_functions(compilation->module);
  tl_program_write(program, compilation->module);
  return true;
}
