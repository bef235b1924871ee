// Partial results pass down a chain of chips by remote DMA, while each chip works on its next
// block. Member 0 ends the chain. A chip signals `ready` to its child whenever it has room for
// another. Where the chain closes into a ring, chip_ring.c takes over.
#include "lower/chip_ring.h"

typedef struct {
  tl_thread *thread;
  tl_builder *b;
  const tl_combine *combine;
  MlirValue member;
  const char *ready;
} chain;

enum { DOWN = -1, UP = 1 };

MlirValue tl_chain_member(tl_thread *t, tl_axes axes) {
  if (axes && t->schedule->scattered)
    return tl_ring_member(t);
  MlirValue place = tl_place_in_group(t, axes);
  return tl_is_only_thread(t) ? tl_position_of_place(t, axes, place) : place;
}

static chain chain_of(tl_thread *t, const tl_combine *combine) {
  return (chain){t, &t->builder, combine, tl_chain_member(t, combine->axes),
                 tl_combining_semaphore(t->job->arena, combine, "ready")};
}

// Returns how many coordinates a chip has.
static int locate_neighbour(tl_thread *t, tl_axes axes, int way, MlirValue *chip) {
  const tl_machine *machine = t->schedule->problem->machine;
  tl_builder *b = &t->builder;
  int64_t chips = 1;
  TL_EACH_AXIS (axis, axes)
    chips *= t->schedule->splits[axis].cores;
  MlirValue core[TL_MAX_DIMENSIONS];
  MlirValue position = tl_position_of_place(t, axes, tl_place_in_group(t, axes));
  position =
      tl_binary_with(b, TL_FN_REM, tl_binary_with(b, TL_FN_ADD, position, chips + way), chips);
  tl_locate_in_group(t, axes, tl_place_at_position(t, axes, position), core);
  int count = 0;
  for (int d = 0; d < machine->dimension_count; d++)
    if (machine->dimensions[d].spans_chips)
      chip[count++] = core[d];
  return count;
}

void tl_signal_chip(tl_thread *t, tl_axes axes, int way, const char *semaphore) {
  MlirValue chip[TL_MAX_DIMENSIONS];
  int count = locate_neighbour(t, axes, way, chip);
  tl_build(&t->builder, "df.signal_chip", chip, count,
           TL_ATTRIBUTES(tl_symbol(&t->builder, "semaphore", semaphore)));
}

void tl_await_chip(tl_thread *t, const char *semaphore) {
  tl_build(&t->builder, "df.await_chip",
           TL_ATTRIBUTES(tl_symbol(&t->builder, "semaphore", semaphore)));
}

void tl_send_block(tl_thread *t, tl_axes axes, int way, const tl_buffer *from,
                   const tl_buffer *into, const char *phase) {
  MlirValue chip[TL_MAX_DIMENSIONS];
  int count = way ? locate_neighbour(t, axes, way, chip) : 0;
  tl_build(&t->builder, "df.send_block", chip, count,
           TL_ATTRIBUTES(tl_buffer_symbol(t, "buffer", from), tl_buffer_symbol(t, "into", into),
                         tl_label(&t->builder, "phase", phase)));
}

static MlirValue has_neighbour(const chain *c, int way) {
  return tl_binary_with(c->b, TL_FN_NE, c->member, way == UP ? c->combine->cores - 1 : 0);
}

static void send_down(const chain *c, const char *phase) {
  TL_EACH (part, c->combine->parts)
    tl_send_block(c->thread, c->combine->axes, DOWN, part->outgoing, part->incoming, phase);
}

void tl_lower_chain_receive(tl_thread *t, const tl_combine *combine) {
  if (t->schedule->scattered) {
    tl_lower_ring_receive(t, combine);
    return;
  }
  chain c = chain_of(t, combine);
  send_down(&c, "receive");
}

static void select_outgoing(const chain *c, MlirValue turn) {
  TL_EACH (part, c->combine->parts)
    tl_select_block(c->thread, part->outgoing, turn);
}

static void send_up(const chain *c, const char *phase) {
  TL_EACH (part, c->combine->parts)
    tl_send_block(c->thread, c->combine->axes, UP, part->total, part->total, phase);
}

static void pass_totals_up(const chain *c) {
  tl_begin_if(c->b, has_neighbour(c, DOWN), NULL);
  send_up(c, "receive");
  tl_end_region(c->b, NULL);
  tl_begin_if(c->b, has_neighbour(c, UP), NULL);
  send_up(c, "start");
  send_up(c, "wait");
  tl_end_region(c->b, NULL);
}

// A send is waited for a block later. Members that need no totals go on with whatever is there.
void tl_lower_chain_send(tl_thread *t, const tl_combine *combine) {
  if (t->schedule->scattered) {
    tl_lower_ring_send(t, combine);
    return;
  }
  chain c = chain_of(t, combine);
  MlirValue turn = tl_sequence_number(t, combine->parts.items[0].outgoing);
  tl_begin_if(c.b, has_neighbour(&c, UP), NULL);
  tl_signal_chip(t, combine->axes, UP, c.ready);
  tl_end_region(c.b, NULL);
  if (tl_sequence_length(combine->parts.items[0].outgoing) > 1) {
    MlirValue is_later = tl_binary_with(c.b, TL_FN_NE, turn, 0);
    tl_begin_if(c.b, tl_binary(c.b, TL_FN_AND, has_neighbour(&c, DOWN), is_later), NULL);
    select_outgoing(&c, tl_binary_with(c.b, TL_FN_SUB, turn, 1));
    send_down(&c, "wait");
    tl_end_region(c.b, NULL);
  }

  select_outgoing(&c, turn);
  MlirOperation branch = tl_begin_if(c.b, tl_binary_with(c.b, TL_FN_EQ, c.member, 0), NULL);
  TL_EACH (part, combine->parts)
    tl_send_block(t, 0, 0, part->outgoing, part->total, NULL);
  tl_end_region(c.b, NULL);
  tl_begin_else(c.b, branch);
  tl_await_chip(t, c.ready);
  send_down(&c, "start");
  tl_end_region(c.b, NULL);
  if (t->schedule->all_reduces)
    pass_totals_up(&c);
}

static void lower_side(const chain *c, tl_chain_stage stage, int way) {
  const char *semaphore = stage == TL_GREET || stage == TL_AWAIT_GREETINGS ? NULL : c->ready;
  tl_begin_if(c->b, has_neighbour(c, way), NULL);
  if (stage == TL_GREET || stage == TL_OFFER_ROOM)
    tl_signal_chip(c->thread, c->combine->axes, way, semaphore);
  else
    tl_await_chip(c->thread, semaphore);
  if (stage == TL_DRAIN) {
    select_outgoing(c, tl_int(c->b, tl_sequence_length(c->combine->parts.items[0].outgoing) - 1));
    send_down(c, "wait");
  }
  tl_end_region(c->b, NULL);
}

static void lower_stage(tl_thread *t, const tl_combine *combine, tl_chain_stage stage) {
  chain c = chain_of(t, combine);
  if (stage != TL_OFFER_ROOM)
    lower_side(&c, stage, DOWN);
  if (stage != TL_DRAIN)
    lower_side(&c, stage, UP);
}

void tl_lower_chains(tl_thread *t, const tl_loop *loop, tl_chain_stage stage) {
  for (const tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_LOOP)
      tl_lower_chains(t, step->loop, stage);
    else if (step->kind == TL_STEP_SEND)
      (t->schedule->scattered ? tl_lower_ring_stage : lower_stage)(t, step->combine, stage);
}
