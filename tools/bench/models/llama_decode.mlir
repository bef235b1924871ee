module @jit_llama_decode attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<32x8x2048x128xbf16> {tf.aliasing_output = 0 : i32}, %arg1: tensor<32x8x2048x128xbf16> {tf.aliasing_output = 1 : i32}, %arg2: tensor<i32>, %arg3: tensor<32x4096xbf16>, %arg4: tensor<32x64xbf16>, %arg5: tensor<32x64xbf16>, %arg6: tensor<4096xbf16>, %arg7: tensor<4096x4096xbf16>, %arg8: tensor<4096x1024xbf16>, %arg9: tensor<4096x1024xbf16>, %arg10: tensor<4096x4096xbf16>, %arg11: tensor<4096xbf16>, %arg12: tensor<4096x14336xbf16>, %arg13: tensor<4096x14336xbf16>, %arg14: tensor<14336x4096xbf16>) -> (tensor<32x8x2048x128xbf16> {jax.result_info = "result[0]"}, tensor<32x8x2048x128xbf16> {jax.result_info = "result[1]"}, tensor<32x4096xbf16> {jax.result_info = "result[2]"}) {
    %0 = stablehlo.convert %arg3 : (tensor<32x4096xbf16>) -> tensor<32x4096xf32>
    %1 = stablehlo.multiply %0, %0 : tensor<32x4096xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.reduce(%1 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<32x4096xf32>, tensor<f32>) -> tensor<32xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<32xf32>) -> tensor<32x1xf32>
    %cst_0 = stablehlo.constant dense<4.096000e+03> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<32x1xf32>
    %5 = stablehlo.divide %3, %4 : tensor<32x1xf32>
    %cst_1 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<32x1xf32>
    %7 = stablehlo.add %5, %6 : tensor<32x1xf32>
    %8 = stablehlo.rsqrt %7 : tensor<32x1xf32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1] : (tensor<32x1xf32>) -> tensor<32x4096xf32>
    %10 = stablehlo.multiply %0, %9 : tensor<32x4096xf32>
    %11 = stablehlo.convert %10 : (tensor<32x4096xf32>) -> tensor<32x4096xbf16>
    %12 = stablehlo.broadcast_in_dim %arg6, dims = [1] : (tensor<4096xbf16>) -> tensor<1x4096xbf16>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0, 1] : (tensor<1x4096xbf16>) -> tensor<32x4096xbf16>
    %14 = stablehlo.multiply %11, %13 : tensor<32x4096xbf16>
    %15 = stablehlo.dot_general %14, %arg7, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x4096xbf16>, tensor<4096x4096xbf16>) -> tensor<32x4096xbf16>
    %16 = stablehlo.reshape %15 : (tensor<32x4096xbf16>) -> tensor<32x32x128xbf16>
    %17 = stablehlo.convert %arg3 : (tensor<32x4096xbf16>) -> tensor<32x4096xf32>
    %18 = stablehlo.multiply %17, %17 : tensor<32x4096xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %19 = stablehlo.reduce(%18 init: %cst_2) applies stablehlo.add across dimensions = [1] : (tensor<32x4096xf32>, tensor<f32>) -> tensor<32xf32>
    %20 = stablehlo.broadcast_in_dim %19, dims = [0] : (tensor<32xf32>) -> tensor<32x1xf32>
    %cst_3 = stablehlo.constant dense<4.096000e+03> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<32x1xf32>
    %22 = stablehlo.divide %20, %21 : tensor<32x1xf32>
    %cst_4 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %23 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<32x1xf32>
    %24 = stablehlo.add %22, %23 : tensor<32x1xf32>
    %25 = stablehlo.rsqrt %24 : tensor<32x1xf32>
    %26 = stablehlo.broadcast_in_dim %25, dims = [0, 1] : (tensor<32x1xf32>) -> tensor<32x4096xf32>
    %27 = stablehlo.multiply %17, %26 : tensor<32x4096xf32>
    %28 = stablehlo.convert %27 : (tensor<32x4096xf32>) -> tensor<32x4096xbf16>
    %29 = stablehlo.broadcast_in_dim %arg6, dims = [1] : (tensor<4096xbf16>) -> tensor<1x4096xbf16>
    %30 = stablehlo.broadcast_in_dim %29, dims = [0, 1] : (tensor<1x4096xbf16>) -> tensor<32x4096xbf16>
    %31 = stablehlo.multiply %28, %30 : tensor<32x4096xbf16>
    %32 = stablehlo.dot_general %31, %arg8, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x4096xbf16>, tensor<4096x1024xbf16>) -> tensor<32x1024xbf16>
    %33 = stablehlo.reshape %32 : (tensor<32x1024xbf16>) -> tensor<32x8x128xbf16>
    %34 = stablehlo.convert %arg3 : (tensor<32x4096xbf16>) -> tensor<32x4096xf32>
    %35 = stablehlo.multiply %34, %34 : tensor<32x4096xf32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %36 = stablehlo.reduce(%35 init: %cst_5) applies stablehlo.add across dimensions = [1] : (tensor<32x4096xf32>, tensor<f32>) -> tensor<32xf32>
    %37 = stablehlo.broadcast_in_dim %36, dims = [0] : (tensor<32xf32>) -> tensor<32x1xf32>
    %cst_6 = stablehlo.constant dense<4.096000e+03> : tensor<f32>
    %38 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<32x1xf32>
    %39 = stablehlo.divide %37, %38 : tensor<32x1xf32>
    %cst_7 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %40 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<32x1xf32>
    %41 = stablehlo.add %39, %40 : tensor<32x1xf32>
    %42 = stablehlo.rsqrt %41 : tensor<32x1xf32>
    %43 = stablehlo.broadcast_in_dim %42, dims = [0, 1] : (tensor<32x1xf32>) -> tensor<32x4096xf32>
    %44 = stablehlo.multiply %34, %43 : tensor<32x4096xf32>
    %45 = stablehlo.convert %44 : (tensor<32x4096xf32>) -> tensor<32x4096xbf16>
    %46 = stablehlo.broadcast_in_dim %arg6, dims = [1] : (tensor<4096xbf16>) -> tensor<1x4096xbf16>
    %47 = stablehlo.broadcast_in_dim %46, dims = [0, 1] : (tensor<1x4096xbf16>) -> tensor<32x4096xbf16>
    %48 = stablehlo.multiply %45, %47 : tensor<32x4096xbf16>
    %49 = stablehlo.dot_general %48, %arg9, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x4096xbf16>, tensor<4096x1024xbf16>) -> tensor<32x1024xbf16>
    %50 = stablehlo.reshape %49 : (tensor<32x1024xbf16>) -> tensor<32x8x128xbf16>
    %51 = stablehlo.slice %16 [0:32, 0:32, 0:64] : (tensor<32x32x128xbf16>) -> tensor<32x32x64xbf16>
    %52 = stablehlo.slice %16 [0:32, 0:32, 64:128] : (tensor<32x32x128xbf16>) -> tensor<32x32x64xbf16>
    %53 = stablehlo.broadcast_in_dim %arg4, dims = [0, 2] : (tensor<32x64xbf16>) -> tensor<32x1x64xbf16>
    %54 = stablehlo.broadcast_in_dim %arg5, dims = [0, 2] : (tensor<32x64xbf16>) -> tensor<32x1x64xbf16>
    %55 = stablehlo.broadcast_in_dim %53, dims = [0, 1, 2] : (tensor<32x1x64xbf16>) -> tensor<32x32x64xbf16>
    %56 = stablehlo.multiply %51, %55 : tensor<32x32x64xbf16>
    %57 = stablehlo.broadcast_in_dim %54, dims = [0, 1, 2] : (tensor<32x1x64xbf16>) -> tensor<32x32x64xbf16>
    %58 = stablehlo.multiply %52, %57 : tensor<32x32x64xbf16>
    %59 = stablehlo.subtract %56, %58 : tensor<32x32x64xbf16>
    %60 = stablehlo.broadcast_in_dim %53, dims = [0, 1, 2] : (tensor<32x1x64xbf16>) -> tensor<32x32x64xbf16>
    %61 = stablehlo.multiply %52, %60 : tensor<32x32x64xbf16>
    %62 = stablehlo.broadcast_in_dim %54, dims = [0, 1, 2] : (tensor<32x1x64xbf16>) -> tensor<32x32x64xbf16>
    %63 = stablehlo.multiply %51, %62 : tensor<32x32x64xbf16>
    %64 = stablehlo.add %61, %63 : tensor<32x32x64xbf16>
    %65 = stablehlo.concatenate %59, %64, dim = 2 : (tensor<32x32x64xbf16>, tensor<32x32x64xbf16>) -> tensor<32x32x128xbf16>
    %66 = stablehlo.reshape %65 : (tensor<32x32x128xbf16>) -> tensor<32x8x4x128xbf16>
    %67 = stablehlo.slice %33 [0:32, 0:8, 0:64] : (tensor<32x8x128xbf16>) -> tensor<32x8x64xbf16>
    %68 = stablehlo.slice %33 [0:32, 0:8, 64:128] : (tensor<32x8x128xbf16>) -> tensor<32x8x64xbf16>
    %69 = stablehlo.broadcast_in_dim %arg4, dims = [0, 2] : (tensor<32x64xbf16>) -> tensor<32x1x64xbf16>
    %70 = stablehlo.broadcast_in_dim %arg5, dims = [0, 2] : (tensor<32x64xbf16>) -> tensor<32x1x64xbf16>
    %71 = stablehlo.broadcast_in_dim %69, dims = [0, 1, 2] : (tensor<32x1x64xbf16>) -> tensor<32x8x64xbf16>
    %72 = stablehlo.multiply %67, %71 : tensor<32x8x64xbf16>
    %73 = stablehlo.broadcast_in_dim %70, dims = [0, 1, 2] : (tensor<32x1x64xbf16>) -> tensor<32x8x64xbf16>
    %74 = stablehlo.multiply %68, %73 : tensor<32x8x64xbf16>
    %75 = stablehlo.subtract %72, %74 : tensor<32x8x64xbf16>
    %76 = stablehlo.broadcast_in_dim %69, dims = [0, 1, 2] : (tensor<32x1x64xbf16>) -> tensor<32x8x64xbf16>
    %77 = stablehlo.multiply %68, %76 : tensor<32x8x64xbf16>
    %78 = stablehlo.broadcast_in_dim %70, dims = [0, 1, 2] : (tensor<32x1x64xbf16>) -> tensor<32x8x64xbf16>
    %79 = stablehlo.multiply %67, %78 : tensor<32x8x64xbf16>
    %80 = stablehlo.add %77, %79 : tensor<32x8x64xbf16>
    %81 = stablehlo.concatenate %75, %80, dim = 2 : (tensor<32x8x64xbf16>, tensor<32x8x64xbf16>) -> tensor<32x8x128xbf16>
    %82 = stablehlo.broadcast_in_dim %81, dims = [0, 1, 3] : (tensor<32x8x128xbf16>) -> tensor<32x8x1x128xbf16>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %83 = stablehlo.compare LT, %arg2, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_8 = stablehlo.constant dense<2048> : tensor<i32>
    %84 = stablehlo.add %arg2, %c_8 : tensor<i32>
    %85 = stablehlo.select %83, %84, %arg2 : tensor<i1>, tensor<i32>
    %c_9 = stablehlo.constant dense<0> : tensor<i32>
    %c_10 = stablehlo.constant dense<0> : tensor<i32>
    %c_11 = stablehlo.constant dense<0> : tensor<i32>
    %86 = stablehlo.dynamic_update_slice %arg0, %82, %c_9, %c_10, %85, %c_11 : (tensor<32x8x2048x128xbf16>, tensor<32x8x1x128xbf16>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<32x8x2048x128xbf16>
    %87 = stablehlo.broadcast_in_dim %50, dims = [0, 1, 3] : (tensor<32x8x128xbf16>) -> tensor<32x8x1x128xbf16>
    %c_12 = stablehlo.constant dense<0> : tensor<i32>
    %88 = stablehlo.compare LT, %arg2, %c_12, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_13 = stablehlo.constant dense<2048> : tensor<i32>
    %89 = stablehlo.add %arg2, %c_13 : tensor<i32>
    %90 = stablehlo.select %88, %89, %arg2 : tensor<i1>, tensor<i32>
    %c_14 = stablehlo.constant dense<0> : tensor<i32>
    %c_15 = stablehlo.constant dense<0> : tensor<i32>
    %c_16 = stablehlo.constant dense<0> : tensor<i32>
    %91 = stablehlo.dynamic_update_slice %arg1, %87, %c_14, %c_15, %90, %c_16 : (tensor<32x8x2048x128xbf16>, tensor<32x8x1x128xbf16>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<32x8x2048x128xbf16>
    %92 = stablehlo.dot_general %66, %86, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<32x8x4x128xbf16>, tensor<32x8x2048x128xbf16>) -> tensor<32x8x4x2048xbf16>
    %93 = stablehlo.convert %92 : (tensor<32x8x4x2048xbf16>) -> tensor<32x8x4x2048xf32>
    %cst_17 = stablehlo.constant dense<0.0883883461> : tensor<f32>
    %94 = stablehlo.broadcast_in_dim %cst_17, dims = [] : (tensor<f32>) -> tensor<32x8x4x2048xf32>
    %95 = stablehlo.multiply %93, %94 : tensor<32x8x4x2048xf32>
    %c_18 = stablehlo.constant dense<true> : tensor<i1>
    %cst_19 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %96 = call @_where(%c_18, %95, %cst_19) : (tensor<i1>, tensor<32x8x4x2048xf32>, tensor<f32>) -> tensor<32x8x4x2048xf32>
    %cst_20 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %97 = stablehlo.reduce(%96 init: %cst_20) applies stablehlo.maximum across dimensions = [3] : (tensor<32x8x4x2048xf32>, tensor<f32>) -> tensor<32x8x4xf32>
    %cst_21 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %98 = stablehlo.broadcast_in_dim %cst_21, dims = [] : (tensor<f32>) -> tensor<32x8x4xf32>
    %99 = stablehlo.maximum %98, %97 : tensor<32x8x4xf32>
    %100 = stablehlo.broadcast_in_dim %99, dims = [0, 1, 2] : (tensor<32x8x4xf32>) -> tensor<32x8x4x1xf32>
    %101 = stablehlo.broadcast_in_dim %100, dims = [0, 1, 2, 3] : (tensor<32x8x4x1xf32>) -> tensor<32x8x4x2048xf32>
    %102 = stablehlo.subtract %96, %101 : tensor<32x8x4x2048xf32>
    %103 = stablehlo.exponential %102 : tensor<32x8x4x2048xf32>
    %cst_22 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %104 = stablehlo.reduce(%103 init: %cst_22) applies stablehlo.add across dimensions = [3] : (tensor<32x8x4x2048xf32>, tensor<f32>) -> tensor<32x8x4xf32>
    %105 = stablehlo.broadcast_in_dim %104, dims = [0, 1, 2] : (tensor<32x8x4xf32>) -> tensor<32x8x4x1xf32>
    %106 = stablehlo.broadcast_in_dim %105, dims = [0, 1, 2, 3] : (tensor<32x8x4x1xf32>) -> tensor<32x8x4x2048xf32>
    %107 = stablehlo.divide %103, %106 : tensor<32x8x4x2048xf32>
    %108 = stablehlo.convert %107 : (tensor<32x8x4x2048xf32>) -> tensor<32x8x4x2048xbf16>
    %109 = stablehlo.dot_general %108, %91, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<32x8x4x2048xbf16>, tensor<32x8x2048x128xbf16>) -> tensor<32x8x4x128xbf16>
    %110 = stablehlo.reshape %109 : (tensor<32x8x4x128xbf16>) -> tensor<32x4096xbf16>
    %111 = stablehlo.dot_general %110, %arg10, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x4096xbf16>, tensor<4096x4096xbf16>) -> tensor<32x4096xbf16>
    %112 = stablehlo.add %arg3, %111 : tensor<32x4096xbf16>
    %113 = stablehlo.convert %112 : (tensor<32x4096xbf16>) -> tensor<32x4096xf32>
    %114 = stablehlo.multiply %113, %113 : tensor<32x4096xf32>
    %cst_23 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %115 = stablehlo.reduce(%114 init: %cst_23) applies stablehlo.add across dimensions = [1] : (tensor<32x4096xf32>, tensor<f32>) -> tensor<32xf32>
    %116 = stablehlo.broadcast_in_dim %115, dims = [0] : (tensor<32xf32>) -> tensor<32x1xf32>
    %cst_24 = stablehlo.constant dense<4.096000e+03> : tensor<f32>
    %117 = stablehlo.broadcast_in_dim %cst_24, dims = [] : (tensor<f32>) -> tensor<32x1xf32>
    %118 = stablehlo.divide %116, %117 : tensor<32x1xf32>
    %cst_25 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %119 = stablehlo.broadcast_in_dim %cst_25, dims = [] : (tensor<f32>) -> tensor<32x1xf32>
    %120 = stablehlo.add %118, %119 : tensor<32x1xf32>
    %121 = stablehlo.rsqrt %120 : tensor<32x1xf32>
    %122 = stablehlo.broadcast_in_dim %121, dims = [0, 1] : (tensor<32x1xf32>) -> tensor<32x4096xf32>
    %123 = stablehlo.multiply %113, %122 : tensor<32x4096xf32>
    %124 = stablehlo.convert %123 : (tensor<32x4096xf32>) -> tensor<32x4096xbf16>
    %125 = stablehlo.broadcast_in_dim %arg11, dims = [1] : (tensor<4096xbf16>) -> tensor<1x4096xbf16>
    %126 = stablehlo.broadcast_in_dim %125, dims = [0, 1] : (tensor<1x4096xbf16>) -> tensor<32x4096xbf16>
    %127 = stablehlo.multiply %124, %126 : tensor<32x4096xbf16>
    %128 = stablehlo.dot_general %127, %arg12, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x4096xbf16>, tensor<4096x14336xbf16>) -> tensor<32x14336xbf16>
    %129 = call @silu(%128) : (tensor<32x14336xbf16>) -> tensor<32x14336xbf16>
    %130 = stablehlo.dot_general %127, %arg13, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x4096xbf16>, tensor<4096x14336xbf16>) -> tensor<32x14336xbf16>
    %131 = stablehlo.multiply %129, %130 : tensor<32x14336xbf16>
    %132 = stablehlo.dot_general %131, %arg14, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x14336xbf16>, tensor<14336x4096xbf16>) -> tensor<32x4096xbf16>
    %133 = stablehlo.add %112, %132 : tensor<32x4096xbf16>
    return %86, %91, %133 : tensor<32x8x2048x128xbf16>, tensor<32x8x2048x128xbf16>, tensor<32x4096xbf16>
  }
  func.func private @_where(%arg0: tensor<i1>, %arg1: tensor<32x8x4x2048xf32>, %arg2: tensor<f32>) -> tensor<32x8x4x2048xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<32x8x4x2048xf32>
    %2 = stablehlo.select %arg0, %arg1, %1 : tensor<i1>, tensor<32x8x4x2048xf32>
    return %2 : tensor<32x8x4x2048xf32>
  }
  func.func private @silu(%arg0: tensor<32x14336xbf16>) -> tensor<32x14336xbf16> {
    %0 = stablehlo.negate %arg0 : tensor<32x14336xbf16>
    %1 = stablehlo.exponential %0 : tensor<32x14336xbf16>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<bf16>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<bf16>) -> tensor<32x14336xbf16>
    %3 = stablehlo.add %2, %1 : tensor<32x14336xbf16>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<bf16>
    %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<bf16>) -> tensor<32x14336xbf16>
    %5 = stablehlo.divide %4, %3 : tensor<32x14336xbf16>
    %6 = stablehlo.multiply %arg0, %5 : tensor<32x14336xbf16>
    return %6 : tensor<32x14336xbf16>
  }
}
