// A plan: independent decisions about where and when a tile program runs.
#ifndef TL_MAPPING_PLAN_H
#define TL_MAPPING_PLAN_H

#include "analysis/tiling.h"
#include "machine/machine.h"

enum { TL_MAX_SPREADS = 4, TL_MAX_DEPTH = 8, TL_MAX_BLOCK = 1 << 24 };

// The user's to choose, and never the planner's.
typedef struct {
  tl_fidelity fidelity;
  bool approximate;
  bool narrow; // 16-bit partial sums
} tl_precision;

// What a plan is for.
typedef struct {
  const tl_analysis *analysis;
  const tl_machine *machine;
  tl_precision precision;
  int64_t reserved_bytes; // of local memory, beyond the machine's own
  bool is_unscheduled;    // every transfer is waited for where it starts
} tl_problem;

// Neighbouring blocks of an axis go to `cores` neighbouring places along a machine dimension.
typedef struct {
  int16_t axis, cores; // no cores: the entry is unused
} tl_spread;

// How a shared block gets from its reader to the others: all at once, by a multicast along one
// dimension after another, or from neighbour to neighbour. On a ring each core reads a different
// block, and they all go round.
typedef enum {
  TL_RELAY_MULTICAST,
  TL_RELAY_STAGED,
  TL_RELAY_CHAIN,
  TL_RELAY_RING,
  TL_RELAY_COUNT
} tl_relay;
// Who reads a shared block, and when: one core, in its trip; one core, while the block before it is
// sent; or likewise each core of the group in turn.
typedef enum { TL_READ_PLAINLY, TL_READ_AHEAD, TL_READ_IN_TURNS, TL_READING_COUNT } tl_reading;

// Where a product's partial sums are added: by the packer; in the registers, to which each trip
// reloads them; or by the packer until the last trip, which reloads them.
typedef enum { TL_SUMS_PACKER, TL_SUMS_RELOAD, TL_SUMS_LAST, TL_SUMS_COUNT } tl_sums;

// The decisions about one load or store.
typedef struct {
  uint8_t share; // bit d: one core reads for its neighbours along dimension d
  uint8_t keep;  // how many of the loops that it ignores it is held across
  uint8_t depth; // blocks in its buffer
  uint8_t mover;
  uint8_t relay, reading; // a tl_relay and a tl_reading, which only a shared load heeds
  uint8_t slides;  // the rows that one trip's block has in common with the next are not read again
  uint8_t is_near; // the tensor's pages lie in banks near the cores that move them
} tl_route_choice;

// Plain bytes without padding, so that plans can be compared, hashed and masked.
typedef struct {
  int32_t block[TL_MAX_AXES];                           // in elements; 1 unless tiles span the axis
  tl_spread spreads[TL_MAX_DIMENSIONS][TL_MAX_SPREADS]; // fastest first
  int8_t rank[TL_MAX_AXES];                             // wave loops of lower rank are further out
  tl_route_choice routes[TL_MAX_ACCESSES];
  int32_t first_core_sends; // otherwise senders lie on a diagonal, and share no link
  int32_t sums;             // a tl_sums
  int32_t swaps_movers;     // on the far half of the cores, the first and the last trade their work
  uint8_t origin[TL_MAX_DIMENSIONS]; // the first of the cores in use
  uint8_t sub_block[TL_MAX_AXES];    // tiles of a product that are summed at once; 0: the best
  uint8_t in_runs[TL_MAX_AXES];      // each core takes one run of the axis, and not a block a wave
  int32_t combines_by_chain;         // otherwise the partial results of a divided axis climb a tree
  uint8_t zigzags[TL_MAX_AXES];      // every other wave takes the cores in reverse
} tl_plan;

// One core, no tiles, nothing shared or kept, two blocks in each buffer.
tl_plan tl_default_plan(const tl_problem *problem);
tl_axes tl_plan_tile_axes(const tl_problem *problem, const tl_plan *plan);
// The cores that an axis is spread over, and that the plan uses along a dimension.
int64_t tl_plan_axis_cores(const tl_plan *plan, int axis);
int tl_plan_dimension_cores(const tl_plan *plan, int dimension);
// How many neighbouring cores along a dimension see the same values of `axes`.
int tl_plan_sharers(const tl_plan *plan, int dimension, tl_axes axes);
// The parallel axes, outermost first; returns how many.
int tl_plan_wave_order(const tl_problem *problem, const tl_plan *plan, int *axes);
// Gives one block to each of the tile axes that a core walks and that the source holds whole. Each
// further pass along such an axis would make its values again, in buffers of their own.
void tl_hold_lanes_whole(const tl_problem *problem, tl_axes tiled, tl_plan *plan);

#endif
