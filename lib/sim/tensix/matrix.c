// The operations of the matrix unit.
#include "sim/tensix/chip.h"
#include "sim/tensix/datapath.h"
#include "support/integer.h"
#include "support/number.h"

#include <math.h>
#include <string.h>

// The multiplier takes 5 bits of srcA and 7 of srcB at a time, the hidden bit included, and each
// step of fidelity adds a phase: high x high, low x high, high x low, low x low.
enum { SRCA_HIGH_BITS = 4, SRCA_BITS = 9, SRCB_HIGH_BITS = 6, TF32_BITS = 10, BF16_BITS = 7 };

static bool is_wide(const tl_tensix_chip *chip) {
  return chip->kernel->wide_accumulator;
}

static int mantissa_bits(const tl_tensix_chip *chip, int most) {
  int bits = is_wide(chip) ? TF32_BITS : BF16_BITS;
  return bits < most ? bits : most;
}

static int srca_product_bits(const tl_tensix_chip *chip) {
  return mantissa_bits(chip, chip->kernel->fidelity >= TL_HIFI2 ? SRCA_BITS : SRCA_HIGH_BITS);
}

static int srcb_product_bits(const tl_tensix_chip *chip) {
  return mantissa_bits(chip, chip->kernel->fidelity >= TL_HIFI3 ? TF32_BITS : SRCB_HIGH_BITS);
}

static double unpack_cycles(const tl_tensix_chip *chip, const tl_queue *queue) {
  const tl_matrix_unit *unit = &chip->machine->matrix;
  return queue->tile_bytes / (queue->declared->format == TL_FP32 ? unit->wide_unpack_bytes_per_cycle
                                                                 : unit->unpack_bytes_per_cycle);
}

// Outside products, tiles are unpacked face by face.
static double fetch_cycles(const tl_tensix_chip *chip, const tl_queue *queue) {
  return chip->machine->matrix.fetch_cycles + unpack_cycles(chip, queue);
}

static void unpack(const tl_tensix_chip *chip, const tl_queue *queue, const uint8_t *bytes,
                   int bits, tl_tile *tile) {
  chip->arithmetic->unpack(bytes, queue->declared->format, bits, tile);
}

static void transpose(tl_tile *tile) {
  for (int row = 1; row < TL_TILE_SIDE; row++)
    for (int column = 0; column < row; column++) {
      float value = tile->at[row][column];
      tile->at[row][column] = tile->at[column][row];
      tile->at[column][row] = value;
    }
}

static void repeat(tl_tile *tile, tl_sim_part part) {
  for (int row = 0; part != TL_WHOLE && row < TL_TILE_SIDE; row++) {
    float first = tile->at[part == TL_COLUMN ? row : 0][0];
    for (int column = 0; column < TL_TILE_SIDE; column++)
      tile->at[row][column] = part == TL_ROW ? tile->at[0][column] : first;
  }
}

static void round_register(const tl_tensix_chip *chip, tl_tile *tile) {
  if (!is_wide(chip))
    tl_round_tile(tile, BF16_BITS);
}

//===--- Products ---===//

// Each operand is a pair of tiles. With fp32 sums the phases add up to one product of the bits
// that take part, but for low x low, which is below the multiplier's own rounding. With 16-bit sums
// every phase is rounded, so the pair holds the high and the low bits.
static void prepare_factor(const tl_tensix_chip *chip, tl_tile *pair, int high_bits) {
  if (!is_wide(chip))
    chip->arithmetic->split(&pair[0], high_bits, &pair[1]);
}

static void multiply(const tl_tensix_chip *chip, const tl_tile *srcb, const tl_tile *srca,
                     tl_tile *sum) {
  bool unsafe = is_wide(chip) && chip->kernel->fidelity == TL_HIFI4 &&
                chip->machine->matrix.safe_wide_fidelity < TL_HIFI4;
  if (unsafe && tl_multiply_with_defect(srcb, srca, sum))
    return;
  int phases = is_wide(chip) ? 1 : (int)chip->kernel->fidelity + 1;
  for (int phase = 0; phase < phases; phase++)
    chip->arithmetic->multiply(&srcb[phase / 2], &srca[phase % 2], is_wide(chip), sum);
}

