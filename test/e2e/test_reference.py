"""The CPU reference, and the readers of its files, against numpy."""

import json
import os
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

CORPUS = Path(__file__).parents[1] / "corpus"
INPUTS = Path(__file__).parent / "Inputs" / "reference"
TILE_LOOPS, NEWEST = INPUTS / "tile_loops.mlir", INPUTS / "operations-3.6.ttir"
REFERENCES = runpy.run_path(str(CORPUS / "references.py"))
LAUNCHES = sorted(p for p in (CORPUS / "triton").rglob("*.json") if ".large." not in p.name)
every_release = pytest.mark.parametrize(
    "program", sorted(INPUTS.glob("*.ttir")), ids=lambda p: p.stem
)


class Refused(Exception):
    pass


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def invoke(tmp_path):
    """Runs on the files in tmp_path, and gives every tensor as it is afterwards."""

    def invoke(program, *flags):
        tool = Path(os.environ["TILELOOM_BUILD"], "test", "run_reference")
        command = [tool, program, *flags, "--inputs", tmp_path, "--outputs", tmp_path / "out"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode in (0, 1), done.stderr
        if done.returncode:
            raise Refused(done.stderr)
        return {path.stem: np.load(path) for path in (tmp_path / "out").iterdir()}

    return invoke


@pytest.fixture
def run(tmp_path, invoke):
    """Arguments are arrays, numbers, or a launch's own dictionaries."""

    def run(program, entry, grid=1, **arguments):
        for name, value in arguments.items():
            if isinstance(value, np.ndarray):
                np.save(tmp_path / f"{name}.npy", value)
                arguments[name] = dict(dtype=value.dtype.name, shape=value.shape)
        (tmp_path / "launch.json").write_text(json.dumps(dict(grid=grid, args=arguments)))
        return invoke(program, "--entry", entry, "--launch", tmp_path / "launch.json")

    return run


def zeros(dtype, *shape):
    return dict(dtype=dtype, shape=shape, init="zeros")


def normal(rng, *shape, dtype=np.float32):
    return rng.standard_normal(shape).astype(dtype)


def to_bf16(x):
    bits = x.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).astype(np.uint32).view(np.float32)


def make_tensor(spec, rng):
    shape = spec["shape"]
    values = dict(
        normal=lambda: rng.standard_normal(shape),
        uniform=lambda: rng.uniform(*spec["range"], shape),
        randint=lambda: rng.integers(*spec["range"], shape),
        values=lambda: np.reshape(spec["values"], shape),
        zeros=lambda: np.zeros(shape),
    )[spec.get("init", "normal")]()
    if spec["dtype"] == "bf16":
        return to_bf16(values)
    return values.astype(spec["dtype"].replace("i", "int").replace("fp", "float"))


@pytest.mark.parametrize("launch", LAUNCHES, ids=lambda p: p.stem)
def test_corpus(launch, invoke, rng, tmp_path):
    name = launch.name.split(".")[0]
    programs = (
        launch.with_suffix(".ttir"),
        launch.with_suffix(".mlir"),
        launch.with_name(name + ".ttir"),
    )
    arguments = json.loads(launch.read_text())["args"]
    for key, spec in arguments.items():
        if isinstance(spec, dict):
            tensor = make_tensor(spec, rng)
            np.save(tmp_path / f"{key}.npy", tensor)
            arguments[key] = tensor.astype(np.float64) if tensor.dtype.kind == "f" else tensor
    got = invoke(next(p for p in programs if p.exists()), "--launch", launch)
    for key, expected in REFERENCES[name](**arguments).items():
        expected = np.where(np.ma.getmaskarray(expected), arguments[key], np.ma.getdata(expected))
        finite = np.isfinite(expected)
        assert_array_equal(got[key][~finite], expected[~finite])
        error = np.linalg.norm(got[key][finite] - expected[finite]) / np.linalg.norm(
            expected[finite]
        )
        assert error < (4e-3 if "bf16" in launch.name else 1e-3)


