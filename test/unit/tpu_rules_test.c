// Faults planted in TPU kernels, and what the simulator says of each.
#include "tpu_fixture.h"

#define SLICE "tpu-v5e-2x2"

static const kernel_case mistakes[] = {
    {"tl_start(IN(0)); tl_store(v1, tl_load(v0));",
     "core (0) reads `v`[0, 0:128, 0:128] while a copy into*started at*core.c:1"},
    {"tl_start(IN(0)); tl_start(IN(1)); tl_wait(IN(0)); tl_load(v0);",
     "reads `v`[0*every copy on its semaphore"},
    {"tl_start(IN(0)); tl_start(OUT(0));", "starts a copy from `v`[0*while a copy into"},
    {"tl_start(OUT(0)); tl_store(tl_slice(v0, 5, 1, 5, 1), tl_splat(0));",
     "writes `v`[0, 5:6, 5:6] while a copy from"},
    {"tl_start(OUT(1)); tl_start(IN(1));", "starts a copy into `v`[1*while a copy from"},
    {"SYNC(IN(0)); tl_wait(IN(0));", "waits for a copy of `x`*no start on semaphore `sem`[0]"},
    {"tl_start(IN(0)); tl_wait(IN(1));", "into `v`[1*matches no start"},
    {"tl_start(IN(0));", "semaphore `sem`[0] not zero*copy of `x` into `v`"},
    {"tl_semaphore_signal(flag, 2, 0, 0); tl_semaphore_wait(flag, 1);", "`flag`[0] at 1"},
    {"tl_semaphore_wait(sem, 1);", "where a regular semaphore is needed"},
    {"tl_start(IN(2));", "`v`[2, 0:128, 0:128], which is out of range"},
    {"tl_sync_copy(tl_tiles(x, 0, 1, -1, 1), v0, sem);", "`x`[0, 0:128, -128:0], which is out of"},
    {"tl_sync_copy(tl_slice(x, 0, 4, 0, 128), tl_slice(v0, 0, 4, 0, 128), sem);",
     "misaligned*`x`[0, 0:4, 0:128]*(16, 128)"},
    {"tl_sync_copy(tl_slice(x, 0, 128, 64, 128), v0, sem);", "misaligned*64:192"},
    {"tl_sync_copy(tl_ds(z, 128, 256), tl_smem(\"s\", \"bf16\", 256), sem);",
     "misaligned*`z`[0, 128:384]"},
    {"tl_sync_copy(tl_tiles(x, 0, 2, 0, 1), v0, sem);", "one shape and format"},
    {"tl_sync_copy(v0, tl_tiles(x, 0, 1, 0, 1), sem);", "`x`*does not mark as written"},
    {"tl_load(x);", "`x`*not one block of VMEM or SMEM"},
    {"tl_value a = tl_load(v0); tl_store(v1, a); tl_store(v1, a);", "uses a value twice"},
    // This would fit, but for the temporaries.
    {"tl_vmem(\"big\", \"fp32\", 127, 512, 512);", "overflows VMEM: with `big`*of 134217728"},
    {"tl_smem(\"table\", \"i32\", 262145);", "overflows SMEM: with `table`"},
    {"tl_hbm_like(\"copies\", x, 9000);", "overflows HBM: with `copies`"},
    {"tl_semaphore_wait(flag, 1); tl_semaphore_signal(flag, 1, 0, 1 - ME);",
     "deadlock*core (0) waits on semaphore `flag`[0]*core (1) waits", "tpu-v4"},
    {"if (ME == 3) tl_wait_recv(PUSH(3));", "deadlock*core (0, 1, 1)*no chip starts", SLICE},
    {"tl_meet_chips(4); if (!ME) { tl_start(PUSH(1)); tl_wait_send(PUSH(1)); }",
     "core (0, 1, 0) ends with semaphore `sem`[1] not zero*`y_shard`", SLICE},
    {"tl_meet_chips(4); if (ME < 2) tl_start(PUSH(2));",
     "core (0, 0, 1) is sent a copy into*flight", SLICE},
    {"tl_start(PUSH(4));", "chip 4, which does not run this kernel", SLICE},
};

static bool contains_parts(const char *text, const char *parts) {
  while (text && *parts) {
    size_t length = strcspn(parts, "*");
    text = memmem(text, strlen(text), parts, length);
    parts += length + (parts[length] == '*');
  }
  return text != NULL;
}

// The rules hold with and without data, and at any timing; the cases take turns.
START_TEST(mistakes_are_named) {
  kernel_case kernel = mistakes[_i];
  kernel.options = (tl_run_options){_i % 3 == 1, _i % 3 == 2, _i};
  outcome run = run_case(&kernel);
  ck_assert_msg(contains_parts(tl_job_error(run.job), kernel.message), "%s gave: %s", kernel.body,
                tl_job_error(run.job));
  ck_assert_int_eq(run.job->status, TL_RUN_FAILED);
  tl_job_destroy(run.job);
}
END_TEST

START_TEST(an_error_in_a_helper_is_at_the_kernels_line_and_changes_no_tensor) {
  outcome run = run_case(&(kernel_case){"SYNC(IN(0)); SYNC(OUT(0));\n\ntl_start(IN(0));\n"
                                        "tl_fill_outside(v0, 1, 1, 0);"});
  tl_location location = run.job->diagnostics.items[run.job->diagnostics.count - 1].location;
  ck_assert_str_eq(location.file, "core.c");
  ck_assert_int_eq(location.line, 4);
  ck_assert_int_eq(run.y[0], 0);
  tl_job_destroy(run.job);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, mistakes_are_named, 0, TL_LENGTH(mistakes));
  tcase_add_test(tests, an_error_in_a_helper_is_at_the_kernels_line_and_changes_no_tensor);
}
