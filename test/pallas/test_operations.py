"""Hand-written per-core programs, for what the corpus does not reach."""

import itertools
import math
import re
import sys

import numpy as np
import pytest
import scipy.special
from folder import DMA_MODES, call

BYTES = {"i8": 1, "bf16": 2, "i32": 4, "fp32": 4, "i64": 8}
BOTH_PHASES = ("start", "wait")


def array(*values):
    return f"array<i64: {', '.join(map(str, values))}>"


def storage(name, dtype, rows, columns, layout="rows", format=None, written=False):
    format = format or dtype
    page_bytes = BYTES[format] * (columns if layout == "rows" else 128 * 128)
    return (
        f'df.storage @{name} {{dtype = "{dtype}", elements = {rows * columns}, '
        f'shape = {array(rows, columns)}, format = "{format}", layout = "{layout}", '
        f"view = {array(1, rows, columns)}, page_bytes = {page_bytes}, "
        f"{'written' if written else 'read'}}}"
    )


def buffer(name, format, rows=1, columns=1, layout="tiles"):
    return (
        f'df.buffer @{name} {{format = "{format}", layout = "{layout}", tiles = {rows * columns}, '
        f"tile_bytes = {BYTES[format] * 128 * 128}, address = 0, block = {array(rows, columns)}}}"
    )


def executable(storages, buffers, code, cores=1):
    """Defines each i32 such as %c3 that the code mentions."""
    code = "\n".join(code)
    numbers = sorted(set(re.findall(r"%c(\d+)\b", code)))
    return "\n".join(
        [
            "df.executable @test attributes {version = 1} {",
            *storages,
            "df.kernel @test attributes",
            f'{{cores = {array(cores)}, plan = "", fidelity = "hifi4"}} {{',
            *buffers,
            "df.thread @core {",
            *(f"%c{n} = arith.constant {n} : i32" for n in numbers),
            code,
            "}}}",
        ]
    )


def tiles(direction, name, row=0, shape=(1, 1), phases=BOTH_PHASES):
    """Moves a block between a storage and the buffer of the same name."""
    return "\n".join(
        f"df.{direction}_tiles @{name}[%c0, %c{row}, %c0], @{name}, %c{shape[0]} by %c{shape[1]} "
        f'{{block = {array(*shape)}, phase = "{phase}"}}'
        for phase in phases
    )


def map_into(name, steps, shape=(1, 1)):
    attributes = f"shape = {array(*shape)}, registers = 3, group = 1"
    return "\n".join([f"df.map_tiles into @{name} attributes {{{attributes}}} {{", *steps, "}"])


def fetch(name, mode="copy", strides=(0, 0)):
    return f'%{name} = df.fetch "{mode}" @{name}[%c0] {{strides = {array(*strides)}, slot = 0}}'


def truncating_division(a, b):
    return b and abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def check_scalars(folder, type, values, operations):
    """`operations` maps IR that makes %z from %a and %b to what it must give."""
    dtype, host = {"f32": ("fp32", np.float32), "i32": ("i32", np.int32)}.get(
        type, (type, np.int64)
    )
    a, b = np.array(list(itertools.product(values, values)), host).T
    count = len(a)
    code = [
        f"scf.for %i = %c0 to %c{count} step %c1 : i32 {{",
        f"%a = df.load_element @a[%i] : i32 -> {type}",
        f"%b = df.load_element @b[%i] : i32 -> {type}",
    ]
    for number, operation in enumerate(operations):
        steps = f"{operation}\ndf.store_element @z{number}[%i], %z : i32, {type}"
        code.append(re.sub(r"%([t-z])\b", rf"%\g<1>{number}", steps))
    storages = [storage(name, dtype, 1, count) for name in "ab"]
    storages += [storage(f"z{n}", dtype, 1, count, written=True) for n in range(len(operations))]
    folder.emit(executable(storages, [], [*code, "}"]))
    module = folder.scratch / "module.mlir"
    folder.run_script({"a": a, "b": b}, "--export", module)
    for number, (operation, function) in enumerate(operations.items()):
        wanted = [function(x, y) for x, y in zip(a.tolist(), b.tolist(), strict=True)]
        if type != "f32":
            wanted = np.array([value % 2**64 for value in wanted], np.uint64).astype(host)
        found = np.load(folder.scratch / f"out/z{number}.npy")[0]
        np.testing.assert_array_equal(found, np.array(wanted, host), operation)


