// The memrefs of tile loops, once upstream passes have reduced their views to strides.
#include "frontend/scalar/writer.h"
#include "support/integer.h"

#include <string.h>

typedef struct {
  const tl_sc_value *value;
  tl_dtype type;
  int rank;
  MlirValue base, offset, sizes[TL_SC_MAX_RANK], strides[TL_SC_MAX_RANK];
} memref;

static tl_dtype element_type(tl_sc_writer *w, MlirValue source) {
  tl_dtype type = TL_I32;
  if (!tl_dtype_of(mlirShapedTypeGetElementType(mlirValueGetType(source)), &type))
    tl_sc_refuse(w, "a memref's elements must be integers or floats");
  return type;
}

static memref operand_memref(tl_sc_writer *w, int index) {
  memref m = {tl_sc_operand(w, index), element_type(w, mlirOperationGetOperand(w->op, index)),
              tl_sc_operand_shape(w, index).rank};
  m.base = tl_sc_get_at(w, m.value, TL_SC_VIEW_BASE);
  m.offset = tl_sc_get_at(w, m.value, TL_SC_VIEW_OFFSET);
  for (int d = 0; d < m.rank; d++) {
    m.sizes[d] = tl_sc_get_at(w, m.value, TL_SC_VIEW_SIZES + d);
    m.strides[d] = tl_sc_get_at(w, m.value, TL_SC_VIEW_SIZES + m.rank + d);
  }
  return m;
}

static tl_sc_value *value_of(tl_sc_writer *w, const memref *m) {
  tl_sc_value *value =
      tl_sc_new(w, (tl_sc_value){TL_SC_LISTED, TL_I64, TL_SC_VIEW_SIZES + 2 * m->rank,
                                 .origins = m->value->origins, .local = m->value->local});
  value->list = TL_NEW_ARRAY(w->arena, MlirValue, value->count);
  value->list[TL_SC_VIEW_BASE] = m->base;
  value->list[TL_SC_VIEW_OFFSET] = m->offset;
  for (int d = 0; d < m->rank; d++) {
    value->list[TL_SC_VIEW_SIZES + d] = m->sizes[d];
    value->list[TL_SC_VIEW_SIZES + m->rank + d] = m->strides[d];
  }
  return value;
}

static void define_index(tl_sc_writer *w, int result, MlirValue index) {
  tl_sc_define(w, result, tl_sc_uniform(w, TL_I64, 1, index, 0));
}

// Without a strided layout, upstream passes take the offset to be zero.
tl_sc_value *tl_sc_memref_argument(tl_sc_writer *w, MlirValue source, const tl_argument *tensor,
                                   const tl_sc_value *pointer) {
  MlirType type = mlirValueGetType(source);
  bool is_strided =
      mlirTypeIsAMemRef(type) && mlirAttributeIsAStridedLayout(mlirMemRefTypeGetLayout(type));
  int64_t offset = is_strided ? tensor->offset : 0;
  memref m = {pointer, tensor->type, tl_sc_shape_of(w, source).rank,
              tl_sc_with(w, "subi", pointer->held, tl_dtype_bytes(tensor->type, offset)),
              tl_sc_integer(w, TL_I64, offset)};
  for (int d = 0; d < m.rank; d++) {
    m.sizes[d] = tl_sc_integer(w, TL_I64, d < tensor->rank ? tensor->shape[d] : 0);
    m.strides[d] = tl_sc_integer(w, TL_I64, d < tensor->rank ? tensor->strides[d] : 0);
  }
  return value_of(w, &m);
}

//===--- Views ---===//

// The elements of a memref.get_global; null for an allocation, which starts as zeros.
static MlirAttribute initial_elements(tl_sc_writer *w) {
  const char *name = tl_get_string(w->arena, w->op, "name");
  MlirOperation module = w->op;
  while (!tl_op_is(module, "builtin.module"))
    module = mlirOperationGetParentOperation(module);
  TL_EACH_OP (global, tl_op_block(module, 0))
    if (name && tl_op_is(global, "memref.global") && tl_has_attribute(global, "constant") &&
        !strcmp(tl_get_string(w->arena, global, "sym_name"), name))
      return tl_attribute(global, "initial_value");
  return mlirAttributeGetNull();
}

static void write_allocation(tl_sc_writer *w) {
  MlirValue source = mlirOperationGetResult(w->op, 0);
  MlirType type = mlirValueGetType(source);
  memref m = {NULL, element_type(w, source), tl_sc_result_shape(w, 0).rank, tl_sc_zero(w, TL_I64)};
  int64_t count = 1;
  for (int d = m.rank - 1; d >= 0; d--) {
    m.strides[d] = tl_sc_integer(w, TL_I64, count);
    m.sizes[d] = tl_sc_integer(w, TL_I64, mlirShapedTypeGetDimSize(type, d));
    count = tl_multiply(count, tl_max(mlirShapedTypeGetDimSize(type, d), 0));
  }
  MlirAttribute elements = initial_elements(w);
  if (count < 1 || count > TL_SC_MAX_ELEMENTS ||
      mlirAttributeIsAStridedLayout(mlirMemRefTypeGetLayout(type)) ||
      (tl_op_is(w->op, "memref.get_global") && mlirAttributeIsNull(elements))) {
    tl_sc_refuse(w, "a temporary needs a static, dense shape, and a global must be a constant");
    return;
  }
  tl_sc_value *array = tl_sc_scratch_array(w, m.type, count, tl_value_name(w->arena, source));
  tl_sc_fill(w, array, elements);
  m.offset = m.base;
  m.value = &(tl_sc_value){.local = array};
  tl_sc_define(w, 0, value_of(w, &m));
}

