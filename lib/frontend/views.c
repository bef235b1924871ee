// Extents, and the index arithmetic of slices and reshapes.
#include "frontend/affine.h"
#include "frontend/linalg.h"
#include "frontend/loop.h"
#include "frontend/shaped.h"

tl_nodes tl_mixed_values(const tl_site *site, const char *attribute, int first) {
  tl_arena *arena = site->evaluator->arena;
  int count = tl_get_integers(site->op, attribute, NULL, 0);
  int64_t *values = TL_NEW_ARRAY(arena, int64_t, count + 1);
  tl_get_integers(site->op, attribute, values, count);
  tl_nodes nodes = {0};
  for (int i = 0; i < count; i++) {
    const tl_node *node = mlirShapedTypeIsDynamicSize(values[i])
                              ? tl_typed_operand(site, first++, TL_SCALAR, TL_I64)
                              : tl_node_integer(site->program, values[i]);
    TL_APPEND(arena, nodes, node);
  }
  return nodes;
}

static tl_index mixed_index(const tl_site *site, const char *attribute, int first) {
  tl_nodes values = tl_mixed_values(site, attribute, first);
  tl_index index = {0};
  for (; index.rank < values.count && index.rank < TL_MAX_RANK; index.rank++)
    index.at[index.rank] = values.items[index.rank];
  return index;
}

bool tl_static_shape(tl_program *program, MlirType type, tl_index *shape) {
  *shape = (tl_index){0};
  if (mlirTypeIsNull(type) || tl_rank_of(type) > TL_MAX_RANK)
    return false;
  bool is_static = true;
  for (shape->rank = 0; shape->rank < tl_rank_of(type); shape->rank++) {
    bool is_dynamic = mlirShapedTypeIsDynamicDim(type, shape->rank);
    shape->at[shape->rank] =
        is_dynamic ? NULL : tl_node_integer(program, mlirShapedTypeGetDimSize(type, shape->rank));
    is_static &= !is_dynamic;
  }
  return is_static;
}

static bool is_insertion(MlirOperation op) {
  return tl_op_is(op, "tensor.insert_slice") || tl_op_is(op, "tensor.parallel_insert_slice");
}

bool tl_is_slice(MlirOperation op) {
  return tl_op_is(op, "memref.subview") || tl_op_is(op, "tensor.extract_slice") || is_insertion(op);
}

static bool is_collapse(MlirOperation op) {
  return tl_op_is(op, "memref.collapse_shape") || tl_op_is(op, "tensor.collapse_shape");
}

static bool is_expansion(MlirOperation op) {
  return tl_op_is(op, "memref.expand_shape") || tl_op_is(op, "tensor.expand_shape");
}

static bool keeps_shape(MlirOperation op) {
  return tl_op_is(op, "memref.cast") || tl_op_is(op, "tensor.cast") ||
         tl_op_is(op, "memref.assume_alignment") || tl_op_is(op, "memref.memory_space_cast") ||
         tl_op_is(op, "bufferization.to_tensor");
}

bool tl_is_view(MlirOperation op) {
  return (tl_is_slice(op) && !is_insertion(op)) || is_collapse(op) || is_expansion(op) ||
         keeps_shape(op) || tl_op_is(op, "memref.transpose");
}

tl_slice tl_slice_of(const tl_site *site) {
  MlirOperation op = site->op;
  int inserts = is_insertion(op);
  tl_slice slice = {mlirOperationGetOperand(op, inserts),
                    inserts ? mlirOperationGetOperand(op, 0) : mlirOperationGetResult(op, 0)};
  slice.offsets = mixed_index(site, "static_offsets", tl_segment_start(op, 1 + inserts));
  slice.sizes = mixed_index(site, "static_sizes", tl_segment_start(op, 2 + inserts));
  slice.strides = mixed_index(site, "static_strides", tl_segment_start(op, 3 + inserts));
  int64_t sizes[TL_MAX_RANK];
  tl_get_integers(op, "static_sizes", sizes, TL_MAX_RANK);
  MlirType part = mlirValueGetType(slice.part);
  int rank = tl_rank_of(part), kept = 0;
  for (int d = 0; d < slice.sizes.rank; d++) {
    slice.is_dropped[d] = kept == rank || (sizes[d] == 1 && slice.sizes.rank - d > rank - kept &&
                                           mlirShapedTypeGetDimSize(part, kept) != 1);
    kept += !slice.is_dropped[d];
  }
  return slice;
}

static const tl_node *product_of(tl_program *program, const tl_index *shape, int first, int end) {
  const tl_node *product = tl_node_integer(program, 1);
  for (int d = first; d < end; d++)
    product = tl_node_binary(program, TL_FN_MUL, product, shape->at[d]);
  return product;
}

