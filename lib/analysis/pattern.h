// How regular an access is, once some axes are the rows and columns of tiles.
#ifndef TL_ANALYSIS_PATTERN_H
#define TL_ANALYSIS_PATTERN_H

#include "analysis/analysis.h"

// Fastest first.
typedef enum { TL_BY_TILES, TL_BY_ROWS, TL_BY_ELEMENTS } tl_granularity;

typedef struct {
  int64_t coefficient;
  const tl_node *atom;
} tl_term;

typedef struct {
  int64_t constant;
  TL_LIST(tl_term) terms;
} tl_terms;

// One conjunct of a predicate.
typedef struct {
  const tl_node *condition;
  int axis;   // the tile axis that it bounds, as `lt(rest +/- axis, 0)`; else -1
  bool upper; // whether it holds below the bound
} tl_limit;

// A storage as a stack of matrices.
typedef struct {
  bool tiled; // pages are tiles; otherwise they are rows
  int64_t batches, rows, columns;
} tl_view;

typedef struct {
  tl_granularity granularity;
  int row_axis, column_axis; // -1 where there is none; columns are contiguous in memory
  TL_LIST(tl_limit) limits;
  // By rows, unless `pitch` is 0: rows start so far apart, and the live ones are those within these
  // limits along the row axis, all with the same live columns.
  int64_t pitch;
  TL_LIST(tl_limit) row_limits;
  bool rows_adjoin; // and are live throughout, so that a block of whole rows is one span
  // By tiles: where the access is when its tile axes are zero, in batches, tiles and tiles.
  tl_terms batch, row, column;
} tl_pattern;

// The pattern by rows, or else by elements.
tl_pattern tl_row_pattern(tl_arena *arena, const tl_access *access, tl_axes tiled);
bool tl_rows_adjoin(const tl_analysis *analysis, const tl_pattern *by_rows);
// A truth value as one span of each row; false unless it is bounds along `column_axis`.
bool tl_span_pattern(tl_arena *arena, const tl_node *truth, int row_axis, int column_axis,
                     tl_pattern *pattern);
// The view in which a pattern by rows would fall on whole tiles; false if there is none.
bool tl_propose_tiled_view(tl_arena *arena, const tl_analysis *analysis, const tl_access *access,
                           const tl_pattern *by_rows, tl_view *view);
// False if the access does not fall on whole tiles of the view.
bool tl_tile_pattern(tl_arena *arena, const tl_analysis *analysis, const tl_access *access,
                     const tl_pattern *by_rows, tl_view view, tl_pattern *by_tiles);
// The distance between the starts of the rows of an access by rows, or 0 if there is one row.
int64_t tl_row_pitch(tl_arena *arena, const tl_access *access, const tl_pattern *by_rows);

#endif
