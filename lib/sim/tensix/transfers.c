// Reads, writes and multicasts. The fabric says how long they take; their data moves as late as
// the rules allow, which is at the barrier, and claims on local memory catch whoever comes early.
#include "sim/tensix/chip.h"

#include "support/random.h"

#include <stdlib.h>
#include <string.h>

enum {
  OPEN_LIMIT = 1 << 24,        // transfers without a barrier
  RANDOM_DELAY_CYCLES = 1 << 9 // at most
};

static bool is_random(const tl_tensix_chip *chip) {
  return chip->trial->run->options.random_timing;
}

void tl_issue(tl_tensix_thread *thread, tl_transfer transfer) {
  tl_tensix_chip *chip = thread->chip;
  tl_mover_state *mover = &thread->mover;
  if (mover->open_reads + mover->open_writes + mover->open_increments > OPEN_LIMIT)
    tl_violation(thread, "has started %d transfers without a barrier", OPEN_LIMIT);
  if (mover->linked_path && transfer.path != mover->linked_path)
    tl_violation(thread, "follows a linked multicast with a transfer to another place, which hangs "
                         "the chip; end the link with a plain multicast first");
  mover->linked_path = transfer.linked ? transfer.path : NULL;
  if (is_random(chip))
    transfer.delay_cycles = (double)(tl_next_random(&chip->delay_state) % RANDOM_DELAY_CYCLES);
  tl_fabric_issue(chip->fabric, &mover->clock, thread->costs->issue_cycles, &transfer);
}

static void plan_move(tl_tensix_thread *thread, tl_moves *moves, tl_move move) {
  if (is_random(thread->chip) && tl_next_random(&thread->chip->landing_state) % 2)
    memcpy(move.to, move.from, move.bytes);
  else
    TL_APPEND(thread->chip->arena, *moves, move);
}

static void make_moves(tl_moves *moves) {
  TL_EACH (move, *moves)
    memcpy(move->to, move->from, move->bytes);
  moves->count = 0;
}

static void check_transfer(const tl_tensix_thread *thread, const tl_queue *queue, uint32_t address,
                           int64_t remote_address, uint32_t bytes, int64_t alignment,
                           const char *action) {
  if (bytes == 0)
    tl_violation(thread, "%s buffer `%s` with a length of zero, which hangs the chip", action,
                 queue->declared->name);
  if ((address - remote_address) % alignment != 0)
    tl_violation(thread,
                 "%s buffer `%s` with a misaligned transfer: modulo %lld bytes the local address "
                 "is %lld and the remote one %lld, and they must agree",
                 action, queue->declared->name, (long long)alignment,
                 (long long)(address % alignment), (long long)(remote_address % alignment));
}

//===--- Starting ---===//

// Between the thread's core and a page. Only bytes of a bank count as off-chip traffic.
static const tl_path *path_of_page(tl_tensix_thread *thread, tl_page_place place, uint32_t bytes,
                                   bool writes) {
  tl_tensix_chip *chip = thread->chip;
  tl_mover_state *mover = &thread->mover;
  int core = thread->core->number;
  if (place.holder < 0) {
    chip->trial->dram_bytes += bytes;
    return writes ? tl_path_to_bank(chip->fabric, mover->network, core, place.bank)
                  : tl_path_from_bank(chip->fabric, mover->network, place.bank, core);
  }
  if (!mover->holder_paths)
    mover->holder_paths = TL_NEW_ARRAY(chip->arena, const tl_path *, 2 * chip->machine->core_count);
  const tl_path **path = &mover->holder_paths[2 * place.holder + writes];
  if (!*path)
    *path = writes ? tl_path_to_core(chip->fabric, mover->network, core, place.holder)
                   : tl_path_from_core(chip->fabric, mover->network, place.holder, core);
  return *path;
}

void tl_tensix_read(tl_tensix_thread *thread, uint64_t noc, uint32_t address, uint32_t bytes) {
  tl_tensix_chip *chip = thread->chip;
  tl_mover_state *mover = &thread->mover;
  tl_queue *queue = tl_access_local(thread, address, bytes, TL_CHANGES, "reads into");
  tl_page_place place = tl_resolve_page(thread, noc, bytes);
  const tl_manifest_storage *storage = place.storage->storage;
  check_transfer(thread, queue, address, place.offset, bytes,
                 chip->machine->offchip.read_alignment_bytes, "reads into");
  if (!storage->read && !storage->written)
    tl_violation(thread, "reads tensor `%s`, which the manifest says is unused", storage->name);
  tl_add_claim(chip->arena, &queue->claims[TL_BEING_READ],
               (tl_claim){address, address + bytes, thread});
  if (place.storage->bytes) {
    queue->has_data = true;
    plan_move(
        thread, &mover->read_moves,
        (tl_move){thread->core->memory + address, place.storage->bytes + place.offset, bytes});
  }
  mover->open_reads++;
  const tl_path *path = path_of_page(thread, place, bytes, false);
  tl_issue(thread, (tl_transfer){path, bytes, .completed = &mover->reads});
}

