#include "mapping/travel_limits.h"

#include "mapping/nearness.h"
#include "mapping/sharing.h"

#include <inttypes.h>

#define REFUSE(format, ...) (job && TL_FAIL(job, step->location, format, __VA_ARGS__))

static bool check_reading(tl_job *job, const tl_step *step) {
  const tl_stream *stream = step->stream;
  const char *name = stream->access->name;
  if (stream->relay == TL_RELAY_RING)
    return REFUSE("every core of a ring reads; use read=%s:plain", name);
  if (stream->pattern->granularity != TL_BY_TILES)
    return REFUSE("'%s' does not move in tiles, so it cannot be read ahead; use read=%s:plain",
                  name, name);
  return stream->reading != TL_READ_IN_TURNS || stream->relay == TL_RELAY_MULTICAST ||
         REFUSE("only a multicast can be read in turns; use read=%s:ahead", name);
}

// A load, in `scope` or within it, whose group a ring's loop would put on different blocks.
static const tl_stream *find_out_of_step(const tl_loop *ring, const tl_loop *scope) {
  for (const tl_step *step = scope->first; step; step = step->next) {
    const tl_stream *stream =
        step->kind == TL_STEP_LOOP ? find_out_of_step(ring, step->loop) : step->stream;
    if (!stream || !(stream->axes & tl_axis_bit(ring->axis)))
      continue;
    bool is_on_ring = stream->relay == TL_RELAY_RING && stream->buffer->filled_in == ring;
    for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
      if (ring->rotation[d] && stream->group[d] > 1 && !is_on_ring)
        return stream;
  }
  return NULL;
}

// Cores that combine their results in a loop must be on the same block of it.
static bool combines_within(const tl_loop *loop) {
  for (const tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_SEND || (step->kind == TL_STEP_LOOP && combines_within(step->loop)))
      return true;
  return false;
}

static bool check_ring(tl_job *job, const tl_schedule *schedule, const tl_step *step) {
  const tl_analysis *analysis = schedule->problem->analysis;
  const tl_stream *stream = step->stream;
  const tl_loop *loop = stream->buffer->filled_in;
  const char *name = stream->access->name;
  if (tl_stages_of(stream).count > 1)
    return REFUSE("a ring lies along one dimension; share '%s' along one, or use relay=%s:chain",
                  name, name);
  if (loop->trips % stream->group_size)
    return REFUSE("a ring of %d cores needs a multiple of %d blocks in turn, and '%s' has %" PRId64
                  "; change its block, or use relay=%s:chain",
                  stream->group_size, stream->group_size, name, loop->trips, name);
  if (loop->ring_size != stream->group_size)
    return REFUSE("the rings of one loop must be of one size, not %d and %d; use relay=%s:chain",
                  stream->group_size, loop->ring_size, name);
  tl_axes ordered = analysis->sequential | (schedule->divided ? analysis->parallel : 0);
  // Later passes find held blocks by their trip.
  for (const tl_buffer *buffer = schedule->buffers; buffer; buffer = buffer->next)
    ordered |= buffer->is_held ? tl_axis_bit(buffer->filled_in->axis) : 0;
  if (ordered & tl_axis_bit(loop->axis) || combines_within(loop))
    return REFUSE("a ring would change the order of axis '%s', which must stay; use relay=%s:chain",
                  analysis->program->axes.items[loop->axis].name, name);
  const tl_stream *other = find_out_of_step(loop, loop);
  return !other ||
         REFUSE("the cores on the ring of '%s' need different blocks of '%s'; use share=%s:none",
                name, other->access->name, other->access->name);
}

static bool check_window(tl_job *job, const tl_schedule *schedule, const tl_step *step) {
  const tl_stream *stream = step->stream;
  const char *name = stream->access->name;
  if (schedule->problem->machine->is_single_threaded)
    return REFUSE("the cores of %s cannot slide a window; use window=%s:reread",
                  schedule->problem->machine->name, name);
  return (stream->window_step && !stream->buffer->filled_in->ring_size) ||
         REFUSE(
             "one trip's block of '%s' has no rows in common with the next; use window=%s:reread",
             name, name);
}

bool tl_check_travel(tl_job *job, const tl_schedule *schedule, const tl_step *step) {
  const tl_stream *stream = step->stream;
  const char *obstacle =
      tl_is_near(schedule, stream) ? tl_shard_pages(schedule, stream, &(tl_page_shards){0}) : NULL;
  if (obstacle)
    return REFUSE("'%s' cannot lie in near banks, since %s; use banks=%s:all", stream->access->name,
                  obstacle, stream->access->name);
  if (stream->group_size > 1 && schedule->problem->machine->is_single_threaded)
    return REFUSE("the cores of %s cannot pass blocks on; plan without `share`",
                  schedule->problem->machine->name);
  if (!tl_fills_ahead(stream))
    return true;
  if (stream->buffer->filled_in->conditions.count)
    return REFUSE("the loop that loads '%s' may skip trips, so no trip can prepare the next; leave "
                  "out its `read`, `window` or ring",
                  stream->access->name);
  return (stream->reading == TL_READ_PLAINLY || check_reading(job, step)) &&
         (stream->relay != TL_RELAY_RING || check_ring(job, schedule, step)) &&
         (!stream->slides || check_window(job, schedule, step));
}
