"""The scheduler's overlaps give the same numbers, sooner."""

import pytest
from product import answer, batched_matmul, corpus_case

RAGGED = batched_matmul(2, 300, 200, 256)
CASES = {
    "deferred": (
        RAGGED,
        "wormhole-n150",
        "block=m:96,n:64,k:32 cores=x:n:2 via=b:writer depth=c:1",
    ),
    "joined": (RAGGED, "blackhole-p150", "block=m:32,n:32,k:32 cores=x:n:2"),
    "late": (corpus_case("embedding"), "wormhole-n150", "block=d:64 via=out:reader"),
    "early": (RAGGED, "tpu-v5e", "block=m:128,n:128,k:128"),
}


@pytest.mark.parametrize("timing", CASES)
def test_overlap_is_right_under_random_timing_and_saves_time(timing):
    case, hardware, plan = CASES[timing]
    command = ["run", *case, "--hw", hardware, "--plan", plan]
    assert all(each["matches"] for each in answer(*command, "--check", "--seed", 7)["check"])
    scheduled, plain = (answer(*command, "--timing-only", *off) for off in ([], ["--no-schedule"]))
    assert scheduled["sim_us"] < 0.98 * plain["sim_us"]
    assert scheduled["dram_bytes"] == plain["dram_bytes"]
