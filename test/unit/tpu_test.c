// The simulated TPU's layout, results and time.
#include "tpu_fixture.h"

#include <math.h>

static outcome run_correct_case(const kernel_case *kernel) {
  outcome run = run_case(kernel);
  ck_assert_msg(run.ran, "%s", tl_job_error(run.job));
  return run;
}

static double cycles_of(const char *hardware, const char *body) {
  outcome run = run_correct_case(&(kernel_case){body, NULL, hardware, {.timing_only = true}});
  double cycles = run.result.time_us * run.machine->clock_ghz * 1e3 - run.machine->launch_cycles;
  tl_job_destroy(run.job);
  return cycles;
}

static const tl_machine *machine_named(tl_job *job, const char *name) {
  const tl_machine *machine;
  ck_assert(tl_machine_load_with(job, name, NULL, 0, &machine));
  return machine;
}

START_TEST(narrow_rows_share_words_and_tiles_are_padded) {
  enum { ROWS = 20, COLUMNS = 130, TILE = 2048 };
  static int16_t host[ROWS * COLUMNS], back[ROWS * COLUMNS], pages[128 * 256];
  for (int i = 0; i < ROWS * COLUMNS; i++)
    host[i] = (int16_t)i;
  tl_layout layout = {TL_AS_I16, TL_AS_I16, true, ROWS * COLUMNS, 1, ROWS, COLUMNS, 4096, true};
  ck_assert_ptr_null(tl_layout_problem(&layout));
  ck_assert_int_eq(tl_layout_pages(&layout), 16);
  tl_layout_to_device(&layout, host, pages, 0xff);
  ck_assert_int_eq(pages[1], COLUMNS);
  ck_assert_int_eq(pages[2], 1);
  ck_assert_int_eq(pages[256], 2 * COLUMNS);
  ck_assert_int_eq(pages[TILE], 128);
  ck_assert_int_eq(pages[TILE + 4], -1);
  ck_assert_int_eq(pages[2 * TILE], 16 * COLUMNS);
  tl_layout_from_device(&layout, pages, back);
  ck_assert_mem_eq(host, back, sizeof host);
}
END_TEST

START_TEST(products_are_summed_in_fp32_and_fresh_memory_is_poison) {
  outcome run = run_correct_case(
      &(kernel_case){"SYNC(IN(0)); tl_store(v0, tl_dot_transposed(tl_load(v0), tl_load(v0)));"
                     "SYNC(OUT(0)); SYNC(OUT(1));"});
  for (int row = 0; row < 128; row += 5) {
    float sum = 0;
    for (int k = 0; k < 128; k++)
      sum += tl_bf16_to_float(run.x[row * SIDE + k]) * tl_bf16_to_float(run.x[3 * SIDE + k]);
    ck_assert_int_eq(run.y[row * SIDE + 3], tl_float_to_bf16(sum));
  }
  ck_assert(isnan(tl_bf16_to_float(run.y[128 * SIDE])));
  tl_job_destroy(run.job);
}
END_TEST

// The cores alternate: by single elements, then by spans of 3, of 300 and of 600.
START_TEST(two_cores_write_neighbouring_elements) {
  outcome run = run_correct_case(&(kernel_case){
      "tl_staging staging = tl_begin_staging();"
      "tl_flat flat = {&staging, z, tl_flat_vmem(\"stage\", \"bf16\", 1, 256),"
      "  .run = tl_smem(\"run\", \"bf16\", 256), .line = tl_smem(\"line\", \"bf16\", 256)};"
      "tl_ref own = tl_flat_vmem(\"own\", \"bf16\", 1, 8192);"
      "for (int i = 0; i < 8192; i++) tl_set_real(own, i, i % 251 + 1);"
      "for (int i = ME; i < 300; i += 2)"
      "  tl_set_real(flat.run, tl_stage_element(&flat, i), i % 251 + 1);"
      "for (int at = 300, n = 0, size; at < 6000; at += size) {"
      "  size = at < 600 ? 3 : at < 2400 ? 300 : 600;"
      "  if (n++ % 2 != ME) continue;"
      "  tl_ref span = tl_ds(own, at < 4800 ? at : at + 251, size);"
      "  tl_start_write(&flat, at, span, sem); tl_wait_write(&flat, at, span, sem);"
      "} tl_flush_elements(&flat); tl_pass_turn(&staging);",
      NULL,
      "tpu-v4",
      {.random_timing = _i > 0, .seed = _i}});
  for (int i = 0; i < FLAT_ELEMENTS; i++)
    if (tl_bf16_to_float(run.z[i]) != (float)(i < 6000 ? i % 251 + 1 : 0))
      ck_abort_msg("element %d is %g", i, tl_bf16_to_float(run.z[i]));
  tl_job_destroy(run.job);
}
END_TEST

