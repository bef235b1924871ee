#include "ir/points.h"
#include "ir/rewrite.h"
#include "unit.h"

#include <math.h>

enum { ROWS = 7, COLUMNS = 24, POINTS = ROWS * COLUMNS };

static tl_program *program;
static const tl_node *row, *column;

static void start(void) {
  program = tl_program_create(tl_arena_create(), "test", TL_NOWHERE);
  TL_APPEND(program->arena, program->storages, (tl_storage){"x", TL_FP32, TL_FP32, POINTS});
  row = tl_node_axis(program, tl_take_axis(program, ROWS, 1, 0));
  column = tl_node_axis(program, tl_take_axis(program, COLUMNS, 1, 0));
}

static void stop(void) {
  tl_arena_destroy(program->arena);
}

static const tl_node *with(tl_function function, const tl_node *a, double b) {
  return tl_node_binary(program, function, a, tl_node_number(program, a->type, b));
}

static const tl_node *element(const tl_node *offset) {
  return tl_node_load(program, 0, offset, tl_node_truth(program, true),
                      tl_node_number(program, TL_FP32, 0));
}

START_TEST(equal_sums_are_one_node) {
  const tl_node *flat = tl_node_add_scaled(program, column, row, COLUMNS);
  ck_assert_ptr_eq(tl_node_binary(program, TL_FN_ADD, with(TL_FN_MUL, row, COLUMNS), column), flat);
  ck_assert_ptr_eq(with(TL_FN_DIV, flat, COLUMNS), row);
  ck_assert_ptr_eq(with(TL_FN_REM, flat, COLUMNS), column);
  ck_assert_ptr_eq(
      tl_node_add_scaled(program, with(TL_FN_REM, flat, 5), with(TL_FN_DIV, flat, 5), 5), flat);
  ck_assert_int_eq(flat->high, POINTS - 1);
}
END_TEST

START_TEST(ranges_decide_comparisons) {
  ck_assert(tl_node_equals(with(TL_FN_LT, row, ROWS), true));
  ck_assert(tl_node_equals(with(TL_FN_EQ, row, ROWS), false));
  const tl_node *tight = with(TL_FN_LT, row, 3), *loose = with(TL_FN_LE, row, 4);
  ck_assert_ptr_eq(tl_node_binary(program, TL_FN_AND, loose, tight), tight);
  ck_assert(tl_node_equals(tight->inputs[1], 0));
}
END_TEST

START_TEST(float_identities_keep_infinities) {
  const tl_node *x = element(column);
  ck_assert_ptr_eq(with(TL_FN_MAX, with(TL_FN_MUL, with(TL_FN_ADD, x, 0), 1), -INFINITY), x);
  ck_assert(tl_node_is_map(with(TL_FN_MUL, x, 0), TL_FN_MUL));
  ck_assert(tl_node_is_map(tl_node_binary(program, TL_FN_SUB, x, x), TL_FN_SUB));
}
END_TEST

START_TEST(substitution_captures_no_axis) {
  const tl_node *sum = tl_node_reduce(
      program, TL_FN_ADD, element(tl_node_add_scaled(program, column, row, COLUMNS)), column->axes);
  ck_assert_ptr_eq(tl_substitute_axis(program, sum, column->axis, row), sum);
  const tl_node *moved = tl_substitute_axis(program, sum, row->axis, with(TL_FN_DIV, column, 4));
  ck_assert_uint_eq(moved->axes, column->axes);
  ck_assert_int_eq(tl_axes_count(moved->reduced & ~column->axes), 1);
}
END_TEST

// A node, and its values by plain arithmetic.
typedef struct {
  const tl_node *node;
  int64_t values[POINTS];
} sample;

static int below(uint64_t *seed, int limit) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (int)((*seed >> 33) % limit);
}

static sample random_integer(uint64_t *seed, int depth);

