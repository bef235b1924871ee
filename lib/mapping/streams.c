// The movers' part of a schedule: what fills and drains buffers.
#include "mapping/expander.h"
#include "mapping/sharing.h"
#include "mapping/windows.h"
#include "support/integer.h"

#include <string.h>

enum { STAGINGS_IN_MEMORY = 128 };

void tl_need_scratch(tl_expander *x, int mover) {
  tl_buffer **scratch = &x->schedule->scratch[x->machine->is_single_threaded ? 0 : mover];
  if (*scratch)
    return;
  *scratch =
      tl_add_buffer(x, &x->schedule->root,
                    (tl_wanted){{-1, -1}, TL_FP32, x->machine->movers[mover].name, "scratch"});
  (*scratch)->holds = TL_HOLDS_SCRATCH;
  // A lone thread waits for every fetch into it, so it fetches much at a time.
  if (x->machine->is_single_threaded)
    (*scratch)->columns =
        tl_max(x->machine->local.size_bytes / STAGINGS_IN_MEMORY /
                   tl_dtype_bytes(TL_FP32, x->analysis->tile_size * x->analysis->tile_size),
               1);
}

static bool reads_elements(const tl_expander *x) {
  for (int storage = 0; storage < x->analysis->program->storages.count; storage++)
    if (x->analysis->storages[storage].steers)
      return true;
  return false;
}

static tl_stream *add_stream(tl_expander *x, tl_stream stream) {
  tl_stream *added = TL_NEW(x->arena, tl_stream);
  *added = stream;
  added->group_size = 1;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    added->group[d] = 1;
  if ((stream.access && stream.pattern->granularity != TL_BY_TILES) || reads_elements(x))
    tl_need_scratch(x, stream.mover);
  return added;
}

static tl_stream *add_access_stream(tl_expander *x, int index, tl_orientation hint) {
  const tl_access *access = &x->analysis->accesses.items[index];
  const tl_pattern *pattern = &x->schedule->tiling->patterns[index];
  bool by_elements = pattern->granularity == TL_BY_ELEMENTS;
  return add_stream(
      x, (tl_stream){
             .access = access,
             .pattern = pattern,
             .value = by_elements ? access->load : NULL,
             .axes = access->axes,
             .orientation =
                 by_elements ? hint : (tl_orientation){pattern->row_axis, pattern->column_axis},
             .mover = x->schedule->plan->routes[index].mover,
             .fill = access->load ? access->load->inputs[TL_FILL]->real : 0,
         });
}

// Blocks go round against the rotation. Loads on one ring go the way of the first.
static void join_ring(const tl_expander *x, const tl_stream *stream, tl_loop *scope) {
  int d = __builtin_ctz(tl_stages_of(stream).dimensions[0]);
  scope->ring_size = stream->group[d];
  if (!scope->rotation[d])
    scope->rotation[d] = (int8_t)-tl_chain_step(x->machine, stream->mover, d);
}

static void share(tl_expander *x, tl_stream *stream, tl_route_choice route, tl_loop *scope) {
  for (int d = 0; d < x->machine->dimension_count; d++)
    if (route.share >> d & 1) {
      stream->group[d] = tl_plan_sharers(x->schedule->plan, d, stream->axes);
      stream->group_size *= stream->group[d];
    }
  if (stream->group_size == 1)
    return;
  stream->relay = route.relay;
  stream->reading = scope->parent ? route.reading : TL_READ_PLAINLY;
  // The receivers of each stage say that they are ready, and a sender that the data is there.
  x->schedule->semaphore_count += tl_stages_of(stream).count + 1;
  x->schedule->sharing_movers |= 1U << stream->mover;
  if (stream->relay == TL_RELAY_RING)
    join_ring(x, stream, scope);
  if (tl_is_multicast(stream))
    x->schedule->multicasting_movers |= 1U << stream->mover;
}

// Moves a buffer's home out across up to `count` loops whose axes its contents ignore.
static void keep_across(tl_buffer *buffer, tl_loop *scope, tl_axes axes, int count) {
  int64_t blocks = 1;
  tl_axes seen = 0;
  for (; count && scope->parent && !(seen & tl_axis_bit(scope->axis)); scope = scope->parent) {
    seen |= tl_axis_bit(scope->axis);
    if (axes & tl_axis_bit(scope->axis)) {
      blocks = tl_multiply(blocks, scope->trips);
      continue;
    }
    scope->first_trip_differs = true;
    buffer->skipped |= (uint64_t)1 << scope->depth;
    buffer->home = scope->parent;
    buffer->blocks = blocks;
    count--;
  }
}

