#include "runtime/queue.h"

#include "support/own_thread.h"
#include "support/shared.h"

#include <pthread.h>

// A queue has a thread only while it has work, so an idle process can fork or end at any time.
struct tl_queue {
  pthread_mutex_t lock;
  pthread_cond_t progress;
  tl_event *first, *last; // the first is under way
};

static void finish_queue(void *object) {
  tl_queue *queue = object;
  pthread_mutex_destroy(&queue->lock);
  pthread_cond_destroy(&queue->progress);
}

tl_queue *tl_queue_create(void) {
  tl_queue *queue = TL_NEW_SHARED(tl_queue, finish_queue);
  pthread_mutex_init(&queue->lock, NULL);
  pthread_cond_init(&queue->progress, NULL);
  return queue;
}

void tl_queue_drain(tl_queue *queue) {
  pthread_mutex_lock(&queue->lock);
  while (queue->first)
    pthread_cond_wait(&queue->progress, &queue->lock);
  pthread_mutex_unlock(&queue->lock);
}

static void release_needs(tl_event *event) {
  TL_EACH (object, event->needs)
    tl_release(*object);
  event->needs.count = 0;
}

static void finish_event(void *object) {
  tl_event *event = object;
  release_needs(event);
  tl_release(event->queue);
}

tl_event *tl_event_create(tl_queue *queue, void (*perform)(tl_event *event)) {
  tl_event *event = TL_NEW_SHARED(tl_event, finish_event);
  *event = (tl_event){perform, .job = {tl_shared_arena(event)}, .queue = tl_retain(queue)};
  return event;
}

void *tl_event_keep(tl_event *event, const void *object) {
  TL_APPEND(tl_shared_arena(event), event->needs, object);
  return tl_retain(object);
}

static void work_through(void *first) {
  for (tl_event *event = first, *next; event; event = next) {
    tl_queue *queue = event->queue;
    event->perform(event);
    release_needs(event);
    pthread_mutex_lock(&queue->lock);
    event->is_ready = true;
    next = queue->first = event->next;
    pthread_cond_broadcast(&queue->progress);
    pthread_mutex_unlock(&queue->lock);
    tl_release(event);
  }
}

void tl_event_submit(tl_event *event) {
  tl_queue *queue = event->queue;
  tl_retain(event);
  pthread_mutex_lock(&queue->lock);
  bool was_idle = !queue->first;
  *(was_idle ? &queue->first : &queue->last->next) = event;
  queue->last = event;
  pthread_mutex_unlock(&queue->lock);
  if (was_idle)
    tl_on_own_thread(work_through, event, true);
}

bool tl_event_has_happened(const tl_event *event) {
  pthread_mutex_lock(&event->queue->lock);
  bool is_ready = event->is_ready;
  pthread_mutex_unlock(&event->queue->lock);
  return is_ready;
}

void tl_event_wait(const tl_event *event) {
  tl_queue *queue = event->queue;
  pthread_mutex_lock(&queue->lock);
  while (!event->is_ready)
    pthread_cond_wait(&queue->progress, &queue->lock);
  pthread_mutex_unlock(&queue->lock);
}