START_TEST(a_chip_starts_with_its_shard_alone) {
  outcome run = run_correct_case(
      &(kernel_case){"tl_sync_copy(ME ? tl_shard(0) : tl_tiles(x, 0, 2, 0, 8), tl_shard(1), sem);",
                     NULL, "tpu-v5e-2x2"});
  ck_assert(isnan(tl_bf16_to_float(run.y[0])));
  ck_assert_mem_eq(run.y + 256 * SIDE, run.x + 256 * SIDE, sizeof *run.x * 768 * SIDE);
  tl_job_destroy(run.job);
}
END_TEST

START_TEST(a_chips_cores_share_its_hbm) {
  tl_job *job = tl_job_create();
  const tl_machine *machine = machine_named(job, "tpu-v4");
  const char *read = "tl_sync_copy(x, tl_vmem(\"all\", \"bf16\", 1, 1024, 1024), sem);";
  double cycles = cycles_of("tpu-v4", read);
  const tl_offchip_memory *hbm = &machine->offchip;
  double streaming = 2.0 * sizeof(uint16_t) * SIDE * SIDE /
                     (hbm->banks_per_chip * hbm->bank_bytes_per_cycle * hbm->read_efficiency);
  ck_assert_double_eq_tol(cycles, streaming + hbm->latency_cycles + machine->movers[0].issue_cycles,
                          16);
  tl_job_destroy(job);
}
END_TEST

// Chip 0 sends to chip 3 by way of chip 1, which may be sending to it too.
START_TEST(remote_copies_contend_for_links) {
#define TO_THE_LAST(senders)                                                                       \
  "tl_semaphore in = tl_dma_semaphores(\"in\", 4); tl_meet_chips(4);"                              \
  "for (int from = 0; from < 3; from++) {"                                                         \
  "  tl_dma copy = tl_async_remote_copy(tl_shard(0), tl_tiles(y, 2 * from, 2, 0, 8), sem,"         \
  "                                     in + from, 3);"                                            \
  "  if (!(" senders ")) continue;"                                                                \
  "  if (ME == from) { tl_start(copy); tl_wait_send(copy); }"                                      \
  "  if (ME == 3) tl_wait_recv(copy);"                                                             \
  "}"
  tl_job *job = tl_job_create();
  const tl_machine *machine = machine_named(job, "tpu-v5e-2x2");
  double apart = cycles_of("tpu-v5e-2x2", TO_THE_LAST("from != 1"));
  double together = cycles_of("tpu-v5e-2x2", TO_THE_LAST("from != 2"));
  double one_shard = 0;
  for (int i = 0; i < machine->link_count; i++)
    if (machine->links[i].network == machine->chip_network)
      one_shard = sizeof(uint16_t) * 256.0 * SIDE / machine->links[i].bytes_per_cycle;
  ck_assert_double_gt(apart, one_shard);
  ck_assert_double_lt(apart, 2 * one_shard);
  ck_assert_double_gt(together, 2 * one_shard);
  tl_job_destroy(job);
}
END_TEST

START_TEST(a_product_pays_for_fill_weights_padding_and_fp32) {
#define PRODUCT(format, rows)                                                                      \
  "tl_ref w = tl_vmem(\"w\", \"" format "\", 1, " rows ", 128);"                                   \
  "tl_store(w, tl_dot(tl_load(w), tl_load(v0)));"
  tl_job *job = tl_job_create();
  const tl_machine *machine = machine_named(job, "tpu-v5e");
  double narrow = cycles_of("tpu-v5e", PRODUCT("bf16", "1024"));
  const tl_matrix_unit *unit = &machine->matrix;
  double streaming = 8 * unit->product_cycles[TL_HIFI4];
  double once = unit->fill_cycles + unit->weight_load_cycles;
  // The second busiest unit stores the tall results, and loads the weights for the short one.
  double stores = unit->exposed_share * 1024 * 128 / unit->pack_bytes_per_cycle;
  double loads = unit->exposed_share * (16 + 128) * 128 * 2 / unit->unpack_bytes_per_cycle;
  ck_assert_double_eq_tol(narrow, streaming + once + 2 * stores, 1e-3);
  ck_assert_double_eq_tol(cycles_of("tpu-v5e", PRODUCT("fp32", "1024")),
                          streaming * unit->fp32_passes + once + 4 * stores, 1e-3);
  ck_assert_double_eq_tol(cycles_of("tpu-v5e", PRODUCT("bf16", "16")),
                          unit->weight_load_cycles + once + loads, 1e-3);
  double padded = cycles_of("tpu-v6e", PRODUCT("bf16", "1024"));
  ck_assert_double_gt(padded,
                      4 * 8 * machine_named(job, "tpu-v6e")->matrix.product_cycles[TL_HIFI4]);
  tl_job_destroy(job);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_test(tests, narrow_rows_share_words_and_tiles_are_padded);
  tcase_add_test(tests, products_are_summed_in_fp32_and_fresh_memory_is_poison);
  tcase_add_loop_test(tests, two_cores_write_neighbouring_elements, 0, 3);
  tcase_add_test(tests, a_chip_starts_with_its_shard_alone);
  tcase_add_test(tests, a_chips_cores_share_its_hbm);
  tcase_add_test(tests, remote_copies_contend_for_links);
  tcase_add_test(tests, a_product_pays_for_fill_weights_padding_and_fp32);
}
