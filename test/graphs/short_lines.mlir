module @jit_short_lines attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x14x14x8xf32>, %arg1: tensor<3x5x8x8xf32>, %arg2: tensor<2x8x12x10xf32>, %arg3: tensor<8x8x3x3xf32>) -> (tensor<2x14x14x8xf32> {jax.result_info = "result[0]"}, tensor<2x14x14x8xf32> {jax.result_info = "result[1]"}, tensor<2x14x14x8xf32> {jax.result_info = "result[2]"}, tensor<2x14x14x8xf32> {jax.result_info = "result[3]"}, tensor<2x8x12x10xf32> {jax.result_info = "result[4]"}, tensor<2x14x14x8xf32> {jax.result_info = "result[5]"}) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [2, 2]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x14x14x8xf32>, tensor<3x5x8x8xf32>) -> tensor<2x14x14x8xf32>
    %1 = stablehlo.add %0, %arg0 : tensor<2x14x14x8xf32>
    %2 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[2, 0], [0, 4]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x14x14x8xf32>, tensor<3x5x8x8xf32>) -> tensor<2x14x14x8xf32>
    %3 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[2, 2], [4, 4]], lhs_dilate = [1, 1], rhs_dilate = [2, 2], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x14x14x8xf32>, tensor<3x5x8x8xf32>) -> tensor<2x14x14x8xf32>
    %4 = stablehlo.slice %arg1 [0:1, 0:5, 0:8, 0:8] : (tensor<3x5x8x8xf32>) -> tensor<1x5x8x8xf32>
    %5 = stablehlo.convolution(%arg0, %4) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[0, 0], [4, 0]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x14x14x8xf32>, tensor<1x5x8x8xf32>) -> tensor<2x14x14x8xf32>
    %6 = stablehlo.convolution(%arg2, %arg3) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x8x12x10xf32>, tensor<8x8x3x3xf32>) -> tensor<2x8x12x10xf32>
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %8 = "stablehlo.reduce_window"(%arg0, %7) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 1, 1, 1>}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %9 = stablehlo.maximum %arg4, %arg5 : tensor<f32>
      stablehlo.return %9 : tensor<f32>
    }) : (tensor<2x14x14x8xf32>, tensor<f32>) -> tensor<2x14x14x8xf32>
    return %1, %2, %3, %5, %6, %8 : tensor<2x14x14x8xf32>, tensor<2x14x14x8xf32>, tensor<2x14x14x8xf32>, tensor<2x14x14x8xf32>, tensor<2x8x12x10xf32>, tensor<2x14x14x8xf32>
  }
}
