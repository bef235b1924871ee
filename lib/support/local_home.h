// A tensor that lies in the cores' local memories, cut into shards as TTNN cuts it.
#ifndef TL_SUPPORT_LOCAL_HOME_H
#define TL_SUPPORT_LOCAL_HOME_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { TL_OFF_CHIP, TL_BY_HEIGHT, TL_BY_WIDTH, TL_BY_BLOCK, TL_CUT_COUNT } tl_local_cut;
// From TL_BY_HEIGHT on.
extern const char *const tl_local_cut_names[TL_CUT_COUNT - 1];
// By `column_major`.
extern const char *const tl_orientation_names[2];

// The tensor is a matrix of all its rows. Its shards, in row-major order, go to a box of cores that
// starts at the first, along x or, if `column_major`, along y. All fields are words, so that a home
// can be compared, hashed and written as an array.
typedef struct {
  int64_t cut; // a tl_local_cut
  int64_t cores[2], column_major;
  int64_t shard[2];     // rows and columns of elements; zero for an even share
  int64_t follows_view; // the matrix is the one that kernels view, whatever the tensor's shape
} tl_local_home;

// The same in pages, once the layout is known. A block's `cores` are exactly those in use.
typedef struct {
  int64_t cut;
  int64_t cores[2], column_major;
  int64_t pages[2], shard[2];
} tl_local_shards;

enum {
  TL_HOME_WORDS = sizeof(tl_local_home) / sizeof(int64_t),
  TL_SHARDS_WORDS = sizeof(tl_local_shards) / sizeof(int64_t),
  TL_MOST_HOLDERS = 256 // along a dimension
};

// How many cores may share the matrix's rows (side 0) or its columns (side 1).
int64_t tl_home_ways(const tl_local_home *home, int side);
// The columns of a shard, of a matrix that has `columns`.
int64_t tl_home_width(const tl_local_home *home, int64_t columns, int tile_size);

// Whether the fields are in range, and each shard has a core.
bool tl_shards_are_valid(const tl_local_shards *shards);
// The coordinates of the core that holds a page.
void tl_holder_of(const tl_local_shards *shards, int64_t page, int coordinates[2]);
// What the tensor takes of every core's memory, since it has one address on all.
int64_t tl_held_bytes(const tl_local_shards *shards, int64_t page_bytes);

#endif
