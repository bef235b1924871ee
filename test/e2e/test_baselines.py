"""The vendor's dataflows, as strategies."""

import pytest
from product import answer, batched_matmul, corpus_case, run

WORMHOLE = ["--hw", "wormhole-n150"]


def best(m, n, k, strategy, *flags):
    case = batched_matmul(1, m, n, k)
    return answer("plan", *case, *WORMHOLE, "--strategy", strategy, *flags)["plans"][0]


@pytest.mark.parametrize("strategy", ["tt-1d", "tt-2d", "ttnn"])
def test_a_baseline_gives_right_numbers(strategy):
    case = batched_matmul(2, 300, 520, 200)
    result = answer("run", *case, *WORMHOLE, "--strategy", strategy, "--check", "--seed", 1)
    assert "senders=first" in result["plan"]


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((2048, 2048, 2048), "block=m:256,n:256,k:256 cores=x:n:8,y:m:8 "),
        ((2048, 2048, 2080), "block=m:256,n:256,k:32 cores=x:n:8,y:m:8 "),
        ((96, 4096, 1024), "block=m:96,n:64,k:64 cores=x:n:8,y:n:8 "),
        ((8192, 256, 96), "block=m:128,n:256,k:32 cores=x:m:8,y:m:8 "),
        ((256, 2048, 1024), "block=m:32,n:256,k:128 cores=x:n:8,y:m:8 "),
    ],
)
def test_ttnn_follows_its_default_rule(shape, expected):
    assert best(*shape, "ttnn")["plan"].startswith(expected)


def test_tuned_blocks_are_no_slower_than_the_default_rule_and_can_be_pinned():
    shape = (2048, 2048, 2048)
    assert best(*shape, "tt-2d")["model_us"] <= best(*shape, "ttnn")["model_us"]
    pinned = best(*shape, "tt-2d", "--pin", "block=m:128,n:64,k:96")
    assert pinned["plan"].startswith("block=m:128,n:64,k:96 cores=x:n:8,y:m:8 ")


def test_a_matmul_baseline_needs_a_product():
    done = run(
        "tileloom", "plan", *corpus_case("softmax"), *WORMHOLE, "--strategy", "ttnn", status=1
    )
    assert "strategy ttnn needs a product of matrices" in done.stderr
