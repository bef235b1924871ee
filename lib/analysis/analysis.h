// What a tile program's axes and accesses are, whatever the plan.
#ifndef TL_ANALYSIS_ANALYSIS_H
#define TL_ANALYSIS_ANALYSIS_H

#include "ir/program.h"

enum { TL_MAX_ACCESSES = 40 };

// Where a value that the vector unit needs comes from.
typedef enum {
  TL_UNUSED,    // only addresses and predicates need it
  TL_UNIFORM,   // one number, known to every thread
  TL_STREAMED,  // a load of floats
  TL_GENERATED, // a mover works it out element by element
  TL_COMPUTED,  // on the matrix or vector unit
} tl_origin;

typedef struct {
  tl_origin origin;
  int uses;   // by computed values and stores
  int access; // of a streamed value
} tl_value_facts;

// A streamed load, or a store.
typedef struct {
  const char *name; // the storage's, numbered if it has several accesses
  int storage;
  const tl_node *offset, *predicate;
  const tl_node *load;  // NULL for a store
  const tl_node *value; // NULL for a load
  tl_axes axes;
  tl_location location;
  bool adds; // as a store of the program may
} tl_access;

typedef struct {
  bool read, written;
  bool steers; // a mover reads single elements of it
} tl_storage_facts;

typedef struct {
  tl_program *program;
  tl_axes parallel, reduced, sequential;
  // Work may be split freely along the parallel axes, and along these if the cores then combine
  // their results. A core walks every other axis itself.
  tl_axes divisible;
  const tl_axes *needed_along;         // by node id: the axes that its users vary with or reduce
  const struct tl_combiner *combiners; // by carry
  // Axes whose blocks may take several steps of the axis `step_of` at once.
  tl_axes widening;
  int step_of[TL_MAX_AXES];
  tl_axes unsplit;              // reduced axes of carried values, which one block must hold whole
  const struct tl_twin *twins;  // by node id
  const tl_value_facts *values; // by node id
  const tl_storage_facts *storages; // by storage
  TL_LIST(tl_access) accesses;      // loads, then stores
  // A value that scalar code needs and cannot work out, or would work out over and over; or NULL.
  const tl_node *obstacle;
  int tile_size;
  TL_LIST(struct tl_tiling *) tilings; // the promising ones, best first
} tl_analysis;

// Rewrites the program into the forms that tile hardware runs, and finds all but its tilings.
bool tl_survey(tl_job *job, tl_program *program, const tl_analysis **analysis);
// The same with the tilings, for a program with no obstacle and at most TL_MAX_ACCESSES accesses.
bool tl_analyse(tl_job *job, tl_program *program, int tile_size, const tl_analysis **analysis);

// The value under any casts to float types. Tile hardware converts as it reads and writes buffers.
const tl_node *tl_uncast(const tl_node *node);
// Whether scalar code, which has no maths library, can work a value out.
bool tl_is_scalar_code(const tl_node *node);
bool tl_is_always_true(const tl_node *predicate);
// By node id: whether a node is `value` or is made from it.
const bool *tl_dependents_of(tl_arena *arena, const tl_program *program, const tl_node *value);
// The product of the axes' extents, which may be beyond any integer.
double tl_point_count(const tl_program *program, tl_axes axes);
// The axes' names, joined by commas.
const char *tl_axes_names(tl_arena *arena, const tl_program *program, tl_axes axes);

#endif