// Dimensions are regrouped in the smallest runs with equal products, so that the others stay apart.
tl_index tl_reshape_index(tl_program *program, const tl_index *index, const tl_index *from,
                          const tl_index *to) {
  tl_index result = {to->rank};
  for (int a = 0, b = 0; b < to->rank;) {
    int a_end = from->rank, b_end = to->rank;
    for (int i = from->rank; i >= a; i--)
      for (int j = to->rank; j > b; j--)
        if (product_of(program, from, a, i) == product_of(program, to, b, j)) {
          a_end = i;
          b_end = j;
        }
    const tl_node *flat = tl_node_integer(program, 0);
    for (; a < a_end; a++)
      flat = tl_node_add_scaled(program, index->at[a],
                                tl_node_binary(program, TL_FN_MUL, flat, from->at[a]), 1);
    for (int d = b_end - 1; d > b; d--) {
      result.at[d] = tl_node_binary(program, TL_FN_REM, flat, to->at[d]);
      flat = tl_node_binary(program, TL_FN_DIV, flat, to->at[d]);
    }
    result.at[b] = flat;
    b = b_end;
  }
  return result;
}

static int transposed_dimension(MlirOperation op, int dimension) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(tl_attribute(op, "permutation"));
  return (int)mlirAffineDimExprGetPosition(mlirAffineMapGetResult(map, dimension));
}

static tl_index reshaped(const tl_site *view, const tl_index *index, bool to_source) {
  tl_index source = tl_shape_of(view, mlirOperationGetOperand(view->op, 0));
  tl_index result = tl_shape_of(view, mlirOperationGetResult(view->op, 0));
  return tl_reshape_index(view->program, index, to_source ? &result : &source,
                          to_source ? &source : &result);
}

tl_index tl_index_in_source(const tl_site *view, const tl_index *index) {
  tl_program *program = view->program;
  if (is_collapse(view->op) || is_expansion(view->op))
    return reshaped(view, index, true);
  tl_index result = *index;
  if (tl_op_is(view->op, "memref.transpose"))
    for (int d = 0; d < index->rank; d++)
      result.at[transposed_dimension(view->op, d)] = index->at[d];
  if (!tl_is_slice(view->op))
    return result;
  tl_slice slice = tl_slice_of(view);
  result = slice.offsets;
  for (int d = 0, kept = 0; d < result.rank; d++)
    if (!slice.is_dropped[d])
      result.at[d] = tl_node_add_scaled(
          program, result.at[d],
          tl_node_binary(program, TL_FN_MUL, index->at[kept++], slice.strides.at[d]), 1);
  return result;
}

static tl_index index_in_slice(const tl_site *view, const tl_index *index, const tl_node **inside) {
  tl_program *program = view->program;
  tl_slice slice = tl_slice_of(view);
  tl_index whole = tl_shape_of(view, slice.whole), result = {0};
  const tl_node *zero = tl_node_integer(program, 0);
  for (int d = 0; d < index->rank; d++) {
    const tl_node *stride = slice.strides.at[d];
    const tl_node *distance = tl_node_add_scaled(program, index->at[d], slice.offsets.at[d], -1);
    const tl_node *at = tl_node_binary(program, TL_FN_DIV, distance, stride);
    // The index is inside the whole, so an edge that the slice shares with it needs no test.
    bool at_start = slice.offsets.at[d] == zero && stride->low > 0;
    const tl_node *tests[] = {tl_node_binary(program, TL_FN_EQ,
                                             tl_node_binary(program, TL_FN_REM, distance, stride),
                                             zero),
                              at_start ? NULL : tl_node_binary(program, TL_FN_LE, zero, at),
                              at_start && slice.sizes.at[d] == whole.at[d]
                                  ? NULL
                                  : tl_node_binary(program, TL_FN_LT, at, slice.sizes.at[d])};
    for (int i = 0; i < TL_LENGTH(tests); i++)
      if (tests[i])
        *inside = tl_node_binary(program, TL_FN_AND, *inside, tests[i]);
    if (!slice.is_dropped[d])
      result.at[result.rank++] = at;
  }
  return result;
}

tl_index tl_index_in_view(const tl_site *view, const tl_index *index, const tl_node **inside) {
  if (tl_is_slice(view->op))
    return index_in_slice(view, index, inside);
  if (is_collapse(view->op) || is_expansion(view->op))
    return reshaped(view, index, false);
  tl_index result = *index;
  if (tl_op_is(view->op, "memref.transpose"))
    for (int d = 0; d < index->rank; d++)
      result.at[d] = index->at[transposed_dimension(view->op, d)];
  return result;
}

