"""Kernels that no tile program expresses, run as scalar code against the CPU reference."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from product import ROOT, answer, corpus_case, run

OPERATIONS = Path(__file__).parent / "Inputs/reference/operations-3.6.ttir"
SOURCES = Path(__file__).parent / "Inputs/scalar_code"
CHIPS = ["wormhole-n150", "tpu-v5e"]


def tensor(dtype, *shape, **more):
    return dict(dtype=dtype, shape=shape, **more)


def between(low, high, dtype, *shape):
    return tensor(dtype, *shape, init="randint", range=[low, high])


def listed(dtype, *values):
    return tensor(dtype, len(values), init="values", values=values)


# By entry: the grid, and the arguments.
LAUNCHES = {
    "control": (8, dict(x=listed("i32", 1, 6, 27, 7, 2), out=tensor("i32", 10), n=5)),
    "rows": (
        1,
        dict(
            x=tensor("fp16", 64),
            ordered=tensor("fp16", 64),
            where=tensor("i32", 16),
            running=tensor("fp32", 64),
        ),
    ),
    "shapes": (
        1,
        dict(x=tensor("fp32", 64), swapped=tensor("fp32", 64), permuted=tensor("fp32", 65)),
    ),
    "atomics": (
        3,
        dict(
            keys=between(0, 8, "i32", 96),
            x=tensor("fp32", 96),
            counts=between(0, 9, "i32", 8),
            peaks=tensor("fp32", 8),
            lock=listed("i32", 0),
        ),
    ),
    "functions": (1, dict(x=tensor("fp32", 32), out=tensor("fp32", 96))),
    "narrowing": (
        1,
        dict(
            x=tensor("fp32", 32),
            out=tensor("fp32", 32),
            tiny=tensor("fp8e5", 32),
            brain=tensor("bf16", 32),
        ),
    ),
    "integers": (
        1,
        dict(
            a=listed("i32", 7, -7, 5, -(2**31), 0, 99, -1, 3),
            b=listed("i32", 2, 2, 0, -1, 0, -10, -1, 4),
            out=tensor("i32", 24),
            less=tensor("bool", 8),
        ),
    ),
    "batched_bytes": (
        1,
        dict(
            a=between(-128, 128, "i8", 2048),
            b=between(-128, 128, "i8", 2048),
            c=tensor("i32", 2048),
        ),
    ),
    "gathering": (
        1,
        dict(x=tensor("fp32", 64), picks=between(0, 16, "i32", 32), out=tensor("fp32", 32)),
    ),
    "microscaled": (
        1,
        dict(
            a=between(0, 256, "u8", 1024),
            a_scale=between(125, 130, "u8", 64),
            b=between(50, 70, "u8", 1024),
            b_scale=between(125, 130, "u8", 32),
            c=tensor("fp32", 512),
        ),
    ),
    "descriptors": (1, dict(x=tensor("fp32", 10, 20), picks=None, out=tensor("fp32", 15, 16))),
    "row_descriptors": (
        1,
        dict(x=tensor("fp32", 10, 24), picks=between(0, 10, "i32", 8), out=tensor("fp32", 8, 16)),
    ),
}


def case(folder, entry, **changes):
    grid, arguments = LAUNCHES[entry]
    launch = folder / "launch.json"
    launch.write_text(json.dumps(dict(grid=grid, args=arguments | changes)))
    return [OPERATIONS, "--entry", entry, "--launch", launch]


def check(*words, tolerance=1e-5):
    result = answer("run", *words, "--check", "--tolerance", tolerance)
    assert result["check"] and all(tensor["matches"] for tensor in result["check"])
    return result


@pytest.mark.parametrize("hardware", CHIPS)
@pytest.mark.parametrize("entry", LAUNCHES)
def test_every_kind_of_operation(entry, hardware, tmp_path):
    result = check(*case(tmp_path, entry), "--hw", hardware, "--strategy", "scalar", "--seed", 1)
    assert result["plan"] == "scalar"


@pytest.mark.parametrize("hardware", ["blackhole-p150", "tpu-v5p", "tpu-v5p-2x2x1"])
def test_independent_programs_share_a_chips_cores(hardware):
    result = check(*corpus_case("vector_add"), "--hw", hardware, "--plan", "scalar")
    assert result["cores_used"] > 1
    assert 0.3 < result["model_us"] / result["sim_us"] < 3


@pytest.mark.parametrize("hardware", CHIPS)
@pytest.mark.parametrize(
    "words",
    [
        "branches.ttir --grid 3 --arg x=i32:48 --arg y=i32:48 --arg z=i32:48",
        "casts.ttir --grid 1 --arg x=i32:16 --arg y=fp16:64 --arg z=i1:16",
        "loops.mlir --entry recurrence",
        "loops.mlir --entry products",
    ],
    ids=lambda words: words.split(" --grid")[0],
)
def test_falls_back_by_itself(words, hardware):
    name, *flags = words.split()
    assert check(SOURCES / name, *flags, "--hw", hardware)["plan"] == "scalar"


@pytest.mark.parametrize("name", ["dropout", "chosen_pointers", "early_return"])
def test_kernels_that_need_no_scalar_code_agree(name):
    program = ROOT / "test/programs" / f"{name}.ttir"
    check(program, "--launch", program.with_suffix(".json"), "--hw", CHIPS[0], "--plan", "scalar")


def test_a_refused_kernel_falls_back_and_says_why(tmp_path):
    words = [*case(tmp_path, "atomics"), "--hw", CHIPS[0]]
    done = run("tileloom", "plan", *words, "--json")
    ranking = json.loads(done.stdout)
    [plan], [path] = ranking["plans"], ranking["slow_paths"]
    assert (plan["plan"], plan["cores_used"]) == ("scalar", 1)
    assert f"ttir:{path['line']}:" in done.stderr and "runs as scalar code" in done.stderr


def test_a_null_pointer_stays_an_error(tmp_path):
    done = run(
        "tileloom", "plan", *case(tmp_path, "atomics", keys=None), "--hw", CHIPS[0], status=1
    )
    assert "error: this pointer is null" in done.stderr


def test_a_kernel_that_cannot_be_planned_falls_back(tmp_path):
    few = "--set=local_memory.buffers=2"
    done = run("tileloom", "run", *corpus_case("vector_add"), "--hw", CHIPS[0], few, "--check")
    assert "runs as scalar code" in done.stderr and "out ok: exact" in done.stdout


@pytest.mark.parametrize("hardware", CHIPS)
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (dict(x=listed("i32", 1, 0, 1, 1, 1)), "an assertion fails: positive"),
        (dict(out=tensor("i32", 9)), "this access is outside 'out'"),
    ],
)
def test_a_fault_stops_the_run(changes, message, hardware, tmp_path):
    done = run("tileloom", "run", *case(tmp_path, "control", **changes), "--hw", hardware, status=3)
    assert message in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--hw", CHIPS[0], "--reserve", 1_380_000], "the values that are live at this operation"),
        (["--hw", CHIPS[0], "--pin", "block=k:32"], "scalar code has one plan"),
        (["--hw", CHIPS[1], "--emit", "pallas"], "scalar code has no Pallas form"),
    ],
)
def test_refusals(flags, message, tmp_path):
    words = [*case(tmp_path, "batched_bytes"), "--strategy", "scalar", "-o", tmp_path / "out"]
    assert message in run("tileloom", "compile", *words, *flags, status=1).stderr


# Each operation of arith and math, on values at the edges of each type.

LANES = 64
ON_INTEGERS = (
    "addi subi muli divsi divui remsi remui ceildivsi ceildivui floordivsi andi ori xori shli "
    "shrsi shrui maxsi maxui minsi minui"
).split()
ON_FLOATS = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf".split()
FUNCTIONS = (
    "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log "
    "log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc"
).split()
LIBRARY = "erfcinvf erfcxf erfinvf exp10f normcdff normcdfinvf rcbrtf saturatef sinpif".split()


def lanewise(folder, source, result, edges, bodies):
    """Each body makes %r of type {R} from %a and %b of type {T}, which are all pairs of `edges`."""
    types = {key: f"tensor<{LANES}x{name}>" for key, name in dict(T=source, R=result).items()}
    types |= {name.upper(): f"tensor<{LANES}x{name}>" for name in ("i1", "i8", "i16", "i32", "i64")}
    types |= {
        name.upper(): f"tensor<{LANES}x{name}>"
        for name in ("f32", "f16", "bf16", "f8E5M2", "f8E4M3FN")
    }

    def lanes(name, base, element, start):
        pointers = f"tensor<{LANES}x!tt.ptr<{element}>>"
        return [
            f"%{name}i = tt.make_range {{end = {start + LANES} : i32, start = {start} : i32}} : "
            + types["I32"],
            f"%{name}s = tt.splat %{base} : !tt.ptr<{element}> -> {pointers}",
            f"%{name}p = tt.addptr %{name}s, %{name}i : {pointers}, {types['I32']}",
        ], pointers

    lines = [
        f'tt.func public @k(%x: !tt.ptr<{source}> loc("x"), %y: !tt.ptr<{result}> loc("y")) {{'
    ]
    for name, start in ("a", 0), ("b", LANES):
        made, pointers = lanes(name, "x", source, start)
        lines += [*made, f"%{name} = tt.load %{name}p : {pointers}"]
    for i, body in enumerate(bodies):
        made, pointers = lanes(f"o{i}", "y", result, i * LANES)
        lines += body.format(**types).replace("%r", f"%r{i}").replace("%t", f"%t{i}").split("; ")
        lines += [*made, f"tt.store %o{i}p, %r{i} : {pointers}"]
    (folder / "k.ttir").write_text("\n".join([*lines, "tt.return", "}"]))
    np.save(folder / "x.npy", np.concatenate([np.repeat(edges, 8), np.tile(edges, 8)]))
    tensors = [f"--arg=x={source}:{2 * LANES}", f"--arg=y={result}:{len(bodies) * LANES}"]
    return [folder / "k.ttir", "--grid", 1, *tensors, "--inputs", folder, "--strategy", "scalar"]


def integer_case(folder, bits):
    top = 2 ** (bits - 1)
    edges = np.array([0, 1, -1, 3, -7, bits, top - 1, -top], f"int{bits}")
    bodies = [f"%r = arith.{name} %a, %b : {{T}}" for name in ON_INTEGERS]
    bodies += [f"%r = math.{name} %a : {{T}}" for name in ("absi", "ctlz", "cttz", "ctpop")]
    bodies += [f"%t, %r = arith.mul{sign}i_extended %a, %b : {{T}}" for sign in "su"]
    for predicate in "slt", "uge":
        bodies += [
            f"%t = arith.cmpi {predicate}, %a, %b : {{T}}; %r = arith.extsi %t : {{I1}} to {{T}}"
        ]
    bodies += ["%t = arith.uitofp %a : {T} to {F32}; %r = arith.fptosi %t : {F32} to {T}"]
    bodies += ["%t = arith.sitofp %a : {T} to {F32}; %r = arith.fptoui %t : {F32} to {T}"]
    return lanewise(folder, f"i{bits}", f"i{bits}", edges, bodies)


def float_case(folder):
    edges = np.float32([0, -1.5, 0.3, 2.5, -470, np.inf, np.nan, 1e-7])
    bodies = [f"%t = arith.{name} %a, %b : {{T}}" for name in ON_FLOATS[:4]]
    formats = [("F16", "I16"), ("BF16", "I16"), ("F8E5M2", "I8"), ("F8E4M3FN", "I8")]
    # A NaN's sign and payload are free, so it is replaced before its bits are taken.
    bodies = [
        f"{body}; %tn = arith.cmpf uno, %t, %t : {{T}}; %tz = arith.constant dense<7.0> : {{T}}; "
        f"%tv = arith.select %tn, %tz, %t : {{I1}}, {{T}}; "
        f"%tf = tt.fp_to_fp %tv, rounding = {rounding} : {{T}} -> {{{narrow}}}; "
        f"%tb = tt.bitcast %tf : {{{narrow}}} -> {{{bits}}}; "
        f"%r = arith.extui %tb : {{{bits}}} to {{R}}"
        for body, rounding in zip(bodies, ["rtne", "rtz"] * 2, strict=True)
        for narrow, bits in formats
    ]
    return lanewise(folder, "f32", "i32", edges, bodies)


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_integers_wrap(bits, tmp_path):
    check(*integer_case(tmp_path, bits), "--hw", CHIPS[bits // 8 % 2])


def test_narrow_floats_round_to_the_bit(tmp_path):
    check(*float_case(tmp_path), "--hw", CHIPS[0])


def test_functions(tmp_path):
    edges = np.float32([0.01, -1.5, 0.3, 2.5, -0.7, 0.97, np.nan, 1.25])
    bodies = [f"%r = arith.{name} %a, %b : {{T}}" for name in ON_FLOATS]
    bodies += [f"%r = math.{name} %a : {{T}}" for name in FUNCTIONS]
    bodies += [f"%r = math.{name} %a, %b : {{T}}" for name in ("atan2", "copysign", "powf")]
    bodies += [
        f'%r = tt.extern_elementwise %a {{{{libname = "", libpath = "", pure = true, '
        f'symbol = "__nv_{name}"}}}} : ({{T}}) -> {{T}}'
        for name in LIBRARY
    ]
    check(*lanewise(tmp_path, "f32", "f32", edges, bodies), "--hw", CHIPS[0], tolerance=1e-6)


@pytest.mark.skipif(not shutil.which("tcc"), reason="needs tcc")
def test_a_compiler_without_builtins(tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "tcc")
    test_functions(tmp_path)
    test_integers_wrap(64, tmp_path)


def test_inline_assembly_is_refused(tmp_path):
    body = (
        '%r = tt.elementwise_inline_asm "mov.b32 $0, $1;" {{constraints = "=r,r", '
        "packed_element = 1 : i32, pure = true}} %a : {T} -> {T}"
    )
    words = lanewise(tmp_path, "i32", "i32", np.zeros(8, np.int32), [body])[:-2]
    done = run("tileloom", "run", *words, "--hw", CHIPS[0], status=1)
    assert "k.ttir:10:" in done.stderr and "tt.elementwise_inline_asm cannot run" in done.stderr
