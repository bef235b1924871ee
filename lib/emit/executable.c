#include "emit/executable.h"

#include "emit/printer.h"
#include "emit/slice.h"
#include "support/integer.h"

#include <inttypes.h>
#include <string.h>

enum { EXECUTABLE_VERSION = 1 };

const char *const tl_page_layout_names[4] = {"tiles", "rows", "scratch", "temporaries"};
const char *const tl_holder_names[2] = {"holder column", "holder row"};

const tl_storage_info *tl_find_storage_info(const tl_executable_info *executable,
                                            const char *name) {
  TL_EACH (storage, executable->storages)
    if (!strcmp(storage->name, name))
      return storage;
  return NULL;
}

const tl_buffer_info *tl_find_buffer_info(const tl_kernel_info *kernel, const char *name) {
  TL_EACH (buffer, kernel->buffers)
    if (!strcmp(buffer->name, name))
      return buffer;
  return NULL;
}

const tl_buffer_info *tl_named_buffer(tl_job *job, const tl_kernel_info *kernel, MlirOperation op,
                                      const char *key) {
  const char *name = tl_get_string(job->arena, op, key);
  const tl_buffer_info *buffer = tl_find_buffer_info(kernel, name);
  if (!buffer)
    (void)TL_FAIL_AT(job, op, "@%s is not a buffer of this kernel; declare it", name);
  return buffer;
}

bool tl_check_layout(tl_job *job, MlirOperation op, const char *name, tl_page_layout given,
                     tl_page_layout needed) {
  return given == needed ||
         TL_FAIL_AT(job, op, "@%s has the layout \"%s\", and \"%s\" is needed here", name,
                    tl_page_layout_names[given], tl_page_layout_names[needed]);
}

int tl_find_argument(const tl_kernel_info *kernel, tl_argument_kind what, const char *name) {
  TL_EACH (argument, kernel->arguments)
    if (argument->what == what && !strcmp(argument->name, name))
      return (int)(argument - kernel->arguments.items);
  return -1;
}

static bool read_choice(tl_job *job, MlirOperation op, const char *key, const char *const *names,
                        int count, int *choice) {
  const char *given = tl_get_string(job->arena, op, key);
  *choice = tl_find_name(names, count, given);
  return *choice >= 0 || TL_FAIL_AT(job, op, "unknown %s '%s'; use %s", key, given,
                                    tl_join_names(job->arena, names, count));
}

static bool read_type(tl_job *job, MlirOperation op, const char *key, tl_dtype *type) {
  const char *given = tl_get_string(job->arena, op, key);
  return tl_dtype_parse(given, type) ||
         TL_FAIL_AT(job, op, "unknown %s '%s'; use one such as bf16, fp32 or i32", key, given);
}

static bool check_unique(tl_job *job, MlirOperation parent) {
  TL_EACH_OP (op, tl_op_block(parent, 0)) {
    const char *name = tl_get_string(job->arena, op, "sym_name");
    for (MlirOperation later = mlirOperationGetNextInBlock(op); name && !mlirOperationIsNull(later);
         later = mlirOperationGetNextInBlock(later))
      if (mlirIdentifierEqual(mlirOperationGetName(op), mlirOperationGetName(later)) &&
          mlirAttributeEqual(tl_attribute(op, "sym_name"), tl_attribute(later, "sym_name")))
        return TL_FAIL_AT(job, later, "@%s is declared twice; rename one", name);
  }
  return true;
}

static int64_t tile_bytes(const tl_machine *machine, tl_dtype format) {
  return tl_dtype_bytes(format, machine->matrix.tile_rows * machine->matrix.tile_columns);
}

static bool read_local_shards(tl_job *job, const tl_machine *machine, tl_storage_info *storage) {
  int count = tl_get_integers(storage->op, "df.local", (int64_t *)&storage->local, TL_SHARDS_WORDS);
  return count < 0 ||
         (count == TL_SHARDS_WORDS && tl_shards_are_valid(&storage->local) &&
          !machine->is_single_threaded) ||
         TL_FAIL_AT(job, storage->op, "'df.local' gives no shards that '%s' can hold",
                    machine->name);
}

