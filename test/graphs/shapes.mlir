module @jit_shapes attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x10x8xf32>, %arg1: tensor<3x10x8xf32>, %arg2: tensor<i32>) -> (tensor<44x20xf32> {jax.result_info = "result[0]"}, tensor<4x20x11xf32> {jax.result_info = "result[1]"}, tensor<2x4x8xf32> {jax.result_info = "result[2]"}, tensor<6x10x8xf32> {jax.result_info = "result[3]"}, tensor<3x20x8xf32> {jax.result_info = "result[4]"}, tensor<14x12xf32> {jax.result_info = "result[5]"}, tensor<3x10x8xf32> {jax.result_info = "result[6]"}) {
    %0 = stablehlo.slice %arg0 [0:6:2, 0:10, 0:8] : (tensor<6x10x8xf32>) -> tensor<3x10x8xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<3x10x8xf32>
    %2 = stablehlo.multiply %0, %1 : tensor<3x10x8xf32>
    %3 = stablehlo.concatenate %arg0, %arg1, %2, dim = 0 : (tensor<6x10x8xf32>, tensor<3x10x8xf32>, tensor<3x10x8xf32>) -> tensor<12x10x8xf32>
    %4 = stablehlo.slice %3 [1:12, 0:10, 0:8] : (tensor<12x10x8xf32>) -> tensor<11x10x8xf32>
    %5 = stablehlo.reverse %4, dims = [1] : tensor<11x10x8xf32>
    %6 = stablehlo.transpose %5, dims = [2, 0, 1] : (tensor<11x10x8xf32>) -> tensor<8x11x10xf32>
    %7 = stablehlo.reshape %6 : (tensor<8x11x10xf32>) -> tensor<44x20xf32>
    %cst_0 = stablehlo.constant dense<1.500000e+00> : tensor<f32>
    %8 = stablehlo.pad %arg1, %cst_0, low = [1, -1, 0], high = [0, 2, 3], interior = [0, 1, 0] : (tensor<3x10x8xf32>, tensor<f32>) -> tensor<4x20x11xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.compare LT, %arg2, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_1 = stablehlo.constant dense<6> : tensor<i32>
    %10 = stablehlo.add %arg2, %c_1 : tensor<i32>
    %11 = stablehlo.select %9, %10, %arg2 : tensor<i1>, tensor<i32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %12 = stablehlo.compare LT, %arg2, %c_2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_3 = stablehlo.constant dense<8> : tensor<i32>
    %13 = stablehlo.add %arg2, %c_3 : tensor<i32>
    %14 = stablehlo.select %12, %13, %arg2 : tensor<i1>, tensor<i32>
    %c_4 = stablehlo.constant dense<2> : tensor<i32>
    %15 = stablehlo.dynamic_slice %arg0, %11, %c_4, %14, sizes = [2, 4, 8] : (tensor<6x10x8xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x4x8xf32>
    %16 = stablehlo.slice %arg1 [0:3, 0:4, 0:8] : (tensor<3x10x8xf32>) -> tensor<3x4x8xf32>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %17 = stablehlo.compare LT, %arg2, %c_5, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_6 = stablehlo.constant dense<10> : tensor<i32>
    %18 = stablehlo.add %arg2, %c_6 : tensor<i32>
    %19 = stablehlo.select %17, %18, %arg2 : tensor<i1>, tensor<i32>
    %c_7 = stablehlo.constant dense<1> : tensor<i32>
    %c_8 = stablehlo.constant dense<0> : tensor<i32>
    %20 = stablehlo.dynamic_update_slice %arg0, %16, %c_7, %19, %c_8 : (tensor<6x10x8xf32>, tensor<3x4x8xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<6x10x8xf32>
    %21 = stablehlo.broadcast_in_dim %arg1, dims = [0, 1, 3] : (tensor<3x10x8xf32>) -> tensor<3x10x2x8xf32>
    %22 = stablehlo.reshape %21 : (tensor<3x10x2x8xf32>) -> tensor<3x20x8xf32>
    %23 = call @_roll_static(%22) : (tensor<3x20x8xf32>) -> tensor<3x20x8xf32>
    %24 = stablehlo.slice %arg0 [0:1, 0:10, 0:8] : (tensor<6x10x8xf32>) -> tensor<1x10x8xf32>
    %25 = stablehlo.reshape %24 : (tensor<1x10x8xf32>) -> tensor<10x8xf32>
    %26 = stablehlo.reshape %25 : (tensor<10x8xf32>) -> tensor<1x10x1x8xf32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [0, 1, 2, 3] : (tensor<1x10x1x8xf32>) -> tensor<2x10x1x8xf32>
    %28 = stablehlo.reshape %27 : (tensor<2x10x1x8xf32>) -> tensor<20x8xf32>
    %29 = stablehlo.broadcast_in_dim %28, dims = [1, 2] : (tensor<20x8xf32>) -> tensor<1x20x8xf32>
    %30 = stablehlo.broadcast_in_dim %29, dims = [0, 1, 2] : (tensor<1x20x8xf32>) -> tensor<3x20x8xf32>
    %31 = stablehlo.add %23, %30 : tensor<3x20x8xf32>
    %32 = stablehlo.slice %arg0 [0:1, 0:10, 0:8] : (tensor<6x10x8xf32>) -> tensor<1x10x8xf32>
    %33 = stablehlo.reshape %32 : (tensor<1x10x8xf32>) -> tensor<10x8xf32>
    %34 = call @_pad(%33) : (tensor<10x8xf32>) -> tensor<14x12xf32>
    return %7, %8, %15, %20, %31, %34, %arg1 : tensor<44x20xf32>, tensor<4x20x11xf32>, tensor<2x4x8xf32>, tensor<6x10x8xf32>, tensor<3x20x8xf32>, tensor<14x12xf32>, tensor<3x10x8xf32>
  }
  func.func private @_roll_static(%arg0: tensor<3x20x8xf32>) -> tensor<3x20x8xf32> {
    %0 = stablehlo.slice %arg0 [0:3, 0:20, 5:8] : (tensor<3x20x8xf32>) -> tensor<3x20x3xf32>
    %1 = stablehlo.slice %arg0 [0:3, 0:20, 0:5] : (tensor<3x20x8xf32>) -> tensor<3x20x5xf32>
    %2 = stablehlo.concatenate %0, %1, dim = 2 : (tensor<3x20x3xf32>, tensor<3x20x5xf32>) -> tensor<3x20x8xf32>
    return %2 : tensor<3x20x8xf32>
  }
  func.func private @_pad(%arg0: tensor<10x8xf32>) -> tensor<14x12xf32> {
    %0 = stablehlo.slice %arg0 [1:3, 0:8] : (tensor<10x8xf32>) -> tensor<2x8xf32>
    %1 = call @_flip(%0) : (tensor<2x8xf32>) -> tensor<2x8xf32>
    %2 = stablehlo.concatenate %1, %arg0, dim = 0 : (tensor<2x8xf32>, tensor<10x8xf32>) -> tensor<12x8xf32>
    %3 = stablehlo.slice %2 [9:11, 0:8] : (tensor<12x8xf32>) -> tensor<2x8xf32>
    %4 = call @_flip(%3) : (tensor<2x8xf32>) -> tensor<2x8xf32>
    %5 = stablehlo.concatenate %2, %4, dim = 0 : (tensor<12x8xf32>, tensor<2x8xf32>) -> tensor<14x8xf32>
    %6 = stablehlo.slice %5 [0:14, 1:3] : (tensor<14x8xf32>) -> tensor<14x2xf32>
    %7 = call @_flip_0(%6) : (tensor<14x2xf32>) -> tensor<14x2xf32>
    %8 = stablehlo.concatenate %7, %5, dim = 1 : (tensor<14x2xf32>, tensor<14x8xf32>) -> tensor<14x10xf32>
    %9 = stablehlo.slice %8 [0:14, 7:9] : (tensor<14x10xf32>) -> tensor<14x2xf32>
    %10 = call @_flip_0(%9) : (tensor<14x2xf32>) -> tensor<14x2xf32>
    %11 = stablehlo.concatenate %8, %10, dim = 1 : (tensor<14x10xf32>, tensor<14x2xf32>) -> tensor<14x12xf32>
    return %11 : tensor<14x12xf32>
  }
  func.func private @_flip(%arg0: tensor<2x8xf32>) -> tensor<2x8xf32> {
    %0 = stablehlo.reverse %arg0, dims = [0] : tensor<2x8xf32>
    return %0 : tensor<2x8xf32>
  }
  func.func private @_flip_0(%arg0: tensor<14x2xf32>) -> tensor<14x2xf32> {
    %0 = stablehlo.reverse %arg0, dims = [1] : tensor<14x2xf32>
    return %0 : tensor<14x2xf32>
  }
}
