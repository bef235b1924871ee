// Virtual time: events that happen in order, and tasks that sleep until one does. Times are in
// cycles. Events within one whole cycle happen in the order in which they were scheduled.
#ifndef TL_SIM_ENGINE_H
#define TL_SIM_ENGINE_H

#include "sim/coroutine.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct tl_engine tl_engine;

// The first member of whatever it happens to.
typedef struct tl_event {
  struct tl_event *next;
  double time;
  void (*happen)(tl_engine *engine, struct tl_event *event);
} tl_event;

// Where a task is in its program, for messages.
typedef struct {
  int core;
  const char *thread, *site; // the site is "file:line"
} tl_whereabouts;

typedef struct tl_task {
  tl_event wake;
  tl_coroutine *coroutine;
  void (*body)(struct tl_task *task);
  tl_whereabouts whereabouts; // while it is not running
  bool finished;
} tl_task;

// Counts things under way, and knows when the last of them ends.
typedef struct {
  int64_t pending;
  double time;
  tl_event *waiter; // happens at that time
} tl_tally;

enum { TL_WHEEL_CYCLES = 1 << 13 };

// A timing wheel: one ring of events for each of the next cycles. Start one zeroed, but for
// `whereabouts`.
struct tl_engine {
  int64_t cycle, event_count;
  tl_task *running;
  tl_whereabouts *whereabouts; // kept at those of the running task
  uint64_t occupied[TL_WHEEL_CYCLES / 64];
  tl_event *last[TL_WHEEL_CYCLES];
};

// Runs until nothing is left to happen. Tasks that have not finished by then never will.
void tl_engine_run(tl_engine *engine);

// A time that has passed means now. An event beyond the wheel goes round again.
static inline void tl_schedule(tl_engine *engine, tl_event *event, double time) {
  double ahead = time - (double)engine->cycle;
  int64_t cycles = ahead < 0 ? 0 : ahead < TL_WHEEL_CYCLES ? (int64_t)ahead : TL_WHEEL_CYCLES - 1;
  uint64_t slot = (uint64_t)(engine->cycle + cycles) % TL_WHEEL_CYCLES;
  tl_event *last = engine->last[slot] ? engine->last[slot] : event;
  event->time = time;
  event->next = event;
  tl_event *first = last->next;
  last->next = event;
  event->next = first;
  engine->last[slot] = event;
  engine->occupied[slot / 64] |= UINT64_C(1) << slot % 64;
  engine->event_count++;
}

static inline double tl_later(double a, double b) {
  return a > b ? a : b;
}

// False if there is no memory for its stack.
bool tl_task_start(tl_engine *engine, tl_task *task, void (*body)(tl_task *task));
// For the running task: sleeps until another schedules its `wake`, or until a time.
void tl_task_sleep(tl_engine *engine);
void tl_task_sleep_until(tl_engine *engine, double time);
// For the running task: sleeps until nothing is pending, and gives the time when that was so.
double tl_tally_await(tl_engine *engine, tl_tally *tally);

static inline void tl_tally_finish(tl_engine *engine, tl_tally *tally, double time) {
  tally->time = tl_later(tally->time, time);
  if (--tally->pending == 0 && tally->waiter) {
    tl_schedule(engine, tally->waiter, tally->time);
    tally->waiter = 0;
  }
}

#endif
