"""Tensors in the cores' local memories."""

import json

import pytest
from product import answer, corpus_case

WORMHOLE = ["--hw", "wormhole-n150"]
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
