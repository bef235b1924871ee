// The state of the simulated TPUs, shared among this folder's files.
#ifndef TL_SIM_TPU_CHIP_H
#define TL_SIM_TPU_CHIP_H

#include "sim/resources/tileloom_tpu_sim.h"
#include "sim/trial.h"

enum { TL_LINE_BYTES = TL_LANES * TL_WORD_BYTES, TL_TPU_TILE_ELEMENTS = TL_LANES * TL_LANES };

typedef enum { TL_HBM, TL_VMEM, TL_SMEM, TL_SPACE_COUNT } tl_tpu_space;

typedef struct {
  const char *name;
  tl_tpu_space space;
  tl_ref whole;
  int64_t pitch, batch_bytes; // after padding; the pitch counts columns
  uint8_t *bytes;             // NULL if the run does without its contents
  bool is_read_only;
} tl_tpu_array;

typedef struct tl_tpu_copy tl_tpu_copy;

// One end of a copy, which its core may not touch until the copy is known to be done.
typedef struct tl_tpu_claim {
  struct tl_tpu_claim *next, **link;
  const tl_tpu_copy *copy;
  tl_ref ref;
  int64_t first_byte, end_byte;
} tl_tpu_claim;

// An array, as one core sees it.
typedef struct {
  tl_tpu_array *array;
  tl_tpu_claim *readers, *writers;
} tl_tpu_binding;

// What one semaphore has to count of a copy.
typedef struct tl_tpu_ticket {
  struct tl_tpu_ticket *next;
  tl_tpu_copy *copy;
} tl_tpu_ticket;

struct tl_tpu_copy {
  tl_tpu_claim source, target;
  const tl_tpu_array *from, *to;
  tl_tpu_ticket sent, received; // a copy within a chip has only the first
  int open_tickets;
  tl_tally pieces;
  tl_tpu_core *waiters[2];
  tl_event arrival, landing;
  bool adds, has_arrived, has_landed;
  const char *site;
  const tl_tpu_core *sender;
  const char *track; // in a recorded run
  double started_at;
  tl_tpu_copy *next_spare;
};

typedef struct {
  const char *name;
  int index;
  bool counts_bytes, joins_chips;
  int64_t value;
  double signalled_at;
  tl_tpu_ticket *first_started, *last_started, *waited;
} tl_tpu_semaphore;

typedef struct {
  int64_t rows, columns, capacity;
  float *data; // row-major; NULL in a run without data
  int32_t serial;
  bool is_live, is_flat;
  bool is_narrow; // straight from a format that the matrix unit takes in one pass
} tl_tpu_value;

typedef enum {
  TL_LOADS,
  TL_MATRIX,
  TL_VECTOR,
  TL_CROSS_LANE,
  TL_STORES,
  TL_UNIT_COUNT
} tl_tpu_unit;

// The statements whose time has not yet been added to the core's clock.
typedef struct {
  double busy[TL_UNIT_COUNT];
  TL_LIST(const char *) sites;
} tl_tpu_stretch;

typedef struct tl_tpu_slice tl_tpu_slice;

struct tl_tpu_core {
  tl_task task;
  tl_tpu_slice *slice;
  tl_thread_entry *entry;
  int number, chip, index;           // in the machine, and within the chip
  double clock, busy[TL_UNIT_COUNT]; // the second is of the statement under way
  tl_tpu_stretch stretch;
  int mover;                             // that starts copies now
  double helper_clock;                   // until which the helpers are busy
  double port_free_at[TL_MAX_MOVERS][2]; // into and out of local memory
  int64_t used_bytes[TL_SPACE_COUNT];
  TL_LIST(tl_tpu_binding *) bindings; // storages, their shards, then what the kernel allocates
  TL_LIST(tl_tpu_semaphore *) semaphores;
  TL_LIST(tl_tpu_value *) values;
  tl_tpu_semaphore *awaited;
};

// Lasts for all kernels of a run.
typedef struct {
  tl_tpu_array *arrays; // chip by chip: each storage, then each one's shard
  int arrays_per_chip;
  int64_t used_bytes; // on each chip
} tl_tpu_hbm;

