// Tile loops over memrefs, in the ways that people write them by hand.
!a = memref<8x4xf32, strided<[80, 1], offset: ?>>
!b = memref<4x8xf32, strided<[24, 1], offset: ?>>
!c = memref<8x8xf32, strided<[24, 1], offset: ?>>

// The tiles are staged in temporaries that all iterations share.
func.func @staged_matmul(%a: memref<160x80xf32>, %b: memref<80x24xf32>, %c: memref<160x24xf32>) {
  %zero = arith.constant 0.0 : f32
  %left = memref.alloc() : memref<8x4xf32>
  %right = memref.alloc() : memref<4x8xf32>
  %sum = memref.alloc() : memref<8x8xf32>
  affine.for %m = 0 to 160 step 8 {
    affine.for %n = 0 to 24 step 8 {
      linalg.fill ins(%zero : f32) outs(%sum : memref<8x8xf32>)
      affine.for %k = 0 to 80 step 4 {
        %a_tile = memref.subview %a[%m, %k] [8, 4] [1, 1] : memref<160x80xf32> to !a
        %b_tile = memref.subview %b[%k, %n] [4, 8] [1, 1] : memref<80x24xf32> to !b
        memref.copy %a_tile, %left : !a to memref<8x4xf32>
        linalg.copy ins(%b_tile : !b) outs(%right : memref<4x8xf32>)
        linalg.matmul ins(%left, %right : memref<8x4xf32>, memref<4x8xf32>) outs(%sum : memref<8x8xf32>)
      }
      %c_tile = memref.subview %c[%m, %n] [8, 8] [1, 1] : memref<160x24xf32> to !c
      memref.copy %sum, %c_tile : memref<8x8xf32> to !c
    }
  }
  memref.dealloc %left : memref<8x4xf32>
  memref.dealloc %right : memref<4x8xf32>
  memref.dealloc %sum : memref<8x8xf32>
  return
}

func.func @reduction_outermost(%a: memref<160x80xf32>, %b: memref<80x24xf32>, %c: memref<160x24xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<160x24xf32>)
  affine.for %k = 0 to 80 step 4 {
    affine.parallel (%i, %j) = (0, 0) to (20, 3) {
      %m = affine.apply affine_map<(i) -> (8 * i)>(%i)
      %n = affine.apply affine_map<(i) -> (8 * i)>(%j)
      %a_tile = memref.subview %a[%m, %k] [8, 4] [1, 1] : memref<160x80xf32> to !a
      %b_tile = memref.subview %b[%k, %n] [4, 8] [1, 1] : memref<80x24xf32> to !b
      %c_tile = memref.subview %c[%m, %n] [8, 8] [1, 1] : memref<160x24xf32> to !c
      linalg.matmul ins(%a_tile, %b_tile : !a, !b) outs(%c_tile : !c)
    }
  }
  return
}

func.func @flattened_grid(%a: memref<160x80xf32>, %b: memref<80x24xf32>, %c: memref<160x24xf32>) {
  scf.forall (%tile) in (60) {
    %m = affine.apply affine_map<(t) -> (8 * (t floordiv 3))>(%tile)
    %n = affine.apply affine_map<(t) -> (8 * (t mod 3))>(%tile)
    %c_tile = memref.subview %c[%m, %n] [8, 8] [1, 1] : memref<160x24xf32> to !c
    affine.for %k = 0 to 80 step 4 {
      %a_tile = memref.subview %a[%m, %k] [8, 4] [1, 1] : memref<160x80xf32> to !a
      %b_tile = memref.subview %b[%k, %n] [4, 8] [1, 1] : memref<80x24xf32> to !b
      linalg.matmul ins(%a_tile, %b_tile : !a, !b) outs(%c_tile : !c)
    }
  }
  return
}

func.func private @multiply_tiles(%a: !a, %b: !b, %c: !c) {
  linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c)
  return
}

func.func @called_matmul(%a: memref<160x80xf32>, %b: memref<80x24xf32>, %c: memref<160x24xf32>) {
  affine.parallel (%m, %n) = (0, 0) to (160, 24) step (8, 8) {
    %c_tile = memref.subview %c[%m, %n] [8, 8] [1, 1] : memref<160x24xf32> to !c
    affine.for %k = 0 to 80 step 4 {
      %a_tile = memref.subview %a[%m, %k] [8, 4] [1, 1] : memref<160x80xf32> to !a
      %b_tile = memref.subview %b[%k, %n] [4, 8] [1, 1] : memref<80x24xf32> to !b
      func.call @multiply_tiles(%a_tile, %b_tile, %c_tile) : (!a, !b, !c) -> ()
    }
  }
  return
}

func.func @scalar_matmul(%a: memref<20x30xf32>, %b: memref<30x25xf32>, %c: memref<20x25xf32>) {
  affine.for %m = 0 to 20 {
    affine.for %k = 0 to 30 {
      affine.for %n = 0 to 25 {
        %x = affine.load %a[%m, %k] : memref<20x30xf32>
        %y = affine.load %b[%k, %n] : memref<30x25xf32>
        %old = affine.load %c[%m, %n] : memref<20x25xf32>
        %product = arith.mulf %x, %y : f32
        %new = arith.addf %old, %product : f32
        affine.store %new, %c[%m, %n] : memref<20x25xf32>
      }
    }
  }
  return
}

