// Filling a chip's window of a tensor from its neighbours' shards, while the kernel works. Every
// core makes the same calls: a chip's first moves the data, and tells the others when a round is
// in.
#ifndef TILELOOM_TPU_RING_H
#define TILELOOM_TPU_RING_H

#include "tileloom_tpu.h"

enum { TL_MOST_LEGS = 3 };

// A dimension of the slice that a ring runs along, and the side of the tensor that it cuts. Its
// next chip is `devices` further on, and so is that chip's shard, by `step` elements.
typedef struct {
  int32_t chips, devices, side;
  int64_t step;
} tl_leg;

// A ring runs through the legs, the first fastest, or as a comb if it is closed. Each hop passes
// on, in both directions, what the one before brought. A shard is cut into `pieces` x `rounds`
// along the first leg's side, and each round of `hops` brings one of every `rounds` in a row. With
// a halo, the shard lies in the window, and the one hop brings the edges of the two that adjoin.
typedef struct {
  tl_ref shard, window;
  tl_leg legs[TL_MOST_LEGS];
  int32_t chips, hops, rounds, pieces;
  bool is_closed;
  int64_t halo[2]; // before the shard and after it
  // A neighbour may be some hops ahead, so each direction receives on `slots` semaphores in turn.
  // Sends have the one after these.
  int32_t slots;
  tl_semaphore copies, arrivals;
} tl_ring;

static inline bool tl_has_halo(const tl_ring *ring) {
  return ring->halo[0] || ring->halo[1];
}

static inline int64_t tl_side_of(tl_ref ref, int32_t side) {
  return side == 0 ? ref.batches : side == 1 ? ref.rows : ref.columns;
}

static inline tl_ref tl_along(tl_ref ref, int32_t side, int64_t first, int64_t count) {
  return side == 0   ? tl_batches(ref, first, count)
         : side == 1 ? tl_slice(ref, first, count, 0, ref.columns)
                     : tl_ds(ref, first, count);
}

static inline int32_t tl_own_coordinate(const tl_leg *leg) {
  return tl_device_id() / leg->devices % leg->chips;
}

// A comb goes from the first chip to and fro along the first leg, but for the chips at its start,
// and home through those.
static inline bool tl_is_comb(const tl_ring *ring) {
  return ring->is_closed && ring->legs[1].chips;
}

static inline int32_t tl_turned(int32_t pass, int32_t at, int32_t length) {
  return pass % 2 ? length - 1 - at : at;
}

// The teeth in each plane of a third leg are taken to and fro as well. This is its own inverse.
static inline int32_t tl_tooth_in_turn(const tl_ring *ring, int32_t tooth) {
  int32_t height = ring->legs[1].chips;
  return tooth / height * height + tl_turned(tooth / height, tooth % height, height);
}

static inline int32_t tl_own_position(const tl_ring *ring) {
  int32_t place = 0, width = ring->legs[0].chips;
  for (const tl_leg *leg = ring->legs + TL_MOST_LEGS; leg-- > ring->legs;)
    place = leg->chips ? place * leg->chips + tl_own_coordinate(leg) : place;
  if (!tl_is_comb(ring))
    return place;
  int32_t tooth = tl_tooth_in_turn(ring, place / width), at = place % width;
  return at ? 1 + tooth * (width - 1) + tl_turned(tooth, at - 1, width - 1)
            : (ring->chips - tooth) % ring->chips;
}

static inline int32_t tl_place_at(const tl_ring *ring, int32_t position) {
  int32_t width = ring->legs[0].chips, home = (ring->chips - position) % ring->chips;
  if (!tl_is_comb(ring))
    return position;
  if (home < ring->chips / width)
    return tl_tooth_in_turn(ring, home) * width;
  int32_t tooth = (position - 1) / (width - 1), along = (position - 1) % (width - 1);
  return tl_tooth_in_turn(ring, tooth) * width + 1 + tl_turned(tooth, along, width - 1);
}

// The chip at a position, and where its shard starts in a gathered window.
typedef struct {
  int32_t device;
  int64_t origin[3];
} tl_member;

static inline tl_member tl_member_at(const tl_ring *ring, int32_t position) {
  tl_member member = {tl_device_id(), {0}};
  int32_t place = tl_place_at(ring, (position + 2 * ring->chips) % ring->chips);
  for (const tl_leg *leg = ring->legs; leg < ring->legs + TL_MOST_LEGS && leg->chips; leg++) {
    int32_t at = place % leg->chips;
    member.device += (at - tl_own_coordinate(leg)) * leg->devices;
    member.origin[leg->side] += at * leg->step;
    place /= leg->chips;
  }
  return member;
}

static inline bool tl_is_member(const tl_ring *ring, int32_t position) {
  return ring->is_closed || (position >= 0 && position < ring->chips);
}

