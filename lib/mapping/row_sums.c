// The packer is idle for most of a map with a costly function. If the block is then summed across
// columns, the packer adds up each row of tiles meanwhile, and the sum is left one tile a row.
#include "mapping/expander.h"

enum { FEWEST_COLUMNS = 4 };

static bool is_costly(const tl_expander *x, const tl_formula *formula) {
  for (int i = 0; i < formula->input_count; i++)
    if (is_costly(x, formula->inputs[i]))
      return true;
  return formula->kind == TL_APPLY && tl_is_costly_function(x, formula->function);
}

static int count_reads(const tl_loop *loop, const tl_buffer *buffer) {
  int count = 0;
  for (const tl_step *step = loop->first; step; step = step->next)
    count +=
        step->kind == TL_STEP_LOOP ? count_reads(step->loop, buffer) : tl_count_reads(step, buffer);
  return count;
}

static tl_step *map_that_makes(const tl_buffer *block, const tl_loop *loop) {
  for (tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_MAP && step->into == block && !step->accumulates && !block->is_state)
      return step;
  return NULL;
}

static void sum_in_packer(tl_expander *x, tl_step *sum, tl_loop *loop) {
  tl_buffer *block = sum->inputs[0];
  tl_step *map = map_that_makes(block, loop);
  if (!map || map->row_sums || block->columns < FEWEST_COLUMNS || !is_costly(x, map->formula))
    return;
  int other_reads = count_reads(loop, block) - 1, group = map->sub_block[1];
  while (block->columns % group)
    group--;
  if (!other_reads || group == 1)
    return;
  map->sub_block[1] = group;
  map->row_sums =
      tl_add_buffer(x, loop, (tl_wanted){block->orientation, TL_FP32, block->name, "sums"});
  map->row_sums->columns = 1;
  sum->inputs[0] = map->row_sums;
  if (other_reads == block->narrow_reads)
    block->format = TL_BF16;
}

void tl_sum_rows_in_packer(tl_expander *x, tl_loop *loop) {
  for (tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_LOOP)
      tl_sum_rows_in_packer(x, step->loop);
    else if (step->kind == TL_STEP_REDUCE && step->combiner == TL_FN_ADD &&
             step->into->orientation.column < 0)
      sum_in_packer(x, step, loop);
}
