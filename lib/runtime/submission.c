// One execution: checked on the caller's thread, and run on the queue's.
#include "runtime/client.h"
#include "support/npy.h"
#include "support/number.h"
#include "support/shared.h"

#include <string.h>

typedef struct {
  tl_client *client;
  tl_submission asked; // its lists are the caller's, and gone by the time of the run
  tl_files files;
  tl_allocation **inputs, **outputs;
} execution;

// A graph's constant has a file in the compiled folder.
static bool make_own_contents(tl_job *job, const tl_files *files,
                              const tl_manifest_storage *storage, void **data) {
  int64_t count = storage->layout.elements, given = 1;
  const tl_file *file = storage->file ? tl_files_find(files, storage->file) : NULL;
  tl_array array;
  *data = tl_arena_try_allocate(job->arena, tl_dtype_bytes(storage->dtype, count));
  if (!*data)
    return TL_FAIL_RUN(job, TL_NOWHERE, "there is no memory for `%s`", storage->name);
  if (!file)
    return true;
  if (!tl_npy_parse(job, file, &array))
    return false;
  for (int d = 0; d < array.rank; d++)
    given *= array.shape[d];
  if (given < count)
    return TL_FAIL(job, (tl_location){file->name}, "the constant is too short; compile it again");
  tl_convert_elements(storage->dtype, *data, array.type, array.data, count);
  return true;
}

// In the manifest's order.
static bool gather_contents(tl_job *job, const execution *task, tl_contents *contents) {
  const tl_executable *executable = task->asked.executable;
  const tl_manifest *manifest = &executable->manifest;
  contents->data = TL_NEW_ARRAY(job->arena, void *, manifest->storages.count);
  for (int i = 0; i < executable->tensors.count; i++) {
    const tl_executable_tensor *tensor = &executable->tensors.items[i];
    const tl_allocation *input = task->inputs[i], *output = task->outputs[i];
    if (input && !tl_allocation_is_sound(job, input))
      return false;
    if (input && output && input != output)
      memcpy(output->data, input->data, tl_dtype_bytes(tensor->dtype, tensor->elements));
    if (tensor->storage >= 0 && (input || output))
      contents->data[tensor->storage] = output ? output->data : input->data;
  }
  for (int i = 0; i < manifest->storages.count; i++) {
    const tl_manifest_storage *storage = &manifest->storages.items[i];
    if (!contents->data[i] && (!task->asked.options.timing_only || storage->steers) &&
        !make_own_contents(job, &task->files, storage, &contents->data[i]))
      return false;
  }
  return true;
}

static bool run(tl_job *job, const execution *task, tl_run_result *result) {
  tl_contents contents;
  if (!gather_contents(job, task, &contents) ||
      !tl_device_run(job, task->client->device, &task->files, task->client->machine, &contents,
                     &task->asked.options, result))
    return false;
  if (task->asked.observe)
    task->asked.observe(job, task->asked.owner, result);
  return true;
}

// The event may be kept for long, so the run's large arrays are not in its arena.
static void perform(tl_event *event) {
  const execution *task = event->task;
  tl_job job = {task->asked.arena ? task->asked.arena : tl_arena_create()};
  tl_run_result *result = TL_NEW(event->job.arena, tl_run_result);
  if (run(&job, task, result))
    event->result = result;
  for (int i = 0; !event->result && i < task->asked.executable->tensors.count; i++)
    if (task->outputs[i])
      task->outputs[i]->failure =
          tl_format(tl_shared_arena(task->outputs[i]), "%s", tl_job_error(&job));
  tl_job_adopt(&event->job, &job);
  if (!task->asked.arena)
    tl_arena_destroy(job.arena);
}

