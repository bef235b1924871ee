// The elementwise functions of the tile program, of hardware descriptions and of kernels.
#ifndef TL_SUPPORT_FUNCTION_H
#define TL_SUPPORT_FUNCTION_H

#include <stdbool.h>

// Identifier, name and number of inputs. On integers, `div`, `rem`, `min`, `max`, `shr` and the
// comparisons are signed, and division truncates. `cast` converts to its result's type; a truth
// value becomes 0 or 1.
// clang-format off
#define TL_FUNCTIONS(X) \
  X(ADD, "add", 2) X(SUB, "sub", 2) X(MUL, "mul", 2) X(DIV, "div", 2) \
  X(REM, "rem", 2) X(MIN, "min", 2) X(MAX, "max", 2) X(POW, "pow", 2) \
  X(AND, "and", 2) X(OR, "or", 2) X(XOR, "xor", 2) X(SHL, "shl", 2) \
  X(SHR, "shr", 2) X(EQ, "eq", 2) X(NE, "ne", 2) X(LT, "lt", 2) \
  X(LE, "le", 2) X(SELECT, "select", 3) X(CAST, "cast", 1) X(NOT, "not", 1) \
  X(NEG, "neg", 1) X(ABS, "abs", 1) X(FLOOR, "floor", 1) X(CEIL, "ceil", 1) \
  X(RECIP, "recip", 1) X(SQRT, "sqrt", 1) X(RSQRT, "rsqrt", 1) X(EXP, "exp", 1) \
  X(EXP2, "exp2", 1) X(LOG, "log", 1) X(LOG2, "log2", 1) X(SIN, "sin", 1) \
  X(COS, "cos", 1) X(TANH, "tanh", 1) X(ERF, "erf", 1)
// clang-format on

typedef enum {
#define TL_ENUMERATE(identifier, name, arity) TL_FN_##identifier,
  TL_FUNCTIONS(TL_ENUMERATE)
#undef TL_ENUMERATE
      TL_FUNCTION_COUNT
} tl_function;

const char *tl_function_name(tl_function function);
int tl_function_arity(tl_function function);
bool tl_function_parse(const char *name, tl_function *function);

#endif
