"""A value that is used twice must be rounded alike in both places."""

import numpy as np
import pytest
from product import run

CHIPS = ["wormhole-n150", "tpu-v5e"]


def rows(folder, before, after, result="f32", stored=100):
    """`before` makes %v of %x; `after` makes %r of %v and of its row's maximum, %peak."""
    path = folder / "rows.mlir"
    path.write_text(f"""func.func @rows(%a: memref<40x100xf32>, %b: memref<40x100x{result}>) {{
      %lowest = arith.constant 0xFF800000 : f32
      affine.for %i = 0 to 40 {{
        %peak = affine.for %j = 0 to 100 iter_args(%so_far = %lowest) -> f32 {{
          %x = affine.load %a[%i, %j] : memref<40x100xf32>
          {before}
          %next = arith.maxnumf %so_far, %v : f32
          affine.yield %next : f32
        }}
        affine.for %j = 0 to {stored} {{
          %x = affine.load %a[%i, %j] : memref<40x100xf32>
          {before}
          {after}
          affine.store %r, %b[%i, %j] : memref<40x100x{result}>
        }}
      }}
      return
    }}""")
    return path


def outputs(folder, program, hardware):
    x = np.random.default_rng(0).normal(size=(40, 100)).astype("float32")
    np.save(folder / "arg0.npy", x)
    run("tileloom", "run", program, "--hw", hardware, "--inputs", folder, "--outputs", folder)
    return x, np.load(folder / "arg1.npy")


@pytest.mark.parametrize("hardware", CHIPS)
def test_quantising_gives_the_nearest_integer(tmp_path, hardware):
    after = """%most = arith.constant 127.0 : f32
        %step = arith.divf %peak, %most : f32
        %steps = arith.divf %x, %step : f32
        %whole = math.roundeven %steps : f32
        %r = arith.fptosi %whole : f32 to i8"""
    x, got = outputs(tmp_path, rows(tmp_path, "%v = math.absf %x : f32", after, "i8"), hardware)
    error = np.abs(got - x / np.abs(x).max(axis=1, keepdims=True) * 127).max()
    assert error < (0.51 if "tpu" in hardware else 0.8)


@pytest.mark.parametrize("predicate", ["oeq", "oge"])
def test_a_computed_value_equals_its_maximum(tmp_path, predicate):
    before = """%scale = arith.constant 0.37 : f32
        %shift = arith.constant 7.3 : f32
        %scaled = arith.mulf %x, %scale : f32
        %v = arith.subf %scaled, %shift : f32"""
    after = f"""%is_peak = arith.cmpf {predicate}, %v, %peak : f32
        %r = arith.uitofp %is_peak : i1 to f32"""
    # A shorter second loop makes the value anew.
    x, got = outputs(tmp_path, rows(tmp_path, before, after, stored=99), CHIPS[0])
    assert got[:, :99][(x == x.max(axis=1, keepdims=True))[:, :99]].all()
    assert got[:, :99].sum() < 50


@pytest.mark.parametrize("flags", [[], ["--accumulate=narrow"]])
@pytest.mark.parametrize("fill", ["-1.0e9", "-3.40282347e38"])
def test_a_row_that_is_masked_whole_equals_its_maximum(tmp_path, fill, flags):
    before = f"""%fill = arith.constant {fill} : f32
        %is_seen = arith.cmpi slt, %j, %i : index
        %v = arith.select %is_seen, %x, %fill : f32"""
    after = """%below = arith.subf %v, %peak : f32
        %r = math.exp %below : f32"""
    run("tileloom", "run", rows(tmp_path, before, after), "--hw", CHIPS[0], "--check", *flags)
