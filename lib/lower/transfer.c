// Moving one block, by tiles, by rows or by elements.
#include "lower/thread.h"
#include "mapping/lines.h"
#include "mapping/timing.h"

#include <assert.h>
#include <stdlib.h>

// A block's place along one of its two axes.
typedef struct {
  int axis;
  int64_t size;     // in elements; a tile if there is no axis
  MlirValue start;  // its first element
  MlirValue length; // of the part inside the axis
} side;

typedef struct {
  tl_thread *thread;
  tl_builder *b;
  const tl_stream *stream;
  bool writes;
  side row, column;
  bool lands;  // in whole lines, from which a second pass over the rows shifts them
  bool shifts; // this is that pass
} transfer;

static MlirValue clamp(tl_builder *b, MlirValue value, MlirValue most) {
  tl_dtype type;
  tl_dtype_of(mlirValueGetType(value), &type);
  value = tl_binary(b, TL_FN_MIN, value, tl_convert(b, most, type));
  return tl_convert(b, tl_binary_with(b, TL_FN_MAX, value, 0), TL_I32);
}

static side side_of(tl_thread *t, int axis) {
  tl_builder *b = &t->builder;
  if (axis < 0)
    return (side){axis, t->schedule->problem->analysis->tile_size, tl_int(b, 0), tl_int(b, 1)};
  const tl_split *split = &t->schedule->splits[axis];
  side along = {axis, split->block, tl_block_start(t, axis, 1),
                tl_binary_with(b, TL_FN_MUL, tl_block_length_tiles(t, axis),
                               t->schedule->problem->analysis->tile_size)};
  if (tl_is_ragged(split))
    along.length = tl_name_value(
        b, clamp(b, tl_binary(b, TL_FN_SUB, tl_int(b, split->extent), along.start), along.length),
        tl_format(t->job->arena, "%s_live", t->program->axes.items[axis].name));
  tl_move_to(t, axis, along.start);
  return along;
}

// A core whose block lies past the end of an axis still takes its turn, with no rows to move.
static transfer begin_transfer(tl_thread *t, const tl_stream *stream, bool writes) {
  tl_builder *b = &t->builder;
  transfer x = {t, b, stream, writes};
  x.row = side_of(t, stream->orientation.row);
  x.column = side_of(t, stream->orientation.column);
  tl_move_to(t, -1, x.row.start);
  TL_EACH_AXIS (axis, stream->axes & ~t->schedule->tiling->axes) {
    const tl_split *split = &t->schedule->splits[axis];
    MlirValue position = t->blocks[axis];
    if (tl_is_ragged(split)) {
      MlirValue inside = tl_binary_with(b, TL_FN_LT, position, split->extent);
      x.row.length = tl_choose(b, inside, x.row.length, tl_int(b, 0));
      position = tl_binary_with(b, TL_FN_MIN, position, split->extent - 1);
    }
    tl_move_to(t, axis, position);
  }
  return x;
}

static MlirNamedAttribute storage_symbol(const transfer *x) {
  return tl_symbol(x->b, "storage",
                   x->thread->program->storages.items[x->stream->access->storage].name);
}

static MlirNamedAttribute buffer_symbol(const transfer *x) {
  return tl_buffer_symbol(x->thread, "buffer", x->stream->buffer);
}

static MlirNamedAttribute phase_of(const transfer *x) {
  static const char *const phases[] = {
      [TL_START] = "start", [TL_FINISH] = "wait", [TL_LANDED] = NULL};
  return tl_label(x->b, "phase", tl_is_only_thread(x->thread) ? phases[x->thread->phase] : NULL);
}

static MlirNamedAttribute burst_of(const transfer *x) {
  return x->stream->timing == TL_TIMING_PACED
             ? tl_integer(x->b, "df.burst_tiles", tl_burst_tiles(x->thread->schedule, x->stream))
             : tl_flag(x->b, "df.burst_tiles", false);
}

// Whether this is the part of a read after which the block must be complete.
static bool completes_read(const transfer *x) {
  return !x->writes && x->thread->phase != TL_START && x->thread->phase != TL_START_AHEAD &&
         x->lands == x->shifts;
}

