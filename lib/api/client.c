// Clients, buffers and events.
#include "runtime/client.h"
#include "api/call.h"
#include "driver/execution.h"
#include "support/text.h"

tl_error *tl_client_create(const tl_hardware *hardware, const char *const *options,
                           tl_client **client) {
  tl_job *job = tl_job_create();
  tl_options given;
  if (!TL_GIVES(job, client) || !TL_OPENS(job, hardware, TL_HANDLE_HARDWARE) ||
      !tl_read_options(job, options, "device", &given))
    return tl_conclude(job);
  const char *name = tl_option_value(&given, "device");
  const tl_device *device = tl_device_find(job, name ? name : "sim");
  if (device)
    *client = tl_hand_out(tl_client_open(device, hardware->machine, hardware), TL_HANDLE_CLIENT);
  return tl_conclude(job);
}

static json_t *chip_json(const tl_machine *machine, int chip) {
  int cores = machine->core_count / machine->chip_count;
  return json_pack("{si si s[{ss si sI} {ss si sI}]}", "id", chip, "cores", cores, "memories",
                   "kind", "offchip", "parts", machine->offchip.banks_per_chip, "part_bytes",
                   (json_int_t)machine->offchip.bank_bytes, "kind", "local", "parts", cores,
                   "part_bytes", (json_int_t)machine->local.size_bytes);
}

tl_error *tl_client_describe(const tl_client *client, tl_facts **facts) {
  tl_job *job = tl_job_create();
  if (!TL_GIVES(job, facts) || !TL_OPENS(job, client, TL_HANDLE_CLIENT))
    return tl_conclude(job);
  json_t *devices = json_array();
  for (int chip = 0; chip < client->machine->chip_count; chip++)
    json_array_append_new(devices, chip_json(client->machine, chip));
  *facts = tl_make_facts(json_pack("{ss ss so s{sI sI sI sI}}", "device", client->device->name,
                                   "hardware", client->machine->name, "devices", devices, "memory",
                                   "bytes_in_use", (json_int_t)client->bytes_in_use, "peak_bytes",
                                   (json_int_t)client->peak_bytes, "limit_bytes",
                                   (json_int_t)tl_client_capacity_bytes(client), "allocations",
                                   (json_int_t)client->allocations));
  return tl_conclude(job);
}

void tl_client_destroy(tl_client *client) {
  const tl_client *held = tl_object_of(client, TL_HANDLE_CLIENT);
  if (held)
    tl_queue_drain(held->queue);
  tl_take_back(client, TL_HANDLE_CLIENT);
}

static bool check_array(tl_job *job, const char *name, size_t elements, tl_dtype *dtype) {
  const char *names[TL_BFP8];
  for (int i = 0; i < TL_LENGTH(names); i++)
    names[i] = tl_dtype_name(i);
  if (!tl_dtype_parse(name, dtype) || tl_dtype_is_block(*dtype))
    return TL_FAIL_USAGE(job, "a buffer cannot hold '%s'; use %s", name,
                         tl_join_names(job->arena, names, TL_LENGTH(names)));
  return elements <= TL_MAX_ELEMENTS ||
         TL_FAIL_USAGE(job, "a buffer may have 2^40 elements, not %zu", elements);
}

tl_error *tl_device_buffer_create(tl_client *client, const char *dtype, size_t elements,
                                  const char *const *options, tl_device_buffer **buffer) {
  tl_job *job = tl_job_create();
  tl_dtype type;
  if (TL_GIVES(job, buffer) && TL_OPENS(job, client, TL_HANDLE_CLIENT) && TL_HAS(job, dtype) &&
      tl_read_options(job, options, "", &(tl_options){0}) &&
      check_array(job, dtype, elements, &type))
    *buffer = tl_hand_out(tl_device_buffer_allocate(job, client, type, (int64_t)elements),
                          TL_HANDLE_BUFFER);
  return tl_conclude(job);
}

tl_error *tl_device_buffer_describe(const tl_device_buffer *buffer, tl_facts **facts) {
  tl_job *job = tl_job_create();
  if (TL_GIVES(job, facts) && TL_OPENS(job, buffer, TL_HANDLE_BUFFER))
    *facts = tl_make_facts(json_pack("{ss sI sI sb}", "dtype", tl_dtype_name(buffer->dtype),
                                     "elements", (json_int_t)buffer->elements, "size_bytes",
                                     (json_int_t)tl_dtype_bytes(buffer->dtype, buffer->elements),
                                     "donated", !buffer->allocation));
  return tl_conclude(job);
}

void tl_hand_out_event(tl_event *event, tl_event **done) {
  if (done)
    *done = tl_hand_out(event, TL_HANDLE_EVENT);
  else
    tl_release(event);
}

static tl_event *transfer(tl_job *job, const tl_device_buffer *buffer, void *data,
                          size_t size_bytes, bool is_to_host) {
  size_t own_bytes = tl_dtype_bytes(buffer->dtype, buffer->elements);
  if (size_bytes == own_bytes)
    return tl_device_buffer_transfer(job, buffer, data, is_to_host);
  (void)TL_FAIL_USAGE(job, "the buffer has %zu bytes, not %zu", own_bytes, size_bytes);
  return NULL;
}

tl_error *tl_device_buffer_write(tl_device_buffer *buffer, const void *data, size_t size_bytes,
                                 tl_event **done) {
  tl_job *job = tl_job_create();
  bool ok = TL_OPENS(job, buffer, TL_HANDLE_BUFFER) && (!size_bytes || TL_HAS(job, data));
  tl_hand_out_event(ok ? transfer(job, buffer, (void *)data, size_bytes, false) : NULL, done);
  return tl_conclude(job);
}

tl_error *tl_device_buffer_read(const tl_device_buffer *buffer, void *data, size_t size_bytes,
                                tl_event **done) {
  tl_job *job = tl_job_create();
  bool ok = TL_OPENS(job, buffer, TL_HANDLE_BUFFER) && (!size_bytes || TL_HAS(job, data));
  tl_hand_out_event(ok ? transfer(job, buffer, data, size_bytes, true) : NULL, done);
  return tl_conclude(job);
}

void tl_device_buffer_destroy(tl_device_buffer *buffer) {
  tl_take_back(buffer, TL_HANDLE_BUFFER);
}

tl_error *tl_event_is_ready(const tl_event *event, int *is_ready) {
  tl_job *job = tl_job_create();
  if (TL_GIVES(job, is_ready) && TL_OPENS(job, event, TL_HANDLE_EVENT))
    *is_ready = tl_event_has_happened(event);
  return tl_conclude(job);
}

tl_error *tl_event_await(const tl_event *event, tl_facts **facts) {
  tl_job *job = tl_job_create();
  if (facts)
    *facts = NULL;
  if (!TL_OPENS(job, event, TL_HANDLE_EVENT))
    return tl_conclude(job);
  tl_event_wait(event);
  tl_job_adopt(job, &event->job);
  if (facts && job->status == TL_OK) {
    json_t *object = event->result ? tl_run_summary(event->result) : json_object();
    tl_add_remarks(job, object);
    *facts = tl_make_facts(object);
  }
  return tl_conclude(job);
}

void tl_event_destroy(tl_event *event) {
  tl_take_back(event, TL_HANDLE_EVENT);
}
