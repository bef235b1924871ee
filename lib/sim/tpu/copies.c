// DMAs. A copy's bytes move as late as they may, which is when a core first knows it to be done,
// or at a random time before that.
#include "sim/tpu/chip.h"

#include <stddef.h>

enum { RANDOM_DELAY_CYCLES = 256 };

#define COPY_OF(event, member) ((tl_tpu_copy *)((char *)(event) - offsetof(tl_tpu_copy, member)))

// SplitMix64.
static uint64_t next_random(tl_tpu_slice *slice) {
  uint64_t mixed = slice->random_state += UINT64_C(0x9e3779b97f4a7c15);
  mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
  return mixed ^ mixed >> 31;
}

static void land(tl_tpu_copy *copy) {
  if (!copy->has_landed)
    (copy->adds ? tl_tpu_add_window : tl_tpu_copy_window)(copy->from, &copy->source.ref, copy->to,
                                                          &copy->target.ref);
  copy->has_landed = true;
}

static void land_early(tl_engine *engine, tl_event *event) {
  (void)engine;
  land(COPY_OF(event, landing));
}

static void arrive(tl_engine *engine, tl_event *event) {
  tl_tpu_copy *copy = COPY_OF(event, arrival);
  tl_recorder *recorder = copy->sender->slice->trial->recorder;
  if (recorder)
    tl_record(recorder, copy->sender->number,
              (tl_doing){copy->track, TL_TRANSFER_WORK, "copy into", copy->to->name},
              copy->started_at, event->time);
  copy->has_arrived = true;
  for (int i = 0; i < TL_LENGTH(copy->waiters); i++)
    if (copy->waiters[i])
      tl_schedule(engine, &copy->waiters[i]->task.wake, event->time);
}

//===--- Starting ---===//

static void check_alignment(const tl_tpu_core *core, const tl_ref *ref) {
  int rows = ref->is_flat ? 1 : tl_lane_tile_rows(ref->element_bytes);
  int columns = ref->is_flat ? TL_LINE_BYTES / ref->element_bytes : TL_LANES;
  int64_t pitch = ref->rows > 1 ? ref->pitch : 0;
  if ((ref->row | ref->rows) % rows || (ref->column | ref->columns | pitch) % columns)
    tl_tpu_violation(core,
                     "starts a misaligned copy: %s is not whole tiles of (%d, %d), as %s needs",
                     tl_tpu_describe(core, ref), rows, columns, tl_dtype_name(ref->format));
}

static void check_ends(const tl_tpu_core *core, const tl_ref *source, const tl_ref *target) {
  if (source->batches != target->batches || source->rows != target->rows ||
      source->columns != target->columns || source->format != target->format ||
      source->is_flat != target->is_flat)
    tl_tpu_violation(core, "copies %s of %s into %s of %s; both need one shape and format",
                     tl_tpu_describe(core, source), tl_dtype_name(source->format),
                     tl_tpu_describe(core, target), tl_dtype_name(target->format));
  check_alignment(core, source);
  check_alignment(core, target);
}

static bool is_in_hbm(const tl_tpu_core *core, const tl_ref *ref) {
  return tl_tpu_binding_of(core, ref)->array->space == TL_HBM;
}

// A run of one chip leaves out the exchanges, which alone copy from HBM to HBM.
static bool is_nothing(const tl_tpu_core *core, const tl_dma *dma) {
  if (tl_tpu_is_empty(&dma->source) && tl_tpu_is_empty(&dma->target))
    return true;
  return core->slice->trial->run->options.one_chip &&
         (dma->device >= 0 || (is_in_hbm(core, &dma->source) && is_in_hbm(core, &dma->target)));
}

static tl_tpu_copy *new_copy(tl_tpu_slice *slice) {
  tl_tpu_copy *copy = slice->spare_copies ? slice->spare_copies : TL_NEW(slice->arena, tl_tpu_copy);
  slice->spare_copies = copy->next_spare;
  *copy = (tl_tpu_copy){.arrival.happen = arrive,
                        .landing.happen = land_early,
                        .pieces.waiter = &copy->arrival,
                        .site = slice->trial->whereabouts.site};
  return copy;
}

static void issue_ticket(tl_tpu_semaphore *semaphore, tl_tpu_copy *copy, tl_tpu_ticket *ticket) {
  *ticket = (tl_tpu_ticket){.copy = copy};
  *(semaphore->first_started ? &semaphore->last_started->next : &semaphore->first_started) = ticket;
  semaphore->last_started = ticket;
  copy->open_tickets++;
}

// The landing comes before the copy's first piece sets out, so it never outlives the copy.
static double choose_start(tl_tpu_core *core, tl_tpu_copy *copy, double earliest) {
  tl_tpu_slice *slice = core->slice;
  if (!slice->trial->run->options.random_timing)
    return earliest;
  double start = earliest + (double)(next_random(slice) % RANDOM_DELAY_CYCLES);
  if (next_random(slice) % 2)
    tl_schedule(&slice->engine, &copy->landing, start);
  return start;
}

