#include "mapping/products.h"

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
