module @jit_cached_decode attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x64x32xf32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<2x1x32xf32>, %arg2: tensor<2x4x32xf32>, %arg3: tensor<i32>) -> (tensor<2x64x32xf32> {jax.result_info = "result[0]"}, tensor<2x4x32xf32> {jax.result_info = "result[1]"}) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.compare LT, %arg3, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<64> : tensor<i32>
    %1 = stablehlo.add %arg3, %c_0 : tensor<i32>
    %2 = stablehlo.select %0, %1, %arg3 : tensor<i1>, tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %3 = stablehlo.dynamic_update_slice %arg0, %arg1, %c_1, %2, %c_2 : (tensor<2x64x32xf32>, tensor<2x1x32xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x64x32xf32>
    %4 = stablehlo.dot_general %arg2, %3, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<2x4x32xf32>, tensor<2x64x32xf32>) -> tensor<2x4x64xf32>
    %5 = stablehlo.iota dim = 0 : tensor<64xi32>
    %6 = stablehlo.broadcast_in_dim %arg3, dims = [] : (tensor<i32>) -> tensor<64xi32>
    %7 = stablehlo.compare LE, %5, %6, SIGNED : (tensor<64xi32>, tensor<64xi32>) -> tensor<64xi1>
    %cst = stablehlo.constant dense<6.000000e+00> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x4x64xf32>
    %9 = stablehlo.divide %4, %8 : tensor<2x4x64xf32>
    %cst_3 = stablehlo.constant dense<-1.000000e+09> : tensor<f32>
    %10 = call @_where(%7, %9, %cst_3) : (tensor<64xi1>, tensor<2x4x64xf32>, tensor<f32>) -> tensor<2x4x64xf32>
    %cst_4 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %11 = stablehlo.reduce(%10 init: %cst_4) applies stablehlo.maximum across dimensions = [2] : (tensor<2x4x64xf32>, tensor<f32>) -> tensor<2x4xf32>
    %cst_5 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<2x4xf32>
    %13 = stablehlo.maximum %12, %11 : tensor<2x4xf32>
    %14 = stablehlo.broadcast_in_dim %13, dims = [0, 1] : (tensor<2x4xf32>) -> tensor<2x4x1xf32>
    %15 = stablehlo.broadcast_in_dim %14, dims = [0, 1, 2] : (tensor<2x4x1xf32>) -> tensor<2x4x64xf32>
    %16 = stablehlo.subtract %10, %15 : tensor<2x4x64xf32>
    %17 = stablehlo.exponential %16 : tensor<2x4x64xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %18 = stablehlo.reduce(%17 init: %cst_6) applies stablehlo.add across dimensions = [2] : (tensor<2x4x64xf32>, tensor<f32>) -> tensor<2x4xf32>
    %19 = stablehlo.broadcast_in_dim %18, dims = [0, 1] : (tensor<2x4xf32>) -> tensor<2x4x1xf32>
    %20 = stablehlo.broadcast_in_dim %19, dims = [0, 1, 2] : (tensor<2x4x1xf32>) -> tensor<2x4x64xf32>
    %21 = stablehlo.divide %17, %20 : tensor<2x4x64xf32>
    %22 = stablehlo.dot_general %21, %3, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x4x64xf32>, tensor<2x64x32xf32>) -> tensor<2x4x32xf32>
    return %3, %22 : tensor<2x64x32xf32>, tensor<2x4x32xf32>
  }
  func.func private @_where(%arg0: tensor<64xi1>, %arg1: tensor<2x4x64xf32>, %arg2: tensor<f32>) -> tensor<2x4x64xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [2] : (tensor<64xi1>) -> tensor<2x4x64xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<2x4x64xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<2x4x64xi1>, tensor<2x4x64xf32>
    return %3 : tensor<2x4x64xf32>
  }
}
