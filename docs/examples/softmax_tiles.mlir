// The softmax of each row, 32 rows at a time, with temporaries and an update in place.
#all = affine_map<(r, c) -> (r, c)>
#row = affine_map<(r, c) -> (r)>
!rows = memref<32x200xf32, strided<[200, 1], offset: ?>>

func.func @softmax(%x: memref<128x200xf32> loc("x"), %y: memref<128x200xf32> loc("y")) {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  affine.parallel (%r) = (0) to (128) step (32) {
    %in = memref.subview %x[%r, 0] [32, 200] [1, 1] : memref<128x200xf32> to !rows
    %out = memref.subview %y[%r, 0] [32, 200] [1, 1] : memref<128x200xf32> to !rows
    %peak = memref.alloca() : memref<32xf32>
    %total = memref.alloca() : memref<32xf32>
    linalg.fill ins(%lowest : f32) outs(%peak : memref<32xf32>)
    linalg.fill ins(%zero : f32) outs(%total : memref<32xf32>)
    linalg.reduce { arith.maximumf } ins(%in : !rows) outs(%peak : memref<32xf32>) dimensions = [1]
    linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
        ins(%in, %peak : !rows, memref<32xf32>) outs(%out : !rows) {
    ^bb0(%value: f32, %most: f32, %unused: f32):
      %shifted = arith.subf %value, %most : f32
      %weight = math.exp %shifted : f32
      linalg.yield %weight : f32
    }
    linalg.reduce { arith.addf } ins(%out : !rows) outs(%total : memref<32xf32>) dimensions = [1]
    linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
        ins(%total : memref<32xf32>) outs(%out : !rows) {
    ^bb0(%sum: f32, %weight: f32):
      %share = arith.divf %weight, %sum : f32
      linalg.yield %share : f32
    }
  }
  return
}
