// Shards, and the exchanges between them and the working copies.
// RUN: rm -rf %t
// RUN: tileloom-opt %s --df-load-hardware=hw=tpu-v5e-2x2 --df-emit=output=%t -o %t.mlir
// RUN: FileCheck %s < %t/k_core.c
// RUN: clang -std=c17 -Wall -Wextra -Werror -fsyntax-only %t/k_core.c

// Where two dimensions cut one side, the first is the faster. One that cuts none makes replicas.
// CHECK:      tl_origin a_origins[] = {{[{][{]}}0, 0, 0, 0}, {0, 256, 0, 0}, {0, 512, 0, 0}, {0, 768, 0, 0}};
// CHECK-NEXT: const tl_sharded a_sharded = {tl_shard(3), a_hbm, 4, a_origins};
// CHECK-NEXT: tl_origin b_origins[] = {{[{][{]}}0, 0, 0, 0}, {0, 0, 0, 1}, {0, 0, 2048, 0}, {0, 0, 2048, 1}};
// CHECK:      tl_all_gather(a_sharded, a_sem);
// CHECK:      const tl_ref b_inbox = tl_hbm_like("b_inbox", b_sharded.shard, 4);
// CHECK-NEXT: tl_collect(b_sharded, b_inbox, scratch, b_sem);
df.executable @e attributes {version = 1} {
  df.storage @a {dtype = "bf16", elements = 600, shape = array<i64: 600, 1>, format = "bf16",
                 layout = "tiles", view = array<i64: 1, 600, 1>, page_bytes = 32768, read,
                 sharding = array<i64: -1, 1, 1>}
  df.storage @b {dtype = "fp32", elements = 3000, shape = array<i64: 30, 100>, format = "fp32",
                 layout = "rows", view = array<i64: 1, 30, 100>, page_bytes = 400, written,
                 sharding = array<i64: -1, -1, 1>}
  df.kernel @k attributes {cores = array<i64: 1, 2, 2>, plan = "by hand", fidelity = "hifi4"} {
    df.thread @core {
      df.all_gather @a
      df.collect @b
    }
  }
}
