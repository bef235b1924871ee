module @jit_maths attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<8x40xf32>, %arg1: tensor<8x40xf32>) -> (tensor<8x40xf32> {jax.result_info = "result[0]"}, tensor<8x40xf32> {jax.result_info = "result[1]"}, tensor<8x40xf32> {jax.result_info = "result[2]"}, tensor<8x40xf32> {jax.result_info = "result[3]"}, tensor<8x40xf32> {jax.result_info = "result[4]"}) {
    %cst = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %1 = stablehlo.subtract %arg1, %0 : tensor<8x40xf32>
    %2 = stablehlo.atan2 %arg0, %1 : tensor<8x40xf32>
    %3 = chlo.asin %arg1 : tensor<8x40xf32> -> tensor<8x40xf32>
    %4 = stablehlo.add %2, %3 : tensor<8x40xf32>
    %5 = chlo.acos %arg1 : tensor<8x40xf32> -> tensor<8x40xf32>
    %6 = stablehlo.add %4, %5 : tensor<8x40xf32>
    %7 = chlo.atan %arg0 : tensor<8x40xf32> -> tensor<8x40xf32>
    %8 = stablehlo.add %6, %7 : tensor<8x40xf32>
    %9 = chlo.sinh %arg0 : tensor<8x40xf32> -> tensor<8x40xf32>
    %10 = chlo.cosh %arg0 : tensor<8x40xf32> -> tensor<8x40xf32>
    %11 = stablehlo.add %9, %10 : tensor<8x40xf32>
    %12 = chlo.asinh %arg0 : tensor<8x40xf32> -> tensor<8x40xf32>
    %13 = stablehlo.add %11, %12 : tensor<8x40xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %15 = stablehlo.add %arg1, %14 : tensor<8x40xf32>
    %16 = call @arccosh(%15) : (tensor<8x40xf32>) -> tensor<8x40xf32>
    %17 = stablehlo.add %13, %16 : tensor<8x40xf32>
    %18 = chlo.atanh %arg1 : tensor<8x40xf32> -> tensor<8x40xf32>
    %19 = stablehlo.add %17, %18 : tensor<8x40xf32>
    %20 = stablehlo.log_plus_one %arg1 : tensor<8x40xf32>
    %21 = stablehlo.exponential_minus_one %arg0 : tensor<8x40xf32>
    %22 = stablehlo.add %20, %21 : tensor<8x40xf32>
    %23 = stablehlo.cbrt %arg0 : tensor<8x40xf32>
    %24 = stablehlo.add %22, %23 : tensor<8x40xf32>
    %25 = stablehlo.tan %arg1 : tensor<8x40xf32>
    %26 = stablehlo.add %24, %25 : tensor<8x40xf32>
    %27 = stablehlo.power %arg1, %arg0 : tensor<8x40xf32>
    %28 = stablehlo.add %26, %27 : tensor<8x40xf32>
    %29 = stablehlo.multiply %arg0, %arg0 : tensor<8x40xf32>
    %30 = stablehlo.multiply %29, %arg0 : tensor<8x40xf32>
    %31 = stablehlo.add %28, %30 : tensor<8x40xf32>
    %32 = stablehlo.sign %arg0 : tensor<8x40xf32>
    %cst_1 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %33 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %34 = stablehlo.multiply %arg0, %33 : tensor<8x40xf32>
    %35 = call @round(%34) : (tensor<8x40xf32>) -> tensor<8x40xf32>
    %36 = stablehlo.add %32, %35 : tensor<8x40xf32>
    %37 = stablehlo.ceil %arg0 : tensor<8x40xf32>
    %38 = stablehlo.add %36, %37 : tensor<8x40xf32>
    %cst_2 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %c = stablehlo.constant dense<1> : tensor<i32>
    %39 = call @clip(%arg0, %cst_2, %c) : (tensor<8x40xf32>, tensor<f32>, tensor<i32>) -> tensor<8x40xf32>
    %40 = stablehlo.add %38, %39 : tensor<8x40xf32>
    %41 = chlo.erf %arg0 : tensor<8x40xf32> -> tensor<8x40xf32>
    %42 = stablehlo.add %40, %41 : tensor<8x40xf32>
    %43 = call @softplus(%arg0) : (tensor<8x40xf32>) -> tensor<8x40xf32>
    %44 = call @elu(%arg0) : (tensor<8x40xf32>) -> tensor<8x40xf32>
    %45 = stablehlo.add %43, %44 : tensor<8x40xf32>
    %46 = stablehlo.negate %arg0 : tensor<8x40xf32>
    %47 = stablehlo.exponential %46 : tensor<8x40xf32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %48 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %49 = stablehlo.add %48, %47 : tensor<8x40xf32>
    %cst_4 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %50 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %51 = stablehlo.divide %50, %49 : tensor<8x40xf32>
    %52 = stablehlo.add %45, %51 : tensor<8x40xf32>
    %53 = chlo.square %arg0 : tensor<8x40xf32> -> tensor<8x40xf32>
    %54 = stablehlo.add %52, %53 : tensor<8x40xf32>
    %cst_5 = stablehlo.constant dense<7.500000e-01> : tensor<f32>
    %55 = call @fmod(%arg0, %cst_5) : (tensor<8x40xf32>, tensor<f32>) -> tensor<8x40xf32>
    %56 = stablehlo.add %54, %55 : tensor<8x40xf32>
    return %8, %19, %31, %42, %56 : tensor<8x40xf32>, tensor<8x40xf32>, tensor<8x40xf32>, tensor<8x40xf32>, tensor<8x40xf32>
  }
  func.func private @arccosh(%arg0: tensor<8x40xf32>) -> tensor<8x40xf32> {
    %0 = chlo.acosh %arg0 : tensor<8x40xf32> -> tensor<8x40xf32>
    return %0 : tensor<8x40xf32>
  }
  func.func private @round(%arg0: tensor<8x40xf32>) -> tensor<8x40xf32> {
    %0 = stablehlo.round_nearest_even %arg0 : tensor<8x40xf32>
    return %0 : tensor<8x40xf32>
  }
  func.func private @clip(%arg0: tensor<8x40xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>) -> tensor<8x40xf32> {
    %0 = stablehlo.convert %arg1 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %2 = stablehlo.maximum %1, %arg0 : tensor<8x40xf32>
    %3 = stablehlo.convert %arg2 : (tensor<i32>) -> tensor<f32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %5 = stablehlo.minimum %4, %2 : tensor<8x40xf32>
    return %5 : tensor<8x40xf32>
  }
  func.func private @softplus(%arg0: tensor<8x40xf32>) -> tensor<8x40xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<8x40xf32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %3 = stablehlo.subtract %arg0, %2 : tensor<8x40xf32>
    %4 = stablehlo.compare NE, %3, %3, FLOAT : (tensor<8x40xf32>, tensor<8x40xf32>) -> tensor<8x40xi1>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %6 = stablehlo.add %arg0, %5 : tensor<8x40xf32>
    %7 = stablehlo.abs %3 : tensor<8x40xf32>
    %8 = stablehlo.negate %7 : tensor<8x40xf32>
    %9 = stablehlo.exponential %8 : tensor<8x40xf32>
    %10 = stablehlo.log_plus_one %9 : tensor<8x40xf32>
    %11 = stablehlo.add %1, %10 : tensor<8x40xf32>
    %12 = stablehlo.select %4, %6, %11 : tensor<8x40xi1>, tensor<8x40xf32>
    return %12 : tensor<8x40xf32>
  }
  func.func private @elu(%arg0: tensor<8x40xf32>) -> tensor<8x40xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %1 = stablehlo.compare GT, %arg0, %0, FLOAT : (tensor<8x40xf32>, tensor<8x40xf32>) -> tensor<8x40xi1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %3 = stablehlo.compare GT, %arg0, %2, FLOAT : (tensor<8x40xf32>, tensor<8x40xf32>) -> tensor<8x40xi1>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = call @_where(%3, %cst_1, %arg0) : (tensor<8x40xi1>, tensor<f32>, tensor<8x40xf32>) -> tensor<8x40xf32>
    %5 = stablehlo.exponential_minus_one %4 : tensor<8x40xf32>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %7 = stablehlo.multiply %6, %5 : tensor<8x40xf32>
    %8 = call @_where_0(%1, %arg0, %7) : (tensor<8x40xi1>, tensor<8x40xf32>, tensor<8x40xf32>) -> tensor<8x40xf32>
    return %8 : tensor<8x40xf32>
  }
  func.func private @_where(%arg0: tensor<8x40xi1>, %arg1: tensor<f32>, %arg2: tensor<8x40xf32>) -> tensor<8x40xf32> {
    %0 = stablehlo.convert %arg1 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %2 = stablehlo.select %arg0, %1, %arg2 : tensor<8x40xi1>, tensor<8x40xf32>
    return %2 : tensor<8x40xf32>
  }
  func.func private @_where_0(%arg0: tensor<8x40xi1>, %arg1: tensor<8x40xf32>, %arg2: tensor<8x40xf32>) -> tensor<8x40xf32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<8x40xi1>, tensor<8x40xf32>
    return %0 : tensor<8x40xf32>
  }
  func.func private @fmod(%arg0: tensor<8x40xf32>, %arg1: tensor<f32>) -> tensor<8x40xf32> {
    %0 = stablehlo.convert %arg1 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<8x40xf32>
    %2 = stablehlo.remainder %arg0, %1 : tensor<8x40xf32>
    return %2 : tensor<8x40xf32>
  }
}
