#include "frontend/windows.h"

#include "frontend/linalg.h"
#include "frontend/shaped.h"
#include "support/integer.h"

bool tl_is_in_window(MlirValue memref) {
  return mlirTypeIsAMemRef(mlirValueGetType(memref)) &&
         tl_op_is(tl_defining_op(tl_buffer_of(memref)), "memref.reinterpret_cast");
}

static tl_site site_of_result(const tl_site *user, MlirValue value) {
  return tl_site_of(user->evaluator, tl_frame_of(user->frame, value), tl_defining_op(value));
}

// A cast starts again from its argument's first element, whatever casts lie between. NULL if the
// window is not of an argument of the entry.
static const tl_argument *argument_under(const tl_site *site, MlirValue memref) {
  while (tl_op_is(tl_defining_op(memref), "memref.reinterpret_cast") ||
         tl_op_is(tl_defining_op(memref), "memref.cast"))
    memref = mlirOperationGetOperand(tl_defining_op(memref), 0);
  const tl_frame *frame = tl_frame_of(site->frame, memref);
  if (!mlirValueIsABlockArgument(memref) || !frame || frame->parent ||
      !mlirTypeIsAUnrankedMemRef(mlirValueGetType(memref)))
    return NULL;
  const tl_argument *argument =
      &site->evaluator->launch->arguments.items[mlirBlockArgumentGetArgNumber(memref)];
  return argument->kind == TL_ARGUMENT_TENSOR ? argument : NULL;
}

// The storage is negative if there is none.
static tl_store address_of(const tl_site *site, MlirValue memref, tl_index index) {
  tl_program *program = site->program;
  for (; tl_is_view(tl_defining_op(memref));
       memref = mlirOperationGetOperand(tl_defining_op(memref), 0)) {
    tl_site view = site_of_result(site, memref);
    index = tl_index_in_source(&view, &index);
  }
  const tl_argument *argument = argument_under(site, memref);
  tl_site cast = site_of_result(site, memref);
  tl_nodes start = tl_mixed_values(&cast, "static_offsets", tl_segment_start(cast.op, 1));
  tl_nodes strides = tl_mixed_values(&cast, "static_strides", tl_segment_start(cast.op, 3));
  if (!argument || start.count != 1 || strides.count != index.rank)
    return (tl_store){-1};
  const tl_node *offset = tl_node_affine(program, start.items[0], 1, argument->offset);
  for (int d = 0; d < index.rank; d++)
    offset = tl_node_add_scaled(
        program, offset, tl_node_binary(program, TL_FN_MUL, index.at[d], strides.items[d]), 1);
  return (tl_store){argument->storage, offset, site->frame->guard, NULL,
                    tl_op_location(site->evaluator->arena, site->op)};
}

static tl_store address_at_point(const tl_site *site, int operand, const tl_node **point) {
  return address_of(site, mlirOperationGetOperand(site->op, operand),
                    tl_linalg_index_at(site, operand, point));
}

bool tl_windows_may_clash(const tl_site *site, int input, int output) {
  const tl_node **point = tl_linalg_any_point(site);
  tl_store read = address_at_point(site, input, point);
  tl_store written = address_at_point(site, output, point);
  if (read.storage < 0 || read.storage != written.storage ||
      (read.offset == written.offset &&
       mlirAffineMapIsPermutation(tl_linalg_map(site->op, output))))
    return false;
  written = address_at_point(site, output, tl_linalg_any_point(site));
  const tl_node *gap = tl_node_add_scaled(site->program, read.offset, written.offset, -1);
  return gap->low <= 0 && gap->high >= 0;
}

static const char not_an_argument[] = "only an unranked memref argument can be reinterpreted";

const tl_node *tl_window_element(const tl_site *site, MlirValue memref, const tl_index *index) {
  tl_store address = address_of(site, memref, *index);
  if (address.storage < 0)
    return tl_refuse(site, not_an_argument);
  tl_dtype type = site->program->storages.items[address.storage].type;
  return tl_node_load(site->program, address.storage, address.offset, address.predicate,
                      tl_node_number(site->program, type, 0));
}

