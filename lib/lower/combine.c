// Partial results travel up a chain or a binomial tree, to the first core of a group. In round r a
// member's child is the one 2^r after it; a chain has only round 0. A parent signals `ready` when
// it has room, and whoever sends then signals `valid`.
#include "lower/chip_ring.h"

typedef struct {
  tl_thread *thread;
  tl_builder *b;
  const tl_combine *combine;
  MlirValue member; // this core's number in its group
} group;

MlirValue tl_place_in_group(tl_thread *t, tl_axes axes) {
  MlirValue place = tl_int(&t->builder, 0);
  int64_t weight = 1;
  TL_EACH_AXIS (axis, axes) {
    place = tl_scale_add(&t->builder, t->places[axis], weight, place);
    weight *= t->schedule->splits[axis].cores;
  }
  return place;
}

void tl_locate_in_group(tl_thread *t, tl_axes axes, MlirValue place, MlirValue *coordinates) {
  MlirValue places[TL_MAX_AXES];
  for (int axis = 0; axis < t->program->axes.count; axis++)
    places[axis] = t->places[axis];
  TL_EACH_AXIS (axis, axes) {
    int64_t cores = t->schedule->splits[axis].cores;
    places[axis] = tl_binary_with(&t->builder, TL_FN_REM, place, cores);
    place = tl_binary_with(&t->builder, TL_FN_DIV, place, cores);
  }
  tl_locate_places(t, places, coordinates);
}

static group group_of(tl_thread *t, const tl_combine *combine) {
  MlirValue member = tl_name_value(&t->builder, tl_chain_member(t, combine->axes), "member");
  return (group){t, &t->builder, combine, member};
}

static MlirValue distance_in(const group *g, MlirValue round) {
  return g->combine->is_chain ? tl_int(g->b, 1)
                              : tl_binary(g->b, TL_FN_SHL, tl_int(g->b, 1), round);
}

static MlirValue child_in(const group *g, MlirValue round) {
  return tl_name_value(g->b, tl_binary(g->b, TL_FN_ADD, g->member, distance_in(g, round)), "child");
}

static MlirValue has_child(const group *g, MlirValue round) {
  tl_builder *b = g->b;
  MlirValue exists = tl_binary_with(b, TL_FN_LT, child_in(g, round), g->combine->cores);
  if (g->combine->is_chain)
    return exists;
  MlirValue low_bits = tl_scale_add(b, distance_in(g, round), 2, tl_int(b, -1));
  return tl_binary(b, TL_FN_AND, exists,
                   tl_binary_with(b, TL_FN_EQ, tl_binary(b, TL_FN_AND, g->member, low_bits), 0));
}

static MlirValue parent_of(const group *g) {
  MlirValue before = tl_binary_with(g->b, TL_FN_SUB, g->member, 1);
  return g->combine->is_chain ? before : tl_binary(g->b, TL_FN_AND, g->member, before);
}

const char *tl_combining_semaphore(tl_arena *arena, const tl_combine *combine, const char *role) {
  return tl_format(arena, "%s_%s", combine->parts.items[0].outgoing->name, role);
}

void tl_declare_combining_semaphores(tl_arena *arena, const tl_builder *b,
                                     const tl_combine *combine) {
  static const char *const roles[] = {"ready", "valid"};
  if (combine->parts.items[0].incoming->depth > 1) {
    tl_declare_ring_semaphores(arena, b, combine);
    return;
  }
  for (int i = 0; i < TL_LENGTH(roles); i++)
    tl_build(
        b, "df.semaphore",
        TL_ATTRIBUTES(tl_label(b, "sym_name", tl_combining_semaphore(arena, combine, roles[i]))));
}

static MlirNamedAttribute semaphore_of(const group *g, const char *role) {
  return tl_symbol(g->b, "semaphore",
                   tl_combining_semaphore(g->thread->job->arena, g->combine, role));
}

static void signal_member(const group *g, MlirValue member, const char *role) {
  MlirValue core[TL_MAX_DIMENSIONS];
  tl_locate_in_group(g->thread, g->combine->axes, member, core);
  tl_build(g->b, "df.signal", core, g->thread->schedule->problem->machine->dimension_count,
           TL_ATTRIBUTES(semaphore_of(g, role)));
}

