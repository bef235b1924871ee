// A plan, expanded: one core's work as a sequential program of loops, buffers and steps. Capacity,
// cost and lowering all read it. Each thread runs its own steps in this order, so no wait is
// cyclic.
#ifndef TL_MAPPING_SCHEDULE_H
#define TL_MAPPING_SCHEDULE_H

#include "mapping/plan.h"

// Block `trip * cores + place` of an axis runs on the core at `place`. With a `run`, that core
// takes so many elements from `place * run` on instead, and its last block may be short.
typedef struct {
  int64_t extent, block, cores, trips, run;
  int64_t skipped_steps; // of the source's, between one step of a widened loop and the next
  // On a slice, each chip takes one stretch of the axis, and deals it to so many cores. The stretch
  // may be cut into `interleave` parts, which the trips then take in turn.
  int64_t chip_cores, interleave;
  bool zigzags; // on odd trips, the places count from the other end
} tl_split;

// Loops nest deeper than there are axes only where a reduction repeats an axis around it.
enum { TL_MAX_LOOP_DEPTH = 2 * TL_MAX_AXES };

typedef struct tl_step tl_step;

// The root is a loop of one trip over no axis.
typedef struct tl_loop {
  int axis, depth;
  int64_t trips, total_trips; // the second counts those of the loops around it too
  struct tl_loop *parent;
  tl_step *first, *last;
  const struct tl_combine *combine; // if its trips are the rounds of one
  bool first_trip_differs;          // some step runs on its first trip only
  // A trip of a sequential loop changes nothing unless these hold. None varies along a tile.
  TL_LIST(const tl_node *) conditions;
  tl_axes disputed;        // of their axes, those along which the cores that share a load differ
  bool fills_kept_buffer;  // which needs a block from every trip
  struct tl_buffer *flags; // tell compute whether they hold, where it cannot work that out
  // With a ring, a core takes each `ring_size` trips in rotated order: it starts as far on as the
  // sum of its coordinates, each times -1, 0 or 1.
  int ring_size;
  int8_t rotation[TL_MAX_DIMENSIONS];
} tl_loop;

enum { TL_FLAG_MOVER = 0 };

// The axes along a block's rows and columns. Without one, only the first row or column is used.
typedef struct {
  int row, column;
} tl_orientation;

typedef enum { TL_HOLDS_TILES, TL_HOLDS_ROWS, TL_HOLDS_SCRATCH, TL_HOLDS_TEMPORARIES } tl_holding;

// The tiles of a block that lie wholly outside a bound, if there is one, hold one number.
typedef struct {
  const struct tl_lane_bound *bound;
  double value;
} tl_hidden;

typedef struct tl_buffer {
  const char *name, *suffix;
  tl_dtype format;
  tl_holding holds;
  tl_orientation orientation;
  int64_t rows, columns; // of one block, in tiles
  int depth;
  // It is filled once a trip of `home`, with one block for each trip of the loops from `filled_in`
  // out to `home`, but for those `skipped` (a bit for each depth), which use the blocks again.
  const tl_loop *home, *filled_in;
  uint64_t skipped;
  int64_t blocks;
  // The step of `home` after which compute frees it; NULL if its reader does so itself.
  const tl_step *last_use;
  const tl_step *maker;     // the first step of `home` that writes it
  bool is_state;            // holds one value that steps replace
  bool is_partial;          // holds a product's sums between trips
  int piece[2];             // if its producer pushes a block in pieces: their rows and columns
  bool is_moved;            // a mover fills or drains it
  bool is_held;             // keeps a block of each trip for later passes
  const tl_loop *last_pass; // if `last_use` is in it, and frees a block at a time
  const struct tl_stream *tilized_stream; // that fills it with rows, if the next step takes them
  tl_hidden hidden;
  int narrow_reads; // by products whose source casts it to 16 bits
  // Compute's own buffers are live between two places in the order of steps. One whose life is over
  // lends its memory and its queue to a later one.
  int born, dies;
  struct tl_buffer *lender;
  bool is_lent;
  int64_t tile_bytes, address;
  struct tl_buffer *next;
} tl_buffer;

typedef enum {
  TL_FETCH_COPY,
  TL_FETCH_TRANSPOSE,
  TL_FETCH_ROW,
  TL_FETCH_COLUMN,
  TL_FETCH_ELEMENT
} tl_fetch_mode;

// A block's first position is clamped to this, so that every lane's fits 32 bits.
enum { TL_FARTHEST_POSITION = 1 << 29 };