@every_release
def test_branches_loops_and_calls(program, run):
    got = run(program, "control", 8, x=np.int32([1, 6, 27, 7, 2]), out=zeros("i32", 5, 2), n=5)
    steps, ids = np.array([0, 8, 111, 16, 1]), np.arange(5)
    assert_array_equal(got["out"], np.stack([steps - ids, steps + ids], 1))
    with pytest.raises(Refused, match=r"in program \(1, 0, 0\), an assertion fails: positive"):
        run(program, "control", 2, x=np.int32([1, 0]), out=zeros("i32", 4), n=2)


@every_release
def test_sorts_argmax_and_reverse_scans(program, run, rng):
    x = normal(rng, 4, 16, dtype=np.float16)
    got = run(
        program,
        "rows",
        x=x,
        ordered=zeros("fp16", 4, 16),
        where=zeros("i32", 16),
        running=zeros("fp32", 4, 16),
    )
    assert_array_equal(got["ordered"], np.sort(x))
    assert_array_equal(got["where"], x.argmax(0))
    state = np.zeros(4)
    for j in reversed(range(16)):
        state = state * x[:, j] + x[:, j] + 1
        assert_allclose(got["running"][:, j], state, rtol=1e-4, atol=1e-5)


@every_release
def test_changes_of_shape(program, run, rng):
    x = normal(rng, 64)
    got = run(program, "shapes", x=x, swapped=zeros("fp32", 32, 2), permuted=zeros("fp32", 65))
    assert_array_equal(got["swapped"], x.reshape(32, 2)[:, ::-1])
    assert_array_equal(got["permuted"][:64], x.reshape(2, 4, 8).transpose(2, 0, 1).ravel())
    assert_allclose(got["permuted"][64], x.sum() + x[1::2].sum(), atol=1e-4)


@every_release
def test_atomics(program, run, rng):
    keys, x = rng.integers(0, 8, 96, np.int32), normal(rng, 96) - 1
    arguments = dict(keys=keys, x=x, counts=zeros("i32", 8), peaks=np.full(8, -9, np.float32))
    got = run(program, "atomics", 3, **arguments, lock=zeros("i32", 1))
    assert_array_equal(got["counts"], np.bincount(keys))
    assert_array_equal(got["peaks"], [x[keys == key].max() for key in range(8)])
    with pytest.raises(Refused, match="this loop has not ended"):
        run(program, "atomics", 3, **arguments, lock=np.int32([1]))


@every_release
def test_functions(program, run, rng):
    x = normal(rng, 32)
    got = run(program, "functions", x=x, out=zeros("fp32", 3, 32))
    expected = [
        np.tanh(x) + abs(x) ** x + special.erf(x),
        x.clip(-0.5, 0.25) + np.sqrt(abs(x)) + x / (x * x + 1),
        special.erfinv(np.sin(x) * 0.99) + x * x + np.floor(x),
    ]
    assert_allclose(got["out"], expected, rtol=1e-5, atol=1e-5)


@every_release
def test_narrow_floats(program, run, rng):
    x = normal(rng, 32) + np.float32(8)
    got = run(
        program,
        "narrowing",
        x=x,
        out=zeros("fp32", 32),
        tiny=zeros("fp8e5", 32),
        brain=zeros("bf16", 32),
    )
    fraction, exponent = np.frexp(x)
    assert_array_equal(got["out"], np.ldexp(np.trunc(fraction * 2048) / 2048, exponent))
    assert_array_equal(got["tiny"], np.ldexp(np.round(fraction * 8) / 8, exponent))
    assert_array_equal(got["brain"], to_bf16(x))


