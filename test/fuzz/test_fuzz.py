"""A slice of the random programs, and a small program for each kind of fault that they found."""

import json

import fuzz
import pytest
import values as v
from programs import Program, Store, Tensor, row_major
from values import Dim, constant

ROW = Dim(1, "m", 40, 1, "program", False)
COLUMN = Dim(2, "n", 70, 128, "whole", True)
AT = [v.index(ROW), v.index(COLUMN)]


@pytest.mark.parametrize("seed", range(40))
def test_a_random_program_agrees(seed, tmp_path):
    done = fuzz.try_seed(seed, tmp_path, fuzz.MACHINES)
    assert done.returncode == 0, f"{done.args}\n{done.stderr}"


def tensor(name, type="f32", shape=(40, 70), contents=(-2, 2, 0.25)):
    return Tensor(name, type, list(shape), row_major(shape), 0, None, *contents)


def halves():
    both = tensor("both", shape=(40, 140))
    return [Tensor(f"half{i}", "f32", [40, 70], [140, 1], 70 * i, both) for i in range(2)]


def rotation_in_place():
    left, right = halves()
    a, b = v.load(left, AT), v.load(right, AT)
    return [Store(left, AT, v.binary("sub", a, b)), Store(right, AT, v.binary("add", a, b))]


def one_half_from_the_other():
    left, right = halves()
    return [Store(right, AT, v.unary("neg", v.load(left, AT)))]


def loss_beside_a_gradient_in_place():
    x = tensor("x")
    e = v.unary("exp", v.load(x, AT))
    total = v.reduce("add", e, (COLUMN,))
    loss = v.reduce("max", v.load(x, AT), (COLUMN,))
    return [
        Store(x, AT, v.binary("div", e, total)),
        Store(tensor("loss", shape=[40]), AT[:1], loss),
    ]


def one_element_a_row_in_place():
    x = tensor("x")
    label = v.load(tensor("labels", "i64", [40], (0, 69, 1)), AT[:1])
    return [Store(x, AT, v.binary("sub", v.load(x, AT), v.load(x, [AT[0], label])))]


def swap_in_place():
    left, right = halves()
    return [Store(left, AT, v.load(right, AT)), Store(right, AT, v.load(left, AT))]


def mirror_in_place():
    x = tensor("x")
    return [Store(x, AT, v.load(x, [AT[0], v.binary("sub", constant(69), AT[1])]))]


def integers_in_place():
    x = tensor("x", "i32", contents=(0, 9, 1))
    return [Store(x, AT, v.binary("add", v.load(x, AT), constant(1)))]


def masked_by_itself_in_place():
    x = tensor("x")
    old = v.load(x, AT)
    return [Store(x, AT, v.unary("neg", old), v.compare("lt", old, constant(0)))]


def long_chain():
    total = constant(0, "f32")
    for i in range(45):
        total = v.binary("add", total, v.load(tensor(f"x{i}", contents=(-2, 2, 1)), AT))
    return [Store(tensor("out"), AT, total)]


def many_stores():
    return [Store(tensor(f"out{i}"), AT, v.load(tensor(f"x{i}"), AT)) for i in range(21)]


def large_integer_sums():
    x = v.load(tensor("x", "i32", contents=(10**6, 10**7, 1)), AT)
    return [Store(tensor("out", "i32", [40], (0, 1, 1)), AT[:1], v.reduce("add", x, (COLUMN,)))]


def first_place_of_the_maximum():
    x = v.load(tensor("x"), AT)
    places = v.select(v.compare("eq", x, v.reduce("max", x, (COLUMN,))), AT[1], constant(70))
    out = tensor("out", "i32", [40], (0, 1, 1))
    return [Store(out, AT[:1], v.reduce("min", places, (COLUMN,)))]


def integers_from_quotients():
    x = v.load(tensor("x", contents=(0, 4000, 1)), AT)
    scale = v.load(tensor("scale", shape=[40], contents=(41, 47, 1)), AT[:1])
    whole = v.Value("floor", "f32", (v.Value("div", "f32", (x, scale)),), step=1)
    return [Store(tensor("out", "i32", contents=(0, 1, 1)), AT, v.cast(whole, "i32"))]


def last_write_wins():
    step = Dim(2, "n", 70, 1, "loop", False)
    at = [v.index(step)]
    target = v.load(tensor("targets", "i32", [70], (0, 9, 1)), at)
    return [Store(tensor("out", shape=[10]), [target], v.load(tensor("x", shape=[70]), at))]


# With whether an earlier kernel is needed.
CASES = {
    rotation_in_place: False,
    one_half_from_the_other: False,
    loss_beside_a_gradient_in_place: False,
    one_element_a_row_in_place: True,
    swap_in_place: True,
    mirror_in_place: True,
    integers_in_place: True,
    masked_by_itself_in_place: True,
    long_chain: True,
    many_stores: True,
    large_integer_sums: False,
    first_place_of_the_maximum: True,
    integers_from_quotients: False,
    last_write_wins: False,
}


@pytest.mark.parametrize("hardware", ["mesh-4x4", "tpu-v5e"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
def test_a_known_kind_agrees(case, hardware, tmp_path):
    stores = case()
    dims = {dim for store in stores for part in store.parts for dim in part.dims}
    words = fuzz.write_case(Program(sorted(dims), False, stores), 0, tmp_path)
    done = fuzz.tileloom("run", *words, "--hw", hardware, "--inputs", tmp_path, "--check", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["check"]
    assert ("an earlier kernel" in done.stderr) == CASES[case]


def test_the_host_does_not_fill_what_kernels_hand_on(tmp_path):
    program = Program([ROW, COLUMN], False, first_place_of_the_maximum())
    case = [*fuzz.write_case(program, 0, tmp_path), "--hw", "mesh-4x4"]
    assert fuzz.tileloom("run", *case, "--timing-only").returncode == 0
    assert fuzz.tileloom("compile", *case, "-o", tmp_path / "out").returncode == 0
    storages = json.loads((tmp_path / "out/manifest.json").read_text())["storages"]
    assert [storage["name"] for storage in storages if storage["read"]] == ["x"]
