#include "plan/crew.h"

#include "support/integer.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

// Each thread fills a model's caches again, so more than a few gain little on a usual search.
enum { USUAL_MOST_THREADS = 4 };

typedef struct {
  tl_search_task *task;
  void *context;
  int count;
  atomic_int next;
} task_queue;

typedef struct {
  task_queue *queue;
  tl_trials *own;
  int first_new;
  pthread_t thread;
  bool has_thread;
} worker;

static void *work(void *argument) {
  worker *self = argument;
  task_queue *queue = self->queue;
  for (int index; (index = atomic_fetch_add(&queue->next, 1)) < queue->count;)
    queue->task(self->own, queue->context, index);
  return NULL;
}

void tl_run_tasks(tl_trials *trials, int count, tl_search_task *task, void *context) {
  task_queue queue = {task, context, count};
  int size = tl_max(tl_min(trials->terms->thread_count, count), 1);
  while (trials->workers.count < size)
    (*TL_APPEND(trials->arena, trials->workers, tl_trials_create(trials->terms)))->parent = trials;
  worker *crew = TL_NEW_ARRAY(trials->arena, worker, size);
  for (int i = 0; i < size; i++) {
    crew[i] = (worker){&queue, trials->workers.items[i], trials->workers.items[i]->all.count};
    // If a thread cannot be had, the others do its share.
    crew[i].has_thread = i && !pthread_create(&crew[i].thread, NULL, work, &crew[i]);
  }
  work(&crew[0]);
  for (int i = 0; i < size; i++)
    if (crew[i].has_thread)
      pthread_join(crew[i].thread, NULL);
  for (int i = 0; i < size; i++)
    for (int at = crew[i].first_new; at < crew[i].own->all.count; at++)
      tl_adopt_trial(trials, crew[i].own->all.items[at]);
}

int tl_usual_thread_count(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed)
             ? 1
             : tl_min(CPU_COUNT(&allowed), USUAL_MOST_THREADS);
}
