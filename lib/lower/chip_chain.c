// Partial results pass down a chain of chips by remote DMA, while each chip works on its next
// block. Member 0 ends the chain. In a reduce-scatter the chain is a ring, and member 0 owns the
// block. A chip signals `ready` to its child whenever it has room for another.
#include "lower/thread.h"

typedef struct {
  tl_thread *thread;
  tl_builder *b;
  const tl_combine *combine;
  MlirValue place; // in the group, whatever the block
  bool is_ring;
} chain;

enum { DOWN = -1, UP = 1 };

static chain chain_of(tl_thread *t, const tl_combine *combine) {
  return (chain){t, &t->builder, combine, tl_place_in_group(t, combine->axes),
                 t->schedule->scattered != 0};
}

MlirValue tl_chain_member(tl_thread *t, tl_axes axes) {
  tl_builder *b = &t->builder;
  MlirValue place = tl_place_in_group(t, axes);
  if (!axes || !t->schedule->scattered)
    return place;
  int axis = __builtin_ctz(t->schedule->scattered);
  const tl_split *split = &t->schedule->splits[axis];
  MlirValue owner = tl_binary_with(b, TL_FN_DIV, t->blocks[axis],
                                   split->chip_cores * split->trips / split->interleave);
  owner = tl_binary_with(b, TL_FN_REM, owner, split->interleave);
  MlirValue ahead =
      tl_binary(b, TL_FN_SUB, tl_binary_with(b, TL_FN_ADD, place, split->interleave), owner);
  return tl_name_value(b, tl_binary_with(b, TL_FN_REM, ahead, split->interleave), "member");
}

static MlirValue has_neighbour(const chain *c, int way) {
  return c->is_ring
             ? tl_truth(c->b, true)
             : tl_binary_with(c->b, TL_FN_NE, c->place, way == UP ? c->combine->cores - 1 : 0);
}

// Returns how many coordinates a chip has.
static int locate_neighbour(const chain *c, int way, MlirValue *chip) {
  const tl_machine *machine = c->thread->schedule->problem->machine;
  MlirValue core[TL_MAX_DIMENSIONS];
  MlirValue place = tl_binary_with(c->b, TL_FN_ADD, c->place, c->combine->cores + way);
  tl_locate_in_group(c->thread, c->combine->axes,
                     tl_binary_with(c->b, TL_FN_REM, place, c->combine->cores), core);
  int count = 0;
  for (int d = 0; d < machine->dimension_count; d++)
    if (machine->dimensions[d].spans_chips)
      chip[count++] = core[d];
  return count;
}

static MlirNamedAttribute semaphore_of(const chain *c, bool is_barrier) {
  const char *name = tl_combining_semaphore(c->thread->job->arena, c->combine, "ready");
  return tl_symbol(c->b, "semaphore", is_barrier ? NULL : name);
}

static void signal_neighbour(const chain *c, int way, bool is_barrier) {
  MlirValue chip[TL_MAX_DIMENSIONS];
  int count = locate_neighbour(c, way, chip);
  tl_build(c->b, "df.signal_chip", chip, count, TL_ATTRIBUTES(semaphore_of(c, is_barrier)));
}

static void await_signal(const chain *c, bool is_barrier) {
  tl_build(c->b, "df.await_chip", TL_ATTRIBUTES(semaphore_of(c, is_barrier)));
}

// Without a way, the copy is within this core.
static void send(const chain *c, const tl_buffer *from, const tl_buffer *into, int way,
                 const char *phase) {
  MlirValue chip[TL_MAX_DIMENSIONS];
  int count = way ? locate_neighbour(c, way, chip) : 0;
  tl_build(c->b, "df.send_block", chip, count,
           TL_ATTRIBUTES(tl_buffer_symbol(c->thread, "buffer", from),
                         tl_buffer_symbol(c->thread, "into", into),
                         tl_label(c->b, "phase", phase)));
}

static void end_if(const chain *c, bool has_begun) {
  if (has_begun)
    tl_end_region(c->b, NULL);
}

