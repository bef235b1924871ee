// The source's values: where their elements are kept, or how they are worked out.
#include "frontend/scalar/writer.h"
#include "frontend/ttir.h"
#include "support/integer.h"

// In integer operations. Up to the first, an element is no dearer to work out than to keep; the
// second bounds an expression's size.
enum { CHEAP = 16, DEAREST = 400 };

tl_sc_shape tl_sc_shape_of(tl_sc_writer *w, MlirValue source) {
  MlirType whole = mlirValueGetType(source), pointee = tl_tt_pointee(whole);
  int64_t memref_rank = mlirTypeIsAMemRef(whole)           ? mlirShapedTypeGetRank(whole)
                        : mlirTypeIsAUnrankedMemRef(whole) ? 0
                                                           : -1;
  if (memref_rank >= 0 && memref_rank <= TL_SC_MAX_RANK)
    return (tl_sc_shape){TL_I64, (int)memref_rank, .count = TL_SC_VIEW_SIZES + 2 * memref_rank,
                         .is_view = true};
  bool is_block = !mlirTypeIsNull(pointee) && mlirTypeIsARankedTensor(pointee);
  MlirType block = is_block ? pointee : tl_tt_descriptor_block(whole);
  tl_sc_shape shape = {TL_I64, .count = 1, .is_view = !mlirTypeIsNull(block)};
  MlirType type = shape.is_view ? block : whole;
  if (mlirTypeIsARankedTensor(type) && mlirShapedTypeGetRank(type) <= TL_SC_MAX_RANK) {
    shape.rank = (int)mlirShapedTypeGetRank(type);
    for (int d = 0; d < shape.rank; d++) {
      shape.extents[d] = mlirShapedTypeGetDimSize(type, d);
      shape.count = tl_multiply(shape.count, tl_max(shape.extents[d], 0));
    }
    type = mlirShapedTypeGetElementType(type);
  }
  if (shape.count < 1 || shape.count > TL_SC_MAX_ELEMENTS ||
      (mlirTypeIsNull(tl_tt_pointee(type)) && !tl_dtype_of(type, &shape.type))) {
    tl_sc_refuse(w, tl_format(w->arena, "there is no type %s", tl_type_text(w->arena, whole)));
    shape.count = 1;
    for (int d = 0; d < shape.rank; d++)
      shape.extents[d] = 1;
  }
  if (shape.is_view) {
    shape.type = TL_I64;
    shape.count = TL_SC_VIEW_SIZES + 3 * shape.rank;
  }
  return shape;
}

tl_sc_shape tl_sc_operand_shape(tl_sc_writer *w, int index) {
  return tl_sc_shape_of(w, mlirOperationGetOperand(w->op, index));
}

tl_sc_shape tl_sc_result_shape(tl_sc_writer *w, int index) {
  return tl_sc_shape_of(w, mlirOperationGetResult(w->op, index));
}

int64_t tl_sc_stride(const tl_sc_shape *shape, int dimension) {
  int64_t stride = 1;
  while (++dimension < shape->rank)
    stride *= shape->extents[dimension];
  return stride;
}

//===--- Bindings ---===//

static tl_sc_binding *slot_of(const tl_sc_writer *w, const void *key) {
  for (size_t at = (uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15) >> 32;; at++) {
    tl_sc_binding *slot = &w->bindings[at & (w->binding_capacity - 1)];
    if (!slot->key || slot->key == key)
      return slot;
  }
}

tl_sc_binding *tl_sc_binding_of(tl_sc_writer *w, MlirValue source) {
  if (2 * w->binding_count >= w->binding_capacity) {
    const tl_sc_binding *old = w->bindings;
    size_t old_capacity = w->binding_capacity;
    w->binding_capacity = old_capacity ? 2 * old_capacity : 256;
    w->bindings = TL_NEW_ARRAY(w->arena, tl_sc_binding, w->binding_capacity);
    for (size_t i = 0; i < old_capacity; i++)
      if (old[i].key)
        *slot_of(w, old[i].key) = old[i];
  }
  tl_sc_binding *slot = slot_of(w, source.ptr);
  w->binding_count += !slot->key;
  slot->key = source.ptr;
  return slot;
}

int tl_sc_operand_count(const tl_sc_writer *w) {
  return (int)mlirOperationGetNumOperands(w->op);
}

