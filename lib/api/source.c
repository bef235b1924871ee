// Programs, and planning and compiling them. Each call has an MlirContext of its own.
#include "api/archive.h"
#include "api/executable.h"
#include "driver/bytecode.h"
#include "driver/folder.h"
#include "ir/host.h"
#include "report/graph.h"
#include "report/ranking.h"
#include "support/own_thread.h"
#include "support/text.h"

#include <string.h>
#include <tileloom/mlir.h>

struct tl_source {
  tl_file file;
};

typedef struct {
  tl_job *job;
  tl_file file;
  MlirOperation operation; // or else the file has the data
  tl_source **result;
} intake;

static void take_in(void *data) {
  intake *task = data;
  tl_file *file = &task->file;
  if (!mlirOperationIsNull(task->operation)) {
    // Printed apart, it brings its own aliases along.
    MlirOperation copy = mlirOperationClone(task->operation);
    file->data = tl_portable_text(task->job->arena, copy);
    file->size_bytes = strlen(file->data);
    mlirOperationDestroy(copy);
  }
  if (!tl_bytecode_to_text(task->job, file))
    return;
  tl_source *source = TL_NEW_SHARED(tl_source, NULL);
  if (tl_copy_file(task->job, tl_shared_arena(source), file, &source->file))
    *task->result = tl_hand_out(tl_retain(source), TL_HANDLE_SOURCE);
  tl_release(source);
}

tl_error *tl_source_create(const char *name, const void *data, size_t size_bytes,
                           tl_source **source) {
  tl_job *job = tl_job_create();
  if (TL_GIVES(job, source) && TL_HAS(job, name) && TL_HAS(job, data))
    tl_on_own_thread(take_in, &(intake){job, {name, data, size_bytes}, .result = source}, false);
  return tl_conclude(job);
}

tl_error *tl_source_from_mlir(MlirOperation operation, tl_source **source) {
  tl_job *job = tl_job_create();
  if (TL_GIVES(job, source) && TL_HAS(job, operation.ptr))
    tl_on_own_thread(take_in, &(intake){job, {"<module>"}, operation, source}, false);
  return tl_conclude(job);
}

void tl_source_destroy(tl_source *source) {
  tl_take_back(source, TL_HANDLE_SOURCE);
}

// One of the two results is wanted.
typedef struct {
  tl_job *job;
  const tl_source *source;
  const tl_hardware *hardware;
  const char *const *options;
  tl_facts **plans;
  tl_executable **executable;
} order;

// Those of the passes, but for where the hardware comes from and the files go.
static const char *known_keys(tl_arena *arena) {
  tl_text keys = {arena};
  tl_text_print(&keys, "store no-store emit");
  for (const tl_pass *pass = tl_passes; pass->name; pass++)
    if (pass->run != tl_pass_load_hardware && pass->run != tl_pass_emit)
      tl_text_print(&keys, " %s", pass->keys);
  return tl_text_string(&keys);
}

static tl_facts *plans_of(const tl_compilation *compilation) {
  json_t *plans = tl_ranking_json(compilation->ranking);
  tl_add_graph_json(compilation, plans);
  tl_add_remarks(compilation->job, plans);
  return tl_make_facts(plans);
}

static void compile(void *data) {
  const order *task = data;
  const tl_file *file = &task->source->file;
  tl_request request = {.program = file->name, .source = file, .system = task->hardware->system};
  if (!tl_read_options(task->job, task->options, known_keys(task->job->arena), &request.options))
    return;
  // An executable may keep this memory, for the tuning store's sake.
  void *memory = tl_shared_create(0, NULL);
  tl_job job = {tl_shared_arena(memory)};
  tl_compilation compilation;
  request.context = tl_context_create();
  bool ok = tl_compile(&job, &request, task->plans ? "df-plan" : NULL, &compilation);
  if (ok && task->plans)
    *task->plans = plans_of(&compilation);
  else if (ok && tl_add_origin(&request, &compilation, compilation.ranking->plans.items))
    *task->executable = tl_hand_out_compiled(&compilation, memory);
  tl_job_adopt(task->job, &job);
  tl_compilation_release(&compilation);
  mlirContextDestroy(request.context);
  tl_release(memory);
}

tl_error *tl_source_plan(const tl_source *source, const tl_hardware *hardware,
                         const char *const *options, tl_facts **plans) {
  tl_job *job = tl_job_create();
  if (TL_GIVES(job, plans) && TL_OPENS(job, source, TL_HANDLE_SOURCE) &&
      TL_OPENS(job, hardware, TL_HANDLE_HARDWARE))
    tl_on_own_thread(compile, &(order){job, source, hardware, options, .plans = plans}, false);
  return tl_conclude(job);
}

tl_error *tl_source_compile(const tl_source *source, const tl_hardware *hardware,
                            const char *const *options, tl_executable **executable) {
  tl_job *job = tl_job_create();
  if (TL_GIVES(job, executable) && TL_OPENS(job, source, TL_HANDLE_SOURCE) &&
      TL_OPENS(job, hardware, TL_HANDLE_HARDWARE))
    tl_on_own_thread(compile, &(order){job, source, hardware, options, .executable = executable},
                     false);
  return tl_conclude(job);
}
