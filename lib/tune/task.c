#include "tune/task.h"

#include "driver/recipe.h"
#include "driver/setup.h"
#include "frontend/signature.h"
#include "support/hash.h"
#include "support/json.h"
#include "support/text.h"
#include "tune/timing.h"

#define TASK_FORMAT "{ss ss ss ss ss ss ss ss ss ss ss ss sf sf sb}"
#define KERNELS_FOLDER "kernels"
#define NAMES_FILE "kernels.txt"

const char *tl_rig_name(tl_arena *arena, const tl_rig *rig) {
  const char *kind = *rig->command ? "command" : *rig->chip ? "chip" : rig->device;
  const char *particulars = tl_format(arena, "%s%s%s", rig->command, rig->chip, rig->inputs);
  return *particulars ? tl_format(arena, "%s:%.8s", kind,
                                  tl_hash_digits(arena, tl_hash_text(TL_HASH_START, particulars)))
                      : kind;
}

bool tl_rig_is_noisy(const tl_rig *rig) {
  return *rig->command || strcmp(rig->device, "sim") != 0;
}

const char *tl_task_text(tl_arena *arena, const tl_task *t) {
  return tl_json_dump(arena,
                      json_pack(TASK_FORMAT, "compiler", TL_VERSION, "options", t->recipe.options,
                                "program", t->recipe.program, "launch", t->recipe.launch, "system",
                                t->recipe.system, "positions", t->setup.positions, "switches",
                                t->setup.switches, "device", t->rig.device, "chip", t->rig.chip,
                                "command", tl_as_utf8(arena, t->rig.command), "folder",
                                tl_as_utf8(arena, t->rig.folder), "inputs",
                                tl_as_utf8(arena, t->rig.inputs), "timeout", t->rig.timeout_seconds,
                                "tolerance", t->rig.tolerance, "check", t->is_check));
}

// The task's texts belong to the object.
static bool unpack_task(tl_job *job, json_t *object, tl_task *t) {
  const char *compiler = json_string_value(json_object_get(object, "compiler"));
  if (compiler && strcmp(compiler, TL_VERSION) != 0)
    return TL_FAIL(job, TL_NOWHERE, "a worker has TileLoom " TL_VERSION ", and the tuner has %s",
                   compiler);
  int is_check = 0;
  bool ok = !json_unpack(
      object, TASK_FORMAT, "compiler", &compiler, "options", &t->recipe.options, "program",
      &t->recipe.program, "launch", &t->recipe.launch, "system", &t->recipe.system, "positions",
      &t->setup.positions, "switches", &t->setup.switches, "device", &t->rig.device, "chip",
      &t->rig.chip, "command", &t->rig.command, "folder", &t->rig.folder, "inputs", &t->rig.inputs,
      "timeout", &t->rig.timeout_seconds, "tolerance", &t->rig.tolerance, "check", &is_check);
  t->is_check = is_check;
  return ok || TL_FAIL(job, TL_NOWHERE, "the task cannot be read");
}

bool tl_read_reply(tl_arena *arena, const char *folder, tl_reply *reply) {
  json_t *object = json_load_file(tl_format(arena, "%s/" TL_REPLY_FILE, folder), 0, NULL);
  const char *error = json_string_value(json_object_get(object, "error"));
  *reply = (tl_reply){error ? tl_format(arena, "%s", error) : NULL,
                      json_number_value(json_object_get(object, "time_us")),
                      json_is_true(json_object_get(object, "refused"))};
  bool is_there = object;
  json_decref(object);
  return is_there;
}

static bool write_text(tl_job *job, const char *folder, const char *name, const char *text) {
  return tl_write_text(job, tl_format(job->arena, "%s/%s", folder, name), text);
}

//===--- The steps ---===//

typedef struct {
  tl_job *job;
  const char *folder, *kernels; // the task's, and the compiled one within it
  tl_task task;
  tl_request request;
  tl_compilation compilation;
  double time_us;
} worker;

