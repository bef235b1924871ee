"""Values over named dimensions, each with its range and a bound on its relative error.

A constructor raises Unfit rather than make a value that rounding could move by more than
MOST_ERROR, so a mismatch is never cancellation. Only exact values are compared or truncated.
"""

import math
from dataclasses import dataclass, field

# What one operation may lose. A chip may hold fp16 as bf16, and reads ten bits of an fp32.
ROUNDING = {"f32": 2**-10, "f16": 2**-8, "bf16": 2**-8}
INTEGER_BITS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64}
MOST_ERROR = 0.011
LARGEST = 4096
EXACT_STEPS = 256  # bf16 holds this many multiples of a power of two


class Unfit(Exception):
    """The value would be ill conditioned, or outside a function's domain."""


def require(condition):
    if not condition:
        raise Unfit


@dataclass(frozen=True, order=True)
class Dim:
    rank: int  # dimensions of a block come in this order
    name: str
    size: int
    block: int
    walk: str  # "grid", "loop", "whole", or "program" for one index a program
    masked: bool


@dataclass(eq=False)
class Value:
    op: str
    type: str
    inputs: tuple = ()
    low: float = 0
    high: float = 1
    step: float = 0  # if not 0, the value is exactly a multiple of this
    error: float = 0
    detail: object = None
    dims: tuple = field(default=None)

    def __post_init__(self):
        if self.dims is None:
            self.dims = tuple(sorted({dim for value in self.inputs for dim in value.dims}))
        if self.is_float:
            if self.step and self.peak > EXACT_STEPS * self.step:
                self.step = 0
                self.error += ROUNDING[self.type]
            require(self.error <= MOST_ERROR and 2**-6 <= self.peak <= LARGEST or self.step)
        elif self.type != "i1":
            require(self.peak < 2 ** (INTEGER_BITS[self.type] - 1))
        require(len(self.dims) <= 3)

    @property
    def is_float(self):
        return self.type in ROUNDING

    @property
    def peak(self):
        return max(-self.low, self.high)

    @property
    def has_one_sign(self):
        return self.low >= 0 or self.high <= 0

    def below(self):
        """This value and all that it is made of."""
        found, waiting = {self: None}, [self]
        while waiting:
            fresh = [value for value in waiting.pop().inputs if value not in found]
            found.update(dict.fromkeys(fresh))
            waiting += fresh
        return list(found)


def constant(number, type="i32", parameter=False):
    step = 1 if number == int(number) else 0.25
    return Value(
        "parameter" if parameter else "constant", type, (), number, number, step, 0, number
    )


def index(dim):
    return Value("index", "i32", (), 0, dim.size - 1, 1, detail=dim, dims=(dim,))


def load(tensor, indices, mask=None, fill=None):
    """The inputs are the indices, then any mask and fill."""
    fill = fill and cast(fill, tensor.type)
    storage = tensor.base or tensor
    low, high, step, error = storage.low, storage.high, storage.step, 0
    if mask:
        other = fill or constant(0)
        low, high = min(low, other.low), max(high, other.high)
        step, error = min(step, other.step), other.error
    inputs = (*indices, *filter(None, [mask, mask and fill]))
    return Value("load", tensor.type, inputs, low, high, step, error, tensor)


def cast(a, type):
    if a.type == type:
        return a
    if type not in ROUNDING:
        require(a.step)
        return Value("cast", type, (a,), math.trunc(a.low), math.trunc(a.high), 1)
    error = 0 if a.step or type == "f32" else a.error + ROUNDING[type]
    return Value("cast", type, (a,), a.low, a.high, a.step, max(error, a.error))


def rounded(op, inputs, ends, error):
    type = inputs[0].type
    return Value(op, type, inputs, min(ends), max(ends), 0, error + ROUNDING[type])


def add(a, b, op="add"):
    low, high = (b.low, b.high) if op == "add" else (-b.high, -b.low)
    ends = a.low + low, a.high + high
    if a.step and b.step:
        require(not a.is_float or max(a.peak, b.peak) <= 1024 * min(a.step, b.step))
        return Value(op, a.type, (a, b), *ends, min(a.step, b.step))
    if min(a.low, low) >= 0 or max(a.high, high) <= 0:
        return rounded(op, (a, b), ends, max(a.error, b.error))
    require(ends[0] > 0 or ends[1] < 0)
    return rounded(op, (a, b), ends, (a.peak * a.error + b.peak * b.error) / min(map(abs, ends)))


def products(a, b):
    return [x * y for x in (a.low, a.high) for y in (b.low, b.high)]


def binary(op, a, b):
    b = cast(b, a.type)
    if op in ("add", "sub"):
        return add(a, b, op)
    if op in ("min", "max"):
        pick = min if op == "min" else max
        ends = pick(a.low, b.low), pick(a.high, b.high)
        return Value(op, a.type, (a, b), *ends, min(a.step, b.step), max(a.error, b.error))
    if op == "mul" and a.step and b.step:
        return Value(op, a.type, (a, b), min(products(a, b)), max(products(a, b)), a.step * b.step)
    if op == "mul":
        return rounded(op, (a, b), products(a, b), a.error + b.error)
    if a.is_float:
        require(op == "div" and (b.low >= 0.1 or b.high <= -0.1))
        ends = [x / y for x in (a.low, a.high) for y in (b.low, b.high)]
        return rounded(op, (a, b), ends, a.error + b.error + ROUNDING["f32"])
    if op in ("div", "rem", "shr"):
        require(b.low > 0 and (op != "shr" or b.high < 8))
        peak = (
            min(a.peak, b.high - 1) if op == "rem" else a.peak // b.low if op == "div" else a.peak
        )
        return Value(op, a.type, (a, b), -peak if a.low < 0 else 0, peak, 1)
    ceiling = 2 ** int(max(a.peak, b.peak)).bit_length()
    return Value(op, a.type, (a, b), -ceiling if min(a.low, b.low) < 0 else 0, ceiling - 1, 1)


