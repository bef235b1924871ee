#include "support/contents.h"
#include "support/files.h"
#include "support/number.h"
#include "unit.h"

#include <math.h>

static tl_job *job;
static tl_launch launch;

static tl_signature kernel(void) {
  tl_signature signature = {"kernel", .has_grid = true, .has_names = true};
  const tl_parameter parameters[] = {{"x", TL_PARAMETER_POINTER, TL_FP16, .divisibility = 16},
                                     {"n", TL_PARAMETER_SCALAR, TL_I32, .divisibility = 16},
                                     {"scale", TL_PARAMETER_SCALAR, TL_FP32, .divisibility = 1}};
  for (int i = 0; i < TL_LENGTH(parameters); i++)
    TL_APPEND(job->arena, signature.parameters, parameters[i]);
  return signature;
}

// In `text`, ' stands for ".
static bool bind_file(const char *text, tl_signature signature, tl_launch_request request) {
  char *json = tl_format(job->arena, "%s", text);
  for (char *quote; (quote = strchr(json, '\''));)
    *quote = '"';
  const char *folder = tl_make_temporary_folder(job);
  tl_files files = {0};
  tl_files_add_text(job->arena, &files, "launch.json", json);
  ck_assert(tl_write_files(job, folder, &files));
  request.path = tl_format(job->arena, "%s/launch.json", folder);
  bool ok = tl_launch_bind(job, &signature, &request, &launch);
  tl_remove_temporary_folder(folder);
  return ok;
}

static bool bind_arguments(const char *arguments) {
  return bind_file(tl_format(job->arena, "{'grid': [2], 'args': {\n%s}}", arguments), kernel(),
                   (tl_launch_request){0});
}

static void start(void) {
  job = tl_job_create();
}

static void finish(void) {
  tl_job_destroy(job);
}

#define REST ",\n'n': 32, 'scale': 0.5"
#define X "'x': {'dtype': 'fp16', 'shape': [4, 8]"

static const struct {
  const char *arguments;
  int line, column;
  const char *message;
} mistakes[] = {
    {X "}, 'scale': 1", 1, 15, "lacks the argument 'n'"},
    {X "},\n  'n': 24, 'scale': 1", 3, 3, "multiple of 16"},
    {X "},\n  'n': 4294967296, 'scale': 1", 3, 3, "does not fit 'n'"},
    {X "},\n  'n': 16.5, 'scale': 1", 3, 3, "give a whole number"},
    {X "},\n  'n': 16, 'scale': 1e39", 3, 12, "does not fit 'scale'"},
    {X ", 'stride': [1, 4]}" REST, 2, 41, "unknown key 'stride'"},
    {X ", 'strides': [1]}" REST, 2, 41, "one for each dimension"},
    {X ", 'strides': [-8, 1]}" REST, 2, 1, "before its storage"},
    {X ", 'offset': 3}" REST, 2, 1, "multiple of 16 bytes"},
    {X ", 'base': 'x'}" REST, 2, 1, "must lead to another tensor"},
    {X ", 'base': 'y'}, 'y': {'dtype': 'fp16', 'shape': 31}" REST, 2, 1, "which has only 31"},
    {X ", 'init': 'uniform'}" REST, 2, 41, "'range' goes with"},
    {X ", 'values': [1, 2]}" REST, 2, 41, "must list 32 numbers"},
    {X ", 'store_as': 'i8'}" REST, 2, 41, "floating-point format"},
    {"'x': {'dtype': 'fp32', 'shape': [4]}" REST, 2, 1, "the program's is fp16"},
    {"'x': {'dtype': 'fp16', 'shape': [4294967296, 4294967296]}" REST, 2, 1, "too large"},
    {"'x': 3" REST, 2, 1, "is a tensor"},
    {"'n': 16, 'n': 32", 2, 12, "duplicate"},
};

START_TEST(mistakes_are_located) {
  ck_assert(!bind_arguments(mistakes[_i].arguments));
  ck_assert_msg(strstr(tl_job_error(job), mistakes[_i].message), "%s", tl_job_error(job));
  tl_location location = job->diagnostics.items[job->diagnostics.count - 1].location;
  ck_assert_int_eq(location.line, mistakes[_i].line);
  ck_assert_int_eq(location.column, mistakes[_i].column);
}
END_TEST

