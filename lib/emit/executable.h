// The declarations of a `df.executable`, checked, and the manifest that describes them.
#ifndef TL_EMIT_EXECUTABLE_H
#define TL_EMIT_EXECUTABLE_H

#include "ir/ir.h"
#include "machine/machine.h"
#include "support/files.h"
#include "support/local_home.h"

typedef enum { TL_IN_TILES, TL_IN_ROWS, TL_IN_SCRATCH, TL_IN_TEMPORARIES } tl_page_layout;

// Where a chip's shard starts. Chips with the same `replica` hold the whole between them.
typedef struct {
  int64_t origin[3];
  int replica;
} tl_shard_info;

// The chips that fill each other's windows of a storage. `legs` are dimensions of the machine.
typedef struct {
  int leg_count;
  int64_t legs[TL_MAX_DIMENSIONS];
  int64_t chips, hops, rounds, pieces, halo[2];
  int64_t slots; // the hops that may be in flight towards a chip, from one side
  bool is_closed, has_halo;
} tl_ring_info;

typedef struct {
  MlirOperation op;
  const char *name;
  tl_dtype format;
  tl_page_layout layout;
  int64_t view[3], page_bytes;
  tl_local_shards local;
  bool is_sharded;
  int64_t sharding[TL_MAX_DIMENSIONS]; // the side of the view that each dimension cuts, or -1
  // Whether kernels address the shard or, with a ring, the window, and not a copy of the whole.
  bool has_shard;
  int64_t shard[3], window[3];
  tl_ring_info ring;
  // Set by a style that lays storages out in a TPU's tiles. There is a shard for each chip.
  bool in_lanes;
  int64_t shard_shape[3], window_shape[3]; // the second is zero where there is none
  TL_LIST(tl_shard_info) shards;
} tl_storage_info;

typedef struct {
  const char *name;
  int index;
  tl_dtype format;
  tl_page_layout layout;
  int64_t tiles, tile_bytes, address;
  int64_t block[2]; // in tiles; zero if the buffer is a queue
} tl_buffer_info;

typedef struct {
  MlirOperation op;
  const char *name, *source;
  int mover; // -1 for the compute thread
} tl_thread_info;

typedef struct {
  const char *name;
  double value;
} tl_parameter_info;

typedef enum {
  TL_ARGUMENT_COORDINATE,
  TL_ARGUMENT_STORAGE,
  TL_ARGUMENT_PARAMETER,
  TL_ARGUMENT_NETWORK_POSITION
} tl_argument_kind;

typedef struct {
  tl_argument_kind what;
  const char *name; // of the storage, the parameter or the dimension
  int dimension, index;
  bool of_holders; // a position that counts from the chip's first core, and not the kernel's
} tl_argument_info;

typedef struct {
  MlirOperation op;
  const char *name, *plan;
  int64_t cores[TL_MAX_DIMENSIONS];
  tl_fidelity fidelity;
  bool approximate, wide_accumulator;
  TL_LIST(tl_buffer_info) buffers; // in address order
  TL_LIST(const char *) semaphores;
  TL_LIST(tl_argument_info) arguments;
  TL_LIST(tl_thread_info) threads;
} tl_kernel_info;

typedef struct {
  const tl_machine *machine;
  const char *name;
  TL_LIST(tl_storage_info) storages;
  TL_LIST(tl_parameter_info) parameters;
  TL_LIST(tl_kernel_info) kernels;
} tl_executable_info;

extern const char *const tl_page_layout_names[4];
// Of the arguments that give the positions of the cores that hold shards.
extern const char *const tl_holder_names[2];

bool tl_read_executable(tl_job *job, MlirOperation module, const tl_machine *machine,
                        tl_executable_info *executable);
const tl_storage_info *tl_find_storage_info(const tl_executable_info *executable, const char *name);
const tl_buffer_info *tl_find_buffer_info(const tl_kernel_info *kernel, const char *name);
// The buffer that an attribute names; else NULL, with an error.
const tl_buffer_info *tl_named_buffer(tl_job *job, const tl_kernel_info *kernel, MlirOperation op,
                                      const char *key);
// That the storage or buffer called `name` has the layout that `op` needs.
bool tl_check_layout(tl_job *job, MlirOperation op, const char *name, tl_page_layout given,
                     tl_page_layout needed);
// The first such argument's position, or -1.
int tl_find_argument(const tl_kernel_info *kernel, tl_argument_kind what, const char *name);
// The strip of a buffer's block that `selection`, a `df.select_strip` or null, gives an operation
// in the operand `key`. NULL if the operation takes the whole block.
const tl_buffer_info *tl_strip_of(tl_arena *arena, MlirOperation selection, MlirOperation op,
                                  const char *key, const tl_buffer_info *buffer);

bool tl_emit_manifest(tl_job *job, const tl_executable_info *executable, tl_files *files);

// The two strides of a df.mask.
bool tl_mask_strides(tl_job *job, MlirOperation op, int64_t strides[2]);

#endif
