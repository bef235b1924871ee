module @jit_llama_prefill attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2048x4096xbf16>, %arg1: tensor<2048x64xbf16>, %arg2: tensor<2048x64xbf16>, %arg3: tensor<4096xbf16>, %arg4: tensor<4096x4096xbf16>, %arg5: tensor<4096x1024xbf16>, %arg6: tensor<4096x1024xbf16>, %arg7: tensor<4096x4096xbf16>, %arg8: tensor<4096xbf16>, %arg9: tensor<4096x14336xbf16>, %arg10: tensor<4096x14336xbf16>, %arg11: tensor<14336x4096xbf16>) -> (tensor<2048x4096xbf16> {jax.result_info = "result"}) {
    %0 = stablehlo.convert %arg0 : (tensor<2048x4096xbf16>) -> tensor<2048x4096xf32>
    %1 = stablehlo.multiply %0, %0 : tensor<2048x4096xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.reduce(%1 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<2048x4096xf32>, tensor<f32>) -> tensor<2048xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<2048xf32>) -> tensor<2048x1xf32>
    %cst_0 = stablehlo.constant dense<4.096000e+03> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2048x1xf32>
    %5 = stablehlo.divide %3, %4 : tensor<2048x1xf32>
    %cst_1 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2048x1xf32>
    %7 = stablehlo.add %5, %6 : tensor<2048x1xf32>
    %8 = stablehlo.rsqrt %7 : tensor<2048x1xf32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1] : (tensor<2048x1xf32>) -> tensor<2048x4096xf32>
    %10 = stablehlo.multiply %0, %9 : tensor<2048x4096xf32>
    %11 = stablehlo.convert %10 : (tensor<2048x4096xf32>) -> tensor<2048x4096xbf16>
    %12 = stablehlo.broadcast_in_dim %arg3, dims = [1] : (tensor<4096xbf16>) -> tensor<1x4096xbf16>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0, 1] : (tensor<1x4096xbf16>) -> tensor<2048x4096xbf16>
    %14 = stablehlo.multiply %11, %13 : tensor<2048x4096xbf16>
    %15 = stablehlo.dot_general %14, %arg4, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2048x4096xbf16>, tensor<4096x4096xbf16>) -> tensor<2048x4096xbf16>
    %16 = stablehlo.reshape %15 : (tensor<2048x4096xbf16>) -> tensor<2048x32x128xbf16>
    %17 = stablehlo.convert %arg0 : (tensor<2048x4096xbf16>) -> tensor<2048x4096xf32>
    %18 = stablehlo.multiply %17, %17 : tensor<2048x4096xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %19 = stablehlo.reduce(%18 init: %cst_2) applies stablehlo.add across dimensions = [1] : (tensor<2048x4096xf32>, tensor<f32>) -> tensor<2048xf32>
    %20 = stablehlo.broadcast_in_dim %19, dims = [0] : (tensor<2048xf32>) -> tensor<2048x1xf32>
    %cst_3 = stablehlo.constant dense<4.096000e+03> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2048x1xf32>
    %22 = stablehlo.divide %20, %21 : tensor<2048x1xf32>
    %cst_4 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %23 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2048x1xf32>
    %24 = stablehlo.add %22, %23 : tensor<2048x1xf32>
    %25 = stablehlo.rsqrt %24 : tensor<2048x1xf32>
    %26 = stablehlo.broadcast_in_dim %25, dims = [0, 1] : (tensor<2048x1xf32>) -> tensor<2048x4096xf32>
    %27 = stablehlo.multiply %17, %26 : tensor<2048x4096xf32>
    %28 = stablehlo.convert %27 : (tensor<2048x4096xf32>) -> tensor<2048x4096xbf16>
    %29 = stablehlo.broadcast_in_dim %arg3, dims = [1] : (tensor<4096xbf16>) -> tensor<1x4096xbf16>
    %30 = stablehlo.broadcast_in_dim %29, dims = [0, 1] : (tensor<1x4096xbf16>) -> tensor<2048x4096xbf16>
    %31 = stablehlo.multiply %28, %30 : tensor<2048x4096xbf16>
    %32 = stablehlo.dot_general %31, %arg5, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2048x4096xbf16>, tensor<4096x1024xbf16>) -> tensor<2048x1024xbf16>
    %33 = stablehlo.reshape %32 : (tensor<2048x1024xbf16>) -> tensor<2048x8x128xbf16>
    %34 = stablehlo.convert %arg0 : (tensor<2048x4096xbf16>) -> tensor<2048x4096xf32>
    %35 = stablehlo.multiply %34, %34 : tensor<2048x4096xf32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %36 = stablehlo.reduce(%35 init: %cst_5) applies stablehlo.add across dimensions = [1] : (tensor<2048x4096xf32>, tensor<f32>) -> tensor<2048xf32>
    %37 = stablehlo.broadcast_in_dim %36, dims = [0] : (tensor<2048xf32>) -> tensor<2048x1xf32>
    %cst_6 = stablehlo.constant dense<4.096000e+03> : tensor<f32>
    %38 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<2048x1xf32>
    %39 = stablehlo.divide %37, %38 : tensor<2048x1xf32>
    %cst_7 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %40 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<2048x1xf32>
    %41 = stablehlo.add %39, %40 : tensor<2048x1xf32>
    %42 = stablehlo.rsqrt %41 : tensor<2048x1xf32>
    %43 = stablehlo.broadcast_in_dim %42, dims = [0, 1] : (tensor<2048x1xf32>) -> tensor<2048x4096xf32>
    %44 = stablehlo.multiply %34, %43 : tensor<2048x4096xf32>
    %45 = stablehlo.convert %44 : (tensor<2048x4096xf32>) -> tensor<2048x4096xbf16>
    %46 = stablehlo.broadcast_in_dim %arg3, dims = [1] : (tensor<4096xbf16>) -> tensor<1x4096xbf16>
    %47 = stablehlo.broadcast_in_dim %46, dims = [0, 1] : (tensor<1x4096xbf16>) -> tensor<2048x4096xbf16>
    %48 = stablehlo.multiply %45, %47 : tensor<2048x4096xbf16>
    %49 = stablehlo.dot_general %48, %arg6, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2048x4096xbf16>, tensor<4096x1024xbf16>) -> tensor<2048x1024xbf16>
    %50 = stablehlo.reshape %49 : (tensor<2048x1024xbf16>) -> tensor<2048x8x128xbf16>
    %51 = stablehlo.slice %16 [0:2048, 0:32, 0:64] : (tensor<2048x32x128xbf16>) -> tensor<2048x32x64xbf16>
    %52 = stablehlo.slice %16 [0:2048, 0:32, 64:128] : (tensor<2048x32x128xbf16>) -> tensor<2048x32x64xbf16>
    %53 = stablehlo.broadcast_in_dim %arg1, dims = [0, 2] : (tensor<2048x64xbf16>) -> tensor<2048x1x64xbf16>
    %54 = stablehlo.broadcast_in_dim %arg2, dims = [0, 2] : (tensor<2048x64xbf16>) -> tensor<2048x1x64xbf16>
    %55 = stablehlo.broadcast_in_dim %53, dims = [0, 1, 2] : (tensor<2048x1x64xbf16>) -> tensor<2048x32x64xbf16>
    %56 = stablehlo.multiply %51, %55 : tensor<2048x32x64xbf16>
    %57 = stablehlo.broadcast_in_dim %54, dims = [0, 1, 2] : (tensor<2048x1x64xbf16>) -> tensor<2048x32x64xbf16>
    %58 = stablehlo.multiply %52, %57 : tensor<2048x32x64xbf16>
    %59 = stablehlo.subtract %56, %58 : tensor<2048x32x64xbf16>
    %60 = stablehlo.broadcast_in_dim %53, dims = [0, 1, 2] : (tensor<2048x1x64xbf16>) -> tensor<2048x32x64xbf16>
    %61 = stablehlo.multiply %52, %60 : tensor<2048x32x64xbf16>
    %62 = stablehlo.broadcast_in_dim %54, dims = [0, 1, 2] : (tensor<2048x1x64xbf16>) -> tensor<2048x32x64xbf16>
    %63 = stablehlo.multiply %51, %62 : tensor<2048x32x64xbf16>
    %64 = stablehlo.add %61, %63 : tensor<2048x32x64xbf16>
    %65 = stablehlo.concatenate %59, %64, dim = 2 : (tensor<2048x32x64xbf16>, tensor<2048x32x64xbf16>) -> tensor<2048x32x128xbf16>
    %66 = stablehlo.reshape %65 : (tensor<2048x32x128xbf16>) -> tensor<2048x8x4x128xbf16>
    %67 = stablehlo.slice %33 [0:2048, 0:8, 0:64] : (tensor<2048x8x128xbf16>) -> tensor<2048x8x64xbf16>
    %68 = stablehlo.slice %33 [0:2048, 0:8, 64:128] : (tensor<2048x8x128xbf16>) -> tensor<2048x8x64xbf16>
    %69 = stablehlo.broadcast_in_dim %arg1, dims = [0, 2] : (tensor<2048x64xbf16>) -> tensor<2048x1x64xbf16>
    %70 = stablehlo.broadcast_in_dim %arg2, dims = [0, 2] : (tensor<2048x64xbf16>) -> tensor<2048x1x64xbf16>
    %71 = stablehlo.broadcast_in_dim %69, dims = [0, 1, 2] : (tensor<2048x1x64xbf16>) -> tensor<2048x8x64xbf16>
    %72 = stablehlo.multiply %67, %71 : tensor<2048x8x64xbf16>
    %73 = stablehlo.broadcast_in_dim %70, dims = [0, 1, 2] : (tensor<2048x1x64xbf16>) -> tensor<2048x8x64xbf16>
    %74 = stablehlo.multiply %68, %73 : tensor<2048x8x64xbf16>
    %75 = stablehlo.subtract %72, %74 : tensor<2048x8x64xbf16>
    %76 = stablehlo.broadcast_in_dim %69, dims = [0, 1, 2] : (tensor<2048x1x64xbf16>) -> tensor<2048x8x64xbf16>
    %77 = stablehlo.multiply %68, %76 : tensor<2048x8x64xbf16>
    %78 = stablehlo.broadcast_in_dim %70, dims = [0, 1, 2] : (tensor<2048x1x64xbf16>) -> tensor<2048x8x64xbf16>
    %79 = stablehlo.multiply %67, %78 : tensor<2048x8x64xbf16>
    %80 = stablehlo.add %77, %79 : tensor<2048x8x64xbf16>
    %81 = stablehlo.concatenate %75, %80, dim = 2 : (tensor<2048x8x64xbf16>, tensor<2048x8x64xbf16>) -> tensor<2048x8x128xbf16>
    %c = stablehlo.constant dense<true> : tensor<i1>
    %82 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i1>) -> tensor<2048x2048xi1>
    %83 = call @tril(%82) : (tensor<2048x2048xi1>) -> tensor<2048x2048xi1>
    %84 = stablehlo.dot_general %81, %66, batching_dims = [1] x [1], contracting_dims = [2] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2048x8x128xbf16>, tensor<2048x8x4x128xbf16>) -> tensor<8x2048x2048x4xbf16>
    %85 = stablehlo.transpose %84, dims = [0, 3, 2, 1] : (tensor<8x2048x2048x4xbf16>) -> tensor<8x4x2048x2048xbf16>
    %86 = stablehlo.convert %85 : (tensor<8x4x2048x2048xbf16>) -> tensor<8x4x2048x2048xf32>
    %cst_8 = stablehlo.constant dense<0.0883883461> : tensor<f32>
    %87 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<8x4x2048x2048xf32>
    %88 = stablehlo.multiply %86, %87 : tensor<8x4x2048x2048xf32>
    %cst_9 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %89 = call @_where(%83, %88, %cst_9) : (tensor<2048x2048xi1>, tensor<8x4x2048x2048xf32>, tensor<f32>) -> tensor<8x4x2048x2048xf32>
    %cst_10 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %90 = stablehlo.reduce(%89 init: %cst_10) applies stablehlo.maximum across dimensions = [3] : (tensor<8x4x2048x2048xf32>, tensor<f32>) -> tensor<8x4x2048xf32>
    %cst_11 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %91 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<8x4x2048xf32>
    %92 = stablehlo.maximum %91, %90 : tensor<8x4x2048xf32>
    %93 = stablehlo.broadcast_in_dim %92, dims = [0, 1, 2] : (tensor<8x4x2048xf32>) -> tensor<8x4x2048x1xf32>
    %94 = stablehlo.broadcast_in_dim %93, dims = [0, 1, 2, 3] : (tensor<8x4x2048x1xf32>) -> tensor<8x4x2048x2048xf32>
    %95 = stablehlo.subtract %89, %94 : tensor<8x4x2048x2048xf32>
    %96 = stablehlo.exponential %95 : tensor<8x4x2048x2048xf32>
    %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %97 = stablehlo.reduce(%96 init: %cst_12) applies stablehlo.add across dimensions = [3] : (tensor<8x4x2048x2048xf32>, tensor<f32>) -> tensor<8x4x2048xf32>
    %98 = stablehlo.broadcast_in_dim %97, dims = [0, 1, 2] : (tensor<8x4x2048xf32>) -> tensor<8x4x2048x1xf32>
    %99 = stablehlo.broadcast_in_dim %98, dims = [0, 1, 2, 3] : (tensor<8x4x2048x1xf32>) -> tensor<8x4x2048x2048xf32>
    %100 = stablehlo.divide %96, %99 : tensor<8x4x2048x2048xf32>
    %101 = stablehlo.convert %100 : (tensor<8x4x2048x2048xf32>) -> tensor<8x4x2048x2048xbf16>
    %102 = stablehlo.dot_general %50, %101, batching_dims = [1] x [0], contracting_dims = [0] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2048x8x128xbf16>, tensor<8x4x2048x2048xbf16>) -> tensor<8x128x4x2048xbf16>
    %103 = stablehlo.transpose %102, dims = [3, 0, 2, 1] : (tensor<8x128x4x2048xbf16>) -> tensor<2048x8x4x128xbf16>
    %104 = stablehlo.reshape %103 : (tensor<2048x8x4x128xbf16>) -> tensor<2048x4096xbf16>
    %105 = stablehlo.dot_general %104, %arg7, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2048x4096xbf16>, tensor<4096x4096xbf16>) -> tensor<2048x4096xbf16>
    %106 = stablehlo.add %arg0, %105 : tensor<2048x4096xbf16>
    %107 = stablehlo.convert %106 : (tensor<2048x4096xbf16>) -> tensor<2048x4096xf32>
    %108 = stablehlo.multiply %107, %107 : tensor<2048x4096xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %109 = stablehlo.reduce(%108 init: %cst_13) applies stablehlo.add across dimensions = [1] : (tensor<2048x4096xf32>, tensor<f32>) -> tensor<2048xf32>
    %110 = stablehlo.broadcast_in_dim %109, dims = [0] : (tensor<2048xf32>) -> tensor<2048x1xf32>
    %cst_14 = stablehlo.constant dense<4.096000e+03> : tensor<f32>
    %111 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<2048x1xf32>
    %112 = stablehlo.divide %110, %111 : tensor<2048x1xf32>
    %cst_15 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %113 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<2048x1xf32>
    %114 = stablehlo.add %112, %113 : tensor<2048x1xf32>
    %115 = stablehlo.rsqrt %114 : tensor<2048x1xf32>
    %116 = stablehlo.broadcast_in_dim %115, dims = [0, 1] : (tensor<2048x1xf32>) -> tensor<2048x4096xf32>
    %117 = stablehlo.multiply %107, %116 : tensor<2048x4096xf32>
    %118 = stablehlo.convert %117 : (tensor<2048x4096xf32>) -> tensor<2048x4096xbf16>
    %119 = stablehlo.broadcast_in_dim %arg8, dims = [1] : (tensor<4096xbf16>) -> tensor<1x4096xbf16>
    %120 = stablehlo.broadcast_in_dim %119, dims = [0, 1] : (tensor<1x4096xbf16>) -> tensor<2048x4096xbf16>
    %121 = stablehlo.multiply %118, %120 : tensor<2048x4096xbf16>
    %122 = stablehlo.dot_general %121, %arg9, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2048x4096xbf16>, tensor<4096x14336xbf16>) -> tensor<2048x14336xbf16>
    %123 = call @silu(%122) : (tensor<2048x14336xbf16>) -> tensor<2048x14336xbf16>
    %124 = stablehlo.dot_general %121, %arg10, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2048x4096xbf16>, tensor<4096x14336xbf16>) -> tensor<2048x14336xbf16>
    %125 = stablehlo.multiply %123, %124 : tensor<2048x14336xbf16>
    %126 = stablehlo.dot_general %125, %arg11, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2048x14336xbf16>, tensor<14336x4096xbf16>) -> tensor<2048x4096xbf16>
    %127 = stablehlo.add %106, %126 : tensor<2048x4096xbf16>
    return %127 : tensor<2048x4096xbf16>
  }
  func.func private @tril(%arg0: tensor<2048x2048xi1>) -> tensor<2048x2048xi1> {
    %0 = stablehlo.iota dim = 0 : tensor<2048x2048xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<2048x2048xi32>
    %2 = stablehlo.add %0, %1 : tensor<2048x2048xi32>
    %3 = stablehlo.iota dim = 1 : tensor<2048x2048xi32>
    %4 = stablehlo.compare GE, %2, %3, SIGNED : (tensor<2048x2048xi32>, tensor<2048x2048xi32>) -> tensor<2048x2048xi1>
    %c_0 = stablehlo.constant dense<false> : tensor<i1>
    %5 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i1>) -> tensor<2048x2048xi1>
    %6 = stablehlo.select %4, %arg0, %5 : tensor<2048x2048xi1>, tensor<2048x2048xi1>
    return %6 : tensor<2048x2048xi1>
  }
  func.func private @_where(%arg0: tensor<2048x2048xi1>, %arg1: tensor<8x4x2048x2048xf32>, %arg2: tensor<f32>) -> tensor<8x4x2048x2048xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [2, 3] : (tensor<2048x2048xi1>) -> tensor<8x4x2048x2048xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<8x4x2048x2048xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<8x4x2048x2048xi1>, tensor<8x4x2048x2048xf32>
    return %3 : tensor<8x4x2048x2048xf32>
  }
  func.func private @silu(%arg0: tensor<2048x14336xbf16>) -> tensor<2048x14336xbf16> {
    %0 = stablehlo.negate %arg0 : tensor<2048x14336xbf16>
    %1 = stablehlo.exponential %0 : tensor<2048x14336xbf16>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<bf16>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<bf16>) -> tensor<2048x14336xbf16>
    %3 = stablehlo.add %2, %1 : tensor<2048x14336xbf16>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<bf16>
    %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<bf16>) -> tensor<2048x14336xbf16>
    %5 = stablehlo.divide %4, %3 : tensor<2048x14336xbf16>
    %6 = stablehlo.multiply %arg0, %5 : tensor<2048x14336xbf16>
    return %6 : tensor<2048x14336xbf16>
  }
}
