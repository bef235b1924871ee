// relu(X * W + bias) over tensors. Each tile of the result sums along K in a carried tensor.
#all = affine_map<(m, n) -> (m, n)>
#column = affine_map<(m, n) -> (n)>

func.func @linear_relu(%x: tensor<256x128xbf16> loc("x"), %w: tensor<128x192xbf16> loc("w"),
                       %bias: tensor<192xf32> loc("bias")) -> tensor<256x192xf32> {
  %first = arith.constant 0 : index
  %step = arith.constant 32 : index
  %K = arith.constant 128 : index
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<256x192xf32>
  %y = scf.forall (%m, %n) = (0, 0) to (256, 192) step (64, 64)
      shared_outs(%out = %empty) -> tensor<256x192xf32> {
    %tile = tensor.empty() : tensor<64x64xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%tile : tensor<64x64xf32>) -> tensor<64x64xf32>
    %product = scf.for %k = %first to %K step %step iter_args(%sum = %zeros) -> tensor<64x64xf32> {
      %x_tile = tensor.extract_slice %x[%m, %k] [64, 32] [1, 1]
          : tensor<256x128xbf16> to tensor<64x32xbf16>
      %w_tile = tensor.extract_slice %w[%k, %n] [32, 64] [1, 1]
          : tensor<128x192xbf16> to tensor<32x64xbf16>
      %next = linalg.matmul ins(%x_tile, %w_tile : tensor<64x32xbf16>, tensor<32x64xbf16>)
                            outs(%sum : tensor<64x64xf32>) -> tensor<64x64xf32>
      scf.yield %next : tensor<64x64xf32>
    }
    %bias_tile = tensor.extract_slice %bias[%n] [64] [1] : tensor<192xf32> to tensor<64xf32>
    %activated = linalg.generic {indexing_maps = [#all, #column, #all],
                                 iterator_types = ["parallel", "parallel"]}
        ins(%product, %bias_tile : tensor<64x64xf32>, tensor<64xf32>)
        outs(%tile : tensor<64x64xf32>) {
    ^bb0(%p: f32, %b: f32, %unused: f32):
      %shifted = arith.addf %p, %b : f32
      %positive = arith.maximumf %shifted, %zero : f32
      linalg.yield %positive : f32
    } -> tensor<64x64xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %activated into %out[%m, %n] [64, 64] [1, 1]
          : tensor<64x64xf32> into tensor<256x192xf32>
    }
  }
  return %y : tensor<256x192xf32>
}
