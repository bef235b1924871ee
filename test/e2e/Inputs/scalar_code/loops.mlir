// Tile loops that no tile program expresses.
func.func @recurrence(%x: memref<4x50xf32>) {
  affine.parallel (%r) = (0) to (4) {
    %row = memref.subview %x[%r, 10] [1, 40] [1, 1] : memref<4x50xf32> to memref<40xf32, strided<[1], offset: ?>>
    affine.for %i = 1 to 40 {
      %a = affine.load %row[%i - 1] : memref<40xf32, strided<[1], offset: ?>>
      %b = affine.load %row[%i] : memref<40xf32, strided<[1], offset: ?>>
      %bent = math.atan %a : f32
      %sum = arith.addf %bent, %b : f32
      affine.store %sum, %row[%i] : memref<40xf32, strided<[1], offset: ?>>
    }
  }
  return
}

func.func @products(%x: tensor<8x20xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  %twos = arith.constant dense<2.0> : tensor<4x20xf32>
  %all = scf.forall (%i) = (0) to (8) step (4) shared_outs(%out = %y) -> tensor<8xf32> {
    %rows = tensor.extract_slice %x[%i, 0] [4, 20] [1, 1] : tensor<8x20xf32> to tensor<4x20xf32>
    %doubled = arith.mulf %rows, %twos : tensor<4x20xf32>
    %first = tensor.extract_slice %out[%i] [4] [1] : tensor<8xf32> to tensor<4xf32>
    %product = linalg.reduce { arith.mulf } ins(%doubled : tensor<4x20xf32>) outs(%first : tensor<4xf32>) dimensions = [1]
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %product into %out[%i] [4] [1] : tensor<4xf32> into tensor<8xf32>
    }
  }
  return %all : tensor<8xf32>
}
