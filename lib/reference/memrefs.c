// Memrefs. An access is checked against its view's extents and against its allocation.
#include "reference/translate.h"

#include <mlir-c/AffineExpr.h>
#include <mlir-c/AffineMap.h>
#include <string.h>

static tl_name size_of(tl_ref_writer *w, const tl_ref_slot *view, int d) {
  return tl_ref_field(w, view, TL_VIEW_SIZES + d);
}

static tl_name stride_of(tl_ref_writer *w, const tl_ref_slot *view, int d) {
  return tl_ref_field(w, view, TL_VIEW_STRIDES + d);
}

static void set_dimension(tl_ref_writer *w, const tl_ref_slot *view, int d, tl_name size,
                          tl_name stride) {
  tl_ref_set_field(w, view, TL_VIEW_SIZES + d, size);
  tl_ref_set_field(w, view, TL_VIEW_STRIDES + d, stride);
}

static void set_allocation(tl_ref_writer *w, const tl_ref_slot *view, tl_name start,
                           tl_name count) {
  tl_ref_set_field(w, view, TL_VIEW_BASE, start);
  tl_ref_set_field(w, view, TL_VIEW_LOW, start);
  tl_ref_set_field(w, view, TL_VIEW_HIGH,
                   tl_ref_muladd(w, count, tl_ref_i64(w, tl_dtype_bytes(view->type, 1)), start));
  tl_ref_set_field(w, view, TL_VIEW_OFFSET, tl_ref_i64(w, 0));
}

void tl_ref_view_tensor(tl_ref_writer *w, const tl_ref_slot *view, const tl_argument *tensor,
                        bool keeps_offset) {
  if (tensor->kind == TL_ARGUMENT_NULL) {
    set_allocation(w, view, tl_ref_i64(w, 0), tl_ref_i64(w, 0));
    return;
  }
  char *data = w->runtime->contents->data[tensor->storage];
  int64_t elements = w->runtime->launch->storages.items[tensor->storage].elements;
  set_allocation(w, view, tl_ref_host(w, data), tl_ref_i64(w, elements));
  if (keeps_offset)
    tl_ref_set_field(w, view, TL_VIEW_OFFSET, tl_ref_i64(w, tensor->offset));
  else
    tl_ref_set_field(w, view, TL_VIEW_BASE,
                     tl_ref_host(w, data + tl_dtype_bytes(tensor->type, tensor->offset)));
  for (int d = 0; d < TL_MAX_RANK; d++)
    set_dimension(w, view, d, tl_ref_i64(w, tensor->shape[d]), tl_ref_i64(w, tensor->strides[d]));
}

// Returns the number of elements.
static tl_name set_row_major(tl_ref_writer *w, const tl_ref_slot *view, const tl_name *sizes) {
  tl_name stride = "%one";
  for (int d = view->rank - 1; d >= 0; d--) {
    set_dimension(w, view, d, sizes[d], stride);
    stride = tl_ref_arith(w, "muli", stride, sizes[d]);
  }
  return stride;
}

static void allocate(tl_ref_writer *w, const tl_ref_slot *view, const tl_name *sizes, bool reused) {
  tl_ref_site *site = tl_ref_site_here(w, "");
  site->reuses_buffer = reused;
  tl_name count = tl_ref_cast(w, "%one", TL_I64, TL_FP64, false);
  for (int d = 0; d < view->rank; d++)
    count =
        tl_ref_combine(w, "mulf", TL_FP64, count, tl_ref_cast(w, sizes[d], TL_I64, TL_FP64, false));
  tl_name host = tl_ref_host(w, site), size = tl_ref_i64(w, tl_dtype_bytes(view->type, 1));
  tl_name start =
      tl_ref_call(w, tl_ref_allocate, tl_format(w->arena, "%s, %s, %s", host, count, size),
                  "(i64, f64, i64) -> i64");
  set_allocation(w, view, start, set_row_major(w, view, sizes));
}

