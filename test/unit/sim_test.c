// What correct kernels compute on the simulator, and how long they take.
#include "sim_fixture.h"

#include <math.h>

static float x_at(const outcome *run, int row, int column) {
  return tl_bf16_to_float(run->x[row * TL_TILE_SIDE + column]);
}

//===--- Results ---===//

typedef enum {
  SQUARE,
  GRAM,
  TRANSPOSE,
  ROW_OFF,
  COLUMN_TIMES,
  ROW_MAXIMA,
  TOTAL,
  CLAMP,
  SAME
} formula;

static const struct {
  formula expected;
  const char *compute;
} operations[] = {
    {SQUARE,
     "tl_matmul_init(IN, IN, 0, 1, 1, 1);" TAKE "matmul_block(IN, IN, 0, 0, 0, 0, 1, 1, 1);" GIVE},
    {GRAM,
     "tl_matmul_init(IN, IN, 1, 1, 1, 1);" TAKE "matmul_block(IN, IN, 0, 0, 0, 1, 1, 1, 1);" GIVE},
    {TRANSPOSE, "tl_transpose_init(IN);" TAKE "tl_transpose_tile(IN, 0, 0);" GIVE},
    {ROW_OFF, "tl_bcast_init(TL_SUB, TL_ROW, IN, IN);" TAKE
              "tl_tiles_bcast(TL_SUB, TL_ROW, IN, IN, 0, 0, 0);" GIVE},
    {COLUMN_TIMES, "tl_bcast_init(TL_MUL, TL_COLUMN, IN, IN);" TAKE
                   "tl_tiles_bcast(TL_MUL, TL_COLUMN, IN, IN, 0, 0, 0);" GIVE},
    {ROW_MAXIMA,
     "tl_reduce_init(TL_MAX, TL_COLUMN, IN, IN, OUT);" TAKE
     "tl_reduce_tile(TL_MAX, TL_COLUMN, IN, IN, 0, 0);" GIVE "tl_reduce_uninit(TL_COLUMN, OUT);"},
    {TOTAL,
     "tl_reduce_init(TL_ADD, TL_ELEMENT, IN, IN, OUT);" TAKE
     "tl_reduce_tile(TL_ADD, TL_ELEMENT, IN, IN, 0, 0);" GIVE "tl_reduce_uninit(TL_ELEMENT, OUT);"},
    {CLAMP, "copy_tile_init(IN);" TAKE "copy_tile(IN, 0, 0); tl_vector_fill(1, 2);"
            "tl_vector_min(0, 1); tl_vector_mul_scalar(0, 3);" GIVE},
    {SAME, "cb_wait_front(IN, 1); cb_reserve_back(IN2, 1); tl_untilize_init(IN, 1, IN2);"
           "tl_untilize_block(IN, 1, IN2); tl_untilize_uninit(IN, IN2); cb_push_back(IN2, 1);"
           "cb_pop_front(IN, 1); tl_reconfig_data_format(IN2, IN2); pack_reconfig_data_format(OUT);"
           "cb_wait_front(IN2, 1); cb_reserve_back(OUT, 1); tl_tilize_init(IN2, 1, OUT);"
           "tl_tilize_block(IN2, 1, OUT); tl_tilize_uninit(IN2, OUT); cb_push_back(OUT, 1);"
           "cb_pop_front(IN2, 1);"},
};

// Reductions scale by the first element of their second operand, which here is the input.
static float evaluate(formula expected, const outcome *run, int row, int column) {
  float value = x_at(run, row, column), square = 0, gram = 0, largest = -INFINITY, total = 0;
  for (int k = 0; k < TL_TILE_SIDE; k++) {
    square += x_at(run, row, k) * x_at(run, k, column);
    gram += x_at(run, row, k) * x_at(run, column, k);
    largest = fmaxf(largest, x_at(run, row, k));
  }
  for (int i = 0; i < TL_TILE_ELEMENTS; i++)
    total += x_at(run, 0, i);
  switch (expected) {
  case SQUARE: return square;
  case GRAM: return gram;
  case TRANSPOSE: return x_at(run, column, row);
  case ROW_OFF: return value - x_at(run, 0, column);
  case COLUMN_TIMES: return value * x_at(run, row, 0);
  case ROW_MAXIMA: return column ? 0 : largest * x_at(run, 0, 0);
  case TOTAL: return row || column ? 0 : total * x_at(run, 0, 0);
  case CLAMP: return fminf(value, 2) * 3;
  default: return value;
  }
}