@every_release
def test_integers(program, run):
    a, b = np.int32([7, -7, 5, -(2**31), 0, 99, -1, 3]), np.int32([2, 2, 0, -1, 0, -10, -1, 4])
    got = run(program, "integers", a=a, b=b, out=zeros("i32", 3, 8), less=zeros("bool", 8))
    assert_array_equal(got["out"][0], [3, -3, 5, -(2**31), 0, -9, 1, 0])
    high = a.view(np.uint32).astype(np.uint64) * b.view(np.uint32) >> np.uint64(32)
    assert_array_equal(got["out"][1].view(np.uint32), high)
    assert_array_equal(got["out"][2], 0x6627E8D5)  # the published first word of Philox4x32-10
    assert_array_equal(got["less"], a < b)


@every_release
def test_batched_integer_products(program, run, rng):
    a, b = rng.integers(-128, 128, (2, 2, 32, 32), np.int8)
    got = run(program, "batched_bytes", a=a, b=b, c=zeros("i32", 2, 32, 32))
    assert_array_equal(got["c"], a.astype(np.int32) @ b)


def test_gathers_and_maps(run, rng):
    x, picks = normal(rng, 4, 16), rng.integers(0, 16, (4, 8), np.int32)
    got = run(NEWEST, "gathering", x=x, picks=picks, out=zeros("fp32", 4, 8))
    assert_array_equal(got["out"], np.take_along_axis(x, picks, 1).clip(max=0.5) + x[0, 0])
    with pytest.raises(Refused, match="gathers index 16 from a dimension of 16"):
        run(NEWEST, "gathering", x=x, picks=picks * 0 + 16, out=zeros("fp32", 4, 8))


def test_microscaled_products(run, rng):
    a, b = rng.integers(0, 256, (32, 32), np.uint8), rng.integers(50, 70, (64, 16), np.uint8)
    a_scale, b_scale = (rng.integers(125, 130, (rows, 2), np.uint8) for rows in (32, 16))
    got = run(
        NEWEST, "microscaled", a=a, a_scale=a_scale, b=b, b_scale=b_scale, c=zeros("fp32", 32, 16)
    )
    fp4 = np.outer([1, -1], [0, 0.5, 1, 1.5, 2, 3, 4, 6]).ravel()
    left = fp4[np.stack([a & 15, a >> 4], -1).reshape(32, 64)] * np.exp2(a_scale - 127.0).repeat(
        32, 1
    )
    right = (b.astype(np.uint16) << 8).view(np.float16) * np.exp2(b_scale - 127.0).repeat(32, 1).T
    assert_allclose(got["c"], left @ right, rtol=1e-3)


@pytest.mark.parametrize("entry", ["descriptors", "lowered_descriptors"])
def test_descriptors_pad_and_clip(entry, run, rng):
    x, out = normal(rng, 10, 20), normal(rng, 15, 16)
    got = run(NEWEST, entry, x=x, picks=None, out=out)
    out[8:14, :12] += x[4:, 8:]
    assert_array_equal(got["out"], out)


def test_descriptors_gather_and_scatter(run, rng):
    x, picks = normal(rng, 10, 24), rng.integers(0, 10, 8, np.int32)
    got = run(NEWEST, "row_descriptors", x=x, picks=picks, out=zeros("fp32", 8, 16))
    assert_array_equal(got["out"], x[picks[::-1], 8:])


def test_ragged_memrefs(run, rng):
    a, b, c = (
        normal(rng, 50, 40, dtype=np.float16),
        normal(rng, 40, 48, dtype=np.float16),
        normal(rng, 50, 48),
    )
    got = run(TILE_LOOPS, "ragged_memrefs", a=a, b=b, c=c)
    assert_allclose(got["c"], c + a.astype(np.float64) @ b, atol=1e-4)


def test_tensors_need_no_launch_and_stay_as_they_were(invoke, rng, tmp_path):
    x, init = to_bf16(normal(rng, 64, 24)), normal(rng, 64, 24)
    np.save(tmp_path / "arg0.npy", x)
    np.save(tmp_path / "arg1.npy", init)
    got = invoke(TILE_LOOPS, "--entry", "tensor_slices")
    assert_allclose(got["result0"], special.softmax(x, 1), rtol=1e-5)
    assert_array_equal(got["result1"], x.reshape(8, 8, 24))
    assert_array_equal(got["arg1"], init)


