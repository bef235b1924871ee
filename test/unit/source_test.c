#include "frontend/signature.h"
#include "frontend/source.h"
#include "support/text.h"
#include "unit.h"

#include <string.h>

static tl_job *job;

static void start(void) {
  job = tl_job_create();
}

static void finish(void) {
  tl_job_destroy(job);
}

static bool read_entry(const char *text, size_t length) {
  MlirContext context = tl_context_create();
  MlirOperation module, entry;
  bool ok = tl_source_prepare(job, "kernel.ttir", text, length, &text) &&
            tl_parse_module(job, context, "kernel.ttir", text, &module);
  if (ok) {
    ok = tl_find_entry(job, module, NULL, &entry);
    mlirOperationDestroy(module);
  }
  mlirContextDestroy(context);
  return ok;
}

static const struct {
  const char *line, *message;
} mistakes[] = {
    {"%0 = tt.frobnicate %x : i32", "not an operation of Triton IR"},
    {"%0 = tt.get_program_id w : i32", "expected x, y or z"},
    {"%0 = tt.addptr %p : !tt.ptr<f32>, i32", "has 1 operands"},
    {"%0 = tt.splat %x : i32 -> tensor<4xi32", "never closed"},
    {"%0 = tt.splat %x : i32 -> tensor<4xf32>", "do not fit together"},
    {"%0 = tt.splat %x : i32 -> tensor<?xi32>", "static shapes"},
    {"%0 = tt.load %x : i32", "do not fit together"},
    {"%0 = tt.make_range {start = 0 : i32, end = 8 : i32} : tensor<4xi32>", "do not fit together"},
    {"tt.call @absent() : () -> ()", "do not fit together"},
    {"\"a.b\"() {order = array<index: 0>} : () -> ()", "need a width"},
    {"%0 = arith.addi %0, %x : i32", "before it is defined"},
    {"%0 = arith.addi %x, %y : i32", "undeclared"},
};

START_TEST(mistakes_keep_their_line) {
  const char *text =
      tl_format(job->arena, "tt.func @f(%%x: i32,\r\n %%p: !tt.ptr<f32>) {\r\n%s\ntt.return\n",
                mistakes[_i].line);
  if (!strstr(mistakes[_i].message, "never"))
    text = tl_format(job->arena, "%s}", text);
  ck_assert(!read_entry(text, strlen(text)));
  ck_assert_msg(strstr(tl_job_error(job), mistakes[_i].message), "%s", tl_job_error(job));
  ck_assert_int_eq(job->diagnostics.items[0].location.line, 3);
}
END_TEST

START_TEST(deep_input_is_refused) {
  static const char *const starts[] = {"", "#m = affine_map<(d) -> (", "!t0 = i1\n", "!t0 = i1\n"};
  tl_text text = {job->arena};
  tl_text_print(&text, "%s", starts[_i]);
  for (int i = 0; i < (_i == 3 ? 60 : 20000); i++)
    if (_i < 2)
      tl_text_print(&text, "%s", _i ? "-" : "module {");
    else
      tl_text_print(&text, "!t%d = tuple<!t%d, !t%d>\n", i + 1, i, _i == 3 ? i : 0);
  ck_assert(!read_entry(text.data, text.length));
  ck_assert_ptr_nonnull(strstr(tl_job_error(job), "more than"));
}
END_TEST

START_TEST(a_crash_of_mlir_is_an_error) {
  static const char text[] = "linalg.reduce { arith.addf } ins(%a : memref<4x4xf32>) "
                             "outs(%b : memref<4xf32>) dimensions = [one]";
  MlirContext context = tl_context_create();
  MlirOperation module;
  ck_assert(!tl_source_parse(job, context, &(tl_file){"k.mlir", text, strlen(text)}, &module));
  ck_assert_ptr_nonnull(strstr(tl_job_error(job), "parser crashed"));
  mlirContextDestroy(context);
}
END_TEST

START_TEST(utf16_is_read) {
  static const char kernel[] = "tt.func @f() { tt.return }";
  char wide[2 * sizeof kernel] = "\xff\xfe";
  for (size_t i = 0; i < strlen(kernel); i++)
    wide[2 + 2 * i] = kernel[i];
  ck_assert(read_entry(wide, sizeof wide));
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, finish);
  tcase_add_loop_test(tests, mistakes_keep_their_line, 0, TL_LENGTH(mistakes));
  tcase_add_loop_test(tests, deep_input_is_refused, 0, 4);
  tcase_add_test(tests, a_crash_of_mlir_is_an_error);
  tcase_add_test(tests, utf16_is_read);
}
