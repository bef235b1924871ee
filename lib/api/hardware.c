#include "api/call.h"
#include "driver/pipeline.h"
#include "hw/hw.h"
#include "support/own_thread.h"

typedef struct {
  tl_job *job;
  const char *name_or_path;
  tl_options options;
  tl_hardware **result;
} loading;

static void load(void *data) {
  const loading *task = data;
  tl_hardware *hardware = TL_NEW_SHARED(tl_hardware, NULL);
  tl_job job = {tl_shared_arena(hardware)};
  const char **settings;
  int count = tl_option_values(job.arena, &task->options, "set", &settings);
  MlirContext context = tl_context_create();
  MlirOperation module =
      mlirModuleGetOperation(mlirModuleCreateEmpty(mlirLocationUnknownGet(context)));
  if (tl_hardware_load(&job, task->name_or_path, settings, count, module) &&
      tl_hardware_read(&job, module, &hardware->machine)) {
    hardware->system = tl_system_text(job.arena, module);
    *task->result = tl_hand_out(tl_retain(hardware), TL_HANDLE_HARDWARE);
  }
  tl_job_adopt(task->job, &job);
  mlirOperationDestroy(module);
  mlirContextDestroy(context);
  tl_release(hardware);
}

tl_error *tl_hardware_create(const char *name_or_path, const char *const *options,
                             tl_hardware **hardware) {
  tl_job *job = tl_job_create();
  loading task = {job, name_or_path, .result = hardware};
  if (TL_GIVES(job, hardware) && TL_HAS(job, name_or_path) &&
      tl_read_options(job, options, "set", &task.options))
    tl_on_own_thread(load, &task, false);
  return tl_conclude(job);
}

void tl_hardware_destroy(tl_hardware *hardware) {
  tl_take_back(hardware, TL_HANDLE_HARDWARE);
}