struct tl_tpu_slice {
  tl_tpu_calls calls;
  tl_engine engine;
  tl_trial *trial;
  tl_arena *arena;
  const tl_machine *machine;
  const tl_manifest_kernel *kernel;
  const tl_tpu_hbm *hbm;
  int cores_per_chip; // that run the kernel
  TL_LIST(tl_tpu_core *) cores;
  double *hbm_free_at, *links_free_at;
  struct tl_tpu_route **routes;
  tl_event *spare_pieces;
  tl_tpu_copy *spare_copies;
  uint64_t random_state;
  const char *function_names[TL_FUNCTION_COUNT];
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration.
#define TL_TPU_DECLARE(result, name, parameters) result tl_tpu_##name parameters;
TL_TPU_CALLS(TL_TPU_DECLARE, tl_tpu_core *core)

// chip.c
_Noreturn void tl_tpu_violation(const tl_tpu_core *core, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
tl_tpu_core *tl_tpu_find_core(const tl_tpu_core *asker, int32_t chip, int32_t index);
// Lets everything happen that does before the core's own time.
void tl_tpu_catch_up(tl_tpu_core *core);

// In a recorded run: the core has been doing this since it was last recorded.
static inline void tl_tpu_record(const tl_tpu_core *core, tl_activity_kind kind, const char *verb,
                                 const char *subject) {
  if (core->slice->trial->recorder)
    tl_record(core->slice->trial->recorder, core->number, (tl_doing){"core", kind, verb, subject},
              0, core->clock);
}

// arrays.c
tl_tpu_array tl_tpu_shape_array(const char *name, tl_tpu_space space, tl_dtype format, bool is_flat,
                                int64_t batches, int64_t rows, int64_t columns);
void tl_tpu_fill_array(tl_trial *trial, tl_tpu_array *array);
void tl_tpu_release_array(tl_tpu_array *array);
void tl_tpu_bind(tl_tpu_core *core, tl_tpu_array *array);
tl_tpu_binding *tl_tpu_binding_of(const tl_tpu_core *core, const tl_ref *ref);
// "`a_in`[1, 0:128, 0:256]"
const char *tl_tpu_describe(const tl_tpu_core *core, const tl_ref *ref);
// Checks that the window is inside its array, and that no copy in flight forbids the access.
const tl_tpu_array *tl_tpu_access(const tl_tpu_core *core, const tl_ref *ref, bool writes,
                                  const char *verb);
void tl_tpu_lay_claim(tl_tpu_core *core, const tl_ref *ref, bool writes, const tl_tpu_copy *copy,
                      tl_tpu_claim *claim);
void tl_tpu_drop_claim(tl_tpu_claim *claim);
// The windows have one shape, and are aligned as a DMA's.
void tl_tpu_copy_window(const tl_tpu_array *from, const tl_ref *source, const tl_tpu_array *to,
                        const tl_ref *target);

static inline int64_t tl_tpu_elements(const tl_ref *ref) {
  return ref->batches * ref->rows * ref->columns;
}

static inline bool tl_tpu_is_empty(const tl_ref *ref) {
  return ref->batches <= 0 || ref->rows <= 0 || ref->columns <= 0;
}

// Where an element of the window's first matrix is. Its neighbours are a word apart (or their own
// size, if that is more) up to the next multiple of 128 columns.
static inline int64_t tl_tpu_offset(const tl_tpu_array *array, const tl_ref *ref, int64_t row,
                                    int64_t column) {
  column += ref->column + (ref->is_flat ? row * ref->pitch : 0);
  return ref->batch * array->batch_bytes +
         (ref->is_flat
              ? tl_lane_offset(ref->element_bytes, TL_LANES, column / TL_LANES, column % TL_LANES)
              : tl_lane_offset(ref->element_bytes, array->pitch, ref->row + row, column));
}

// hbm.c: places the storages before the first kernel, and takes the results after the last.
tl_tpu_hbm *tl_tpu_place_storages(tl_trial *trial);
void tl_tpu_take_results(tl_trial *trial, const tl_tpu_hbm *hbm);

// semaphores.c
tl_tpu_semaphore *tl_tpu_semaphore_of(const tl_tpu_core *core, const tl_tpu_core *owner,
                                      tl_semaphore number, bool counts_bytes);
const char *tl_tpu_semaphore_label(const tl_tpu_core *core, const tl_tpu_semaphore *semaphore);
void tl_tpu_sleep_on(tl_tpu_core *core, tl_tpu_semaphore *semaphore);
void tl_tpu_wake(tl_tpu_core *core, const tl_tpu_semaphore *semaphore);
void tl_tpu_check_semaphores(tl_tpu_core *core);

// wires.c: the time that bytes take, and that a signal takes.
void tl_tpu_send(tl_tpu_core *core, const tl_tpu_core *receiver, tl_tpu_copy *copy, double start);
double tl_tpu_signal_cycles(tl_tpu_core *core, const tl_tpu_core *receiver);

// helpers.c: scalar work, which a helper's processors share out while the core has handed over.
void tl_tpu_spend(tl_tpu_core *core, double cycles);
// Spends the time to start a copy, and returns when it sets out.
double tl_tpu_issue(tl_tpu_core *core);

// stretches.c. A statement ends with its store.
void tl_tpu_end_statement(tl_tpu_core *core);
void tl_tpu_end_stretch(tl_tpu_core *core);

// values.c
// Adds one flat run to another of its length and format.
void tl_tpu_add_window(const tl_tpu_array *from, const tl_ref *source, const tl_tpu_array *to,
                       const tl_ref *target);
tl_tpu_value *tl_tpu_new_value(tl_tpu_core *core, int64_t rows, int64_t columns, tl_value *handle);
tl_tpu_value *tl_tpu_find_value(const tl_tpu_core *core, tl_value handle);
// The registers that a value takes, counted in tiles of 128 x 128.
double tl_tpu_value_tiles(const tl_tpu_value *value);

// matrix.c
void tl_tpu_transpose_floats(const float *from, int64_t rows, int64_t columns, float *to);

#endif
