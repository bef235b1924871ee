// A convolution, two kinds of pooling and a dense layer, in TOSA.
func.func @classifier(%image: tensor<2x16x16x8xf32>, %filters: tensor<32x3x3x8xf32>,
                      %bias: tensor<32xf32>, %dense: tensor<1x1024x4xf32>) -> tensor<1x2x4xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %features = tosa.conv2d %image, %filters, %bias, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>,
       stride = array<i64: 1, 1>}
      : (tensor<2x16x16x8xf32>, tensor<32x3x3x8xf32>, tensor<32xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<2x16x16x32xf32>
  %active = tosa.clamp %features {min_val = 0.0 : f32, max_val = 6.0 : f32}
      : (tensor<2x16x16x32xf32>) -> tensor<2x16x16x32xf32>
  %peaks = tosa.max_pool2d %active
      {kernel = array<i64: 4, 4>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 4, 4>}
      : (tensor<2x16x16x32xf32>) -> tensor<2x4x4x32xf32>
  %means = tosa.avg_pool2d %active, %zero, %zero
      {acc_type = f32, kernel = array<i64: 4, 4>, pad = array<i64: 0, 0, 0, 0>,
       stride = array<i64: 4, 4>}
      : (tensor<2x16x16x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x4x32xf32>
  %both = tosa.concat %peaks, %means {axis = 3 : i32}
      : (tensor<2x4x4x32xf32>, tensor<2x4x4x32xf32>) -> tensor<2x4x4x64xf32>
  %shape = tosa.const_shape {values = dense<[1, 2, 1024]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %flat = tosa.reshape %both, %shape
      : (tensor<2x4x4x64xf32>, !tosa.shape<3>) -> tensor<1x2x1024xf32>
  %scores = tosa.matmul %flat, %dense, %zero, %zero
      : (tensor<1x2x1024xf32>, tensor<1x1024x4xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x2x4xf32>
  %prior = "tosa.const"() <{values = dense<[[[0.5, -1.0, 2.0, 0.25]]]> : tensor<1x1x4xf32>}>
      : () -> tensor<1x1x4xf32>
  %logits = tosa.add %scores, %prior : (tensor<1x2x4xf32>, tensor<1x1x4xf32>) -> tensor<1x2x4xf32>
  return %logits : tensor<1x2x4xf32>
}
