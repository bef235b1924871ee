#include "frontend/linalg.h"

#include "frontend/affine.h"
#include "frontend/integers.h"
#include "frontend/reduction.h"
#include "frontend/shaped.h"
#include "support/integer.h"

#include <mlir-c/Dialect/Linalg.h>
#include <string.h>

#define MAX_EXTENT ((int64_t)1 << 40)

// One point of the operation's loops, whose reduced loops are axes.
typedef struct {
  const tl_node **at;
  int count;
  bool reduces;
  tl_axes reduced, taken;
  const tl_node *exists; // false beyond the end of a ragged loop
} point;

bool tl_is_linalg(MlirOperation op) {
  static const char prefix[] = "linalg.";
  MlirStringRef name = mlirIdentifierStr(mlirOperationGetName(op));
  return name.length >= sizeof prefix && memcmp(name.data, prefix, sizeof prefix - 1) == 0 &&
         !mlirBlockIsNull(tl_op_block(op, 0)) &&
         !mlirAttributeIsNull(mlirLinalgGetIndexingMapsAttribute(op));
}

int tl_linalg_output_count(MlirOperation op) {
  return (int)mlirOperationGetNumOperands(mlirBlockGetTerminator(tl_op_block(op, 0)));
}

MlirAffineMap tl_linalg_map(MlirOperation op, int operand) {
  return mlirAffineMapAttrGetValue(
      mlirArrayAttrGetElement(mlirLinalgGetIndexingMapsAttribute(op), operand));
}

const tl_node **tl_linalg_extents(const tl_site *site) {
  MlirOperation op = site->op;
  const tl_node **extents = TL_NEW_ARRAY(site->evaluator->arena, const tl_node *,
                                         mlirAffineMapGetNumInputs(tl_linalg_map(op, 0)) + 1);
  for (int operand = 0; operand < mlirOperationGetNumOperands(op); operand++) {
    MlirAffineMap map = tl_linalg_map(op, operand);
    tl_index shape = tl_shape_of(site, mlirOperationGetOperand(op, operand));
    for (int d = 0; d < shape.rank; d++) {
      MlirAffineExpr result = mlirAffineMapGetResult(map, d);
      if (mlirAffineExprIsADim(result) && !extents[mlirAffineDimExprGetPosition(result)])
        extents[mlirAffineDimExprGetPosition(result)] = shape.at[d];
    }
  }
  return extents;
}

static const tl_node *lane_up_to(tl_program *program, const tl_node *extent, point *where) {
  const tl_node *lane = tl_new_lane(program, extent->high, &where->taken);
  where->reduces = true;
  where->reduced |= lane->axes;
  where->exists = tl_node_binary(program, TL_FN_AND, where->exists,
                                 tl_node_binary(program, TL_FN_LT, lane, extent));
  return lane;
}

static point start_point(const tl_site *site) {
  return (point){.taken = site->frame->axes | tl_index_axes(site->index),
                 .exists = tl_node_truth(site->program, true)};
}

// The loops that index the output take the site's index, and the others are reduced.
static bool find_point(const tl_site *site, int output, point *where) {
  MlirAffineMap map = tl_linalg_map(site->op, output);
  where->count = (int)mlirAffineMapGetNumInputs(map);
  where->at = TL_NEW_ARRAY(site->evaluator->arena, const tl_node *, where->count + 1);
  for (int d = 0; d < site->index->rank; d++) {
    MlirAffineExpr result = mlirAffineMapGetResult(map, d);
    if (mlirAffineExprIsADim(result) && !where->at[mlirAffineDimExprGetPosition(result)])
      where->at[mlirAffineDimExprGetPosition(result)] = site->index->at[d];
    else if (!mlirAffineExprIsAConstant(result) ||
             mlirShapedTypeGetDimSize(tl_operand_type(site->op, output), d) != 1)
      return false;
  }
  const tl_node **extents = tl_linalg_extents(site);
  for (int loop = 0; loop < where->count; loop++) {
    if (where->at[loop])
      continue;
    if (!extents[loop] || extents[loop]->high > MAX_EXTENT)
      return false;
    where->at[loop] = lane_up_to(site->program, extents[loop], where);
  }
  return true;
}

const tl_node **tl_linalg_any_point(const tl_site *site) {
  tl_program *program = site->program;
  const tl_node **at = tl_linalg_extents(site);
  for (int loop = 0; loop < mlirAffineMapGetNumInputs(tl_linalg_map(site->op, 0)); loop++) {
    const tl_node *last =
        at[loop] ? tl_node_affine(program, at[loop], 1, -1) : tl_node_integer(program, MAX_EXTENT);
    const tl_node *any = tl_node_unknown(program, ++site->evaluator->last_key, TL_I64, 0,
                                         tl_max(last->high, 0), NULL, 0);
    at[loop] = tl_node_binary(program, TL_FN_MIN, any, last);
  }
  return at;
}

tl_index tl_linalg_index_at(const tl_site *site, int operand, const tl_node **loops) {
  tl_nodes at = tl_apply_affine_map(site->evaluator, tl_linalg_map(site->op, operand), loops);
  tl_index index = {at.count};
  for (int d = 0; d < at.count; d++)
    index.at[d] = at.items[d];
  return index;
}

static const tl_node *operand_at_point(const tl_site *site, int operand, const point *where) {
  tl_index index = tl_linalg_index_at(site, operand, where->at);
  return tl_operand_at(site, operand, &index);
}

