"""Each operation of the per-core program, against numpy. The same cases run on our simulator
(test/e2e/test_kernels.py) and on the vendor's stack (test/vendor/test_kernels.py), each of which
supplies the fixture `run`: from a Program to its outputs."""

import itertools
import math

import numpy as np
import pytest
from per_core import Program, apply, array, as_bf16, f32, fetch, fetch_pair, map_tiles

both_widths = pytest.mark.parametrize("wide", [True, False], ids=["wide", "narrow"])
INF, NAN = math.inf, math.nan


def integers(seed, rows, columns, low=-3, high=3):
    """Exact in every format."""
    return np.random.default_rng(seed).integers(low, high + 1, (rows, columns)).astype(float)


def reals(seed, rows, columns, low=-2, high=2):
    return as_bf16(np.random.default_rng(seed).uniform(low, high, (rows, columns))).astype(float)


class Expected:
    """Collects what each output must hold, and reports every one that does not."""

    def __init__(self):
        self.rows = []

    def add(self, name, values, relative=0, absolute=0):
        self.rows.append((name, values, relative, absolute))

    def check(self, outputs):
        faults = []
        for name, values, relative, absolute in self.rows:
            found = outputs[name][: values.shape[0], : values.shape[1]]
            wrong = ~np.isclose(found, np.asarray(values), relative, absolute, equal_nan=True)
            if np.issubdtype(found.dtype, np.integer):
                wrong = found != values
            wrong &= ~np.ma.getmaskarray(values)
            if wrong.any():
                faults.append(
                    f"{name}: {wrong.sum()} wrong; at {np.argwhere(wrong)[:4].tolist()}, "
                    f"{found[wrong][:4]} for {values[wrong][:4]}"
                )
        assert not faults, "\n".join(faults)


def matmul(lhs, rhs, shape, sub_block, accumulate="%false", flags="", offset=0):
    return (
        f"df.matmul @{lhs}[%c{offset}], @{rhs}[%c0] into @OUT accumulate {accumulate} "
        f"{{shape = {array(*shape)}, sub_block = {array(*sub_block)}{flags}}}"
    )


def three_times(operation):
    """Repeats an operation that is told by %again whether to accumulate."""
    return (
        "scf.for %k = %c0 to %c3 step %c1 : i32 {\n"
        f"%again = arith.cmpi sgt, %k, %c0 : i32\n{operation}\n}}"
    )


@both_widths
def test_products(run, wide):
    program, expected = Program(wide), Expected()
    a, b = integers(1, 128, 96, -1, 1), integers(2, 96, 128, -1, 1)
    for format in "bf16", "fp32", "bfp8", "bfp4":
        program.block(f"a_{format}", a, format)
        program.block(f"b_{format}", b, format)
    program.block("bt", b.T, "bf16")
    for name, lhs, rhs, out, sub_block in [
        ("square", "bf16", "bf16", "bf16", (2, 2)),
        ("flat", "fp32", "bfp8", "fp32", (1, 4)),
        ("tall", "bfp4", "fp32", "bfp8", (4, 1)),
        ("single", "bfp8", "bfp4", "bf16", (1, 1)),
    ]:
        program.result(name, out, (4, 4), matmul(f"a_{lhs}", f"b_{rhs}", (4, 4, 3), sub_block))
        expected.add(name, a @ b)
    code = matmul("a_bf16", "bt", (2, 4, 3), (2, 2), flags=", transpose_rhs", offset=6)
    program.result("transposed", "fp32", (2, 4), code)
    expected.add("transposed", a[64:] @ b)
    for out in "bf16", "fp32":
        code = three_times(matmul("a_bf16", "b_bf16", (4, 4, 3), (2, 2), "%again"))
        program.result(f"summed_{out}", out, (4, 4), code)
        expected.add(f"summed_{out}", 3 * a @ b)
    expected.check(run(program))


