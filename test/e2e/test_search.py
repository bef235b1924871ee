"""The search: its proofs, its limits, and what it says about its answer."""

import itertools
import re

import pytest
from product import answer, batched_matmul, corpus_case, run

WORMHOLE = ["--hw", "wormhole-n150"]
TWO_CORES = ["--hw", "mesh-4x4", "--set=x.cores=2", "--set=y.cores=1"]
# Pins keep the exhaustive walks short.
FEW_ROUTES = [
    "--pin=via=a:reader,c:writer relay=a:multicast,b:multicast read=b:plain senders=first"
]
SMALL_SPACE = [*TWO_CORES, *FEW_ROUTES]
LARGE = corpus_case("matmul_2d", "large")


def best_time(*words):
    return answer("plan", *words)["plans"][0]["model_us"]


@pytest.mark.parametrize(
    "case",
    [
        [*batched_matmul(1, 128, 96, 96), *SMALL_SPACE],
        [*batched_matmul(1, 64, 160, 128), *SMALL_SPACE, "--reserve=384KiB"],
        [*batched_matmul(1, 96, 96, 64), *SMALL_SPACE, "--set=offchip_memory.bank_bandwidth=1GB/s"],
        [*batched_matmul(2, 256, 256, 256), "--hw", "tpu-v5p"],
        [*corpus_case("softmax"), *TWO_CORES],
    ],
)
def test_the_pruned_search_equals_the_exhaustive_one(case):
    pruned = answer("plan", *case, "--budget", 600)
    exhaustive = answer("plan", *case, "--strategy", "exhaustive")
    assert pruned["proved_best"] and exhaustive["proved_best"]
    assert (
        pruned["plans"][0]["model_us"] == exhaustive["plans"][0]["model_us"] == pruned["floor_us"]
    )


@pytest.mark.parametrize("name", ["matmul_2d", "flash_attention", "layer_norm"])
def test_any_number_of_threads_gives_the_same_ranking(name):
    command = ["plan", *corpus_case(name, "large"), *WORMHOLE, "--threads"]
    one, *others = (answer(*command, threads) | {"plan_ms": 0} for threads in (1, 2, 7))
    assert others == [one, one]


GROWING_FIELDS = [
    ("offchip_memory.bank_bandwidth", ["3GB/s", "6GB/s", "24GB/s", "48GB/s"]),
    ("network.link_bandwidth", ["4B/cycle", "16B/cycle", "32B/cycle", "64B/cycle"]),
    ("local_memory.size", ["160KiB", "256KiB", "512KiB", "4MiB"]),
]


@pytest.mark.parametrize(("field", "values"), GROWING_FIELDS)
def test_more_bandwidth_or_memory_never_makes_the_best_time_worse(field, values):
    case = [*batched_matmul(1, 128, 96, 160), *SMALL_SPACE, "--budget", 600]
    times = [best_time(*case, f"--set={field}={value}") for value in values]
    assert times == sorted(times, reverse=True)


@pytest.mark.parametrize(("field", "values"), GROWING_FIELDS)
def test_more_bandwidth_or_memory_never_slows_a_plan(field, values):
    for less, more in itertools.pairwise(f"--set={field}={value}" for value in values):
        found = answer("plan", *LARGE, *WORMHOLE, less)["plans"][0]
        assert best_time(*LARGE, *WORMHOLE, more, "--plan", found["plan"]) <= found["model_us"]


def test_a_budget_ends_a_vast_search_with_the_best_so_far():
    vast = [*batched_matmul(3, 16384, 16384, 16384), "--hw", "blackhole-p150"]
    for strategy in ("search", "exhaustive"):
        result = answer("plan", *vast, "--budget", 0.001, "--strategy", strategy)
        assert not result["proved_best"]
        assert result["bound_us"] <= result["floor_us"] <= result["plans"][0]["model_us"]


def test_the_answer_states_its_gap_and_why_the_others_lost():
    result = answer("plan", *LARGE, *WORMHOLE)
    first, *others = result["plans"]
    assert result["gap_to_bound"] == pytest.approx(first["model_us"] / result["bound_us"] - 1)
    assert "why_it_lost" not in first and all(plan["why_it_lost"] for plan in others)
    table = run("tileloom", "plan", *LARGE, *WORMHOLE).stdout
    assert "above the bound" in table and others[0]["why_it_lost"] in table


def test_a_pin_that_cannot_hold_is_answered_with_the_nearest_that_can():
    def plan(rows, status):
        pin = f"--pin=block=m:{rows},n:256"
        return run("tileloom", "plan", *LARGE, *WORMHOLE, pin, status=status).stderr

    message = plan(2048, status=1)
    assert re.search(r"would fit with \d+ B more", message)
    nearest = int(re.search(r"the nearest that fits is block=m:(\d+)", message)[1])
    plan(nearest, status=0)
    plan(nearest + 32, status=1)


def test_pins_that_are_all_too_large_are_lowered_together():
    case = ["plan", *LARGE, *WORMHOLE, "--pin=block=m:4096,n:4096,k:4096 depth=a:3"]
    nearest = re.search(r"the nearest that fits is (.*)", run("tileloom", *case, status=1).stderr)
    run("tileloom", *case, "--pin", nearest[1])


@pytest.mark.parametrize(
    ("pin", "status", "message"),
    [
        ("cores=x:n:8,y:m:8 share=a:x:y", 0, "no cores share 'a' along y"),
        ("cores=x:n:8 share=a:x relay=a:staged", 0, "a staged relay is one multicast"),
        ("cores=x:n:4,x:m:4", 1, "that makes 16 cores, and it has 8; x:m:2 would fit"),
        ("sub=m:64,n:128", 1, "needs 8 accumulator registers and a core has 4"),
    ],
)
def test_a_pin_that_is_not_kept_says_why(pin, status, message):
    assert message in run("tileloom", "plan", *LARGE, *WORMHOLE, "--pin", pin, status=status).stderr


def test_a_later_pin_of_no_cores_counts():
    pins = ["--pin=cores=x:n:4", "--pin=cores=none"]
    assert answer("plan", *LARGE, *WORMHOLE, *pins)["plans"][0]["cores_used"] == 1


def test_a_pin_without_effect_gets_a_remark():
    def remarks(cores):
        pin = f"--pin=cores={cores} share=a:x relay=a:chain"
        return run("tileloom", "plan", *LARGE, *WORMHOLE, pin).stderr

    assert "no cores share 'a'" in remarks("x:m:8")
    assert "no cores share" not in remarks("x:n:8")


def test_the_papers_space_is_a_part_of_ours():
    paper = answer("plan", *LARGE, *WORMHOLE, "--strategy", "paper", "--top-k", 100000)["plans"]
    assert not any(re.search(r"depth=|cores=\S*(x:\S*,x:|y:\S*,y:)", p["plan"]) for p in paper)
    assert best_time(*LARGE, *WORMHOLE) <= paper[0]["model_us"]


def test_cores_are_placed_beyond_a_pinned_origin():
    case = [*batched_matmul(1, 1024, 1024, 1024), "--hw=wormhole-n150", "--pin=origin=x:7"]
    assert answer("plan", *case)["plans"][0]["cores_used"] == 8


def test_a_pinned_block_may_choose_other_tile_axes():
    case = [*corpus_case("conv2d_bn_relu"), "--hw=wormhole-n150", "--pin=block=oh:32"]
    assert "oh:32" in answer("plan", *case)["plans"][0]["plan"]
