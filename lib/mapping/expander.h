// What the files that expand a plan share. Values are made on demand, from the stores back, each
// in the innermost loop whose axis it varies with.
#ifndef TL_MAPPING_EXPANDER_H
#define TL_MAPPING_EXPANDER_H

#include "ir/node.h"
#include "mapping/schedule.h"

// A block that has been made.
typedef struct tl_made {
  const tl_node *node;
  tl_loop *scope;
  tl_buffer *buffer;
  tl_stream *stream; // that fills it, if any
  struct tl_made *next;
} tl_made;

// What a core keeps for its later passes along a reduced axis: its loads, and costly values too.
// Other rewrites that spend memory on speed are made only at the last level.
typedef enum { TL_HOLD_NOTHING, TL_HOLD_LOADS, TL_HOLD_ALL } tl_holding_level;

typedef struct {
  tl_arena *arena;
  tl_schedule *schedule;
  const tl_analysis *analysis;
  const tl_machine *machine;
  tl_axes tiled;
  tl_dtype working_format;
  int registers;
  tl_made **made; // by node, the latest first
  tl_made *mask_parts;
  uint64_t stored; // a bit for each store that has been expanded
  tl_buffer *ones, **buffers_end;
  tl_holding_level holding, held;   // what may be held, and the most that is
  const bool *is_held[TL_MAX_AXES]; // by node id, once asked for
} tl_expander;

// What a step should write: `format` is TL_DTYPE_COUNT where any will do.
typedef struct {
  tl_orientation orientation;
  tl_dtype format;
  const char *name, *suffix;
} tl_wanted;

// schedule.c
tl_step *tl_add_step(tl_expander *x, tl_loop *scope, tl_step step);
tl_buffer *tl_add_buffer(tl_expander *x, const tl_loop *scope, tl_wanted wanted);
// Nests a loop for each of the axes that takes several trips, and returns the innermost scope.
tl_loop *tl_open_loops(tl_expander *x, tl_loop *scope, tl_axes axes);
void tl_close_loops(tl_expander *x, tl_loop *inner, const tl_loop *outer);
tl_axes tl_open_axes(const tl_loop *scope);
tl_loop *tl_home_of(tl_loop *scope, tl_axes axes);
tl_orientation tl_restrict(tl_orientation orientation, tl_axes axes);
// The better way to lay out a block over the tile axes among `axes`.
tl_orientation tl_natural_orientation(const tl_expander *x, tl_axes axes);

// allocate.c
void tl_allocate_buffers(tl_arena *arena, tl_schedule *schedule);

// idle.c
// `gates` has the predicate of each thing that the loop does, or NULL.
void tl_find_conditions(tl_expander *x, tl_nodes gates, tl_loop *loop);
bool tl_holds_on_live_trips(const tl_loop *loop, const tl_node *gate);
// Follows the loop's last step.
void tl_plan_idle_trips(tl_expander *x, tl_loop *loop);

// streams.c
void tl_need_scratch(tl_expander *x, int mover);
tl_made tl_stream_value(tl_expander *x, const tl_node *node, tl_orientation hint, tl_loop *scope);
tl_buffer *tl_stream_ones(tl_expander *x);
// What a mover sends of a comparison: a word, or else tiles of a row or a column.
tl_made *tl_stream_mask_part(tl_expander *x, const tl_node *comparison, tl_making makes,
                             tl_orientation at, tl_loop *scope);
// Does nothing for a load, or a store that has been expanded.
void tl_expand_store(tl_expander *x, int index, tl_loop *wave);

// recurrence.c
tl_buffer *tl_add_state(tl_expander *x, tl_loop *scope, tl_wanted wanted);
// In a loop of one trip, a sum or a maximum with a state that starts empty is its other input.
const tl_node *tl_without_first_values(const tl_expander *x, const tl_node *node);
// The block of a state or of its final value.
tl_made *tl_carried_block(tl_expander *x, const tl_node *node, tl_orientation hint, tl_loop *scope);
// False unless the store belongs in a sequential loop that is not open yet.
bool tl_expand_store_in_loop(tl_expander *x, const tl_access *store, tl_loop *scope);

// combine.c: each follows a core's own share of the work.
// `own` is a running maximum, or a sum that is still open. Returns the buffer of the total.
tl_buffer *tl_combine_reduction(tl_expander *x, const tl_node *node, tl_buffer *own,
                                tl_loop *scope);
// `states` are by carry, or NULL. The totals become their final values.
void tl_combine_states(tl_expander *x, int axis, tl_buffer *const *states, tl_loop *scope);
// Leaves the step that gives a state its first value to the first core, where that matters.
void tl_start_shares(tl_expander *x, int carry, tl_step *start, tl_loop *scope);

