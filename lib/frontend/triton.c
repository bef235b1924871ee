// Triton's operations on values. MLIR has not verified them, so nothing about them is taken on
// trust.
#include "frontend/formulas.h"
#include "frontend/integers.h"
#include "frontend/pointer.h"
#include "frontend/reduction.h"
#include "frontend/shaped.h"
#include "frontend/ttir.h"

static MlirType result_type(const tl_site *site) {
  return mlirValueGetType(mlirOperationGetResult(site->op, site->result));
}

static const tl_node *grid_query(const tl_site *site, int wants_size) {
  int64_t axis = tl_get_integer(site->op, "axis", -1);
  if (axis < 0 || axis > 2)
    return tl_refuse_malformed(site);
  return wants_size ? tl_node_integer(site->program, site->evaluator->launch->grid[axis])
                    : site->evaluator->program_ids[axis];
}

static const tl_node *make_range(const tl_site *site, int unused) {
  (void)unused;
  if (site->index->rank != 1)
    return tl_refuse_malformed(site);
  return tl_node_affine(site->program, site->index->at[0], 1, tl_get_integer(site->op, "start", 0));
}

static const tl_node *splat(const tl_site *site, int unused) {
  (void)unused;
  return tl_operand_at(site, 0, TL_SCALAR);
}

static const tl_node *expand_dims(const tl_site *site, int unused) {
  (void)unused;
  tl_index index = {0};
  for (int i = 0; i < site->index->rank; i++)
    if (i != tl_get_integer(site->op, "axis", -1))
      index.at[index.rank++] = site->index->at[i];
  return tl_operand_at(site, 0, &index);
}

static const tl_node *broadcast(const tl_site *site, int unused) {
  (void)unused;
  MlirType input = tl_operand_type(site->op, 0);
  tl_index index = *site->index;
  for (int i = 0; i < index.rank && i < tl_rank_of(input); i++)
    if (mlirShapedTypeHasRank(input) && mlirShapedTypeGetDimSize(input, i) == 1)
      index.at[i] = tl_node_integer(site->program, 0);
  return tl_operand_at(site, 0, &index);
}

static const tl_node *transpose(const tl_site *site, int unused) {
  (void)unused;
  int64_t order[TL_MAX_RANK] = {1, 0};
  tl_index index = {site->index->rank};
  tl_get_integers(site->op, "order", order, TL_MAX_RANK);
  for (int i = 0; i < index.rank; i++) {
    if (order[i] < 0 || order[i] >= index.rank || index.at[order[i]])
      return tl_refuse_malformed(site);
    index.at[order[i]] = site->index->at[i];
  }
  return tl_operand_at(site, 0, &index);
}

static const tl_node *reshape(const tl_site *site, int unused) {
  (void)unused;
  tl_index from, to;
  if (!tl_static_shape(site->program, result_type(site), &from) ||
      !tl_static_shape(site->program, tl_operand_type(site->op, 0), &to))
    return tl_refuse_malformed(site);
  tl_index index = tl_reshape_index(site->program, site->index, &from, &to);
  return tl_operand_at(site, 0, &index);
}

static const tl_node *join(const tl_site *site, int unused) {
  (void)unused;
  tl_index index = *site->index;
  if (!index.rank)
    return tl_refuse_malformed(site);
  const tl_node *is_first = tl_node_binary(site->program, TL_FN_LT, index.at[--index.rank],
                                           tl_node_integer(site->program, 1));
  const tl_node *first = tl_typed_operand(site, 0, &index, site->type);
  return tl_node_select(site->program, is_first, first,
                        tl_typed_operand(site, 1, &index, site->type));
}

static const tl_node *split(const tl_site *site, int unused) {
  (void)unused;
  tl_index index = *site->index;
  if (index.rank == TL_MAX_RANK)
    return tl_refuse_malformed(site);
  index.at[index.rank++] = tl_node_integer(site->program, site->result);
  return tl_operand_at(site, 0, &index);
}

static const tl_node *concatenate(const tl_site *site, int unused) {
  (void)unused;
  tl_program *program = site->program;
  tl_index shape, later = *site->index;
  if (!tl_static_shape(program, tl_operand_type(site->op, 0), &shape) || !shape.rank || !later.rank)
    return tl_refuse_malformed(site);
  later.at[0] = tl_node_add_scaled(program, later.at[0], shape.at[0], -1);
  const tl_node *is_first = tl_node_binary(program, TL_FN_LT, site->index->at[0], shape.at[0]);
  const tl_node *second = tl_guard(program, tl_typed_operand(site, 1, &later, site->type),
                                   tl_node_unary(program, TL_FN_NOT, is_first));
  return tl_overlay(program, is_first, tl_typed_operand(site, 0, site->index, site->type), second);
}

static const tl_node *gather(const tl_site *site, int unused) {
  (void)unused;
  int64_t axis = tl_get_integer(site->op, "axis", -1);
  tl_index index = *site->index;
  if (axis < 0 || axis >= index.rank)
    return tl_refuse_malformed(site);
  index.at[axis] = tl_typed_operand(site, 1, site->index, TL_I64);
  return tl_operand_at(site, 0, &index);
}

