// Spans and single elements of a flat array in HBM, at any alignment. A DMA moves whole lines, so
// all else goes through a staging buffer, and the span is free when the call returns.
#ifndef TILELOOM_TPU_SPANS_H
#define TILELOOM_TPU_SPANS_H

#include "tileloom_tpu_rows.h"

enum { TL_FIRST_LINES = 32 };

// Part of a line is written by reading the line, changing it and writing it back. No two cores
// may do that at once, so each waits, the first time, until the core before it has ended.
typedef struct {
  tl_semaphore copies, turn;
  bool has_turn;
} tl_staging;

// Stores to neighbouring elements gather in `run` until they fill a line or something needs them.
// Part of a line goes into `line`, which stays until another is needed.
typedef struct {
  tl_staging *staging;
  tl_ref hbm, vmem;
  tl_ref window, run, line; // in SMEM
  int64_t window_start, window_size, run_start, run_size, line_start, line_size;
  bool is_written; // so `window` keeps nothing, and `vmem` only what is being written
  // `vmem` holds the lines from `held_start` on, of which those up to `changed_end` are yet to be
  // written back.
  int64_t held_start, held_size, changed_end;
  bool writes_directly;
} tl_flat;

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

typedef enum { TL_READS, TL_WRITES, TL_ADDS } tl_staged_use;

// Moves `span` to or from `offset`, as much at a time as `stage` holds.
static inline void tl_stage_span(tl_flat *flat, int64_t offset, tl_ref span, tl_staged_use use) {
  tl_ref stage = flat->vmem;
  for (int64_t done = 0, count; done < span.columns; done += count) {
    int64_t skew = tl_skew(flat->hbm, offset + done);
    count = tl_least(span.columns - done, stage.columns - skew);
    int64_t covered = tl_whole_lines(flat->hbm, skew + count);
    tl_ref lines = tl_ds(flat->hbm, offset + done - skew, covered);
    if (use != TL_READS && count < covered)
      tl_take_turn(flat->staging);
    if (use != TL_WRITES || count < covered)
      tl_sync_copy(lines, tl_ds(stage, 0, covered), flat->staging->copies);
    tl_ref staged = tl_ds(stage, skew, count), part = tl_ds(span, done, count);
    if (use == TL_ADDS)
      tl_addupdate(staged, tl_load(part));
    else
      tl_move(use == TL_WRITES ? staged : part, use == TL_WRITES ? part : staged);
    if (use != TL_READS)
      tl_sync_copy(tl_ds(stage, 0, covered), lines, flat->staging->copies);
  }
}

static inline void tl_flush_line(tl_flat *flat) {
  if (flat->line_size)
    tl_sync_copy(flat->line, tl_ds(flat->hbm, flat->line_start, flat->line_size),
                 flat->staging->copies);
  flat->line_size = 0;
}