static void multiply_blocks(tl_tensix_thread *thread, const tl_sim_mode *mode, const tl_queue *a,
                            const uint8_t *a_bytes, const tl_queue *b, const uint8_t *b_bytes,
                            uint32_t dst) {
  const tl_tensix_chip *chip = thread->chip;
  tl_tile *srcb = chip->operands, *srca = chip->operands + 2;
  for (uint32_t column = 0; column < mode->columns; column++) {
    unpack(chip, b, b_bytes + column * b->tile_bytes, srca_product_bits(chip), &srca[2 * column]);
    if (mode->transpose)
      transpose(&srca[2 * column]);
    prepare_factor(chip, &srca[2 * column], SRCA_HIGH_BITS);
  }
  for (uint32_t row = 0; row < mode->rows; row++) {
    unpack(chip, a, a_bytes + row * mode->depth * a->tile_bytes, srcb_product_bits(chip), srcb);
    prepare_factor(chip, srcb, SRCB_HIGH_BITS);
    for (uint32_t column = 0; column < mode->columns; column++)
      multiply(chip, srcb, &srca[2 * column],
               tl_register(thread, dst + row * mode->columns + column));
  }
}

// The operands on the sub-block's shorter side stay in their registers while the others stream
// past, and each product waits for part of its streamed tile.
static void charge_products(tl_tensix_thread *thread, const tl_sim_mode *mode, const tl_queue *a,
                            const tl_queue *b) {
  const tl_tensix_chip *chip = thread->chip;
  const tl_matrix_unit *unit = &chip->machine->matrix;
  double left = unpack_cycles(chip, a), right = unpack_cycles(chip, b);
  double stall = unit->operand_stall * (mode->columns >= mode->rows ? right : left);
  // An array of several tiles a side takes as long however few of its rows and columns are used.
  double padding = (double)tl_round_up(mode->columns, unit->array_tiles) / mode->columns *
                   (double)tl_round_up(tl_max(mode->depth, 1), unit->array_tiles) /
                   (double)tl_max(mode->depth, 1);
  tl_charge_math(thread, mode->rows * left + mode->columns * right,
                 mode->rows * mode->columns *
                     (padding * unit->product_cycles[chip->kernel->fidelity] + stall));
}

void tl_tensix_matmul(tl_tensix_thread *thread, const tl_sim_mode *mode, uint32_t a, uint32_t b,
                      uint32_t a_tile, uint32_t b_tile, uint32_t dst) {
  const tl_tensix_chip *chip = thread->chip;
  const tl_compute_state *compute = &thread->compute;
  const tl_queue *left = tl_queue_of(thread, a), *right = tl_queue_of(thread, b);
  uint64_t products = (uint64_t)mode->rows * mode->columns;
  if (products == 0 || products > INT32_MAX)
    tl_violation(thread, "multiplies buffer `%s` into a block of %u x %u tiles",
                 left->declared->name, mode->rows, mode->columns);
  tl_begin_operation(thread, mode, left, dst, (uint32_t)products);
  const uint8_t *a_bytes = tl_input_tiles(thread, left, compute->srcb, a_tile,
                                          (uint64_t)(mode->rows - 1) * mode->depth + 1);
  const uint8_t *b_bytes = tl_input_tiles(thread, right, compute->srca, b_tile, mode->columns);
  charge_products(thread, mode, left, right);
  if (chip->with_data)
    multiply_blocks(thread, mode, left, a_bytes, right, b_bytes, dst);
}

//===--- Tile by tile ---===//

void tl_tensix_unary(tl_tensix_thread *thread, const tl_sim_mode *mode, uint32_t cb, uint32_t tile,
                     uint32_t dst) {
  const tl_tensix_chip *chip = thread->chip;
  const tl_queue *queue = tl_queue_of(thread, cb);
  tl_begin_operation(thread, mode, queue, dst, 1);
  const uint8_t *bytes = tl_input_tiles(thread, queue, thread->compute.srca, tile, 1);
  if (mode->operation == TL_SIM_BROADCAST)
    tl_input_tiles(thread, queue, thread->compute.srcb, tile, 1);
  tl_charge_math(thread, fetch_cycles(chip, queue), chip->machine->matrix.elementwise_cycles);
  if (mode->part ==
      TL_ROW) // the kernel header copies the tile, and the vector unit repeats the row
    thread->compute.math_clock += chip->machine->vector.fill_cycles;
  if (!chip->with_data)
    return;
  tl_tile *result = tl_register(thread, dst);
  unpack(chip, queue, bytes, mantissa_bits(chip, TF32_BITS), result);
  if (mode->operation == TL_SIM_TRANSPOSE)
    transpose(result);
  repeat(result, mode->part);
}

