// The source's integers, which have a width, in terms of the tile program's exact ones. A value
// that may overflow is wrapped explicitly, and the wrap simplifies away once ranges rule it out.
#ifndef TL_FRONTEND_INTEGERS_H
#define TL_FRONTEND_INTEGERS_H

#include "ir/points.h"

// The value of `type` that has the same low bits.
const tl_node *tl_wrap(tl_program *program, const tl_node *value, tl_dtype type);
// A value with the same low bits, without the wraps that arithmetic in `type` put on its terms.
const tl_node *tl_unwrap(tl_program *program, const tl_node *value, tl_dtype type);
// The bits of a value of `type`, read as unsigned. An i64 is left as it is.
const tl_node *tl_as_unsigned(tl_program *program, const tl_node *value, tl_dtype type);

const tl_node *tl_floor_quotient(tl_program *program, const tl_node *a, const tl_node *b);
const tl_node *tl_ceil_quotient(tl_program *program, const tl_node *a, const tl_node *b);
// low <= value < high.
const tl_node *tl_is_within(tl_program *program, const tl_node *value, const tl_node *low,
                            const tl_node *high);

#endif
