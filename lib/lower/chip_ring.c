// A reduce-scatter: in a turn of the ring each chip works on a block of every owner, adds the
// partial result that its neighbour made a step before, and passes the sum on. With two ways, odd
// trips do the same round the other way. An all-reduce passes the finished blocks back during the
// next turn.
#include "lower/chip_ring.h"

#include "mapping/scatter.h"
#include "mapping/sharding.h"

// One kind of traffic in one direction. A sender has room for two steps at its receiver, which
// signals at every step that it has freed one.
typedef struct {
  tl_thread *t;
  tl_builder *b;
  int64_t chips, ways;
  int way; // in which blocks travel
  const char *room;
  TL_LIST(tl_combined_part) parts;
} lane;

static const char *room_name(tl_arena *arena, const tl_combine *combine, bool is_relay, int index) {
  static const char *const roles[2][2] = {{"room", "room_back"}, {"relay", "relay_back"}};
  return tl_combining_semaphore(arena, combine, roles[is_relay][index]);
}

void tl_declare_ring_semaphores(tl_arena *arena, const tl_builder *b, const tl_combine *combine) {
  for (int i = 0; i < 4; i++)
    tl_build(b, "df.semaphore",
             TL_ATTRIBUTES(tl_label(b, "sym_name", room_name(arena, combine, i / 2, i % 2))));
}

static const tl_buffer *relay_of(const tl_thread *t, const tl_step *step) {
  return step->kind == TL_STEP_STORE ? t->schedule->shardings[step->stream->access->storage].relay
                                     : NULL;
}

static lane lane_of(tl_thread *t, const tl_combine *combine, bool is_relay, int index) {
  tl_arena *arena = t->job->arena;
  lane l = {t,
            &t->builder,
            combine->cores,
            tl_ring_ways(t->schedule),
            is_relay == !index ? 1 : -1,
            room_name(arena, combine, is_relay, index)};
  for (int i = 0; !is_relay && i < combine->parts.count; i++)
    TL_APPEND(arena, l.parts, combine->parts.items[i]);
  for (const tl_step *step = combine->rounds->parent->first; is_relay && step; step = step->next)
    if (relay_of(t, step))
      TL_APPEND(arena, l.parts,
                (tl_combined_part){step->stream->buffer, (tl_buffer *)relay_of(t, step)});
  return l;
}

// A block that leaves at step `turn` of all ways is taken up at that way's next.
static void move_parts(const lane *l, MlirValue turn, const char *phase) {
  TL_EACH (part, l->parts) {
    tl_select_block(l->t, part->outgoing, turn);
    tl_select_block(l->t, part->incoming, tl_binary_with(l->b, TL_FN_ADD, turn, l->ways));
    tl_send_block(l->t, l->t->schedule->divided, l->way, part->outgoing, part->incoming, phase);
  }
}

static MlirValue turn_before(const lane *l, MlirValue turn) {
  return tl_binary_with(l->b, TL_FN_SUB, turn, l->ways);
}

// Within a turn of the ring, for blocks that set out `lag` steps after the first.
static MlirValue is_step(const lane *l, tl_function relation, MlirValue turn, int64_t lag,
                         int64_t step) {
  MlirValue steps = tl_binary_with(l->b, TL_FN_DIV, turn, l->ways);
  steps = tl_binary_with(l->b, TL_FN_ADD, steps, (l->chips - lag) % l->chips);
  return tl_binary_with(l->b, relation, tl_binary_with(l->b, TL_FN_REM, steps, l->chips), step);
}

// Every step of a turn but the last sends, and every one but the first waits for the send before.
static void pass_on(const lane *l, MlirValue turn, int64_t lag) {
  tl_signal_chip(l->t, l->t->schedule->divided, -l->way, l->room);
  tl_await_chip(l->t, l->room);
  tl_begin_if(l->b, is_step(l, TL_FN_NE, turn, lag, l->chips - 1), NULL);
  move_parts(l, turn, "start");
  tl_end_region(l->b, NULL);
  tl_begin_if(l->b, is_step(l, TL_FN_NE, turn, lag, 0), NULL);
  move_parts(l, turn_before(l, turn), "wait");
  tl_end_region(l->b, NULL);
}

typedef void lane_action(const lane *l, const tl_combine *combine, MlirValue turn);

static void on_own_lane(tl_thread *t, const tl_combine *combine, bool is_relay, MlirValue turn,
                        lane_action *act) {
  tl_builder *b = &t->builder;
  lane first = lane_of(t, combine, is_relay, 0), second = lane_of(t, combine, is_relay, 1);
  if (first.ways == 1) {
    act(&first, combine, turn);
    return;
  }
  MlirOperation branch =
      tl_begin_if(b, tl_binary_with(b, TL_FN_EQ, tl_binary_with(b, TL_FN_REM, turn, 2), 0), NULL);
  act(&first, combine, turn);
  tl_end_region(b, NULL);
  tl_begin_else(b, branch);
  act(&second, combine, turn);
  tl_end_region(b, NULL);
}

