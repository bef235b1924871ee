module @jit_convnet attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x12x12x3xui8>, %arg1: tensor<3x3x3x16xf32>, %arg2: tensor<3x3x1x16xf32>, %arg3: tensor<1x1x8x16xf32>, %arg4: tensor<16x10xf32>) -> (tensor<2x10xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.convert %arg0 : (tensor<2x12x12x3xui8>) -> tensor<2x12x12x3xf32>
    %cst = stablehlo.constant dense<1.280000e+02> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x12x12x3xf32>
    %2 = stablehlo.divide %0, %1 : tensor<2x12x12x3xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x12x12x3xf32>
    %4 = stablehlo.subtract %2, %3 : tensor<2x12x12x3xf32>
    %5 = stablehlo.convolution(%4, %arg1) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 2], pad = [[0, 1], [0, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x12x12x3xf32>, tensor<3x3x3x16xf32>) -> tensor<2x6x6x16xf32>
    %6 = call @relu6(%5) : (tensor<2x6x6x16xf32>) -> tensor<2x6x6x16xf32>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<f32>
    %8 = "stablehlo.reduce_window"(%6, %7) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %21 = stablehlo.maximum %arg5, %arg6 : tensor<f32>
      stablehlo.return %21 : tensor<f32>
    }) : (tensor<2x6x6x16xf32>, tensor<f32>) -> tensor<2x3x3x16xf32>
    %9 = stablehlo.convolution(%8, %arg2) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 16 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x3x3x16xf32>, tensor<3x3x1x16xf32>) -> tensor<2x3x3x16xf32>
    %10 = call @hard_silu(%9) : (tensor<2x3x3x16xf32>) -> tensor<2x3x3x16xf32>
    %11 = stablehlo.convolution(%10, %arg3) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[0, 0], [0, 0]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x3x3x16xf32>, tensor<1x1x8x16xf32>) -> tensor<2x3x3x16xf32>
    %12 = stablehlo.add %8, %11 : tensor<2x3x3x16xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<f32>
    %14 = "stablehlo.reduce_window"(%12, %13) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<0> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 1, 1, 1>}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %21 = stablehlo.add %arg5, %arg6 : tensor<f32>
      stablehlo.return %21 : tensor<f32>
    }) : (tensor<2x3x3x16xf32>, tensor<f32>) -> tensor<2x2x2x16xf32>
    %cst_3 = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x2x2x16xf32>
    %16 = stablehlo.divide %14, %15 : tensor<2x2x2x16xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %17 = stablehlo.reduce(%16 init: %cst_4) applies stablehlo.add across dimensions = [1, 2] : (tensor<2x2x2x16xf32>, tensor<f32>) -> tensor<2x16xf32>
    %cst_5 = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %19 = stablehlo.divide %17, %18 : tensor<2x16xf32>
    %20 = stablehlo.dot_general %19, %arg4, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16xf32>, tensor<16x10xf32>) -> tensor<2x10xf32>
    return %20 : tensor<2x10xf32>
  }
  func.func private @relu6(%arg0: tensor<2x6x6x16xf32>) -> tensor<2x6x6x16xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x6x6x16xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<2x6x6x16xf32>
    %cst_0 = stablehlo.constant dense<6.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x6x6x16xf32>
    %3 = stablehlo.minimum %1, %2 : tensor<2x6x6x16xf32>
    return %3 : tensor<2x6x6x16xf32>
  }
  func.func private @hard_silu(%arg0: tensor<2x3x3x16xf32>) -> tensor<2x3x3x16xf32> {
    %0 = call @hard_sigmoid(%arg0) : (tensor<2x3x3x16xf32>) -> tensor<2x3x3x16xf32>
    %1 = stablehlo.multiply %arg0, %0 : tensor<2x3x3x16xf32>
    return %1 : tensor<2x3x3x16xf32>
  }
  func.func private @hard_sigmoid(%arg0: tensor<2x3x3x16xf32>) -> tensor<2x3x3x16xf32> {
    %cst = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x3x3x16xf32>
    %1 = stablehlo.add %arg0, %0 : tensor<2x3x3x16xf32>
    %2 = call @relu6_0(%1) : (tensor<2x3x3x16xf32>) -> tensor<2x3x3x16xf32>
    %cst_0 = stablehlo.constant dense<6.000000e+00> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x3x3x16xf32>
    %4 = stablehlo.divide %2, %3 : tensor<2x3x3x16xf32>
    return %4 : tensor<2x3x3x16xf32>
  }
  func.func private @relu6_0(%arg0: tensor<2x3x3x16xf32>) -> tensor<2x3x3x16xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x3x3x16xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<2x3x3x16xf32>
    %cst_0 = stablehlo.constant dense<6.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x3x3x16xf32>
    %3 = stablehlo.minimum %1, %2 : tensor<2x3x3x16xf32>
    return %3 : tensor<2x3x3x16xf32>
  }
}
