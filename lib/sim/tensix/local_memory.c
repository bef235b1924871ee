// Who may touch which bytes of local memory, and the calls with which a mover does.
#include "sim/tensix/chip.h"

#include <string.h>

//===--- Claims ---===//

void tl_add_claim(tl_arena *arena, tl_claims *claims, tl_claim claim) {
  tl_claim *last = claims->list.count ? &claims->list.items[claims->list.count - 1] : NULL;
  claims->begin = last && claims->begin < claim.begin ? claims->begin : claim.begin;
  claims->end = last && claims->end > claim.end ? claims->end : claim.end;
  if (last && last->thread == claim.thread && last->sequence == claim.sequence &&
      claim.begin >= last->begin && claim.begin <= last->end)
    last->end = claim.end > last->end ? claim.end : last->end;
  else
    TL_APPEND(arena, claims->list, claim);
}

static bool is_dropped(const tl_claim *claim, const tl_tensix_thread *thread,
                       const tl_claim *signal) {
  // Unicasts and multicasts travel on different channels, and may pass each other.
  return claim->thread == thread && (!signal || (claim->sequence <= signal->sequence &&
                                                 claim->multicast == signal->multicast));
}

void tl_drop_claims(const tl_tensix_thread *thread, tl_tensix_core *core, tl_claim_kind kind,
                    const tl_claim *signal) {
  for (int i = 0; i < thread->chip->kernel->buffers.count; i++) {
    tl_claims *claims = &core->queues[i].claims[kind];
    int kept = 0;
    TL_EACH (claim, claims->list)
      if (!is_dropped(claim, thread, signal))
        claims->list.items[kept++] = *claim;
    claims->list.count = kept;
  }
}

static const tl_claim *claim_on(const tl_claims *claims, uint32_t address, uint32_t bytes) {
  if (claims->list.count == 0 || address >= claims->end || address + bytes <= claims->begin)
    return NULL;
  TL_EACH (claim, claims->list)
    if (address < claim->end && address + bytes > claim->begin)
      return claim;
  return NULL;
}

void tl_check_unclaimed(const tl_tensix_thread *thread, const tl_queue *queue, uint32_t address,
                        uint32_t bytes, tl_access access, const char *action) {
  const char *name = queue->declared->name;
  const tl_claim *arriving = claim_on(&queue->claims[TL_BEING_RECEIVED], address, bytes);
  if (claim_on(&queue->claims[TL_BEING_READ], address, bytes))
    tl_violation(thread,
                 "%s buffer `%s` while a read into it is under way; call noc_async_read_barrier "
                 "first",
                 action, name);
  if (arriving)
    tl_violation(thread,
                 "%s buffer `%s` while data from %s may still be arriving; the sender must flush "
                 "and then signal, and the receiver must wait for that",
                 action, name, tl_thread_label(arriving->thread));
  if (access == TL_CHANGES && claim_on(&queue->claims[TL_BEING_SENT], address, bytes))
    tl_violation(thread,
                 "%s buffer `%s` while a write from it is under way; call "
                 "noc_async_writes_flushed or noc_async_write_barrier first",
                 action, name);
}

//===--- Access ---===//

static bool is_inside(const tl_queue *queue, uint32_t address) {
  return address >= queue->address && address < queue->end_address;
}

tl_queue *tl_queue_around(tl_tensix_thread *thread, uint32_t address, uint32_t bytes,
                          const char *action) {
  tl_queue *queue = thread->mover.last_queue;
  for (int i = 0; !queue || !is_inside(queue, address); i++) {
    if (i == thread->chip->kernel->buffers.count)
      tl_violation(thread, "%s local address %u, which is in no buffer", action, address);
    queue = &thread->core->queues[i];
  }
  if (bytes > queue->end_address - address)
    tl_violation(thread, "%s %u bytes from byte %u of buffer `%s`, which has %u", action, bytes,
                 address - queue->address, queue->declared->name,
                 queue->end_address - queue->address);
  return thread->mover.last_queue = queue;
}

