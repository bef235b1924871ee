// A raised program, written and read again, computes what the CPU reference does from the source.
#include "frontend/raise.h"
#include "frontend/signature.h"
#include "frontend/source.h"
#include "program_interpreter.h"
#include "reference/oracle.h"
#include "support/contents.h"
#include "unit.h"

#include <glob.h>
#include <unistd.h>

static const double tolerance = 2e-3; // sums of 16-bit floats round in another order

static MlirOperation written(MlirContext context, const tl_program *program) {
  MlirOperation module =
      mlirModuleGetOperation(mlirModuleCreateEmpty(mlirLocationUnknownGet(context)));
  tl_program_write(program, module);
  return module;
}

static tl_program *after_round_trip(tl_job *job, MlirContext context, const tl_program *program) {
  MlirOperation first = written(context, program), parsed;
  const char *text = tl_op_text(job->arena, first);
  tl_program *read = NULL;
  ck_assert_msg(tl_parse_module(job, context, "raised", text, &parsed) &&
                    tl_program_read(job, parsed, &read, NULL),
                "%s", tl_job_error(job));
  MlirOperation second = written(context, read);
  ck_assert_msg(strcmp(text, tl_op_text(job->arena, second)) == 0, "%s changes when it is read",
                program->name);
  mlirOperationDestroy(first);
  mlirOperationDestroy(parsed);
  mlirOperationDestroy(second);
  return read;
}

static void check_entry(tl_job *job, MlirOperation module, const char *name,
                        const char *launch_path) {
  const char *label = name ? name : launch_path ? launch_path : "the entry";
  MlirOperation entry;
  tl_launch launch = {0};
  tl_program *program = NULL;
  tl_contents got = {0}, expected = {0};
  bool ok = tl_find_entry(job, module, name, &entry) &&
            tl_launch_for_entry(job, entry, &(tl_launch_request){launch_path}, &launch) &&
            tl_raise(job, entry, &launch, &program) &&
            tl_contents_make(job, &launch, NULL, 1, NULL, &got) &&
            tl_contents_copy(job, &launch, &got, &expected) &&
            tl_oracle_run(job, module, name, &launch, &expected);
  ck_assert_msg(ok, "%s: %s", label, tl_job_error(job));
  ck_assert_msg(interpret(after_round_trip(job, mlirOperationGetContext(module), program), &got) ==
                    0,
                "%s: an access or an integer is out of range", label);
  tl_comparisons comparisons = {0};
  tl_contents_compare(job->arena, &launch, &got, &expected, NULL, tolerance, &comparisons);
  TL_EACH (comparison, comparisons)
    ck_assert_msg(comparison->matches, "%s: %s", label, comparison->summary);
}

// Without a launch, each public function of the file is checked.
static void check_source(const char *path, const char *launch_path) {
  tl_job *job = tl_job_create();
  MlirContext context = tl_context_create();
  MlirOperation module = {NULL};
  ck_assert_msg(tl_source_load(job, context, path, &module), "%s: %s", path, tl_job_error(job));
  if (launch_path)
    check_entry(job, module, NULL, launch_path);
  TL_EACH_OP (function, tl_op_block(module, 0))
    if (!launch_path && !tl_has_attribute(function, "sym_visibility"))
      check_entry(job, module, tl_get_string(job->arena, function, "sym_name"), NULL);
  mlirOperationDestroy(module);
  mlirContextDestroy(context);
  tl_job_destroy(job);
}

static const char *const launches[] = {"conv2d_bn_relu.small",
                                       "embedding.edge",
                                       "flash_attention.small",
                                       "flash_attention_causal.small",
                                       "flash_decode_gqa.small",
                                       "layer_norm.edge",
                                       "layer_norm.small",
                                       "mamba2_chunk_scan.small",
                                       "matmul_2d.small",
                                       "matmul_batched.small",
                                       "matmul_bias_gelu.edge",
                                       "matmul_block_ptr.small",
                                       "matmul_descriptor.small",
                                       "matmul_grouped.small",
                                       "matmul_persistent.small",
                                       "matmul_split_k.small",
                                       "rms_norm.edge",
                                       "rope.small",
                                       "softmax.edge",
                                       "softmax.small",
                                       "swiglu.small",
                                       "transpose.small",
                                       "vector_add.small",
                                       "variants/matmul_block_ptr.kept"};

START_TEST(corpus_kernels_match_the_reference) {
  tl_arena *arena = tl_arena_create();
  const char *name = launches[_i];
  int stem = (int)(strchr(name, '/') ? strlen(name) : strcspn(name, "."));
  check_source(tl_format(arena, "test/corpus/triton/%.*s.ttir", stem, name),
               tl_format(arena, "test/corpus/triton/%s.json", name));
  tl_arena_destroy(arena);
}
END_TEST

static const char *const patterns[] = {"docs/examples/*.mlir", "test/programs/*.mlir",
                                       "test/programs/*.ttir"};

START_TEST(other_programs_match_the_reference) {
  tl_arena *arena = tl_arena_create();
  glob_t found;
  ck_assert_int_eq(glob(patterns[_i], 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    const char *path = found.gl_pathv[i];
    const char *launch = tl_format(arena, "%.*s.json", (int)(strrchr(path, '.') - path), path);
    check_source(path, access(launch, F_OK) == 0 ? launch : NULL);
  }
  globfree(&found);
  tl_arena_destroy(arena);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, corpus_kernels_match_the_reference, 0, TL_LENGTH(launches));
  tcase_add_loop_test(tests, other_programs_match_the_reference, 0, TL_LENGTH(patterns));
}
