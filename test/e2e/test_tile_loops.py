"""Products written by hand in MLIR."""

import pytest
from product import ROOT, answer, run

PROGRAM = [ROOT / "test/e2e/Inputs/tile_loops.mlir", "--hw", "wormhole-n150"]


def error_of(entry, *flags):
    (check,) = answer("run", *PROGRAM, "--entry", entry, *flags, "--check")["check"]
    return check["norm_error"]


def test_the_reference_rounds_a_narrow_sum_once():
    assert error_of("long_narrow_sum") < 0.004


def test_ragged_tiles_of_dynamic_memrefs():
    shapes = ["--arg=a=bf16:70x100", "--arg=b=bf16:50x100", "--arg=c=bf16:70x50"]
    assert error_of("dynamic_transposed", *shapes) < 0.005


def test_scalar_loops_reach_the_matrix_unit():
    assert answer("plan", *PROGRAM, "--entry", "scalar_loops")["plans"][0]["padding_waste"] > 0
    assert error_of("scalar_loops") < 0.002


def test_tiles_dealt_to_cores_in_waves_become_plain_axes():
    raised = run("tileloom-opt", PROGRAM[0], "--df-raise=entry=waves").stdout
    assert raised.count("df.axis") == 3 and '"rem"' not in raised
    assert error_of("waves") < 0.002


def test_a_parallel_loop_that_reduces_is_explained():
    done = run("tileloom-opt", PROGRAM[0], "--df-raise=entry=parallel_sum", status=1)
    assert "carry the value in a sequential loop" in done.stderr


def test_an_unknown_operation_with_a_region_is_kept_from_the_inliner(tmp_path):
    program = tmp_path / "wrapped.mlir"
    program.write_text("""
        "other.module"() ({
          func.func @main(%a: tensor<64xf32>) -> tensor<64xf32> {
            %b = math.exp %a : tensor<64xf32>
            return %b : tensor<64xf32>
          }
        }) : () -> ()""")
    done = run("tileloom", "plan", program, "--hw=mesh-4x4", "--strategy=scalar", status=1)
    assert "wrapped.mlir:2:9: error: MLIR does not know `other.module`" in done.stderr


@pytest.mark.parametrize(
    "cast", ["arith.truncf %x : bf16 to f8E4M3FN", "arith.sitofp %whole : i32 to f8E4M3FN"]
)
def test_a_cast_to_fp8_rounds(tmp_path, cast):
    path = tmp_path / "quantise.mlir"
    path.write_text(f"""func.func @quantise(%a: memref<64xbf16>, %b: memref<64xbf16>) {{
      affine.for %i = 0 to 64 {{
        %x = affine.load %a[%i] : memref<64xbf16>
        %whole = arith.index_cast %i : index to i32
        %q = {cast}
        %y = arith.extf %q : f8E4M3FN to bf16
        affine.store %y, %b[%i] : memref<64xbf16>
      }}
      return
    }}""")
    run("tileloom", "run", path, "--hw=wormhole-n150", "--check", "--tolerance=1e-6")


@pytest.mark.parametrize(
    ("operation", "is_scalar"),
    [
        ("transpose ins(%top : {t}) outs(%top : {t}) permutation = [1, 0]", True),
        ("matmul ins(%top, %low : {t}, {t}) outs(%top : {t})", True),
        ("copy ins(%top : {t}) outs(%middle : {t})", True),
        ("add ins(%top, %low : {t}, {t}) outs(%top : {t})", False),
        ("matmul ins(%top, %top : {t}, {t}) outs(%low : {t})", False),
    ],
)
def test_one_memref_as_input_and_output(tmp_path, operation, is_scalar):
    view = "memref<8x8xf32, strided<[8, 1], offset: ?>>"
    views = "\n".join(
        f"""%{name}_row = arith.constant {row} : index
        %{name} = memref.subview %a[%{name}_row, 0] [8, 8] [1, 1] : memref<16x8xf32> to {view}"""
        for name, row in [("top", 0), ("middle", 4), ("low", 8)]
    )
    path = tmp_path / "in_place.mlir"
    path.write_text(f"""func.func @update(%a: memref<16x8xf32>) {{
      {views}
      linalg.{operation.format(t=view)}
      return
    }}""")
    assert (answer("run", path, "--hw=wormhole-n150", "--check")["plan"] == "scalar") == is_scalar


@pytest.mark.parametrize(
    ("offset", "strides", "is_scalar"), [(0, [1, 8], True), (0, [8, 1], False), (64, [1, 8], False)]
)
def test_two_windows_as_input_and_output(tmp_path, offset, strides, is_scalar):
    read = f"memref<8x8xf32, strided<{strides}, offset: {offset}>>"
    path = tmp_path / "in_place.mlir"
    path.write_text(f"""func.func @update(%a: memref<*xf32>) {{
      %from = memref.reinterpret_cast %a to offset: [{offset}], sizes: [8, 8], strides: {strides}
          : memref<*xf32> to {read}
      %to = memref.reinterpret_cast %a to offset: [0], sizes: [8, 8], strides: [8, 1]
          : memref<*xf32> to memref<8x8xf32>
      linalg.negf ins(%from : {read}) outs(%to : memref<8x8xf32>)
      return
    }}""")
    result = answer("run", path, "--hw=wormhole-n150", "--arg=a=fp32:128", "--check")
    assert (result["plan"] == "scalar") == is_scalar
