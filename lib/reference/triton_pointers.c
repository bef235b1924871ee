// Triton's memory: pointers, block pointers and descriptors, all taken one element at a time.
#include "frontend/ttir.h"
#include "reference/translate.h"
#include "support/number.h"

#include <math.h>

// Where one lane goes, and whether it does.
typedef struct {
  tl_name index, pointer, enabled;
} lane;

static tl_name checked_address(tl_ref_writer *w, tl_name pointer, tl_dtype type, const char *verb) {
  tl_name site = tl_ref_host(w, tl_ref_site_here(w, verb));
  const char *arguments =
      tl_format(w->arena, "%s, %s, %s", site, pointer, tl_ref_i64(w, tl_dtype_bytes(type, 1)));
  return tl_ref_call(w, tl_ref_address, arguments, "(i64, i64, i64) -> !llvm.ptr");
}

static void write_add_pointer(tl_ref_writer *w) {
  const tl_ref_slot *result = tl_ref_result(w, 0);
  MlirType type = mlirValueGetType(mlirOperationGetResult(w->op, 0));
  MlirType pointee = tl_tt_pointee(result->rank ? mlirShapedTypeGetElementType(type) : type);
  tl_dtype element = TL_I64;
  if (mlirTypeIsNull(tl_tt_pointee(pointee)) && !tl_dtype_of(pointee, &element))
    tl_ref_refuse(w, tl_format(w->arena, "it has no type %s", tl_type_text(w->arena, pointee)));
  tl_name index = tl_ref_loop(w, result->count);
  tl_name offset = tl_ref_get_index(w, tl_ref_operand(w, 1), index);
  tl_name size = tl_ref_i64(w, tl_dtype_bytes(element, 1));
  tl_ref_set(w, result, index,
             tl_ref_muladd(w, offset, size, tl_ref_get(w, tl_ref_operand(w, 0), index)));
  tl_ref_end(w);
}

static tl_name scalar_operand(tl_ref_writer *w, int index) {
  return tl_ref_get_index(w, tl_ref_operand(w, index), NULL);
}

// A block pointer's operands end with its starts; a descriptor gets them at each access.
static void write_make_view(tl_ref_writer *w) {
  static const int fields[] = {TL_VIEW_SIZES, TL_VIEW_STRIDES, TL_VIEW_STARTS};
  const tl_ref_slot *view = tl_ref_result(w, 0);
  tl_ref_set_field(w, view, TL_VIEW_BASE, scalar_operand(w, 0));
  tl_ref_set_field(w, view, TL_VIEW_PADS_NAN,
                   tl_ref_i64(w, tl_get_integer(w->op, "padding", 0) == TL_TT_PAD_NAN));
  for (int i = 0; i < tl_ref_operand_count(w) - 1 && view->rank; i++)
    tl_ref_set_field(w, view, fields[i / view->rank] + i % view->rank, scalar_operand(w, i + 1));
}

static void write_advance(tl_ref_writer *w) {
  const tl_ref_slot *view = tl_ref_result(w, 0);
  tl_ref_copy(w, view, tl_ref_operand(w, 0));
  for (int d = 0; d < view->rank; d++) {
    tl_name start = tl_ref_field(w, view, TL_VIEW_STARTS + d);
    tl_ref_set_field(w, view, TL_VIEW_STARTS + d,
                     tl_ref_arith(w, "addi", start, scalar_operand(w, d + 1)));
  }
}

static bool checks_boundary(const tl_ref_writer *w, int dimension) {
  int64_t checked[TL_MAX_RANK];
  int count = tl_get_integers(w->op, "boundaryCheck", checked, TL_MAX_RANK);
  for (int i = 0; i < count && i < TL_MAX_RANK; i++)
    if (checked[i] == dimension)
      return true;
  return false;
}

static bool is_block_access(const tl_ref_writer *w) {
  return tl_op_is(w->op, "tt.load") || tl_op_is(w->op, "tt.store");
}

static bool is_row_access(const tl_ref_writer *w) {
  return tl_op_is(w->op, "tt.descriptor_gather") || tl_op_is(w->op, "tt.descriptor_scatter");
}

