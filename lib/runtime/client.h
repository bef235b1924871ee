// A device with its buffers and its queue of work. Clients, buffers and events are shared objects
// (support/shared.h), and a function that returns one makes the caller its owner.
//
// Neither device keeps memory from one run to the next. So a buffer is a flat array in the host's
// memory, which the device lays out as each executable wants it.
#ifndef TL_RUNTIME_CLIENT_H
#define TL_RUNTIME_CLIENT_H

#include "runtime/executable.h"
#include "runtime/queue.h"

#include <stdatomic.h>

typedef struct tl_client {
  const tl_device *device;
  const tl_machine *machine;
  const void *machine_owner;
  tl_queue *queue;
  _Atomic int64_t bytes_in_use, peak_bytes, allocations;
} tl_client;

// The memory of a buffer, which donation hands to another.
typedef struct {
  tl_client *client;
  void *data;
  int64_t counted_bytes;
  const char *failure; // of the run that should have written it; only the queue looks
} tl_allocation;

typedef struct tl_device_buffer {
  tl_client *client;
  tl_dtype dtype;
  int64_t elements;
  tl_allocation *allocation; // NULL once it has been donated
} tl_device_buffer;

// `machine_owner` is a shared object, or NULL if the machine outlives the client.
tl_client *tl_client_open(const tl_device *device, const tl_machine *machine,
                          const void *machine_owner);
int64_t tl_client_capacity_bytes(const tl_client *client);

// Zeros, or NULL if there is no room.
tl_device_buffer *tl_device_buffer_allocate(tl_job *job, tl_client *client, tl_dtype dtype,
                                            int64_t elements);
// The caller's own array, without a copy.
tl_device_buffer *tl_device_buffer_over(tl_client *client, tl_dtype dtype, int64_t elements,
                                        void *data);
// Starts a copy of the whole buffer to or from `host`; NULL if the buffer has been donated.
tl_event *tl_device_buffer_transfer(tl_job *job, const tl_device_buffer *buffer, void *host,
                                    bool is_to_host);

// Lists have a place for each of the executable's tensors.
typedef struct {
  const tl_executable *executable;
  const void *owner; // a shared object that keeps the executable alive, or NULL
  tl_device_buffer *const *inputs;
  const bool *donated;
  TL_LIST(tl_manifest_parameter) parameters;
  tl_run_options options;
  tl_arena *arena; // for the run's job, if the caller will wait; otherwise NULL
  // If not NULL, is called on the queue's thread after a run that succeeded.
  void (*observe)(tl_job *job, const void *owner, const tl_run_result *result);
} tl_submission;

// Starts a run, and gives a buffer for each tensor that it writes. NULL if it cannot start.
tl_event *tl_client_submit(tl_job *job, tl_client *client, const tl_submission *submission,
                           tl_device_buffer **outputs);

// For the runtime itself: a new buffer, which takes the memory from a donated one.
tl_device_buffer *tl_device_buffer_inherit(tl_device_buffer *donated);
// Fails if the run that should have written the memory did.
bool tl_allocation_is_sound(tl_job *job, const tl_allocation *allocation);

#endif
