// The public API, through libtileloom.so alone.
#include "../unit/unit.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tileloom/runtime.h>

#define OPTIONS(...) ((const char *[]){__VA_ARGS__, NULL})
#define OK(call)                                                                                   \
  do {                                                                                             \
    tl_error *error = (call);                                                                      \
    ck_assert_msg(!error, "%s", tl_error_message(error));                                          \
  } while (0)
#define FAILS(call, code, words) expect_error(call, code, words, __LINE__)

enum { ELEMENTS = 32 * 32, BYTES = ELEMENTS * sizeof(float) };

// y += scale * x
static const char program[] =
    "!t = memref<32x32xf32>\n"
    "func.func @axpy(%x: !t loc(\"x\"), %y: !t loc(\"y\"), %scale: f32 loc(\"scale\")) {\n"
    "  linalg.map ins(%x, %y : !t, !t) outs(%y : !t) (%a: f32, %b: f32, %old: f32) {\n"
    "    %product = arith.mulf %a, %scale : f32\n"
    "    %sum = arith.addf %product, %b : f32\n"
    "    linalg.yield %sum : f32\n"
    "  }\n"
    "  return\n"
    "}\n";

static tl_hardware *hardware;
static tl_source *source;
static tl_executable *executable;
static tl_client *client;

static void expect_error(tl_error *error, int code, const char *words, int line) {
  ck_assert_msg(tl_error_code(error) == code && strstr(tl_error_message(error), words),
                "line %d gave %d: %s", line, tl_error_code(error), tl_error_message(error));
  tl_error_destroy(error);
}

static void set_up(void) {
  OK(tl_hardware_create("mesh-4x4", OPTIONS("set=x.cores=2"), &hardware));
  OK(tl_source_create("axpy.mlir", program, strlen(program), &source));
  OK(tl_source_compile(source, hardware, OPTIONS("arg=scale=2"), &executable));
  OK(tl_client_create(hardware, NULL, &client));
}

static void tear_down(void) {
  tl_hardware_destroy(hardware);
  tl_source_destroy(source);
  tl_executable_destroy(executable);
  tl_client_destroy(client);
}

static void await(tl_event *event) {
  OK(tl_event_await(event, NULL));
  tl_event_destroy(event);
}

static tl_device_buffer *filled(float value) {
  float data[ELEMENTS];
  for (int i = 0; i < ELEMENTS; i++)
    data[i] = value;
  tl_device_buffer *buffer;
  tl_event *done;
  OK(tl_device_buffer_create(client, "fp32", ELEMENTS, NULL, &buffer));
  OK(tl_device_buffer_write(buffer, data, BYTES, &done));
  await(done);
  return buffer;
}

static float last_of(const tl_device_buffer *buffer) {
  float data[ELEMENTS];
  tl_event *done;
  OK(tl_device_buffer_read(buffer, data, BYTES, &done));
  await(done);
  return data[ELEMENTS - 1];
}

static double number(tl_facts *facts, const char *path) {
  double value;
  OK(tl_facts_number(facts, path, &value));
  return value;
}

static double of_client(const char *path) {
  tl_facts *facts;
  OK(tl_client_describe(client, &facts));
  double value = number(facts, path);
  tl_facts_destroy(facts);
  return value;
}

static tl_error *execute(const char *const *options, tl_device_buffer *x, tl_device_buffer *y,
                         tl_device_buffer **result, tl_event **done) {
  tl_device_buffer *outputs[2] = {0};
  tl_error *error = tl_client_execute(client, executable, options, (tl_device_buffer *[]){x, y},
                                      outputs, 2, done);
  ck_assert_ptr_null(outputs[0]);
  *result = outputs[1];
  return error;
}