// Whether a buffer can outlive the next run of the operation that made it.
static bool escapes(MlirValue value, int depth) {
  enum { MAX_DEPTH = 8 };
  for (MlirOpOperand use = mlirValueGetFirstUse(value); !mlirOpOperandIsNull(use);
       use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (depth > MAX_DEPTH || mlirOperationIsNull(mlirOperationGetNextInBlock(user)))
      return true;
    for (int i = 0; i < mlirOperationGetNumResults(user); i++) {
      MlirValue result = mlirOperationGetResult(user, i);
      if (mlirTypeIsAShaped(mlirValueGetType(result)) && escapes(result, depth + 1))
        return true;
    }
  }
  return false;
}

// Fills in the dynamic ones among `count` values from the operands, starting at `*next`.
static void mix_operands(tl_ref_writer *w, const int64_t *fixed, int count, int *next,
                         tl_name *values) {
  for (int i = 0; i < count; i++)
    values[i] = fixed[i] == TL_DYNAMIC ? tl_ref_get(w, tl_ref_operand(w, (*next)++), NULL)
                                       : tl_ref_i64(w, fixed[i]);
}

static void read_mixed(tl_ref_writer *w, const char *attribute, int *next, tl_name *values) {
  int64_t fixed[TL_MAX_RANK];
  int count = tl_get_integers(w->op, attribute, fixed, TL_MAX_RANK);
  mix_operands(w, fixed, count <= TL_MAX_RANK ? count : 0, next, values);
}

static void write_allocation(tl_ref_writer *w) {
  const tl_ref_slot *view = tl_ref_result(w, 0);
  tl_name sizes[TL_MAX_RANK] = {0};
  mix_operands(w, view->shape, view->rank, &(int){0}, sizes);
  allocate(w, view, sizes, !escapes(mlirOperationGetResult(w->op, 0), 0));
}

static void write_global(tl_ref_writer *w) {
  const tl_ref_slot *view = tl_ref_result(w, 0);
  const char *name = tl_get_string(w->arena, w->op, "name");
  MlirOperation module = w->op;
  while (!tl_op_is(module, "builtin.module"))
    module = mlirOperationGetParentOperation(module);
  void *data = tl_ref_memory(w, tl_dtype_bytes(view->type, view->count));
  TL_EACH_OP (op, tl_op_block(module, 0)) {
    if (!tl_op_is(op, "memref.global") ||
        strcmp(tl_get_string(w->arena, op, "sym_name"), name) != 0)
      continue;
    if (!tl_has_attribute(op, "constant"))
      tl_ref_refuse(w, "the global must be constant");
    if (w->job->status == TL_OK)
      tl_ref_read_constant(w, tl_attribute(op, "initial_value"), view->type, view->count, data);
  }
  tl_name sizes[TL_MAX_RANK] = {0};
  mix_operands(w, view->shape, view->rank, &(int){0}, sizes);
  tl_name start = tl_ref_host(w, data);
  set_allocation(w, view, start, set_row_major(w, view, sizes));
}

static tl_name checked_address(tl_ref_writer *w, const tl_ref_slot *view, const tl_name *indices) {
  tl_name offset = tl_ref_field(w, view, TL_VIEW_OFFSET);
  for (int d = 0; d < view->rank; d++) {
    tl_name size = size_of(w, view, d);
    tl_ref_require(w, tl_ref_compare(w, "ult", indices[d], size),
                   tl_format(w->arena, "index # is outside dimension %d, whose extent is #", d),
                   indices[d], size);
    offset = tl_ref_muladd(w, indices[d], stride_of(w, view, d), offset);
  }
  tl_name size = tl_ref_i64(w, tl_dtype_bytes(view->type, 1));
  tl_name address = tl_ref_muladd(w, offset, size, tl_ref_field(w, view, TL_VIEW_BASE));
  tl_name low = tl_ref_field(w, view, TL_VIEW_LOW), above = tl_ref_arith(w, "subi", address, low);
  tl_name room = tl_ref_arith(w, "subi", tl_ref_field(w, view, TL_VIEW_HIGH), low);
  tl_name element = tl_ref_arith(w, "divsi", above, size);
  tl_ref_require(w, tl_ref_compare(w, "ult", above, room),
                 "this reaches element # of a tensor that has #; check the launch's grid, shapes "
                 "and strides",
                 element, tl_ref_arith(w, "divsi", room, size));
  return tl_ref_value(w, "llvm.inttoptr %s : i64 to !llvm.ptr", address);
}