static bool check_input(tl_job *job, const tl_client *client, const tl_submission *asked, int i) {
  const tl_executable_tensor *tensor = &asked->executable->tensors.items[i];
  const tl_device_buffer *input = asked->inputs[i];
  bool is_timing = asked->options.timing_only;
  if (asked->donated[i] && (!input || !tensor->written || is_timing))
    return TL_FAIL_USAGE(job, "'%s' cannot be donated, since %s", tensor->name,
                         input ? "this run does not write it" : "it has no buffer");
  if (!input)
    return tensor->written || !(is_timing ? tensor->steers : tensor->read) ||
           TL_FAIL_USAGE(job, "this run needs a buffer for '%s'", tensor->name);
  if (input->client != client || !input->allocation)
    return TL_FAIL_USAGE(job, "the buffer for '%s' %s", tensor->name,
                         input->allocation ? "is another client's" : "has been donated");
  if (input->dtype != tensor->dtype || input->elements != tensor->elements)
    return TL_FAIL_USAGE(job, "'%s' has %lld elements of %s, but its buffer has %lld of %s",
                         tensor->name, (long long)tensor->elements, tl_dtype_name(tensor->dtype),
                         (long long)input->elements, tl_dtype_name(input->dtype));
  for (int other = 0; asked->donated[i] && other < asked->executable->tensors.count; other++)
    if (other != i && asked->inputs[other] == input)
      return TL_FAIL_USAGE(job, "the buffer for '%s' is donated, so it cannot also be '%s'",
                           tensor->name, asked->executable->tensors.items[other].name);
  return true;
}

static bool check(tl_job *job, const tl_client *client, const tl_submission *asked) {
  const tl_manifest *manifest = &asked->executable->manifest;
  const char *architecture = client->machine->architecture;
  if (strcmp(manifest->architecture, architecture ? architecture : "") != 0)
    return TL_FAIL(job, TL_NOWHERE, "these kernels are for %s, and %s is another kind of chip",
                   manifest->hardware, client->machine->name);
  for (int i = 0; i < asked->executable->tensors.count; i++)
    if (!check_input(job, client, asked, i))
      return false;
  return true;
}

// Nothing is donated unless every output can be had.
static bool make_outputs(tl_job *job, tl_client *client, const tl_submission *asked,
                         tl_device_buffer **outputs) {
  int count = asked->executable->tensors.count;
  bool ok = true;
  for (int i = 0; i < count; i++) {
    const tl_executable_tensor *tensor = &asked->executable->tensors.items[i];
    bool is_new = ok && tensor->written && !asked->options.timing_only && !asked->donated[i];
    outputs[i] =
        is_new ? tl_device_buffer_allocate(job, client, tensor->dtype, tensor->elements) : NULL;
    ok &= !is_new || outputs[i];
  }
  for (int i = 0; i < count; i++) {
    if (!ok) {
      tl_release(outputs[i]);
      outputs[i] = NULL;
    } else if (asked->donated[i]) {
      outputs[i] = tl_device_buffer_inherit(asked->inputs[i]);
    }
  }
  return ok;
}

static tl_allocation **keep_allocations(tl_event *event, tl_device_buffer *const *buffers,
                                        int count) {
  tl_allocation **kept = TL_NEW_ARRAY(event->job.arena, tl_allocation *, count);
  for (int i = 0; i < count; i++)
    kept[i] = buffers[i] ? tl_event_keep(event, buffers[i]->allocation) : NULL;
  return kept;
}

tl_event *tl_client_submit(tl_job *job, tl_client *client, const tl_submission *submission,
                           tl_device_buffer **outputs) {
  tl_event *event = tl_event_create(client->queue, perform);
  execution *task = event->task = TL_NEW(event->job.arena, execution);
  *task = (execution){tl_event_keep(event, client), *submission};
  int count = submission->executable->tensors.count;
  task->inputs = keep_allocations(event, submission->inputs, count);
  tl_event_keep(event, submission->owner);
  if (!check(&event->job, client, submission) ||
      !tl_files_with_parameters(&event->job, submission->executable, submission->parameters.items,
                                submission->parameters.count, &task->files) ||
      !make_outputs(&event->job, client, submission, outputs)) {
    tl_job_adopt(job, &event->job);
    tl_release(event);
    return NULL;
  }
  task->outputs = keep_allocations(event, outputs, count);
  tl_event_submit(event);
  return event;
}
