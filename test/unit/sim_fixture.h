// Runs small hand-written kernels on the simulator. They all have one manifest: tensors `x` and
// `y` of 512 bf16 tiles, a table `index` of 8 words, three buffers and two semaphores.
#ifndef TL_TEST_SIM_FIXTURE_H
#define TL_TEST_SIM_FIXTURE_H

#include "hw/hw.h"
#include "runtime/device.h"
#include "support/number.h"
#include "support/resource.h"
#include "unit.h"

enum { TENSOR_ELEMENTS = 512 * 1024 };

typedef struct {
  const char *reader, *compute, *writer; // statements; NULL for none
  const char *message;                   // what the error must contain, in parts split by `*`
  int cores;                             // in a row; 0 means 1
  const char *setting;                   // of the machine
  bool writer_shares_network, narrow;
  tl_run_options options;
} kernel_case;

typedef struct {
  tl_job *job;
  const tl_machine *machine;
  bool ran;
  tl_run_result result;
  uint16_t *x, *y;
} outcome;

static const char manifest_text[] =
    "{'format': 'tileloom-manifest', 'version': 1, 'name': 'test', 'hardware': 'wormhole-n150',"
    " 'target': 'tenstorrent', 'architecture': 'wormhole_b0', 'storages': ["
    "  {'name': 'x', 'dtype': 'bf16', 'format': 'bf16', 'elements': 524288, 'layout': 'tiles',"
    "   'view': [1, 16384, 32], 'page_bytes': 2048, 'read': true},"
    "  {'name': 'y', 'dtype': 'bf16', 'format': 'bf16', 'elements': 524288, 'layout': 'tiles',"
    "   'view': [1, 16384, 32], 'page_bytes': 2048, 'written': true},"
    "  {'name': 'index', 'dtype': 'i32', 'format': 'i32', 'elements': 8, 'layout': 'rows',"
    "   'view': [1, 1, 16], 'page_bytes': 64, 'read': true, 'steers': true}],"
    " 'kernels': [{'name': 'test', 'plan': '', 'cores': [%d, 1], 'fidelity': 'hifi4',"
    "  'wide_accumulator': %s, 'semaphores': ['ready', 'valid'], 'buffers': ["
    "   {'name': 'in', 'index': 0, 'format': 'bf16', 'layout': 'tiles', 'tiles': 4,"
    "    'tile_bytes': 2048, 'address': 102400},"
    "   {'name': 'out', 'index': 1, 'format': 'bf16', 'layout': 'tiles', 'tiles': 4,"
    "    'tile_bytes': 2048, 'address': 112640},"
    "   {'name': 'spare', 'index': 2, 'format': 'fp32', 'layout': 'scratch', 'tiles': 256,"
    "    'tile_bytes': 4096, 'address': 122880}],"
    "  'arguments': [{'coordinate': 0}, {'storage': 'x'}, {'storage': 'y'}, {'storage': 'index'},"
    "   {'network_position': [1, 0]}, {'network_position': [0, 0]}, {'network_position': [0, %d]}],"
    "  'threads': [{'name': 'reader', 'source': 'reader.c', 'mover': 0, 'network': 0},"
    "   {'name': 'compute', 'source': 'compute.c'},"
    "   {'name': 'writer', 'source': 'writer.c', 'mover': 1, 'network': %d}]}]}";

static const char prelude[] =
    "#include \"tileloom_kernel.h\"\n"
    "enum { IN, OUT, SPARE, READY = 0, VALID };\n"
    "#define ME tl_arg(0)\n"
    "#define X(page) tl_page_address(tl_dram(tl_arg(1), 2048), page, 0)\n"
    "#define Y(page) tl_page_address(tl_dram(tl_arg(2), 2048), page, 0)\n"
    "#define INDEX(offset) tl_page_address(tl_dram(tl_arg(3), 64), 0, offset)\n"
    "#define FIRST(address) get_noc_addr(tl_arg(5), tl_arg(4), address)\n"
    "#define ALL(at) tl_multicast_address(tl_arg(5), tl_arg(4), tl_arg(6), tl_arg(4), at)\n"
    "#define BACK get_write_ptr(IN)\n"
    "#define SCRATCH get_write_ptr(SPARE)\n"
    "#define REPEAT(n) for (uint32_t i = 0; i < (n); i++)\n";

static inline void add_thread(tl_arena *arena, tl_files *files, const char *name,
                              const char *body) {
  tl_files_add_text(arena, files, name,
                    tl_format(arena, "%s#line 1\nTL_KERNEL { %s }\n", prelude, body ? body : ""));
}