static bool read_storage(tl_job *job, tl_executable_info *executable, MlirOperation op) {
  tl_storage_info storage = {op, tl_get_string(job->arena, op, "sym_name"),
                             .page_bytes = tl_get_integer(op, "page_bytes", 0)};
  tl_get_integers(op, "view", storage.view, TL_LENGTH(storage.view));
  tl_dtype host_type;
  int layout;
  if (!read_type(job, op, "dtype", &host_type) || !read_type(job, op, "format", &storage.format) ||
      !read_choice(job, op, "layout", tl_page_layout_names, TL_IN_SCRATCH, &layout))
    return false;
  storage.layout = layout;
  if (!tl_read_sharding(job, executable->machine, &storage) ||
      !read_local_shards(job, executable->machine, &storage))
    return false;
  int64_t needed = layout == TL_IN_TILES ? tile_bytes(executable->machine, storage.format)
                                         : tl_dtype_bytes(storage.format, storage.view[2]);
  if (storage.page_bytes < needed)
    return TL_FAIL_AT(job, op, "a page of @%s needs at least %" PRId64 " bytes", storage.name,
                      needed);
  TL_APPEND(job->arena, executable->storages, storage);
  return true;
}

static bool read_buffer(tl_job *job, const tl_machine *machine, tl_kernel_info *kernel,
                        MlirOperation op) {
  tl_buffer_info buffer = {tl_get_string(job->arena, op, "sym_name"),
                           .tiles = tl_get_integer(op, "tiles", 0),
                           .tile_bytes = tl_get_integer(op, "tile_bytes", 0),
                           .address = tl_get_integer(op, "address", 0)};
  int layout;
  if (!read_type(job, op, "format", &buffer.format) ||
      !read_choice(job, op, "layout", tl_page_layout_names, TL_LENGTH(tl_page_layout_names),
                   &layout))
    return false;
  buffer.layout = layout;
  tl_get_integers(op, "block", buffer.block, TL_LENGTH(buffer.block));
  if (layout < TL_IN_SCRATCH && buffer.tile_bytes != tile_bytes(machine, buffer.format))
    return TL_FAIL_AT(job, op, "a tile of %s takes %" PRId64 " bytes", tl_dtype_name(buffer.format),
                      tile_bytes(machine, buffer.format));
  if (tl_multiply(buffer.tiles, buffer.tile_bytes) > machine->local.size_bytes)
    return TL_FAIL_AT(job, op, "@%s is larger than local memory; give it fewer tiles", buffer.name);

  TL_APPEND(job->arena, kernel->buffers, buffer);
  tl_buffer_info *sorted = kernel->buffers.items;
  int at = kernel->buffers.count - 1;
  for (; at && sorted[at - 1].address > buffer.address; at--) {
    sorted[at] = sorted[at - 1];
    sorted[at].index = at;
  }
  buffer.index = at;
  sorted[at] = buffer;
  return true;
}

static bool is_source_taken(const tl_executable_info *executable, const char *source) {
  TL_EACH (kernel, executable->kernels)
    TL_EACH (thread, kernel->threads)
      if (!strcmp(thread->source, source))
        return true;
  return false;
}

static bool read_thread(tl_job *job, tl_executable_info *executable, tl_kernel_info *kernel,
                        MlirOperation op) {
  int64_t mover = tl_get_integer(op, "mover", -1);
  if (mover >= executable->machine->mover_count)
    return TL_FAIL_AT(job, op, "there is no mover %" PRId64 "; '%s' has %d", mover,
                      executable->machine->name, executable->machine->mover_count);
  TL_EACH (other, kernel->threads)
    if (other->mover == mover)
      return TL_FAIL_AT(job, op, "@%s runs on that processor already; merge the two", other->name);
  tl_thread_info thread = {op, tl_get_string(job->arena, op, "sym_name"), .mover = (int)mover};
  const char *stem = tl_format(job->arena, "%s_%s", tl_identifier(job->arena, kernel->name),
                               tl_identifier(job->arena, thread.name));
  thread.source = tl_format(job->arena, "%s.c", stem);
  for (int suffix = 2; is_source_taken(executable, thread.source); suffix++)
    thread.source = tl_format(job->arena, "%s_%d.c", stem, suffix);
  TL_APPEND(job->arena, kernel->threads, thread);
  return true;
}

static void pass(tl_job *job, tl_kernel_info *kernel, tl_argument_kind what, const char *name) {
  if (tl_find_argument(kernel, what, name) < 0)
    TL_APPEND(job->arena, kernel->arguments, (tl_argument_info){what, name});
}

static void add_parameter(tl_job *job, tl_executable_info *executable, const char *name,
                          double value) {
  TL_EACH (parameter, executable->parameters)
    if (!strcmp(parameter->name, name))
      return;
  TL_APPEND(job->arena, executable->parameters, (tl_parameter_info){name, value});
}