static bool compile(worker *w) {
  TL_APPEND(w->job->arena, w->request.options, (tl_option){"output", w->kernels});
  if (!tl_compile(w->job, &w->request, NULL, &w->compilation))
    return false;
  tl_text names = {w->job->arena};
  TL_EACH (file, w->compilation.files)
    tl_text_print(&names, "%s\n", file->name);
  return write_text(w->job, w->folder, NAMES_FILE, tl_text_string(&names));
}

static bool read_kernels(worker *w) {
  tl_arena *arena = w->job->arena;
  tl_file names, file;
  if (!tl_read_file(w->job, tl_format(arena, "%s/" NAMES_FILE, w->folder), &names))
    return false;
  char *rest = tl_format(arena, "%s", names.data);
  for (const char *name; (name = strtok_r(rest, "\n", &rest));) {
    if (!tl_read_file(w->job, tl_format(arena, "%s/%s", w->kernels, name), &file))
      return false;
    file.name = name;
    TL_APPEND(arena, w->compilation.files, file);
  }
  return true;
}

// A run needs the machine and the launch besides the kernels, and none of the passes.
static bool measure(worker *w) {
  if (*w->task.rig.chip) {
    w->request = tl_request_without(w->job->arena, &w->request, "hw set");
    w->request.system = w->task.rig.chip;
  }
  const tl_options *options = &w->request.options;
  MlirOperation entry;
  return tl_begin_compilation(w->job, &w->request, &w->compilation) &&
         tl_find_entry(w->job, w->compilation.module, tl_option_value(options, "entry"), &entry) &&
         tl_bind_entry(&w->compilation, options, entry) && read_kernels(w) &&
         tl_time_kernels(&w->request, &w->compilation, w->kernels, &w->task.rig, &w->time_us);
}

// This compiles again, since a graph's passes decide where its results are.
static bool check(worker *w) {
  tl_execution_options options = tl_rig_options(w->job, &w->task.rig);
  options.check = true;
  return options.device && tl_compile(w->job, &w->request, NULL, &w->compilation) &&
         tl_execute(&w->request, &w->compilation, &options, &(tl_execution){0});
}

static bool work(worker *w, bool compiles) {
  tl_request plain;
  if (!tl_follow_recipe(w->job, &w->task.recipe, w->folder, &plain) ||
      !tl_request_for_setup(w->job, &plain, &w->task.setup, &w->request))
    return false;
  w->request.context = tl_context_create();
  bool ok = w->task.is_check ? compiles || check(w) : compiles ? compile(w) : measure(w);
  tl_compilation_release(&w->compilation);
  mlirContextDestroy(w->request.context);
  return ok;
}

bool tl_take_step(tl_job *job, const char *step, const char *folder) {
  bool compiles = !strcmp(step, "compile");
  if (!compiles && strcmp(step, "measure") != 0)
    return TL_FAIL_USAGE(job, "a task's steps are compile and measure, not '%s'", step);
  const char *path = tl_format(job->arena, "%s/" TL_TASK_FILE, folder);
  json_error_t error;
  json_t *object = json_load_file(path, 0, &error);
  if (!object)
    return TL_FAIL(job, (tl_location){path}, "there is no task here: %s", error.text);
  tl_job own = {job->arena};
  worker w = {&own, folder, tl_format(job->arena, "%s/" KERNELS_FOLDER, folder)};
  bool ok = unpack_task(&own, object, &w.task) && work(&w, compiles);
  json_decref(object);
  if (ok && compiles)
    return true;
  json_t *reply = ok ? json_pack("{sf}", "time_us", w.time_us)
                     : json_pack("{ss sb}", "error", tl_as_utf8(job->arena, tl_job_error(&own)),
                                 "refused", compiles);
  return write_text(job, folder, TL_REPLY_FILE, tl_json_dump(job->arena, reply));
}
