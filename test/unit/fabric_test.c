// How packets get in each other's way, on Wormhole's networks.
#include "hw/hw.h"
#include "sim/pattern.h"
#include "unit.h"

static double cycles_of(const char *text, const char *setting) {
  tl_job *job = tl_job_create();
  const tl_machine *machine;
  tl_transfer_pattern pattern;
  double cycles = 0;
  ck_assert_msg(
      tl_machine_load_with(job, "wormhole-n150", &setting, setting != NULL, &machine) &&
          tl_transfer_pattern_read(job, TL_NOWHERE, machine, text, &(tl_unknowns){0}, &pattern) &&
          tl_transfer_pattern_time(job, machine, &pattern, NULL, &cycles),
      "%s", tl_job_error(job));
  tl_job_destroy(job);
  return cycles;
}

// Both streams cross the first row. The third thread only makes the second's time the median.
START_TEST(a_stream_that_a_bank_holds_up_holds_up_another) {
  const char *pattern = "median | on 0:0 reader | write 100 8192 bank:4 | "
                        "on 1:0 reader | write 100 8192 3:0 | on 7:7 reader | barrier";
  double alone = cycles_of("on 1:0 reader | write 100 8192 3:0", NULL);
  ck_assert_double_gt(cycles_of(pattern, "offchip_memory.write_efficiency=0.1"), 5 * alone);
  ck_assert_double_lt(cycles_of(pattern, NULL), 3 * alone);
}
END_TEST

START_TEST(buffers_do_not_slow_a_lone_stream) {
  const char *pattern = "on 0:0 writer | write 100 8192 5:5";
  ck_assert_double_eq_tol(cycles_of(pattern, "network.buffer=1"),
                          cycles_of(pattern, "network.buffer=0"), 100);
}
END_TEST

// Every ring is loaded all the way round.
START_TEST(rings_do_not_lock_up) {
  const char *pattern = "on 0-7:0-7 reader | write 1 8192 0-7:0-7 | read 1 8192 0-7:0-7";
  ck_assert_double_gt(cycles_of(pattern, NULL), cycles_of(pattern, "network.buffer=0"));
}
END_TEST

START_TEST(multicasts_take_turns_only_where_their_trees_meet) {
  double alone = cycles_of("on 0:0 reader | multicast 50 64 0-7:0", NULL);
  const char *apart =
      "on 0:0 reader | multicast 50 64 0-7:0 | on 0:1 reader | multicast 50 64 0-7:1";
  ck_assert_double_eq_tol(cycles_of(apart, NULL), alone, 1);
  ck_assert_double_gt(cycles_of("on 0-1:0 reader | multicast 50 64 0-7:0", NULL), 1.9 * alone);
}
END_TEST

START_TEST(networks_take_turns_at_a_bank) {
  const char *pattern = "median | on 0:0 reader | read 400 2048 bank:0 | "
                        "on 1:1 writer | read 10 2048 bank:0 | on 7:7 reader | barrier";
  ck_assert_double_lt(cycles_of(pattern, NULL),
                      3 * cycles_of("on 1:1 writer | read 10 2048 bank:0", NULL));
}
END_TEST

START_TEST(small_reads_cost_a_bank_their_access_time) {
  ck_assert_double_eq_tol(
      cycles_of("on 0:0 reader | read 100 32 bank:0", "offchip_memory.read_access=500"), 100 * 500,
      1000);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_test(tests, a_stream_that_a_bank_holds_up_holds_up_another);
  tcase_add_test(tests, buffers_do_not_slow_a_lone_stream);
  tcase_add_test(tests, rings_do_not_lock_up);
  tcase_add_test(tests, multicasts_take_turns_only_where_their_trees_meet);
  tcase_add_test(tests, networks_take_turns_at_a_bank);
  tcase_add_test(tests, small_reads_cost_a_bank_their_access_time);
}