@pytest.mark.parametrize("bits", [32, 64])
def test_integers(folder, bits):
    type, top = f"i{bits}", 2 ** (bits - 1)
    binary = {
        "addi": lambda a, b: a + b,
        "subi": lambda a, b: a - b,
        "muli": lambda a, b: a * b,
        "divsi": truncating_division,
        "remsi": lambda a, b: b and a - truncating_division(a, b) * b,
        "floordivsi": lambda a, b: b and a // b,
        "ceildivsi": lambda a, b: b and -(-a // b),
        "minsi": min,
        "maxsi": max,
        "xori": lambda a, b: a ^ b,
        "shli": lambda a, b: a << b % bits,
        "shrsi": lambda a, b: a >> b % bits,
    }
    comparisons = {
        "ne": lambda a, b: a != b,
        "sle": lambda a, b: a <= b,
        "sgt": lambda a, b: a > b,
        "uge": lambda a, b: a % 2**bits >= b % 2**bits,
    }
    operations = {f"%z = arith.{name} %a, %b : {type}": f for name, f in binary.items()}
    for name, function in comparisons.items():
        test = f"%t = arith.cmpi {name}, %a, %b : {type}"
        operations[f"{test}\n%z = arith.extui %t : i1 to {type}"] = function
    operations[
        f"%t = arith.minsi %a, %b : {type}\n%u = arith.sitofp %t : {type} to f32\n"
        f"%z = arith.fptosi %u : f32 to {type}"
    ] = lambda a, b: int(np.float32(min(a, b)))
    # Three trips of (x, y) = (y, x + y).
    operations[
        "%u, %z = scf.for %t = %c1 to %c7 step %c2 iter_args(%x = %a, %y = %b) "
        f"-> ({type}, {type}) : i32 {{\n%w = arith.addi %x, %y : {type}\n"
        f"scf.yield %y, %w : {type}, {type}\n}}"
    ] = lambda a, b: 2 * a + 3 * b
    check_scalars(folder, type, [0, -1, 7, -45, 2**31 - 999, top // 3, -top], operations)


def test_floats(folder):
    operations = {"%z = arith.minnumf %a, %b : f32": np.fmin}
    for name, function in {
        "olt": lambda a, b: a < b,
        "one": lambda a, b: a < b or a > b,
        "une": lambda a, b: a != b,
        "uge": lambda a, b: not a < b,
        "ueq": lambda a, b: not (a < b or a > b),
        "uno": lambda a, b: math.isnan(a + b),
    }.items():
        operations[f"%t = arith.cmpf {name}, %a, %b : f32\n%z = arith.uitofp %t : i1 to f32"] = (
            function
        )
    check_scalars(folder, "f32", [1.5, -2, math.inf, math.nan], operations)


def test_vector_functions(folder):
    random = np.random.default_rng(0)
    x, y = random.uniform(0.1, 4, (2, 128, 128)).astype(np.float32)
    p, q = random.integers(0, 2, (2, 128, 128)).astype(np.float32)
    cases = {
        **{f"{f} x": getattr(np, f)(x) for f in "floor ceil sqrt exp exp2 log log2".split()},
        **{f"{f} x": getattr(np, f)(x) for f in "sin cos tanh abs".split()},
        **{"neg x": -x, "recip x": 1 / x, "rsqrt x": x**-0.5, "erf x": scipy.special.erf(x)},
        **{"add x y": x + y, "sub x y": x - y, "mul x y": x * y, "div x y": x / y},
        **{"rem x y": x % y, "pow x y": x**y, "min x y": np.fmin(x, y), "max x y": np.fmax(x, y)},
        **{"eq p q": p == q, "ne p q": p != q, "lt p q": p < q, "le p q": p <= q, "not p": 1 - p},
        **{"and p q": p * q, "or p q": p + q > 0, "xor p q": p != q},
        "select p x y": np.where(p, x, y),
    }
    code = [tiles("read", name) for name in "xypq"]
    for row, case in enumerate(cases):
        function, *names = case.split()
        inputs, types = ", ".join(f"%{n}" for n in names), ", ".join(["!df.register"] * len(names))
        steps = [*map(fetch, names), f'%z = df.apply "{function}" {inputs} : {types}']
        code += [map_into("z", steps), tiles("write", "z", row)]
    storages = [storage(name, "fp32", 128, 128, "tiles") for name in "xypq"]
    storages.append(storage("z", "fp32", 128 * len(cases), 128, "tiles", written=True))
    folder.emit(executable(storages, [buffer(name, "fp32") for name in "xypqz"], code))
    found = folder.run({"x": x, "y": y, "p": p, "q": q})["z"].reshape(-1, 128, 128)
    for block, (case, wanted) in zip(found, cases.items(), strict=True):
        np.testing.assert_allclose(block, wanted, rtol=1e-5, atol=1e-6, err_msg=case)


def test_fetch_modes(folder):
    x = np.random.default_rng(0).normal(size=(256, 128)).astype(np.float32)
    firsts = np.repeat(x[::128], 128, 0)
    cases = {
        ("copy", (1, 0)): np.tile(x, 2),
        ("transpose", (0, 1)): np.tile(x.T, (2, 1)),
        ("row", (1, 0)): np.tile(firsts, 2),
        ("column", (1, 0)): np.tile(x[:, :1], 256),
        ("element", (1, 0)): np.tile(firsts[:, :1], 256),
    }
    code = [tiles("read", "x", shape=(2, 1))]
    for number, case in enumerate(cases):
        code += [
            map_into("z", [fetch("x", *case)], (2, 2)),
            tiles("write", "z", 2 * number, (2, 2)),
        ]
    storages = [
        storage("x", "fp32", 256, 128, "tiles"),
        storage("z", "fp32", 256 * len(cases), 256, "tiles", written=True),
    ]
    folder.emit(executable(storages, [buffer("x", "fp32", 2), buffer("z", "fp32", 2, 2)], code))
    np.testing.assert_array_equal(folder.run({"x": x})["z"], np.concatenate(list(cases.values())))


@pytest.mark.parametrize(("dtype", "format"), [("fp32", "fp32"), ("fp32", "bf16"), ("i8", "i8")])
def test_two_cores_write_neighbouring_spans_and_nothing_else(folder, dtype, format):
    random = np.random.default_rng(0)
    host = np.int8 if dtype == "i8" else np.float32
    x = random.integers(-99, 99, (3, 700)).astype(host)
    z = random.uniform(-99, 99, (9, 100)).astype(host)  # which bf16 cannot hold
    code = [
        "%core = df.coordinate 0",
        "%shift = arith.muli %core, %c333 : i32",
        "%from = arith.addi %shift, %c601 : i32",
        "%to = arith.addi %shift, %c7 : i32",
        *(
            f'df.read_span @x[%from], @b[%c4000], %c333 {{phase = "{p}"}} : i32'
            for p in BOTH_PHASES
        ),
        "df.fill_span @b[%c4090], %c9 {value = 5.0}",
        "%first = df.get_element @b[%c4000]",
        "df.set_element @b[%c4332], %first",
        *(f'df.write_span @z[%to], @b[%c4000], %c333 {{phase = "{p}"}} : i32' for p in BOTH_PHASES),
    ]
    storages = [
        storage("x", dtype, *x.shape, format=format),
        storage("z", dtype, *z.shape, format=format, written=True),
    ]
    folder.emit(executable(storages, [buffer("b", format, 1, 2, "rows")], code, 2), "tpu-v4")
    spans = x.ravel()[601:1267].reshape(2, 333).copy()
    spans[:, 90:99], spans[:, -1] = 5, spans[:, 0]
    wanted = z.copy()
    wanted.ravel()[7:673] = spans.ravel()
    np.testing.assert_array_equal(folder.run({"x": x, "z": z})["z"], wanted)


def emit_scaling(folder, early=BOTH_PHASES, late=()):
    """z = x * scale. The phases of reading x come before or after the product."""
    product = '%z = df.apply "mul" %x, %scale : !df.register, f32'
    code = [
        '%scale = df.parameter "scale" {value = 2.0}',
        tiles("read", "x", phases=early),
        map_into("z", [fetch("x"), product]),
        tiles("read", "x", phases=late),
        tiles("write", "z"),
    ]
    storages = [storage(name, "fp32", 4, 100, "tiles", written=name == "z") for name in "xz"]
    folder.emit(executable(storages, [buffer(name, "fp32") for name in "xz"], code))
    return np.arange(400, dtype=np.float32).reshape(4, 100)


@pytest.mark.parametrize(("mode", "races"), [*itertools.product(DMA_MODES, ["fast", "stock"])])
def test_a_late_wait_is_reported_as_a_race(folder, mode, races):
    x = emit_scaling(folder, early=["start"], late=["wait"])
    done = folder.run_script({"x": x}, "--dma", mode, "--races", races, status=3)
    assert "RACE DETECTED" in done.stderr
    assert not (folder.scratch / "out").exists()


def test_parameters_are_given_at_run_time(folder):
    x = emit_scaling(folder)
    np.testing.assert_array_equal(folder.run({"x": x}, "--parameter", "scale=-3")["z"], -3 * x)


def test_the_program_takes_jax_arrays_under_jit(folder):
    emit_scaling(folder)
    script = """
import jax
from jax.experimental.pallas import tpu as pltpu
from kernels import program
run = jax.jit(lambda x: program({"x": x}, interpret=pltpu.InterpretParams())["z"])
print(run(jax.numpy.ones((4, 100))).sum())
"""
    assert call(sys.executable, "-B", "-c", script, cwd=folder.path).stdout == "800.0\n"


def test_bad_input_says_what_would_work(folder):
    x = emit_scaling(folder)
    for inputs, flags, message in [
        ({}, [], "the program reads 'x'; give a tensor for it"),
        ({"x": x[:2]}, [], "'x' has shape (2, 100); it needs (4, 100)"),
        ({"x": x}, ["--parameter", "s=1"], "there is no parameter 's'; the program has scale"),
    ]:
        assert folder.run_script(inputs, *flags, status=1).stderr == f"error: {message}\n"
