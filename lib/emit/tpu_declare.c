// The beginning and the end of a kernel: its arguments, arrays and semaphores.
#include "emit/tpu.h"

#include "support/integer.h"

#include <inttypes.h>

static tl_tpu_name take_name(tl_tpu_thread *thread, const char *stem, const char *suffix) {
  return (tl_tpu_name){tl_code_name(thread->code, tl_format(thread->arena, "%s%s", stem, suffix))};
}

void tl_tpu_choose_names(tl_tpu_thread *thread) {
  const tl_kernel_info *kernel = thread->kernel;
  const tl_executable_info *executable = thread->executable;
  thread->buffers = TL_NEW_ARRAY(thread->arena, tl_tpu_buffer_names, kernel->buffers.count);
  thread->storages = TL_NEW_ARRAY(thread->arena, tl_tpu_storage_names, executable->storages.count);
  thread->arguments = TL_NEW_ARRAY(thread->arena, tl_tpu_name, kernel->arguments.count);
  thread->staging = take_name(thread, "staging", "");
  thread->semaphores = TL_NEW_ARRAY(thread->arena, tl_tpu_name, kernel->semaphores.count);
  for (int i = 0; i < kernel->semaphores.count; i++)
    thread->semaphores[i] = take_name(thread, kernel->semaphores.items[i], "");
  TL_EACH (buffer, kernel->buffers) {
    thread->buffers[buffer->index].array = take_name(thread, buffer->name, "");
    thread->buffers[buffer->index].semaphores = take_name(thread, buffer->name, "_sem");
  }
  for (int i = 0; i < executable->storages.count; i++) {
    const char *name = executable->storages.items[i].name;
    thread->storages[i].hbm = take_name(thread, name, "_hbm");
    thread->storages[i].smem = take_name(thread, name, "_smem");
    thread->storages[i].flat = take_name(thread, name, "_flat");
    thread->storages[i].sharded = take_name(thread, name, "_sharded");
    thread->storages[i].origins = take_name(thread, name, "_origins");
    thread->storages[i].ring = take_name(thread, name, "_ring");
  }
  for (int i = 0; i < kernel->arguments.count; i++) {
    const tl_argument_info *argument = &kernel->arguments.items[i];
    if (argument->what != TL_ARGUMENT_STORAGE)
      thread->arguments[i] = take_name(thread, argument->name,
                                       argument->what == TL_ARGUMENT_COORDINATE ? "_index" : "");
  }
}

static void declare_arguments(const tl_tpu_thread *thread, tl_code *code) {
  for (int i = 0; i < thread->kernel->arguments.count; i++) {
    const tl_argument_info *argument = &thread->kernel->arguments.items[i];
    if (!thread->arguments[i].is_used)
      continue;
    if (argument->what == TL_ARGUMENT_COORDINATE)
      tl_code_line(code, "const int32_t %s = tl_axis_index(%d);", thread->arguments[i].name,
                   argument->dimension);
    else
      tl_code_line(code, "const float %s = tl_parameter(%d);", thread->arguments[i].name, i);
  }
}

static int argument_of(const tl_tpu_thread *thread, const tl_storage_info *storage) {
  return tl_find_argument(thread->kernel, TL_ARGUMENT_STORAGE, storage->name);
}

static void declare_hbm(const tl_tpu_thread *thread, tl_code *code, const tl_storage_info *storage,
                        const char *name) {
  bool is_shard = storage->has_shard && !storage->ring.leg_count;
  int64_t whole[3];
  tl_tpu_padded_shape(storage, whole);
  const int64_t *shape = is_shard             ? storage->shard_shape
                         : storage->has_shard ? storage->window_shape
                                              : whole;
  const char *leading =
      storage->layout == TL_IN_ROWS
          ? ""
          : tl_format(thread->arena, "%" PRId64 ", %" PRId64 ", ", shape[0], shape[1]);
  tl_code_line(code, "const tl_ref %s = tl_%s(%d); // %s[%s%" PRId64 "]", name,
               is_shard ? "shard" : "hbm", argument_of(thread, storage),
               tl_dtype_name(storage->format), leading, shape[2]);
}

