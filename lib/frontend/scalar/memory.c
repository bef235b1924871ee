// Loads, stores and atomics, through pointers, block pointers and descriptors.
#include "frontend/scalar/writer.h"
#include "frontend/ttir.h"
#include "support/integer.h"

#include <math.h>
#include <string.h>

// The elements of one access.
typedef struct {
  tl_sc_shape shape;
  const tl_sc_value *pointers, *mask; // or, with `is_view`, the view and NULL
  bool is_view, by_rows;
  tl_sc_shape block;
  MlirValue fields[TL_SC_VIEW_SIZES + 3 * TL_SC_MAX_RANK];
  const tl_sc_value *values, *result; // either may be NULL
  const char *combiner;               // of an update; NULL for an exchange
} access;

// One element's place. `offset` is in bytes.
typedef struct {
  int storage;
  MlirValue offset;
  tl_dtype type;
} place;

//===--- One element ---===//

static MlirValue element_number(tl_sc_writer *w, place at, int further) {
  const tl_storage *storage = &w->launch->storages.items[at.storage];
  MlirValue number =
      tl_sc_with(w, "shrui", at.offset, __builtin_ctzll(tl_dtype_bytes(storage->type, 1)));
  if (storage->elements <= INT32_MAX)
    number = tl_sc_unary(w, "trunci", number, TL_I32);
  return further ? tl_sc_with(w, "addi", number, further) : number;
}

static MlirValue load_element(tl_sc_writer *w, place at, int further) {
  const tl_storage *storage = &w->launch->storages.items[at.storage];
  w->read |= (tl_sc_origins)1 << at.storage;
  MlirValue element =
      tl_build_value(&w->b, "df.load_element", TL_OPERANDS(element_number(w, at, further)),
                     TL_ATTRIBUTES(tl_symbol(&w->b, "storage", storage->name)),
                     TL_RESULTS(tl_sc_type(w, storage->type == TL_I1 ? TL_I32 : storage->type)));
  return storage->type == TL_I1 ? tl_sc_compare_with(w, TL_SC_NE, element, 0) : element;
}

static void store_element(tl_sc_writer *w, place at, int further, MlirValue element) {
  const tl_storage *storage = &w->launch->storages.items[at.storage];
  w->written |= (tl_sc_origins)1 << at.storage;
  if (storage->type == TL_I1)
    element = tl_sc_resize(w, element, TL_I1, TL_I32, false);
  tl_build(&w->b, "df.store_element", TL_OPERANDS(element_number(w, at, further), element),
           TL_ATTRIBUTES(tl_symbol(&w->b, "storage", storage->name)));
}

static MlirValue bits_of(tl_sc_writer *w, MlirValue value, tl_dtype type) {
  tl_dtype bits = tl_sc_bits_type(type);
  return tl_sc_resize(w, tl_sc_reinterpret(w, value, type, bits), bits, TL_I64, false);
}

static MlirValue from_bits(tl_sc_writer *w, MlirValue value, tl_dtype type) {
  tl_dtype bits = tl_sc_bits_type(type);
  return tl_sc_reinterpret(w, tl_sc_resize(w, value, TL_I64, bits, false), bits, type);
}

// How many bits into the storage's element a smaller one starts.
static MlirValue bit_position(tl_sc_writer *w, place at, int64_t stored_bytes) {
  return tl_sc_with(w, "muli", tl_sc_with(w, "andi", at.offset, stored_bytes - 1), 8);
}

// A pointer that has been cast may see a part of the storage's element, or several of them.
static MlirValue load(tl_sc_writer *w, place at) {
  tl_dtype stored = w->launch->storages.items[at.storage].type;
  int64_t bytes = tl_dtype_bytes(at.type, 1), stored_bytes = tl_dtype_bytes(stored, 1);
  if (bytes == stored_bytes)
    return tl_sc_reinterpret(w, load_element(w, at, 0), stored, at.type);
  MlirValue bits = bits_of(w, load_element(w, at, 0), stored);
  if (bytes < stored_bytes)
    bits = tl_sc_binary(w, "shrui", bits, bit_position(w, at, stored_bytes));
  for (int i = 1; i < bytes / stored_bytes; i++)
    bits = tl_sc_linear(w, bits_of(w, load_element(w, at, i), stored),
                        (int64_t)1 << 8 * i * stored_bytes, bits);
  return from_bits(w, bits, at.type);
}

