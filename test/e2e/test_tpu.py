"""Compiled programs on the simulated TPUs."""

import json

import pytest
from product import CORPUS, answer, batched_matmul, corpus_case, run

SLICE = "tpu-v5e-2x2"


def square_matmul(side):
    tensors = [f"--arg={name}=fp16:{side}x{side}" for name in "abc"]
    scalars = [f"--arg={name}={side}" for name in ("K", "a_m", "b_k", "c_m")]
    return [CORPUS / "matmul_2d.ttir", f"--grid={side // 128},{side // 128}", *tensors, *scalars]


@pytest.mark.parametrize("side", [4096, 8192])
def test_large_products_come_near_the_bound(side):
    result = answer("run", *square_matmul(side), "--hw=tpu-v5e", "--timing-only")
    assert 1 <= result["sim_us"] / result["bound_us"] <= 1.12


@pytest.mark.parametrize("hardware", ["tpu-v4", "tpu-v5p", "tpu-v6e", "tpu-7x", SLICE])
def test_no_chip_beats_its_bound(hardware):
    result = answer("run", *square_matmul(4096), "--hw", hardware, "--timing-only")
    assert result["sim_us"] >= result["bound_us"]


def test_time_does_not_depend_on_data():
    words = ["run", *corpus_case("embedding"), "--hw", SLICE]
    assert answer(*words)["sim_us"] == answer(*words, "--timing-only")["sim_us"]


@pytest.mark.parametrize("hardware", ["tpu-v5e", "tpu-7x"])
def test_a_block_of_four_rows_is_padded(hardware):
    """Four rows are half of an (8, 128) tile, which no DMA can move."""
    run("tileloom", "run", *batched_matmul(3, 4, 200, 4), "--hw", hardware, "--check")


@pytest.mark.parametrize("hardware", ["tpu-v4", SLICE])
def test_ragged_blocks_wrap_around_their_buffers_at_random_times(hardware):
    words = [*batched_matmul(3, 300, 260, 700), "--pin=block=m:128,n:128,k:128"]
    result = answer("run", *words, "--hw", hardware, "--check", "--seed=3")
    assert "k:128" in result["plan"]


@pytest.mark.parametrize(
    "shardings",
    [
        {"a": ["x", "y"], "b": [None, "x"], "c": ["y", "x"]},
        {"a": [None, None], "b": ["y", None], "c": [None, None]},
    ],
)
def test_any_sharding_gives_the_same_product(shardings, tmp_path):
    tensors = {
        name: {"dtype": "fp16", "shape": [256, 256], "sharding": sharding}
        for name, sharding in shardings.items()
    }
    scalars = dict.fromkeys(("K", "a_m", "b_k", "c_m"), 256)
    launch = tmp_path / "launch.json"
    launch.write_text(json.dumps({"grid": [2, 2], "args": tensors | scalars}))
    run("tileloom", "run", CORPUS / "matmul_2d.ttir", "--launch", launch, "--hw", SLICE, "--check")


def test_a_slice_pays_for_its_exchanges():
    one, four = (
        answer("run", *square_matmul(1024), *hardware, "--timing-only")
        for hardware in (["--hw=tpu-v5e"], ["--hw", SLICE, "--pin", "cores=x:m:2,y:n:2"])
    )
    # Each chip receives a quarter of each input, over a link of 45 GB/s.
    input_bytes = 2 * 1024 * 1024 * 2
    assert four["sim_us"] > input_bytes / 8 / 45e3
    assert four["dram_bytes"] > one["dram_bytes"] + 3 * input_bytes
