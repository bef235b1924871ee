// Each case plants one mistake, and names what the simulator must say about it.
#include "sim_fixture.h"

#define SHARED(sending) "REPEAT(1) {" SHARE(sending) "}" SETTLE
#define DRAIN "cb_wait_front(IN, 1); cb_pop_front(IN, 1);"

static const kernel_case mistakes[] = {
    // Barriers.
    {FETCH("0") PUSH, START COPY, WRITE("0"),
     "core (0, 0), thread `reader`: pushes buffer `in` while a read*noc_async_read_barrier"},
    {FETCH("0") "tl_l1_load(BACK, 4);", .message = "loads from buffer `in` while a read"},
    {FETCH("0") FETCH("1"), .message = "reads into buffer `in` while a read"},
    {READ("0"), START COPY, STORE("0") "cb_pop_front(OUT, 1);",
     "thread `writer`: pops buffer `out` while a write"},
    {"noc_async_write(SCRATCH, Y(0), 64); tl_l1_store(SCRATCH + 60, 0, 4);",
     .message = "stores to buffer `spare` while a write"},
    {FETCH("0"), .message = "ends with reads under way (buffer `in`)"},
    {"noc_async_write(SCRATCH, Y(0), 64);" FLUSH, .message = "ends with writes under way"},
    {"noc_semaphore_inc(FIRST(get_semaphore(0)), 1);", .message = "ends with increments"},
    {"if (ME == 0) { tl_multicast_linked(SCRATCH, ALL(SCRATCH), 64, 1);" FETCH("0") "}", .cores = 2,
     .message = "follows a linked multicast with a transfer to another place"},
    {"if (ME == 0) { tl_multicast_linked(SCRATCH, ALL(SCRATCH), 64, 1);" SETTLE "}", .cores = 2,
     .message = "ends after a linked multicast"},

    // Queues.
    {FETCH("0") LANDED, START COPY, WRITE("0"),
     "deadlock: core (0, 0), thread `compute` waits for 1 pushed tiles in buffer `in`*"
     "thread `reader` has finished*meanwhile*thread `writer`"},
    {"REPEAT(9) {" READ("i") "}", "cb_wait_front(IN, 1); cb_wait_front(OUT, 1);",
     .message = "thread `reader` waits for 1 free tiles*no thread has ever reserved it"},
    {"cb_reserve_back(OUT, 1); cb_wait_front(IN, 1);",
     .writer = "cb_reserve_back(IN, 1); cb_wait_front(OUT, 1);",
     .message = "`reader` waits*`writer` waits*`reader`, and that closes the cycle"},
    {READ("0") "cb_reserve_back(IN, 1);", DRAIN,
     .message = "1 tiles of buffer `in` reserved and never pushed"},
    {"noc_semaphore_inc(FIRST(get_semaphore(VALID)), 1);" SETTLE,
     .message = "signals semaphore `valid` of core (0, 0), which never waits"},
    {"noc_semaphore_inc(FIRST(get_semaphore(VALID)), 1);" SETTLE
     "noc_semaphore_set(tl_semaphore(VALID), 0);",
     .message = "sets semaphore `valid`, and so loses a signal"},
    {READ("0"), .message = "ends with 1 tiles of buffer `in` pushed and never popped"},
    {PUSH, .message = "pushes 1 tiles of buffer `in` after it has reserved 0"},
    {"cb_reserve_back(IN, 5);", .message = "reserves 5 tiles of buffer `in`, which has room for 4"},
    {"cb_reserve_back(IN, 3); cb_push_back(IN, 3);", .message = "the count must divide"},
    {"REPEAT(3) {" READ("i") "} cb_reserve_back(IN, 2); cb_push_back(IN, 2);",
     "REPEAT(3) {" DRAIN "}", .message = "wraps past its 4 tiles"},
    {READ("0"), .writer = READ("1"), .message = "back of buffer `in`, which belongs to thread"},
    {"cb_reserve_back(7, 1);", .message = "buffer 7, which the manifest does not declare"},

    // Addresses.
    {"noc_async_read(X(0), BACK, 2048);", .message = "buffer `in`, which it has not reserved"},
    {"noc_async_read(X(0), SCRATCH + 16, 64);", .message = "`spare` with a misaligned transfer"},
    {"noc_async_write(SCRATCH + 8, Y(0), 8);", .message = "modulo 16 bytes"},
    {"noc_async_read(X(0), SCRATCH, 0);", .message = "length of zero"},
    {"tl_l1_load(SCRATCH + 2, 4);", .message = "it takes 1, 2 or 4, aligned"},
    {"tl_l1_fill(64, 0, 4);", .message = "local address 64, which is in no buffer"},
    {"tl_l1_fill(SCRATCH, 0, -1);", .message = "of buffer `spare`, which has 1048576"},
    {"tl_l1_copy(SCRATCH + 4, SCRATCH, 8);", .message = "overlapping"},
    {"noc_async_read(X(0), SCRATCH, 4096);", .message = "outside a page of tensor `x`"},
    {"noc_async_read(INDEX(32), SCRATCH, 4);", .message = "`index`, past its 8 elements"},
    {"noc_async_read(INDEX(0), SCRATCH, 32);" LANDED FETCH("tl_l1_load(SCRATCH + 24, 4)"),
     .message = "goes outside tensor `x`: tile 512 of 512"},
    {"noc_async_write(SCRATCH, X(0), 64);",
     .message = "`x`, which the manifest says is not written"},
    {"get_noc_addr(0, 0, SCRATCH);", .message = "not the network position along x"},

    // Multicast.
    {SHARED(AWAIT_RECEIVERS MULTICAST("3") FLUSH ANNOUNCE), DRAIN, .cores = 3,
     .message = "core (0, 0), thread `reader`: multicasts `in` with a count of 3*holds 2 cores"},
    {SHARED(AWAIT_RECEIVERS MULTICAST("2") ANNOUNCE), .cores = 3,
     .message = "pushes buffer `in` while data from core (0, 0), thread `reader` may still be"},
    {"if (ME == 0) {" FETCH("0") LANDED MULTICAST("2") "}", .cores = 3,
     .message = "buffer `in` of core (1, 0), which has not reserved"},
    {SHARED(AWAIT_RECEIVERS MULTICAST("2") FLUSH), DRAIN, .cores = 3,
     .message = "deadlock: core (1, 0)*semaphore `valid` to be 1, and it is 0"},
    {"cb_reserve_back(IN, 1);" MULTICAST("0"), .message = "no other core"},
    {"tl_multicast_address(tl_arg(6), tl_arg(4), tl_arg(5), tl_arg(4), SCRATCH);", .cores = 3,
     .message = "lowest corner first"},
    {"if (ME == 0) {" ANNOUNCE "noc_semaphore_set(tl_semaphore(VALID), 0); }", .cores = 3,
     .message = "changes semaphore `valid` while it is being multicast"},
    {"if (ME == 0) {" ANNOUNCE SETTLE "}", .writer = "if (ME == 0) {" ANNOUNCE SETTLE "}",
     .cores = 3, .writer_shares_network = true, .message = "two threads hang the chip"},
    {ANNOUNCE, .cores = 3, .setting = "network.multicast=false", .message = "cannot multicast"},

    // Compute.
    {READ("0"), START "copy_tile_init(IN);" TAKE "copy_tile(IN, 0, 4);",
     .message = "core (0, 0), thread `compute`: DST overflow*buffer `in` in register 4*holds 4"},
    {READ("0"),
     START "tl_matmul_init(IN, IN, 0, 3, 3, 1);" TAKE "matmul_block(IN, IN, 0, 0, 0, 0, 3, 3, 1);",
     .narrow = true, .message = "DST overflow*register 8*holds 8"},
    {.compute = START "tile_regs_acquire(); tl_vector_add(0, 4);", .message = "DST overflow"},
    {.compute = START "tile_regs_acquire(); tile_regs_wait();", .message = "need tile_regs_commit"},
    {.compute = START "tile_regs_acquire();", .message = "ends while it holds the DST"},
    {.compute = START "tl_vector_exp(0);", .message = "outside tile_regs_acquire"},
    {.compute = START "tl_pack_tile(0, OUT, 0);", .message = "`out` outside tile_regs_wait"},
    {.compute = "copy_tile_init(IN);", .message = "before tl_compute_init"},
    {READ("0"), START "add_tiles_init(IN, IN);" TAKE "mul_tiles(IN, IN, 0, 0, 0);",
     .message = "does mul on buffer `in` without its init; the last init was for add"},
    {READ("0"), "tl_compute_init(SPARE, IN, OUT);" COPY,
     .message = "unpacks buffer `in`, which holds bf16, as fp32; call tl_reconfig_data_format"},
    {READ("0"), "tl_compute_init(IN, IN, SPARE);" COPY, .message = "pack_reconfig_data_format"},
    {READ("0"), START "copy_tile_init(IN);" TAKE "copy_tile(IN, 1, 0);",
     .message = "unpacks tile 1 of buffer `in` after it has waited for 1"},
    {.compute = START "tl_tilize_init(IN, 1, OUT); copy_tile_init(IN);",
     .message = "before the uninit of its tilize"},
    {.compute = "noc_async_read_barrier();", .message = "only a mover"},

    // Kernels that are broken as C.
    {"for (;;) {}", .options.timeout_seconds = 1.5, .message = "thread `reader`*the time-out"},
    {"__builtin_trap();", .message = "thread `reader`: crashed"},
    {"no_such_call();", .message = "could not compile*no_such_call"},
};

