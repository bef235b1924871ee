// C += A * B over memrefs, one 64x64 tile of C for each point of the parallel loop. The sizes are
// not multiples of the tiles, so affine.min shortens the last tile of each dimension.
#tile = affine_map<(start)[size] -> (64, size - start)>

func.func @matmul(%a: memref<200x300xbf16> loc("a"), %b: memref<300x250xbf16> loc("b"),
                  %c: memref<200x250xf32> loc("c")) {
  %zero = arith.constant 0 : index
  %step = arith.constant 64 : index
  %M = arith.constant 200 : index
  %N = arith.constant 250 : index
  %K = arith.constant 300 : index
  scf.forall (%m, %n) = (0, 0) to (200, 250) step (64, 64) {
    %rows = affine.min #tile(%m)[%M]
    %columns = affine.min #tile(%n)[%N]
    %c_tile = memref.subview %c[%m, %n] [%rows, %columns] [1, 1]
        : memref<200x250xf32> to memref<?x?xf32, strided<[250, 1], offset: ?>>
    scf.for %k = %zero to %K step %step {
      %depth = affine.min #tile(%k)[%K]
      %a_tile = memref.subview %a[%m, %k] [%rows, %depth] [1, 1]
          : memref<200x300xbf16> to memref<?x?xbf16, strided<[300, 1], offset: ?>>
      %b_tile = memref.subview %b[%k, %n] [%depth, %columns] [1, 1]
          : memref<300x250xbf16> to memref<?x?xbf16, strided<[250, 1], offset: ?>>
      linalg.matmul ins(%a_tile, %b_tile : memref<?x?xbf16, strided<[300, 1], offset: ?>>,
                                           memref<?x?xbf16, strided<[250, 1], offset: ?>>)
                    outs(%c_tile : memref<?x?xf32, strided<[250, 1], offset: ?>>)
    }
  }
  return
}