def test_fp32_keeps_its_precision_between_other_formats(run):
    program, expected = Program(), Expected()
    coarse, fine = reals(1, 32, 32), integers(2, 32, 32, 1024, 2047) / 1024
    program.block("coarse", coarse, "bf16")
    program.block("fine", fine, "fp32")
    product = three_times(matmul("coarse", "coarse", (1, 1, 1), (1, 1), "%again"))
    for turn in range(2):
        program.result(f"product{turn}", "fp32", (1, 1), product)
        expected.add(f"product{turn}", 3 * coarse @ coarse, absolute=0.05)
        program.result(
            f"copy{turn}", "fp32", (1, 1), map_tiles((1, 1), [fetch("%x", "fine", (0, 0))])
        )
        expected.add(f"copy{turn}", fine)
    expected.check(run(program))


@both_widths
def test_a_kernel_of_fp32_alone_keeps_its_range(run, wide):
    """Metalium picks the registers' exponent width from the formats of all the buffers."""
    program, expected = Program(wide), Expected()
    x = integers(1, 32, 32) * 2.0**40
    program.block("x", x, "fp32")
    steps = [fetch_pair("%x", "add", "x", (0, 0), "x", (0, 0)), apply("%y", "neg", "%x")]
    program.result("y", "fp32", (1, 1), map_tiles((1, 1), steps))
    expected.add("y", -2 * x)
    expected.check(run(program))


@both_widths
def test_reductions(run, wide):
    program, expected = Program(wide), Expected()
    program.block("ones", np.zeros((32, 32)), "bf16", fill=(0, 0, 1.0))
    negative, masked = reals(1, 64, 96, -9, -1), reals(2, 64, 96, -9, -1)
    terms = reals(3, 64, 96, 0, 1) if wide else integers(3, 64, 96, -1, 1)
    program.block("negative", negative, "fp32")
    program.block("masked", masked, "bf16", fill=(37, 21, -INF))
    program.block("terms", terms, "bf16")
    masked[37:], masked[:, 21:] = -INF, -INF
    for across, axis, shape in ("columns", 1, (2, 1)), ("rows", 0, (1, 3)), ("both", None, (1, 1)):

        def reduce(combiner, buffer, accumulate="%false", across=across):
            return (
                f'df.reduce_tiles "{combiner}" @{buffer}[%c0] into @OUT accumulate {accumulate} '
                f'{{ones = @ones, across = "{across}", shape = {array(2, 3)}}}'
            )

        for name, values, out in ("negative", negative, "fp32"), ("masked", masked, "bf16"):
            program.result(f"{name}_{across}", out, shape, reduce("max", name))
            expected.add(f"{name}_{across}", values.max(axis, keepdims=True))
        program.result(
            f"sum_{across}", "fp32", shape, three_times(reduce("add", "terms", "%again"))
        )
        expected.add(
            f"sum_{across}", 3 * terms.sum(axis, keepdims=True), 1e-3 if axis is not None else 8e-3
        )
    program.result("after", "bf16", (2, 3), map_tiles((2, 3), [fetch("%x", "terms", (3, 1))]))
    expected.add("after", terms)
    expected.check(run(program))


def repeated(values, mode):
    """Each tile as a fetch in that mode gives it."""
    rows, columns = (np.arange(size) for size in values.shape)
    rows = rows // 32 * 32 if mode in ("row", "element") else rows
    columns = columns // 32 * 32 if mode in ("column", "element") else columns
    return values[np.ix_(rows, columns)]


