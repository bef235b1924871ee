// The least that goes through MLIR's own passes and becomes several kernels.
func.func @small(%x: tensor<32x32xf32>) -> (tensor<32x32xf32>, tensor<32x1xf32>) {
  %y = tosa.abs %x : (tensor<32x32xf32>) -> tensor<32x32xf32>
  %z = tosa.reduce_sum %y {axis = 1 : i32} : (tensor<32x32xf32>) -> tensor<32x1xf32>
  return %y, %z : tensor<32x32xf32>, tensor<32x1xf32>
}
