// Products as people write them.

func.func @scalar_loops(%a: memref<72x48xbf16>, %b: memref<48x40xbf16>, %c: memref<72x40xf32>) {
  affine.parallel (%i, %j) = (0, 0) to (72, 40) {
    affine.for %k = 0 to 48 {
      %x = affine.load %a[%i, %k] : memref<72x48xbf16>
      %y = affine.load %b[%k, %j] : memref<48x40xbf16>
      %wide_x = arith.extf %x : bf16 to f32
      %wide_y = arith.extf %y : bf16 to f32
      %product = arith.mulf %wide_x, %wide_y : f32
      %before = affine.load %c[%i, %j] : memref<72x40xf32>
      %after = arith.addf %before, %product : f32
      affine.store %after, %c[%i, %j] : memref<72x40xf32>
    }
  }
  return
}

func.func @long_narrow_sum(%a: tensor<32x2048xbf16>, %b: tensor<2048x32xbf16>,
                           %c: tensor<32x32xbf16>) -> tensor<32x32xbf16> {
  %sum = linalg.matmul ins(%a, %b : tensor<32x2048xbf16>, tensor<2048x32xbf16>)
                       outs(%c : tensor<32x32xbf16>) -> tensor<32x32xbf16>
  return %sum : tensor<32x32xbf16>
}

!tile = memref<?x?xbf16, strided<[?, 1], offset: ?>>
#rest = affine_map<(start)[size] -> (32, size - start)>
#a = affine_map<(m, n, k) -> (m, k)>
#b = affine_map<(m, n, k) -> (n, k)>
#c = affine_map<(m, n, k) -> (m, n)>

func.func @dynamic_transposed(%a: memref<?x?xbf16>, %b: memref<?x?xbf16>, %c: memref<?x?xbf16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %M = memref.dim %a, %c0 : memref<?x?xbf16>
  %K = memref.dim %a, %c1 : memref<?x?xbf16>
  %N = memref.dim %b, %c0 : memref<?x?xbf16>
  affine.parallel (%i, %j) = (0, 0) to (symbol(%M), symbol(%N)) step (32, 32) {
    %m = affine.min #rest(%i)[%M]
    %n = affine.min #rest(%j)[%N]
    %c_tile = memref.subview %c[%i, %j] [%m, %n] [1, 1] : memref<?x?xbf16> to !tile
    affine.for %k = 0 to %K step 32 {
      %depth = affine.min #rest(%k)[%K]
      %a_tile = memref.subview %a[%i, %k] [%m, %depth] [1, 1] : memref<?x?xbf16> to !tile
      %b_tile = memref.subview %b[%j, %k] [%n, %depth] [1, 1] : memref<?x?xbf16> to !tile
      linalg.matmul indexing_maps = [#a, #b, #c]
          ins(%a_tile, %b_tile : !tile, !tile) outs(%c_tile : !tile)
    }
  }
  return
}

// Five rows of tiles and four columns, dealt in turn to 2 x 3 cores.
func.func @waves(%a: memref<150x64xbf16>, %b: memref<64x110xbf16>, %c: memref<150x110xf32>) {
  %M = arith.constant 150 : index
  %N = arith.constant 110 : index
  %K = arith.constant 64 : index
  affine.parallel (%x, %y) = (0, 0) to (2, 3) {
    affine.for %i = affine_map<(x) -> (32 * x)>(%x) to 150 step 64 {
      affine.for %j = affine_map<(y) -> (32 * y)>(%y) to 110 step 96 {
        %m = affine.min #rest(%i)[%M]
        %n = affine.min #rest(%j)[%N]
        %a_tile = memref.subview %a[%i, 0] [%m, %K] [1, 1]
            : memref<150x64xbf16> to memref<?x?xbf16, strided<[64, 1], offset: ?>>
        %b_tile = memref.subview %b[0, %j] [%K, %n] [1, 1]
            : memref<64x110xbf16> to memref<?x?xbf16, strided<[110, 1], offset: ?>>
        %c_tile = memref.subview %c[%i, %j] [%m, %n] [1, 1]
            : memref<150x110xf32> to memref<?x?xf32, strided<[110, 1], offset: ?>>
        linalg.matmul ins(%a_tile, %b_tile : memref<?x?xbf16, strided<[64, 1], offset: ?>>,
                                             memref<?x?xbf16, strided<[110, 1], offset: ?>>)
                      outs(%c_tile : memref<?x?xf32, strided<[110, 1], offset: ?>>)
      }
    }
  }
  return
}

func.func @parallel_sum(%x: memref<64xf32>, %total: memref<f32>) {
  %sum = affine.parallel (%i) = (0) to (64) reduce ("addf") -> f32 {
    %term = affine.load %x[%i] : memref<64xf32>
    affine.yield %term : f32
  }
  affine.store %sum, %total[] : memref<f32>
  return
}
