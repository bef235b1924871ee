// tl_client_execute and its options.
#include "api/executable.h"
#include "driver/delivery.h"
#include "driver/folder.h"
#include "runtime/client.h"
#include "support/own_thread.h"
#include "support/suggest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool read_donation(tl_job *job, const tl_executable *executable, const char *name,
                          bool *donated) {
  int count = executable->tensors.count;
  const char **names = TL_NEW_ARRAY(job->arena, const char *, count);
  for (int i = 0; i < count; i++) {
    names[i] = executable->tensors.items[i].name;
    if (!strcmp(names[i], name))
      return donated[i] = true;
  }
  return TL_FAIL_USAGE(job, "there is no tensor '%s' to donate; %s", name,
                       tl_suggest(job->arena, names, count, name));
}

static bool parse_real(const char *text, double *number) {
  char *end;
  *number = strtod(text, &end);
  return end != text && !*end;
}

static bool read_parameter(tl_job *job, const char *text, tl_submission *submission) {
  size_t length = strcspn(text, "=");
  tl_manifest_parameter parameter = {tl_copy_string(job->arena, text, length)};
  if (!text[length] || !parse_real(text + length + 1, &parameter.value))
    return TL_FAIL_USAGE(job, "arg takes NAME=NUMBER, as in arg=scale=0.5, not '%s'", text);
  TL_APPEND(job->arena, submission->parameters, parameter);
  return true;
}

static bool read_run_options(tl_job *job, const tl_options *given, tl_run_options *run) {
  const char *seed = tl_option_value(given, "seed"), *timeout = tl_option_value(given, "timeout");
  errno = 0;
  run->seed = seed ? strtoull(seed, NULL, 10) : 0;
  if (seed && (errno || seed[strspn(seed, "0123456789")]))
    return TL_FAIL_USAGE(job, "seed is '%s'; use a whole number", seed);
  run->random_timing = run->seed != 0;
  run->timing_only = tl_option_value(given, "timing-only");
  return !timeout || (parse_real(timeout, &run->timeout_seconds) && run->timeout_seconds > 0) ||
         TL_FAIL_USAGE(job, "timeout is '%s'; use a number of seconds above 0", timeout);
}

static bool read_options(tl_job *job, const char *const *list, tl_submission *submission) {
  const tl_executable *executable = submission->executable;
  bool *donated = TL_NEW_ARRAY(job->arena, bool, executable->tensors.count);
  submission->donated = donated;
  tl_options given;
  if (!tl_read_options(job, list, "donate arg timing-only seed timeout", &given))
    return false;
  TL_EACH (option, given)
    if ((!strcmp(option->key, "donate") &&
         !read_donation(job, executable, option->value, donated)) ||
        (!strcmp(option->key, "arg") && !read_parameter(job, option->value, submission)))
      return false;
  return read_run_options(job, &given, &submission->options);
}

static void record(tl_job *job, const void *held, const tl_run_result *result) {
  tl_record_run(job, ((const tl_held_executable *)held)->profile, result);
}

typedef struct {
  tl_job *job;
  tl_client *client;
  tl_held_executable *held;
  const char *const *options;
  tl_device_buffer **inputs, **outputs;
  tl_event *event;
} order;

static void submit(void *data) {
  order *task = data;
  tl_submission submission = {&task->held->executable, task->held, task->inputs, .observe = record};
  submission.options.loaded_kernels = &task->held->loaded_kernels;
  if (tl_check_runnable(task->job, task->held->index) &&
      read_options(task->job, task->options, &submission))
    task->event = tl_client_submit(task->job, task->client, &submission, task->outputs);
}

static bool check_count(tl_job *job, const tl_executable *executable, size_t count) {
  return count == (size_t)executable->tensors.count ||
         TL_FAIL_USAGE(job, "the executable has %d tensors, not %zu", executable->tensors.count,
                       count);
}

static bool open_inputs(tl_job *job, tl_device_buffer *const *inputs, size_t count,
                        tl_device_buffer ***buffers) {
  *buffers = TL_NEW_ARRAY(job->arena, tl_device_buffer *, count);
  for (size_t i = 0; i < count; i++) {
    const char *name = tl_format(job->arena, "inputs[%zu]", i);
    (*buffers)[i] = inputs[i];
    if (inputs[i] &&
        !tl_open_handle(job, "tl_client_execute", name, (void *)&(*buffers)[i], TL_HANDLE_BUFFER))
      return false;
  }
  return true;
}

tl_error *tl_client_execute(tl_client *client, const tl_executable *executable,
                            const char *const *options, tl_device_buffer *const *inputs,
                            tl_device_buffer **outputs, size_t tensor_count, tl_event **done) {
  tl_job *job = tl_job_create();
  bool ok = TL_OPENS(job, executable, TL_HANDLE_EXECUTABLE) &&
            check_count(job, executable, tensor_count) && TL_HAS(job, inputs) &&
            TL_HAS(job, outputs) &&
            (inputs != outputs || TL_FAIL_USAGE(job, "`outputs` is `inputs`"));
  if (ok)
    memset(outputs, 0, tensor_count * sizeof *outputs);
  ok = ok && TL_OPENS(job, client, TL_HANDLE_CLIENT);
  order task = {job, client, (tl_held_executable *)executable, options, .outputs = outputs};
  if (ok && open_inputs(job, inputs, tensor_count, &task.inputs))
    tl_on_own_thread(submit, &task, false);
  for (size_t i = 0; task.event && i < tensor_count; i++)
    outputs[i] = tl_hand_out(outputs[i], TL_HANDLE_BUFFER);
  tl_hand_out_event(task.event, done);
  return tl_conclude(job);
}