// The body's arguments, and after them the loops' positions for linalg.index.
static tl_frame *body_at(const tl_site *site, int output, const point *where,
                         const tl_node *state) {
  MlirBlock body = tl_op_block(site->op, 0);
  int count = (int)mlirBlockGetNumArguments(body);
  int first_output = (int)mlirOperationGetNumOperands(site->op) - tl_linalg_output_count(site->op);
  tl_frame *frame = tl_frame_inside(site->evaluator, site->frame, body);
  frame->axes = where->taken;
  frame->arguments = TL_NEW_ARRAY(site->evaluator->arena, const tl_node *, count + where->count);
  memcpy(frame->arguments + count, where->at, where->count * sizeof *where->at);
  for (int i = 0; i < count; i++) {
    if (mlirOpOperandIsNull(mlirValueGetFirstUse(mlirBlockGetArgument(body, i))))
      continue;
    tl_site other = *site;
    tl_element_type(tl_operand_type(site->op, i), &other.type);
    frame->arguments[i] =
        i < first_output || !where->reduces ? operand_at_point(site, i, where)
        : i == output                       ? state
                      : tl_refuse(&other, "the results of a reduction cannot depend on each other");
  }
  return frame;
}

const tl_node *tl_linalg_index(const tl_site *site, int unused) {
  (void)unused;
  const tl_frame *frame = site->frame;
  if (!frame->arguments)
    return tl_refuse_malformed(site);
  return frame
      ->arguments[mlirBlockGetNumArguments(frame->block) + tl_get_integer(site->op, "dim", 0)];
}

static const tl_node *masked(tl_program *program, const point *where, tl_function combiner,
                             const tl_node *value) {
  return tl_overlay(program, where->exists, value,
                    tl_node_identity(program, combiner, value->type));
}

// A sum of products of two inputs; NULL for any other reduction.
static const tl_node *contraction(const tl_site *site, const point *where, tl_function combiner,
                                  const tl_node *term) {
  tl_program *program = site->program;
  if (combiner != TL_FN_ADD || !tl_node_is_map(term, TL_FN_MUL) ||
      term->inputs[0] == term->inputs[1] ||
      !(mlirLinalgIsAContractionOp(site->op) || mlirLinalgIsAConvolutionOp(site->op)))
    return NULL;
  const tl_node *sum =
      tl_product_sum(program, term->type, term->inputs[0], term->inputs[1], where->reduced);
  if (sum->kind != TL_NODE_CONTRACT)
    return NULL;
  const tl_node *a = masked(program, where, TL_FN_ADD, sum->inputs[0]);
  return tl_node_contract(program, sum->type, a, masked(program, where, TL_FN_ADD, sum->inputs[1]),
                          where->reduced);
}

static const tl_node *softmax(const tl_site *site) {
  tl_program *program = site->program;
  int64_t dimension = tl_get_integer(site->op, "dimension", 0);
  const tl_node *extent = tl_shape_of(site, mlirOperationGetOperand(site->op, 0)).at[dimension];
  if (!tl_dtype_is_float(site->type) || extent->high > MAX_EXTENT)
    return tl_refuse_malformed(site);
  tl_index row = *site->index;
  row.at[dimension] = tl_node_integer(program, 0);
  point where = start_point(site);
  where.taken = site->frame->axes | tl_index_axes(&row);
  row.at[dimension] = lane_up_to(program, extent, &where);
  const tl_node *values[] = {tl_operand_at(site, 0, &row), tl_operand(site, 0)};
  const tl_node *peak = tl_node_reduce(
      program, TL_FN_MAX, masked(program, &where, TL_FN_MAX, values[0]), where.reduced);
  for (int i = 0; i < 2; i++)
    values[i] =
        tl_node_unary(program, TL_FN_EXP, tl_node_binary(program, TL_FN_SUB, values[i], peak));
  return tl_node_binary(program, TL_FN_DIV, values[1],
                        tl_node_reduce(program, TL_FN_ADD,
                                       masked(program, &where, TL_FN_ADD, values[0]),
                                       where.reduced));
}

static const tl_node *element_of_output(const tl_site *site) {
  tl_program *program = site->program;
  MlirOperation op = site->op;
  const char *name = tl_op_name(site->evaluator->arena, op);
  int output = (int)mlirOperationGetNumOperands(op) - tl_linalg_output_count(op) + site->result;
  point where = start_point(site);
  if (!find_point(site, output, &where))
    return tl_refuse(site,
                     "each dimension of an output of %s must be one of its loops, and each "
                     "loop must have a known limit",
                     name);
  const tl_node *state =
      tl_placeholder(program, ++site->evaluator->last_key, site->type, TL_SCALAR);
  const tl_node *next = tl_yielded(site, body_at(site, output, &where, state));
  if (!where.reduces)
    return next;
  tl_function combiner;
  const tl_node *term = tl_contribution(program, next, state, site->type, &combiner);
  if (!term && tl_refusal_in(site->evaluator, next))
    return next;
  if (!term)
    return tl_refuse(site, "this %s must reduce by sum, min or max", name);
  const tl_node *total = contraction(site, &where, combiner, term);
  if (!total)
    total =
        tl_node_reduce(program, combiner, masked(program, &where, combiner, term), where.reduced);
  return tl_wrap(program, tl_node_binary(program, combiner, tl_operand(site, output), total),
                 site->type);
}

const tl_node *tl_linalg_result(const tl_site *site, int unused) {
  (void)unused;
  return tl_op_is(site->op, "linalg.softmax") ? softmax(site) : element_of_output(site);
}
