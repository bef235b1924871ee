// Runs a program on the CPU reference alone, so that the tests can compare it with numpy:
//   run_reference PROGRAM [--entry E] [--launch F] [--grid G] [--arg A]... [--inputs D] --outputs D
#include "frontend/signature.h"
#include "frontend/source.h"
#include "reference/oracle.h"
#include "support/contents.h"

#include <string.h>

typedef struct {
  const char *program, *entry, *inputs, *outputs;
  tl_launch_request launch;
} request;

static request read_request(tl_arena *arena, int argc, char **argv) {
  request r = {argc > 1 ? argv[1] : ""};
  const struct {
    const char *flag, **value;
  } flags[] = {{"--entry", &r.entry},
               {"--inputs", &r.inputs},
               {"--outputs", &r.outputs},
               {"--launch", &r.launch.path},
               {"--grid", &r.launch.grid}};
  for (int i = 2; i + 1 < argc; i += 2) {
    if (!strcmp(argv[i], "--arg"))
      TL_APPEND(arena, r.launch.arguments, argv[i + 1]);
    for (int f = 0; f < TL_LENGTH(flags); f++)
      if (!strcmp(argv[i], flags[f].flag))
        *flags[f].value = argv[i + 1];
  }
  return r;
}

static bool run(tl_job *job, const request *r, MlirOperation module) {
  MlirOperation entry;
  tl_launch launch;
  tl_contents contents;
  return tl_find_entry(job, module, r->entry, &entry) &&
         tl_launch_for_entry(job, entry, &r->launch, &launch) &&
         tl_contents_make(job, &launch, r->inputs, 0, NULL, &contents) &&
         tl_oracle_run(job, module, r->entry, &launch, &contents) &&
         (!r->outputs || tl_contents_write(job, &launch, &contents, NULL, r->outputs));
}

int main(int argc, char **argv) {
  tl_job *job = tl_job_create();
  request r = read_request(job->arena, argc, argv);
  MlirContext context = tl_context_create();
  MlirOperation module;
  if (tl_source_load(job, context, r.program, &module)) {
    run(job, &r, module);
    mlirOperationDestroy(module);
  }
  tl_status status = job->status;
  tl_job_flush(job, stderr);
  mlirContextDestroy(context);
  tl_job_destroy(job);
  return status;
}
