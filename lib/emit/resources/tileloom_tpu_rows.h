// Rows of a flat array in HBM, at any alignment. A DMA moves whole lines, so the lines around the
// rows are fetched, and the vector unit shifts the rows into place.
#ifndef TILELOOM_TPU_ROWS_H
#define TILELOOM_TPU_ROWS_H

#include "tileloom_tpu.h"

// The rows of `block`, which lie `pitch` apart in HBM from `offset` on.
typedef struct {
  int64_t offset, pitch;
  tl_ref block;
} tl_spans;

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

// Room for the lines around a row of so many elements.
static inline int64_t tl_slot(tl_ref ref, int64_t elements) {
  return tl_whole_lines(ref, elements) + tl_line_elements(ref);
}

// `count` of the rows, from `first` on and `step` apart.
static inline tl_spans tl_some_rows(tl_spans spans, int64_t first, int64_t step, int64_t count) {
  spans.offset += first * spans.pitch;
  spans.block.column += first * spans.block.pitch;
  spans.block.rows = count;
  spans.pitch *= step;
  spans.block.pitch *= step;
  return spans;
}

// Where the rows lie in a flat array, if the first is at `offset`.
static inline tl_ref tl_placed(tl_spans spans, tl_ref flat, int64_t offset) {
  return tl_rows(flat, offset, spans.block.rows, spans.pitch, spans.block.columns);
}

// Whether no whole line lies between two rows.
static inline bool tl_is_dense(tl_spans spans) {
  return spans.block.rows == 1 || spans.pitch < spans.block.columns + tl_line_elements(spans.block);
}

// The elements of the lines from the first row's to the last row's.
static inline int64_t tl_covered(tl_spans spans) {
  return tl_whole_lines(spans.block, tl_skew(spans.block, spans.offset) + spans.block.columns +
                                         (spans.block.rows - 1) * spans.pitch);
}

// One strided copy serves the rows that start at the same place in their lines.
static inline int64_t tl_cover_count(tl_spans spans) {
  int64_t count = 1;
  while (!tl_is_dense(spans) && tl_skew(spans.block, count * spans.pitch))
    count *= 2;
  return spans.block.columns ? tl_least(count, spans.block.rows) : 0;
}

// Lines in HBM and their copy in VMEM; the rows within that copy, and their place in the block.
typedef struct {
  tl_ref far, near, landed, block;
} tl_cover;

// `room` has a slot for each row.
static inline tl_cover tl_cover_of(tl_ref hbm, tl_spans spans, tl_ref room, int64_t index) {
  if (tl_is_dense(spans)) {
    int64_t skew = tl_skew(hbm, spans.offset), size = tl_covered(spans);
    return (tl_cover){tl_ds(hbm, spans.offset - skew, size), tl_ds(room, 0, size),
                      tl_placed(spans, room, skew), spans.block};
  }
  int64_t step = tl_cover_count(spans), rows = (spans.block.rows - index + step - 1) / step;
  spans = tl_some_rows(spans, index, step, rows);
  int64_t skew = tl_skew(hbm, spans.offset), slot = tl_slot(hbm, spans.block.columns);
  int64_t size = tl_whole_lines(hbm, skew + spans.block.columns);
  tl_ref near = tl_rows(room, index * slot, rows, step * slot, size);
  return (tl_cover){tl_rows(hbm, spans.offset - skew, rows, spans.pitch, size), near,
                    tl_ds(near, skew, spans.block.columns), spans.block};
}

typedef enum { TL_START_FETCH, TL_WAIT_FETCH, TL_SHIFT_ROWS } tl_fetch_phase;

// `lines` has a slot for each row of the whole block that `to` is a part of. No copy on a semaphore
// is done until all are, so the shifts come after all of a block's waits.
static inline void tl_fetch(tl_ref hbm, int64_t offset, int64_t pitch, tl_ref to, tl_ref lines,
                            tl_semaphore semaphore, tl_fetch_phase phase) {
  tl_spans spans = {offset, pitch, to};
  int64_t skipped = to.column / to.pitch * tl_slot(hbm, to.pitch), count = tl_cover_count(spans);
  for (int64_t i = 0; i < count; i++) {
    tl_cover cover = tl_cover_of(hbm, spans, tl_ds(lines, skipped, lines.columns - skipped), i);
    if (phase == TL_START_FETCH)
      tl_start(tl_async_copy(cover.far, cover.near, semaphore));
    else if (phase == TL_WAIT_FETCH)
      tl_wait(tl_async_copy(cover.far, cover.near, semaphore));
    else
      tl_move(cover.block, cover.landed);
  }
}

// So that the simulator's errors name the kernel's line, and not the helper's.
#define tl_start_fetch(...) (TL_HERE, tl_fetch(__VA_ARGS__, TL_START_FETCH))
#define tl_wait_fetch(...) (TL_HERE, tl_fetch(__VA_ARGS__, TL_WAIT_FETCH))
#define tl_shift_rows(...) (TL_HERE, tl_fetch(__VA_ARGS__, -1, TL_SHIFT_ROWS))

#endif