static void declare_buffer(const tl_tpu_thread *thread, tl_code *code,
                           const tl_buffer_info *buffer) {
  const tl_tpu_buffer_names *names = &thread->buffers[buffer->index];
  const char *name = names->array.name, *format = tl_dtype_name(buffer->format);
  int64_t rows = buffer->block[0] * TL_TPU_TILE_SIDE, columns = buffer->block[1] * TL_TPU_TILE_SIDE;
  if (!names->array.is_used)
    return;
  if (buffer->layout == TL_IN_TILES) {
    tl_code_line(
        code, "const tl_ref %s = tl_vmem(\"%s\", \"%s\", %" PRId64 ", %" PRId64 ", %" PRId64 ");",
        name, name, format, tl_tpu_block_count(buffer), rows, columns);
  } else if (buffer->layout == TL_IN_ROWS) {
    tl_code_line(code,
                 "const tl_ref %s = tl_flat_vmem(\"%s\", \"%s\", %" PRId64 ", %" PRId64
                 " * %" PRId64 ");",
                 name, name, format, tl_tpu_block_count(buffer), rows, columns);
  } else {
    int blocks = thread->exchanges ? thread->executable->machine->chip_count + 1 : 1;
    int64_t pages = tl_max(buffer->tiles * buffer->tile_bytes / blocks / TL_TPU_PAGE_BYTES, 1);
    tl_code_line(code, "const tl_ref %s = tl_flat_vmem(\"%s\", \"fp32\", %d, %" PRId64 ");", name,
                 name, blocks, pages * TL_TPU_PAGE_BYTES / 4);
  }
  if (names->semaphores.is_used)
    tl_code_line(code, "const tl_semaphore %s = tl_dma_semaphores(\"%s\", %" PRId64 ");",
                 names->semaphores.name, names->semaphores.name, tl_tpu_block_count(buffer));
}

static void add_smem(tl_tpu_thread *thread, tl_text *fields, const tl_storage_info *storage,
                     const char *field, int64_t bytes) {
  tl_text_print(fields, ", .%s = tl_smem(\"%s_%s\", \"%s\", %" PRId64 ")", field,
                tl_identifier(thread->arena, storage->name), field, tl_dtype_name(storage->format),
                bytes / tl_dtype_bytes(storage->format, 1));
  thread->smem_bytes += bytes;
}

// The storages that have spans share out the scratch buffer.
static const char *staging_of(const tl_tpu_thread *thread, const tl_tpu_storage_names *names) {
  const tl_buffer_info *scratch = tl_tpu_scratch(thread->kernel);
  int64_t before = 0, sharers = 1;
  for (int i = 0; i < thread->executable->storages.count; i++)
    if (thread->storages[i].has_spans && &thread->storages[i] != names) {
      before += &thread->storages[i] < names;
      sharers++;
    }
  int64_t blocks = thread->exchanges ? thread->executable->machine->chip_count + 1 : 1;
  int64_t lines = scratch->tiles * scratch->tile_bytes / blocks / TL_TPU_PAGE_BYTES *
                  (TL_TPU_PAGE_BYTES / TL_TPU_LINE_BYTES) / sharers;
  int64_t words = tl_max(lines, 1) * TL_TPU_LINE_BYTES / 4;
  return tl_format(thread->arena, "tl_ds(tl_at(%s, 0), %" PRId64 ", %" PRId64 ")",
                   thread->buffers[scratch->index].array.name, before * words, words);
}

