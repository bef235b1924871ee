#include "support/files.h"
#include "support/integer.h"
#include "unit.h"

START_TEST(lists_keep_their_items_as_they_grow) {
  tl_arena *arena = tl_arena_create();
  TL_LIST(int) list = {0};
  for (int i = 0; i < 100000; i++)
    TL_APPEND(arena, list, i);
  int expected = 0;
  TL_EACH (item, list)
    expected += *item == expected;
  ck_assert_int_eq(expected, 100000);
  tl_arena_destroy(arena);
}
END_TEST

START_TEST(sizes_saturate) {
  ck_assert_int_eq(tl_multiply(INT64_MAX / 2, 3), INT64_MAX);
  ck_assert_int_eq(tl_add(INT64_MIN, -1), INT64_MIN);
  ck_assert_int_eq(tl_floor_divide(-7, 2), -4);
  ck_assert_int_eq(tl_round_up(33, 32), 64);
}
END_TEST

START_TEST(only_the_first_error_is_kept) {
  tl_job *job = tl_job_create();
  TL_FAIL(job, TL_NOWHERE, "cause");
  TL_FAIL_RUN(job, TL_NOWHERE, "effect");
  ck_assert_int_eq(job->status, TL_BAD_INPUT);
  ck_assert_str_eq(tl_job_error(job), "cause");
  tl_job_destroy(job);
}
END_TEST

START_TEST(a_failed_write_keeps_earlier_files) {
  tl_job *job = tl_job_create();
  const char *folder = tl_make_temporary_folder(job);
  tl_files first = {0}, second = {0};
  tl_files_add_text(job->arena, &first, "a", "old");
  ck_assert(tl_write_files(job, folder, &first));
  tl_files_add_text(job->arena, &second, "a", "new");
  tl_files_add_text(job->arena, &second, "a/b", "under a file");
  ck_assert(!tl_write_files(job, folder, &second));
  tl_file kept;
  ck_assert(tl_read_file(job, tl_format(job->arena, "%s/a", folder), &kept));
  ck_assert_str_eq(kept.data, "old");
  tl_remove_temporary_folder(folder);
  tl_job_destroy(job);
}
END_TEST

START_TEST(no_name_leads_out_of_the_folder) {
  tl_job *job = tl_job_create();
  const char *folder = tl_make_temporary_folder(job);
  tl_files files = {0};
  tl_files_add_text(job->arena, &files, "a/../../beside", "text");
  ck_assert(!tl_write_files(job, tl_format(job->arena, "%s/inner", folder), &files));
  ck_assert_int_eq(remove(folder), 0); // it is empty
  tl_job_destroy(job);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_test(tests, lists_keep_their_items_as_they_grow);
  tcase_add_test(tests, sizes_saturate);
  tcase_add_test(tests, only_the_first_error_is_kept);
  tcase_add_test(tests, a_failed_write_keeps_earlier_files);
  tcase_add_test(tests, no_name_leads_out_of_the_folder);
}