static inline void tl_flush_run(tl_flat *flat) {
  int64_t size = tl_line_elements(flat->hbm), skew = tl_skew(flat->hbm, flat->run_start);
  int64_t count = flat->run_size, start = flat->run_start - skew;
  if (!count)
    return;
  if (!flat->line_size || flat->line_start != start) {
    tl_flush_line(flat);
    if (count < size) {
      tl_take_turn(flat->staging);
      tl_sync_copy(tl_ds(flat->hbm, start, size), flat->line, flat->staging->copies);
    }
  }
  tl_move(tl_ds(flat->line, skew, count), tl_ds(flat->run, 0, count));
  flat->line_start = start;
  flat->line_size = size;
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
  tl_flush_line(flat);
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
static inline void tl_hold_spans(tl_flat *flat, tl_spans spans, bool writes) {
  int64_t start = spans.offset - tl_skew(flat->hbm, spans.offset), end = start + tl_covered(spans);
  if (writes)
    tl_take_turn(flat->staging);
  if (start < flat->held_start || end > flat->held_start + flat->held_size ||
      (writes && start > flat->changed_end))
    tl_hold_lines(flat, start, end - start);
  tl_ref held = tl_placed(spans, flat->vmem, spans.offset - flat->held_start);
  tl_move(writes ? held : spans.block, writes ? spans.block : held);
  if (writes && end > flat->changed_end)
    flat->changed_end = end;
}

static inline void tl_stage_rows(tl_flat *flat, tl_spans spans, bool writes) {
  if (writes)
    tl_take_turn(flat->staging);
  for (int64_t i = 0; i < tl_cover_count(spans); i++) {
    tl_cover cover = tl_cover_of(flat->hbm, spans, flat->vmem, i);
    tl_sync_copy(cover.far, cover.near, flat->staging->copies);
    tl_move(writes ? cover.landed : cover.block, writes ? cover.block : cover.landed);
    if (writes)
      tl_sync_copy(cover.near, cover.far, flat->staging->copies);
  }
}

// Lines cannot be held where copies of this core's own may be changing them. The staging buffer has
// a slot for each row, unless there is only one.
static inline void tl_move_few_spans(tl_flat *flat, tl_spans spans, bool writes) {
  bool reads_first = spans.block.rows > 1 || spans.block.columns < tl_covered(spans);
  bool may_hold = writes ? reads_first && !flat->writes_directly : !flat->is_written;
  if (may_hold && tl_is_dense(spans) && tl_covered(spans) <= flat->vmem.columns) {
    tl_hold_spans(flat, spans, writes);
    return;
  }
  tl_flush_elements(flat);
  flat->held_size = 0;
  if (spans.block.rows > 1)
    tl_stage_rows(flat, spans, writes);
  else
    tl_stage_span(flat, spans.offset, spans.block, writes ? TL_WRITES : TL_READS);
}

// Moves the columns from `first` up to `end` of every row.
static inline void tl_move_spans(tl_flat *flat, tl_spans spans, int64_t first, int64_t end,
                                 bool writes) {
  spans.offset += first;
  spans.block = tl_ds(spans.block, first, end - first);
  int64_t slots = flat->vmem.columns / tl_slot(flat->hbm, end - first), most = slots ? slots : 1;
  for (int64_t row = 0; first < end && row < spans.block.rows; row += most)
    tl_move_few_spans(flat, tl_some_rows(spans, row, 1, tl_least(most, spans.block.rows - row)),
                      writes);
}

// The columns that a DMA can move directly, as a window of the block.
static inline tl_ref tl_aligned_part(tl_spans spans) {
  tl_ref block = spans.block;
  int64_t head = tl_skew(block, -spans.offset), size = block.columns - head;
  size -= tl_skew(block, size);
  bool agree = tl_skew(block, spans.offset) == tl_skew(block, block.column) &&
               (block.rows == 1 || !tl_skew(block, spans.pitch | block.pitch));
  return agree && size > 0 ? tl_ds(block, head, size) : tl_ds(block, 0, 0);
}

static inline tl_dma tl_direct_copy(const tl_flat *flat, tl_spans spans, tl_semaphore semaphore,
                                    bool writes) {
  tl_ref part = tl_aligned_part(spans);
  tl_ref lines = tl_rows(flat->hbm, spans.offset + part.column - spans.block.column, part.rows,
                         spans.pitch, part.columns);
  return writes ? tl_async_copy(part, lines, semaphore) : tl_async_copy(lines, part, semaphore);
}

static inline void tl_start_spans(tl_flat *flat, tl_spans spans, tl_semaphore semaphore,
                                  bool writes) {
  tl_ref part = tl_aligned_part(spans);
  int64_t head = part.column - spans.block.column;
  if (part.columns || flat->run_size || flat->line_size)
    tl_flush_elements(flat);
  flat->writes_directly |= writes && part.columns;
  tl_move_spans(flat, spans, 0, head, writes);
  tl_move_spans(flat, spans, head + part.columns, spans.block.columns, writes);
  tl_start(tl_direct_copy(flat, spans, semaphore, writes));
}

static inline void tl_move_rows(tl_flat *flat, int64_t offset, int64_t pitch, tl_ref block,
                                tl_semaphore semaphore, bool writes, bool waits) {
  tl_spans spans = {offset, pitch, block};
  if (waits)
    tl_wait(tl_direct_copy(flat, spans, semaphore, writes));
  else
    tl_start_spans(flat, spans, semaphore, writes);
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
  if (flat->held_size)
    tl_flush_elements(flat);
  if (offset != flat->run_start + flat->run_size || !tl_skew(flat->hbm, offset))
    tl_flush_run(flat);
  flat->run_start = offset - flat->run_size;
  return flat->run_size++;
}

// So that the simulator's errors name the kernel's line, and not the helper's.
#define tl_start_read_rows(...) (TL_HERE, tl_move_rows(__VA_ARGS__, false, false))
#define tl_wait_read_rows(...) (TL_HERE, tl_move_rows(__VA_ARGS__, false, true))
#define tl_start_write_rows(...) (TL_HERE, tl_move_rows(__VA_ARGS__, true, false))
#define tl_wait_write_rows(...) (TL_HERE, tl_move_rows(__VA_ARGS__, true, true))
#define tl_start_read(flat, offset, ...) tl_start_read_rows(flat, offset, 0, __VA_ARGS__)
#define tl_wait_read(flat, offset, ...) tl_wait_read_rows(flat, offset, 0, __VA_ARGS__)
#define tl_start_write(flat, offset, ...) tl_start_write_rows(flat, offset, 0, __VA_ARGS__)
#define tl_wait_write(flat, offset, ...) tl_wait_write_rows(flat, offset, 0, __VA_ARGS__)
#define tl_add_span(...) (TL_HERE, tl_stage_span(__VA_ARGS__, TL_ADDS))
#define tl_flush_elements(...) (TL_HERE, tl_flush_elements(__VA_ARGS__))
#define tl_pass_turn(...) (TL_HERE, tl_pass_turn(__VA_ARGS__))

#endif
