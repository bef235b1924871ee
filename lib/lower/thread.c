// A thread is the schedule with every other thread's steps left out.
#include "lower/thread.h"

#include "mapping/registers.h"

#include "mapping/swap.h"

#include <string.h>

void tl_queue(tl_thread *t, const char *operation, const tl_buffer *buffer, MlirValue tiles) {
  if (!tl_is_only_thread(t))
    tl_build(&t->builder, operation, TL_OPERANDS(tiles),
             TL_ATTRIBUTES(tl_buffer_symbol(t, "buffer", buffer)));
}

void tl_queue_block(tl_thread *t, const char *operation, const tl_buffer *buffer) {
  tl_queue(t, operation, buffer, tl_int(&t->builder, tl_block_tiles(buffer)));
}

void tl_reserve_ahead(tl_thread *t, const tl_buffer *buffer) {
  tl_queue(t, "df.reserve", buffer, tl_int(&t->builder, 2 * tl_block_tiles(buffer)));
}

void tl_shift_block(tl_thread *t, const tl_buffer *buffer, const MlirValue *core, int64_t skip,
                    MlirValue bytes) {
  tl_builder *b = &t->builder;
  int dimensions = t->schedule->problem->machine->dimension_count;
  MlirValue operands[TL_MAX_DIMENSIONS + 1];
  memcpy(operands, core, dimensions * sizeof *core);
  operands[dimensions] = bytes;
  tl_build(b, "df.shift", operands, dimensions + 1,
           TL_ATTRIBUTES(tl_buffer_symbol(t, "buffer", buffer), tl_integer(b, "skip", skip),
                         tl_integer(b, "tiles", tl_block_tiles(buffer))));
}

static bool takes_part(int mover, const tl_step *step) {
  if (step->combine)
    return mover == step->combine->mover;
  if (step->kind != TL_STEP_LOOP)
    return mover == (step->stream ? step->stream->mover : TL_COMPUTE_THREAD);
  for (const tl_step *inner = step->loop->first; inner; inner = inner->next)
    if (takes_part(mover, inner))
      return true;
  return step->loop->flags && mover == TL_FLAG_MOVER;
}

// A kept block is made on the first trip of the loops that it is kept across.
static MlirValue runs_now(tl_thread *t, const tl_step *step, const tl_loop *scope) {
  tl_builder *b = &t->builder;
  const tl_buffer *filled = step->kind == TL_STEP_LOAD ? step->stream->buffer : step->into;
  uint64_t skipped = filled ? filled->skipped : 0;
  MlirValue runs = tl_is_first_along(t, step->only_first);
  if (step->all_but_first)
    runs = tl_binary_with(b, TL_FN_XOR, tl_is_first_along(t, step->all_but_first), 1);
  for (int depth = 0; depth <= scope->depth; depth++)
    if (skipped >> depth & 1)
      runs = tl_binary(b, TL_FN_AND, runs, tl_binary_with(b, TL_FN_EQ, t->trips[depth], 0));
  return runs;
}

static void lower_in_strips(tl_thread *t, const tl_step *step, const tl_loop *scope) {
  tl_builder *b = &t->builder;
  int64_t shape[3], rows = step->into->rows / step->strips;
  tl_build(b, "df.select_strip", TL_OPERANDS(tl_begin_loop(b, tl_int(b, step->strips), "strip")),
           TL_ATTRIBUTES(tl_integer(b, "rows", rows), tl_integer(b, "count", step->strips)));
  tl_lower_compute(t, step, scope);
  TL_EACH_OP (op, b->block) {
    int rank = tl_get_integers(op, "shape", shape, TL_LENGTH(shape));
    shape[0] = rows;
    if (rank > 0)
      tl_set_attribute(op, tl_integers(b, "shape", shape, rank));
  }
  tl_end_region(b, NULL);
}