static void store(tl_sc_writer *w, place at, MlirValue value) {
  tl_dtype stored = w->launch->storages.items[at.storage].type;
  int64_t bytes = tl_dtype_bytes(at.type, 1), stored_bytes = tl_dtype_bytes(stored, 1);
  if (bytes == stored_bytes) {
    store_element(w, at, 0, tl_sc_reinterpret(w, value, at.type, stored));
    return;
  }
  MlirValue bits = bits_of(w, value, at.type);
  if (bytes < stored_bytes) {
    MlirValue old = bits_of(w, load_element(w, at, 0), stored);
    MlirValue position = bit_position(w, at, stored_bytes);
    MlirValue changes = tl_sc_binary(w, "xori", tl_sc_binary(w, "shrui", old, position), bits);
    changes = tl_sc_with(w, "andi", changes, ((int64_t)1 << 8 * bytes) - 1);
    bits = tl_sc_binary(w, "xori", old, tl_sc_binary(w, "shli", changes, position));
  }
  for (int i = 0; i < tl_max(bytes / stored_bytes, 1); i++)
    store_element(w, at, i,
                  from_bits(w, tl_sc_with(w, "shrui", bits, 8 * i * stored_bytes), stored));
}

//===--- Addresses ---===//

static bool is_block_access(const tl_sc_writer *w) {
  return tl_op_is(w->op, "tt.load") || tl_op_is(w->op, "tt.store");
}

static MlirValue scalar_operand(tl_sc_writer *w, int index) {
  return tl_sc_get_wide(w, tl_sc_operand(w, index), tl_sc_zero(w, TL_I32));
}

static void read_view(tl_sc_writer *w, access *a) {
  int rank = a->block.rank, starts = TL_SC_VIEW_SIZES + 2 * rank;
  for (int i = 0; i < starts + (is_block_access(w) ? rank : 0); i++)
    a->fields[i] = tl_sc_get_at(w, a->pointers, i);
  for (int d = a->by_rows; d < rank && !is_block_access(w); d++)
    a->fields[starts + d] = scalar_operand(w, a->by_rows ? 2 : tl_sc_operand_count(w) - rank + d);
  if (a->by_rows)
    a->block = a->shape;
}

// `mask` is where that operand would be.
static access begin_access(tl_sc_writer *w, tl_sc_shape shape, int mask) {
  access a = {shape, tl_sc_operand(w, 0), .block = tl_sc_operand_shape(w, 0),
              .by_rows = tl_op_is(w->op, "tt.descriptor_gather") ||
                         tl_op_is(w->op, "tt.descriptor_scatter")};
  a.is_view = a.block.is_view;
  if (a.is_view)
    read_view(w, &a);
  else if (mask < tl_sc_operand_count(w))
    a.mask = tl_sc_operand(w, mask);
  return a;
}

static bool is_checked(const tl_sc_writer *w, int dimension) {
  int64_t checked[TL_SC_MAX_RANK];
  int count = tl_get_integers(w->op, "boundaryCheck", checked, TL_SC_MAX_RANK);
  for (int i = 0; i < tl_min(count, TL_SC_MAX_RANK); i++)
    if (checked[i] == dimension)
      return true;
  return !is_block_access(w);
}

