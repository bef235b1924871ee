#include "sim/engine.h"

#include <stddef.h>

// Moves to the next cycle that has an event, of which there is one.
static uint64_t advance(tl_engine *engine) {
  for (;;) {
    uint64_t slot = (uint64_t)engine->cycle % TL_WHEEL_CYCLES;
    uint64_t ahead = engine->occupied[slot / 64] >> slot % 64;
    if (ahead) {
      engine->cycle += __builtin_ctzll(ahead);
      return slot + __builtin_ctzll(ahead);
    }
    engine->cycle += 64 - (int64_t)(slot % 64);
  }
}

static tl_event *take_first(tl_engine *engine, uint64_t slot) {
  tl_event *last = engine->last[slot], *first = last->next;
  last->next = first->next;
  if (first == last) {
    engine->last[slot] = NULL;
    engine->occupied[slot / 64] &= ~(UINT64_C(1) << slot % 64);
  }
  engine->event_count--;
  return first;
}

void tl_engine_run(tl_engine *engine) {
  while (engine->event_count > 0) {
    tl_event *event = take_first(engine, advance(engine));
    if (event->time >= (double)(engine->cycle + 1))
      tl_schedule(engine, event, event->time);
    else
      event->happen(engine, event);
  }
}

static void run_task(void *argument) {
  tl_task *task = argument;
  task->body(task);
  task->finished = true;
}

static void resume_task(tl_engine *engine, tl_event *event) {
  tl_task *task = (tl_task *)event;
  engine->running = task;
  *engine->whereabouts = task->whereabouts;
  tl_coroutine_resume(task->coroutine);
  task->whereabouts = *engine->whereabouts;
  engine->running = NULL;
  if (task->finished)
    tl_coroutine_destroy(task->coroutine);
}

bool tl_task_start(tl_engine *engine, tl_task *task, void (*body)(tl_task *task)) {
  task->body = body;
  task->wake.happen = resume_task;
  task->coroutine = tl_coroutine_create(run_task, task);
  if (task->coroutine)
    tl_schedule(engine, &task->wake, 0);
  return task->coroutine != NULL;
}

void tl_task_sleep(tl_engine *engine) {
  tl_coroutine_yield(engine->running->coroutine);
}

void tl_task_sleep_until(tl_engine *engine, double time) {
  if (time < (double)(engine->cycle + 1))
    return;
  tl_schedule(engine, &engine->running->wake, time);
  tl_task_sleep(engine);
}

double tl_tally_await(tl_engine *engine, tl_tally *tally) {
  if (tally->pending > 0) {
    tally->waiter = &engine->running->wake;
    tl_task_sleep(engine);
  }
  return tally->time;
}