static void lower_step(tl_thread *t, const tl_step *step, const tl_loop *scope) {
  if (t->is_idle && tl_pass_over(t, step))
    return;
  if (step->location.file)
    tl_builder_locate(&t->builder, step->location);
  bool is_conditional = tl_begin_unless_always(t, runs_now(t, step, scope));
  if (step->kind == TL_STEP_RECEIVE)
    (tl_is_only_thread(t) ? tl_lower_chain_receive : tl_lower_receive)(t, step->combine);
  else if (step->kind == TL_STEP_SEND)
    (tl_is_only_thread(t) ? tl_lower_chain_send : tl_lower_send)(t, step->combine);
  else if (step->stream && tl_is_only_thread(t))
    tl_lower_pipelined(t, step);
  else if (step->stream && step->kind == TL_STEP_LOAD)
    tl_lower_load(t, step->stream);
  else if (step->stream)
    tl_lower_store(t, step->stream);
  else if (step->strips > 1)
    lower_in_strips(t, step, scope);
  else
    tl_lower_compute(t, step, scope);
  if (is_conditional)
    tl_end_region(&t->builder, NULL);
}

static MlirValue rotated(tl_thread *t, const tl_loop *loop, MlirValue trip) {
  tl_builder *b = &t->builder;
  int size = loop->ring_size;
  MlirValue moved = trip;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    if (loop->rotation[d])
      moved = tl_scale_add(b, t->coordinates[d], loop->rotation[d] > 0 ? 1 : size - 1, moved);
  return tl_scale_add(b, tl_binary_with(b, TL_FN_DIV, trip, size), size,
                      tl_binary_with(b, TL_FN_REM, moved, size));
}

MlirValue tl_block_on_trip(tl_thread *t, const tl_loop *loop, MlirValue trip) {
  if (loop->ring_size)
    trip = rotated(t, loop, trip);
  if (t->schedule->shardings)
    return tl_block_on_slice(t, loop->axis, trip);
  tl_builder *b = &t->builder;
  const tl_split *split = &t->schedule->splits[loop->axis];
  MlirValue place = t->places[loop->axis];
  if (split->zigzags)
    place = tl_choose(b, tl_binary_with(b, TL_FN_EQ, tl_binary_with(b, TL_FN_REM, trip, 2), 0),
                      place, tl_binary(b, TL_FN_SUB, tl_int(b, split->cores - 1), place));
  return tl_scale_add(b, trip, split->cores, place);
}

static void lower_loop(tl_thread *t, const tl_loop *loop) {
  tl_builder *b = &t->builder;
  tl_arena *arena = t->job->arena;
  const char *name = t->program->axes.items[loop->axis].name;
  bool wave = t->schedule->problem->analysis->parallel & tl_axis_bit(loop->axis);
  MlirValue outer = t->blocks[loop->axis];
  const char *unit = loop->combine ? "round" : wave ? "wave" : "step";
  MlirValue trip = tl_begin_loop(b, tl_int(b, loop->trips), tl_format(arena, "%s_%s", name, unit));
  t->trips[loop->depth] = trip;
  t->blocks[loop->axis] =
      tl_name_value(b, tl_block_on_trip(t, loop, trip), tl_format(arena, "%s_block", name));
  tl_lower_next_hops(t, loop);
  bool is_conditional = loop->combine && tl_begin_unless_always(t, tl_has_child(t, loop));
  const tl_split *split = &t->schedule->splits[loop->axis];
  bool may_pass_end = !loop->combine && tl_is_ragged(split) &&
                      t->schedule->problem->analysis->sequential & tl_axis_bit(loop->axis);
  if (may_pass_end)
    tl_begin_if(b, tl_binary_with(b, TL_FN_LT, t->blocks[loop->axis], split->extent), NULL);
  (loop->conditions.count ? tl_lower_conditional_trip : tl_lower_body)(t, loop);
  if (may_pass_end)
    tl_end_region(b, NULL);
  tl_drain_deferred_stores(t, loop);
  if (is_conditional)
    tl_end_region(b, NULL);
  t->blocks[loop->axis] = outer;
  tl_end_region(b, NULL);
}

