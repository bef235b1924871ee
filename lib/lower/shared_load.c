// One core of a group reads a block, and it is passed on to the rest. A receiver first says that it
// has room, and its source then says that the block is there.
#include "lower/thread.h"
#include "mapping/sharing.h"

// A core's part in bringing one block to its group.
typedef struct {
  tl_thread *thread;
  tl_builder *b;
  const tl_stream *stream;
  tl_relay_stages stages;
  int dimensions;
  MlirValue origin[TL_MAX_DIMENSIONS], reader[TL_MAX_DIMENSIONS]; // coordinates
} member;

// `turn` moves the reader on from its usual place.
static member locate(tl_thread *t, const tl_stream *stream, MlirValue turn) {
  tl_builder *b = &t->builder;
  member m = {t, b, stream, tl_stages_of(stream), t->schedule->problem->machine->dimension_count};
  for (int d = 0; d < m.dimensions; d++) {
    MlirValue own = t->coordinates[d];
    MlirValue place = stream->reading == TL_READ_IN_TURNS ? turn : tl_int(b, 0);
    int extent = stream->group[d];
    m.origin[d] = extent == t->schedule->cores[d]
                      ? tl_int(b, 0)
                      : tl_binary(b, TL_FN_SUB, own, tl_binary_with(b, TL_FN_REM, own, extent));
    for (int other = 0; other < m.dimensions; other++)
      if (tl_sender_dimensions(t->schedule, stream, d) >> other & 1)
        place = tl_binary(b, TL_FN_ADD, place, t->coordinates[other]);
    m.reader[d] = tl_binary(b, TL_FN_ADD, m.origin[d], tl_binary_with(b, TL_FN_REM, place, extent));
  }
  return m;
}

// Whether the core has the block when a stage begins: it is level with the reader along all the
// dimensions that are still to be crossed.
static MlirValue holds_before(const member *m, int first_stage) {
  MlirValue holds = tl_truth(m->b, true);
  for (int stage = first_stage; stage < m->stages.count; stage++)
    for (int d = 0; d < m->dimensions; d++)
      if (m->stages.dimensions[stage] >> d & 1)
        holds = tl_binary(m->b, TL_FN_AND, holds,
                          tl_binary(m->b, TL_FN_EQ, m->thread->coordinates[d], m->reader[d]));
  return holds;
}

static MlirValue reads(const member *m, const char *verb) {
  return tl_name_value(m->b, holds_before(m, 0),
                       tl_format(m->thread->job->arena, "%s_%s", verb, m->stream->buffer->name));
}

// The core after this one in the chain of a stage, or before it. A chain goes round its group.
static void find_neighbour(const member *m, int stage, bool after, MlirValue *core) {
  tl_thread *t = m->thread;
  for (int d = 0; d < m->dimensions; d++) {
    core[d] = t->coordinates[d];
    if (!(m->stages.dimensions[stage] >> d & 1))
      continue;
    int extent = m->stream->group[d];
    int step = m->stream->relay == TL_RELAY_RING
                   ? -m->stream->buffer->filled_in->rotation[d]
                   : tl_chain_step(t->schedule->problem->machine, t->mover, d);
    bool upwards = (step > 0) == after;
    MlirValue moved = tl_binary_with(m->b, TL_FN_ADD, core[d], upwards ? 1 : extent - 1);
    core[d] =
        tl_binary(m->b, TL_FN_ADD, m->origin[d], tl_binary_with(m->b, TL_FN_REM, moved, extent));
  }
}

// This core's coordinates, but for those along a stage's dimensions.
static void replace_along(const member *m, int stage, const MlirValue *along, MlirValue *core) {
  for (int d = 0; d < m->dimensions; d++)
    core[d] = m->stages.dimensions[stage] >> d & 1 ? along[d] : m->thread->coordinates[d];
}

static const char *ready_name(tl_arena *arena, const tl_stream *stream, int stage) {
  return stage ? tl_format(arena, "%s_ready%d", stream->buffer->name, stage + 1)
               : tl_format(arena, "%s_ready", stream->buffer->name);
}

static const char *valid_name(tl_arena *arena, const tl_stream *stream) {
  return tl_format(arena, "%s_valid", stream->buffer->name);
}

void tl_declare_sharing_semaphores(tl_arena *arena, const tl_builder *b, const tl_stream *stream) {
  int stages = tl_stages_of(stream).count;
  for (int stage = 0; stages && stage <= stages; stage++) {
    const char *name =
        stage < stages ? ready_name(arena, stream, stage) : valid_name(arena, stream);
    tl_build(b, "df.semaphore", TL_ATTRIBUTES(tl_label(b, "sym_name", name)));
  }
}