START_TEST(a_ranked_plan_can_be_compiled) {
  tl_facts *plans, *compiled;
  size_t count;
  const char *second, *used;
  char option[200];
  OK(tl_source_plan(source, hardware, OPTIONS("arg=scale=2", "top-k=2", "reserve=1KiB"), &plans));
  OK(tl_facts_count(plans, "plans", &count));
  ck_assert_int_eq(count, 2);
  ck_assert(number(plans, "bound_us") <= number(plans, "plans.0.model_us"));
  OK(tl_facts_text(plans, "plans.1.plan", &second));
  snprintf(option, sizeof option, "plan=%s", second);
  tl_executable_destroy(executable);
  OK(tl_source_compile(source, hardware, OPTIONS("arg=scale=2", option), &executable));
  OK(tl_executable_describe(executable, &compiled));
  OK(tl_facts_text(compiled, "plan", &used));
  ck_assert_str_eq(used, second);
  ck_assert(!number(compiled, "tensors.0.written") && number(compiled, "tensors.1.written"));
  FAILS(tl_facts_text(plans, "plans.2.plan", &used), TL_ERROR_USAGE, "has 2 items");
  FAILS(tl_facts_text(plans, "bound_us", &used), TL_ERROR_USAGE, "not text");
  FAILS(tl_facts_count(plans, "plnas", &count), TL_ERROR_USAGE, "did you mean 'plans'");
  tl_facts_destroy(plans);
  tl_facts_destroy(compiled);
}
END_TEST

START_TEST(runs_follow_each_other_and_leave_their_inputs) {
  tl_device_buffer *x = filled(3), *y = filled(1), *once, *twice;
  tl_event *done;
  tl_facts *facts;
  int is_ready;
  OK(execute(NULL, x, y, &once, NULL));
  OK(execute(OPTIONS("arg=scale=-1"), x, once, &twice, &done));
  tl_device_buffer_destroy(x);
  tl_device_buffer_destroy(once);
  tl_executable_destroy(executable);
  OK(tl_event_await(done, &facts));
  OK(tl_event_is_ready(done, &is_ready));
  ck_assert(is_ready && number(facts, "sim_us") > 0);
  ck_assert_float_eq(last_of(twice), 1 + 2 * 3 - 3);
  ck_assert_float_eq(last_of(y), 1);
  ck_assert_int_eq(of_client("memory.bytes_in_use"), 2 * BYTES);
  ck_assert_int_eq(of_client("memory.peak_bytes"), 4 * BYTES);
  ck_assert_int_eq(of_client("devices.0.cores"), 8);
  tl_facts_destroy(facts);
  tl_event_destroy(done);
  tl_device_buffer_destroy(y);
  tl_device_buffer_destroy(twice);
}
END_TEST

START_TEST(an_executables_c_is_compiled_once) {
  tl_device_buffer *x = filled(3), *once, *twice;
  OK(execute(NULL, x, NULL, &once, NULL));
  ck_assert_float_eq(last_of(once), 6);
  setenv("CC", "false", 1);
  OK(execute(OPTIONS("arg=scale=1"), x, once, &twice, NULL));
  ck_assert_float_eq(last_of(twice), 9);
  unsetenv("CC");
  tl_device_buffer_destroy(x);
  tl_device_buffer_destroy(once);
  tl_device_buffer_destroy(twice);
}
END_TEST

START_TEST(donation_takes_no_memory) {
  tl_device_buffer *x = filled(3), *y = filled(1), *result, *none;
  float data[ELEMENTS];
  FAILS(execute(OPTIONS("donate=x"), x, y, &none, NULL), TL_ERROR_USAGE, "does not write");
  FAILS(execute(OPTIONS("donate=y"), y, y, &none, NULL), TL_ERROR_USAGE, "cannot also be");
  FAILS(execute(OPTIONS("donate=y", "arg=scal=1"), x, y, &none, NULL), TL_ERROR_USAGE, "'scale'");
  OK(execute(OPTIONS("donate=y"), x, y, &result, NULL));
  FAILS(execute(NULL, x, y, &none, NULL), TL_ERROR_USAGE, "has been donated");
  FAILS(tl_device_buffer_read(y, data, BYTES, NULL), TL_ERROR_USAGE, "has been donated");
  ck_assert_float_eq(last_of(result), 7);
  tl_facts *facts;
  OK(tl_device_buffer_describe(y, &facts));
  ck_assert(number(facts, "donated") && number(facts, "size_bytes") == BYTES);
  tl_facts_destroy(facts);
  ck_assert_int_eq(of_client("memory.peak_bytes"), 2 * BYTES);
  tl_device_buffer_destroy(result);
  ck_assert_int_eq(of_client("memory.bytes_in_use"), BYTES);
  tl_device_buffer_destroy(x);
  tl_device_buffer_destroy(y);
}
END_TEST

