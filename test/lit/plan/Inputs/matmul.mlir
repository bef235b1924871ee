df.program @matmul attributes {version = 1} {
  df.tensor @a [4096, 4096] of f16
  df.tensor @b [4096, 4096] of f16
  df.tensor @c [4096, 4096] of f16
  %m = df.axis @m extent 4096 block 128
  %n = df.axis @n extent 4096 block 128
  %k = df.axis @k extent 4096 block 32
  %true = df.constant true
  %zero = df.constant 0.0 : f16
  %mk = df.linear (%m, %k) * [4096, 1]
  %kn = df.linear (%k, %n) * [4096, 1]
  %mn = df.linear (%m, %n) * [4096, 1]
  %a = df.get @a[%mk] if %true else %zero : f16
  %b = df.get @b[%kn] if %true else %zero : f16
  %sum = df.contract %a, %b over (%k) : f16, f16 -> f32
  %c = df.map "cast"(%sum) : (f32) -> f16
  df.put @c[%mn] if %true = %c : f16
}
