"""Kernels in unlike styles, against the CPU reference."""

import pytest
from product import ROOT, answer

PROGRAMS = sorted((ROOT / "test/programs/styles").glob("*.ttir"))
# Overlapping scatters, scans by a combiner of the user's own, and `while`.
SCALAR = {"embedding_backward", "linear_recurrence", "top_k_router"}


@pytest.mark.parametrize("hardware", ["wormhole-n150", "tpu-v5e"])
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_matches_the_reference(program, hardware):
    launch = program.with_suffix(".json")
    result = answer("run", program, "--launch", launch, "--hw", hardware, "--check")
    is_scatter_add = program.stem == "embedding_backward" and hardware.startswith("tpu")
    assert (result["plan"] == "scalar") == (program.stem in SCALAR and not is_scatter_add)
