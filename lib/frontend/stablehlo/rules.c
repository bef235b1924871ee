// The operations that move elements.
#include "frontend/stablehlo/rules.h"

#include "frontend/integers.h"
#include "frontend/shaped.h"

const tl_node *tl_hlo_number(const tl_site *site, const tl_hlo_op *op, int operand,
                             const tl_index *index) {
  const tl_hlo_type *type = &op->operands[operand];
  const tl_node *value = tl_operand_at(site, operand, type->shape.count ? index : TL_SCALAR);
  return type->is_unsigned ? tl_as_unsigned(site->program, value, type->type) : value;
}

void tl_hlo_bound(tl_program *program, const tl_node *position, int64_t extent,
                  const tl_node **inside) {
  const tl_node *within = tl_is_within(program, position, tl_node_integer(program, 0),
                                       tl_node_integer(program, extent));
  *inside = tl_node_binary(program, TL_FN_AND, *inside, within);
}

const tl_node *tl_hlo_unpadded(tl_program *program, const tl_hlo_window *window, int64_t extent,
                               const tl_node *position, const tl_node **inside) {
  const tl_node *spread = tl_node_affine(program, position, 1, -window->low);
  const tl_node *spacing = tl_node_integer(program, window->spacing);
  const tl_node *source = tl_floor_quotient(program, spread, spacing);
  tl_hlo_bound(program, source, extent, inside);
  const tl_node *gap = tl_node_add_scaled(program, spread, source, -window->spacing);
  *inside = tl_node_binary(program, TL_FN_AND, *inside,
                           tl_node_binary(program, TL_FN_EQ, gap, tl_node_integer(program, 0)));
  return source;
}

static const tl_node *clamped(tl_program *program, const tl_node *start, int64_t last) {
  start = tl_node_binary(program, TL_FN_MAX, start, tl_node_integer(program, 0));
  return tl_node_binary(program, TL_FN_MIN, start, tl_node_integer(program, last));
}

static const tl_node *constant(const tl_site *site, const tl_hlo_op *op) {
  (void)op;
  const tl_rule *rule = tl_rule_named(tl_arith_rules, "arith.constant");
  return tl_wrap(site->program, rule->evaluate(site, rule->variant), site->type);
}

static const tl_node *iota(const tl_site *site, const tl_hlo_op *op) {
  const tl_node *position = site->index->at[op->dimensions.at[0]];
  return tl_wrap(site->program, tl_node_cast(site->program, position, site->type), site->type);
}

static const tl_node *choose(const tl_site *site, const tl_hlo_op *op) {
  const tl_node *condition = tl_hlo_number(site, op, 0, site->index), *first = tl_operand(site, 1);
  return tl_node_select(
      site->program, condition, first,
      tl_wrap(site->program, tl_hlo_number(site, op, 2, site->index), site->type));
}

static const tl_node *broadcast(const tl_site *site, const tl_hlo_op *op) {
  tl_index index = {op->dimensions.count};
  for (int d = 0; d < index.rank; d++)
    index.at[d] = op->operands->shape.at[d] == 1 ? tl_node_integer(site->program, 0)
                                                 : site->index->at[op->dimensions.at[d]];
  return tl_operand_at(site, 0, &index);
}

static const tl_node *reshape(const tl_site *site, const tl_hlo_op *op) {
  tl_index from = tl_shape_of(site, mlirOperationGetResult(op->op, 0));
  tl_index to = tl_shape_of(site, mlirOperationGetOperand(op->op, 0));
  tl_index index = tl_reshape_index(site->program, site->index, &from, &to);
  return tl_operand_at(site, 0, &index);
}

static const tl_node *slice(const tl_site *site, const tl_hlo_op *op) {
  tl_index index = *site->index;
  for (int d = 0; d < index.rank; d++)
    index.at[d] = tl_node_affine(site->program, index.at[d], op->steps.at[d], op->starts.at[d]);
  return tl_operand_at(site, 0, &index);
}

