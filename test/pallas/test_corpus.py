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


@pytest.mark.parametrize(
    ("hardware", "cores", "sharding"),
    [
        ("tpu-v5e-2x2", "x:m:2,y:n:2", {}),
        ("tpu-v5e-2x2", "x:m:2,y:m:2", {}),
        ("tpu-v5e-2x4", "x:n:2,y:m:4", dict.fromkeys("abc", ["y", "x"])),
        ("tpu-v5p-2x2x1", "core:n:2,x:m:2,y:m:2", {}),
        ("tpu-v5e-2x2", "x:k:2,y:k:2", {}),
        ("tpu-v5e-2x2", "x:k:2,y:k:2", {"c": [None, None]}),
    ],
    ids=["lines", "ring", "long line", "two cores", "reduce-scatter", "all-reduce"],
)
def test_a_collective(folder, hardware, cores, sharding):
    check_collective(folder, hardware, cores, sharding, 512)


@pytest.mark.parametrize("rows", [384, 1024], ids=["chain", "two ways"])
def test_an_all_reduce(folder, rows):
    check_collective(folder, "tpu-v5e-2x2", "x:k:2,y:k:2", {"c": [None, None]}, rows)


def test_a_gather_round_a_cube(folder):
    check_collective(folder, "tpu-v5p-2x2x2", "x:m:2,y:m:2,z:m:2", {}, 1024)


def check_collective(folder, hardware, cores, sharding, rows):
    shapes = {"a": [rows, 1024], "b": [1024, 256], "c": [rows, 256]}
    tensors = {name: {"dtype": "fp16", "shape": shape} for name, shape in shapes.items()}
    for name, axes in sharding.items():
        tensors[name]["sharding"] = axes
    launch = {
        "grid": [rows // 128, 2],
        "args": tensors | {"K": 1024, "a_m": 1024, "b_k": 256, "c_m": 256},
    }
    plan = f"block=m:128,n:128,k:128 cores={cores} order=n,m"
    (folder.scratch / "launch.json").write_text(json.dumps(launch))
    program = CORPUS / "triton/matmul_2d.ttir"
    folder.compile(program, folder.scratch / "launch.json", hardware, "--plan", plan)
    random = np.random.default_rng(0)
    a, b = (random.integers(-1, 2, shapes[name]).astype("f2") for name in "ab")
    np.testing.assert_array_equal(folder.run({"a": a, "b": b})["c"], a.astype("f4") @ b)


def test_a_halo_exchange(folder):
    tensor = {"dtype": "fp32", "shape": [16, 256]}
    launch = {"grid": [16], "args": {"x": tensor, "y": tensor, "rows": 16}}
    (folder.scratch / "launch.json").write_text(json.dumps(launch))
    program = CORPUS.parent / "e2e/Inputs/stencil.ttir"
    plan = "block=j:256 cores=x:i:2,y:i:2"
    folder.compile(program, folder.scratch / "launch.json", "tpu-v5e-2x2", "--plan", plan)
    x = np.arange(16 * 256, dtype="f4").reshape(16, 256)
    padded = np.pad(x, ((1, 1), (0, 0)))
    np.testing.assert_array_equal(folder.run({"x": x})["y"], padded[:-2] + 2 * padded[2:])


def test_a_scatter_add_planned_for_sparsecores(folder):
    shapes = {"rows": [16, 128], "table": [5, 128]}
    tensors = {name: {"dtype": "fp32", "shape": shape} for name, shape in shapes.items()}
    ids = {"dtype": "i32", "shape": [16], "init": "zeros"}
    launch = {"grid": [1], "args": tensors | {"ids": ids, "width": 128}}
    (folder.scratch / "launch.json").write_text(json.dumps(launch))
    program, pin = CORPUS.parent / "e2e/Inputs/scatter_add.ttir", "via=table:sparsecore"
    folder.compile(program, folder.scratch / "launch.json", "tpu-v6e", "--pin", pin)
    rows, table = np.arange(16 * 128, dtype="f4").reshape(16, 128), np.ones((5, 128), "f4")
    inputs = {"ids": np.arange(16, dtype="i4") % 3, "rows": rows, "table": table.copy()}
    np.add.at(table, inputs["ids"], rows)
    np.testing.assert_array_equal(folder.run(inputs)["table"], table)


def test_a_tall_block_in_strips(folder):
    flags = "--set", "local_memory.size=2304KiB", "--plan", "block=m:512,n:256,k:128 depth=out:1"
    check(folder, "matmul_bias_gelu.small", "tpu-v5e", *flags)


def test_a_gather_on_four_chips(folder):
    check(folder, "embedding.edge", "tpu-v5e-2x2")