// A slice is no longer than what it is cut from, whose extent is often static where its own is not.
static int64_t longest_extent(const tl_site *site, MlirValue value, int dimension) {
  int64_t longest = tl_shape_of(site, value).at[dimension]->high;
  MlirOperation op = tl_defining_op(value);
  if (!tl_is_slice(op) || !tl_is_view(op) ||
      tl_rank_of(tl_operand_type(op, 0)) != tl_rank_of(mlirValueGetType(value)))
    return longest;
  return tl_min(longest, longest_extent(site, mlirOperationGetOperand(op, 0), dimension));
}

static bool is_one_element(MlirOperation op) {
  return tl_op_is(op, "memref.load") || tl_op_is(op, "affine.load") ||
         tl_op_is(op, "memref.store") || tl_op_is(op, "affine.store");
}

// The elements of an operand that the operation touches: an index, and where it is inside.
static tl_index touched(const tl_site *site, int operand, tl_axes *domain, const tl_node **inside) {
  tl_program *program = site->program;
  if (is_one_element(site->op))
    return tl_element_index(site, operand);
  MlirValue memref = mlirOperationGetOperand(site->op, operand);
  tl_index shape = tl_shape_of(site, memref), index = {shape.rank};
  for (int d = 0; d < shape.rank; d++) {
    int64_t extent = longest_extent(site, memref, d);
    // Both sides of a copy have one shape.
    for (int side = 0; side < 2 && !tl_is_linalg(site->op); side++)
      if (tl_rank_of(tl_operand_type(site->op, side)) == shape.rank)
        extent = tl_min(extent, longest_extent(site, mlirOperationGetOperand(site->op, side), d));
    index.at[d] = tl_new_lane(program, extent, domain);
    *inside = tl_node_binary(program, TL_FN_AND, *inside,
                             tl_node_binary(program, TL_FN_LT, index.at[d], shape.at[d]));
  }
  return index;
}

// `output` counts the written operands, and is negative for a read.
static bool add_effect(const tl_site *site, int operand, int output, tl_effects *effects) {
  tl_program *program = site->program;
  MlirValue memref = mlirOperationGetOperand(site->op, operand);
  if (!tl_is_in_window(memref))
    return true;
  tl_effect effect = {.domain = site->frame->axes, .frame = site->frame, .is_load = output < 0};
  const tl_node *inside = site->frame->guard;
  tl_index index = touched(site, operand, &effect.domain, &inside);
  effect.store = address_of(site, memref, index);
  if (effect.store.storage < 0)
    return TL_FAIL(site->evaluator->job, tl_op_location(program->arena, site->op), not_an_argument);
  effect.store.predicate = inside;
  if (!effect.is_load) {
    tl_site writer = *site;
    writer.result = output;
    writer.index = &index;
    writer.type = program->storages.items[effect.store.storage].type;
    bool computes = tl_is_linalg(site->op) || tl_op_is(site->op, "linalg.softmax");
    effect.store.value = computes ? tl_linalg_result(&writer, 0) : tl_operand(&writer, 0);
    // Memory is read only for the lanes that are written; a tensor was read before.
    if (computes || mlirTypeIsAMemRef(tl_operand_type(site->op, 0)))
      effect.store.value = tl_guard(program, effect.store.value, inside);
  }
  TL_APPEND(program->arena, *effects, effect);
  return true;
}

bool tl_add_window_effects(const tl_site *site, tl_effects *effects) {
  MlirOperation op = site->op;
  if ((tl_is_view(op) && !tl_op_is(op, "bufferization.to_tensor")) || tl_op_is(op, "memref.dim") ||
      tl_op_is(op, "memref.reinterpret_cast"))
    return true;
  int count, first = tl_written_operands(op, &count);
  bool ok = true;
  for (int i = 0; ok && i < mlirOperationGetNumOperands(op); i++)
    if (i < first || i >= first + count || tl_is_linalg(op))
      ok = add_effect(site, i, -1, effects);
  for (int i = 0; ok && i < count; i++)
    ok = add_effect(site, first + i, i, effects);
  return ok;
}