# Each rises over its domain. The last column is how much it magnifies a relative error there.
FUNCTIONS = {
    "exp": (math.exp, -4, 3, 4),
    "exp2": (lambda x: 2**x, -4, 4, 3),
    "log": (math.log, 2, LARGEST, 1.5),
    "log2": (math.log2, 2, LARGEST, 1.5),
    "sqrt": (math.sqrt, 0, LARGEST, 0.5),
    "rsqrt": (lambda x: x**-0.5, 0.1, LARGEST, 0.5),
    "sin": (math.sin, 0.25, 1.5, 1),
    "cos": (math.cos, 0, 1, 1.6),
    "tanh": (math.tanh, -8, 8, 1),
    "erf": (math.erf, -8, 8, 1),
}


def unary(op, a):
    if op == "neg":
        return Value(op, a.type, (a,), -a.high, -a.low, a.step, a.error)
    if op == "abs":
        return Value(op, a.type, (a,), max(a.low, -a.high, 0), a.peak, a.step, a.error)
    if op in ("floor", "ceil"):
        require(a.step)
        return Value(op, a.type, (a,), math.floor(a.low), math.ceil(a.high), 1)
    function, least, most, gain = FUNCTIONS[op]
    require(least <= a.low and a.high <= most)
    ends = function(a.low), function(a.high)
    return rounded(op, (cast(a, "f32"),), ends, gain * a.error + ROUNDING["f32"])


def compare(predicate, a, b):
    b = cast(b, a.type)
    require(a.step and b.step)
    return Value("compare", "i1", (a, b), step=1, detail=predicate)


def logic(op, a, b):
    return Value(op, "i1", (a, b), step=1) if a and b else a or b


def select(condition, a, b):
    b = cast(b, a.type)
    ends = min(a.low, b.low), max(a.high, b.high)
    inputs = condition, a, b
    return Value("select", a.type, inputs, *ends, min(a.step, b.step), max(a.error, b.error))


def hide(a, condition, combiner, over):
    """Puts an infinity where a minimum or maximum should not look. Its first element stays."""
    start = None
    for dim in over:
        start = logic("and", start, compare("eq", index(dim), constant(0)))
    infinity = math.inf if combiner == "min" else -math.inf
    inputs = logic("or", condition, start), a, Value("constant", a.type, step=1, detail=infinity)
    return Value("select", a.type, inputs, a.low, a.high, a.step, a.error)


def without(dims, dropped):
    return tuple(dim for dim in dims if dim not in dropped)


def reduce(combiner, a, over):
    """`over` has one dimension, or two."""
    require(set(over) <= set(a.dims))
    detail, dims = (combiner, over), without(a.dims, over)
    if combiner != "add":
        return Value("reduce", a.type, (a,), a.low, a.high, a.step, a.error, detail, dims)
    count = math.prod(dim.size for dim in over)
    if not a.is_float:
        a = cast(a, "i64" if a.type == "i64" else "i32")
        return Value("reduce", a.type, (a,), a.low * count, a.high * count, 1, 0, detail, dims)
    # A sum of a whole tile passes through 16 bits.
    require(a.has_one_sign or (a.step and dims and all(dim.size > 1 for dim in dims)))
    error = a.error + ROUNDING["bf16"]
    ends = a.low * count, a.high * count
    return Value("reduce", "f32", (cast(a, "f32"),), *ends, 0, error, detail, dims)


def dot(a, b, over):
    require(a.type == b.type and ((a.step and b.step) or (a.has_one_sign and b.has_one_sign)))
    ends = [over.size * product for product in products(a, b)]
    error = sum(0 if x.step else x.error + ROUNDING["bf16"] for x in (a, b)) + ROUNDING["f32"]
    dims = without(sorted({*a.dims, *b.dims}), [over])
    return Value("dot", "f32", (a, b), min(ends), max(ends), 0, error, ("add", (over,)), dims)


def scan(a, along):
    require(a.has_one_sign and along in a.dims and along.walk == "whole")
    ends = [a.low, a.high, a.low * along.size, a.high * along.size]
    error = a.error + ROUNDING["bf16"]
    return Value("scan", "f32", (cast(a, "f32"),), min(ends), max(ends), 0, error, along)


def decay(a, over):
    """The last of `state = state / 2 + a`, one index of `over` at a time."""
    require(a.low >= 0 and over in a.dims)
    error, dims = a.error + 3 * ROUNDING["f32"], without(a.dims, [over])
    return Value("decay", "f32", (cast(a, "f32"),), a.low, 2 * a.high, 0, error, over, dims)
