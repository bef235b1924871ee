// The operations that give the elements and extents of tensors, and of memrefs.
#include "frontend/affine.h"
#include "frontend/integers.h"
#include "frontend/linalg.h"
#include "frontend/reduction.h"
#include "frontend/shaped.h"

const tl_node *tl_argument_offset(tl_program *program, const tl_argument *tensor,
                                  const tl_index *index) {
  return tl_node_linear(program, tensor->offset, index->at, tensor->strides, index->rank);
}

const tl_node *tl_argument_element(const tl_site *site, const tl_argument *tensor,
                                   const tl_index *index) {
  tl_program *program = site->program;
  if (tensor->kind != TL_ARGUMENT_TENSOR || tensor->rank != index->rank)
    return tl_refuse(site, "'%s' needs a tensor of rank %d", tensor->name, index->rank);
  return tl_node_load(program, tensor->storage, tl_argument_offset(program, tensor, index),
                      tl_node_truth(program, true), tl_node_number(program, tensor->type, 0));
}

tl_index tl_element_index(const tl_site *site, int shaped) {
  tl_index index = {tl_rank_of(tl_operand_type(site->op, shaped))};
  tl_nodes mapped = {0};
  if (tl_op_is(site->op, "affine.load") || tl_op_is(site->op, "affine.store"))
    mapped = tl_apply_map_attribute(site, "map", shaped + 1);
  for (int d = 0; d < index.rank; d++)
    index.at[d] =
        mapped.count ? mapped.items[d] : tl_typed_operand(site, shaped + 1 + d, TL_SCALAR, TL_I64);
  return index;
}

static const tl_node *one_element(const tl_site *site, int unused) {
  (void)unused;
  tl_index index = tl_element_index(site, 0);
  return tl_guard(site->program, tl_operand_at(site, 0, &index), site->frame->guard);
}

static const tl_node *viewed(const tl_site *site, int unused) {
  (void)unused;
  tl_index index = tl_index_in_source(site, site->index);
  return tl_operand_at(site, 0, &index);
}

const tl_node *tl_inserted_over(const tl_site *site, const tl_node *older) {
  const tl_node *inside = tl_node_truth(site->program, true);
  tl_index index = tl_index_in_view(site, site->index, &inside);
  if (tl_node_equals(inside, false))
    return older;
  return tl_overlay(site->program, inside, tl_operand_at(site, 0, &index), older);
}

static const tl_node *insert_slice(const tl_site *site, int unused) {
  (void)unused;
  return tl_inserted_over(site, tl_operand(site, 1));
}

static const tl_node *insert_element(const tl_site *site, int unused) {
  (void)unused;
  const tl_node *inside = tl_is_same_index(site->program, site->index, tl_element_index(site, 1));
  const tl_node *older = tl_operand(site, 1);
  return tl_overlay(site->program, inside, tl_operand(site, 0), older);
}

// A region that gives an element from its index.
static const tl_node *generated(const tl_site *site, int unused) {
  (void)unused;
  tl_frame *frame = tl_frame_inside(site->evaluator, site->frame, tl_op_block(site->op, 0));
  tl_index *index = TL_NEW(site->evaluator->arena, tl_index);
  *index = *site->index;
  frame->arguments = index->at;
  frame->axes |= tl_index_axes(index);
  return tl_yielded(site, frame);
}

static const tl_node *padded(const tl_site *site, int unused) {
  tl_program *program = site->program;
  tl_nodes low = tl_mixed_values(site, "static_low", 1);
  tl_index shape = tl_shape_of(site, mlirOperationGetOperand(site->op, 0)), index = *site->index;
  const tl_node *inside = tl_node_truth(program, true), *zero = tl_node_integer(program, 0);
  for (int d = 0; d < index.rank; d++) {
    index.at[d] = tl_node_add_scaled(program, index.at[d], low.items[d], -1);
    inside = tl_node_binary(program, TL_FN_AND, inside,
                            low.items[d] == zero
                                ? tl_node_binary(program, TL_FN_LT, index.at[d], shape.at[d])
                                : tl_is_within(program, index.at[d], zero, shape.at[d]));
  }
  const tl_node *padding = generated(site, unused);
  return tl_overlay(program, inside, tl_operand_at(site, 0, &index), padding);
}

static const tl_node *joined(const tl_site *site, int unused) {
  (void)unused;
  tl_program *program = site->program;
  int64_t along = tl_get_integer(site->op, "dim", 0);
  const tl_node *whole = NULL, *zero = tl_node_integer(program, 0);
  tl_index index = *site->index;
  for (int i = 0; i < mlirOperationGetNumOperands(site->op); i++) {
    const tl_node *length = tl_shape_of(site, mlirOperationGetOperand(site->op, i)).at[along];
    const tl_node *inside = tl_is_within(program, index.at[along], zero, length);
    whole = tl_overlay(program, inside, tl_operand_at(site, i, &index),
                       whole ? whole : tl_node_number(program, site->type, 0));
    index.at[along] = tl_node_add_scaled(program, index.at[along], length, -1);
  }
  return whole;
}

static const tl_node *extent(const tl_site *site, int unused) {
  (void)unused;
  tl_index shape = tl_shape_of(site, mlirOperationGetOperand(site->op, 0));
  const tl_node *which = tl_operand(site, 1);
  if (!tl_node_is_constant(which) || which->integer < 0 || which->integer >= shape.rank)
    return tl_refuse(site, "the dimension must be a constant below the rank");
  return shape.at[which->integer];
}

// Elements that were never written may be anything, and 0 simplifies best.
static const tl_node *fresh(const tl_site *site, int may_copy) {
  int copy = tl_segment_start(site->op, 1);
  if (may_copy && tl_segment_start(site->op, 2) > copy)
    return tl_operand(site, copy);
  return tl_node_number(site->program, site->type, 0);
}

static const tl_node *first_operand(const tl_site *site, int unused) {
  (void)unused;
  return tl_operand(site, 0);
}

const tl_rule tl_shaped_rules[] = {
    {"tensor.empty", fresh, false},
    {"bufferization.alloc_tensor", fresh, true},
    {"tensor.splat", first_operand},
    {"bufferization.materialize_in_destination", first_operand},
    {"tensor.generate", generated},
    {"tensor.pad", padded},
    {"tensor.concat", joined},
    {"tensor.dim", extent},
    {"memref.dim", extent},
    {"tensor.extract", one_element},
    {"memref.load", one_element},
    {"affine.load", one_element},
    {"tensor.insert", insert_element},
    {"tensor.insert_slice", insert_slice},
    {"tensor.extract_slice", viewed},
    {"tensor.cast", viewed},
    {"tensor.collapse_shape", viewed},
    {"tensor.expand_shape", viewed},
    {"bufferization.to_tensor", viewed},
    {"linalg.index", tl_linalg_index},
    {"linalg.softmax", tl_linalg_result},
    {NULL},
};