tl_sc_value *tl_sc_operand(tl_sc_writer *w, int index) {
  MlirValue source = mlirOperationGetOperand(w->op, index);
  tl_sc_value *value = tl_sc_binding_of(w, source)->value;
  if (value)
    return value;
  if (w->job->status == TL_OK)
    tl_sc_refuse(w, "an operand is used before it is defined");
  return tl_sc_array(w, source, 0);
}

tl_sc_values tl_sc_operands(tl_sc_writer *w, int first, int count) {
  tl_sc_values values = {0};
  for (int i = 0; i < count; i++)
    TL_APPEND(w->arena, values, tl_sc_operand(w, first + i));
  return values;
}

tl_sc_origins tl_sc_operand_origins(tl_sc_writer *w) {
  tl_sc_origins origins = 0;
  for (int i = 0; i < tl_sc_operand_count(w); i++)
    origins |= tl_sc_operand(w, i)->origins;
  return origins;
}

//===--- Making values ---===//

tl_sc_value *tl_sc_new(tl_sc_writer *w, tl_sc_value value) {
  tl_sc_value *made = TL_NEW(w->arena, tl_sc_value);
  *made = value;
  return made;
}

tl_sc_value *tl_sc_uniform(tl_sc_writer *w, tl_dtype type, int64_t count, MlirValue element,
                           tl_sc_origins origins) {
  return tl_sc_new(w, (tl_sc_value){TL_SC_UNIFORM, type, count, 0, origins, element});
}

tl_sc_value *tl_sc_scratch_array(tl_sc_writer *w, tl_dtype type, int64_t count, const char *label) {
  MlirValue array =
      tl_build_value(&w->b, "df.array", TL_RESULTS(tl_sc_type(w, TL_I32)),
                     TL_ATTRIBUTES(tl_integer(&w->b, "words", type == TL_I64 ? 2 * count : count),
                                   tl_integer(&w->b, "start", 0), tl_label(&w->b, "label", label)));
  return tl_sc_new(w, (tl_sc_value){TL_SC_ARRAY, type, count, .held = array, .cost = 4});
}

tl_sc_value *tl_sc_array(tl_sc_writer *w, MlirValue source, tl_sc_origins origins) {
  tl_sc_shape shape = tl_sc_shape_of(w, source);
  tl_sc_value *array =
      tl_sc_scratch_array(w, shape.type, shape.count, tl_value_name(w->arena, source));
  array->origins = origins;
  return array;
}

tl_sc_value *tl_sc_result_array(tl_sc_writer *w, int result, tl_sc_origins origins) {
  return tl_sc_array(w, mlirOperationGetResult(w->op, result), origins);
}

tl_sc_value *tl_sc_variable(tl_sc_writer *w, MlirValue source) {
  tl_sc_value *variable = tl_sc_array(w, source, tl_sc_binding_of(w, source)->assigned);
  variable->source = source;
  return variable;
}

static void copy(tl_sc_writer *w, const tl_sc_value *array, const tl_sc_value *value) {
  MlirValue index = tl_sc_open_loop(w, array->count);
  tl_sc_set(w, array, index, tl_sc_get(w, value, index));
  tl_sc_close(w);
}

static tl_sc_value *stored(tl_sc_writer *w, const tl_sc_value *value, const char *label) {
  tl_sc_value *array = tl_sc_scratch_array(w, value->type, value->count, label);
  array->origins = value->origins;
  copy(w, array, value);
  return array;
}

tl_sc_value *tl_sc_cheap(tl_sc_writer *w, tl_sc_value *value) {
  return value->cost > CHEAP ? stored(w, value, NULL) : value;
}

static bool is_used_once_nearby(MlirOperation op, MlirValue source) {
  MlirOpOperand use = mlirValueGetFirstUse(source);
  return mlirOpOperandIsNull(use) ||
         (mlirOpOperandIsNull(mlirOpOperandGetNextUse(use)) &&
          mlirBlockEqual(mlirOperationGetBlock(mlirOpOperandGetOwner(use)),
                         mlirOperationGetBlock(op)));
}

void tl_sc_define(tl_sc_writer *w, int result, tl_sc_value *value) {
  MlirValue source = mlirOperationGetResult(w->op, result);
  if (value->count == 1)
    value = tl_sc_uniform(w, value->type, 1, tl_sc_get_at(w, value, 0), value->origins);
  else if (value->cost > (is_used_once_nearby(w->op, source) ? DEAREST : CHEAP))
    value = stored(w, value, tl_value_name(w->arena, source));
  tl_sc_binding_of(w, source)->value = value;
}