// The address that a memref operand and the indices after it give.
static tl_name operand_address(tl_ref_writer *w, int position) {
  const tl_ref_slot *view = tl_ref_operand(w, position);
  tl_name indices[TL_MAX_RANK] = {0};
  for (int d = 0; d < view->rank; d++)
    indices[d] = tl_ref_get(w, tl_ref_operand(w, position + 1 + d), NULL);
  return checked_address(w, view, indices);
}

static void write_load(tl_ref_writer *w) {
  const tl_ref_slot *result = tl_ref_result(w, 0);
  tl_ref_set(w, result, NULL, tl_ref_load(w, result->type, operand_address(w, 0)));
}

static void write_store(tl_ref_writer *w) {
  const tl_ref_slot *value = tl_ref_operand(w, 0);
  tl_name address = operand_address(w, 1);
  tl_ref_store(w, value->type, address, tl_ref_get(w, value, NULL));
}

static void write_update(tl_ref_writer *w) {
  static const char *const kinds[] = {
      "addf",     "addi",    "andi",  "",      "maximumf", "maxnumf", "maxsi", "maxui",
      "minimumf", "minnumf", "minsi", "minui", "mulf",     "muli",    "ori",   "xori"};
  const tl_ref_slot *operand = tl_ref_operand(w, 0);
  const char *op = kinds[tl_get_integer(w->op, "kind", 0)];
  tl_name address = operand_address(w, 1), old = tl_ref_load(w, operand->type, address);
  tl_name value = tl_ref_get(w, operand, NULL);
  tl_ref_store(w, operand->type, address,
               *op ? tl_ref_combine(w, op, operand->type, old, value) : value);
  tl_ref_set(w, tl_ref_result(w, 0), NULL, old);
}

void tl_ref_copy_elements(tl_ref_writer *w, const tl_ref_slot *to, const tl_ref_slot *from) {
  tl_name indices[TL_MAX_RANK] = {0}, sizes[TL_MAX_RANK] = {0}, zero = tl_ref_i64(w, 0);
  for (int d = 0; d < from->rank; d++) {
    tl_name room = size_of(w, to, d);
    sizes[d] = size_of(w, from, d);
    tl_ref_require(w, tl_ref_compare(w, "eq", sizes[d], room),
                   "this copies an extent of # into one of #", sizes[d], room);
  }
  for (int d = 0; d < from->rank; d++)
    indices[d] = tl_ref_for(w, zero, sizes[d], "%one");
  tl_name value = tl_ref_load(w, from->type, checked_address(w, from, indices));
  tl_ref_store(w, to->type, checked_address(w, to, indices), value);
  for (int d = 0; d < from->rank; d++)
    tl_ref_end(w);
}

void tl_ref_make_private(tl_ref_writer *w, const tl_ref_slot *view) {
  const tl_ref_slot *shared = tl_ref_temporary(w, view);
  tl_name sizes[TL_MAX_RANK] = {0};
  tl_ref_copy(w, shared, view);
  for (int d = 0; d < view->rank; d++)
    sizes[d] = size_of(w, view, d);
  allocate(w, view, sizes, true);
  tl_ref_copy_elements(w, view, shared);
}

static void write_copy(tl_ref_writer *w) {
  for (int i = 0; i < 2; i++)
    if (!mlirTypeIsAMemRef(mlirValueGetType(mlirOperationGetOperand(w->op, i))))
      tl_ref_refuse(w, "its memrefs must be ranked");
  tl_ref_copy_elements(w, tl_ref_operand(w, 1), tl_ref_operand(w, 0));
}

static void write_cast(tl_ref_writer *w) {
  tl_ref_copy(w, tl_ref_result(w, 0), tl_ref_operand(w, 0));
}