@both_widths
@pytest.mark.parametrize("format", ["bf16", "fp32", "bfp8"])
def test_fetches(run, wide, format):
    program, expected = Program(wide), Expected()
    x, y = integers(1, 64, 96, -9, 9), integers(2, 64, 96, -9, 9)
    program.block("x", x, format)
    program.block("y", y, "bf16")

    def add(name, values, steps, **options):
        shape = [size // 32 for size in values.shape]
        program.result(
            name, format if "mul" not in name else "bf16", shape, map_tiles(shape, steps, **options)
        )
        expected.add(name, values)

    add("transposed", x.T, [fetch("%x", "x", (1, 3), mode="transpose")], group=3)
    for mode in "copy", "row", "column", "element":
        add(mode, repeated(x, mode), [fetch("%x", "x", (3, 1), mode=mode)], group=2)
        for name, function in ("add", np.add), ("sub", np.subtract), ("mul", np.multiply):
            steps = [fetch_pair("%x", name, "y", (3, 1), "x", (1, 0), mode)]
            column = repeated(x, mode)[:32, :64].reshape(32, 2, 32).swapaxes(0, 1).reshape(64, 32)
            add(f"{name}_{mode}", function(y, np.tile(column, 3)), steps, group=3)
    reusing = [
        fetch("%a", "x", (3, 1)),
        fetch("%b", "y", (3, 1), 1, "row"),
        apply("%c", "add", "%a", "%b"),
        fetch_pair("%d", "mul", "x", (3, 1), "y", (3, 1), slot=1),
        apply("%e", "sub", "%d", "%c"),
        fetch("%g", "y", (3, 1), 0, "column"),
        apply("%h", "add", "%e", "%g"),
    ]
    values = x * y - (x + repeated(y, "row")) + repeated(y, "column")
    add("mul_in_used_register", values, reusing, registers=2, group=2)
    for mode in "copy", "row", "column", "element":
        steps = [fetch("%a", "x", (3, 1)), fetch_pair("%b", "mul", "y", (3, 1), "x", (3, 1), mode)]
        steps.append(apply("%c", "add", "%a", "%b"))
        add(f"mul_onto_{mode}", x + y * repeated(x, mode), steps, group=3)
    code = three_times(map_tiles((2, 3), [fetch("%x", "x", (3, 1))], accumulate="%again"))
    program.result("summed", "fp32", (2, 3), code)
    expected.add("summed", 3 * x)
    expected.check(run(program))


def with_edges(values, edges):
    values.flat[: len(edges)] = as_bf16(edges)
    return values


UNARY = {
    "neg": np.negative,
    "abs": np.abs,
    "floor": np.floor,
    "ceil": np.ceil,
    "recip": np.reciprocal,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "exp": np.exp,
    "exp2": np.exp2,
    "log": np.log,
    "log2": np.log2,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "erf": np.vectorize(math.erf),
}
BINARY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "min": np.minimum,
    "max": np.maximum,
    "pow": np.power,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
}
precisions = pytest.mark.parametrize(
    "wide, approximate, tolerance",
    [(True, False, 1e-5), (True, True, 8e-3), (False, False, 4e-3)],
    ids=["accurate", "approximate", "narrow"],
)


def add_function(program, name, function, buffers, *scalars):
    steps = [fetch(f"%x{i}", buffer, (0, 0), i) for i, buffer in enumerate(buffers)]
    steps.append(apply("%y", function, *(f"%x{i}" for i in range(len(buffers))), *scalars))
    program.result(name, "fp32", (1, 1), map_tiles((1, 1), steps, len(buffers)))


def exactly(function, *inputs, wide=True):
    with np.errstate(all="ignore"):
        values = function(*inputs).astype(np.float32)
    # The packer may turn a narrow register's NaN into an infinity, so those lanes go unchecked.
    return values if wide else np.ma.masked_where(np.isnan(values), values)


@precisions
def test_functions_of_one_input(run, wide, approximate, tolerance):
    program, expected = Program(wide, approximate), Expected()
    x = reals(1, 32, 32, -1, 1) * 2.0 ** integers(2, 32, 32, -8, 6)
    finite = with_edges(x.copy(), [0, 1, -1, 0.5, -0.5, 4, 88, 89, -87, -125, 200, -1000])
    extreme = with_edges(x.copy(), [*finite.flat[:12], INF, -INF, 1e30, -1e30, 1e-30, 2**24])
    program.block("finite", finite, "bf16")
    program.block("extreme", extreme, "bf16")
    for name, function in UNARY.items():
        is_periodic = name in ("sin", "cos")
        add_function(program, name, name, ["finite" if is_periodic else "extreme"])
        values = exactly(function, finite if is_periodic else extreme, wide=wide)
        expected.add(name, values, tolerance, 1e-6 if is_periodic else 1e-37)
    for name in "exp", "exp2":
        steps = [fetch("%x", "extreme", (0, 0)), apply("%y", "mul", "%x", f32(-0.25))]
        steps.append(apply("%z", name, "%y"))
        program.result(f"scaled_{name}", "fp32", (1, 1), map_tiles((1, 1), steps))
        expected.add(f"scaled_{name}", exactly(UNARY[name], extreme * -0.25), tolerance, 1e-37)
    expected.check(run(program))


