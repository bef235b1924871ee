// kernels.py: the storages, and each kernel's declaration around its body.
#include "emit/pallas.h"

#include "support/integer.h"
#include "support/resource.h"

#include <inttypes.h>
#include <string.h>

enum { WORD_BYTES = 4 };

// Python's keywords that C lacks, and the names that printed code relies on.
static const char reserved_names[] =
    "as async await def del elif except finally from global import in is lambda nonlocal pass "
    "raise with yield carry jnp lax parameters pl pltpu position program tl";

// The formats that VMEM can hold.
static const char *const vector_types[TL_DTYPE_COUNT] = {
    [TL_I1] = "jnp.int8",
    [TL_I8] = "jnp.int8",
    [TL_I16] = "jnp.int16",
    [TL_I32] = "jnp.int32",
    [TL_FP8_E4M3] = "jnp.float8_e4m3fn",
    [TL_FP8_E5M2] = "jnp.float8_e5m2",
    [TL_FP16] = "jnp.float16",
    [TL_BF16] = "jnp.bfloat16",
    [TL_FP32] = "jnp.float32",
};

static const char *integer_tuple(tl_arena *arena, MlirOperation op, const char *key) {
  int count = tl_get_integers(op, key, NULL, 0);
  int64_t *values = TL_NEW_ARRAY(arena, int64_t, count);
  tl_get_integers(op, key, values, count);
  tl_text list = {arena};
  for (int i = 0; i < count; i++)
    tl_python_item(&list, "%" PRId64, values[i]);
  return tl_python_tuple(&list, count);
}

// For each dimension of the view, the chip axes that cut it, slowest first.
static const char *cuts_of(tl_arena *arena, const tl_machine *machine,
                           const tl_storage_info *storage) {
  tl_text cuts = {arena};
  for (int side = 0; side < TL_LENGTH(storage->view); side++) {
    tl_text axes = {arena};
    int count = 0;
    for (int d = machine->dimension_count - 1; d >= 0; d--)
      if (machine->dimensions[d].spans_chips && storage->sharding[d] == side) {
        tl_python_item(&axes, "%s", tl_python_string(arena, machine->dimensions[d].name));
        count++;
      }
    tl_python_item(&cuts, "%s", tl_python_tuple(&axes, count));
  }
  return cuts.data;
}

static const char *ring_of(tl_arena *arena, const tl_machine *machine,
                           const tl_storage_info *storage) {
  const tl_ring_info *ring = &storage->ring;
  tl_text axes = {arena}, fields = {arena};
  for (int i = 0; i < ring->leg_count; i++)
    tl_python_item(&axes, "%s", tl_python_string(arena, machine->dimensions[ring->legs[i]].name));
  tl_python_item(&fields, "%s, chips=%" PRId64 ", hops=%" PRId64 ", slots=%" PRId64,
                 tl_python_tuple(&axes, ring->leg_count), ring->chips, ring->hops, ring->slots);
  if (ring->has_halo)
    tl_python_item(&fields, "halo=%s", integer_tuple(arena, storage->op, "halo"));
  else
    tl_python_item(&fields, "rounds=%" PRId64 ", pieces=%" PRId64 ", closed=%s", ring->rounds,
                   ring->pieces, ring->is_closed ? "True" : "False");
  return tl_format(arena, "tl.Ring(%s)", fields.data);
}

// The fields that place a storage on a slice.
static const char *sharding_of(tl_arena *arena, const tl_machine *machine,
                               const tl_storage_info *storage) {
  tl_text text = {arena};
  if (storage->is_sharded)
    tl_text_print(&text, ", cuts=(%s)", cuts_of(arena, machine, storage));
  if (storage->has_shard)
    tl_text_print(&text, ", shard=%s", integer_tuple(arena, storage->op, "shard"));
  if (storage->ring.leg_count)
    tl_text_print(&text, ", window=(%" PRId64 ", %" PRId64 ", %" PRId64 "), ring=%s",
                  storage->window[0], storage->window[1], storage->window[2],
                  ring_of(arena, machine, storage));
  return tl_text_string(&text);
}

