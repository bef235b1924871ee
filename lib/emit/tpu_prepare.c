// What the per-core program leaves to a TPU: padding, shards, and room for its slow paths.
#include "emit/tpu.h"

#include "support/integer.h"

#include <inttypes.h>

enum { STAGING_BYTES = 64 * 1024, MOST_MERGED_BYTES = 1024 * 1024 };

int64_t tl_tpu_block_count(const tl_buffer_info *buffer) {
  return buffer->tiles / tl_multiply(buffer->block[0], buffer->block[1]);
}

static int64_t page_elements(const tl_storage_info *storage) {
  return TL_TPU_PAGE_BYTES / tl_dtype_bytes(storage->format, 1);
}

void tl_tpu_padded_shape(const tl_storage_info *storage, int64_t shape[3]) {
  bool is_flat = storage->layout == TL_IN_ROWS;
  int64_t elements = tl_max(tl_get_integer(storage->op, "elements", 0), 1);
  shape[0] = is_flat ? 1 : storage->view[0];
  shape[1] = is_flat ? 1 : tl_round_up(storage->view[1], TL_TPU_TILE_SIDE);
  shape[2] = is_flat ? tl_round_up(elements, page_elements(storage))
                     : tl_round_up(storage->view[2], TL_TPU_TILE_SIDE);
}

const tl_buffer_info *tl_tpu_scratch(const tl_kernel_info *kernel) {
  TL_EACH (buffer, kernel->buffers)
    if (buffer->layout == TL_IN_SCRATCH)
      return buffer;
  return NULL;
}

// A flat array has only one side to cut, whichever the view's is.
int tl_tpu_cut_side(const tl_storage_info *storage, int dimension) {
  int side = (int)storage->sharding[dimension];
  return side >= 0 && storage->layout == TL_IN_ROWS ? 2 : side;
}

void tl_tpu_halo_margin(const tl_storage_info *storage, int64_t margin[3]) {
  int64_t scale = storage->layout == TL_IN_ROWS ? storage->view[2] : 1;
  margin[0] = margin[1] = margin[2] = 0;
  if (storage->ring.has_halo)
    margin[tl_tpu_cut_side(storage, (int)storage->ring.legs[0])] = storage->ring.halo[0] * scale;
}

// Numbers the chip along each side that is cut and, in `places[3]`, among the replicas.
static void place_chip(const tl_machine *machine, const tl_storage_info *storage, int chip,
                       int64_t places[4], int64_t counts[4]) {
  int coordinates[TL_MAX_DIMENSIONS];
  tl_core_coordinates(machine, chip * (machine->core_count / machine->chip_count), coordinates);
  for (int side = 0; side < 4; side++) {
    places[side] = 0;
    counts[side] = 1;
  }
  for (int d = 0; d < machine->dimension_count; d++) {
    int side = tl_tpu_cut_side(storage, d) < 0 ? 3 : tl_tpu_cut_side(storage, d);
    places[side] += counts[side] * coordinates[d];
    counts[side] *= machine->dimensions[d].spans_chips ? machine->dimensions[d].size : 1;
  }
}

// Sides of the view, as those of the array. Only a side that is not cut may need padding.
static void lay_out(const tl_storage_info *storage, const int64_t *sides, int64_t shape[3]) {
  bool is_flat = storage->layout == TL_IN_ROWS;
  int64_t whole[3];
  tl_tpu_padded_shape(storage, whole);
  shape[0] = is_flat ? 1 : sides[0];
  shape[1] = is_flat ? 1 : tl_round_up(sides[1], TL_TPU_TILE_SIDE);
  shape[2] = is_flat ? tl_multiply(sides[1], sides[2]) : tl_round_up(sides[2], TL_TPU_TILE_SIDE);
  if (is_flat && sides[1] == storage->view[1] && !storage->ring.leg_count)
    shape[2] = whole[2];
}

static void cut_into_shards(tl_job *job, const tl_machine *machine, tl_storage_info *storage) {
  bool is_flat = storage->layout == TL_IN_ROWS;
  int64_t whole[3], places[4], counts[4];
  int64_t units[3] = {1, is_flat ? 1 : TL_TPU_TILE_SIDE,
                      is_flat ? page_elements(storage) : TL_TPU_TILE_SIDE};
  tl_tpu_padded_shape(storage, whole);
  if (storage->has_shard)
    lay_out(storage, storage->shard, storage->shard_shape);
  if (storage->ring.leg_count)
    lay_out(storage, storage->window, storage->window_shape);
  for (int chip = 0; chip < machine->chip_count; chip++) {
    place_chip(machine, storage, chip, places, counts);
    tl_shard_info shard = {.replica = (int)places[3]};
    for (int side = 0; side < 3; side++) {
      if (!storage->has_shard)
        storage->shard_shape[side] =
            tl_round_up(tl_ceil_divide(whole[side], counts[side]), units[side]);
      shard.origin[side] = places[side] * storage->shard_shape[side];
    }
    TL_APPEND(job->arena, storage->shards, shard);
  }
}

