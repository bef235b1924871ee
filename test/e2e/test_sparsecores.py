"""Gathers and scatter-adds on a TPU, with its SparseCores and without."""

import json

import pytest
from product import CORPUS, ROOT, answer, corpus_case, run


def ids(dtype, tokens, rows):
    tensor = {"dtype": dtype, "shape": [tokens], "init": "randint", "range": [0, rows]}
    return f"--arg=ids={json.dumps(tensor)}"


def embedding(tokens, width):
    tensors = [f"--arg=table=fp16:1000x{width}", f"--arg=out=fp16:{tokens}x{width}"]
    sizes = [f"--arg=tokens={tokens}", f"--arg=width={width}"]
    grid = f"{tokens // 32},{-(-width // 128)}"
    return [CORPUS / "embedding.ttir", "--grid", grid, ids("i64", tokens, 1000), *tensors, *sizes]


def scatter_add(tokens, width):
    """Most rows of the table are added to several times."""
    tensors = [f"--arg=rows=fp32:{tokens}x{width}", f"--arg=table=fp32:20x{width}"]
    program = ROOT / "test/e2e/Inputs/scatter_add.ttir"
    sizes = ["--grid", tokens // 16, f"--arg=width={width}"]
    return [program, *sizes, ids("i32", tokens, 20), *tensors]


@pytest.mark.parametrize(
    ("hardware", "case"),
    [("tpu-v5p", corpus_case("embedding")), ("tpu-v6e", embedding(320, 256))],
    ids=["parts of lines", "whole lines"],
)
def test_a_pinned_gather(hardware, case):
    pin = ["--pin", "via=table:sparsecore"]
    result = answer("run", *case, "--hw", hardware, *pin, "--check", "--seed", 1)
    assert "via=table:sparsecore" in result["plan"]


@pytest.mark.parametrize(
    "case", [embedding(8192, 256), scatter_add(2048, 256)], ids=["gather", "add"]
)
def test_short_rows_go_to_the_sparsecores_and_gain(case):
    case = [*case, "--hw", "tpu-v6e", "--timing-only"]
    chosen = answer("run", *case)
    assert "table:sparsecore" in chosen["plan"]
    assert chosen["sim_us"] < 0.5 * answer("run", *case, "--pin", "via=table:dma")["sim_us"]


def test_a_few_rows_stay_on_the_tensorcore():
    plans = answer("plan", *embedding(32, 256), "--hw", "tpu-v6e")["plans"]
    assert "sparsecore" not in plans[0]["plan"]


@pytest.mark.parametrize(
    ("hardware", "width", "plan"),
    [
        ("tpu-v5e", 200, "via=table:dma"),
        ("tpu-v5p", 200, "cores=core:j:2"),
        ("tpu-v5p", 256, "via=table:sparsecore"),
        ("tpu-v6e-2x2", 256, "cores=x:j:2 via=table:sparsecore"),
    ],
)
def test_a_scatter_add_counts_every_row(hardware, width, plan):
    answer("run", *scatter_add(320, width), "--hw", hardware, "--pin", plan, "--check", "--seed", 1)


@pytest.mark.parametrize(
    ("case", "hardware", "pin", "message"),
    [
        (embedding(32, 256), "tpu-v5e", "via=table:sparsecore", "expected a thread (dma)"),
        (
            embedding(32, 256),
            "tpu-v5p",
            "via=out:sparsecore",
            "'out' is no gather or scatter",
        ),
        (scatter_add(32, 200), "tpu-v5p", "via=table:sparsecore", "is written in parts of lines"),
    ],
)
def test_what_a_sparsecore_cannot_take(case, hardware, pin, message):
    assert (
        message in run("tileloom", "plan", *case, "--hw", hardware, "--pin", pin, status=1).stderr
    )


def test_the_pallas_form_says_that_it_does_without(tmp_path):
    flags = ["--hw", "tpu-v5p", "--pin", "via=table:sparsecore", "--emit", "pallas", "-o", tmp_path]
    compiled = run("tileloom", "compile", *corpus_case("embedding"), *flags)
    assert "the TensorCore moves these rows itself" in compiled.stderr


@pytest.mark.parametrize("field", ["sparsecore.workers=0", "dma.workers=4", "dma.latency=1us"])
def test_only_the_movers_after_the_first_are_helpers(field):
    refused = run("tileloom", "hw", "show", "tpu-v5p", "--set", field, status=1)
    assert "has one DMA engine, its first mover" in refused.stderr