// The adder rounds the smaller operand to the larger's last place, which is that of TF32.
static float add_operands(float a, float b) {
  bool a_is_larger = fabsf(a) >= fabsf(b);
  float larger = a_is_larger ? a : b, smaller = a_is_larger ? b : a;
  float scale = tl_float_of_bits(tl_float_bits(larger) & 0x7f800000);
  float anchor = scale < 0x1p100F ? scale * (1.5F * (1 << (23 - TF32_BITS))) : 0;
  return larger + ((smaller + anchor) - anchor);
}

static void combine(tl_sim_combiner combiner, const tl_tile *a, const tl_tile *b, tl_tile *result) {
  float sign = combiner == TL_SUB ? -1 : 1;
  if (combiner == TL_MUL)
    for (int i = 0; i < TL_TILE_ELEMENTS; i++)
      result->flat[i] += a->flat[i] * b->flat[i];
  else
    for (int i = 0; i < TL_TILE_ELEMENTS; i++)
      result->flat[i] = add_operands(a->flat[i], sign * b->flat[i]);
}

void tl_tensix_binary(tl_tensix_thread *thread, const tl_sim_mode *mode, uint32_t a, uint32_t b,
                      uint32_t a_tile, uint32_t b_tile, uint32_t dst) {
  const tl_tensix_chip *chip = thread->chip;
  const tl_queue *left = tl_queue_of(thread, a), *right = tl_queue_of(thread, b);
  bool multiplies = mode->combiner == TL_MUL;
  tl_begin_operation(thread, mode, left, dst, 1);
  const uint8_t *a_bytes = tl_input_tiles(thread, left, thread->compute.srca, a_tile, 1);
  const uint8_t *b_bytes = tl_input_tiles(thread, right, thread->compute.srcb, b_tile, 1);
  int phases = multiplies ? (int)chip->kernel->fidelity + 1 : 1;
  // Each operand has its own unpacker.
  tl_charge_math(thread, fmax(fetch_cycles(chip, left), fetch_cycles(chip, right)),
                 phases * chip->machine->matrix.elementwise_cycles);
  if (!chip->with_data)
    return;
  tl_tile *srca = &chip->operands[0], *srcb = &chip->operands[1],
          *result = tl_register(thread, dst);
  int bits = mantissa_bits(chip, TF32_BITS);
  unpack(chip, left, a_bytes, multiplies ? srca_product_bits(chip) : bits, srca);
  unpack(chip, right, b_bytes, multiplies ? srcb_product_bits(chip) : bits, srcb);
  repeat(srcb, mode->part);
  combine(mode->combiner, srca, srcb, result);
  round_register(chip, result);
}

// Unlike fmaxf it keeps a NaN, so that poison shows.
static float larger_of(float a, float b) {
  return a > b || isnan(a) ? a : b;
}

// Into the first row.
static void reduce_rows(tl_tile *tile, bool sums) {
  for (int row = 1; row < TL_TILE_SIDE; row++)
    for (int column = 0; column < TL_TILE_SIDE; column++)
      tile->at[0][column] = sums ? tile->at[0][column] + tile->at[row][column]
                                 : larger_of(tile->at[0][column], tile->at[row][column]);
}

void tl_tensix_reduce(tl_tensix_thread *thread, const tl_sim_mode *mode, uint32_t cb, uint32_t ones,
                      uint32_t tile, uint32_t dst) {
  const tl_tensix_chip *chip = thread->chip;
  const tl_queue *queue = tl_queue_of(thread, cb), *scales = tl_queue_of(thread, ones);
  tl_begin_operation(thread, mode, queue, dst, 1);
  const uint8_t *bytes = tl_input_tiles(thread, queue, thread->compute.srca, tile, 1);
  const uint8_t *scale_bytes = tl_input_tiles(thread, scales, thread->compute.srcb, 0, 1);
  tl_charge_math(thread, fetch_cycles(chip, queue), chip->machine->matrix.reduce_cycles);
  if (!chip->with_data)
    return;
  bool sums = mode->combiner == TL_ADD, empty = !sums && !thread->compute.written[dst];
  tl_tile *input = &chip->operands[0], *scale = &chip->operands[1];
  tl_tile *result = tl_register(thread, dst);
  unpack(chip, queue, bytes, sums ? srca_product_bits(chip) : mantissa_bits(chip, TF32_BITS),
         input);
  unpack(chip, scales, scale_bytes, srcb_product_bits(chip), scale);
  if (mode->part == TL_ELEMENT) {
    reduce_rows(input, sums);
    // The row returns to an operand register for the second pass, as bf16.
    chip->arithmetic->split(input, sums ? BF16_BITS : TF32_BITS, &chip->operands[2]);
  }
  if (mode->part != TL_ROW)
    transpose(input);
  reduce_rows(input, sums);
  for (int i = 0; i < (mode->part == TL_ELEMENT ? 1 : TL_TILE_SIDE); i++) {
    float *into = mode->part == TL_ROW ? &result->at[0][i] : &result->at[i][0];
    float value = input->at[0][i] * scale->at[0][0];
    *into = empty ? value : sums ? *into + value : larger_of(*into, value);
  }
  round_register(chip, result);
}

