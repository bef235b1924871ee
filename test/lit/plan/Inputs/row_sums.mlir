df.program @row_sums attributes {version = 1} {
  df.tensor @x [100, 70] of f32
  df.tensor @scale [100] of f32
  df.tensor @sums [100] of f32
  %r = df.axis @r extent 100 block 1
  %c = df.axis @c extent 70 block 128
  %true = df.constant true
  %zero = df.constant 0.0 : f32
  %rc = df.linear (%r, %c) * [70, 1]
  %x = df.get @x[%rc] if %true else %zero : f32
  %scale = df.get @scale[%r] if %true else %zero : f32
  %scaled = df.map "mul"(%x, %scale) : (f32, f32) -> f32
  %e = df.map "exp"(%scaled) : (f32) -> f32
  %sum = df.fold "add" %e over (%c) : f32
  df.put @sums[%r] if %true = %sum : f32
}