// The firmware keeps a few zeros in local memory, which the core reads as it would another's.
void tl_tensix_read_zeros(tl_tensix_thread *thread, uint32_t address, uint32_t bytes) {
  enum { ALIGNMENT = 16 };
  static const uint8_t zeros[512];
  tl_mover_state *mover = &thread->mover;
  tl_queue *queue = tl_access_local(thread, address, bytes, TL_CHANGES, "reads zeros into");
  check_transfer(thread, queue, address, 0, bytes, ALIGNMENT, "reads zeros into");
  if (bytes > sizeof zeros)
    tl_violation(thread, "reads %u zeros into buffer `%s`, and there are %zu", bytes,
                 queue->declared->name, sizeof zeros);
  tl_add_claim(thread->chip->arena, &queue->claims[TL_BEING_READ],
               (tl_claim){address, address + bytes, thread});
  if (queue->has_data)
    plan_move(thread, &mover->read_moves, (tl_move){thread->core->memory + address, zeros, bytes});
  if (!mover->own_path)
    mover->own_path = tl_path_from_core(thread->chip->fabric, mover->network, thread->core->number,
                                        thread->core->number);
  mover->open_reads++;
  tl_issue(thread, (tl_transfer){mover->own_path, bytes, .completed = &mover->reads});
}

static void send(tl_tensix_thread *thread, tl_queue *queue, uint32_t address, uint32_t bytes,
                 const tl_path *path, bool linked) {
  tl_mover_state *mover = &thread->mover;
  tl_add_claim(thread->chip->arena, &queue->claims[TL_BEING_SENT],
               (tl_claim){address, address + bytes, thread});
  mover->open_writes++;
  tl_issue(thread,
           (tl_transfer){path, bytes, .departed = &mover->departures, .completed = &mover->writes,
                         .acknowledged = true, .linked = linked});
}

static void write_to_page(tl_tensix_thread *thread, tl_queue *queue, uint32_t address, uint64_t noc,
                          uint32_t bytes) {
  tl_tensix_chip *chip = thread->chip;
  tl_page_place place = tl_resolve_page(thread, noc, bytes);
  check_transfer(thread, queue, address, place.offset, bytes,
                 chip->machine->offchip.write_alignment_bytes, "writes from");
  if (!place.storage->storage->written)
    tl_violation(thread,
                 "writes buffer `%s` to tensor `%s`, which the manifest says is not written",
                 queue->declared->name, place.storage->storage->name);
  if (place.storage->bytes)
    plan_move(
        thread, &thread->mover.page_moves,
        (tl_move){place.storage->bytes + place.offset, thread->core->memory + address, bytes});
  send(thread, queue, address, bytes, path_of_page(thread, place, bytes, true), false);
}

// Data may land at once, so the receiver must have made room before the transfer starts.
static void check_room(tl_tensix_thread *thread, const tl_tensix_core *core, const tl_queue *target,
                       uint32_t address, uint32_t bytes) {
  const tl_tensix_chip *chip = thread->chip;
  bool reserved = tl_end_holds(target, &target->back, address, bytes) &&
                  target->back.held_since <= thread->mover.clock;
  if (!reserved && target->declared->layout != TL_MANIFEST_SCRATCH)
    tl_violation(thread,
                 "sends into buffer `%s` of %s, which has not reserved that space; wait for the "
                 "receiver's signal first",
                 target->declared->name, tl_core_label(chip->arena, chip->machine, core->number));
  tl_check_unclaimed(thread, target, address, bytes, TL_CHANGES, "sends into another core's");
}

