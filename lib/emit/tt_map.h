// What the printers of a map's loops and of its steps share.
#ifndef TL_EMIT_TT_MAP_H
#define TL_EMIT_TT_MAP_H

#include "emit/tt.h"

typedef struct {
  MlirValue value;     // null until something is put here
  const char *formula; // for the comment
  const char *scale;   // that the exponential which follows applies
} tl_held_value;

typedef struct {
  tl_tt_thread *thread;
  tl_arena *arena;
  int64_t rows, columns, registers, group;
  tl_held_value *slots;
  const char *part; // of each tile, if only that means anything; otherwise NULL
  // The group's first tile: by row and column, or else by its number alone in `column`.
  bool by_rows;
  tl_c_expression row, column;
  tl_c_expression member; // the variable of the open loop over the group; no text if none is open
  const char *shown;      // a bit for each tile of the group that is worked out; NULL if all are
} tl_tile_map;

typedef bool tl_map_printer(tl_tile_map *map, MlirOperation op);

void tl_map_leave_group(tl_tile_map *map);
// Steps share one loop over the group until the engine has to be set up again.
void tl_map_enter_group(tl_tile_map *map, MlirOperation op);
const char *tl_map_register(const tl_tile_map *map, int64_t slot);
// Whether the tile is a multiple of the result's own number.
bool tl_map_is_linear(const tl_tile_map *map, const int64_t *strides);
tl_c_expression tl_map_tile(const tl_tile_map *map, const int64_t *strides);
tl_held_value *tl_map_slot_holding(tl_tile_map *map, MlirValue value);
void tl_map_print_function(tl_tile_map *map, MlirOperation op, const char *name,
                           const tl_held_value *input, const char *scalar);
// NULL for an operation that gives no register.
tl_map_printer *tl_map_step_printer(MlirOperation op);

#endif
