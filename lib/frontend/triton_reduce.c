// tt.reduce and tt.scan, whose regions say how two elements combine.
#include "frontend/combiner.h"
#include "frontend/integers.h"
#include "frontend/reduction.h"

typedef struct {
  const tl_site *site;
  tl_combiner combiner;
  tl_index index; // of the inputs
  tl_axes reduced;
} reduction;

static const tl_node *extreme_pair(reduction *all) {
  const tl_site *site = all->site;
  tl_program *program = site->program;
  tl_function extremum;
  if (!tl_combiner_finds_extreme(&all->combiner, &extremum))
    return NULL;
  const tl_node *values = tl_operand_at(site, 0, &all->index);
  const tl_node *best = tl_node_reduce(program, extremum, values, all->reduced);
  if (site->result == 0)
    return best;
  const tl_node *positions = tl_operand_at(site, 1, &all->index);
  const tl_node *is_best = tl_node_binary(program, TL_FN_EQ, values, best);
  return tl_first_position(program, is_best, positions, all->reduced);
}

static bool describe(const tl_site *site, bool is_scan, reduction *all) {
  MlirType input = tl_operand_type(site->op, 0);
  int64_t axis = tl_get_integer(site->op, "axis", -1);
  *all = (reduction){site, .index = *site->index};
  all->index.rank += !is_scan;
  if (all->index.rank > TL_MAX_RANK || tl_rank_of(input) != all->index.rank || axis < 0 ||
      axis >= all->index.rank ||
      !tl_combiner_of(site, (int)mlirOperationGetNumOperands(site->op), &all->combiner))
    return false;
  tl_axes taken = site->frame->axes | tl_index_axes(site->index);
  for (int i = site->index->rank; i > axis && !is_scan; i--)
    all->index.at[i] = all->index.at[i - 1];
  all->index.at[axis] = tl_new_lane(site->program, mlirShapedTypeGetDimSize(input, axis), &taken);
  all->reduced = all->index.at[axis]->axes;
  return true;
}

// Each element is a reduction of those up to it.
const tl_node *tl_triton_scan(const tl_site *site, int unused) {
  (void)unused;
  tl_program *program = site->program;
  reduction all;
  tl_function combiner;
  if (!describe(site, true, &all))
    return tl_refuse_malformed(site);
  if (!tl_combiner_function(&all.combiner, &combiner))
    return tl_refuse(site, "this tt.scan is not supported; it must combine by sum, min or max");
  int64_t axis = tl_get_integer(site->op, "axis", 0);
  const tl_node *ends[] = {all.index.at[axis], site->index->at[axis]};
  bool is_reversed = tl_get_integer(site->op, "reverse", 0);
  const tl_node *input = tl_typed_operand(site, site->result, &all.index, site->type);
  input = tl_node_select(program,
                         tl_node_binary(program, TL_FN_LE, ends[is_reversed], ends[!is_reversed]),
                         input, tl_node_identity(program, combiner, input->type));
  return tl_wrap(program, tl_node_reduce(program, combiner, input, all.reduced), site->type);
}

const tl_node *tl_triton_reduce(const tl_site *site, int unused) {
  (void)unused;
  reduction all;
  if (!describe(site, false, &all))
    return tl_refuse_malformed(site);
  tl_function combiner;
  if (tl_combiner_function(&all.combiner, &combiner)) {
    const tl_node *input = tl_operand_at(site, site->result, &all.index);
    return tl_wrap(site->program, tl_node_reduce(site->program, combiner, input, all.reduced),
                   site->type);
  }
  const tl_node *extreme = extreme_pair(&all);
  return extreme ? extreme
                 : tl_refuse(site, "this tt.reduce is not supported; it must combine by sum, min, "
                                   "max, any, all, argmin or argmax");
}
