#include "frontend/effects.h"

#include "frontend/forwarding.h"
#include "frontend/linalg.h"
#include "frontend/loop.h"
#include "frontend/pointer.h"
#include "frontend/shaped.h"
#include "frontend/ttir.h"
#include "frontend/windows.h"

typedef struct {
  tl_evaluator *evaluator;
  tl_effects *effects;
} walker;

static bool walk_block(const walker *walk, const tl_frame *frame);

static tl_location location_of(const tl_site *site) {
  return tl_op_location(site->evaluator->arena, site->op);
}

static bool fail_with(tl_evaluator *evaluator, const tl_refusal *refusal) {
  return TL_FAIL(evaluator->job, refusal->location, "%s", refusal->message);
}

static const tl_refusal *refusal_from(const walker *walk, int first_effect) {
  for (int i = first_effect; i < walk->effects->count; i++) {
    const tl_effect *effect = &walk->effects->items[i];
    const tl_node *parts[] = {effect->store.offset, effect->store.predicate, effect->store.value};
    for (int part = 0; part < TL_LENGTH(parts) && !effect->is_load; part++) {
      const tl_refusal *refusal = tl_refusal_in(walk->evaluator, parts[part]);
      if (refusal)
        return refusal;
    }
  }
  return NULL;
}

static bool read_combiner(const tl_site *site, tl_effect *effect) {
  int64_t atomic = tl_get_integer(site->op, "atomic_rmw_op", 0);
  int64_t kind = tl_get_integer(site->op, "kind", 0);
  effect->is_atomic =
      tl_op_is(site->op, "tt.atomic_rmw") || tl_op_is(site->op, "tt.descriptor_reduce");
  if (atomic == TL_TT_RMW_MAX || kind == TL_TT_REDUCE_MAX)
    effect->combiner = TL_FN_MAX;
  else if (atomic == TL_TT_RMW_MIN || kind == TL_TT_REDUCE_MIN)
    effect->combiner = TL_FN_MIN;
  else if (!effect->is_atomic ||
           ((atomic == TL_TT_RMW_ADD || atomic == TL_TT_RMW_FADD || kind == TL_TT_REDUCE_ADD) &&
            site->type != TL_I1))
    effect->combiner = TL_FN_ADD;
  else
    return TL_FAIL(
        site->evaluator->job, location_of(site),
        "this %s is not supported; an atomic may add, or take a signed minimum or maximum",
        tl_op_name(site->evaluator->arena, site->op));
  return true;
}

static bool add_triton_access(const walker *walk, tl_site site) {
  enum { VALUE = 1 };
  tl_program *program = site.program;
  tl_effect effect = {
      .domain = site.frame->axes, .frame = site.frame, .is_load = tl_is_triton_load(site.op)};
  MlirType type = effect.is_load && mlirOperationGetNumResults(site.op)
                      ? mlirValueGetType(mlirOperationGetResult(site.op, 0))
                      : tl_operand_type(site.op, VALUE);
  tl_index index;
  if (!tl_element_type(type, &site.type) || !tl_static_shape(program, type, &index))
    return fail_with(walk->evaluator, tl_refusal_in(walk->evaluator, tl_refuse_malformed(&site)));
  for (int d = 0; d < index.rank; d++)
    index.at[d] = tl_new_lane(program, index.at[d]->integer, &effect.domain);
  site.index = &index;
  if (!read_combiner(&site, &effect))
    return false;
  tl_accesses accesses = tl_accesses_of(&site);
  TL_EACH (access, accesses) {
    effect.store =
        (tl_store){access->storage, access->offset, access->predicate, NULL, location_of(&site)};
    if (!effect.is_load)
      effect.store.value = tl_node_cast(
          program, tl_operand(&site, VALUE),
          access->storage < 0 ? site.type : program->storages.items[access->storage].type);
    else if (accesses.count == 1)
      tl_find_source(&site, walk->effects, &effect);
    TL_APPEND(program->arena, *walk->effects, effect);
  }
  return true;
}

static bool walk_iteration(const walker *walk, const tl_frame *iteration);

// Whether the iterations of a loop write different values to one address.
static bool overwrites(const walker *walk, int first_effect, const tl_node *counter) {
  for (int i = first_effect; i < walk->effects->count; i++) {
    const tl_effect *effect = &walk->effects->items[i];
    const tl_store *store = &effect->store;
    if (!effect->is_load && !effect->is_atomic &&
        (store->value->axes | store->predicate->axes) & ~store->offset->axes & counter->axes)
      return true;
  }
  return false;
}

