#include "mapping/timing.h"

#include "support/integer.h"
#include "support/text.h"

#include <string.h>

static const char *const names[TL_TIMING_COUNT] = {"whole", "early",    "joined",
                                                   "late",  "deferred", "paced"};

static bool uses_mover(const tl_step *step, int mover) {
  if (step->kind != TL_STEP_LOOP)
    return step->stream ? step->stream->mover == mover
                        : step->combine && step->combine->mover == mover;
  for (const tl_step *inner = step->loop->first; inner; inner = inner->next)
    if (uses_mover(inner, mover))
      return true;
  return step->loop->flags && mover == TL_FLAG_MOVER;
}

// Each has room of its own that is free before the trip begins, so neither waits for the other.
static bool can_share_barrier(const tl_step *step) {
  if (step->kind != TL_STEP_LOAD || !tl_is_asynchronous(step->stream))
    return false;
  const tl_buffer *buffer = step->stream->buffer;
  return step->stream->group_size == 1 && !step->stream->slides && tl_has_spare_block(buffer) &&
         !buffer->skipped && !buffer->lender && !buffer->is_lent;
}

static bool can_join(const tl_step *load) {
  const tl_step *next = load->next;
  while (next && !uses_mover(next, load->stream->mover))
    next = next->next;
  return next && can_share_barrier(load) && can_share_barrier(next);
}

const tl_loop *tl_draining_loop(const tl_loop *scope, const tl_step *store) {
  const tl_buffer *buffer = store->stream->buffer;
  const tl_loop *found = NULL;
  for (const tl_step *step = scope->first; step != store; step = step->next)
    // Compute must get through the loop without the room that the store has yet to free.
    if (step->kind == TL_STEP_LOOP && uses_mover(step, store->stream->mover) &&
        step->loop->trips > 1 && !step->loop->conditions.count && !step->loop->combine &&
        (buffer->depth > 1 || buffer->born > step->end))
      found = step->loop;
  return found;
}

static bool can_defer(const tl_schedule *schedule, const tl_loop *scope, const tl_step *store) {
  const tl_stream *stream = store->stream;
  for (const tl_loop *loop = scope; loop; loop = loop->parent)
    if (loop->conditions.count)
      return false;
  return scope->parent && stream->pattern->granularity == TL_BY_TILES && stream->buffer->born &&
         !tl_first_core_axes(schedule, stream) && tl_draining_loop(scope, store);
}

// The banks stay busy if all cores together ask for a few times what one round trip delivers.
int64_t tl_burst_tiles(const tl_schedule *schedule, const tl_stream *stream) {
  enum { ROUND_TRIPS_IN_FLIGHT = 6 };
  const tl_machine *machine = schedule->problem->machine;
  double latency = machine->offchip.latency_cycles +
                   machine->networks[machine->movers[stream->mover].network].latency_cycles;
  for (int d = 0; machine->link_count && d < machine->dimension_count; d++)
    latency += machine->dimensions[d].extent * machine->links[0].latency_cycles;
  double bytes = ROUND_TRIPS_IN_FLIGHT * latency * machine->offchip.bank_count *
                 machine->offchip.bank_bytes_per_cycle / schedule->core_count;
  return tl_max((int64_t)(bytes / (double)stream->buffer->tile_bytes), 1);
}

static bool can_pace(const tl_schedule *schedule, const tl_stream *stream) {
  return stream->pattern->granularity == TL_BY_TILES && stream->group_size == 1 &&
         tl_block_tiles(stream->buffer) > 2 * tl_burst_tiles(schedule, stream);
}

