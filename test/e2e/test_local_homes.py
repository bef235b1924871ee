"""Tensors in the cores' local memories."""

import json

import pytest
from product import ROOT, answer, corpus_case, run

WORMHOLE = ["--hw", "wormhole-n150"]
CHAIN, BRANCHES = (ROOT / f"test/graphs/{name}.mlir" for name in ("chain", "branches"))
SHAPES = {"a": [256, 96], "b": [96, 384], "c": [256, 384]}


def home(strategy, x, y, **more):
    return {"strategy": strategy, "cores": [x, y], **more}


def matmul(**homes):
    tensors = {
        name: {"dtype": "fp16", "shape": SHAPES[name], "local": homes[name]} for name in homes
    }
    flags = [f"--arg={name}={json.dumps(tensor)}" for name, tensor in tensors.items()]
    return [*corpus_case("matmul_2d"), *flags]


SHARDED_PRODUCTS = [
    matmul(a=home("height", 4, 2), b=home("width", 5, 1), c=home("block", 5, 3)),
    matmul(
        a=home("block", 3, 2, orientation="column_major"),
        b=home("height", 2, 2, orientation="column_major", shard=[25, 384]),
        c=home("width", 4, 2, shard=[256, 48]),
    ),
]


@pytest.mark.parametrize("case", SHARDED_PRODUCTS, ids=["tiles", "rows"])
def test_sharded_tensors_give_the_same_product_and_leave_the_banks_idle(case):
    result = answer("run", *case, *WORMHOLE, "--check")
    assert result["check"][0]["matches"] and result["dram_bytes"] == 0


def test_a_product_is_faster_and_takes_more_room_with_its_tensors_on_the_cores():
    plan = ["--plan", "block=m:64,n:96,k:96 cores=x:n:4,y:m:4", "--timing-only"]
    banked = answer("run", *matmul(), *WORMHOLE, *plan)
    sharded = answer(
        "run", *matmul(a=home("height", 1, 4), c=home("block", 4, 4)), *WORMHOLE, *plan
    )
    assert sharded["sim_us"] < banked["sim_us"] and sharded["model_us"] < banked["model_us"]
    assert sharded["local_peak_bytes"] - banked["local_peak_bytes"] == 2 * 6 * 2048


def test_scalar_code_reaches_shards():
    case = matmul(a=home("block", 3, 2), c=home("height", 2, 2))
    small = ["--grid=1,1", "--arg=K=32", "--strategy=scalar"]
    assert answer("run", *case, *WORMHOLE, *small, "--check")["check"][0]["matches"]


@pytest.mark.parametrize(
    ("local", "flags", "message"),
    [
        ("block", [], "needs a strategy and cores"),
        (home("diagonal", 2, 2), [], "'strategy' must be height, width or block"),
        (home("block", 0, 2), [], "'cores' must be [x, y]"),
        (home("block", 9, 2), [], "is sharded over 9 x 2 cores, and wormhole-n150 has 8 x 8"),
        (home("block", 2, 2, shard=[32, 32]), [], "do not cover by block on 2 x 2 cores"),
        (home("width", 8, 1, shard=[256, 50]), [], "columns of a shard must divide its 384"),
        (home("block", 1, 1), ["--reserve=1300000"], "take 192 KiB of each core"),
        (home("block", 1, 1), ["--hw=tpu-v5e"], "cannot hold 'c' between kernels"),
    ],
)
def test_a_home_that_cannot_be_is_refused(local, flags, message):
    hardware = [] if "--hw=tpu-v5e" in flags else WORMHOLE
    assert message in run("tileloom", "plan", *matmul(c=local), *hardware, *flags, status=1).stderr


def manifest_of(folder, *words):
    run("tileloom", "compile", *words, *WORMHOLE, "-o", folder)
    return json.loads((folder / "manifest.json").read_text())


def test_intermediates_stay_on_the_cores_and_take_turns_in_their_room(tmp_path):
    command = ["run", CHAIN, *WORMHOLE, "--no-fuse", "--check"]
    resident, banked = answer(*command), answer(*command, "--no-resident")
    assert resident["sim_us"] < banked["sim_us"] and banked["memory"]["local_tensors"] == 0
    assert resident["dram_bytes"] < banked["dram_bytes"] / 2
    storages = manifest_of(tmp_path, CHAIN, "--no-fuse")["storages"]
    offsets = [storage["local"]["offset"] for storage in storages if "local" in storage]
    assert len(set(offsets)) < len(offsets) == resident["memory"]["local_tensors"]


def test_a_graph_takes_and_gives_sharded_tensors():
    tensor = {"dtype": "bf16", "shape": [256, 512], "local": home("block", 4, 4)}
    flags = [f"--arg={name}={json.dumps(tensor)}" for name in ("arg0", "result0")]
    result = answer("run", CHAIN, *WORMHOLE, *flags, "--no-fuse", "--check")
    assert {"arg0", "result0"} <= {live["name"] for live in result["memory"]["local_live"]}
    full = run("tileloom", "plan", CHAIN, *WORMHOLE, *flags, "--reserve=1380000", status=1)
    assert "16.0 KiB  arg0, bf16 [256, 512], from line 2, by block on 4 x 4 cores" in full.stderr


def test_kernels_run_side_by_side_and_fetch_ahead(tmp_path):
    command = ["run", BRANCHES, *WORMHOLE, "--no-fuse", "--check"]
    assert answer(*command)["sim_us"] < answer(*command, "--no-schedule")["sim_us"]
    # Fetching ahead pays only where a kernel would wait long for its first blocks.
    slow_memory = "--set=offchip_memory.latency=1000"
    kernels = manifest_of(tmp_path, BRANCHES, "--no-fuse", slow_memory)["kernels"]
    beside = {kernel["name"].rstrip("0123456789_") for kernel in kernels if "beside" in kernel}
    assert {"dot", "prefetch"} <= beside


def test_a_plan_that_leaves_no_room_runs_alone(tmp_path):
    tall = ["--no-fuse", "--pin", "dot1: cores=y:j:8"]
    kernels = manifest_of(tmp_path, BRANCHES, *tall)["kernels"]
    assert not any("beside" in kernel for kernel in kernels if kernel["name"].startswith("dot1"))
    assert answer("run", BRANCHES, *WORMHOLE, *tall, "--check")["check"][0]["matches"]


def test_scalars_and_rows_stay_on_the_cores_too():
    model = ROOT / "test/graphs/training_step"
    launch = ["--launch", model.with_suffix(".json"), "--no-fuse", "--check"]
    result = answer("run", model.with_suffix(".mlir"), *WORMHOLE, *launch)
    assert all(check["matches"] for check in result["check"]) and result["memory"]["local_tensors"]
