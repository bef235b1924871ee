module @jit_encoder attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x9xi32>, %arg1: tensor<50x48xf32>, %arg2: tensor<16x48xf32>, %arg3: tensor<48x144xf32>, %arg4: tensor<48x50xf32>) -> (tensor<2x9x50xf32> {jax.result_info = "result[0]"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<2x9xi32>
    %1 = stablehlo.compare LT, %arg0, %0, SIGNED : (tensor<2x9xi32>, tensor<2x9xi32>) -> tensor<2x9xi1>
    %c_0 = stablehlo.constant dense<50> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<2x9xi32>
    %3 = stablehlo.add %arg0, %2 : tensor<2x9xi32>
    %4 = stablehlo.select %1, %3, %arg0 : tensor<2x9xi1>, tensor<2x9xi32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0, 1] : (tensor<2x9xi32>) -> tensor<2x9x1xi32>
    %6 = "stablehlo.gather"(%arg1, %5) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 48>}> : (tensor<50x48xf32>, tensor<2x9x1xi32>) -> tensor<2x9x48xf32>
    %7 = stablehlo.slice %arg2 [0:9, 0:48] : (tensor<16x48xf32>) -> tensor<9x48xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [1, 2] : (tensor<9x48xf32>) -> tensor<1x9x48xf32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2] : (tensor<1x9x48xf32>) -> tensor<2x9x48xf32>
    %10 = stablehlo.add %6, %9 : tensor<2x9x48xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %11 = stablehlo.reduce(%10 init: %cst) applies stablehlo.add across dimensions = [2] : (tensor<2x9x48xf32>, tensor<f32>) -> tensor<2x9xf32>
    %12 = stablehlo.broadcast_in_dim %11, dims = [0, 1] : (tensor<2x9xf32>) -> tensor<2x9x1xf32>
    %cst_1 = stablehlo.constant dense<4.800000e+01> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x9x1xf32>
    %14 = stablehlo.divide %12, %13 : tensor<2x9x1xf32>
    %15 = stablehlo.broadcast_in_dim %14, dims = [0, 1, 2] : (tensor<2x9x1xf32>) -> tensor<2x9x48xf32>
    %16 = stablehlo.subtract %10, %15 : tensor<2x9x48xf32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %17 = call @_var(%10, %c_2) : (tensor<2x9x48xf32>, tensor<i32>) -> tensor<2x9x1xf32>
    %cst_3 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x9x1xf32>
    %19 = stablehlo.add %17, %18 : tensor<2x9x1xf32>
    %20 = stablehlo.rsqrt %19 : tensor<2x9x1xf32>
    %21 = stablehlo.broadcast_in_dim %20, dims = [0, 1, 2] : (tensor<2x9x1xf32>) -> tensor<2x9x48xf32>
    %22 = stablehlo.multiply %16, %21 : tensor<2x9x48xf32>
    %23 = stablehlo.dot_general %22, %arg3, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x9x48xf32>, tensor<48x144xf32>) -> tensor<2x9x144xf32>
    %24 = stablehlo.slice %23 [0:2, 0:9, 0:48] : (tensor<2x9x144xf32>) -> tensor<2x9x48xf32>
    %25 = stablehlo.slice %23 [0:2, 0:9, 48:96] : (tensor<2x9x144xf32>) -> tensor<2x9x48xf32>
    %26 = stablehlo.slice %23 [0:2, 0:9, 96:144] : (tensor<2x9x144xf32>) -> tensor<2x9x48xf32>
    %27 = stablehlo.reshape %24 : (tensor<2x9x48xf32>) -> tensor<2x9x3x16xf32>
    %28 = stablehlo.transpose %27, dims = [0, 2, 1, 3] : (tensor<2x9x3x16xf32>) -> tensor<2x3x9x16xf32>
    %29 = stablehlo.reshape %25 : (tensor<2x9x48xf32>) -> tensor<2x9x3x16xf32>
    %30 = stablehlo.transpose %29, dims = [0, 2, 1, 3] : (tensor<2x9x3x16xf32>) -> tensor<2x3x9x16xf32>
    %31 = stablehlo.reshape %26 : (tensor<2x9x48xf32>) -> tensor<2x9x3x16xf32>
    %32 = stablehlo.transpose %31, dims = [0, 2, 1, 3] : (tensor<2x9x3x16xf32>) -> tensor<2x3x9x16xf32>
    %33 = stablehlo.transpose %30, dims = [0, 1, 3, 2] : (tensor<2x3x9x16xf32>) -> tensor<2x3x16x9xf32>
    %34 = stablehlo.dot_general %28, %33, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<2x3x9x16xf32>, tensor<2x3x16x9xf32>) -> tensor<2x3x9x9xf32>
    %cst_4 = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %35 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x3x9x9xf32>
    %36 = stablehlo.divide %34, %35 : tensor<2x3x9x9xf32>
    %cst_5 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %37 = stablehlo.reduce(%36 init: %cst_5) applies stablehlo.maximum across dimensions = [3] : (tensor<2x3x9x9xf32>, tensor<f32>) -> tensor<2x3x9xf32>
    %cst_6 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %38 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<2x3x9xf32>
    %39 = stablehlo.maximum %38, %37 : tensor<2x3x9xf32>
    %40 = stablehlo.broadcast_in_dim %39, dims = [0, 1, 2] : (tensor<2x3x9xf32>) -> tensor<2x3x9x1xf32>
    %41 = stablehlo.broadcast_in_dim %40, dims = [0, 1, 2, 3] : (tensor<2x3x9x1xf32>) -> tensor<2x3x9x9xf32>
    %42 = stablehlo.subtract %36, %41 : tensor<2x3x9x9xf32>
    %43 = stablehlo.exponential %42 : tensor<2x3x9x9xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %44 = stablehlo.reduce(%43 init: %cst_7) applies stablehlo.add across dimensions = [3] : (tensor<2x3x9x9xf32>, tensor<f32>) -> tensor<2x3x9xf32>
    %45 = stablehlo.broadcast_in_dim %44, dims = [0, 1, 2] : (tensor<2x3x9xf32>) -> tensor<2x3x9x1xf32>
    %46 = stablehlo.broadcast_in_dim %45, dims = [0, 1, 2, 3] : (tensor<2x3x9x1xf32>) -> tensor<2x3x9x9xf32>
    %47 = stablehlo.divide %43, %46 : tensor<2x3x9x9xf32>
    %48 = stablehlo.dot_general %47, %32, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<2x3x9x9xf32>, tensor<2x3x9x16xf32>) -> tensor<2x3x9x16xf32>
    %49 = stablehlo.transpose %48, dims = [0, 2, 1, 3] : (tensor<2x3x9x16xf32>) -> tensor<2x9x3x16xf32>
    %50 = stablehlo.reshape %49 : (tensor<2x9x3x16xf32>) -> tensor<2x9x48xf32>
    %51 = stablehlo.add %22, %50 : tensor<2x9x48xf32>
    %cst_8 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %52 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<2x9x48xf32>
    %53 = stablehlo.multiply %52, %51 : tensor<2x9x48xf32>
    %54 = stablehlo.negate %51 : tensor<2x9x48xf32>
    %cst_9 = stablehlo.constant dense<0.707106769> : tensor<f32>
    %55 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<2x9x48xf32>
    %56 = stablehlo.multiply %54, %55 : tensor<2x9x48xf32>
    %57 = chlo.erfc %56 : tensor<2x9x48xf32> -> tensor<2x9x48xf32>
    %58 = stablehlo.multiply %53, %57 : tensor<2x9x48xf32>
    %59 = stablehlo.dot_general %58, %arg4, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x9x48xf32>, tensor<48x50xf32>) -> tensor<2x9x50xf32>
    %60 = call @log_softmax(%59) : (tensor<2x9x50xf32>) -> tensor<2x9x50xf32>
    %61 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1] : (tensor<2x9xi32>) -> tensor<2x9x1xi32>
    %62 = call @take_along_axis(%60, %61) : (tensor<2x9x50xf32>, tensor<2x9x1xi32>) -> tensor<2x9x1xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %63 = stablehlo.reduce(%62 init: %cst_10) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<2x9x1xf32>, tensor<f32>) -> tensor<f32>
    %cst_11 = stablehlo.constant dense<1.800000e+01> : tensor<f32>
    %64 = stablehlo.divide %63, %cst_11 : tensor<f32>
    %65 = stablehlo.negate %64 : tensor<f32>
    return %60, %65 : tensor<2x9x50xf32>, tensor<f32>
  }
  func.func private @_var(%arg0: tensor<2x9x48xf32>, %arg1: tensor<i32>) -> tensor<2x9x1xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [2] : (tensor<2x9x48xf32>, tensor<f32>) -> tensor<2x9xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<2x9xf32>) -> tensor<2x9x1xf32>
    %cst_0 = stablehlo.constant dense<4.800000e+01> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x9x1xf32>
    %3 = stablehlo.divide %1, %2 : tensor<2x9x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2] : (tensor<2x9x1xf32>) -> tensor<2x9x48xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<2x9x48xf32>
    %6 = chlo.square %5 : tensor<2x9x48xf32> -> tensor<2x9x48xf32>
    %7 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %cst_1 = stablehlo.constant dense<4.800000e+01> : tensor<f32>
    %8 = stablehlo.subtract %cst_1, %7 : tensor<f32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.reduce(%6 init: %cst_2) applies stablehlo.add across dimensions = [2] : (tensor<2x9x48xf32>, tensor<f32>) -> tensor<2x9xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1] : (tensor<2x9xf32>) -> tensor<2x9x1xf32>
    %11 = stablehlo.broadcast_in_dim %8, dims = [] : (tensor<f32>) -> tensor<2x9x1xf32>
    %12 = stablehlo.divide %10, %11 : tensor<2x9x1xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %13 = stablehlo.compare GT, %8, %cst_3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %14 = call @_where(%13, %12, %cst_4) : (tensor<i1>, tensor<2x9x1xf32>, tensor<f32>) -> tensor<2x9x1xf32>
    return %14 : tensor<2x9x1xf32>
  }
  func.func private @_where(%arg0: tensor<i1>, %arg1: tensor<2x9x1xf32>, %arg2: tensor<f32>) -> tensor<2x9x1xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<2x9x1xf32>
    %2 = stablehlo.select %arg0, %arg1, %1 : tensor<i1>, tensor<2x9x1xf32>
    return %2 : tensor<2x9x1xf32>
  }
  func.func private @log_softmax(%arg0: tensor<2x9x50xf32>) -> tensor<2x9x50xf32> {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [2] : (tensor<2x9x50xf32>, tensor<f32>) -> tensor<2x9xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x9xf32>
    %2 = stablehlo.maximum %1, %0 : tensor<2x9xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0, 1] : (tensor<2x9xf32>) -> tensor<2x9x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2] : (tensor<2x9x1xf32>) -> tensor<2x9x50xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<2x9x50xf32>
    %6 = stablehlo.exponential %5 : tensor<2x9x50xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [2] : (tensor<2x9x50xf32>, tensor<f32>) -> tensor<2x9xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1] : (tensor<2x9xf32>) -> tensor<2x9x1xf32>
    %9 = stablehlo.log %8 : tensor<2x9x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1, 2] : (tensor<2x9x1xf32>) -> tensor<2x9x50xf32>
    %11 = stablehlo.subtract %5, %10 : tensor<2x9x50xf32>
    return %11 : tensor<2x9x50xf32>
  }
  func.func private @take_along_axis(%arg0: tensor<2x9x50xf32>, %arg1: tensor<2x9x1xi32>) -> tensor<2x9x1xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<2x9x1xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<2x9x1xi32>, tensor<2x9x1xi32>) -> tensor<2x9x1xi1>
    %c_0 = stablehlo.constant dense<50> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<2x9x1xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<2x9x1xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<2x9x1xi1>, tensor<2x9x1xi32>
    %5 = stablehlo.reshape %4 : (tensor<2x9x1xi32>) -> tensor<2x9x1x1xi32>
    %c_1 = stablehlo.constant dense<49> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<2x9x1x1xi32>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<2x9x1x1xi32>, tensor<2x9x1x1xi32>) -> tensor<2x9x1x1xi1>
    %8 = stablehlo.broadcast_in_dim %c_1, dims = [3] : (tensor<1xi32>) -> tensor<1x1x1x1xi32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2, 3] : (tensor<1x1x1x1xi32>) -> tensor<2x9x1x1xi32>
    %10 = stablehlo.compare LE, %5, %9, SIGNED : (tensor<2x9x1x1xi32>, tensor<2x9x1x1xi32>) -> tensor<2x9x1x1xi1>
    %11 = stablehlo.and %7, %10 : tensor<2x9x1x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %12 = stablehlo.reduce(%11 init: %c_3) applies stablehlo.and across dimensions = [3] : (tensor<2x9x1x1xi1>, tensor<i1>) -> tensor<2x9x1xi1>
    %13 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [2], operand_batching_dims = [0, 1], start_indices_batching_dims = [0, 1], start_index_map = [2], index_vector_dim = 3>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1, 1>}> : (tensor<2x9x50xf32>, tensor<2x9x1x1xi32>) -> tensor<2x9x1xf32>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x9x1xf32>
    %15 = stablehlo.select %12, %13, %14 : tensor<2x9x1xi1>, tensor<2x9x1xf32>
    return %15 : tensor<2x9x1xf32>
  }
}
