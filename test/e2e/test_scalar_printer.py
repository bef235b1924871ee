"""Random integer programs, printed as C and simulated, against their definition. The printer folds
and picks operators by range, so the inputs mix constants, loop variables and loaded values."""

import functools
import operator
import pathlib
import random
import sys

import numpy as np
import pytest

sys.path.append(str(pathlib.Path(__file__).parents[1] / "kernels"))
from cases import INTEGER_OPERATIONS  # noqa: E402
from per_core import BUILD, Program, call  # noqa: E402

STEPS = range(-4, 11, 3)
ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}


def wrapped(value, bits):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def operations(bits):
    def unsigned(function):
        return lambda a, b: function(a % 2**bits, b % 2**bits)

    def shift(function):
        return lambda a, b: function(a, range(bits).index(b))  # refuses any other amount

    return INTEGER_OPERATIONS | {
        "divui": unsigned(operator.floordiv),
        "remui": unsigned(operator.mod),
        "ceildivui": unsigned(lambda a, b: -(-a // b)),
        "minui": unsigned(min),
        "maxui": unsigned(max),
        "shli": shift(operator.lshift),
        "shrsi": shift(operator.rshift),
        "shrui": shift(lambda a, b: a % 2**bits >> b),
    }


def draw(rng, values, name, bits):
    """Lines that define `name` from earlier values, and what it is at each step."""
    a, b, c, d = (rng.choice(list(values)) for _ in range(4))
    kind, other = f"i{bits}", f"i{96 - bits}"
    if rng.random() < 0.75:
        operation, function = rng.choice(list(operations(bits).items()))
        results = map(function, values[a], values[b])
        return f"{name} = arith.{operation} {a}, {b} : {kind}", results
    if rng.random() < 0.25:
        sign = rng.choice("su")
        there, back = (f"ext{sign}i", "trunci")[:: 1 if bits == 32 else -1]
        code = f"{name}_ = arith.{there} {a} : {kind} to {other}\n"
        code += f"{name} = arith.{back} {name}_ : {other} to {kind}"
        return code, (wrapped(x, 32) if sign == "s" else x % 2**32 for x in values[a])
    sign, (order, holds) = rng.choice("su"), rng.choice(list(ORDERS.items()))
    key = (lambda x: x) if sign == "s" else (lambda x: x % 2**bits)
    code = f"{name}_ = arith.cmpi {sign}{order}, {a}, {b} : {kind}\n"
    code += f"{name} = arith.select {name}_, {c}, {d} : {kind}"
    rows = zip(values[a], values[b], values[c], values[d], strict=True)
    return code, (x if holds(key(p), key(q)) else y for p, q, x, y in rows)


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("seed", range(3))
def test_random_programs(seed, bits, tmp_path):
    rng, program, kind = random.Random(seed), Program(), f"i{bits}"
    loaded = [rng.randrange(-(2 ** (bits - 1)), 2 ** (bits - 1)) for _ in STEPS]
    program.storage("loaded", np.array([loaded]), kind, "rows")
    prefix = "%c" if bits == 32 else "%l"
    seeds = {"%i": list(STEPS), "%n": list(range(len(STEPS))), "%x": loaded}
    for constant in 0, 1, -1, 2, 3, -5, 31, 2 ** (bits - 1) - 1:
        seeds[prefix + str(constant).replace("-", "m")] = [constant] * len(STEPS)
    program.writer.append(f"""
        scf.for %i = {prefix}m4 to {prefix}11 step {prefix}3 : {kind} {{
          %from_zero = arith.addi %i, {prefix}4 : {kind}
          %n = arith.divsi %from_zero, {prefix}3 : {kind}
          %x = df.load_element @loaded[%n] : {kind} -> {kind}""")
    expected = []
    for chain in range(120):
        values = dict(seeds)
        while len(values) < len(seeds) + 6:
            name = f"%v{chain}_{len(values)}"
            recent = dict(rng.sample(list(seeds.items()), 3) + list(values.items())[len(seeds) :])
            code, results = draw(rng, recent, name, bits)
            try:
                values[name] = [wrapped(result, bits) for result in results]
            except (ZeroDivisionError, ValueError):
                continue
            program.writer.append(code)
            if rng.random() < 0.5:
                program.writer += [
                    f"{name}_at = arith.addi %n, {prefix}{len(expected) * len(STEPS)} : {kind}",
                    f"df.store_element @out[{name}_at], {name} : {kind}, {kind}",
                ]
                expected.append(values[name])
    program.writer.append("}")
    program.storage("out", np.zeros((len(expected), len(STEPS))), kind, "rows", written=True)
    launch = functools.partial(call, BUILD / "test/simulate_folder", "wormhole-n150")
    assert program.run("wormhole-n150", tmp_path, launch)["out"].tolist() == expected
