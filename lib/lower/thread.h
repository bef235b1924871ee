// What the files that lower one thread share.
#ifndef TL_LOWER_THREAD_H
#define TL_LOWER_THREAD_H

#include "lower/arithmetic.h"
#include "mapping/schedule.h"

enum { TL_COMPUTE_THREAD = -1 };

// The part of a transfer being lowered. A mover may start a read into the block after the back.
typedef enum {
  TL_WHOLE,
  TL_START,
  TL_FINISH,
  TL_START_AHEAD,
  TL_UNAWAITED, // all of a read of rows but its barrier
  TL_LANDED,    // what follows the barrier of a read of tiles
} tl_phase;

typedef struct {
  tl_job *job;
  const tl_schedule *schedule;
  const tl_program *program;
  int mover; // or TL_COMPUTE_THREAD
  tl_builder builder;
  tl_phase phase;
  MlirValue coordinates[TL_MAX_DIMENSIONS];
  MlirValue trips[TL_MAX_LOOP_DEPTH];   // of the open loops, by depth
  MlirValue places[TL_MAX_AXES];        // the core's block of each axis in the first wave
  MlirValue blocks[TL_MAX_AXES];        // the current block of each axis
  MlirValue positions[TL_MAX_AXES];     // the element at which nodes are worked out
  MlirValue *values;                    // of nodes at that element, by id
  bool is_idle;                         // in a trip whose compute is left out
  TL_LIST(const tl_stream *) in_flight; // loads that wait for one barrier
  MlirValue tile_row;                   // the only one of the block that a write takes, if set
} tl_thread;

// thread.c
// Builds the df.thread, unless the mover has nothing to do.
void tl_lower_thread(tl_job *job, const tl_schedule *schedule, int mover, const tl_builder *kernel);
void tl_lower_body(tl_thread *t, const tl_loop *loop);
void tl_queue(tl_thread *t, const char *operation, const tl_buffer *buffer, MlirValue tiles);
void tl_queue_block(tl_thread *t, const char *operation, const tl_buffer *buffer);
// Reserves the block after the back as well.
void tl_reserve_ahead(tl_thread *t, const tl_buffer *buffer);
// Copies `bytes` from `skip` bytes into the back block, to the start of a core's next block.
void tl_shift_block(tl_thread *t, const tl_buffer *buffer, const MlirValue *core, int64_t skip,
                    MlirValue bytes);
// The block of the loop's axis that this core takes on a trip.
MlirValue tl_block_on_trip(tl_thread *t, const tl_loop *loop, MlirValue trip);
// The coordinates of the core with these places along the axes.
void tl_locate_places(tl_thread *t, const MlirValue *places, MlirValue *coordinates);

// shares.c: the current block of an axis that tiles span. `unit` is 1 or the tile size.
MlirValue tl_block_start(tl_thread *t, int axis, int64_t unit);
// Less than a whole block only at the end of a run.
MlirValue tl_block_length_tiles(tl_thread *t, int axis);
// False if a buffer's block is always worked on whole; otherwise gives its rows and columns.
bool tl_find_short_block(tl_thread *t, const tl_buffer *buffer, MlirValue lengths[2]);

// scalar.c
// Moves the element at which nodes are worked out along one axis.
void tl_move_to(tl_thread *t, int axis, MlirValue position);
// A float is f32, a truth value i1, and any other integer i32 if that holds it.
MlirValue tl_scalar(tl_thread *t, const tl_node *node);

// An offset into a storage. One that data has led astray stays outside when cut to 32 bits.
MlirValue tl_scalar_offset(tl_thread *t, int storage, const tl_node *offset);

// words.c
void tl_send_word(tl_thread *t, const tl_buffer *buffer, MlirValue word);
MlirValue tl_front_word(tl_thread *t, const tl_buffer *buffer);
// A comparison's left side less its right, at the current block's first element, clamped.
MlirValue tl_position_at_block(tl_thread *t, const tl_node *comparison);
// What a mover makes for the current element of a stream.
MlirValue tl_made_element(tl_thread *t, const tl_stream *stream);

// transfer.c: the data of one block, without the queue operations around it.
void tl_lower_read(tl_thread *t, const tl_stream *stream);
void tl_lower_write(tl_thread *t, const tl_stream *stream);

