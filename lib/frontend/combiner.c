#include "frontend/combiner.h"

#include "frontend/reduction.h"

bool tl_combiner_of(const tl_site *site, int count, tl_combiner *all) {
  MlirBlock body = tl_op_block(site->op, 0);
  *all = (tl_combiner){site, count};
  if (count > TL_MAX_COMBINED || site->result >= count || mlirBlockIsNull(body) ||
      mlirBlockGetNumArguments(body) != 2 * count)
    return false;
  for (int i = 0; i < 2 * count; i++) {
    tl_dtype *type = &all->types[i % count];
    if (!tl_element_type(mlirValueGetType(mlirBlockGetArgument(body, i % count)), type))
      return false;
    all->states[i] = tl_placeholder(site->program, ++site->evaluator->last_key, *type, TL_SCALAR);
  }
  return true;
}

const tl_node *tl_combined(const tl_combiner *all, const tl_node **arguments, int result) {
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
static bool only_chooses(tl_combiner *all) {
  const tl_node *results[] = {tl_combined(all, all->states, 0), tl_combined(all, all->states, 1)};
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
static bool keeps_extreme_pair(const tl_combiner *all, tl_function extremum) {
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
    if (tl_combined(all, arguments, 0) != arguments[2 * winner] ||
        tl_combined(all, arguments, 1) != arguments[2 * winner + 1])
      return false;
  }
  return true;
}

bool tl_combiner_function(tl_combiner *all, tl_function *function) {
  const tl_site *site = all->site;
  const tl_node *next = tl_combined(all, all->states, site->result);
  return tl_contribution(site->program, next, all->states[site->result], site->type, function) ==
         all->states[all->count + site->result];
}

bool tl_combiner_finds_extreme(tl_combiner *all, tl_function *extremum) {
  if (all->count != 2 || all->states[1]->type != TL_I64 || !only_chooses(all))
    return false;
  *extremum = keeps_extreme_pair(all, TL_FN_MAX) ? TL_FN_MAX : TL_FN_MIN;
  return keeps_extreme_pair(all, *extremum);
}

const tl_node *tl_first_position(tl_program *program, const tl_node *is_chosen,
                                 const tl_node *positions, tl_axes reduced) {
  const tl_node *last = tl_node_integer(program, positions->high);
  return tl_node_reduce(program, TL_FN_MIN, tl_node_select(program, is_chosen, positions, last),
                        reduced);
}