static void take_signal(const group *g, const char *role) {
  tl_build(g->b, "df.semaphore_wait",
           TL_ATTRIBUTES(semaphore_of(g, role), tl_integer(g->b, "value", 1)));
  tl_build(g->b, "df.semaphore_set",
           TL_ATTRIBUTES(semaphore_of(g, role), tl_integer(g->b, "value", 0)));
}

// Sends this core's own results, or else the totals that it has just received.
static void send_parts(const group *g, MlirValue member, bool own) {
  tl_thread *t = g->thread;
  MlirValue core[TL_MAX_DIMENSIONS];
  tl_locate_in_group(g->thread, g->combine->axes, member, core);
  TL_EACH (part, g->combine->parts)
    tl_build(g->b, "df.send", core, t->schedule->problem->machine->dimension_count,
             TL_ATTRIBUTES(tl_buffer_symbol(t, "buffer", own ? part->outgoing : part->incoming),
                           tl_buffer_symbol(t, "into", part->incoming),
                           tl_integer(g->b, "tiles", tl_block_tiles(part->incoming))));
}

static void queue_incoming(const group *g, const char *operation) {
  TL_EACH (part, g->combine->parts)
    tl_queue_block(g->thread, operation, part->incoming);
}

static void queue_outgoing(const group *g, const char *operation) {
  TL_EACH (part, g->combine->parts)
    tl_queue_block(g->thread, operation, part->outgoing);
}

MlirValue tl_has_child(tl_thread *t, const tl_loop *rounds) {
  group g = group_of(t, rounds->combine);
  return has_child(&g, t->trips[rounds->depth]);
}

void tl_lower_receive(tl_thread *t, const tl_combine *combine) {
  group g = group_of(t, combine);
  queue_incoming(&g, "df.reserve");
  signal_member(&g, child_in(&g, t->trips[combine->rounds->depth]), "ready");
  take_signal(&g, "valid");
  queue_incoming(&g, "df.push");
}

// The furthest child goes first, since it has the most descendants.
static void pass_totals_down(const group *g) {
  int64_t rounds = g->combine->rounds->trips;
  MlirValue turn = tl_begin_loop(g->b, tl_int(g->b, rounds), "turn");
  MlirValue round = tl_binary(g->b, TL_FN_SUB, tl_int(g->b, rounds - 1), turn);
  tl_begin_if(g->b, has_child(g, round), NULL);
  send_parts(g, child_in(g, round), false);
  signal_member(g, child_in(g, round), "valid");
  tl_end_region(g->b, NULL);
  tl_end_region(g->b, NULL);
}

// The first core sends to itself, so that a buffer has the same reader on every core. Where the
// others need no totals, they go on at once with whatever the buffer holds.
void tl_lower_send(tl_thread *t, const tl_combine *combine) {
  group g = group_of(t, combine);
  queue_incoming(&g, "df.reserve");
  MlirOperation branch = tl_begin_if(g.b, tl_binary_with(g.b, TL_FN_EQ, g.member, 0), NULL);
  queue_outgoing(&g, "df.wait");
  send_parts(&g, g.member, true);
  tl_build(g.b, "df.await_writes");
  if (!combine->is_broadcast)
    queue_incoming(&g, "df.push");
  tl_end_region(g.b, NULL);

  tl_begin_else(g.b, branch);
  if (!combine->is_broadcast)
    queue_incoming(&g, "df.push");
  queue_outgoing(&g, "df.wait");
  take_signal(&g, "ready");
  send_parts(&g, parent_of(&g), true);
  signal_member(&g, parent_of(&g), "valid");
  if (combine->is_broadcast)
    take_signal(&g, "valid");
  tl_end_region(g.b, NULL);

  queue_outgoing(&g, "df.pop");
  if (combine->is_broadcast) {
    pass_totals_down(&g);
    queue_incoming(&g, "df.push");
  }
}

MlirValue tl_is_first_along(tl_thread *t, tl_axes axes) {
  tl_builder *b = &t->builder;
  MlirValue is_first = tl_truth(b, true);
  TL_EACH_AXIS (axis, axes)
    is_first = tl_binary(b, TL_FN_AND, is_first, tl_binary_with(b, TL_FN_EQ, t->places[axis], 0));
  return is_first;
}