static const tl_node *dot(const tl_site *site, int unused) {
  (void)unused;
  tl_program *program = site->program;
  tl_index left = *site->index, right = *site->index, left_shape, right_shape;
  int rank = left.rank;
  if (rank < 2 || !tl_static_shape(program, tl_operand_type(site->op, 0), &left_shape) ||
      !tl_static_shape(program, tl_operand_type(site->op, 1), &right_shape) ||
      left_shape.rank != rank || right_shape.rank != rank ||
      left_shape.at[rank - 1] != right_shape.at[rank - 2])
    return tl_refuse_malformed(site);
  tl_axes taken = site->frame->axes | tl_index_axes(site->index);
  const tl_node *k = tl_new_lane(program, left_shape.at[rank - 1]->integer, &taken);
  left.at[rank - 1] = right.at[rank - 2] = k;
  const tl_node *a = tl_operand_at(site, 0, &left), *b = tl_operand_at(site, 1, &right);
  tl_dtype type = tl_node_type(site->type);
  if (!tl_dtype_is_float(a->type) || !tl_dtype_is_float(b->type) || !tl_dtype_is_float(type)) {
    a = tl_node_cast(program, a, type);
    b = tl_node_cast(program, b, type);
  }
  const tl_node *product = tl_product_sum(program, type, a, b, k->axes);
  const tl_node *sum =
      tl_node_binary(program, TL_FN_ADD, product, tl_typed_operand(site, 2, site->index, type));
  return tl_wrap(program, tl_unwrap(program, sum, site->type), site->type);
}

static const tl_node *convert_float(const tl_site *site, int unused) {
  (void)unused;
  if (tl_get_integer(site->op, "rounding", TL_TT_ROUND_TO_EVEN) != TL_TT_ROUND_TO_EVEN)
    return tl_refuse(site, "tt.fp_to_fp can only round to nearest even");
  return tl_convert_number(site->program, tl_operand(site, 0), site->type);
}

static MlirType scalar_of(MlirType type) {
  return mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
}

// The size of what a pointer points at, or 0 for a number.
static int64_t pointee_bytes(MlirType type) {
  MlirType pointee = tl_tt_pointee(scalar_of(type));
  tl_dtype element;
  return !mlirTypeIsNull(pointee) && tl_dtype_of(pointee, &element) ? tl_dtype_bytes(element, 1)
                                                                    : 0;
}

static const tl_node *bitcast(const tl_site *site, int unused) {
  (void)unused;
  MlirType input = tl_operand_type(site->op, 0);
  tl_dtype type;
  if (!tl_element_type(input, &type) || type != site->type ||
      pointee_bytes(input) != pointee_bytes(result_type(site)))
    return tl_refuse(site, "tt.bitcast between number types is not supported; convert the value");
  return tl_operand(site, 0);
}

static const tl_node *high_product(const tl_site *site, int unused) {
  (void)unused;
  tl_program *program = site->program;
  if (site->type != TL_I32)
    return tl_refuse(site, "tt.mulhiui is supported for 32-bit integers only");
  const tl_node *factors[2];
  for (int i = 0; i < 2; i++)
    factors[i] = tl_as_unsigned(program, tl_typed_operand(site, i, site->index, TL_I32), TL_I32);
  return tl_node_binary(program, TL_FN_SHR, tl_node_map(program, TL_FN_MUL, TL_I64, factors),
                        tl_node_integer(program, 32));
}

static const tl_node *atomic_result(const tl_site *site, int unused) {
  (void)unused;
  return tl_refuse(site, "the old value that an atomic returns cannot be used");
}

const tl_rule tl_triton_rules[] = {
    {"tt.get_program_id", grid_query, false},
    {"tt.get_num_programs", grid_query, true},
    {"tt.make_range", make_range},
    {"tt.splat", splat},
    {"tt.unsplat", reshape},
    {"tt.expand_dims", expand_dims},
    {"tt.broadcast", broadcast},
    {"tt.trans", transpose},
    {"tt.reshape", reshape},
    {"tt.join", join},
    {"tt.split", split},
    {"tt.cat", concatenate},
    {"tt.gather", gather},
    {"tt.dot", dot},
    {"tt.reduce", tl_triton_reduce},
    {"tt.fp_to_fp", convert_float},
    {"tt.bitcast", bitcast},
    {"tt.mulhiui", high_product},
    {"tt.addptr", tl_add_to_pointer},
    {"tt.make_tensor_ptr", tl_make_handle, true},
    {"tt.make_tensor_descriptor", tl_make_handle, false},
    {"tt.advance", tl_advance_handle},
    {"tt.load", tl_triton_load},
    {"tt.descriptor_load", tl_triton_load},
    {"tt.scan", tl_triton_scan},
    {"tt.atomic_rmw", atomic_result},
    {NULL},
};
