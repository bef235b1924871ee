// The operands of products, on a matrix unit that takes fp32 in several passes.
#ifndef TL_MAPPING_PRODUCTS_H
#define TL_MAPPING_PRODUCTS_H

#include "mapping/schedule.h"

// Whether an operand is held as fp32 for another use, and is rounded on its way into the product.
// That is so only if the source gives every product of the program narrow operands.
bool tl_rounds_operand(const tl_problem *problem, const tl_buffer *operand);

#endif