static bool is_filled(const transfer *x, const side *along) {
  return x->stream->filled_axes & tl_axis_bit(along->axis);
}

// A limit `rest + axis < 0` leaves -rest lanes from the axis's current position.
static MlirValue apply_upper_limit(const transfer *x, const tl_limit *limit, MlirValue length) {
  MlirValue rest = tl_scalar(x->thread, limit->condition->inputs[0]);
  return clamp(x->b, tl_binary_with(x->b, TL_FN_MUL, rest, -1), length);
}

static MlirValue place_of(const transfer *x, const tl_terms *terms, const side *along) {
  tl_thread *t = x->thread;
  MlirValue place = tl_int(x->b, terms->constant);
  tl_view view = t->schedule->tiling->views[x->stream->access->storage];
  TL_EACH (term, terms->terms) {
    MlirValue atom = tl_scalar(t, term->atom);
    // A loaded index that is far outside stays outside when cut to 32 bits.
    int64_t far = view.batches * view.rows / llabs(term->coefficient) + 1;
    if (term->atom->high >= INT32_MAX)
      atom = tl_binary_with(x->b, TL_FN_MAX, tl_binary_with(x->b, TL_FN_MIN, atom, far), -far);
    place = tl_scale_add(x->b, tl_convert(x->b, atom, TL_I32), term->coefficient, place);
  }
  if (!along)
    return place;
  return tl_binary(x->b, TL_FN_ADD,
                   tl_block_start(t, along->axis, t->schedule->problem->analysis->tile_size),
                   place);
}

static MlirValue whole_tiles(const transfer *x, MlirValue elements) {
  int64_t tile = x->thread->schedule->problem->analysis->tile_size;
  return tl_binary_with(x->b, TL_FN_DIV, tl_binary_with(x->b, TL_FN_ADD, elements, tile - 1), tile);
}

static void fill_outside(const transfer *x, MlirValue rows, MlirValue columns, double value) {
  tl_build(x->b, "df.fill_outside", TL_OPERANDS(rows, columns),
           TL_ATTRIBUTES(buffer_symbol(x), tl_real(x->b, "value", value),
                         tl_shape_of(x->thread, "block", x->stream->buffer)));
}

// Narrows a side of a block, `tiles` long from `first`, to each piece in turn, in a loop.
static void begin_pieces(const transfer *x, int64_t block, int piece, const char *name,
                         MlirValue *first, MlirValue *tiles) {
  tl_builder *b = x->b;
  MlirValue skipped =
      tl_binary_with(b, TL_FN_MUL, tl_begin_loop(b, tl_int(b, block / piece), name), piece);
  *first = tl_binary(b, TL_FN_ADD, *first, skipped);
  *tiles = tl_is_constant(*tiles, block)
               ? tl_int(b, piece)
               : clamp(b, tl_binary(b, TL_FN_SUB, *tiles, skipped), tl_int(b, piece));
}

static void write_pieces(const transfer *x, MlirValue *operands) {
  tl_builder *b = x->b;
  const tl_buffer *buffer = x->stream->buffer;
  int64_t shape[] = {buffer->piece[0], buffer->piece[1]};
  begin_pieces(x, buffer->rows, buffer->piece[0], "piece_row", &operands[1], &operands[3]);
  begin_pieces(x, buffer->columns, buffer->piece[1], "piece_column", &operands[2], &operands[4]);
  tl_queue(x->thread, "df.wait", buffer, tl_int(b, shape[0] * shape[1]));
  tl_build(b, "df.write_tiles", operands, 5,
           TL_ATTRIBUTES(storage_symbol(x), buffer_symbol(x), tl_integers(b, "block", shape, 2)));
  tl_build(b, "df.await_writes");
  tl_queue(x->thread, "df.pop", buffer, tl_int(b, shape[0] * shape[1]));
  tl_end_region(b, NULL);
  tl_end_region(b, NULL);
}

static void write_tile_row(const transfer *x, MlirValue *operands) {
  tl_builder *b = x->b;
  operands[1] = tl_binary(b, TL_FN_ADD, operands[1], x->thread->tile_row);
  operands[3] = clamp(b, tl_binary(b, TL_FN_SUB, operands[3], x->thread->tile_row), tl_int(b, 1));
  tl_build(b, "df.write_tiles", operands, 5,
           TL_ATTRIBUTES(storage_symbol(x), buffer_symbol(x),
                         tl_integers(b, "block", (int64_t[]){1, x->stream->buffer->columns}, 2)));
}