static tl_index slice_shape(const tl_site *site) {
  tl_slice slice = tl_slice_of(site);
  tl_index shape = {0};
  for (int d = 0; d < slice.sizes.rank; d++)
    if (!slice.is_dropped[d])
      shape.at[shape.rank++] = slice.sizes.at[d];
  return shape;
}

static tl_index collapsed_shape(const tl_site *site, const tl_index *source) {
  MlirAttribute groups = tl_attribute(site->op, "reassociation");
  tl_index shape = {(int)mlirArrayAttrGetNumElements(groups)};
  for (int d = 0, first = 0; d < shape.rank; d++) {
    int end = first + (int)mlirArrayAttrGetNumElements(mlirArrayAttrGetElement(groups, d));
    shape.at[d] = product_of(site->program, source, first, end);
    first = end;
  }
  return shape;
}

static tl_index padded_shape(const tl_site *site, tl_index shape) {
  tl_index low = mixed_index(site, "static_low", 1);
  tl_index high = mixed_index(site, "static_high", tl_segment_start(site->op, 2));
  for (int d = 0; d < shape.rank; d++)
    shape.at[d] =
        tl_node_linear(site->program, 0, (const tl_node *[]){low.at[d], shape.at[d], high.at[d]},
                       (int64_t[]){1, 1, 1}, 3);
  return shape;
}

// `shape` has the static extents. What is still NULL afterwards cannot be found.
static tl_index shape_of_result(const tl_site *site, MlirValue value, tl_index shape) {
  MlirOperation op = site->op;
  if (tl_is_allocation(op) || tl_op_is(op, "tensor.empty") ||
      tl_op_is(op, "bufferization.alloc_tensor")) {
    for (int d = 0, operand = 0; d < shape.rank; d++)
      if (!shape.at[d])
        shape.at[d] = tl_typed_operand(site, operand++, TL_SCALAR, TL_I64);
    return shape;
  }
  if (tl_is_loop(op) || tl_is_linalg(op) || tl_op_is(op, "linalg.softmax"))
    return tl_shape_of(site, tl_initial_value(value));
  if (tl_is_slice(op))
    return is_insertion(op) ? tl_shape_of(site, mlirOperationGetOperand(op, 1)) : slice_shape(site);
  if (is_expansion(op))
    return mixed_index(site, "static_output_shape", 1);
  if (tl_op_is(op, "memref.reinterpret_cast"))
    return mixed_index(site, "static_sizes", tl_segment_start(op, 2));
  // The remaining operations, elementwise ones among them, take their shape from an operand.
  for (int i = 0; i < mlirOperationGetNumOperands(op) && (tl_is_view(op) || tl_rule_for(op)); i++) {
    if (!mlirTypeIsAShaped(tl_operand_type(op, i)))
      continue;
    tl_index source = tl_shape_of(site, mlirOperationGetOperand(op, i));
    const tl_node *unused = NULL;
    return is_collapse(op)                    ? collapsed_shape(site, &source)
           : tl_op_is(op, "tensor.pad")       ? padded_shape(site, source)
           : tl_op_is(op, "memref.transpose") ? tl_index_in_view(site, &source, &unused)
                                              : source;
  }
  return shape;
}

static tl_index shape_of_argument(const tl_site *site, MlirValue value, tl_index shape) {
  const tl_frame *frame = site->frame;
  int number = (int)mlirBlockArgumentGetArgNumber(value);
  if (frame->loop)
    return tl_shape_of(site, tl_initial_value(value));
  if (!mlirOperationIsNull(frame->passer) &&
      frame->first_operand + number < mlirOperationGetNumOperands(frame->passer))
    return tl_shape_of(site, mlirOperationGetOperand(frame->passer, frame->first_operand + number));
  for (int d = 0; d < shape.rank && !frame->parent; d++)
    shape.at[d] =
        tl_node_integer(site->program, site->evaluator->launch->arguments.items[number].shape[d]);
  return shape;
}

tl_index tl_shape_of(const tl_site *site, MlirValue value) {
  tl_index shape, found = {0};
  if (tl_static_shape(site->program, mlirValueGetType(value), &shape))
    return shape;
  tl_site source =
      tl_site_of(site->evaluator, tl_frame_of(site->frame, value), tl_defining_op(value));
  if (source.frame && tl_descend(site->evaluator)) {
    found = mlirOperationIsNull(source.op) ? shape_of_argument(&source, value, shape)
                                           : shape_of_result(&source, value, shape);
    tl_ascend(site->evaluator);
  }
  source.op = site->op;
  for (int d = 0; d < shape.rank; d++)
    if (!shape.at[d])
      shape.at[d] =
          found.rank == shape.rank && found.at[d]
              ? found.at[d]
              : tl_refuse(&source,
                          "the extents of an operand cannot be found; give it a static type");
  return shape;
}
