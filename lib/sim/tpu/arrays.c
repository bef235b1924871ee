// Arrays in the three memories, windows of them, and the windows that copies in flight hold.
#include "sim/tpu/chip.h"

#include "support/integer.h"
#include "support/text.h"

#include <inttypes.h>
#include <string.h>

static const char *const space_names[TL_SPACE_COUNT] = {"HBM", "VMEM", "SMEM"};

// SMEM is not tiled, but DMAs reach it in whole lines.
tl_tpu_array tl_tpu_shape_array(const char *name, tl_tpu_space space, tl_dtype format, bool is_flat,
                                int64_t batches, int64_t rows, int64_t columns) {
  int element_bytes = (int)tl_dtype_bytes(format, 1);
  tl_tpu_array array = {name, space, .pitch = tl_round_up(columns, TL_LANES)};
  array.whole = (tl_ref){.batches = batches,
                         .rows = rows,
                         .columns = columns,
                         .format = format,
                         .element_bytes = element_bytes,
                         .is_flat = is_flat};
  int64_t padded_rows = is_flat ? 1 : tl_round_up(rows, tl_lane_tile_rows(element_bytes));
  array.batch_bytes = tl_round_up(tl_multiply(tl_multiply(padded_rows, array.pitch), element_bytes),
                                  space == TL_SMEM ? TL_LINE_BYTES : TL_LANE_TILE_BYTES);
  return array;
}

void tl_tpu_fill_array(tl_trial *trial, tl_tpu_array *array) {
  int64_t bytes = array->whole.batches * array->batch_bytes;
  array->bytes = tl_trial_memory(trial, bytes);
  memset(array->bytes, TL_POISON_BYTE, bytes);
}

void tl_tpu_release_array(tl_tpu_array *array) {
  tl_trial_release(array->bytes, array->whole.batches * array->batch_bytes);
}

void tl_tpu_bind(tl_tpu_core *core, tl_tpu_array *array) {
  tl_tpu_binding *binding = TL_NEW(core->slice->arena, tl_tpu_binding);
  binding->array = array;
  TL_APPEND(core->slice->arena, core->bindings, binding);
}

static int64_t capacity_of(const tl_machine *machine, tl_tpu_space space) {
  if (space == TL_HBM)
    return tl_multiply(machine->offchip.bank_bytes, machine->offchip.banks_per_chip);
  return space == TL_VMEM ? machine->local.size_bytes : machine->local.scalar_bytes;
}

// A chip's cores share its HBM, and its first core keeps the count.
static tl_ref allocate(tl_tpu_core *core, tl_tpu_array shape, bool has_data) {
  tl_tpu_slice *slice = core->slice;
  if (tl_tpu_is_empty(&shape.whole))
    tl_tpu_violation(core, "allocates `%s` with a size that is not positive", shape.name);
  tl_tpu_core *owner = shape.space == TL_HBM ? tl_tpu_find_core(core, core->chip, 0) : core;
  int64_t *used = &owner->used_bytes[shape.space];
  *used = tl_add(*used, tl_multiply(shape.whole.batches, shape.batch_bytes));
  if (*used > capacity_of(slice->machine, shape.space))
    tl_tpu_violation(core, "overflows %s: with `%s` it needs %" PRId64 " bytes of %" PRId64,
                     space_names[shape.space], shape.name, *used,
                     capacity_of(slice->machine, shape.space));
  tl_tpu_array *array = TL_NEW(slice->arena, tl_tpu_array);
  *array = shape;
  array->whole.array = core->bindings.count;
  if (has_data)
    tl_tpu_fill_array(slice->trial, array);
  tl_tpu_bind(core, array);
  return array->whole;
}

static tl_dtype parse_format(const tl_tpu_core *core, const char *name, const char *format,
                             bool is_flat) {
  tl_dtype type;
  if (!tl_dtype_parse(format, &type) || tl_dtype_is_block(type) ||
      (!is_flat && tl_dtype_bytes(type, 1) > TL_WORD_BYTES))
    tl_tpu_violation(core, "cannot hold `%s` as `%s`; use a format such as bf16 or fp32", name,
                     format);
  return type;
}

tl_ref tl_tpu_vmem(tl_tpu_core *core, const char *name, const char *format, int64_t count,
                   int64_t rows, int64_t columns) {
  tl_dtype type = parse_format(core, name, format, false);
  return allocate(core, tl_tpu_shape_array(name, TL_VMEM, type, false, count, rows, columns),
                  core->slice->trial->with_data);
}

