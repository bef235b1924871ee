// Conditionals, branches and calls.
#include "frontend/affine.h"
#include "frontend/loop.h"
#include "frontend/signature.h"

static bool is_open(const tl_frame *frame, MlirBlock block) {
  for (; frame; frame = frame->parent)
    if (mlirBlockEqual(frame->block, block))
      return true;
  return false;
}

static bool is_call(MlirOperation op) {
  return tl_op_is(op, "tt.call") || tl_op_is(op, "func.call");
}

const tl_node *tl_condition_of(const tl_site *site) {
  if (tl_op_is(site->op, "affine.if"))
    return tl_affine_condition(site);
  if (tl_op_is(site->op, "scf.if") || tl_op_is(site->op, "cf.cond_br"))
    return tl_typed_operand(site, 0, TL_SCALAR, TL_I1);
  return tl_node_truth(site->program, true);
}

const tl_frame *tl_frame_entered(const tl_site *site, int which) {
  MlirOperation op = site->op;
  bool is_branch = which < mlirOperationGetNumSuccessors(op);
  MlirBlock block = is_branch     ? mlirOperationGetSuccessor(op, which)
                    : is_call(op) ? tl_op_block(tl_find_callee(op), 0)
                                  : tl_op_block(op, which);
  if (mlirBlockIsNull(block) || is_open(site->frame, block))
    return NULL;
  const tl_index side = {1, {tl_node_integer(site->program, which)}};
  const void **known = tl_memo_slot(site->evaluator, site->frame, op.ptr, block.ptr, &side);
  if (*known)
    return *known;
  tl_frame *frame = tl_frame_inside(site->evaluator, site->frame, block);
  const tl_node *condition = tl_condition_of(site);
  if (which)
    condition = tl_node_unary(site->program, TL_FN_NOT, condition);
  frame->guard = tl_node_binary(site->program, TL_FN_AND, frame->guard, condition);
  frame->passer = op;
  frame->first_operand = tl_op_is(op, "cf.cond_br") ? tl_segment_start(op, 1 + which) : 0;
  return *known = frame;
}

static const tl_node *result_of_side(const tl_site *site, int which) {
  const tl_frame *frame = tl_frame_entered(site, which);
  if (!frame)
    return tl_refuse(site, "this %s has no body, or leads back to itself; write loops as scf.for",
                     tl_op_name(site->evaluator->arena, site->op));
  if (!tl_descend(site->evaluator))
    return tl_node_number(site->program, site->type, 0);
  const tl_node *value = tl_yielded(site, frame);
  tl_ascend(site->evaluator);
  return value;
}

static const tl_node *chosen_result(const tl_site *site, int unused) {
  (void)unused;
  const tl_node *condition = tl_condition_of(site);
  if (tl_node_is_constant(condition))
    return result_of_side(site, !condition->integer);
  const tl_node *first = result_of_side(site, 0);
  return tl_node_select(site->program, condition, first, result_of_side(site, 1));
}

// An unregistered operation is not known to be a terminator, so this takes the last one.
static MlirOperation last_op(MlirBlock block) {
  MlirOperation last = {NULL};
  TL_EACH_OP (op, block)
    last = op;
  return last;
}

const tl_node *tl_yielded(const tl_site *site, const tl_frame *frame) {
  tl_site end = *site;
  end.frame = frame;
  end.op = last_op(frame->block);
  if (mlirOperationIsNull(end.op))
    return tl_refuse_malformed(site);
  if (tl_op_is(end.op, "cf.br") || tl_op_is(end.op, "cf.cond_br"))
    return chosen_result(&end, 0);
  return tl_typed_operand(&end, site->result, site->index, site->type);
}

const tl_rule tl_control_rules[] = {
    {"scf.if", chosen_result},
    {"affine.if", chosen_result},
    {"scf.execute_region", chosen_result},
    {"tt.call", chosen_result},
    {"func.call", chosen_result},
    {"scf.for", tl_loop_result},
    {"affine.for", tl_loop_result},
    {"scf.forall", tl_loop_result},
    {NULL},
};
