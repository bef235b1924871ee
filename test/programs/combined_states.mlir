// A rescaled sum and a product, none of whose states starts from its identity.
func.func @combined_states(%x: memref<24x64xf32>, %sums: memref<64xf32>, %products: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c24 = arith.constant 24 : index
  %c64 = arith.constant 64 : index
  %tenth = arith.constant 0.1 : f32
  %half = arith.constant 0.5 : f32
  %one = arith.constant 1.0 : f32
  %three = arith.constant 3.0 : f32
  scf.parallel (%i) = (%c0) to (%c64) step (%c1) {
    %last:3 = scf.for %t = %c0 to %c24 step %c1
        iter_args(%peak = %one, %sum = %three, %product = %three) -> (f32, f32, f32) {
      %value = memref.load %x[%t, %i] : memref<24x64xf32>
      %higher = arith.maxnumf %peak, %value : f32
      %fall = arith.subf %peak, %higher : f32
      %scaled_fall = arith.mulf %fall, %half : f32
      %decay = math.exp %scaled_fall : f32
      %gap = arith.subf %value, %higher : f32
      %scaled_gap = arith.mulf %gap, %half : f32
      %weight = math.exp %scaled_gap : f32
      %term = arith.mulf %weight, %value : f32
      %kept = arith.mulf %sum, %decay : f32
      %next_sum = arith.addf %kept, %term : f32
      %small = arith.mulf %value, %tenth : f32
      %factor = arith.addf %small, %one : f32
      %next_product = arith.mulf %product, %factor : f32
      scf.yield %higher, %next_sum, %next_product : f32, f32, f32
    }
    memref.store %last#1, %sums[%i] : memref<64xf32>
    memref.store %last#2, %products[%i] : memref<64xf32>
    scf.reduce
  }
  return
}