START_TEST(a_failed_run_fails_what_follows) {
  tl_device_buffer *x = filled(3), *lost, *later;
  tl_event *done;
  float data[ELEMENTS];
  OK(execute(OPTIONS("timeout=1e-6"), x, NULL, &lost, NULL));
  OK(execute(NULL, x, lost, &later, NULL));
  OK(tl_device_buffer_read(later, data, BYTES, &done));
  FAILS(tl_event_await(done, NULL), TL_ERROR_RUN, "time-out");
  ck_assert_float_eq(last_of(x), 3);
  tl_event_destroy(done);
  tl_device_buffer_destroy(x);
  tl_device_buffer_destroy(lost);
  tl_device_buffer_destroy(later);
}
END_TEST

START_TEST(an_executable_survives_as_bytes) {
  const void *data;
  size_t size_bytes;
  tl_executable *loaded;
  OK(tl_executable_serialize(executable, &data, &size_bytes));
  char *copy = malloc(size_bytes);
  memcpy(copy, data, size_bytes);
  tl_executable_destroy(executable);
  OK(tl_executable_deserialize(copy, size_bytes, &executable));
  FAILS(tl_executable_deserialize(copy, size_bytes - 1, &loaded), TL_ERROR_INPUT, "cut short");
  FAILS(tl_executable_deserialize(copy, 3, &loaded), TL_ERROR_INPUT, "no executable");
  copy[size_bytes / 2] ^= 1;
  FAILS(tl_executable_deserialize(copy, size_bytes, &loaded), TL_ERROR_INPUT, "damaged");
  free(copy);

  const char *manifest;
  OK(tl_executable_file(executable, "manifest.json", &manifest, &size_bytes));
  ck_assert(strlen(manifest) == size_bytes && strstr(manifest, "axpy"));
  tl_device_buffer *x = filled(3), *result;
  OK(execute(NULL, x, NULL, &result, NULL));
  ck_assert_float_eq(last_of(result), 6);
  tl_device_buffer_destroy(x);
  tl_device_buffer_destroy(result);
}
END_TEST

START_TEST(misuse_of_the_compiler_is_an_error) {
  tl_hardware *other;
  tl_source *broken;
  tl_executable *none;
  FAILS(tl_hardware_create("wormhole-n15", NULL, &other), TL_ERROR_INPUT, "'wormhole-n150'");
  FAILS(tl_hardware_create(NULL, NULL, &other), TL_ERROR_USAGE, "`name_or_path` is NULL");
  FAILS(tl_source_compile(source, hardware, NULL, NULL), TL_ERROR_USAGE, "`executable` is NULL");
  FAILS(tl_source_compile(source, (tl_hardware *)source, NULL, &none), TL_ERROR_USAGE, "no such");
  FAILS(tl_source_compile(source, hardware, NULL, &none), TL_ERROR_INPUT, "lacks the argument");
  FAILS(tl_source_compile(source, hardware, OPTIONS("fidelty=lofi"), &none), TL_ERROR_USAGE,
        "did you mean 'fidelity'");
  FAILS(tl_source_compile(source, hardware, OPTIONS("approximate=0"), &none), TL_ERROR_USAGE,
        "takes no value");
  FAILS(tl_executable_open("docs", &none), TL_ERROR_INPUT, "no folder from");
  FAILS(tl_source_create("cut.mlirbc", "ML\xefR\x0d", 5, &broken), TL_ERROR_INPUT, "bytecode");
  OK(tl_source_create("cut.mlir", program, 200, &broken));
  FAILS(tl_source_compile(broken, hardware, NULL, &none), TL_ERROR_INPUT, "cut.mlir:");
  tl_source_destroy(broken);
  tl_source_destroy(broken);
  FAILS(tl_source_compile(broken, hardware, NULL, &none), TL_ERROR_USAGE, "has been destroyed");
  ck_assert(!none && !other);
}
END_TEST