// values.c
// Brings a block over `axes` into a map over `at`, repeating it along the axes that it lacks.
tl_formula *tl_fetch_block(tl_expander *x, const tl_made *made, tl_axes axes, tl_orientation at);
tl_made *tl_remember(tl_expander *x, tl_made made);
tl_made *tl_recall(const tl_expander *x, const tl_node *node, tl_orientation at,
                   const tl_loop *scope);
tl_formula *tl_formula_of(tl_expander *x, const tl_node *node, tl_orientation at, tl_loop *scope);
// Puts a formula's value in a buffer, and returns a fetch of it.
tl_formula *tl_spill(tl_expander *x, tl_formula *formula, tl_orientation at, tl_location location,
                     tl_loop *scope);
// A buffer of its own that holds the node's block, with the lanes past `zeroed` axes at zero.
tl_buffer *tl_produce(tl_expander *x, const tl_node *node, tl_wanted wanted, tl_axes zeroed,
                      tl_loop *scope);

// products.c
bool tl_may_fuse_product(const tl_expander *x, const tl_node *product, tl_orientation at);
// Whether a reduction, such as a running sum, may be the product of a fixed mask and a vector.
bool tl_is_sum_by_mask(const tl_expander *x, const tl_node *sum);
// Of a step that lacks its destination.
tl_formula *tl_product_formula(tl_expander *x, const tl_step *product, tl_orientation at,
                               tl_loop *scope);
tl_step *tl_add_lone_product(tl_expander *x, tl_loop *scope, const tl_formula *product,
                             tl_buffer *into, tl_location location);
// Turns a lone product into a map that leaves zeros in the tiles outside a bound.
void tl_hide_product(tl_expander *x, tl_step *product, const tl_lane_bound *bound);

// hidden.c and row_sums.c: each rewrites a finished loop.
void tl_find_hidden_tiles(tl_expander *x, tl_loop *loop);
void tl_sum_rows_in_packer(tl_expander *x, tl_loop *loop);

// passes.c
// Whether it costs more than a few trips through local memory.
bool tl_is_costly_function(const tl_expander *x, tl_function function);
bool tl_is_held(tl_expander *x, const tl_node *node, const tl_loop *pass);
// Makes a buffer keep what each trip of the pass puts in it, and closes the pass.
void tl_hold_blocks(tl_expander *x, tl_buffer *buffer, tl_loop *pass);

// masks.c
// Whether the vector unit can make a truth value of integers, from at most vectors of a mover's.
bool tl_is_lane_mask(const tl_expander *x, const tl_node *truth);
// Such a mask as ones and zeros; NULL if it is to be combined from those of its inputs.
tl_formula *tl_truth_of_lanes(tl_expander *x, const tl_node *mask, tl_orientation at,
                              tl_loop *scope);
// Whether the lanes where a truth value is as `kept` are those within all of some bounds.
bool tl_is_intersection(const tl_expander *x, const tl_node *truth, bool kept);
// Keeps the lanes of such an intersection, and fills the rest.
tl_formula *tl_mask_lanes(tl_expander *x, tl_formula *formula, const tl_node *mask, bool kept,
                          double fill, tl_orientation at, tl_loop *scope);
// Fills the lanes past the extents of `axes`.
tl_formula *tl_mask_past_ends(tl_expander *x, tl_formula *formula, tl_axes axes, double fill,
                              tl_orientation at);

// formula.c
tl_formula *tl_fetch(tl_expander *x, tl_buffer *buffer, tl_fetch_mode mode);
tl_formula *tl_splat(tl_expander *x, const tl_node *uniform, double constant);
tl_formula *tl_apply(tl_expander *x, tl_function function, tl_formula **inputs);
tl_step *tl_add_map(tl_expander *x, tl_loop *scope, tl_formula *formula, tl_buffer *into,
                    tl_location location);
// The part of a product that the accumulator holds at once.
void tl_choose_sub_block(const tl_expander *x, const tl_buffer *into, int sub_block[2]);

static inline bool tl_is_made_by_adding(const tl_formula *formula) {
  return formula->kind == TL_PRODUCT ||
         (formula->kind == TL_FETCH_PAIR && formula->function == TL_FN_MUL);
}

static inline bool tl_same_orientation(tl_orientation a, tl_orientation b) {
  return a.row == b.row && a.column == b.column;
}

static inline tl_orientation tl_flipped(tl_orientation orientation) {
  return (tl_orientation){orientation.column, orientation.row};
}

#endif
