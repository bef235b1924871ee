// Tile programs in upstream dialects, in the styles that people and other compilers write them.
#edge = affine_map<(i)[n] -> (32, n - i)>
#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func @ragged_memrefs(%a: memref<?x40xf16>, %b: memref<40x48xf16>, %c: memref<?x48xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c40 = arith.constant 40 : index
  %m = memref.dim %a, %c0 : memref<?x40xf16>
  affine.parallel (%i, %j) = (0, 0) to (symbol(%m), 48) step (32, 16) {
    %rows = affine.min #edge(%i)[%m]
    %tc = memref.subview %c[%i, %j] [%rows, 16] [1, 1]
        : memref<?x48xf32> to memref<?x16xf32, strided<[48, 1], offset: ?>>
    scf.for %k = %c0 to %c40 step %c8 {
      %ta = memref.subview %a[%i, %k] [%rows, 8] [1, 1]
          : memref<?x40xf16> to memref<?x8xf16, strided<[40, 1], offset: ?>>
      %tb = memref.subview %b[%k, %j] [8, 16] [1, 1]
          : memref<40x48xf16> to memref<8x16xf16, strided<[48, 1], offset: ?>>
      linalg.matmul ins(%ta, %tb : memref<?x8xf16, strided<[40, 1], offset: ?>>,
                                   memref<8x16xf16, strided<[48, 1], offset: ?>>)
                    outs(%tc : memref<?x16xf32, strided<[48, 1], offset: ?>>)
    }
  }
  return
}

func.func @tensor_slices(%x: tensor<64x24xbf16>, %init: tensor<64x24xf32>)
    -> (tensor<64x24xf32>, tensor<8x8x24xbf16>) {
  %zero = arith.constant 0.0 : f32
  %softmax = scf.forall (%i) = (0) to (64) step (16) shared_outs(%out = %init) -> tensor<64x24xf32> {
    %tile = tensor.extract_slice %x[%i, 0] [16, 24] [1, 1] : tensor<64x24xbf16> to tensor<16x24xbf16>
    %wide = arith.extf %tile : tensor<16x24xbf16> to tensor<16x24xf32>
    %e = math.exp %wide : tensor<16x24xf32>
    %empty = tensor.empty() : tensor<16xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<16xf32>) -> tensor<16xf32>
    %sums = linalg.reduce { arith.addf } ins(%e : tensor<16x24xf32>) outs(%zeros : tensor<16xf32>)
        dimensions = [1]
    %scaled = linalg.generic {indexing_maps = [#row, #same], iterator_types = ["parallel", "parallel"]}
        ins(%sums : tensor<16xf32>) outs(%e : tensor<16x24xf32>) {
    ^bb0(%sum: f32, %value: f32):
      %share = arith.divf %value, %sum : f32
      linalg.yield %share : f32
    } -> tensor<16x24xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %scaled into %out[%i, 0] [16, 24] [1, 1]
          : tensor<16x24xf32> into tensor<64x24xf32>
    }
  }
  %split = tensor.expand_shape %x [[0, 1], [2]] output_shape [8, 8, 24]
      : tensor<64x24xbf16> into tensor<8x8x24xbf16>
  return %softmax, %split : tensor<64x24xf32>, tensor<8x8x24xbf16>
}

func.func @reshaping(%x: tensor<3x2x4xf32>) -> (tensor<8x4xf32>, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %seven = arith.constant 7.0 : f32
  %weights = arith.constant dense<[1.0, 10.0, 100.0]> : tensor<3xf32>
  %flat = tensor.collapse_shape %x [[0, 1], [2]] : tensor<3x2x4xf32> into tensor<6x4xf32>
  %padded = tensor.pad %flat low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %seven : f32
  } : tensor<6x4xf32> to tensor<8x4xf32>
  %column = tensor.extract_slice %x[0, 1, 2] [3, 1, 1] [1, 1, 1] : tensor<3x2x4xf32> to tensor<3xf32>
  %total = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%seven) -> f32 {
    %value = tensor.extract %column[%i] : tensor<3xf32>
    %weight = tensor.extract %weights[%i] : tensor<3xf32>
    %term = arith.mulf %value, %weight : f32
    scf.reduce(%term : f32) {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      scf.reduce.return %sum : f32
    }
  }
  return %padded, %total : tensor<8x4xf32>, f32
}

// As triton-shared writes it: the last six parameters are the grid and the program's id.
func.func @unranked(%x: memref<*xf32>, %out: memref<*xf32>, %n: i32,
                    %gx: i32, %gy: i32, %gz: i32, %px: i32, %py: i32, %pz: i32) {
  %c32 = arith.constant 32 : index
  %id = arith.index_cast %px : i32 to index
  %count = arith.index_cast %n : i32 to index
  %start = arith.muli %id, %c32 : index
  %size = affine.min #edge(%start)[%count]
  %from = memref.reinterpret_cast %x to offset: [%start], sizes: [32], strides: [1]
      : memref<*xf32> to memref<32xf32, strided<[1], offset: ?>>
  %to = memref.reinterpret_cast %out to offset: [%start], sizes: [%size], strides: [1]
      : memref<*xf32> to memref<?xf32, strided<[1], offset: ?>>
  %buffer = memref.alloc() : memref<32xf32>
  %source = memref.subview %from[0] [%size] [1]
      : memref<32xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
  %target = memref.subview %buffer[0] [%size] [1] : memref<32xf32> to memref<?xf32, strided<[1]>>
  memref.copy %source, %target : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
  %values = bufferization.to_tensor %buffer restrict writable : memref<32xf32> to tensor<32xf32>
  %squares = arith.mulf %values, %values : tensor<32xf32>
  %kept = tensor.extract_slice %squares[0] [%size] [1] : tensor<32xf32> to tensor<?xf32>
  bufferization.materialize_in_destination %kept in writable %to
      : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
  return
}

func.func @unclamped(%x: memref<40x40xf32>, %step: index) {
  %c0 = arith.constant 0 : index
  %c40 = arith.constant 40 : index
  %one = arith.constant 1.0 : f32
  scf.for %j = %c0 to %c40 step %step {
    %tile = memref.subview %x[0, %j] [8, 32] [1, 1]
        : memref<40x40xf32> to memref<8x32xf32, strided<[40, 1], offset: ?>>
    linalg.fill ins(%one : f32) outs(%tile : memref<8x32xf32, strided<[40, 1], offset: ?>>)
  }
  return
}
