#include "mapping/registers.h"

bool tl_rounds_operand(const tl_problem *problem, const tl_buffer *operand) {
  const tl_machine *machine = problem->machine;
  if (operand->format != TL_FP32 || machine->matrix.fp32_passes == 1)
    return false;
  TL_EACH (node, problem->analysis->program->nodes)
    for (int i = 0; (*node)->kind == TL_NODE_CONTRACT && i < 2; i++)
      if (machine->stored_as[(*node)->inputs[i]->type] != TL_BF16 &&
          problem->analysis->values[(*node)->id].origin == TL_COMPUTED)
        return false;
  return true;
}

static bool is_plain(const tl_step *step) {
  return step->strips == 1 && !step->only_first && !step->all_but_first;
}

// A fetch that repeats or turns the block counts as several.
static int count_fetches(const tl_formula *formula, const tl_buffer *buffer) {
  int count = formula->buffer != buffer ? 0 : formula->mode == TL_FETCH_COPY ? 1 : 2;
  for (int i = 0; i < formula->input_count; i++)
    count += count_fetches(formula->inputs[i], buffer);
  return count;
}

static int count_uses(const tl_step *step, const tl_buffer *buffer) {
  return (step->into == buffer) + (step->inputs[0] == buffer) + (step->inputs[1] == buffer) +
         (step->formula ? count_fetches(step->formula, buffer) : 0);
}

bool tl_stays_in_registers(const tl_problem *problem, const tl_buffer *buffer) {
  const tl_step *user = buffer->last_use, *maker = buffer->maker;
  if (!problem->machine->is_single_threaded || buffer->format != TL_FP32 || buffer->is_state ||
      buffer->is_moved || buffer->is_held || buffer->skipped || !user || !user->formula ||
      !is_plain(user) || user->into->rows != buffer->rows ||
      user->into->columns != buffer->columns || count_uses(user, buffer) != 1)
    return false;
  if (!maker || maker->end >= user->end || maker->kind < TL_STEP_MATMUL || maker->accumulates ||
      !is_plain(maker))
    return false;
  for (const tl_step *between = maker->next; between != user; between = between->next)
    if (tl_ends_stretch(between) || count_uses(between, buffer))
      return false;
  return true;
}