static void write_cast(tl_sc_writer *w) {
  memref m = operand_memref(w, 0);
  int rank = tl_sc_result_shape(w, 0).rank;
  if (rank > m.rank)
    tl_sc_refuse(w, "an unranked memref needs a memref.reinterpret_cast");
  m.rank = rank;
  if (w->job->status == TL_OK)
    tl_sc_define(w, 0, value_of(w, &m));
}

static void write_dimension(tl_sc_writer *w) {
  memref m = operand_memref(w, 0);
  int64_t d;
  if (tl_constant_integer(mlirOperationGetOperand(w->op, 1), &d) && d >= 0 && d < m.rank)
    define_index(w, 0, m.sizes[d]);
  else
    tl_sc_refuse(w, "the dimension must be a constant below the rank");
}

static void write_metadata(tl_sc_writer *w) {
  memref m = operand_memref(w, 0);
  tl_sc_define(w, 0, value_of(w, &(memref){m.value, m.type, 0, m.base, tl_sc_zero(w, TL_I64)}));
  define_index(w, 1, m.offset);
  for (int d = 0; d < m.rank; d++) {
    define_index(w, 2 + d, m.sizes[d]);
    define_index(w, 2 + m.rank + d, m.strides[d]);
  }
}

// Each number is in the attribute or, if it is dynamic there, is the next operand.
static void read_mixed(tl_sc_writer *w, const char *key, int *operand, MlirValue *values) {
  int64_t numbers[TL_SC_MAX_RANK];
  int count = (int)tl_min(tl_get_integers(w->op, key, numbers, TL_SC_MAX_RANK), TL_SC_MAX_RANK);
  for (int i = 0; i < count; i++)
    values[i] = numbers[i] == TL_DYNAMIC ? tl_sc_get_at(w, tl_sc_operand(w, (*operand)++), 0)
                                         : tl_sc_integer(w, TL_I64, numbers[i]);
}

static void write_reinterpretation(tl_sc_writer *w) {
  memref m = operand_memref(w, 0);
  int operand = 1;
  m.rank = tl_sc_result_shape(w, 0).rank;
  read_mixed(w, "static_offsets", &operand, &m.offset);
  read_mixed(w, "static_sizes", &operand, m.sizes);
  read_mixed(w, "static_strides", &operand, m.strides);
  tl_sc_define(w, 0, value_of(w, &m));
}

//===--- Elements ---===//

// Stores `*element` or, if that is NULL, loads.
static MlirValue move_element(tl_sc_writer *w, const memref *m, const MlirValue *indices,
                              const MlirValue *element) {
  MlirValue position = m->offset, is_inside = tl_sc_integer(w, TL_I1, true);
  const tl_sc_value *local = m->value->local;
  for (int d = 0; d < m->rank; d++) {
    position = tl_sc_linear(w, tl_sc_binary(w, "muli", indices[d], m->strides[d]), 1, position);
    is_inside =
        tl_sc_binary(w, "andi", is_inside, tl_sc_compare(w, TL_SC_BELOW, indices[d], m->sizes[d]));
  }
  if (local)
    is_inside = tl_sc_binary(w, "andi", is_inside,
                             tl_sc_compare_with(w, TL_SC_BELOW, position, local->count));
  tl_sc_require(w, is_inside, "this access is outside its memref");
  if (!local)
    return tl_sc_move_at(w, m->value,
                         tl_sc_linear(w, position, tl_dtype_bytes(m->type, 1), m->base), m->type,
                         element);
  position = tl_sc_unary(w, "trunci", position, TL_I32);
  if (!element)
    return tl_sc_get(w, local, position);
  tl_sc_set(w, local, position, *element);
  return *element;
}

static void write_access(tl_sc_writer *w) {
  bool stores = tl_op_is(w->op, "memref.store");
  memref m = operand_memref(w, stores);
  MlirValue indices[TL_SC_MAX_RANK] = {0}, element;
  for (int d = 0; d < m.rank; d++)
    indices[d] = tl_sc_get_at(w, tl_sc_operand(w, stores + 1 + d), 0);
  if (stores)
    element = tl_sc_get_at(w, tl_sc_operand(w, 0), 0);
  element = move_element(w, &m, indices, stores ? &element : NULL);
  if (!stores)
    tl_sc_define(w, 0, tl_sc_uniform(w, m.type, 1, element, TL_SC_FROM_DATA));
}

static void write_copy(tl_sc_writer *w) {
  memref from = operand_memref(w, 0), to = operand_memref(w, 1);
  MlirValue indices[TL_SC_MAX_RANK] = {0};
  for (int i = 0; i < 2; i++)
    if (!mlirTypeIsAMemRef(mlirValueGetType(mlirOperationGetOperand(w->op, i)))) {
      tl_sc_refuse(w, "an unranked memref needs a memref.reinterpret_cast");
      return;
    }
  for (int d = 0; d < from.rank; d++) {
    tl_sc_open_for(
        w, (MlirValue[]){tl_sc_zero(w, TL_I64), from.sizes[d], tl_sc_integer(w, TL_I64, 1)}, 0);
    indices[d] = mlirBlockGetArgument(w->b.block, 0);
  }
  MlirValue element = move_element(w, &from, indices, NULL);
  move_element(w, &to, indices, &element);
  for (int d = 0; d < from.rank; d++)
    tl_sc_close(w);
}

const tl_sc_rule tl_sc_memref_rules[] = {
    {"memref.alloc", write_allocation},
    {"memref.alloca", write_allocation},
    {"memref.get_global", write_allocation},
    {"memref.cast", write_cast},
    {"memref.dim", write_dimension},
    {"memref.extract_strided_metadata", write_metadata},
    {"memref.reinterpret_cast", write_reinterpretation},
    {"memref.load", write_access},
    {"memref.store", write_access},
    {"memref.copy", write_copy},
    {NULL},
};