static sample combined(tl_function function, sample a, sample b) {
  sample result = {tl_node_binary(program, function, a.node, b.node)};
  for (int i = 0; i < POINTS; i++)
    result.values[i] = tl_apply_to_integers(function, a.values[i], b.values[i]);
  return result;
}

static sample random_leaf(uint64_t *seed, bool is_constant) {
  static const int64_t constants[] = {0, 1, 2, 3, 4, 7, 8, 12, 24, -1, -4, 31, 64};
  int64_t constant = constants[below(seed, TL_LENGTH(constants))];
  sample leaf = {is_constant ? tl_node_integer(program, constant) : below(seed, 2) ? row : column};
  for (int i = 0; i < POINTS; i++)
    leaf.values[i] = is_constant ? constant : leaf.node == row ? i / COLUMNS : i % COLUMNS;
  return leaf;
}

static sample random_truth(uint64_t *seed, int depth) {
  static const tl_function comparisons[] = {TL_FN_LT, TL_FN_LT, TL_FN_LE, TL_FN_EQ, TL_FN_NE};
  static const tl_function connectives[] = {TL_FN_AND, TL_FN_AND, TL_FN_OR, TL_FN_XOR};
  bool connects = depth && below(seed, 2);
  sample a = connects ? random_truth(seed, depth - 1) : random_integer(seed, depth);
  sample b = connects ? random_truth(seed, depth - 1) : random_integer(seed, depth / 2);
  return combined(connects ? connectives[below(seed, TL_LENGTH(connectives))]
                           : comparisons[below(seed, TL_LENGTH(comparisons))],
                  a, b);
}

static sample random_integer(uint64_t *seed, int depth) {
  static const tl_function functions[] = {TL_FN_ADD, TL_FN_ADD,   TL_FN_ADD, TL_FN_SUB, TL_FN_MUL,
                                          TL_FN_MUL, TL_FN_DIV,   TL_FN_DIV, TL_FN_REM, TL_FN_REM,
                                          TL_FN_MIN, TL_FN_MAX,   TL_FN_AND, TL_FN_OR,  TL_FN_XOR,
                                          TL_FN_SHR, TL_FN_SELECT};
  if (!depth)
    return random_leaf(seed, !below(seed, 3));
  tl_function function = functions[below(seed, TL_LENGTH(functions))];
  sample a = random_integer(seed, depth - 1);
  bool is_sum = function == TL_FN_ADD || function == TL_FN_SUB;
  sample b = is_sum || !below(seed, 3) ? random_integer(seed, depth - 1) : random_leaf(seed, true);
  if (function != TL_FN_SELECT)
    return combined(function, a, b);
  sample condition = random_truth(seed, depth - 1);
  a.node = tl_node_select(program, condition.node, a.node, b.node);
  for (int i = 0; i < POINTS; i++)
    a.values[i] = condition.values[i] ? a.values[i] : b.values[i];
  return a;
}

START_TEST(simplifying_changes_no_value) {
  for (uint64_t round = 0; round < 4000; round++) {
    uint64_t seed = 4000 * _i + round;
    sample value = random_integer(&seed, 1 + round % 4), truth = random_truth(&seed, round % 4);
    tl_calculator calculator;
    bool agrees = tl_calculator_make(program, value.node, truth.node, &calculator);
    for (int i = 0; i < POINTS && agrees; i++) {
      int64_t got;
      agrees = tl_calculate(&calculator, (int64_t[]){i / COLUMNS, i % COLUMNS}, &got) ==
                   truth.values[i] &&
               got == value.values[i] && got >= value.node->low && got <= value.node->high;
    }
    if (!agrees)
      ck_abort_msg("round %d differs", (int)round);
  }
  ck_assert(!program->is_too_large);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, stop);
  tcase_add_test(tests, equal_sums_are_one_node);
  tcase_add_test(tests, ranges_decide_comparisons);
  tcase_add_test(tests, float_identities_keep_infinities);
  tcase_add_test(tests, substitution_captures_no_axis);
  tcase_add_loop_test(tests, simplifying_changes_no_value, 0, 8);
}