//===--- Assignment ---===//

// Whether working out element i of `value` reads the array, other than at i if that is `allowed`.
static bool reads(const tl_sc_value *value, const tl_sc_value *array, bool allowed) {
  for (int i = 0; i < value->input_count; i++)
    if (reads(value->inputs[i], array, allowed && value->kind == TL_SC_COMPUTED))
      return true;
  return value == array && !allowed;
}

void tl_sc_assign(tl_sc_writer *w, tl_sc_values variables, tl_sc_values values) {
  if (variables.count != values.count) {
    tl_sc_refuse(w, "it passes on the wrong number of values");
    return;
  }
  const tl_sc_value **safe = TL_NEW_ARRAY(w->arena, const tl_sc_value *, values.count);
  for (int i = 0; i < values.count; i++) {
    bool is_disturbed = false;
    for (int j = 0; j <= i; j++)
      is_disturbed |= reads(values.items[i], variables.items[j], j == i);
    safe[i] = is_disturbed ? stored(w, values.items[i], "next") : values.items[i];
  }
  for (int i = 0; i < values.count; i++) {
    tl_sc_value *variable = variables.items[i];
    if (values.items[i]->local)
      tl_sc_refuse(w, "a temporary memref cannot pass from one block to another");
    if (safe[i] != variable)
      copy(w, variable, safe[i]);
    w->is_stale |= (safe[i]->origins & ~variable->origins) != 0;
    variable->origins |= safe[i]->origins;
    tl_sc_binding_of(w, variable->source)->assigned |= variable->origins;
  }
}

//===--- Elements ---===//

static MlirValue rearranged_index(tl_sc_writer *w, const tl_sc_value *value, MlirValue index) {
  MlirValue position = tl_sc_integer(w, TL_I32, value->start);
  TL_EACH (digit, value->digits)
    position = tl_sc_linear(w, tl_sc_digit_of(w, index, digit->divisor, digit->extent),
                            digit->stride, position);
  return position;
}

static MlirValue choose_listed(tl_sc_writer *w, const tl_sc_value *value, MlirValue index) {
  MlirValue element = value->list[0];
  for (int i = 1; i < value->count; i++)
    element = tl_sc_select(w, tl_sc_compare_with(w, TL_SC_EQ, index, i), value->list[i], element);
  return element;
}

MlirValue tl_sc_get(tl_sc_writer *w, const tl_sc_value *value, MlirValue index) {
  switch (value->kind) {
  case TL_SC_UNIFORM: return value->held;
  case TL_SC_ARRAY:
    return tl_build_value(&w->b, "df.get_local", TL_OPERANDS(value->held, index),
                          TL_RESULTS(tl_sc_type(w, value->type)));
  case TL_SC_LISTED: return choose_listed(w, value, index);
  case TL_SC_RANGE:
    return tl_sc_resize(w, tl_sc_linear(w, index, 1, tl_sc_integer(w, TL_I32, value->start)),
                        TL_I32, value->type, true);
  case TL_SC_REARRANGED: return tl_sc_get(w, value->inputs[0], rearranged_index(w, value, index));
  case TL_SC_COMPUTED: break;
  }
  MlirValue *inputs = TL_NEW_ARRAY(w->arena, MlirValue, value->input_count);
  for (int i = 0; i < value->input_count; i++)
    inputs[i] = tl_sc_get(w, value->inputs[i], index);
  return tl_sc_compute(w, value, inputs);
}

MlirValue tl_sc_get_at(tl_sc_writer *w, const tl_sc_value *value, int64_t index) {
  return value->kind == TL_SC_UNIFORM  ? value->held
         : value->kind == TL_SC_LISTED ? value->list[index]
                                       : tl_sc_get(w, value, tl_sc_integer(w, TL_I32, index));
}

MlirValue tl_sc_get_wide(tl_sc_writer *w, const tl_sc_value *value, MlirValue index) {
  return tl_sc_resize(w, tl_sc_get(w, value, index), value->type, TL_I64, true);
}

void tl_sc_set(tl_sc_writer *w, const tl_sc_value *array, MlirValue index, MlirValue element) {
  tl_build(&w->b, "df.set_local", TL_OPERANDS(array->held, index, element));
}

void tl_sc_set_at(tl_sc_writer *w, const tl_sc_value *array, int64_t index, MlirValue element) {
  tl_sc_set(w, array, tl_sc_integer(w, TL_I32, index), element);
}