// No step has waited for the last value of a state that only its own loop needs, for a total that
// nothing needs, or for an input of a loop whose trips were all idle.
static void release(tl_thread *t, const tl_buffer *buffer) {
  if (t->is_idle && !buffer->is_moved && !buffer->skipped)
    return;
  MlirValue tiles =
      tl_int(&t->builder, tl_block_tiles(buffer) * (buffer->last_pass ? 1 : buffer->blocks));
  if (t->is_idle || buffer->is_state || buffer->last_use->combine ||
      (buffer->last_use->loop && t->schedule->problem->analysis->sequential))
    tl_queue(t, "df.wait", buffer, tiles);
  tl_queue(t, "df.pop", buffer, tiles);
}

static void lower_alone(tl_thread *t, const tl_loop *loop) {
  for (const tl_step *first = loop->first, *end; first; first = end ? end->next : NULL) {
    for (end = first; end && !tl_ends_stretch(end); end = end->next)
      if (end->kind == TL_STEP_LOAD)
        lower_step(t, end, loop);
    for (const tl_step *step = first; step != end; step = step->next)
      if (step->kind != TL_STEP_LOAD)
        lower_step(t, step, loop);
    if (end && end->kind == TL_STEP_LOOP)
      lower_loop(t, end->loop);
    else if (end)
      lower_step(t, end, loop);
  }
}

void tl_lower_body(tl_thread *t, const tl_loop *loop) {
  if (tl_is_only_thread(t)) {
    lower_alone(t, loop);
    return;
  }
  for (const tl_step *step = loop->first; step; step = step->next) {
    bool is_own = takes_part(t->mover, step);
    if (is_own && step->kind == TL_STEP_LOOP)
      lower_loop(t, step->loop);
    else if (is_own)
      lower_step(t, step, loop);
    for (const tl_buffer *buffer = t->schedule->buffers; buffer; buffer = buffer->next)
      if (t->mover == TL_COMPUTE_THREAD && buffer->last_use == step)
        release(t, buffer);
  }
}

// Finds the core's place along each axis, which is its block in the first wave.
static void locate_core(tl_thread *t) {
  tl_builder *b = &t->builder;
  const tl_machine *machine = t->schedule->problem->machine;
  int64_t weights[TL_MAX_AXES];
  for (int axis = 0; axis < t->program->axes.count; axis++) {
    t->blocks[axis] = tl_int(b, 0);
    weights[axis] = 1;
  }
  for (int d = 0; d < machine->dimension_count; d++) {
    const char *name = tl_format(t->job->arena, "core_%s", machine->dimensions[d].name);
    t->coordinates[d] =
        t->schedule->cores[d] == 1
            ? tl_int(b, 0)
            : tl_build_value(
                  b, "df.coordinate", TL_RESULTS(tl_type_of(b->context, TL_I32)),
                  TL_ATTRIBUTES(tl_integer(b, "dimension", d), tl_label(b, "label", name)));
    const tl_spread *spreads = t->schedule->plan->spreads[d];
    for (int i = 0, faster = 1; i < TL_MAX_SPREADS && spreads[i].cores; i++) {
      MlirValue place = tl_binary_with(b, TL_FN_DIV, t->coordinates[d], faster);
      faster *= spreads[i].cores;
      if (faster < t->schedule->cores[d])
        place = tl_binary_with(b, TL_FN_REM, place, spreads[i].cores);
      int axis = spreads[i].axis;
      t->blocks[axis] = tl_scale_add(b, place, weights[axis], t->blocks[axis]);
      weights[axis] *= spreads[i].cores;
    }
  }
  for (int axis = 0; axis < t->program->axes.count; axis++)
    t->places[axis] =
        tl_name_value(b, t->blocks[axis],
                      tl_format(t->job->arena, "%s_place", t->program->axes.items[axis].name));
}