static bool walk_loop(const walker *walk, const tl_loop *loop) {
  if (loop->refusal)
    return fail_with(walk->evaluator, tl_refusal_in(walk->evaluator, loop->refusal));
  if (loop->most_trips >= 2) {
    int first = walk->effects->count;
    const tl_frame *all = tl_all_iterations(loop, 0);
    if (!walk_iteration(walk, all))
      return false;
    const tl_refusal *refusal = refusal_from(walk, first);
    if (loop->most_trips > TL_MAX_UNROLLED ||
        !(refusal ? refusal->unrolling_helps : overwrites(walk, first, all->counter)))
      return true;
    walk->effects->count = first;
  }
  for (int64_t counter = 0; counter < loop->most_trips; counter++)
    if (!walk_iteration(walk, tl_iteration(loop, counter)))
      return false;
  return true;
}

static bool walk_iteration(const walker *walk, const tl_frame *iteration) {
  const tl_loop *loop = iteration->loop;
  return mlirBlockIsNull(iteration->block)
             ? walk_loop(walk, tl_loop_of(walk->evaluator, iteration, loop->op, loop->level + 1))
             : walk_block(walk, iteration);
}

static bool is_among(MlirOperation op, const char *const *names) {
  for (; *names; names++)
    if (tl_op_is(op, *names))
      return true;
  return false;
}

static bool touches_memory(MlirOperation op) {
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++) {
    MlirType type = tl_operand_type(op, i);
    if (mlirTypeIsATensor(type))
      type = mlirShapedTypeGetElementType(type);
    if (mlirTypeIsAMemRef(type) || mlirTypeIsAUnrankedMemRef(type) || mlirTypeIsAOpaque(type))
      return true;
  }
  return false;
}

// An operation that is not understood is harmless if all it can do is give results, since those
// are refused when something needs them.
static bool is_harmless(MlirOperation op) {
  static const char *const without_effect[] = {"tt.return",
                                               "func.return",
                                               "scf.yield",
                                               "affine.yield",
                                               "scf.reduce",
                                               "tt.assert",
                                               "cf.assert",
                                               "tt.print",
                                               "llvm.intr.assume",
                                               "gpu.barrier",
                                               "ttg.barrier",
                                               "ttg.local_barrier",
                                               "memref.dealloc",
                                               "memref.reinterpret_cast",
                                               NULL};
  int written;
  tl_written_operands(op, &written);
  return written || tl_rule_for(op) || tl_is_view(op) || tl_is_slice(op) ||
         is_among(op, without_effect) ||
         (mlirOperationGetNumResults(op) && !mlirOperationGetNumRegions(op) && !touches_memory(op));
}

static bool walk_sides(const walker *walk, const tl_site *site, int count) {
  for (int which = 0; which < count; which++) {
    const tl_frame *side = tl_frame_entered(site, which);
    bool is_absent_else = which && mlirOperationGetNumRegions(site->op);
    if (!side && !is_absent_else)
      return TL_FAIL(walk->evaluator->job, location_of(site),
                     "this %s has no body, or leads back to itself; write loops as scf.for",
                     tl_op_name(walk->evaluator->arena, site->op));
    if (side && !walk_block(walk, side))
      return false;
  }
  return true;
}

// Memrefs are followed through structured control flow only, and only where it is visible.
static bool hides_memrefs(const tl_site *site) {
  static const char *const jumps[] = {"cf.br", "cf.cond_br", NULL};
  bool is_jump = is_among(site->op, jumps);
  MlirOperation parent = mlirOperationGetParentOperation(site->op);
  if (is_jump && !tl_op_is(parent, "tt.func"))
    return true;
  for (int i = 0; i < mlirOperationGetNumOperands(site->op); i++)
    if (mlirTypeIsAMemRef(tl_operand_type(site->op, i)))
      return true;
  return false;
}

static bool walk_op(const walker *walk, const tl_site *site) {
  static const char *const two_sided[] = {"scf.if", "affine.if", "cf.cond_br", NULL};
  static const char *const one_sided[] = {"tt.call", "func.call", "cf.br", "scf.execute_region",
                                          NULL};
  MlirOperation op = site->op;
  tl_evaluator *evaluator = walk->evaluator;
  if (tl_is_triton_load(op) || tl_is_triton_store(op))
    return add_triton_access(walk, *site);
  int sides = is_among(op, two_sided) ? 2 : is_among(op, one_sided);
  if ((sides || tl_is_loop(op)) && hides_memrefs(site))
    return TL_FAIL(evaluator->job, location_of(site),
                   "this %s is not supported here; use scf.if and scf.for, and take views of a "
                   "memref where they are used",
                   tl_op_name(evaluator->arena, op));
  if (sides)
    return walk_sides(walk, site, sides);
  if (tl_is_loop(op))
    return walk_loop(walk, tl_loop_of(evaluator, site->frame, op, 0));
  if (tl_op_is(op, "scf.forall.in_parallel"))
    return walk_block(walk, tl_frame_inside(evaluator, site->frame, tl_op_block(op, 0)));
  if (!is_harmless(op))
    return TL_FAIL(evaluator->job, location_of(site),
                   "%s is not supported; docs/programs.md lists the operations that are",
                   tl_op_name(evaluator->arena, op));
  return tl_check_extents(site) && tl_add_window_effects(site, walk->effects);
}

