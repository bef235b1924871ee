// Two small products that do not depend on each other, and a third whose weights can come early.
func.func @main(%x: tensor<32x64xbf16>, %u: tensor<64x128xbf16>, %v: tensor<64x128xbf16>,
                %w: tensor<128x2048xbf16>) -> tensor<32x2048xbf16> {
  %0 = stablehlo.dot %x, %u : (tensor<32x64xbf16>, tensor<64x128xbf16>) -> tensor<32x128xbf16>
  %1 = stablehlo.dot %x, %v : (tensor<32x64xbf16>, tensor<64x128xbf16>) -> tensor<32x128xbf16>
  %2 = stablehlo.add %0, %1 : tensor<32x128xbf16>
  %3 = chlo.atan %2 : tensor<32x128xbf16> -> tensor<32x128xbf16>
  %4 = stablehlo.dot %3, %w : (tensor<32x128xbf16>, tensor<128x2048xbf16>) -> tensor<32x2048xbf16>
  return %4 : tensor<32x2048xbf16>
}
