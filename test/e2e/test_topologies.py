"""Machines that are no plain mesh, from their descriptions alone."""

import pytest
from product import answer, batched_matmul, run


def grid_without(cores, status=0):
    words = "hw", "show", "mesh-4x4", f"--set=disabled={cores}"
    return run("tileloom", *words, status=1).stderr if status else answer(*words)["grid"]


@pytest.mark.parametrize(
    ("cores", "grid"),
    [
        ("none", [4, 4]),
        ("2,1", [4, 3]),
        ("2,0 2,3", [3, 4]),
        ("1,0 2,1", [3, 3]),
        ("1,2 1,2", [4, 3]),
    ],
)
def test_disabled_cores_cost_as_few_others_as_can_be(cores, grid):
    assert grid_without(cores) == grid


@pytest.mark.parametrize("cores", ["0,0", "5,1", "1", "1,*", "1,1,1", "1, 1"])
def test_only_a_core_can_be_disabled(cores):
    assert "where there is no core" in grid_without(cores, status=1)


def test_one_core_must_be_left():
    every = " ".join(f"{x + 1},{y}" for x in range(4) for y in range(4))
    assert "every core is disabled" in grid_without(every, status=1)
    assert "at most 16" in grid_without(f"{every} 1,1", status=1)


def test_a_wide_array_pads_a_narrow_product():
    def time_of(width):
        plan = f"--plan=block=m:512,n:{width},k:128"
        case = batched_matmul(1, 512, 128, 1024)
        result = answer("run", *case, "--hw=triple-ring-32x2", plan, "--timing-only")
        assert result["model_us"] == pytest.approx(result["sim_us"], rel=0.15)
        return result["sim_us"]

    assert time_of(32) > 3 * time_of(128)