static void move_tiles(transfer *x) {
  tl_builder *b = x->b;
  const tl_pattern *pattern = x->stream->pattern;
  bool fill_rows = is_filled(x, &x->row), fill_columns = is_filled(x, &x->column);
  TL_EACH (limit, pattern->limits) {
    bool across = limit->axis == x->column.axis;
    MlirValue *length = across ? &x->column.length : &x->row.length;
    *length = limit->axis >= 0
                  ? apply_upper_limit(x, limit, *length)
                  : tl_choose(b, tl_scalar(x->thread, limit->condition), *length, tl_int(b, 0));
    *(across ? &fill_columns : &fill_rows) = true;
  }
  MlirValue operands[5];
  operands[0] = place_of(x, &pattern->batch, NULL);
  operands[1] = place_of(x, &pattern->row, &x->row);
  operands[2] = place_of(x, &pattern->column, &x->column);
  for (int i = 0; i < 3; i++)
    operands[i] = tl_place_in_window(x->thread, x->stream->access->storage, i, operands[i]);
  operands[3] = whole_tiles(x, x->row.length);
  operands[4] = whole_tiles(x, x->column.length);
  bool alone = tl_is_only_thread(x->thread);
  if (x->stream->buffer->piece[0])
    write_pieces(x, operands);
  else if (!mlirValueIsNull(x->thread->tile_row))
    write_tile_row(x, operands);
  else if (alone || (x->thread->phase != TL_FINISH && x->thread->phase != TL_LANDED))
    tl_build(b, x->writes ? "df.write_tiles" : "df.read_tiles", operands, TL_LENGTH(operands),
             TL_ATTRIBUTES(storage_symbol(x), buffer_symbol(x), phase_of(x),
                           tl_flag(b, "ahead", x->thread->phase == TL_START_AHEAD), burst_of(x),
                           tl_shape_of(x->thread, "block", x->stream->buffer)));
  if (!completes_read(x))
    return;
  if (!alone && x->thread->phase != TL_LANDED)
    tl_build(b, "df.await_reads");
  if (fill_rows || fill_columns) {
    MlirValue rows = fill_rows ? x->row.length : tl_int(b, x->row.size);
    fill_outside(x, rows, fill_columns ? x->column.length : tl_int(b, x->column.size),
                 x->stream->fill);
  }
}

// Sets the elements [from, to) of the row that starts at `base`.
static void fill_between(const transfer *x, MlirValue base, MlirValue from, MlirValue to,
                         double value) {
  MlirValue count = tl_binary(x->b, TL_FN_SUB, to, from);
  if (!tl_is_constant(count, 0))
    tl_build(x->b, "df.fill_span", TL_OPERANDS(tl_binary(x->b, TL_FN_ADD, base, from), count),
             TL_ATTRIBUTES(buffer_symbol(x), tl_real(x->b, "value", value)));
}

// Opens a loop over a side's live lanes, and returns the lane.
static MlirValue begin_lanes(const transfer *x, const side *along, const char *name) {
  MlirValue lane = tl_begin_loop(x->b, along->length, name);
  tl_move_to(x->thread, along->axis, tl_binary(x->b, TL_FN_ADD, along->start, lane));
  return lane;
}

// Narrows [from, to) along one side to the part within a limit.
static void narrow(const transfer *x, const tl_limit *limit, const side *along, MlirValue *from,
                   MlirValue *to) {
  tl_builder *b = x->b;
  tl_thread *t = x->thread;
  if (limit->axis < 0) {
    *to = tl_choose(b, tl_scalar(t, limit->condition), *to, tl_int(b, 0));
  } else if (limit->upper) {
    *to = apply_upper_limit(x, limit, *to);
  } else {
    // `rest - axis < 0` holds from rest + 1 on.
    MlirValue rest = tl_scalar(t, limit->condition->inputs[0]);
    *from = tl_binary(b, TL_FN_MAX, *from,
                      clamp(b, tl_binary_with(b, TL_FN_ADD, rest, 1), along->length));
  }
}

