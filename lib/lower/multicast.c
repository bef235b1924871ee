// One core of a group reads a block and sends it to the rest. Receivers first say that they have
// room, and the sender then says that the block is there.
#include "lower/thread.h"

typedef struct {
  tl_thread *thread;
  const char *ready, *valid;
  int dimensions;
  MlirValue origin[TL_MAX_DIMENSIONS], sender[TL_MAX_DIMENSIONS];
  int64_t extent[TL_MAX_DIMENSIONS];
} group;

static void on_semaphore(const group *g, const char *operation, const char *name, int64_t value) {
  tl_builder *b = &g->thread->builder;
  tl_build(b, operation,
           TL_ATTRIBUTES(tl_symbol(b, "semaphore", name), tl_integer(b, "value", value)));
}

// Returns whether this core is the sender.
static MlirValue locate_group(group *g, const tl_stream *stream) {
  tl_thread *t = g->thread;
  tl_builder *b = &t->builder;
  MlirValue sends = tl_truth(b, true);
  for (int d = 0; d < g->dimensions; d++) {
    MlirValue own = t->coordinates[d], place = tl_int(b, 0);
    g->extent[d] = stream->group[d];
    g->origin[d] =
        g->extent[d] == t->schedule->cores[d]
            ? place
            : tl_binary(b, TL_FN_SUB, own, tl_binary_with(b, TL_FN_REM, own, g->extent[d]));
    for (int other = 0; other < g->dimensions; other++)
      if (tl_sender_dimensions(t->schedule, stream, d) >> other & 1)
        place = tl_binary(b, TL_FN_ADD, place, t->coordinates[other]);
    g->sender[d] =
        tl_binary(b, TL_FN_ADD, g->origin[d], tl_binary_with(b, TL_FN_REM, place, g->extent[d]));
    if (g->extent[d] > 1)
      sends = tl_binary(b, TL_FN_AND, sends, tl_binary(b, TL_FN_EQ, own, g->sender[d]));
  }
  return tl_name_value(b, sends, tl_format(t->job->arena, "sends_%s", stream->buffer->name));
}

static void send(const group *g, const tl_stream *stream) {
  tl_thread *t = g->thread;
  tl_builder *b = &t->builder;
  MlirNamedAttribute extent = tl_integers(b, "extent", g->extent, g->dimensions);
  tl_lower_read(t, stream);
  on_semaphore(g, "df.semaphore_wait", g->ready, stream->group_size - 1);
  on_semaphore(g, "df.semaphore_set", g->ready, 0);
  on_semaphore(g, "df.semaphore_set", g->valid, 1);
  tl_build(b, "df.multicast", g->origin, g->dimensions,
           TL_ATTRIBUTES(tl_buffer_symbol(t, "buffer", stream->buffer), extent,
                         tl_integer(b, "tiles", tl_block_tiles(stream->buffer))));
  tl_build(b, "df.signal_group", g->origin, g->dimensions,
           TL_ATTRIBUTES(tl_symbol(b, "semaphore", g->valid), extent));
}

static void receive(const group *g) {
  tl_builder *b = &g->thread->builder;
  on_semaphore(g, "df.semaphore_set", g->valid, 0);
  tl_build(b, "df.signal", g->sender, g->dimensions,
           TL_ATTRIBUTES(tl_symbol(b, "semaphore", g->ready)));
  on_semaphore(g, "df.semaphore_wait", g->valid, 1);
}

void tl_lower_shared_read(tl_thread *t, const tl_stream *stream) {
  group g = {t, tl_semaphore_name(t->job->arena, stream, "ready"),
             tl_semaphore_name(t->job->arena, stream, "valid"),
             t->schedule->problem->machine->dimension_count};
  MlirOperation branch = tl_begin_if(&t->builder, locate_group(&g, stream), NULL);
  send(&g, stream);
  tl_end_region(&t->builder, NULL);
  tl_begin_else(&t->builder, branch);
  receive(&g);
  tl_end_region(&t->builder, NULL);
}
