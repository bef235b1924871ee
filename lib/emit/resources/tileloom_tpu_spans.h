// Spans and single elements of a flat array in HBM, at any alignment. A DMA moves whole lines, so
// all else goes through a staging buffer, and the span is free when the call returns.
#ifndef TILELOOM_TPU_SPANS_H
#define TILELOOM_TPU_SPANS_H

#include "tileloom_tpu.h"

enum { TL_FIRST_LINES = 32 };

// Part of a line is written by reading the line, changing it and writing it back. No two cores
// may do that at once, so each waits, the first time, until the core before it has ended.
typedef struct {
  tl_semaphore copies, turn;
  bool has_turn;
} tl_staging;

// Stores to neighbouring elements gather in `run` until they fill a line or something needs them.
typedef struct {
  tl_staging *staging;
  tl_ref hbm, vmem;
  tl_ref window, run, line; // in SMEM
  int64_t window_start, window_size, run_start, run_size;
  bool is_written; // so `window` keeps nothing, and `vmem` only what is being written
  // `vmem` holds the lines from `held_start` on, of which those up to `changed_end` are yet to be
  // written back.
  int64_t held_start, held_size, changed_end;
  bool writes_directly;
} tl_flat;

static inline int64_t tl_least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t tl_line_elements(tl_ref ref) {
  return TL_LINE_BYTES / ref.element_bytes;
}

static inline int64_t tl_whole_lines(tl_ref ref, int64_t elements) {
  return (elements + tl_line_elements(ref) - 1) / tl_line_elements(ref) * tl_line_elements(ref);
}

// How far into its line an element is.
static inline int64_t tl_skew(tl_ref ref, int64_t offset) {
  return offset & (tl_line_elements(ref) - 1);
}

static inline tl_staging tl_begin_staging(void) {
  tl_semaphore copies = tl_dma_semaphores("staging", 1);
  return (tl_staging){copies, tl_regular_semaphores("turn", 1), false};
}

static inline void tl_take_turn(tl_staging *staging) {
  if (!staging->has_turn && tl_core_index() > 0)
    tl_semaphore_wait(staging->turn, 1);
  staging->has_turn = true;
}

static inline void tl_pass_turn(tl_staging *staging) {
  tl_take_turn(staging);
  if (tl_core_index() + 1 < tl_core_count())
    tl_semaphore_signal(staging->turn, 1, tl_device_id(), tl_core_index() + 1);
}

// Moves `span` to or from `offset`, as much at a time as `stage` holds.
static inline void tl_stage_span(tl_flat *flat, int64_t offset, tl_ref span, tl_ref stage,
                                 bool writes) {
  for (int64_t done = 0, count; done < span.columns; done += count) {
    int64_t skew = tl_skew(flat->hbm, offset + done);
    count = tl_least(span.columns - done, stage.columns - skew);
    int64_t covered = tl_whole_lines(flat->hbm, skew + count);
    tl_ref lines = tl_ds(flat->hbm, offset + done - skew, covered);
    if (writes && count < covered)
      tl_take_turn(flat->staging);
    if (!writes || count < covered)
      tl_sync_copy(lines, tl_ds(stage, 0, covered), flat->staging->copies);
    if (writes) {
      tl_move(tl_ds(stage, skew, count), tl_ds(span, done, count));
      tl_sync_copy(tl_ds(stage, 0, covered), lines, flat->staging->copies);
    } else {
      tl_move(tl_ds(span, done, count), tl_ds(stage, skew, count));
    }
  }
}

static inline void tl_flush_run(tl_flat *flat) {
  if (flat->run_size)
    tl_stage_span(flat, flat->run_start, tl_ds(flat->run, 0, flat->run_size), flat->line, true);
  flat->run_size = 0;
}

static inline void tl_flush_lines(tl_flat *flat) {
  int64_t changed = flat->changed_end - flat->held_start;
  if (changed > 0)
    tl_sync_copy(tl_ds(flat->vmem, 0, changed), tl_ds(flat->hbm, flat->held_start, changed),
                 flat->staging->copies);
  flat->changed_end = flat->held_start;
}

// Ends all the writes that have gathered.
static inline void tl_flush_elements(tl_flat *flat) {
  tl_flush_run(flat);
  tl_flush_lines(flat);
  flat->held_size = flat->is_written ? 0 : flat->held_size;
}

// Twice as much is fetched each time that the spans have walked on past the end.
static inline void tl_hold_lines(tl_flat *flat, int64_t start, int64_t needed) {
  bool walks_on = start >= flat->held_start && start <= flat->held_start + 2 * flat->held_size;
  int64_t wanted = walks_on ? 2 * flat->held_size : TL_FIRST_LINES * tl_line_elements(flat->hbm);
  int64_t room = tl_least(flat->vmem.columns, flat->hbm.columns - start);
  tl_flush_lines(flat);
  flat->held_start = flat->changed_end = start;
  flat->held_size = tl_least(wanted, room) > needed ? tl_least(wanted, room) : needed;
  tl_sync_copy(tl_ds(flat->hbm, start, flat->held_size), tl_ds(flat->vmem, 0, flat->held_size),
               flat->staging->copies);
}