static tl_name view_coordinate(tl_ref_writer *w, const tl_ref_slot *values, tl_name index, int d) {
  const tl_ref_slot *view = tl_ref_operand(w, 0);
  tl_name within = tl_ref_coordinate(w, is_row_access(w) ? values : view, index, d), start;
  if (is_row_access(w) && d == 0)
    return tl_ref_get_index(w, tl_ref_operand(w, 1), within);
  if (is_block_access(w))
    start = tl_ref_field(w, view, TL_VIEW_STARTS + d);
  else
    start = scalar_operand(w, is_row_access(w) ? 2 : tl_ref_operand_count(w) - view->rank + d);
  return tl_ref_arith(w, "addi", start, within);
}

// Opens a loop over the lanes of `values`. `mask` is the position that such an operand would have.
static lane open_lanes(tl_ref_writer *w, const tl_ref_slot *values, int mask) {
  const tl_ref_slot *place = tl_ref_operand(w, 0);
  lane l = {tl_ref_loop(w, values->count), NULL, tl_ref_constant(w, TL_I1, 1)};
  if (!place->is_view) {
    l.pointer = tl_ref_get(w, place, l.index);
    if (mask < tl_ref_operand_count(w))
      l.enabled = tl_ref_get(w, tl_ref_operand(w, mask), l.index);
    return l;
  }
  tl_name offset = tl_ref_i64(w, 0), size = tl_ref_i64(w, tl_dtype_bytes(values->type, 1));
  for (int d = 0; d < place->rank; d++) {
    tl_name coordinate = view_coordinate(w, values, l.index, d);
    offset = tl_ref_muladd(w, coordinate, tl_ref_field(w, place, TL_VIEW_STRIDES + d), offset);
    if (is_block_access(w) && !checks_boundary(w, d))
      continue;
    tl_name extent = tl_ref_field(w, place, TL_VIEW_SIZES + d);
    l.enabled = tl_ref_both(w, l.enabled, tl_ref_compare(w, "slt", coordinate, extent));
    l.enabled = tl_ref_both(w, l.enabled, tl_ref_compare(w, "sge", coordinate, tl_ref_i64(w, 0)));
  }
  l.pointer = tl_ref_muladd(w, offset, size, tl_ref_field(w, place, TL_VIEW_BASE));
  return l;
}

static tl_name fill_value(tl_ref_writer *w, tl_dtype type, tl_name index) {
  const tl_ref_slot *place = tl_ref_operand(w, 0);
  if (!place->is_view && tl_ref_operand_count(w) > 2)
    return tl_ref_get(w, tl_ref_operand(w, 2), index);
  tl_name zero = tl_ref_constant(w, type, 0);
  if (!place->is_view || !tl_dtype_is_float(type))
    return zero;
  tl_name nan = tl_ref_constant(w, type, tl_real_to_bits(type, NAN));
  if (is_block_access(w))
    return tl_get_integer(w->op, "padding", 0) == TL_TT_PAD_NAN ? nan : zero;
  tl_name pads_nan = tl_ref_compare(w, "eq", tl_ref_field(w, place, TL_VIEW_PADS_NAN), "%one");
  return tl_ref_value(w, "arith.select %s, %s, %s : %s", pads_nan, nan, zero, tl_ref_type(type));
}

static void write_load(tl_ref_writer *w) {
  const tl_ref_slot *result = tl_ref_result(w, 0);
  lane l = open_lanes(w, result, 1);
  tl_ref_if(w, l.enabled);
  tl_name address = checked_address(w, l.pointer, result->type, "reads");
  tl_ref_set(w, result, l.index, tl_ref_load(w, result->type, address));
  tl_ref_line(w, "} else {");
  tl_ref_set(w, result, l.index, fill_value(w, result->type, l.index));
  tl_ref_end(w);
  tl_ref_end(w);
}

static void write_store(tl_ref_writer *w) {
  const tl_ref_slot *values = tl_ref_operand(w, is_row_access(w) ? 3 : 1);
  lane l = open_lanes(w, values, 2);
  tl_ref_if(w, l.enabled);
  tl_name address = checked_address(w, l.pointer, values->type, "writes");
  tl_ref_store(w, values->type, address, tl_ref_get(w, values, l.index));
  tl_ref_end(w);
  tl_ref_end(w);
}