tl_queue *tl_access_local(tl_tensix_thread *thread, uint32_t address, uint32_t bytes,
                          tl_access access, const char *action) {
  tl_queue *queue = tl_queue_around(thread, address, bytes, action);
  if (queue->declared->layout == TL_MANIFEST_SCRATCH) {
    if (queue->back.thread && queue->back.thread != thread)
      tl_violation(thread, "%s buffer `%s`, which is the scratch memory of thread `%s`", action,
                   queue->declared->name, queue->back.thread->name);
    queue->back.thread = thread;
  } else if (!(queue->back.thread == thread && tl_end_holds(queue, &queue->back, address, bytes)) &&
             !(queue->front.thread == thread &&
               tl_end_holds(queue, &queue->front, address, bytes))) {
    tl_violation(
        thread, "%s bytes %u to %u of buffer `%s`, which it has not reserved or waited for", action,
        address - queue->address, address - queue->address + bytes, queue->declared->name);
  }
  tl_check_unclaimed(thread, queue, address, bytes, access, action);
  return queue;
}

//===--- The scalar unit ---===//

static void charge_words(tl_tensix_thread *thread, uint32_t words) {
  const tl_scalar_unit *scalar = &thread->chip->machine->scalar;
  thread->mover.clock += scalar->operation_cycles + words * scalar->word_cycles;
}

static uint8_t *access_word(tl_tensix_thread *thread, uint32_t address, uint32_t bytes,
                            tl_access access, const char *action) {
  tl_queue *queue = tl_access_local(thread, address, bytes, access, action);
  if ((bytes != 1 && bytes != 2 && bytes != 4) || (address & (bytes - 1)))
    tl_violation(thread, "%s %u bytes at byte %u of buffer `%s`; it takes 1, 2 or 4, aligned",
                 action, bytes, address - queue->address, queue->declared->name);
  charge_words(thread, 1);
  return thread->core->memory + address;
}

uint32_t tl_tensix_load(tl_tensix_thread *thread, uint32_t address, uint32_t bytes) {
  const uint8_t *place = access_word(thread, address, bytes, TL_LOOKS, "loads from");
  uint32_t value = 0;
  for (uint32_t i = 0; i < bytes; i++)
    value |= (uint32_t)place[i] << 8 * i;
  return value;
}

void tl_tensix_store(tl_tensix_thread *thread, uint32_t address, uint32_t value, uint32_t bytes) {
  uint8_t *place = access_word(thread, address, bytes, TL_CHANGES, "stores to");
  for (uint32_t i = 0; i < bytes; i++)
    place[i] = (uint8_t)(value >> 8 * i);
}

void tl_tensix_copy(tl_tensix_thread *thread, uint32_t to, uint32_t from, uint32_t bytes) {
  if (bytes == 0)
    return;
  const tl_queue *source = tl_access_local(thread, from, bytes, TL_LOOKS, "copies from");
  tl_queue *target = tl_access_local(thread, to, bytes, TL_CHANGES, "copies to");
  if (to < from + bytes && from < to + bytes)
    tl_violation(thread, "copies between overlapping parts of buffer `%s`", target->declared->name);
  if (source->has_data)
    memcpy(thread->core->memory + to, thread->core->memory + from, bytes);
  target->has_data |= source->has_data;
  // A load and a store for each of the widest words to which both addresses are aligned.
  uint32_t width = (to | from) & 1 ? 1 : (to | from) & 2 ? 2 : 4;
  charge_words(thread, 2 * ((bytes + width - 1) / width));
}

void tl_tensix_fill(tl_tensix_thread *thread, uint32_t address, uint32_t word, uint32_t bytes) {
  if (bytes == 0)
    return;
  const tl_queue *queue = tl_access_local(thread, address, bytes, TL_CHANGES, "fills");
  uint8_t *memory = thread->core->memory;
  if (queue->has_data)
    for (uint32_t at = address; at < address + bytes; at++)
      memory[at] = (uint8_t)(word >> at % 4 * 8);
  charge_words(thread, (bytes + 3) / 4);
}

void tl_tensix_work(tl_tensix_thread *thread, uint32_t integers, uint32_t floats) {
  const tl_scalar_unit *scalar = &thread->chip->machine->scalar;
  thread->mover.clock += integers * scalar->operation_cycles + floats * scalar->float_cycles;
}

void tl_tensix_stop(tl_tensix_thread *thread, const char *message) {
  tl_violation(thread, "stops at %s", message);
}