static void start_stream(tl_expander *x, tl_stream *stream, tl_wanted wanted, int depth,
                         tl_location location, tl_loop *scope) {
  bool in_tiles = stream->pattern && stream->pattern->granularity == TL_BY_TILES;
  wanted.suffix = in_tiles ? "in" : "rows";
  stream->buffer = tl_add_buffer(x, scope, wanted);
  stream->buffer->holds = in_tiles ? TL_HOLDS_TILES : TL_HOLDS_ROWS;
  stream->buffer->depth = scope->parent ? depth : 1;
  tl_add_step(x, scope, (tl_step){TL_STEP_LOAD, location, .stream = stream});
}

static tl_stream *start_load(tl_expander *x, const tl_node *load, tl_orientation hint,
                             tl_loop *scope) {
  int index = x->analysis->values[load->id].access;
  tl_route_choice route = x->schedule->plan->routes[index];
  tl_stream *stream = add_access_stream(x, index, hint);
  share(x, stream, route, scope);
  if (route.slides) {
    stream->slides = true;
    stream->window_step = tl_window_step(x->arena, x->schedule, stream, scope);
    x->schedule->sharing_movers |= 1U << stream->mover;
  }
  tl_dtype format = tl_storage_format(x->schedule->problem, load->storage);
  start_stream(x, stream, (tl_wanted){stream->orientation, format, stream->access->name},
               tl_fills_ahead(stream) ? tl_max(route.depth, 2) + 1 : route.depth, load->location,
               scope);
  return stream;
}

static tl_buffer *as_tiles(tl_expander *x, tl_buffer *buffer, tl_location location,
                           tl_loop *scope) {
  if (buffer->holds == TL_HOLDS_TILES)
    return buffer;
  tl_buffer *tiles =
      tl_add_buffer(x, scope, (tl_wanted){buffer->orientation, buffer->format, buffer->name, "in"});
  tl_add_step(x, scope, (tl_step){TL_STEP_TILIZE, location, .into = tiles, .inputs = {buffer}});
  return tiles;
}

tl_made tl_stream_value(tl_expander *x, const tl_node *node, tl_orientation hint, tl_loop *scope) {
  const tl_value_facts *facts = &x->analysis->values[node->id];
  if (facts->origin != TL_STREAMED) {
    tl_stream *stream =
        add_stream(x, (tl_stream){.value = node, .axes = node->axes, .orientation = hint});
    bool truth = node->type == TL_I1;
    tl_pattern *spans = TL_NEW(x->arena, tl_pattern);
    if (truth && tl_span_pattern(x->arena, node, hint.row, hint.column, spans)) {
      stream->pattern = spans;
      stream->value = NULL;
      stream->constant = 1;
    }
    start_stream(x, stream, (tl_wanted){hint, truth ? TL_BF16 : TL_FP32, truth ? "mask" : "index"},
                 2, node->location, scope);
    return (tl_made){node, scope, as_tiles(x, stream->buffer, node->location, scope), stream};
  }
  tl_stream *stream = start_load(x, node, hint, scope);
  tl_buffer *tiles = as_tiles(x, stream->buffer, node->location, scope);
  keep_across(tiles, scope, node->axes, x->schedule->plan->routes[facts->access].keep);
  stream->buffer->skipped = tiles->skipped;
  // Kept blocks leave room for the one that is read ahead.
  if (tl_fills_ahead(stream) && stream->buffer->blocks > 1)
    stream->buffer->depth = x->schedule->plan->routes[facts->access].depth;
  if (!tiles->home->parent)
    tiles->depth = 1;
  return (tl_made){node, scope, tiles, stream};
}

tl_buffer *tl_stream_ones(tl_expander *x) {
  if (x->ones)
    return x->ones;
  tl_loop *root = &x->schedule->root;
  x->ones = tl_add_buffer(x, root, (tl_wanted){{-1, -1}, TL_BF16, "ones"});
  tl_stream *stream =
      add_stream(x, (tl_stream){.constant = 1, .orientation = {-1, -1}, .buffer = x->ones});
  tl_add_step(x, root, (tl_step){TL_STEP_LOAD, .stream = stream});
  return x->ones;
}

tl_made *tl_stream_mask_part(tl_expander *x, const tl_node *comparison, tl_making makes,
                             tl_orientation at, tl_loop *scope) {
  bool is_fall = makes == TL_MAKES_FALL;
  scope = tl_home_of(scope, is_fall ? 0 : comparison->axes);
  for (tl_made *made = x->mask_parts; made; made = made->next)
    if (made->node == comparison && made->scope == scope && made->stream->makes == makes &&
        tl_same_orientation(made->buffer->orientation, at))
      return made;
  tl_axes lanes = tl_axis_bit(at.row) | tl_axis_bit(at.column);
  tl_stream *stream = add_stream(x, (tl_stream){.value = comparison,
                                                .makes = makes,
                                                .axes = is_fall ? lanes : comparison->axes,
                                                .orientation = at});
  tl_location location = comparison->location;
  start_stream(x, stream, (tl_wanted){at, lanes ? TL_FP32 : TL_I32, is_fall ? "fall" : "position"},
               2, location, scope);
  tl_made *made = TL_NEW(x->arena, tl_made);
  *made = (tl_made){comparison, scope,
                    lanes ? as_tiles(x, stream->buffer, location, scope) : stream->buffer, stream,
                    x->mask_parts};
  return x->mask_parts = made;
}