void tl_lower_ring_stage(tl_thread *t, const tl_combine *combine, tl_chain_stage stage) {
  tl_axes axes = t->schedule->divided;
  if (stage == TL_DRAIN && t->schedule->all_reduces)
    tl_drain_relayed_stores(t, combine);
  for (int way = -1; way <= 1; way += 2)
    if (stage == TL_GREET)
      tl_signal_chip(t, axes, way, NULL);
    else if (stage == TL_AWAIT_GREETINGS)
      tl_await_chip(t, NULL);
  for (int is_relay = 0; is_relay <= t->schedule->all_reduces; is_relay++)
    for (int index = 0; index < tl_ring_ways(t->schedule); index++) {
      lane l = lane_of(t, combine, is_relay, index);
      if (stage == TL_OFFER_ROOM)
        tl_signal_chip(t, axes, -l.way, l.room);
      else if (stage == TL_DRAIN)
        tl_await_chip(t, l.room);
    }
}

//===--- Partial results ---===//

static MlirValue current_turn(tl_thread *t, const tl_combine *combine) {
  return tl_sequence_number(t, combine->parts.items[0].outgoing);
}

// A receiver knows a copy by its target alone, so either lane describes it.
void tl_lower_ring_receive(tl_thread *t, const tl_combine *combine) {
  lane l = lane_of(t, combine, false, 0);
  move_parts(&l, turn_before(&l, current_turn(t, combine)), "receive");
}

static void pass_partials(const lane *l, const tl_combine *combine, MlirValue turn) {
  (void)combine;
  pass_on(l, turn, 0);
}

// Chips that do not own the block go on with whatever its totals' buffer holds.
void tl_lower_ring_send(tl_thread *t, const tl_combine *combine) {
  MlirValue turn = current_turn(t, combine);
  on_own_lane(t, combine, false, turn, pass_partials);
  tl_begin_if(&t->builder, tl_binary_with(&t->builder, TL_FN_EQ, tl_ring_member(t), 0), NULL);
  TL_EACH (part, combine->parts) {
    tl_select_block(t, part->outgoing, turn);
    tl_send_block(t, 0, 0, part->outgoing, part->total, NULL);
  }
  tl_end_region(&t->builder, NULL);
}

//===--- Finished blocks ---===//

// They come back in the reverse of the order in which this chip worked on them.
static void store_relayed(const lane *l, const tl_combine *combine, MlirValue turn,
                          tl_phase phase) {
  MlirValue steps = tl_binary_with(l->b, TL_FN_DIV, turn, l->ways);
  MlirValue hops =
      tl_binary_with(l->b, TL_FN_REM, tl_binary_with(l->b, TL_FN_ADD, steps, 1), l->chips);
  MlirValue number = tl_scale_add(l->b, hops, -2 * l->ways, turn);
  for (const tl_step *step = combine->rounds->parent->first; step; step = step->next)
    if (relay_of(l->t, step))
      tl_transfer_numbered(l->t, step, phase, number, turn);
}

// A neighbour's block takes the place of what this chip has made from no totals.
static void relay(const lane *l, const tl_combine *combine, MlirValue turn) {
  int64_t lag = l->chips - 1;
  tl_begin_if(l->b, is_step(l, TL_FN_NE, turn, lag, 0), NULL);
  move_parts(l, turn_before(l, turn), "receive");
  TL_EACH (part, l->parts) {
    tl_select_block(l->t, part->outgoing, turn);
    tl_send_block(l->t, 0, 0, part->incoming, part->outgoing, NULL);
  }
  tl_end_region(l->b, NULL);
  tl_begin_if(l->b, tl_binary(l->b, TL_FN_LT, tl_int(l->b, l->chips * l->ways - 1), turn), NULL);
  store_relayed(l, combine, turn_before(l, turn), TL_FINISH);
  tl_end_region(l->b, NULL);
  pass_on(l, turn, lag);
  store_relayed(l, combine, turn, TL_START);
}

// The last of a trip's stores does the work of all.
void tl_lower_relayed_store(tl_thread *t, const tl_step *step) {
  for (const tl_step *later = step->next; later; later = later->next)
    if (relay_of(t, later))
      return;
  tl_builder *b = &t->builder;
  const tl_combine *combine = tl_list_combines(t->job->arena, t->schedule).items[0];
  MlirValue turn = current_turn(t, combine);
  int64_t first = (combine->cores - 1) * tl_ring_ways(t->schedule);
  tl_begin_if(b, tl_binary(b, TL_FN_LT, tl_int(b, first - 1), turn), NULL);
  on_own_lane(t, combine, true, turn, relay);
  tl_end_region(b, NULL);
}

void tl_drain_relayed_stores(tl_thread *t, const tl_combine *combine) {
  lane l = lane_of(t, combine, true, 0);
  int64_t length = tl_sequence_length(combine->parts.items[0].outgoing);
  int64_t more = (l.chips - 1) * l.ways;
  MlirValue hop = tl_begin_loop(l.b, tl_int(l.b, more), "hop");
  on_own_lane(t, combine, true, tl_binary_with(l.b, TL_FN_ADD, hop, length), relay);
  tl_end_region(l.b, NULL);
  for (int64_t turn = length + more - l.ways; turn < length + more; turn++)
    store_relayed(&l, combine, tl_int(l.b, turn), TL_FINISH);
}
