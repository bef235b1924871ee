// Clients and their buffers.
#include "runtime/client.h"

#include "support/integer.h"
#include "support/shared.h"
#include "support/text.h"

#include <string.h>

static void finish_client(void *object) {
  tl_client *client = object;
  tl_release(client->queue);
  tl_release(client->machine_owner);
}

tl_client *tl_client_open(const tl_device *device, const tl_machine *machine,
                          const void *machine_owner) {
  tl_client *client = TL_NEW_SHARED(tl_client, finish_client);
  *client = (tl_client){device, machine, tl_retain(machine_owner), tl_queue_create()};
  return client;
}

int64_t tl_client_capacity_bytes(const tl_client *client) {
  return tl_multiply(client->machine->offchip.bank_count, client->machine->offchip.bank_bytes);
}

static void finish_allocation(void *object) {
  tl_allocation *allocation = object;
  allocation->client->bytes_in_use -= allocation->counted_bytes;
  tl_release(allocation->client);
}

static void finish_buffer(void *object) {
  tl_device_buffer *buffer = object;
  tl_release(buffer->allocation);
  tl_release(buffer->client);
}

static tl_device_buffer *make_buffer(tl_dtype dtype, int64_t elements, tl_allocation *allocation) {
  tl_device_buffer *buffer = TL_NEW_SHARED(tl_device_buffer, finish_buffer);
  *buffer = (tl_device_buffer){tl_retain(allocation->client), dtype, elements, allocation};
  return buffer;
}

tl_device_buffer *tl_device_buffer_over(tl_client *client, tl_dtype dtype, int64_t elements,
                                        void *data) {
  tl_allocation *allocation = TL_NEW_SHARED(tl_allocation, finish_allocation);
  *allocation = (tl_allocation){tl_retain(client), data};
  return make_buffer(dtype, elements, allocation);
}

tl_device_buffer *tl_device_buffer_inherit(tl_device_buffer *donated) {
  tl_allocation *allocation = donated->allocation;
  donated->allocation = NULL;
  return make_buffer(donated->dtype, donated->elements, allocation);
}

tl_device_buffer *tl_device_buffer_allocate(tl_job *job, tl_client *client, tl_dtype dtype,
                                            int64_t elements) {
  tl_device_buffer *buffer = tl_device_buffer_over(client, dtype, elements, NULL);
  tl_allocation *allocation = buffer->allocation;
  int64_t size_bytes = allocation->counted_bytes = tl_dtype_bytes(dtype, elements);
  int64_t in_use = client->bytes_in_use += size_bytes;
  bool fits = in_use <= tl_client_capacity_bytes(client);
  allocation->data = fits ? tl_arena_try_allocate(tl_shared_arena(allocation), size_bytes) : NULL;
  if (!allocation->data) {
    (void)TL_FAIL(job, TL_NOWHERE, "%s has no room for a buffer of %s, beside the %s in use",
                  fits ? "this computer" : client->machine->name,
                  tl_format_bytes(job->arena, (double)size_bytes),
                  tl_format_bytes(job->arena, (double)(in_use - size_bytes)));
    tl_release(buffer);
    return NULL;
  }
  client->allocations++;
  for (int64_t peak = client->peak_bytes;
       peak < in_use && !atomic_compare_exchange_weak(&client->peak_bytes, &peak, in_use);)
    continue;
  return buffer;
}

bool tl_allocation_is_sound(tl_job *job, const tl_allocation *allocation) {
  return !allocation->failure || TL_FAIL_RUN(job, TL_NOWHERE, "%s", allocation->failure);
}

typedef struct {
  tl_allocation *allocation;
  void *host;
  size_t size_bytes;
} transfer;

static void copy_to_host(tl_event *event) {
  const transfer *task = event->task;
  if (tl_allocation_is_sound(&event->job, task->allocation) && task->size_bytes)
    memcpy(task->host, task->allocation->data, task->size_bytes);
}

static void copy_from_host(tl_event *event) {
  const transfer *task = event->task;
  if (task->size_bytes)
    memcpy(task->allocation->data, task->host, task->size_bytes);
  task->allocation->failure = NULL;
}

tl_event *tl_device_buffer_transfer(tl_job *job, const tl_device_buffer *buffer, void *host,
                                    bool is_to_host) {
  if (!buffer->allocation) {
    (void)TL_FAIL_USAGE(job, "the buffer has been donated; use that execution's output");
    return NULL;
  }
  tl_event *event =
      tl_event_create(buffer->client->queue, is_to_host ? copy_to_host : copy_from_host);
  transfer *task = event->task = TL_NEW(event->job.arena, transfer);
  *task = (transfer){tl_event_keep(event, buffer->allocation), host,
                     tl_dtype_bytes(buffer->dtype, buffer->elements)};
  tl_event_submit(event);
  return event;
}
