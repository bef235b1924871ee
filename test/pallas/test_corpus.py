"""Each corpus program that can be planned, against its numpy reference."""

import json
import runpy

import numpy as np
import pytest
from folder import BUILD, CORPUS, call

REFERENCES = runpy.run_path(str(CORPUS / "references.py"))
TOLERANCE = 0.02
HOST_TYPES = {"fp16": "f2", "bf16": "f4", "fp32": "f4", "i8": "i1", "i32": "i4", "i64": "i8"}
LAUNCHES = sorted(
    path.stem for size in ("small", "edge") for path in CORPUS.glob(f"triton/*.{size}.json")
)


def pytest_generate_tests(metafunc):
    if metafunc.function is test_launch:
        metafunc.parametrize("hardware", metafunc.config.getoption("hw") or ["tpu-v5e"])


def made_up(tensor, random):
    shape = tensor["shape"]
    match tensor.get("init", "normal"):
        case "normal":
            values = random.normal(size=shape)
        case "uniform":
            values = random.uniform(*tensor["range"], shape)
        case "randint":
            values = random.integers(*tensor["range"], shape)
        case _:
            values = np.resize(tensor.get("values", 0), shape)
    return values.astype(HOST_TYPES[tensor["dtype"]])


def check(folder, launch, hardware, *flags, sharding=None):
    name = launch.split(".")[0]
    given = json.loads((CORPUS / f"triton/{launch}.json").read_text())
    for tensor, axes in (sharding or {}).items():
        given["args"][tensor]["sharding"] = axes
    (folder.scratch / "launch.json").write_text(json.dumps(given))
    program = CORPUS / f"triton/{name}.ttir"
    folder.compile(program, folder.scratch / "launch.json", hardware, *flags)

    random, arguments = np.random.default_rng(0), given["args"]
    inputs = {k: made_up(v, random) for k, v in arguments.items() if isinstance(v, dict)}
    exact = {k: v.astype(float) if v.dtype.kind == "f" else v for k, v in inputs.items()}
    outputs = folder.run(inputs)
    tolerance = REFERENCES["TOLERANCE"].get(name, TOLERANCE)
    for tensor, wanted in REFERENCES[name](**arguments | exact).items():
        found, stored = outputs[tensor], ~np.ma.getmaskarray(wanted)
        assert found[~stored].tobytes() == inputs[tensor][~stored].tobytes()
        found, wanted = found[stored].astype(float), np.ma.getdata(wanted)[stored]
        finite = np.isfinite(wanted)
        peak = np.abs(wanted[finite]).max()
        np.testing.assert_allclose(found, wanted, rtol=0, atol=2 * tolerance * peak)
        error = np.linalg.norm(found[finite] - wanted[finite])
        assert error <= tolerance * np.linalg.norm(wanted[finite])


@pytest.mark.parametrize("launch", LAUNCHES)
def test_launch(folder, launch, hardware):
    program = CORPUS / f"triton/{launch.split('.')[0]}.ttir"
    options = "--launch", CORPUS / f"triton/{launch}.json", "--hw", hardware
    planned = call(BUILD / "bin/tileloom", "plan", program, *options, status=None)
    if planned.returncode == 1:
        pytest.skip(planned.stderr.strip().splitlines()[-1])
    check(folder, launch, hardware)


# Small blocks give the schedule several steps to overlap, and ragged ones at the edges.
@pytest.mark.parametrize(
    ("hardware", "cores"),
    [("tpu-v4", "core:m:2"), ("tpu-v5p", "core:n:2"), ("tpu-v6e", "none"), ("tpu-7x", "core:m:2")],
)
def test_a_pipelined_matmul_on_each_chip(folder, hardware, cores):
    plan = f"block=m:256,n:128,k:128 cores={cores}"
    check(folder, "matmul_grouped.small", hardware, "--plan", plan)


@pytest.mark.parametrize(
    ("cores", "sharding"),
    [
        ("x:m:2,y:n:2", {}),
        ("x:m:2", {"a": ["y", None], "b": [None, None], "c": ["x", "y"]}),
    ],
    ids=["all", "half"],
)
def test_a_matmul_on_four_chips(folder, cores, sharding):
    plan = f"block=m:256,n:128,k:128 cores={cores}"
    check(folder, "matmul_grouped.small", "tpu-v5e-2x2", "--plan", plan, sharding=sharding)


def test_a_gather_on_four_chips(folder):
    check(folder, "embedding.edge", "tpu-v5e-2x2")
