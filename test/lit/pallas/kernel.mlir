// RUN: rm -rf %t %t.again
// RUN: tileloom-opt %s --df-load-hardware=hw=tpu-v4 --df-emit="emit=pallas output=%t" -o %t.mlir
// RUN: FileCheck %s --match-full-lines --strict-whitespace < %t/kernels.py
// RUN: ls %t/run.py %t/requirements.txt %t/tileloom_pallas/__init__.py

// Printing and parsing the IR changes nothing.
// RUN: tileloom-opt %t.mlir --df-emit="emit=pallas output=%t.again" -o %t.last
// RUN: diff -r %t %t.again

//      CHECK:        "in\"": tl.Storage("fp16", (300, 256), format="bf16", layout="tiles", view=(1, 300, 256),
// CHECK-NEXT:                read=True),
//      CHECK:    parameters={"scale": 0.5},
df.executable @e attributes {version = 1} {
  df.storage @"in\"" {dtype = "fp16", elements = 76800, shape = array<i64: 300, 256>, format = "bf16",
                      layout = "tiles", view = array<i64: 1, 300, 256>, page_bytes = 32768, read}
  df.storage @ids {dtype = "i64", elements = 64, shape = array<i64: 64>, format = "i64",
                   layout = "rows", view = array<i64: 1, 1, 64>, page_bytes = 512, read, steers}
  df.storage @out {dtype = "fp32", elements = 999, shape = array<i64: 999>, format = "fp32",
                   layout = "rows", view = array<i64: 1, 1, 999>, page_bytes = 4096, written}

  // Only a buffer with DMAs has semaphores, and room for temporaries is not allocated.
  //      CHECK:    cores={"core": 2},
  // CHECK-NEXT:    storages=("in\"", "ids", "out"),
  // CHECK-NEXT:    prefetched=("ids",),
  // CHECK-NEXT:    scratch=(
  // CHECK-NEXT:        pltpu.VMEM((2, 256, 128), jnp.bfloat16),  # a
  // CHECK-NEXT:        pltpu.SemaphoreType.DMA((2,)),
  // CHECK-NEXT:        pltpu.VMEM((1, 256, 256), jnp.float32),  # lambda2
  // CHECK-NEXT:    ),
  // CHECK-NEXT:    longest_span=256,
  // CHECK-NEXT:    one_core_at_a_time=True,
  // CHECK-NEXT:)
  // CHECK-NEXT:def k(position, parameters, in_, ids, out, a, a_sems, lambda2):
  df.kernel @k attributes {cores = array<i64: 2>, plan = "by hand", fidelity = "hifi4"} {
    df.buffer @a {format = "bf16", layout = "tiles", tiles = 4, tile_bytes = 32768, address = 0, block = array<i64: 2, 1>}
    df.buffer @lambda {format = "fp32", layout = "tiles", tiles = 4, tile_bytes = 65536, address = 131072, block = array<i64: 2, 2>}
    df.buffer @room {format = "fp32", layout = "temporaries", tiles = 4, tile_bytes = 65536, address = 393216}
    df.thread @core {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c2 = arith.constant 2 : i32
      %c9 = arith.constant 9 : i32
      // CHECK-NEXT:    core = position["core"]
      // CHECK-NEXT:    scale = parameters[0]
      %core = df.coordinate 0
      %scale = df.parameter "scale" {value = 0.5}

      // CHECK-NEXT:    pltpu.make_async_copy(in_.at[0, tl.tiles(2, 1), tl.tiles(core, 1)],
      // CHECK-NEXT:            a.at[0, tl.tiles(0, 1), tl.tiles(0, 1)], a_sems.at[0]).start()
      df.read_tiles @"in\""[%c0, %c2, %core], @a, %c1 by %c1 {block = array<i64: 2, 1>, phase = "start"}

      // CHECK-EMPTY:
      // CHECK-NEXT:    @pl.loop(0, 9)
      // CHECK-NEXT:    def _(step):
      scf.for %i = %c0 to %c9 step %c1 : i32 {
        // CHECK-NEXT:        slot = lax.rem(step, 2)
        %slot = arith.remsi %i, %c2 : i32
        df.select_block @a[%slot]
        // CHECK-NEXT:        tl.RaggedCopy(in_, (0, 0, 0), a.at[slot], (core, 1), a_sems.at[slot]).wait()
        df.read_tiles @"in\""[%c0, %c0, %c0], @a, %core by %c1 {block = array<i64: 2, 1>, phase = "wait"}
        // CHECK-NEXT:        tl.store(lambda2.at[0], tl.dot(a.at[slot], a.at[slot], transpose_rhs=True),
        // CHECK-NEXT:                accumulate=step != 0)
        %again = arith.cmpi ne, %i, %c0 : i32
        df.matmul @a[%c0], @a[%c0] into @lambda accumulate %again
            {shape = array<i64: 2, 2, 1>, sub_block = array<i64: 1, 1>, transpose_rhs}
      } {label = "step"}

      // A selection ends with its region.
      // CHECK-EMPTY:
      // CHECK-NEXT:    v = jnp.exp(tl.repeat(tl.first_column(a.at[0]), 1, 2) * scale)
      // CHECK-NEXT:    tl.store(lambda2.at[0], v)
      df.map_tiles into @lambda attributes {shape = array<i64: 2, 2>, registers = 1, group = 1} {
        %x = df.fetch "column" @a[%c0] {strides = array<i64: 1, 0>, slot = 0}
        %y = df.apply "mul" %x, %scale : !df.register, f32
        %z = df.apply "exp" %y : !df.register
      }

      // Consecutive elements reach VMEM together.
      // CHECK-EMPTY:
      // CHECK-NEXT:    @tl.set_elements(lambda2.at[0], core, 9)
      // CHECK-NEXT:    def _(i):
      // CHECK-NEXT:        return tl.f32(i)
      scf.for %i = %c0 to %c9 step %c1 : i32 {
        %position = arith.addi %core, %i : i32
        %value = arith.sitofp %i : i32 to f32
        df.set_element @lambda[%position], %value
      }

      // A span moves when it starts, so nothing is left of the loop that waits for it.
      // CHECK-EMPTY:
      // CHECK-NEXT:    loaded = ids.load_element(core)
      // CHECK-NEXT:    out.write_span(loaded.mul(tl.Long.of(3)).low, lambda2.at[0], 0, 9)
      // CHECK-NOT:{{.}}
      %three = arith.constant 3 : i64
      %id = df.load_element @ids[%core] : i32 -> i64
      %offset = arith.muli %id, %three : i64
      df.write_span @out[%offset], @lambda[%c0], %c9 {phase = "start"} : i64
      scf.for %i = %c0 to %c2 step %c1 : i32 {
        df.select_block @lambda[%c0]
        df.write_span @out[%offset], @lambda[%c0], %c9 {phase = "wait"} : i64
      }
    }
  }
}
