// Control flow and scalar arithmetic.
// RUN: rm -rf %t %t.again
// RUN: tileloom-opt %s --df-load-hardware=hw=wormhole-n150 --df-emit=output=%t -o %t.mlir
// RUN: FileCheck %s --match-full-lines < %t/k_mover.c

// Printing and parsing the IR changes nothing.
// RUN: tileloom-opt %t.mlir --df-emit=output=%t.again -o %t.last
// RUN: diff -r %t %t.again

// CHECK:      // The mover thread of k, on 4 x 1 cores of wormhole-n150. Written by TileLoom.
// CHECK-NEXT: // Plan: two lines
// CHECK-NEXT: #include "tileloom_kernel.h"
// CHECK-NEXT: #include "tileloom_scalar.h"
df.executable @e attributes {version = 1} {
  df.storage @ids {dtype = "i32", elements = 64, shape = array<i64: 64>, format = "i32",
                   layout = "rows", view = array<i64: 1, 1, 64>, page_bytes = 256, read}
  df.kernel @k attributes {cores = array<i64: 4, 1>, plan = "two\nlines", fidelity = "hifi4"} {
    df.buffer @q {format = "bf16", layout = "tiles", tiles = 8, tile_bytes = 2048, address = 98304}
    df.buffer @own {format = "fp32", layout = "scratch", tiles = 1, tile_bytes = 4096, address = 114688}
    df.thread @mover attributes {mover = 0, scratch = @own} {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c2 = arith.constant 2 : i32
      %c5 = arith.constant 5 : i32
      %x = df.coordinate 0
      %y = df.coordinate 1

      // A value used once is inlined; a dead one is dropped; the one row's coordinate is zero.
      // CHECK:      const int32_t core_x = tl_arg(0);
      // CHECK-NOT:  {{.*core_y.*}}
      // CHECK:      cb_reserve_back(cb_q, (core_x + 1) * 5);
      %dead = df.load_element @ids[%x] : i32 -> i32
      %a = arith.addi %x, %c1 : i32
      %b = arith.muli %a, %c5 : i32
      %c = arith.addi %b, %y : i32
      df.reserve @q, %c

      // A label names a variable, unless C has the name. Only a negative dividend needs a helper.
      // CHECK-NEXT: const int32_t int2 = core_x / 2;
      // CHECK-NEXT: cb_push_back(cb_q, tl_floor_div32(int2 - 1, 2));
      %half = arith.floordivsi %x, %c2 {label = "int"} : i32
      %less = arith.subi %half, %c1 : i32
      %d = arith.floordivsi %less, %c2 : i32
      df.push @q, %d

      // What may overflow wraps.
      // CHECK-NEXT: const int32_t id = tl_get_i32(tl_fetch_element(&ids_dram, core_x));
      // CHECK-NEXT: cb_wait_front(cb_q, tl_mul32(id, 5));
      %id = df.load_element @ids[%x] {label = "id"} : i32 -> i32
      %e = arith.muli %id, %c5 : i32
      df.wait @q, %e

      // Carried values change at once, and one that nothing needs is dropped.
      // CHECK-NEXT: int32_t carried = 0;
      // CHECK-NEXT: int32_t carried2 = 1;
      // CHECK-NEXT: for (int32_t step = 0; step < id; step += 2) {
      // CHECK-NEXT:   const int32_t next = carried;
      // CHECK-NEXT:   carried = carried2;
      // CHECK-NEXT:   carried2 = next;
      // CHECK-NEXT: }
      %r:3 = scf.for %i = %c0 to %id step %c2 iter_args(%p = %c0, %q = %c1, %unused = %c0)
          -> (i32, i32, i32) : i32 {
        %more = arith.addi %unused, %i : i32
        scf.yield %q, %p, %more : i32, i32, i32
      } {label = "step"}

      // A single trip and a condition that always holds leave only their body.
      // CHECK-NEXT: cb_pop_front(cb_q, carried);
      // CHECK-NEXT: }
      scf.for %i = %c0 to %c1 step %c1 : i32 {
        %inside = arith.cmpi slt, %x, %c5 : i32
        scf.if %inside {
          %f = arith.addi %r#0, %i : i32
          df.pop @q, %f
        } else {
          df.push @q, %c1
        }
      }
    }
  }
}