//===--- Between rows and tiles ---===//

// Copies one tile between its faces and its place in a row-major block `tiles` wide.
static void regroup(uint8_t *faces, uint8_t *block, uint32_t tiles, uint32_t tile_bytes,
                    bool to_faces) {
  size_t run_bytes = tile_bytes / TL_TILE_GROUPS;
  for (int group = 0; group < TL_TILE_GROUPS; group++) {
    uint8_t *in_faces = faces + group * run_bytes;
    uint8_t *in_block =
        block +
        (tl_group_row(group) * tiles * 2 + tl_group_column(group) / TL_FACE_SIDE) * run_bytes;
    memcpy(to_faces ? in_faces : in_block, to_faces ? in_block : in_faces, run_bytes);
  }
}

// Elements pass through srcA and DST, so fp32 loses its low bits.
static void relay_tile(const tl_tensix_chip *chip, const tl_sim_mode *mode, const tl_queue *from,
                       const uint8_t *source, const tl_queue *to, uint8_t *target, uint32_t tile) {
  bool tilizes = mode->operation == TL_SIM_TILIZE;
  tl_tile *values = &chip->operands[0];
  uint8_t *faces = (uint8_t *)&chip->operands[1];
  if (tilizes)
    regroup(faces, (uint8_t *)source + tile * from->tile_bytes / TL_TILE_SIDE, mode->columns,
            from->tile_bytes, true);
  unpack(chip, from, tilizes ? faces : source + tile * from->tile_bytes,
         mantissa_bits(chip, TF32_BITS), values);
  chip->arithmetic->pack(values, to->declared->format, false,
                         tilizes ? target + tile * to->tile_bytes : faces);
  if (!tilizes)
    regroup(faces, target + tile * to->tile_bytes / TL_TILE_SIDE, mode->columns, to->tile_bytes,
            false);
}

void tl_tensix_relayout(tl_tensix_thread *thread, const tl_sim_mode *mode, uint32_t cb,
                        uint32_t out) {
  const tl_tensix_chip *chip = thread->chip;
  const tl_queue *from = tl_queue_of(thread, cb), *to = tl_queue_of(thread, out);
  const tl_manifest_buffer *rows = (mode->operation == TL_SIM_TILIZE ? from : to)->declared;
  tl_check_mode(thread, mode, from);
  if (tl_dtype_is_block(rows->format))
    tl_violation(thread, "takes buffer `%s` for rows, which %s cannot hold", rows->name,
                 tl_dtype_name(rows->format));
  if (thread->compute.accumulating)
    tl_violation(thread, "changes the layout of buffer `%s` while pack_reconfig_l1_acc is on",
                 from->declared->name);
  const uint8_t *source = tl_input_tiles(thread, from, thread->compute.srca, 0, mode->columns);
  uint8_t *target = tl_output_tiles(thread, to, 0, mode->columns);
  for (uint32_t tile = 0; tile < mode->columns; tile++) {
    tl_tensix_advance_registers(thread, TL_RELEASED);
    tl_charge_math(thread, fetch_cycles(chip, from), chip->machine->matrix.elementwise_cycles);
    tl_tensix_advance_registers(thread, TL_ACQUIRED);
    tl_tensix_advance_registers(thread, TL_COMMITTED);
    tl_charge_pack(thread, to->tile_bytes);
    tl_tensix_advance_registers(thread, TL_PACKING);
    if (chip->with_data)
      relay_tile(chip, mode, from, source, to, target, tile);
  }
}