static bool prepare_storage(tl_job *job, const tl_machine *machine, tl_storage_info *storage) {
  if (tl_dtype_is_block(storage->format) ||
      (storage->layout == TL_IN_TILES && tl_dtype_bytes(storage->format, 1) > 4))
    return TL_FAIL_AT(job, storage->op, "a TPU cannot hold @%s as %s %s; use bf16 or fp32",
                      storage->name, tl_dtype_name(storage->format),
                      tl_page_layout_names[storage->layout]);
  storage->in_lanes = true;
  storage->page_bytes = TL_TPU_PAGE_BYTES;
  if (machine->chip_count == 1)
    return true;
  if (!storage->is_sharded)
    return TL_FAIL_AT(job, storage->op, "@%s needs a 'sharding' over the %d chips of '%s'",
                      storage->name, machine->chip_count, machine->name);
  cut_into_shards(job, machine, storage);
  return true;
}

static bool contains(MlirOperation op, const char *name) {
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    TL_EACH_OP (child, tl_op_block(op, region))
      if (contains(child, name))
        return true;
  return tl_op_is(op, name);
}

static int64_t end_of_buffers(const tl_machine *machine, const tl_kernel_info *kernel) {
  int64_t end = machine->local.reserved_bytes;
  TL_EACH (buffer, kernel->buffers)
    end = tl_max(end, tl_add(buffer->address, buffer->tiles * buffer->tile_bytes));
  return end;
}

// Spans pass through the scratch buffer, and `df.collect` merges in it a block from each chip.
static void add_scratch(tl_job *job, const tl_machine *machine, tl_kernel_info *kernel) {
  bool collects = contains(kernel->op, "df.collect");
  bool stages = contains(kernel->op, "df.read_span") || contains(kernel->op, "df.write_span") ||
                contains(kernel->op, "df.read_rows") || contains(kernel->op, "df.write_rows");
  if (tl_tpu_scratch(kernel) || !(collects || stages))
    return;
  int64_t address = tl_round_up(end_of_buffers(machine, kernel), TL_TPU_PAGE_BYTES);
  int64_t blocks = collects ? machine->chip_count + 1 : 1;
  int64_t room = (machine->local.size_bytes - address) / 2 / blocks;
  int64_t bytes = collects ? tl_min(room, MOST_MERGED_BYTES) : STAGING_BYTES;
  TL_APPEND(job->arena, kernel->buffers,
            (tl_buffer_info){"scratch", kernel->buffers.count, TL_FP32, TL_IN_SCRATCH, blocks,
                             tl_max(bytes / TL_TPU_PAGE_BYTES, 1) * TL_TPU_PAGE_BYTES, address});
}

static const char *landing_name(tl_arena *arena, const tl_buffer_info *buffer) {
  return tl_format(arena, "%s.lines", buffer->name);
}

const tl_buffer_info *tl_tpu_landing(tl_arena *arena, const tl_kernel_info *kernel,
                                     const tl_buffer_info *buffer) {
  return tl_find_buffer_info(kernel, landing_name(arena, buffer));
}

// Each row gets its whole lines and one more, out of the memory that the plan has left.
static void add_landing(tl_job *job, const tl_machine *machine, tl_kernel_info *kernel,
                        MlirOperation shift) {
  const tl_buffer_info *rows =
      tl_find_buffer_info(kernel, tl_get_string(job->arena, shift, "buffer"));
  if (!rows || rows->layout != TL_IN_ROWS || tl_tpu_landing(job->arena, kernel, rows))
    return;
  int64_t row_bytes = tl_dtype_bytes(rows->format, rows->block[1] * TL_TPU_TILE_SIDE);
  int64_t bytes = tl_multiply(tl_round_up(row_bytes, TL_TPU_LINE_BYTES) + TL_TPU_LINE_BYTES,
                              tl_max(tl_get_integer(shift, "df.most_rows", 1), 1));
  int64_t tiles = tl_ceil_divide(bytes, rows->tile_bytes);
  tl_buffer_info landing = {landing_name(job->arena, rows),
                            kernel->buffers.count,
                            rows->format,
                            TL_IN_ROWS,
                            tl_multiply(tiles, tl_tpu_block_count(rows)),
                            rows->tile_bytes,
                            tl_round_up(end_of_buffers(machine, kernel), TL_TPU_PAGE_BYTES),
                            {1, tiles}};
  if (tl_add(landing.address, tl_multiply(landing.tiles, landing.tile_bytes)) <=
      machine->local.size_bytes)
    TL_APPEND(job->arena, kernel->buffers, landing);
}