// Whether the writer can drain the very buffer that a load fills.
static bool is_plain_copy(const tl_expander *x, const tl_stream *store, tl_dtype format,
                          tl_loop *scope) {
  // A lone thread would start its next load into a block that is still being stored.
  if (x->machine->is_single_threaded)
    return false;
  // Only the compute thread keeps loads and stores of one storage in order.
  const tl_storage_facts *storages = x->analysis->storages;
  const tl_node *value = store->access->value;
  while (value != tl_uncast(value) && x->machine->stored_as[value->type] == format)
    value = value->inputs[0];
  if (value->kind != TL_NODE_LOAD || x->analysis->values[value->id].origin != TL_STREAMED ||
      storages[value->storage].written || storages[store->access->storage].read ||
      x->analysis->values[value->id].uses > 1 || tl_home_of(scope, value->axes) != scope ||
      tl_storage_format(x->schedule->problem, value->storage) != format ||
      (value->axes & x->tiled) != (store->axes & x->tiled))
    return false;
  const tl_pattern *load = &x->schedule->tiling->patterns[x->analysis->values[value->id].access];
  return (load->granularity == TL_BY_TILES) == (store->pattern->granularity == TL_BY_TILES) &&
         (load->granularity == TL_BY_ELEMENTS ||
          tl_same_orientation(store->orientation,
                              (tl_orientation){load->row_axis, load->column_axis}));
}

static bool has_short_blocks(const tl_expander *x, int axis) {
  return axis >= 0 && x->schedule->splits[axis].run % x->schedule->splits[axis].block;
}

// A product that finishes its sums in the registers can hand on each sub-block at once, so that the
// store overlaps its last trip.
static void store_in_pieces(const tl_expander *x, tl_buffer *tiles, const tl_loop *scope) {
  const tl_step *step = scope->last;
  while (step && step->kind == TL_STEP_LOOP)
    step = step->loop->last;
  if (step && step->partials && step->into == tiles &&
      !has_short_blocks(x, tiles->orientation.row) &&
      !has_short_blocks(x, tiles->orientation.column))
    memcpy(tiles->piece, step->sub_block, sizeof tiles->piece);
}

static tl_buffer *compute_for_store(tl_expander *x, const tl_stream *stream, tl_dtype format,
                                    tl_loop *scope) {
  const tl_access *access = stream->access;
  bool in_tiles = stream->pattern->granularity == TL_BY_TILES;
  tl_wanted wanted = {stream->orientation, format, access->name, in_tiles ? "out" : "tiles"};
  // In a block format, junk in the spare columns would set the exponent of their live neighbours.
  tl_axes zeroed = tl_dtype_is_block(format) ? tl_axis_bit(stream->orientation.column) : 0;
  tl_buffer *tiles = tl_produce(x, access->value, wanted, zeroed, scope);
  if (in_tiles) {
    store_in_pieces(x, tiles, scope);
    return tiles;
  }
  wanted.suffix = "out";
  tl_buffer *rows = tl_add_buffer(x, scope, wanted);
  rows->holds = TL_HOLDS_ROWS;
  tl_add_step(x, scope,
              (tl_step){TL_STEP_UNTILIZE, access->location, .into = rows, .inputs = {tiles}});
  return rows;
}

void tl_expand_store(tl_expander *x, int index, tl_loop *wave) {
  const tl_access *access = &x->analysis->accesses.items[index];
  if (access->load || (x->stored >> index & 1) || tl_expand_store_in_loop(x, access, wave))
    return;
  x->stored |= (uint64_t)1 << index;
  tl_loop *scope =
      tl_open_loops(x, wave, access->axes & ~x->analysis->parallel & ~tl_open_axes(wave));
  tl_stream *stream = add_access_stream(x, index, tl_natural_orientation(x, access->axes));
  tl_dtype format = tl_storage_format(x->schedule->problem, access->storage);
  if (!tl_dtype_is_float(format)) {
    stream->value = access->value;
  } else if (is_plain_copy(x, stream, format, scope)) {
    stream->buffer = start_load(x, tl_uncast(access->value), stream->orientation, scope)->buffer;
  } else {
    stream->buffer = compute_for_store(x, stream, format, scope);
    stream->buffer->depth = scope->parent ? x->schedule->plan->routes[index].depth : 1;
  }
  tl_add_step(x, scope, (tl_step){TL_STEP_STORE, access->location, .stream = stream});
  tl_close_loops(x, scope, wave);
}
