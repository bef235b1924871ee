// A step that reads the result of the one before waits until that is packed and handed over, with
// the unpacker and the math unit idle. On small blocks the wait is as long as the work.
#include "mapping/interleave.h"

enum { MOST_TILES = 16, FARTHEST_STEPS = 24 };

static bool computes(const tl_step *step) {
  return !step->combine && (step->kind == TL_STEP_MAP || step->kind == TL_STEP_MATMUL ||
                            step->kind == TL_STEP_REDUCE || step->kind == TL_STEP_TILIZE ||
                            step->kind == TL_STEP_UNTILIZE);
}

static bool only_moves(const tl_step *step) {
  return !step->combine && (step->kind == TL_STEP_LOAD || step->kind == TL_STEP_STORE);
}

static bool needs(const tl_step *step, const tl_step *earlier) {
  const tl_buffer *made = earlier->stream ? earlier->stream->buffer : earlier->into;
  return (made && tl_count_reads(step, made)) ||
         (earlier->row_sums && tl_count_reads(step, earlier->row_sums));
}

// The next compute step, if only transfers come before it.
static tl_step *next_compute(const tl_step *step) {
  tl_step *next = step->next;
  while (next && only_moves(next))
    next = next->next;
  return next && computes(next) ? next : NULL;
}

bool tl_drains_under_next(const tl_step *step) {
  const tl_step *next = next_compute(step);
  return next && !needs(next, step);
}

// It alone writes its buffer, and stays next to no transfer.
static bool is_movable(const tl_step *step) {
  return computes(step) && step->kind != TL_STEP_TILIZE && step->kind != TL_STEP_UNTILIZE &&
         !step->accumulates && !step->into->is_state && tl_block_tiles(step->into) <= MOST_TILES &&
         !(step->next && (step->next->kind == TL_STEP_STORE || step->next->combine));
}

static bool is_ready_after(const tl_step *step, const tl_step *place) {
  for (; place != step; place = place->next)
    if (needs(step, place))
      return false;
  return true;
}

// Moves the first later step that can run directly after `place` there.
static bool fill_gap(tl_loop *loop, tl_step *place) {
  tl_step *before = place;
  for (int distance = 0; distance < FARTHEST_STEPS; distance++, before = before->next) {
    tl_step *step = before->next;
    if (!step || !(computes(step) || only_moves(step)))
      break;
    // Most steps need the one just before, so that is asked first.
    if (!is_movable(step) || needs(step, before) || !is_ready_after(step, place))
      continue;
    before->next = step->next;
    loop->last = loop->last == step ? before : loop->last;
    step->next = place->next;
    place->next = step;
    return true;
  }
  return false;
}

bool tl_interleave_steps(tl_loop *loop) {
  bool has_moved = false;
  for (tl_step *step = loop->first; step; step = step->next) {
    const tl_step *next = computes(step) ? next_compute(step) : NULL;
    if (step->kind == TL_STEP_LOOP)
      has_moved |= tl_interleave_steps(step->loop);
    else if (next && needs(next, step))
      has_moved |= fill_gap(loop, step);
  }
  return has_moved;
}
