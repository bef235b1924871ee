#include "mapping/windows.h"

#include "ir/node.h"

static bool is_axis(const tl_node *node, int axis) {
  return node->kind == TL_NODE_AXIS && node->axis == axis;
}

// A step along one axis must land within the stretch that another covers.
bool tl_may_slide(const tl_program *program, const tl_access *access) {
  tl_sum offset = tl_sum_of(&access->offset);
  for (int row = 0; access->load && row < offset.count; row++)
    for (int tap = 0; offset.terms[row]->kind == TL_NODE_AXIS && tap < offset.count; tap++) {
      int64_t ratio = offset.coefficients[tap] / offset.coefficients[row];
      if (tap != row && offset.terms[tap]->kind == TL_NODE_AXIS && ratio > 0 &&
          ratio < program->axes.items[offset.terms[row]->axis].extent)
        return true;
    }
  return false;
}

// Whether a step along `tap` changes the node just as `*ratio` steps along `row` do, given that
// this holds for its inputs. The first node that tells sets the ratio.
static bool treats_alike(const tl_node *node, int row, int tap, int64_t *ratio) {
  int64_t of_row = 0, of_tap = 0;
  for (int i = 0; i < node->input_count; i++) {
    bool is_row = is_axis(node->inputs[i], row);
    if (!is_row && !is_axis(node->inputs[i], tap))
      continue;
    if (node->kind != TL_NODE_LINEAR)
      return false;
    *(is_row ? &of_row : &of_tap) = node->coefficients[i];
  }
  if (!of_row || !of_tap)
    return of_row == of_tap;
  if (!*ratio)
    *ratio = of_tap / of_row;
  return *ratio > 0 && of_tap == *ratio * of_row;
}

int64_t tl_window_step(tl_arena *arena, const tl_schedule *schedule, const tl_stream *stream,
                       const tl_loop *loop) {
  int row = stream->orientation.row;
  // A trip of a sequential loop may take several of its steps.
  if (schedule->problem->analysis->sequential & tl_axis_bit(loop->axis))
    return 0;
  if (!loop->parent || schedule->splits[loop->axis].zigzags || row < 0 ||
      stream->pattern->granularity != TL_BY_ROWS ||
      schedule->tiling->axes & tl_axis_bit(loop->axis) || is_axis(stream->access->offset, row))
    return 0;
  const tl_node *roots[] = {stream->access->offset, stream->access->predicate};
  tl_nodes nodes = tl_nodes_below(arena, roots, TL_LENGTH(roots));
  int64_t ratio = 0;
  TL_EACH (node, nodes)
    if ((*node)->reduced || !treats_alike(*node, row, loop->axis, &ratio))
      return 0;
  const tl_split *rows = &schedule->splits[row];
  int64_t step = ratio < rows->block ? ratio * schedule->splits[loop->axis].cores : 0;
  return step < rows->block && step < rows->extent ? step : 0;
}
