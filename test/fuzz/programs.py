"""Random programs: stores of random values, over a grid, with the tensors that they need."""

import itertools
import math
import random
from dataclasses import dataclass, field

import values as v
from values import Dim, Unfit, constant, require

SIZES = [1, 2, 3, 5, 7, 13, 16, 17, 31, 32, 32, 33, 37, 48, 63, 64, 64, 65, 67, 96]
LONG_SIZES = [127, 128, 129, 131, 256, 257, 1000, 1024, 1031]
FLOATS = ["f32", "f32", "f16", "bf16"]
INTEGERS = ["i32", "i32", "i64", "i16", "i8"]
PREDICATES = ["lt", "le", "gt", "ge", "eq", "ne"]


@dataclass(eq=False)
class Tensor:
    name: str
    type: str
    shape: list
    strides: list
    offset: int = 0
    base: "Tensor" = None
    # Contents are multiples of `step`, which every float type holds exactly.
    low: float = 0
    high: float = 0
    step: float = 1
    is_permutation: bool = False


@dataclass
class Store:
    tensor: Tensor
    indices: list
    value: v.Value
    mask: v.Value = None
    is_atomic: bool = False

    @property
    def parts(self):
        return [*self.indices, self.value, *filter(None, [self.mask])]


@dataclass
class Program:
    dims: list
    is_plain: bool  # it has only what linalg on slices can say
    stores: list = field(default_factory=list)

    @property
    def tensors(self):
        """Those that it uses, each view after its base."""
        used = [store.tensor for store in self.stores]
        for store in self.stores:
            used += [x.detail for part in store.parts for x in part.below() if x.op == "load"]
        return list(dict.fromkeys(x for tensor in used for x in (tensor.base, tensor) if x))

    @property
    def parameters(self):
        """The tensors, less the storages that are used only through views."""
        bases = {tensor.base for tensor in self.tensors}
        return [tensor for tensor in self.tensors if tensor not in bases]


def row_major(shape):
    return [math.prod(shape[i + 1 :]) for i in range(len(shape))]