static bool allows(const tl_schedule *schedule, const tl_loop *scope, const tl_step *step,
                   tl_timing timing) {
  bool loads = step->kind == TL_STEP_LOAD;
  if (timing == TL_TIMING_WHOLE || !tl_is_asynchronous(step->stream) ||
      step->stream->buffer->piece[0])
    return timing == TL_TIMING_WHOLE;
  if (schedule->problem->machine->is_single_threaded)
    return timing == (loads ? TL_TIMING_EARLY : TL_TIMING_LATE) &&
           tl_has_spare_block(step->stream->buffer);
  if (loads)
    return timing == TL_TIMING_PACED ? can_pace(schedule, step->stream)
                                     : timing == TL_TIMING_JOINED && can_join(step);
  return timing == TL_TIMING_LATE
             ? !!scope->parent
             : timing == TL_TIMING_DEFERRED && can_defer(schedule, scope, step);
}

typedef bool visitor(void *context, const tl_loop *scope, const tl_step *step);

static bool each_access(const tl_loop *loop, visitor *visit, void *context) {
  for (const tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_LOOP
            ? !each_access(step->loop, visit, context)
            : step->stream && step->stream->access && !visit(context, loop, step))
      return false;
  return true;
}

typedef struct {
  const tl_schedule *schedule;
  tl_timing from, to;
} change;

static bool retime(void *context, const tl_loop *scope, const tl_step *step) {
  const change *wanted = context;
  if (step->stream->timing == wanted->from && allows(wanted->schedule, scope, step, wanted->to))
    step->stream->timing = wanted->to;
  return true;
}

void tl_retime(const tl_schedule *schedule, tl_timing from, tl_timing to) {
  each_access(&schedule->root, retime, &(change){schedule, from, to});
}

void tl_choose_timings(const tl_schedule *schedule) {
  if (!schedule->problem->machine->is_single_threaded) {
    tl_retime(schedule, TL_TIMING_WHOLE, TL_TIMING_DEFERRED);
    return;
  }
  tl_retime(schedule, TL_TIMING_WHOLE, TL_TIMING_EARLY);
  tl_retime(schedule, TL_TIMING_WHOLE, TL_TIMING_LATE);
}

static bool spell(void *context, const tl_loop *scope, const tl_step *step) {
  (void)scope;
  tl_text *text = context;
  tl_text_print(text, "%s%s:%s", text->length ? " " : "", step->stream->access->name,
                names[step->stream->timing]);
  return true;
}

const char *tl_spell_timings(tl_arena *arena, const tl_schedule *schedule) {
  tl_text text = {arena};
  each_access(&schedule->root, spell, &text);
  return tl_text_string(&text);
}

typedef struct {
  tl_job *job;
  const tl_schedule *schedule;
  bool is_given;
  char *rest;
} parser;

static bool take(void *context, const tl_loop *scope, const tl_step *step) {
  parser *p = context;
  const char *name = step->stream->access->name;
  step->stream->timing = TL_TIMING_WHOLE;
  if (!p->is_given)
    return true;
  char *item = strsep(&p->rest, " "), *colon = item ? strrchr(item, ':') : NULL;
  int timing = colon ? tl_find_name(names, TL_TIMING_COUNT, colon + 1) : -1;
  if (timing < 0 || strlen(name) != (size_t)(colon - item) ||
      strncmp(item, name, colon - item) != 0)
    return TL_FAIL(
        p->job, step->location,
        "the timing does not fit the plan: expected '%s:' and %s; run --df-schedule again", name,
        tl_join_names(p->job->arena, names, TL_TIMING_COUNT));
  step->stream->timing = timing;
  return allows(p->schedule, scope, step, timing) ||
         TL_FAIL(p->job, step->location, "in this plan '%s' cannot be %s; it can be whole", name,
                 names[timing]);
}

bool tl_set_timings(tl_job *job, const tl_schedule *schedule, const char *spelling) {
  parser p = {job, schedule, spelling, spelling ? tl_format(job->arena, "%s", spelling) : NULL};
  return each_access(&schedule->root, take, &p) &&
         (!p.rest || !*p.rest ||
          TL_FAIL(job, schedule->problem->analysis->program->location,
                  "the timing ends with '%s', which the plan lacks; run --df-schedule again",
                  p.rest));
}
