// The printer of TPU kernels in C. resources/tileloom_tpu.h lists what they may call.
#ifndef TL_EMIT_TPU_H
#define TL_EMIT_TPU_H

#include "emit/executable.h"
#include "emit/printer.h"

// Lays the storages out in the TPU's tiles and shards, and adds the buffers that slow paths and
// exchanges need.
bool tl_tpu_prepare(tl_job *job, tl_executable_info *executable);
// Where the host puts a shard in its window, if the rest of that is a halo.
void tl_tpu_halo_margin(const tl_storage_info *storage, int64_t margin[3]);
// Adds a C file for each kernel, and the headers that those include.
bool tl_tpu_emit(tl_job *job, const tl_executable_info *executable, tl_files *files);

// The rest is shared among the tpu_*.c files.

enum {
  TL_TPU_TILE_SIDE = 128,
  TL_TPU_LINE_BYTES = 512, // the least that a DMA moves
  TL_TPU_PAGE_BYTES = 4096 // a tile of 8 x 128 words
};

// A declaration that is printed only if the kernel's code uses it.
typedef struct {
  const char *name;
  bool is_used;
} tl_tpu_name;

typedef struct {
  tl_tpu_name array, semaphores;
  const char *value; // that stands for the block until it is fetched
} tl_tpu_buffer_names;

typedef struct {
  tl_tpu_name hbm, smem, flat, sharded, origins, ring;
  bool has_spans, loads_elements, stores_elements, is_written;
} tl_tpu_storage_names;

typedef struct {
  const tl_buffer_info *buffer;
  MlirBlock scope;
  tl_c_expression index;
} tl_tpu_selection;

typedef struct {
  tl_job *job;
  tl_arena *arena;
  tl_printer printer;
  tl_code *code;
  const tl_executable_info *executable;
  const tl_kernel_info *kernel;
  tl_tpu_buffer_names *buffers;   // parallel to the kernel's
  tl_tpu_storage_names *storages; // parallel to the executable's
  tl_tpu_name *arguments;         // of coordinates and parameters; parallel to the kernel's
  tl_tpu_name *semaphores;        // parallel to the kernel's
  tl_tpu_name staging;
  TL_LIST(tl_tpu_selection) selections;
  MlirOperation strip; // the last `df.select_strip`
  int64_t smem_bytes;
  bool exchanges, has_rings, fetches_lines, is_handed_over;
} tl_tpu_thread;

// One block of a buffer, as the nearest `df.select_block` picks it.
typedef struct {
  const tl_buffer_info *buffer;
  tl_c_expression index;
  const char *ref;
} tl_tpu_block;

typedef struct {
  const char *name;
  bool (*print)(tl_tpu_thread *thread, MlirOperation op);
} tl_tpu_rule;

// Each ends with a NULL name.
extern const tl_tpu_rule tl_tpu_memory_rules[], tl_tpu_compute_rules[], tl_tpu_chip_rules[];

static inline const char *tl_tpu_use(tl_tpu_name *name) {
  name->is_used = true;
  return name->name;
}

// tpu_prepare.c
int64_t tl_tpu_block_count(const tl_buffer_info *buffer);
// A storage's batches, rows and columns with their padding. A flat one has one row.
void tl_tpu_padded_shape(const tl_storage_info *storage, int64_t shape[3]);
// The side of that shape which a dimension of the machine cuts, or -1.
int tl_tpu_cut_side(const tl_storage_info *storage, int dimension);
// The kernel's buffer of layout "scratch", or NULL.
const tl_buffer_info *tl_tpu_scratch(const tl_kernel_info *kernel);
// Where the lines around a buffer's rows land, block for block; NULL if they have no room.
const tl_buffer_info *tl_tpu_landing(tl_arena *arena, const tl_kernel_info *kernel,
                                     const tl_buffer_info *buffer);

// tpu_thread.c. `shape`, unless NULL, is what the block must be in tiles.
bool tl_tpu_find_block(tl_tpu_thread *thread, MlirOperation op, const char *key,
                       tl_page_layout layout, const int64_t *shape, tl_tpu_block *block);
tl_c_expression tl_tpu_operand(tl_tpu_thread *thread, MlirOperation op, int index);

// tpu_declare.c: names before the code is printed, and declarations for those that it used.
void tl_tpu_choose_names(tl_tpu_thread *thread);
bool tl_tpu_declare(tl_tpu_thread *thread, tl_code *code);
// Finishes what the slow paths have left open.
void tl_tpu_print_ending(tl_tpu_thread *thread);

// tpu_chips.c
void tl_tpu_declare_ring(const tl_tpu_thread *thread, tl_code *code, const tl_storage_info *storage,
                         const tl_tpu_storage_names *names);

#endif