static void check_message(tl_job *job, const char *pattern) {
  const char *error = tl_job_error(job), *rest = error;
  char *parts = tl_copy_string(job->arena, pattern, strlen(pattern));
  for (char *part; rest && (part = strsep(&parts, "*"));)
    rest = strstr(rest, part);
  ck_assert_msg(rest, "expected: %s\nbut got: %s", pattern, error);
  ck_assert_int_eq(job->status, TL_RUN_FAILED);
}

// The rules hold with data and without.
START_TEST(mistakes_are_named) {
  kernel_case kernel = mistakes[_i / 2];
  kernel.options.timing_only = _i % 2;
  outcome run = run_case(&kernel);
  ck_assert_msg(!run.ran, "expected: %s", kernel.message);
  check_message(run.job, kernel.message);
  tl_job_destroy(run.job);
}
END_TEST

START_TEST(an_error_is_at_the_kernels_line_and_changes_no_tensor) {
  outcome run =
      run_case(&(kernel_case){READ("0"), START COPY, WRITE("0") "\n\ncb_pop_front(OUT, 1);"});
  tl_location location = run.job->diagnostics.items[run.job->diagnostics.count - 1].location;
  ck_assert_str_eq(location.file, "writer.c");
  ck_assert_int_eq(location.line, 3);
  ck_assert_int_eq(run.y[0], 0);
  tl_job_destroy(run.job);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, mistakes_are_named, 0, 2 * TL_LENGTH(mistakes));
  tcase_add_test(tests, an_error_is_at_the_kernels_line_and_changes_no_tensor);
}
