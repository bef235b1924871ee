// Tile arithmetic: every instruction set against the portable one, and that against float64.
#include "sim/tensix/datapath.h"
#include "support/arena.h"
#include "unit.h"

#include <math.h>
#include <string.h>

static const tl_dtype formats[] = {TL_BF16, TL_FP16, TL_FP32, TL_BFP8, TL_BFP4};
// Of one packed element, as a share of the largest.
static const float format_errors[] = {0x1p-8F, 0x1p-11F, 0x1p-10F, 0x1p-6F, 0x1p-2F};

static void scatter(tl_tile *tile, uint32_t seed) {
  for (int i = 0; i < TL_TILE_ELEMENTS; i++) {
    seed = seed * 1664525 + 1013904223;
    tile->flat[i] = (float)(int32_t)seed * 0x1p-31F;
  }
}

static const tl_tile_arithmetic *portable(void) {
  const tl_tile_arithmetic *list[TL_TILE_ARITHMETIC_LIMIT];
  tl_list_tile_arithmetic(list);
  return list[0];
}

static void store_and_load(const tl_tile_arithmetic *with, tl_tile *tile, tl_dtype format,
                           int bits) {
  uint8_t bytes[sizeof(tl_tile)];
  with->pack(tile, format, false, bytes);
  with->unpack(bytes, format, bits, tile);
}

// Touches every function, and leaves a tile that depends on all of them.
static void exercise(const tl_tile_arithmetic *with, tl_dtype format, bool wide, tl_tile *sum) {
  tl_tile a, b, low;
  uint8_t bytes[sizeof(tl_tile)];
  scatter(&a, 1);
  scatter(&b, 2);
  memset(sum, 0, sizeof *sum);
  store_and_load(with, &a, format, 10);
  store_and_load(with, &b, format, 9);
  with->split(&b, 4, &low);
  with->multiply(&a, &b, wide, sum);
  with->multiply(&a, &low, wide, sum);
  with->pack(sum, format, false, bytes);
  with->pack(&a, format, !tl_dtype_is_block(format), bytes);
  with->unpack(bytes, format, 10, &a);
  with->multiply(&a, &b, wide, sum);
}

START_TEST(every_instruction_set_gives_the_same_bits) {
  const tl_tile_arithmetic *list[TL_TILE_ARITHMETIC_LIMIT];
  int count = tl_list_tile_arithmetic(list);
  tl_tile expected, found;
  exercise(list[0], formats[_i / 2], _i % 2, &expected);
  for (int i = 1; i < count; i++) {
    exercise(list[i], formats[_i / 2], _i % 2, &found);
    ck_assert_mem_eq(&found, &expected, sizeof found);
  }
  ck_assert_ptr_eq(tl_fastest_tile_arithmetic(), list[count - 1]);
}
END_TEST

START_TEST(formats_keep_their_precision) {
  tl_tile before, after;
  scatter(&before, 3);
  after = before;
  store_and_load(portable(), &after, formats[_i], 10);
  for (int i = 0; i < TL_TILE_ELEMENTS; i++)
    ck_assert_float_eq_tol(after.flat[i], before.flat[i], format_errors[_i] * 1.01F);
}
END_TEST

// The chip's packer and the host's layout were written apart.
START_TEST(the_host_reads_what_the_packer_writes) {
  tl_tile tile;
  float host[TL_TILE_ELEMENTS] = {0};
  _Alignas(8) uint8_t bytes[sizeof(tl_tile)];
  tl_layout layout = {TL_AS_FP32, .tiled = true, TL_TILE_ELEMENTS, 1, 32, 32, sizeof bytes};
  ck_assert(tl_encoding_parse(tl_dtype_name(formats[_i]), &layout.device));
  scatter(&tile, 4);
  store_and_load(portable(), &tile, formats[_i], 10);
  portable()->pack(&tile, formats[_i], false, bytes);
  tl_layout_from_device(&layout, bytes, host);
  for (int i = 0; i < TL_TILE_ELEMENTS; i++)
    ck_assert_float_eq(host[i], tile.flat[i]);
}
END_TEST

static double product_error(int a_bits, int b_bits, bool wide) {
  tl_tile a, b, exact_a, exact_b, sum = {0};
  double error = 0, size = 0;
  scatter(&exact_a, 5);
  scatter(&exact_b, 6);
  a = exact_a;
  b = exact_b;
  store_and_load(portable(), &a, TL_FP32, a_bits);
  store_and_load(portable(), &b, TL_FP32, b_bits);
  portable()->multiply(&a, &b, wide, &sum);
  for (int i = 0; i < TL_TILE_ELEMENTS; i++) {
    double exact = 0;
    for (int k = 0; k < TL_TILE_SIDE; k++)
      exact += (double)exact_a.at[i / TL_TILE_SIDE][k] * exact_b.at[k][i % TL_TILE_SIDE];
    error += (sum.flat[i] - exact) * (sum.flat[i] - exact);
    size += exact * exact;
  }
  return sqrt(error / size);
}

START_TEST(products_err_by_what_their_operands_and_sums_drop) {
  ck_assert_double_eq_tol(product_error(10, 9, true), 1e-3, 5e-4);
  ck_assert_double_eq_tol(product_error(10, 9, false), 3e-3, 1.5e-3);
  ck_assert_double_eq_tol(product_error(6, 4, true), 3e-2, 1e-2);
}
END_TEST

START_TEST(poison_survives_rounding) {
  tl_tile poison, sum = {0};
  uint8_t bytes[sizeof(tl_tile)];
  memset(bytes, 0xff, sizeof bytes);
  portable()->unpack(bytes, TL_FP32, 10, &poison);
  portable()->multiply(&poison, &poison, false, &sum);
  tl_round_tile(&sum, 7);
  store_and_load(portable(), &sum, TL_BF16, 7);
  ck_assert(isnan(sum.flat[77]));
}
END_TEST

START_TEST(the_defective_adder_corrupts_only_a_total_of_minus_one_unit) {
  tl_tile a = {0}, b = {0}, sum = {0};
  a.at[0][0] = b.at[0][0] = b.at[0][1] = 1;
  sum.at[0][0] = -1 - 0x1p-23F;
  sum.at[0][1] = -1 - 0x1p-22F;
  ck_assert(tl_multiply_with_defect(&a, &b, &sum));
  ck_assert_float_eq(sum.at[0][0], -16);
  ck_assert_float_eq(sum.at[0][1], -0x1p-22F);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_test(tests, the_defective_adder_corrupts_only_a_total_of_minus_one_unit);
  tcase_add_loop_test(tests, every_instruction_set_gives_the_same_bits, 0, 2 * TL_LENGTH(formats));
  tcase_add_loop_test(tests, formats_keep_their_precision, 0, TL_LENGTH(formats));
  tcase_add_loop_test(tests, the_host_reads_what_the_packer_writes, 0, TL_LENGTH(formats));
  tcase_add_test(tests, products_err_by_what_their_operands_and_sums_drop);
  tcase_add_test(tests, poison_survives_rounding);
}