// What may change is fetched anew each time, so its window is as small as can be.
static void declare_flat(tl_tpu_thread *thread, tl_code *code, const tl_storage_info *storage,
                         const tl_tpu_storage_names *names) {
  tl_text fields = {thread->arena};
  if (names->has_spans)
    tl_text_print(&fields, ", .vmem = tl_bitcast(%s, %s)", staging_of(thread, names),
                  names->hbm.name);
  if (names->loads_elements)
    add_smem(thread, &fields, storage, "window",
             names->is_written ? TL_TPU_LINE_BYTES : TL_TPU_PAGE_BYTES);
  if (names->stores_elements) {
    add_smem(thread, &fields, storage, "run", TL_TPU_LINE_BYTES);
    add_smem(thread, &fields, storage, "line", TL_TPU_LINE_BYTES);
  }
  tl_code_line(code, "tl_flat %s = {.staging = &%s, .hbm = %s%s%s};", names->flat.name,
               thread->staging.name, names->hbm.name, tl_text_string(&fields),
               names->is_written ? ", .is_written = true" : "");
}

static void declare_sharded(const tl_tpu_thread *thread, tl_code *code,
                            const tl_storage_info *storage, const tl_tpu_storage_names *names) {
  tl_text origins = {thread->arena};
  TL_EACH (shard, storage->shards)
    tl_text_print(&origins, "%s{%" PRId64 ", %" PRId64 ", %" PRId64 ", %d}",
                  origins.length ? ", " : "", shard->origin[0], shard->origin[1], shard->origin[2],
                  shard->replica);
  tl_code_line(code, "const tl_origin %s[] = {%s};", names->origins.name, origins.data);
  tl_code_line(code, "const tl_sharded %s = {tl_shard(%d), %s, %d, %s};", names->sharded.name,
               argument_of(thread, storage), names->hbm.name, storage->shards.count,
               names->origins.name);
}

static void declare_views(tl_tpu_thread *thread, tl_code *code, const tl_storage_info *storage,
                          const tl_tpu_storage_names *names) {
  if (names->smem.is_used)
    tl_code_line(code, "const tl_ref %s = tl_scalar_prefetch(\"%s\", \"%s\", %s);",
                 names->smem.name, names->smem.name, tl_dtype_name(storage->format),
                 names->hbm.name);
  if (names->flat.is_used)
    declare_flat(thread, code, storage, names);
  if (names->sharded.is_used)
    declare_sharded(thread, code, storage, names);
  if (names->ring.is_used)
    tl_tpu_declare_ring(thread, code, storage, names);
}

bool tl_tpu_declare(tl_tpu_thread *thread, tl_code *code) {
  const tl_executable_info *executable = thread->executable;
  const tl_machine *machine = executable->machine;
  declare_arguments(thread, code);
  for (int i = 0; i < executable->storages.count; i++)
    if (thread->storages[i].hbm.is_used)
      declare_hbm(thread, code, &executable->storages.items[i], thread->storages[i].hbm.name);
  TL_EACH (buffer, thread->kernel->buffers)
    declare_buffer(thread, code, buffer);
  for (int i = 0; i < thread->kernel->semaphores.count; i++)
    if (thread->semaphores[i].is_used)
      tl_code_line(code, "const tl_semaphore %s = tl_regular_semaphores(\"%s\", 1);",
                   thread->semaphores[i].name, thread->semaphores[i].name);
  if (thread->staging.is_used)
    tl_code_line(code, "tl_staging %s = tl_begin_staging();", thread->staging.name);
  for (int i = 0; i < executable->storages.count; i++)
    declare_views(thread, code, &executable->storages.items[i], &thread->storages[i]);
  return thread->smem_bytes <= machine->local.scalar_bytes ||
         TL_FAIL_AT(thread->job, thread->kernel->op,
                    "@%s needs %" PRId64 " bytes of SMEM, and a core has %" PRId64,
                    thread->kernel->name, thread->smem_bytes, machine->local.scalar_bytes);
}

void tl_tpu_print_ending(tl_tpu_thread *thread) {
  bool takes_turns = false;
  for (int i = 0; i < thread->executable->storages.count; i++) {
    const tl_tpu_storage_names *names = &thread->storages[i];
    takes_turns |= names->is_written;
    if (names->is_written)
      tl_code_line(thread->code, "tl_flush_elements(&%s);", names->flat.name);
  }
  if (takes_turns)
    tl_code_line(thread->code, "tl_pass_turn(&%s);", thread->staging.name);
}