START_TEST(operations_give_their_results) {
  char compute[1024];
  snprintf(compute, sizeof compute, "enum { IN2 = SPARE }; tl_compute_init(IN, IN, %s); %s",
           operations[_i].expected == SAME ? "IN2" : "OUT", operations[_i].compute);
  outcome run = run_correct_case(&(kernel_case){READ("0"), compute, WRITE("0")});
  for (int i = 0; i < TL_TILE_ELEMENTS; i++) {
    float expected = evaluate(operations[_i].expected, &run, i / TL_TILE_SIDE, i % TL_TILE_SIDE);
    ck_assert_float_eq_tol(tl_bf16_to_float(run.y[i]), expected, fabsf(expected) / 256 + 1e-6F);
  }
  tl_job_destroy(run.job);
}
END_TEST

static const kernel_case sharing = {
    "REPEAT(9) {" SHARE(AWAIT_RECEIVERS MULTICAST("2") FLUSH ANNOUNCE) "}" SETTLE,
    START "REPEAT(9) {" COPY "}",
    "REPEAT(9) {" STORE("ME * 9 + i") FLUSH "cb_pop_front(OUT, 1); }" SETTLE, .cores = 3};

// Nine tiles pass through four slots, so the buffers wrap.
START_TEST(a_multicast_reaches_every_core_at_any_timing) {
  kernel_case kernel = sharing;
  kernel.options = (tl_run_options){.random_timing = _i > 0, .seed = _i};
  outcome run = run_correct_case(&kernel);
  for (int core = 0; core < 3; core++)
    ck_assert_mem_eq(run.y + core * 9 * TL_TILE_ELEMENTS, run.x, 9 * 2048);
  ck_assert_int_eq(run.result.dram_bytes, (9 + 27) * 2048);
  ck_assert_int_eq(run.result.cores_used, 3);
  ck_assert_int_eq(run.result.time_source, TL_TIME_SIMULATED);
  tl_job_destroy(run.job);
}
END_TEST

START_TEST(fresh_memory_is_poison) {
  outcome run =
      run_correct_case(&(kernel_case){"cb_reserve_back(IN, 1);" PUSH, START COPY, WRITE("0")});
  ck_assert(isnan(tl_bf16_to_float(run.y[5])));
  tl_job_destroy(run.job);
}
END_TEST

START_TEST(a_write_lands_only_at_its_barrier) {
  outcome run = run_correct_case(&(kernel_case){
      "tl_l1_fill(SCRATCH, 0x3f803f80, 64); noc_async_write(SCRATCH, Y(0), 64);" FLUSH
      "tl_l1_fill(SCRATCH, 0x40004000, 64); noc_async_read(Y(0), SCRATCH, 32);" LANDED
      "noc_async_write(SCRATCH, Y(1), 32);" SETTLE});
  ck_assert_float_eq(tl_bf16_to_float(run.y[0]), 1);
  ck_assert_float_eq(tl_bf16_to_float(run.y[TL_TILE_ELEMENTS]), 0);
  tl_job_destroy(run.job);
}
END_TEST

//===--- Time. Wormhole's clock is 1 GHz, and its launch takes 1000 cycles ---===//

static double cycles_of(kernel_case kernel) {
  outcome run = run_correct_case(&kernel);
  tl_job_destroy(run.job);
  return run.result.time_us * 1000 - 1000;
}

static void check_near_peak(double cycles, double peak_cycles) {
  ck_assert_double_ge(cycles, peak_cycles);
  ck_assert_double_le(cycles, peak_cycles * 1.15);
}

#define STREAM(page) "REPEAT(480) noc_async_read(X(" page "), SCRATCH + i * 2048, 2048);" LANDED

START_TEST(data_does_not_change_the_time) {
  kernel_case without_data = sharing;
  without_data.options.timing_only = true;
  ck_assert_double_eq(cycles_of(without_data), cycles_of(sharing));
}
END_TEST

START_TEST(a_run_without_data_still_follows_indices) {
  outcome run = run_correct_case(&(kernel_case){
      "noc_async_read(INDEX(0), SCRATCH, 32);" LANDED "REPEAT(tl_l1_load(SCRATCH + 20, 4)) {"
      "noc_async_read(X(i), SCRATCH + 2048, 2048);" LANDED "}",
      .options.timing_only = true});
  ck_assert_int_eq(run.result.dram_bytes, 32 + 9 * 2048);
  tl_job_destroy(run.job);
}
END_TEST

