// Spans and single elements of a tensor whose pages are rows, at any alignment.
#ifndef TILELOOM_ROWS_H
#define TILELOOM_ROWS_H

#include "tileloom_kernel.h"

// A thread's own aligned space in L1: `staging_bytes`, then a line for each tensor.
typedef struct {
  uint32_t address, staging_bytes, line_bytes;
  // Both ends of a transfer must be congruent to one of these powers of two, or it is staged.
  uint32_t read_alignment, write_alignment;
} tl_scratch;

typedef enum { TL_READ_ONLY, TL_WRITTEN } tl_rows_use;

typedef struct {
  tl_tensor tensor;
  uint32_t columns, element_bytes;
  tl_rows_use use;
  tl_scratch scratch;
  uint32_t line, line_start; // the address of the last piece fetched, and its first element
} tl_rows;

static inline tl_rows tl_open_rows(tl_tensor tensor, uint32_t columns, uint32_t element_bytes,
                                   tl_rows_use use, tl_scratch scratch, uint32_t line_number) {
  uint32_t line = scratch.address + scratch.staging_bytes + line_number * scratch.line_bytes;
  tl_rows rows = {tensor, columns, element_bytes, use, scratch, line, UINT32_MAX};
  return rows;
}

static inline uint32_t tl_fewer(uint32_t a, uint32_t b) {
  return a < b ? a : b;
}

// Starts reading `count` elements from a flat offset. A misaligned piece is finished at once.
static inline void tl_read_span(const tl_rows *rows, uint32_t offset, uint32_t address,
                                int32_t count) {
  while (count > 0) {
    uint32_t column = offset % rows->columns, start = column * rows->element_bytes;
    uint32_t taken = tl_fewer(count, rows->columns - column),
             mask = rows->scratch.read_alignment - 1;
    uint64_t source = tl_page_address(rows->tensor, offset / rows->columns, start);
    if ((start ^ address) & mask) {
      uint32_t skew = start & mask;
      taken = tl_fewer(taken, (rows->scratch.staging_bytes - skew) / rows->element_bytes);
      noc_async_read(source, rows->scratch.address + skew, taken * rows->element_bytes);
      noc_async_read_barrier();
      tl_l1_copy(address, rows->scratch.address + skew, taken * rows->element_bytes);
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
    uint32_t taken = tl_fewer(count, rows->columns - column),
             mask = rows->scratch.write_alignment - 1;
    uint64_t target = tl_page_address(rows->tensor, offset / rows->columns, start);
    if ((start ^ address) & mask) {
      uint32_t skew = start & mask;
      taken = tl_fewer(taken, (rows->scratch.staging_bytes - skew) / rows->element_bytes);
      tl_l1_copy(rows->scratch.address + skew, address, taken * rows->element_bytes);
      noc_async_write(rows->scratch.address + skew, target, taken * rows->element_bytes);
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
  uint32_t column = offset % rows->columns,
           per_line = rows->scratch.line_bytes / rows->element_bytes;
  uint32_t place = column % per_line;
  if (rows->use == TL_WRITTEN || rows->line_start != offset - place) {
    if (rows->use == TL_WRITTEN)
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
  return rows->scratch.address + (start & (rows->scratch.write_alignment - 1));
}

static inline void tl_send_element(const tl_rows *rows, uint32_t offset) {
  tl_write_span(rows, offset, tl_stage_element(rows, offset), 1);
  noc_async_writes_flushed();
}

#endif
