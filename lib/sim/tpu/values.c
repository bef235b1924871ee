// Loads and stores: between local memory and values, or the scalar unit.
#include "sim/tpu/chip.h"

#include "support/integer.h"
#include "support/number.h"

#include <inttypes.h>
#include <stdlib.h>

enum { REGISTER_ELEMENTS = TL_SUBLANES * TL_LANES, MOST_LIVE_VALUES = 4096 };

// The smallest free value that is large enough, or else any.
static int free_value(tl_tpu_core *core, int64_t elements) {
  int best = -1;
  for (int i = 0; i < core->values.count; i++) {
    const tl_tpu_value *value = core->values.items[i];
    int64_t held = best < 0 ? 0 : core->values.items[best]->capacity;
    if (!value->is_live &&
        (held < elements || (value->capacity >= elements && value->capacity < held)))
      best = i;
  }
  if (best >= 0)
    return best;
  if (core->values.count == MOST_LIVE_VALUES)
    tl_tpu_violation(core, "holds %d values that it has not used", MOST_LIVE_VALUES);
  TL_APPEND(core->slice->arena, core->values, TL_NEW(core->slice->arena, tl_tpu_value));
  return core->values.count - 1;
}

tl_tpu_value *tl_tpu_new_value(tl_tpu_core *core, int64_t rows, int64_t columns, tl_value *handle) {
  int64_t elements = tl_multiply(rows, columns);
  if (elements > core->slice->machine->local.size_bytes)
    tl_tpu_violation(core, "makes a value of %" PRId64 " x %" PRId64 ", which VMEM cannot hold",
                     rows, columns);
  int index = free_value(core, tl_max(elements, 1));
  tl_tpu_value *value = core->values.items[index];
  if (core->slice->trial->with_data && value->capacity < elements) {
    free(value->data);
    value->capacity = elements;
    value->data = malloc(elements * sizeof(float));
    if (!value->data)
      tl_trial_stop(core->slice->trial, "this computer has too little memory for a block");
  }
  *value = (tl_tpu_value){
      rows, columns, value->capacity, value->data, value->serial % INT32_MAX + 1, .is_live = true};
  *handle = (tl_value){index, value->serial};
  return value;
}

tl_tpu_value *tl_tpu_find_value(const tl_tpu_core *core, tl_value handle) {
  tl_tpu_value *value = handle.index >= 0 && handle.index < core->values.count
                            ? core->values.items[handle.index]
                            : NULL;
  if (!value || !value->is_live || value->serial != handle.serial)
    tl_tpu_violation(core, "uses a value twice; load it again");
  return value;
}

double tl_tpu_value_tiles(const tl_tpu_value *value) {
  int64_t registers = value->is_flat ? tl_ceil_divide(value->columns, REGISTER_ELEMENTS)
                                     : tl_ceil_divide(value->rows, TL_SUBLANES) *
                                           tl_ceil_divide(value->columns, TL_LANES);
  return (double)registers * REGISTER_ELEMENTS / TL_TPU_TILE_ELEMENTS;
}

//===--- Windows ---===//

static const tl_tpu_array *access_local(tl_tpu_core *core, const tl_ref *ref, bool writes) {
  const tl_tpu_array *array = tl_tpu_access(core, ref, writes, writes ? "writes" : "reads");
  if (array->space == TL_HBM || ref->batches != 1)
    tl_tpu_violation(core, "%s %s, which is not one block of VMEM or SMEM",
                     writes ? "writes" : "reads", tl_tpu_describe(core, ref));
  return array;
}

static int64_t units_touched(int64_t start, int64_t size, int64_t unit) {
  return tl_ceil_divide(start + size, unit) - start / unit;
}

// A strided load or store takes a line into each sublane.
static int64_t flat_registers(const tl_ref *ref) {
  int64_t line = TL_LINE_BYTES / ref->element_bytes;
  int64_t length = (ref->rows - 1) * ref->pitch + ref->columns;
  int64_t whole = units_touched(ref->column, length, TL_SUBLANES * line);
  int64_t lines = ref->rows * units_touched(ref->column, ref->columns, line);
  return ref->rows > 1 ? tl_min(whole, tl_ceil_divide(lines, TL_SUBLANES)) : whole;
}