def test_reshaped_and_padded_tensors(run, rng):
    x = normal(rng, 3, 2, 4)
    got = run(TILE_LOOPS, "reshaping", x=x)
    assert_array_equal(got["result0"], np.pad(x.reshape(6, 4), ((1, 1), (0, 0)), constant_values=7))
    assert_allclose(got["result1"], 7 + x[:, 1, 2] @ [1, 10, 100], rtol=1e-5)


def test_unranked_memrefs_take_the_grid(run, rng):
    x = normal(rng, 70)
    assert_array_equal(
        run(TILE_LOOPS, "unranked", 3, x=x, out=zeros("fp32", 70), n=70)["out"], x * x
    )
    with pytest.raises(Refused, match="reaches element 70 of a tensor that has 70"):
        run(TILE_LOOPS, "unranked", 3, x=x, out=zeros("fp32", 70), n=71)


@pytest.mark.parametrize(
    "step, message", [(32, "slice reaches index 63 of dimension 1"), (0, "step is 0")]
)
def test_bad_tile_loops_are_located(step, message, run):
    with pytest.raises(Refused, match=rf"tile_loops.mlir:\d+:\d+: error: .*{message}"):
        run(TILE_LOOPS, "unclamped", x=zeros("fp32", 40, 40), step=step)


@pytest.mark.parametrize(
    "x, message", [(zeros("fp32", 63), "element 63 of 'x', which has 63"), (None, "null")]
)
def test_stray_pointers_are_located(x, message, run):
    with pytest.raises(Refused, match=rf"\.ttir:\d+:\d+: error: this reads .*{message}"):
        run(NEWEST, "shapes", x=x, swapped=zeros("fp32", 64), permuted=zeros("fp32", 65))


def test_views_share_their_base(run, rng):
    both = normal(rng, 2, 64)
    second = dict(dtype="fp32", shape=[2, 32], strides=[1, 2], offset=64, base="both")
    got = run(
        NEWEST,
        "shapes",
        both=both,
        x=dict(dtype="fp32", shape=[64], base="both"),
        swapped=second,
        permuted=zeros("fp32", 65),
    )
    assert_array_equal(got["swapped"], both[0].reshape(32, 2).T[::-1])
    assert_array_equal(got["both"][0], both[0])


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype, order", [("<f4", "F"), (">f4", "C"), (">f8", "F")])
def test_every_form_of_npy(version, dtype, order, invoke, rng, tmp_path):
    x = normal(rng, 3, 2, 4)
    with open(tmp_path / "arg0.npy", "wb") as file:
        np.lib.format.write_array(file, x.astype(dtype, order=order), version)
    assert_array_equal(invoke(TILE_LOOPS, "--entry", "reshaping")["arg0"], x)


@pytest.mark.parametrize(
    "array, cut, message",
    [
        (np.zeros((3, 2, 4), np.float32), 1, "promises 96 bytes"),
        (np.zeros((3, 2, 4), np.float32), 150, "ends within its header"),
        (np.zeros((6, 4), np.float32), 0, r"shape is \[6, 4\], but 'arg0' is \[3, 2, 4\]"),
        (np.zeros((3, 2, 4), np.int32), 0, "save it as floats"),
        (np.zeros((3, 2, 4), np.complex64), 0, "must hold booleans, integers, or floats"),
    ],
)
def test_bad_npy(array, cut, message, invoke, tmp_path):
    path = tmp_path / "arg0.npy"
    np.save(path, array)
    os.truncate(path, path.stat().st_size - cut)
    with pytest.raises(Refused, match=f"arg0.npy: error: .*{message}"):
        invoke(TILE_LOOPS, "--entry", "reshaping")