static bool print_storage(tl_job *job, tl_code *file, const tl_machine *machine,
                          const tl_storage_info *storage) {
  tl_arena *arena = job->arena;
  MlirOperation op = storage->op;
  bool is_in_rows = storage->layout == TL_IN_ROWS;
  if (!vector_types[storage->format] && !(is_in_rows && storage->format == TL_I64))
    return TL_FAIL_AT(job, op, "Pallas cannot hold '%s' as %s; use a format such as bf16 or fp32",
                      storage->name, tl_dtype_name(storage->format));
  if (is_in_rows && tl_get_integer(op, "elements", 0) > INT32_MAX)
    return TL_FAIL_AT(job, op, "'%s' is not moved by tiles, so it may have at most %d elements",
                      storage->name, INT32_MAX);
  const char *contents = tl_get_string(arena, op, "df.file");
  tl_python_line(file, "%s: tl.Storage(%s, %s, format=\"%s\", layout=\"%s\", view=%s%s%s%s%s),",
                 tl_python_string(arena, storage->name),
                 tl_python_string(arena, tl_get_string(arena, op, "dtype")),
                 integer_tuple(arena, op, "shape"), tl_dtype_name(storage->format),
                 tl_page_layout_names[storage->layout], integer_tuple(arena, op, "view"),
                 tl_has_attribute(op, "read") ? ", read=True" : "",
                 tl_has_attribute(op, "written") ? ", written=True" : "",
                 contents ? tl_format(arena, ", file=%s", tl_python_string(arena, contents)) : "",
                 sharding_of(arena, machine, storage));
  return true;
}

static bool print_program(tl_job *job, tl_code *file, const tl_executable_info *executable) {
  tl_arena *arena = job->arena;
  const tl_machine *machine = executable->machine;
  tl_python_line(file, "program = tl.Program(");
  tl_code_indent(file);
  tl_python_line(file, "storages={");
  tl_code_indent(file);
  TL_EACH (storage, executable->storages)
    if (!print_storage(job, file, machine, storage))
      return false;
  tl_code_outdent(file);
  tl_python_line(file, "},");
  tl_text parameters = {arena}, chips = {arena};
  TL_EACH (parameter, executable->parameters)
    tl_python_item(&parameters, "%s: %s", tl_python_string(arena, parameter->name),
                   tl_python_float(arena, (float)parameter->value));
  for (int d = 0; d < machine->dimension_count; d++)
    if (machine->dimensions[d].spans_chips && machine->chip_count > 1)
      tl_python_item(&chips, "%s: %d", tl_python_string(arena, machine->dimensions[d].name),
                     machine->dimensions[d].size);
  if (parameters.length)
    tl_python_line(file, "parameters={%s},", parameters.data);
  if (chips.length)
    tl_python_line(file, "chips={%s},", chips.data);
  if (machine->architecture)
    tl_python_line(file, "architecture=%s,", tl_python_string(arena, machine->architecture));
  tl_python_line(file, "vmem_bytes=%" PRId64 ",",
                 machine->local.size_bytes - machine->local.reserved_bytes);
  tl_code_outdent(file);
  tl_python_line(file, ")");
  return true;
}

static bool name_buffer(tl_pallas_kernel *kernel, const tl_buffer_info *info) {
  tl_pallas_buffer *buffer = &kernel->buffers[info->index];
  *buffer = (tl_pallas_buffer){info, .selected = "0"};
  if (info->layout != TL_IN_TILES && info->layout != TL_IN_ROWS)
    return true;
  int64_t block_tiles = tl_multiply(info->block[0], info->block[1]);
  if (!vector_types[info->format] || block_tiles < 1 || info->tiles % block_tiles)
    return TL_FAIL_AT(
        kernel->job, kernel->info->op,
        "@%s must hold whole blocks of a given 'block', in at most 32 bits an element", info->name);
  buffer->name = tl_code_name(&kernel->code, info->name);
  buffer->semaphores = tl_code_name(&kernel->code, tl_format(kernel->arena, "%s_sems", info->name));
  return true;
}