// The site's index, moved forward or back by the starts of a part of the first operand.
static tl_index moved_by_starts(const tl_site *site, const tl_hlo_op *op, const tl_hlo_list *part,
                                int direction) {
  tl_index index = *site->index;
  for (int d = 0; d < index.rank; d++) {
    const tl_node *start = tl_hlo_number(site, op, op->operand_count - index.rank + d, TL_SCALAR);
    start = clamped(site->program, start, op->operands->shape.at[d] - part->at[d]);
    index.at[d] = tl_node_add_scaled(site->program, index.at[d], start, direction);
  }
  return index;
}

static const tl_node *dynamic_slice(const tl_site *site, const tl_hlo_op *op) {
  tl_index index = moved_by_starts(site, op, &op->results->shape, 1);
  return tl_operand_at(site, 0, &index);
}

static const tl_node *update_slice(const tl_site *site, const tl_hlo_op *op) {
  const tl_hlo_list *part = &op->operands[1].shape;
  const tl_node *older = tl_operand(site, 0), *inside = tl_node_truth(site->program, true);
  tl_index index = moved_by_starts(site, op, part, -1);
  for (int d = 0; d < index.rank; d++) {
    tl_hlo_bound(site->program, index.at[d], part->at[d], &inside);
    index.at[d] = part->at[d] == 1 ? tl_node_integer(site->program, 0) : index.at[d];
  }
  return tl_node_select(site->program, inside, tl_operand_at(site, 1, &index), older);
}

static const tl_node *concatenate(const tl_site *site, const tl_hlo_op *op) {
  tl_program *program = site->program;
  int64_t along = op->dimensions.at[0], start = op->results->shape.at[along];
  const tl_node *later = NULL;
  for (int i = op->operand_count - 1; i >= 0; i--) {
    int64_t extent = op->operands[i].shape.at[along];
    tl_index index = *site->index;
    start -= extent;
    index.at[along] = tl_node_affine(program, index.at[along], 1, -start);
    const tl_node *is_before =
        tl_node_binary(program, TL_FN_LT, index.at[along], tl_node_integer(program, extent));
    index.at[along] = extent == 1 ? tl_node_integer(program, 0) : index.at[along];
    if (extent)
      later = later ? tl_node_select(program, is_before, tl_operand_at(site, i, &index), later)
                    : tl_operand_at(site, i, &index);
  }
  return later;
}

static const tl_node *pad(const tl_site *site, const tl_hlo_op *op) {
  const tl_node *inside = tl_node_truth(site->program, true);
  tl_index index = *site->index;
  for (int d = 0; d < index.rank; d++)
    index.at[d] = tl_hlo_unpadded(site->program, &op->windows[d], op->operands->shape.at[d],
                                  index.at[d], &inside);
  const tl_node *padding = tl_operand_at(site, 1, TL_SCALAR);
  return tl_node_select(site->program, inside, tl_operand_at(site, 0, &index), padding);
}

const tl_node *tl_hlo_start(const tl_site *site, const tl_hlo_op *op, tl_index at, int dimension) {
  const tl_hlo_indexing *x = &op->indexing;
  for (int component = 0; component < x->started.count; component++) {
    if (x->started.at[component] != dimension)
      continue;
    if (x->component_dimension < at.rank)
      at.at[x->component_dimension] = tl_node_integer(site->program, component);
    return tl_hlo_number(site, op, 1, &at);
  }
  return tl_node_integer(site->program, 0);
}

static const tl_node *gather(const tl_site *site, const tl_hlo_op *op) {
  tl_program *program = site->program;
  const tl_hlo_indexing *x = &op->indexing;
  tl_index at = {op->operands[1].shape.count}, index = {op->operands->shape.count};
  for (int d = 0, next = 0; d < site->index->rank; d++)
    if (!tl_hlo_lists(&x->windows, d)) {
      next += next == x->component_dimension;
      at.at[next++] = site->index->at[d];
    }
  for (int d = 0; d < index.rank; d++)
    index.at[d] =
        clamped(program, tl_hlo_start(site, op, at, d), op->operands->shape.at[d] - x->sizes.at[d]);
  for (int i = 0; i < x->batches[0].count; i++)
    index.at[x->batches[0].at[i]] = at.at[x->batches[1].at[i]];
  for (int i = 0; i < x->windows.count; i++)
    index.at[x->sliced.at[i]] = tl_node_add_scaled(program, index.at[x->sliced.at[i]],
                                                   site->index->at[x->windows.at[i]], 1);
  return tl_operand_at(site, 0, &index);
}