// Whether the chip at `from` sends on that hop of a round, in the direction `way` of 1 or -1.
static inline bool tl_sends(const tl_ring *ring, int32_t from, int32_t way, int32_t hop) {
  if (ring->is_closed)
    return hop < (ring->chips - (way < 0)) / 2;
  return tl_is_member(ring, from + way) && tl_is_member(ring, from) &&
         tl_is_member(ring, from - way * hop) && (!tl_has_halo(ring) || ring->halo[way < 0]);
}

static inline tl_dma tl_hop_copy(const tl_ring *ring, tl_ref source, tl_ref target, int32_t from,
                                 int32_t way, int32_t step) {
  return tl_async_remote_copy(source, target, ring->copies + 2 * ring->slots,
                              ring->copies + 2 * (step % ring->slots) + (way < 0),
                              tl_member_at(ring, from + way).device);
}

static inline tl_dma tl_halo_copy(const tl_ring *ring, int32_t from, int32_t way) {
  int32_t side = ring->legs[0].side;
  int64_t length = tl_side_of(ring->window, side) - ring->halo[0] - ring->halo[1];
  int64_t count = ring->halo[way < 0], first = way > 0 ? length : ring->halo[0];
  return tl_hop_copy(ring, tl_along(ring->window, side, first, count),
                     tl_along(ring->window, side, first - way * length, count), from, way, 0);
}

// What the chip at `from` sends to its neighbour or, if `way` is 0, copies into its own window.
static inline tl_dma tl_ring_copy(const tl_ring *ring, int32_t from, int32_t way, int32_t step,
                                  int32_t piece) {
  if (tl_has_halo(ring))
    return tl_halo_copy(ring, from, way);
  int32_t side = ring->legs[0].side, hop = step % ring->hops;
  int64_t count = tl_side_of(ring->shard, side) / ring->pieces / ring->rounds;
  int64_t first = (piece * ring->rounds + step / ring->hops) * count;
  tl_member owner = tl_member_at(ring, from - way * hop);
  tl_ref target = ring->window;
  for (int32_t i = 0; i < 3; i++)
    target = tl_along(target, i, owner.origin[i], tl_side_of(ring->shard, i));
  target = tl_along(target, side, first, count);
  tl_ref source = way && hop ? target : tl_along(ring->shard, side, first, count);
  return way ? tl_hop_copy(ring, source, target, from, way, step)
             : tl_async_copy(source, target, ring->copies + 2 * ring->slots);
}

// A chip copies its own piece last, out of the way of the first loads of the round before.
static inline void tl_ring_hop(const tl_ring *ring, int32_t step, bool waits) {
  int32_t here = tl_own_position(ring), hop = step % ring->hops;
  for (int32_t way = -1; way <= 1; way++)
    for (int32_t piece = 0; piece < ring->pieces; piece++) {
      bool sends =
          way ? tl_sends(ring, here, way, hop) : hop == ring->hops - 1 && !tl_has_halo(ring);
      if (sends && waits)
        tl_wait_send(tl_ring_copy(ring, here, way, step, piece));
      else if (sends)
        tl_start(tl_ring_copy(ring, here, way, step, piece));
      if (waits && way && tl_sends(ring, here - way, way, hop))
        tl_wait_recv(tl_ring_copy(ring, here - way, way, step, piece));
    }
}

// Ends the hop before `step`, and starts that one. Hops are counted through all rounds.
static inline void tl_advance_ring(const tl_ring *ring, int32_t step) {
  bool ends_round = step && step % ring->hops == 0;
  if (tl_core_index() > 0) {
    if (ends_round)
      tl_semaphore_wait(ring->arrivals, 1);
    return;
  }
  if (step)
    tl_ring_hop(ring, step - 1, true);
  if (step < ring->rounds * ring->hops)
    tl_ring_hop(ring, step, false);
  for (int32_t core = 1; ends_round && core < tl_core_count(); core++)
    tl_semaphore_signal(ring->arrivals, 1, tl_device_id(), core);
}

// No chip may be written to before it has entered the kernel. Greet on every ring before waiting
// on any, since one semaphore counts for all.
static inline void tl_meet_neighbours(const tl_ring *ring, bool waits) {
  int32_t here = tl_own_position(ring);
  for (int32_t there = here - 1; there <= here + 1 && tl_core_index() == 0; there += 2)
    if (tl_is_member(ring, there) && waits)
      tl_semaphore_wait(tl_get_barrier_semaphore(), 1);
    else if (tl_is_member(ring, there))
      tl_semaphore_signal(tl_get_barrier_semaphore(), 1, tl_member_at(ring, there).device, 0);
}

// So that the simulator's errors name the kernel's line, and not the helper's.
#define tl_advance_ring(...) (TL_HERE, tl_advance_ring(__VA_ARGS__))
#define tl_greet_neighbours(ring) (TL_HERE, tl_meet_neighbours(ring, false))
#define tl_await_neighbours(ring) (TL_HERE, tl_meet_neighbours(ring, true))

#endif
