#include "sim/functions.h"

#include <math.h>

#define EACH(expression)                                                                           \
  for (int i = 0; i < count; i++) {                                                                \
    float x = first[i], y = second[i], z = third[i];                                               \
    (void)y, (void)z;                                                                              \
    first[i] = (float)(expression);                                                                \
  }                                                                                                \
  break

void tl_evaluate_function(tl_function function, float *first, const float *second,
                          const float *third, int count) {
  switch (function) {
  case TL_FN_ADD: EACH(x + y);
  case TL_FN_SUB: EACH(x - y);
  case TL_FN_MUL: EACH(x * y);
  case TL_FN_DIV: EACH(x / y);
  case TL_FN_REM: EACH(fmodf(x, y));
  case TL_FN_MIN: EACH(x < y || isnan(x) ? x : y);
  case TL_FN_MAX: EACH(x > y || isnan(x) ? x : y);
  case TL_FN_POW: EACH(powf(x, y));
  case TL_FN_AND: EACH(x != 0 && y != 0);
  case TL_FN_OR: EACH(x != 0 || y != 0);
  case TL_FN_XOR: EACH((x != 0) != (y != 0));
  case TL_FN_EQ: EACH(x == y);
  case TL_FN_NE: EACH(x != y);
  case TL_FN_LT: EACH(x < y);
  case TL_FN_LE: EACH(x <= y);
  case TL_FN_SELECT: EACH(x != 0 ? y : z);
  case TL_FN_NOT: EACH(x == 0);
  case TL_FN_NEG: EACH(-x);
  case TL_FN_ABS: EACH(fabsf(x));
  case TL_FN_FLOOR: EACH(floorf(x));
  case TL_FN_CEIL: EACH(ceilf(x));
  case TL_FN_RECIP: EACH(1 / x);
  case TL_FN_SQRT: EACH(sqrtf(x));
  case TL_FN_RSQRT: EACH(1 / sqrtf(x));
  case TL_FN_EXP: EACH(expf(x));
  case TL_FN_EXP2: EACH(exp2f(x));
  case TL_FN_LOG: EACH(logf(x));
  case TL_FN_LOG2: EACH(log2f(x));
  case TL_FN_SIN: EACH(sinf(x));
  case TL_FN_COS: EACH(cosf(x));
  case TL_FN_TANH: EACH(tanhf(x));
  case TL_FN_ERF: EACH(erff(x));
  default: break; // no kernel header has a call for the others
  }
}
