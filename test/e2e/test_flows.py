"""How shared loads travel, where a kernel lies on the grid, and how an axis is dealt out."""

import json

import pytest
from product import answer, batched_matmul, corpus_case, run

WORMHOLE = ["--hw", "wormhole-n150"]
GRID = "block=m:32,n:64,k:32 cores=x:n:3,y:m:2 share=a:x,b:y via=b:writer"
LINE = "block=m:32,n:32,k:32 cores=x:n:3,y:n:2 share=a:x:y"
RUNS = "block=m:64,n:128,k:64 cores=x:n:2,y:m:2 share=a:x,b:y via=b:writer deal=m:runs,n:runs"
FLOWS = [
    f"{GRID} relay=a:chain,b:chain",
    f"{GRID} relay=a:chain,b:chain read=a:ahead,b:ahead senders=first",
    f"{GRID} read=a:ahead,b:turns origin=x:3,y:4",
    f"{GRID} read=a:turns keep=a:1 depth=b:1",
    f"{LINE} relay=a:chain read=a:ahead",
    f"{LINE} relay=a:staged",
    f"{LINE} read=a:turns",
    f"{RUNS} sub=m:32,n:64",
    "block=m:32,n:32,k:32 cores=x:n:5,y:m:5 share=a:x,b:y via=b:writer relay=a:ring,b:ring",
    "block=m:64,n:32,k:32 cores=x:n:5,y:m:2 share=a:x,b:y relay=a:ring read=b:turns",
    "block=m:32,n:64,k:160 cores=x:n:3 order=n,m share=a:x relay=a:ring",
    f"{RUNS} relay=a:chain,b:chain",
]


def time_of(case, plan, *flags):
    return answer("run", *case, *WORMHOLE, "--timing-only", "--plan", plan, *flags)["sim_us"]


@pytest.mark.parametrize("plan", FLOWS)
def test_each_flow_gives_right_numbers_and_keeps_its_spelling(plan):
    result = answer("run", *batched_matmul(1, 176, 304, 144), *WORMHOLE, "--plan", plan, "--check")
    assert result["check"]
    assert set(plan.split()) <= set(result["plan"].split())


def test_a_chain_needs_no_multicast():
    case = [*batched_matmul(1, 64, 192, 96), *WORMHOLE, "--set=network.multicast=false"]
    assert "`relay` by chain" in run("tileloom", "plan", *case, "--plan", GRID, status=1).stderr
    assert answer("run", *case, "--plan", FLOWS[0], "--check")["check"]


def test_reading_ahead_hides_the_read_of_a_skinny_product():
    case = batched_matmul(1, 256, 256, 4096)
    plan = "block=m:256,n:32,k:128 cores=x:n:8 share=a:x via=b:writer"
    plain, ahead, turns = (
        time_of(case, f"{plan} read=a:{way}", "--fidelity=lofi")
        for way in ("plain", "ahead", "turns")
    )
    assert ahead < 0.9 * plain and turns < plain


def test_a_short_last_block_costs_only_its_own_products():
    case = batched_matmul(1, 256, 640, 2048)
    plan = "block=m:256,n:256,k:256 cores=x:n:2 via=b:writer"
    assert time_of(case, f"{plan} deal=n:runs") < 0.8 * time_of(case, plan)


@pytest.mark.parametrize("cores", ["cores=x:ow:3", "cores=x:f:2 share=x:x"])
def test_a_sliding_window_reads_its_rows_once(cores):
    case = [*corpus_case("conv2d_bn_relu"), *WORMHOLE, "--check", "--seed=1"]
    plan = f"block=oh:32,f:32,c:64 {cores} keep=w:3"
    reread, slid = (
        answer("run", *case, "--plan", f"{plan} window=x:{way}") for way in ("reread", "slide")
    )
    assert slid["check"] and slid["dram_bytes"] < 0.8 * reread["dram_bytes"]


@pytest.mark.parametrize("cores", ["x:k:2", "x:m:4"])
def test_a_sum_in_several_parts_serves_several_passes(cores):
    plan = f"block=m:32,i:128,n:32,k:64 cores={cores}"
    case = [*corpus_case("flash_attention_causal"), *WORMHOLE]
    assert answer("run", *case, "--plan", plan, "--check")["check"]


def test_no_window_slides_along_widened_steps():
    plan = "block=m:64,i:128,k:128,n:128 cores=x:m:4,y:bh:4 window=k:slide"
    case = [*corpus_case("flash_attention"), *WORMHOLE, "--plan", plan]
    assert "no rows in common" in run("tileloom", "plan", *case, status=1).stderr


def test_the_origin_reaches_the_manifest(tmp_path):
    case = [*batched_matmul(1, 64, 192, 96), *WORMHOLE]
    run("tileloom", "compile", *case, "--plan", f"{GRID} origin=y:5", "-o", tmp_path / "out")
    kernel = json.loads((tmp_path / "out/manifest.json").read_text())["kernels"][0]
    assert (kernel["origin"], kernel["cores"]) == ([0, 5], [3, 2])


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (f"{GRID} origin=x:7", "pass the edge of the grid by 2; origin=x:5 would fit"),
        (f"{GRID} sub=n:96", "does not divide the block of 64 along 'n'; sub=n:64 would"),
        (f"{RUNS} sub=m:64,n:128", "needs 8 accumulator registers and a core has 4; try sub=m:32"),
        (f"{GRID} sub=n:40", "a multiple of the tile size 32, such as 64"),
        (f"{GRID} relay=a:chain read=a:turns", "only a multicast can be read in turns"),
        (f"{GRID} relay=a:ring", "a ring of 3 cores needs a multiple of 3 blocks in turn"),
        (f"{LINE} relay=a:ring", "a ring lies along one dimension"),
        (f"{GRID} window=a:slide", "has no rows in common with the next"),
        (f"{GRID} relay=c:chain", "only loads are shared"),
        (f"{GRID} relay=a:post", "expected a relay (multicast, staged"),
    ],
)
def test_a_decision_that_cannot_hold_names_its_limit(plan, message):
    case = [*batched_matmul(1, 176, 304, 144), *WORMHOLE]
    assert message in run("tileloom", "plan", *case, "--plan", plan, status=1).stderr


def test_a_sender_with_an_empty_last_block_waits_for_its_receivers():
    plan = "block=m:32,n:128,k:256 cores=x:m:5,x:n:2,y:n:8 share=a:y,b:x via=b:writer origin=x:1"
    case = [*batched_matmul(1, 2048, 2048, 256), "--hw=blackhole-p150", "--fidelity=hifi4"]
    result = answer("run", *case, "--timing-only", "--plan", f"{plan} banks=b:near,c:near")
    assert result["sim_us"] > result["bound_us"]
