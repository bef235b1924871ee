// Two layers and a softmax, as linalg on tensors.
#rows = affine_map<(i, j) -> (i, j)>
#columns = affine_map<(i, j) -> (j)>
#each_row = affine_map<(i, j) -> (i)>

func.func @mlp(%x: tensor<64x96xf32>, %w1: tensor<96x128xf32>, %b1: tensor<128xf32>,
               %w2: tensor<128x40xf32>) -> tensor<64x40xf32> {
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant 0.01 : f32
  %wide = tensor.empty() : tensor<64x128xf32>
  %wide_zeros = linalg.fill ins(%zero : f32) outs(%wide : tensor<64x128xf32>) -> tensor<64x128xf32>
  %first = linalg.matmul ins(%x, %w1 : tensor<64x96xf32>, tensor<96x128xf32>)
                         outs(%wide_zeros : tensor<64x128xf32>) -> tensor<64x128xf32>
  %hidden = linalg.generic {indexing_maps = [#rows, #columns, #rows],
                            iterator_types = ["parallel", "parallel"]}
      ins(%first, %b1 : tensor<64x128xf32>, tensor<128xf32>) outs(%wide : tensor<64x128xf32>) {
  ^bb0(%value: f32, %bias: f32, %unused: f32):
    %sum = arith.addf %value, %bias : f32
    %positive = arith.maximumf %sum, %zero : f32
    %scaled = arith.mulf %positive, %scale : f32
    linalg.yield %scaled : f32
  } -> tensor<64x128xf32>

  %narrow = tensor.empty() : tensor<64x40xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%narrow : tensor<64x40xf32>) -> tensor<64x40xf32>
  %logits = linalg.matmul ins(%hidden, %w2 : tensor<64x128xf32>, tensor<128x40xf32>)
                          outs(%zeros : tensor<64x40xf32>) -> tensor<64x40xf32>
  %weights = linalg.exp ins(%logits : tensor<64x40xf32>)
                        outs(%narrow : tensor<64x40xf32>) -> tensor<64x40xf32>
  %nothing = arith.constant dense<0.0> : tensor<64xf32>
  %totals = linalg.reduce { arith.addf } ins(%weights : tensor<64x40xf32>)
                                         outs(%nothing : tensor<64xf32>) dimensions = [1]
  %shares = linalg.generic {indexing_maps = [#rows, #each_row, #rows],
                            iterator_types = ["parallel", "parallel"]}
      ins(%weights, %totals : tensor<64x40xf32>, tensor<64xf32>) outs(%narrow : tensor<64x40xf32>) {
  ^bb0(%weight: f32, %total: f32, %unused: f32):
    %share = arith.divf %weight, %total : f32
    linalg.yield %share : f32
  } -> tensor<64x40xf32>
  return %shares : tensor<64x40xf32>
}