@precisions
def test_functions_of_several_inputs(run, wide, approximate, tolerance):
    program, expected = Program(wide, approximate), Expected()
    pairs = [*itertools.product([1, -1, 2, -3, 0.5], repeat=2), (0, 2), (2, 0), (-2, 0)]
    pairs += [(INF, 2), (-INF, 2), (2, INF), (2, -INF)]
    a = with_edges(reals(1, 32, 32, -4, 4), [pair[0] for pair in pairs])
    b = with_edges(reals(2, 32, 32, -4, 4), [pair[1] for pair in pairs])
    p, q = integers(3, 32, 32, 0, 1), integers(4, 32, 32, 0, 1)
    poisoned = np.where(p, a, np.where(q, NAN, -INF))
    for name, values in {"a": a, "b": b, "p": p, "q": q, "poisoned": poisoned}.items():
        program.block(name, values, "bf16")
    for name, function in BINARY.items():
        add_function(program, name, name, ["a", "b"])
        expected.add(name, exactly(function, a, b, wide=wide), tolerance, 1e-37)
    for name in "add", "sub", "mul", "div":
        add_function(program, f"{name}_scalar", name, ["a"], f32(-0.3))
        expected.add(f"{name}_scalar", exactly(BINARY[name], a, np.float32(-0.3)), tolerance)
    for name in "eq", "ne", "lt", "le":
        add_function(program, f"{name}_itself", name, ["a", "a"])
        expected.add(f"{name}_itself", exactly(BINARY[name], a, a))
    for name in "and", "or", "xor":
        add_function(program, name, name, ["p", "q"])
        expected.add(name, exactly(getattr(np, f"logical_{name}"), p, q))
    add_function(program, "not", "not", ["p"])
    expected.add("not", 1 - p)
    add_function(program, "select", "select", ["p", "poisoned", "b"])
    expected.add("select", np.where(p, a, b))
    splat = f"%x = df.splat {f32(-INF)} {{slot = 0}}"
    program.result("splat", "fp32", (1, 1), map_tiles((1, 1), [splat]))
    expected.add("splat", np.full((32, 32), -INF))
    expected.check(run(program))


@both_widths
def test_functions_of_a_part(run, wide):
    program, expected = Program(wide), Expected()
    x, y = integers(1, 32, 32, -9, 9), integers(2, 32, 32, -9, 9)
    program.block("x", x, "bf16")
    program.block("y", y, "bf16")
    steps = [
        fetch("%x", "x", (0, 0)),
        fetch("%y", "y", (0, 0), 1),
        apply("%z", "mul", "%y", f32(2)),
    ]
    code = map_tiles((1, 1), [*steps, apply("%w", "sub", "%x", "%z")], 2)
    for mode, (rows, columns) in {"row": (1, 32), "column": (32, 1), "element": (1, 1)}.items():
        program.result(mode, "fp32", (1, 1), code.replace("{shape", f'{{mode = "{mode}", shape'))
        expected.add(mode, (x - 2 * y)[:rows, :columns])
    expected.check(run(program))


@both_widths
def test_masks(run, wide):
    program, expected = Program(wide), Expected()
    x = integers(1, 64, 96, 1, 9)
    program.block("x", x, "bf16")
    row, column = np.indices(x.shape)
    lines = [(-1, -1, 1), (20, 1, -1), (-37, 1, 0), (50, 0, -1), (-9000, 301, -7), (0, 0, 0)]
    for index, (position, down, across) in enumerate(lines):
        fill = -INF if index % 2 else 0.5
        mask = f"%y = df.mask %x from %at with {f32(fill)} {{strides = {array(down, across)}}}"
        code = map_tiles((2, 3), [fetch("%x", "x", (3, 1)), mask], group=2)
        code = f"%at = arith.constant {position} : i32\n{code}".replace("%at", f"%at{index}")
        program.result(f"masked{index}", "fp32", (2, 3), code)
        kept = position + row * down + column * across < 0
        expected.add(f"masked{index}", np.where(kept, x, fill))
    expected.check(run(program))


