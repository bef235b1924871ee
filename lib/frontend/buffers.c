// The contents of memrefs.
#include "frontend/integers.h"
#include "frontend/linalg.h"
#include "frontend/loop.h"
#include "frontend/reduction.h"
#include "frontend/shaped.h"
#include "frontend/windows.h"

const tl_node *tl_is_same_index(tl_program *program, const tl_index *a, tl_index b) {
  const tl_node *same = tl_node_truth(program, true);
  for (int d = 0; d < a->rank; d++)
    same = tl_node_binary(
        program, TL_FN_AND, same,
        tl_is_within(program, a->at[d], b.at[d], tl_node_affine(program, b.at[d], 1, 1)));
  return same;
}

MlirValue tl_buffer_of(MlirValue memref) {
  while (tl_is_view(tl_defining_op(memref)))
    memref = mlirOperationGetOperand(tl_defining_op(memref), 0);
  return memref;
}

bool tl_is_allocation(MlirOperation op) {
  return tl_op_is(op, "memref.alloc") || tl_op_is(op, "memref.alloca");
}

static bool is_element_store(MlirOperation op) {
  return tl_op_is(op, "memref.store") || tl_op_is(op, "affine.store");
}

int tl_written_operands(MlirOperation op, int *count) {
  *count = is_element_store(op) || tl_op_is(op, "memref.copy") || tl_op_is(op, "linalg.softmax") ||
           tl_op_is(op, "bufferization.materialize_in_destination");
  if (*count || !tl_is_linalg(op))
    return 1;
  *count = tl_linalg_output_count(op);
  return (int)mlirOperationGetNumOperands(op) - *count;
}

bool tl_writes_buffer(MlirOperation op, MlirValue buffer) {
  int count, first = tl_written_operands(op, &count);
  for (int i = first; i < first + count; i++)
    if (mlirValueEqual(tl_buffer_of(mlirOperationGetOperand(op, i)), buffer))
      return true;
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    TL_EACH_OP (inner, tl_op_block(op, region))
      if (tl_writes_buffer(inner, buffer))
        return true;
  return false;
}

static tl_site site_of_view(const tl_site *user, MlirValue view) {
  return tl_site_of(user->evaluator, tl_frame_of(user->frame, view), tl_defining_op(view));
}

// From an index of a memref to one of its buffer.
static tl_index index_in_buffer(const tl_site *site, MlirValue memref, tl_index index) {
  for (; tl_is_view(tl_defining_op(memref));
       memref = mlirOperationGetOperand(tl_defining_op(memref), 0)) {
    tl_site view = site_of_view(site, memref);
    index = tl_index_in_source(&view, &index);
  }
  return index;
}

const tl_node *tl_memref_element(const tl_site *site, MlirValue memref, const tl_index *index) {
  if (index->rank != tl_rank_of(mlirValueGetType(memref)))
    return tl_refuse_malformed(site);
  if (tl_is_in_window(memref))
    return tl_window_element(site, memref, index);
  tl_index at = index_in_buffer(site, memref, *index);
  return tl_buffer_element(site->evaluator, site->frame, site->op, tl_buffer_of(memref), &at);
}

// From the site's index, which is one of the buffer, to an index of a view of it.
static tl_index index_in(const tl_site *site, MlirValue memref, const tl_node **inside) {
  tl_index index = *site->index;
  TL_LIST(MlirValue) views = {0};
  for (; tl_is_view(tl_defining_op(memref));
       memref = mlirOperationGetOperand(tl_defining_op(memref), 0))
    TL_APPEND(site->evaluator->arena, views, memref);
  for (int i = views.count - 1; i >= 0; i--) {
    tl_site view = site_of_view(site, views.items[i]);
    index = tl_index_in_view(&view, &index, inside);
  }
  return index;
}

// Whether a linalg operation may read an element of an input after writing it as an output.
static bool may_read_changed(const tl_site *site, int input, int output) {
  tl_program *program = site->program;
  MlirValue read = mlirOperationGetOperand(site->op, input);
  MlirValue written = mlirOperationGetOperand(site->op, output);
  if (!mlirValueEqual(tl_buffer_of(read), tl_buffer_of(written)))
    return tl_is_in_window(read) && tl_is_in_window(written) &&
           tl_windows_may_clash(site, input, output);
  const tl_node **point = tl_linalg_any_point(site);
  tl_index from = index_in_buffer(site, read, tl_linalg_index_at(site, input, point));
  tl_index to = index_in_buffer(site, written, tl_linalg_index_at(site, output, point));
  if (mlirAffineMapIsPermutation(tl_linalg_map(site->op, output)) &&
      tl_node_equals(tl_is_same_index(program, &from, to), true))
    return false;
  tl_site reader = *site;
  reader.index = &from;
  const tl_node *inside = tl_node_truth(program, true);
  index_in(&reader, written, &inside);
  return !tl_node_equals(inside, false);
}

bool tl_check_in_place(const tl_site *site) {
  MlirOperation op = site->op;
  int count, first = tl_written_operands(op, &count);
  for (int input = 0; input < first; input++)
    for (int output = first; output < first + count; output++)
      if (mlirTypeIsAMemRef(tl_operand_type(op, input)) && may_read_changed(site, input, output))
        return TL_FAIL(site->evaluator->job, site->program->here,
                       "%s cannot read elements that it may have overwritten; give it an output "
                       "of its own",
                       tl_op_name(site->program->arena, op));
  return true;
}

