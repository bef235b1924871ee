// Tensor layouts, manifests and the choice of a device.
#include "sim_fixture.h"

START_TEST(a_tile_is_four_faces) {
  int32_t host[2 * 33 * 40], pages[8 * TL_TILE_ELEMENTS];
  tl_layout layout = {TL_AS_I32, TL_AS_I32, true, TL_LENGTH(host), 2, 33, 40, 4096};
  for (int i = 0; i < TL_LENGTH(host); i++)
    host[i] = i;
  ck_assert_ptr_null(tl_layout_problem(&layout));
  ck_assert_int_eq(tl_layout_pages(&layout), 8);
  tl_layout_to_device(&layout, host, pages, 0xff);
  ck_assert_int_eq(pages[16], 40);
  ck_assert_int_eq(pages[256], 16);
  ck_assert_int_eq(pages[512], 16 * 40);
  ck_assert_int_eq(pages[1024 + 7], 39);
  ck_assert_int_eq(pages[1024 + 8], -1);
  ck_assert_int_eq(pages[4 * 1024], 33 * 40);
}
END_TEST

START_TEST(an_empty_side_does_not_hide_long_ones) {
  const int64_t side = INT64_C(1) << 40;
  tl_layout layout = {TL_AS_I32, TL_AS_I32, true, 0, side, side, 0, 4096};
  ck_assert_str_eq(tl_layout_problem(&layout), "it is too large");
}
END_TEST

START_TEST(elements_that_are_not_stored_keep_their_bits) {
  uint16_t host[50], pages[4 * 16];
  tl_layout layout = {TL_AS_FP16, TL_AS_BF16, false, 50, 1, 4, 13, 32};
  for (int i = 0; i < 50; i++)
    host[i] = 0x3c01 + i;
  tl_layout_to_device(&layout, host, pages, 0xff);
  pages[16 + 2] = tl_float_to_bf16(-2);
  tl_layout_from_device(&layout, pages, host);
  for (int i = 0; i < 50; i++)
    ck_assert_int_eq(host[i], i == 13 + 2 ? tl_float_to_fp16(-2) : 0x3c01 + i);
}
END_TEST

// The layout code has conversions of its own, because it ships without the project.
START_TEST(layouts_round_as_the_rest_of_the_project_does) {
  static const tl_dtype types[] = {TL_FP8_E4M3, TL_FP8_E5M2, TL_FP16, TL_BF16};
  tl_layout layout = {TL_AS_FP32, .elements = 1, 1, 1, 1, 4};
  ck_assert(tl_encoding_parse(tl_dtype_name(types[_i]), &layout.device));
  int differences = 0;
  for (uint32_t bits = 0x30000000; bits < 0x48000000; bits += 0x800) {
    float value = -tl_float_of_bits(bits), back = 0;
    uint32_t page;
    tl_layout_to_device(&layout, &value, &page, 0);
    tl_layout_from_device(&layout, &page, &back);
    differences += page != tl_real_to_bits(types[_i], value);
    differences += back != tl_round_real(types[_i], value);
  }
  ck_assert_int_eq(differences, 0);
}
END_TEST

static const struct {
  const char *text, *replacement, *message;
} bad_manifests[] = {
    {"\"version\": 1", "\"version\": 2", "`version` of the manifest must be 1"},
    {"\"name\": \"test\",", "\"name\": \"test\"", "expected"},
    {"\"dtype\": \"i32\"", "\"dtype\": \"i3\"", "`dtype` of storage `index`"},
    {"[1, 1, 16]", "[1, 1, 4]", "its view is shorter than its elements"},
    {"\"page_bytes\": 64", "\"page_bytes\": 32", "its pages are too small"},
    {"\"tiles\": 4", "\"tiles\": -4", "`tiles` of buffer `in` must be a whole number from 1"},
    {"{\"storage\": \"y\"}", "{\"storage\": \"z\"}", "`arguments` of kernel `test`"},
    {"compute.c", "missing.c", "a file of the compiled folder"},
    {"112640", "104448", "buffer `out` is at 104448"},
    {"\"tiles\": 256", "\"tiles\": 512", "bytes of local memory"},
    {"\"index\": 1", "\"index\": 0", "`in` and `out` have the same index"},
    {"\"cores\": [1, 1]", "\"cores\": [9, 1]", "needs 9 cores in a line"},
    {"\"mover\": 1", "\"mover\": 0", "the same processor"},
    {"\"tenstorrent\"", "\"tpu\"", "for a tpu chip"},
    {"\"steers\": true", "\"steers\": true", "needs the contents of `index`"},
};

START_TEST(a_bad_manifest_is_refused) {
  tl_job *job = tl_job_create();
  const tl_machine *machine;
  ck_assert(tl_machine_load(job, "wormhole-n150", &machine));
  tl_files files = files_for(job->arena, &(kernel_case){0});
  tl_file *manifest = &files.items[0];
  const char *at = strstr(manifest->data, bad_manifests[_i].text);
  manifest->data = tl_format(job->arena, "%.*s%s%s", (int)(at - manifest->data), manifest->data,
                             bad_manifests[_i].replacement, at + strlen(bad_manifests[_i].text));
  manifest->size_bytes = strlen(manifest->data);
  tl_run_result result;
  ck_assert(!tl_device_run(job, tl_device_find(job, "sim"), &files, machine, &(tl_contents){0},
                           &(tl_run_options){.timing_only = true}, &result));
  ck_assert_msg(strstr(tl_job_error(job), bad_manifests[_i].message), "%s", tl_job_error(job));
  ck_assert_int_eq(job->status, TL_BAD_INPUT);
  tl_job_destroy(job);
}
END_TEST

START_TEST(an_unknown_device_is_a_usage_error) {
  tl_job *job = tl_job_create();
  ck_assert_ptr_null(tl_device_find(job, "fpga"));
  ck_assert_int_eq(job->status, TL_BAD_USAGE);
  ck_assert_ptr_nonnull(strstr(tl_job_error(job), "sim"));
  tl_job_destroy(job);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_test(tests, a_tile_is_four_faces);
  tcase_add_test(tests, an_empty_side_does_not_hide_long_ones);
  tcase_add_test(tests, elements_that_are_not_stored_keep_their_bits);
  tcase_add_loop_test(tests, layouts_round_as_the_rest_of_the_project_does, 0, 4);
  tcase_add_loop_test(tests, a_bad_manifest_is_refused, 0, TL_LENGTH(bad_manifests));
  tcase_add_test(tests, an_unknown_device_is_a_usage_error);
}
