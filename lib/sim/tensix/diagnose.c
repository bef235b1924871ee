// Says what went wrong: a broken rule, unfinished business at the end, or a deadlock.
#include "sim/tensix/chip.h"
#include "support/text.h"

const char *tl_thread_label(const tl_tensix_thread *thread) {
  const tl_tensix_chip *chip = thread->chip;
  return tl_format(chip->arena, "%s, thread `%s`",
                   tl_core_label(chip->arena, chip->machine, thread->core->number), thread->name);
}

void tl_violation(const tl_tensix_thread *thread, const char *format, ...) {
  tl_arena *arena = thread->chip->arena;
  va_list arguments;
  va_start(arguments, format);
  const char *what = tl_format_list(arena, format, arguments);
  va_end(arguments);
  tl_trial_stop(thread->chip->trial, tl_format(arena, "%s: %s", tl_thread_label(thread), what));
}

//===--- The end of a thread ---===//

// " (buffer `a`)" if the thread still has a claim of that kind.
static const char *claimed_buffer(const tl_tensix_thread *thread, tl_claim_kind kind) {
  for (int i = 0; i < thread->chip->kernel->buffers.count; i++) {
    const tl_queue *queue = &thread->core->queues[i];
    TL_EACH (claim, queue->claims[kind].list)
      if (claim->thread == thread)
        return tl_format(thread->chip->arena, " (buffer `%s`)", queue->declared->name);
  }
  return "";
}

void tl_check_thread_end(tl_tensix_thread *thread) {
  const tl_mover_state *mover = &thread->mover;
  if (mover->open_reads)
    tl_violation(thread, "ends with reads under way%s; call noc_async_read_barrier first",
                 claimed_buffer(thread, TL_BEING_READ));
  if (mover->open_writes)
    tl_violation(thread, "ends with writes under way%s; call noc_async_write_barrier first",
                 claimed_buffer(thread, TL_BEING_SENT));
  if (mover->linked_path)
    tl_violation(thread, "ends after a linked multicast; end the link with a plain one first");
  if (mover->open_increments)
    tl_violation(thread, "ends with increments under way; call noc_async_atomic_barrier first");
  if (thread->compute.phase != TL_RELEASED)
    tl_violation(thread, "ends while it holds the DST registers; call tile_regs_release first");
  if (thread->compute.mode.operation >= TL_SIM_REDUCE)
    tl_violation(thread, "ends without the uninit of its last reduce, tilize or untilize");
}

//===--- Deadlock ---===//

// Who could end the wait, as far as the run so far shows.
static const tl_tensix_thread *awaited_thread(const tl_tensix_thread *thread) {
  const tl_need *need = &thread->need;
  if (need->queue)
    return need->at_back ? need->queue->front.thread : need->queue->back.thread;
  return need->semaphore ? need->semaphore->last_signaller : NULL;
}

static void describe(tl_text *text, const tl_tensix_thread *thread) {
  const tl_need *need = &thread->need;
  const tl_queue *queue = need->queue;
  tl_text_print(text, "%s ", tl_thread_label(thread));
  if (thread->task.finished)
    tl_text_print(text, "has finished");
  else if (need->semaphore)
    tl_text_print(
        text, "waits for semaphore `%s` to be %u, and it is %u",
        thread->chip->kernel->semaphores.items[need->semaphore - thread->core->semaphores],
        need->amount, need->semaphore->value);
  else if (queue)
    tl_text_print(text, "waits for %u %s tiles in buffer `%s`, which has %u", need->amount,
                  need->at_back ? "free" : "pushed", queue->declared->name,
                  need->at_back ? queue->tiles - queue->filled : queue->filled);
}

typedef TL_LIST(const tl_tensix_thread *) thread_list;

static bool is_listed(const thread_list *list, const tl_tensix_thread *thread) {
  TL_EACH (item, *list)
    if (*item == thread)
      return true;
  return false;
}

// Follows the waits until they come round, or reach a thread that waits for nobody known.
static void describe_chain(tl_text *text, const tl_tensix_thread *first, thread_list *seen) {
  const tl_tensix_thread *thread = first, *last = first;
  for (; thread && !is_listed(seen, thread); thread = awaited_thread(thread)) {
    tl_text_print(text, "%s", thread == first ? "" : "\n  which depends on: ");
    describe(text, thread);
    TL_APPEND(text->arena, *seen, thread);
    last = thread;
  }
  if (thread)
    tl_text_print(text, "\n  which depends on: %s, and that closes the cycle",
                  tl_thread_label(thread));
  else if (!last->task.finished)
    tl_text_print(text, "; no thread has ever %s it",
                  last->need.semaphore ? "signalled"
                  : last->need.at_back ? "waited on"
                                       : "reserved");
}

// Cores run the same code, so one thread for each other place of waiting tells the rest.
static void describe_others(tl_text *text, const tl_tensix_chip *chip, thread_list *seen) {
  for (int c = 0; c < chip->core_count; c++)
    for (int t = 0; t < chip->kernel->threads.count; t++) {
      const tl_tensix_thread *thread = &chip->cores[c].threads[t];
      bool told = thread->task.finished;
      TL_EACH (other, *seen)
        told |= (*other)->task.whereabouts.site == thread->task.whereabouts.site;
      if (told)
        continue;
      tl_text_print(text, "\n  meanwhile: ");
      describe(text, thread);
      TL_APPEND(text->arena, *seen, thread);
    }
}

static void report_deadlock(tl_tensix_chip *chip, const tl_tensix_thread *thread) {
  tl_text text = {chip->arena};
  thread_list seen = {0};
  tl_text_print(&text, "deadlock: ");
  describe_chain(&text, thread, &seen);
  describe_others(&text, chip, &seen);
  chip->trial->whereabouts = thread->task.whereabouts;
  tl_trial_stop(chip->trial, tl_text_string(&text));
}

static void check_leftovers(const tl_tensix_chip *chip, const tl_tensix_core *core) {
  const tl_manifest_kernel *kernel = chip->kernel;
  for (int i = 0; i < kernel->buffers.count; i++) {
    const tl_queue *queue = &core->queues[i];
    if (queue->filled)
      tl_violation(queue->front.thread ? queue->front.thread : queue->back.thread,
                   "ends with %u tiles of buffer `%s` pushed and never popped", queue->filled,
                   queue->declared->name);
    // Room that nobody consumes is a thread's to keep.
    if (queue->back.held && queue->front.thread)
      tl_violation(queue->back.thread,
                   "ends with %u tiles of buffer `%s` reserved and never pushed", queue->back.held,
                   queue->declared->name);
  }
  for (int i = 0; i < kernel->semaphores.count; i++)
    if (core->semaphores[i].is_unseen)
      tl_violation(core->semaphores[i].last_signaller,
                   "signals semaphore `%s` of %s, which never waits for that",
                   kernel->semaphores.items[i],
                   tl_core_label(chip->arena, chip->machine, core->number));
}

void tl_check_kernel_end(tl_tensix_chip *chip) {
  const tl_manifest_kernel *kernel = chip->kernel;
  for (int c = 0; c < chip->core_count; c++)
    for (int t = 0; t < kernel->threads.count; t++)
      if (!chip->cores[c].threads[t].task.finished)
        report_deadlock(chip, &chip->cores[c].threads[t]);
  chip->trial->whereabouts = (tl_whereabouts){0};
  for (int c = 0; c < chip->core_count; c++)
    check_leftovers(chip, &chip->cores[c]);
}
