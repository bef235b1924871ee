#include "cost/slow_paths.h"

#include "cost/steps.h"

// NULL for a fast stream. A vector that a mover works out is no slower than its tiles; a matrix is.
static const char *describe(tl_arena *arena, const tl_stream *stream) {
  if (stream->access && stream->pattern->granularity == TL_BY_ELEMENTS)
    return tl_format(arena, "'%s' is %s one element at a time", stream->access->name,
                     stream->access->load ? "read" : "written");
  if (stream->value && stream->orientation.row >= 0 && stream->orientation.column >= 0)
    return "this value is worked out one element at a time";
  return NULL;
}

static double runs_of(const tl_stream *stream, const tl_loop *loop) {
  double runs = 1;
  for (; loop; loop = loop->parent)
    if (!stream->buffer || !(stream->buffer->skipped >> loop->depth & 1))
      runs *= loop->trips;
  return runs;
}

static void add_loop(tl_arena *arena, tl_model *model, const tl_schedule *schedule,
                     const tl_loop *loop, tl_slow_paths *paths) {
  for (const tl_step *step = loop->first; step; step = step->next) {
    if (step->kind == TL_STEP_LOOP)
      add_loop(arena, model, schedule, step->loop, paths);
    const char *what = step->stream ? describe(arena, step->stream) : NULL;
    if (!what)
      continue;
    double cycles =
        tl_transfer_cost(model, schedule, step, loop).cycles * runs_of(step->stream, loop);
    TL_APPEND(
        arena, *paths,
        (tl_slow_path){step->location, what, tl_cycles_to_us(model->problem->machine, cycles)});
  }
}

tl_slow_paths tl_list_slow_paths(tl_arena *arena, tl_model *model, const tl_schedule *schedule) {
  tl_slow_paths paths = {0};
  add_loop(arena, model, schedule, &schedule->root, &paths);
  return paths;
}
