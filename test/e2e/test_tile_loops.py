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
