module @jit_reductions attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<12x40xf32>, %arg1: tensor<12x40xi32>, %arg2: tensor<40x16xi8>) -> (tensor<12xi32> {jax.result_info = "result[0]"}, tensor<40xi32> {jax.result_info = "result[1]"}, tensor<12x40xf32> {jax.result_info = "result[2]"}, tensor<12xf32> {jax.result_info = "result[3]"}, tensor<12xi1> {jax.result_info = "result[4]"}, tensor<40xi32> {jax.result_info = "result[5]"}, tensor<12x16xf32> {jax.result_info = "result[6]"}) {
    %0 = call @argmax(%arg0) : (tensor<12x40xf32>) -> tensor<12xi32>
    %1 = call @argmin(%arg1) : (tensor<12x40xi32>) -> tensor<40xi32>
    %2 = call @cumsum(%arg0) : (tensor<12x40xf32>) -> tensor<12x40xf32>
    %3 = call @cummax(%arg0) : (tensor<12x40xf32>) -> tensor<12x40xf32>
    %4 = stablehlo.add %2, %3 : tensor<12x40xf32>
    %5 = stablehlo.slice %arg0 [0:12, 0:5] : (tensor<12x40xf32>) -> tensor<12x5xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %6 = stablehlo.reduce(%5 init: %cst) applies stablehlo.multiply across dimensions = [1] : (tensor<12x5xf32>, tensor<f32>) -> tensor<12xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %7 = stablehlo.reduce(%arg0 init: %cst_0) applies stablehlo.maximum across dimensions = [1] : (tensor<12x40xf32>, tensor<f32>) -> tensor<12xf32>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<12xf32>
    %9 = stablehlo.maximum %8, %7 : tensor<12xf32>
    %10 = stablehlo.is_finite %9 : (tensor<12xf32>) -> tensor<12xi1>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %11 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<12xf32>
    %12 = stablehlo.select %10, %9, %11 : tensor<12xi1>, tensor<12xf32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0] : (tensor<12xf32>) -> tensor<12x1xf32>
    %14 = stablehlo.broadcast_in_dim %13, dims = [0, 1] : (tensor<12x1xf32>) -> tensor<12x40xf32>
    %15 = stablehlo.subtract %arg0, %14 : tensor<12x40xf32>
    %16 = stablehlo.exponential %15 : tensor<12x40xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %17 = stablehlo.reduce(%16 init: %cst_3) applies stablehlo.add across dimensions = [1] : (tensor<12x40xf32>, tensor<f32>) -> tensor<12xf32>
    %18 = stablehlo.abs %17 : tensor<12xf32>
    %19 = stablehlo.log %18 : tensor<12xf32>
    %20 = stablehlo.add %19, %12 : tensor<12xf32>
    %21 = stablehlo.add %6, %20 : tensor<12xf32>
    %cst_4 = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %22 = stablehlo.reduce(%arg0 init: %cst_4) applies stablehlo.minimum across dimensions = [0, 1] : (tensor<12x40xf32>, tensor<f32>) -> tensor<f32>
    %23 = stablehlo.broadcast_in_dim %22, dims = [] : (tensor<f32>) -> tensor<12xf32>
    %24 = stablehlo.add %21, %23 : tensor<12xf32>
    %c = stablehlo.constant dense<90> : tensor<i32>
    %25 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %26 = stablehlo.compare GT, %arg1, %25, SIGNED : (tensor<12x40xi32>, tensor<12x40xi32>) -> tensor<12x40xi1>
    %c_5 = stablehlo.constant dense<false> : tensor<i1>
    %27 = stablehlo.reduce(%26 init: %c_5) applies stablehlo.or across dimensions = [1] : (tensor<12x40xi1>, tensor<i1>) -> tensor<12xi1>
    %c_6 = stablehlo.constant dense<-99> : tensor<i32>
    %28 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %29 = stablehlo.compare GT, %arg1, %28, SIGNED : (tensor<12x40xi32>, tensor<12x40xi32>) -> tensor<12x40xi1>
    %c_7 = stablehlo.constant dense<true> : tensor<i1>
    %30 = stablehlo.reduce(%29 init: %c_7) applies stablehlo.and across dimensions = [1] : (tensor<12x40xi1>, tensor<i1>) -> tensor<12xi1>
    %31 = stablehlo.and %27, %30 : tensor<12xi1>
    %c_8 = stablehlo.constant dense<7> : tensor<i32>
    %32 = call @floor_divide(%arg1, %c_8) : (tensor<12x40xi32>, tensor<i32>) -> tensor<12x40xi32>
    %c_9 = stablehlo.constant dense<5> : tensor<i32>
    %33 = call @remainder(%arg1, %c_9) : (tensor<12x40xi32>, tensor<i32>) -> tensor<12x40xi32>
    %34 = stablehlo.add %32, %33 : tensor<12x40xi32>
    %c_10 = stablehlo.constant dense<2> : tensor<i32>
    %35 = stablehlo.broadcast_in_dim %c_10, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %36 = stablehlo.shift_right_arithmetic %arg1, %35 : tensor<12x40xi32>
    %37 = stablehlo.add %34, %36 : tensor<12x40xi32>
    %c_11 = stablehlo.constant dense<9> : tensor<i32>
    %38 = stablehlo.broadcast_in_dim %c_11, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %39 = stablehlo.and %arg1, %38 : tensor<12x40xi32>
    %40 = stablehlo.add %37, %39 : tensor<12x40xi32>
    %c_12 = stablehlo.constant dense<0> : tensor<i32>
    %41 = stablehlo.reduce(%40 init: %c_12) applies stablehlo.add across dimensions = [0] : (tensor<12x40xi32>, tensor<i32>) -> tensor<40xi32>
    %42 = stablehlo.convert %arg2 : (tensor<40x16xi8>) -> tensor<40x16xf32>
    %cst_13 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %43 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<40x16xf32>
    %44 = stablehlo.multiply %42, %43 : tensor<40x16xf32>
    %45 = stablehlo.dot_general %arg0, %44, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<12x40xf32>, tensor<40x16xf32>) -> tensor<12x16xf32>
    return %0, %1, %4, %24, %31, %41, %45 : tensor<12xi32>, tensor<40xi32>, tensor<12x40xf32>, tensor<12xf32>, tensor<12xi1>, tensor<40xi32>, tensor<12x16xf32>
  }
  func.func private @argmax(%arg0: tensor<12x40xf32>) -> tensor<12xi32> {
    %0 = stablehlo.iota dim = 1 : tensor<12x40xi32>
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = stablehlo.reduce(%arg0 init: %cst), (%0 init: %c) across dimensions = [1] : (tensor<12x40xf32>, tensor<12x40xi32>, tensor<f32>, tensor<i32>) -> (tensor<12xf32>, tensor<12xi32>)
     reducer(%arg1: tensor<f32>, %arg3: tensor<f32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
      %2 = stablehlo.compare GT, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %4 = stablehlo.or %2, %3 : tensor<i1>
      %5 = stablehlo.compare EQ, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %7 = stablehlo.and %5, %6 : tensor<i1>
      %8 = stablehlo.or %4, %7 : tensor<i1>
      %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<f32>
      %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
      stablehlo.return %9, %10 : tensor<f32>, tensor<i32>
    }
    return %1#1 : tensor<12xi32>
  }
  func.func private @argmin(%arg0: tensor<12x40xi32>) -> tensor<40xi32> {
    %0 = stablehlo.iota dim = 0 : tensor<12x40xi32>
    %c = stablehlo.constant dense<2147483647> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = stablehlo.reduce(%arg0 init: %c), (%0 init: %c_0) across dimensions = [0] : (tensor<12x40xi32>, tensor<12x40xi32>, tensor<i32>, tensor<i32>) -> (tensor<40xi32>, tensor<40xi32>)
     reducer(%arg1: tensor<i32>, %arg3: tensor<i32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
      %2 = stablehlo.compare LT, %arg1, %arg3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %3 = stablehlo.compare NE, %arg1, %arg1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %4 = stablehlo.or %2, %3 : tensor<i1>
      %5 = stablehlo.compare EQ, %arg1, %arg3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %7 = stablehlo.and %5, %6 : tensor<i1>
      %8 = stablehlo.or %4, %7 : tensor<i1>
      %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<i32>
      %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
      stablehlo.return %9, %10 : tensor<i32>, tensor<i32>
    }
    return %1#1 : tensor<40xi32>
  }
  func.func private @cumsum(%arg0: tensor<12x40xf32>) -> tensor<12x40xf32> {
    %0 = call @cumsum_0(%arg0) : (tensor<12x40xf32>) -> tensor<12x40xf32>
    return %0 : tensor<12x40xf32>
  }
  func.func private @cumsum_0(%arg0: tensor<12x40xf32>) -> tensor<12x40xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [39, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 40>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %2 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<12x40xf32>, tensor<f32>) -> tensor<12x40xf32>
    return %1 : tensor<12x40xf32>
  }
  func.func private @cummax(%arg0: tensor<12x40xf32>) -> tensor<12x40xf32> {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[11, 0], [0, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 12, 1>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %2 = stablehlo.maximum %arg1, %arg2 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<12x40xf32>, tensor<f32>) -> tensor<12x40xf32>
    return %1 : tensor<12x40xf32>
  }
  func.func private @floor_divide(%arg0: tensor<12x40xi32>, %arg1: tensor<i32>) -> tensor<12x40xi32> {
    %0 = stablehlo.convert %arg1 : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %2 = stablehlo.divide %arg0, %1 : tensor<12x40xi32>
    %3 = stablehlo.sign %arg0 : tensor<12x40xi32>
    %4 = stablehlo.sign %0 : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %6 = stablehlo.compare NE, %3, %5, SIGNED : (tensor<12x40xi32>, tensor<12x40xi32>) -> tensor<12x40xi1>
    %7 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %8 = stablehlo.remainder %arg0, %7 : tensor<12x40xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %10 = stablehlo.compare NE, %8, %9, SIGNED : (tensor<12x40xi32>, tensor<12x40xi32>) -> tensor<12x40xi1>
    %11 = stablehlo.and %6, %10 : tensor<12x40xi1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %12 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %13 = stablehlo.subtract %2, %12 : tensor<12x40xi32>
    %14 = call @_where(%11, %13, %2) : (tensor<12x40xi1>, tensor<12x40xi32>, tensor<12x40xi32>) -> tensor<12x40xi32>
    return %14 : tensor<12x40xi32>
  }
  func.func private @_where(%arg0: tensor<12x40xi1>, %arg1: tensor<12x40xi32>, %arg2: tensor<12x40xi32>) -> tensor<12x40xi32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<12x40xi1>, tensor<12x40xi32>
    return %0 : tensor<12x40xi32>
  }
  func.func private @remainder(%arg0: tensor<12x40xi32>, %arg1: tensor<i32>) -> tensor<12x40xi32> {
    %0 = stablehlo.convert %arg1 : tensor<i32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.compare EQ, %0, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %2 = call @_where_1(%1, %c_0, %0) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %4 = stablehlo.remainder %arg0, %3 : tensor<12x40xi32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %6 = stablehlo.compare NE, %4, %5, SIGNED : (tensor<12x40xi32>, tensor<12x40xi32>) -> tensor<12x40xi1>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %8 = stablehlo.compare LT, %4, %7, SIGNED : (tensor<12x40xi32>, tensor<12x40xi32>) -> tensor<12x40xi1>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.compare LT, %2, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %10 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<i1>) -> tensor<12x40xi1>
    %11 = stablehlo.compare NE, %8, %10, UNSIGNED : (tensor<12x40xi1>, tensor<12x40xi1>) -> tensor<12x40xi1>
    %12 = stablehlo.and %11, %6 : tensor<12x40xi1>
    %13 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i32>) -> tensor<12x40xi32>
    %14 = stablehlo.add %4, %13 : tensor<12x40xi32>
    %15 = stablehlo.select %12, %14, %4 : tensor<12x40xi1>, tensor<12x40xi32>
    return %15 : tensor<12x40xi32>
  }
  func.func private @_where_1(%arg0: tensor<i1>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i32>
    return %0 : tensor<i32>
  }
}