class Generator:
    def __init__(self, seed, sizes):
        self.rng = random.Random(seed)
        self.sizes = sizes
        self.names = (f"t{number}" for number in itertools.count())
        self.made = []
        self.shared = []  # loads of what the program also stores
        self.inner_dims = 0
        self.program = Program([], self.chance(0.15))
        self.program.dims = self.outer_dims()

    def chance(self, probability):
        return self.rng.random() < probability

    def fancy(self, probability):
        return self.chance(probability) and not self.program.is_plain

    def pick(self, *choices):
        return self.rng.choice(choices)

    def first_fit(self, make, fallback):
        for _ in range(6):
            try:
                return make()
            except Unfit:
                continue
        return fallback()

    def dim(self, rank, name, size, walk):
        block = 1 if walk == "program" else self.pick(16, 16, 32, 32, 64, 128, 4, 8)
        if walk == "whole":
            block = max(2, 1 << (size - 1).bit_length())
        masked = bool(size % block) or (block > 1 and self.chance(0.5))
        return Dim(rank, name, size, block, walk, masked)

    def outer_dims(self):
        if self.chance(0.15):
            size = self.pick(*self.sizes, *LONG_SIZES * 2)
            return [self.dim(2, "n", size, self.pick("grid", "grid", "loop"))]
        batch = [self.dim(0, "b", self.pick(2, 3), "program")] if self.chance(0.15) else []
        return [
            *batch,
            self.dim(1, "m", self.pick(*self.sizes), self.pick("grid", "grid", "program", "whole")),
            self.dim(2, "n", self.pick(*self.sizes), self.pick("grid", "grid", "whole", "loop")),
        ]

    def inner_dim(self):
        self.inner_dims += 1
        walk = self.pick("loop", "whole")
        return self.dim(2 + self.inner_dims, f"k{self.inner_dims}", self.pick(*self.sizes), walk)

    def storage(self, type, shape, contents=None):
        if type in v.ROUNDING:
            usual = self.pick((-2, 2, 0.25), (0.5, 2, 0.125), (0.25, 1, 0.0625), (-4, 4, 1))
        else:
            usual = self.pick((-9, 9, 1), (0, 3, 1), (1, 100, 1))
        return Tensor(
            next(self.names), type, shape, row_major(shape), 0, None, *(contents or usual)
        )

    def view(self, base, shape, strides, offset):
        return Tensor(next(self.names), base.type, shape, strides, offset, base)

    def tensor(self, type, shape, contents=None):
        """Dense, transposed, or a window of a larger storage that may lie in another order."""
        if not shape or self.chance(0.55):
            return self.storage(type, shape or [1], contents)
        if self.chance(0.4):
            base = self.storage(type, shape[::-1], contents)
            return self.view(base, shape, base.strides[::-1], 0)
        order = list(range(len(shape)))
        if self.chance(0.4):
            self.rng.shuffle(order)
        steps = [self.pick(1, 1, 1, 1, 1, 2) for _ in shape]
        starts = [self.pick(0, 0, 0, 1, 3, 32 * (len(shape) < 3)) for _ in shape]
        outer = [
            starts[d] + shape[d] * steps[d] + self.pick(0, 0, 1, -shape[d] % 32) for d in order
        ]
        base = self.storage(type, outer, contents)
        pitches = [base.strides[order.index(d)] for d in range(len(shape))]
        strides = [pitch * step for pitch, step in zip(pitches, steps, strict=True)]
        offset = sum(pitch * start for pitch, start in zip(pitches, starts, strict=True))
        return self.view(base, shape, strides, offset)

    def subscript(self, dim):
        """An index along a dimension, the extent that it needs, and any mask."""
        at, size = v.index(dim), dim.size
        if not self.fancy(0.2):
            return at, size, None
        kind = self.pick("shift", "shift", "reverse", "wrap", "repeat", "gather", "gather")
        if kind == "shift":
            at = v.binary("add", at, constant(self.pick(-32, -3, -1, 1, 2, 32)))
            above, below = v.compare("ge", at, constant(0)), v.compare("lt", at, constant(size))
            return at, size, v.logic("and", above, below)
        if kind == "reverse":
            return v.binary("sub", constant(size - 1), at), size, None
        if kind == "wrap":
            period = self.pick(3, 8, 32, size)
            at = v.binary("add", at, constant(self.pick(0, 3)))
            return v.binary("rem", at, constant(period)), period, None
        if kind == "repeat":
            at = v.binary("div", at, constant(self.pick(2, 3, 32)))
            return at, at.high + 1, None
        rows, least = self.pick(1, 5, 40), self.pick(0, 0, -1)
        at = v.load(self.tensor(self.pick("i32", "i64"), [size], (least, rows - 1, 1)), [at])
        return at, rows, v.compare("ge", at, constant(0)) if least else None

    def load(self, dims, type):
        subscripts = [self.subscript(dim) for dim in dims]
        tensor = self.tensor(type, [extent for _, extent, _ in subscripts])
        mask = self.condition(dims, 0) if dims and self.fancy(0.2) else None
        for _, _, inside in subscripts:
            mask = v.logic("and", mask, inside)
        fill = self.pick(None, constant(0), constant(1), constant(-2))
        if mask and self.chance(0.1) and type in v.ROUNDING:
            fill = self.load(self.some_of(dims), type)
        return v.load(tensor, [at for at, _, _ in subscripts] or [constant(0)], mask, fill)

    def some_of(self, dims):
        return dims if self.chance(0.65) else tuple(dim for dim in dims if self.chance(0.5))

    def condition(self, dims, depth):
        def make():
            kind = self.pick("bound", "triangle", "data", "data", "integers", "both")
            predicate = self.pick(*PREDICATES)
            if kind == "both":
                sides = [self.condition(self.some_of(dims), depth - 1) for _ in range(2)]
                return v.logic(self.pick("and", "and", "or", "xor"), *sides)
            if kind == "data":
                a = self.real(self.some_of(dims), depth - 1)
                return v.compare(
                    predicate, a, self.pick(constant(1), self.leaf(self.some_of(dims)))
                )
            if kind == "integers":
                return v.compare(
                    predicate, self.integer(self.some_of(dims), depth - 1), constant(2)
                )
            require(len(dims) >= 1 + (kind == "triangle"))
            if kind == "bound":
                dim = self.pick(*dims)
                limit = constant(self.rng.randrange(dim.size + 1), parameter=self.chance(0.5))
                return v.compare(self.pick("lt", "ge"), v.index(dim), limit)
            row, column = map(v.index, self.rng.sample(dims, 2))
            return v.compare(predicate, v.binary("add", row, constant(self.pick(0, 0, 5))), column)

        return self.first_fit(make, lambda: v.compare("gt", self.load(dims, "f32"), constant(1)))

    def integer(self, dims, depth):
        def make():
            kind = self.pick(*["binary"] * 5, "select", "cast", "truth", "reduce")
            if kind == "cast":
                return v.cast(self.real(dims, depth - 1), self.pick(*INTEGERS))
            if kind == "truth":
                return v.cast(self.condition(dims, depth - 1), "i32")
            if kind == "reduce":
                return self.reduction(dims, depth, self.integer)
            a = self.integer(dims, depth - 1)
            b = self.pick(constant(self.pick(1, 2, 3, 7)), self.integer(self.some_of(dims), 0))
            if kind == "select":
                return v.select(self.condition(dims, depth - 1), a, b)
            op = self.pick("add", "sub", "mul", "div", "rem", "min", "max", "and", "xor", "shr")
            return v.binary(op, a, b)

        def leaf():
            shared = [x for x in self.shared if not x.is_float and x.dims == dims]
            if shared:
                return self.pick(*shared)
            if dims and self.chance(0.3):
                return v.index(self.pick(*dims))
            return self.load(dims, self.pick(*INTEGERS))

        return self.first_fit(make, leaf) if depth > 0 else leaf()

    def leaf(self, dims):
        known = [x for x in self.made + self.shared * 4 if x.is_float and x.dims == dims]
        if known and self.chance(0.7 if self.shared else 0.35):
            return self.pick(*known)
        if not dims and self.chance(0.7):
            return constant(self.pick(0.25, 0.5, 1.5, 2, 3, -1), "f32", self.chance(0.5))
        return self.load(dims, self.pick(*FLOATS))

    def reduction(self, dims, depth, make):
        """Over new dimensions, or over the program's own as in a softmax."""
        own = [dim for dim in self.program.dims if dim.walk != "program"]
        over = [self.pick(*own) if own and self.chance(0.6) else self.inner_dim()]
        if self.chance(0.15):
            over = own if len(own) == 2 else [*over, self.inner_dim()]
        inner = tuple(sorted({*dims, *over}))
        require(len(inner) <= 3 and math.prod(dim.size for dim in inner) <= 20000)
        a = make(inner, depth - 1)
        # Another program may already have stored there.
        if self.program.is_plain or any(dim.walk == "grid" for dim in over):
            require(not set(self.shared) & set(a.below()))
        combiner = self.pick("add", "add", "max", "min")
        if combiner != "add" and a.is_float and self.fancy(0.3):
            a = v.hide(a, self.condition(inner, 0), combiner, over)
        if combiner == "add" and a.is_float and not a.has_one_sign and self.chance(0.5):
            a = v.unary("abs", a)
        return v.reduce(combiner, a, tuple(over))

    def product(self, dims, depth):
        require(len(dims) >= 2 and all(dim.walk != "program" for dim in dims[-2:]))
        *batch, row, column = dims
        require(all(dim.walk == "program" for dim in batch))
        over, type = self.inner_dim(), self.pick(*FLOATS)
        sides = []
        for dim in (row, column):
            own = (*self.some_of(tuple(batch)), dim, over)
            side = self.real(own, depth - 1) if self.chance(0.3) else self.load(own, type)
            require({dim, over} <= set(side.dims))
            sides.append(v.cast(side, type))
        return v.dot(*sides, over)

    def operation(self, dims, depth):
        kinds = ["binary"] * 7 + ["unary", "reduce", "dot"] * 3 + ["select"] * 2
        kind = self.pick(*kinds, "cast", "integer", "ordered")
        if kind == "reduce":
            return self.reduction(dims, depth, self.real)
        if kind == "dot":
            return self.product(dims, depth)
        if kind == "integer":
            return v.cast(self.integer(dims, depth - 1), self.pick(*FLOATS))
        if kind == "ordered":
            require(not self.program.is_plain and dims)
            if self.chance(0.5):
                return v.scan(self.real(dims, depth - 1), dims[-1])
            require(len(dims) < 3)
            steps = self.pick(2, 5, 19)
            over = Dim(-1, f"steps{steps}", steps, 1, "program", False)
            require(dims[0].rank >= 0)
            return v.decay(v.unary("abs", self.real((over, *dims), depth - 1)), over)
        a = self.real(dims, depth - 1)
        if kind == "cast":
            return v.cast(a, self.pick(*FLOATS))
        if kind == "unary":
            functions = [*v.FUNCTIONS, "exp", "neg", "abs", "floor", "ceil"]
            return self.first_fit(lambda: v.unary(self.pick(*functions), a), lambda: a)
        b = self.real(self.some_of(dims), depth - self.pick(1, 2))
        if self.chance(0.5):
            a, b = b, a
        if kind == "select":
            return v.select(self.condition(dims, depth - 1), a, b)
        ops = ["add", "add", "sub", "mul", "mul", "div", "min", "max"]
        return self.first_fit(lambda: v.binary(self.pick(*ops), a, b), lambda: a)

    def real(self, dims, depth):
        if depth <= 0:
            value = self.leaf(dims)
        else:
            value = self.first_fit(lambda: self.operation(dims, depth), lambda: self.leaf(dims))
        self.made.append(value)
        return value

    def long_chain(self, dims):
        """More loads than a core has buffers."""
        total = constant(0, "f32")
        for _ in range(self.rng.randint(12, 50)):
            own = self.some_of(dims)
            tensor = self.storage(self.pick(*FLOATS), [dim.size for dim in own] or [1], (-2, 2, 1))
            term = v.load(tensor, [*map(v.index, own)] or [constant(0)])
            total = v.binary(self.pick("add", "add", "add", "sub", "max"), total, term)
        return total

    def stored_value(self, dims, type):
        def make():
            depth = self.pick(0, 1, 1, 2, 2, 2, 3, 3, 4)
            if type not in v.ROUNDING:
                return v.cast(self.integer(dims, min(depth, 2)), type)
            value = self.long_chain(dims) if self.chance(0.015) else self.real(dims, depth)
            return v.cast(value, type)

        return self.first_fit(make, lambda: self.load(dims, type))

    def store_mask(self, dims):
        return self.condition(dims, self.pick(0, 0, 2)) if dims and self.fancy(0.2) else None

    def any_type(self):
        return self.pick(*INTEGERS) if self.chance(0.1) else self.pick(*FLOATS)

    def add_store(self, dims):
        type, indices = self.any_type(), [*map(v.index, dims)]
        if dims and self.fancy(0.07):
            order = self.storage("i32", [dims[0].size], (0, dims[0].size - 1, 1))
            order.is_permutation = True
            indices[0] = v.load(order, indices[:1])
        tensor = self.tensor(type, [dim.size for dim in dims])
        value = self.stored_value(dims, type)
        store = Store(tensor, indices or [constant(0)], value, self.store_mask(dims))
        self.program.stores.append(store)

    def add_atomic(self, dims):
        kept = [dim for dim in dims if self.chance(0.5)]
        tensor = self.tensor("f32", [dim.size for dim in kept], (0, 2, 0.25))
        value = v.unary("abs", self.stored_value(dims, "f32"))
        indices = [*map(v.index, kept)] or [constant(0)]
        self.program.stores.append(Store(tensor, indices, value, self.store_mask(dims), True))

    def parts_of_one_storage(self, dims):
        """One tensor, or two that lie side by side, one after the other or interleaved."""
        type, shape = self.any_type(), [dim.size for dim in dims]
        kind = self.pick("one", "one", "beside", "beside", "after", "interleaved")
        if kind == "one" or self.program.is_plain:
            return [self.tensor(type, shape)]
        if kind == "after":
            base = self.storage(type, [2, *shape])
            strides, gap = base.strides[1:], base.strides[0]
        else:
            base = self.storage(type, [*shape[:-1], 2 * shape[-1]])
            step, gap = (1, shape[-1]) if kind == "beside" else (2, 1)
            strides = [*base.strides[:-1], step]
        return [self.view(base, shape, strides, offset) for offset in (0, gap)]

    def add_stores_in_place(self, dims):
        parts, indices = self.parts_of_one_storage(dims), [*map(v.index, dims)]
        self.shared = [v.load(part, indices) for part in parts]
        last = dims[-1]
        if last.walk == "whole" and self.fancy(0.3):
            mirrored = v.binary("sub", constant(last.size - 1), indices[-1])
            self.shared.append(v.load(parts[0], [*indices[:-1], mirrored]))
        for part in parts if self.chance(0.6) else parts[-1:]:
            value = self.stored_value(dims, part.type)
            if not set(self.shared) & set(value.below()):
                value = v.binary("max", value, self.pick(*self.shared))
            self.program.stores.append(Store(part, indices, value, self.store_mask(dims)))

    def generate(self):
        dims = tuple(self.program.dims)
        if self.chance(0.25):
            self.add_stores_in_place(dims)
        elif self.fancy(0.06):
            self.add_atomic(dims)
        else:
            self.add_store(dims if self.chance(0.8) else self.some_of(dims))
        for _ in range(self.pick(0, 0, 0, 1, 1, 2)):
            self.add_store(self.pick(dims, dims[:-1], self.some_of(dims)))
        # Tile loops run one store after another, so the one in place goes last.
        if self.program.is_plain or self.chance(0.5):
            self.program.stores.reverse()
        return self.program


def generate(seed, sizes=SIZES):
    attempt = 0
    while True:
        try:
            return Generator(f"{seed}.{attempt}", sizes).generate()
        except Unfit:
            attempt += 1