// The arith operation of an update; "" for an exchange, and NULL if there is none.
static const char *update_operation(tl_ref_writer *w, tl_dtype type) {
  static const char *const atomics[] = {NULL,    "andi",  "ori",   "xori",  "addi", "addf",
                                        "maxsi", "minsi", "maxui", "minui", ""};
  static const int as_atomic[] = {
      [TL_TT_REDUCE_ADD] = TL_TT_RMW_ADD, [TL_TT_REDUCE_MIN] = TL_TT_RMW_MIN,
      [TL_TT_REDUCE_MAX] = TL_TT_RMW_MAX, [TL_TT_REDUCE_AND] = TL_TT_RMW_AND,
      [TL_TT_REDUCE_OR] = TL_TT_RMW_OR,   [TL_TT_REDUCE_XOR] = TL_TT_RMW_XOR};
  uint64_t kind = tl_get_integer(w->op, "atomic_rmw_op", 0);
  uint64_t reduction = tl_get_integer(w->op, "kind", 0);
  if (reduction && reduction < TL_LENGTH(as_atomic))
    kind = as_atomic[reduction];
  // Only a descriptor's type says that its elements are unsigned.
  MlirType place = mlirValueGetType(mlirOperationGetOperand(w->op, 0));
  if ((kind == TL_TT_RMW_MAX || kind == TL_TT_RMW_MIN) &&
      strstr(tl_type_text(w->arena, place), "xui"))
    kind += TL_TT_RMW_UMAX - TL_TT_RMW_MAX;
  if (!tl_dtype_is_float(type) || kind == TL_TT_RMW_EXCHANGE)
    return kind < TL_LENGTH(atomics) && kind != TL_TT_RMW_FADD ? atomics[kind] : NULL;
  if (kind == TL_TT_RMW_ADD || kind == TL_TT_RMW_FADD)
    return "addf";
  return kind == TL_TT_RMW_MAX ? "maxnumf" : kind == TL_TT_RMW_MIN ? "minnumf" : NULL;
}

static void write_update(tl_ref_writer *w) {
  const tl_ref_slot *values = tl_ref_operand(w, 1);
  const tl_ref_slot *result = mlirOperationGetNumResults(w->op) ? tl_ref_result(w, 0) : NULL;
  const char *op = update_operation(w, values->type);
  if (!op) {
    tl_ref_refuse(w, "it does not know this kind of update");
    return;
  }
  lane l = open_lanes(w, values, 2);
  if (result)
    tl_ref_set(w, result, l.index, tl_ref_constant(w, result->type, 0));
  tl_ref_if(w, l.enabled);
  tl_name address = checked_address(w, l.pointer, values->type, "updates");
  tl_name old = tl_ref_load(w, values->type, address), value = tl_ref_get(w, values, l.index);
  tl_ref_store(w, values->type, address,
               *op ? tl_ref_combine(w, op, values->type, old, value) : value);
  if (result)
    tl_ref_set(w, result, l.index, old);
  tl_ref_end(w);
  tl_ref_end(w);
}

// It compares bits, of floats too.
static void write_compare_and_swap(tl_ref_writer *w) {
  const tl_ref_slot *result = tl_ref_result(w, 0);
  const char *type = tl_ref_type(result->type);
  int bits = tl_ref_bits(result->type);
  lane l = open_lanes(w, result, tl_ref_operand_count(w));
  tl_name address = checked_address(w, l.pointer, result->type, "updates");
  tl_name compared[] = {tl_ref_load(w, result->type, address),
                        tl_ref_get(w, tl_ref_operand(w, 1), l.index)};
  tl_ref_set(w, result, l.index, compared[0]);
  for (int i = 0; i < TL_LENGTH(compared); i++)
    compared[i] = tl_ref_value(w, "arith.bitcast %s : %s to i%d", compared[i], type, bits);
  tl_ref_if(w, tl_ref_value(w, "arith.cmpi eq, %s, %s : i%d", compared[0], compared[1], bits));
  tl_ref_store(w, result->type, address, tl_ref_get(w, tl_ref_operand(w, 2), l.index));
  tl_ref_end(w);
  tl_ref_end(w);
}

const tl_ref_rule tl_ref_pointer_rules[] = {{"tt.addptr", write_add_pointer},
                                            {"tt.make_tensor_ptr", write_make_view},
                                            {"tt.make_tensor_descriptor", write_make_view},
                                            {"tt.advance", write_advance},
                                            {"tt.load", write_load},
                                            {"tt.descriptor_load", write_load},
                                            {"tt.descriptor_gather", write_load},
                                            {"tt.store", write_store},
                                            {"tt.descriptor_store", write_store},
                                            {"tt.descriptor_scatter", write_store},
                                            {"tt.atomic_rmw", write_update},
                                            {"tt.descriptor_reduce", write_update},
                                            {"tt.atomic_cas", write_compare_and_swap},
                                            {NULL}};
