"""What both printers share: lines of MLIR, and the arith and math operations."""

import contextlib
import math

from values import INTEGER_BITS, ROUNDING

FLOAT_OPS = {"min": "arith.minnumf", "max": "arith.maxnumf", "neg": "arith.negf"}
FLOAT_OPS |= {op: f"arith.{op}f" for op in ("add", "sub", "mul", "div")} | {"abs": "math.absf"}
INTEGER_OPS = {op: f"arith.{op}i" for op in ("add", "sub", "mul", "and", "or", "xor")}
INTEGER_OPS |= {op: f"arith.{op}si" for op in ("div", "rem", "min", "max", "shr")}
INFINITIES = {"f32": 0x7F800000, "f16": 0x7C00, "bf16": 0x7F80}


def literal(number, type):
    if type not in ROUNDING:
        return str(int(number))
    if math.isinf(number):
        sign = (number < 0) << (31 if type == "f32" else 15)
        return f"0x{INFINITIES[type] | sign:X}"
    return f"{number:.6e}"


def identity(combiner, type):
    if combiner == "add":
        return 0
    largest = math.inf if type in ROUNDING else 2 ** (INTEGER_BITS[type] - 1) - 1
    return largest if combiner == "min" else -largest


def op_name(op, type):
    return FLOAT_OPS.get(op, f"math.{op}") if type in ROUNDING else INTEGER_OPS[op]


def cast_name(source, target):
    if source in ROUNDING:
        return "fptosi" if target not in ROUNDING else "extf" if target == "f32" else "truncf"
    if target in ROUNDING:
        return "uitofp" if source == "i1" else "sitofp"
    if source == "i1":
        return "extui"
    return "extsi" if INTEGER_BITS[source] < INTEGER_BITS[target] else "trunci"


class Printer:
    def __init__(self):
        self.lines = []
        self.depth = 1
        self.names = 0
        self.scalars = {}  # parameters, by name: their type and value

    def fresh(self):
        self.names += 1
        return f"%{self.names}"

    def say(self, text):
        self.lines.append("  " * self.depth + text)

    def let(self, text):
        name = self.fresh()
        self.say(f"{name} = {text}")
        return name

    @contextlib.contextmanager
    def region(self, opening, closing="}"):
        self.say(opening)
        self.depth += 1
        yield
        self.depth -= 1
        self.say(closing)

    def parameter(self, name, type, number):
        self.scalars[name] = type, number
        return f"%{name}"

    def leaf(self, value):
        if value.op == "constant":
            return self.let(f"arith.constant {literal(value.detail, value.type)} : {value.type}")
        return self.parameter(f"s{len(self.scalars)}", value.type, value.detail)

    def elementwise(self, value, operands, spell):
        """`spell` gives the type of a block of some element type."""
        source, listed = value.inputs[0].type, ", ".join(operands)
        if value.op == "cast":
            if {source, value.type} == {"f16", "bf16"}:
                listed = self.let(f"arith.extf {listed} : {spell(source)} to {spell('f32')}")
                source = "f32"
            name = cast_name(source, value.type)
            return self.let(f"arith.{name} {listed} : {spell(source)} to {spell(value.type)}")
        if value.op == "compare":
            signed = "" if value.detail in ("eq", "ne") else "s"
            test = f"cmpf o{value.detail}" if source in ROUNDING else f"cmpi {signed}{value.detail}"
            return self.let(f"arith.{test}, {listed} : {spell(source)}")
        if value.op == "select":
            return self.let(f"arith.select {listed} : {spell('i1')}, {spell(value.type)}")
        return self.let(f"{op_name(value.op, value.type)} {listed} : {spell(value.type)}")
