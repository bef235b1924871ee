// Reading, writing and filling elements in L1.
#ifndef TILELOOM_ELEMENTS_H
#define TILELOOM_ELEMENTS_H

#include "tileloom_kernel.h"
#include "tileloom_scalar.h"

// clang-format off
static inline int32_t tl_get_i1(uint32_t address) { return tl_l1_load(address, 1) != 0; }
static inline int32_t tl_get_i8(uint32_t address) { return (int8_t)tl_l1_load(address, 1); }
static inline int32_t tl_get_i16(uint32_t address) { return (int16_t)tl_l1_load(address, 2); }
static inline int32_t tl_get_i32(uint32_t address) { return (int32_t)tl_l1_load(address, 4); }
static inline void tl_set_i1(uint32_t address, uint32_t value) { tl_l1_store(address, value & 1, 1); }
static inline void tl_set_i8(uint32_t address, uint32_t value) { tl_l1_store(address, value, 1); }
static inline void tl_set_i16(uint32_t address, uint32_t value) { tl_l1_store(address, value, 2); }
static inline void tl_set_i32(uint32_t address, uint32_t value) { tl_l1_store(address, value, 4); }
// clang-format on

static inline int64_t tl_get_i64(uint32_t address) {
  return (int64_t)((uint64_t)tl_l1_load(address + 4, 4) << 32 | tl_l1_load(address, 4));
}

static inline void tl_set_i64(uint32_t address, int64_t value) {
  tl_l1_store(address, (uint32_t)value, 4);
  tl_l1_store(address + 4, (uint32_t)(value >> 32), 4);
}

static inline float tl_get_fp32(uint32_t address) {
  return tl_fp32_of_bits(tl_l1_load(address, 4));
}

static inline void tl_set_fp32(uint32_t address, float value) {
  tl_l1_store(address, tl_fp32_bits(value), 4);
}

static inline float tl_get_bf16(uint32_t address) {
  return tl_fp32_of_bits(tl_l1_load(address, 2) << 16);
}

// Rounds to nearest, ties to even.
static inline void tl_set_bf16(uint32_t address, float value) {
  uint32_t bits = tl_fp32_bits(value);
  tl_l1_store(address, tl_is_nan(value) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16, 2);
}

// Has the network write all but the ends of a long run of zeros, so a read barrier must follow.
static __attribute__((noinline, unused)) void tl_start_fill(uint32_t address, uint32_t word,
                                                            uint32_t bytes) {
  enum { ALIGNMENT = 16, FEWEST = 64, MOST = 512 };
  uint32_t end = address + bytes;
  if (!word && bytes >= FEWEST) {
    uint32_t head = -address % ALIGNMENT, last = end - end % ALIGNMENT;
    tl_l1_fill(address, 0, head);
    for (address += head; address < last; address += bytes) {
      bytes = tl_min32(last - address, MOST);
      tl_read_zeros(address, bytes);
    }
  }
  tl_l1_fill(address, word, end - address);
}

// `word` holds the value in each of its elements.
static inline void tl_start_fill_span(uint32_t address, uint32_t element_bytes, int32_t count,
                                      uint32_t word) {
  if (count > 0)
    tl_start_fill(address, word, count * element_bytes);
}

static inline void tl_fill_span(uint32_t address, uint32_t element_bytes, int32_t count,
                                uint32_t word) {
  tl_start_fill_span(address, element_bytes, count, word);
  if (!word && count > 0)
    noc_async_read_barrier();
}

// A tile is four row-major faces of 16 x 16 elements. In the block formats, the exponents of its
// 64 face rows come first. Each format's value here is the bytes of one face row.
enum { TL_BFP4_TILES = 8, TL_BFP8_TILES = 16, TL_BF16_TILES = 32, TL_FP32_TILES = 64 };

static inline void tl_fill_face(uint32_t face, uint32_t row_bytes, int32_t rows, int32_t columns,
                                uint32_t word) {
  columns = tl_max32(0, tl_min32(columns, 16));
  rows = columns ? tl_max32(0, tl_min32(rows, 16)) : 0;
  uint32_t kept = (columns * row_bytes + 15) / 16;
  for (int32_t row = 0; row < rows && columns < 16; row++) {
    uint32_t tail = face + row * row_bytes + kept;
    if (row_bytes == TL_BFP4_TILES && columns % 2) // the last kept element shares its byte
      tl_l1_store(tail - 1, tl_l1_load(tail - 1, 1) & 0x0f, 1);
    if (kept < row_bytes)
      tl_l1_fill(tail, word, row_bytes - kept);
  }
  if (rows < 16)
    tl_start_fill(face + rows * row_bytes, word, (16 - rows) * row_bytes);
}

// Sets all but the leading rows x columns elements of a block of tiles. For a block format the
// word is zero, and a zero mantissa is zero at any exponent.
static inline void tl_fill_outside(uint32_t address, uint32_t format, int32_t tile_rows,
                                   int32_t tile_columns, int32_t rows, int32_t columns,
                                   uint32_t word) {
  if (rows >= 32 * tile_rows && columns >= 32 * tile_columns)
    return;
  uint32_t exponent_bytes = format <= TL_BFP8_TILES ? 64 : 0;
  uint32_t tile_bytes = exponent_bytes + 64 * format;
  for (int32_t top = 0; top < 32 * tile_rows; top += 32)
    for (int32_t left = 0; left < 32 * tile_columns; left += 32, address += tile_bytes) {
      if (rows <= top || columns <= left) {
        tl_start_fill(address, word, tile_bytes);
        continue;
      }
      for (int32_t face = 0; face < 4; face++)
        tl_fill_face(address + exponent_bytes + face * 16 * format, format,
                     rows - top - face / 2 * 16, columns - left - face % 2 * 16, word);
    }
  if (!word)
    noc_async_read_barrier();
}

#endif