static MlirNamedAttribute ready(const member *m, int stage) {
  return tl_symbol(m->b, "semaphore", ready_name(m->thread->job->arena, m->stream, stage));
}

static MlirNamedAttribute valid(const member *m) {
  return tl_symbol(m->b, "semaphore", valid_name(m->thread->job->arena, m->stream));
}

static void on_semaphore(const member *m, const char *operation, MlirNamedAttribute semaphore,
                         int64_t value) {
  tl_build(m->b, operation, TL_ATTRIBUTES(semaphore, tl_integer(m->b, "value", value)));
}

static void begin_otherwise(const member *m, MlirOperation branch) {
  tl_end_region(m->b, NULL);
  tl_begin_else(m->b, branch);
}

static void signal_source(const member *m, int stage) {
  MlirValue source[TL_MAX_DIMENSIONS];
  if (!tl_is_multicast(m->stream))
    find_neighbour(m, stage, false, source);
  else
    replace_along(m, stage, m->reader, source);
  tl_build(m->b, "df.signal", source, m->dimensions, TL_ATTRIBUTES(ready(m, stage)));
}

// Asks for the block in the first stage, from `stage` on, that reaches this core.
static void ask_from(const member *m, int stage) {
  if (stage + 1 == m->stages.count) {
    signal_source(m, stage);
    return;
  }
  MlirOperation branch = tl_begin_if(m->b, holds_before(m, stage + 1), NULL);
  signal_source(m, stage);
  begin_otherwise(m, branch);
  ask_from(m, stage + 1);
  tl_end_region(m->b, NULL);
}

static void ask(const member *m) {
  on_semaphore(m, "df.semaphore_set", valid(m), 0);
  ask_from(m, 0);
}

// `to` has room for two more operands, which leave out what a short block does not fill.
static void send_block(const member *m, const char *operation, MlirValue *to,
                       MlirNamedAttribute extent) {
  const tl_buffer *buffer = m->stream->buffer;
  bool is_short = tl_find_short_block(m->thread, buffer, to + m->dimensions);
  tl_build(m->b, operation, to, m->dimensions + 2 * is_short,
           TL_ATTRIBUTES(tl_buffer_symbol(m->thread, "buffer", buffer), extent,
                         tl_integer(m->b, "tiles", tl_block_tiles(buffer)),
                         is_short ? tl_shape_of(m->thread, "block", buffer)
                                  : tl_flag(m->b, "block", false)));
}

static void await_receivers(const member *m, int stage, int64_t count) {
  on_semaphore(m, "df.semaphore_wait", ready(m, stage), count);
  on_semaphore(m, "df.semaphore_set", ready(m, stage), 0);
}

static void multicast(const member *m, int stage) {
  MlirValue origin[TL_MAX_DIMENSIONS + 2];
  int64_t sizes[TL_MAX_DIMENSIONS], members = 1;
  replace_along(m, stage, m->origin, origin);
  for (int d = 0; d < m->dimensions; d++)
    members *= sizes[d] = m->stages.dimensions[stage] >> d & 1 ? m->stream->group[d] : 1;
  MlirNamedAttribute extent = tl_integers(m->b, "extent", sizes, m->dimensions);
  await_receivers(m, stage, members - 1);
  on_semaphore(m, "df.semaphore_set", valid(m), 1);
  send_block(m, "df.multicast", origin, extent);
  tl_build(m->b, "df.signal_group", origin, m->dimensions, TL_ATTRIBUTES(valid(m), extent));
}

static void forward(const member *m, int stage, MlirValue *next) {
  await_receivers(m, stage, 1);
  send_block(m, "df.forward", next, tl_flag(m->b, "extent", false));
  tl_build(m->b, "df.signal", next, m->dimensions, TL_ATTRIBUTES(valid(m)));
}

static void pass_on(const member *m, int stage) {
  if (m->stream->relay == TL_RELAY_CHAIN) {
    MlirValue next[TL_MAX_DIMENSIONS + 2];
    int d = __builtin_ctz(m->stages.dimensions[stage]);
    find_neighbour(m, stage, true, next);
    MlirValue goes_on = tl_binary(m->b, TL_FN_NE, next[d], m->reader[d]);
    tl_begin_if(m->b, tl_binary(m->b, TL_FN_AND, holds_before(m, stage + 1), goes_on), NULL);
    forward(m, stage, next);
  } else {
    tl_begin_if(m->b, holds_before(m, stage), NULL);
    multicast(m, stage);
  }
  tl_end_region(m->b, NULL);
}

