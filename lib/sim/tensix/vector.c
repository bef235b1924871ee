// The vector unit. It works on the DST registers, in the math processor's time.
#include "sim/tensix/chip.h"

#include <math.h>
#include <string.h>

// A fast function is modelled as the accurate one with a shorter mantissa.
enum { BF16_BITS = 7, APPROXIMATE_BITS = 7 };

#define EACH(expression)                                                                           \
  for (int i = 0; i < TL_TILE_ELEMENTS; i++) {                                                     \
    float x = result->flat[i], y = second->flat[i], z = third->flat[i];                            \
    (void)y, (void)z;                                                                              \
    result->flat[i] = (float)(expression);                                                         \
  }                                                                                                \
  break

static void evaluate(tl_function function, tl_tile *result, const tl_tile *second,
                     const tl_tile *third) {
  switch (function) {
  case TL_FN_ADD: EACH(x + y);
  case TL_FN_SUB: EACH(x - y);
  case TL_FN_MUL: EACH(x * y);
  case TL_FN_DIV: EACH(x / y);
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
  default: break; // the kernel header has no call for the others
  }
}

// Kernels name functions, so that their header needs no copy of the enumeration.
static tl_function find_function(const tl_tensix_thread *thread, const char *name) {
  tl_tensix_chip *chip = thread->chip;
  for (int i = 0; i < TL_FUNCTION_COUNT; i++)
    if (chip->function_names[i] == name)
      return i;
  tl_function function;
  if (!tl_function_parse(name, &function) || chip->machine->vector.cycles[function] == 0)
    tl_violation(thread, "applies `%s`, which the vector unit of %s lacks", name,
                 chip->machine->name);
  chip->function_names[function] = name;
  return function;
}

static bool is_approximate(const tl_tensix_chip *chip, tl_function function) {
  double cycles = chip->machine->vector.approximate_cycles[function];
  return chip->kernel->approximate && cycles > 0 && cycles < chip->machine->vector.cycles[function];
}

static void charge(tl_tensix_thread *thread, tl_function function) {
  const tl_vector_unit *unit = &thread->chip->machine->vector;
  thread->compute.math_clock += is_approximate(thread->chip, function)
                                    ? unit->approximate_cycles[function]
                                    : unit->cycles[function];
}

static void apply(const tl_tensix_chip *chip, tl_function function, tl_tile *result,
                  const tl_tile *second, const tl_tile *third) {
  evaluate(function, result, second, third);
  if (is_approximate(chip, function))
    tl_round_tile(result, APPROXIMATE_BITS);
  else if (!chip->kernel->wide_accumulator)
    tl_round_tile(result, BF16_BITS);
}

static tl_tile *splat(tl_tile *tile, float value) {
  for (int i = 0; i < TL_TILE_ELEMENTS; i++)
    tile->flat[i] = isnan(value) ? NAN : value;
  return tile;
}

void tl_tensix_vector(tl_tensix_thread *thread, const char *function, uint32_t dst, uint32_t second,
                      uint32_t third) {
  tl_function found = find_function(thread, function);
  int arity = tl_function_arity(found);
  second = arity > 1 ? second : dst;
  third = arity > 2 ? third : dst;
  tl_check_registers(thread, dst, 1, "applies", function);
  tl_check_registers(thread, second > third ? second : third, 1, "applies", function);
  charge(thread, found);
  if (thread->chip->with_data)
    apply(thread->chip, found, tl_register(thread, dst), tl_register(thread, second),
          tl_register(thread, third));
}

void tl_tensix_vector_scalar(tl_tensix_thread *thread, const char *function, uint32_t dst,
                             float value) {
  const tl_tensix_chip *chip = thread->chip;
  tl_function found = find_function(thread, function);
  tl_check_registers(thread, dst, 1, "applies", function);
  charge(thread, found);
  if (chip->with_data)
    apply(chip, found, tl_register(thread, dst), splat(chip->operands, value), chip->operands);
}

void tl_tensix_vector_fill(tl_tensix_thread *thread, uint32_t dst, float value) {
  const tl_tensix_chip *chip = thread->chip;
  tl_check_registers(thread, dst, 1, "applies", "fill");
  thread->compute.math_clock += chip->machine->vector.fill_cycles;
  if (!chip->with_data)
    return;
  tl_tile *result = splat(tl_register(thread, dst), value);
  if (!chip->kernel->wide_accumulator)
    tl_round_tile(result, BF16_BITS);
}