static void add_landings(tl_job *job, const tl_machine *machine, tl_kernel_info *kernel,
                         MlirOperation op) {
  if (tl_op_is(op, "df.shift_rows"))
    add_landing(job, machine, kernel, op);
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    TL_EACH_OP (child, tl_op_block(op, region))
      add_landings(job, machine, kernel, child);
}

static bool check_buffer(tl_job *job, const tl_kernel_info *kernel, const tl_buffer_info *buffer) {
  if (buffer->layout >= TL_IN_SCRATCH)
    return true;
  if (!buffer->block[0] || buffer->tiles % tl_multiply(buffer->block[0], buffer->block[1]))
    return TL_FAIL_AT(job, kernel->op, "@%s needs a 'block' that divides its %" PRId64 " tiles",
                      buffer->name, buffer->tiles);
  return (!tl_dtype_is_block(buffer->format) && tl_dtype_bytes(buffer->format, 1) <= 4) ||
         TL_FAIL_AT(job, kernel->op, "VMEM cannot hold @%s as %s; use bf16 or fp32", buffer->name,
                    tl_dtype_name(buffer->format));
}

static bool prepare_kernel(tl_job *job, const tl_machine *machine, tl_kernel_info *kernel) {
  TL_EACH (thread, kernel->threads)
    if (thread->mover >= 0)
      return TL_FAIL_AT(job, thread->op, "a TPU core has only its compute thread; drop 'mover'");
  TL_EACH (buffer, kernel->buffers)
    if (!check_buffer(job, kernel, buffer))
      return false;
  add_scratch(job, machine, kernel);
  add_landings(job, machine, kernel, kernel->op);
  return end_of_buffers(machine, kernel) <= machine->local.size_bytes ||
         TL_FAIL_AT(job, kernel->op, "@%s needs %" PRId64 " bytes of VMEM, and a core has %" PRId64,
                    kernel->name, end_of_buffers(machine, kernel), machine->local.size_bytes);
}

static int64_t bytes_of(const tl_storage_info *storage, const int64_t *shape) {
  return tl_multiply(tl_multiply(shape[0], shape[1]),
                     tl_multiply(shape[2], tl_dtype_bytes(storage->format, 1)));
}

// A chip holds its shard and its window, or else the whole and, of what is written, every chip's
// version of its shard.
static bool check_hbm(tl_job *job, const tl_executable_info *executable) {
  const tl_machine *machine = executable->machine;
  int64_t bytes = 0, whole[3];
  int64_t capacity = tl_multiply(machine->offchip.bank_bytes, machine->offchip.banks_per_chip);
  TL_EACH (storage, executable->storages) {
    tl_tpu_padded_shape(storage, whole);
    bool is_collected = !storage->has_shard && tl_has_attribute(storage->op, "written");
    int shards = !storage->ring.has_halo + (is_collected ? machine->chip_count : 0);
    bytes =
        tl_add(tl_add(bytes, bytes_of(storage, storage->has_shard ? storage->window_shape : whole)),
               tl_multiply(shards, bytes_of(storage, storage->shard_shape)));
  }
  return bytes <= capacity ||
         TL_FAIL(job, TL_NOWHERE, "the tensors take %s of a chip's HBM, which holds %s",
                 tl_format_bytes(job->arena, (double)bytes),
                 tl_format_bytes(job->arena, (double)capacity));
}

bool tl_tpu_prepare(tl_job *job, tl_executable_info *executable) {
  const tl_machine *machine = executable->machine;
  if (!machine->is_single_threaded || machine->matrix.tile_rows != TL_TPU_TILE_SIDE ||
      machine->matrix.tile_columns != TL_TPU_TILE_SIDE)
    return TL_FAIL(job, TL_NOWHERE,
                   "TPU kernels need single-threaded cores with 128 x 128 tiles, which '%s' lacks",
                   machine->name);
  TL_EACH (storage, executable->storages)
    if (!prepare_storage(job, machine, storage))
      return false;
  TL_EACH (kernel, executable->kernels)
    if (!prepare_kernel(job, machine, kernel))
      return false;
  return check_hbm(job, executable);
}