START_TEST(a_destroyed_handle_never_names_a_later_object) {
  for (int i = 0; i < 20; i++) {
    tl_device_buffer *old = filled(1);
    float data[ELEMENTS];
    tl_device_buffer_destroy(old);
    tl_device_buffer *later = filled(2);
    FAILS(tl_device_buffer_read(old, data, BYTES, NULL), TL_ERROR_USAGE, "has been destroyed");
    tl_device_buffer_destroy(old);
    ck_assert_float_eq(last_of(later), 2);
    tl_device_buffer_destroy(later);
  }
}
END_TEST

START_TEST(misuse_of_the_runtime_is_an_error) {
  tl_client *other;
  tl_device_buffer *buffer, *none;
  char data[8];
  FAILS(tl_client_create(hardware, OPTIONS("device=gpu"), &other), TL_ERROR_USAGE, "metalium");
  FAILS(tl_device_buffer_create(client, "bfp8", 1, NULL, &none), TL_ERROR_USAGE, "cannot hold");
  FAILS(tl_device_buffer_create(client, "i8", SIZE_MAX, NULL, &none), TL_ERROR_USAGE, "2^40");
  FAILS(tl_device_buffer_create(client, "i64", 1ul << 40, NULL, &none), TL_ERROR_INPUT, "no room");
  OK(tl_device_buffer_create(client, "i32", ELEMENTS, NULL, &buffer));
  FAILS(tl_device_buffer_read(buffer, data, sizeof data, NULL), TL_ERROR_USAGE, "4096 bytes");
  FAILS(execute(NULL, buffer, NULL, &none, NULL), TL_ERROR_USAGE, "1024 of i32");
  FAILS(execute(NULL, NULL, NULL, &none, NULL), TL_ERROR_USAGE, "needs a buffer for 'x'");
  FAILS(tl_client_execute(client, executable, NULL, &buffer, &none, 1, NULL), TL_ERROR_USAGE,
        "has 2 tensors");
  tl_device_buffer_destroy(buffer);
  FAILS(execute(NULL, buffer, NULL, &none, NULL), TL_ERROR_USAGE, "`inputs[0]` has been destroyed");
  OK(tl_client_create(hardware, NULL, &other));
  OK(tl_device_buffer_create(other, "fp32", ELEMENTS, NULL, &buffer));
  FAILS(execute(NULL, buffer, NULL, &none, NULL), TL_ERROR_USAGE, "another client's");
  tl_client_destroy(other);
  tl_device_buffer_destroy(buffer);
  FAILS(tl_event_await(NULL, NULL), TL_ERROR_USAGE, "`event` is NULL");
  ck_assert_int_eq(of_client("memory.bytes_in_use"), 0);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, a_ranked_plan_can_be_compiled);
  tcase_add_test(tests, runs_follow_each_other_and_leave_their_inputs);
  tcase_add_test(tests, an_executables_c_is_compiled_once);
  tcase_add_test(tests, donation_takes_no_memory);
  tcase_add_test(tests, a_failed_run_fails_what_follows);
  tcase_add_test(tests, an_executable_survives_as_bytes);
  tcase_add_test(tests, misuse_of_the_compiler_is_an_error);
  tcase_add_test(tests, a_destroyed_handle_never_names_a_later_object);
  tcase_add_test(tests, misuse_of_the_runtime_is_an_error);
}
