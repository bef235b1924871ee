// A product with a multicast operand, and an epilogue.
// RUN: rm -rf %t
// RUN: tileloom-opt %s --df-load-hardware=hw=wormhole-n150 --df-emit=output=%t -o %t.mlir
// RUN: FileCheck %s --check-prefix=READER < %t/mm_reader.c
// RUN: FileCheck %s --check-prefix=COMPUTE < %t/mm_compute.c
// RUN: FileCheck %s --check-prefix=MANIFEST < %t/manifest.json
// RUN: ls %t/Makefile %t/host/tileloom_layout.c %t/tileloom_kernel.h %t/tileloom_vector.h
// RUN: not ls %t/tileloom_rows.h

// MANIFEST: "format": "tileloom-manifest",
// MANIFEST: "name": "scale",
// MANIFEST-NEXT: "value": "-inf"
// Buffers are numbered by address.
// MANIFEST: "name": "b",
// MANIFEST-NEXT: "index": 0,
// MANIFEST: "coordinate": 1
// MANIFEST: "storage": "a"
// MANIFEST: "parameter": "scale"
// MANIFEST-COUNT-5: "network_position"
// MANIFEST: "source": "mm_reader.c",
// MANIFEST-NEXT: "mover": 1,
df.executable @mm attributes {version = 1} {
  df.storage @a {dtype = "fp16", elements = 16384, shape = array<i64: 64, 256>, format = "bf16",
                 layout = "tiles", view = array<i64: 1, 64, 256>, page_bytes = 2048, read}
  df.kernel @mm attributes {cores = array<i64: 4, 1>, plan = "", fidelity = "hifi3", wide_accumulator} {
    df.buffer @a {format = "bf16", layout = "tiles", tiles = 4, tile_bytes = 2048, address = 102656}
    df.buffer @b {format = "bfp8", layout = "tiles", tiles = 4, tile_bytes = 1088, address = 98304}
    df.buffer @sum {format = "fp32", layout = "tiles", tiles = 4, tile_bytes = 4096, address = 110848}
    df.buffer @c {format = "bf16", layout = "tiles", tiles = 4, tile_bytes = 2048, address = 127232}
    df.semaphore @valid

    // READER:      for (int32_t r = 0; r < 2; r++) {
    // READER-NEXT:   for (int32_t c = 0; c < 2; c++) {
    // READER-NEXT:     noc_async_read(tl_page_address(a_dram, r * 8 + 2 + c, 0),
    // READER-NEXT:         get_write_ptr(cb_a) + (r * 2 + c) * 2048, 2048);
    // READER:      their_tiles =
    // READER:      network_x(0), network_y(0), network_x(3),
    // READER:      tl_multicast_linked(get_write_ptr(cb_a), their_tiles, 8192, 3);
    // READER-NEXT: noc_async_writes_flushed();
    // READER:      noc_semaphore_set_multicast(get_semaphore(sem_valid),
    // READER:      noc_async_write_barrier();
    // READER-NEXT: }
    df.thread @reader attributes {mover = 1} {
      %c0 = arith.constant 0 : i32
      %c2 = arith.constant 2 : i32
      df.read_tiles @a[%c0, %c0, %c2], @a, %c2 by %c2 {block = array<i64: 2, 2>}
      df.await_reads
      df.multicast @a to [%c0, %c0] {tiles = 4, extent = array<i64: 4, 1>}
      df.signal_group @valid to [%c0, %c0] {extent = array<i64: 4, 1>}
    }

    // The engine is set up ahead of a loop that keeps to one operation.
    // COMPUTE:      tl_compute_init(cb_b, cb_a, cb_sum);
    // COMPUTE-NEXT: tl_matmul_init(cb_a, cb_b, false, 2, 2, 2);
    // COMPUTE-NEXT: for (int32_t k = 0; k < 4; k++) {
    // COMPUTE-NEXT:   // sum += a (2 x 2 tiles) times b (2 x 2)
    // COMPUTE-NEXT:   pack_reconfig_l1_acc(k != 0);
    // COMPUTE:        matmul_block(cb_a, cb_b, d, d * 2, 0, false, 2, 2, 2);
    // COMPUTE:        pack_reconfig_l1_acc(false);
    // COMPUTE:      // c = exp(mul(sum, scale))
    // COMPUTE-NEXT: tl_reconfig_data_format(cb_sum, cb_sum);
    // COMPUTE-NEXT: pack_reconfig_data_format(cb_c);
    // COMPUTE-NEXT: copy_tile_init(cb_sum);
    // COMPUTE-NEXT: for (int32_t i = 0; i < 4; i += 2) {
    // COMPUTE-NEXT:   tile_regs_acquire();
    // COMPUTE-NEXT:   for (int32_t g = 0; g < 2; g++) {
    // COMPUTE-NEXT:     copy_tile(cb_sum, i + g, g);
    // COMPUTE-NEXT:     tl_vector_exp_scaled(g, scale);
    df.thread @compute {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c4 = arith.constant 4 : i32
      %scale = df.parameter "scale" {value = 0xFFF0000000000000 : f64}
      scf.for %k = %c0 to %c4 step %c1 : i32 {
        %again = arith.cmpi ne, %k, %c0 : i32
        df.matmul @a[%c0], @b[%c0] into @sum accumulate %again {shape = array<i64: 2, 2, 2>, sub_block = array<i64: 2, 2>}
      } {label = "k"}
      df.map_tiles into @c attributes {shape = array<i64: 2, 2>, registers = 1, group = 2} {
        %x = df.fetch "copy" @sum[%c0] {strides = array<i64: 2, 1>, slot = 0}
        %y = df.apply "mul" %x, %scale : !df.register, f32
        %z = df.apply "exp" %y : !df.register
      }
    }
  }
}
