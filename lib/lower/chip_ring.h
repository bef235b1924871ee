// The order of a group's chips in its chain or ring, and what passes from one to the next.
#ifndef TL_LOWER_CHIP_RING_H
#define TL_LOWER_CHIP_RING_H

#include "lower/thread.h"

// chip_order.c. Chips that follow each other adjoin, where the slice has such a path.
MlirValue tl_position_of_place(tl_thread *t, tl_axes axes, MlirValue place);
MlirValue tl_place_at_position(tl_thread *t, tl_axes axes, MlirValue position);
// The block that a chip takes on a trip of a ring's loop, and its distance from that block's owner.
MlirValue tl_ring_block(tl_thread *t, MlirValue trip);
MlirValue tl_ring_member(tl_thread *t);

// chip_chain.c. `way` is -1 or 1, along the positions; a signal without a semaphore is the barrier.
void tl_signal_chip(tl_thread *t, tl_axes axes, int way, const char *semaphore);
void tl_await_chip(tl_thread *t, const char *semaphore);
// With no way, the copy is within this core.
void tl_send_block(tl_thread *t, tl_axes axes, int way, const tl_buffer *from,
                   const tl_buffer *into, const char *phase);

// chip_ring.c
void tl_declare_ring_semaphores(tl_arena *arena, const tl_builder *b, const tl_combine *combine);
void tl_lower_ring_stage(tl_thread *t, const tl_combine *combine, tl_chain_stage stage);
void tl_lower_ring_receive(tl_thread *t, const tl_combine *combine);
void tl_lower_ring_send(tl_thread *t, const tl_combine *combine);
// A store whose finished blocks go round the ring: in its step, and after the last.
void tl_lower_relayed_store(tl_thread *t, const tl_step *step);
void tl_drain_relayed_stores(tl_thread *t, const tl_combine *combine);

// pipelined.c: one phase of the transfer of the block with that number, through the buffer's
// `slot`.
void tl_transfer_numbered(tl_thread *t, const tl_step *step, tl_phase phase, MlirValue number,
                          MlirValue slot);

#endif
