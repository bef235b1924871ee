// Running executables, in the manner of PJRT. The rules of tileloom.h hold here too.
//
// A client does its transfers and executions on a thread of its own, in the order in which they
// were asked for, so each may use the buffers of an earlier one without waiting. Each gives an
// event.
#ifndef TILELOOM_RUNTIME_H
#define TILELOOM_RUNTIME_H

#include "tileloom.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tl_client tl_client;
typedef struct tl_device_buffer tl_device_buffer;
typedef struct tl_event tl_event;

//===--- Clients ---===//

// Opens the hardware's chips: on the simulator, or with "device=metalium" on Tenstorrent's stack.
tl_error *tl_client_create(const tl_hardware *hardware, const char *const *options,
                           tl_client **client);
// Its devices, their memory spaces, and how much memory its buffers take now.
tl_error *tl_client_describe(const tl_client *client, tl_facts **facts);

// Starts a run. `inputs` and `outputs` have a place for each of the executable's tensors, in order.
// A tensor that is read and not written needs an input; any other's may be NULL. A tensor that is
// written gets a new buffer in `outputs`, which starts as a copy of its input, or as zeros; other
// places get NULL. With "donate=NAME" the new buffer takes over the input's memory instead, and the
// input can then only be described or destroyed.
tl_error *tl_client_execute(tl_client *client, const tl_executable *executable,
                            const char *const *options, tl_device_buffer *const *inputs,
                            tl_device_buffer **outputs, size_t tensor_count, tl_event **done);
// Waits for the work that has been asked for.
void tl_client_destroy(tl_client *client);

//===--- Buffers ---===//

// A flat array of zeros. `dtype` is the program's own type: "fp16", "i32" and so on.
tl_error *tl_device_buffer_create(tl_client *client, const char *dtype, size_t elements,
                                  const char *const *options, tl_device_buffer **buffer);
// Its type and size, and whether it has been donated.
tl_error *tl_device_buffer_describe(const tl_device_buffer *buffer, tl_facts **facts);
// Each starts a transfer of the whole buffer. `data` must be left alone until the event is ready.
tl_error *tl_device_buffer_write(tl_device_buffer *buffer, const void *data, size_t size_bytes,
                                 tl_event **done);
tl_error *tl_device_buffer_read(const tl_device_buffer *buffer, void *data, size_t size_bytes,
                                tl_event **done);
// Work that has been asked for still happens.
void tl_device_buffer_destroy(tl_device_buffer *buffer);

//===--- Events ---===//

// Where a function takes `done`, that may be NULL if no event is wanted.

tl_error *tl_event_is_ready(const tl_event *event, int *is_ready);
// Waits, and returns the work's error. If an execution fails, so does all that uses its outputs.
// `facts`, which may be NULL, gets the time and traffic of an execution.
tl_error *tl_event_await(const tl_event *event, tl_facts **facts);
// Does not wait.
void tl_event_destroy(tl_event *event);

#ifdef __cplusplus
}
#endif
#endif