// The lanes of a block where the position is below a limit or, if inverted, is not. The position is
// a comparison's left side less its right or, without one, that along the axis with a stride.
typedef struct tl_lane_bound {
  const tl_node *comparison;
  int64_t limit;
  tl_orientation at;
  int64_t strides[2]; // its change from one row to the next, and from one column
  bool is_inverted;
} tl_lane_bound;

typedef enum {
  TL_FETCH,
  TL_FETCH_PAIR,
  TL_PRODUCT,
  TL_SPLAT,
  TL_NUMBER,
  TL_APPLY,
  TL_MASK
} tl_formula_kind;

// What a map works out for each tile, as a tree. The inputs of a pair or a matrix product are
// fetches that it does itself. A number is a splat that the vector unit takes as an immediate. A
// mask sets the lanes of its input that are outside `bound` to `constant`, and has a buffer if a
// mover sends the position.
typedef struct tl_formula {
  tl_formula_kind kind;
  tl_buffer *buffer;
  tl_fetch_mode mode;
  const tl_node *uniform; // a splat's value; NULL for `constant`
  double constant;
  tl_lane_bound bound;
  tl_function function;
  int input_count;
  struct tl_formula *inputs[3];
  bool adds_in_place; // its second input is a product, made on top of the first
  bool is_spilled;    // a fetch of a block that nothing else reads
  bool falls;         // a fast exponential of what is never positive
  tl_hidden hidden;   // of a matrix product's left operand, whose zeros it leaves out
  int registers, size;
} tl_formula;

// When a transfer starts and is waited for.
typedef enum {
  TL_TIMING_WHOLE,    // both at its step
  TL_TIMING_EARLY,    // a load starts a block ahead
  TL_TIMING_JOINED,   // a load is waited for with its mover's next
  TL_TIMING_LATE,     // a store is waited for a block later
  TL_TIMING_DEFERRED, // a store goes bit by bit, between its mover's loads for the next block
  TL_TIMING_PACED,    // a load goes in bursts, each of which is waited for
  TL_TIMING_COUNT
} tl_timing;

// What a mover works out of a stream's value. For the last two that is a mask's comparison.
typedef enum {
  TL_MAKES_VALUE,
  TL_MAKES_POSITION, // at the block's start along the tile axes that the stream lacks
  TL_MAKES_FALL,     // of the position, from the block's start
} tl_making;

// Blocks moving between off-chip memory, or a mover's own arithmetic, and a buffer.
typedef struct tl_stream {
  const tl_access *access;   // NULL unless it is a load or a store
  const tl_pattern *pattern; // likewise, or of a mask that is one span of each row
  const tl_node *value;      // what the mover works out, element by element
  double constant;           // with neither access nor value: the live lanes hold this number
  tl_making makes;
  tl_axes axes;
  tl_orientation orientation;
  tl_buffer *buffer; // NULL for a store of `value`
  int mover;
  int group[TL_MAX_DIMENSIONS], group_size; // the box of cores that one read serves
  tl_relay relay;
  tl_reading reading;
  bool slides;
  int64_t window_step; // in rows; 0 where the block cannot slide
  // Lanes past the extents of these axes are set to `fill`, like those that the mask rejects.
  tl_axes filled_axes;
  double fill;
  tl_timing timing;
} tl_stream;

// One of the values that a group combines. A mover drains `outgoing`, and fills the other two,
// which are one queue.
typedef struct {
  tl_buffer *outgoing, *incoming, *total;
} tl_combined_part;

// The cores that differ only along `axes` make one result of their partial ones. In each round a
// core may merge a child's into its own; then it sends them to its parent.
typedef struct tl_combine {
  tl_axes axes;
  int64_t cores;
  int mover;
  bool is_chain;
  bool is_broadcast; // every core needs the totals, and not the first alone
  tl_loop *rounds;
  TL_LIST(tl_combined_part) parts;
} tl_combine;

typedef enum {
  TL_STEP_LOOP,
  TL_STEP_LOAD,
  TL_STEP_STORE,
  TL_STEP_OPEN,  // reserves `into` for the steps that accumulate
  TL_STEP_CLOSE, // pushes it
  TL_STEP_TILIZE,
  TL_STEP_UNTILIZE,
  TL_STEP_MATMUL,
  TL_STEP_REDUCE,
  TL_STEP_MAP,
  TL_STEP_RECEIVE, // a child's partial results
  TL_STEP_SEND,
} tl_step_kind;

