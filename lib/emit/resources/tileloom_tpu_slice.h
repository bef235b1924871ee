// Exchanges between the shards of a tensor and the chips' working copies of it. One core of every
// chip makes the same calls.
#ifndef TILELOOM_TPU_SLICE_H
#define TILELOOM_TPU_SLICE_H

#include "tileloom_tpu.h"

// Where a chip's shard starts. Chips with the same `replica` hold the whole tensor between them.
typedef struct {
  int64_t batch, row, column;
  int32_t replica;
} tl_origin;

typedef struct {
  tl_ref shard, whole;
  int32_t chips;
  const tl_origin *origins; // one for each chip
} tl_sharded;

// No chip may be written to before it has allocated what the copy needs.
static inline void tl_meet_chips(int32_t chips) {
  // All report to the first chip, which releases them. If each signalled every other, a fast
  // chip's signal for the next meeting could stand in for a slow one's.
  tl_semaphore barrier = tl_get_barrier_semaphore();
  if (tl_device_id() > 0)
    tl_semaphore_signal(barrier, 1, 0, 0);
  tl_semaphore_wait(barrier, tl_device_id() > 0 ? 1 : chips - 1);
  for (int32_t chip = 1; chip < chips && tl_device_id() == 0; chip++)
    tl_semaphore_signal(barrier, 1, chip, 0);
}

static inline int64_t tl_clipped(int64_t size, int64_t room) {
  return size < room ? size : room;
}

// A chip's part of the working copy. The last parts may be short, or empty.
static inline tl_ref tl_part_of(tl_sharded tensor, int32_t chip) {
  tl_origin at = tensor.origins[chip];
  tl_ref shard = tensor.shard, whole = tensor.whole;
  return tl_slice(tl_batches(whole, at.batch, tl_clipped(shard.batches, whole.batches - at.batch)),
                  at.row, tl_clipped(shard.rows, whole.rows - at.row), at.column,
                  tl_clipped(shard.columns, whole.columns - at.column));
}

static inline tl_ref tl_leading(tl_ref ref, tl_ref shape) {
  return tl_slice(tl_batches(ref, 0, shape.batches), 0, shape.rows, 0, shape.columns);
}

// The first semaphore counts what is sent, and the second what is received.
static inline tl_dma tl_push(tl_ref source, tl_ref target, int32_t from, int32_t to,
                             tl_semaphore semaphores) {
  return from == to ? tl_async_copy(source, target, semaphores)
                    : tl_async_remote_copy(source, target, semaphores, semaphores + 1, to);
}

static inline tl_dma tl_gather_copy(tl_sharded tensor, int32_t from, int32_t to,
                                    tl_semaphore semaphores) {
  tl_ref part = tl_part_of(tensor, from);
  if (tensor.origins[from].replica != tensor.origins[to].replica)
    part = tl_batches(part, 0, 0);
  return tl_push(tl_leading(tensor.shard, part), part, from, to, semaphores);
}

// Each chip begins with the next, so that no chip is everyone's first.
static inline void tl_all_gather(tl_sharded tensor, tl_semaphore semaphores) {
  int32_t me = tl_device_id();
  tl_meet_chips(tensor.chips);
  for (int32_t step = 1; step <= tensor.chips; step++)
    tl_start(tl_gather_copy(tensor, me, (me + step) % tensor.chips, semaphores));
  for (int32_t chip = 0; chip < tensor.chips; chip++) {
    tl_wait_send(tl_gather_copy(tensor, me, chip, semaphores));
    if (chip != me)
      tl_wait_recv(tl_gather_copy(tensor, chip, me, semaphores));
  }
}

static inline tl_ref tl_inbox_of(tl_sharded tensor, tl_ref inbox, int32_t sender) {
  return tl_batches(inbox, sender * tensor.shard.batches, tensor.shard.batches);
}

static inline tl_dma tl_collect_copy(tl_sharded tensor, tl_ref inbox, int32_t from, int32_t to,
                                     tl_semaphore semaphores) {
  tl_ref part = tl_part_of(tensor, to);
  return tl_push(part, tl_leading(tl_inbox_of(tensor, inbox, from), part), from, to, semaphores);
}

// Every working copy began as the shard, so the bits in which any differs are those to flip.
// `merge` has a block of words for each chip, and one more.
static inline void tl_merge_inbox(tl_sharded tensor, tl_ref inbox, tl_ref merge,
                                  tl_semaphore semaphore) {
  tl_ref shard = tl_words(tensor.shard);
  for (int64_t at = 0; at < shard.columns; at += merge.columns) {
    int64_t count = tl_clipped(merge.columns, shard.columns - at);
    tl_ref blocks = tl_ds(merge, 0, count), kept = tl_at(blocks, tensor.chips);
    for (int32_t waits = 0; waits < 2; waits++)
      for (int32_t chip = 0; chip <= tensor.chips; chip++) {
        tl_ref source = chip < tensor.chips ? tl_words(tl_inbox_of(tensor, inbox, chip)) : shard;
        tl_dma copy = tl_async_copy(tl_ds(source, at, count), tl_at(blocks, chip), semaphore);
        if (waits)
          tl_wait(copy);
        else
          tl_start(copy);
      }
    tl_value flips = tl_splat(0.0f);
    for (int32_t chip = 0; chip < tensor.chips; chip++)
      flips = tl_bitwise_or(flips, tl_bitwise_xor(tl_load(tl_at(blocks, chip)), tl_load(kept)));
    tl_store(kept, tl_bitwise_xor(tl_load(kept), flips));
    tl_sync_copy(kept, tl_ds(shard, at, count), semaphore);
  }
}

// `inbox` has room for a shard from each chip.
static inline void tl_collect(tl_sharded tensor, tl_ref inbox, tl_ref merge,
                              tl_semaphore semaphores) {
  int32_t me = tl_device_id();
  tl_meet_chips(tensor.chips);
  for (int32_t step = 1; step <= tensor.chips; step++)
    tl_start(tl_collect_copy(tensor, inbox, me, (me + step) % tensor.chips, semaphores));
  for (int32_t chip = 0; chip < tensor.chips; chip++) {
    tl_wait_send(tl_collect_copy(tensor, inbox, me, chip, semaphores));
    if (chip != me)
      tl_wait_recv(tl_collect_copy(tensor, inbox, chip, me, semaphores));
  }
  tl_merge_inbox(tensor, inbox, merge, semaphores);
}

// So that the simulator's errors name the kernel's line, and not the helper's.
#define tl_all_gather(...) (TL_HERE, tl_all_gather(__VA_ARGS__))
#define tl_collect(...) (TL_HERE, tl_collect(__VA_ARGS__))

#endif