static const tl_node *element_before(const tl_site *site, MlirValue buffer) {
  return tl_buffer_element(site->evaluator, site->frame, site->op, buffer, site->index);
}

// The element after the site has written its outputs from `output` down to the first.
static const tl_node *after_write(const tl_site *site, MlirValue buffer, int first, int output) {
  tl_program *program = site->program;
  if (output < 0)
    return element_before(site, buffer);
  MlirValue target = mlirOperationGetOperand(site->op, first + output);
  if (!mlirValueEqual(tl_buffer_of(target), buffer))
    return after_write(site, buffer, first, output - 1);
  const tl_node *inside = tl_node_truth(program, true);
  tl_index index = index_in(site, target, &inside);
  if (is_element_store(site->op))
    inside = tl_node_binary(program, TL_FN_AND, inside,
                            tl_is_same_index(program, &index, tl_element_index(site, first)));
  if (tl_node_equals(inside, false))
    return after_write(site, buffer, first, output - 1);
  tl_site writer = *site;
  writer.result = output;
  writer.index = &index;
  bool computes = tl_is_linalg(site->op) || tl_op_is(site->op, "linalg.softmax");
  const tl_node *value = computes ? tl_linalg_result(&writer, 0) : tl_operand(&writer, 0);
  if (tl_node_equals(inside, true))
    return value;
  return tl_overlay(program, inside, value, after_write(site, buffer, first, output - 1));
}

static const tl_node *after_side(const tl_site *site, MlirValue buffer, const tl_frame *side) {
  return side ? tl_buffer_element(site->evaluator, side, (MlirOperation){NULL}, buffer, site->index)
              : element_before(site, buffer);
}

static const tl_node *element_after(const tl_site *site, MlirValue buffer) {
  int count, first = tl_written_operands(site->op, &count);
  if (count)
    return after_write(site, buffer, first, count - 1);
  if (tl_is_loop(site->op))
    return tl_state_after(tl_loop_of(site->evaluator, site->frame, site->op, 0), buffer,
                          site->index);
  if (!tl_op_is(site->op, "scf.if") && !tl_op_is(site->op, "affine.if"))
    return tl_refuse(site, "a memref cannot be written inside %s; use scf.for or scf.if",
                     tl_op_name(site->evaluator->arena, site->op));
  const tl_node *otherwise = after_side(site, buffer, tl_frame_entered(site, 1));
  return tl_overlay(site->program, tl_condition_of(site),
                    after_side(site, buffer, tl_frame_entered(site, 0)), otherwise);
}

static const tl_node *element_on_entry(const tl_site *site, MlirValue buffer) {
  const tl_frame *frame = site->frame;
  if (frame == tl_frame_of(frame, buffer)) {
    if (tl_is_allocation(tl_defining_op(buffer)))
      return tl_node_number(site->program, site->type, 0);
    if (frame->parent || !mlirValueIsABlockArgument(buffer))
      return tl_refuse(site, "a memref must be a view of an argument or of an allocation");
    return tl_argument_element(
        site, &site->evaluator->launch->arguments.items[mlirBlockArgumentGetArgNumber(buffer)],
        site->index);
  }
  if (!frame->parent)
    return tl_refuse_malformed(site);
  if (frame->loop && tl_writes_buffer(frame->loop->op, buffer))
    return tl_state_at_start(frame, buffer, site->index);
  MlirOperation owner = frame->loop ? frame->loop->op
                        : mlirOperationIsNull(frame->passer)
                            ? mlirBlockGetParentOperation(frame->block)
                            : frame->passer;
  return tl_buffer_element(site->evaluator, frame->parent, owner, buffer, site->index);
}

const tl_node *tl_buffer_element(tl_evaluator *evaluator, const tl_frame *frame,
                                 MlirOperation before, MlirValue buffer, const tl_index *index) {
  tl_program *program = evaluator->program;
  MlirOperation writer = {NULL};
  TL_EACH_OP (op, frame->block) {
    if (mlirOperationEqual(op, before))
      break;
    if (tl_writes_buffer(op, buffer))
      writer = op;
  }
  const void **known = tl_memo_slot(evaluator, frame, buffer.ptr, writer.ptr, index);
  if (*known)
    return *known;
  tl_site site = tl_site_of(evaluator, frame, mlirOperationIsNull(writer) ? before : writer);
  if (mlirOperationIsNull(site.op))
    site.op = mlirBlockGetParentOperation(frame->block);
  site.index = index;
  if (!tl_element_type(mlirValueGetType(buffer), &site.type))
    return tl_refuse(&site, "a memref's elements must be integers or floats");
  if (!tl_descend(evaluator))
    return tl_node_number(program, site.type, 0);
  tl_location outer = program->here;
  if (!mlirOperationIsNull(writer))
    program->here = tl_op_location(evaluator->arena, writer);
  *known =
      mlirOperationIsNull(writer) ? element_on_entry(&site, buffer) : element_after(&site, buffer);
  program->here = outer;
  tl_ascend(evaluator);
  return *known;
}