struct tl_step {
  tl_step_kind kind;
  tl_location location;
  tl_loop *loop;
  tl_stream *stream;
  tl_buffer *into, *inputs[2]; // a reduction's second input is a tile of ones
  bool accumulates;            // over the loops between the step and the home of `into`
  tl_buffer *partials;         // holds a product's sums until its last trip, if they are reloaded
  bool always_reloads;         // them, and not on that trip alone
  bool transposed;             // a product's second input
  int64_t strips;              // of rows, made one after another
  int sub_block[2];            // of a product; a map's group is [1]
  tl_function combiner;
  tl_formula *formula;
  tl_hidden hidden;    // of a map's result or a reduction's input; it leaves those tiles out
  tl_buffer *row_sums; // gets the sum of each row of a map's tiles
  const tl_combine *combine;
  tl_axes only_first, all_but_first; // it runs only on those cores, along these axes
  int end; // its place in the order of steps; a loop's comes after its body's
  tl_step *next;
};

typedef struct {
  const tl_problem *problem;
  const tl_plan *plan;
  const tl_tiling *tiling;
  tl_split splits[TL_MAX_AXES];
  int cores[TL_MAX_DIMENSIONS], core_count;
  tl_axes divided; // spread over cores, though not parallel
  // On a slice: where each storage lies, and which chips get the totals of the divided axes.
  const struct tl_sharding *shardings;
  bool all_reduces;  // all of them
  tl_axes scattered; // or each its own part of this axis
  tl_loop root;
  tl_buffer *buffers, *scratch[TL_MAX_MOVERS];
  int buffer_count, semaphore_count;
  unsigned sharing_movers, multicasting_movers; // a bit for each
  int64_t local_bytes;
  const tl_node *unsupported; // a function that the vector unit lacks
  const tl_node *split_state; // a carried value that the blocks cut
  int64_t temporary_tiles;    // the most that one step needs
  bool is_too_deep, is_too_long;
} tl_schedule;

// The tiling is that of the plan's tile axes.
tl_schedule *tl_expand_plan(tl_arena *arena, const tl_problem *problem, const tl_tiling *tiling,
                            const tl_plan *plan);

// The format of a storage on the device.
tl_dtype tl_storage_format(const tl_problem *problem, int storage);
// What suits transfers in both directions.
int64_t tl_offchip_alignment(const tl_machine *machine);
int64_t tl_page_bytes(const tl_problem *problem, const tl_tiling *tiling, int storage);

// The axes along which only the first core needs a stream's data.
tl_axes tl_first_core_axes(const tl_schedule *schedule, const tl_stream *stream);

// How many times a step reads a buffer.
int tl_count_reads(const tl_step *step, const tl_buffer *buffer);
// How many neighbouring tiles of a map one call of its matrix product makes.
int64_t tl_product_width(const tl_step *map, const tl_formula *product);

// How much a comparison's position changes from one element of an axis to the next.
int64_t tl_position_stride(const tl_node *comparison, int axis);

// Whether every thread can work a condition out, and the verifier can follow it.
bool tl_is_known_to_all(const tl_node *node);

// Whether an idle trip leaves out its transfers as well as its compute.
static inline bool tl_skips_transfers(const tl_schedule *schedule, const tl_loop *loop) {
  return !loop->disputed && !loop->fills_kept_buffer &&
         !schedule->problem->machine->is_single_threaded;
}

static inline int64_t tl_place_of_block(const tl_split *split, int64_t block) {
  int64_t place = block % split->cores;
  return split->zigzags && block / split->cores % 2 ? split->cores - 1 - place : place;
}

// Whether its transfers can be in flight while their thread goes on.
static inline bool tl_is_asynchronous(const tl_stream *stream) {
  return stream->access && stream->pattern->granularity != TL_BY_ELEMENTS;
}

static inline int64_t tl_block_tiles(const tl_buffer *buffer) {
  return buffer->rows * buffer->columns;
}

static inline int64_t tl_pieces_of(const tl_buffer *buffer) {
  return buffer && buffer->piece[0] ? tl_block_tiles(buffer) / (buffer->piece[0] * buffer->piece[1])
                                    : 1;
}

// Whether a block can be in flight while another is used. A buffer that is filled only once always
// has room for its next block.
static inline bool tl_has_spare_block(const tl_buffer *buffer) {
  return buffer->depth > 1 || !buffer->home->parent;
}

static inline bool tl_moves_as_one_span(const tl_schedule *schedule, const tl_stream *stream) {
  if (!stream->access || !stream->pattern->rows_adjoin || stream->slides)
    return false;
  const tl_split *columns = &schedule->splits[stream->orientation.column];
  return columns->block ==
             schedule->problem->analysis->program->axes.items[stream->orientation.column].extent &&
         columns->cores == 1;
}

static inline bool tl_is_ragged(const tl_split *split) {
  return split->block * split->cores * split->trips != split->extent;
}

#endif
