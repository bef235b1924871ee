"""Products whose partial sums return to the registers on each trip."""

import pytest
from product import answer, batched_matmul, corpus_case, run

BLACKHOLE = ["--hw", "blackhole-p150"]
PLAN = "block=m:96,n:128,k:96 cores=x:n:2,y:m:2 share=a:x,b:y"


@pytest.mark.parametrize("sums", ["wide", "narrow"])
def test_a_ragged_product_is_right(sums):
    flags = ["--plan", f"{PLAN} sums=reload", "--accumulate", sums, "--check"]
    done = run("tileloom", "run", *batched_matmul(2, 300, 260, 200), *BLACKHOLE, *flags)
    assert "sums=reload" in done.stdout and "c ok" in done.stdout


@pytest.mark.parametrize("name", ["flash_attention_causal", "matmul_bias_gelu", "conv2d_bn_relu"])
def test_other_kernels_are_right(name):
    done = run("tileloom", "run", *corpus_case(name), *BLACKHOLE, "--pin", "sums=reload", "--check")
    assert " ok" in done.stdout


def test_reloading_is_slower_and_the_model_knows():
    command = ["run", *batched_matmul(1, 192, 256, 1920), *BLACKHOLE, "--timing-only", "--plan"]
    packed, reloaded = answer(*command, PLAN), answer(*command, f"{PLAN} sums=reload")
    assert reloaded["sim_us"] > 1.1 * packed["sim_us"]
    assert reloaded["model_us"] == pytest.approx(reloaded["sim_us"], rel=0.15)
