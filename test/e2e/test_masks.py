"""Masks that compare a position with loaded scalars are applied by the vector unit."""

import json

import pytest
from product import answer, corpus_case

SQUARE = "tensor<64x64xi32>"
TRUTHS = "tensor<64x64xi1>"
FLOATS = "tensor<64x64xf32>"
POINTERS = "tensor<64x64x!tt.ptr<f32>>"
# Each defines %mask from %row, %column, and two loaded numbers %n and %m. A sum with one of those
# may wrap, which gives each row a bound of its own.
MASKS = {
    "length": f"%mask = arith.cmpi slt, %column, %n : {SQUARE}",
    "one_column": f"%mask = arith.cmpi eq, %column, %n : {SQUARE}",
    "all_but_a_diagonal": f"""%moved = arith.addi %row, %m : {SQUARE}
    %mask = arith.cmpi ne, %moved, %column : {SQUARE}""",
    "window": f"""%moved = arith.addi %row, %m : {SQUARE}
    %early = arith.cmpi sle, %column, %moved : {SQUARE}
    %late = arith.cmpi sge, %column, %n : {SQUARE}
    %mask = arith.andi %early, %late : {TRUTHS}""",
    "causal_on_even_columns": f"""%causal = arith.cmpi sle, %column, %row : {SQUARE}
    %one = arith.constant dense<1> : {SQUARE}
    %odd = arith.andi %column, %one : {SQUARE}
    %even = arith.cmpi ne, %odd, %one : {SQUARE}
    %live = arith.cmpi slt, %row, %n : {SQUARE}
    %both = arith.andi %causal, %even : {TRUTHS}
    %mask = arith.andi %both, %live : {TRUTHS}""",
    "prefix_within_a_length": f"""%causal = arith.cmpi sle, %column, %row : {SQUARE}
    %prefix = arith.cmpi slt, %column, %m : {SQUARE}
    %either = arith.ori %causal, %prefix : {TRUTHS}
    %live = arith.cmpi slt, %row, %n : {SQUARE}
    %mask = arith.andi %either, %live : {TRUTHS}""",
}


def masked_copy(folder, mask):
    """Five programs, so that two cores share them unevenly."""
    (folder / "masked.ttir").write_text(f"""
tt.func public @masked(%x: !tt.ptr<f32> loc("x"), %ns: !tt.ptr<i32> loc("ns"),
                       %ms: !tt.ptr<i32> loc("ms"), %y: !tt.ptr<f32> loc("y")) {{
    %p = tt.get_program_id x : i32
    %n_at = tt.addptr %ns, %p : !tt.ptr<i32>, i32
    %m_at = tt.addptr %ms, %p : !tt.ptr<i32>, i32
    %one_n = tt.load %n_at : !tt.ptr<i32>
    %one_m = tt.load %m_at : !tt.ptr<i32>
    %n = tt.splat %one_n : i32 -> {SQUARE}
    %m = tt.splat %one_m : i32 -> {SQUARE}
    %lanes = tt.make_range {{start = 0 : i32, end = 64 : i32}} : tensor<64xi32>
    %down = tt.expand_dims %lanes {{axis = 1 : i32}} : tensor<64xi32> -> tensor<64x1xi32>
    %across = tt.expand_dims %lanes {{axis = 0 : i32}} : tensor<64xi32> -> tensor<1x64xi32>
    %row = tt.broadcast %down : tensor<64x1xi32> -> {SQUARE}
    %column = tt.broadcast %across : tensor<1x64xi32> -> {SQUARE}
    {mask}
    %side = arith.constant dense<64> : {SQUARE}
    %ps = tt.splat %p : i32 -> {SQUARE}
    %top = arith.muli %ps, %side : {SQUARE}
    %line = arith.addi %top, %row : {SQUARE}
    %start = arith.muli %line, %side : {SQUARE}
    %offset = arith.addi %start, %column : {SQUARE}
    %xs = tt.splat %x : !tt.ptr<f32> -> {POINTERS}
    %ys = tt.splat %y : !tt.ptr<f32> -> {POINTERS}
    %x_at = tt.addptr %xs, %offset : {POINTERS}, {SQUARE}
    %y_at = tt.addptr %ys, %offset : {POINTERS}, {SQUARE}
    %value = tt.load %x_at : {POINTERS}
    %fill = arith.constant dense<7.0> : {FLOATS}
    %chosen = arith.select %mask, %value, %fill : {TRUTHS}, {FLOATS}
    tt.store %y_at, %chosen : {POINTERS}
    tt.return
}}""")
    blocks = {"dtype": "fp32", "shape": [5, 64, 64]}
    numbers = {"dtype": "i32", "shape": [5], "init": "values"}
    values = {
        "x": blocks,
        "ns": numbers | {"values": [37, 2**31 - 1, 0, -(2**31), 63]},
        "ms": numbers | {"values": [-5, 2**30, 20, -(2**30), 0]},
        "y": blocks,
    }
    (folder / "masked.json").write_text(json.dumps({"grid": [5], "args": values}))
    return [folder / "masked.ttir", "--launch", folder / "masked.json"]


def kernels(folder, *words):
    answer("compile", *words, "--hw", "wormhole-n150", "-o", folder / "compiled")
    return "".join(path.read_text() for path in (folder / "compiled").glob("*.c"))


@pytest.mark.parametrize("name", MASKS)
def test_no_mover_builds_a_matrix_from_loaded_bounds(tmp_path, name):
    words = masked_copy(tmp_path, MASKS[name])
    for machine in ["--hw", "wormhole-n150", "--pin", "cores=x:i:2"], ["--hw", "tpu-v5e"]:
        assert answer("run", *words, *machine, "--check")["check"][0]["norm_error"] < 1e-3
    assert not answer("plan", *words, "--hw", "wormhole-n150")["slow_paths"]
    assert "fill_span" not in kernels(tmp_path, *words)


def test_no_mover_builds_the_length_mask_of_decode(tmp_path):
    code = kernels(tmp_path, *corpus_case("flash_decode_gqa", "large"))
    assert "tl_vector_mask(" in code and "cb_mask" not in code
