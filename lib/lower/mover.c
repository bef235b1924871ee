// A mover's loads and stores, with the queue operations around them, as their timings say.
#include "lower/thread.h"
#include "mapping/timing.h"

#include <string.h>

static void read_in_phase(tl_thread *t, const tl_stream *stream, tl_phase phase) {
  t->phase = phase;
  tl_lower_read(t, stream);
  t->phase = TL_WHOLE;
}

// Rows fill what they do not read, so nothing of theirs has to follow the barrier.
static void lower_joined_load(tl_thread *t, const tl_stream *stream) {
  read_in_phase(t, stream, stream->buffer->holds == TL_HOLDS_ROWS ? TL_UNAWAITED : TL_START);
  TL_APPEND(t->job->arena, t->in_flight, stream);
  if (stream->timing == TL_TIMING_JOINED)
    return;
  tl_build(&t->builder, "df.await_reads");
  TL_EACH (started, t->in_flight) {
    if ((*started)->buffer->holds == TL_HOLDS_TILES)
      read_in_phase(t, *started, TL_LANDED);
    tl_queue_block(t, "df.push", (*started)->buffer);
  }
  t->in_flight.count = 0;
}

void tl_lower_load(tl_thread *t, const tl_stream *stream) {
  if (stream->makes == TL_MAKES_POSITION && stream->buffer->format == TL_I32) {
    tl_send_word(t, stream->buffer, tl_position_at_block(t, stream->value));
    return;
  }
  tl_queue_block(t, "df.reserve", stream->buffer);
  if (stream->timing == TL_TIMING_JOINED || t->in_flight.count) {
    lower_joined_load(t, stream);
    return;
  }
  if (stream->group_size > 1)
    tl_lower_shared_read(t, stream);
  else
    tl_lower_read(t, stream);
  tl_queue_block(t, "df.push", stream->buffer);
}

// A late store frees its block once the data has left, and has one block at most on its way.
static void store_block(tl_thread *t, const tl_stream *stream) {
  bool is_late = stream->timing == TL_TIMING_LATE;
  if (stream->buffer)
    tl_queue_block(t, "df.wait", stream->buffer);
  bool is_conditional =
      tl_begin_unless_always(t, tl_is_first_along(t, tl_first_core_axes(t->schedule, stream)));
  if (is_late)
    tl_build(&t->builder, "df.await_writes");
  tl_lower_write(t, stream);
  tl_build(&t->builder, is_late ? "df.await_departures" : "df.await_writes");
  if (is_conditional)
    tl_end_region(&t->builder, NULL);
  if (stream->buffer)
    tl_queue_block(t, "df.pop", stream->buffer);
}

void tl_lower_store(tl_thread *t, const tl_stream *stream) {
  const tl_buffer *buffer = stream->buffer;
  if (buffer && buffer->piece[0]) {
    tl_lower_write(t, stream);
  } else if (buffer && stream->timing == TL_TIMING_DEFERRED) {
    // No later trips are left to hide the last block.
    tl_begin_if(&t->builder,
                tl_binary_with(&t->builder, TL_FN_EQ, tl_sequence_number(t, buffer),
                               tl_sequence_length(buffer) - 1),
                NULL);
    store_block(t, stream);
    tl_end_region(&t->builder, NULL);
  } else {
    store_block(t, stream);
  }
}

// How many of a block's rows of tiles have left after so many trips.
static MlirValue rows_drained(const tl_builder *b, const tl_buffer *buffer, const tl_loop *loop,
                              MlirValue trips) {
  MlirValue rows = tl_scale_add(b, trips, buffer->rows, tl_int(b, loop->trips - 2));
  return tl_binary_with(b, TL_FN_DIV, rows, loop->trips - 1);
}

// The first trip is left alone: the block is not ready before its loads are done.
static void drain_share(tl_thread *t, const tl_stream *stream, const tl_loop *loop) {
  tl_builder *b = &t->builder;
  const tl_buffer *buffer = stream->buffer;
  MlirValue trip = t->trips[loop->depth], number = tl_sequence_number(t, buffer);
  tl_begin_if(b,
              tl_binary(b, TL_FN_AND, tl_binary_with(b, TL_FN_NE, number, 0),
                        tl_binary_with(b, TL_FN_NE, trip, 0)),
              NULL);
  MlirValue current[TL_MAX_AXES], row_tiles = tl_int(b, buffer->columns);
  memcpy(current, t->blocks, sizeof current);
  tl_move_to_numbered(t, buffer, tl_binary_with(b, TL_FN_SUB, number, 1));
  MlirValue first = rows_drained(b, buffer, loop, tl_binary_with(b, TL_FN_SUB, trip, 1));
  MlirValue count = tl_binary(b, TL_FN_SUB, rows_drained(b, buffer, loop, trip), first);
  t->tile_row = tl_binary(b, TL_FN_ADD, first, tl_begin_loop(b, count, "tile_row"));
  tl_queue(t, "df.wait", buffer, row_tiles);
  tl_lower_write(t, stream);
  tl_build(b, "df.await_departures");
  tl_queue(t, "df.pop", buffer, row_tiles);
  tl_end_region(b, NULL);
  t->tile_row = (MlirValue){NULL};
  memcpy(t->blocks, current, sizeof current);
  tl_end_region(b, NULL);
}

void tl_drain_deferred_stores(tl_thread *t, const tl_loop *loop) {
  for (const tl_step *step = loop->parent->first; step; step = step->next)
    if (step->stream && step->stream->timing == TL_TIMING_DEFERRED &&
        step->stream->mover == t->mover && tl_draining_loop(loop->parent, step) == loop)
      drain_share(t, step->stream, loop);
}
