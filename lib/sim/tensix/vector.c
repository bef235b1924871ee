// The vector unit. It works on the DST registers, in the math processor's time.
#include "sim/tensix/chip.h"

#include "sim/functions.h"
#include "support/integer.h"

#include <math.h>
#include <string.h>

// A fast function is modelled as the accurate one with a shorter mantissa.
enum { BF16_BITS = 7, APPROXIMATE_BITS = 7 };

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

void tl_tensix_vector_part(tl_tensix_thread *thread, tl_sim_part part) {
  thread->compute.vector_part = part;
}

// A vector is four rows of every other column of a face, so a tile's first row lies in 4 of its 32,
// and its first column in 8. Starting the unit, which a whole tile's time includes, is not cut.
static void charge_cycles(tl_tensix_thread *thread, double cycles) {
  static const double vectors[] = {
      [TL_WHOLE] = 32, [TL_ROW] = 4, [TL_COLUMN] = 8, [TL_ELEMENT] = 1};
  double start = fmin(thread->chip->machine->matrix.reconfigure_cycles, cycles);
  thread->compute.math_clock +=
      start + (cycles - start) * vectors[thread->compute.vector_part] / 32;
}

static void charge(tl_tensix_thread *thread, tl_function function) {
  const tl_vector_unit *unit = &thread->chip->machine->vector;
  charge_cycles(thread, is_approximate(thread->chip, function) ? unit->approximate_cycles[function]
                                                               : unit->cycles[function]);
}

// What lies outside the part is poisoned, so that any use of it shows.
static void keep_part(tl_tile *tile, tl_sim_part part) {
  for (int row = 0; part != TL_WHOLE && row < TL_TILE_SIDE; row++)
    for (int column = 0; column < TL_TILE_SIDE; column++)
      if ((row && part != TL_COLUMN) || (column && part != TL_ROW))
        tile->at[row][column] = NAN;
}

static void apply(const tl_tensix_thread *thread, tl_function function, tl_tile *result,
                  const tl_tile *second, const tl_tile *third) {
  const tl_tensix_chip *chip = thread->chip;
  tl_evaluate_function(function, result->flat, second->flat, third->flat, TL_TILE_ELEMENTS);
  if (is_approximate(chip, function))
    tl_round_tile(result, APPROXIMATE_BITS);
  else if (!chip->kernel->wide_accumulator)
    tl_round_tile(result, BF16_BITS);
  keep_part(result, thread->compute.vector_part);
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
    apply(thread, found, tl_register(thread, dst), tl_register(thread, second),
          tl_register(thread, third));
}

void tl_tensix_vector_scalar(tl_tensix_thread *thread, const char *function, uint32_t dst,
                             float value) {
  const tl_tensix_chip *chip = thread->chip;
  tl_function found = find_function(thread, function);
  tl_check_registers(thread, dst, 1, "applies", function);
  // The kernel header tests for a factor of one, and skips it.
  if (found == TL_FN_MUL)
    thread->compute.math_clock += 2 * chip->machine->scalar.operation_cycles;
  if (found != TL_FN_MUL || value != 1)
    charge(thread, found);
  if (chip->with_data)
    apply(thread, found, tl_register(thread, dst), splat(chip->operands, value), chip->operands);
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

// The processor tests the tile's corners, so only a tile that the line crosses takes a select.
void tl_tensix_vector_mask(tl_tensix_thread *thread, uint32_t dst, int32_t position, int32_t down,
                           int32_t across, float fill) {
  enum { LAST = TL_TILE_SIDE - 1, CORNER_OPERATIONS = 8 };
  const tl_tensix_chip *chip = thread->chip;
  tl_check_registers(thread, dst, 1, "applies", "mask");
  thread->compute.math_clock += CORNER_OPERATIONS * chip->machine->scalar.operation_cycles;
  if (position + LAST * (tl_max(down, 0) + tl_max(across, 0)) < 0)
    return;
  if (position + LAST * (tl_min(down, 0) + tl_min(across, 0)) >= 0) {
    tl_tensix_vector_fill(thread, dst, fill);
    return;
  }
  charge(thread, TL_FN_SELECT);
  if (!chip->with_data)
    return;
  tl_tile *result = tl_register(thread, dst);
  for (int row = 0; row <= LAST; row++)
    for (int column = 0; column <= LAST; column++)
      if (position + row * down + column * across >= 0)
        result->at[row][column] = fill;
  if (!chip->kernel->wide_accumulator)
    tl_round_tile(result, BF16_BITS);
}

// A fast exponential begins with a multiplication anyway. An accurate one takes a product's
// instructions more, without the loads and stores of a function of its own. Likewise a fast one
// that falls saves a minimum's, and is wrong where it would overflow.
void tl_tensix_vector_scaled(tl_tensix_thread *thread, const char *function, uint32_t dst,
                             float scale, uint32_t falls) {
  enum { HIGHEST_FALLING = 88 };
  const tl_tensix_chip *chip = thread->chip;
  const tl_vector_unit *unit = &chip->machine->vector;
  const double *cycles = unit->cycles;
  tl_function found = find_function(thread, function);
  tl_check_registers(thread, dst, 1, "applies", function);
  if (is_approximate(chip, found)) {
    double fast = unit->approximate_cycles[found];
    charge_cycles(thread,
                  fast - falls * fmin(fmax(cycles[TL_FN_MIN] - cycles[TL_FN_NEG], 0), fast / 2));
  } else {
    thread->compute.math_clock += fmax(cycles[TL_FN_MUL] - cycles[TL_FN_NEG], 0);
    charge(thread, found);
  }
  if (!chip->with_data)
    return;
  tl_tile *tile = tl_register(thread, dst);
  for (int i = 0; i < TL_TILE_ELEMENTS; i++) {
    float power = tile->flat[i] * scale;
    tile->flat[i] = falls && power > HIGHEST_FALLING ? NAN : power;
  }
  apply(thread, found, tile, tile, tile);
}

// As many instructions as a sum.
void tl_tensix_vector_round(tl_tensix_thread *thread, uint32_t dst) {
  enum { PRODUCT_BITS = 9 };
  tl_check_registers(thread, dst, 1, "applies", "round");
  charge(thread, TL_FN_ADD);
  if (thread->chip->with_data)
    tl_round_tile(tl_register(thread, dst), PRODUCT_BITS);
}