static bool choose_names(tl_pallas_kernel *kernel) {
  const tl_executable_info *executable = kernel->executable;
  kernel->storages = TL_NEW_ARRAY(kernel->arena, tl_pallas_storage, executable->storages.count);
  kernel->buffers = TL_NEW_ARRAY(kernel->arena, tl_pallas_buffer, kernel->info->buffers.count);
  for (int i = 0; i < executable->storages.count; i++) {
    const tl_storage_info *info = &executable->storages.items[i];
    kernel->storages[i].info = info;
    if (tl_find_argument(kernel->info, TL_ARGUMENT_STORAGE, info->name) >= 0)
      kernel->storages[i].name = tl_code_name(&kernel->code, info->name);
  }
  kernel->semaphores = TL_NEW_ARRAY(kernel->arena, const char *, kernel->info->semaphores.count);
  for (int i = 0; i < kernel->info->semaphores.count; i++)
    kernel->semaphores[i] = tl_code_name(&kernel->code, kernel->info->semaphores.items[i]);
  int64_t bytes = 0;
  TL_EACH (info, kernel->info->buffers) {
    bytes = tl_add(bytes, tl_multiply(info->tiles, info->tile_bytes));
    if (!name_buffer(kernel, info))
      return false;
  }
  // Nothing else would notice before the kernel reaches a TPU.
  const tl_local_memory *local = &executable->machine->local;
  return bytes <= local->size_bytes - local->reserved_bytes ||
         TL_FAIL_AT(
             kernel->job, kernel->info->op, "@%s needs %s of VMEM, and a core has %s",
             kernel->info->name, tl_format_bytes(kernel->arena, (double)bytes),
             tl_format_bytes(kernel->arena, (double)(local->size_bytes - local->reserved_bytes)));
}

// Prints `key=(names)` for the chosen storages, and appends them to `arguments` unless it is NULL.
static void print_storage_names(const tl_pallas_kernel *kernel, tl_code *file, const char *key,
                                const bool *chosen, tl_text *arguments) {
  tl_text names = {kernel->arena};
  int count = 0;
  for (int i = 0; i < kernel->executable->storages.count; i++) {
    if (!chosen[i])
      continue;
    count++;
    tl_python_item(&names, "%s", tl_python_string(kernel->arena, kernel->storages[i].info->name));
    if (arguments)
      tl_python_item(arguments, "%s", kernel->storages[i].name);
  }
  if (count)
    tl_python_line(file, "%s=%s,", key, tl_python_tuple(&names, count));
}

// Read-only storages that are loaded by element go to SMEM while half of it is free, those that
// steer first. The compiler keeps its own scalars in the rest.
static bool *choose_prefetched(const tl_pallas_kernel *kernel) {
  int count = kernel->executable->storages.count;
  bool *chosen = TL_NEW_ARRAY(kernel->arena, bool, count);
  int64_t room = kernel->executable->machine->local.scalar_bytes / 2;
  for (int steers = 1; steers >= 0; steers--)
    for (int i = 0; i < count; i++) {
      const tl_storage_info *info = kernel->storages[i].info;
      int64_t bytes = tl_multiply(tl_get_integer(info->op, "elements", 0),
                                  info->format == TL_I64 ? 2 * WORD_BYTES : WORD_BYTES);
      if (kernel->storages[i].is_loaded_by_element && !tl_has_attribute(info->op, "written") &&
          tl_has_attribute(info->op, "steers") == steers && bytes <= room) {
        chosen[i] = true;
        room -= bytes;
      }
    }
  return chosen;
}