static MlirValue view_address(tl_sc_writer *w, const access *a, MlirValue index, MlirValue *live) {
  int rank = a->block.rank;
  const MlirValue *sizes = a->fields + TL_SC_VIEW_SIZES, *strides = sizes + rank;
  MlirValue offset = tl_sc_zero(w, TL_I64);
  for (int d = 0; d < rank; d++) {
    MlirValue at = tl_sc_digit_of(w, index, tl_sc_stride(&a->block, d), a->block.extents[d]);
    at = a->by_rows && !d
             ? tl_sc_get_wide(w, tl_sc_operand(w, 1), at)
             : tl_sc_binary(w, "addi", tl_sc_unary(w, "extsi", at, TL_I64), strides[rank + d]);
    offset = tl_sc_linear(w, tl_sc_binary(w, "muli", at, strides[d]), 1, offset);
    if (is_checked(w, d)) {
      *live = tl_sc_binary(w, "andi", *live, tl_sc_compare_with(w, TL_SC_GE, at, 0));
      *live = tl_sc_binary(w, "andi", *live, tl_sc_compare(w, TL_SC_LT, at, sizes[d]));
    }
  }
  return tl_sc_linear(w, offset, tl_dtype_bytes(a->shape.type, 1), a->fields[TL_SC_VIEW_BASE]);
}

typedef void element_writer(tl_sc_writer *w, const access *a, place at, MlirValue index);

// Finds the storage among those that the pointer may come from, and stops the kernel if none has
// it.
static void reach(tl_sc_writer *w, const access *a, MlirValue address, MlirValue index,
                  element_writer *write) {
  tl_sc_origins candidates = a->pointers->origins & TL_SC_FROM_ADDRESSES;
  place places[TL_SC_MAX_STORAGES];
  MlirValue holds[TL_SC_MAX_STORAGES], any = tl_sc_zero(w, TL_I1);
  const char *message = TL_SC_NULL_POINTER;
  int count = 0;
  for (int s = 0; s < w->launch->storages.count; s++) {
    if (!(candidates >> s & 1))
      continue;
    const tl_storage *storage = &w->launch->storages.items[s];
    int64_t room =
        tl_dtype_bytes(storage->type, storage->elements) - tl_dtype_bytes(a->shape.type, 1);
    MlirValue offset = tl_sc_with(w, "subi", address, (int64_t)(s + 1) << TL_SC_STORAGE_SHIFT);
    places[count] = (place){s, offset, a->shape.type};
    holds[count] = tl_sc_compare_with(w, TL_SC_BELOW, offset, tl_max(room + 1, 0));
    any = count ? tl_sc_binary(w, "ori", any, holds[count]) : holds[count];
    message = count++ ? "this access is outside its tensor"
                      : tl_format(w->arena, "this access is outside '%s'", storage->name);
  }
  tl_sc_require(w, any, message);
  for (int i = 0; i < count; i++) {
    if (count > 1)
      tl_sc_open_if(w, holds[i]);
    write(w, a, places[i], index);
    if (count > 1)
      tl_sc_close(w);
  }
}

static MlirValue fill_value(tl_sc_writer *w, const access *a, MlirValue index) {
  if (tl_op_is(w->op, "tt.load") && tl_sc_operand_count(w) > 2)
    return tl_sc_get(w, tl_sc_operand(w, 2), index);
  MlirValue zero = tl_sc_zero(w, a->shape.type);
  if (!a->is_view || !tl_dtype_is_float(a->shape.type))
    return zero;
  MlirValue pads_nan =
      is_block_access(w)
          ? tl_sc_integer(w, TL_I1, tl_get_integer(w->op, "padding", 0) == TL_TT_PAD_NAN)
          : tl_sc_compare_with(w, TL_SC_NE, a->fields[TL_SC_VIEW_PADS_NAN], 0);
  return tl_sc_select(w, pads_nan, tl_sc_real(w, NAN), zero);
}

static bool is_guarded(const tl_sc_writer *w) {
  for (MlirOperation op = mlirBlockGetParentOperation(w->b.block); !tl_op_is(op, "df.scalar_code");
       op = mlirOperationGetParentOperation(op))
    if (!tl_op_is(op, "scf.for"))
      return true;
  return false;
}