static void write_to_cores(tl_tensix_thread *thread, tl_queue *queue, uint32_t address,
                           uint64_t noc, uint32_t bytes, tl_destinations *to, bool linked) {
  tl_tensix_chip *chip = thread->chip;
  tl_mover_state *mover = &thread->mover;
  uint32_t remote = tl_noc_local_address(noc);
  check_transfer(thread, queue, address, remote, bytes, chip->machine->local.alignment_bytes,
                 "writes from");
  ptrdiff_t index = tl_queue_around(thread, remote, bytes, "sends to") - thread->core->queues;
  tl_claim claim = {remote, remote + bytes, thread, ++mover->sent_sequence,
                    tl_noc_kind_of(noc) == TL_NOC_BOX};
  for (int i = 0; i < to->count; i++) {
    tl_queue *target = &to->cores[i]->queues[index];
    check_room(thread, to->cores[i], target, remote, bytes);
    tl_add_claim(chip->arena, &target->claims[TL_BEING_RECEIVED], claim);
    target->has_data |= queue->has_data;
    if (queue->has_data)
      plan_move(thread, &mover->core_moves,
                (tl_move){to->cores[i]->memory + remote, thread->core->memory + address, bytes});
  }
  to->has_claims = true;
  send(thread, queue, address, bytes, to->path, linked);
}

void tl_tensix_write(tl_tensix_thread *thread, uint32_t address, uint64_t noc, uint32_t bytes) {
  tl_queue *queue = tl_access_local(thread, address, bytes, TL_LOOKS, "writes from");
  if (tl_noc_kind_of(noc) == TL_NOC_PAGE)
    write_to_page(thread, queue, address, noc, bytes);
  else
    write_to_cores(thread, queue, address, noc, bytes,
                   tl_resolve_core(thread, noc, queue->declared->name), false);
}

void tl_tensix_multicast(tl_tensix_thread *thread, uint32_t address, uint64_t noc, uint32_t bytes,
                         uint32_t count, uint32_t linked) {
  tl_queue *queue = tl_access_local(thread, address, bytes, TL_LOOKS, "multicasts from");
  write_to_cores(thread, queue, address, noc, bytes,
                 tl_resolve_box(thread, noc, count, queue->declared->name), linked);
}

//===--- Waiting ---===//

static void pass_barrier(tl_tensix_thread *thread, tl_tally *tally) {
  double time = tl_tally_await(thread->chip->engine, tally);
  thread->mover.clock = tl_later(thread->mover.clock, time);
  thread->mover.clock += thread->chip->machine->scalar.word_cycles; // the poll that succeeds
}

void tl_tensix_await_reads(tl_tensix_thread *thread) {
  pass_barrier(thread, &thread->mover.reads);
  make_moves(&thread->mover.read_moves);
  tl_drop_claims(thread, thread->core, TL_BEING_READ, NULL);
  thread->mover.open_reads = 0;
}

// Data for other cores can land now, since their claims keep it from being seen.
static void release_sources(tl_tensix_thread *thread) {
  make_moves(&thread->mover.core_moves);
  tl_drop_claims(thread, thread->core, TL_BEING_SENT, NULL);
  thread->mover.flushed_sequence = thread->mover.sent_sequence;
  for (int i = 0; i < thread->chip->kernel->semaphores.count; i++)
    if (thread->core->semaphores[i].unflushed_sender == thread)
      thread->core->semaphores[i].unflushed_sender = NULL;
}

void tl_tensix_flush_writes(tl_tensix_thread *thread) {
  tl_mover_state *mover = &thread->mover;
  pass_barrier(thread, &mover->departures);
  for (; mover->staged_moves < mover->page_moves.count; mover->staged_moves++) {
    tl_move *move = &mover->page_moves.items[mover->staged_moves];
    uint8_t *copy = malloc(move->bytes);
    if (!copy)
      tl_violation(thread, "has more writes under way than this computer has memory for");
    move->from = memcpy(copy, move->from, move->bytes);
  }
  release_sources(thread);
}

void tl_tensix_await_writes(tl_tensix_thread *thread) {
  tl_mover_state *mover = &thread->mover;
  pass_barrier(thread, &mover->writes);
  make_moves(&mover->page_moves);
  while (mover->staged_moves > 0)
    free((void *)mover->page_moves.items[--mover->staged_moves].from);
  release_sources(thread);
  TL_EACH (to, mover->destinations) {
    for (int i = 0; (*to)->has_claims && i < (*to)->count; i++)
      tl_drop_claims(thread, (*to)->cores[i], TL_BEING_RECEIVED, NULL);
    (*to)->has_claims = false;
  }
  mover->open_writes = 0;
}

void tl_tensix_await_increments(tl_tensix_thread *thread) {
  pass_barrier(thread, &thread->mover.increments);
  thread->mover.open_increments = 0;
}
