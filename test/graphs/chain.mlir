// Unfused, each operation hands a whole tensor to the next.
func.func @main(%x: tensor<256x512xbf16>) -> tensor<256x512xbf16> {
  %0 = stablehlo.abs %x : tensor<256x512xbf16>
  %1 = stablehlo.multiply %0, %0 : tensor<256x512xbf16>
  %2 = stablehlo.negate %1 : tensor<256x512xbf16>
  %3 = stablehlo.add %2, %0 : tensor<256x512xbf16>
  %4 = stablehlo.maximum %3, %2 : tensor<256x512xbf16>
  %5 = stablehlo.subtract %4, %3 : tensor<256x512xbf16>
  %6 = stablehlo.add %5, %4 : tensor<256x512xbf16>
  return %6 : tensor<256x512xbf16>
}
