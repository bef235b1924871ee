// What happens in registers, on a core whose compiler takes straight code on whole blocks.
#ifndef TL_MAPPING_REGISTERS_H
#define TL_MAPPING_REGISTERS_H

#include "mapping/schedule.h"

// Whether an operand is held as fp32 for another use, and is rounded on its way into the product.
// That is so only if the source gives every product of the program narrow operands.
bool tl_rounds_operand(const tl_problem *problem, const tl_buffer *operand);
// Whether a block goes from its step to its one use as a value, without being stored.
bool tl_stays_in_registers(const tl_problem *problem, const tl_buffer *buffer);

// A lone thread's units overlap only within a stretch of straight code. Its loads go before it.
static inline bool tl_ends_stretch(const tl_step *step) {
  return step->kind == TL_STEP_LOOP || step->kind == TL_STEP_STORE || step->combine;
}

#endif
