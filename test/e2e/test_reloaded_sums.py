"""Products whose partial sums return to the registers on each trip."""

import pytest
from product import answer, batched_matmul, corpus_case, run

BLACKHOLE = ["--hw", "blackhole-p150"]
PLAN = "block=m:96,n:128,k:96 cores=x:n:2,y:m:2 share=a:x,b:y"


@pytest.mark.parametrize("sums", ["reload", "last"])
@pytest.mark.parametrize("width, deal", [("wide", ""), ("narrow", ""), ("wide", "deal=m:runs")])
def test_a_ragged_product_is_right(sums, width, deal):
    flags = ["--plan", f"{PLAN} sums={sums} {deal}", "--accumulate", width, "--check"]
    done = run("tileloom", "run", *batched_matmul(2, 300, 260, 200), *BLACKHOLE, *flags)
    assert f"sums={sums}" in done.stdout and "c ok" in done.stdout


@pytest.mark.parametrize("name", ["flash_attention_causal", "matmul_bias_gelu", "conv2d_bn_relu"])
def test_other_kernels_are_right(name):
    done = run("tileloom", "run", *corpus_case(name), *BLACKHOLE, "--pin", "sums=reload", "--check")
    assert " ok" in done.stdout


def test_reloading_is_slower_and_the_model_knows():
    command = ["run", *batched_matmul(1, 192, 256, 1920), *BLACKHOLE, "--timing-only", "--plan"]
    packed, reloaded = answer(*command, PLAN), answer(*command, f"{PLAN} sums=reload")
    assert reloaded["sim_us"] > 1.1 * packed["sim_us"]
    assert reloaded["model_us"] == pytest.approx(reloaded["sim_us"], rel=0.15)


def test_a_store_overlaps_the_last_trip():
    command = ["run", *batched_matmul(1, 512, 512, 512), *BLACKHOLE, "--timing-only", "--plan"]
    plan = "block=m:256,n:256,k:256 cores=x:n:2,y:m:2 share=a:x,b:y"
    whole, pieces = answer(*command, plan), answer(*command, f"{plan} sums=last")
    assert pieces["sim_us"] < whole["sim_us"] and pieces["model_us"] < whole["model_us"]


@pytest.mark.parametrize("routes", ["senders=first sums=last", "relay=a:chain read=b:ahead"])
def test_movers_that_swap_give_the_same_product(routes):
    plan = f"block=m:32,n:32,k:64 cores=x:n:5,y:m:3 share=a:x,b:y via=a:writer swap=half {routes}"
    flags = ["--plan", plan, "--check", "--seed", 1]
    done = run("tileloom", "run", *batched_matmul(1, 160, 320, 256), *BLACKHOLE, *flags)
    assert "swap=half" in done.stdout and "c ok" in done.stdout
