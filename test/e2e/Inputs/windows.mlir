// Kernels as triton-shared writes them: the last six parameters are the grid and the program's id.

func.func @add(%x: memref<*xf32>, %y: memref<*xf32>, %out: memref<*xf32>, %n: i32,
               %gx: i32, %gy: i32, %gz: i32, %px: i32, %py: i32, %pz: i32) {
  %c256 = arith.constant 256 : index
  %block = arith.constant 256 : i32
  %first = arith.muli %px, %block : i32
  %start = arith.index_cast %first : i32 to index
  %count = arith.index_cast %n : i32 to index
  %end = arith.addi %start, %c256 : index
  %cut = arith.minsi %end, %count : index
  %stop = arith.maxsi %cut, %start : index
  %size = arith.subi %stop, %start : index
  %xs = memref.reinterpret_cast %x to offset: [%start], sizes: [256], strides: [1]
      : memref<*xf32> to memref<256xf32, strided<[1], offset: ?>>
  %xb = memref.alloc() : memref<256xf32>
  %xf = memref.subview %xs[0] [%size] [1]
      : memref<256xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
  %xt = memref.subview %xb[0] [%size] [1] : memref<256xf32> to memref<?xf32, strided<[1]>>
  memref.copy %xf, %xt : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
  %xv = bufferization.to_tensor %xb restrict writable : memref<256xf32> to tensor<256xf32>
  %ys = memref.reinterpret_cast %y to offset: [%start], sizes: [256], strides: [1]
      : memref<*xf32> to memref<256xf32, strided<[1], offset: ?>>
  %yb = memref.alloc() : memref<256xf32>
  %yf = memref.subview %ys[0] [%size] [1]
      : memref<256xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
  %yt = memref.subview %yb[0] [%size] [1] : memref<256xf32> to memref<?xf32, strided<[1]>>
  memref.copy %yf, %yt : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
  %yv = bufferization.to_tensor %yb restrict writable : memref<256xf32> to tensor<256xf32>
  %sum = linalg.add ins(%xv, %yv : tensor<256xf32>, tensor<256xf32>) outs(%xv : tensor<256xf32>)
      -> tensor<256xf32>
  %os = memref.reinterpret_cast %out to offset: [%start], sizes: [256], strides: [1]
      : memref<*xf32> to memref<256xf32, strided<[1], offset: ?>>
  %kept = tensor.extract_slice %sum[0] [%size] [1] : tensor<256xf32> to tensor<?xf32>
  %ot = memref.subview %os[0] [%size] [1]
      : memref<256xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
  bufferization.materialize_in_destination %kept in writable %ot
      : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
  return
}

!window = memref<32x32xf32, strided<[?, 1], offset: ?>>
!part = memref<?x?xf32, strided<[?, 1], offset: ?>>
!local = memref<?x?xf32, strided<[32, 1]>>