void tl_lower_chain_receive(tl_thread *t, const tl_combine *combine) {
  chain c = chain_of(t, combine);
  TL_EACH (part, combine->parts)
    send(&c, part->outgoing, part->incoming, DOWN, "receive");
}

static void await_send(const chain *c, MlirValue turn) {
  TL_EACH (part, c->combine->parts) {
    tl_select_block(c->thread, part->outgoing, turn);
    send(c, part->outgoing, part->incoming, DOWN, "wait");
  }
}

static void pass_totals_up(const chain *c) {
  tl_begin_if(c->b, has_neighbour(c, DOWN), NULL);
  TL_EACH (part, c->combine->parts)
    send(c, part->total, part->total, UP, "receive");
  tl_end_region(c->b, NULL);
  tl_begin_if(c->b, has_neighbour(c, UP), NULL);
  for (int waits = 0; waits < 2; waits++)
    TL_EACH (part, c->combine->parts)
      send(c, part->total, part->total, UP, waits ? "wait" : "start");
  tl_end_region(c->b, NULL);
}

// A send is waited for a block later. Members that need no totals go on with whatever is there.
void tl_lower_chain_send(tl_thread *t, const tl_combine *combine) {
  chain c = chain_of(t, combine);
  MlirValue member = tl_chain_member(t, combine->axes);
  MlirValue turn = tl_sequence_number(t, combine->parts.items[0].outgoing);
  MlirValue has_child = tl_binary_with(c.b, TL_FN_NE, member, combine->cores - 1);
  tl_begin_if(c.b, has_child, NULL);
  signal_neighbour(&c, UP, false);
  tl_end_region(c.b, NULL);
  if (tl_sequence_length(combine->parts.items[0].outgoing) > 1) {
    MlirValue has_sent =
        tl_binary(c.b, TL_FN_AND, has_neighbour(&c, DOWN), tl_binary_with(c.b, TL_FN_NE, turn, 0));
    tl_begin_if(c.b, c.is_ring ? has_child : has_sent, NULL);
    await_send(&c, tl_binary_with(c.b, TL_FN_SUB, turn, 1));
    tl_end_region(c.b, NULL);
  }

  TL_EACH (part, combine->parts)
    tl_select_block(t, part->outgoing, turn);
  MlirOperation branch = tl_begin_if(c.b, tl_binary_with(c.b, TL_FN_EQ, member, 0), NULL);
  TL_EACH (part, combine->parts)
    send(&c, part->outgoing, part->total, 0, NULL);
  tl_end_region(c.b, NULL);
  tl_begin_else(c.b, branch);
  await_signal(&c, false);
  TL_EACH (part, combine->parts)
    send(&c, part->outgoing, part->incoming, DOWN, "start");
  tl_end_region(c.b, NULL);
  if (t->schedule->all_reduces)
    pass_totals_up(&c);
}

static void lower_stage(const chain *c, tl_chain_stage stage, int way) {
  bool is_conditional = tl_begin_unless_always(c->thread, has_neighbour(c, way));
  if (stage == TL_GREET || stage == TL_OFFER_ROOM)
    signal_neighbour(c, way, stage == TL_GREET);
  else
    await_signal(c, stage == TL_AWAIT_GREETINGS);
  if (stage == TL_DRAIN && !c->is_ring)
    await_send(c, tl_int(c->b, tl_sequence_length(c->combine->parts.items[0].outgoing) - 1));
  end_if(c, is_conditional);
}

void tl_lower_chains(tl_thread *t, const tl_loop *loop, tl_chain_stage stage) {
  for (const tl_step *step = loop->first; step; step = step->next) {
    if (step->kind == TL_STEP_LOOP)
      tl_lower_chains(t, step->loop, stage);
    if (step->kind != TL_STEP_SEND)
      continue;
    chain c = chain_of(t, step->combine);
    if (stage != TL_OFFER_ROOM)
      lower_stage(&c, stage, DOWN);
    if (stage != TL_DRAIN)
      lower_stage(&c, stage, UP);
  }
}
