// What the functions give for numbers.
#include "ir/node.h"
#include "support/integer.h"

#include <math.h>

int64_t tl_apply_to_integers(tl_function function, int64_t a, int64_t b) {
  uint64_t left = a, right = b;
  switch (function) {
  case TL_FN_ADD: return (int64_t)(left + right);
  case TL_FN_SUB: return (int64_t)(left - right);
  case TL_FN_MUL: return (int64_t)(left * right);
  case TL_FN_DIV: return b == 0 ? 0 : b == -1 ? (int64_t)-left : a / b;
  case TL_FN_REM: return b == 0 || b == -1 ? 0 : a % b;
  case TL_FN_MIN: return tl_min(a, b);
  case TL_FN_MAX: return tl_max(a, b);
  case TL_FN_AND: return a & b;
  case TL_FN_OR: return a | b;
  case TL_FN_XOR: return a ^ b;
  case TL_FN_SHL: return right < 64 ? (int64_t)(left << right) : 0;
  case TL_FN_SHR: return a >> (right < 64 ? right : 63);
  case TL_FN_EQ: return a == b;
  case TL_FN_NE: return a != b;
  case TL_FN_LT: return a < b;
  case TL_FN_LE: return a <= b;
  case TL_FN_NOT: return ~a;
  case TL_FN_NEG: return (int64_t)-left;
  case TL_FN_ABS: return a < 0 ? (int64_t)-left : a;
  default: return 0;
  }
}

double tl_apply_to_reals(tl_function function, double a, double b) {
  switch (function) {
  case TL_FN_ADD: return a + b;
  case TL_FN_SUB: return a - b;
  case TL_FN_MUL: return a * b;
  case TL_FN_DIV: return a / b;
  case TL_FN_REM: return fmod(a, b);
  case TL_FN_MIN: return fmin(a, b);
  case TL_FN_MAX: return fmax(a, b);
  case TL_FN_POW: return pow(a, b);
  case TL_FN_EQ: return a == b;
  case TL_FN_NE: return a != b;
  case TL_FN_LT: return a < b;
  case TL_FN_LE: return a <= b;
  case TL_FN_NEG: return -a;
  case TL_FN_ABS: return fabs(a);
  case TL_FN_FLOOR: return floor(a);
  case TL_FN_CEIL: return ceil(a);
  case TL_FN_RECIP: return 1 / a;
  case TL_FN_SQRT: return sqrt(a);
  case TL_FN_RSQRT: return 1 / sqrt(a);
  case TL_FN_EXP: return exp(a);
  case TL_FN_EXP2: return exp2(a);
  case TL_FN_LOG: return log(a);
  case TL_FN_LOG2: return log2(a);
  case TL_FN_SIN: return sin(a);
  case TL_FN_COS: return cos(a);
  case TL_FN_TANH: return tanh(a);
  case TL_FN_ERF: return erf(a);
  default: return NAN;
  }
}