// mover.c
void tl_lower_load(tl_thread *t, const tl_stream *stream);
void tl_lower_store(tl_thread *t, const tl_stream *stream);
// Ends a trip of the loop.
void tl_drain_deferred_stores(tl_thread *t, const tl_loop *loop);

// idle.c
void tl_lower_conditional_trip(tl_thread *t, const tl_loop *loop);
// What an idle trip does in place of a step; false if it runs the step all the same.
bool tl_pass_over(tl_thread *t, const tl_step *step);
// Each returns whether it has opened a region, which the caller then ends.
bool tl_begin_unless_always(tl_thread *t, MlirValue condition);
bool tl_begin_live_read(tl_thread *t, const tl_stream *stream);

// shared_load.c
void tl_declare_sharing_semaphores(tl_arena *arena, const tl_builder *b, const tl_stream *stream);
void tl_lower_shared_read(tl_thread *t, const tl_stream *stream);

// combine.c
// A core's number among those that differ from it only along the axes, and the way back.
MlirValue tl_place_in_group(tl_thread *t, tl_axes axes);
void tl_locate_in_group(tl_thread *t, tl_axes axes, MlirValue place, MlirValue *coordinates);
const char *tl_combining_semaphore(tl_arena *arena, const tl_combine *combine, const char *role);
void tl_declare_combining_semaphores(tl_arena *arena, const tl_builder *b,
                                     const tl_combine *combine);
MlirValue tl_is_first_along(tl_thread *t, tl_axes axes);
// Whether this core takes a child's results in the current round.
MlirValue tl_has_child(tl_thread *t, const tl_loop *rounds);
void tl_lower_receive(tl_thread *t, const tl_combine *combine);
void tl_lower_send(tl_thread *t, const tl_combine *combine);

// chip_chain.c: combining on a slice.
typedef enum { TL_GREET, TL_AWAIT_GREETINGS, TL_OFFER_ROOM, TL_DRAIN } tl_chain_stage;
// This chip's distance from the one that gets the current block's totals along the axes.
MlirValue tl_chain_member(tl_thread *t, tl_axes axes);
void tl_lower_chain_receive(tl_thread *t, const tl_combine *combine);
void tl_lower_chain_send(tl_thread *t, const tl_combine *combine);
// What every chain within the loop does at the kernel's start or end.
void tl_lower_chains(tl_thread *t, const tl_loop *loop, tl_chain_stage stage);

// slice.c
void tl_describe_sharding(const tl_builder *b, const tl_schedule *schedule, int storage,
                          MlirOperation op);
MlirValue tl_block_on_slice(tl_thread *t, int axis, MlirValue trip);
// A place along a side of a storage's view, as the chip's own part of it counts: in batches, in
// tiles, or in elements of the flat array.
MlirValue tl_place_in_window(tl_thread *t, int storage, int side, MlirValue place);
// Meets the neighbours, and gathers what the first trips need.
void tl_lower_slice_start(tl_thread *t);
void tl_lower_next_hops(tl_thread *t, const tl_loop *loop);

// pipelined.c
// How many blocks have passed through the buffer before the current one, and will in all.
MlirValue tl_sequence_number(tl_thread *t, const tl_buffer *buffer);
int64_t tl_sequence_length(const tl_buffer *buffer);
void tl_select_block(tl_thread *t, const tl_buffer *buffer, MlirValue number);
// Makes the current blocks those at which the buffer's block has that number.
void tl_move_to_numbered(tl_thread *t, const tl_buffer *buffer, MlirValue number);
void tl_lower_pipelined(tl_thread *t, const tl_step *step);
// Starts each load's first block, or waits for each store's last.
void tl_lower_pipeline_ends(tl_thread *t, const tl_loop *loop, tl_step_kind kind);
void tl_select_current_block(tl_thread *t, const tl_buffer *buffer);

// compute.c
void tl_lower_compute(tl_thread *t, const tl_step *step, const tl_loop *scope);

static inline bool tl_is_only_thread(const tl_thread *t) {
  return t->schedule->problem->machine->is_single_threaded;
}

static inline MlirNamedAttribute tl_buffer_symbol(tl_thread *t, const char *key,
                                                  const tl_buffer *buffer) {
  return tl_symbol(&t->builder, key, buffer->name);
}

static inline MlirNamedAttribute tl_shape_of(tl_thread *t, const char *key,
                                             const tl_buffer *buffer) {
  return tl_integers(&t->builder, key, (int64_t[]){buffer->rows, buffer->columns}, 2);
}

#endif
