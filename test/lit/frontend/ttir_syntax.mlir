// Triton's own syntax becomes generic form, which survives printing and parsing with its names.
// RUN: tileloom-opt %s | tileloom-opt | FileCheck %s
// RUN: tileloom-opt %s --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=LOC

// CHECK: arg_attrs = [{df.name = "table", tt.divisibility = 16 : i32}, {df.name = "on"}, {}, {}]
// LOC: loc("table"("kernel.py":3:0))
#here = loc("kernel.py":3:0)
tt.func public @f(%p: !tt.ptr<f32, 4> {tt.divisibility = 16 : i32} loc("table"(#here)), %on: i1,
                  %arg2: !tt.tensordesc<8x8xf32>, %arg3: tensor<8x8xf32>) attributes {noinline = false} {
  // CHECK: %[[Y:.*]] = "tt.get_program_id"() <{axis = 1 : i32}>
  // LOC: "tt.get_program_id"{{.*}}ttir_syntax.mlir":[[#@LINE+1]]:8)
  %y = tt.get_program_id y : i32
  // CHECK: "tt.load"(%arg0, %arg1) <{cache = 3 : i32, evict = 3 : i32, isVolatile = true,
  // CHECK-SAME: array<i32: 1, 1, 0>}> {tt.hint} : (!tt.ptr<f32, 4>, i1) -> f32
  %v = tt.load %p, %on cacheModifier = cg evictionPolicy = evict_last // a comment
      {isVolatile = true, tt.hint} : !tt.ptr<f32, 4>
  // CHECK: "tt.clampf"{{.*}}propagateNan = 65535
  %c = tt.clampf %v, %v, %v, propagateNan = all : f32
  // CHECK: "tt.descriptor_store"(%arg2, %arg3, %[[Y]], %[[Y]])
  tt.experimental_descriptor_store %arg2[%y, %y], %arg3 : !tt.tensordesc<8x8xf32>, tensor<8x8xf32>
  // CHECK: "tt.elementwise_inline_asm"{{.*}}asm_string = "{ mov $0, $1; }"{{.*}} : (f32) -> (f32, i32)
  %a:2 = tt.elementwise_inline_asm "{ mov $0, $1; }" {pure = true} %c : f32 -> f32, i32
  // CHECK: "tt.print"() <{prefix = "tt.load : "}>
  tt.print "tt.load : "
  // CHECK: llvm.intr.assume %arg1
  "llvm.intr.assume"(%on) : (i1) -> ()
  // CHECK: gpu.barrier
  ttg.barrier local|global_read
  // CHECK: "tt.return"()
  tt.return
}