@both_widths
def test_products_and_hidden_tiles_in_maps(run, wide):
    program, expected = Program(wide, approximate=True), Expected()
    a, b, c = (integers(seed, 64, 128, -1, 1) for seed in range(3))
    row, column = np.indices(a.shape)
    shown = column // 32 <= row // 32 + 1
    line = f"from %cm33 {{strides = {array(-1, 1)}"
    square = integers(3, 128, 128, -1, 1)
    for name, values in {"a": a, "b": b, "c": c, "square": square, "low": -abs(a)}.items():
        program.block(name, values, "bf16")

    def product(options, tail="{"):
        tail += ", " * (tail != "{")
        return f"%p = df.fetch_product @a[%c0], @square[%c0] {tail}depth = 4, {options}}}"

    def add(name, values, steps, registers=1, group=4, tolerance=0):
        program.result(name, "fp32", (2, 4), map_tiles((2, 4), steps, registers, group))
        expected.add(name, values, tolerance)

    onto = [fetch_pair("%x", "mul", "b", (4, 1), "c", (4, 1)), product("width = 4, slot = 0")]
    add("onto", b * c + a @ square, [*onto, apply("%y", "add", "%x", "%p")])
    beside = [fetch("%x", "b", (4, 1)), product("width = 2, slot = 1")]
    add("beside", b - a @ square, [*beside, apply("%y", "sub", "%x", "%p")], 2, 2)
    add("shallow", (a * shown) @ square, [product("width = 2, slot = 0", line)])
    hide = f"df.hide {line}, fill = 0xFFF0000000000000 : f64}}"
    turned = product("width = 1, slot = 0, transpose_rhs")
    add("hidden", np.where(shown, a @ square.T, -INF), [hide, turned])

    powers = [f"df.hide {line}, fill = 0.0 : f64}}", fetch("%x", "low", (4, 1))]
    powers.append('%y = df.apply "exp" %x {falls} : !df.register')
    code = map_tiles((2, 4), powers, group=2).replace("{shape", "{row_sums = @sums, shape")
    program.buffer("sums", "fp32", 2)
    code = f"df.reserve @sums, %c2\n{code}\ndf.push @sums, %c2"
    program.result("powers", "bf16", (2, 4), code)
    program.hold("@sums, %c2")
    program.result("sums_of_rows", "fp32", (2, 1), map_tiles((2, 1), [fetch("%x", "sums", (1, 0))]))
    values = np.exp(-abs(a)) * shown
    expected.add("powers", values, 8e-3)
    expected.add("sums_of_rows", values.reshape(64, 4, 32).sum(axis=1), 1.6e-2)
    expected.check(run(program))


def test_fills(run):
    program, expected = Program(), Expected()
    x = integers(1, 64, 64, 1, 3)
    for index, (format, rows, columns, value) in enumerate(
        [("bf16", 33, 17, -2.5), ("fp32", 5, 63, 7.0), ("bfp8", 48, 3, 0.0), ("bfp4", 21, 37, 0.0)]
    ):
        program.block(f"x{index}", x, format, fill=(rows, columns, value))
        program.result(
            format, "bf16", (2, 2), map_tiles((2, 2), [fetch("%x", f"x{index}", (2, 1))])
        )
        values = np.full_like(x, value)
        values[:rows, :columns] = x[:rows, :columns]
        expected.add(format, values)
    expected.check(run(program))


