// However upstream MLIR tiles a matmul, it is raised to one contraction.
// DEFINE: %{tile} = mlir-opt %s --transform-interpreter=entry-point
// DEFINE: %{raise} = | sed '/transform.named_sequence/,/^  }/d' | tileloom-opt --df-raise | FileCheck %s --implicit-check-not=df.map --implicit-check-not=df.axis
// RUN: %{tile}=loops %{raise}
// RUN: %{tile}=loops --canonicalize --cse %{raise}
// RUN: %{tile}=parallel %{raise}
// RUN: %{tile}=threads %{raise}
// RUN: %{tile}=nested %{raise}
// RUN: %{tile}=fused --canonicalize %{raise}

// CHECK: %[[M:.*]] = df.axis @i extent 1000
// CHECK: %[[N:.*]] = df.axis @j extent 700
// CHECK: %[[K:.*]] = df.axis @k extent 900
// CHECK: %[[SUM:.*]] = df.contract %{{.*}}, %{{.*}} over(%[[K]]) : bf16, bf16 -> f32
// CHECK: df.put @result0[%{{.*}}] if %{{.*}} = %[[SUM]]
module attributes {transform.with_named_sequence} {
  func.func @matmul(%a: tensor<1000x900xbf16>, %b: tensor<900x700xbf16>) -> tensor<1000x700xf32> {
    %zero = arith.constant 0.0 : f32
    %empty = tensor.empty() : tensor<1000x700xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<1000x700xf32>) -> tensor<1000x700xf32>
    %c = linalg.matmul ins(%a, %b : tensor<1000x900xbf16>, tensor<900x700xbf16>)
                       outs(%zeros : tensor<1000x700xf32>) -> tensor<1000x700xf32>
    return %c : tensor<1000x700xf32>
  }

  transform.named_sequence @loops(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loops:3 = transform.structured.tile_using_for %op tile_sizes [32, 32, 32]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }

  transform.named_sequence @parallel(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %forall = transform.structured.tile_using_forall %op tile_sizes [32, 32]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %inner, %loop = transform.structured.tile_using_for %tiled tile_sizes [0, 0, 32]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }

  transform.named_sequence @threads(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %forall = transform.structured.tile_using_forall %op num_threads [48, 18]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }

  transform.named_sequence @nested(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %outer, %loops:3 = transform.structured.tile_using_for %op tile_sizes [128, 128, 128]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    %inner, %more:3 = transform.structured.tile_using_for %outer tile_sizes [32, 32, 32] interchange = [2, 0, 1]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }

  transform.named_sequence @fused(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %forall = transform.structured.tile_using_forall %op tile_sizes [32, 32]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %fused, %loop = transform.structured.fuse_into_containing_op %fill into %forall
        : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    %inner, %k = transform.structured.tile_using_for %tiled tile_sizes [0, 0, 32]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