START_TEST(cores_share_a_bank) {
  double one_stream_cycles = 480 * 2048 / (24 * 0.93);
  check_near_peak(cycles_of((kernel_case){STREAM("0")}), one_stream_cycles);
  check_near_peak(cycles_of((kernel_case){STREAM("0"), .cores = 4}), 4 * one_stream_cycles);
}
END_TEST

START_TEST(a_core_takes_in_no_more_than_its_port_can) {
  check_near_peak(cycles_of((kernel_case){STREAM("i")}), 480 * 2048 / 32.0);
}
END_TEST

// The two banks lie in one row and the two cores in another, so the streams meet only on links.
START_TEST(streams_share_a_link) {
  kernel_case two = {STREAM("ME ? 0 : 5"), .cores = 2,
                     .setting = "network.link_bandwidth=4 B/cycle"};
  kernel_case one = two;
  one.reader = "if (ME) {" STREAM("0") "}";
  check_near_peak(cycles_of(one), 480 * 2048 / 4.0);
  check_near_peak(cycles_of(two), 2 * 480 * 2048 / 4.0);
}
END_TEST

#define SPREAD(function)                                                                           \
  "if (ME == 0) {" function "(SCRATCH + 32, ALL(SCRATCH + 32), (1 << 20) - 32, 7);"                \
  "noc_async_write_multicast(SCRATCH, ALL(SCRATCH), 32, 7);" SETTLE "}"

START_TEST(a_multicast_reserves_its_tree_for_each_packet_unless_linked) {
  kernel_case kernel = {SPREAD("tl_multicast_linked"), .cores = 8,
                        .setting = "network.multicast_hop=50"};
  check_near_peak(cycles_of(kernel), (1 << 20) / 32.0);
  kernel.reader = SPREAD("noc_async_write_multicast");
  check_near_peak(cycles_of(kernel), (1 << 20) / 32.0 + 128 * 8 * 50);
}
END_TEST

#define PRODUCTS(depth, packs)                                                                     \
  START "tl_matmul_init(IN, IN, 0, 2, 2, 1); cb_wait_front(IN, 2); cb_reserve_back(OUT, 4);"       \
        "REPEAT(500) { tile_regs_acquire(); REPEAT(" depth ")"                                     \
        "matmul_block(IN, IN, 0, 0, 0, 0, 2, 2, 1); tile_regs_commit(); tile_regs_wait();"         \
        "REPEAT(" packs ") tl_pack_tile(i % 4, OUT, i % 4); tile_regs_release(); }"                \
        "cb_pop_front(IN, 2);"

START_TEST(compute_runs_at_the_pace_of_its_slowest_stage) {
  kernel_case kernel = {READ("0") READ("1"), PRODUCTS("2", "4"), .options.timing_only = true,
                        .setting = "matrix_unit.operand_stall=0"};
  check_near_peak(cycles_of(kernel), 500 * 8 * 64);
  kernel.setting = "matrix_unit.operand_stall=1";
  check_near_peak(cycles_of(kernel), 500 * 8 * (64 + 2048 / 64.0));
  kernel.setting = "matrix_unit.pack_bandwidth=64 B/cycle";
  kernel.compute = PRODUCTS("1", "16");
  check_near_peak(cycles_of(kernel), 500 * 16 * 2048 / 64.0);
  kernel.compute = PRODUCTS("2", "4");
  kernel.setting = "matrix_unit.unpack_bandwidth=8 B/cycle";
  check_near_peak(cycles_of(kernel), 500 * 8 * 2048 / 8.0);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, operations_give_their_results, 0, TL_LENGTH(operations));
  tcase_add_loop_test(tests, a_multicast_reaches_every_core_at_any_timing, 0, 4);
  tcase_add_test(tests, fresh_memory_is_poison);
  tcase_add_test(tests, a_write_lands_only_at_its_barrier);
  tcase_add_test(tests, data_does_not_change_the_time);
  tcase_add_test(tests, a_run_without_data_still_follows_indices);
  tcase_add_test(tests, cores_share_a_bank);
  tcase_add_test(tests, a_core_takes_in_no_more_than_its_port_can);
  tcase_add_test(tests, streams_share_a_link);
  tcase_add_test(tests, a_multicast_reserves_its_tree_for_each_packet_unless_linked);
  tcase_add_test(tests, compute_runs_at_the_pace_of_its_slowest_stage);
}