@both_widths
def test_relayouts(run, wide):
    """Rows become tiles, are added to tiles of another format, and become rows again."""
    program, expected = Program(wide), Expected()
    x, y = integers(1, 64, 96, -99, 99), integers(2, 64, 96)
    program.block("y", y, "bfp8")
    for format in "bf16", "fp32":
        source, tiled, summed, rows = (f"{name}_{format}" for name in ("x", "tiled", "sum", "rows"))
        program.storage(source, x, format, "rows")
        program.storage(rows, np.zeros_like(x), format, "rows", written=True)
        for name, layout in (source, "rows"), (tiled, "tiles"), (summed, "tiles"), (rows, "rows"):
            program.buffer(name, format, 6, layout)
        program.reader += [
            f"df.reserve @{source}, %c6",
            f"df.read_span @{source}[%c0], @{source}[%c0], %c6144 : i32",
            "df.await_reads",
            f"df.push @{source}, %c6",
        ]
        program.compute.append(f"df.tilize @{source} into @{tiled} {{shape = {array(2, 3)}}}")
        program.hold(f"@{tiled}, %c6")
        program.compute += [
            f"df.reserve @{summed}, %c6",
            map_tiles((2, 3), [fetch_pair("%x", "add", tiled, (3, 1), "y", (3, 1))]).replace(
                "OUT", summed
            ),
            f"df.push @{summed}, %c6",
            f"df.untilize @{summed} into @{rows} {{shape = {array(2, 3)}}}",
        ]
        program.writer += [
            f"df.wait @{rows}, %c6",
            f"df.write_span @{rows}[%c0], @{rows}[%c0], %c6144 : i32",
            "df.await_writes",
            f"df.pop @{rows}, %c6",
        ]
        expected.add(rows, x + y)
        program.result(tiled, "fp32", (2, 3), map_tiles((2, 3), [fetch("%x", tiled, (3, 1))]))
        expected.add(tiled, x)
    expected.check(run(program))


@pytest.mark.parametrize("format", ["bf16", "fp32"])
def test_spans_and_elements(run, format):
    program, expected = Program(), Expected()
    x, out = reals(1, 3, 1501), np.full((100, 37), 5.0)
    program.storage("x", x, format, "rows")
    program.storage("out", out, format, "rows", written=True)
    program.buffer("rows", format, 3, "rows")
    held = np.full(3072, -1.5)
    program.reader += ["df.reserve @rows, %c3", "df.fill_span @rows[%c0], %c3072 {value = -1.5}"]
    for offset, position, count in (0, 0, 9), (35, 35, 7), (3, 50, 1), (77, 64, 2900), (5, 5, 0):
        program.reader.append(f"df.read_span @x[%c{offset}], @rows[%c{position}], %c{count} : i32")
        held[position : position + count] = x.flat[offset : offset + count]
    program.reader += [
        "df.await_reads",
        "%v = df.load_element @x[%l1777] : i64 -> f32",
        "df.set_element @rows[%c11], %v",
        "df.push @rows, %c3",
    ]
    held[11] = x.flat[1777]
    program.writer.append("df.wait @rows, %c3")
    for offset, position, count in (1, 1, 60), (70, 3, 1), (101, 62, 3000):
        program.writer.append(
            f"df.write_span @out[%c{offset}], @rows[%c{position}], %c{count} : i32"
        )
        out.flat[offset : offset + count] = held[position : position + count]
    program.writer += [
        "%v = df.get_element @rows[%c37]",
        "df.store_element @out[%c3699], %v : i32, f32",
        "df.await_writes",
        "df.pop @rows, %c3",
    ]
    out.flat[3699] = held[37]
    expected.add("out", out)
    expected.check(run(program))


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