static void write_access(tl_sc_writer *w, access *a, element_writer *write) {
  bool has_result = mlirOperationGetNumResults(w->op) &&
                    !mlirOpOperandIsNull(mlirValueGetFirstUse(mlirOperationGetResult(w->op, 0)));
  tl_sc_value *result = has_result ? tl_sc_result_array(w, 0, TL_SC_FROM_DATA) : NULL;
  a->result = result;
  if (!(a->pointers->origins & TL_SC_FROM_ADDRESSES) && !a->mask && !is_guarded(w))
    w->null_access = w->op;
  MlirValue index = tl_sc_open_loop(w, a->shape.count), address = {NULL};
  MlirValue live = a->mask ? tl_sc_get(w, a->mask, index) : tl_sc_integer(w, TL_I1, true);
  if (a->is_view)
    address = view_address(w, a, index, &live);
  tl_sc_open_if(w, live);
  reach(w, a, a->is_view ? address : tl_sc_get(w, a->pointers, index), index, write);
  tl_sc_open_else(w);
  if (result)
    tl_sc_set(w, result, index, fill_value(w, a, index));
  tl_sc_close(w);
  tl_sc_close(w);
  if (result)
    tl_sc_define(w, 0, result);
}

//===--- Operations ---===//

static MlirValue fetch(tl_sc_writer *w, const access *a, place at, MlirValue index) {
  MlirValue old = load(w, at);
  if (a->result)
    tl_sc_set(w, a->result, index, old);
  return old;
}

static void load_one(tl_sc_writer *w, const access *a, place at, MlirValue index) {
  fetch(w, a, at, index);
}

static void write_load(tl_sc_writer *w) {
  access a = begin_access(w, tl_sc_result_shape(w, 0), 1);
  write_access(w, &a, load_one);
}

static void store_one(tl_sc_writer *w, const access *a, place at, MlirValue index) {
  store(w, at, tl_sc_get(w, a->values, index));
}

static void write_store(tl_sc_writer *w) {
  int values = tl_op_is(w->op, "tt.descriptor_scatter") ? 3 : 1;
  access a = begin_access(w, tl_sc_operand_shape(w, values), 2);
  a.values = tl_sc_operand(w, values);
  tl_sc_origins address = a.pointers->origins;
  for (int i = 1; a.is_view && i < tl_sc_operand_count(w); i++)
    address |= i == values ? 0 : tl_sc_operand(w, i)->origins;
  w->needs_order |= (address & TL_SC_FROM_DATA) || !(address & TL_SC_FROM_GRID);
  write_access(w, &a, store_one);
}

MlirValue tl_sc_move_at(tl_sc_writer *w, const tl_sc_value *pointer, MlirValue address,
                        tl_dtype type, const MlirValue *element) {
  access a = {{type}, pointer};
  if (element)
    a.values = tl_sc_uniform(w, type, 1, *element, 0);
  else
    a.result = tl_sc_scratch_array(w, type, 1, "loaded");
  reach(w, &a, address, tl_sc_zero(w, TL_I32), element ? store_one : load_one);
  w->needs_order = true;
  return element ? *element : tl_sc_get_at(w, a.result, 0);
}

static void update_one(tl_sc_writer *w, const access *a, place at, MlirValue index) {
  MlirValue old = fetch(w, a, at, index), value = tl_sc_get(w, a->values, index);
  store(w, at, a->combiner ? tl_sc_arithmetic(w, a->combiner, at.type, old, value) : value);
}

static int64_t update_kind(tl_sc_writer *w) {
  if (tl_op_is(w->op, "tt.atomic_rmw"))
    return tl_get_integer(w->op, "atomic_rmw_op", 0);
  MlirType descriptor = mlirValueGetType(mlirOperationGetOperand(w->op, 0));
  bool is_unsigned = strstr(tl_type_text(w->arena, descriptor), "xui") != NULL;
  switch (tl_get_integer(w->op, "kind", 0)) {
  case TL_TT_REDUCE_ADD: return TL_TT_RMW_ADD;
  case TL_TT_REDUCE_MIN: return is_unsigned ? TL_TT_RMW_UMIN : TL_TT_RMW_MIN;
  case TL_TT_REDUCE_MAX: return is_unsigned ? TL_TT_RMW_UMAX : TL_TT_RMW_MAX;
  case TL_TT_REDUCE_AND: return TL_TT_RMW_AND;
  case TL_TT_REDUCE_OR: return TL_TT_RMW_OR;
  case TL_TT_REDUCE_XOR: return TL_TT_RMW_XOR;
  default: return 0;
  }
}

