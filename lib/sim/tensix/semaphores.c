// Semaphores. They change in the order of virtual time, so a thread that uses one first waits for
// the engine to reach its clock.
#include "sim/tensix/chip.h"

enum { SEMAPHORE_SPACING = 16, SEMAPHORE_BYTES = 4 };

// An increment or a new value, on its way to other cores.
typedef struct {
  tl_event arrival;
  tl_tally travel;
  tl_claim order; // the sender, and which of its writes arrive first
  const tl_destinations *to;
  uint32_t index, value;
  tl_tally *acknowledgements;
} signal;

uint32_t tl_tensix_semaphore_address(tl_tensix_thread *thread, uint32_t index) {
  int count = thread->chip->kernel->semaphores.count;
  if (index >= (uint32_t)count)
    tl_violation(thread, "asks for semaphore %u of %d", index, count);
  return TL_LOCAL_ADDRESS_LIMIT + index * SEMAPHORE_SPACING;
}

static uint32_t index_at(const tl_tensix_thread *thread, uint32_t address) {
  uint32_t distance = address - TL_LOCAL_ADDRESS_LIMIT, index = distance / SEMAPHORE_SPACING;
  if (distance % SEMAPHORE_SPACING || index >= (uint32_t)thread->chip->kernel->semaphores.count)
    tl_violation(thread, "takes local address %u for a semaphore; use get_semaphore", address);
  return index;
}

static const char *name_of(const tl_tensix_thread *thread, uint32_t index) {
  return thread->chip->kernel->semaphores.items[index];
}

static tl_core_semaphore *visit(tl_tensix_thread *thread, uint32_t index) {
  tl_task_sleep_until(thread->chip->engine, thread->mover.clock);
  return &thread->core->semaphores[index];
}

static void change(tl_tensix_thread *by, tl_tensix_core *core, uint32_t index, uint32_t value,
                   double time) {
  tl_core_semaphore *semaphore = &core->semaphores[index];
  if (semaphore->unflushed_sender && value != semaphore->value)
    tl_violation(by,
                 "changes semaphore `%s` while it is being multicast; call "
                 "noc_async_writes_flushed first",
                 name_of(by, index));
  semaphore->value = value;
  for (int i = 0; i < by->chip->kernel->threads.count; i++) {
    tl_tensix_thread *waiter = &core->threads[i];
    if (waiter->need.semaphore == semaphore && waiter->need.amount == value) {
      waiter->need.semaphore = NULL;
      waiter->mover.clock = tl_later(waiter->mover.clock, time);
      tl_schedule(by->chip->engine, &waiter->task.wake, time);
    }
  }
}

void tl_tensix_semaphore_wait(tl_tensix_thread *thread, uint32_t address, uint32_t value) {
  tl_core_semaphore *semaphore = visit(thread, index_at(thread, address));
  while (semaphore->value != value) {
    thread->need = (tl_need){.semaphore = semaphore, .amount = value};
    tl_task_sleep(thread->chip->engine);
  }
  semaphore->is_unseen = false;
  // A thread that compute woke late has a clock from before the signal that it has just seen.
  thread->mover.clock = tl_later(thread->mover.clock, (double)thread->chip->engine->cycle);
  thread->mover.clock += thread->chip->machine->scalar.queue_cycles;
}

void tl_tensix_semaphore_set(tl_tensix_thread *thread, uint32_t address, uint32_t value) {
  uint32_t index = index_at(thread, address);
  if (visit(thread, index)->is_unseen)
    tl_violation(thread, "sets semaphore `%s`, and so loses a signal that it has not waited for",
                 name_of(thread, index));
  change(thread, thread->core, index, value, thread->mover.clock);
  thread->mover.clock += thread->chip->machine->scalar.queue_cycles;
}

static void deliver(tl_engine *engine, tl_event *event) {
  signal *arrived = (signal *)event;
  tl_tensix_thread *sender = arrived->order.thread;
  *engine->whereabouts = sender->task.whereabouts;
  for (int i = 0; i < arrived->to->count; i++) {
    tl_tensix_core *core = arrived->to->cores[i];
    tl_core_semaphore *semaphore = &core->semaphores[arrived->index];
    uint32_t value = arrived->value + (arrived->order.multicast ? 0 : semaphore->value);
    tl_drop_claims(sender, core, TL_BEING_RECEIVED, &arrived->order);
    semaphore->last_signaller = sender;
    semaphore->is_unseen = true;
    change(sender, core, arrived->index, value, event->time);
  }
  tl_tally_finish(engine, arrived->acknowledgements,
                  event->time + tl_path_reply_cycles(arrived->to->path));
  event->next = sender->chip->spare_signals;
  sender->chip->spare_signals = event;
}

static void send_signal(tl_tensix_thread *thread, const tl_destinations *to, uint32_t index,
                        uint32_t value, bool multicast) {
  tl_tensix_chip *chip = thread->chip;
  tl_mover_state *mover = &thread->mover;
  signal *sent = chip->spare_signals ? (signal *)chip->spare_signals : TL_NEW(chip->arena, signal);
  chip->spare_signals = sent->arrival.next;
  *sent = (signal){.arrival.happen = deliver,
                   .travel.waiter = &sent->arrival,
                   .order = {0, 0, thread, mover->flushed_sequence, multicast},
                   .to = to,
                   .index = index,
                   .value = value,
                   .acknowledgements = multicast ? &mover->writes : &mover->increments};
  sent->acknowledgements->pending++;
  tl_issue(thread, (tl_transfer){to->path, SEMAPHORE_BYTES, .completed = &sent->travel,
                                 .departed = multicast ? &mover->departures : NULL});
}

void tl_tensix_semaphore_add(tl_tensix_thread *thread, uint64_t noc, uint32_t amount) {
  uint32_t index = index_at(thread, tl_noc_local_address(noc));
  thread->mover.open_increments++;
  send_signal(thread, tl_resolve_core(thread, noc, name_of(thread, index)), index, amount, false);
}

void tl_tensix_semaphore_multicast(tl_tensix_thread *thread, uint32_t address, uint64_t noc,
                                   uint32_t count) {
  uint32_t index = index_at(thread, tl_noc_local_address(noc));
  const tl_destinations *to = tl_resolve_box(thread, noc, count, name_of(thread, index));
  tl_core_semaphore *source = visit(thread, index_at(thread, address));
  source->unflushed_sender = thread;
  thread->mover.open_writes++;
  send_signal(thread, to, index, source->value, true);
}