// Narrows [from, to) to the current row's live span.
static void find_span(const transfer *x, MlirValue *from, MlirValue *to) {
  TL_EACH (limit, x->stream->pattern->limits)
    narrow(x, limit, &x->column, from, to);
  if (!tl_is_constant(*from, 0))
    *from = tl_binary(x->b, TL_FN_MIN, *from, *to);
}

static MlirValue offset_ahead(const transfer *x, MlirValue rows, MlirValue columns) {
  MlirValue offset =
      tl_scalar_offset(x->thread, x->stream->access->storage, x->stream->access->offset);
  tl_dtype type;
  tl_dtype_of(mlirValueGetType(offset), &type);
  offset = tl_binary(x->b, TL_FN_ADD, offset, tl_convert(x->b, columns, type));
  return tl_scale_add(x->b, tl_convert(x->b, rows, type), x->stream->pattern->pitch, offset);
}

static void move_spans(const transfer *x, MlirValue offset, MlirValue position, MlirValue count,
                       MlirValue rows) {
  tl_builder *b = x->b;
  const char *name = x->shifts ? "df.shift_rows" : x->writes ? "df.write_rows" : "df.read_rows";
  int64_t pitch = x->stream->pattern->pitch;
  MlirOperation op =
      tl_build(b, name, TL_OPERANDS(offset, position, count, rows),
               TL_ATTRIBUTES(storage_symbol(x), buffer_symbol(x), phase_of(x),
                             tl_integer(b, "pitch", pitch ? pitch : x->column.size)));
  if (x->shifts)
    tl_set_attribute(op, tl_integer(b, "df.most_rows", x->row.axis < 0 ? 1 : x->row.size));
}

static void move_span(const transfer *x, MlirValue base, MlirValue from, MlirValue to) {
  tl_builder *b = x->b;
  MlirValue offset = offset_ahead(x, tl_int(b, 0), from);
  MlirValue position = tl_binary(b, TL_FN_ADD, base, from);
  MlirValue count = tl_binary(b, TL_FN_SUB, to, from);
  if (x->lands)
    move_spans(x, offset, position, count, tl_int(b, 1));
  else
    tl_build(b, x->writes ? "df.write_span" : "df.read_span", TL_OPERANDS(offset, position, count),
             TL_ATTRIBUTES(storage_symbol(x), buffer_symbol(x), phase_of(x),
                           tl_flag(b, "df.adds", x->stream->access->adds)));
}

static void store_element(const transfer *x, MlirValue position) {
  tl_builder *b = x->b;
  tl_thread *t = x->thread;
  const tl_access *access = x->stream->access;
  assert(access);
  MlirValue live = tl_scalar(t, access->predicate);
  bool masked = !tl_is_constant(live, 1);
  if (masked)
    tl_begin_if(b, live, NULL);
  bool wide = t->program->storages.items[access->storage].type == TL_I64;
  MlirValue value =
      x->stream->buffer
          ? tl_build_value(b, "df.get_element", TL_OPERANDS(position),
                           TL_ATTRIBUTES(buffer_symbol(x)), TL_RESULTS(mlirF32TypeGet(b->context)))
          : tl_convert(b, tl_scalar(t, x->stream->value), wide ? TL_I64 : TL_I32);
  MlirValue offset = tl_scalar_offset(t, access->storage, access->offset);
  if (access->adds)
    value = tl_binary(b, TL_FN_ADD, value,
                      tl_build_value(b, "df.load_element", TL_OPERANDS(offset),
                                     TL_ATTRIBUTES(storage_symbol(x)),
                                     TL_RESULTS(mlirValueGetType(value))));
  tl_build(b, "df.store_element", TL_OPERANDS(offset, value), TL_ATTRIBUTES(storage_symbol(x)));
  if (masked)
    tl_end_region(b, NULL);
}

static void move_elements(const transfer *x, MlirValue base) {
  MlirValue position = tl_binary(x->b, TL_FN_ADD, base, begin_lanes(x, &x->column, "column"));
  if (x->writes)
    store_element(x, position);
  else
    tl_build(
        x->b, "df.set_element", TL_ATTRIBUTES(buffer_symbol(x)),
        TL_OPERANDS(position, tl_convert(x->b, tl_made_element(x->thread, x->stream), TL_FP32)));
  tl_end_region(x->b, NULL);
}

