// Short ways to write formulas, for the files that compose functions.
#ifndef TL_FRONTEND_FORMULAS_H
#define TL_FRONTEND_FORMULAS_H

#include "ir/node.h"

typedef const tl_node *value;

static inline value with(tl_program *program, tl_function function, value a, double b) {
  return tl_node_binary(program, function, a, tl_node_number(program, a->type, b));
}

static inline value from(tl_program *program, double a, tl_function function, value b) {
  return tl_node_binary(program, function, tl_node_number(program, b->type, a), b);
}

static inline value square(tl_program *program, value x) {
  return tl_node_binary(program, TL_FN_MUL, x, x);
}

static inline value root(tl_program *program, value x) {
  return tl_node_unary(program, TL_FN_SQRT, x);
}

static inline value negated_where(tl_program *program, value sign, value x) {
  return tl_node_select(program, with(program, TL_FN_LT, sign, 0),
                        tl_node_unary(program, TL_FN_NEG, x), x);
}

// math.c: a cast that rounds if `type` is an eight-bit float.
value tl_convert_number(tl_program *program, value x, tl_dtype type);

#endif