// Neighbouring spans share a fetch. Written lines must follow each other with no gap, since another
// core may be writing any line that this one leaves alone.
static inline void tl_hold_span(tl_flat *flat, int64_t offset, tl_ref span, bool writes) {
  int64_t start = offset - tl_skew(flat->hbm, offset);
  int64_t end = start + tl_whole_lines(flat->hbm, offset - start + span.columns);
  if (writes)
    tl_take_turn(flat->staging);
  if (start < flat->held_start || end > flat->held_start + flat->held_size ||
      (writes && start > flat->changed_end))
    tl_hold_lines(flat, start, end - start);
  tl_ref held = tl_ds(flat->vmem, offset - flat->held_start, span.columns);
  tl_move(writes ? held : span, writes ? span : held);
  if (writes && end > flat->changed_end)
    flat->changed_end = end;
}

// Lines cannot be held where copies of this core's own may be changing them.
static inline void tl_move_span(tl_flat *flat, int64_t offset, tl_ref span, bool writes) {
  int64_t covered = tl_whole_lines(flat->hbm, tl_skew(flat->hbm, offset) + span.columns);
  bool may_hold = writes ? span.columns < covered && !flat->writes_directly : !flat->is_written;
  if (!span.columns)
    return;
  if (may_hold && covered <= flat->vmem.columns) {
    tl_hold_span(flat, offset, span, writes);
    return;
  }
  tl_flush_elements(flat);
  flat->held_size = 0;
  tl_stage_span(flat, offset, span, flat->vmem, writes);
}

// The part of a span that a DMA can move directly, as a window of the span.
static inline tl_ref tl_aligned_part(const tl_flat *flat, int64_t offset, tl_ref span) {
  int64_t head = tl_skew(flat->hbm, -offset), size = span.columns - head;
  size -= tl_skew(flat->hbm, size);
  bool agree = tl_skew(flat->hbm, offset) == tl_skew(span, span.column);
  return agree && size > 0 ? tl_ds(span, head, size) : tl_ds(span, 0, 0);
}

static inline tl_dma tl_direct_copy(const tl_flat *flat, int64_t offset, tl_ref span,
                                    tl_semaphore semaphore, bool writes) {
  tl_ref part = tl_aligned_part(flat, offset, span);
  tl_ref lines = tl_ds(flat->hbm, offset + part.column - span.column, part.columns);
  return writes ? tl_async_copy(part, lines, semaphore) : tl_async_copy(lines, part, semaphore);
}

static inline void tl_start_span(tl_flat *flat, int64_t offset, tl_ref span, tl_semaphore semaphore,
                                 bool writes) {
  tl_ref part = tl_aligned_part(flat, offset, span);
  int64_t head = part.column - span.column, end = head + part.columns;
  if (part.columns || flat->run_size)
    tl_flush_elements(flat);
  flat->writes_directly |= writes && part.columns;
  tl_move_span(flat, offset, tl_ds(span, 0, head), writes);
  tl_move_span(flat, offset + end, tl_ds(span, end, span.columns - end), writes);
  tl_start(tl_direct_copy(flat, offset, span, semaphore, writes));
}

static inline void tl_start_read(tl_flat *flat, int64_t offset, tl_ref to, tl_semaphore semaphore) {
  tl_start_span(flat, offset, to, semaphore, false);
}

static inline void tl_wait_read(tl_flat *flat, int64_t offset, tl_ref to, tl_semaphore semaphore) {
  tl_wait(tl_direct_copy(flat, offset, to, semaphore, false));
}

static inline void tl_start_write(tl_flat *flat, int64_t offset, tl_ref from,
                                  tl_semaphore semaphore) {
  tl_start_span(flat, offset, from, semaphore, true);
}

static inline void tl_wait_write(tl_flat *flat, int64_t offset, tl_ref from,
                                 tl_semaphore semaphore) {
  tl_wait(tl_direct_copy(flat, offset, from, semaphore, true));
}

// The place in `window` that holds the element, until the next fetch.
static inline int64_t tl_fetch_element(tl_flat *flat, int64_t offset) {
  int64_t size = flat->window.columns, start = offset & -size;
  tl_flush_elements(flat);
  if (flat->is_written || !flat->window_size || start != flat->window_start)
    tl_sync_copy(tl_ds(flat->hbm, start, size), flat->window, flat->staging->copies);
  flat->window_start = start;
  flat->window_size = size;
  return offset - start;
}

// The place in `run` whose contents will be stored to the element.
static inline int64_t tl_stage_element(tl_flat *flat, int64_t offset) {
  if (offset != flat->run_start + flat->run_size || !tl_skew(flat->hbm, offset) || flat->held_size)
    tl_flush_elements(flat);
  flat->run_start = offset - flat->run_size;
  return flat->run_size++;
}

// So that the simulator's errors name the kernel's line, and not the helper's.
#define tl_start_read(...) (TL_HERE, tl_start_read(__VA_ARGS__))
#define tl_wait_read(...) (TL_HERE, tl_wait_read(__VA_ARGS__))
#define tl_start_write(...) (TL_HERE, tl_start_write(__VA_ARGS__))
#define tl_wait_write(...) (TL_HERE, tl_wait_write(__VA_ARGS__))
#define tl_flush_elements(...) (TL_HERE, tl_flush_elements(__VA_ARGS__))
#define tl_pass_turn(...) (TL_HERE, tl_pass_turn(__VA_ARGS__))

#endif
