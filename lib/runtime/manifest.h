// The manifest of a compiled folder, as docs/compiled-folder.md describes it.
#ifndef TL_RUNTIME_MANIFEST_H
#define TL_RUNTIME_MANIFEST_H

#include "machine/machine.h"
#include "runtime/resources/tileloom_layout.h"
#include "support/files.h"
#include "support/launch.h"

#define TL_MANIFEST_FILE "manifest.json"
enum { TL_MANIFEST_VERSION = 1 };

typedef struct {
  const char *name;
  tl_dtype dtype, format;
  int rank;
  int64_t shape[TL_MAX_RANK];
  tl_layout layout; // has passed tl_layout_problem
  bool read, written, steers;
  // On a slice: the batches, rows and columns of a shard, and where each chip's starts.
  int64_t shard_shape[3];
  // What a chip holds besides. Zero if the kernels work on the shard itself.
  int64_t window_shape[3];
  // With one, the shard lies so far into the window, and takes no room of its own.
  bool has_margin;
  int64_t margin[3];
  TL_LIST(const int64_t *) shard_origins;
  tl_local_shards local;
  // A local storage that only passes between kernels lies so far into the room that such storages
  // share, from the first step that uses it to the last. Otherwise -1.
  int64_t local_offset;
  const char *file; // of the folder, which holds a constant's contents; or NULL
} tl_manifest_storage;

typedef struct {
  const char *name;
  double value;
} tl_manifest_parameter;

typedef enum {
  TL_MANIFEST_TILES,
  TL_MANIFEST_ROWS,
  TL_MANIFEST_SCRATCH,
  TL_MANIFEST_TEMPORARIES
} tl_manifest_buffer_layout;

typedef struct {
  const char *name;
  int index;
  tl_dtype format;
  tl_manifest_buffer_layout layout;
  int64_t tiles, tile_bytes, address;
} tl_manifest_buffer;

typedef enum {
  TL_PASS_COORDINATE,
  TL_PASS_STORAGE,
  TL_PASS_PARAMETER,
  TL_PASS_NETWORK_POSITION,
  TL_PASS_HOLDER_POSITION
} tl_manifest_argument_kind;

typedef struct {
  tl_manifest_argument_kind kind;
  int dimension; // of a coordinate or a position
  int index;     // of a storage, a parameter, or the cores whose position is meant
} tl_manifest_argument;

typedef struct {
  const char *name, *source; // the source is among the files
  int mover, network;        // -1 for the compute thread
} tl_manifest_thread;

typedef struct {
  const char *name, *plan;
  int dimension_count, cores[TL_MAX_DIMENSIONS]; // 1 beyond the count
  int origin[TL_MAX_DIMENSIONS];
  int step; // the kernels of one step are neighbours in the list, and may run at once
  tl_fidelity fidelity;
  bool approximate, wide_accumulator;
  TL_LIST(tl_manifest_buffer) buffers;
  TL_LIST(const char *) semaphores;
  TL_LIST(tl_manifest_argument) arguments;
  TL_LIST(tl_manifest_thread) threads;
} tl_manifest_kernel;

typedef struct {
  const char *name, *hardware, *target, *architecture;
  TL_LIST(tl_manifest_storage) storages;
  TL_LIST(tl_manifest_parameter) parameters;
  TL_LIST(tl_manifest_kernel) kernels;
} tl_manifest;

// Reads the manifest among `files`, and checks that it is consistent in itself.
bool tl_manifest_read(tl_job *job, const tl_files *files, tl_manifest *manifest);
// Checks it against a machine: cores, threads, limits, and room in both memories.
bool tl_manifest_fits(tl_job *job, const tl_manifest *manifest, const tl_machine *machine);

// The most that any one kernel uses. Local bytes count buffers and shards, and not what the machine
// reserves.
int tl_manifest_cores(const tl_manifest *manifest);
int64_t tl_manifest_local_bytes(const tl_manifest *manifest);
// By kernel: what the tensors that lie in local memory take of a core while it runs.
int64_t *tl_manifest_shard_bytes(tl_arena *arena, const tl_manifest *manifest);
// A storage's pages are padded to the machine's alignment.
int64_t tl_storage_page_pitch(const tl_manifest_storage *storage, const tl_machine *machine);

#endif
