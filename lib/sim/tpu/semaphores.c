// A core's semaphores. Those of copies are counted in copies.c.
#include "sim/tpu/chip.h"

#include <inttypes.h>

typedef struct {
  tl_event arrival;
  tl_tpu_core *receiver;
  tl_tpu_semaphore *semaphore;
  int32_t amount;
} signal_in_flight;

tl_semaphore tl_tpu_semaphores(tl_tpu_core *core, const char *name, int32_t count,
                               bool counts_bytes) {
  tl_arena *arena = core->slice->arena;
  int first = core->semaphores.count, limit = core->slice->machine->local.semaphore_limit;
  // The barrier, which is the first, is the chip's own.
  if (first && (count < 1 || count > limit - (first - 1)))
    tl_tpu_violation(core, "allocates %d semaphores as `%s`, with %d of %d left", count, name,
                     limit - (first - 1), limit);
  tl_tpu_semaphore *added = TL_NEW_ARRAY(arena, tl_tpu_semaphore, count);
  for (int i = 0; i < count; i++) {
    added[i] = (tl_tpu_semaphore){name, i, counts_bytes};
    TL_APPEND(arena, core->semaphores, &added[i]);
  }
  return first;
}

const char *tl_tpu_semaphore_label(const tl_tpu_core *core, const tl_tpu_semaphore *semaphore) {
  return tl_format(core->slice->arena, "semaphore `%s`[%d]", semaphore->name, semaphore->index);
}

tl_tpu_semaphore *tl_tpu_semaphore_of(const tl_tpu_core *core, const tl_tpu_core *owner,
                                      tl_semaphore number, bool counts_bytes) {
  if (number < 0 || number >= owner->semaphores.count)
    tl_tpu_violation(core, "uses semaphore %d, which %s has not allocated", number,
                     core == owner ? "it" : "the other core");
  tl_tpu_semaphore *semaphore = owner->semaphores.items[number];
  if (semaphore->counts_bytes != counts_bytes)
    tl_tpu_violation(core, "uses %s where a %s semaphore is needed",
                     tl_tpu_semaphore_label(core, semaphore), counts_bytes ? "DMA" : "regular");
  return semaphore;
}

void tl_tpu_sleep_on(tl_tpu_core *core, tl_tpu_semaphore *semaphore) {
  core->awaited = semaphore;
  tl_task_sleep(&core->slice->engine);
}

void tl_tpu_wake(tl_tpu_core *core, const tl_tpu_semaphore *semaphore) {
  if (core->awaited != semaphore)
    return;
  core->awaited = NULL;
  tl_schedule(&core->slice->engine, &core->task.wake, 0);
}

static void arrive(tl_engine *engine, tl_event *event) {
  (void)engine;
  signal_in_flight *signal = (signal_in_flight *)event;
  signal->semaphore->value += signal->amount;
  signal->semaphore->signalled_at = event->time;
  tl_tpu_wake(signal->receiver, signal->semaphore);
}

void tl_tpu_semaphore_signal(tl_tpu_core *core, tl_semaphore semaphore, int32_t amount,
                             int32_t device, int32_t target) {
  tl_tpu_slice *slice = core->slice;
  if (slice->trial->run->options.one_chip && device != core->chip) {
    tl_tpu_semaphore_of(core, core, semaphore, false)->joins_chips = true;
    return;
  }
  tl_tpu_core *receiver = tl_tpu_find_core(core, device, target);
  core->clock += slice->machine->scalar.queue_cycles;
  tl_tpu_catch_up(core);
  signal_in_flight *signal = TL_NEW(slice->arena, signal_in_flight);
  *signal = (signal_in_flight){
      {.happen = arrive}, receiver, tl_tpu_semaphore_of(core, receiver, semaphore, false), amount};
  tl_schedule(&slice->engine, &signal->arrival, core->clock + tl_tpu_signal_cycles(core, receiver));
}

// In a run of one chip, a signal from another is taken to have come. Chips run the same code, so
// one that awaits such a signal has sent the like, unless it is the barrier's.
void tl_tpu_semaphore_wait(tl_tpu_core *core, tl_semaphore semaphore, int32_t amount) {
  tl_tpu_semaphore *counter = tl_tpu_semaphore_of(core, core, semaphore, false);
  if (core->slice->trial->run->options.one_chip &&
      (counter->joins_chips || semaphore == TL_BARRIER_SEMAPHORE))
    return;
  tl_tpu_catch_up(core);
  while (counter->value < amount)
    tl_tpu_sleep_on(core, counter);
  counter->value -= amount;
  core->clock =
      tl_later(core->clock, counter->signalled_at) + core->slice->machine->scalar.queue_cycles;
  tl_tpu_record(core, TL_WAITING, "wait for signal", counter->name);
}

void tl_tpu_check_semaphores(tl_tpu_core *core) {
  TL_EACH (item, core->semaphores) {
    const tl_tpu_semaphore *semaphore = *item;
    if (semaphore->value)
      tl_tpu_violation(core, "ends with %s at %" PRId64 ", and not zero",
                       tl_tpu_semaphore_label(core, semaphore), semaphore->value);
    if (!semaphore->first_started)
      continue;
    const tl_tpu_copy *copy = semaphore->first_started->copy;
    core->slice->trial->whereabouts.site = copy->site;
    tl_tpu_violation(core, "ends with %s not zero: it never waits for the copy of `%s` into `%s`",
                     tl_tpu_semaphore_label(core, semaphore), copy->from->name, copy->to->name);
  }
}