// Adds the storages and parameters that are used. Returns whether another core is addressed.
static bool pass_used(tl_job *job, tl_executable_info *executable, tl_kernel_info *kernel,
                      MlirOperation op) {
  const char *storage = tl_get_string(job->arena, op, "storage");
  if (storage && tl_find_storage_info(executable, storage))
    pass(job, kernel, TL_ARGUMENT_STORAGE, storage);
  if (tl_op_is(op, "df.parameter")) {
    const char *name = tl_get_string(job->arena, op, "label");
    add_parameter(job, executable, name, tl_get_real(op, "value", 0));
    pass(job, kernel, TL_ARGUMENT_PARAMETER, name);
  }
  bool addresses_cores = tl_op_is(op, "df.multicast") || tl_op_is(op, "df.signal_group") ||
                         tl_op_is(op, "df.send") || tl_op_is(op, "df.signal") ||
                         tl_op_is(op, "df.forward") || tl_op_is(op, "df.shift");
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    TL_EACH_OP (child, tl_op_block(op, region))
      addresses_cores |= pass_used(job, executable, kernel, child);
  return addresses_cores;
}

// Every row and column of cores that may hold a shard of the kernel's storages.
static void pass_holders(tl_job *job, const tl_executable_info *executable,
                         tl_kernel_info *kernel) {
  for (int d = 0; d < 2; d++) {
    int64_t cores = 0;
    TL_EACH (argument, kernel->arguments)
      if (argument->what == TL_ARGUMENT_STORAGE)
        cores = tl_max(cores, tl_find_storage_info(executable, argument->name)->local.cores[d]);
    for (int i = 0; i < cores; i++)
      TL_APPEND(job->arena, kernel->arguments,
                (tl_argument_info){TL_ARGUMENT_NETWORK_POSITION, tl_holder_names[d], d, i, true});
  }
}

static void choose_arguments(tl_job *job, tl_executable_info *executable, tl_kernel_info *kernel) {
  const tl_machine *machine = executable->machine;
  for (int d = 0; d < machine->dimension_count; d++)
    TL_APPEND(job->arena, kernel->arguments,
              (tl_argument_info){TL_ARGUMENT_COORDINATE, machine->dimensions[d].name, d});
  bool addresses_cores = pass_used(job, executable, kernel, kernel->op);
  pass_holders(job, executable, kernel);
  for (int d = 0; addresses_cores && d < machine->dimension_count; d++)
    for (int i = 0; i < kernel->cores[d]; i++)
      TL_APPEND(
          job->arena, kernel->arguments,
          (tl_argument_info){TL_ARGUMENT_NETWORK_POSITION, machine->dimensions[d].name, d, i});
}

static bool read_cores(tl_job *job, const tl_machine *machine, tl_kernel_info *kernel) {
  if (tl_get_integers(kernel->op, "cores", kernel->cores, TL_MAX_DIMENSIONS) !=
      machine->dimension_count)
    return TL_FAIL_AT(job, kernel->op, "'cores' needs %d sizes, one for each dimension of '%s'",
                      machine->dimension_count, machine->name);
  for (int d = 0; d < machine->dimension_count; d++)
    if (kernel->cores[d] < 1 || kernel->cores[d] > machine->dimensions[d].size)
      return TL_FAIL_AT(job, kernel->op, "a kernel takes 1 to %d cores along '%s'",
                        machine->dimensions[d].size, machine->dimensions[d].name);
  return true;
}

static bool check_origin(tl_job *job, const tl_machine *machine, const tl_kernel_info *kernel) {
  if (!tl_has_attribute(kernel->op, "origin"))
    return true;
  int64_t origin[TL_MAX_DIMENSIONS];
  bool fits =
      !machine->is_single_threaded &&
      tl_get_integers(kernel->op, "origin", origin, TL_MAX_DIMENSIONS) == machine->dimension_count;
  for (int d = 0; fits && d < machine->dimension_count; d++)
    fits = origin[d] >= 0 && origin[d] <= machine->dimensions[d].size - kernel->cores[d];
  return fits || TL_FAIL_AT(job, kernel->op, "the kernel cannot start at this 'origin' on '%s'",
                            machine->name);
}

static bool check_limit(tl_job *job, const tl_kernel_info *kernel, const char *what, int count,
                        int limit) {
  return count <= limit || TL_FAIL_AT(job, kernel->op, "@%s needs %d %s, and a core has %d",
                                      kernel->name, count, what, limit);
}