INTEGER_OPERATIONS = {
    "addi": lambda a, b: a + b,
    "subi": lambda a, b: a - b,
    "muli": lambda a, b: a * b,
    "divsi": truncated,
    "remsi": lambda a, b: a - truncated(a, b) * b,
    "floordivsi": lambda a, b: a // b,
    "ceildivsi": lambda a, b: -(-a // b),
    "minsi": min,
    "maxsi": max,
    "andi": lambda a, b: a & b,
    "ori": lambda a, b: a | b,
    "xori": lambda a, b: a ^ b,
}


@pytest.mark.parametrize("bits", [32, 64])
def test_integer_arithmetic(run, bits):
    program, expected, kind = Program(), Expected(), f"i{bits}"
    pairs = list(itertools.product([7, -7, 0, 2 ** (bits - 1) - 1], [2, -3, 127]))
    program.storage("a", np.array([[a for a, _ in pairs]]), kind, "rows")
    program.storage("b", np.array([[b for _, b in pairs]]), "i8", "rows")
    program.writer += [
        f"scf.for %i = %c0 to %c{len(pairs)} step %c1 : i32 {{",
        f"%a = df.load_element @a[%i] : i32 -> {kind}",
        f"%b = df.load_element @b[%i] : i32 -> {kind}",
    ]
    for name, function in INTEGER_OPERATIONS.items():
        program.storage(name, np.zeros((1, len(pairs))), kind, "rows", written=True)
        program.writer += [
            f"%{name} = arith.{name} %a, %b : {kind}",
            f"df.store_element @{name}[%i], %{name} : i32, {kind}",
        ]
        half = 2 ** (bits - 1)
        expected.add(name, np.array([[(function(*p) + half) % (2 * half) - half for p in pairs]]))
    program.writer.append("}")
    expected.check(run(program))


def test_float_arithmetic_and_carried_values(run):
    program, expected = Program(), Expected()
    x = np.array([[1.5, -4, NAN, INF, 0.25, -INF, 3]])
    program.storage("x", x, "fp32", "rows")
    program.storage("out", np.zeros((1, 9)), "fp32", "rows", written=True)
    program.writer.append(f"""
        %scale = df.parameter "scale" {{value = 0.5}}
        %r:2 = scf.for %i = %c0 to %c7 step %c1 iter_args(%a = %c0, %b = %c1) -> (i32, i32) : i32 {{
          %x = df.load_element @x[%i] : i32 -> f32
          %below = arith.cmpf olt, %x, {f32(2)} : f32
          %y = scf.if %below -> f32 {{
            %m = arith.mulf %x, %scale : f32
            %n = arith.maximumf %m, {f32(-8)} : f32
            scf.yield %n : f32
          }} else {{
            %m = arith.minnumf %x, {f32(10)} : f32
            %n = arith.divf %m, {f32(-4)} : f32
            scf.yield %n : f32
          }}
          df.store_element @out[%i], %y : i32, f32
          %sum = arith.addi %a, %b : i32
          scf.yield %b, %sum : i32, i32
        }}
        %fibonacci = arith.sitofp %r#0 : i32 to f32
        df.store_element @out[%c7], %fibonacci : i32, f32""")
    expected.add("out", np.array([[0.75, -2, -2.5, -2.5, 0.125, -8, -0.75, 13, 0]]))
    expected.check(run(program))


@pytest.mark.parametrize("thread", ["reader", "writer"])
def test_multicast_from_each_member(run, thread):
    """Each of 3 x 2 cores in turn sends a tile to the others, and all store what they get."""
    program, expected = Program(cores=(3, 2)), Expected()
    x = integers(1, 32, 192)
    program.storage("x", x, "bf16")
    program.storage("out", np.zeros((192, 192)), "bf16", written=True)
    program.buffer("shared", "bf16", 2)
    program.declarations += ["df.semaphore @ready", "df.semaphore @valid"]
    one, group = f"%c1 by %c1 {{block = {array(1, 1)}}}", f"extent = {array(3, 2)}"
    start = """
        %x = df.coordinate 0
        %y = df.coordinate 1
        %first = arith.muli %y, %c3 : i32
        %core = arith.addi %first, %x : i32
        scf.for %turn = %c0 to %c6 step %c1 : i32 {"""
    getattr(program, thread).append(f"""{start}
          %sends = arith.cmpi eq, %turn, %core : i32
          df.reserve @shared, %c1
          scf.if %sends {{
            df.read_tiles @x[%c0, %c0, %turn], @shared, {one}
            df.await_reads
            df.semaphore_wait @ready, 5
            df.semaphore_set @ready, 0
            df.semaphore_set @valid, 1
            df.multicast @shared to [%c0, %c0] {{tiles = 1, {group}}}
            df.signal_group @valid to [%c0, %c0] {{{group}}}
          }} else {{
            %sender_x = arith.remsi %turn, %c3 : i32
            %sender_y = arith.divsi %turn, %c3 : i32
            df.semaphore_set @valid, 0
            df.signal @ready at [%sender_x, %sender_y]
            df.semaphore_wait @valid, 1
          }}
          df.push @shared, %c1
        }}""")
    getattr(program, "writer" if thread == "reader" else "reader").append(f"""{start}
          df.wait @shared, %c1
          df.write_tiles @out[%c0, %core, %turn], @shared, {one}
          df.await_writes
          df.pop @shared, %c1
        }}""")
    expected.add("out", np.tile(x, (6, 1)))
    expected.check(run(program))