// The rows at the start of a sliding block that came from the trip before.
static MlirValue rows_in_common(const transfer *x) {
  return tl_binary_with(x->b, TL_FN_MAX,
                        tl_binary_with(x->b, TL_FN_SUB, x->row.length, x->stream->window_step), 0);
}

// Opens a loop over the live rows that are still to be moved, and returns the row.
static MlirValue begin_rows(const transfer *x) {
  if (!x->stream->slides)
    return begin_lanes(x, &x->row, "row");
  tl_builder *b = x->b;
  MlirValue trip = x->thread->trips[x->stream->buffer->filled_in->depth];
  MlirValue held = tl_name_value(
      b, tl_choose(b, tl_binary_with(b, TL_FN_EQ, trip, 0), tl_int(b, 0), rows_in_common(x)),
      "held");
  side rest = {x->row.axis, x->row.size, tl_binary(b, TL_FN_ADD, x->row.start, held),
               tl_binary(b, TL_FN_SUB, x->row.length, held)};
  return tl_binary(b, TL_FN_ADD, held, begin_lanes(x, &rest, "row"));
}

// Waits for the rows that the last trip handed on, and hands on this trip's.
static void slide_window(tl_thread *t, const tl_stream *stream) {
  tl_builder *b = &t->builder;
  const tl_loop *loop = stream->buffer->filled_in;
  transfer x = begin_transfer(t, stream, false);
  int64_t row_bytes = tl_dtype_bytes(stream->buffer->format, x.column.size);
  MlirValue rows = rows_in_common(&x);
  MlirValue goes_on = tl_binary_with(b, TL_FN_LT, t->trips[loop->depth], loop->trips - 1);
  tl_build(b, "df.await_writes");
  tl_begin_if(b, tl_binary(b, TL_FN_AND, goes_on, tl_binary_with(b, TL_FN_NE, rows, 0)), NULL);
  tl_reserve_ahead(t, stream->buffer);
  tl_shift_block(t, stream->buffer, t->coordinates, stream->window_step * row_bytes,
                 tl_binary_with(b, TL_FN_MUL, rows, row_bytes));
  tl_end_region(b, NULL);
}

// The rows [from, to) that the limits along the row axis leave.
typedef struct {
  MlirValue from, to;
} live_rows;

static live_rows find_live_rows(const transfer *x) {
  live_rows live = {tl_int(x->b, 0), x->row.length};
  TL_EACH (limit, x->stream->pattern->row_limits)
    narrow(x, limit, &x->row, &live.from, &live.to);
  if (!tl_is_constant(live.from, 0))
    live.from = tl_binary(x->b, TL_FN_MIN, live.from, live.to);
  return live;
}

static MlirValue row_position(const transfer *x, MlirValue row) {
  return tl_binary_with(x->b, TL_FN_MUL, row, x->column.size);
}

static void fill_other_rows(const transfer *x, live_rows live) {
  MlirValue zero = tl_int(x->b, 0);
  MlirValue end = is_filled(x, &x->row) ? tl_int(x->b, x->row.size) : x->row.length;
  fill_between(x, zero, zero, row_position(x, live.from), x->stream->fill);
  if (!mlirValueEqual(live.to, end))
    fill_between(x, zero, row_position(x, live.to), row_position(x, end), x->stream->fill);
}

// Fills what the span [from, to) leaves of the row that starts at `base`.
static void fill_around_span(const transfer *x, MlirValue base, MlirValue from, MlirValue to) {
  MlirValue end = is_filled(x, &x->column) ? tl_int(x->b, x->column.size) : x->column.length;
  fill_between(x, base, tl_int(x->b, 0), from, x->stream->fill);
  if (!mlirValueEqual(to, end))
    fill_between(x, base, to, end, x->stream->fill);
}

static void move_joined_rows(const transfer *x) {
  live_rows live = find_live_rows(x);
  move_span(x, tl_int(x->b, 0), row_position(x, live.from), row_position(x, live.to));
  if (!completes_read(x))
    return;
  fill_other_rows(x, live);
  if (x->thread->phase == TL_WHOLE)
    tl_build(x->b, "df.await_reads");
}

