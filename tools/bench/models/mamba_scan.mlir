module @jit_mamba_scan attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<8x4096x64x64xbf16>, %arg1: tensor<8x4096x64xf32>, %arg2: tensor<64xf32>, %arg3: tensor<8x4096x128xbf16>, %arg4: tensor<8x4096x128xbf16>) -> (tensor<8x4096x64x64xbf16> {jax.result_info = "result[0]"}, tensor<8x64x128x64xbf16> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.reshape %arg0 : (tensor<8x4096x64x64xbf16>) -> tensor<8x16x256x64x64xbf16>
    %1 = stablehlo.reshape %arg1 : (tensor<8x4096x64xf32>) -> tensor<8x16x256x64xf32>
    %2 = stablehlo.reshape %arg3 : (tensor<8x4096x128xbf16>) -> tensor<8x16x256x128xbf16>
    %3 = stablehlo.reshape %arg4 : (tensor<8x4096x128xbf16>) -> tensor<8x16x256x128xbf16>
    %4 = stablehlo.transpose %0, dims = [0, 1, 3, 2, 4] : (tensor<8x16x256x64x64xbf16>) -> tensor<8x16x64x256x64xbf16>
    %5 = stablehlo.transpose %1, dims = [0, 1, 3, 2] : (tensor<8x16x256x64xf32>) -> tensor<8x16x64x256xf32>
    %6 = stablehlo.broadcast_in_dim %arg2, dims = [0] : (tensor<64xf32>) -> tensor<64x1xf32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [2, 3] : (tensor<64x1xf32>) -> tensor<1x1x64x1xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2, 3] : (tensor<1x1x64x1xf32>) -> tensor<8x16x64x256xf32>
    %9 = stablehlo.multiply %5, %8 : tensor<8x16x64x256xf32>
    %10 = call @cumsum(%9) : (tensor<8x16x64x256xf32>) -> tensor<8x16x64x256xf32>
    %11 = stablehlo.dot_general %3, %2, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<8x16x256x128xbf16>, tensor<8x16x256x128xbf16>) -> tensor<8x16x256x256xbf16>
    %12 = stablehlo.broadcast_in_dim %11, dims = [0, 1, 3, 4] : (tensor<8x16x256x256xbf16>) -> tensor<8x16x1x256x256xbf16>
    %c = stablehlo.constant dense<true> : tensor<i1>
    %13 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i1>) -> tensor<256x256xi1>
    %14 = call @tril(%13) : (tensor<256x256xi1>) -> tensor<256x256xi1>
    %15 = stablehlo.broadcast_in_dim %10, dims = [0, 1, 2, 3] : (tensor<8x16x64x256xf32>) -> tensor<8x16x64x256x1xf32>
    %16 = stablehlo.broadcast_in_dim %10, dims = [0, 1, 2, 4] : (tensor<8x16x64x256xf32>) -> tensor<8x16x64x1x256xf32>
    %17 = stablehlo.broadcast_in_dim %15, dims = [0, 1, 2, 3, 4] : (tensor<8x16x64x256x1xf32>) -> tensor<8x16x64x256x256xf32>
    %18 = stablehlo.broadcast_in_dim %16, dims = [0, 1, 2, 3, 4] : (tensor<8x16x64x1x256xf32>) -> tensor<8x16x64x256x256xf32>
    %19 = stablehlo.subtract %17, %18 : tensor<8x16x64x256x256xf32>
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %20 = call @_where(%14, %19, %cst) : (tensor<256x256xi1>, tensor<8x16x64x256x256xf32>, tensor<f32>) -> tensor<8x16x64x256x256xf32>
    %21 = stablehlo.exponential %20 : tensor<8x16x64x256x256xf32>
    %22 = stablehlo.convert %12 : (tensor<8x16x1x256x256xbf16>) -> tensor<8x16x1x256x256xf32>
    %23 = stablehlo.broadcast_in_dim %22, dims = [0, 1, 2, 3, 4] : (tensor<8x16x1x256x256xf32>) -> tensor<8x16x64x256x256xf32>
    %24 = stablehlo.multiply %23, %21 : tensor<8x16x64x256x256xf32>
    %25 = stablehlo.broadcast_in_dim %5, dims = [0, 1, 2, 4] : (tensor<8x16x64x256xf32>) -> tensor<8x16x64x1x256xf32>
    %26 = stablehlo.broadcast_in_dim %25, dims = [0, 1, 2, 3, 4] : (tensor<8x16x64x1x256xf32>) -> tensor<8x16x64x256x256xf32>
    %27 = stablehlo.multiply %24, %26 : tensor<8x16x64x256x256xf32>
    %28 = stablehlo.convert %27 : (tensor<8x16x64x256x256xf32>) -> tensor<8x16x64x256x256xbf16>
    %29 = stablehlo.dot_general %28, %4, batching_dims = [0, 1, 2] x [0, 1, 2], contracting_dims = [4] x [3], precision = [DEFAULT, DEFAULT] : (tensor<8x16x64x256x256xbf16>, tensor<8x16x64x256x64xbf16>) -> tensor<8x16x64x256x64xbf16>
    %30 = stablehlo.slice %10 [0:8, 0:16, 0:64, 255:256] : (tensor<8x16x64x256xf32>) -> tensor<8x16x64x1xf32>
    %31 = stablehlo.broadcast_in_dim %30, dims = [0, 1, 2, 3] : (tensor<8x16x64x1xf32>) -> tensor<8x16x64x256xf32>
    %32 = stablehlo.subtract %31, %10 : tensor<8x16x64x256xf32>
    %33 = stablehlo.exponential %32 : tensor<8x16x64x256xf32>
    %34 = stablehlo.multiply %33, %5 : tensor<8x16x64x256xf32>
    %35 = stablehlo.convert %34 : (tensor<8x16x64x256xf32>) -> tensor<8x16x64x256xbf16>
    %36 = stablehlo.broadcast_in_dim %35, dims = [0, 1, 2, 3] : (tensor<8x16x64x256xbf16>) -> tensor<8x16x64x256x1xbf16>
    %37 = stablehlo.broadcast_in_dim %36, dims = [0, 1, 2, 3, 4] : (tensor<8x16x64x256x1xbf16>) -> tensor<8x16x64x256x64xbf16>
    %38 = stablehlo.multiply %4, %37 : tensor<8x16x64x256x64xbf16>
    %39 = stablehlo.dot_general %38, %2, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<8x16x64x256x64xbf16>, tensor<8x16x256x128xbf16>) -> tensor<8x16x64x64x128xbf16>
    %40 = stablehlo.transpose %39, dims = [0, 1, 2, 4, 3] : (tensor<8x16x64x64x128xbf16>) -> tensor<8x16x64x128x64xbf16>
    %41 = stablehlo.slice %10 [0:8, 0:16, 0:64, 255:256] : (tensor<8x16x64x256xf32>) -> tensor<8x16x64x1xf32>
    %42 = stablehlo.reshape %41 : (tensor<8x16x64x1xf32>) -> tensor<8x16x64xf32>
    %43 = stablehlo.transpose %42, dims = [0, 2, 1] : (tensor<8x16x64xf32>) -> tensor<8x64x16xf32>
    %44 = call @cumsum_1(%43) : (tensor<8x64x16xf32>) -> tensor<8x64x16xf32>
    %c_0 = stablehlo.constant dense<true> : tensor<i1>
    %45 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i1>) -> tensor<16x16xi1>
    %46 = call @tril_3(%45) : (tensor<16x16xi1>) -> tensor<16x16xi1>
    %47 = stablehlo.broadcast_in_dim %44, dims = [0, 1, 2] : (tensor<8x64x16xf32>) -> tensor<8x64x16x1xf32>
    %48 = stablehlo.broadcast_in_dim %44, dims = [0, 1, 3] : (tensor<8x64x16xf32>) -> tensor<8x64x1x16xf32>
    %49 = stablehlo.broadcast_in_dim %47, dims = [0, 1, 2, 3] : (tensor<8x64x16x1xf32>) -> tensor<8x64x16x16xf32>
    %50 = stablehlo.broadcast_in_dim %48, dims = [0, 1, 2, 3] : (tensor<8x64x1x16xf32>) -> tensor<8x64x16x16xf32>
    %51 = stablehlo.subtract %49, %50 : tensor<8x64x16x16xf32>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %52 = call @_where_4(%46, %51, %cst_1) : (tensor<16x16xi1>, tensor<8x64x16x16xf32>, tensor<f32>) -> tensor<8x64x16x16xf32>
    %53 = stablehlo.exponential %52 : tensor<8x64x16x16xf32>
    %54 = stablehlo.convert %53 : (tensor<8x64x16x16xf32>) -> tensor<8x64x16x16xbf16>
    %55 = stablehlo.dot_general %40, %54, batching_dims = [0, 2] x [0, 1], contracting_dims = [1] x [3], precision = [DEFAULT, DEFAULT] : (tensor<8x16x64x128x64xbf16>, tensor<8x64x16x16xbf16>) -> tensor<8x64x128x64x16xbf16>
    %56 = stablehlo.transpose %55, dims = [0, 4, 1, 2, 3] : (tensor<8x64x128x64x16xbf16>) -> tensor<8x16x64x128x64xbf16>
    %57 = stablehlo.slice %56 [0:8, 0:15, 0:64, 0:128, 0:64] : (tensor<8x16x64x128x64xbf16>) -> tensor<8x15x64x128x64xbf16>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %58 = call @_pad(%57, %c_2) : (tensor<8x15x64x128x64xbf16>, tensor<i32>) -> tensor<8x16x64x128x64xbf16>
    %59 = stablehlo.dot_general %58, %3, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<8x16x64x128x64xbf16>, tensor<8x16x256x128xbf16>) -> tensor<8x16x64x64x256xbf16>
    %60 = stablehlo.transpose %59, dims = [0, 1, 2, 4, 3] : (tensor<8x16x64x64x256xbf16>) -> tensor<8x16x64x256x64xbf16>
    %61 = stablehlo.exponential %10 : tensor<8x16x64x256xf32>
    %62 = stablehlo.convert %61 : (tensor<8x16x64x256xf32>) -> tensor<8x16x64x256xbf16>
    %63 = stablehlo.broadcast_in_dim %62, dims = [0, 1, 2, 3] : (tensor<8x16x64x256xbf16>) -> tensor<8x16x64x256x1xbf16>
    %64 = stablehlo.broadcast_in_dim %63, dims = [0, 1, 2, 3, 4] : (tensor<8x16x64x256x1xbf16>) -> tensor<8x16x64x256x64xbf16>
    %65 = stablehlo.multiply %60, %64 : tensor<8x16x64x256x64xbf16>
    %66 = stablehlo.add %29, %65 : tensor<8x16x64x256x64xbf16>
    %67 = stablehlo.transpose %66, dims = [0, 1, 3, 2, 4] : (tensor<8x16x64x256x64xbf16>) -> tensor<8x16x256x64x64xbf16>
    %68 = stablehlo.reshape %67 : (tensor<8x16x256x64x64xbf16>) -> tensor<8x4096x64x64xbf16>
    %69 = stablehlo.slice %56 [0:8, 15:16, 0:64, 0:128, 0:64] : (tensor<8x16x64x128x64xbf16>) -> tensor<8x1x64x128x64xbf16>
    %70 = stablehlo.reshape %69 : (tensor<8x1x64x128x64xbf16>) -> tensor<8x64x128x64xbf16>
    return %68, %70 : tensor<8x4096x64x64xbf16>, tensor<8x64x128x64xbf16>
  }
  func.func private @cumsum(%arg0: tensor<8x16x64x256xf32>) -> tensor<8x16x64x256xf32> {
    %0 = call @cumsum_0(%arg0) : (tensor<8x16x64x256xf32>) -> tensor<8x16x64x256xf32>
    return %0 : tensor<8x16x64x256xf32>
  }
  func.func private @cumsum_0(%arg0: tensor<8x16x64x256xf32>) -> tensor<8x16x64x256xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 0], [0, 0], [0, 0], [255, 0]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 1, 1, 256>, window_strides = array<i64: 1, 1, 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %2 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<8x16x64x256xf32>, tensor<f32>) -> tensor<8x16x64x256xf32>
    return %1 : tensor<8x16x64x256xf32>
  }
  func.func private @tril(%arg0: tensor<256x256xi1>) -> tensor<256x256xi1> {
    %0 = stablehlo.iota dim = 0 : tensor<256x256xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<256x256xi32>
    %2 = stablehlo.add %0, %1 : tensor<256x256xi32>
    %3 = stablehlo.iota dim = 1 : tensor<256x256xi32>
    %4 = stablehlo.compare GE, %2, %3, SIGNED : (tensor<256x256xi32>, tensor<256x256xi32>) -> tensor<256x256xi1>
    %c_0 = stablehlo.constant dense<false> : tensor<i1>
    %5 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i1>) -> tensor<256x256xi1>
    %6 = stablehlo.select %4, %arg0, %5 : tensor<256x256xi1>, tensor<256x256xi1>
    return %6 : tensor<256x256xi1>
  }
  func.func private @_where(%arg0: tensor<256x256xi1>, %arg1: tensor<8x16x64x256x256xf32>, %arg2: tensor<f32>) -> tensor<8x16x64x256x256xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [3, 4] : (tensor<256x256xi1>) -> tensor<8x16x64x256x256xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<8x16x64x256x256xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<8x16x64x256x256xi1>, tensor<8x16x64x256x256xf32>
    return %3 : tensor<8x16x64x256x256xf32>
  }
  func.func private @cumsum_1(%arg0: tensor<8x64x16xf32>) -> tensor<8x64x16xf32> {
    %0 = call @cumsum_2(%arg0) : (tensor<8x64x16xf32>) -> tensor<8x64x16xf32>
    return %0 : tensor<8x64x16xf32>
  }
  func.func private @cumsum_2(%arg0: tensor<8x64x16xf32>) -> tensor<8x64x16xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1, 1>, padding = dense<[[0, 0], [0, 0], [15, 0]]> : tensor<3x2xi64>, window_dilations = array<i64: 1, 1, 1>, window_dimensions = array<i64: 1, 1, 16>, window_strides = array<i64: 1, 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %2 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<8x64x16xf32>, tensor<f32>) -> tensor<8x64x16xf32>
    return %1 : tensor<8x64x16xf32>
  }
  func.func private @tril_3(%arg0: tensor<16x16xi1>) -> tensor<16x16xi1> {
    %0 = stablehlo.iota dim = 0 : tensor<16x16xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<16x16xi32>
    %2 = stablehlo.add %0, %1 : tensor<16x16xi32>
    %3 = stablehlo.iota dim = 1 : tensor<16x16xi32>
    %4 = stablehlo.compare GE, %2, %3, SIGNED : (tensor<16x16xi32>, tensor<16x16xi32>) -> tensor<16x16xi1>
    %c_0 = stablehlo.constant dense<false> : tensor<i1>
    %5 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i1>) -> tensor<16x16xi1>
    %6 = stablehlo.select %4, %arg0, %5 : tensor<16x16xi1>, tensor<16x16xi1>
    return %6 : tensor<16x16xi1>
  }
  func.func private @_where_4(%arg0: tensor<16x16xi1>, %arg1: tensor<8x64x16x16xf32>, %arg2: tensor<f32>) -> tensor<8x64x16x16xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [2, 3] : (tensor<16x16xi1>) -> tensor<8x64x16x16xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<8x64x16x16xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<8x64x16x16xi1>, tensor<8x64x16x16xf32>
    return %3 : tensor<8x64x16x16xf32>
  }
  func.func private @_pad(%arg0: tensor<8x15x64x128x64xbf16>, %arg1: tensor<i32>) -> tensor<8x16x64x128x64xbf16> {
    %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<bf16>
    %1 = stablehlo.pad %arg0, %0, low = [0, 1, 0, 0, 0], high = [0, 0, 0, 0, 0], interior = [0, 0, 0, 0, 0] : (tensor<8x15x64x128x64xbf16>, tensor<bf16>) -> tensor<8x16x64x128x64xbf16>
    return %1 : tensor<8x16x64x128x64xbf16>
  }
}
