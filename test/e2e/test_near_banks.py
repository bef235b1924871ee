"""Tensors whose pages lie in banks near the cores that move them."""

import collections
import json

import pytest
from product import answer, batched_matmul, corpus_case, run

WORMHOLE = ["--hw", "wormhole-n150"]
GRID = "block=m:32,n:64,k:32 cores=x:n:3,y:m:2 share=a:x,b:y via=b:writer"
ALL_NEAR = "banks=a:near,b:near,c:near"
SKINNY = "block=m:32,n:64,k:128 cores=x:n:8,y:n:8 share=a:x:y via=a:writer"


@pytest.mark.parametrize(
    "plan",
    [
        f"{GRID} {ALL_NEAR}",
        f"{GRID} relay=a:chain read=b:ahead origin=x:3 deal=n:runs {ALL_NEAR}",
        f"block=m:64,n:32,k:32 cores=x:k:3,y:n:5 share=a:y {ALL_NEAR}",
        f"block=m:96,n:96,k:64 cores=x:batch:2,y:m:2 share=b:y {ALL_NEAR}",
    ],
)
def test_ragged_shards_give_right_numbers(plan):
    case = [*batched_matmul(3, 176, 304, 144), *WORMHOLE]
    result = answer("run", *case, "--plan", plan, "--check", "--seed=1")
    assert result["check"] and ALL_NEAR in result["plan"]


def test_every_bank_holds_as_much_and_a_core_uses_few(tmp_path):
    case = [*batched_matmul(1, 32, 4096, 512), *WORMHOLE, "--plan", f"{SKINNY} banks=b:near"]
    run("tileloom", "compile", *case, "-o", tmp_path / "out")
    storages = json.loads((tmp_path / "out/manifest.json").read_text())["storages"]
    assert [storage["name"] for storage in storages if "page_places" in storage] == ["b"]
    banks = [place % 12 for place in storages[1]["page_places"]]
    assert len(banks) == 64 * 3 and set(collections.Counter(banks).values()) == {16}


@pytest.mark.parametrize("lost", ["page_sides", "page_places"])
def test_a_manifest_with_half_an_order_is_refused(lost, tmp_path):
    case = [*batched_matmul(1, 32, 4096, 512), *WORMHOLE, "--plan", f"{SKINNY} banks=b:near"]
    run("tileloom", "compile", *case, "-o", tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    del manifest["storages"][1][lost]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert f"`{lost}` of storage `b` must be" in run("tileloom", "run", tmp_path, status=1).stderr


def test_the_search_takes_them_where_reads_set_the_time():
    case = [*batched_matmul(1, 32, 4096, 1024), *WORMHOLE, "--timing-only"]
    near, usual = answer("run", *case), answer("run", *case, "--pin=banks=a:all,b:all,c:all")
    assert "b:near" in near["plan"] and "near" not in usual["plan"]
    assert near["sim_us"] < 0.85 * usual["sim_us"]


@pytest.mark.parametrize(
    ("case", "plan", "reason"),
    [
        (batched_matmul(1, 176, 304, 144), f"{GRID} read=a:turns banks=a:near", "take turns"),
        (batched_matmul(1, 176, 304, 144), f"{GRID} share=a:none banks=a:near", "several cores"),
        (corpus_case("rope"), "banks=x:near", "several accesses"),
    ],
)
def test_what_cannot_lie_near_says_why(case, plan, reason):
    message = run("tileloom", "plan", *case, *WORMHOLE, "--pin", plan, status=1).stderr
    assert reason in message and "use banks=" in message


def test_padding_counts_against_the_banks():
    case = [*batched_matmul(1, 32, 4000, 1024), *WORMHOLE, "--set=offchip_memory.bank_size=700KiB"]
    assert "b:near" not in answer("run", *case, "--timing-only")["plan"]