static inline tl_files files_for(tl_arena *arena, const kernel_case *kernel) {
  int cores = kernel->cores ? kernel->cores : 1;
  tl_files files = {0};
  char *manifest = tl_format(arena, manifest_text, cores, kernel->narrow ? "false" : "true",
                             cores - 1, !kernel->writer_shares_network);
  for (char *quote = manifest; (quote = strchr(quote, '\''));)
    *quote = '"';
  tl_files_add_text(arena, &files, TL_MANIFEST_FILE, manifest);
  tl_files_add_text(arena, &files, "tileloom_kernel.h",
                    tl_resource_text("lib/emit/resources/tileloom_kernel.h"));
  add_thread(arena, &files, "reader.c", kernel->reader);
  add_thread(arena, &files, "compute.c", kernel->compute);
  add_thread(arena, &files, "writer.c", kernel->writer);
  return files;
}

// `x` holds small whole numbers, and `y` starts as zeros.
static inline outcome run_case(const kernel_case *kernel) {
  outcome run = {tl_job_create()};
  tl_arena *arena = run.job->arena;
  int32_t index[8] = {3, 1, 4, 1, 5, 9, 512, -1};
  run.x = TL_NEW_ARRAY(arena, uint16_t, TENSOR_ELEMENTS);
  run.y = TL_NEW_ARRAY(arena, uint16_t, TENSOR_ELEMENTS);
  for (int i = 0; i < TENSOR_ELEMENTS; i++)
    run.x[i] = tl_float_to_bf16((float)(i * 7 % 11 - 5));
  ck_assert_msg(tl_machine_load_with(run.job, "wormhole-n150", &kernel->setting,
                                     kernel->setting != NULL, &run.machine),
                "%s", tl_job_error(run.job));
  bool with_data = !kernel->options.timing_only;
  void *data[] = {with_data ? run.x : NULL, with_data ? run.y : NULL, index};
  tl_files files = files_for(arena, kernel);
  run.ran = tl_device_run(run.job, tl_device_find(run.job, "sim"), &files, run.machine,
                          &(tl_contents){data}, &kernel->options, &run.result);
  return run;
}

static inline outcome run_correct_case(const kernel_case *kernel) {
  outcome run = run_case(kernel);
  ck_assert_msg(run.ran, "%s", tl_job_error(run.job));
  return run;
}

// The pieces of a correct program that moves one tile through each thread.
#define FETCH(page) "cb_reserve_back(IN, 1); noc_async_read(X(" page "), BACK, 2048);"
#define LANDED "noc_async_read_barrier();"
#define PUSH "cb_push_back(IN, 1);"
#define READ(page) FETCH(page) LANDED PUSH
#define START "tl_compute_init(IN, IN, OUT);"
#define TAKE "cb_wait_front(IN, 1); tile_regs_acquire();"
#define GIVE                                                                                       \
  "tile_regs_commit(); cb_reserve_back(OUT, 1); tile_regs_wait(); tl_pack_tile(0, OUT, 0);"        \
  "tile_regs_release(); cb_push_back(OUT, 1); cb_pop_front(IN, 1);"
#define COPY "copy_tile_init(IN);" TAKE "copy_tile(IN, 0, 0);" GIVE
#define STORE(page) "cb_wait_front(OUT, 1); noc_async_write(get_read_ptr(OUT), Y(" page "), 2048);"
#define WRITE(page) STORE(page) "noc_async_write_barrier(); cb_pop_front(OUT, 1);"

// The pieces of a multicast from the first of three cores.
#define AWAIT_RECEIVERS                                                                            \
  "noc_semaphore_wait(tl_semaphore(READY), 2); noc_semaphore_set(tl_semaphore(READY), 0);"
#define MULTICAST(count) "noc_async_write_multicast(BACK, ALL(BACK), 2048, " count ");"
#define FLUSH "noc_async_writes_flushed();"
#define ANNOUNCE                                                                                   \
  "noc_semaphore_set(tl_semaphore(VALID), 1);"                                                     \
  "noc_semaphore_set_multicast(get_semaphore(VALID), ALL(get_semaphore(VALID)), 2);"
#define RECEIVE                                                                                    \
  "cb_reserve_back(IN, 1); noc_semaphore_set(tl_semaphore(VALID), 0);"                             \
  "noc_semaphore_inc(FIRST(get_semaphore(READY)), 1); noc_semaphore_wait(tl_semaphore(VALID), 1);"
#define SHARE(sending) "if (ME == 0) {" FETCH("i") LANDED sending "} else {" RECEIVE "}" PUSH
#define SETTLE "noc_async_write_barrier(); noc_async_atomic_barrier();"

#endif
