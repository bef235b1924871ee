// tt.reduce and tt.scan, whose regions say how two elements combine.
#include "frontend/integers.h"
#include "frontend/reduction.h"

enum { MAX_INPUTS = 8 };

typedef struct {
  const tl_site *site;
  int count;
  tl_dtype types[MAX_INPUTS];
  const tl_node *states[2 * MAX_INPUTS]; // the region's arguments: the left ones, then the right
  tl_index index;                        // of the inputs
  tl_axes reduced;
} reduction;

static const tl_node *combined(const reduction *all, const tl_node **arguments, int result) {
  tl_site site = *all->site;
  tl_frame *frame = tl_frame_inside(site.evaluator, site.frame, tl_op_block(site.op, 0));
  frame->arguments = arguments;
  site.result = result;
  site.type = all->types[result];
  site.index = TL_SCALAR;
  return tl_yielded(&site, frame);
}

// Whether the region's results come from comparing and choosing among its arguments alone. What it
// does for one pair of each order is then what it does for all.
static bool only_chooses(reduction *all) {
  const tl_node *results[] = {combined(all, all->states, 0), combined(all, all->states, 1)};
  tl_nodes nodes = tl_nodes_below(all->site->evaluator->arena, results, 2);
  TL_EACH (item, nodes) {
    const tl_node *node = *item;
    bool is_difference = node->kind == TL_NODE_LINEAR && node->input_count == 2 &&
                         node->coefficients[0] * node->coefficients[1] == -1 &&
                         (node->integer == 0 || node->integer == -1);
    bool is_state = tl_node_is_unknown(node) && node->integer >= all->states[0]->integer;
    bool chooses =
        node->kind == TL_NODE_MAP && (node->type == TL_I1 || node->function == TL_FN_SELECT ||
                                      node->function == TL_FN_MIN || node->function == TL_FN_MAX);
    if (!is_difference && !is_state && !chooses &&
        !(node->type == TL_I64 && tl_node_equals(node, 0)))
      return false;
  }
  return true;
}

// Whether the region keeps the pair with the extreme value and, among equal values, the one with
// the lower position.
static bool keeps_extreme_pair(const reduction *all, tl_function extremum) {
  tl_program *program = all->site->program;
  for (int order = 0; order < 6; order++) {
    int values[] = {2, 1 + order % 3}, positions[] = {2, order < 3 ? 1 : 3};
    const tl_node **arguments = TL_NEW_ARRAY(program->arena, const tl_node *, 4);
    for (int side = 0; side < 2; side++) {
      arguments[2 * side] = tl_node_number(program, all->types[0], values[side]);
      arguments[2 * side + 1] = tl_node_number(program, all->types[1], positions[side]);
    }
    bool is_tie = values[0] == values[1];
    int winner =
        is_tie ? positions[1] < positions[0] : (values[1] > values[0]) == (extremum == TL_FN_MAX);
    if (combined(all, arguments, 0) != arguments[2 * winner] ||
        combined(all, arguments, 1) != arguments[2 * winner + 1])
      return false;
  }
  return true;
}

static const tl_node *extreme_pair(reduction *all) {
  const tl_site *site = all->site;
  tl_program *program = site->program;
  if (all->count != 2 || all->states[1]->type != TL_I64 || !only_chooses(all))
    return NULL;
  tl_function extremum = keeps_extreme_pair(all, TL_FN_MAX) ? TL_FN_MAX : TL_FN_MIN;
  if (!keeps_extreme_pair(all, extremum))
    return NULL;
  const tl_node *values = tl_operand_at(site, 0, &all->index);
  const tl_node *best = tl_node_reduce(program, extremum, values, all->reduced);
  if (site->result == 0)
    return best;
  const tl_node *positions = tl_operand_at(site, 1, &all->index);
  const tl_node *is_best = tl_node_binary(program, TL_FN_EQ, values, best);
  return tl_node_reduce(
      program, TL_FN_MIN,
      tl_node_select(program, is_best, positions, tl_node_integer(program, positions->high)),
      all->reduced);
}

static bool describe(const tl_site *site, bool is_scan, reduction *all) {
  MlirType input = tl_operand_type(site->op, 0);
  MlirBlock body = tl_op_block(site->op, 0);
  int64_t axis = tl_get_integer(site->op, "axis", -1);
  *all = (reduction){site, (int)mlirOperationGetNumOperands(site->op), .index = *site->index};
  all->index.rank += !is_scan;
  if (all->count > MAX_INPUTS || site->result >= all->count || mlirBlockIsNull(body) ||
      mlirBlockGetNumArguments(body) != 2 * all->count || all->index.rank > TL_MAX_RANK ||
      tl_rank_of(input) != all->index.rank || axis < 0 || axis >= all->index.rank)
    return false;
  for (int i = 0; i < 2 * all->count; i++) {
    if (!tl_element_type(tl_operand_type(site->op, i % all->count), &all->types[i % all->count]))
      return false;
    all->states[i] = tl_placeholder(site->program, ++site->evaluator->last_key,
                                    all->types[i % all->count], TL_SCALAR);
  }
  tl_axes taken = site->frame->axes | tl_index_axes(site->index);
  for (int i = site->index->rank; i > axis && !is_scan; i--)
    all->index.at[i] = all->index.at[i - 1];
  all->index.at[axis] = tl_new_lane(site->program, mlirShapedTypeGetDimSize(input, axis), &taken);
  all->reduced = all->index.at[axis]->axes;
  return true;
}

static bool find_combiner(reduction *all, tl_function *combiner) {
  const tl_site *site = all->site;
  const tl_node *next = combined(all, all->states, site->result);
  return tl_contribution(site->program, next, all->states[site->result], site->type, combiner) ==
         all->states[all->count + site->result];
}

// Each element is a reduction of those up to it.
const tl_node *tl_triton_scan(const tl_site *site, int unused) {
  (void)unused;
  tl_program *program = site->program;
  reduction all;
  tl_function combiner;
  if (!describe(site, true, &all))
    return tl_refuse_malformed(site);
  if (!find_combiner(&all, &combiner))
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
  if (find_combiner(&all, &combiner)) {
    const tl_node *input = tl_operand_at(site, site->result, &all.index);
    return tl_wrap(site->program, tl_node_reduce(site->program, combiner, input, all.reduced),
                   site->type);
  }
  const tl_node *extreme = extreme_pair(&all);
  return extreme ? extreme
                 : tl_refuse(site, "this tt.reduce is not supported; it must combine by sum, min, "
                                   "max, any, all, argmin or argmax");
}