static const tl_node *identity(const tl_site *site, const tl_hlo_op *op) {
  (void)op;
  return tl_operand(site, site->result);
}

// Every branch is computed. An index that names none takes the last.
static const tl_node *branches(const tl_site *site, const tl_hlo_op *op) {
  tl_program *program = site->program;
  const tl_node *chooser = tl_operand_at(site, 0, TL_SCALAR), *later = NULL;
  for (int i = (int)mlirOperationGetNumRegions(op->op) - 1; i >= 0; i--) {
    const tl_node *value =
        tl_yielded(site, tl_frame_inside(site->evaluator, site->frame, tl_op_block(op->op, i)));
    const tl_node *is_taken = chooser->type == TL_I1 ? chooser
                                                     : tl_node_binary(program, TL_FN_EQ, chooser,
                                                                      tl_node_integer(program, i));
    later = later ? tl_node_select(program, is_taken, value, later) : value;
  }
  return later;
}

const tl_node *tl_hlo_result(const tl_site *site, int unused) {
  (void)unused;
  static tl_hlo_rule *const rules[TL_HLO_RETURN + 1] = {[TL_HLO_ELEMENTWISE] = tl_hlo_elementwise,
                                                        [TL_HLO_COMPARE] = tl_hlo_compare,
                                                        [TL_HLO_SELECT] = choose,
                                                        [TL_HLO_CLAMP] = tl_hlo_clamp,
                                                        [TL_HLO_BITCAST] = tl_hlo_bitcast,
                                                        [TL_HLO_CONVERT] = tl_hlo_convert,
                                                        [TL_HLO_CONSTANT] = constant,
                                                        [TL_HLO_IOTA] = iota,
                                                        [TL_HLO_BATCH_NORM] = tl_hlo_batch_norm,
                                                        [TL_HLO_BROADCAST] = broadcast,
                                                        [TL_HLO_RESHAPE] = reshape,
                                                        [TL_HLO_SLICE] = slice,
                                                        [TL_HLO_DYNAMIC_SLICE] = dynamic_slice,
                                                        [TL_HLO_UPDATE_SLICE] = update_slice,
                                                        [TL_HLO_CONCATENATE] = concatenate,
                                                        [TL_HLO_PAD] = pad,
                                                        [TL_HLO_GATHER] = gather,
                                                        [TL_HLO_SCATTER] = tl_hlo_scatter,
                                                        [TL_HLO_DOT] = tl_hlo_dot,
                                                        [TL_HLO_CONVOLUTION] = tl_hlo_convolution,
                                                        [TL_HLO_REDUCE] = tl_hlo_reduce,
                                                        [TL_HLO_REDUCE_WINDOW] = tl_hlo_reduce,
                                                        [TL_HLO_SORT] = tl_hlo_sort,
                                                        [TL_HLO_TOP_K] = tl_hlo_sort,
                                                        [TL_HLO_IDENTITY] = identity,
                                                        [TL_HLO_CASE] = branches};
  tl_job trial = {site->evaluator->arena};
  tl_hlo_op op;
  if (!tl_hlo_decode(&trial, site->op, &op))
    return tl_refuse(site, "%s", tl_job_error(&trial));
  if (!site->evaluator->cut || !rules[op.kind])
    return tl_refuse(site, "%s is not supported inside this region",
                     tl_op_name(trial.arena, site->op));
  if (!tl_hlo_elements(&op.results[site->result].shape))
    return tl_node_number(site->program, site->type, 0);
  return rules[op.kind](site, &op);
}