static void move_strided_rows(const transfer *x) {
  tl_builder *b = x->b;
  live_rows live = find_live_rows(x);
  MlirValue from = tl_int(b, 0), to = x->column.length;
  TL_EACH (limit, x->stream->pattern->limits)
    if (limit->axis >= 0)
      narrow(x, limit, &x->column, &from, &to);
  if (!tl_is_constant(from, 0))
    from = tl_binary(b, TL_FN_MIN, from, to);
  move_spans(x, offset_ahead(x, live.from, from), tl_scale_add(b, live.from, x->column.size, from),
             tl_binary(b, TL_FN_SUB, to, from), tl_binary(b, TL_FN_SUB, live.to, live.from));
  if (!completes_read(x))
    return;
  fill_other_rows(x, live);
  fill_around_span(x, row_position(x, tl_begin_loop(b, live.to, "row")), from, to);
  tl_end_region(b, NULL);
}

static void move_rows(const transfer *x) {
  if (tl_moves_joined(x->thread->schedule, x->stream)) {
    move_joined_rows(x);
    return;
  }
  if (tl_moves_strided(x->thread->schedule, x->stream)) {
    move_strided_rows(x);
    return;
  }
  tl_builder *b = x->b;
  const tl_stream *stream = x->stream;
  bool by_spans = stream->pattern && stream->pattern->granularity == TL_BY_ROWS;
  MlirValue zero = tl_int(b, 0), width = tl_int(b, x->column.size);
  MlirValue base = tl_binary(b, TL_FN_MUL, begin_rows(x), width);
  MlirValue from = zero, to = x->column.length;
  if (by_spans)
    find_span(x, &from, &to);
  if (by_spans && stream->access)
    move_span(x, base, from, to);
  else if (stream->access || stream->value)
    move_elements(x, base);
  else
    fill_between(x, base, from, to, stream->constant);
  if (completes_read(x))
    fill_around_span(x, base, from, to);
  tl_end_region(b, NULL);
  if (completes_read(x) && is_filled(x, &x->row))
    fill_between(x, zero, tl_binary(b, TL_FN_MUL, x->row.length, width),
                 tl_int(b, x->row.size * x->column.size), stream->fill);
  if (by_spans && stream->access && !x->writes && x->thread->phase == TL_WHOLE)
    tl_build(b, "df.await_reads");
}

static void hand_over(const transfer *x, int mover) {
  if (tl_is_helped(x->thread->schedule->problem->machine, x->stream))
    tl_build(x->b, "df.hand_over", TL_ATTRIBUTES(tl_integer(x->b, "mover", mover)));
}

static void move_rows_by_mover(const transfer *x) {
  hand_over(x, x->stream->mover);
  move_rows(x);
  hand_over(x, 0);
}

static void read_rows(transfer *x) {
  tl_thread *t = x->thread;
  x->lands = tl_is_only_thread(t) && tl_moves_by_rows(x->stream) &&
             tl_line_path_of(t->schedule, x->stream) == TL_LINES_LANDED;
  move_rows_by_mover(x);
  if (!x->lands || t->phase != TL_FINISH)
    return;
  transfer again = begin_transfer(t, x->stream, false);
  again.lands = again.shifts = true;
  move_rows(&again);
}

void tl_lower_read(tl_thread *t, const tl_stream *stream) {
  bool is_conditional = tl_begin_live_read(t, stream);
  transfer x = begin_transfer(t, stream, false);
  if (stream->buffer->holds == TL_HOLDS_ROWS) {
    read_rows(&x);
  } else if (stream->access) {
    move_tiles(&x);
  } else {
    MlirValue none = tl_int(x.b, 0);
    fill_outside(&x, none, none, stream->constant);
  }
  if (is_conditional)
    tl_end_region(x.b, NULL);
  if (stream->slides)
    slide_window(t, stream);
}

void tl_lower_write(tl_thread *t, const tl_stream *stream) {
  transfer x = begin_transfer(t, stream, true);
  if (stream->pattern->granularity == TL_BY_TILES)
    move_tiles(&x);
  else
    move_rows_by_mover(&x);
}
