// Every operation of a single-threaded core, as TPU-style C.
// RUN: rm -rf %t
// RUN: tileloom-opt %s --df-load-hardware=hw=tpu-v4 --df-emit=output=%t -o %t.mlir
// RUN: FileCheck %s < %t/k_core.c
// RUN: FileCheck %s --check-prefix=MANIFEST < %t/manifest.json
// RUN: not ls %t/Makefile

// The folder is plain C, without the simulator too.
// RUN: clang -std=c17 -Wall -Wextra -Werror -fsyntax-only %t/k_core.c

// MANIFEST:      "target": "tpu"
// MANIFEST:      "page_bytes": 4096
// MANIFEST:      "tiling": [
// MANIFEST:      "name": "scratch"
// MANIFEST:      "address": 1114112

// CHECK:      const int32_t core_index = tl_axis_index(0);
// CHECK-NEXT: const float scale = tl_parameter(
// CHECK-NEXT: const tl_ref a_hbm = tl_hbm({{.}}); // bf16[2, 128, 384]
// CHECK-NEXT: const tl_ref ids_hbm = tl_hbm({{.}}); // i32[1024]
// CHECK:      const tl_ref a_in = tl_vmem("a_in", "bf16", 2, 128, 256);
// CHECK-NEXT: const tl_semaphore a_in_sem = tl_dma_semaphores("a_in_sem", 2);
// CHECK:      const tl_ref lines = tl_flat_vmem("lines", "fp32", 1, 128 * 128);
// CHECK:      const tl_ref ids_smem = tl_scalar_prefetch("ids_smem", "i32", ids_hbm);
// CHECK-NEXT: tl_flat out_flat =
df.executable @e attributes {version = 1} {
  df.storage @a {dtype = "fp16", elements = 2400, shape = array<i64: 2, 4, 300>, format = "bf16",
                 layout = "tiles", view = array<i64: 2, 4, 300>, page_bytes = 32768, read}
  df.storage @ids {dtype = "i32", elements = 64, shape = array<i64: 64>, format = "i32",
                   layout = "rows", view = array<i64: 1, 1, 64>, page_bytes = 256, read, steers}
  df.storage @out {dtype = "fp32", elements = 100, shape = array<i64: 100>, format = "fp32",
                   layout = "rows", view = array<i64: 1, 1, 100>, page_bytes = 400, read, written}
  df.kernel @k attributes {cores = array<i64: 2>, plan = "by hand", fidelity = "hifi4"} {
    df.buffer @a_in {format = "bf16", layout = "tiles", tiles = 4, tile_bytes = 32768, address = 0,
                     block = array<i64: 1, 2>}
    df.buffer @sum {format = "fp32", layout = "tiles", tiles = 1, tile_bytes = 65536,
                    address = 131072, block = array<i64: 1, 1>}
    df.buffer @lines {format = "fp32", layout = "rows", tiles = 1, tile_bytes = 65536,
                      address = 196608, block = array<i64: 1, 1>}
    df.buffer @room {format = "fp32", layout = "temporaries", tiles = 13, tile_bytes = 65536,
                     address = 262144}
    df.thread @core {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c2 = arith.constant 2 : i32
      %c4 = arith.constant 4 : i32
      %false = arith.constant false
      %me = df.coordinate 0
      %scale = df.parameter "scale" {value = 0.5}

      // CHECK: const int32_t ids = (int32_t)tl_get_integer(ids_smem, core_index);
      %id = df.load_element @ids[%me] : i32 -> i32
      // CHECK-NEXT: for (int32_t i = 0; i < 2; i++) {
      scf.for %i = %c0 to %c2 step %c1 : i32 {
        df.select_block @a_in[%i]
        // CHECK-NEXT: tl_start(tl_async_copy(tl_tiles(tl_at(a_hbm, i), 0, 1, 0, ids),
        // CHECK-NEXT:     tl_tiles(tl_at(a_in, i), 0, 1, 0, ids), a_in_sem + i));
        df.read_tiles @a[%i, %c0, %c0], @a_in, %c1 by %id {block = array<i64: 1, 2>, phase = "start"}
        // CHECK-NEXT: tl_wait(tl_async_copy(
        df.read_tiles @a[%i, %c0, %c0], @a_in, %c1 by %id {block = array<i64: 1, 2>, phase = "wait"}
        // CHECK: tl_fill_outside(tl_at(a_in, i), 4, ids, 0.0f);
        df.fill_outside @a_in, %c4 by %id {value = 0.0, block = array<i64: 1, 2>}
        // CHECK-NEXT: product = tl_dot_transposed(tl_load(tl_at(a_in, i)), tl_load(tl_at(a_in, i)));
        // CHECK-NEXT: if (i != 0)
        // CHECK-NEXT:   tl_addupdate(sum, product);
        // CHECK-NEXT: else
        // CHECK-NEXT:   tl_store(sum, product);
        %later = arith.cmpi ne, %i, %c0 : i32
        df.matmul @a_in[%c0], @a_in[%c0] into @sum accumulate %later
            {shape = array<i64: 1, 1, 2>, sub_block = array<i64: 1, 1>, transpose_rhs}
      }

      // The selection ended with its region.
      // CHECK: tl_store(sum, tl_reduce_max(tl_load(tl_at(a_in, 0)), 1));
      df.reduce_tiles "max" @a_in[%c0] into @sum accumulate %false
          {ones = @sum, across = "columns", shape = array<i64: 1, 2>}
      // CHECK-NEXT: part = tl_sub(tl_repeat(tl_load(sum), 2, 1),{{[[:space:]]+}}tl_load(tl_slice(sum, 0, 128, 0, 1)));
      // CHECK-NEXT: tl_store(tl_at(a_in, 0), tl_exp(tl_mul(part, tl_splat(scale))));
      df.map_tiles into @a_in attributes {shape = array<i64: 1, 2>, registers = 1, group = 1} {
        %difference = df.fetch_pair "sub" @sum[%c0], "column" @sum[%c0]
            {lhs_strides = array<i64: 0, 0>, rhs_strides = array<i64: 0, 0>, slot = 0}
        %scaled = df.apply "mul" %difference, %scale : !df.register, f32
        %result = df.apply "exp" %scaled : !df.register
      }
      // CHECK-NEXT: tl_move(lines, sum);
      df.untilize @sum into @lines {shape = array<i64: 1, 1>}
      // CHECK-NEXT: tl_start_write(&out_flat, ids, tl_ds(lines, 1, 4), lines_sem);
      // CHECK-NEXT: tl_wait_write(&out_flat, ids, tl_ds(lines, 1, 4), lines_sem);
      df.write_span @out[%id], @lines[%c1], %c4 : i32
      // CHECK-NEXT: const float out = tl_get_real(out_flat.window, tl_fetch_element(&out_flat, 0));
      // CHECK-NEXT: tl_set_real(out_flat.run, tl_stage_element(&out_flat, core_index), out);
      %first = df.load_element @out[%c0] : i32 -> f32
      df.store_element @out[%me], %first : i32, f32
      // CHECK-NEXT: tl_flush_elements(&out_flat);
      // CHECK-NEXT: tl_pass_turn(&staging);
    }
  }
}
