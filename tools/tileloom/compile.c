// `tileloom plan`, `compile` and `run`, which take a program ever further.
#include "driver/folder.h"
#include "hardware_views.h"
#include "plan/ranking.h"
#include "program_commands.h"
#include "results.h"

#include <stdlib.h>
#include <sys/stat.h>

static const double default_tolerance = 0.02;

typedef struct {
  const invocation *invocation;
  tl_request request;
  tl_execution_options execution;
  results results;
} task;

static bool read_execution_options(const invocation *invocation, tl_execution_options *options) {
  const char *device = tl_option_value(&invocation->options, "device");
  const char *seed_text = tl_option_value(&invocation->options, "seed");
  uint64_t seed = seed_text ? strtoull(seed_text, NULL, 10) : 0;
  *options =
      (tl_execution_options){.device = tl_device_find(invocation->job, device ? device : "sim"),
                             .run = {.timing_only = has_flag(invocation, "timing-only"),
                                     .one_chip = has_flag(invocation, "one-chip"),
                                     .random_timing = seed != 0,
                                     .seed = seed,
                                     .timeout_seconds = flag_number(invocation, "timeout", 0)},
                             .inputs = tl_option_value(&invocation->options, "inputs"),
                             .outputs = tl_option_value(&invocation->options, "outputs"),
                             .check = has_flag(invocation, "check"),
                             .tolerance = flag_number(invocation, "tolerance", default_tolerance)};
  return options->device != NULL;
}

// Ranks the plans and, with --measure-top, times the best and narrows the request to the fastest.
static bool choose_plan(task *task) {
  const invocation *invocation = task->invocation;
  tl_job *job = invocation->job;
  results *results = &task->results;
  int count = flag_number(invocation, "measure-top", 0);
  if (count > flag_number(invocation, "top-k", 0))
    TL_APPEND(job->arena, task->request.options,
              (tl_option){"top-k", tl_format(job->arena, "%d", count)});
  bool ok = tl_compile(job, &task->request, "df-plan", &results->compilation);
  tl_compilation_release(&results->compilation);
  results->ranking = results->compilation.ranking;
  if (!ok || !count)
    return ok;
  if (!tl_measure_plans(job, &task->request, results->ranking, count, &task->execution,
                        &results->measurements))
    return false;
  task->request =
      tl_request_for_plan(job->arena, &task->request, results->measurements.items[0].spelling);
  return true;
}

static bool compile(task *task) {
  results *results = &task->results;
  if ((has_flag(task->invocation, "measure-top") && !choose_plan(task)) ||
      !tl_compile(task->invocation->job, &task->request, NULL, &results->compilation))
    return false;
  if (!results->ranking)
    results->ranking = results->compilation.ranking;
  return true;
}

static bool show(const task *task) {
  return write_views(task->invocation, &task->request, &task->execution, &task->results);
}

static bool is_folder(const char *path) {
  struct stat facts;
  return !stat(path, &facts) && S_ISDIR(facts.st_mode);
}

// A compiled folder brings its own hardware.
static bool has_hardware(const invocation *invocation) {
  if (has_flag(invocation, "hw"))
    return true;
  if (!is_folder(invocation->operand))
    return TL_FAIL_USAGE(invocation->job, "--hw is missing, and %s is no compiled folder",
                         invocation->operand);
  return !has_flag(invocation, "set") || TL_FAIL_USAGE(invocation->job, "--set needs --hw");
}

static bool find_program(task *task) {
  const invocation *invocation = task->invocation;
  if (!is_folder(invocation->operand))
    return true;
  TL_EACH (option, invocation->options)
    if (tl_is_listed("entry launch grid arg", option->key))
      return TL_FAIL_USAGE(invocation->job, "%s has its own launch, so --%s does not apply",
                           invocation->operand, option->key);
  return tl_request_of_folder(invocation->job, &task->request);
}

static bool plan_and_print(task *task) {
  if (!find_program(task) || !choose_plan(task) || !show(task))
    return false;
  print_plans(task->invocation, &task->results);
  return true;
}

static bool compile_and_print(task *task) {
  tl_compilation *compilation = &task->results.compilation;
  const char *folder = tl_option_value(&task->invocation->options, "output");
  if (!find_program(task) || !compile(task) || !show(task) ||
      !tl_add_origin(&task->request, compilation, chosen_plan(&task->results)) ||
      !tl_write_files(task->invocation->job, folder, &compilation->files))
    return false;
  print_compiled(task->invocation, &task->results);
  return true;
}

static bool reopen(task *task) {
  static const char runs_anything[] = "hw set device seed timeout inputs outputs check tolerance "
                                      "timing-only one-chip trace json no-store";
  const invocation *invocation = task->invocation;
  TL_EACH (option, invocation->options)
    if (!tl_is_listed(runs_anything, option->key))
      return TL_FAIL_USAGE(invocation->job,
                           "%s is compiled already, so --%s does not apply; `plan` and `compile` "
                           "take the folder's program anew",
                           invocation->operand, option->key);
  if (!tl_reopen_folder(invocation->job, &task->request, &task->results.compilation))
    return false;
  task->results.ranking = task->results.compilation.ranking;
  return true;
}

static bool run_and_print(task *task) {
  results *results = &task->results;
  if (!(is_folder(task->invocation->operand) ? reopen(task) : compile(task)))
    return false;
  tl_job_flush(task->invocation->job, stderr);
  prepare_views(task->invocation, &task->execution);
  bool ok =
      tl_execute(&task->request, &results->compilation, &task->execution, &results->execution);
  if (task->execution.run.one_chip && results->ranking)
    results->execution.result.time_us += results->ranking->plans.items[0].exchange_us;
  ok = ok && show(task);
  // A failed check still shows every tensor's error.
  if (ok ||
      (task->invocation->job->status == TL_RUN_FAILED && results->execution.comparisons.count))
    print_run(task->invocation, results);
  return ok;
}

static bool with_task(const invocation *invocation, bool (*work)(task *)) {
  task task = {invocation, {.program = invocation->operand, .options = invocation->options}};
  if (!has_hardware(invocation) || !read_execution_options(invocation, &task.execution))
    return false;
  task.request = tl_request_without(invocation->job->arena, &task.request, "output");
  task.request.context = tl_context_create();
  bool ok = work(&task);
  tl_compilation_release(&task.results.compilation);
  mlirContextDestroy(task.request.context);
  return ok;
}

bool command_plan(const invocation *invocation) {
  return with_task(invocation, plan_and_print);
}

bool command_compile(const invocation *invocation) {
  return with_task(invocation, compile_and_print);
}

bool command_run(const invocation *invocation) {
  return with_task(invocation, run_and_print);
}
