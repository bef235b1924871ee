// What a manifest asks of a machine, and whether the machine has it.
#include "runtime/manifest.h"
#include "support/integer.h"
#include "support/text.h"

#include <string.h>

#define MANIFEST ((tl_location){TL_MANIFEST_FILE})

static int64_t buffer_end(const tl_manifest_buffer *buffer) {
  return buffer->address + buffer->tiles * buffer->tile_bytes;
}

int tl_manifest_cores(const tl_manifest *manifest) {
  int64_t most = 0;
  TL_EACH (kernel, manifest->kernels) {
    int64_t cores = 1;
    for (int d = 0; d < kernel->dimension_count; d++)
      cores = tl_multiply(cores, kernel->cores[d]);
    most = tl_max(most, cores);
  }
  return (int)tl_min(most, INT32_MAX);
}

// The steps in which a storage holds its place.
typedef struct {
  int first, last;
} life;

static life *find_lives(tl_arena *arena, const tl_manifest *manifest) {
  life *lives = TL_NEW_ARRAY(arena, life, manifest->storages.count);
  for (int i = 0; i < manifest->storages.count; i++)
    lives[i] = (life){INT32_MAX, -1};
  TL_EACH (kernel, manifest->kernels)
    TL_EACH (argument, kernel->arguments)
      if (argument->kind == TL_PASS_STORAGE)
        lives[argument->index] =
            (life){(int)tl_min(lives[argument->index].first, kernel->step), kernel->step};
  return lives;
}

static int64_t shard_bytes(const tl_manifest_storage *storage) {
  return tl_held_bytes(&storage->local, storage->layout.page_bytes);
}

static int64_t shard_bytes_in_step(const tl_manifest *manifest, const life *lives, int step) {
  int64_t lasting = 0, passing = 0;
  for (int i = 0; i < manifest->storages.count; i++) {
    const tl_manifest_storage *storage = &manifest->storages.items[i];
    if (storage->local_offset < 0)
      lasting = tl_add(lasting, shard_bytes(storage));
    else if (lives[i].first <= step && step <= lives[i].last)
      passing = tl_max(passing, tl_add(storage->local_offset, shard_bytes(storage)));
  }
  return tl_add(lasting, passing);
}

int64_t *tl_manifest_shard_bytes(tl_arena *arena, const tl_manifest *manifest) {
  const life *lives = find_lives(arena, manifest);
  int64_t *bytes = TL_NEW_ARRAY(arena, int64_t, manifest->kernels.count);
  for (int k = 0; k < manifest->kernels.count; k++)
    bytes[k] = shard_bytes_in_step(manifest, lives, manifest->kernels.items[k].step);
  return bytes;
}

static int64_t buffer_bytes(const tl_manifest_kernel *kernel) {
  const tl_manifest_buffer *buffers = kernel->buffers.items;
  int count = kernel->buffers.count;
  return count ? buffer_end(&buffers[count - 1]) - buffers->address : 0;
}

int64_t tl_manifest_local_bytes(const tl_manifest *manifest) {
  tl_arena *arena = tl_arena_create();
  const int64_t *shards = tl_manifest_shard_bytes(arena, manifest);
  int64_t most = 0;
  for (int k = 0; k < manifest->kernels.count; k++)
    most = tl_max(most, tl_add(shards[k], buffer_bytes(&manifest->kernels.items[k])));
  tl_arena_destroy(arena);
  return most;
}

int64_t tl_storage_page_pitch(const tl_manifest_storage *storage, const tl_machine *machine) {
  const tl_offchip_memory *memory = &machine->offchip;
  int64_t alignment = tl_max(memory->read_alignment_bytes, memory->write_alignment_bytes);
  return tl_round_up(storage->layout.page_bytes, tl_max(alignment, 1));
}

static int64_t pages_of(const tl_manifest_storage *storage, const int64_t *shape) {
  int64_t elements = tl_multiply(tl_multiply(shape[0], shape[1]), shape[2]);
  return tl_ceil_divide(tl_dtype_bytes(storage->format, elements), storage->layout.page_bytes);
}

static int64_t bytes_in_each_bank(const tl_manifest_storage *storage, const tl_machine *machine) {
  if (storage->local.cut)
    return 0;
  int64_t shard_pages = storage->has_margin ? 0 : pages_of(storage, storage->shard_shape);
  int64_t pages = storage->shard_origins.count
                      ? tl_add(shard_pages, pages_of(storage, storage->window_shape))
                      : tl_layout_pages(&storage->layout);
  pages = tl_ceil_divide(pages, machine->offchip.banks_per_chip);
  return tl_multiply(pages, tl_storage_page_pitch(storage, machine));
}

static bool within_limit(tl_job *job, const tl_manifest_kernel *kernel, const char *what,
                         int64_t count, int64_t limit) {
  return count <= limit ||
         TL_FAIL(job, MANIFEST, "kernel `%s` needs %lld %s, and the machine has %lld", kernel->name,
                 (long long)count, what, (long long)limit);
}

static bool buffers_fit(tl_job *job, const tl_manifest_kernel *kernel,
                        const tl_local_memory *local) {
  int64_t first_free = local->reserved_bytes;
  TL_EACH (buffer, kernel->buffers) {
    if (buffer->address < first_free || buffer->address % tl_max(local->alignment_bytes, 1))
      return TL_FAIL(job, MANIFEST,
                     "buffer `%s` is at %lld; it must be at a multiple of %lld, from %lld on",
                     buffer->name, (long long)buffer->address, (long long)local->alignment_bytes,
                     (long long)first_free);
    first_free = buffer_end(buffer);
    if (!within_limit(job, kernel, "buffers", buffer->index + 1, local->buffer_limit) ||
        !within_limit(job, kernel, "bytes of local memory", first_free, local->size_bytes))
      return false;
    for (const tl_manifest_buffer *other = kernel->buffers.items; other < buffer; other++)
      if (other->index == buffer->index)
        return TL_FAIL(job, MANIFEST, "buffers `%s` and `%s` have the same index", other->name,
                       buffer->name);
  }
  return true;
}