!left = memref<6x5xf32, strided<[5, 1], offset: ?>>
!right = memref<7x5xf32, strided<[5, 1], offset: ?>>
!product = memref<6x7xf32, strided<[7, 1], offset: ?>>
func.func @batches_transposed(%a: memref<18x6x5xf32>, %b: memref<18x7x5xf32>, %c: memref<18x6x7xf32>) {
  %first = arith.constant 0 : index
  %one = arith.constant 1 : index
  %count = arith.constant 18 : index
  scf.parallel (%i) = (%first) to (%count) step (%one) {
    %x = memref.subview %a[%i, 0, 0] [1, 6, 5] [1, 1, 1] : memref<18x6x5xf32> to !left
    %y = memref.subview %b[%i, 0, 0] [1, 7, 5] [1, 1, 1] : memref<18x7x5xf32> to !right
    %z = memref.subview %c[%i, 0, 0] [1, 6, 7] [1, 1, 1] : memref<18x6x7xf32> to !product
    linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                   affine_map<(m, n, k) -> (m, n)>]
        ins(%x, %y : !left, !right) outs(%z : !product)
  }
  return
}

!part = memref<?xf32, strided<[1], offset: ?>>
func.func @ragged_add(%x: memref<1000xf32>, %y: memref<1000xf32>, %z: memref<1000xf32>) {
  scf.forall (%i) = (0) to (1000) step (48) {
    %size = affine.min affine_map<(i) -> (48, 1000 - i)>(%i)
    %a = memref.subview %x[%i] [%size] [1] : memref<1000xf32> to !part
    %b = memref.subview %y[%i] [%size] [1] : memref<1000xf32> to !part
    %c = memref.subview %z[%i] [%size] [1] : memref<1000xf32> to !part
    linalg.add ins(%a, %b : !part, !part) outs(%c : !part)
  }
  return
}

// Only the interior is written.
func.func @stencil(%x: memref<100xf32>, %y: memref<100xf32>) {
  affine.for %i = 1 to 99 {
    %before = affine.load %x[%i - 1] : memref<100xf32>
    %after = affine.load %x[%i + 1] : memref<100xf32>
    %slope = arith.subf %after, %before : f32
    affine.store %slope, %y[%i] : memref<100xf32>
  }
  return
}

func.func @lower_triangle(%x: memref<20x20xf32>, %y: memref<20x20xf32>, %sums: memref<20xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %r = 0 to 20 {
    %total = affine.for %c = 0 to affine_map<(r) -> (r + 1)>(%r) iter_args(%sum = %zero) -> f32 {
      %value = affine.load %x[%r, %c] : memref<20x20xf32>
      affine.if affine_set<(r, c) : (r - c - 1 >= 0)>(%r, %c) {
        affine.store %value, %y[%c, %r] : memref<20x20xf32>
      }
      %next = arith.addf %sum, %value : f32
      affine.yield %next : f32
    }
    affine.store %total, %sums[%r] : memref<20xf32>
  }
  return
}

func.func @interleave(%x: memref<40xf32>, %y: memref<40xf32>, %z: memref<80xf32>) {
  affine.for %i = 0 to 40 {
    %a = affine.load %x[%i] : memref<40xf32>
    %b = affine.load %y[%i] : memref<40xf32>
    affine.store %a, %z[2 * %i] : memref<80xf32>
    affine.store %b, %z[2 * %i + 1] : memref<80xf32>
  }
  return
}

// Each iteration reads what the one before wrote, so the loop is unrolled.
func.func @short_prefix_sum(%x: memref<6xf32>) {
  affine.for %i = 1 to 6 {
    %a = affine.load %x[%i - 1] : memref<6xf32>
    %b = affine.load %x[%i] : memref<6xf32>
    %sum = arith.addf %a, %b : f32
    affine.store %sum, %x[%i] : memref<6xf32>
  }
  return
}

// Each iteration reads what a later one overwrites.
func.func @shift_down(%x: memref<50xf32>) {
  affine.for %i = 0 to 49 {
    %next = affine.load %x[%i + 1] : memref<50xf32>
    affine.store %next, %x[%i] : memref<50xf32>
  }
  return
}

func.func @reshaped_views(%x: memref<6x20xf32>, %y: memref<4x5x6xf32>, %z: memref<240xf32>) {
  %flat = memref.collapse_shape %y [[0, 1], [2]] : memref<4x5x6xf32> into memref<20x6xf32>
  linalg.transpose ins(%x : memref<6x20xf32>) outs(%flat : memref<20x6xf32>) permutation = [1, 0]
  %all = memref.collapse_shape %y [[0, 1, 2]] : memref<4x5x6xf32> into memref<120xf32>
  %odd = memref.subview %z[1] [120] [2] : memref<240xf32> to memref<120xf32, strided<[2], offset: 1>>
  memref.copy %all, %odd : memref<120xf32> to memref<120xf32, strided<[2], offset: 1>>
  return
}