static bool read_kernel(tl_job *job, tl_executable_info *executable, MlirOperation op) {
  const tl_machine *machine = executable->machine;
  tl_kernel_info *kernel =
      TL_APPEND(job->arena, executable->kernels,
                (tl_kernel_info){op, tl_get_string(job->arena, op, "sym_name"),
                                 tl_get_string(job->arena, op, "plan"),
                                 .approximate = tl_has_attribute(op, "approximate"),
                                 .wide_accumulator = tl_has_attribute(op, "wide_accumulator")});
  int fidelity;
  if (!read_cores(job, machine, kernel) || !check_origin(job, machine, kernel) ||
      !check_unique(job, op) ||
      !read_choice(job, op, "fidelity", tl_fidelity_names, TL_FIDELITY_COUNT, &fidelity))
    return false;
  kernel->fidelity = fidelity;
  TL_EACH_OP (child, tl_op_block(op, 0)) {
    bool read = true;
    if (tl_op_is(child, "df.buffer"))
      read = read_buffer(job, machine, kernel, child);
    else if (tl_op_is(child, "df.thread"))
      read = read_thread(job, executable, kernel, child);
    else if (tl_op_is(child, "df.semaphore"))
      TL_APPEND(job->arena, kernel->semaphores, tl_get_string(job->arena, child, "sym_name"));
    else
      read = TL_FAIL_AT(job, child, "a kernel holds only buffers, semaphores and threads");
    if (!read)
      return false;
  }
  choose_arguments(job, executable, kernel);
  const tl_local_memory *local = &machine->local;
  return check_limit(job, kernel, "buffers", kernel->buffers.count, local->buffer_limit) &&
         check_limit(job, kernel, "semaphores", kernel->semaphores.count, local->semaphore_limit) &&
         check_limit(job, kernel, "arguments", kernel->arguments.count, local->argument_limit);
}

bool tl_read_executable(tl_job *job, MlirOperation module, const tl_machine *machine,
                        tl_executable_info *executable) {
  MlirOperation op = tl_find_child(module, "df.executable");
  if (mlirOperationIsNull(op))
    return TL_FAIL_AT(job, module, "there is no df.executable to emit; run --df-lower first");
  if (tl_get_integer(op, "version", 0) != EXECUTABLE_VERSION)
    return TL_FAIL_AT(job, op, "this compiler emits only executables of version %d",
                      EXECUTABLE_VERSION);
  *executable = (tl_executable_info){machine, tl_get_string(job->arena, op, "sym_name")};
  if (!check_unique(job, op))
    return false;
  TL_EACH_OP (child, tl_op_block(op, 0))
    if (tl_op_is(child, "df.storage") && !read_storage(job, executable, child))
      return false;
  TL_EACH_OP (child, tl_op_block(op, 0))
    if (tl_op_is(child, "df.kernel") && !read_kernel(job, executable, child))
      return false;
  return true;
}

bool tl_mask_strides(tl_job *job, MlirOperation op, int64_t strides[2]) {
  enum { STEEPEST = 1 << 15 };
  bool fits = tl_get_integers(op, "strides", strides, 2) == 2;
  for (int side = 0; side < 2; side++)
    fits = fits && strides[side] >= -STEEPEST && strides[side] <= STEEPEST;
  return fits || TL_FAIL_AT(job, op, "'strides' needs a row's stride and a column's, of at most %d",
                            STEEPEST);
}

const tl_buffer_info *tl_strip_of(tl_arena *arena, MlirOperation selection, MlirOperation op,
                                  const char *key, const tl_buffer_info *buffer) {
  if (mlirOperationIsNull(selection) || (tl_op_is(op, "df.matmul") && !strcmp(key, "rhs")))
    return NULL;
  if (tl_op_is(mlirOperationGetParentOperation(op), "df.map_tiles"))
    op = mlirOperationGetParentOperation(op);
  int64_t rows = tl_get_integer(selection, "rows", 1);
  if (!mlirBlockEqual(mlirOperationGetBlock(op), mlirOperationGetBlock(selection)) ||
      buffer->block[0] != tl_multiply(rows, tl_get_integer(selection, "count", 1)))
    return NULL;
  tl_buffer_info *strip = TL_NEW(arena, tl_buffer_info);
  *strip = *buffer;
  strip->block[0] = rows;
  return strip;
}