static void write_dimension(tl_ref_writer *w) {
  const tl_ref_slot *view = tl_ref_operand(w, 0);
  tl_name wanted = tl_ref_get(w, tl_ref_operand(w, 1), NULL), rank = tl_ref_i64(w, view->rank);
  tl_ref_require(w, tl_ref_compare(w, "ult", wanted, rank),
                 "this asks for dimension # of a memref that has #", wanted, rank);
  for (int d = 0; d < view->rank; d++) {
    tl_ref_if(w, tl_ref_compare(w, "eq", wanted, tl_ref_i64(w, d)));
    tl_ref_set(w, tl_ref_result(w, 0), NULL, size_of(w, view, d));
    tl_ref_end(w);
  }
}

static void write_metadata(tl_ref_writer *w) {
  const tl_ref_slot *view = tl_ref_operand(w, 0);
  write_cast(w);
  tl_ref_set_field(w, tl_ref_result(w, 0), TL_VIEW_OFFSET, tl_ref_i64(w, 0));
  tl_ref_set(w, tl_ref_result(w, 1), NULL, tl_ref_field(w, view, TL_VIEW_OFFSET));
  for (int d = 0; d < view->rank; d++) {
    tl_ref_set(w, tl_ref_result(w, 2 + d), NULL, size_of(w, view, d));
    tl_ref_set(w, tl_ref_result(w, 2 + view->rank + d), NULL, stride_of(w, view, d));
  }
}

typedef struct {
  tl_name offsets[TL_MAX_RANK], sizes[TL_MAX_RANK], strides[TL_MAX_RANK];
} slice;

static slice read_slice(tl_ref_writer *w) {
  slice s = {0};
  int next = 1;
  read_mixed(w, "static_offsets", &next, s.offsets);
  read_mixed(w, "static_sizes", &next, s.sizes);
  read_mixed(w, "static_strides", &next, s.strides);
  return s;
}

static void write_reinterpretation(tl_ref_writer *w) {
  const tl_ref_slot *view = tl_ref_result(w, 0);
  slice s = read_slice(w);
  write_cast(w);
  tl_ref_set_field(w, view, TL_VIEW_OFFSET, s.offsets[0]);
  for (int d = 0; d < view->rank; d++)
    set_dimension(w, view, d, s.sizes[d], s.strides[d]);
}

static void check_slice(tl_ref_writer *w, const slice *s, int d, tl_name extent) {
  const char *message = tl_format(
      w->arena, "this slice reaches index # of dimension %d, whose extent is #; clamp its size", d);
  tl_name steps = tl_ref_arith(w, "subi", s->sizes[d], "%one");
  tl_name ends[] = {s->offsets[d], tl_ref_muladd(w, steps, s->strides[d], s->offsets[d])};
  tl_ref_if(w, tl_ref_compare(w, "sge", s->sizes[d], "%one"));
  for (int i = 0; i < TL_LENGTH(ends); i++)
    tl_ref_require(w, tl_ref_compare(w, "ult", ends[i], extent), message, ends[i], extent);
  tl_ref_end(w);
}

// Which dimensions of extent 1 a subview drops makes no difference to any address.
static void write_subview(tl_ref_writer *w) {
  const tl_ref_slot *source = tl_ref_operand(w, 0), *view = tl_ref_result(w, 0);
  int64_t fixed[TL_MAX_RANK] = {0};
  tl_get_integers(w->op, "static_sizes", fixed, TL_MAX_RANK);
  slice s = read_slice(w);
  write_cast(w);
  tl_name offset = tl_ref_field(w, source, TL_VIEW_OFFSET);
  for (int d = 0, kept = 0; d < source->rank; d++) {
    tl_name stride = stride_of(w, source, d);
    check_slice(w, &s, d, size_of(w, source, d));
    offset = tl_ref_muladd(w, s.offsets[d], stride, offset);
    if (kept < view->rank && fixed[d] == view->shape[kept])
      set_dimension(w, view, kept++, s.sizes[d], tl_ref_arith(w, "muli", stride, s.strides[d]));
  }
  tl_ref_set_field(w, view, TL_VIEW_OFFSET, offset);
}