static void fetch_now(const member *m) {
  MlirOperation branch = tl_begin_if(m->b, reads(m, "reads"), NULL);
  tl_lower_read(m->thread, m->stream);
  begin_otherwise(m, branch);
  ask(m);
  on_semaphore(m, "df.semaphore_wait", valid(m), 1);
  tl_end_region(m->b, NULL);
}

static void read_phase(const member *m, tl_phase phase) {
  m->thread->phase = phase;
  tl_lower_read(m->thread, m->stream);
  m->thread->phase = TL_WHOLE;
}

static void start_next_read(const member *m, const tl_loop *loop, MlirValue next_trip) {
  tl_thread *t = m->thread;
  MlirValue current = t->blocks[loop->axis];
  tl_reserve_ahead(m->thread, m->stream->buffer);
  t->blocks[loop->axis] = tl_block_on_trip(t, loop, next_trip);
  read_phase(m, TL_START_AHEAD);
  t->blocks[loop->axis] = current;
}

// Each trip but the first finds its block already on the way. A link of a chain asks early too, so
// that it receives one block while it forwards another.
static void fetch_ahead(const member *m, const tl_loop *loop) {
  tl_builder *b = m->b;
  bool asks_early = m->stream->relay == TL_RELAY_CHAIN;
  MlirValue trip = m->thread->trips[loop->depth], next = tl_binary_with(b, TL_FN_ADD, trip, 1);
  MlirValue is_first = tl_binary_with(b, TL_FN_EQ, trip, 0), is_reader = reads(m, "reads");
  MlirValue has_next = tl_binary_with(b, TL_FN_LT, next, loop->trips);

  MlirOperation branch = tl_begin_if(b, is_reader, NULL);
  tl_begin_if(b, is_first, NULL);
  read_phase(m, TL_START);
  tl_end_region(b, NULL);
  read_phase(m, TL_FINISH);
  begin_otherwise(m, branch);
  if (asks_early)
    tl_begin_if(b, is_first, NULL);
  ask(m);
  if (asks_early)
    tl_end_region(b, NULL);
  tl_end_region(b, NULL);

  member later = locate(m->thread, m->stream, next);
  tl_begin_if(b, tl_binary(b, TL_FN_AND, has_next, reads(&later, "prefetches")), NULL);
  start_next_read(m, loop, next);
  tl_end_region(b, NULL);

  tl_begin_if(b, tl_binary(b, TL_FN_EQ, is_reader, tl_truth(b, false)), NULL);
  on_semaphore(m, "df.semaphore_wait", valid(m), 1);
  if (asks_early) {
    tl_begin_if(b, has_next, NULL);
    tl_reserve_ahead(m->thread, m->stream->buffer);
    ask(m);
    tl_end_region(b, NULL);
  }
  tl_end_region(b, NULL);
}

// Every core reads on the first trip of a round. The block that it uses on one trip is the one that
// the next core uses on the next.
static void go_round(const member *m, const tl_loop *loop) {
  tl_builder *b = m->b;
  const tl_buffer *buffer = m->stream->buffer;
  MlirValue turn = tl_binary_with(b, TL_FN_REM, m->thread->trips[loop->depth], loop->ring_size);
  MlirOperation branch = tl_begin_if(b, tl_binary_with(b, TL_FN_EQ, turn, 0), NULL);
  tl_lower_read(m->thread, m->stream);
  begin_otherwise(m, branch);
  on_semaphore(m, "df.semaphore_wait", valid(m), 1);
  tl_end_region(b, NULL);

  MlirValue next[TL_MAX_DIMENSIONS];
  find_neighbour(m, 0, true, next);
  tl_begin_if(b, tl_binary_with(b, TL_FN_LT, turn, loop->ring_size - 1), NULL);
  tl_reserve_ahead(m->thread, buffer);
  ask(m);
  await_receivers(m, 0, 1);
  tl_shift_block(m->thread, buffer, next, 0,
                 tl_int(b, tl_block_tiles(buffer) * buffer->tile_bytes));
  tl_build(b, "df.signal", next, m->dimensions, TL_ATTRIBUTES(valid(m)));
  tl_end_region(b, NULL);
}

void tl_lower_shared_read(tl_thread *t, const tl_stream *stream) {
  const tl_loop *loop = stream->buffer->filled_in;
  member m = locate(t, stream, t->trips[loop->depth]);
  if (stream->relay == TL_RELAY_RING) {
    go_round(&m, loop);
    return;
  }
  if (stream->reading == TL_READ_PLAINLY)
    fetch_now(&m);
  else
    fetch_ahead(&m, loop);
  for (int stage = 0; stage < m.stages.count; stage++)
    pass_on(&m, stage);
}