void tl_tpu_start(tl_tpu_core *core, tl_dma copy) {
  if (is_nothing(core, &copy))
    return;
  double earliest = tl_tpu_issue(core);
  tl_tpu_core *receiver = copy.device < 0 ? core : tl_tpu_find_core(core, copy.device, core->index);
  check_ends(core, &copy.source, &copy.target);
  if (copy.adds &&
      (!core->mover || !copy.source.is_flat || copy.source.rows * copy.source.batches > 1))
    tl_tpu_violation(core, "starts a copy that adds, which only a helper can, and only of one run");
  tl_tpu_copy *started = new_copy(core->slice);
  started->from = tl_tpu_access(core, &copy.source, false, "starts a copy from");
  tl_tpu_lay_claim(core, &copy.source, false, started, &started->source);
  // Sums commute, so they hold their target as readers would.
  started->adds = copy.adds;
  started->to = tl_tpu_access(receiver, &copy.target, !copy.adds,
                              receiver == core ? "starts a copy into" : "is sent a copy into");
  tl_tpu_lay_claim(receiver, &copy.target, !copy.adds, started, &started->target);
  started->sender = core;
  started->started_at = earliest;
  started->track = receiver != core               ? "copies to chips"
                   : core->mover                  ? core->slice->machine->movers[core->mover].name
                   : started->to->space == TL_HBM ? "copies out"
                                                  : "copies in";
  issue_ticket(tl_tpu_semaphore_of(core, core, copy.semaphore, true), started, &started->sent);
  tl_tpu_send(core, receiver, started, choose_start(core, started, earliest));
  if (copy.device < 0)
    return;
  tl_tpu_semaphore *inbound = tl_tpu_semaphore_of(core, receiver, copy.receive_semaphore, true);
  issue_ticket(inbound, started, &started->received);
  tl_tpu_wake(receiver, inbound);
}

//===--- Waiting ---===//

static bool is_same_window(const tl_ref *a, const tl_ref *b) {
  return a->array == b->array && a->batch == b->batch && a->batches == b->batches &&
         a->row == b->row && a->rows == b->rows && a->column == b->column &&
         a->columns == b->columns;
}

// Moves the oldest such ticket to those waited for. A receiver knows only the target.
static tl_tpu_ticket *take_ticket(tl_tpu_semaphore *semaphore, const tl_dma *dma, bool receives) {
  tl_tpu_ticket *before = NULL, *ticket = semaphore->first_started;
  for (; ticket; before = ticket, ticket = ticket->next)
    if ((ticket == &ticket->copy->received) == receives &&
        is_same_window(&ticket->copy->target.ref, &dma->target) &&
        (receives || is_same_window(&ticket->copy->source.ref, &dma->source)))
      break;
  if (!ticket)
    return NULL;
  *(before ? &before->next : &semaphore->first_started) = ticket->next;
  if (semaphore->last_started == ticket)
    semaphore->last_started = before;
  ticket->next = semaphore->waited;
  semaphore->waited = ticket;
  return ticket;
}

static void close_ticket(tl_tpu_slice *slice, const tl_tpu_ticket *ticket) {
  tl_tpu_copy *copy = ticket->copy;
  land(copy);
  if (ticket == &copy->sent)
    tl_tpu_drop_claim(&copy->source);
  if (ticket == &copy->received || !copy->received.copy)
    tl_tpu_drop_claim(&copy->target);
  if (--copy->open_tickets)
    return;
  copy->next_spare = slice->spare_copies;
  slice->spare_copies = copy;
}

// A semaphore counts bytes, whichever copy they are of, so none is done until all are.
static void await_ticket(tl_tpu_core *core, tl_tpu_semaphore *semaphore, tl_tpu_ticket *ticket) {
  tl_tpu_copy *copy = ticket->copy;
  tl_tpu_end_stretch(core);
  if (!copy->has_arrived) {
    copy->waiters[ticket == &copy->received] = core;
    tl_task_sleep(&core->slice->engine);
  }
  core->clock = tl_later(core->clock, copy->pieces.time);
  tl_tpu_spend(core, core->slice->machine->scalar.queue_cycles);
  tl_tpu_record(core, TL_WAITING, "wait for a copy into", copy->to->name);
  if (semaphore->first_started)
    return;
  tl_tpu_catch_up(core);
  for (; semaphore->waited; semaphore->waited = semaphore->waited->next)
    close_ticket(core->slice, semaphore->waited);
}

void tl_tpu_wait_send(tl_tpu_core *core, tl_dma copy) {
  if (is_nothing(core, &copy))
    return;
  tl_tpu_semaphore *semaphore = tl_tpu_semaphore_of(core, core, copy.semaphore, true);
  tl_tpu_ticket *ticket = take_ticket(semaphore, &copy, false);
  if (!ticket)
    tl_tpu_violation(core, "waits for a copy of %s into %s, which matches no start on %s",
                     tl_tpu_describe(core, &copy.source), tl_tpu_describe(core, &copy.target),
                     tl_tpu_semaphore_label(core, semaphore));
  await_ticket(core, semaphore, ticket);
}

void tl_tpu_wait_recv(tl_tpu_core *core, tl_dma copy) {
  if (is_nothing(core, &copy))
    return;
  tl_tpu_semaphore *semaphore = tl_tpu_semaphore_of(core, core, copy.receive_semaphore, true);
  tl_tpu_ticket *ticket;
  while (!(ticket = take_ticket(semaphore, &copy, true)))
    tl_tpu_sleep_on(core, semaphore);
  await_ticket(core, semaphore, ticket);
}

void tl_tpu_wait(tl_tpu_core *core, tl_dma copy) {
  tl_tpu_wait_send(core, copy);
  if (copy.device >= 0)
    tl_tpu_wait_recv(core, copy);
}
