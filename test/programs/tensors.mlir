// Structured operations on whole tensors.
#each = affine_map<(i) -> (i)>

func.func @padded_convolution(%x: tensor<2x7x9x4xf32>, %w: tensor<3x3x4x5xf32>,
                              %y: tensor<2x4x5x5xf32>) -> tensor<2x4x5x5xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %v: index, %c: index):
    tensor.yield %zero : f32
  } : tensor<2x7x9x4xf32> to tensor<2x9x11x4xf32>
  %sum = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>}
      ins(%padded, %w : tensor<2x9x11x4xf32>, tensor<3x3x4x5xf32>)
      outs(%y : tensor<2x4x5x5xf32>) -> tensor<2x4x5x5xf32>
  return %sum : tensor<2x4x5x5xf32>
}

func.func @integer_batches(%a: tensor<3x4x5xi8>, %b: tensor<3x5x6xi8>, %c: tensor<3x4x6xi32>) -> tensor<3x4x6xi32> {
  %sum = linalg.batch_matmul ins(%a, %b : tensor<3x4x5xi8>, tensor<3x5x6xi8>)
                             outs(%c : tensor<3x4x6xi32>) -> tensor<3x4x6xi32>
  return %sum : tensor<3x4x6xi32>
}

// Every axis has the same extent, and each reduction must still keep its own.
func.func @square_chain(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<8x8xf32>
  %start = arith.constant dense<[1.0, -2.0, 3.0, -4.0, 5.0, -6.0, 7.0, -8.0]> : tensor<8xf32>
  %ab = linalg.matmul ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  %turned = linalg.transpose ins(%ab : tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) permutation = [1, 0]
  %both = linalg.matmul ins(%ab, %turned : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  %least = linalg.reduce { arith.minimumf } ins(%both : tensor<8x8xf32>) outs(%start : tensor<8xf32>) dimensions = [0]
  return %both, %least : tensor<8x8xf32>, tensor<8xf32>
}

func.func @concatenation(%a: tensor<5x7xf32>, %b: tensor<5x3xf32>) -> tensor<5x10xf32> {
  %empty = tensor.empty() : tensor<5x10xf32>
  %half = tensor.insert_slice %a into %empty[0, 0] [5, 7] [1, 1] : tensor<5x7xf32> into tensor<5x10xf32>
  %whole = tensor.insert_slice %b into %half[0, 7] [5, 3] [1, 1] : tensor<5x3xf32> into tensor<5x10xf32>
  return %whole : tensor<5x10xf32>
}

func.func @integer_arithmetic(%out: tensor<200xi32>) -> tensor<200xi32> {
  %result = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%out : tensor<200xi32>) {
  ^bb0(%old: i32):
    %position = linalg.index 0 : index
    %i = arith.index_cast %position : index to i32
    %golden = arith.constant -1640531535 : i32
    %seven = arith.constant 7 : i32
    %minus_five = arith.constant -5 : i32
    %mixed = arith.addi %i, %old : i32
    %hash = arith.muli %mixed, %golden : i32
    %0 = arith.shrui %hash, %seven : i32
    %1 = arith.remui %hash, %seven : i32
    %2 = arith.floordivsi %hash, %minus_five : i32
    %3 = arith.ceildivsi %hash, %seven : i32
    %4 = arith.maxui %hash, %golden : i32
    %byte = arith.trunci %hash : i32 to i8
    %5 = arith.extsi %byte : i8 to i32
    %6 = arith.shli %hash, %seven : i32
    %is_below = arith.cmpi ule, %hash, %golden : i32
    %7 = arith.extsi %is_below : i1 to i32
    %8 = arith.xori %0, %1 : i32
    %9 = arith.subi %2, %3 : i32
    %10 = arith.muli %4, %5 : i32
    %11 = arith.addi %6, %7 : i32
    %12 = arith.addi %8, %9 : i32
    %13 = arith.xori %10, %11 : i32
    %14 = arith.addi %12, %13 : i32
    linalg.yield %14 : i32
  } -> tensor<200xi32>
  return %result : tensor<200xi32>
}

!v = tensor<300xf32>
func.func @composed_functions(%x: !v, %y: !v) -> (!v, !v, !v, !v, !v, !v, !v, !v, !v, !v, !v) {
  %size = math.absf %x : !v
  %two = arith.constant dense<2.0> : !v
  %doubled = arith.mulf %x, %two : !v
  %whole = math.trunc %doubled : !v
  %halves = arith.divf %whole, %two : !v
  %0 = math.round %halves : !v
  %1 = math.roundeven %halves : !v
  %2 = math.log1p %size : !v
  %3 = math.expm1 %x : !v
  %4 = math.log10 %size : !v
  %5 = math.copysign %x, %y : !v
  %6 = math.fma %x, %y, %x : !v
  %7 = math.sinh %x : !v
  %8 = math.cosh %x : !v
  %9 = math.cbrt %x : !v
  %root = math.sqrt %x : !v
  %unordered_or_less = arith.cmpf ult, %root, %y : !v
  %10 = arith.select %unordered_or_less, %x, %y : tensor<300xi1>, !v
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10 : !v, !v, !v, !v, !v, !v, !v, !v, !v, !v, !v
}
