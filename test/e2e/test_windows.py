"""Tile loops in the form that triton-shared emits become the same plain tile programs."""

import pytest
from product import ROOT, answer

CASES = {
    "add": ("12", ["fp32:3000", "fp32:3000", "fp32:3100", 3000], 0),
    "matmul": ("4,3", ["fp32:100x70", "fp32:70x90", "fp32:100x90", 100, 90, 70], 3),
    "row_sums": ("50", ["fp32:50x64", "fp32:50"], 2),
}


@pytest.mark.parametrize("hardware", ["wormhole-n150", "tpu-v5e"])
@pytest.mark.parametrize("entry", CASES)
def test_runs_in_tiles(entry, hardware):
    grid, values, fewest_tile_axes = CASES[entry]
    case = [
        ROOT / "test/e2e/Inputs/windows.mlir",
        "--entry",
        entry,
        "--hw",
        hardware,
        "--grid",
        grid,
    ]
    case += [f"--arg=arg{number}={value}" for number, value in enumerate(values)]
    assert not answer("plan", *case)["slow_paths"]
    blocks = answer("run", *case, "--check")["plan"].split()[0]
    assert blocks.startswith("block=") and blocks.count(":") >= fewest_tile_axes