static bool threads_fit(tl_job *job, const tl_manifest_kernel *kernel, const tl_machine *machine) {
  TL_EACH (thread, kernel->threads) {
    if (!within_limit(job, kernel, "movers", thread->mover + 1, machine->mover_count) ||
        !within_limit(job, kernel, "networks", thread->network + 1, machine->network_count))
      return false;
    for (const tl_manifest_thread *other = kernel->threads.items; other < thread; other++)
      if (other->mover == thread->mover)
        return TL_FAIL(job, MANIFEST, "threads `%s` and `%s` ask for the same processor",
                       other->name, thread->name);
  }
  return true;
}

static int cores_along(const tl_machine *machine, int dimension) {
  return dimension < machine->dimension_count ? machine->dimensions[dimension].size : 1;
}

static bool kernel_fits(tl_job *job, const tl_manifest_kernel *kernel, const tl_machine *machine) {
  const tl_local_memory *local = &machine->local;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    if (!within_limit(job, kernel, "cores in a line", kernel->origin[d] + kernel->cores[d],
                      cores_along(machine, d)))
      return false;
  TL_EACH (argument, kernel->arguments)
    if (argument->kind == TL_PASS_NETWORK_POSITION &&
        !within_limit(job, kernel, "cores in a line",
                      kernel->origin[argument->dimension] + argument->index + 1,
                      cores_along(machine, argument->dimension)))
      return false;
  return within_limit(job, kernel, "semaphores", kernel->semaphores.count,
                      local->semaphore_limit) &&
         within_limit(job, kernel, "arguments", kernel->arguments.count, local->argument_limit) &&
         buffers_fit(job, kernel, local) && threads_fit(job, kernel, machine);
}

static bool shards_fit(tl_job *job, const tl_manifest *manifest, const tl_machine *machine) {
  const life *lives = find_lives(job->arena, manifest);
  const tl_manifest_storage *storages = manifest->storages.items;
  for (int i = 0; i < manifest->storages.count; i++) {
    const tl_manifest_storage *own = &storages[i];
    if (own->local.cores[0] > cores_along(machine, 0) ||
        own->local.cores[1] > cores_along(machine, 1))
      return TL_FAIL(job, MANIFEST, "`%s` is sharded over more cores than %s has", own->name,
                     machine->name);
    for (int j = 0; j < i && own->local_offset >= 0; j++)
      if (storages[j].local_offset >= 0 && lives[i].first <= lives[j].last &&
          lives[j].first <= lives[i].last &&
          own->local_offset < tl_add(storages[j].local_offset, shard_bytes(&storages[j])) &&
          storages[j].local_offset < tl_add(own->local_offset, shard_bytes(own)))
        return TL_FAIL(job, MANIFEST, "`%s` and `%s` are in the same local memory at once",
                       storages[j].name, own->name);
  }
  int64_t bytes = tl_manifest_local_bytes(manifest);
  int64_t room = machine->local.size_bytes - machine->local.reserved_bytes;
  return bytes <= room ||
         TL_FAIL(job, MANIFEST, "buffers and shards take %lld bytes of a core, which has %lld free",
                 (long long)bytes, (long long)room);
}

static bool share_cores(const tl_manifest_kernel *a, const tl_manifest_kernel *b) {
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    if (a->origin[d] + a->cores[d] <= b->origin[d] || b->origin[d] + b->cores[d] <= a->origin[d])
      return false;
  return true;
}

static bool steps_fit(tl_job *job, const tl_manifest *manifest) {
  TL_EACH (kernel, manifest->kernels)
    for (const tl_manifest_kernel *other = manifest->kernels.items; other < kernel; other++)
      if (other->step == kernel->step && share_cores(kernel, other))
        return TL_FAIL(job, MANIFEST, "kernel `%s` cannot run beside `%s`, whose cores it uses",
                       kernel->name, other->name);
  return true;
}

bool tl_manifest_fits(tl_job *job, const tl_manifest *manifest, const tl_machine *machine) {
  if (strcmp(manifest->target, machine->target) != 0)
    return TL_FAIL(job, MANIFEST, "these kernels are for a %s chip, which %s is not",
                   manifest->target, machine->name);
  int64_t bank_bytes = 0;
  TL_EACH (storage, manifest->storages) {
    int chips = (int)tl_max(storage->shard_origins.count, 1);
    if (chips != machine->chip_count)
      return TL_FAIL(job, MANIFEST, "the chips that hold `%s` number %d, and %s has %d",
                     storage->name, chips, machine->name, machine->chip_count);
    bank_bytes = tl_add(bank_bytes, bytes_in_each_bank(storage, machine));
  }
  if (bank_bytes > machine->offchip.bank_bytes)
    return TL_FAIL(job, TL_NOWHERE, "the tensors take %s of each off-chip bank, which holds %s",
                   tl_format_bytes(job->arena, (double)bank_bytes),
                   tl_format_bytes(job->arena, (double)machine->offchip.bank_bytes));
  TL_EACH (kernel, manifest->kernels)
    if (!kernel_fits(job, kernel, machine))
      return false;
  return shards_fit(job, manifest, machine) && steps_fit(job, manifest);
}
