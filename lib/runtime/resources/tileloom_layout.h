// How a host array is laid out in a device's pages, and read back. This header and its source
// need only the C library, so the same code serves the simulator and the emitted host program.
#ifndef TILELOOM_LAYOUT_H
#define TILELOOM_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TL_TILE_SIDE = 32, TL_FACE_SIDE = 16, TL_TILE_ELEMENTS = 1024, TL_TILE_GROUPS = 64 };
enum { TL_SUBLANES = 8, TL_LANES = 128, TL_WORD_BYTES = 4, TL_LANE_TILE_BYTES = 4096 };

typedef enum {
  TL_AS_I1,
  TL_AS_I8,
  TL_AS_I16,
  TL_AS_I32,
  TL_AS_I64,
  TL_AS_FP8_E4M3,
  TL_AS_FP8_E5M2,
  TL_AS_FP16,
  TL_AS_BF16,
  TL_AS_FP32,
  TL_AS_FP64,
  TL_AS_BFP8, // in tiles only: 64 exponents, one for each row of a face, then the mantissas
  TL_AS_BFP4,
  TL_ENCODING_COUNT
} tl_encoding;

enum { TL_MOST_PAGE_SIDES = 6 };

// An order of pages that puts each core's in banks near it. A page's usual number is cut into
// `sides`, the fastest first. Along each, `run` neighbours go to each of `count` shards in turn.
// That gives the page a shard, and a position within it. With L places to a shard, the page lies at
//   position / L * place_count + places[shard * L + position % L].
typedef struct {
  int side_count, place_count; // no sides: the usual order
  struct {
    int64_t size, run, count;
  } sides[TL_MOST_PAGE_SIDES];
  const int64_t *places; // each number below `place_count`, once; not owned
} tl_page_order;

typedef struct {
  tl_encoding host, device;
  bool tiled;       // a page is a tile of four row-major 16x16 faces; otherwise it is a row
  int64_t elements; // on the host; the view may be longer
  int64_t batches, rows, columns;
  int64_t page_bytes;
  // A TPU's layout instead, whose pages are tiles of 8 x 128 words. If `tiled`, each batch is
  // padded to multiples of 128 rows and columns; otherwise the flat array lies as rows of 128
  // elements.
  bool in_lanes;
  tl_page_order order; // only of tiles
} tl_layout;

// The rows of a tile in lanes: a word holds the narrow elements of neighbouring rows.
static inline int tl_lane_tile_rows(int element_bytes) {
  return element_bytes < TL_WORD_BYTES ? TL_SUBLANES * TL_WORD_BYTES / element_bytes : TL_SUBLANES;
}

// The first byte of an element, in a matrix in lanes that has `pitch` columns.
static inline int64_t tl_lane_offset(int element_bytes, int64_t pitch, int64_t row,
                                     int64_t column) {
  int packing_bits = element_bytes == 1 ? 2 : element_bytes == 2;
  int64_t word_row = row >> packing_bits, within_word = row - (word_row << packing_bits);
  int64_t tile = word_row / TL_SUBLANES * (pitch / TL_LANES) + column / TL_LANES;
  int64_t word = (tile * TL_SUBLANES + word_row % TL_SUBLANES) * TL_LANES + column % TL_LANES;
  return ((word << packing_bits) + within_word) * element_bytes;
}

// Takes the names that a manifest uses ("bf16", "i32", "bfp8").
bool tl_encoding_parse(const char *name, tl_encoding *encoding);
// The bytes of one element, which is not of a block format.
int tl_encoding_bytes(tl_encoding encoding);
int tl_encoding_tile_bytes(tl_encoding encoding);

// From a manifest's `page_sides` and `page_places`. tl_layout_problem checks the result.
tl_page_order tl_page_order_of(const int64_t *sides, int side_numbers, const int64_t *places,
                               int place_count);
// A side's positions within one shard.
static inline int64_t tl_side_positions(int64_t size, int64_t run, int64_t count) {
  return ((size - 1) / run / count + 1) * run;
}

// What is wrong with a layout, or NULL. The functions below take only layouts that pass.
const char *tl_layout_problem(const tl_layout *layout);
int64_t tl_layout_pages(const tl_layout *layout);
// The batches, rows and columns of a layout in lanes, with padding. A flat array has one row.
void tl_layout_lane_shape(const tl_layout *layout, int64_t shape[3]);

// Writes every page, one after another. What no element covers is filled with `padding`.
void tl_layout_to_device(const tl_layout *layout, const void *host, void *pages, uint8_t padding);
// `host` still holds what was sent. An element whose value on the device is the one sent keeps its
// bits, so a narrower device format does not disturb what a kernel never stored.
void tl_layout_from_device(const tl_layout *layout, const void *pages, void *host);

#ifdef __cplusplus
}
#endif
#endif