void tl_locate_places(tl_thread *t, const MlirValue *places, MlirValue *coordinates) {
  tl_builder *b = &t->builder;
  MlirValue rest[TL_MAX_AXES];
  memcpy(rest, places, t->program->axes.count * sizeof *rest);
  for (int d = 0; d < t->schedule->problem->machine->dimension_count; d++) {
    const tl_spread *spreads = t->schedule->plan->spreads[d];
    coordinates[d] = tl_int(b, 0);
    for (int i = 0, faster = 1; i < TL_MAX_SPREADS && spreads[i].cores; i++) {
      MlirValue *place = &rest[spreads[i].axis];
      coordinates[d] = tl_scale_add(b, tl_binary_with(b, TL_FN_REM, *place, spreads[i].cores),
                                    faster, coordinates[d]);
      *place = tl_binary_with(b, TL_FN_DIV, *place, spreads[i].cores);
      faster *= spreads[i].cores;
    }
  }
}

static void lower_role(tl_thread t, int mover) {
  t.mover = mover;
  t.values = TL_NEW_ARRAY(t.job->arena, MlirValue, t.program->nodes.count);
  tl_lower_body(&t, &t.schedule->root);
}

static void lower_either_role(tl_thread *t, int swapped) {
  tl_builder *b = &t->builder;
  MlirValue keeps = tl_truth(b, false);
  for (int d = 0; d < t->schedule->problem->machine->dimension_count; d++)
    keeps = tl_binary(
        b, TL_FN_OR, keeps,
        tl_binary_with(b, TL_FN_LT, t->coordinates[d], tl_first_swapping(t->schedule, d)));
  MlirOperation branch = tl_begin_if(b, tl_name_value(b, keeps, "keeps_role"), NULL);
  lower_role(*t, t->mover);
  tl_end_region(b, NULL);
  tl_begin_else(b, branch);
  lower_role(*t, swapped);
  tl_end_region(b, NULL);
}

void tl_lower_thread(tl_job *job, const tl_schedule *schedule, int mover,
                     const tl_builder *kernel) {
  bool moves = mover != TL_COMPUTE_THREAD, alone = schedule->problem->machine->is_single_threaded;
  const tl_step whole = {TL_STEP_LOOP, .loop = (tl_loop *)&schedule->root};
  int swapped = tl_swapped_mover(schedule, mover);
  if (alone ? moves : !takes_part(mover, &whole) && !takes_part(swapped, &whole))
    return;
  const tl_buffer *scratch = moves || alone ? schedule->scratch[alone ? 0 : mover] : NULL;
  const char *name = moves   ? schedule->problem->machine->movers[mover].name
                     : alone ? "core"
                             : "compute";
  MlirOperation op =
      tl_build(kernel, "df.thread", .region_count = 1,
               TL_ATTRIBUTES(tl_label(kernel, "sym_name", name),
                             tl_symbol(kernel, "scratch", scratch ? scratch->name : NULL)));
  if (moves)
    tl_set_attribute(op, tl_integer(kernel, "mover", mover));
  const tl_program *program = schedule->problem->analysis->program;
  tl_thread t = {job,
                 schedule,
                 program,
                 mover,
                 tl_builder_in(op, 0),
                 .values = TL_NEW_ARRAY(job->arena, MlirValue, program->nodes.count)};
  locate_core(&t);
  if (schedule->shardings)
    tl_lower_slice_start(&t);
  if (alone)
    tl_lower_pipeline_ends(&t, &schedule->root, TL_STEP_LOAD);
  if (swapped == mover)
    tl_lower_body(&t, &schedule->root);
  else
    lower_either_role(&t, swapped);
  if (alone)
    tl_lower_pipeline_ends(&t, &schedule->root, TL_STEP_STORE);
  if (schedule->shardings)
    tl_lower_chains(&t, &schedule->root, TL_DRAIN);
  if (moves && (schedule->sharing_movers & (1U << mover | 1U << swapped)))
    tl_build(&t.builder, "df.await_writes");
}