func.func @matmul(%a: memref<*xf32>, %b: memref<*xf32>, %c: memref<*xf32>, %M: i32, %N: i32, %K: i32,
                  %gx: i32, %gy: i32, %gz: i32, %px: i32, %py: i32, %pz: i32) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %zero = arith.constant 0.0 : f32
  %m = arith.index_cast %M : i32 to index
  %n = arith.index_cast %N : i32 to index
  %k = arith.index_cast %K : i32 to index
  %x = arith.index_cast %px : i32 to index
  %y = arith.index_cast %py : i32 to index
  %row = arith.muli %x, %c32 : index
  %column = arith.muli %y, %c32 : index
  %row_end = arith.addi %row, %c32 : index
  %row_cut = arith.minsi %row_end, %m : index
  %row_stop = arith.maxsi %row_cut, %row : index
  %rows = arith.subi %row_stop, %row : index
  %column_end = arith.addi %column, %c32 : index
  %column_cut = arith.minsi %column_end, %n : index
  %column_stop = arith.maxsi %column_cut, %column : index
  %columns = arith.subi %column_stop, %column : index
  %a_first = arith.muli %row, %k : index
  %b_step = arith.muli %n, %c32 : index
  %empty = tensor.empty() : tensor<32x32xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<32x32xf32>) -> tensor<32x32xf32>
  %sum:3 = scf.for %at = %c0 to %k step %c32
      iter_args(%so_far = %zeros, %a_at = %a_first, %b_at = %column) -> (tensor<32x32xf32>, index, index) {
    %left = arith.subi %k, %at : index
    %depth = arith.minsi %left, %c32 : index
    %short = arith.cmpi slt, %depth, %c32 : index
    %as = memref.reinterpret_cast %a to offset: [%a_at], sizes: [32, 32], strides: [%k, 1]
        : memref<*xf32> to !window
    %ab = memref.alloc() : memref<32x32xf32>
    scf.if %short {
      linalg.fill ins(%zero : f32) outs(%ab : memref<32x32xf32>)
    }
    %af = memref.subview %as[0, 0] [%rows, %depth] [1, 1] : !window to !part
    %al = memref.subview %ab[0, 0] [%rows, %depth] [1, 1] : memref<32x32xf32> to !local
    memref.copy %af, %al : !part to !local
    %av = bufferization.to_tensor %ab restrict writable : memref<32x32xf32> to tensor<32x32xf32>
    %bs = memref.reinterpret_cast %b to offset: [%b_at], sizes: [32, 32], strides: [%n, 1]
        : memref<*xf32> to !window
    %bb = memref.alloc() : memref<32x32xf32>
    scf.if %short {
      linalg.fill ins(%zero : f32) outs(%bb : memref<32x32xf32>)
    }
    %bf = memref.subview %bs[0, 0] [%depth, %columns] [1, 1] : !window to !part
    %bl = memref.subview %bb[0, 0] [%depth, %columns] [1, 1] : memref<32x32xf32> to !local
    memref.copy %bf, %bl : !part to !local
    %bv = bufferization.to_tensor %bb restrict writable : memref<32x32xf32> to tensor<32x32xf32>
    %product = linalg.matmul ins(%av, %bv : tensor<32x32xf32>, tensor<32x32xf32>)
        outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
    %next = arith.addf %so_far, %product : tensor<32x32xf32>
    %a_next = arith.addi %a_at, %c32 : index
    %b_next = arith.addi %b_at, %b_step : index
    scf.yield %next, %a_next, %b_next : tensor<32x32xf32>, index, index
  }
  %c_row = arith.muli %row, %n : index
  %c_at = arith.addi %c_row, %column : index
  %cs = memref.reinterpret_cast %c to offset: [%c_at], sizes: [32, 32], strides: [%n, 1]
      : memref<*xf32> to !window
  %kept = tensor.extract_slice %sum#0[0, 0] [%rows, %columns] [1, 1] : tensor<32x32xf32> to tensor<?x?xf32>
  %ct = memref.subview %cs[0, 0] [%rows, %columns] [1, 1] : !window to !part
  bufferization.materialize_in_destination %kept in writable %ct : (tensor<?x?xf32>, !part) -> ()
  return
}

func.func @row_sums(%x: memref<*xf32>, %out: memref<*xf32>,
                    %gx: i32, %gy: i32, %gz: i32, %px: i32, %py: i32, %pz: i32) {
  %c64 = arith.constant 64 : index
  %zero = arith.constant dense<0.0> : tensor<f32>
  %row = arith.index_cast %px : i32 to index
  %start = arith.muli %row, %c64 : index
  %xs = memref.reinterpret_cast %x to offset: [%start], sizes: [64], strides: [1]
      : memref<*xf32> to memref<64xf32, strided<[1], offset: ?>>
  %xb = memref.alloc() : memref<64xf32>
  memref.copy %xs, %xb : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
  %xv = bufferization.to_tensor %xb restrict writable : memref<64xf32> to tensor<64xf32>
  %total = linalg.reduce { arith.addf } ins(%xv : tensor<64xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  %value = tensor.extract %total[] : tensor<f32>
  %os = memref.reinterpret_cast %out to offset: [%row], sizes: [1], strides: [1]
      : memref<*xf32> to memref<1xf32, strided<[1], offset: ?>>
  affine.store %value, %os[0] : memref<1xf32, strided<[1], offset: ?>>
  return
}
