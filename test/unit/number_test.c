#include "support/arena.h"
#include "support/number.h"
#include "unit.h"

#include <math.h>

static const tl_dtype narrow_types[] = {TL_FP8_E4M3, TL_FP8_E5M2, TL_FP16, TL_BF16};

// Walks every pair of neighbouring finite values.
START_TEST(narrow_floats_round_to_nearest_even) {
  tl_dtype type = narrow_types[_i];
  int wrong = 0;
  uint64_t code = 0;
  for (; isfinite(tl_real_from_bits(type, code + 1)); code++) {
    double low = tl_real_from_bits(type, code), high = tl_real_from_bits(type, code + 1);
    double middle = (low + high) / 2;
    wrong += !(low < high) + (tl_real_to_bits(type, low) != code) +
             (tl_round_real(type, -high) != -high) +
             (tl_real_to_bits(type, middle) != code + code % 2) +
             (tl_real_to_bits(type, nextafter(middle, 0)) != code) +
             (tl_real_to_bits(type, nextafter(middle, INFINITY)) != code + 1);
  }
  const double largest[] = {448, 57344, 65504, 0x1.fep127};
  ck_assert_int_eq(wrong, 0);
  ck_assert(tl_real_from_bits(type, code) == largest[_i]);
  ck_assert(tl_round_real(type, 1e300) == (type == TL_FP8_E4M3 ? 448 : INFINITY));
  ck_assert(isnan(tl_round_real(type, NAN)));
}
END_TEST

START_TEST(integers_wrap_and_floats_saturate) {
  ck_assert_int_eq(tl_wrap_integer(TL_I8, 200), -56);
  ck_assert(tl_round_real(TL_I8, 200) == 127 && tl_round_real(TL_I32, -2.9) == -2);
  ck_assert(tl_round_real(TL_I64, NAN) == 0 && tl_round_real(TL_I1, 0.25) == 1);
  ck_assert(tl_integer_fits(TL_I8, 255) && !tl_integer_fits(TL_I8, 256));
  ck_assert(!tl_integer_fits(TL_I8, -129) && !tl_integer_fits(TL_I1, 2));
  int64_t past_a_tie = ((int64_t)1 << 60) + ((int64_t)1 << 36) + 1;
  ck_assert(tl_real_from_bits(TL_FP32, tl_integer_to_bits(TL_FP32, past_a_tie)) == 0x1.000002p60);
}
END_TEST

START_TEST(bulk_conversion_agrees_with_single_elements) {
  enum { COUNT = 1000 };
  float singles[COUNT], back[COUNT];
  uint16_t narrow[COUNT];
  for (int i = 0; i < COUNT; i++)
    singles[i] = ldexpf(sinf((float)i), i % 60 - 35);
  tl_convert_elements(narrow_types[_i], narrow, TL_FP32, singles, COUNT);
  tl_convert_elements(TL_FP32, back, narrow_types[_i], narrow, COUNT);
  for (int i = 0; i < COUNT; i++)
    ck_assert(back[i] == tl_round_real(narrow_types[_i], singles[i]));
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, narrow_floats_round_to_nearest_even, 0, TL_LENGTH(narrow_types));
  tcase_add_test(tests, integers_wrap_and_floats_saturate);
  tcase_add_loop_test(tests, bulk_conversion_agrees_with_single_elements, 0,
                      TL_LENGTH(narrow_types));
}