tl_ref tl_tpu_flat_vmem(tl_tpu_core *core, const char *name, const char *format, int64_t count,
                        int64_t elements) {
  tl_dtype type = parse_format(core, name, format, true);
  return allocate(core, tl_tpu_shape_array(name, TL_VMEM, type, true, count, 1, elements),
                  core->slice->trial->with_data);
}

tl_ref tl_tpu_smem(tl_tpu_core *core, const char *name, const char *format, int64_t elements) {
  tl_dtype type = parse_format(core, name, format, true);
  return allocate(core, tl_tpu_shape_array(name, TL_SMEM, type, true, 1, 1, elements), true);
}

tl_ref tl_tpu_hbm_like(tl_tpu_core *core, const char *name, tl_ref shape, int64_t copies) {
  return allocate(core,
                  tl_tpu_shape_array(name, TL_HBM, shape.format, shape.is_flat,
                                     tl_multiply(copies, shape.batches), shape.rows, shape.columns),
                  tl_tpu_binding_of(core, &shape)->array->bytes != NULL);
}

//===--- Windows ---===//

tl_tpu_binding *tl_tpu_binding_of(const tl_tpu_core *core, const tl_ref *ref) {
  if (ref->array < 0 || ref->array >= core->bindings.count || !ref->element_bytes)
    tl_tpu_violation(core, "has not allocated an array that is used; meet at a barrier first");
  return core->bindings.items[ref->array];
}

static void describe_side(tl_text *text, const char *before, int64_t start, int64_t size) {
  tl_text_print(text, "%s%" PRId64 ":%" PRId64, before, start, start + size);
}

const char *tl_tpu_describe(const tl_tpu_core *core, const tl_ref *ref) {
  tl_text text = {core->slice->arena};
  tl_text_print(&text, "`%s`[%" PRId64, tl_tpu_binding_of(core, ref)->array->name, ref->batch);
  if (ref->batches != 1)
    tl_text_print(&text, ":%" PRId64, ref->batch + ref->batches);
  if (!ref->is_flat)
    describe_side(&text, ", ", ref->row, ref->rows);
  describe_side(&text, ", ", ref->column, ref->columns);
  if (ref->is_flat && ref->rows > 1)
    tl_text_print(&text, " and on, %" PRId64 " times, %" PRId64 " apart", ref->rows, ref->pitch);
  tl_text_print(&text, "]");
  return text.data;
}

static tl_ref with_format(tl_ref flat, tl_dtype format) {
  int element_bytes = (int)tl_dtype_bytes(format, 1);
  flat.column = flat.column * flat.element_bytes / element_bytes;
  flat.columns = flat.columns * flat.element_bytes / element_bytes;
  flat.format = format;
  flat.element_bytes = element_bytes;
  return flat;
}

tl_ref tl_tpu_bitcast(tl_tpu_core *core, tl_ref flat, tl_ref like) {
  if (!flat.is_flat || ((flat.column | flat.columns) * flat.element_bytes) % TL_LINE_BYTES)
    tl_tpu_violation(core, "casts %s, which is not whole lines of a flat array",
                     tl_tpu_describe(core, &flat));
  return with_format(flat, like.format);
}

tl_ref tl_tpu_words(tl_tpu_core *core, tl_ref whole) {
  const tl_tpu_array *array = tl_tpu_binding_of(core, &whole)->array;
  if (whole.rows != array->whole.rows || whole.columns != array->whole.columns)
    tl_tpu_violation(core, "flattens %s, which is only part of a matrix",
                     tl_tpu_describe(core, &whole));
  whole.columns = whole.batches * array->batch_bytes / whole.element_bytes;
  whole.batches = whole.rows = 1;
  whole.is_flat = true;
  return with_format(whole, TL_FP32);
}

// Flat windows are exact to the line, and others to the matrix.
static tl_tpu_claim claim_of(const tl_tpu_array *array, const tl_ref *ref) {
  int64_t first = ref->batch * array->batch_bytes;
  int64_t last = first + (ref->batches - 1) * array->batch_bytes;
  if (!ref->is_flat)
    return (tl_tpu_claim){.ref = *ref, .first_byte = first, .end_byte = last + array->batch_bytes};
  int64_t end = ref->column + (ref->rows - 1) * ref->pitch + ref->columns;
  return (tl_tpu_claim){.ref = *ref,
                        .first_byte = first + ref->column * ref->element_bytes,
                        .end_byte = last + end * ref->element_bytes};
}