static void print_scratch(const tl_pallas_kernel *kernel, tl_code *file, tl_text *arguments) {
  tl_python_line(file, "scratch=(");
  tl_code_indent(file);
  for (int i = 0; i < kernel->info->buffers.count; i++) {
    const tl_pallas_buffer *buffer = &kernel->buffers[i];
    if (!buffer->name)
      continue;
    const int64_t *block = buffer->info->block;
    int64_t slots = buffer->info->tiles / (block[0] * block[1]);
    tl_python_line(file, "pltpu.VMEM((%" PRId64 ", %" PRId64 ", %" PRId64 "), %s),  # %s", slots,
                   block[0] * TL_PALLAS_TILE_SIDE, block[1] * TL_PALLAS_TILE_SIDE,
                   vector_types[buffer->info->format], buffer->name);
    tl_python_item(arguments, "%s", buffer->name);
    if (!buffer->is_transferred)
      continue;
    tl_python_line(file, "pltpu.SemaphoreType.DMA((%" PRId64 ",)),", slots);
    tl_python_item(arguments, "%s", buffer->semaphores);
  }
  for (int i = 0; i < kernel->info->semaphores.count; i++) {
    tl_python_line(file, "pltpu.SemaphoreType.REGULAR,");
    tl_python_item(arguments, "%s", kernel->semaphores[i]);
  }
  tl_code_outdent(file);
  tl_python_line(file, "),");
}

static void print_kernel_fields(const tl_pallas_kernel *kernel, tl_code *file, tl_text *arguments) {
  const tl_machine *machine = kernel->executable->machine;
  tl_text cores = {kernel->arena};
  for (int d = 0; d < machine->dimension_count; d++)
    tl_python_item(&cores, "%s: %" PRId64,
                   tl_python_string(kernel->arena, machine->dimensions[d].name),
                   kernel->info->cores[d]);
  tl_python_line(file, "plan=%s,", tl_python_string(kernel->arena, kernel->info->plan));
  tl_python_line(file, "cores={%s},", cores.data);
  bool *used = TL_NEW_ARRAY(kernel->arena, bool, kernel->executable->storages.count);
  for (int i = 0; i < kernel->executable->storages.count; i++)
    used[i] = kernel->storages[i].name;
  tl_python_item(arguments, "position, parameters");
  print_storage_names(kernel, file, "storages", used, arguments);
  for (int i = 0; i < kernel->executable->storages.count; i++) {
    used[i] = kernel->storages[i].ring;
    if (used[i])
      tl_python_item(arguments, "%s", kernel->storages[i].ring);
  }
  print_storage_names(kernel, file, "rings", used, NULL);
  print_storage_names(kernel, file, "prefetched", choose_prefetched(kernel), NULL);
  print_scratch(kernel, file, arguments);
  if (kernel->longest_span)
    tl_python_line(file, "longest_span=%" PRId64 ",", kernel->longest_span);
  if (kernel->reaches_chips)
    tl_python_line(file, "reaches_chips=True,");
  if (kernel->rewrites_windows || kernel->reaches_chips)
    tl_python_line(file, "one_core_at_a_time=True,");
}

static void print_exchange_fields(const tl_pallas_kernel *kernel, tl_code *file,
                                  tl_text *arguments) {
  int count = kernel->executable->storages.count;
  bool *gathered = TL_NEW_ARRAY(kernel->arena, bool, count);
  bool *collected = TL_NEW_ARRAY(kernel->arena, bool, count);
  for (int i = 0; i < count; i++) {
    gathered[i] = kernel->storages[i].is_gathered;
    collected[i] = kernel->storages[i].is_collected;
  }
  print_storage_names(kernel, file, "gathered", gathered, arguments);
  print_storage_names(kernel, file, "collected", collected, arguments);
}

static bool is_exchange(const tl_pallas_kernel *kernel) {
  for (int i = 0; i < kernel->executable->storages.count; i++)
    if (kernel->storages[i].is_gathered || kernel->storages[i].is_collected)
      return true;
  return false;
}

// On a slice, a working copy exists once it is gathered. `gathered` lasts from kernel to kernel.
static bool check_exchanges(const tl_pallas_kernel *kernel, MlirOperation thread, bool *gathered) {
  bool is_on_slice = kernel->executable->machine->chip_count > 1;
  TL_EACH_OP (op, tl_op_block(thread, 0))
    if (is_exchange(kernel) &&
        (!is_on_slice || (!tl_op_is(op, "df.all_gather") && !tl_op_is(op, "df.collect"))))
      return TL_FAIL_AT(kernel->job, op, "exchanges need a slice, and a kernel of their own");
  for (int i = 0; i < kernel->executable->storages.count && is_on_slice; i++) {
    const tl_pallas_storage *storage = &kernel->storages[i];
    gathered[i] |= storage->is_gathered || storage->ring ||
                   (storage->info->has_shard && !storage->info->ring.leg_count);
    if (kernel->storages[i].name && !gathered[i])
      return TL_FAIL_AT(kernel->job, thread, "@%s has no working copy; df.all_gather it first",
                        kernel->storages[i].info->name);
  }
  return true;
}