static int group_length(const tl_ref_writer *w, int group) {
  return (int)mlirArrayAttrGetNumElements(
      mlirArrayAttrGetElement(tl_attribute(w->op, "reassociation"), group));
}

static void write_expansion(tl_ref_writer *w) {
  const tl_ref_slot *source = tl_ref_operand(w, 0), *view = tl_ref_result(w, 0);
  tl_name sizes[TL_MAX_RANK] = {0};
  read_mixed(w, "static_output_shape", &(int){1}, sizes);
  write_cast(w);
  set_row_major(w, view, sizes);
  for (int group = source->rank - 1, d = view->rank - 1; group >= 0 && view->rank; group--) {
    tl_name stride = stride_of(w, source, group);
    for (int left = group_length(w, group); left > 0; left--, d--) {
      set_dimension(w, view, d, sizes[d], stride);
      stride = tl_ref_arith(w, "muli", stride, sizes[d]);
    }
  }
}

// A group moves as its last dimension that has more than one element does.
static void write_collapse(tl_ref_writer *w) {
  const tl_ref_slot *source = tl_ref_operand(w, 0), *view = tl_ref_result(w, 0);
  write_cast(w);
  for (int group = 0, d = 0; group < view->rank; group++) {
    tl_name size = "%one", stride = "%one";
    for (int left = group_length(w, group); left > 0; left--, d++) {
      tl_name extent = size_of(w, source, d), moves = tl_ref_compare(w, "ne", extent, "%one");
      size = tl_ref_arith(w, "muli", size, extent);
      stride =
          tl_ref_value(w, "arith.select %s, %s, %s : i64", moves, stride_of(w, source, d), stride);
    }
    set_dimension(w, view, group, size, stride);
  }
}

static void write_reshape(tl_ref_writer *w) {
  const tl_ref_slot *shape = tl_ref_operand(w, 1), *view = tl_ref_result(w, 0);
  tl_name sizes[TL_MAX_RANK] = {0};
  for (int d = 0; d < view->rank; d++) {
    tl_name address = checked_address(w, shape, (tl_name[TL_MAX_RANK]){tl_ref_i64(w, d)});
    sizes[d] = tl_ref_resize(w, tl_ref_load(w, shape->type, address), shape->type, TL_I64, true);
  }
  write_cast(w);
  set_row_major(w, view, sizes);
}

static void write_transpose(tl_ref_writer *w) {
  const tl_ref_slot *source = tl_ref_operand(w, 0), *view = tl_ref_result(w, 0);
  MlirAffineMap order = mlirAffineMapAttrGetValue(tl_attribute(w->op, "permutation"));
  write_cast(w);
  for (int d = 0; d < view->rank; d++) {
    int from = (int)mlirAffineDimExprGetPosition(mlirAffineMapGetResult(order, d));
    tl_name size = size_of(w, source, from);
    set_dimension(w, view, d, size, stride_of(w, source, from));
  }
}

const tl_ref_rule tl_ref_memref_rules[] = {{"memref.alloc", write_allocation},
                                           {"memref.alloca", write_allocation},
                                           {"memref.get_global", write_global},
                                           {"memref.load", write_load},
                                           {"memref.store", write_store},
                                           {"memref.atomic_rmw", write_update},
                                           {"memref.copy", write_copy},
                                           {"memref.cast", write_cast},
                                           {"memref.memory_space_cast", write_cast},
                                           {"memref.assume_alignment", write_cast},
                                           {"memref.dim", write_dimension},
                                           {"memref.extract_strided_metadata", write_metadata},
                                           {"memref.reinterpret_cast", write_reinterpretation},
                                           {"memref.subview", write_subview},
                                           {"memref.expand_shape", write_expansion},
                                           {"memref.collapse_shape", write_collapse},
                                           {"memref.reshape", write_reshape},
                                           {"memref.transpose", write_transpose},
                                           {NULL}};