// VMEM moves whole registers; SMEM is the scalar unit's.
static const tl_tpu_array *access_window(tl_tpu_core *core, const tl_ref *ref, bool writes) {
  const tl_machine *machine = core->slice->machine;
  const tl_tpu_array *array = access_local(core, ref, writes);
  int rows = tl_lane_tile_rows(ref->element_bytes);
  int64_t registers = ref->is_flat ? flat_registers(ref)
                                   : units_touched(ref->row, ref->rows, rows) *
                                         units_touched(ref->column, ref->columns, TL_LANES);
  if (array->space == TL_SMEM)
    core->clock += (double)ref->columns * machine->scalar.word_cycles;
  else
    core->busy[writes ? TL_STORES : TL_LOADS] +=
        (double)registers * TL_LANE_TILE_BYTES /
        (writes ? machine->matrix.pack_bytes_per_cycle : machine->matrix.unpack_bytes_per_cycle);
  return array;
}

// How many elements from this column on are evenly spaced.
static int run_length(const tl_ref *ref, int64_t row, int64_t column) {
  int64_t place = ref->column + row * ref->pitch + column;
  return (int)tl_min(ref->columns - column, TL_LANES - place % TL_LANES);
}

static int lane_bytes(const tl_ref *ref) {
  return (int)tl_max(ref->element_bytes, TL_WORD_BYTES);
}

static void read_run(const tl_ref *ref, const uint8_t *restrict from, int count,
                     float *restrict to) {
  if (ref->format == TL_FP32)
    memcpy(to, from, count * sizeof(float));
  else if (ref->format == TL_BF16)
    for (int i = 0; i < count; i++)
      to[i] = tl_bf16_to_float(((const uint16_t *)from)[2 * i]);
  else
    for (int i = 0; i < count; i++)
      to[i] = (float)tl_element_real(ref->format, from + i * lane_bytes(ref), 0);
}

static void write_run(const tl_ref *ref, const float *restrict from, int count,
                      uint8_t *restrict to) {
  if (ref->format == TL_FP32)
    memcpy(to, from, count * sizeof(float));
  else if (ref->format == TL_BF16)
    for (int i = 0; i < count; i++)
      ((uint16_t *)to)[2 * i] = tl_float_to_bf16(from[i]);
  else
    for (int i = 0; i < count; i++)
      tl_element_set_real(ref->format, to + i * lane_bytes(ref), 0, from[i]);
}

tl_value tl_tpu_load(tl_tpu_core *core, tl_ref from) {
  if (tl_tpu_is_empty(&from))
    tl_tpu_violation(core, "loads %s, which is empty", tl_tpu_describe(core, &from));
  const tl_tpu_array *array = access_window(core, &from, false);
  tl_value handle;
  tl_tpu_value *value = tl_tpu_new_value(core, from.rows, from.columns, &handle);
  value->is_flat = from.is_flat;
  value->is_narrow = from.element_bytes < TL_WORD_BYTES;
  for (int64_t row = 0; value->data && row < from.rows; row++)
    for (int64_t column = 0; column < from.columns; column += run_length(&from, row, column))
      read_run(&from, array->bytes + tl_tpu_offset(array, &from, row, column),
               run_length(&from, row, column), value->data + row * from.columns + column);
  return handle;
}

static void write_row(const tl_tpu_array *array, const tl_ref *to, int64_t row,
                      const tl_tpu_value *value) {
  const float *source = value->data + (value->rows > 1 ? row : 0) * value->columns;
  float repeated[TL_LANES];
  for (int i = 0; value->columns == 1 && i < TL_LANES; i++)
    repeated[i] = *source;
  for (int64_t column = 0; column < to->columns; column += run_length(to, row, column))
    write_run(to, value->columns == 1 ? repeated : source + column, run_length(to, row, column),
              array->bytes + tl_tpu_offset(array, to, row, column));
}

void tl_tpu_store(tl_tpu_core *core, tl_ref to, tl_value value) {
  tl_tpu_value *stored = tl_tpu_find_value(core, value);
  stored->is_live = false;
  if (tl_tpu_is_empty(&to))
    return;
  const tl_tpu_array *array = access_window(core, &to, true);
  if ((stored->rows != 1 && stored->rows != to.rows) ||
      (stored->columns != 1 && stored->columns != to.columns))
    tl_tpu_violation(core, "stores a value of %" PRId64 " x %" PRId64 " into %s", stored->rows,
                     stored->columns, tl_tpu_describe(core, &to));
  for (int64_t row = 0; stored->data && row < to.rows; row++)
    write_row(array, &to, row, stored);
  tl_tpu_end_statement(core);
}

