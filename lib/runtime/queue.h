// Work that is done in order, apart from the threads that ask for it. Queues and events are shared
// objects (support/shared.h).
#ifndef TL_RUNTIME_QUEUE_H
#define TL_RUNTIME_QUEUE_H

#include "runtime/device.h"

typedef struct tl_queue tl_queue;

typedef struct tl_event {
  // For whoever prepares the work.
  void (*perform)(struct tl_event *event);
  void *task;
  TL_LIST(const void *) needs; // shared objects

  // For whoever has waited for it.
  tl_job job;
  const tl_run_result *result; // of an execution that succeeded

  tl_queue *queue;
  struct tl_event *next;
  bool is_ready;
} tl_event;

tl_queue *tl_queue_create(void);
// Waits until the queue is empty.
void tl_queue_drain(tl_queue *queue);

// The event's job is in the event's own arena.
tl_event *tl_event_create(tl_queue *queue, void (*perform)(tl_event *event));
// Keeps a shared object alive until the work is done, and returns it.
void *tl_event_keep(tl_event *event, const void *object);
void tl_event_submit(tl_event *event);
bool tl_event_has_happened(const tl_event *event);
void tl_event_wait(const tl_event *event);

#endif