// Whether a claim has any of the bytes from `first` up to `end`.
static bool meets(const tl_tpu_claim *claim, int64_t first, int64_t end) {
  const tl_ref *ref = &claim->ref;
  if (first >= claim->end_byte || end <= claim->first_byte)
    return false;
  int64_t pitch = ref->pitch * ref->element_bytes, width = ref->columns * ref->element_bytes;
  if (pitch <= width || ref->rows == 1 || ref->batches > 1)
    return true;
  int64_t passed = tl_max(first - claim->first_byte - width + pitch, 0) / pitch;
  return claim->first_byte + passed * pitch < end;
}

static bool rows_overlap(const tl_tpu_claim *a, const tl_tpu_claim *b) {
  const tl_ref *x = &a->ref;
  if (!x->is_flat || x->rows == 1 || x->batches > 1)
    return meets(b, a->first_byte, a->end_byte);
  for (int64_t row = 0; row < x->rows; row++) {
    int64_t first = a->first_byte + row * x->pitch * x->element_bytes;
    if (meets(b, first, first + x->columns * x->element_bytes))
      return true;
  }
  return false;
}

static bool overlap(const tl_tpu_claim *a, const tl_tpu_claim *b) {
  const tl_ref *x = &a->ref, *y = &b->ref;
  if (a->first_byte >= b->end_byte || b->first_byte >= a->end_byte)
    return false;
  if (x->is_flat || y->is_flat)
    return rows_overlap(a, b);
  return x->row < y->row + y->rows && y->row < x->row + x->rows &&
         x->column < y->column + y->columns && y->column < x->column + x->columns;
}

static void check_claims(const tl_tpu_core *core, const tl_tpu_claim *wanted, const char *verb,
                         const tl_tpu_claim *claims, const char *direction) {
  for (; claims; claims = claims->next)
    if (overlap(wanted, claims))
      tl_tpu_violation(core,
                       "%s %s while a copy %s %s, started at %s, may be in flight; first wait for "
                       "every copy on its semaphore",
                       verb, tl_tpu_describe(core, &wanted->ref), direction,
                       tl_tpu_describe(core, &claims->ref), claims->copy->site);
}

const tl_tpu_array *tl_tpu_access(const tl_tpu_core *core, const tl_ref *ref, bool writes,
                                  const char *verb) {
  const tl_tpu_binding *binding = tl_tpu_binding_of(core, ref);
  if (ref->is_outside)
    tl_tpu_violation(core, "%s %s, which is out of range; the array is %s", verb,
                     tl_tpu_describe(core, ref), tl_tpu_describe(core, &binding->array->whole));
  if (writes && binding->array->is_read_only)
    tl_tpu_violation(core, "%s %s, which the manifest does not mark as written", verb,
                     tl_tpu_describe(core, ref));
  tl_tpu_claim wanted = claim_of(binding->array, ref);
  check_claims(core, &wanted, verb, binding->writers, "into");
  if (writes)
    check_claims(core, &wanted, verb, binding->readers, "from");
  return binding->array;
}

void tl_tpu_lay_claim(tl_tpu_core *core, const tl_ref *ref, bool writes, const tl_tpu_copy *copy,
                      tl_tpu_claim *claim) {
  tl_tpu_binding *binding = tl_tpu_binding_of(core, ref);
  *claim = claim_of(binding->array, ref);
  claim->copy = copy;
  claim->link = writes ? &binding->writers : &binding->readers;
  claim->next = *claim->link;
  if (claim->next)
    claim->next->link = &claim->next;
  *claim->link = claim;
}

void tl_tpu_drop_claim(tl_tpu_claim *claim) {
  *claim->link = claim->next;
  if (claim->next)
    claim->next->link = claim->link;
}

// The tiles of a strip of rows follow each other in memory, as do the lines of a flat array.
void tl_tpu_copy_window(const tl_tpu_array *from, const tl_ref *source, const tl_tpu_array *to,
                        const tl_ref *target) {
  int64_t strip = source->is_flat ? 1 : tl_lane_tile_rows(source->element_bytes);
  for (int64_t batch = 0; from->bytes && to->bytes && batch < source->batches; batch++)
    for (int64_t row = 0; row < source->rows; row += strip)
      memmove(to->bytes + batch * to->batch_bytes + tl_tpu_offset(to, target, row, 0),
              from->bytes + batch * from->batch_bytes + tl_tpu_offset(from, source, row, 0),
              strip * source->columns * source->element_bytes);
}