void tl_tpu_add_window(const tl_tpu_array *from, const tl_ref *source, const tl_tpu_array *to,
                       const tl_ref *target) {
  float terms[TL_LANES], sums[TL_LANES];
  for (int64_t column = 0; from->bytes && to->bytes && column < source->columns;
       column += TL_LANES) {
    uint8_t *place = to->bytes + tl_tpu_offset(to, target, 0, column);
    read_run(source, from->bytes + tl_tpu_offset(from, source, 0, column), TL_LANES, terms);
    read_run(target, place, TL_LANES, sums);
    for (int i = 0; i < TL_LANES; i++)
      sums[i] += terms[i];
    write_run(target, sums, TL_LANES, place);
  }
}

static void move_run(const tl_ref *ref, const uint8_t *from, int count, uint8_t *to) {
  if (ref->element_bytes >= TL_WORD_BYTES)
    memmove(to, from, (size_t)count * ref->element_bytes);
  else
    for (int at = 0; at < count * TL_WORD_BYTES; at += TL_WORD_BYTES) {
      to[at] = from[at];
      to[at + ref->element_bytes - 1] = from[at + ref->element_bytes - 1];
    }
}

void tl_tpu_move(tl_tpu_core *core, tl_ref to, tl_ref from) {
  int64_t elements = tl_tpu_elements(&from);
  if (to.format != from.format || tl_tpu_elements(&to) != elements)
    tl_tpu_violation(core, "moves %s into %s, which differs in size or format",
                     tl_tpu_describe(core, &from), tl_tpu_describe(core, &to));
  if (!elements)
    return;
  const tl_tpu_array *source = access_window(core, &from, false);
  const tl_tpu_array *target = access_window(core, &to, true);
  for (int64_t at = 0, count; source->bytes && target->bytes && at < elements; at += count) {
    count = tl_min(run_length(&from, at / from.columns, at % from.columns),
                   run_length(&to, at / to.columns, at % to.columns));
    move_run(
        &from, source->bytes + tl_tpu_offset(source, &from, at / from.columns, at % from.columns),
        (int)count, target->bytes + tl_tpu_offset(target, &to, at / to.columns, at % to.columns));
  }
  tl_tpu_end_statement(core);
}

//===--- Single elements ---===//

// NULL if the run does without the array's contents.
static uint8_t *element_at(tl_tpu_core *core, tl_ref flat, int64_t index, bool writes) {
  const tl_scalar_unit *unit = &core->slice->machine->scalar;
  if (!flat.is_flat)
    tl_tpu_violation(core, "indexes %s, which is not flat", tl_tpu_describe(core, &flat));
  flat.is_outside |= index < 0 || index >= flat.columns;
  flat.column += index;
  flat.columns = 1;
  const tl_tpu_array *array = access_local(core, &flat, writes);
  tl_tpu_spend(core, unit->operation_cycles + unit->word_cycles);
  return array->bytes ? array->bytes + tl_tpu_offset(array, &flat, 0, 0) : NULL;
}

float tl_tpu_get_real(tl_tpu_core *core, tl_ref flat, int64_t index) {
  const uint8_t *element = element_at(core, flat, index, false);
  return element ? (float)tl_element_real(flat.format, element, 0) : 0;
}

int64_t tl_tpu_get_integer(tl_tpu_core *core, tl_ref flat, int64_t index) {
  const uint8_t *element = element_at(core, flat, index, false);
  return element ? tl_element_integer(flat.format, element, 0) : 0;
}

void tl_tpu_set_real(tl_tpu_core *core, tl_ref flat, int64_t index, float value) {
  uint8_t *element = element_at(core, flat, index, true);
  if (element)
    tl_element_set_real(flat.format, element, 0, value);
}

void tl_tpu_set_integer(tl_tpu_core *core, tl_ref flat, int64_t index, int64_t value) {
  uint8_t *element = element_at(core, flat, index, true);
  if (element)
    tl_element_set_integer(flat.format, element, 0, value);
}

void tl_tpu_work(tl_tpu_core *core, int32_t integers, int32_t floats) {
  const tl_scalar_unit *unit = &core->slice->machine->scalar;
  core->clock += integers * unit->operation_cycles + floats * unit->float_cycles;
}

void tl_tpu_stop(tl_tpu_core *core, const char *message) {
  tl_tpu_violation(core, "stops at %s", message);
}