START_TEST(flags_override_the_file_and_constants_get_a_remark) {
  tl_launch_request request = {.grid = "3,4"};
  TL_APPEND(job->arena, request.arguments, "x=Float16:64x32");
  TL_APPEND(job->arena, request.arguments, "scale=-inf");
  ck_assert(bind_file("\xef\xbb\xbf{'version': 1,\r\n'args': {'BLOCK': 64, 'x': null" REST "}}",
                      kernel(), request));
  ck_assert(launch.grid[0] == 3 && launch.grid[1] == 4 && launch.grid[2] == 1);
  ck_assert(launch.arguments.items[0].strides[0] == 32 &&
            launch.storages.items[0].elements == 2048);
  ck_assert(launch.arguments.items[1].integer == 32 && launch.arguments.items[2].real == -INFINITY);
  ck_assert_int_eq(job->diagnostics.count, 1);
  ck_assert_ptr_nonnull(strstr(job->diagnostics.items[0].message, "BLOCK"));
}
END_TEST

START_TEST(infinities_may_be_written_as_python_does) {
  ck_assert(bind_arguments(X "}, 'n': 0, 'scale': -Infinity"));
  ck_assert(launch.arguments.items[2].real == -INFINITY);
}
END_TEST

START_TEST(unnamed_parameters_go_in_order_past_dropped_ones) {
  tl_signature signature = kernel();
  signature.has_names = false;
  ck_assert(
      bind_file("{'grid': 1, 'args': {'a': {'dtype': 'fp16', 'shape': [8], 'store_as': 'bfp8'},"
                "'stride': 1, 'rows': 48, 'eps': 0.25}}",
                signature, (tl_launch_request){0}));
  ck_assert_str_eq(launch.storages.items[0].name, "a");
  ck_assert_int_eq(launch.storages.items[0].store_as, TL_BFP8);
  ck_assert_int_eq(launch.arguments.items[1].integer, 48);
}
END_TEST

START_TEST(a_template_is_refused_until_it_is_filled_in) {
  tl_signature signature = kernel();
  const char *text = tl_launch_template(job->arena, &signature);
  ck_assert_ptr_nonnull(strstr(text, "\"n\": \"? i32, a multiple of 16\""));
  ck_assert(!bind_file(text, signature, (tl_launch_request){0}));
  ck_assert_ptr_nonnull(strstr(tl_job_error(job), "the grid must be"));
}
END_TEST

START_TEST(made_up_contents_follow_the_seed_and_compare) {
  tl_contents first, again, other;
  tl_comparisons found;
  ck_assert(bind_arguments(X ", 'init': 'uniform', 'range': [2, 3]}" REST));
  ck_assert(tl_contents_make(job, &launch, NULL, 7, NULL, &first));
  ck_assert(tl_contents_make(job, &launch, NULL, 7, NULL, &again));
  ck_assert(tl_contents_make(job, &launch, NULL, 8, NULL, &other));
  for (int i = 0; i < 32; i++)
    ck_assert(fabs(tl_element_real(TL_FP16, first.data[0], i) - 2.5) <= 0.5);
  ck_assert(tl_contents_compare(job->arena, &launch, &again, &first, NULL, 0, &found));
  ck_assert(!tl_contents_compare(job->arena, &launch, &other, &first, NULL, 0.02, &found));
  ck_assert(tl_contents_copy(job, &launch, &first, &other));
  tl_element_set_real(TL_FP16, other.data[0], 11, NAN);
  ck_assert(!tl_contents_compare(job->arena, &launch, &other, &first, NULL, 100, &found));
  ck_assert_ptr_nonnull(strstr(found.items[0].summary, "[1, 3] is nan"));
}
END_TEST

START_TEST(huge_tensors_are_refused_unless_they_are_not_wanted) {
  tl_contents contents;
  ck_assert(bind_arguments("'x': {'dtype': 'fp16', 'shape': [1048576, 1048576]}" REST));
  ck_assert(tl_contents_make(job, &launch, NULL, 0, (bool[]){false}, &contents));
  ck_assert_ptr_null(contents.data[0]);
  ck_assert(!tl_contents_make(job, &launch, NULL, 0, NULL, &contents));
  ck_assert_ptr_nonnull(strstr(tl_job_error(job), "--timing-only"));
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, finish);
  tcase_add_loop_test(tests, mistakes_are_located, 0, TL_LENGTH(mistakes));
  tcase_add_test(tests, flags_override_the_file_and_constants_get_a_remark);
  tcase_add_test(tests, infinities_may_be_written_as_python_does);
  tcase_add_test(tests, unnamed_parameters_go_in_order_past_dropped_ones);
  tcase_add_test(tests, a_template_is_refused_until_it_is_filled_in);
  tcase_add_test(tests, made_up_contents_follow_the_seed_and_compare);
  tcase_add_test(tests, huge_tensors_are_refused_unless_they_are_not_wanted);
}