static void write_update(tl_sc_writer *w) {
  // On integers, and on floats.
  static const char *const combiners[TL_TT_RMW_EXCHANGE][2] = {
      [TL_TT_RMW_AND] = {"andi"},
      [TL_TT_RMW_OR] = {"ori"},
      [TL_TT_RMW_XOR] = {"xori"},
      [TL_TT_RMW_ADD] = {"addi", "addf"},
      [TL_TT_RMW_FADD] = {NULL, "addf"},
      [TL_TT_RMW_MAX] = {"maxsi", "maxnumf"},
      [TL_TT_RMW_MIN] = {"minsi", "minnumf"},
      [TL_TT_RMW_UMAX] = {"maxui"},
      [TL_TT_RMW_UMIN] = {"minui"}};
  access a = begin_access(w, tl_sc_operand_shape(w, 1), 2);
  a.values = tl_sc_operand(w, 1);
  int64_t kind = update_kind(w);
  if (kind > 0 && kind < TL_TT_RMW_EXCHANGE)
    a.combiner = combiners[kind][tl_dtype_is_float(a.shape.type)];
  if (!a.combiner && kind != TL_TT_RMW_EXCHANGE)
    tl_sc_refuse(w, "there is no such update for this type");
  write_access(w, &a, update_one);
}

static void swap_one(tl_sc_writer *w, const access *a, place at, MlirValue index) {
  MlirValue old = bits_of(w, fetch(w, a, at, index), at.type);
  MlirValue expected = bits_of(w, tl_sc_get(w, tl_sc_operand(w, 1), index), at.type);
  tl_sc_open_if(w, tl_sc_compare(w, TL_SC_EQ, old, expected));
  store_one(w, a, at, index);
  tl_sc_close(w);
}

static void write_compare_and_swap(tl_sc_writer *w) {
  access a = begin_access(w, tl_sc_result_shape(w, 0), tl_sc_operand_count(w));
  a.values = tl_sc_operand(w, 2);
  write_access(w, &a, swap_one);
}

static void write_make_view(tl_sc_writer *w) {
  tl_sc_value *view = tl_sc_result_array(w, 0, tl_sc_operand_origins(w));
  bool pads_nan = tl_get_integer(w->op, "padding", 0) == TL_TT_PAD_NAN;
  tl_sc_set_at(w, view, TL_SC_VIEW_BASE, scalar_operand(w, 0));
  tl_sc_set_at(w, view, TL_SC_VIEW_PADS_NAN, tl_sc_integer(w, TL_I64, pads_nan));
  for (int i = 1; TL_SC_VIEW_SIZES + i <= view->count; i++)
    tl_sc_set_at(w, view, TL_SC_VIEW_SIZES + i - 1,
                 i < tl_sc_operand_count(w) ? scalar_operand(w, i) : tl_sc_zero(w, TL_I64));
  tl_sc_define(w, 0, view);
}

static void write_advance(tl_sc_writer *w) {
  tl_sc_value *view = tl_sc_result_array(w, 0, tl_sc_operand_origins(w));
  int starts = (int)view->count - (tl_sc_operand_count(w) - 1);
  for (int i = 0; i < view->count; i++) {
    MlirValue field = tl_sc_get_at(w, tl_sc_operand(w, 0), i);
    if (i >= starts)
      field = tl_sc_binary(w, "addi", field, scalar_operand(w, 1 + i - starts));
    tl_sc_set_at(w, view, i, field);
  }
  tl_sc_define(w, 0, view);
}

const tl_sc_rule tl_sc_memory_rules[] = {
    {"tt.load", write_load},
    {"tt.descriptor_load", write_load},
    {"tt.descriptor_gather", write_load},
    {"tt.store", write_store},
    {"tt.descriptor_store", write_store},
    {"tt.descriptor_scatter", write_store},
    {"tt.atomic_rmw", write_update},
    {"tt.descriptor_reduce", write_update},
    {"tt.atomic_cas", write_compare_and_swap},
    {"tt.make_tensor_ptr", write_make_view},
    {"tt.make_tensor_descriptor", write_make_view},
    {"tt.advance", write_advance},
    {NULL},
};