static bool walk_block(const walker *walk, const tl_frame *frame) {
  tl_evaluator *evaluator = walk->evaluator;
  if (tl_node_equals(frame->guard, false) || !tl_descend(evaluator))
    return true;
  bool ok = true;
  TL_EACH_OP (op, frame->block) {
    tl_site site = tl_site_of(evaluator, frame, op);
    evaluator->program->here = location_of(&site);
    ok = ok && walk_op(walk, &site);
  }
  tl_ascend(evaluator);
  return ok;
}

// Stores a tensor argument or result whole, except where it is left as it was.
static void add_output(const walker *walk, tl_site site, const tl_argument *tensor,
                       MlirValue value) {
  tl_program *program = site.program;
  tl_effect effect = {.frame = site.frame};
  tl_index index = {tensor->rank};
  if (!tl_argument_elements(tensor))
    return;
  for (int d = 0; d < index.rank; d++)
    index.at[d] = tl_new_lane(program, tensor->shape[d], &effect.domain);
  const tl_node *element =
      mlirTypeIsAMemRef(mlirValueGetType(value))
          ? tl_buffer_element(site.evaluator, site.frame, (MlirOperation){NULL}, value, &index)
          : tl_evaluate(site.evaluator, site.frame, value, &index);
  const tl_node *original = tl_argument_element(&site, tensor, &index);
  effect.store =
      (tl_store){tensor->storage, tl_argument_offset(program, tensor, &index),
                 tl_node_truth(program, element != original), element, location_of(&site)};
  if (tl_node_is_map(element, TL_FN_SELECT) && element->inputs[2] == original) {
    effect.store.predicate = element->inputs[0];
    effect.store.value = element->inputs[1];
  }
  TL_APPEND(program->arena, *walk->effects, effect);
}

static bool check_unshared(tl_evaluator *evaluator, const tl_argument *written) {
  TL_EACH (other, evaluator->launch->arguments)
    if (other != written && other->kind == TL_ARGUMENT_TENSOR && other->storage == written->storage)
      return TL_FAIL(evaluator->job, written->location,
                     "the memref '%s' is written and shares its storage with '%s'; pass one memref "
                     "and take subviews of it",
                     written->name, other->name);
  return true;
}

static bool add_outputs(const walker *walk, const tl_frame *top) {
  tl_evaluator *evaluator = walk->evaluator;
  const tl_argument *arguments = evaluator->launch->arguments.items;
  int count = (int)mlirBlockGetNumArguments(top->block);
  for (int i = 0; i < count; i++) {
    MlirValue buffer = mlirBlockGetArgument(top->block, i);
    MlirOperation writer = {NULL};
    TL_EACH_OP (op, top->block)
      if (mlirTypeIsAMemRef(mlirValueGetType(buffer)) && tl_writes_buffer(op, buffer))
        writer = op;
    if (mlirOperationIsNull(writer) || arguments[i].kind != TL_ARGUMENT_TENSOR)
      continue;
    if (!check_unshared(evaluator, &arguments[i]))
      return false;
    add_output(walk, tl_site_of(evaluator, top, writer), &arguments[i], buffer);
  }
  MlirOperation end = tl_find_child(mlirBlockGetParentOperation(top->block), "func.return");
  for (int i = count; i < evaluator->launch->arguments.count; i++) {
    if (mlirOperationIsNull(end) || !mlirTypeIsARankedTensor(tl_operand_type(end, i - count)))
      return TL_FAIL(evaluator->job, evaluator->program->location,
                     "a function may return only tensors; pass a memref as an argument instead");
    add_output(walk, tl_site_of(evaluator, top, end), &arguments[i],
               mlirOperationGetOperand(end, i - count));
  }
  return true;
}

bool tl_find_effects(tl_evaluator *evaluator, MlirOperation entry, tl_effects *effects) {
  tl_program *program = evaluator->program;
  tl_frame *top = TL_NEW(evaluator->arena, tl_frame);
  *top = (tl_frame){.block = tl_op_block(entry, 0), .guard = tl_node_truth(program, true)};
  for (int i = 0; i < TL_LENGTH(evaluator->program_ids); i++) {
    int64_t extent = evaluator->launch->grid[i];
    evaluator->program_ids[i] =
        extent < 2 ? tl_node_integer(program, 0)
                   : tl_node_axis(program, tl_take_axis(program, extent, 1, top->axes));
    top->axes |= evaluator->program_ids[i]->axes;
  }
  walker walk = {evaluator, effects};
  if (!walk_block(&walk, top) || !add_outputs(&walk, top))
    return false;
  const tl_refusal *refusal = refusal_from(&walk, 0);
  return !refusal || program->is_too_large || fail_with(evaluator, refusal);
}
