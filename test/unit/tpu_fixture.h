// Runs small hand-written kernels on the simulated TPU. They all have one manifest: bf16 matrices
// `x` and `y` of 1024 x 1024, and a flat bf16 array `z` of 8192. A slice cuts each in four.
#ifndef TL_TEST_TPU_FIXTURE_H
#define TL_TEST_TPU_FIXTURE_H

#include "hw/hw.h"
#include "runtime/device.h"
#include "support/number.h"
#include "support/resource.h"
#include "unit.h"

enum { SIDE = 1024, FLAT_ELEMENTS = 8192 };

typedef struct {
  const char *body;
  const char *message;  // what the error must contain, in parts split by `*`
  const char *hardware; // every core runs the kernel; NULL means tpu-v5e
  tl_run_options options;
} kernel_case;

typedef struct {
  tl_job *job;
  const tl_machine *machine;
  bool ran;
  tl_run_result result;
  uint16_t *x, *y, *z;
} outcome;

static const char manifest_text[] =
    "{'format': 'tileloom-manifest', 'version': 1, 'name': 'test', 'hardware': '',"
    " 'target': 'tpu', 'architecture': '', 'storages': ["
    "  {'name': 'x', 'dtype': 'bf16', 'format': 'bf16', 'elements': 1048576, 'layout': 'tiles',"
    "   'view': [1, 1024, 1024], 'page_bytes': 4096, 'tiling': [8, 128], 'read': true %s},"
    "  {'name': 'y', 'dtype': 'bf16', 'format': 'bf16', 'elements': 1048576, 'layout': 'tiles',"
    "   'view': [1, 1024, 1024], 'page_bytes': 4096, 'tiling': [8, 128], 'written': true %s},"
    "  {'name': 'z', 'dtype': 'bf16', 'format': 'bf16', 'elements': 8192, 'layout': 'rows',"
    "   'view': [1, 1, 8192], 'page_bytes': 4096, 'tiling': [8, 128], 'written': true %s}],"
    " 'kernels': [{'name': 'test', 'plan': '', 'cores': [%s], 'fidelity': 'hifi4',"
    "  'buffers': [{'name': 'room', 'index': 0, 'format': 'fp32', 'layout': 'temporaries',"
    "   'tiles': 16, 'tile_bytes': 65536, 'address': 0}],"
    "  'arguments': [{'storage': 'x'}, {'storage': 'y'}, {'storage': 'z'}],"
    "  'threads': [{'name': 'core', 'source': 'core.c'}]}]}";

static const char matrix_shards[] =
    ", 'shards': {'shape': [1, 256, 1024], 'chips': [{'origin': [0, 0, 0]},"
    " {'origin': [0, 256, 0]}, {'origin': [0, 512, 0]}, {'origin': [0, 768, 0]}]}";
static const char flat_shards[] =
    ", 'shards': {'shape': [1, 1, 2048], 'chips': [{'origin': [0, 0, 0]},"
    " {'origin': [0, 0, 2048]}, {'origin': [0, 0, 4096]}, {'origin': [0, 0, 6144]}]}";

static const char prelude[] =
    "#include \"tileloom_tpu_slice.h\"\n"
    "#include \"tileloom_tpu_spans.h\"\n"
    "#define ME (tl_core_index() + tl_device_id())\n"
    "#define IN(i) tl_async_copy(tl_tiles(x, i, 1, 0, 1), tl_at(v, i), sem)\n"
    "#define OUT(i) tl_async_copy(tl_at(v, i), tl_tiles(y, i, 1, 0, 1), sem + 1)\n"
    "#define PUSH(to) tl_async_remote_copy(tl_shard(0), tl_shard(1), sem, sem + 1, to)\n"
    "#define SYNC(copy) tl_start(copy); tl_wait(copy)\n"
    "TL_KERNEL {\n"
    "const tl_ref x = tl_hbm(0), y = tl_hbm(1), z = tl_hbm(2);\n"
    "const tl_ref v = tl_vmem(\"v\", \"bf16\", 2, 128, 128), v0 = tl_at(v, 0), v1 = tl_at(v, 1);\n"
    "const tl_semaphore sem = tl_dma_semaphores(\"sem\", 2);\n"
    "const tl_semaphore flag = tl_regular_semaphores(\"flag\", 1);\n"
    "#line 1\n";

static inline tl_files files_for(tl_arena *arena, const tl_machine *machine, const char *body) {
  static const char *const headers[] = {"tileloom_tpu.h", "tileloom_tpu_rows.h",
                                        "tileloom_tpu_spans.h", "tileloom_tpu_slice.h"};
  bool is_slice = machine->chip_count > 1;
  const char *shards = is_slice ? matrix_shards : "";
  char *manifest = tl_format(arena, manifest_text, shards, shards, is_slice ? flat_shards : "",
                             is_slice ? "1, 2, 2" : tl_format(arena, "%d", machine->core_count));
  for (char *quote = manifest; (quote = strchr(quote, '\''));)
    *quote = '"';
  tl_files files = {0};
  tl_files_add_text(arena, &files, TL_MANIFEST_FILE, manifest);
  tl_files_add_text(arena, &files, "core.c", tl_format(arena, "%s%s\n}\n", prelude, body));
  for (int i = 0; i < TL_LENGTH(headers); i++)
    tl_files_add_text(arena, &files, headers[i],
                      tl_resource_text(tl_format(arena, "lib/emit/resources/%s", headers[i])));
  return files;
}

// `x` holds small whole numbers, and the others start as zeros.
static inline outcome run_case(const kernel_case *kernel) {
  outcome run = {tl_job_create()};
  tl_arena *arena = run.job->arena;
  run.x = TL_NEW_ARRAY(arena, uint16_t, SIDE *SIDE);
  run.y = TL_NEW_ARRAY(arena, uint16_t, SIDE *SIDE);
  run.z = TL_NEW_ARRAY(arena, uint16_t, FLAT_ELEMENTS);
  for (int i = 0; i < SIDE * SIDE; i++)
    run.x[i] = tl_float_to_bf16((float)(i * 7 % 11 - 5));
  ck_assert_msg(tl_machine_load_with(run.job, kernel->hardware ? kernel->hardware : "tpu-v5e", NULL,
                                     0, &run.machine),
                "%s", tl_job_error(run.job));
  tl_files files = files_for(arena, run.machine, kernel->body);
  run.ran =
      tl_device_run(run.job, tl_device_find(run.job, "sim"), &files, run.machine,
                    &(tl_contents){(void *[]){run.x, run.y, run.z}}, &kernel->options, &run.result);
  return run;
}

#endif
