"""Planning for TPUs: nearness to the bound, padding, shardings and what does not fit."""

import json
import math

import pytest
from product import CORPUS, answer, batched_matmul, corpus_case, run


def matmul(side):
    sizes = [f"--arg={name}={side}" for name in ("K", "a_m", "b_k", "c_m")]
    tensors = [f"--arg={name}=fp16:{side}x{side}" for name in "abc"]
    return [CORPUS / "matmul_2d.ttir", "--grid", f"{side // 128},{side // 128}", *sizes, *tensors]


def sharded(folder, shardings):
    launch = json.loads((CORPUS / "matmul_2d.small.json").read_text())
    for name, sharding in shardings.items():
        launch["args"][name]["sharding"] = sharding
    (folder / "launch.json").write_text(json.dumps(launch))
    return [CORPUS / "matmul_2d.ttir", "--launch", folder / "launch.json"]


@pytest.mark.parametrize("side", [4096, 8192])
def test_large_matmuls_near_the_bound(side):
    result = answer("run", *matmul(side), "--hw", "tpu-v5e", "--timing-only")
    assert result["bound_us"] <= result["sim_us"] <= 1.12 * result["bound_us"]


def test_a_block_of_four_rows_is_padded():
    case = [*batched_matmul(3, 4, 256, 128), "--hw", "tpu-v5e"]
    assert answer("plan", *case)["plans"][0]["padding_waste"] == pytest.approx(1 - 4 / 128)
    table = run("tileloom", "plan", *case).stdout
    assert "MXU use" in table and "97%" in table
    assert "m:128" in answer("run", *case, "--check")["plan"]


@pytest.mark.parametrize(
    "shardings",
    [
        {"a": ["x", None], "b": [None, "y"], "c": ["x", "y"]},
        {"a": [None, None], "b": [None, ["x", "y"]], "c": [None, None]},
    ],
)
@pytest.mark.parametrize("cores", ["none", "x:n:2,y:m:2"])
def test_a_launch_chooses_the_shards(shardings, cores, tmp_path):
    case = [*sharded(tmp_path, shardings), "--hw", "tpu-v5e-2x2", "--pin", f"cores={cores}"]
    assert f"cores={cores}" in answer("run", *case, "--check")["plan"]


@pytest.mark.parametrize(
    ("hardware", "sharding", "message"),
    [
        ("tpu-v5e-2x2", ["z", None], "those of tpu-v5e-2x2 are x (2 chips), y (2 chips)"),
        ("tpu-v5e-2x2", ["x", "x"], "may cut it once"),
        ("tpu-v5e-2x2", ["x"], "for each of its 2 dimensions"),
        ("tpu-v5e", ["x", None], "none, as it is one chip"),
    ],
)
def test_a_sharding_must_match_the_slice(hardware, sharding, message, tmp_path):
    case = sharded(tmp_path, {"a": sharding})
    assert message in run("tileloom", "plan", *case, "--hw", hardware, status=1).stderr


def test_a_sharding_must_be_even(tmp_path):
    case = [*sharded(tmp_path, {"a": ["x", None]}), "--hw", "tpu-v5e-2x2", "--set", "x.cores=3"]
    message = run("tileloom", "plan", *case, status=1).stderr
    assert "has 256 elements, which do not divide evenly over 3 chips" in message


def test_what_does_not_fit_gives_its_sizes():
    command = ["tileloom", "plan", "--hw", "tpu-v5e"]
    plan = ["--plan", "block=m:4096,n:4096,k:4096"]
    assert "B of local memory" in run(*command, *matmul(8192), *plan, status=1).stderr
    tiny = ["--set", "local_memory.size=64KiB"]
    assert "has 65536 B free" in run(*command, *matmul(4096), *tiny, status=1).stderr
    small = ["--set", "offchip_memory.bank_size=64MiB"]
    assert "take 96.0 MiB" in run(*command, *matmul(4096), *small, status=1).stderr


def test_the_model_prices_a_ragged_sum_as_it_runs():
    result = answer("run", *corpus_case("matmul_2d"), "--hw", "tpu-v5e", "--timing-only")
    assert result["model_us"] == pytest.approx(result["sim_us"], rel=0.3)


def test_a_missing_format_names_the_others():
    tensor = json.dumps({"dtype": "fp16", "shape": [256, 96], "store_as": "bfp8"})
    command = ["plan", *corpus_case("matmul_2d"), "--hw", "tpu-v5e", f"--arg=a={tensor}"]
    assert "bf16" in run("tileloom", *command, status=1).stderr.partition("bfp8 of 'a'; use")[2]


def test_a_tall_block_is_made_in_strips(tmp_path):
    case = [
        *corpus_case("matmul_bias_gelu"),
        "--hw",
        "tpu-v5e",
        "--set",
        "local_memory.size=2304KiB",
    ]
    case += ["--plan", "block=m:512,n:256,k:128 depth=out:1"]
    answer("run", *case, "--check")
    run("tileloom", "compile", *case, "-o", tmp_path)
    assert "tl_strip(" in next(tmp_path.glob("*.c")).read_text()


def test_attention_pays_for_no_fp32_product():
    case = [*corpus_case("flash_attention", "large"), "--hw", "tpu-v5p", "--timing-only"]
    result = answer("run", *case)
    assert result["sim_us"] < 2 * result["bound_us"]


def test_neighbouring_spans_share_a_fetch():
    result = answer("run", *corpus_case("rope"), "--hw", "tpu-v5e", "--check")
    launch = json.loads((CORPUS / "rope.small.json").read_text())
    rows = math.prod(launch["args"]["x"]["shape"][:-1])
    # Alone, each half of a row would wait a third of a microsecond for each of three copies.
    assert result["sim_us"] < rows