static bool print_kernel(tl_job *job, tl_code *file, const tl_executable_info *executable,
                         const tl_kernel_info *info, bool *gathered) {
  tl_arena *arena = job->arena;
  if (info->threads.count != 1 || info->threads.items[0].mover >= 0)
    return TL_FAIL_AT(job, info->op, "a Pallas kernel has one thread, without 'mover'");
  MlirOperation thread = info->threads.items[0].op;
  tl_pallas_kernel kernel = {job, arena, executable, info, {arena, {arena}, 1, reserved_names}};
  if (!choose_names(&kernel) || !tl_pallas_print_body(&kernel, thread) ||
      !check_exchanges(&kernel, thread, gathered))
    return false;

  // The declaration comes last, when it is known what the body uses.
  tl_text arguments = {arena};
  tl_python_gap(file);
  tl_python_line(file, "\n@program.%s(", is_exchange(&kernel) ? "exchange" : "kernel");
  tl_code_indent(file);
  (is_exchange(&kernel) ? print_exchange_fields : print_kernel_fields)(&kernel, file, &arguments);
  tl_code_outdent(file);
  tl_python_line(file, ")");
  tl_python_line(file, "def %s(%s):", tl_code_name(file, info->name), tl_text_string(&arguments));
  tl_text_append(&file->text, kernel.code.text.data, kernel.code.text.length);
  return true;
}

static void add_support_files(tl_job *job, tl_files *files) {
  static const char folder[] = "lib/emit/resources/pallas/";
  for (const tl_resource *resource = tl_resources; resource->path; resource++)
    if (!strncmp(resource->path, folder, strlen(folder)))
      tl_files_add_text(job->arena, files, resource->path + strlen(folder), resource->text);
}

bool tl_pallas_emit(tl_job *job, const tl_executable_info *executable, tl_files *files) {
  tl_arena *arena = job->arena;
  const tl_machine *machine = executable->machine;
  if (!machine->is_single_threaded || machine->matrix.tile_rows != TL_PALLAS_TILE_SIDE ||
      machine->matrix.tile_columns != TL_PALLAS_TILE_SIDE)
    return TL_FAIL(job, TL_NOWHERE,
                   "Pallas kernels need single-threaded cores with 128 x 128 tiles, which '%s' "
                   "lacks; use a TPU such as tpu-v5e",
                   machine->name);
  TL_EACH (kernel, executable->kernels)
    TL_EACH (thread, kernel->threads)
      if (tl_has_attribute(thread->op, "scalar_code"))
        return TL_FAIL_AT(job, thread->op,
                          "scalar code has no Pallas form; use --emit tpu, or change the kernel so "
                          "that a tile program expresses it");
  tl_code file = {arena, {arena}, 0, reserved_names};
  // Python takes its encoding from a first comment that says "coding:", even within quotes.
  tl_text_print(&file.text,
                "# %s for %s, printed by TileLoom.\n"
                "# Call `program` on a dictionary of arrays, or use run.py.\n\n"
                "import jax.numpy as jnp\n"
                "from jax import lax\n"
                "from jax.experimental import pallas as pl\n"
                "from jax.experimental.pallas import tpu as pltpu\n\n"
                "import tileloom_pallas as tl\n\n",
                tl_identifier(arena, executable->name), machine->name);
  if (!print_program(job, &file, executable))
    return false;
  bool *gathered = TL_NEW_ARRAY(arena, bool, executable->storages.count);
  TL_EACH (info, executable->kernels)
    if (!print_kernel(job, &file, executable, info, gathered))
      return false;
  while (file.text.data[file.text.length - 2] == '\n')
    file.text.data[--file.text.length] = '\0';
  tl_files_add_text(arena, files, "kernels.py", file.text.data);
  add_support_files(job, files);
  return true;
}
