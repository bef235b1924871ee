// Spans and single elements of a tensor whose pages are rows, at any alignment.
#ifndef TILELOOM_ROWS_H
#define TILELOOM_ROWS_H

#include "tileloom_kernel.h"

#define TL_NO_LINE UINT32_MAX

typedef struct {
  tl_tensor tensor;
  uint32_t columns, element_bytes;
  // Both ends of a transfer must be congruent to one of these powers of two.
  uint32_t read_alignment, write_alignment;
  // Aligned space in L1, shared by the thread's tensors, for transfers that are not.
  uint32_t staging, staging_bytes;
  // Aligned space that keeps the last piece fetched, which starts at the element `line_start`.
  uint32_t line, line_bytes, line_start;
  bool may_change; // so nothing is kept
} tl_rows;

static inline uint32_t tl_fewer(uint32_t a, uint32_t b) {
  return a < b ? a : b;
}

// Starts reading `count` elements from a flat offset. A misaligned piece is finished at once.
static inline void tl_read_span(const tl_rows *rows, uint32_t offset, uint32_t address,
                                int32_t count) {
  while (count > 0) {
    uint32_t column = offset % rows->columns, start = column * rows->element_bytes;
    uint32_t taken = tl_fewer(count, rows->columns - column), mask = rows->read_alignment - 1;
    uint64_t source = tl_page_address(rows->tensor, offset / rows->columns, start);
    if ((start ^ address) & mask) {
      uint32_t skew = start & mask;
      taken = tl_fewer(taken, (rows->staging_bytes - skew) / rows->element_bytes);
      noc_async_read(source, rows->staging + skew, taken * rows->element_bytes);
      noc_async_read_barrier();
      tl_l1_copy(address, rows->staging + skew, taken * rows->element_bytes);
    } else {
      noc_async_read(source, address, taken * rows->element_bytes);
    }
    offset += taken;
    address += taken * rows->element_bytes;
    count -= (int32_t)taken;
  }
}

// Starts writing `count` elements to a flat offset.
static inline void tl_write_span(const tl_rows *rows, uint32_t offset, uint32_t address,
                                 int32_t count) {
  while (count > 0) {
    uint32_t column = offset % rows->columns, start = column * rows->element_bytes;
    uint32_t taken = tl_fewer(count, rows->columns - column), mask = rows->write_alignment - 1;
    uint64_t target = tl_page_address(rows->tensor, offset / rows->columns, start);
    if ((start ^ address) & mask) {
      uint32_t skew = start & mask;
      taken = tl_fewer(taken, (rows->staging_bytes - skew) / rows->element_bytes);
      tl_l1_copy(rows->staging + skew, address, taken * rows->element_bytes);
      noc_async_write(rows->staging + skew, target, taken * rows->element_bytes);
      noc_async_writes_flushed();
    } else {
      noc_async_write(address, target, taken * rows->element_bytes);
    }
    offset += taken;
    address += taken * rows->element_bytes;
    count -= (int32_t)taken;
  }
}

// The address of a copy of one element, good until the tensor's next fetch.
static inline uint32_t tl_fetch_element(tl_rows *rows, uint32_t offset) {
  uint32_t column = offset % rows->columns, per_line = rows->line_bytes / rows->element_bytes;
  uint32_t place = column % per_line;
  if (rows->may_change || rows->line_start != offset - place) {
    if (rows->may_change)
      noc_async_write_barrier();
    uint32_t count = tl_fewer(per_line, rows->columns - (column - place));
    noc_async_read(tl_page_address(rows->tensor, offset / rows->columns,
                                   (column - place) * rows->element_bytes),
                   rows->line, count * rows->element_bytes);
    noc_async_read_barrier();
    rows->line_start = offset - place;
  }
  return rows->line + place * rows->element_bytes;
}

// Where to put an element for `tl_send_element`.
static inline uint32_t tl_stage_element(const tl_rows *rows, uint32_t offset) {
  uint32_t start = offset % rows->columns * rows->element_bytes;
  return rows->staging + (start & (rows->write_alignment - 1));
}

static inline void tl_send_element(const tl_rows *rows, uint32_t offset) {
  tl_write_span(rows, offset, tl_stage_element(rows, offset), 1);
  noc_async_writes_flushed();
}

#endif
