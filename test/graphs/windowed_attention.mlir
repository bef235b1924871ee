module @jit_windowed_attention attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x512x32xbf16>, %arg1: tensor<2x512x32xbf16>, %arg2: tensor<2x512x32xbf16>) -> (tensor<2x512x32xbf16> {jax.result_info = "result"}) {
    %0 = stablehlo.iota dim = 0 : tensor<512xi32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<512xi32>) -> tensor<512x1xi32>
    %2 = stablehlo.iota dim = 0 : tensor<512xi32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [1] : (tensor<512xi32>) -> tensor<1x512xi32>
    %4 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<512x1xi32>) -> tensor<512x512xi32>
    %5 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<1x512xi32>) -> tensor<512x512xi32>
    %6 = stablehlo.subtract %4, %5 : tensor<512x512xi32>
    %7 = stablehlo.dot_general %arg0, %arg1, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<2x512x32xbf16>, tensor<2x512x32xbf16>) -> tensor<2x512x512xf32>
    %cst = stablehlo.constant dense<8.000000e+00> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x512x512xf32>
    %9 = stablehlo.divide %7, %8 : tensor<2x512x512xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %10 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<512x512xi32>
    %11 = stablehlo.compare GE, %6, %10, SIGNED : (tensor<512x512xi32>, tensor<512x512xi32>) -> tensor<512x512xi1>
    %c_0 = stablehlo.constant dense<100> : tensor<i32>
    %12 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<512x512xi32>
    %13 = stablehlo.compare LT, %6, %12, SIGNED : (tensor<512x512xi32>, tensor<512x512xi32>) -> tensor<512x512xi1>
    %14 = stablehlo.and %11, %13 : tensor<512x512xi1>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %15 = call @_where(%14, %9, %cst_1) : (tensor<512x512xi1>, tensor<2x512x512xf32>, tensor<f32>) -> tensor<2x512x512xf32>
    %cst_2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %16 = stablehlo.reduce(%15 init: %cst_2) applies stablehlo.maximum across dimensions = [2] : (tensor<2x512x512xf32>, tensor<f32>) -> tensor<2x512xf32>
    %cst_3 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %17 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x512xf32>
    %18 = stablehlo.maximum %17, %16 : tensor<2x512xf32>
    %19 = stablehlo.broadcast_in_dim %18, dims = [0, 1] : (tensor<2x512xf32>) -> tensor<2x512x1xf32>
    %20 = stablehlo.broadcast_in_dim %19, dims = [0, 1, 2] : (tensor<2x512x1xf32>) -> tensor<2x512x512xf32>
    %21 = stablehlo.subtract %15, %20 : tensor<2x512x512xf32>
    %22 = stablehlo.exponential %21 : tensor<2x512x512xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %23 = stablehlo.reduce(%22 init: %cst_4) applies stablehlo.add across dimensions = [2] : (tensor<2x512x512xf32>, tensor<f32>) -> tensor<2x512xf32>
    %24 = stablehlo.broadcast_in_dim %23, dims = [0, 1] : (tensor<2x512xf32>) -> tensor<2x512x1xf32>
    %25 = stablehlo.broadcast_in_dim %24, dims = [0, 1, 2] : (tensor<2x512x1xf32>) -> tensor<2x512x512xf32>
    %26 = stablehlo.divide %22, %25 : tensor<2x512x512xf32>
    %27 = stablehlo.convert %26 : (tensor<2x512x512xf32>) -> tensor<2x512x512xbf16>
    %28 = stablehlo.dot_general %27, %arg2, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x512x512xbf16>, tensor<2x512x32xbf16>) -> tensor<2x512x32xbf16>
    return %28 : tensor<2x512x32xbf16>
  }
  func.func private @_where(%arg0: tensor<512x512xi1>, %arg1: tensor<2x512x512xf32>, %arg2: tensor<f32>) -> tensor<2x512x512xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [1, 2] : (tensor<512x512xi1>) -> tensor<2x512x512xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<2x512x512xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<2x512x512xi1>, tensor<2x512x512xf32>
    return %3 : tensor<2x512x512xf32>
  }
}
